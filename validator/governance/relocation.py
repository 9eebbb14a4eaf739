"""Finds a stored dossier's inputs again, wherever they now lie."""

import glob
import tomllib
from collections.abc import Collection, Sequence
from itertools import chain
from pathlib import Path

from validator.errors import Problems
from validator.governance.provenance import hash_input
from validator.results.provenance import Input, Provenance
from validator.settings import parse_section, with_paths
from validator.spec import Spec


def refuse_missing_inputs(
    provenance: Provenance, places: Sequence[Path], check_ids: Collection[str], has_data: bool, has_spec: bool
) -> None:
    """Raise for each input that no folder can supply and that the user has not given."""
    problems = Problems()
    problems.add(*(f"{place}: there is no such file or folder." for place in places if not place.exists()))
    for source in provenance.inputs:
        if source.kind == "check" and source.key not in check_ids:
            problems.add(
                f"The dossier has the bank's own check {source.key}. Name its file with --checks {source.name}."
            )
        elif source.kind == "table" and not has_data:
            problems.add("The dossier was made from a table in memory. In Python, call reproduce(folder, data=table).")
    if provenance.withheld and not has_spec:
        problems.add(f"The dossier does not record {', '.join(provenance.withheld)}. Give the original with --spec.")
    problems.raise_if_any()


def relocated_spec(provenance: Provenance, places: Sequence[Path], deep: bool, scratch: Path) -> Spec:
    """The recorded spec, pointing to where its files now lie. It can name no file outside `places`."""
    problems = Problems()
    recorded = {source.key: source for source in provenance.inputs}

    def relocate(key: str, _: Path) -> Path | None:
        if key == "policy":
            (scratch / recorded[key].name).write_bytes((provenance.own_policy or "").encode())
            return scratch / recorded[key].name
        found = _find_input(recorded[key], places, deep)
        if found is None:
            where = ", ".join(map(str, places))
            problems.add(f"{recorded[key].name} ({key}) is not in {where}. Name its folder with --inputs.")
        return found

    spec = parse_section(Spec, tomllib.loads(provenance.spec), "the recorded spec", problems)
    spec = with_paths(spec, relocate)
    problems.raise_if_any()
    return spec


def _find_input(wanted: Input, places: Sequence[Path], deep: bool) -> Path | None:
    """The file or folder with the input's name and hash, or else the first with its name."""
    if wanted.name in ("", ".", ".."):
        return None
    near = (place if place.name == wanted.name else place / wanted.name for place in places)
    far = (path for place in places if deep for path in sorted(place.rglob(glob.escape(wanted.name))))
    first = None
    for path in chain(near, far):
        if path.is_dir() if wanted.kind == "folder" else path.is_file():
            if hash_input(wanted.key, path).sha256 == wanted.sha256:
                return path
            first = first or path
    return first
