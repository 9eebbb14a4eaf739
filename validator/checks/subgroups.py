"""Measures and rates each model on subgroups of the loans, for the checks on segments, periods and fairness."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from validator.checks.presenting import with_rating_of
from validator.column_names import column_key
from validator.decisions.earnings import measured_profits
from validator.decisions.few import shown_profits
from validator.decisions.lending import deployed_lending
from validator.declaration import ECONOMICS, RULE
from validator.loans import Loans
from validator.performance.models import in_sample_doubt, outcome_doubt
from validator.performance.open_loans import open_loans_doubt
from validator.performance.periods import immaturity_doubt
from validator.performance.subgroups import (
    Pool,
    SampleNames,
    SubgroupPerformance,
    size_against_defaults,
    subgroup_performance,
)
from validator.results import (
    Cell,
    Item,
    Measure,
    Rating,
    Unit,
    Value,
    index,
    percent,
    say,
)
from validator.stats.arrays import Ints, ratio
from validator.stats.contrasts import group_totals
from validator.study import Concern, Study, Trial

POOR_RANKING = Concern(
    limit="group_gini_shortfall",
    title=say("The model ranks poorly in part of the portfolio"),
    observation=say("For {where}, {model} has a Gini of {gini:full}, where its scores imply {implied}."),
    action=say("Find what the model misses there. Until it is mended, restrict its use on those loans."),
    cause="local_weak_ranking",
)
"""The concern that a subgroup's Gini is lower than its scores imply."""
MISJUDGED_RISK = Concern(
    limit="group_gap",
    title=say("The model misjudges the risk in part of the portfolio"),
    observation=say("For {where}, the default rate is {rate:full}, where {model} accounts for {expected}."),
    action=say("Add what sets these loans apart to the model, or calibrate them separately."),
    cause="local_miscalibration",
)
"""The concern that a subgroup's default rate is not what the model accounts for."""
_WAIT_FOR_OUTCOMES = say(
    "Do not recalibrate: the outcomes are probably immature. Test again when they have had time to emerge."
)
"""The action that a finding on a subgroup's default rate recommends where outcomes are probably immature."""
_CLEAR_MISS = 1.2
"""How many times its PDs a subgroup must surely default for the text to remark on it, where it is no finding."""
_LEAST_STAKE_FOR_RED = 0.05
"""The share of all the defaults that a miss in one subgroup must come to, for it to bear on the model as a whole."""
_StateMeasure = Callable[..., Measure]
"""`study.measure` with a model and a subgroup filled in."""


class SubgroupMeasures(NamedTuple):
    """One model's figures on one subgroup, and the rated measures of its ranking and of its level of risk."""

    performance: SubgroupPerformance
    shortfall: Measure
    """How far the subgroup's Gini falls short of the one that its scores imply."""
    gap: Measure
    """The share by which the subgroup's default rate exceeds the nearest one that the model accounts for."""
    cells: list[Cell]
    """Its cells in the table: the Gini, the observed over expected and the profit."""

    def misses_with_like_loans(self, tail: float) -> bool:
        """Whether its defaults clearly exceed its PDs, and escape a finding because those of like loans do too."""
        observed = min(self.performance.exact_rate.between(tail)[0], self.performance.expected_rate)
        return self.gap.rating in ("green", "inconclusive") and observed > _CLEAR_MISS * self.performance.mean_pd


@dataclass(eq=False)
class Subgroup:
    """A segment, period or protected group of the loans with a known outcome."""

    item: Item
    """What `results.json` calls the subgroup."""
    label: Value
    loans: Loans
    samples: SampleNames
    """The samples that it comes from, and is compared with."""
    profit: dict[str, Measure]
    """Its profit under each model's deployed rule, where that is known."""
    rated: bool = True
    """Whether its measures are rated against the policy's limits, and not only shown."""
    past: bool = False
    """Whether it is a period that is over and done with, so that it is amber at most."""
    protected: bool = False
    """Whether it is a protected group, which too high a PD harms whatever the model is used for."""
    own: Loans | None = None
    """Its own loans, where those of groups too small to show are counted with it."""
    measures: dict[str, SubgroupMeasures] = field(default_factory=dict)
    """Each model's measures on it, which `measure_subgroups` fills in."""

    @property
    def is_period(self) -> bool:
        """Whether it holds the loans of one period."""
        return "period" in self.item.facts

    @property
    def ratings(self) -> set[Rating | None]:
        """All the ratings that it got."""
        return {measure.rating for measures in self.measures.values() for measure in (measures.shortfall, measures.gap)}


def subgroup_trials(
    study: Study,
    label: Value,
    loans: Loans,
    figures: SubgroupPerformance,
    family: int,
    ranking: Concern,
    level: Concern,
) -> tuple[Trial, Trial]:
    """The trials that rate a subgroup's Gini shortfall and its gap in default rate."""
    details: dict[str, Value] = {
        "where": label,
        "gini": study.figure(figures.gini, Unit.INDEX),
        "implied": index(figures.expected_gini),
        "rate": study.figure(figures.default_rate, Unit.PERCENT),
        "expected": percent(figures.expected_rate),
    }
    trial = partial(Trial, family=family, screening=True, details=details)
    # Many defaults that were expected and did not come are evidence too.
    defaults = max(loans.defaults, int(np.nan_to_num(figures.expected_rate) * len(loans)))
    if immaturity_doubt(study):
        level = replace(level, action=_WAIT_FOR_OUTCOMES)
    return (
        trial(ranking, loans.rarer_outcomes, doubt=in_sample_doubt(study)),
        # A doubt about all the outcomes is no want of data in one slice, so it reaches the check's own rating.
        trial(level, defaults, doubt=outcome_doubt(study), exact=True, screening=not outcome_doubt(study)),
    )


def _judge_period(
    study: Study,
    measure: _StateMeasure,
    period: Subgroup,
    figures: SubgroupPerformance,
    ranking: Trial,
    level: Trial | None,
) -> tuple[Measure, Measure]:
    """State a period's rated shortfall and gap. Defaults move together, so its gap must surely be past the limit."""
    is_prudent = study.spec.use == "capital" and figures.gap.value < 0
    level = None if is_prudent or not level else replace(level, exact=False, symptom=period.past)
    return (
        measure(
            "gini_shortfall", figures.gini_shortfall, Unit.POINTS, trial=replace(ranking, null=0, symptom=period.past)
        ),
        measure("gap", figures.gap, Unit.PERCENT, signed=True, trial=level),
    )


def _judge_segment(
    study: Study,
    measure: _StateMeasure,
    segment: Subgroup,
    figures: SubgroupPerformance,
    ranking: Trial,
    level: Trial | None,
) -> tuple[Measure, Measure]:
    """State a segment's or group's rated shortfall and gap, each amber at most unless enough is at stake."""
    shortfall, gap, rate = figures.unexplained_shortfall, figures.unexplained_gap, figures.default_rate.value
    unranked, missed = rate * min(ratio(shortfall.value, figures.expected_gini), 1), rate - figures.expected_rate
    if segment.protected:
        missed = abs(missed)
    elif study.spec.use == "capital":
        gap = gap.clipped(low=0)
    size = weight_of_segment(study, segment.item, segment.samples, segment.loans)
    _state_unrated(measure, figures)
    return (
        measure("unexplained_shortfall", shortfall, Unit.POINTS, trial=weighed(ranking, unranked * size)),
        measure("unexplained_gap", gap, Unit.PERCENT, signed=True, trial=level and weighed(level, missed * size)),
    )


def weight_of_segment(study: Study, item: Item, pool: Pool, loans: Loans) -> float:
    """A segment's loans over the pool's defaults, which turns a missed default rate into a stake. 0 for a grade."""
    # The back-test rates a model on its own grades. On another's, any model misses what only that one sees.
    grade_columns = {column_key(model.grade) for model in study.spec.models.values() if model.grade}
    is_grade = column_key(item.facts["segment"].column) in grade_columns
    return 0.0 if is_grade else size_against_defaults(study, pool, loans)


def weighed(trial: Trial, stake: float) -> Trial:
    """A segment's trial, amber at most unless the miss comes to enough of all the defaults: `stake` is its share."""
    return replace(trial, null=0, symptom=not stake >= _LEAST_STAKE_FOR_RED)


def _state_unrated(measure: _StateMeasure, figures: SubgroupPerformance) -> tuple[Measure, Measure]:
    """State a subgroup's shortfall and gap against the pooled curve, with no rating."""
    return (
        measure("gini_shortfall", figures.gini_shortfall, Unit.POINTS),
        measure("gap", figures.gap, Unit.PERCENT, signed=True),
    )


def _measure_on(study: Study, prefix: str, subgroup: Subgroup, model: str) -> _StateMeasure:
    """`study.measure` for one model and subgroup, under metric names that start with `prefix`."""
    sample = subgroup.samples[0] if len(subgroup.samples) == 1 else None
    return lambda name, *figure, **options: study.measure(
        f"{prefix}_{name}", *figure, model=model, sample=sample, item=subgroup.item, **options
    )


def measure_subgroups(
    study: Study, prefix: str, subgroups: list[Subgroup], ranking: Concern, level: Concern, *, rate_level: bool = True
) -> None:
    """State every model's measures on every subgroup, under metric names that start with `prefix`."""
    family, rate_level = 2 * sum(subgroup.rated for subgroup in subgroups), rate_level and not open_loans_doubt(study)
    for subgroup, model in product(subgroups, study.models):
        figures = subgroup_performance(study, subgroup.samples, model, subgroup.loans, is_period=subgroup.is_period)
        measure = _measure_on(study, prefix, subgroup, model)
        gini = measure("gini", figures.gini, Unit.INDEX)
        observed = measure("observed_over_expected", figures.observed_over_expected, Unit.NUMBER)
        if subgroup.rated:
            of_ranking, of_level = subgroup_trials(
                study, subgroup.label, subgroup.loans, figures, family, ranking, level
            )
            trials = of_ranking, of_level if rate_level else None
            judge = _judge_period if subgroup.is_period else _judge_segment
            if subgroup.own is not None:
                trials = _without_blame_for_others(study, measure, model, subgroup, figures, *trials)
            shortfall, gap = judge(study, measure, subgroup, figures, *trials)
        else:
            shortfall, gap = _state_unrated(measure, figures)
        cells: list[Cell] = [with_rating_of(gini, shortfall), with_rating_of(observed, gap), subgroup.profit.get(model)]
        subgroup.measures[model] = SubgroupMeasures(figures, shortfall, gap, cells)


def _without_blame_for_others(
    study: Study,
    measure: _StateMeasure,
    model: str,
    host: Subgroup,
    figures: SubgroupPerformance,
    ranking: Trial,
    level: Trial | None,
) -> tuple[Trial, Trial | None]:
    """A subgroup's trials, which cannot fail it for a miss that its own loans do not show."""
    assert host.own is not None
    with study.trying():
        together = _judge_segment(study, measure, host, figures, ranking, level)
        if not any(part.flagged for part in together):
            return ranking, level
        alone = _judge_segment(
            study, measure, host, subgroup_performance(study, host.samples, model, host.own), ranking, level
        )
    excused = [pooled.flagged and not own.flagged for pooled, own in zip(together, alone, strict=True)]
    doubt = say("It also holds the loans of groups that are too small to show.")
    return (
        replace(ranking, blocked=doubt) if excused[0] else ranking,
        replace(level, blocked=doubt) if level and excused[1] else level,
    )


def measure_profits(study: Study, metric: str, codes: Ints, items: list[Item]) -> list[dict[str, Measure]]:
    """State the profit under each model's deployed rule of each group that is large enough to show, by code and model.

    `codes` gives each row of the portfolio its place in `items`. Only the sample under review is priced.
    """
    profits: list[dict[str, Measure]] = [{} for _ in items]
    if not (ECONOMICS.met(study) and RULE.met(study)):
        return profits
    known = study.reviewed.known
    group = codes[known.rows]
    for model in study.models:
        earned = measured_profits(study, deployed_lending(study, model))[study.reviewed.known_positions]
        totals = group_totals(earned, known.weight, known.design, group, len(items))
        is_shown = shown_profits(study, model, codes[study.reviewed.rows], len(items))
        for code in np.flatnonzero(is_shown & (np.bincount(group, minlength=len(items)) > 0)):
            profits[code][model] = study.measure(
                metric, totals[code], Unit.MONEY, model=model, sample=study.headline, item=items[code]
            )
    return profits
