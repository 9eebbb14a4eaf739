"""The check of each model's ranking, calibration and profit in each declared segment."""

from collections.abc import Iterator

from validator.checks.needs import MODELS
from validator.checks.presenting import profit_caveat, sentences, value_of
from validator.checks.subgroups import (
    MISJUDGED_RISK,
    POOR_RANKING,
    Subgroup,
    describe_faults,
    describe_gini_range,
    measure_profits,
    measure_subgroups,
    ratings,
    subgroup_tables,
)
from validator.declaration import OUTCOMES, Need, check
from validator.performance.segments import strata
from validator.results import Block, Measure, Message, conclusion, first_few, lead, say, say_count
from validator.study import Study

_SEGMENTS = Need(lambda study: study.portfolio.segments, say("No segments are declared."), "data.segments")


@check(
    "segments.columns",
    say("Performance by segment"),
    needs=[_SEGMENTS, OUTCOMES, MODELS],
    limits=["group_gini_shortfall", "group_gap"],
)
def columns(study: Study) -> Iterator[Block]:
    """Test whether any model ranks worse, or misjudges the risk, in a segment."""
    known, subgroups = study.reviewed.known, []
    profits: dict[tuple[str, str], Measure] = {}
    for name, column in study.portfolio.segments.items():
        segments = strata(name, column)
        profits |= measure_profits(study, "segment_profit", column.codes, [segment.item for segment in segments])
        for segment, loans in zip(segments, known.split(column.codes[known.rows], len(segments)), strict=True):
            if len(loans):
                subgroups.append(Subgroup(segment.item, segment.label, loans, (study.headline,)))
    measured = measure_subgroups(study, "segment", subgroups, POOR_RANKING, MISJUDGED_RISK)

    faults = describe_faults(study, measured)
    quiet = say_count(
        "The {count} segment is not shown to fare materially worse than the whole.",
        "None of the {count} segments is shown to fare materially worse than the whole.",
        len(subgroups),
    )
    yield lead(sentences(faults or quiet, describe_gini_range(study, measured), _losses(study, subgroups, profits)))
    if faults and any("red" in ratings(by_model) for _, by_model in measured):
        yield conclusion(faults)
    if profits:
        yield from profit_caveat(study)
    yield from subgroup_tables(study, study.reviewed.caption(say("Each segment")), say("Segment"), measured, profits)


def _losses(study: Study, subgroups: list[Subgroup], profits: dict[tuple[str, str], Measure]) -> Message | None:
    """A sentence that names the segments where the champion clearly loses money, the worst first, if there are any."""
    champion = study.models[0]
    losses = [
        (value_of(profit), subgroup.label)
        for subgroup in subgroups
        if (profit := profits.get((subgroup.item.name, champion))) and (profit.high or 0) < 0
    ]
    labels = first_few([label for _, label in sorted(losses, key=lambda pair: pair[0])], 3)
    wording = say("Under its deployed rule, {model} loses money on {parts}.", model=champion, parts=labels)
    return wording if losses else None
