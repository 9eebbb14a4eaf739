"""The check of how much of the data the spec's exclusions take out."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from validator.checks.presenting import sentences
from validator.declaration import Need, check
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Measure,
    Series,
    Table,
    Unit,
    Value,
    conclusion,
    count,
    lead,
    percent,
    say,
    say_count,
)
from validator.stats.arrays import divide, ratio
from validator.study import Concern, Study, Trial

_EXCLUSIONS = Need(lambda study: study.portfolio.exclusions, say("No row is excluded."), "data.exclusions")
"""The need for exclusions to report on."""
_TOO_MANY_EXCLUDED = Concern(
    limit="excluded_share",
    title=say("Much of the data is excluded"),
    observation=say("The exclusions take out {value} of the {what}."),
    action=say("Justify each exclusion, and confirm that the models will not be used on loans like those left out."),
)
"""The concern that the exclusions take out much of the data."""
_COUNTED = {"rows": say("rows"), "defaults": say("defaults")}
"""The two things whose excluded share is measured, rows and defaults, each with its word."""


@check("data.exclusions", say("Exclusions"), needs=[_EXCLUSIONS], limits=["excluded_share"])
def exclusions(study: Study) -> Iterator[Block]:
    """Tests the share of rows, and of defaults, that the exclusions take out."""
    steps, kept = study.portfolio.exclusions, study.everyone
    removed = np.array([(step.rows, 0 if step.are_few else step.defaults) for step in steps])
    start = removed.sum(axis=0) + np.array([len(kept), kept.defaults])
    remaining = np.vstack([start, start - removed.cumsum(axis=0)])
    # Loans in default are rightly left out, however many of the defaults they hold.
    by_choice = removed[[not step.in_default for step in steps]].sum(axis=0)
    shares = np.nan_to_num(divide(by_choice, remaining[-1] + by_choice))
    unseen = sum(step.rows for step in steps if step.are_few and not step.in_default)
    most = (by_choice[1] + unseen) / (kept.defaults + by_choice[1] + unseen) if unseen else None
    row_share, default_share = _share(study, "rows", shares[0], None), _share(study, "defaults", shares[1], most)
    yield from (row_share, default_share)  # In this order in the finding.
    wording = say(
        "Of {rows} rows in the data, {kept} are used. Those left out are {row_share} "
        "of the rows and hold {default_share} of the defaults."
    )
    held = default_share if most is None else say("{low} to {high}", low=percent(shares[1]), high=percent(most))
    others = wording.given(
        rows=count(len(kept) + by_choice[0]), kept=count(len(kept)), row_share=row_share, default_share=held
    )
    in_default = None
    if defaulted := sum(step.rows for step in steps if step.in_default):
        yield study.measure("already_in_default", defaulted, Unit.COUNT)
        in_default = say_count(
            "{count} loan was in default already when it was scored, and is left out of every test.",
            "{count} loans were in default already when they were scored, and are left out of every test.",
            defaulted,
        )
        yield conclusion(in_default)
    yield lead(sentences(in_default, others if by_choice[0] or not in_default else None))
    labels: list[Value] = [say("All rows"), *(step.name for step in steps)]
    rows: list[list[Cell]] = [[labels[0], None, None, None, None, *map(count, start)]]
    for step, out, left in zip(steps, removed, remaining[1:], strict=True):
        condition = study.spec.data.exclusions[step.name] if isinstance(step.name, str) else None
        outcomes = [None, None] if step.are_few else [count(out[1]), percent(ratio(step.defaults, step.rows))]
        rows.append([step.name, condition, count(out[0]), *outcomes, *map(count, left)])
    uncounted = say("The defaults of a step with fewer than {fewest} people are counted nowhere.")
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
        note=sentences(
            say("A row that meets several conditions is counted at the first."),
            uncounted.given(fewest=count(study.portfolio.people.fewest))
            if any(step.are_few for step in steps)
            else None,
        ),
    )
    for column, title in enumerate([say("Rows left after each step"), say("Defaults left after each step")]):
        yield Chart(
            title=title,
            x=Axis(unit=Unit.COUNT, span=(0, None)),
            y=Axis(categories=labels),
            series=[Series(style="bars", x=remaining[:, column], y=np.arange(len(labels)))],
            width="half",
        )


def _share(study: Study, item: str, share: float, most: float | None) -> Measure:
    """The rated share of the rows or defaults that is excluded. `most` is its bound, where some are withheld."""
    trial = Trial(_TOO_MANY_EXCLUDED, details={"what": _COUNTED[item]})
    rate = partial(study.measure, "excluded_share", unit=Unit.PERCENT, item=item, trial=trial)
    if most is None:
        return rate(share)
    least = rate(share)
    if least.flagged:
        return least
    # The rating must not hang on the outcomes that are withheld, so it takes them all as defaults.
    verdict = {"rating": "inconclusive", "doubt": study.too_few_people} if rate(most).flagged else {}
    return least.model_copy(update={"value": None, "low": share, "high": most} | verdict)
