"""Subgroups of the loans with all models side by side: what the checks on segments, periods and fairness share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from validator.checks.presenting import sentences, value_of, with_rating_of
from validator.decisions.approvals import deployed_approvals
from validator.decisions.book import loan_book
from validator.declaration import ECONOMICS, RULE
from validator.loans import Loans
from validator.performance.models import in_sample_doubt
from validator.performance.periods import immaturity
from validator.performance.subgroups import SampleNames, SubgroupPerformance, subgroup_performance
from validator.portfolio import RARE_LABEL_ROWS
from validator.results import (
    Block,
    Cell,
    Item,
    Measure,
    Message,
    Rating,
    Table,
    Unit,
    Value,
    count,
    first_few,
    index,
    percent,
    say,
)
from validator.stats.arrays import Ints, weighted_mean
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
_MOST_MODELS_IN_ONE_TABLE = 2
_SUBGROUPS_SHOWN = 24


@dataclass(frozen=True)
class Subgroup:
    """A segment, period, protected group or slice of the loans with a known outcome."""

    item: Item
    label: Value
    loans: Loans
    samples: SampleNames
    """The samples that it comes from, and is compared with."""
    rated: bool = True


class SubgroupMeasures(NamedTuple):
    """One model's measures on one subgroup. The shortfall rates the Gini, and the gap the observed over expected."""

    performance: SubgroupPerformance
    gini: Measure
    shortfall: Measure
    observed_over_expected: Measure
    gap: Measure


MeasuredSubgroups = list[tuple[Subgroup, dict[str, SubgroupMeasures]]]
"""Subgroups, each with its measures by model."""


def subgroup_trials(
    study: Study, subgroup: Subgroup, performance: SubgroupPerformance, family: int, ranking: Concern, level: Concern
) -> tuple[Trial, Trial]:
    """The trials that rate a subgroup's Gini shortfall and its gap in default rate."""
    details: dict[str, Value] = {
        "where": subgroup.label,
        "gini": study.figure(performance.gini, Unit.INDEX),
        "implied": index(performance.pooled_gini),
        "rate": study.figure(performance.default_rate, Unit.PERCENT),
        "expected": percent(performance.expected_rate),
    }
    trial = partial(Trial, family=family, doubt=in_sample_doubt(study), screening=True, details=details)
    # Many defaults that were expected and did not come are evidence too.
    defaults = max(subgroup.loans.defaults, int(np.nan_to_num(performance.expected_rate) * len(subgroup.loans)))
    if immaturity(study):
        level = replace(level, action=_WAIT_FOR_OUTCOMES)
    return trial(ranking, subgroup.loans.rarer_outcomes), trial(level, defaults)


def measure_subgroups(
    study: Study, prefix: str, subgroups: list[Subgroup], ranking: Concern, level: Concern, *, rate_level: bool = True
) -> MeasuredSubgroups:
    """State every model's measures on every subgroup, under metric names that start with `prefix`."""
    family = 2 * sum(subgroup.rated for subgroup in subgroups)

    def measures(subgroup: Subgroup, model: str) -> SubgroupMeasures:
        figures = subgroup_performance(study, subgroup.samples, model, subgroup.loans)
        sample = subgroup.samples[0] if len(subgroup.samples) == 1 else None
        measure = partial(study.measure, model=model, sample=sample, item=subgroup.item)
        ranking_trial = level_trial = None
        if subgroup.rated:
            ranking_trial, level_trial = subgroup_trials(study, subgroup, figures, family, ranking, level)
        return SubgroupMeasures(
            figures,
            measure(f"{prefix}_gini", figures.gini, Unit.INDEX),
            measure(f"{prefix}_gini_shortfall", figures.gini_shortfall, Unit.POINTS, trial=ranking_trial),
            measure(f"{prefix}_observed_over_expected", figures.observed_over_expected, Unit.NUMBER),
            measure(f"{prefix}_gap", figures.gap, Unit.PERCENT, signed=True, trial=level_trial if rate_level else None),
        )

    return [(subgroup, {model: measures(subgroup, model) for model in study.models}) for subgroup in subgroups]


def ratings(by_model: dict[str, SubgroupMeasures]) -> set[Rating | None]:
    """All the ratings that one subgroup got."""
    return {measure.rating for measures in by_model.values() for measure in (measures.shortfall, measures.gap)}


def measure_profits(study: Study, metric: str, codes: Ints, items: list[Item]) -> dict[tuple[str, str], Measure]:
    """State the profit under each model's deployed rule of each group that is large enough to show, by item and model.

    `codes` gives each row of the portfolio its place in `items`. Only the sample under review is priced.
    """
    if not (ECONOMICS.met(study) and RULE.met(study)):
        return {}
    known, profits = study.reviewed.known, {}
    group = codes[known.rows]
    for model in study.models:
        earned = (loan_book(study).profit * deployed_approvals(study, model))[study.reviewed.has_outcome]
        totals = group_totals(earned, known.weight, known.design, group, len(items))
        for code in np.flatnonzero(np.bincount(group) >= RARE_LABEL_ROWS):
            profits[items[code].name, model] = study.measure(
                metric, totals[code], Unit.MONEY, model=model, sample=study.headline, item=items[code]
            )
    return profits


def describe_faults(study: Study, measured: MeasuredSubgroups) -> Message | None:
    """Sentences that say where each model is past a limit; None if none is."""
    faults = []
    for model in study.models:
        weak = [subgroup.label for subgroup, by_model in measured if by_model[model].shortfall.flagged]
        gaps = [
            (subgroup.label, value_of(gap)) for subgroup, by_model in measured if (gap := by_model[model].gap).flagged
        ]
        kinds = [
            (say("{model} ranks materially worse for {parts}."), weak),
            (say("{model} understates the risk for {parts}."), [label for label, size in gaps if size > 0]),
            (say("{model} overstates the risk for {parts}."), [label for label, size in gaps if size < 0]),
        ]
        faults += [wording.given(model=model, parts=first_few(labels, 3)) for wording, labels in kinds if labels]
    return sentences(*faults) if faults else None


def describe_gini_range(study: Study, measured: MeasuredSubgroups) -> Message | None:
    """A sentence with the champion's lowest and highest Gini, among the subgroups that could be judged."""
    judged = [
        (measures.gini.value, subgroup.label)
        for subgroup, by_model in measured
        if (measures := by_model[study.models[0]]).gini.value is not None
        and measures.shortfall.rating not in (None, "inconclusive")
    ]
    if len(judged) < 2:
        return None
    (low, weakest), *_, (high, strongest) = sorted(judged, key=lambda pair: pair[0])
    return say(
        "Where it can be judged, the Gini of {model} runs from {low} ({weakest}) to {high} ({strongest}).",
        model=study.models[0],
        low=index(low),
        weakest=weakest,
        high=index(high),
        strongest=strongest,
    )


def subgroup_tables(
    study: Study,
    title: Message,
    heading: Message,
    measured: MeasuredSubgroups,
    profits: dict[tuple[str, str], Measure],
    most: int = _SUBGROUPS_SHOWN,
    precedence: Callable[[Subgroup], float] = lambda subgroup: -len(subgroup.loans),
) -> Iterator[Block]:
    """The subgroups with all models side by side: in one table, or in one for each figure if the models are many.

    Up to `most` subgroups are printed, in their own order: those past a limit, then the first by `precedence`.
    """
    for _, by_model in measured:
        for measures in by_model.values():
            yield from measures[1:]  # So that findings list the subgroups in their own order.
    rows = [row for row in measured if len(row[0].loans) >= RARE_LABEL_ROWS]
    if not rows:
        return
    urgent = sorted(rows, key=lambda row: (not ratings(row[1]) & {"amber", "red"}, precedence(row[0])))
    printed = {subgroup.item.name for subgroup, _ in urgent[:most]}
    rows.sort(key=lambda row: row[0].item.name not in printed)

    panels: list[tuple[Message, list[str], Callable[[Subgroup, str, SubgroupMeasures], Cell]]] = [
        (say("Gini"), study.models, lambda _, model, measures: with_rating_of(measures.gini, measures.shortfall)),
        (
            say("Observed over expected"),
            study.models_with_pd,
            lambda _, model, measures: with_rating_of(measures.observed_over_expected, measures.gap),
        ),
    ]
    if profits:
        panels.append(
            (say("Profit"), study.models, lambda subgroup, model, _: profits.get((subgroup.item.name, model)))
        )
    together = len(study.models) <= _MOST_MODELS_IN_ONE_TABLE
    for group in [panels] if together else [[panel] for panel in panels if panel[1]]:
        columns = [(name, model, cell) for name, models, cell in group for model in models]
        named = together and len(study.models) > 1
        yield Table(
            title=title if together else say("{title}. {figure}", title=title, figure=group[0][0]),
            columns=[
                heading,
                say("Loans"),
                say("Default rate"),
                *(
                    say("{figure}, {model}", figure=name, model=model) if named else name if together else model
                    for name, model, _ in columns
                ),
            ],
            rows=[
                [
                    subgroup.label,
                    count(len(subgroup.loans)),
                    percent(weighted_mean(subgroup.loans.outcome, subgroup.loans.weight)),
                    *(cell(subgroup, model, by_model[model]) for _, model, cell in columns),
                ]
                for subgroup, by_model in rows
            ],
            shown=most,
            note=say(
                "A shape rates the figure against what the same scores show in all these loans together, so a narrow "
                "range of scores or a miss common to all is not held against one row."
            )
            if group[0] is panels[0]
            else None,
        )
