"""Subgroups of the loans with all models side by side: what the checks on segments, periods and fairness share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from validator.checks.presenting import sentences, value_of, with_rating_of
from validator.decisions.approvals import deployed_approvals
from validator.decisions.book import loan_book
from validator.declaration import ECONOMICS, RULE
from validator.loans import Loans
from validator.performance.models import in_sample_doubt
from validator.performance.periods import immaturity_doubt
from validator.performance.subgroups import SampleNames, SubgroupPerformance, subgroup_performance
from validator.portfolio import RARE_LABEL_ROWS
from validator.results import (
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
"""The action that a finding on a subgroup's default rate recommends where outcomes are probably immature."""
_MOST_MODELS_IN_ONE_TABLE = 2
"""The most models whose figures share one table of subgroups; with more, each figure has its own."""
_SUBGROUPS_SHOWN = 24


class SubgroupMeasures(NamedTuple):
    """One model's figures on one subgroup, and the rated measures of its ranking and of its level of risk."""

    performance: SubgroupPerformance
    shortfall: Measure
    """How far the subgroup's Gini falls short of the one that its scores imply."""
    gap: Measure
    """The share by which the subgroup's default rate exceeds the nearest one that the model accounts for."""
    cells: list[Cell]
    """Its cells in the table: the Gini, the observed over expected and the profit."""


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
    measures: dict[str, SubgroupMeasures] = field(default_factory=dict)
    """Each model's measures on it, which `measure_subgroups` fills in."""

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
        "implied": index(figures.pooled_gini),
        "rate": study.figure(figures.default_rate, Unit.PERCENT),
        "expected": percent(figures.expected_rate),
    }
    trial = partial(Trial, family=family, doubt=in_sample_doubt(study), screening=True, details=details)
    # Many defaults that were expected and did not come are evidence too.
    defaults = max(loans.defaults, int(np.nan_to_num(figures.expected_rate) * len(loans)))
    if immaturity_doubt(study):
        level = replace(level, action=_WAIT_FOR_OUTCOMES)
    return trial(ranking, loans.rarer_outcomes), trial(level, defaults)


def measure_subgroups(
    study: Study, prefix: str, subgroups: list[Subgroup], ranking: Concern, level: Concern, *, rate_level: bool = True
) -> None:
    """State every model's measures on every subgroup, under metric names that start with `prefix`."""
    family = 2 * sum(subgroup.rated for subgroup in subgroups)
    for subgroup, model in product(subgroups, study.models):
        figures = subgroup_performance(study, subgroup.samples, model, subgroup.loans)
        sample = subgroup.samples[0] if len(subgroup.samples) == 1 else None
        measure = partial(study.measure, model=model, sample=sample, item=subgroup.item)
        trials = subgroup_trials(study, subgroup.label, subgroup.loans, figures, family, ranking, level)
        ranking_trial, level_trial = trials if subgroup.rated else (None, None)
        gini = measure(f"{prefix}_gini", figures.gini, Unit.INDEX)
        shortfall = measure(f"{prefix}_gini_shortfall", figures.gini_shortfall, Unit.POINTS, trial=ranking_trial)
        ratio = measure(f"{prefix}_observed_over_expected", figures.observed_over_expected, Unit.NUMBER)
        gap = measure(
            f"{prefix}_gap", figures.gap, Unit.PERCENT, signed=True, trial=level_trial if rate_level else None
        )
        cells: list[Cell] = [with_rating_of(gini, shortfall), with_rating_of(ratio, gap), subgroup.profit.get(model)]
        subgroup.measures[model] = SubgroupMeasures(figures, shortfall, gap, cells)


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
        earned = (loan_book(study).profit * deployed_approvals(study, model))[study.reviewed.known_positions]
        totals = group_totals(earned, known.weight, known.design, group, len(items))
        for code in np.flatnonzero(np.bincount(group) >= RARE_LABEL_ROWS):
            profits[code][model] = study.measure(
                metric, totals[code], Unit.MONEY, model=model, sample=study.headline, item=items[code]
            )
    return profits


def describe_faults(study: Study, subgroups: list[Subgroup]) -> Message | None:
    """Sentences that say where each model is past a limit; None if none is."""
    faults = []
    for model in study.models:
        weak = [subgroup.label for subgroup in subgroups if subgroup.measures[model].shortfall.flagged]
        gaps = [
            (subgroup.label, value_of(gap)) for subgroup in subgroups if (gap := subgroup.measures[model].gap).flagged
        ]
        kinds = [
            (say("{model} ranks materially worse for {parts}."), weak),
            (say("{model} understates the risk for {parts}."), [label for label, size in gaps if size > 0]),
            (say("{model} overstates the risk for {parts}."), [label for label, size in gaps if size < 0]),
        ]
        faults += [wording.given(model=model, parts=first_few(labels, 3)) for wording, labels in kinds if labels]
    return sentences(*faults) if faults else None


def describe_gini_range(study: Study, subgroups: list[Subgroup]) -> Message | None:
    """A sentence with the champion's lowest and highest Gini, among the subgroups that could be judged."""
    judged = [
        (measures.performance.gini.value, subgroup.label)
        for subgroup in subgroups
        if (measures := subgroup.measures[study.models[0]]).shortfall.rating not in (None, "inconclusive")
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
    subgroups: list[Subgroup],
    most: int = _SUBGROUPS_SHOWN,
    precedence: Callable[[Subgroup], float] = lambda subgroup: -len(subgroup.loans),
) -> Iterator[Table]:
    """The subgroups with all models side by side: in one table, or in one for each figure if the models are many.

    Up to `most` subgroups are printed, in their own order: those past a limit, then the first by `precedence`.
    """
    rows = [subgroup for subgroup in subgroups if len(subgroup.loans) >= RARE_LABEL_ROWS]
    if not rows:
        return
    urgent = sorted(rows, key=lambda subgroup: (not subgroup.ratings & {"amber", "red"}, precedence(subgroup)))
    printed = set(urgent[:most])
    rows.sort(key=lambda subgroup: subgroup not in printed)

    figures = say("Gini"), say("Observed over expected"), say("Profit")
    models_of = study.models, study.models_with_pd, study.models if any(subgroup.profit for subgroup in rows) else []
    panels = [[(figure, model) for model in models] for figure, models in enumerate(models_of) if models]
    together = len(study.models) <= _MOST_MODELS_IN_ONE_TABLE
    if together:
        panels = [list(chain(*panels))]
    named = together and len(study.models) > 1
    for columns in panels:
        yield Table(
            title=title if together else say("{title}. {figure}", title=title, figure=figures[columns[0][0]]),
            columns=[
                heading,
                say("Loans"),
                say("Default rate"),
                *(
                    say("{figure}, {model}", figure=figures[figure], model=model)
                    if named
                    else figures[figure]
                    if together
                    else model
                    for figure, model in columns
                ),
            ],
            rows=[
                [
                    subgroup.label,
                    count(len(subgroup.loans)),
                    percent(weighted_mean(subgroup.loans.outcome, subgroup.loans.weight)),
                    *(subgroup.measures[model].cells[figure] for figure, model in columns),
                ]
                for subgroup in rows
            ],
            shown=most,
            note=say(
                "A shape rates the figure against what the same scores show in all these loans together, so a narrow "
                "range of scores or a miss common to all is not held against one row."
            )
            if columns is panels[0]
            else None,
        )
