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
Probability = Annotated[float, Field(gt=0, lt=1)]
Threshold = Annotated[
    float | None, BeforeValidator(lambda value: None if str(value).strip().lower() == "never" else value)
]

_SIDE_WORDS = {"above": say("above {edge}"), "below": say("below {edge}"), "either": say("beyond ±{edge}")}


class Limit(Section):
    """Where a figure turns amber and red, on which side, and by whose authority."""

    title: Message | str
    side: Literal["above", "below", "either"] = "above"
    unit: Unit = Unit.INDEX
    amber: Threshold = None
    red: Threshold = None
    severe: bool = False
    proof: bool = False
    source: Message | str

    @model_validator(mode="after")
    def _red_is_worse(self) -> Self:
        if self.amber is not None and self.red is not None and self.severity(self.amber) > self.severity(self.red):
            raise ValueError(f"red ({self.red:g}) should lie beyond amber ({self.amber:g})")
        return self

    def severity(self, value: float) -> float:
        """The value on a scale where more is always worse."""
        return {"above": value, "below": -value, "either": abs(value)}[self.side]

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
    red_confidence: Confidence
    min_defaults: NonNegativeInt
    required: list[str]


class EvidenceRules(Section):
    """What the checks take as evidence, before any limit is applied. `default.toml` explains each key."""

    significance: Probability
    material_effect: PositiveFloat
    power: Confidence
    certain_default_rate: Probability
    certain_by_chance: Probability
    pd_tolerance: Probability
    score_tolerance: Probability
    min_migrations: PositiveInt
    min_search_defaults: PositiveInt
    min_group_rows: PositiveInt
    min_group_share: Probability
    min_proxy_rows: PositiveInt


class Levels(Section):
    """The overall level that a model's worst finding leads to."""

    amber: Level
    red: Level
    severe: Level


class Promotion(Section):
    """What a challenger must meet, beside a gain in money, to be promoted."""

    blocked_by: Literal["amber", "red", "severe"]
    calibration: list[Rating]
    must_survive_sensitivity: bool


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
