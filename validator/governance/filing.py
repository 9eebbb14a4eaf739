"""Puts documents into a dossier's folder, without losing anything that a person has written or signed."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from validator.errors import InputError
from validator.folder import EDITED, NOT_OURS, staged
from validator.governance.manifest import Manifest, read_manifest
from validator.governance.review import draft_review, read_review
from validator.governance.signatures import is_signed
from validator.governance.stored import MANIFEST, PDF, RESULTS, REVIEW, read
from validator.results import Results
from validator.results.review import Review


class Written(NamedTuple):
    """The files that were written, and what the user should be told."""

    paths: list[Path]
    notes: list[str]
    """For the user: what could not be written, what was set aside, and what in the review needs attention."""


def refuse_signed(directory: Path) -> None:
    """Raise if the folder's PDF is signed."""
    if is_signed(directory):
        raise InputError(f"{directory / PDF} is signed, so its folder is never written to. Choose another with -o.")


def choose_review(directory: Path, results: Results, fingerprint: str) -> Review:
    """The review to print: the folder's own, or the one that the results bring, or else a fresh draft.

    If people have written in both, and they differ, it raises.
    """
    draft, own, brought = draft_review(results, fingerprint), read_review(directory), results.review
    if own is None or brought is None:
        return own or brought or draft
    if brought.source in (own.source, draft.source):
        return own
    if own.source == draft.source:
        return brought
    raise InputError(
        f"{directory / REVIEW} differs from the {REVIEW} of the dossier that is being rendered. "
        f"To print that dossier's, move this one away. To print this one, run `validator render` on {directory}."
    )


def check_review_left_behind(source: Path, directory: Path, results: Results) -> list[str]:
    """Warn where a dossier with no review is rendered into another folder, whose own review is then printed.

    That review may have been written there, or have come from `source` and been withdrawn since. Nothing shows which,
    so it raises if the folder would stay final.
    """
    own, before = read_review(directory), None
    with suppress(InputError):
        before = read_manifest(directory)
    if own is None or directory.samefile(source):
        return []
    draft = draft_review(results, fingerprint := results.fingerprint).source
    if own.source == draft or (results.review and results.review.source != draft):
        return []
    if before and not before.draft and own.decision_on(fingerprint):
        raise InputError(
            f"{directory} is final, but {source} has no opinion. If it was withdrawn, choose another folder with -o, "
            f"or empty the decision in {directory / REVIEW}. If it stands, run `validator render` on {directory}."
        )
    if before and before.files.get(REVIEW) == sha256(draft).hexdigest():  # It was a draft there, and edited since.
        return []
    return [f"{directory / REVIEW} is kept and printed, though {source} has no such review."]


def file_dossier(
    directory: Path,
    results: Results,
    fingerprint: str,
    contents: Mapping[str, bytes],
    language: str,
    documents: Collection[str],
) -> Written:
    """Write `contents`, the review if it is not there yet, and the manifest: all of them or, on any failure, none.

    `documents` names every file that a run may write, whether or not this one does. Call it within `locked`.
    """
    assert results.review is not None
    refuse_signed(directory)
    before = None
    with suppress(InputError):
        before = read_manifest(directory)
    basis = {RESULTS: contents[RESULTS], REVIEW: results.review.source}
    is_draft = results.review.decision_on(fingerprint) is None
    opinion = _digest_of_opinion(results.review)
    manifest = Manifest(fingerprint=fingerprint, language=language, draft=is_draft, opinion=opinion, files={})
    manifest = manifest.with_files(basis)
    if before:
        _refuse_loss(directory, before, manifest, results)
    listed = before.files if before else {}
    superseded = dict(_superseded(directory, before, manifest, contents, documents))
    kept = {name: listed[name] for name in documents if name in listed and name not in superseded}
    kept = {name: digest for name, digest in kept.items() if (directory / name).is_file()}
    manifest = manifest.model_copy(update={"files": kept | manifest.files}).with_files(contents)
    with staged(directory) as stage:
        for name, reason in superseded.items():
            stage.set_aside(name, reason)
        paths = [stage.add(name, content, listed.get(name)) for name, content in contents.items()]
        # An untouched draft gives way. A review that someone saved during the rendering stays as they left it.
        draft = draft_review(results, fingerprint).source
        if not os.path.lexists(directory / REVIEW) or read(directory / REVIEW) == draft != basis[REVIEW]:
            paths.append(stage.replace(REVIEW, basis[REVIEW]))
        paths.append((stage.replace if before else stage.add)(MANIFEST, manifest.encoded()))
    return Written(paths, stage.notes)


def _digest_of_opinion(review: Review) -> str | None:
    """The hash of who decided what and when, which a mended sentence leaves alone; None for a blank review."""
    head = review.opinion.model_dump_json(include={"decision", "by", "date"})
    return None if review.is_blank else sha256(head.encode()).hexdigest()


def _refuse_loss(directory: Path, before: Manifest, now: Manifest, results: Results) -> None:
    """Raise if the folder holds the dossier that these results compare with, or a final one that lost its review."""
    if results.changes and before.fingerprint == results.changes.previous:
        raise InputError(f"{directory} holds the previous dossier, which would be lost. Choose another with -o.")
    if not before.draft and now.draft and before.fingerprint == now.fingerprint and not (directory / REVIEW).exists():
        raise InputError(
            f"{directory} holds a final dossier whose {REVIEW} is missing. Restore it: a copy is attached to the PDF. "
            "Or write a draft to another folder, with -o."
        )


def _superseded(
    directory: Path, before: Manifest | None, now: Manifest, written: Collection[str], documents: Collection[str]
) -> Iterator[tuple[str, str]]:
    """The files to set aside, each with the reason: those of a final dossier, and those that would mislead if left."""
    if before and not before.draft and before.fingerprint != now.fingerprint:
        yield from ((name, "belongs to a final dossier on other results") for name in (*documents, RESULTS))
        return
    listed, edited = (before.files, before.changed_files(directory)) if before else ({}, [])
    same_basis = bool(before and before.language == now.language and now.files.items() <= listed.items())
    loses_opinion = before and before.opinion != now.opinion and listed.get(REVIEW) != now.files[REVIEW]
    for name in documents:
        if before and not before.draft and (now.draft or loses_opinion):
            yield name, "belongs to a final dossier whose opinion is no longer in the review"
        elif loses_opinion and now.opinion is None:
            yield name, "holds answers or comments that are no longer in the review"
        elif name in written:
            continue
        elif name not in listed:
            yield name, NOT_OURS
        elif name in edited:
            yield name, EDITED
        elif not same_basis:
            yield name, "belongs to an earlier edition"
