"""Parts of the loans with all models side by side: what the checks on segments, periods and fairness share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from validator.checks.presenting import sentences, with_rating_of
from validator.decisions.approvals import deployed_approvals
from validator.decisions.book import loan_book
from validator.declaration import ECONOMICS, RULE
from validator.loans import Loans
from validator.performance.models import in_sample_doubt
from validator.performance.periods import immaturity
from validator.performance.subgroups import Samples, SubgroupPerformance, subgroup_performance
from validator.portfolio import RARE_LABEL_ROWS
from validator.results import Cell, Measure, Message, Table, Unit, Value, count, first_few, index, percent, say
from validator.stats.arrays import Ints, weighted_mean
from validator.stats.contrasts import group_totals
from validator.stats.estimate import Estimate
from validator.study import Concern, Study, Trial

RANKS_WORSE = Concern(
    limit="group_gini_shortfall",
    title=say("The model ranks poorly in part of the portfolio"),
    observation=say("For {where}, {model} has a Gini of {gini:full}, where its scores imply {implied}."),
    action=say("Find what the model misses there. Until it is mended, restrict its use on those loans."),
    cause="local_weak_ranking",
)
OFF_LEVEL = Concern(
    limit="group_gap",
    title=say("The model misjudges the risk in part of the portfolio"),
    observation=say("For {where}, the default rate is {rate:full}, where {model} accounts for {expected}."),
    action=say("Add what sets these loans apart to the model, or calibrate them separately."),
    cause="local_miscalibration",
)
_TOO_EARLY = say(
    "Do not recalibrate: the outcomes are probably immature. Test again when they have had time to emerge."
)
_MOST_MODELS_IN_ONE_TABLE = 2


@dataclass(frozen=True)
class Subgroup:
    item: str
    label: Value
    loans: Loans
    """With a known outcome, from the pool of `samples`."""
    samples: Samples


@dataclass(frozen=True)
class Reading:
    """One model on one part."""

    found: SubgroupPerformance
    gini: Measure
    shortfall: Measure
    observed_over_expected: Measure
    gap: Measure

    @property
    def measures(self) -> list[Measure]:
        return [self.gini, self.shortfall, self.observed_over_expected, self.gap]


Row = tuple[Subgroup, dict[str, Reading]]


def read(
    study: Study, prefix: str, part: Subgroup, model: str, family: int, ranking: Concern | None, level: Concern | None
) -> Reading:
    """The metrics' names start with `prefix`. A figure with no concern is not rated."""
    found = subgroup_performance(study, part.samples, model, part.loans)
    sample = part.samples[0] if len(part.samples) == 1 else None
    measure = partial(study.measure, model=model, sample=sample, item=part.item)
    gini = measure(f"{prefix}_gini", found.gini, Unit.INDEX)
    details: dict[str, Value] = {
        "where": part.label,
        "gini": study.figure(found.gini, Unit.INDEX),
        "implied": index(found.pooled_gini),
        "rate": study.figure(found.rate, Unit.PERCENT),
        "expected": percent(found.expected_rate),
    }
    trial = partial(Trial, family=family, doubt=in_sample_doubt(study), screening=True, details=details)
    # Many defaults that were expected and did not come are evidence too.
    defaults = max(part.loans.defaults, int(np.nan_to_num(found.expected_rate) * len(part.loans)))
    if level and immaturity(study):
        level = replace(level, action=_TOO_EARLY)
    return Reading(
        found,
        gini,
        measure(
            f"{prefix}_gini_shortfall",
            found.gini_shortfall,
            Unit.POINTS,
            trial=trial(ranking, part.loans.rarer_outcomes) if ranking else None,
        ),
        measure(f"{prefix}_observed_over_expected", found.observed_over_expected, Unit.NUMBER),
        measure(f"{prefix}_gap", found.gap, Unit.PERCENT, signed=True, trial=trial(level, defaults) if level else None),
    )


def read_all(study: Study, prefix: str, parts: Sequence[Subgroup], ranking: Concern, level: Concern) -> list[Row]:
    return [
        (part, {model: read(study, prefix, part, model, 2 * len(parts), ranking, level) for model in study.models})
        for part in parts
    ]


def measures(rows: Sequence[Row]) -> Iterator[Measure]:
    return (one for _, readings in rows for reading in readings.values() for one in reading.measures)


def profits(study: Study, group: Ints, groups: int) -> dict[str, list[Estimate]]:
    """Each group's profit under each model's deployed rule, given the group of each known loan under review."""
    if not (ECONOMICS.met(study) and RULE.met(study)):
        return {}
    loans = study.reviewed
    earned = {
        model: (loan_book(study).profit * deployed_approvals(study, model))[loans.has_outcome] for model in study.models
    }
    return {
        model: group_totals(one, loans.known.weight, loans.known.design, group, groups) for model, one in earned.items()
    }


def faults(study: Study, rows: Sequence[Row]) -> Message | None:
    """Where each model is past a limit, in sentences."""
    kinds: list[tuple[Message, Callable[[Reading], bool]]] = [
        (say("{model} ranks materially worse for {parts}."), lambda one: one.shortfall.flagged),
        (say("{model} understates the risk for {parts}."), lambda one: one.gap.flagged and (one.gap.value or 0) > 0),
        (say("{model} overstates the risk for {parts}."), lambda one: one.gap.flagged and (one.gap.value or 0) < 0),
    ]
    found = [
        wording.given(model=model, parts=first_few(labels, 3))
        for model in study.models
        for wording, holds in kinds
        if (labels := [part.label for part, readings in rows if holds(readings[model])])
    ]
    return sentences(*found) if found else None


def gini_range(study: Study, rows: Sequence[Row]) -> Message | None:
    """The champion's lowest and highest Gini, among the parts that could be judged."""
    judged = [
        (one.gini.value, part.label)
        for part, readings in rows
        if (one := readings[study.models[0]]).gini.value is not None
        and one.shortfall.rating not in (None, "inconclusive")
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


def side_by_side(
    study: Study,
    title: Message,
    heading: Message,
    rows: Sequence[Row],
    most: int,
    precedence: Callable[[Subgroup], float] = lambda part: -len(part.loans),
    profit: dict[str, dict[str, Measure]] | None = None,
) -> Iterator[Table]:
    """Prints up to `most` parts in their own order: those past a limit, then the first by `precedence`.

    `profit` is by part's item, then by model.
    """
    rows = [row for row in rows if len(row[0].loans) >= RARE_LABEL_ROWS]
    if not rows:
        return
    urgent = sorted(rows, key=lambda row: (not any(one.flagged for one in measures([row])), precedence(row[0])))
    printed = {part.item for part, _ in urgent[:most]}
    rows.sort(key=lambda row: row[0].item not in printed)

    panels: list[tuple[Message, Sequence[str], Callable[[Subgroup, str, Reading], Cell]]] = [
        (say("Gini"), study.models, lambda part, model, one: with_rating_of(one.gini, one.shortfall)),
        (
            say("Observed over expected"),
            study.models_with_pd,
            lambda part, model, one: with_rating_of(one.observed_over_expected, one.gap),
        ),
    ]
    if profit:
        panels.append((say("Profit"), study.models, lambda part, model, one: profit.get(part.item, {}).get(model)))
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
                    part.label,
                    count(len(part.loans)),
                    percent(weighted_mean(part.loans.outcome, part.loans.weight)),
                    *(cell(part, model, readings[model]) for _, model, cell in columns),
                ]
                for part, readings in rows
            ],
            shown=most,
            note=say(
                "A shape rates the figure against what the same scores show in all these loans together, so a narrow "
                "range of scores or a miss common to all is not held against one row."
            )
            if group[0] is panels[0]
            else None,
        )
