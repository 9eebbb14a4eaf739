"""What a check is handed: a pair of samples, the spec, and a way to state a measure."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, wraps
from itertools import compress
from typing import Any, Concatenate, ParamSpec, TypeVar
from zlib import crc32

import numpy as np

from validator.loans import Loans, Sample
from validator.policy import Policy
from validator.portfolio import Portfolio
from validator.results import Figure, FindingText, Item, Measure, Message, Unit, count, say, say_count
from validator.results.items import Segment
from validator.spec import SAMPLE_ORDER, Spec
from validator.spec.schema import Split
from validator.stats.arrays import Floats
from validator.stats.bootstrap import Bootstrap
from validator.stats.estimate import Estimate
from validator.study.declining import NotRunError
from validator.study.rating import rate
from validator.study.small_groups import lost_holdout, without_small_periods, without_small_samples
from validator.study.trial import Concern, Trial
from validator.workers import Workers

__all__ = ["Concern", "Study", "Trial", "shared"]

R = TypeVar("R")
P = ParamSpec("P")


class Study:
    """The loans under review and their reference, with the models to be judged on them.

    A new study takes the portfolio's own samples. The one under review is the first of oot, test, validation, all
    and train with any outcome. `on` asks about any other pair.
    """

    def __init__(self, spec: Spec, portfolio: Portfolio, policy: Policy, workers: Workers) -> None:
        self.spec = spec
        self.portfolio = portfolio
        self.workers = workers
        self.models = list(portfolio.scores)
        """The models' names, the champion first."""
        self.tail = (1 - spec.confidence) / 2
        """The probability beyond each end of a printed interval."""
        self.rating_rule, self.evidence_rules = policy.rating, policy.evidence
        self.everyone = Loans(portfolio, slice(0, portfolio.rows))
        """The loans of all the samples together."""
        self.stated: list[Measure] = []
        """The measures that the running check has stated so far."""
        self.origin: Study | None = None
        """The study of the whole portfolio, if this one came from it through `on`."""
        self.is_arm = False
        """Whether the loans under review are one arm of the origin's live test, which the champion here decided."""
        self.lost_holdout: Message | None = None
        """Why no statistic is green, if too few people stand behind the sample that should be under review."""
        self._policy = policy
        self._shared: dict[Hashable, Any] = {}
        samples = [Loans(portfolio, rows).named(name) for name, rows in portfolio.samples.items()]
        observed = [sample for sample in samples if not np.isnan(sample.outcome).all()]
        self._compare(samples, (observed or samples)[-1], has_reference=samples[0].in_sample and len(samples) > 1)

    @classmethod
    def for_dossier(cls, spec: Spec, portfolio: Portfolio, policy: Policy, workers: Workers) -> "Study":
        """The study whose figures are shown: one with no sample, and no period, of too few people."""
        shown = without_small_periods(without_small_samples(portfolio))
        study = cls(_with_periods_of(spec, portfolio, shown), shown, policy, workers)
        study.lost_holdout = lost_holdout(portfolio, shown, study.headline)
        return study

    def _compare(self, samples: Sequence[Sample], reviewed: Sample, *, has_reference: bool) -> None:
        """Set which of the samples is under review. The first is the reference."""
        self.populations = {sample.name: sample for sample in samples}
        """Every row of each sample, for what needs no outcome."""
        self.samples = {sample.name: sample.mature for sample in samples}
        """Each sample without its immature cohorts."""
        self.headline = reviewed.name
        """The name of the sample under review."""
        self.reviewed = self.samples[reviewed.name]
        """The sample under review, which conclusions rest on."""
        self.reference = self.samples[samples[0].name]
        """The sample that bins are fitted on, and that the others are compared with if `has_reference`."""
        self.has_reference = has_reference
        """Whether there is a training sample, or a chosen reference, and another sample to set against it."""
        self.holdouts = list(self.samples)[1:]
        """The names of the samples other than the reference."""

    def on(self, reviewed: Sample, reference: Sample | None = None, *, models: Sequence[str] = ()) -> "Study":
        """The same models, spec and policy on other loans. Every check and all shared work then sees those alone.

        Args:
            reviewed: The loans to review, such as `study.everyone.where(is_latest).named("2026-12")`.
            reference: Those to compare them with, under another name.
            models: The only models to keep, of which the first is then the champion. There is no live test then.

        Raises:
            NotRunError: A sample is empty, or the two share loans, which would then count twice.
        """
        pair = [reviewed] if reference is None else [reference, reviewed]
        if not all(isinstance(sample, Sample) for sample in pair):
            raise TypeError("each sample needs a name: call `named` on the loans")
        rows = {sample.name: np.sort(sample.row_numbers) for sample in pair if sample.portfolio is self.portfolio}
        if len(rows) < len(pair):
            raise ValueError("each sample needs a name of its own, and loans of this study")
        if empty := [sample.phrase for sample in pair if not len(sample)]:
            raise NotRunError(say("There are no loans in {sample}.", sample=empty[0]))
        if few := [sample.phrase for sample in pair if sample.are_few or sample.known.are_few]:
            raise NotRunError(say("There are too few people in {sample} for any figure to be shown.", sample=few[0]))
        if np.bincount(np.concatenate(list(rows.values()))).max() > 1:
            raise NotRunError(say("Some loans stand twice in the samples that are to be compared."))
        fitted_on = np.zeros(self.portfolio.rows, bool)
        for sample in self.populations.values():
            fitted_on[sample.rows] = sample.in_sample
        portfolio = without_small_periods(self.portfolio.take(rows))
        samples = [
            replace(sample, portfolio=portfolio, rows=span, in_sample=bool(fitted_on[sample.rows].any()))
            for sample, span in zip(pair, portfolio.samples.values(), strict=True)
        ]
        spec = _with_periods_of(self.spec, self.portfolio, portfolio).model_copy(update={"split": Split()})
        if models:
            spec, portfolio = _with_models(spec, portfolio, models)
            samples = [replace(sample, portfolio=portfolio) for sample in samples]
        study = Study(spec, portfolio, self._policy, self.workers)
        study._compare(samples, samples[-1], has_reference=reference is not None)
        study.stated, study.origin = self.stated, self.origin or self
        study.is_arm = bool(models) and self.portfolio.arm is not None
        return study

    def __getstate__(self) -> dict[str, Any]:
        """What a task takes along to another machine: the loans' roles and the spec, but no results."""
        return self.__dict__ | {"_shared": {}, "stated": [], "origin": None, "workers": None}

    @property
    def models_with_pd(self) -> list[str]:
        return [model for model in self.models if self.portfolio.scores[model].pd is not None]

    def pd(self, model: str) -> Floats:
        """The model's PD for each row of the portfolio."""
        pd = self.portfolio.scores[model].pd
        assert pd is not None, f"{model} has no PD"
        return pd

    def features_of(self, model: str) -> Sequence[str]:
        """The features that the model itself reads, or else those that the spec lists. Empty if neither is known."""
        supplied, declared = self.portfolio.supplied.get(model), self.spec.models[model]
        return supplied.columns if supplied else list(dict.fromkeys([*declared.all_factors, *declared.features]))

    def possible_users(self, feature: str) -> list[str]:
        """The models that read the feature, or that do not say what they read."""
        return [name for name in self.models if feature in (_features_read(self, name) or [feature])]

    def bootstrap(self, sample: str) -> Bootstrap:
        """The resamples of the sample's loans with a known outcome: the same for every model and metric."""
        return _bootstrap(self, sample)

    def figure(
        self, estimate: Estimate | float, unit: Unit, *, signed: bool = False, of: Loans | None = None
    ) -> Figure:
        """A number to print, with its interval at the spec's confidence. It has no name and no rating.

        It has no value if the loans that it is `of` belong to too few people.
        """
        if of is not None and of.are_few:
            return Figure(value=None, unit=unit, signed=signed)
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
        item: str | Item | None = None,
        signed: bool = False,
        trial: Trial | None = None,
        of: Loans | None = None,
    ) -> Measure:
        """State a named figure for `results.json`. It counts from now on, wherever it is then printed.

        With a trial the policy rates it, so a check may speak of the rating, never of the limit. It has no value
        and raises no finding if too few people stand behind it: those that it is `of`, or else those of its segment.
        """
        subject = {"item": item.name, **item.facts} if isinstance(item, Item) else {"item": item}
        is_withheld = self._is_small_segment(subject.get("segment"), sample) if of is None else of.are_few
        estimate = math.nan if is_withheld else estimate
        figure = self.figure(estimate, unit, signed=signed)
        measure = Measure(**dict(figure), metric=metric, model=model, sample=sample, **subject)
        if trial:
            measure = self._rated(measure, estimate if isinstance(estimate, Estimate) else Estimate(estimate), trial)
        if trial and is_withheld:
            measure = measure.model_copy(update={"doubt": self.too_few_people})
        self.stated.append(measure)
        return measure

    @property
    def too_few_people(self) -> Message:
        """Why a figure is not shown."""
        return say("Fewer than {fewest} people stand behind it.", fewest=count(self.portfolio.people.fewest))

    def _is_small_segment(self, segment: object, sample: str | None) -> bool:
        """Whether a measure is about one value of a segment column that too few people have in its sample."""
        if not (isinstance(segment, Segment) and segment.column in self.portfolio.segments):
            return False
        return segment.value in _small_segments(self, segment.column, sample)

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Rate measures to decide by, without stating them: one that is made in here counts only if it is yielded."""
        already_stated = len(self.stated)
        yield
        del self.stated[already_stated:]

    def _rated(self, measure: Measure, estimate: Estimate, trial: Trial) -> Measure:
        """The measure with its rating and, if that is amber or red, the text of its finding."""
        concern, text = trial.concern, None
        rating, doubt = rate(self._policy, estimate, trial)
        is_fact = not estimate.bounds and trial.noise is None and trial.defaults is None
        if not is_fact and (unfit := self.why_unfit(measure.sample, exact=trial.exact)):
            rating, doubt = "inconclusive", unfit
        elif not is_fact and rating == "green" and self.lost_holdout:
            rating, doubt = "inconclusive", self.lost_holdout
        edges = self._policy.limits[concern.limit].edges
        if rating in ("amber", "red"):
            sample = measure.sample and self.samples.get(measure.sample, self.everyone.named(measure.sample)).phrase
            facts = {
                "value": measure.as_figure(edges=edges),
                "model": measure.model or "",
                "sample": sample or "",
                "reference": self.reference.plain_phrase,
                "item": measure.item or "",
                **trial.details,
            }
            text = FindingText(**{part: getattr(concern, part).given(**facts) for part in FindingText.model_fields})
        return measure.model_copy(
            update={
                "rating": rating,
                "doubt": doubt,
                "edges": edges,
                "limit": concern.limit,
                "screening": bool(trial.screening),
                "cause": concern.cause,
                "symptom": trial.symptom,
                "affects": None if trial.affects is None else list(trial.affects),
                "finding": text,
            }
        )

    def why_unfit(self, sample: str | None, *, exact: bool = False) -> Message | None:
        """Why the sample can bear no statistic, if so: a few heavy rows or, unless a test is exact, too few rows."""
        if any(loans.design.is_dominated for loans in self.populations.values()):
            return say("A few rows carry nearly all the sampling weight. Mend their weights to settle it.")
        rows = len(self.populations.get(sample or "", self.everyone))
        if rows < self.rating_rule.min_defaults and not exact:
            return say_count("It rests on {count} loan.", "It rests on {count} loans.", rows)
        return None

    def bank_sets(self, limit: str) -> bool:
        """Whether the bank's policy sets this limit's thresholds, so that no allowance of ours may soften it."""
        return bool(self._policy.limits[limit].set_by_bank)


def _with_models(spec: Spec, portfolio: Portfolio, models: Sequence[str]) -> tuple[Spec, Portfolio]:
    """The spec and the portfolio with these models alone."""
    kept = {
        key: {name: part for name, part in getattr(portfolio, key).items() if name in models}
        for key in ("scores", "strategies", "supplied")
    }
    declared = {name: spec.models[name].model_copy(update={"role": None}) for name in models}
    return spec.model_copy(update={"models": declared}), replace(portfolio, arm=None, **kept)  # type: ignore[arg-type]


def _with_periods_of(spec: Spec, whole: Portfolio, part: Portfolio) -> Spec:
    """The spec without the weights of the periods that the whole portfolio has and this part of it lacks."""
    left_out = {*whole.calendar.labels} - {*part.calendar.labels} if whole.calendar and part.calendar else set()
    weights = {label: weight for label, weight in spec.stability.period_weights.items() if label not in left_out}
    return spec.model_copy(update={"stability": spec.stability.model_copy(update={"period_weights": weights})})


def shared(work: Callable[Concatenate[Study, P], R]) -> Callable[Concatenate[Study, P], R]:
    """Decorate work that several checks need, so that it is done once for each study.

    A measure that it states belongs to the check that yields it, not to the one that happened to ask first.
    """

    @wraps(work)
    def once(study: Study, /, *args: P.args, **kwargs: P.kwargs) -> R:
        key = (work, args, *kwargs.items())
        if key not in study._shared:
            with study.trying():
                study._shared[key] = work(study, *args, **kwargs)
        result: R = study._shared[key]
        return result

    return once


@shared
def _features_read(study: Study, model: str) -> frozenset[str]:
    return frozenset(study.features_of(model))


@shared
def _bootstrap(study: Study, sample: str) -> Bootstrap:
    # Each name has its own stream of random numbers, so that two samples' resamples are independent.
    stream = SAMPLE_ORDER.index(sample) if sample in SAMPLE_ORDER else crc32(sample.encode())
    run = partial(study.workers.map, label="Resampling")
    return Bootstrap(study.samples[sample].known.design, study.spec.replicates, (study.spec.seed, stream), run)


@shared
def _small_segments(study: Study, name: str, sample: str | None) -> set[str]:
    """The values of a segment column that too few people have, in a sample or else in all the loans."""
    column, loans = study.portfolio.segments[name], study.samples.get(sample or "", study.everyone)
    groupings = loans.groupings(column.codes[loans.rows])
    few = [study.portfolio.people.are_few_in(grouping, column.missing + 1) for grouping in groupings]
    return set(compress(column.labels, np.any(few, axis=0)))
