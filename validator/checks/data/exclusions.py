from collections.abc import Iterator

import numpy as np

from validator.declaration import Need, check
from validator.results import Axis, Block, Cell, Chart, Series, Table, Unit, Value, count, lead, percent, say
from validator.stats.arrays import ratio
from validator.study import Concern, Study, Trial

_EXCLUSIONS = Need(lambda study: study.portfolio.exclusions, say("No row is excluded."), "data.exclusions")
_MANY = Concern(
    limit="excluded_share",
    title=say("Much of the data is excluded"),
    observation=say("The exclusions take out {value} of the {what}."),
    action=say("Justify each exclusion, and confirm that the models will not be used on loans like those left out."),
)


@check("data.exclusions", say("Exclusions"), needs=[_EXCLUSIONS], limits=["excluded_share"])
def exclusions(study: Study) -> Iterator[Block]:
    steps, kept = study.portfolio.exclusions, study.everyone
    gone = np.array([(step.rows, step.defaults) for step in steps])
    start = np.array([len(kept), kept.defaults]) + gone.sum(axis=0)
    left = start - np.cumsum(gone, axis=0)
    row_share, default_share = (
        study.measure(
            "excluded_share",
            np.nan_to_num(ratio(some, every)),
            Unit.PERCENT,
            item=item,
            trial=Trial(_MANY, details={"what": what}),
        )
        for item, what, some, every in zip(
            ("rows", "defaults"), (say("rows"), say("defaults")), gone.sum(axis=0), start, strict=True
        )
    )
    yield from (row_share, default_share)
    yield lead(
        say(
            "Of {rows} rows in the data, {kept} are used. Those left out are {row_share} "
            "of the rows and hold {default_share} of the defaults.",
            rows=count(start[0]),
            kept=count(len(kept)),
            row_share=row_share,
            default_share=default_share,
        )
    )
    first = say("All rows")
    rows: list[list[Cell]] = [[first, None, None, None, None, count(start[0]), count(start[1])]]
    rows += [
        [
            step.name,
            step.condition,
            count(step.rows),
            count(step.defaults),
            percent(ratio(step.defaults, step.rows)),
            *map(count, after),
        ]
        for step, after in zip(steps, left, strict=True)
    ]
    yield Table(
        title=say("From the file to the validated rows"),
        columns=[
            say("Step"),
            say("Condition"),
            say("Rows out"),
            say("Defaults out"),
            say("Defaults per row"),
            say("Rows left"),
            say("Defaults left"),
        ],
        rows=rows,
        emphasis=[len(steps)],
        note=say("A row that meets several conditions is counted at the first."),
    )
    labels: list[Value] = [first, *(step.name for step in steps)]
    remaining = np.vstack([start, left])
    for title, column in ((say("Rows left after each step"), 0), (say("Defaults left after each step"), 1)):
        yield Chart(
            title=title,
            x=Axis(unit=Unit.COUNT, span=(0, None)),
            y=Axis(categories=labels),
            series=[Series(style="bars", x=remaining[:, column], y=np.arange(len(labels)))],
            width="half",
        )
