"""What has moved between two dossiers: findings, ratings, figures, limits and inputs."""

import math
import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

from validator.results import (
    LEVEL_WORDS,
    RATING_WORDS,
    SAMPLE_TITLES,
    STANDING_WORDS,
    Cell,
    Exhibit,
    Figure,
    Finding,
    Link,
    Measure,
    Message,
    Results,
    Table,
    Text,
    Unit,
    Value,
    count,
    exact,
    lead,
    say,
)
from validator.results.provenance import Changes
from validator.results.review import STATUS_WORDS, Answer, Review

_Fate = Literal["new", "still_open", "closed", "not_cleared"]
_FATES: dict[_Fate, Message] = {
    "new": say("New"),
    "still_open": say("Still open"),
    "not_cleared": say("Not cleared"),
    "closed": say("Closed"),
}
_KEY_FIGURES = {
    "gini": say("Gini"),
    "ece": say("Calibration error"),
    "mean_pd": say("Mean PD"),
    "default_rate": say("Default rate"),
    "score_psi": say("PSI of the score"),
    "approval_rate": say("Approval rate"),
    "profit": say("Profit"),
    "profit_difference": say("Gain on champion"),
    "rows": say("Rows"),
}
_FIGURES_SHOWN = 30
_WORST_FIRST = ["red", "amber", "inconclusive", "green", None]


def compare(old: Results, new: Results) -> Changes:
    """`old.review`, if it is there, says what people had done about the earlier findings."""
    before, after = ({one.id: one for one in results.findings} for results in (old, new))
    fates: dict[str, _Fate] = {name: "still_open" if name in before else "new" for name in after}
    fates |= {
        name: "closed" if _is_cleared(one, new) else "not_cleared" for name, one in before.items() if name not in after
    }
    tally = Counter(fates.values())
    opening = say(
        "Findings since the previous dossier: {new} new, {still_open} still open, {closed} closed and "
        "{not_cleared} not cleared.",
        **{fate: count(tally[fate]) for fate in _FATES},
    )
    tables = [
        (_findings(fates, before, after, old.review), None),
        (_own_findings(old.review), None),
        (_ratings(old, new), say("No rating has moved.")),
        (_figures(old, new), say("No figure has moved.")),
        (_limits(old, new), say("No limit has changed.")),
        (_settings(old, new), None),
    ]
    blocks: list[Exhibit] = [lead(opening)]
    blocks += [Text(message=instead) for table, instead in tables if instead and not table.rows]
    blocks += [table for table, _ in tables if table.rows]
    return Changes(previous=old.fingerprint, previous_created=old.created, findings=fates, blocks=blocks)


def _is_cleared(finding: Finding, new: Results) -> bool:
    """A finding that is merely absent, because its test did not run or could not tell, is not closed."""
    tried = [
        one for one in new.metrics if (one.check, one.limit, one.model) == (finding.check, finding.limit, finding.model)
    ]
    again = [one for one in tried if one.item in finding.items] or [one for one in tried if not one.screening] or tried
    return bool(again) and all(one.rating == "green" for one in again)


def _findings(
    fates: dict[str, _Fate], before: dict[str, Finding], after: dict[str, Finding], review: Review | None
) -> Table:
    rows: list[list[Cell]] = []
    for fate, word in _FATES.items():
        for name in (name for name in fates if fates[name] == fate):
            finding = after.get(name) or before[name]
            ratings = [RATING_WORDS[side[name].rating] if name in side else None for side in (before, after)]
            answer = review.findings.get(name) if review and name in before else None
            rows.append([word, finding.title, finding.model, *ratings, _left_as(answer), Link(check=finding.check)])
    return Table(
        title=say("Findings, then and now"),
        columns=[
            say("State"),
            say("Finding"),
            say("Model"),
            say("Then"),
            say("Now"),
            say("Previous review"),
            say("Check"),
        ],
        rows=rows,
        groups=1,
        note=say(
            "A finding is closed when its test is now green, and not cleared when it is inconclusive or did not run."
        ),
    )


def _left_as(answer: Answer | None) -> Message | None:
    if answer is None or answer.is_blank:
        return None
    if answer.waiver:
        return say("Waived until {day}", day=answer.waiver.expires.isoformat())
    status = STATUS_WORDS[answer.status]
    return say("{status}, due {day}", status=status, day=answer.due.isoformat()) if answer.due else status


def _own_findings(review: Review | None) -> Table:
    raised = review.own_findings.values() if review else ()
    return Table(
        title=say("Findings that the previous review raised and left open"),
        columns=[say("Finding"), say("Owner"), say("Previous review")],
        rows=[[one.title, one.owner, _left_as(one)] for one in raised if one.status != "closed"],
        note=say("No check can retest these: they are for the reviewer to follow up."),
    )


def _ratings(old: Results, new: Results) -> Table:
    def standings(results: Results) -> dict[str, tuple[Cell, Message]]:
        overall: dict[str, tuple[Cell, Message]] = {
            f"model {one.name}": (
                say("Overall, {model}", model=one.name),
                say("{level} (incomplete)", level=LEVEL_WORDS[one.level]) if one.incomplete else LEVEL_WORDS[one.level],
            )
            for one in results.models
        }
        return overall | {one.id: (Link(check=one.id), STANDING_WORDS[one.standing]) for one in results.checks}

    before, after = standings(old), standings(new)
    rows: list[list[Cell]] = []
    for key, (subject, _) in (after | before | after).items():
        then, now = (side[key][1] if key in side else say("Absent") for side in (before, after))
        if then != now:
            rows.append([subject, then, now])
    return Table(title=say("Ratings that moved"), columns=[say("Subject"), say("Then"), say("Now")], rows=rows)


def _figures(old: Results, new: Results) -> Table:
    before = {one.key: one for one in old.metrics}
    moved = [(then, now) for now in new.metrics if (then := before.get(now.key)) and _has_moved(then, now)]

    def is_key(measure: Measure) -> bool:
        return measure.metric in _KEY_FIGURES and measure.item is None and measure.sample != "train"

    def weight(pair: tuple[Measure, Measure]) -> tuple[bool, bool, int, int]:
        then, now = pair
        order = list(_KEY_FIGURES).index(now.metric) if is_key(now) else 0
        return not is_key(now), then.rating == now.rating, order, _WORST_FIRST.index(now.rating)

    moved.sort(key=weight)
    telling = sum(is_key(now) or then.rating != now.rating for then, now in moved)
    return Table(
        title=say("Figures that moved"),
        columns=[say("Figure"), say("Model"), say("Sample"), say("Then"), say("Now"), say("Change")],
        rows=[
            [
                _figure_name(now),
                now.model,
                SAMPLE_TITLES.get(now.sample or "", now.sample),
                *(one.bare().model_copy(update={"rating": one.rating}) for one in (then, now)),
                _change(then, now),
            ]
            for then, now in moved
        ],
        shown=min(telling or len(moved), _FIGURES_SHOWN),
        note=say("The key figures come first, then those whose rating moved. A change is not tested for significance."),
    )


def _has_moved(then: Measure, now: Measure) -> bool:
    if then.value is None or now.value is None:
        return (then.value, then.rating) != (now.value, now.rating)
    return then.rating != now.rating or not math.isclose(then.value, now.value, rel_tol=1e-9, abs_tol=1e-12)


def _figure_name(measure: Measure) -> Value:
    name = _KEY_FIGURES.get(measure.metric, measure.metric)
    return name if measure.item is None else say("{figure}: {item}", figure=name, item=measure.item)


def _change(then: Measure, now: Measure) -> Cell:
    if then.value is None or now.value is None:
        return None
    if now.unit in (Unit.PERCENT, Unit.POINTS):
        return say("{change} points", change=Figure(value=now.value - then.value, unit=Unit.POINTS, signed=True))
    return Figure(value=now.value - then.value, unit=Unit.INDEX if now.unit is Unit.P_VALUE else now.unit, signed=True)


def _limits(old: Results, new: Results) -> Table:
    then, now = (tomllib.loads(one.provenance.policy) if one.provenance else {} for one in (old, new))
    rows = [row for row in _changed(then, now) if not str(row[0]).endswith((".title", ".source"))]
    return Table(title=say("Limits that changed"), columns=[say("Policy key"), say("Then"), say("Now")], rows=rows)


def _settings(old: Results, new: Results) -> Table:
    def described(results: Results) -> dict[str, Any]:
        if results.provenance is None:
            return {}
        hashes = {one.key: (one.sha256 or one.name)[:16] for one in results.provenance.inputs}
        return tomllib.loads(results.provenance.spec) | {"sha256": hashes}

    rows = list(_changed(described(old), described(new)))
    columns: list[Value] = [say("Spec key"), say("Then"), say("Now")]
    return Table(title=say("Settings and inputs that changed"), columns=columns, rows=rows, shown=_FIGURES_SHOWN)


def _changed(then: Any, now: Any, key: str = "") -> Iterator[list[Cell]]:
    if isinstance(then, dict) or isinstance(now, dict):
        before, after = (side if isinstance(side, dict) else {} for side in (then, now))
        for name in before | after:
            yield from _changed(before.get(name), after.get(name), f"{key}.{name}".lstrip("."))
    elif then != now:
        yield [key, _setting(then), _setting(now)]


def _setting(value: Any) -> Value:
    if value is None:
        return say("not set")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return exact(value)
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
