"""The check of each model's ranking, calibration and profit in each declared segment."""

from collections.abc import Iterator

import numpy as np

from validator.binning.segments import shown_segments
from validator.checks.presenting import counted_with_another, profit_caveat, sentences, value_of
from validator.checks.segments.latest import latest_misses, misses_in_words, misses_table
from validator.checks.subgroup_reports import describe_doubts, describe_faults, describe_gini_range, subgroup_tables
from validator.checks.subgroups import MISJUDGED_RISK, POOR_RANKING, Subgroup, measure_profits, measure_subgroups
from validator.declaration import MODELS, OUTCOMES, SEGMENTS, check
from validator.results import Block, Message, Unit, caveat, conclusion, first_few, lead, say, say_count
from validator.study import Study, Trial


@check(
    "segments.columns",
    say("Performance by segment"),
    needs=[SEGMENTS, OUTCOMES, MODELS],
    limits=["group_gini_shortfall", "group_gap"],
)
def columns(study: Study) -> Iterator[Block]:
    """Test whether any model ranks worse, or misjudges the risk, in a segment."""
    known, subgroups = study.reviewed.known, []
    for column in shown_segments(study).values():
        segments = column.values
        parts = known.split(column.codes[known.rows], len(segments))
        profits = measure_profits(study, "segment_profit", column.codes, [segment.item for segment in segments])
        for segment, loans, profit in zip(segments, parts, profits, strict=True):
            if len(loans):
                subgroups.append(
                    Subgroup(segment.item, segment.label, loans, (study.headline,), profit, own=column.own_loans(loans))
                )
    measure_subgroups(study, "segment", subgroups, POOR_RANKING, MISJUDGED_RISK)

    of_late = latest_misses(study, *subgroups)
    faults = [*filter(None, [describe_faults(study, subgroups)]), *misses_in_words(study, of_late)]
    quiet = say_count(
        "The {count} segment is not shown to fare materially worse than the whole.",
        "None of the {count} segments is shown to fare materially worse than the whole.",
        len(subgroups),
    )
    yield lead(
        sentences(
            *faults or [quiet],
            describe_doubts(study, subgroups),
            describe_gini_range(study, subgroups),
            _losses(study.models[0], subgroups),
        )
    )
    if gravest := describe_faults(study, [subgroup for subgroup in subgroups if "red" in subgroup.ratings]):
        yield conclusion(gravest)
    yield from map(conclusion, misses_in_words(study, [miss for miss in of_late if miss.gap.rating == "red"]))
    for name, own in study.portfolio.segments.items():
        if (own.codes[known.rows] == own.rare).mean() > 0.5:
            doubt = say(
                "Most loans have a value of {column} that cannot be shown, so its segments go untested.", column=name
            )
            study.measure("segments_unshown", np.nan, Unit.COUNT, item=name, trial=Trial(MISJUDGED_RISK, blocked=doubt))
            yield from (caveat(doubt), conclusion(doubt, "caveat"))
    if any(column.is_pooled.any() for column in shown_segments(study).values()):
        yield caveat(counted_with_another(study))
    if any(subgroup.profit for subgroup in subgroups):
        yield from profit_caveat(study)
    yield from subgroup_tables(study, study.reviewed.caption(say("Each segment")), say("Segment"), subgroups)
    if of_late:
        yield misses_table(of_late)


def _losses(model: str, subgroups: list[Subgroup]) -> Message | None:
    """A sentence that names the segments where the model clearly loses money, the worst first, if there are any."""
    losing = [subgroup for subgroup in subgroups if model in subgroup.profit and (subgroup.profit[model].high or 0) < 0]
    losing.sort(key=lambda subgroup: value_of(subgroup.profit[model]))
    labels = first_few([subgroup.label for subgroup in losing], 3)
    return (
        say("Under its deployed rule, {model} loses money on {parts}.", model=model, parts=labels) if losing else None
    )
