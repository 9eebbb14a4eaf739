"""Checks a folder against its manifest, and the signatures against the folder."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from validator.errors import InputError
from validator.governance.manifest import read_manifest
from validator.governance.stored import MANIFEST, PDF, REVIEW, is_signed, read, read_results, results_file


@dataclass(frozen=True)
class Signature:
    name: str
    issuer: str
    role: str | None
    """None if it was made by another program. Likewise `decision` and `covers_folder`."""
    decision: str | None
    time: datetime | None
    """By the signer's own clock."""
    intact: bool
    """The PDF is as it was signed, but for later signatures."""
    covers_folder: bool | None
    """So are the other files."""
    doubt: str | None
    """Why the signer is not trusted."""

    @property
    def trusted(self) -> bool:
        return self.doubt is None


@dataclass(frozen=True)
class Verification:
    fingerprint: str | None
    draft: bool | None
    """None where there is no usable manifest."""
    files: list[str]
    signatures: list[Signature]
    faults: list[str]

    def __bool__(self) -> bool:
        return not self.faults


def verify_folder(directory: Path, documents: Collection[str], trust: Sequence[Path]) -> Verification:
    """With any root in `trust`, the dossier must be signed, and by trusted signers only."""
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
        from validator.governance.signatures import examine, read_roots

        signatures, whole = examine(read(directory / PDF), read_roots(trust), manifest.seal if manifest else None)
        faults += [*whole, *(fault for one in signatures for fault in _faults(one, must_be_trusted=bool(trust)))]
    elif trust:
        faults.append("The dossier is not signed, so there is nobody to trust.")
    files = list(manifest.files) if manifest else []
    return Verification(fingerprint, manifest.draft if manifest else None, files, signatures, faults)


def _faults(signature: Signature, *, must_be_trusted: bool) -> Iterator[str]:
    if not signature.intact:
        yield f"The signature of {signature.name} is broken: {PDF} is not as it was signed."
    elif must_be_trusted and signature.doubt:
        yield f"The signature of {signature.name} is intact but not trusted: {signature.doubt}."
    if signature.covers_folder is False:
        yield f"The files beside {PDF} are not those that {signature.name} signed."
