"""Finds a dossier's inputs again, and names what differs between two runs."""

import glob
import math
import tomllib
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from validator.errors import Problems
from validator.governance.provenance import hashed
from validator.language import Language
from validator.results import CheckResult, Measure, Results, Text
from validator.results.provenance import Input, Provenance
from validator.settings import parse, with_paths
from validator.spec import Spec

_TOLERANCE = {"rel_tol": 1e-9, "abs_tol": 1e-12}
"""Another processor may add in another order."""
_PAGES = {"title", "synthetic", "confidence", "currency", "control", "models", "summary", "sign_off", "scope"}
_PAGES |= {"limits", "cross_reference"}


def refuse_lacking(
    provenance: Provenance, places: Sequence[Path], check_ids: Collection[str], has_data: bool, has_spec: bool
) -> None:
    """What no folder can supply, and the user has not."""
    problems = Problems()
    problems.add(*(f"{place}: there is no such file or folder." for place in places if not place.exists()))
    for one in provenance.inputs:
        if one.kind == "check" and one.key not in check_ids:
            problems.add(f"The dossier has the bank's own check {one.key}. Name its file with --checks {one.name}.")
        elif one.kind == "table" and not has_data:
            problems.add("The dossier was made from a table in memory. In Python, call reproduce(folder, data=table).")
    if provenance.withheld and not has_spec:
        problems.add(f"The dossier does not record {', '.join(provenance.withheld)}. Give the original with --spec.")
    problems.raise_if_any()


def relocated_spec(provenance: Provenance, places: Sequence[Path], deep: bool, scratch: Path) -> Spec:
    """The recorded spec, pointing to where its files now lie. It can name no file outside `places`."""
    problems = Problems()
    recorded = {one.key: one for one in provenance.inputs}

    def moved(key: str, _: Path) -> Path | None:
        if key == "policy":
            (scratch / recorded[key].name).write_bytes((provenance.own_policy or "").encode())
            return scratch / recorded[key].name
        found = _located(recorded[key], places, deep)
        if found is None:
            where = ", ".join(map(str, places))
            problems.add(f"{recorded[key].name} ({key}) is not in {where}. Name its folder with --inputs.")
        return found

    spec = parse(Spec, tomllib.loads(provenance.spec), "the recorded spec", problems)
    spec = with_paths(spec, moved)
    problems.raise_if_any()
    return spec


def _located(wanted: Input, places: Sequence[Path], deep: bool) -> Path | None:
    """Of the files with its name, the one with its hash, or else the first."""
    if wanted.name in ("", ".", ".."):
        return None
    near = (place if place.name == wanted.name else place / wanted.name for place in places)
    far = (path for place in places if deep for path in sorted(place.rglob(glob.escape(wanted.name))))
    first = None
    for path in chain(near, far):
        if path.is_dir() if wanted.kind == "folder" else path.is_file():
            if hashed(wanted.key, path).sha256 == wanted.sha256:
                return path
            first = first or path
    return first


def differences(recorded: Results, again: Results) -> Iterator[str]:
    if recorded.provenance and again.provenance:
        yield from _inputs(recorded.provenance, again.provenance)
    named = set()
    before, after = ({_name(one): one for one in results.metrics} for results in (recorded, again))
    for name in before | after:
        for difference in _compared(_dumped(before.get(name)), _dumped(after.get(name)), name):
            named.add((before | after)[name].check)
            yield difference
    findings = [{one.id: one for one in results.findings} for results in (recorded, again)]
    for name in findings[0] | findings[1]:
        old, new = (side.get(name) for side in findings)
        if not (old and new and old.rating == new.rating):
            yield from _compared(old and old.rating, new and new.rating, f"finding {name}")
        elif old.check not in named:
            yield from _compared(_dumped(old), _dumped(new), f"finding {name}")
    checks = [{one.id: one for one in results.checks} for results in (recorded, again)]
    for name in checks[0] | checks[1]:
        # A figure that has been named is not named again in each sentence and table that quotes it.
        yield from _check(checks[0].get(name), checks[1].get(name), name, in_full=name not in named)
    if not named:
        then, now = (results.model_dump(mode="json", include=_PAGES) for results in (recorded, again))
        yield from _compared(then, now, "results")


def _inputs(recorded: Provenance, again: Provenance) -> Iterator[str]:
    before, after = ({one.key: one for one in side.inputs} for side in (recorded, again))
    for key, one in (after | before).items():
        if before.get(key) != after.get(key):
            yield f"input {key}: {one.name or 'the table'} is not what the dossier was made from."
    for name in ("spec", "policy"):
        yield from _compared(tomllib.loads(getattr(recorded, name)), tomllib.loads(getattr(again, name)), name)


def _check(old: CheckResult | None, new: CheckResult | None, name: str, *, in_full: bool) -> Iterator[str]:
    if not (old and new and old.standing == new.standing):
        yield from _compared(old and old.standing, new and new.standing, f"check {name}")
    elif in_full:
        then, now = (one.model_dump(mode="json", exclude={"blocks", "method"}) for one in (old, new))
        yield from _compared(then, now, f"check {name}")
        yield from _compared(len(old.blocks), len(new.blocks), f"check {name}: number of exhibits")
        for at, (first, second) in enumerate(zip(old.blocks, new.blocks, strict=False), 1):
            title = f"paragraph {at}" if isinstance(second, Text) else repr(Language().text(second.title))
            yield from _compared(_dumped(first), _dumped(second), f"check {name}, {title}")


def _name(measure: Measure) -> str:
    parts = (f"{part} {value}" for part in ("model", "sample", "item") if (value := getattr(measure, part)) is not None)
    return ", ".join([f"{measure.check}: {measure.metric}", *parts])


def _dumped(record: Any) -> Any:
    return record and record.model_dump(mode="json", exclude_defaults=True)


def _compared(old: Any, new: Any, place: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _compared(old.get(key), new.get(key), f"{place}, {key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, (first, second) in enumerate(zip(old, new, strict=True), 1):
            yield from _compared(first, second, f"{place} {at}")
    elif not (math.isclose(old, new, **_TOLERANCE) if type(old) is type(new) is float else old == new):
        yield f"{place}: recorded {_shown(old)}, now {_shown(new)}."


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return _shown(value["value"]) if "value" in value else "present"
    if isinstance(value, list):
        return f"{len(value)} entries"
    return "absent" if value is None else f"{value:.12g}" if isinstance(value, float) else f"{value!r:.80}"


def other_software(recorded: Results, again: Results) -> Iterator[str]:
    """Versions are the rows of the manifest that a plain name heads."""
    before, after = (
        {row[0]: row[1] for row in results.manifest.rows if isinstance(row[0], str)} for results in (recorded, again)
    )
    for name, version in before.items():
        if after.get(name, version) != version:
            yield f"The dossier was made with {name} {version}, and this is {after[name]}."
