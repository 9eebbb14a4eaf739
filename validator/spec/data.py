"""The spec's `[data]` table. `docs/data.md` describes how files are read."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from validator.settings import Section
from validator.spec.values import AnyCase, Columns, DateOrPeriod, LabelList, NamedSample


class Data(Section):
    """`[data]`: where the loans are, how to read them, and which column has which role."""

    path: Path | None = None
    sample_files: dict[NamedSample, Path] = {}
    score_file: Path | None = None
    description: str | None = None
    synthetic: bool = False

    target: str = ""
    """The column of outcomes; empty where the data has none."""
    bad: LabelList | None = None
    unknown: LabelList = []
    duration: str | None = None
    """How long each loan was observed. Only for an outcome that is a time, which no user can ask for yet."""

    id: str | None = None
    borrower: str | None = None
    date: str | None = None
    period: str | None = None
    sample: str | None = None
    sample_labels: dict[NamedSample, LabelList] = {}
    weight: str | None = None
    amount: str | None = None
    term_months: str | None = None
    segments: Columns = []
    features: Columns | None = None
    ignore: Columns = []
    special_values: dict[str, LabelList] = {}
    derived: dict[str, str] = {}
    unscored: Annotated[Literal["refuse", "exclude"], AnyCase] = "refuse"
    exclusions: dict[str, str] = {}
    rules: dict[str, str] = {}
    information_dates: Columns = []
    horizon: Annotated[int, Field(ge=1, le=1200)] | None = None
    observed_until: DateOrPeriod | None = None

    # These settle what a file leaves ambiguous.
    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    categorical: Columns = []
    sheet: str | None = None
    column_names: Columns | None = None
