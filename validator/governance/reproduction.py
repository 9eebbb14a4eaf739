"""Names what differs between a stored dossier and a new run on its inputs."""

import math
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from validator.governance.provenance import comparable_specs
from validator.language import Language
from validator.results import CheckResult, Measure, Results, Text
from validator.results.provenance import Provenance

_TOLERANCE = {"rel_tol": 1e-9, "abs_tol": 1e-12}
"""By how much two figures may differ, since another processor may add in another order."""
_WIDENED_FOR_SKEW = ("profit_difference", "scenario_profit_difference")
"""The metrics whose interval an earlier release took from resamples alone, however skewed the amounts."""
_FRONT_AND_BACK_PAGES = {"title", "synthetic", "confidence", "currency", "control", "models", "summary", "sign_off"}
"""The fields of the results that are compared beside the checks and findings: cover, summary and so on."""
_FRONT_AND_BACK_PAGES |= {"scope", "chapters", "limits", "cross_reference"}


@dataclass(frozen=True)
class Reproduction:
    """What came of running a dossier's checks again. It is true if nothing differs."""

    figures: int
    """How many named figures were compared."""
    differences: list[str]
    """A sentence for each thing that differs between the stored dossier and the new run."""
    moved_ratings: list[str] | None
    """The ratings, and intervals of a gain, that this release gives otherwise. None if it made the dossier."""
    notes: list[str]
    """What was not compared, and software whose version differs."""

    def __bool__(self) -> bool:
        return not self.differences


def compare_runs(recorded: Results, again: Results) -> Reproduction:
    """Compare everything if the same release made both. Across releases, only inputs and figures must agree."""
    assert recorded.provenance
    assert again.provenance
    same_release = recorded.provenance.source_sha256 == again.provenance.source_sha256
    differences = list(_input_differences(recorded.provenance, again.provenance, same_release=same_release))
    before, after = ({_full_name(measure): measure for measure in side.metrics} for side in (recorded, again))
    fields = None if same_release else {"value", "low", "high"}
    checks_named, widened = set(), []
    stated = {name: measure for name, measure in before.items() if measure.value is not None}
    for name, measure in (before | after if same_release else stated).items():
        found = list(_differences(_as_json(before.get(name), fields), _as_json(after.get(name), fields), name))
        if found and not same_release and _is_only_widened(measure, after.get(name)):
            widened += found
        elif found:
            checks_named.add(measure.check)
            differences += found
    ratings = list(_differences(_ratings(recorded), _ratings(again), ""))
    notes = [
        f"The dossier was made with {name} {version}, and this is {again.settings.software[name]}."
        for name, version in recorded.settings.software.items()
        if again.settings.software.get(name, version) != version
    ]
    if recorded.changes:
        notes.append("The comparison with the previous dossier was not recomputed. `validator diff` does that.")
    if same_release:
        differences += [*ratings, *_page_differences(recorded, again, checks_named)]
        return Reproduction(len(before), differences, None, notes)
    notes.append(
        "Another release of validator made the dossier, so its sentences, tables and charts were not compared."
    )
    if added := len(after.keys() - before.keys()):
        notes.append(f"Figures that this release adds: {added:,}.")
    ratings += widened
    for name in (name for name in before if name in after):
        ratings += _differences(before[name].rating, after[name].rating, f"{name}, rating")
    if differences:  # Other inputs or figures, and not a change of method, may have moved the ratings.
        differences, ratings = differences + ratings, []
    return Reproduction(len(before), differences, ratings, notes)


def _is_only_widened(recorded: Measure, again: Measure | None) -> bool:
    """Whether a gain is the same, with an interval that now allows for skewed amounts and so holds the recorded one."""
    if not again or recorded.metric not in _WIDENED_FOR_SKEW or any(_differences(recorded.value, again.value, "")):
        return False
    lows, highs = [again.low, recorded.low], [recorded.high, again.high]
    return all(
        first is not None and second is not None and (first <= second or math.isclose(first, second, **_TOLERANCE))
        for first, second in (lows, highs)
    )


def _input_differences(recorded: Provenance, again: Provenance, *, same_release: bool) -> Iterator[str]:
    before, after = ({source.key: source for source in side.inputs} for side in (recorded, again))
    for key, source in (after | before).items():
        if before.get(key) != after.get(key):
            yield f"input {key}: {source.name or 'the table'} is not what the dossier was made from."
    yield from _differences(*comparable_specs(recorded, again), "spec")
    if same_release:  # The built-in policy belongs to the release. The bank's own is an input.
        yield from _differences(tomllib.loads(recorded.policy), tomllib.loads(again.policy), "policy")


def _ratings(results: Results) -> dict[str, str]:
    """Every conclusion above the single figure, by what it is of."""
    verdicts = results.sign_off.verdicts if results.sign_off else {}
    return {
        **{f"proposal on {model}": verdict for model, verdict in verdicts.items()},
        **{f"model {model.name}, level": model.level for model in results.models},
        **{f"model {model.name}, validation": "incomplete" for model in results.models if model.incomplete},
        **{f"finding {finding.id}": finding.rating for finding in results.findings},
        **{f"check {check.id}": check.standing for check in results.checks},
    }


def _page_differences(recorded: Results, again: Results, checks_named: set[str]) -> Iterator[str]:
    """Differences in findings, sentences, tables and charts, but not in those of a check whose figures were named."""
    findings, checks = {finding.id: finding for finding in again.findings}, {check.id: check for check in again.checks}
    for finding in recorded.findings:
        if finding.id in findings and finding.check not in checks_named:
            yield from _differences(_as_json(finding), _as_json(findings[finding.id]), f"finding {finding.id}")
    for check in recorded.checks:
        if check.id in checks and check.id not in checks_named:
            yield from _section_differences(check, checks[check.id])
    if not checks_named:
        then, now = (_as_json(side, _FRONT_AND_BACK_PAGES) for side in (recorded, again))
        yield from _differences(then, now, "results")


def _section_differences(old: CheckResult, new: CheckResult) -> Iterator[str]:
    """A sentence for each difference between a check's stored section and its new one."""
    place, fields = f"check {old.id}", set(CheckResult.model_fields) - {"blocks", "method", "state", "rating"}
    yield from _differences(_as_json(old, fields), _as_json(new, fields), place)
    yield from _differences(len(old.blocks), len(new.blocks), f"{place}: number of exhibits")
    for number, (first, second) in enumerate(zip(old.blocks, new.blocks, strict=False), 1):
        title = f"paragraph {number}" if isinstance(second, Text) else repr(Language().text(second.title))
        yield from _differences(_as_json(first), _as_json(second), f"{place}, {title}")


def _full_name(measure: Measure) -> str:
    """A measure's check, metric, model, sample and item, as one name."""
    parts = (f"{part} {value}" for part in ("model", "sample", "item") if (value := getattr(measure, part)) is not None)
    return ", ".join([f"{measure.check}: {measure.metric}", *parts])


def _as_json(record: Any, fields: set[str] | None = None) -> Any:
    """A record, or some of its fields, as JSON data without its defaults; None stays None."""
    return record and record.model_dump(mode="json", include=fields, exclude_defaults=True)


def _differences(old: Any, new: Any, place: str) -> Iterator[str]:
    """A sentence for each place where two nested values differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{place}, {key}" if place else key)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, (first, second) in enumerate(zip(old, new, strict=True), 1):
            yield from _differences(first, second, f"{place} {number}")
    elif not (math.isclose(old, new, **_TOLERANCE) if type(old) is type(new) is float else old == new):
        yield f"{place}: recorded {_in_brief(old)}, now {_in_brief(new)}."


def _in_brief(value: Any) -> str:
    """A value in a few characters, for a sentence on a difference."""
    if isinstance(value, dict):
        return "present" if value.get("value") is None else _in_brief(value["value"])
    if isinstance(value, list):
        return f"{len(value)} entries"
    return "absent" if value is None else f"{value:.12g}" if isinstance(value, float) else f"{value!r:.80}"
