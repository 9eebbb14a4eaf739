"""The spec's `[models.NAME]` tables. The keys for grades are in `grading.py`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from validator.settings import Section
from validator.spec.grading import Grading
from validator.spec.values import AnyCase, Columns, DeclaredBins, Direction, Fraction, InnerFraction


class Rule(Section):
    """`[rule]`: how a model's output becomes a decision to approve or decline."""

    kind: Annotated[Literal["approval_rate", "cutoff", "expected_profit", "column"], AnyCase]
    rate: Fraction | None = None
    pd: Fraction | None = None
    score: float | None = None
    column: str | None = None

    @property
    def decides_on_pd(self) -> bool:
        """Whether the rule needs a PD, and not only a ranking."""
        return self.kind == "expected_profit" or self.pd is not None


class Model(Grading):
    """`[models.NAME]`: one model, given by its columns of output, by the model itself, or by both."""

    role: Annotated[Literal["champion", "challenger"], AnyCase] | None = None
    version: str | None = None
    pd: str | None = None
    score: str | None = None
    higher_is: Direction | None = None
    central_tendency: InnerFraction | None = None
    features: Columns = []
    factors: Columns = []
    raw_factors: dict[str, Direction] = {}
    bins: dict[str, DeclaredBins] = {}
    rule: Rule | None = None
    development: Path | None = None

    # The model itself.
    file: Path | None = None
    fitted: Any = Field(default=None, exclude=True, repr=False)
    """A Python object. Once a run has opened the model, whatever its source, it stands here."""
    intercept: float | None = None
    coefficients: dict[str, float | dict[str, float]] = {}
    inputs: Columns = []
    category_columns: Columns = []

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        """Refuse a model that is given in several ways, or in half of one."""
        if isinstance(self.fitted, str | Path):
            raise ValueError('fitted takes a Python object; for a path, write file = "PATH"')
        if sum([self.file is not None, self.fitted is not None, bool(self.coefficients)]) > 1:
            raise ValueError("give the model in one way only: file, fitted or coefficients")
        if (self.intercept is None) == bool(self.coefficients):
            raise ValueError("a logit needs both intercept and coefficients")
        return self

    @property
    def is_supplied(self) -> bool:
        """Whether the model itself is at hand, and not only its scores."""
        return bool(self.file or self.coefficients) or self.fitted is not None

    @property
    def has_output(self) -> bool:
        """Whether there is a PD or a score to read. A model that is still to be built has none."""
        return bool(self.pd or self.score or self.is_supplied)

    @property
    def computes_pd(self) -> bool:
        """Whether the supplied model is the source of a PD. A card of points only says no once opened."""
        return self.is_supplied and bool(getattr(self.fitted, "gives_pd", True))

    @property
    def all_factors(self) -> list[str]:
        """The regression's factors: those on WoE, then those taken as they stand."""
        return list(dict.fromkeys([*self.factors, *self.raw_factors]))

    @property
    def has_score(self) -> bool:
        """Whether it ranks by a score: a column, or a supplied scorecard's points."""
        return bool(self.score or (self.is_supplied and self.higher_is))

    @property
    def has_pd(self) -> bool:
        """Whether it has a PD: from a column, from the model itself, or from its score and a central tendency."""
        return self.pd is not None or self.central_tendency is not None or self.computes_pd
