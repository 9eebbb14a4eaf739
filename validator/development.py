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
Reason = Literal[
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
ModuleName = Literal["financial", "qualitative", "signals"]
Ginis = dict[SampleName, Number]
Finite = Annotated[float, Field(allow_inf_nan=False)]

_LARGEST_FILE = 20_000_000


class Removal(Record):
    feature: str
    reason: Reason
    value: Number = None
    limit: Number = None
    other: str | None = None
    """The factor, or the solver's status, that the reason refers to."""


class FunnelStage(Record):
    step: StepName
    entered: NonNegativeInt
    removed: list[Removal]

    @property
    def left(self) -> int:
        return self.entered - len(self.removed)


class SampleSize(Record):
    rows: NonNegativeInt
    defaults: NonNegativeInt


class PreparationExclusion(Record):
    reason: Literal["scope", "mandatory", "identity", "no_statement", "other_year"]
    detail: str | None = None
    rows: NonNegativeInt


class Preparation(Record):
    rows: NonNegativeInt
    filled: dict[str, NonNegativeInt]
    excluded: list[PreparationExclusion]
    extreme: dict[str, NonNegativeInt]
    """For each ratio, the rows kept whose denominator is zero."""


class PathStep(Record):
    added: list[str]
    replaced: str | None
    train_gini: Finite
    validation_gini: Finite
    gain: Finite


class BinCorrection(Record):
    feature: str
    action: Literal["expert_bins", "spellings", "merged", "dropped", "unused"]
    bins_before: NonNegativeInt
    bins_after: NonNegativeInt
    edges: list[Finite] = []
    """Those that a merge took out. For categories, `labels` are those of the merged bin."""
    labels: list[str] = []
    train_cost: Finite
    validation_cost: Finite


class BinLine(Record):
    rows: NonNegativeInt
    default_rate: Number
    woe: Finite
    points: Finite


class FactorRecord(Record):
    name: str
    coefficient: Finite
    p_value: Number
    iv: Number
    edges: list[Finite] | None = None
    groups: list[list[str]] = []
    special: list[str]
    lines: list[BinLine]
    """The regular bins, the special values, for categories the other labels, and last the gaps."""

    @model_validator(mode="after")
    def _one_line_a_bin(self) -> Self:
        if len(self.lines) != len(self.groups if self.edges is None else self.edges) + len(self.special) + 2:
            raise ValueError("the lines do not match the bins")
        return self


class ScorecardRecord(Record):
    path: Annotated[list[PathStep], Field(min_length=1)]
    min_gain: Finite
    kept_steps: NonNegativeInt
    unsolved: list[str]
    changes: list[BinCorrection]
    factors: list[FactorRecord]
    base_points: Finite
    scale: tuple[Finite, Finite, Finite]
    """So many points at such odds, and so many more to double them."""


class WeightedFactor(Record):
    name: str
    coefficient: Finite
    p_value: Number
    weight: Finite
    """Within its module; for a signal, its points."""
    gini: Number


class ModuleRecord(Record):
    name: ModuleName
    weight: Number
    factors: list[WeightedFactor]
    gini: Ginis = {}


class ModularRecord(Record):
    modules: list[ModuleRecord]
    intercept: Finite
    slope: Finite
    central_tendency: Number


class SeedRun(Record):
    seed: NonNegativeInt
    gini: Number
    profit: Number


class BoostingRecord(Record):
    trees: NonNegativeInt
    stopped_early: bool
    monotone: list[str]
    gain_shares: dict[str, Finite]
    seeds: list[SeedRun] = []
    profit_rule: Literal["deployed", "per_loan"] | None = None


class GridPoint(Record):
    trees: NonNegativeInt
    depth: NonNegativeInt
    features: NonNegativeInt
    gini: Finite


class ForestRecord(Record):
    grid: Annotated[list[GridPoint], Field(min_length=1)]
    """The best first."""
    calibration: Literal["platt", "isotonic"]
    mean_vote: Finite
    mean_pd: Finite


class MemberRecord(Record):
    name: str
    coverage: Finite
    fill_pd: Finite
    coefficient: Finite
    p_value: Number
    development: "DevelopmentRecord | None" = None
    """Of a member that is no model of the dossier in its own right."""


class StackRecord(Record):
    members: list[MemberRecord]
    fill: Literal["default_rate", "mean"]


class DevelopmentRecord(Record):
    format: Literal[1]
    kind: Literal["scorecard", "modular", "lightgbm", "random_forest", "stack"]
    split: Literal["given", "random", "stratified", "group", "out_of_time", "folds"] = "given"
    folds: NonNegativeInt = 0
    seed: NonNegativeInt = 0
    fitted_on: SampleSize
    tuned_on: SampleSize | None = None
    tuned_within_train: bool = False
    preparation: Preparation | None = None
    funnel: list[FunnelStage] = []
    gini: Ginis = {}
    settings: dict[str, JsonValue] = {}
    scorecard: ScorecardRecord | None = None
    modular: ModularRecord | None = None
    boosting: BoostingRecord | None = None
    forest: ForestRecord | None = None
    stack: StackRecord | None = None


def read_development(path: Path) -> DevelopmentRecord:
    fix = "Build the model again, or remove the key 'development' from the spec."
    try:
        if path.stat().st_size > _LARGEST_FILE or not path.is_file():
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
    paths = {name: study.spec.models[name].development for name in study.models}
    return {name: read_development(path) for name, path in paths.items() if path}
