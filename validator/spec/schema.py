"""What a spec may say. `docs/spec.md` describes each key."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from validator.settings import Section
from validator.spec.data import Data
from validator.spec.grading import Grading
from validator.spec.handover import Handover
from validator.spec.model_source import Explain, ModelSource
from validator.spec.oversight import Oversight
from validator.spec.values import (
    AnyCase,
    Columns,
    DeclaredBins,
    Direction,
    Fraction,
    InnerFraction,
    NumberOrColumn,
    SampleName,
)


class Rule(Section):
    kind: Annotated[Literal["approval_rate", "cutoff", "expected_profit", "column"], AnyCase]
    rate: Fraction | None = None
    pd: Fraction | None = None
    score: float | None = None
    column: str | None = None

    @property
    def decides_on_pd(self) -> bool:
        return self.kind == "expected_profit" or self.pd is not None


class Model(Grading, ModelSource):
    role: Annotated[Literal["champion", "challenger"], AnyCase] | None = None
    version: str | None = None
    pd: str | None = None
    score: str | None = None
    higher_is: Direction | None = None
    central_tendency: InnerFraction | None = None
    factors: Columns = Field(default_factory=list)
    raw_factors: dict[str, Direction] = Field(default_factory=dict)
    bins: dict[str, DeclaredBins] = Field(default_factory=dict)
    rule: Rule | None = None
    development: Path | None = None

    @property
    def all_factors(self) -> list[str]:
        return list(dict.fromkeys([*self.factors, *self.raw_factors]))

    @property
    def has_score(self) -> bool:
        """Whether it ranks by a score: a column, or a supplied scorecard's points."""
        return bool(self.score or (self.is_supplied and self.higher_is))

    @property
    def has_pd(self) -> bool:
        return self.pd is not None or self.central_tendency is not None or self.computes_pd


class Economics(Section):
    interest_rate: NumberOrColumn | None = None
    funding_rate: NumberOrColumn = 0.0
    operating_cost: NumberOrColumn = 0.0
    lgd: NumberOrColumn | None = None
    realised_profit: str | None = None
    high_cost_credit: bool = False
    currency: str | None = None
    illustrative: bool = False

    @property
    def has_formula(self) -> bool:
        return self.interest_rate is not None and self.lgd is not None


class Split(Section):
    shares: dict[Literal["train", "validation", "test"], InnerFraction] = Field(default_factory=dict)


class Stability(Section):
    frequency: Annotated[Literal["month", "quarter", "year"], AnyCase] | None = None
    roll_up: Annotated[Literal["mean", "max"], AnyCase] = "mean"
    weights: dict[Literal["previous", "reference", "samples"], NonNegativeFloat] = Field(default_factory=dict)
    period_weights: dict[str, NonNegativeFloat] = Field(default_factory=dict)


class Cycle(Section):
    correlation: InnerFraction = 0.12
    loss_quantile: InnerFraction = 0.999


class Spec(Oversight, Handover):
    title: str | None = None
    seed: NonNegativeInt = 0
    confidence: Annotated[InnerFraction, Field(ge=0.5)] = 0.95
    replicates: Annotated[int, Field(ge=100, le=20_000)] = 1000
    policy: Path | None = None

    data: Data
    models: Annotated[dict[str, Model], Field(min_length=1)]
    bins: dict[str, DeclaredBins] = Field(default_factory=dict)
    economics: Economics | None = None
    rule: Rule | None = None
    split: Split = Split()
    stability: Stability = Stability()
    cycle: Cycle = Cycle()
    explain: Explain = Explain()

    @property
    def champion(self) -> str:
        precedence = {"champion": 0, None: 1, "challenger": 2}
        return min(self.models, key=lambda name: precedence[self.models[name].role])

    @property
    def challengers(self) -> list[str]:
        return [name for name in self.models if name != self.champion]

    @property
    def model_names(self) -> list[str]:
        """The champion first."""
        return [self.champion, *self.challengers]

    def rule_of(self, model: str) -> Rule | None:
        return self.models[model].rule or self.rule


SAMPLE_ORDER: tuple[SampleName, ...] = ("train", "validation", "test", "oot", "all")
