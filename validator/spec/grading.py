"""The keys that describe a model as a rating system."""

from itertools import pairwise
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveInt, ValidationInfo, field_validator

from validator.settings import Section
from validator.spec.values import Direction, Fraction, InnerFraction, Label, LabelList

MOST_GRADES = 50
"""The most grades that a rating scale may have."""


def grade_key(grade: Label) -> str:
    """A grade's name in the form that it is matched by."""
    return str(grade).strip().casefold()


def _check_scale(scale: dict[str, float]) -> dict[str, float]:
    """Refuse a master scale whose highest PDs do not rise from grade to grade, or do not end at 1."""
    tops = list(scale.values())
    if any(low >= high for low, high in pairwise(tops)):
        raise ValueError("should give each grade's highest PD, safest grade first")
    if tops and tops[-1] != 1:
        raise ValueError("the last grade should reach a PD of 1, so that every loan has a grade")
    return scale


class SubScore(Section):
    """The score of one module of a rating, such as its financial part."""

    score: str
    """The column of the module's scores."""
    higher_is: Direction
    """Whether a higher score is safer or riskier."""


class Grading(Section):
    """The keys of `[models.NAME]` for grades, overrides and migration."""

    grade: str | None = None
    """The column of rating grades."""
    master_scale: Annotated[dict[str, Fraction], Field(max_length=MOST_GRADES), AfterValidator(_check_scale)] = {}
    """Each grade's highest PD, safest grade first."""
    grade_order: LabelList = []
    """The labels of the column of grades, safest first."""
    default_grades: LabelList = []
    """The grades of loans that are in default already. Those loans are left out of every test, and counted."""
    grade_before_override: str | None = None
    """The column of the grades that the model gave, before anyone overrode them."""
    previous_grade: str | None = None
    """The column of each borrower's earlier grade, for the migration matrix."""
    migration_lag: PositiveInt | None = None
    """How many months, or periods, apart a borrower's rows are paired for the migration matrix."""
    initial_auc: InnerFraction | None = None
    """The AUC of these grades at the initial validation."""
    initial_cv: NonNegativeFloat | None = None
    """The coefficient of variation of the grades' shares at the initial validation."""
    sub_scores: dict[str, SubScore] = {}
    """The score of each module of the rating, by the module's name."""

    @field_validator("grade_order")
    @classmethod
    def _orders_a_column(cls, order: LabelList, others: ValidationInfo) -> LabelList:
        """Refuse a `grade_order` that has no column of grades, stands beside a master scale, or repeats a grade."""
        if order and (not others.data.get("grade") or others.data.get("master_scale")):
            raise ValueError('orders the labels of grade = "COLUMN", and is not given beside master_scale')
        if len({*map(grade_key, order)}) < len(order):
            raise ValueError("should name each grade once")
        return order

    @field_validator("grade_before_override", "previous_grade", "initial_cv", "default_grades")
    @classmethod
    def _needs_grades(cls, value: object, others: ValidationInfo) -> object:
        """Refuse a key about grades where the model has neither a column of them nor a master scale."""
        # A key that was itself refused is absent from `others`, and has its own message.
        if value not in (None, []) and others.data.get("grade", "") is None and others.data.get("master_scale") == {}:
            raise ValueError('needs grade = "COLUMN" or a master_scale as well')
        return value

    @field_validator("default_grades")
    @classmethod
    def _on_the_scale(cls, grades: LabelList, others: ValidationInfo) -> LabelList:
        """Refuse a default grade that the master scale lacks, where no column of grades could hold it."""
        scale = {*map(grade_key, others.data.get("master_scale", ()))}
        if scale and not others.data.get("grade") and not {*map(grade_key, grades)} <= scale:
            raise ValueError("should name grades of the master_scale")
        return grades

    @field_validator("migration_lag")
    @classmethod
    def _one_source_of_migration(cls, lag: int | None, others: ValidationInfo) -> int | None:
        """Refuse `migration_lag` beside `previous_grade`."""
        if lag and others.data.get("previous_grade"):
            raise ValueError("give previous_grade or migration_lag, not both")
        return lag

    @property
    def has_grades(self) -> bool:
        """Whether the grades are the lender's own, rather than bands drawn for the tests."""
        return bool(self.grade or self.master_scale)
