"""A scorecard's record: the stepwise path, the cut, the corrections and the card."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

import numpy as np

from validator.binning.bins import Bins, CategoryGroups, Intervals
from validator.development import BinCorrection, FactorRecord, ScorecardRecord
from validator.results import (
    SAMPLE_TITLES,
    Axis,
    Block,
    Cell,
    Chart,
    Figure,
    Message,
    Series,
    Table,
    Text,
    Unit,
    caveat,
    count,
    exact,
    first_few,
    index,
    number,
    p_value,
    percent,
    say,
    say_count,
)

_STEPS_PAST_THE_CUT = 4
_CHANGES_SHOWN = 30
_LABELS_SHOWN = 20


def exhibits(model: str, record: ScorecardRecord, colour: str | None) -> Iterator[Block]:
    yield from _path(model, record, colour)
    if record.unsolved:
        wording = say("Some trial fits with {names} found no maximum. They were refused, and chose nothing.")
        yield caveat(wording.given(names=first_few(record.unsolved)))
    yield from _corrections(model, record.changes)
    yield from _card(model, record)


def _gini_points(value: float) -> Figure:
    return Figure(value=value, unit=Unit.POINTS)


def _path(model: str, record: ScorecardRecord, colour: str | None) -> Iterator[Block]:
    path, kept = record.path, record.kept_steps
    wording = (
        say(
            "The model is cut after step {kept} of {steps}, because the next adds less than {least} Gini points "
            "on validation."
        )
        if kept < len(path)
        else say("Every step adds at least {least} Gini points on validation, so none is cut.")
    )
    yield Text(message=wording.given(kept=count(kept), steps=count(len(path)), least=_gini_points(record.min_gain)))
    yield Table(
        title=say("The stepwise path of {model}", model=model),
        columns=[
            say("Step"),
            say("Added"),
            say("Replaced"),
            say("Gini on train"),
            say("Gini on validation"),
            say("Gain, points"),
        ],
        rows=[
            [
                count(at),
                say("{names}", names=step.added),
                step.replaced,
                index(step.train_gini),
                index(step.validation_gini),
                Figure(value=step.gain, unit=Unit.POINTS, signed=True, edges=(record.min_gain,)),
            ]
            for at, step in enumerate(path, 1)
        ],
        emphasis=[kept - 1] if 0 < kept <= len(path) else [],
        shown=kept + _STEPS_PAST_THE_CUT,
        note=say("The last step that is kept stands out."),
    )
    if len(path) < 2:
        return
    places, steps = list(range(len(path))), [count(at) for at in range(1, len(path) + 1)]
    cut = Series(style="guide", x=[kept - 0.5], label=say("Cut"))
    yield Chart(
        title=say("Gini of {model} at each step", model=model),
        x=Axis(label=say("Step"), categories=[*steps]),
        y=Axis(label=say("Gini"), unit=Unit.INDEX),
        series=[
            Series(
                style="line", x=places, y=[one.train_gini for one in path], sample="train", label=SAMPLE_TITLES["train"]
            ),
            Series(
                style="line",
                x=places,
                y=[one.validation_gini for one in path],
                model=colour,
                label=SAMPLE_TITLES["validation"],
            ),
            cut,
        ],
        width="half",
    )
    yield Chart(
        title=say("Gain in validation Gini of {model}, from the second step on", model=model),
        x=Axis(label=say("Step"), categories=[*steps[1:]]),
        y=Axis(label=say("Gini points"), unit=Unit.POINTS),
        series=[
            Series(style="bars", x=places[:-1], y=[step.gain for step in path[1:]], model=colour),
            Series(style="guide", y=[record.min_gain], label=say("Least gain")),
        ],
        width="half",
    )


def _corrections(model: str, changes: list[BinCorrection]) -> Iterator[Block]:
    if not changes:
        yield Text(message=say("No bin was corrected."))
        return
    yield Text(
        message=say_count(
            "The log holds {count} correction. Its cost in Gini points is "
            "{train} on train and {validation} on validation.",
            "The log holds {count} corrections. Their cost in Gini points is {train} on train and {validation} on "
            "validation.",
            len(changes),
            train=_gini_points(sum(one.train_cost for one in changes)),
            validation=_gini_points(sum(one.validation_cost for one in changes)),
        )
    )
    runs = [_together(list(run)) for _, run in groupby(changes, lambda one: (one.feature, one.action))]
    yield _log(say("The corrections to {model}, and their cost in Gini points", model=model), runs, "body")
    if len(runs) < len(changes):
        yield _log(say("The corrections to {model}, merge by merge", model=model), changes, "data")


def _together(run: list[BinCorrection]) -> BinCorrection:
    """One factor's merges as one line."""
    summed = {
        "edges": sorted(edge for one in run for edge in one.edges),
        "labels": list(dict.fromkeys(label for one in run for label in one.labels)),
        "train_cost": sum(one.train_cost for one in run),
        "validation_cost": sum(one.validation_cost for one in run),
    }
    return run[0].model_copy(update=summed | {"bins_after": run[-1].bins_after})


def _log(title: Message, changes: list[BinCorrection], placement: Literal["body", "data"]) -> Table:
    def line(one: BinCorrection) -> list[Cell]:
        bins = say("{before} to {after}", before=count(one.bins_before), after=count(one.bins_after))
        costs = _gini_points(one.train_cost), _gini_points(one.validation_cost)
        return [one.feature, _change(one), None if one.action == "unused" else bins, *costs]

    return Table(
        title=title,
        columns=[say("Factor"), say("Change"), say("Bins"), say("Cost on train"), say("Cost on validation")],
        rows=list(map(line, changes)),
        groups=1,
        shown=_CHANGES_SHOWN,
        note=say("A negative cost is a gain."),
        placement=placement,
    )


def _change(change: BinCorrection) -> Message:
    if change.action == "merged" and change.edges:
        return say("Overlapping bins merged at {edges}", edges=list(map(exact, change.edges)))
    return {
        "merged": say("Overlapping bins merged among {labels}", labels=first_few(change.labels, 3)),
        "expert_bins": say("The expert's bins applied"),
        "spellings": say("Spellings merged"),
        "dropped": say("Dropped as a last resort"),
        "unused": say("The expert's bins are unused, as the factor was not chosen"),
    }[change.action]


def _bins(factor: FactorRecord) -> Bins:
    if factor.edges is None:
        return CategoryGroups(factor.groups, tuple(factor.special), np.zeros(0, np.intp))
    return Intervals(np.array(factor.edges), dict(enumerate(factor.special)))


def _card(model: str, record: ScorecardRecord) -> Iterator[Block]:
    yield Table(
        title=say("The final logit of {model}", model=model),
        columns=[say("Factor"), say("IV"), say("Coefficient on WoE"), say("p-value"), say("Range of points")],
        rows=[
            [
                one.name,
                Figure(value=one.iv, unit=Unit.INDEX),
                number(one.coefficient),
                None if one.p_value is None else p_value(one.p_value),
                number(float(np.ptp([line.points for line in one.lines]))),
            ]
            for one in record.factors
        ],
    )
    rows: list[list[Cell]] = [[say("Base points"), None, None, None, None, number(record.base_points)]]
    for factor in record.factors:
        labels = _bins(factor).labels()
        # A card cannot be applied from a shortened list of categories.
        labels[: len(factor.groups)] = [say("{names}", names=first_few(one, _LABELS_SHOWN)) for one in factor.groups]
        for label, line in zip(labels, factor.lines, strict=True):
            if line.rows and line.default_rate is not None:
                figures = count(line.rows), percent(line.default_rate), number(line.woe), number(line.points)
                rows.append([factor.name, label, *figures])
    base, odds, to_double = map(exact, record.scale)
    yield Table(
        title=say("The bins and points of {model}", model=model),
        columns=[say("Factor"), say("Bin"), say("Training loans"), say("Default rate"), say("WoE"), say("Points")],
        rows=rows,
        groups=1,
        note=say(
            "{base} points stand for odds of {odds} good loans to one default, and {more} more points double the odds. "
            "A value that fits no bin shown gets 0 points.",
            base=base,
            odds=odds,
            more=to_double,
        ),
    )
