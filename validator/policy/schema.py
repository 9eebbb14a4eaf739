"""What a policy may say."""

from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from validator.results import Figure, Level, Message, Rating, Unit, Value, count, say
from validator.settings import Section

Confidence = Annotated[float, Field(ge=0.5, lt=1)]
"""A confidence level or a test's power: at least 0.5, and below 1."""
Probability = Annotated[float, Field(gt=0, lt=1)]
Threshold = Annotated[
    float | None, BeforeValidator(lambda value: None if str(value).strip().lower() == "never" else value)
]
"""The value past which a figure turns amber or red; None, written "never", if it does not."""

_SIDE_WORDS = {"above": say("above {edge}"), "below": say("below {edge}"), "either": say("beyond ±{edge}")}
"""The wording of the values past a threshold, for each side on which they can lie."""


class Limit(Section):
    """Where a figure turns amber and red, on which side, and by whose authority."""

    title: Message | str
    side: Literal["above", "below", "either"] = "above"
    """Where the bad values lie: above the thresholds, below them, or on either side of zero."""
    unit: Unit = Unit.INDEX
    amber: Threshold = None
    """The value past which a figure is amber; None if it never is."""
    red: Threshold = None
    """The value past which a figure is red; None if it never is."""
    severe: bool = False
    """Whether a red finding on it invalidates the validation, as a leak does."""
    proof: bool = False
    """Whether green needs the whole interval, and not just the estimate, to be on the good side."""
    red_for_symptoms: bool | None = None
    """Whether a figure can be red though it is not shown to reach the model's output. So where a bank sets `red`."""
    set_by_bank: bool | None = None
    """Whether a bank's own file sets either threshold."""
    source: Message | str
    """Where the thresholds come from: a regulation, a convention or the bank's own file."""

    @model_validator(mode="after")
    def _red_is_worse(self) -> Self:
        """Refuse a limit whose red threshold is milder than its amber one."""
        if self.amber is not None and self.red is not None and self.badness(self.amber) > self.badness(self.red):
            raise ValueError(f"red ({self.red:g}) should lie beyond amber ({self.amber:g})")
        return self

    def badness(self, value: float) -> float:
        """The value on a scale where more is always worse."""
        return {"above": value, "below": -value, "either": abs(value)}[self.side]

    def best_and_worst(self, low: float, high: float) -> tuple[float, float]:
        """The least and the greatest badness within an interval."""
        best, worst = sorted((self.badness(low), self.badness(high)))
        return (0 if self.side == "either" and low <= 0 <= high else best), worst

    @property
    def edges(self) -> tuple[float, ...]:
        """The values at which the rating changes."""
        edges = [edge for edge in (self.amber, self.red) if edge is not None]
        return (*edges, *(-edge for edge in edges if self.side == "either"))

    def zone(self, edge: float | None) -> Value:
        """The values past an edge in words, like "above 0.25"."""
        if edge is None:
            return say("never")
        plain = Figure(value=edge * 100 if self.unit in (Unit.PERCENT, Unit.POINTS) else edge, unit=Unit.EXACT)
        shown = say("{digits}%", digits=plain) if self.unit is Unit.PERCENT else plain
        return _SIDE_WORDS[self.side].given(edge=shown)


class RatingRule(Section):
    """How sure a rating must be, and which checks a complete validation needs."""

    amber_confidence: Confidence
    """The two-sided confidence at which a figure must lie outside the green zone to be amber."""
    red_confidence: Confidence
    """The one-sided confidence at which a figure must lie outside the green zone to be red."""
    min_defaults: NonNegativeInt
    """A figure that rests on fewer defaults, or fewer good loans, than this is inconclusive."""
    cycle_confidence: Confidence
    """For capital: the share of the credit cycle's years that a default rate must be worse than, to be red."""
    required: list[str]
    """The ids of the checks without which a validation is incomplete."""


class EvidenceRules(Section):
    """What the checks take as evidence, before any limit is applied. `default.toml` explains each key."""

    significance: Probability
    """The p-value at which a factor counts as significant, or as confirmed on the holdouts."""
    material_effect: PositiveFloat
    """The least effect of a factor that matters, in log-odds for one standard deviation of it."""
    power: Confidence
    """How surely the sample must be able to show a material effect, for an insignificant factor to be faulted."""
    certain_default_rate: Probability
    """The default rate from which a feature's values mark certain defaults, which suggests a leak."""
    certain_by_chance: Probability
    """Values mark certain defaults only if the chance of so many defaults together is below this."""
    pd_tolerance: Probability
    """The share by which a recomputed PD may differ from the data's, beyond rounding, and still match."""
    score_tolerance: Probability
    """The share by which a recomputed score may differ from the data's, beyond rounding, and still match."""
    min_migrations: PositiveInt
    """The fewest moves that must start in a grade for its migrations to be rated."""
    min_search_defaults: PositiveInt
    """The fewest defaults, and good loans, that the search for weak slices needs."""
    min_group_rows: PositiveInt
    """The fewest effective rows on which a protected group's approval ratio can be green."""
    min_group_share: Probability
    """The share of loans below which a protected group is too small to be the default reference group."""
    min_proxy_rows: PositiveInt
    """The fewest rows, inside a protected group and outside it, for its proxies to be sought."""
    min_people: Annotated[int, Field(ge=1, le=1000)]
    """The fewest people who must stand behind a figure for it to be shown."""


class Levels(Section):
    """The overall level that a model's worst finding leads to."""

    amber: Level
    """The overall level of a model whose worst finding is amber."""
    red: Level
    """The overall level of a model whose worst finding is red."""
    severe: Level
    """The overall level of a model with a red finding that invalidates the validation."""


class Promotion(Section):
    """What a challenger must meet, beside a gain in money, to be promoted."""

    blocked_by: Literal["amber", "red", "severe"]
    """The mildest finding against a challenger that blocks its promotion."""
    excuses: list[Literal["shared", "calibration"]]
    """What turns a blocking finding into a condition: the champion shares it, or the gain bears its cost."""
    calibration: list[Rating]
    """The ratings that a challenger's calibration may have, where it gives a PD."""
    must_survive_sensitivity: bool
    """Whether a gain that falls under zero in some scenario of margin and LGD blocks, or is only a condition."""


class Policy(Section):
    """All the limits and rules by which figures are rated."""

    rating: RatingRule
    evidence: EvidenceRules
    levels: Levels
    promotion: Promotion
    limits: dict[str, Limit]

    def describe(self, name: str) -> Message:
        """A limit in a sentence, for a finding's criterion."""
        limit = self.limits[name]
        zones = {"title": limit.title, "amber": limit.zone(limit.amber), "red": limit.zone(limit.red)}
        if not limit.edges:
            return say("{title}: inconclusive under {least}.", title=limit.title, least=count(self.rating.min_defaults))
        if limit.red is None:
            return say("{title}: amber {amber}.").given(**zones)
        if limit.amber is None:
            return say("{title}: red {red}.").given(**zones)
        return say("{title}: amber {amber}, red {red}.").given(**zones)
