"""What was left out on the way to a model: rows, and features with the reason for each."""

import json
from collections.abc import Iterator, Mapping, Sequence

from validator.development import DevelopmentRecord, FunnelStage, Preparation, Reason, Removal, StepName
from validator.results import Block, Cell, Figure, Message, Table, Text, Unit, count, exact, first_few, say

_STEPS: dict[StepName, Message] = {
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
_REASONS: dict[Reason, tuple[Message, Unit]] = {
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
_EXCLUSIONS = {
    "scope": say("Out of scope"),
    "mandatory": say("No value in {detail}"),
    "identity": say("Breaks {detail}"),
    "no_statement": say("Defaulted, with no sound statement for the right year"),
    "other_year": say("Another year of the borrower was taken"),
}
_REMOVALS_SHOWN = 8


def preparation(record: Preparation) -> Iterator[Block]:
    yield Text(message=say("Preparing the statements"), role="heading")
    left = record.rows
    rows: list[list[Cell]] = [[say("In the data"), None, count(left)]]
    for one in record.excluded:
        left -= one.rows
        rows.append([_EXCLUSIONS[one.reason].given(detail=one.detail or ""), count(one.rows), count(left)])
    columns = [say("Reason"), say("Rows excluded"), say("Rows left")]
    yield Table(title=say("From the statements to the sample"), columns=[*columns], rows=rows, emphasis=[len(rows) - 1])
    for wording, counts in (
        (say("Gaps filled where an identity implies the value: {counts}."), record.filled),
        (say("Ratios with a zero denominator, which count as extreme: {counts}."), record.extreme),
    ):
        if listed := [say("{count} in {name}", name=name, count=count(rows)) for name, rows in counts.items() if rows]:
            yield Text(message=wording.given(counts=first_few(listed, 8)))


def features(model: str, stages: Sequence[FunnelStage]) -> Iterator[Block]:
    removals = [(stage.step, one) for stage in reversed(stages) for one in stage.removed]
    if not removals:
        yield Text(message=say("No candidate feature was removed."))
        return
    rows: list[list[Cell]] = [[say("Candidates"), None, None, count(stages[0].entered), None]]
    for stage in stages:
        left = stage.entered
        for reason in dict.fromkeys(one.reason for one in stage.removed):
            names = [one.feature for one in stage.removed if one.reason == reason]
            left -= len(names)
            named = say("{names}", names=first_few(names, 2))
            rows.append([_STEPS[stage.step], _REASONS[reason][0], count(len(names)), count(left), named])
        if not stage.removed:
            rows.append([_STEPS[stage.step], None, count(0), count(left), None])
    yield Table(
        title=say("The funnel of features of {model}", model=model),
        columns=[say("Step"), say("Reason"), say("Removed"), say("Left"), say("Features")],
        rows=rows,
        groups=1,
    )
    telling = any(one.value is not None and one.reason != "constant" for _, one in removals)
    yield Table(
        title=say("Each feature that {model} lost, those that got furthest first", model=model),
        columns=[say("Feature"), say("Reason"), say("Value"), say("Limit"), say("Concerns")],
        rows=[_removal(one) for _, one in removals],
        shown=_REMOVALS_SHOWN,
        note=say("For the cut, the value is the gain in Gini points at the feature's own step.")
        if any(one.reason == "gain" for _, one in removals)
        else None,
        placement="body" if telling else "data",
    )


def _removal(one: Removal) -> list[Cell]:
    wording, unit = _REASONS[one.reason]
    edges = () if one.limit is None else (one.limit,)
    value = None if one.value is None else Figure(value=one.value, unit=unit, edges=edges)
    return [one.feature, wording, value, None if one.limit is None else Figure(value=one.limit, unit=unit), one.other]


def settings(model: str, record: DevelopmentRecord) -> Table:
    def flat(values: Mapping[str, object], prefix: str) -> Iterator[list[Cell]]:
        for key, value in values.items():
            if isinstance(value, dict):
                yield from flat(value, f"{prefix}{key}.")
            elif value is not None and value != []:
                yield [prefix + key, json.dumps(value, ensure_ascii=False)]

    return Table(
        title=say("The settings of {model}", model=model),
        columns=[say("Setting"), say("Value")],
        rows=[["seed", exact(record.seed)], *flat(record.settings, "")],
        placement="data",
    )
