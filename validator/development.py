"""The development record: how a model was built, in aggregates. The builders write it and the dossier reads it."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, NonNegativeInt, ValidationError, model_validator

from validator.errors import InputError
from validator.results.text import Number, Record
from validator.spec import SampleName
from validator.study import Study, shared

StepName = Literal[
    "basic", "binning", "power", "stability", "stepwise", "cut", "correction", "short_list", "weights", "importance"
]
"""A step in the selection of features."""
RemovalReason = Literal[
    "technical",
    "missing",
    "constant",
    "unbinned",
    "iv",
    "iv_rank",
    "gini",
    "gini_rank",
    "psi",
    "ks",
    "correlation",
    "vif",
    "p_value",
    "sign",
    "solver",
    "outdone",
    "gain",
    "overlap",
    "extreme",
    "group",
]
"""Why a feature was removed."""
ModuleName = Literal["financial", "qualitative", "signals"]
"""A module of a modular rating."""
GiniBySample = dict[SampleName, Number]
"""A model's Gini on each sample."""
Finite = Annotated[float, Field(allow_inf_nan=False)]
"""A number that is neither infinite nor NaN."""

_LARGEST_FILE_BYTES = 20_000_000


class Removal(Record):
    """A candidate feature that was removed, and why."""

    feature: str
    reason: RemovalReason
    value: Number = None
    limit: Number = None
    other: str | None = None
    """The factor, or the solver's status, that the reason refers to."""


class FunnelStage(Record):
    """One step in the selection of features, with those that it removed."""

    step: StepName
    entered: NonNegativeInt
    """How many features reached it."""
    removed: list[Removal]

    @property
    def left(self) -> int:
        """How many features passed it."""
        return self.entered - len(self.removed)


class SampleSize(Record):
    """How many loans and defaults a sample holds."""

    rows: NonNegativeInt
    defaults: NonNegativeInt


class PreparationExclusion(Record):
    """The rows of financial statements that were excluded for one reason."""

    reason: Literal["scope", "mandatory", "identity", "no_statement", "other_year"]
    detail: str | None = None
    rows: NonNegativeInt


class Preparation(Record):
    """How financial statements were turned into a sample."""

    rows: NonNegativeInt
    filled: dict[str, NonNegativeInt]
    """For each column, the gaps that an identity filled."""
    excluded: list[PreparationExclusion]
    extreme: dict[str, NonNegativeInt]
    """For each ratio, the rows kept whose denominator is zero."""


class PathStep(Record):
    """One step of a scorecard's stepwise selection."""

    added: list[str]
    replaced: str | None
    train_gini: Finite
    validation_gini: Finite
    gain: Finite


class BinCorrection(Record):
    """A change to a factor's bins, and its cost in Gini."""

    feature: str
    action: Literal["expert_bins", "spellings", "merged", "dropped", "unused"]
    bins_before: NonNegativeInt
    bins_after: NonNegativeInt
    edges: list[Finite] = []
    """The edges that a merge took out. For categories, `labels` are those of the merged bin."""
    labels: list[str] = []
    train_cost: Finite
    validation_cost: Finite


class BinRecord(Record):
    """The figures and points of one bin of a scorecard."""

    rows: NonNegativeInt
    default_rate: Number
    woe: Finite
    points: Finite


class FactorRecord(Record):
    """One factor of a scorecard, with its bins."""

    name: str
    coefficient: Finite
    p_value: Number
    iv: Number
    edges: list[Finite] | None = None
    groups: list[list[str]] = []
    special: list[str]
    lines: list[BinRecord]
    """A line for each bin: the regular ones, the special values, for categories the other labels, and last the gaps."""

    @model_validator(mode="after")
    def _has_a_line_for_each_bin(self) -> Self:
        if len(self.lines) != len(self.groups if self.edges is None else self.edges) + len(self.special) + 2:
            raise ValueError("the lines do not match the bins")
        return self


class ScorecardRecord(Record):
    """How a scorecard was selected, corrected and scaled."""

    path: Annotated[list[PathStep], Field(min_length=1)]
    min_gain: Finite
    kept_steps: NonNegativeInt
    unsolved: list[str]
    """The features with which a trial fit found no maximum."""
    changes: list[BinCorrection]
    factors: list[FactorRecord]
    base_points: Finite
    scale: tuple[Finite, Finite, Finite]
    """The base score, the odds that it stands for, and the points that double the odds."""


class WeightedFactor(Record):
    """One factor of a modular rating."""

    name: str
    coefficient: Finite
    p_value: Number
    weight: Finite
    """Its weight within its module; for a signal, its points."""
    gini: Number


class ModuleRecord(Record):
    """One module of a modular rating, with its factors."""

    name: ModuleName
    weight: Number
    factors: list[WeightedFactor]
    gini: GiniBySample = {}


class ModularRecord(Record):
    """A modular rating's modules, and its curve from score to log-odds."""

    modules: list[ModuleRecord]
    intercept: Finite
    slope: Finite
    central_tendency: Number


class SeedRun(Record):
    """The result of training again with one seed."""

    seed: NonNegativeInt
    gini: Number
    profit: Number


class BoostingRecord(Record):
    """How a LightGBM model was trained."""

    trees: NonNegativeInt
    stopped_early: bool
    monotone: list[str]
    gain_shares: dict[str, Finite]
    seeds: list[SeedRun] = []
    profit_rule: Literal["deployed", "per_loan"] | None = None


class GridPoint(Record):
    """One setting in a random forest's grid search, with its Gini on validation."""

    trees: NonNegativeInt
    depth: NonNegativeInt
    features: NonNegativeInt
    gini: Finite


class ForestRecord(Record):
    """How a random forest was chosen and calibrated."""

    grid: Annotated[list[GridPoint], Field(min_length=1)]
    """The settings tried, the best first."""
    calibration: Literal["platt", "isotonic"]
    mean_vote: Finite
    mean_pd: Finite


class MemberRecord(Record):
    """One member model of a stack."""

    name: str
    coverage: Finite
    """The share of loans that it scores."""
    fill_pd: Finite
    """The PD that stands in for the others."""
    coefficient: Finite
    p_value: Number
    development: "DevelopmentRecord | None" = None
    """The member's own record, where it is no model of the dossier in its own right."""


class StackRecord(Record):
    """A stack's members, and how it fills in for loans that one does not score."""

    members: list[MemberRecord]
    fill: Literal["default_rate", "mean"]


class DevelopmentRecord(Record):
    """How one model was built: the content of its `.development.json` file."""

    format: Literal[1]
    kind: Literal["scorecard", "modular", "lightgbm", "random_forest", "stack"]
    split: Literal["given", "random", "stratified", "group", "out_of_time", "folds"] = "given"
    folds: NonNegativeInt = 0
    seed: NonNegativeInt = 0
    fitted_on: SampleSize
    tuned_on: SampleSize | None = None
    tuned_within_train: bool = False
    """Whether `tuned_on` is a part of the training sample, and not the validation sample."""
    preparation: Preparation | None = None
    funnel: list[FunnelStage] = []
    gini: GiniBySample = {}
    settings: dict[str, JsonValue] = {}
    scorecard: ScorecardRecord | None = None
    modular: ModularRecord | None = None
    boosting: BoostingRecord | None = None
    forest: ForestRecord | None = None
    stack: StackRecord | None = None

    @property
    def training_rows(self) -> int:
        """The size of the training sample. A forest that is tuned on a part of it is fitted on the rest only."""
        set_aside = self.tuned_on.rows if self.tuned_on and self.forest and self.tuned_within_train else 0
        return self.fitted_on.rows + set_aside


def read_development(path: Path) -> DevelopmentRecord:
    """Read a development record, or refuse the file as bad input."""
    fix = "Build the model again, or remove the key 'development' from the spec."
    try:
        if path.stat().st_size > _LARGEST_FILE_BYTES or not path.is_file():
            raise InputError(f"{path}: not a development record, which is a file of under 20 MB. {fix}")
        return DevelopmentRecord.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. {fix}") from None
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise InputError(f"{path}: not a development record of format 1 ({place}: {first['msg']}). {fix}") from None


@shared
def development_records(study: Study) -> dict[str, DevelopmentRecord]:
    """The development record of each model that has one."""
    paths = {name: study.spec.models[name].development for name in study.models}
    return {name: read_development(path) for name, path in paths.items() if path}
