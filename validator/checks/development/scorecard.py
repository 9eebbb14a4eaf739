"""A scorecard's record: the stepwise path, the cut, the corrections and the card."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from validator.binning.bins import CategoryGroups, Intervals
from validator.development import BinCorrection, FactorRecord, ScorecardRecord
from validator.people import FEWEST_PEOPLE
from validator.results import (
    SAMPLE_TITLES,
    Axis,
    Block,
    Cell,
    Chart,
    Figure,
    Series,
    Table,
    Text,
    Unit,
    Value,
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

_STEPS_SHOWN_PAST_THE_CUT = 4
"""How many steps of the stepwise selection are printed after the last one that is kept."""
_CHANGES_SHOWN = 30
"""The most corrections of bins that the table prints."""
_LABELS_SHOWN = 20
"""The most categories that are named in the label of one bin."""


def scorecard_exhibits(model: str, record: ScorecardRecord, colour: str | None) -> Iterator[Block]:
    """A scorecard's path, corrections and card. `colour` names the model whose colour the charts take, if any."""
    yield from _path_exhibits(model, record, colour)
    if record.unsolved:
        wording = say("Some trial fits with {names} found no maximum. They were refused, and chose nothing.")
        yield caveat(wording.given(names=first_few(record.unsolved)))
    yield from _correction_exhibits(model, record.changes)
    yield from _card_tables(model, record)


def _gini_points(value: float) -> Figure:
    """A difference in Gini, as a figure that is printed in points."""
    return Figure(value=value, unit=Unit.POINTS)


def _path_exhibits(model: str, record: ScorecardRecord, colour: str | None) -> Iterator[Block]:
    """The text, table and charts of the stepwise selection, and of the step after which it is cut."""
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
                count(position),
                say("{names}", names=step.added),
                step.replaced,
                index(step.train_gini),
                index(step.validation_gini),
                Figure(value=step.gain, unit=Unit.POINTS, signed=True, edges=(record.min_gain,)),
            ]
            for position, step in enumerate(path, 1)
        ],
        emphasis=[kept - 1] if 0 < kept <= len(path) else [],
        shown=kept + _STEPS_SHOWN_PAST_THE_CUT,
        note=say("The last step that is kept stands out."),
    )
    if len(path) < 2:
        return
    places = range(len(path))
    steps: list[Value] = [count(place + 1) for place in places]
    on_train, on_validation = [step.train_gini for step in path], [step.validation_gini for step in path]
    yield Chart(
        title=say("Gini of {model} at each step", model=model),
        x=Axis(label=say("Step"), categories=steps),
        y=Axis(label=say("Gini"), unit=Unit.INDEX),
        series=[
            Series(style="line", x=places, y=on_train, sample="train", label=SAMPLE_TITLES["train"]),
            Series(style="line", x=places, y=on_validation, model=colour, label=SAMPLE_TITLES["validation"]),
            Series(style="guide", x=[kept - 0.5], label=say("Cut")),
        ],
        width="half",
    )
    yield Chart(
        title=say("Gain in validation Gini of {model}, from the second step on", model=model),
        x=Axis(label=say("Step"), categories=steps[1:]),
        y=Axis(label=say("Gini points"), unit=Unit.POINTS),
        series=[
            Series(style="bars", x=places[:-1], y=[step.gain for step in path[1:]], model=colour),
            Series(style="guide", y=[record.min_gain], label=say("Least gain")),
        ],
        width="half",
    )


def _correction_exhibits(model: str, changes: list[BinCorrection]) -> Iterator[Block]:
    """The text and tables on the corrections to a scorecard's bins, and their cost in Gini."""
    if not changes:
        yield Text(message=say("No bin was corrected."))
        return
    total = _combine_corrections(changes)
    yield Text(
        message=say_count(
            "The log holds {count} correction. Its cost in Gini points is "
            "{train} on train and {validation} on validation.",
            "The log holds {count} corrections. Their cost in Gini points is {train} on train and {validation} on "
            "validation.",
            len(changes),
            train=_gini_points(total.train_cost),
            validation=_gini_points(total.validation_cost),
        )
    )
    runs = groupby(changes, lambda change: (change.feature, change.action))
    combined = [_combine_corrections(list(run)) for _, run in runs]
    table = Table(
        title=say("The corrections to {model}, and their cost in Gini points", model=model),
        columns=[say("Factor"), say("Change"), say("Bins"), say("Cost on train"), say("Cost on validation")],
        rows=list(map(_correction_row, combined)),
        groups=1,
        shown=_CHANGES_SHOWN,
        note=say("A negative cost is a gain."),
    )
    yield table
    if len(combined) < len(changes):
        title = say("The corrections to {model}, merge by merge", model=model)
        yield table.model_copy(
            update={"title": title, "rows": list(map(_correction_row, changes)), "placement": "data"}
        )


def _combine_corrections(run: list[BinCorrection]) -> BinCorrection:
    """Successive corrections as a single one, with their costs summed."""
    summed = {
        "edges": sorted(edge for change in run for edge in change.edges),
        "labels": list(dict.fromkeys(label for change in run for label in change.labels)),
        "train_cost": sum(change.train_cost for change in run),
        "validation_cost": sum(change.validation_cost for change in run),
        "bins_after": run[-1].bins_after,
    }
    return run[0].model_copy(update=summed)


def _correction_row(change: BinCorrection) -> list[Cell]:
    """The table's row for one correction of bins, with its cost in Gini."""
    description = {
        "merged": say("Overlapping bins merged at {edges}", edges=list(map(exact, change.edges)))
        if change.edges
        else say("Overlapping bins merged among {labels}", labels=first_few(change.labels, 3)),
        "expert_bins": say("The expert's bins applied"),
        "spellings": say("Spellings merged"),
        "dropped": say("Dropped as a last resort"),
        "unused": say("The expert's bins are unused, as the factor was not chosen"),
    }[change.action]
    bins = say("{before} to {after}", before=count(change.bins_before), after=count(change.bins_after))
    costs = _gini_points(change.train_cost), _gini_points(change.validation_cost)
    return [change.feature, description, None if change.action == "unused" else bins, *costs]


def _bin_labels(factor: FactorRecord) -> list[Value]:
    if factor.edges is not None:
        return Intervals(np.array(factor.edges), dict(enumerate(factor.special))).labels()
    # A card cannot be applied from a shortened list of categories.
    groups = [say("{names}", names=first_few(group, _LABELS_SHOWN)) for group in factor.groups]
    return [*groups, *CategoryGroups([], tuple(factor.special), np.zeros(0, np.intp)).labels()]


def _card_tables(model: str, record: ScorecardRecord) -> Iterator[Block]:
    """The tables of a scorecard's final logit, and of each bin's points."""
    yield Table(
        title=say("The final logit of {model}", model=model),
        columns=[say("Factor"), say("IV"), say("Coefficient on WoE"), say("p-value"), say("Range of points")],
        rows=[
            [
                factor.name,
                Figure(value=factor.iv, unit=Unit.INDEX),
                number(factor.coefficient),
                None if factor.p_value is None else p_value(factor.p_value),
                number(np.ptp([line.points for line in factor.lines])),
            ]
            for factor in record.factors
        ],
    )
    rows: list[list[Cell]] = [[say("Base points"), None, None, None, None, number(record.base_points)]]
    for factor in record.factors:
        for label, line in zip(_bin_labels(factor), factor.lines, strict=True):
            if line.rows and line.default_rate is not None:
                figures = percent(line.default_rate), number(line.woe), number(line.points)
                shown = figures if line.rows >= FEWEST_PEOPLE else (None, None, None)
                rows.append([factor.name, label, count(line.rows), *shown])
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
