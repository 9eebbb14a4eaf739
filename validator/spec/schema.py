"""What a spec may say. `docs/spec.md` describes each key."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from validator.errors import InputError
from validator.settings import Section
from validator.spec.data import Data
from validator.spec.model import Model, Rule
from validator.spec.oversight import Card, Fairness, FrameworkName
from validator.spec.values import AnyCase, Columns, DeclaredBins, Direction, InnerFraction, LabelList, NumberOrColumn


class Economics(Section):
    """`[economics]`: the rates that price a loan, or the column of what each loan earned."""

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
        """Whether there is enough to work out each loan's expected profit."""
        return self.interest_rate is not None and self.lgd is not None


class Split(Section):
    """`[split]`: the share of the loans that each sample was meant to have."""

    shares: dict[Literal["train", "validation", "test"], InnerFraction] = {}


class Stability(Section):
    """`[stability]`: the length of a period, and how drift over the periods is summed up."""

    frequency: Annotated[Literal["month", "quarter", "year"], AnyCase] | None = None
    roll_up: Annotated[Literal["mean", "max"], AnyCase] = "mean"
    weights: dict[Literal["previous", "reference", "samples"], NonNegativeFloat] = {}
    period_weights: dict[str, NonNegativeFloat] = {}


class Cycle(Section):
    """`[cycle]`: the asset correlation and loss quantile of the one-factor model of defaults."""

    correlation: InnerFraction = 0.12
    loss_quantile: InnerFraction = 0.999


class Explain(Section):
    """`[explain]`: how the supplied models are explained."""

    rows: Annotated[int, Field(ge=50, le=200_000)] | None = None
    """How many loans to explain. By default it follows the size of the model."""
    repeats: Annotated[int, Field(ge=2, le=30)] = 5
    features: Annotated[Columns, Field(max_length=12)] = []
    """Those whose partial dependence is drawn, in place of the leading ones."""
    split_by: str | None = None
    directions: dict[str, Direction] = {}
    """What a higher value of each feature should be."""
    cases: Annotated[LabelList, Field(max_length=12)] = []
    """Loan ids, or row numbers from 1 where the data has no id."""
    reasons: dict[str, str] = {}
    """The wording of each feature as a reason for a decline. Features with the same wording count as one."""
    jitter: InnerFraction = 0.05


class Spec(Section):
    """A whole spec: the data, the models, and the settings of the review."""

    title: str | None = None
    seed: NonNegativeInt = 0
    confidence: Annotated[InnerFraction, Field(ge=0.5)] = 0.95
    replicates: Annotated[int, Field(ge=100, le=20_000)] = 1000
    policy: Path | None = None
    previous: Path | None = None
    brand: Path | None = None
    frameworks: list[Annotated[FrameworkName, AnyCase]] = []

    data: Data
    models: dict[str, Model] = {}
    bins: dict[str, DeclaredBins] = {}
    economics: Economics | None = None
    rule: Rule | None = None
    split: Split = Split()
    stability: Stability = Stability()
    cycle: Cycle = Cycle()
    explain: Explain = Explain()
    card: Card = Card()
    fairness: Fairness = Fairness()

    @property
    def champion(self) -> str:
        """The model in use: the one with that role, or else the first that is not called a challenger."""
        precedence = {"champion": 0, None: 1, "challenger": 2}
        return min(self.models, key=lambda name: precedence[self.models[name].role])

    @property
    def challengers(self) -> list[str]:
        """The names of all models but the champion."""
        return [name for name in self.models if name != self.champion]

    @property
    def model_names(self) -> list[str]:
        """The models' names, the champion first."""
        return [self.champion, *self.challengers] if self.models else []

    def rule_of(self, model: str) -> Rule | None:
        """The model's decision rule: its own, or else the common one."""
        return self.models[model].rule or self.rule

    def with_data_path(self, path: Path) -> Self:
        """The same spec on another file of loans."""
        if self.data.sample_files:
            raise InputError(f"{path} cannot stand in for data.sample_files, which has a file for each sample.")
        return self.model_copy(update={"data": self.data.model_copy(update={"path": path})})
