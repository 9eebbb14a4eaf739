"""The sentences and tables on measured subgroups, with all models side by side."""

from collections.abc import Callable, Iterator
from itertools import chain

from validator.checks.presenting import sentences, value_of
from validator.checks.subgroups import Subgroup
from validator.performance.open_loans import open_loans_doubt
from validator.results import (
    Message,
    Table,
    count,
    first_few,
    index,
    percent,
    say,
)
from validator.stats.arrays import weighted_mean
from validator.study import Study

_MOST_MODELS_IN_ONE_TABLE = 2
"""The most models whose figures share one table of subgroups; with more, each figure has its own."""
_SUBGROUPS_SHOWN = 24
"""The most subgroups that one table prints."""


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


def describe_doubts(study: Study, subgroups: list[Subgroup]) -> Message | None:
    """Sentences on what the table shows and no finding reports: too little evidence, or a miss that is shared."""
    unsure = [
        subgroup.label
        for subgroup in subgroups
        if "inconclusive" in subgroup.ratings and not subgroup.ratings & {"amber", "red"}
    ]
    parts = [
        describe_shared_miss(study, subgroups),
        say("The evidence is inconclusive for {parts}.", parts=first_few(unsure, 3)) if unsure else None,
    ]
    if doubt := open_loans_doubt(study):
        parts += [doubt, say("The level of risk is therefore not rated.")]
    return sentences(*parts) if any(parts) else None


def describe_shared_miss(study: Study, subgroups: list[Subgroup]) -> Message | None:
    """A sentence on the subgroups whose PDs are too low only as those of like loans are; None if there are none."""
    shared = [
        subgroup.label
        for subgroup in subgroups
        if any(measures.misses_with_like_loans(study.tail) for measures in subgroup.measures.values())
    ]
    wording = say("Defaults exceed the PDs for {parts}, as they do for like loans: see calibration.")
    return wording.given(parts=first_few(shared, 3)) if shared else None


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
    rows = [subgroup for subgroup in subgroups if len(subgroup.loans) and not subgroup.loans.are_few]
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
