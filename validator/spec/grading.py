"""The keys that describe a model as a rating system."""

from itertools import pairwise
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveInt, ValidationInfo, field_validator

from validator.settings import Section
from validator.spec.values import Direction, Fraction, InnerFraction, LabelList

MOST_GRADES = 50


def _check_scale(scale: dict[str, float]) -> dict[str, float]:
    tops = list(scale.values())
    if any(low >= high for low, high in pairwise(tops)):
        raise ValueError("should give each grade's highest PD, safest grade first")
    if tops and tops[-1] != 1:
        raise ValueError("the last grade should reach a PD of 1, so that every loan has a grade")
    return scale


class SubScore(Section):
    """The score of one module of a rating, such as its financial part."""

    score: str
    higher_is: Direction


class Grading(Section):
    """The keys of `[models.NAME]` for grades, overrides and migration."""

    grade: str | None = None
    master_scale: Annotated[dict[str, Fraction], Field(max_length=MOST_GRADES), AfterValidator(_check_scale)] = {}
    grade_order: LabelList = []
    grade_before_override: str | None = None
    previous_grade: str | None = None
    migration_lag: PositiveInt | None = None
    initial_auc: InnerFraction | None = None
    initial_cv: NonNegativeFloat | None = None
    sub_scores: dict[str, SubScore] = {}

    @field_validator("grade_order")
    @classmethod
    def _orders_a_column(cls, order: LabelList, others: ValidationInfo) -> LabelList:
        if order and (not others.data.get("grade") or others.data.get("master_scale")):
            raise ValueError('orders the labels of grade = "COLUMN", and is not given beside master_scale')
        if len({str(label).strip().casefold() for label in order}) < len(order):
            raise ValueError("should name each grade once")
        return order

    @field_validator("grade_before_override", "previous_grade", "initial_cv")
    @classmethod
    def _needs_grades(cls, value: str | float | None, others: ValidationInfo) -> str | float | None:
        # A key that was itself refused is absent from `others`, and has its own message.
        if value is not None and others.data.get("grade", "") is None and others.data.get("master_scale") == {}:
            raise ValueError('needs grade = "COLUMN" or a master_scale as well')
        return value

    @field_validator("migration_lag")
    @classmethod
    def _one_source_of_migration(cls, lag: int | None, others: ValidationInfo) -> int | None:
        if lag and others.data.get("previous_grade"):
            raise ValueError("give previous_grade or migration_lag, not both")
        return lag

    @property
    def has_grades(self) -> bool:
        """Whether the grades are the lender's own, rather than bands drawn for the tests."""
        return bool(self.grade or self.master_scale)
