from collections.abc import Iterator

from validator.checks.presenting import profit_caveat, sentences, value_of
from validator.checks.subgroups import (
    OFF_LEVEL,
    RANKS_WORSE,
    Subgroup,
    faults,
    gini_range,
    measures,
    profits,
    read_all,
    side_by_side,
)
from validator.declaration import OUTCOMES, Need, check
from validator.performance.segments import strata
from validator.portfolio import RARE_LABEL_ROWS
from validator.results import (
    Block,
    Measure,
    Message,
    Unit,
    conclusion,
    first_few,
    lead,
    say,
    say_count,
)
from validator.study import Study

_SEGMENTS = Need(lambda study: study.portfolio.segments, say("No segments are declared."), "data.segments")
_SHOWN = 24


@check(
    "segments.columns",
    say("Performance by segment"),
    needs=[_SEGMENTS, OUTCOMES],
    limits=["group_gini_shortfall", "group_gap"],
)
def columns(study: Study) -> Iterator[Block]:
    known = study.reviewed.known
    parts: list[Subgroup] = []
    profit: dict[str, dict[str, Measure]] = {}
    for name, column in study.portfolio.segments.items():
        codes, values = column.codes[known.rows], strata(name, column)
        earned = profits(study, codes, len(values))
        for stratum, loans in zip(values, known.split(codes, len(values)), strict=True):
            if len(loans):
                parts.append(Subgroup(stratum.item, stratum.label, loans, (study.headline,)))
            if earned and len(loans) >= RARE_LABEL_ROWS:
                profit[stratum.item] = {
                    model: study.measure(
                        "segment_profit",
                        totals[stratum.code],
                        Unit.MONEY,
                        model=model,
                        sample=study.headline,
                        item=stratum.item,
                    )
                    for model, totals in earned.items()
                }
    rows = read_all(study, "segment", parts, RANKS_WORSE, OFF_LEVEL)

    found = faults(study, rows)
    quiet = say_count(
        "The {count} segment is not shown to fare materially worse than the whole.",
        "None of the {count} segments is shown to fare materially worse than the whole.",
        len(parts),
    )
    yield lead(sentences(found or quiet, gini_range(study, rows), _losses(study, parts, profit)))
    if found and any(one.rating == "red" for one in measures(rows)):
        yield conclusion(found)
    if profit:
        yield from profit_caveat(study)
    yield from measures(rows)
    title = study.reviewed.caption(say("Each segment"))
    yield from side_by_side(study, title, say("Segment"), rows, _SHOWN, profit=profit)


def _losses(study: Study, parts: list[Subgroup], profit: dict[str, dict[str, Measure]]) -> Message | None:
    champion = study.models[0]
    earned = [(profit[part.item][champion], part.label) for part in parts if part.item in profit]
    losing = [label for one, label in sorted(earned, key=lambda pair: value_of(pair[0])) if (one.high or 0) < 0]
    return (
        say("Under its deployed rule, {model} loses money on {parts}.", model=champion, parts=first_few(losing, 3))
        if losing
        else None
    )
