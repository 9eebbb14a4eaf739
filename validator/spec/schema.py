"""What a spec may say. `docs/spec.md` describes each key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from validator.errors import InputError
from validator.settings import Section
from validator.spec.data import Data
from validator.spec.economics import Economics
from validator.spec.model import Model
from validator.spec.oversight import Card, Fairness, FrameworkName
from validator.spec.rule import Rule
from validator.spec.values import AnyCase, Columns, DeclaredBins, Direction, InnerFraction, LabelList

SqlPlace = tuple[str, ...]
"""The keys that lead to one SQL expression in a spec, such as ("data", "derived", "ratio")."""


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
        """The model's decision rule: its own, or else the common one. Hard declines are inherited unless stated."""
        own = self.models[model].rule
        if own and own.hard_declines is None and self.rule and self.rule.hard_declines:
            return own.model_copy(update={"hard_declines": self.rule.hard_declines})
        return own or self.rule

    def economics_of(self, model: str) -> Economics | None:
        """The common economics, with the model's own keys in their place."""
        own = self.models[model].economics
        if not (self.economics and own):
            return self.economics
        return self.economics.model_copy(update={key: value for key, value in own if value is not None})

    @property
    def is_priced(self) -> bool:
        """Whether each loan's expected profit can be worked out, and not only its recorded one."""
        return bool(self.models and (economics := self.economics_of(self.champion)) and economics.has_formula)

    @property
    def sql(self) -> dict[SqlPlace, str]:
        """Every SQL expression, by its place."""
        tables: dict[SqlPlace, dict[str, str] | None] = {
            ("data", key): getattr(self.data, key) for key in ("derived", "exclusions", "rules")
        }
        tables["rule", "hard_declines"] = self.rule.hard_declines if self.rule else None
        for name, model in self.models.items():
            tables["models", name, "rule", "hard_declines"] = model.rule.hard_declines if model.rule else None
        return {(*place, name): sql for place, table in tables.items() for name, sql in (table or {}).items()}

    def with_sql(self, expressions: Mapping[SqlPlace, str]) -> Self:
        """The same spec with some expressions replaced, each given by its place."""

        def replaced(table: Any, place: SqlPlace, sql: str) -> Any:
            if not place:
                return sql
            change = {place[0]: replaced(dict(table)[place[0]], place[1:], sql)}
            return table | change if isinstance(table, dict) else table.model_copy(update=change)

        spec = self
        for place, sql in expressions.items():
            spec = replaced(spec, place, sql)
        return spec

    def with_data_path(self, path: Path) -> Self:
        """The same spec on another file of loans."""
        if self.data.sample_files:
            raise InputError(f"{path} cannot stand in for data.sample_files, which has a file for each sample.")
        return self.model_copy(update={"data": self.data.model_copy(update={"path": path})})
