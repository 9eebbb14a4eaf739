"""What every kind of model may say under `[models.NAME]`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from validator.settings import Section
from validator.spec import DeclaredBins, Rule
from validator.spec.economics import Terms
from validator.spec.values import AnyCase, Columns


class Settings(Section):
    """The recipe's keys that every kind of model has."""

    kind: str
    """The kind of model to build, such as "scorecard" or "lightgbm"."""
    role: Annotated[Literal["champion", "challenger"], AnyCase] | None = None
    version: str | None = None
    rule: Rule | None = None
    """How the model's output becomes a decision, in place of the common `[rule]`."""
    economics: Terms | None = None
    """The prices and limits that the model lends at, each in place of that in the common `[economics]`."""
    master_scale: dict[str, float] | None = None
    """Each rating grade's highest PD, safest grade first."""

    def passed_on(self) -> dict[str, Any]:
        """The keys that go to the spec as they are."""
        return self.model_dump(include={"role", "version", "rule", "economics", "master_scale"}, exclude_none=True)

    def columns(self) -> Iterator[tuple[str, str]]:
        """Each key that names a column as an input of the model, with that column."""
        yield from ()

    def category_columns(self) -> list[str]:
        """The columns to read as categories even if they hold numbers."""
        return []

    def spelled_out(self) -> dict[str, DeclaredBins]:
        """The bins and groups of spellings that the recipe gives, by feature. Their labels are kept however rare."""
        return {}

    def faults(self) -> Iterator[str]:
        """A complaint for each set of keys that do not fit together. Each starts with a key of this table."""
        yield from ()


class FromFeatures(Settings):
    """The settings of a model that is fitted on features, as all are but a stack."""

    features: Annotated[Columns, Field(min_length=1)] | None = None
    """The candidate features. By default `data.features`, or else the columns that have no other role."""
    include: Columns = []
    """Columns to add to the candidate features, such as the amount lent."""
    exclude: Columns = []
    """Technical columns to leave out of the candidate features."""

    def columns(self) -> Iterator[tuple[str, str]]:
        """Each key that names a column as an input of the model, with that column."""
        yield from (("features", column) for column in self.features or ())
        yield from (("include", column) for column in self.include)


class Stackable(FromFeatures):
    """The settings of a model that may be a member of a stack, and so may apply to some loans only."""

    applies_to: str | None = None
    """The column that is 1 for the loans that the model is built on and scores; None for all loans."""
