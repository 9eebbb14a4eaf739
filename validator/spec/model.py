"""The spec's `[models.NAME]` tables. The keys for grades are in `grading.py`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from validator.spec.economics import Terms
from validator.spec.grading import Grading
from validator.spec.rule import Rule
from validator.spec.values import AnyCase, Columns, DeclaredBins, Direction, InnerFraction


class Model(Grading):
    """`[models.NAME]`: one model, given by its columns of output, by the model itself, or by both."""

    role: Annotated[Literal["champion", "challenger"], AnyCase] | None = None
    version: str | None = None
    pd: str | None = None
    """The column of the model's PDs."""
    score: str | None = None
    """The column of the model's scores."""
    higher_is: Direction | None = None
    """Whether a higher score is safer or riskier."""
    central_tendency: InnerFraction | None = None
    """The mean PD to which a score is calibrated, for a model that gives no PD."""
    features: Columns = []
    """The columns that the model reads, if it is not a regression."""
    factors: Columns = []
    """The columns that enter the model's regression as weights of evidence."""
    raw_factors: dict[str, Direction] = {}
    """The columns that enter the regression as they stand, each with whether higher is safer or riskier."""
    bins: dict[str, DeclaredBins] = {}
    """This model's own bins for each feature, in place of the common `[bins]`."""
    rule: Rule | None = None
    """This model's own rule for approving loans, in place of the common `[rule]`."""
    economics: Terms | None = None
    """The prices and limits that this model lends at, each in place of that in the common `[economics]`."""
    development: Path | None = None
    """The file that records how the model was built."""

    # The model itself.
    file: Path | None = None
    """The file that holds the model itself."""
    fitted: Any = Field(default=None, exclude=True, repr=False)
    """The model itself as a Python object. Once a run has opened a model, whatever its source, it stands here."""
    intercept: float | None = None
    """The intercept of a logit that the spec writes out."""
    coefficients: dict[str, float | dict[str, float]] = {}
    """The terms of a logit that the spec writes out: by column, a slope, or an effect for each label."""
    inputs: Columns = []
    """The model's input columns in the order of training, where it records no names or other ones."""
    category_columns: Columns = []
    """The inputs that LightGBM was given as pandas categories, where its file does not say which."""
    offset: str | FiniteFloat | None = None
    """The `init_score` that LightGBM was trained with, in log-odds: a column or a constant."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        """Refuse a model that is given in several ways, or in half of one."""
        if isinstance(self.fitted, str | Path):
            raise ValueError('fitted takes a Python object; for a path, write file = "PATH"')
        if sum([self.file is not None, self.fitted is not None, bool(self.coefficients)]) > 1:
            raise ValueError("give the model in one way only: file, fitted or coefficients")
        if (self.intercept is None) == bool(self.coefficients):
            raise ValueError("a logit needs both intercept and coefficients")
        if self.offset is not None and self.file is None and self.fitted is None:
            raise ValueError("offset is for a LightGBM model in file or fitted")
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
        """Whether the model itself is at hand and gives a PD. Until it is opened, it is assumed to give one."""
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
