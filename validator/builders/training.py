"""What a builder is handed, and what it hands back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from validator.builders.split import deal
from validator.development import DevelopmentRecord, FunnelStage, Removal, SampleSize, StepName
from validator.errors import InputError
from validator.loans import Loans
from validator.models import Feature, Predictor
from validator.portfolio import Column
from validator.spec import Spec
from validator.stats.arrays import Floats, Ints
from validator.stats.ranking import Ranking, gini
from validator.workers import Workers

if TYPE_CHECKING:
    import pandas as pd

FEWEST_OF_A_CLASS = 5
_TUNING_SHARE = 0.25


@dataclass(frozen=True)
class TrainingData:
    """The loans have known outcomes. Their portfolio holds no outcome of any other loan."""

    name: str
    spec: Spec
    candidates: list[str]
    technical: list[str]
    """Those of the candidates that the recipe excludes."""
    train: Loans
    validation: Loans | None
    unit: Ints
    """For each row of the portfolio: equal for rows that no split may part."""
    workers: Workers
    folder: Path
    """Where the model's files go."""
    frame: Callable[[Sequence[Feature], Loans], "pd.DataFrame"]
    """Raw columns, as a saved model will be given them."""

    def read(self, feature: str) -> Column:
        return self.train.portfolio.read_feature(feature)

    def file(self, ending: str) -> Path:
        return self.folder / f"{self.name}.{ending}"

    def label(self, step: str) -> str:
        return f"{self.name}: {step}"

    def set_aside(self, share: float, purpose: str) -> tuple[Loans, Loans]:
        """The training sample in two parts, the second holding this share."""
        loans = self.train
        part = deal(self.unit[loans.rows], [1 - share, share], [self.spec.seed, 1], [loans.outcome.astype(int)])
        rest = self.usable(loans.where(part == 0), f"the part of the training sample that is left beside {purpose}")
        return rest, self.usable(loans.where(part == 1), f"the part of the training sample set aside for {purpose}")

    @cached_property
    def tuning(self) -> tuple[Loans, Loans]:
        """Loans to fit on, and others to choose on: the validation sample, or else a part of the training sample."""
        if self.validation is None:
            return self.set_aside(_TUNING_SHARE, "validation")
        return self.train, self.usable(self.validation, "the validation sample")

    def usable(self, loans: Loans, title: str) -> Loans:
        if loans.rarer_outcomes < FEWEST_OF_A_CLASS:
            raise InputError(
                f"models.{self.name}: {title} holds {loans.defaults} defaults and {len(loans) - loans.defaults} good "
                f"loans, but needs {FEWEST_OF_A_CLASS} of each. Give it more loans, or check data.target and data.bad."
            )
        return loans

    def record(self, kind: str, *, tuned: bool = False, **parts: Any) -> DevelopmentRecord:
        if tuned:
            parts |= {"tuned_on": size_of(self.tuning[1]), "tuned_within_train": self.validation is None}
        return DevelopmentRecord.model_validate({"format": 1, "kind": kind, "fitted_on": size_of(self.train), **parts})


@dataclass(frozen=True)
class Fitted:
    file: Path
    record: DevelopmentRecord
    spec_keys: dict[str, Any] = field(default_factory=dict)
    """What the dossier's spec can say of the model beside its scores."""
    reseeded: list[Predictor] = field(default_factory=list)
    """The same model trained with further seeds, to be measured and then thrown away."""


_RELAX = {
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


class Funnel:
    """The features still in play, and why the others left."""

    def __init__(
        self,
        material: TrainingData,
        settings: dict[str, Any],
        titles: dict[StepName, str],
        auxiliary: Sequence[str] = (),
    ) -> None:
        """`auxiliary` names features that make no model by themselves."""
        self.features, self.stages = list(material.candidates), list[FunnelStage]()
        self._name, self._titles, self._auxiliary = material.name, titles, set(auxiliary)
        self._keys = {key: key for key in settings}
        self._keys |= {key: f"{top}.{key}" for top, one in settings.items() if isinstance(one, dict) for key in one}

    def remove(self, step: StepName, removals: Iterable[Removal | None]) -> None:
        """A feature is recorded once, with the first reason given."""
        removed: dict[str, Removal] = {}
        for removal in filter(None, removals):
            removed.setdefault(removal.feature, removal)
        self.stages.append(FunnelStage(step=step, entered=len(self.features), removed=list(removed.values())))
        self.features = [feature for feature in self.features if feature not in removed]
        if set(self.features) <= self._auxiliary:
            raise InputError(self._dead_end(step, list(removed.values())))

    def _dead_end(self, step: StepName, removed: list[Removal]) -> str:
        def miss(one: Removal) -> float:
            return float("inf") if one.value is None or one.limit is None else abs(one.value - one.limit)

        if not (removed := [one for one in removed if one.feature not in self._auxiliary]):
            return f"models.{self._name} has no feature to build on. Name some in its key 'features'."
        last = min(reversed(removed), key=miss)
        key = self._keys.get(_RELAX.get(last.reason, ""))
        found = last.reason.replace("_", "-")
        found += "" if last.value is None else f" {last.value:.3g}"
        found += "" if last.limit is None else f", against a limit of {last.limit:g}"
        found += f": {last.other}" if last.other else ""
        fix = f"Relax models.{self._name}.{key}, or offer other features." if key else "Offer other features."
        if last.reason == "solver":
            fix = "Its fit has no maximum, as when a feature gives the outcome away. Exclude such a feature."
        return (
            f"models.{self._name}: no factor survives. {self._titles[step]} removed the last one, "
            f"'{last.feature}' ({found}). {fix}"
        )


def size_of(loans: Loans) -> SampleSize:
    return SampleSize(rows=len(loans), defaults=loans.defaults)


def gini_of(risk: Floats, loans: Loans) -> float:
    """`risk` has a value for each of these loans, all with a known outcome."""
    return gini(*Ranking.of(risk).classes(loans.outcome, loans.design.weight))
