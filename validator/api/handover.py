"""What can be done with a dossier's folder and no data: render it again, sign it, verify it and compare it."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import cast

from validator import render
from validator.api.output import PathLike, as_paths, plan_output, warn_of_notes, write
from validator.errors import InputError, InputWarning, did_you_mean
from validator.folder import locked, staged
from validator.governance.changes import compare_dossiers
from validator.governance.filing import Written, check_review_left_behind
from validator.governance.manifest import Manifest, read_manifest
from validator.governance.review import read_review
from validator.governance.stored import MANIFEST, PDF, RESULTS, REVIEW, read, read_results, report_as_damaged
from validator.governance.verification import Verification, verify_folder
from validator.language import Language, PrintedLanguage
from validator.results import Results
from validator.results.provenance import Changes
from validator.results.review import DECISION_WORDS, SIGNER_WORDS, Decision, as_keyword


def read_with_review(directory: Path) -> Results:
    """A folder's results and review. Results that are not as its manifest says are refused."""
    results = read_results(directory)
    manifest = read_manifest(directory)
    edited = manifest.changed_files(directory) if manifest else []
    if manifest and RESULTS in edited:
        change = manifest.describe_change(directory, RESULTS)
        raise InputError(f"{directory / RESULTS} {change} Restore it, or run again.")
    if (review := read_review(directory)) and manifest:
        review = review.model_copy(update={"is_edited": REVIEW in edited})
    return results.model_copy(update={"review": review})


def read_previous(directory: Path) -> Results:
    """A dossier to compare with. One that has lost its review is refused, as the findings left open would go too."""
    results, manifest = read_with_review(directory), read_manifest(directory)
    if results.review is None and manifest and (manifest.opinion or not manifest.draft):
        raise InputError(
            f"{directory} was reviewed, but its {REVIEW} is missing. Restore it from the PDF's attachments."
        )
    return results


def rerender(
    directory: PathLike,
    formats: str | Iterable[str] | None = None,
    *,
    output: PathLike | None = None,
    language: str | None = None,
    brand: PathLike | None = None,
) -> list[Path]:
    """Write the documents again from `results.json` and the review file, and return their paths.

    The formats, the language and the look stay as they were unless given. `output` is another folder to write to.
    """
    return warn_of_notes(render_folder(Path(directory), formats, Path(output) if output else None, language, brand))


def render_folder(
    directory: Path,
    formats: str | Iterable[str] | None,
    output: Path | None,
    language: str | None,
    brand: PathLike | None,
    progress: Callable[[str], None] = lambda step: None,
) -> Written:
    """Write a folder's documents again, as `rerender` does, but return the notes and issue no warnings."""
    with _locked_if_there(output or directory):
        results, manifest = read_with_review(directory), read_manifest(directory)
        as_before = [name for name, file in render.DOCUMENTS.items() if manifest and file in manifest.files]
        chosen = (as_before or None) if formats is None else formats
        plan = plan_output(output or directory, chosen, language or (manifest.language if manifest else "en"), brand)
        with report_as_damaged(directory):
            notes = check_review_left_behind(directory, plan.directory, results)
            written = write(results, plan, progress)
    if not manifest:
        notes.append(f"{directory} has no {MANIFEST}, so its {RESULTS} could not be checked.")
    if manifest and not manifest.draft and results.review is None:
        notes.append(f"{directory} is final, but its {REVIEW} is missing, so its opinion could not be read.")
    if results.brand.templates and not brand:
        notes.append(f"The pages are laid out by templates that came in {RESULTS}. An empty --brand file drops them.")
    return Written(written.paths, [*notes, *written.notes])


def _locked_if_there(folder: Path) -> AbstractContextManager[None]:
    """The folder's lock, to read it under. A mistyped name should not leave a folder behind."""
    return locked(folder) if folder.is_dir() else nullcontext()


def verify(directory: PathLike, trust: PathLike | Iterable[PathLike] = ()) -> Verification:
    """Check each file against the manifest, and each signature, offline. The outcome is true if nothing is at fault.

    `trust` holds the files of the root certificates. If any is given, the dossier must be signed, and every signer's
    certificate must lead to one of them.
    """
    return verify_folder(Path(directory), render.DOCUMENTS.values(), as_paths(trust))


def sign(
    directory: PathLike, certificate: PathLike, passphrase: str | Callable[[], str], *, role: str, decision: str
) -> Verification:
    """Add a PAdES signature to the PDF, and return the state of the folder with it.

    Args:
        directory: The dossier's folder, which must be intact.
        certificate: The signer's PKCS#12 file.
        passphrase: Of that file, or a function that asks for it once all else is in order.
        role: developer, validator or head_of_risk, which have a line under the opinion; or any other title.
        decision: approve, approve_with_conditions, reject or insufficient_evidence.
    """
    from validator.governance.pades import load_signer, with_signature
    from validator.render.fonts import FILES, lacking

    folder = Path(directory)
    if as_keyword(decision) not in DECISION_WORDS:
        hint = did_you_mean(decision, DECISION_WORDS) or f" Choose from: {', '.join(DECISION_WORDS)}."
        raise InputError(f"'{decision}' is not a decision.{hint}")
    if not role.strip():
        raise InputError(f"Give the signer's role: {', '.join(SIGNER_WORDS)} or any other title.")
    chosen = cast(Decision, as_keyword(decision))
    with _locked_if_there(folder):
        manifest = _manifest_if_signable(folder)
    language = PrintedLanguage(manifest.language)
    role, review = _signers_role(role, language), read_review(folder)
    given = review.decision_on(manifest.fingerprint) if review else None
    if role == "validator" and given not in (None, chosen):
        raise InputError(f"The opinion in {folder / REVIEW} is {given}, so the validator cannot sign as {chosen}.")
    read(Path(certificate))
    signer = load_signer(Path(certificate), passphrase if isinstance(passphrase, str) else passphrase())
    with locked(folder):
        if _manifest_if_signable(folder) != manifest:
            raise InputError(f"{folder} changed while the passphrase was awaited. Read the dossier again, then sign.")
        pdf = with_signature(read(folder / PDF), signer, role, chosen, manifest, language, FILES[400])
        with staged(folder) as stage:
            stage.add(PDF, pdf, manifest.files[PDF])
            stage.replace(MANIFEST, manifest.with_files({PDF: pdf}).encoded())
        state = verify(folder)
    if state.signatures and lacking(name := state.signatures[-1].name):
        note = f"The typeface lacks letters of '{name}', which are boxes on the page. The signature itself has them."
        warnings.warn(note, InputWarning, stacklevel=2)
    return state


def _signers_role(typed: str, language: Language) -> str:
    """The role that has a line under the opinion, given by its key or its printed title; or else the title as typed."""
    for role, title in SIGNER_WORDS.items():
        if as_keyword(typed) in map(as_keyword, (role, Language().text(title), language.text(title))):
            return role
    return typed.strip()


def _manifest_if_signable(folder: Path) -> Manifest:
    """The folder's manifest. Raises unless the folder is intact and has a PDF to sign."""
    state = verify(folder)
    if state.faults:
        is_unrendered = len(state.faults) == 1 and state.faults[0].startswith(REVIEW) and not state.signatures
        advice = " Run `validator render` first, so that the PDF shows it." if is_unrendered else ""
        raise InputError(*(f"{folder} cannot be signed: {fault}{advice}" for fault in state.faults))
    manifest = read_manifest(folder)
    if manifest is None or PDF not in manifest.files:
        raise InputError(f"{folder} has no {PDF} to sign. Run `validator render` on it with --format html,pdf.")
    return manifest


def diff(old: PathLike, new: PathLike) -> Changes:
    """What has moved from one dossier to another. `findings` gives what became of each, and `blocks` the tables."""
    before, after = read_previous(Path(old)), read_with_review(Path(new))
    with report_as_damaged(Path(old)):
        return compare_dossiers(before, after)
