"""The keys that hand over the model itself, and say how to explain it."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from validator.settings import Section
from validator.spec.values import Columns, Direction, InnerFraction, LabelList


class ModelSource(Section):
    """Part of `[models.NAME]`."""

    file: Path | None = None
    fitted: Any = Field(default=None, exclude=True, repr=False)
    """A Python object. Once a run has opened the model, whatever its source, it stands here."""
    intercept: float | None = None
    coefficients: dict[str, float | dict[str, float]] = Field(default_factory=dict)
    inputs: Columns = Field(default_factory=list)
    category_columns: Columns = Field(default_factory=list)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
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
        return self.file is not None or self.fitted is not None or bool(self.coefficients)

    @property
    def computes_pd(self) -> bool:
        """Whether the supplied model is the source of a PD. A card of points only says no once opened."""
        return self.is_supplied and bool(getattr(self.fitted, "gives_pd", True))


class Explain(Section):
    """The spec's `[explain]` table."""

    rows: Annotated[int, Field(ge=50, le=200_000)] | None = None
    """How many loans to explain. By default it follows the size of the model."""
    repeats: Annotated[int, Field(ge=2, le=30)] = 5
    features: Annotated[Columns, Field(max_length=12)] = Field(default_factory=list)
    """Those whose partial dependence is drawn, in place of the leading ones."""
    split_by: str | None = None
    directions: dict[str, Direction] = Field(default_factory=dict)
    """What a higher value of each feature should be."""
    cases: Annotated[LabelList, Field(max_length=12)] = Field(default_factory=list)
    """Loan ids, or row numbers from 1 where the data has no id."""
    reasons: dict[str, str] = Field(default_factory=dict)
    """The wording of each feature as a reason for a decline. Features with the same wording count as one."""
    jitter: InnerFraction = 0.05
