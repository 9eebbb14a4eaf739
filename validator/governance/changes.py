"""What has moved between two dossiers: findings, ratings, figures, limits and inputs."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

from validator.governance.provenance import comparable_specs
from validator.policy import built_in_policy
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
    caveat,
    count,
    exact,
    lead,
    say,
)
from validator.results.provenance import Changes
from validator.results.review import STATUS_WORDS, Answer, Review

_FindingState = Literal["new", "still_open", "closed", "not_cleared"]
"""What became of a finding between two dossiers. `not_cleared` is one that is gone without a green retest."""
_STATE_WORDS: dict[_FindingState, Message] = {
    "new": say("New"),
    "still_open": say("Still open"),
    "not_cleared": say("Not cleared"),
    "closed": say("Closed"),
}
"""The printed word for what became of a finding, in the order of the table."""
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
"""The metrics that lead the table of figures that moved, in order, with their titles."""
_FIGURES_SHOWN = 30
"""The most rows printed in the tables of figures and of settings that changed."""
_WORST_FIRST = ["red", "amber", "inconclusive", "green", None]
"""The ratings in falling order of gravity, and last no rating."""
_NOT_SET = say("not set")
_SQL_KEY = re.compile(r"data\.(derived|exclusions|rules)\.")
"""A pattern for the spec's keys that hold SQL."""
_DESCRIBING_KEYS = (".title", ".source", ".set_by_bank", ".red_for_symptoms")
"""The ends of the policy's keys that say what a limit is or who set it, and so are not listed as changes."""


def compare_dossiers(old: Results, new: Results) -> Changes:
    """What has moved from the old results to the new. The old review, if any, says what was done about each finding."""
    before, after = ({finding.id: finding for finding in results.findings} for results in (old, new))
    states: dict[str, _FindingState] = {name: "still_open" if name in before else "new" for name in after}
    states |= {
        name: "closed" if _is_cleared(finding, new) else "not_cleared"
        for name, finding in before.items()
        if name not in after
    }
    tally = Counter(states.values())
    opening = say(
        "Findings since the previous dossier: {new} new, {still_open} still open, {closed} closed and "
        "{not_cleared} not cleared.",
        **{state: count(tally[state]) for state in _STATE_WORDS},
    )
    tables = [
        (_findings_table(states, before, after, old.review), None),
        (_own_findings_table(old.review), None),
        (_ratings_table(old, new), say("No rating has moved.")),
        (_figures_table(old, new), say("No figure has moved.")),
        (_limits_table(old, new), say("No limit has changed.")),
        (_settings_table(old, new), None),
    ]
    blocks: list[Exhibit] = [lead(opening)]
    if old.review and old.review.is_edited:
        edited = say("The previous review was edited after its dossier was written, and is given as it now stands.")
        blocks.append(caveat(edited))
    blocks += [Text(message=instead) for table, instead in tables if instead and not table.rows]
    blocks += [table for table, _ in tables if table.rows]
    return Changes(previous=old.fingerprint, previous_created=old.created, findings=states, blocks=blocks)


def _is_cleared(finding: Finding, new: Results) -> bool:
    """Whether the finding's test is now green. One that did not run or could not tell has not cleared it."""
    rated = [
        measure
        for measure in new.metrics
        if (measure.check, measure.limit, measure.model) == (finding.check, finding.limit, finding.model)
    ]
    again = (
        [measure for measure in rated if measure.item in finding.items]
        or [measure for measure in rated if not measure.screening]
        or rated
    )
    return bool(again) and all(measure.rating == "green" for measure in again)


def _findings_table(
    states: dict[str, _FindingState], before: dict[str, Finding], after: dict[str, Finding], review: Review | None
) -> Table:
    """The table of every finding of either dossier, with what became of it."""
    rows: list[list[Cell]] = []
    for state, word in _STATE_WORDS.items():
        for name in (name for name in states if states[name] == state):
            finding = after.get(name) or before[name]
            ratings = [RATING_WORDS[side[name].rating] if name in side else None for side in (before, after)]
            answer = review.findings.get(name) if review and name in before else None
            rows.append(
                [word, finding.title, finding.model, *ratings, _answer_in_brief(answer), Link(check=finding.check)]
            )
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


def _answer_in_brief(answer: Answer | None) -> Message | None:
    """The previous review's answer to a finding, as its waiver or its status and due date."""
    if answer is None or answer.is_blank:
        return None
    if answer.waiver:
        return say("Waived until {day}", day=answer.waiver.expires.isoformat())
    status = STATUS_WORDS[answer.status]
    return say("{status}, due {day}", status=status, day=answer.due.isoformat()) if answer.due else status


def _own_findings_table(review: Review | None) -> Table:
    """The table of the findings that the previous reviewer raised and did not close."""
    raised = review.own_findings.values() if review else ()
    return Table(
        title=say("Findings that the previous review raised and left open"),
        columns=[say("Finding"), say("Owner"), say("Previous review")],
        rows=[
            [finding.title, finding.owner, _answer_in_brief(finding)]
            for finding in raised
            if finding.status != "closed"
        ],
        note=say("No check can retest these: they are for the reviewer to follow up."),
    )


def _ratings_table(old: Results, new: Results) -> Table:
    """The table of the models and checks whose rating differs between the two dossiers."""

    def standings(results: Results) -> dict[str, tuple[Cell, Message]]:
        overall: dict[str, tuple[Cell, Message]] = {
            f"model {model.name}": (
                say("Overall, {model}", model=model.name),
                say("{level} (incomplete)", level=LEVEL_WORDS[model.level])
                if model.incomplete
                else LEVEL_WORDS[model.level],
            )
            for model in results.models
        }
        return overall | {check.id: (Link(check=check.id), STANDING_WORDS[check.standing]) for check in results.checks}

    before, after = standings(old), standings(new)
    rows: list[list[Cell]] = []
    for key, (subject, _) in (after | before | after).items():
        then, now = (side[key][1] if key in side else say("Absent") for side in (before, after))
        if then != now:
            rows.append([subject, then, now])
    return Table(title=say("Ratings that moved"), columns=[say("Subject"), say("Then"), say("Now")], rows=rows)


def _figures_table(old: Results, new: Results) -> Table:
    """The table of the figures that differ between the two dossiers, the key ones first."""
    before = {measure.key: measure for measure in old.metrics}
    moved = [(then, now) for now in new.metrics if (then := before.get(now.key)) and _has_moved(then, now)]

    def is_key(measure: Measure) -> bool:
        return measure.metric in _KEY_FIGURES and measure.item is None and measure.sample != "train"

    def precedence(pair: tuple[Measure, Measure]) -> tuple[bool, bool, int, int]:
        then, now = pair
        order = list(_KEY_FIGURES).index(now.metric) if is_key(now) else 0
        return not is_key(now), then.rating == now.rating, order, _WORST_FIRST.index(now.rating)

    moved.sort(key=precedence)
    telling = sum(is_key(now) or then.rating != now.rating for then, now in moved)
    return Table(
        title=say("Figures that moved"),
        columns=[say("Figure"), say("Model"), say("Sample"), say("Then"), say("Now"), say("Change")],
        rows=[
            [
                _figure_name(now),
                now.model,
                SAMPLE_TITLES.get(now.sample or "", now.sample),
                *(measure.bare().model_copy(update={"rating": measure.rating}) for measure in (then, now)),
                _change_cell(then, now),
            ]
            for then, now in moved
        ],
        shown=min(telling or len(moved), _FIGURES_SHOWN),
        note=say("The key figures come first, then those whose rating moved. A change is not tested for significance."),
    )


def _has_moved(then: Measure, now: Measure) -> bool:
    """Whether a measure's rating has changed, or its value by more than rounding error."""
    if then.value is None or now.value is None:
        return (then.value, then.rating) != (now.value, now.rating)
    return then.rating != now.rating or not math.isclose(then.value, now.value, rel_tol=1e-9, abs_tol=1e-12)


def _figure_name(measure: Measure) -> Value:
    name = _KEY_FIGURES.get(measure.metric, measure.metric)
    return name if measure.item is None else say("{figure}: {item}", figure=name, item=measure.item)


def _change_cell(then: Measure, now: Measure) -> Cell:
    """The new value less the old, in points where it is a percentage."""
    if then.value is None or now.value is None:
        return None
    if now.unit in (Unit.PERCENT, Unit.POINTS):
        return say("{change} points", change=Figure(value=now.value - then.value, unit=Unit.POINTS, signed=True))
    return Figure(value=now.value - then.value, unit=Unit.INDEX if now.unit is Unit.P_VALUE else now.unit, signed=True)


def _limits_table(old: Results, new: Results) -> Table:
    """The table of the policy's keys that differ between the two dossiers."""
    then, now = (tomllib.loads(side.provenance.policy) if side.provenance else {} for side in (old, new))
    # A rule of evidence that a dossier does not record was no key of its policy, and so was not changed.
    then, now = (
        policy | {"evidence": dict(built_in_policy().evidence) | policy.get("evidence", {})} for policy in (then, now)
    )
    rows = [row for row in _changed_keys(then, now) if not str(row[0]).endswith(_DESCRIBING_KEYS)]
    return Table(title=say("Limits that changed"), columns=[say("Policy key"), say("Then"), say("Now")], rows=rows)


def _settings_table(old: Results, new: Results) -> Table:
    """The table of the spec's keys and the inputs' hashes that differ between the two dossiers."""

    def described(results: Results) -> dict[str, Any]:
        if results.provenance is None:
            return {}
        hashes = {source.key: (source.sha256 or source.name)[:16] for source in results.provenance.inputs}
        return tomllib.loads(results.provenance.spec) | {"sha256": hashes}

    then, now = described(old), described(new)
    if old.provenance and new.provenance:
        then |= comparable_specs(old.provenance, new.provenance)[0]
    rows = list(_changed_keys(then, now))
    if old.provenance and not old.provenance.guards_people:
        # Its expressions may name a person, and nothing is at hand to tell by.
        rows = [
            [key, say("an earlier expression") if _SQL_KEY.match(str(key)) and before != _NOT_SET else before, after]
            for key, before, after in rows
        ]
    columns: list[Value] = [say("Spec key"), say("Then"), say("Now")]
    return Table(title=say("Settings and inputs that changed"), columns=columns, rows=rows, shown=_FIGURES_SHOWN)


def _changed_keys(then: Any, now: Any, key: str = "") -> Iterator[list[Cell]]:
    """A row for each dotted key whose value differs between two nested settings, with both values."""
    if isinstance(then, dict) or isinstance(now, dict):
        before, after = (side if isinstance(side, dict) else {} for side in (then, now))
        for name in before | after:
            yield from _changed_keys(before.get(name), after.get(name), f"{key}.{name}".lstrip("."))
    elif then != now:
        yield [key, _setting_in_words(then), _setting_in_words(now)]


def _setting_in_words(value: Any) -> Value:
    if value is None:
        return _NOT_SET
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return exact(value)
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
