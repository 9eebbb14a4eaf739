"""Each grade's defaults against its PD, rated."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from validator.binning.grades import UNGRADED, grades
from validator.binning.shown_grades import GradeOutcomes, are_pooled, grade_outcomes, shown_grades, shown_places
from validator.checks.calibration.allowances import (
    advice,
    for_capital,
    overstating_doubt,
    own_curve_doubt,
    softened,
    unfit_outcomes_doubt,
    unrated,
    withheld,
)
from validator.checks.calibration.counts import DefaultCount, exact_trial
from validator.checks.calibration.history import (
    as_dated,
    as_history,
    before_stretch,
    ended_in_words,
    latest_stretches,
    past_in_words,
    right_since,
)
from validator.checks.calibration.level import reviewed_level
from validator.checks.presenting import is_graver, measure_for
from validator.loans import Loans, Sample
from validator.performance.models import outcome_doubt
from validator.results import Item, Measure, Message, Unit, Value, first_few, percent, say, say_count
from validator.stats.arrays import ratio
from validator.stats.contrasts import relative_excess
from validator.stats.estimate import normal_quantile
from validator.stats.grade_tests import binomial_rate, jeffreys_rate
from validator.stats.recalibration import implied_state, in_cycle
from validator.study import Concern, Study, Trial, shared

_UNDERSTATED = Concern(
    limit="pd_understated",
    title=say("The PDs understate the default rates"),
    observation=say(
        "In {where}, {rate} of the loans defaulted against a PD of {pd} from {model}: {times} times as many."
    ),
    action=say("{advice}"),
    cause="miscalibration",
)
"""The concern that a grade, or the whole sample, defaults more than its PD."""
_UNDERSTATED_OF_LATE = replace(_UNDERSTATED, title=say("The PDs understate the default rate in {where}"))
"""The concern that a grade's latest loans do."""
_OVERSTATED = Concern(
    limit="pd_overstated",
    title=say("The PDs overstate the default rates"),
    observation=say("In {where}, {rate} of the loans defaulted against a PD of {pd} from {model}."),
    action=say("Lower the PDs concerned: for provisions they should be unbiased."),
    cause="miscalibration",
)
"""The concern that a grade defaults less than its PD, which is for provisions."""
_RAISE = say("Raise the PDs concerned, or hold a margin of conservatism until the model is recalibrated.")
"""The action on a grade that defaults more than its PD."""
_SHARED = say("The other grades share part of that miss.")
"""Why a grade's miss in the latest loans is amber at most."""
_DILUTED = say(
    "One of the grades pooled in {where} defaults materially more than its PD from {model}. Together they have a "
    "default rate of {rate} against a PD of {pd}."
)
"""The observation on pooled grades that are rated for the miss of one."""
_FEWEST_DEFAULTERS = 3
"""The fewest people whose defaults may raise a finding on their pool by themselves. Fewer would be pointed at."""
_GRAVE_MISS = {"grade": (0.03, 2.0), "band": (0.05, 5.0)}
"""A miss can be red if it adds this share to all the defaults, or is this multiple of the PD.

It takes more in a band, which is cut here: the safest tenth of any fitted model is off by some factor, to no effect.
"""


@dataclass(frozen=True)
class GradeTest:
    """The back-test of one grade, or of the whole sample."""

    name: str | None
    """The grade's name; None for the whole sample."""
    rows: int
    events: int
    """The number of defaults, unweighted like `rows`."""
    size: float
    """The effective number of loans."""
    rate: float
    pd: float
    period: str | None = None
    """The span of the latest loans that it is confined to, if it is."""

    @classmethod
    def of(cls, name: str | None, counted: DefaultCount) -> "GradeTest":
        """The back-test of the loans that were counted."""
        return cls(name, len(counted.loans), counted.loans.defaults, counted.size, counted.rate.value, counted.mean_pd)

    @property
    def defaults(self) -> float:
        """The effective number of defaults."""
        return self.size * self.rate


@dataclass(frozen=True)
class RatedGrade:
    """A grade's back-test with its measures."""

    test: GradeTest
    share: float
    """The grade's weight over that of all the defaults."""
    excess: Measure
    """The excess of the default rate over the PD. For capital a grade's is not rated."""
    in_cycle: Measure | None = None
    """For capital, the excess over the PD in the state of the cycle that the other grades imply."""
    overstated: Measure | None = None
    """For provisions, the PD over the default rate."""
    past: Message | None = None
    """The sentence that its miss is history, if it is."""

    @property
    def misses(self) -> list[Measure]:
        """Its measures that are flagged."""
        return [measure for measure in (self.understated, self.overstated) if measure and measure.flagged]

    @property
    def understated(self) -> Measure:
        """The measure that says whether the PD is too low."""
        return self.in_cycle or self.excess


def grades_in_words(study: Study, model: str, names: list[str]) -> Message:
    """Some grades by name, called bands where the model has none of its own."""
    if study.spec.models[model].has_grades:
        return say_count("grade {names}", "grades {names}", len(names), names=first_few(names))
    return say_count("PD band {names}", "PD bands {names}", len(names), names=first_few(names))


@shared
def rated_grades(study: Study, model: str) -> list[RatedGrade]:
    """The back-test of each grade that holds loans under review, safest first, and last of the whole sample."""
    graded, level = grade_outcomes(study, model), reviewed_level(study, model)
    whole, family, rated = level.counted, len(graded.grades) + 1, []
    rates_both_sides = study.spec.use == "provisions" and whole.loans.defaults
    diluted = _misses_before_pooling(study, model, family)
    for grade, tested in zip(graded.grades, rate_grades(study, model, graded, family), strict=True):
        overstated = _overstated(study, model, tested.test, family) if rates_both_sides else None
        tested = replace(tested, overstated=overstated)
        hidden = next((miss for miss in diluted.get(grade, []) if is_graver(miss, tested.understated)), None)
        rated.append(
            _with_miss_of(study, model, tested, hidden) if hidden else _with_past(study, model, tested, grade, family)
        )
    test = GradeTest.of(None, whole)
    share = ratio(1, test.rate)
    overall = _excess(study, model, "pd_understated", test, test.pd, family, share)
    overall = as_history(study, softened(overall, level.relief), level.past)
    return [*rated, RatedGrade(test, share, overall, past=level.past)]


def _misses_before_pooling(study: Study, model: str, family: int) -> dict[int, list[Measure]]:
    """The misses of the grades that are pooled, the red first, by their pool. They are never shown themselves."""
    if not are_pooled(study, model):
        return {}
    own, places = GradeOutcomes.of(study, model, grades(study, model), study.reviewed.known), shown_places(study, model)
    rated = zip(own.grades, rate_grades(study, model, own, family), strict=True)
    missing = {grade: tested.understated for grade, tested in rated if tested.understated.flagged}
    defaulted, misses = own.loans.where(own.loans.outcome == 1), {}
    for pool in np.flatnonzero(np.bincount(places[places != UNGRADED]) > 1).tolist():
        members = [grade for grade in missing if places[grade] == pool]
        rows = defaulted.where(np.isin(own.scale.codes[defaulted.rows], members)).rows
        if len(np.unique(study.portfolio.people.person[rows])) >= _FEWEST_DEFAULTERS:
            misses[pool] = sorted((missing[grade] for grade in members), key=lambda miss: miss.rating != "red")
    return misses


def _with_miss_of(study: Study, model: str, pool: RatedGrade, miss: Measure) -> RatedGrade:
    """Pooled grades with the rating of one of them, whose miss the others dilute. The figures stay the pool's."""
    assert miss.finding
    observation = _DILUTED.given(model=model, **_details(study, model, pool.test))
    verdict = {"rating": miss.rating, "doubt": None, "symptom": miss.symptom}
    rated = pool.understated.model_copy(
        update=verdict | {"finding": miss.finding.model_copy(update={"observation": observation})}
    )
    return replace(pool, in_cycle=rated) if pool.in_cycle else replace(pool, excess=rated)


def rate_grades(
    study: Study, model: str, graded: GradeOutcomes, family: int, period: str | None = None
) -> Iterator[RatedGrade]:
    """Rate each grade's excess of defaults: on the loans under review, or with `period` on the latest of them."""
    observed, names = graded.observed, graded.scale.names
    for group, grade in enumerate(graded.grades):
        counts = int(observed.rows[group]), int(observed.events[group])
        size, rate, pd = (float(values[group]) for values in (observed.effective, observed.rate, graded.mean_pd))
        test = GradeTest(names[grade], *counts, size, rate, pd, period)
        share = ratio(observed.weight[group], observed.event_weight.sum())
        excess = _excess(study, model, "pd_understated", test, test.pd, family, share)
        if for_capital(study):
            stressed = _pd_given_other_grades(study, graded, group)
            given_cycle = _excess(study, model, "pd_understated_in_cycle", test, stressed, family, share)
            yield RatedGrade(test, share, unrated(excess), in_cycle=given_cycle)
        elif period and excess.rating == "red":
            # A miss that the period's other grades share is as grave as the limits on the level say.
            at_level = min(test.pd * _level_of_other_grades(graded, group), 1)
            stands_out = _excess(study, model, "pd_understated", test, at_level, family, share).rating == "red"
            yield RatedGrade(test, share, softened(excess, None if stands_out else _SHARED))
        else:
            yield RatedGrade(test, share, excess)


def past_of_grades(study: Study, model: str) -> Message | None:
    """The sentence that the model's misses are history, if it has any by level or by grade, and all of them are."""
    level = reviewed_level(study, model)
    pasts = [level.past] * level.flagged + [grade.past for grade in rated_grades(study, model) if grade.misses]
    if not (pasts and all(pasts)):
        return None
    # Of several dates, only the latest is true of every grade.
    dated = (ended_in_words(study, stretch) for stretch in latest_stretches(study) if for_capital(study))
    return next((past for past in dated if past in pasts), pasts[0])


def _with_past(study: Study, model: str, rated: RatedGrade, grade: int, family: int) -> RatedGrade:
    """The grade, with its miss as history if its latest loans are shown to be right, or if it is only the level's."""
    if not (rated.misses and latest_stretches(study)):
        return rated
    if for_capital(study):
        ended = ended_in_words(study, _free_of_miss(study, model, grade))
        return replace(rated, in_cycle=as_dated(rated.understated, ended), past=ended)
    level, codes, test = reviewed_level(study, model), shown_grades(study, model).codes, rated.test

    def rate(part: GradeTest) -> Measure:
        if rated.excess.flagged:
            return _excess(study, model, "pd_understated", part, part.pd, family, rated.share)
        return _overstated(study, model, part, family)

    def rate_among(loans: Loans) -> list[Measure]:
        own = loans.where(codes[loans.rows] == grade)
        return [rate(GradeTest.of(test.name, DefaultCount.of(study, model, own)))] if len(own) else []

    past = past_in_words(right_since(study, rated.misses[0], rate_among))
    if level.past and not past:
        # A grade with few recent defaults shares the level's history, unless its miss is far beyond the level's.
        at_level = rate(replace(test, pd=test.pd * level.counted.defaults_over_pd.value))
        persists = any(recent.flagged for recent in rate_among(latest_stretches(study)[0]))
        past = None if persists or at_level.rating == "red" else level.past
    overstated = rated.overstated and as_history(study, rated.overstated, past)
    return replace(rated, excess=as_history(study, rated.excess, past), overstated=overstated, past=past)


def _free_of_miss(study: Study, model: str, grade: int) -> Sample | None:
    """The longest latest stretch in which a grade's PD is not rejected, and it clearly defaults less than before.

    It need not be green: a safe grade has too few defaults for that, and its rating does not hang on this.
    """
    codes, free = shown_grades(study, model).codes, None
    for stretch in latest_stretches(study):
        parts = [loans.where(codes[loans.rows] == grade) for loans in (before_stretch(study, stretch), stretch)]
        if not all(map(len, parts)):
            continue
        before, since = (DefaultCount.of(study, model, part).defaults_over_pd for part in parts)
        lowest, highest = since.between(study.evidence_rules.significance)
        if lowest > 1:
            break
        if highest < before.between(study.evidence_rules.significance)[0]:
            free = stretch
    return free


def _details(study: Study, model: str, test: GradeTest) -> dict[str, Value]:
    """The grade, its default rate and its PD, for a finding's wording."""
    where = say("the whole sample") if test.name is None else grades_in_words(study, model, [test.name])
    if test.period:
        where = say("{where} in {period}", where=where, period=test.period)
    return {"where": where, "rate": percent(test.rate), "pd": percent(test.pd)}


def _excess(study: Study, model: str, metric: str, test: GradeTest, pd: float, family: int, share: float) -> Measure:
    """The excess of the default rate over `pd`, rated on the exact interval and printed with the Jeffreys one.

    `share` is the grade's weight over that of all the defaults.
    """
    exact, printed = (
        interval(test.size, test.defaults).transformed(lambda rate: relative_excess(rate, pd))
        for interval in (binomial_rate, jeffreys_rate)
    )
    declared = study.spec.models[model]
    least_share, least_multiple = _GRAVE_MISS["grade" if declared.has_grades else "band"]
    is_grave = (test.rate - pd) * share >= least_share or test.rate >= least_multiple * pd
    times = study.figure(1 + relative_excess(test.rate, test.pd), Unit.NUMBER)
    trial = Trial(
        _UNDERSTATED_OF_LATE if test.period else _UNDERSTATED,
        test.events,
        family,
        doubt=outcome_doubt(study),
        screening=test.name is not None,
        details=_details(study, model, test) | {"times": times, "advice": advice(study, _RAISE)},
        exact=True,
        null=0,
        symptom=test.name is not None and not is_grave,
    )
    item = Item(test.name, {}).during(test.period) if test.name and test.period else test.name
    metric = f"latest_{metric}" if test.period else metric
    measure = measure_for(study, model)(metric, exact, Unit.PERCENT, item=item, signed=True, trial=trial)
    shown = study.figure(printed, Unit.PERCENT)
    doubt = unfit_outcomes_doubt(study, study.reviewed.known) or (own_curve_doubt(study, model) if test.name else None)
    return withheld(measure.model_copy(update={"low": shown.low, "high": shown.high}), doubt)


def _overstated(study: Study, model: str, test: GradeTest, family: int) -> Measure:
    """The grade's PD over its default rate, rated. With no default, half of one stands in."""
    estimate = binomial_rate(test.size, max(test.defaults, 0.5)).transformed(lambda rate: test.pd / max(rate, 1e-12))
    trial = exact_trial(study, _OVERSTATED, test.events, family, _details(study, model, test), screening=True)
    measure = measure_for(study, model)("pd_overstated", estimate, Unit.NUMBER, item=test.name, trial=trial)
    return withheld(
        measure,
        unfit_outcomes_doubt(study, study.reviewed.known)
        or own_curve_doubt(study, model)
        or overstating_doubt(study, model),
    )


def _level_of_other_grades(graded: GradeOutcomes, group: int) -> float:
    """Defaults over PDs in all the grades but one, and no less than 1."""
    others, observed = np.arange(len(graded.grades)) != group, graded.observed
    expected = (observed.weight * graded.mean_pd)[others].sum()
    return float(np.fmax(ratio(observed.event_weight[others].sum(), expected), 1))


def _pd_given_other_grades(study: Study, graded: GradeOutcomes, group: int) -> float:
    """A grade's PD in the worst state of the cycle that the other grades' defaults allow, but no less than as given."""
    others, observed = np.arange(len(graded.grades)) != group, graded.observed
    correlation, state = study.spec.cycle.correlation, normal_quantile(study.rating_rule.cycle_confidence)
    if others.any():
        size, weight = float(observed.effective[others].sum()), observed.weight[others]
        rate = binomial_rate(size, size * ratio(observed.event_weight[others].sum(), weight.sum()))
        likely, worst = (
            implied_state(graded.mean_pd[others], weight, default_rate, correlation)
            for default_rate in (rate.value, rate.between((1 - study.rating_rule.amber_confidence) / 2)[1])
        )
        # Where they say little, the worst state that the policy allows for stands in.
        state = float(np.fmin(likely, np.fmax(worst, state)))
    return max(float(graded.mean_pd[group]), float(in_cycle(graded.mean_pd[group], state, correlation)))
