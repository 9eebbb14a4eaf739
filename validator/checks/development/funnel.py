"""What was left out on the way to a model: rows, and features with the reason for each."""

import json
from collections.abc import Iterator, Mapping

from validator.development import DevelopmentRecord, FunnelStage, Removal, RemovalReason, StatementPreparation, StepName
from validator.results import Block, Cell, Figure, Message, Table, Text, Unit, count, exact, first_few, say

_STEP_TITLES: dict[StepName, Message] = {
    "basic": say("Basic filters"),
    "binning": say("Binning"),
    "power": say("IV and Gini"),
    "stability": say("Stability"),
    "stepwise": say("Stepwise selection"),
    "cut": say("Cut by Gini gain"),
    "correction": say("Correction of bins"),
    "short_list": say("Short list"),
    "weights": say("Signs of the weights"),
    "importance": say("Correlation, by importance"),
}
"""What a table calls each step in the selection of features."""
_REMOVAL_REASONS: dict[RemovalReason, tuple[Message, Unit]] = {
    "technical": (say("Excluded by the recipe"), Unit.NUMBER),
    "missing": (say("Too often missing"), Unit.PERCENT),
    "constant": (say("Constant, or nearly so"), Unit.PERCENT),
    "unbinned": (say("The binning solver failed"), Unit.NUMBER),
    "iv": (say("Low IV"), Unit.INDEX),
    "iv_rank": (say("Not among the best by IV"), Unit.COUNT),
    "gini": (say("Low Gini"), Unit.INDEX),
    "gini_rank": (say("Not among the best by Gini"), Unit.COUNT),
    "psi": (say("High PSI"), Unit.INDEX),
    "ks": (say("High KS between samples or periods"), Unit.INDEX),
    "correlation": (say("Correlates with a preferred factor"), Unit.NUMBER),
    "vif": (say("Takes a VIF over the limit"), Unit.NUMBER),
    "p_value": (say("Takes a p-value over the limit"), Unit.P_VALUE),
    "sign": (say("Gives a wrong sign"), Unit.NUMBER),
    "solver": (say("The logit's solver failed"), Unit.NUMBER),
    "outdone": (say("Another factor added more"), Unit.NUMBER),
    "gain": (say("Came after the cut"), Unit.POINTS),
    "overlap": (say("All its bins overlap"), Unit.NUMBER),
    "extreme": (say("A percentile is extreme"), Unit.NUMBER),
    "group": (say("A lower Gini than the best of its group"), Unit.INDEX),
}
"""The wording of each reason for removing a feature, and the unit of its value and limit."""
_EXCLUSION_REASONS = {
    "scope": say("Out of scope"),
    "mandatory": say("No value in {detail}"),
    "identity": say("Breaks {detail}"),
    "no_statement": say("Defaulted, with no sound statement for the right year"),
    "other_year": say("Another year of the borrower was taken"),
}
"""The wording of each reason for excluding rows of financial statements."""
_REMOVALS_SHOWN = 8


def preparation_exhibits(preparation: StatementPreparation) -> Iterator[Block]:
    """The rows excluded, and the gaps filled, in preparing financial statements."""
    yield Text(message=say("Preparing the statements"), role="heading")
    left = preparation.rows
    rows: list[list[Cell]] = [[say("In the data"), None, count(left)]]
    for exclusion in preparation.excluded:
        left -= exclusion.rows
        reason = _EXCLUSION_REASONS[exclusion.reason].given(detail=exclusion.detail or "")
        rows.append([reason, count(exclusion.rows), count(left)])
    yield Table(
        title=say("From the statements to the sample"),
        columns=[say("Reason"), say("Rows excluded"), say("Rows left")],
        rows=rows,
        emphasis=[len(rows) - 1],
    )
    for wording, counts in (
        (say("Gaps filled where an identity implies the value: {counts}."), preparation.filled),
        (say("Ratios with a zero denominator, which count as extreme: {counts}."), preparation.extreme),
    ):
        if listed := [say("{count} in {name}", name=name, count=count(rows)) for name, rows in counts.items() if rows]:
            yield Text(message=wording.given(counts=first_few(listed, 8)))


def funnel_exhibits(model: str, stages: list[FunnelStage]) -> Iterator[Block]:
    """How many candidate features each step removed, and why each one went."""
    removals = [removal for stage in reversed(stages) for removal in stage.removed]
    if not removals:
        yield Text(message=say("No candidate feature was removed."))
        return
    rows: list[list[Cell]] = [[say("Candidates"), None, None, count(stages[0].entered), None]]
    for stage in stages:
        step, left = _STEP_TITLES[stage.step], stage.entered
        for reason in dict.fromkeys(removal.reason for removal in stage.removed):
            names = [removal.feature for removal in stage.removed if removal.reason == reason]
            left -= len(names)
            named = say("{names}", names=first_few(names, 2))
            rows.append([step, _REMOVAL_REASONS[reason][0], count(len(names)), count(left), named])
        if not stage.removed:
            rows.append([step, None, count(0), count(left), None])
    yield Table(
        title=say("The funnel of features of {model}", model=model),
        columns=[say("Step"), say("Reason"), say("Removed"), say("Left"), say("Features")],
        rows=rows,
        groups=1,
    )
    telling = any(removal.value is not None and removal.reason != "constant" for removal in removals)
    yield Table(
        title=say("Each feature that {model} lost, those that got furthest first", model=model),
        columns=[say("Feature"), say("Reason"), say("Value"), say("Limit"), say("Concerns")],
        rows=list(map(_removal_row, removals)),
        shown=_REMOVALS_SHOWN,
        note=say("For the cut, the value is the gain in Gini points at the feature's own step.")
        if any(removal.reason == "gain" for removal in removals)
        else None,
        placement="body" if telling else "data",
    )


def _removal_row(removal: Removal) -> list[Cell]:
    """The table's row for one removed feature: the reason, its value and the limit."""
    wording, unit = _REMOVAL_REASONS[removal.reason]
    edges = () if removal.limit is None else (removal.limit,)
    value = None if removal.value is None else Figure(value=removal.value, unit=unit, edges=edges)
    limit = None if removal.limit is None else Figure(value=removal.limit, unit=unit)
    return [removal.feature, wording, value, limit, removal.other]


def settings_table(model: str, record: DevelopmentRecord) -> Table:
    """The recipe's settings, for `results.json` only."""

    def flatten(values: Mapping[str, object], prefix: str) -> Iterator[list[Cell]]:
        for key, value in values.items():
            if isinstance(value, dict):
                yield from flatten(value, f"{prefix}{key}.")
            elif value is not None and value != []:
                yield [prefix + key, json.dumps(value, ensure_ascii=False)]

    return Table(
        title=say("The settings of {model}", model=model),
        columns=[say("Setting"), say("Value")],
        rows=[["seed", exact(record.seed)], *flatten(record.settings, "")],
        placement="data",
    )
