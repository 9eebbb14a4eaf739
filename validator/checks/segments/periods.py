"""The check of each model's ranking, calibration and profit from one period to the next."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TypeVar

import numpy as np

from validator.checks.presenting import DEFAULT_RATE_AXIS, interval_series, sentences, value_of
from validator.checks.reliability import perfect_calibration, reliability_points
from validator.checks.subgroup_reports import (
    describe_faults,
    describe_gini_range,
    describe_shared_miss,
    subgroup_tables,
)
from validator.checks.subgroups import (
    MISJUDGED_RISK,
    POOR_RANKING,
    Subgroup,
    SubgroupMeasures,
    measure_profits,
    measure_subgroups,
)
from validator.declaration import DATES, MODELS, OUTCOMES, NotRunError, check
from validator.loans import Loans
from validator.performance.gini_change import widened
from validator.performance.latest import latest_outcomes, period_names, period_range
from validator.performance.periods import immaturity_doubt
from validator.performance.selection import selection
from validator.performance.subgroups import SubgroupPerformance, pooled_loans
from validator.portfolio import Calendar
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Figure,
    Item,
    Measure,
    Message,
    Series,
    Text,
    Unit,
    caveat,
    first_few,
    lead,
    say,
)
from validator.stats.calibration import Reliability
from validator.stats.estimate import Estimate
from validator.stats.ranking import Ranking
from validator.study import Study

_POOR_RANKING_IN_PERIOD = replace(
    POOR_RANKING,
    title=say("The model ranks poorly in some periods"),
    action=say("Find what changed then: the inputs, the applicants or the lending policy."),
    cause="weak_ranking",
)
"""The concern that a period's Gini is lower than its scores imply."""
_MISJUDGED_RISK_IN_PERIOD = replace(
    MISJUDGED_RISK,
    limit="period_gap",
    title=say("Default rates depart from the model in some periods"),
    action=say("Find whether the economy, the lending policy or the data changed then, before recalibrating."),
    cause="miscalibration",
)
"""The concern that a period's default rate is not what the model accounts for."""
_HISTORY = say("Defaults departed from the PDs in {periods}. That is history, and is not rated.")
"""The sentence on gaps that ended before the latest year."""
_SELECTED = say("In {periods}, a lower Gini or default rate is explained by the rule that approved the loans.")
"""The sentence on figures that the selection of the loans explains."""
_Shown = TypeVar("_Shown", Measure, Cell)
"""A measure, or a cell that may show one."""
_PERIODS_SHOWN = 8
_RECENT_COHORTS = 3
"""How many of the latest periods are pooled for the reliability diagram."""
_RELIABILITY_BINS = 10
"""The most bins of PD in the reliability diagram of the latest periods."""


@check(
    "segments.periods",
    say("Performance by period"),
    needs=[DATES, OUTCOMES, MODELS],
    limits=["group_gini_shortfall", "period_gap"],
)
def periods(study: Study) -> Iterator[Block]:
    """Test whether any model ranks worse, or misjudges the risk, in a period."""
    calendar = study.portfolio.calendar
    assert calendar
    cohorts = _cohorts(study, calendar)
    if len(cohorts) < 2:
        raise NotRunError(say("Fewer than two periods hold enough loans with a known outcome."), "stability.frequency")
    # Immature cohorts fall short of their PDs by nature, and that has its own finding.
    doubt = immaturity_doubt(study)
    spans = latest_outcomes(study)
    starts = [period_range(span)[0] for span in spans] or [0]
    for cohort in cohorts:
        cohort.past = period_range(cohort.loans)[0] < starts[0]
    measure_subgroups(
        study, "period", cohorts, _POOR_RANKING_IN_PERIOD, _MISJUDGED_RISK_IN_PERIOD, rate_level=not doubt
    )
    excused = list(_excuse(study, cohorts, starts[-1]))
    yield from (measure for measure, _ in excused)
    quiet = (
        None
        if any(why is _SELECTED for _, why in excused)
        else say("No period is shown to rank materially worse than the rest.")
        if doubt or excused
        else say("No period is shown to fare materially worse than the rest.")
    )
    yield lead(
        sentences(
            describe_faults(study, cohorts) or quiet,
            _recovery_remark(cohorts),
            describe_shared_miss(study, cohorts[::-1]),
            *_excuses_in_words(calendar, excused),
            describe_gini_range(study, cohorts),
        )
    )
    if doubt:
        yield caveat(
            sentences(doubt, say("Calibration by period is therefore not rated, and no recalibration is advised."))
        )
    yield from _charts_over_time(study, cohorts)
    yield from subgroup_tables(
        study,
        say("The latest periods, and any past a limit"),
        say("Period"),
        cohorts,
        _PERIODS_SHOWN,
        lambda cohort: -calendar.labels.index(cohort.item.name),
    )
    has_other_holdout = any(not sample.in_sample and sample is not study.reviewed for sample in study.samples.values())
    if has_other_holdout and any(cohort.profit for cohort in cohorts):
        yield Text(message=say("Profit covers only the loans of {sample}.", sample=study.reviewed.phrase))
    if study.models_with_pd:
        yield _recent_reliability(study, [cohort for cohort in cohorts if cohort.rated][-_RECENT_COHORTS:])


def _cohorts(study: Study, calendar: Calendar) -> list[Subgroup]:
    """Each period's loans outside training; where it has too few, its training loans, labelled as such.

    Those of training loans are rated only if there are no others.
    """
    items, names = list(map(Item.period, calendar.labels)), period_names(calendar)
    profits = measure_profits(study, "period_profit", calendar.codes, items)
    by_period: dict[int, Subgroup] = {}
    for in_sample in (False, True):
        samples = tuple(name for name, sample in study.samples.items() if sample.in_sample == in_sample)
        if not samples:
            continue
        known, rated = pooled_loans(study, samples), not by_period
        for code, loans in enumerate(known.split(calendar.codes[known.rows], len(calendar.labels))):
            if len(loans) and not loans.are_few:
                period = names[code]
                label = say("{period} (in-sample)", period=period) if in_sample else period
                by_period.setdefault(code, Subgroup(items[code], label, loans, samples, profits[code], rated))
    return [by_period[code] for code in sorted(by_period)]


def _excuse(study: Study, cohorts: list[Subgroup], recent: int) -> Iterator[tuple[Measure, Message]]:
    """Unrate, with the reason, each gap that ended before `recent`, and each fault that a selection explains."""
    found = selection(study)
    for cohort, model in product(cohorts, study.models):
        figures, shortfall, gap, (gini, ratio, profit) = cohort.measures[model]
        narrowing = found.narrowing(model) if found and found.model != model else None
        best_case = widened(figures.gini, narrowing or 1).between(study.tail)[1]
        if shortfall.flagged and narrowing and best_case >= figures.pooled_gini:
            shortfall, gini = _unrated(shortfall), _unrated(gini)
            yield shortfall, _SELECTED
        is_over = period_range(cohort.loans)[0] < recent
        if gap.flagged and (is_over or (narrowing and value_of(gap) < 0)):
            gap, ratio = _unrated(gap), _unrated(ratio)
            yield gap, _HISTORY if is_over else _SELECTED
        cohort.measures[model] = SubgroupMeasures(figures, shortfall, gap, [gini, ratio, profit])


def _unrated(cell: _Shown) -> _Shown:
    """The figure or measure without its rating."""
    if not isinstance(cell, Figure):
        return cell
    blank = {"rating": None, "edges": ()} | ({"limit": None, "finding": None} if isinstance(cell, Measure) else {})
    return cell.model_copy(update=blank)


def _excuses_in_words(calendar: Calendar, excused: list[tuple[Measure, Message]]) -> Iterator[Message]:
    """A sentence for each reason why some periods' figures are shown and not rated."""
    names = dict(zip(calendar.labels, period_names(calendar), strict=True))
    for reason in (_HISTORY, _SELECTED):
        if labels := sorted({names[measure.item or ""] for measure, why in excused if why is reason}):
            yield reason.given(periods=first_few(labels, 3))


def _recovery_remark(cohorts: list[Subgroup]) -> Message | None:
    """A sentence that the faults are all past, if there are any and the latest period is free of them."""
    has_faults = any(cohort.ratings & {"amber", "red"} for cohort in cohorts)
    present = {rating for cohort in cohorts if not cohort.past for rating in cohort.ratings}
    return say("The latest period does not show it.") if has_faults and not present & {"amber", "red"} else None


def _charts_over_time(study: Study, cohorts: list[Subgroup]) -> Iterator[Chart]:
    """The Gini by period, and the defaults against the PDs."""
    in_sample = [cohort.item.name for cohort in cohorts if study.samples[cohort.samples[0]].in_sample]
    chart = partial(
        Chart,
        x=Axis(categories=[cohort.item.name for cohort in cohorts]),
        note=say("In-sample: {first} to {last}.", first=in_sample[0], last=in_sample[-1]) if in_sample else None,
        width="half" if study.models_with_pd else "full",
    )

    def line(model: str, pick: Callable[[SubgroupPerformance], Estimate]) -> Series:
        estimates = (pick(cohort.measures[model].performance) for cohort in cohorts)
        return interval_series(study, "line", range(len(cohorts)), estimates, model=model)

    ginis = [line(model, lambda figures: figures.gini) for model in study.models]
    yield chart(title=say("Gini by period"), y=Axis(label=say("Gini"), unit=Unit.INDEX), series=ginis)
    if ratios := [line(model, lambda figures: figures.observed_over_expected) for model in study.models_with_pd]:
        yield chart(
            title=say("Defaults against PD by period"),
            y=Axis(label=say("Observed over expected"), span=(0, None)),
            series=[*ratios, Series(style="guide", y=[1])],
        )


def _recent_reliability(study: Study, cohorts: list[Subgroup]) -> Chart:
    """A reliability diagram of these cohorts together."""
    loans = Loans(study.portfolio, np.concatenate([cohort.loans.row_numbers for cohort in cohorts]))
    most_bins = max(1, min(_RELIABILITY_BINS, len(loans) // study.portfolio.people.fewest))
    series = []
    for model in study.models_with_pd:
        pd = study.pd(model)[loans.rows]
        bins = Reliability.of(pd, Ranking.of(pd), loans.outcome, loans.design, most_bins)
        series.append(reliability_points(study, model, loans, bins))
    return Chart(
        title=say("Reliability of the recent cohorts: {cohorts}", cohorts=[cohort.label for cohort in cohorts]),
        x=Axis(label=say("Mean PD in the bin"), unit=Unit.PERCENT, span=(0, None)),
        y=DEFAULT_RATE_AXIS,
        series=[*series, perfect_calibration(series)],
    )
