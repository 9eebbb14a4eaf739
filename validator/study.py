"""What a check is handed: the loans, the spec, shared work, and a way to state a measure."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial, wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from validator.portfolio import Portfolio
from validator.results import SAMPLE_PHRASES, Figure, Measure, Message, Objection, Rating, Unit, Value
from validator.spec import SAMPLE_ORDER, SampleName, Spec
from validator.stats.arrays import Flags, Floats, Ints
from validator.stats.bootstrap import Bootstrap
from validator.stats.design import SamplingDesign
from validator.stats.estimate import Estimate

T = TypeVar("T")
R = TypeVar("R")
P = ParamSpec("P")

_LARGEST_REUSED_BYTES = 33_000_000


class Workers:
    """Runs pure tasks on threads and returns their results in order, so that the number of threads changes nothing."""

    def __init__(self, jobs: int | None = None, progress: Callable[[str, int, int], None] | None = None) -> None:
        self.jobs = jobs or os.cpu_count() or 1
        self.report = progress or (lambda label, done, total: None)
        # glibc hands freed arrays back to the system, to be faulted in again for the next column, until it has
        # seen one as large as this freed. That would be a quarter of the work on features.
        np.empty(_LARGEST_REUSED_BYTES, np.uint8)

    def map(self, task: Callable[[T], R], items: Sequence[T], label: str) -> list[R]:
        results: list[R] = []
        with ThreadPoolExecutor(self.jobs) as pool:
            for result in pool.map(task, items):
                results.append(result)
                self.report(label, len(results), len(items))
        return results

    def spread(self, task: Callable[[T], R], items: Sequence[T], label: str) -> list[R]:
        """`map`, for tasks that read features and return small tables. A cluster runs these on its workers."""
        return self.map(task, items, label)


@dataclass(frozen=True)
class Loans:
    """Some of the portfolio's rows. `column[loans.rows]` picks them from any of its columns."""

    portfolio: Portfolio
    rows: slice | Ints

    def __len__(self) -> int:
        return len(self.outcome)

    @cached_property
    def outcome(self) -> Floats:
        return self.portfolio.outcome[self.rows]

    @cached_property
    def defaults(self) -> int:
        return int(np.nansum(self.outcome))

    @property
    def rarer_outcomes(self) -> int:
        """Defaults, or good loans where those are fewer: what a ranking measure rests on."""
        return min(self.defaults, len(self.known) - self.defaults)

    @cached_property
    def design(self) -> SamplingDesign:
        borrower = self.portfolio.borrower
        return SamplingDesign.of(len(self), self.weight, None if borrower is None else borrower[self.rows])

    @cached_property
    def weight(self) -> Floats:
        """As given, not rescaled: money adds up to the book that the sample stands for."""
        return np.ones(len(self)) if self.portfolio.weight is None else self.portfolio.weight[self.rows]

    @cached_property
    def has_outcome(self) -> slice | Ints:
        """The positions among these rows of those in `known`."""
        unknown = np.isnan(self.outcome)
        return np.flatnonzero(~unknown) if unknown.any() else slice(None)

    @property
    def known(self) -> "Loans":
        return self if self._fewer_known is None else self._fewer_known

    @cached_property
    def _fewer_known(self) -> "Loans | None":
        # Not `self`: a cycle would keep the whole portfolio alive until the garbage collector came by.
        return None if isinstance(self.has_outcome, slice) else self.where(self.has_outcome)

    def where(self, chosen: Flags | Ints) -> "Loans":
        if not isinstance(self.rows, slice):
            return Loans(self.portfolio, self.rows[chosen])
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else np.asarray(chosen, np.intp)
        return Loans(self.portfolio, positions + self.rows.start)

    def split(self, group: Ints, groups: int) -> list["Loans"]:
        """The loans of each group, given each of these rows' group."""
        order = np.argsort(group, kind="stable")
        return [self.where(part) for part in np.split(order, np.cumsum(np.bincount(group, minlength=groups))[:-1])]


@dataclass(frozen=True)
class Concern:
    """What it means when a measure is past the policy's limit called `limit`.

    The messages may hold {value}, {model}, {sample}, {item} and any of the trial's details.
    """

    limit: str
    title: Message
    observation: Message
    action: Message
    cause: str | None = None
    """Findings on one model that share a cause are shown as one."""


@dataclass(frozen=True)
class Trial:
    """Puts a measure up for rating, with what the rating rule must know of the evidence."""

    concern: Concern
    defaults: int | None = None
    """How many defaults it rests on, where outcomes matter."""
    family: int = 1
    """How many like measures are tried at once."""
    noise: float | None = None
    """The level that chance alone reaches."""
    doubt: Message | None = None
    """A reason why it cannot be green, whatever its value."""
    screening: bool = False
    affects: Sequence[str] | None = None
    details: Mapping[str, Value | Sequence[Value]] = field(default_factory=dict)


class Judgement(NamedTuple):
    rating: Rating
    doubt: Message | None
    edges: tuple[float, ...]


def _mature(loans: Loans) -> Loans:
    immature, calendar = loans.portfolio.immature, loans.portfolio.calendar
    if not (immature and calendar):
        return loans
    mature = calendar.codes[loans.rows] < immature.first_period
    return loans.where(mature) if mature.any() and not mature.all() else loans


class Study:
    def __init__(
        self, spec: Spec, portfolio: Portfolio, workers: Workers, judge: Callable[[Estimate, Trial], Judgement]
    ) -> None:
        self.spec = spec
        self.portfolio = portfolio
        self.workers = workers
        self.populations = {name: Loans(portfolio, rows) for name, rows in portfolio.samples.items()}
        """Every row of each sample, for what needs no outcome."""
        self.samples = {name: _mature(loans) for name, loans in self.populations.items()}
        """Each sample without its immature cohorts, unless that would leave nothing."""
        self.everyone = Loans(portfolio, slice(0, portfolio.rows))
        self.models = spec.model_names
        self.headline = portfolio.headline
        self.reference = portfolio.reference
        self.tail = (1 - spec.confidence) / 2
        self._judge = judge
        self._shared: dict[Hashable, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """What a task takes along to another machine: the loans' roles and the spec, but no results."""
        return self.__dict__ | {"_shared": {}, "workers": None}

    @property
    def models_with_pd(self) -> list[str]:
        return [model for model in self.models if self.portfolio.scores[model].pd is not None]

    def pd(self, model: str) -> Floats:
        pd = self.portfolio.scores[model].pd
        assert pd is not None, f"{model} has no PD"
        return pd

    def features_of(self, model: str) -> Sequence[str]:
        """What the model itself reads, or else what the spec lists. Empty where neither is known."""
        supplied, declared = self.portfolio.supplied.get(model), self.spec.models[model]
        return supplied.columns if supplied else list(dict.fromkeys([*declared.all_factors, *declared.features]))

    def possible_users(self, feature: str) -> list[str]:
        """The models that have the feature as a factor, or that do not say what they use."""
        return [name for name in self.models if feature in (self.features_of(name) or [feature])]

    def bootstrap(self, sample: SampleName) -> Bootstrap:
        """The resamples of the sample's loans with a known outcome: the same for every model and metric."""
        return _bootstrap(self, sample)

    def figure(self, estimate: Estimate | float, unit: Unit, *, signed: bool = False) -> Figure:
        if not isinstance(estimate, Estimate):
            return Figure(value=estimate, unit=unit, signed=signed)
        low, high = estimate.bounds(self.tail) if estimate.bounds else (None, None)
        return Figure(value=estimate.value, low=low, high=high, unit=unit, signed=signed)

    def measure(
        self,
        metric: str,
        estimate: Estimate | float,
        unit: Unit,
        *,
        model: str | None = None,
        sample: str | None = None,
        item: str | None = None,
        signed: bool = False,
        trial: Trial | None = None,
    ) -> Measure:
        """A named figure. With a trial the policy rates it, so a check may speak of the rating, never of the limit."""
        figure = self.figure(estimate, unit, signed=signed)
        measure = Measure(**dict(figure), metric=metric, model=model, sample=sample, item=item)
        if trial is None:
            return measure
        judgement = self._judge(estimate if isinstance(estimate, Estimate) else Estimate(float(estimate)), trial)
        rated = judgement._asdict() | {
            "limit": trial.concern.limit,
            "screening": bool(trial.screening),
            "cause": trial.concern.cause,
        }
        if trial.affects is not None:
            rated["affects"] = list(trial.affects)
        if judgement.rating in ("amber", "red"):
            facts = {
                "value": figure.model_copy(update={"edges": judgement.edges}),
                "model": model or "",
                "sample": SAMPLE_PHRASES[sample] if sample else "",
                "item": item or "",
                **trial.details,
            }
            wording = {part: getattr(trial.concern, part).given(**facts) for part in Objection.model_fields}
            rated["objection"] = Objection(**wording)
        return measure.model_copy(update=rated)


def shared(analysis: Callable[Concatenate[Study, P], R]) -> Callable[Concatenate[Study, P], R]:
    """Work that several checks need is done once for each study."""

    @wraps(analysis)
    def once(study: Study, /, *args: P.args, **kwargs: P.kwargs) -> R:
        key = (analysis, args, *kwargs.items())
        if key not in study._shared:
            study._shared[key] = analysis(study, *args, **kwargs)
        result: R = study._shared[key]
        return result

    return once


@shared
def _bootstrap(study: Study, sample: SampleName) -> Bootstrap:
    return Bootstrap(
        study.samples[sample].known.design,
        study.spec.replicates,
        (study.spec.seed, SAMPLE_ORDER.index(sample)),
        partial(study.workers.map, label="Resampling"),
    )
