"""Puts documents into a dossier's folder, without losing anything that a person has written or signed."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from validator.errors import InputError
from validator.folder import staged
from validator.governance.manifest import Manifest, read_manifest
from validator.governance.signatures import is_signed
from validator.governance.stored import MANIFEST, PDF, RESULTS, REVIEW
from validator.results import Results


class Written(NamedTuple):
    """The files that were written, and what the user should be told."""

    paths: list[Path]
    notes: list[str]
    """For the user: what could not be written, what was set aside, and what in the review needs attention."""


def refuse_signed(directory: Path) -> None:
    """Raise if the folder's PDF is signed."""
    if is_signed(directory):
        raise InputError(f"{directory / PDF} is signed, so its folder is never written to. Choose another with -o.")


def file_dossier(
    directory: Path,
    results: Results,
    fingerprint: str,
    contents: Mapping[str, bytes],
    language: str,
    documents: Collection[str],
) -> Written:
    """Write `contents`, the review if there is none yet, and the manifest: all of them or, on any failure, none.

    `documents` names every file that a run may write, whether or not this one does.
    """
    assert results.review is not None
    refuse_signed(directory)
    before = None
    with suppress(InputError):
        before = read_manifest(directory)
    if before and results.changes and before.fingerprint == results.changes.previous:
        raise InputError(f"{directory} holds the previous dossier, which would be lost. Choose another with -o.")
    basis = {RESULTS: contents[RESULTS], REVIEW: results.review.source}
    is_draft = results.review.decision_on(fingerprint) is None
    manifest = Manifest(fingerprint=fingerprint, language=language, draft=is_draft, files={}).with_files(basis)
    superseded = dict(_superseded(directory, before, manifest, contents, documents))
    kept = {name: digest for name, digest in (before.files if before else {}).items() if name not in superseded}
    kept = {name: digest for name, digest in kept.items() if name in documents and (directory / name).is_file()}
    with staged(directory) as stage:
        renamed = {name: stage.set_aside(name) for name in superseded}
        paths = [stage.add(name, content) for name, content in contents.items()]
        if not os.path.lexists(directory / REVIEW):
            paths.append(stage.add(REVIEW, results.review.source))
        manifest = manifest.model_copy(update={"files": kept | manifest.files}).with_files(contents)
        paths.append(stage.add(MANIFEST, manifest.encoded()))
    return Written(
        paths, [f"{name} {superseded[name]}, so it was renamed to {to}." for name, to in renamed.items() if to]
    )


def _superseded(
    directory: Path, before: Manifest | None, now: Manifest, written: Collection[str], documents: Collection[str]
) -> Iterator[tuple[str, str]]:
    """The files to set aside, each with the reason: those that would mislead if left, or be missed if replaced."""
    listed, edited = (before.files, before.changed_files(directory)) if before else ({}, [])
    was_final = bool(before and not before.draft and before.fingerprint != now.fingerprint)
    same_basis = bool(before and before.language == now.language and now.files.items() <= listed.items())
    for name in documents:
        if was_final:
            yield name, "belongs to a final dossier on other results"
        elif name in edited:
            yield name, "was edited after it was written"
        elif name not in written and not (same_basis and name in listed):
            yield name, "belongs to an earlier edition"
        elif name not in listed and name.endswith((".docx", ".xlsx")):
            yield name, "may hold someone's edits"
    if was_final:
        yield RESULTS, "belongs to a final dossier on other results"
    if before is None:
        yield MANIFEST, "is not a dossier's manifest"
