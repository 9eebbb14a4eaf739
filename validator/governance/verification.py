"""Checks a folder against its manifest, and the signatures against the folder."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from validator.errors import InputError
from validator.governance.manifest import read_manifest
from validator.governance.signatures import Signature, is_signed
from validator.governance.stored import MANIFEST, PDF, REVIEW, read, read_results, results_file


@dataclass(frozen=True)
class Verification:
    """What came of checking a dossier's folder. It is true if nothing is at fault."""

    fingerprint: str | None
    draft: bool | None
    """Whether it has no opinion yet; None where there is no usable manifest."""
    files: list[str]
    """The names of the files that the manifest lists."""
    signatures: list[Signature]
    faults: list[str]
    """A sentence for each thing that is wrong with the files or the signatures."""

    def __bool__(self) -> bool:
        return not self.faults


def verify_folder(directory: Path, documents: Collection[str], trust: Sequence[Path]) -> Verification:
    """Check each file against the manifest, and each signature against the files.

    With any root in `trust`, the dossier must be signed, and by trusted signers only.
    """
    if not (directory / MANIFEST).exists():
        results_file(directory)
    faults, manifest, fingerprint = [], None, None
    try:
        manifest = read_manifest(directory)
        faults += manifest.faults(directory, [*documents, REVIEW]) if manifest else [f"{MANIFEST} is missing."]
        fingerprint = read_results(directory).fingerprint
    except InputError as error:
        faults += error.problems
    if manifest and not faults and fingerprint != manifest.fingerprint:
        faults.append(f"The results do not have the fingerprint that {MANIFEST} gives.")
    signatures: list[Signature] = []
    if is_signed(directory):
        from validator.governance.pades import examine_signatures, read_roots

        signatures, pdf_faults = examine_signatures(
            read(directory / PDF), read_roots(trust), manifest.seal if manifest else None
        )
        faults += [
            *pdf_faults,
            *(fault for signature in signatures for fault in signature.faults(must_be_trusted=bool(trust))),
        ]
    elif trust:
        faults.append("The dossier is not signed, so there is nobody to trust.")
    files = list(manifest.files) if manifest else []
    return Verification(fingerprint, manifest.draft if manifest else None, files, signatures, faults)
