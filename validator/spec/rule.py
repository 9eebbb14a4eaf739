"""The spec's `[rule]` table, and each model's own. `docs/money.md` describes each key."""

from typing import Annotated, Literal

from pydantic import NonNegativeFloat

from validator.settings import Section
from validator.spec.values import AnyCase, Fraction


class Cutoff(Section):
    """A cut-off on a model's PD or score, which some segments may have one of their own for."""

    pd: Fraction | None = None
    """The cut-off as a PD: the highest that passes."""
    score: float | None = None
    """The cut-off as a score. Loans at it, or on its safe side, pass."""
    cutoffs: dict[str, float] | None = None
    """For some labels of the rule's `segment`, the cut-off that stands in place of `pd` or `score`."""

    @property
    def cutoff(self) -> float | None:
        """The cut-off for the loans whose segment has none of its own."""
        return self.score if self.pd is None else self.pd


class Review(Cutoff):
    """`[rule.review]`: who is sent to manual review beyond the cut-off, what that costs, and how many it accepts."""

    cost: NonNegativeFloat = 0.0
    """What one review costs, in money."""
    acceptance_rate: Fraction | None = None
    """The share of the reviewed applicants that are approved."""


class Rule(Cutoff):
    """`[rule]`: how a model's output becomes a decision to approve or decline."""

    kind: Annotated[Literal["approval_rate", "cutoff", "expected_profit", "column"], AnyCase]
    rate: Fraction | None = None
    """The share of the loans to approve, the safest first."""
    column: str | None = None
    """The column of recorded decisions."""
    segment: str | None = None
    """The column whose labels have the `cutoffs`."""
    hard_declines: dict[str, str] | None = None
    """SQL conditions by name. An applicant who meets one is declined whatever the score."""
    review: Review | None = None

    @property
    def decides_on_pd(self) -> bool:
        """Whether the rule needs a PD, and not only a ranking."""
        return self.kind == "expected_profit" or self.pd is not None
