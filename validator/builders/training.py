"""What a builder is handed, and what it hands back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from validator.builders.recipe.common import Settings
from validator.builders.split import assign_parts
from validator.development import DevelopmentRecord, FunnelStage, Removal, SampleSize, StepName
from validator.errors import InputError
from validator.loans import Loans
from validator.models import Feature, Predictor, load_model
from validator.portfolio import Column
from validator.spec import Spec
from validator.stats.arrays import Floats, Ints
from validator.stats.ranking import Ranking, gini
from validator.workers import Workers

_FEWEST_OF_A_CLASS = 5
"""The fewest defaults, and the fewest good loans, that a sample needs for a model to be fitted."""
_TUNING_SHARE = 0.25
"""The share of the training sample that stands in for a missing validation sample."""


class TuningSamples(NamedTuple):
    """Loans to fit candidate models on, and others to choose among them on."""

    train: Loans
    validation: Loans


@dataclass(frozen=True)
class TrainingData:
    """What a builder is given for one model: its loans, its candidate features and where its files go.

    The loans have known outcomes. Their portfolio holds no outcome of any other loan.
    """

    name: str
    """The model's name in the recipe."""
    spec: Spec
    candidates: list[str]
    """The names of the features that the model may choose from."""
    technical: list[str]
    """The candidate features that the recipe's `exclude` leaves out as technical columns."""
    train: Loans
    validation: Loans | None
    unit: Ints
    """A code for each row of the portfolio, equal for rows that no split may part."""
    workers: Workers
    folder: Path
    """Where the model's files go."""
    frame: Callable[[Sequence[Feature], Loans], pd.DataFrame]
    """Reads these loans' raw columns, as a saved model will be given them."""

    def read(self, feature: str) -> Column:
        """One feature's values, for every row of the portfolio."""
        return self.train.portfolio.read_feature(feature)

    def file(self, ending: str) -> Path:
        """The path of the model's file with this ending."""
        return self.folder / f"{self.name}.{ending}"

    def label(self, step: str) -> str:
        """The progress label for a step of this model's build."""
        return f"{self.name}: {step}"

    def set_aside(self, share: float, purpose: str) -> tuple[Loans, Loans]:
        """The training sample in two parts, the second holding this share."""
        loans = self.train
        part = assign_parts(self.unit[loans.rows], [1 - share, share], [self.spec.seed, 1], [loans.outcome.astype(int)])
        title = "the part of the training sample"
        rest = self.require_both_classes(loans.where(part == 0), f"{title} that is left beside {purpose}")
        return rest, self.require_both_classes(loans.where(part == 1), f"{title} set aside for {purpose}")

    @cached_property
    def tuning(self) -> TuningSamples:
        """The training and validation samples, or two parts of the training sample where there is no validation."""
        if self.validation is None:
            return TuningSamples(*self.set_aside(_TUNING_SHARE, "validation"))
        return TuningSamples(self.train, self.require_both_classes(self.validation, "the validation sample"))

    def require_both_classes(self, loans: Loans, title: str) -> Loans:
        """These loans, unless they hold too few defaults or good loans to fit on."""
        if loans.rarer_outcomes < _FEWEST_OF_A_CLASS:
            raise InputError(
                f"models.{self.name}: {title} holds {loans.defaults} defaults and {len(loans) - loans.defaults} good "
                f"loans, but needs {_FEWEST_OF_A_CLASS} of each. Give it more loans, or check data.target and data.bad."
            )
        return loans

    def record(self, kind: str, *, tuned: bool = False, **parts: Any) -> DevelopmentRecord:
        """The model's development record, with these parts and the sizes of its samples."""
        if tuned:
            parts |= {"tuned_on": sample_size(self.tuning.validation), "tuned_within_train": self.validation is None}
        return DevelopmentRecord(format=1, kind=kind, **{"fitted_on": sample_size(self.train)} | parts)


@dataclass(frozen=True)
class FittedModel:
    """What a builder returns: the model's file and its development record."""

    file: Path
    record: DevelopmentRecord
    spec_keys: dict[str, Any] = field(default_factory=dict)
    """The factors and bins to put in the dossier's spec when that names no file for the model."""
    inputs: list[str] = field(default_factory=list)
    """The names of the model's input columns, where its file cannot hold them."""
    reseeded: Sequence[Predictor] = ()
    """The same model trained with further seeds, to be measured and then thrown away."""

    @cached_property
    def model(self) -> Predictor:
        """The model as read back from its file, so that every score is one that the file gives."""
        return load_model(self.file, inputs=self.inputs)


_SETTING_FOR_REASON = {
    "technical": "exclude",
    "missing": "max_missing",
    "constant": "max_same",
    "unbinned": "binning",
    "iv": "min_iv",
    "gini": "min_gini",
    "psi": "max_psi",
    "ks": "max_ks",
    "correlation": "max_correlation",
    "vif": "max_vif",
    "p_value": "max_p_value",
    "gain": "min_gini_gain",
    "overlap": "merge_overlaps",
    "extreme": "percentile",
}
"""The recipe's key to relax, by the reason that a feature was removed. Others are tried with max_ or min_ in front."""


class Funnel:
    """The record of feature selection: the features still in play, and why each of the others was removed."""

    def __init__(self, training: TrainingData, settings: Settings, auxiliary: Sequence[str] = ()) -> None:
        """`auxiliary` names features that make no model by themselves."""
        self.features, self.stages = list(training.candidates), list[FunnelStage]()
        self._name, self._auxiliary = training.name, set(auxiliary)
        tables = settings.model_dump()
        self._keys = {key: key for key in tables}
        self._keys |= {key: f"{top}.{key}" for top, table in tables.items() if isinstance(table, dict) for key in table}

    def remove(self, step: StepName, title: str, removals: Iterable[Removal | None]) -> None:
        """Record a step of the selection, and refuse to go on if it leaves no feature.

        A feature is recorded once, with the first reason given. `title` names the step in the refusal.
        """
        removed: dict[str, Removal] = {}
        for removal in filter(None, removals):
            removed.setdefault(removal.feature, removal)
        self.stages.append(FunnelStage(step=step, entered=len(self.features), removed=list(removed.values())))
        self.features = [feature for feature in self.features if feature not in removed]
        if set(self.features) <= self._auxiliary:
            raise InputError(self._nothing_left_message(title, list(removed.values())))

    def _nothing_left_message(self, title: str, removed: list[Removal]) -> str:
        """Say which feature came closest to surviving, and what to relax."""

        def distance_from_limit(removal: Removal) -> float:
            return inf if removal.value is None or removal.limit is None else abs(removal.value - removal.limit)

        if not (removed := [removal for removal in removed if removal.feature not in self._auxiliary]):
            return f"models.{self._name} has no feature to build on. Name some in its key 'features'."
        closest = min(reversed(removed), key=distance_from_limit)
        settings = (_SETTING_FOR_REASON.get(closest.reason), f"max_{closest.reason}", f"min_{closest.reason}")
        key = next((self._keys[setting] for setting in settings if setting in self._keys), None)
        why = closest.reason.replace("_", "-")
        why += "" if closest.value is None else f" {closest.value:.3g}"
        why += "" if closest.limit is None else f", against a limit of {closest.limit:g}"
        why += f": {closest.other}" if closest.other else ""
        fix = f"Relax models.{self._name}.{key}, or offer other features." if key else "Offer other features."
        if closest.reason == "solver":
            fix = "Its fit has no maximum, as when a feature gives the outcome away. Exclude such a feature."
        last = f"'{closest.feature}' ({why})"
        return f"models.{self._name}: no factor survives. {title} removed the last one, {last}. {fix}"


def sample_size(loans: Loans) -> SampleSize:
    """How many loans and defaults a sample holds."""
    return SampleSize(rows=len(loans), defaults=loans.defaults)


def gini_on(risk: Floats, loans: Loans) -> float:
    """The Gini of a risk score on these loans, which all have a known outcome."""
    return gini(*Ranking.of(risk).classes(loans.outcome, loans.design.weight))
