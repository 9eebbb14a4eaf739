"""The spec's `[data]` table. `docs/data.md` describes how files are read."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from validator.settings import Section
from validator.spec.values import AnyCase, Columns, DateOrPeriod, InnerFraction, LabelList, NamedSample


class Data(Section):
    """`[data]`: where the loans are, how to read them, and which column has which role."""

    path: Path | None = None
    sample_files: dict[NamedSample, Path] = {}
    """A file of loans for each sample, in place of `path`."""
    score_file: Path | None = None
    """A second file with the models' scores, joined to the loans by id."""
    description: str | None = None
    """The user's own words on the data, printed in the dossier."""
    synthetic: bool = False
    """Whether the loans are made up, which the dossier then says."""

    target: str = ""
    """The column of outcomes; empty where the data has none."""
    bad: LabelList | None = None
    """The target's labels that mean a default."""
    unknown: LabelList = []
    """The target's labels that mean no outcome yet."""
    duration: str | None = None
    """The column of how long each loan was observed. Only for a time to default, which no user can ask for yet."""

    id: str | None = None
    """The column of loan ids."""
    borrower: str | None = None
    """The column of borrower ids. One borrower's rows count as one piece of evidence."""
    date: str | None = None
    """The column of the date on which each loan was decided."""
    period: str | None = None
    """The column of the numbered period in which each loan was decided, in place of a date."""
    sample: str | None = None
    """The column that puts each loan in train, validation, test or oot."""
    sample_labels: dict[NamedSample, LabelList] = {}
    """The data's own labels for each sample, such as "dev" for train."""
    weight: str | None = None
    """The column of sampling weights."""
    amount: str | None = None
    """The column of the amount lent."""
    term_months: str | None = None
    """The column of each loan's term, in months."""
    arm: str | None = None
    """The column that names the model which decided each applicant of a live test."""
    arm_shares: dict[str, InnerFraction] = {}
    """The share of the applicants that each arm was meant to get."""
    segments: Columns = []
    """The columns to break the results down by."""
    features: Columns | None = None
    """The columns that are features. By default, all that have no other role."""
    ignore: Columns = []
    """The columns to leave out of the default features."""
    special_values: dict[str, LabelList] = {}
    """For each column, the values that are codes and not amounts. Each gets a bin of its own."""
    derived: dict[str, str] = {}
    """New columns by name, each an SQL expression over one row."""
    unscored: Annotated[Literal["refuse", "exclude"], AnyCase] = "refuse"
    """What to do with loans that some model has no score for: refuse the data, or exclude them."""
    exclusions: dict[str, str] = {}
    """SQL conditions by name. Rows that meet one are left out, and counted."""
    rules: dict[str, str] = {}
    """Data-quality rules by name: SQL conditions that every row should meet."""
    information_dates: Columns = []
    """The columns of dates on which inputs were obtained, each of which should be no later than the decision."""
    known_at_decision: Columns = []
    """The columns that are confirmed to hold only what was known when the loan was decided."""
    horizon: Annotated[int, Field(ge=1, le=1200)] | None = None
    """How many months, or periods, a loan must be observed for its outcome to be known."""
    observed_until: DateOrPeriod | None = None
    """The last day, or period, in which a default could be seen."""

    # These settle what a file leaves ambiguous.
    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the file leaves it ambiguous."""
    date_format: str | None = None
    """The layout of dates, such as "%d.%m.%Y", or "excel" or "sas" for day numbers."""
    categorical: Columns = []
    """The columns to read as categories even if they hold numbers."""
    sheet: str | None = None
    """The workbook's sheet that holds the loans."""
    column_names: Columns | None = None
    """The columns' names, for a file that has no header."""
