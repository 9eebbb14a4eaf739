"""What a spec may say. `docs/spec.md` describes each key."""

from collections.abc import Mapping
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
    """The yearly interest charged, as a fraction or a column of them."""
    funding_rate: NumberOrColumn = 0.0
    """The yearly cost of funds, as a fraction of the balance or a column of them."""
    operating_cost: NumberOrColumn = 0.0
    """The yearly cost of running a loan, as a fraction of the balance or a column of them."""
    lgd: NumberOrColumn | None = None
    realised_profit: str | None = None
    """The column of what each loan earned, which replaces the formula where the outcome is known."""
    high_cost_credit: bool = False
    """Whether rates above 100% a year are allowed, and not taken for a mistake."""
    currency: str | None = None
    illustrative: bool = False
    """Whether the rates are only an example, and not a lender's own. The dossier then says so."""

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
    """The length of the periods that dates are grouped into. By default it follows the span of the dates."""
    roll_up: Annotated[Literal["mean", "max"], AnyCase] = "mean"
    """Whether a feature's drift is summed up as the weighted mean of its comparisons, or as the largest."""
    weights: dict[Literal["previous", "reference", "samples"], NonNegativeFloat] = {}
    """The weight of each kind of comparison: with the previous period, with the reference, and between samples."""
    period_weights: dict[str, NonNegativeFloat] = {}
    """The weight of each period in the overall drift, by its label. By default, periods weigh by their size."""


class Cycle(Section):
    """`[cycle]`: the asset correlation and loss quantile of the one-factor model of defaults."""

    correlation: InnerFraction = 0.12
    """The asset correlation: how much all borrowers' defaults depend on the state of the economy."""
    loss_quantile: InnerFraction = 0.999
    """The quantile of the economic cycle at which the stressed loss is worked out."""


class Explain(Section):
    """`[explain]`: how the supplied models are explained."""

    rows: Annotated[int, Field(ge=50, le=200_000)] | None = None
    """How many loans to explain. By default it follows the size of the model."""
    repeats: Annotated[int, Field(ge=2, le=30)] = 5
    """How many times each feature is shuffled for its permutation importance."""
    features: Annotated[Columns, Field(max_length=12)] = []
    """The features whose partial dependence is drawn, in place of the leading ones."""
    split_by: str | None = None
    """The feature by whose values partial dependence is split, to show an interaction."""
    directions: dict[str, Direction] = {}
    """Whether a higher value of each feature should be safer or riskier."""
    cases: Annotated[LabelList, Field(max_length=12)] = []
    """Loans to explain one by one: by id, or by row number from 1 where the data has no id."""
    reasons: dict[str, str] = {}
    """The wording of each feature as a reason for a decline. Features with the same wording count as one."""
    jitter: InnerFraction = 0.05
    """The standard deviation of the noise in the test of robustness, as a share of each input's ranks."""


class Spec(Section):
    """A whole spec: the data, the models, and the settings of the review."""

    title: str | None = None
    use: Annotated[Literal["decisions", "capital", "provisions"], AnyCase] | None = None
    """What the PDs are for, which decides how their calibration is judged. Unstated, it is taken to be decisions."""
    seed: NonNegativeInt = 0
    confidence: Annotated[InnerFraction, Field(ge=0.5)] = 0.95
    """The confidence level of the printed intervals."""
    replicates: Annotated[int, Field(ge=100, le=20_000)] = 1000
    """The number of bootstrap resamples."""
    policy: Path | None = None
    """The file of limits to rate against; by default, the built-in policy."""
    previous: Path | None = None
    """The folder of the previous dossier, to compare with."""
    brand: Path | None = None
    """The file with the bank's logo, colours and paper size."""
    frameworks: list[Annotated[FrameworkName, AnyCase]] = []
    """The regulations and supervisory guides that the dossier cross-refers to."""

    data: Data
    models: dict[str, Model] = {}
    bins: dict[str, DeclaredBins] = {}
    """The declared bins of each feature, for every model that has none of its own."""
    economics: Economics | None = None
    rule: Rule | None = None
    """How loans are approved, for every model that has no rule of its own."""
    split: Split = Split()
    """The share of the loans that each sample was meant to have."""
    stability: Stability = Stability()
    cycle: Cycle = Cycle()
    """The settings of the one-factor model of the economic cycle."""
    explain: Explain = Explain()
    card: Card = Card()
    """The model card, in the owner's own words."""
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

    def with_sql(self, expressions: Mapping[tuple[str, str], str]) -> Self:
        """The same spec with some expressions replaced, each given by its key under `[data]` and its name."""
        changed: dict[str, dict[str, str]] = {}
        for (key, name), sql in expressions.items():
            changed.setdefault(key, dict(getattr(self.data, key)))[name] = sql
        return self.model_copy(update={"data": self.data.model_copy(update=changed)}) if changed else self

    def with_data_path(self, path: Path) -> Self:
        """The same spec on another file of loans."""
        if self.data.sample_files:
            raise InputError(f"{path} cannot stand in for data.sample_files, which has a file for each sample.")
        return self.model_copy(update={"data": self.data.model_copy(update={"path": path})})
