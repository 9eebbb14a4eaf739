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
"""The size above which a file is refused as a development record."""


class Removal(Record):
    """A candidate feature that was removed, and why."""

    feature: str
    reason: RemovalReason
    value: Number = None
    """The feature's figure that decided its removal, such as its IV or its share of gaps."""
    limit: Number = None
    """The recipe's limit that the feature failed."""
    other: str | None = None
    """The factor, or the solver's status, that the reason refers to."""


class FunnelStage(Record):
    """One step in the selection of features, with those that it removed."""

    step: StepName
    entered: NonNegativeInt
    """How many features reached it."""
    removed: list[Removal]
    """The features that this step removed, each with its reason."""

    @property
    def left(self) -> int:
        """How many features passed it."""
        return self.entered - len(self.removed)


class SampleSize(Record):
    """How many loans and defaults a sample holds."""

    rows: NonNegativeInt
    defaults: NonNegativeInt


class ExcludedStatementRows(Record):
    """The rows of financial statements that were excluded for one reason."""

    reason: Literal["scope", "mandatory", "identity", "no_statement", "other_year"]
    detail: str | None = None
    """The missing column, or the broken accounting identity, that the reason refers to."""
    rows: NonNegativeInt


class StatementPreparation(Record):
    """How financial statements were turned into a sample."""

    rows: NonNegativeInt
    """How many rows of statements there were before any was excluded."""
    filled: dict[str, NonNegativeInt]
    """For each column, how many gaps an accounting identity filled."""
    excluded: list[ExcludedStatementRows]
    """How many rows were excluded for each reason."""
    extreme: dict[str, NonNegativeInt]
    """For each financial ratio, how many of the rows kept have a denominator of zero."""


class PathStep(Record):
    """One step of a scorecard's stepwise selection."""

    added: list[str]
    """The features that entered the model at this step."""
    replaced: str | None
    """The factor that left the model at this step, if any."""
    train_gini: Finite
    validation_gini: Finite
    gain: Finite
    """The rise in Gini on the validation sample over the step before."""


class BinCorrection(Record):
    """A change to a factor's bins, and its cost in Gini."""

    feature: str
    action: Literal["expert_bins", "spellings", "merged", "dropped", "unused"]
    """The kind of change: an expert's bins applied or unused, spellings or bins merged, or the factor dropped."""
    bins_before: NonNegativeInt
    bins_after: NonNegativeInt
    edges: list[Finite] = []
    """The edges that a merge of intervals took out."""
    labels: list[str] = []
    """The categories in the merged bin, for a merge of categories."""
    train_cost: Finite
    """The Gini that the change lost on the training sample."""
    validation_cost: Finite
    """The Gini that the change lost on the validation sample."""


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
    """The edges between the bins of a number; None for a categorical factor."""
    groups: list[list[str]] = []
    """The categories in each bin of a categorical factor."""
    special: list[str]
    """The special values that have bins of their own."""
    lines: list[BinRecord]
    """Each bin's figures: the regular bins, the special values, for categories the other labels, and last the gaps."""

    @model_validator(mode="after")
    def _has_a_line_for_each_bin(self) -> Self:
        if len(self.lines) != len(self.groups if self.edges is None else self.edges) + len(self.special) + 2:
            raise ValueError("the lines do not match the bins")
        return self


class ScorecardRecord(Record):
    """How a scorecard was selected, corrected and scaled."""

    path: Annotated[list[PathStep], Field(min_length=1)]
    """The steps of the stepwise selection, including those after the cut."""
    min_gain: Finite
    """The least gain in validation Gini for which a step is kept."""
    kept_steps: NonNegativeInt
    """How many steps of the stepwise selection the final model keeps."""
    unsolved: list[str]
    """The features with which a trial fit of the logit found no maximum of the likelihood."""
    changes: list[BinCorrection]
    """The corrections made to the factors' bins after selection, in order."""
    factors: list[FactorRecord]
    base_points: Finite
    """The points that every loan gets before those of its bins are added."""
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
    """The Gini of the factor alone, on the training loans."""


class ModuleRecord(Record):
    """One module of a modular rating, with its factors."""

    name: ModuleName
    weight: Number
    """The module's share of the score; None for the signals, which add points instead."""
    factors: list[WeightedFactor]
    gini: GiniBySample = {}


class ModularRecord(Record):
    """A modular rating's modules, and its curve from score to log-odds."""

    modules: list[ModuleRecord]
    intercept: Finite
    """The log-odds of default at a score of 0."""
    slope: Finite
    """The change in the log-odds of default with each point of score."""
    central_tendency: Number
    """The mean PD that the curve is set to give on the training loans, if the recipe states one."""


class SeedRun(Record):
    """The Gini and the profit that come from training with one seed."""

    seed: NonNegativeInt
    gini: Number
    profit: Number


class BoostingRecord(Record):
    """How a LightGBM model was trained."""

    trees: NonNegativeInt
    stopped_early: bool
    monotone: list[str]
    """The features in which the model is constrained to be monotone."""
    gain_shares: dict[str, Finite]
    """Each feature's share of the gain from all the trees' splits, the largest first."""
    seeds: list[SeedRun] = []
    """The Gini and profit from training with each seed, the model's own first."""
    profit_rule: Literal["deployed", "per_loan"] | None = None
    """The approval rule behind the seeds' profits: the deployed one, or deciding loan by loan."""


class GridPoint(Record):
    """One setting in a random forest's grid search, with its Gini on validation."""

    trees: NonNegativeInt
    depth: NonNegativeInt
    features: NonNegativeInt
    """How many inputs are tried at each split."""
    gini: Finite


class ForestRecord(Record):
    """How a random forest was chosen and calibrated."""

    grid: Annotated[list[GridPoint], Field(min_length=1)]
    """The settings tried, the best first."""
    calibration: Literal["platt", "isotonic"]
    """The kind of curve that turns the trees' vote into a PD."""
    mean_vote: Finite
    """The mean of the trees' uncalibrated vote, on the validation loans."""
    mean_pd: Finite
    """The mean PD after calibration, on the validation loans."""


class MemberRecord(Record):
    """One member model of a stack."""

    name: str
    coverage: Finite
    """The share of loans that it scores."""
    fill_pd: Finite
    """The PD that is used for the loans that the member does not score."""
    coefficient: Finite
    """The stack's coefficient on the member's standardised log-odds."""
    p_value: Number
    development: "DevelopmentRecord | None" = None
    """The member's own record, where it is no model of the dossier in its own right."""


class StackRecord(Record):
    """A stack's members, and how it fills in for loans that one does not score."""

    members: list[MemberRecord]
    fill: Literal["default_rate", "mean"]
    """What a loan that a member does not score gets: the default rate of such loans, or the member's mean."""


class DevelopmentRecord(Record):
    """How one model was built: the content of its `.development.json` file."""

    format: Literal[1]
    """The version of the file's format."""
    kind: Literal["scorecard", "modular", "lightgbm", "random_forest", "stack"]
    split: Literal["given", "random", "stratified", "group", "out_of_time", "folds"] = "given"
    """How the loans were divided into samples."""
    folds: NonNegativeInt = 0
    """The number of cross-validation folds; 0 without any."""
    seed: NonNegativeInt = 0
    fitted_on: SampleSize
    """How many loans and defaults the model was fitted on."""
    tuned_on: SampleSize | None = None
    """How many loans and defaults guided the choice of its factors or settings, if any did."""
    tuned_within_train: bool = False
    """Whether the model was tuned on a part of the training sample, and not on the validation sample."""
    from_all_columns: bool = False
    """Whether its features were chosen from whatever the file held, and not from a list in the recipe."""
    preparation: StatementPreparation | None = None
    """How financial statements were turned into the sample, if they were."""
    funnel: list[FunnelStage] = []
    """The steps in the selection of features, each with those that it removed."""
    gini: GiniBySample = {}
    settings: dict[str, JsonValue] = {}
    """The recipe's settings for this model."""
    scorecard: ScorecardRecord | None = None
    modular: ModularRecord | None = None
    """The modules and curve of a modular rating; None for other kinds of model."""
    boosting: BoostingRecord | None = None
    forest: ForestRecord | None = None
    stack: StackRecord | None = None
    """The members of a stack; None for other kinds of model."""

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
