"""`manifest.json`: the hash of each file that was written."""

from collections.abc import Collection, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from validator.errors import InputError
from validator.governance.stored import MANIFEST, PDF, digest_of, read
from validator.results.provenance import Digest
from validator.results.text import Record

_CONVERTED = (
    "has changed since it was written, in its line endings only. "
    "Git converts them unless .gitattributes says `* -text`."
)


class Manifest(Record):
    """The hash of each file of a dossier's folder, with the results' fingerprint."""

    format: Literal[1] = 1
    """The version of the file's layout."""
    fingerprint: Digest
    language: str
    draft: bool
    """Whether the dossier has no opinion yet."""
    opinion: Digest | None = Field(default=None, exclude_if=lambda digest: digest is None)
    """The hash of the review's decision, author and date, which may be empty. None while the review is blank."""
    files: dict[Annotated[str, Field(pattern=r"^[a-z]+\.[a-z]+$")], Digest]
    """The hash of each file, by name."""
    checksum: str = ""
    """The hash of the manifest's other fields, so that a slip in this file shows as well."""

    def with_files(self, contents: Mapping[str, bytes]) -> "Manifest":
        """A copy of the manifest that also lists the hashes of these files."""
        files = self.files | {name: sha256(content).hexdigest() for name, content in contents.items()}
        return self.model_copy(update={"files": dict(sorted(files.items()))})

    def encoded(self) -> bytes:
        """The file's bytes, with its checksum."""
        whole = self.model_copy(update={"checksum": self._digest()})
        return f"{whole.model_dump_json(indent=2)}\n".encode()

    @property
    def seal(self) -> str:
        """One hash for every file but the PDF. A signature quotes it, and so covers the whole folder."""
        return self.model_copy(
            update={"files": {name: digest for name, digest in self.files.items() if name != PDF}}
        )._digest()

    def changed_files(self, directory: Path) -> list[str]:
        """The listed files in the folder whose hash is no longer the listed one."""
        present = (name for name in self.files if (directory / name).is_file())
        return [name for name in present if digest_of(directory / name) != self.files[name]]

    def describe_change(self, directory: Path, name: str) -> str:
        """The rest of a sentence about a changed file, which says so if only its line endings differ."""
        unix = read(directory / name).replace(b"\r\n", b"\n")
        either = (sha256(content).hexdigest() for content in (unix, unix.replace(b"\n", b"\r\n")))
        return _CONVERTED if self.files[name] in either else "has changed since it was written."

    def faults(self, directory: Path, expected: Collection[str]) -> list[str]:
        """A sentence for each file that has changed, is missing, or is one of `expected` and is not listed."""
        strangers = [name for name in expected if name not in self.files and (directory / name).exists()]
        return [
            *(f"{name} {self.describe_change(directory, name)}" for name in self.changed_files(directory)),
            *(f"{name} is missing." for name in self.files if not (directory / name).is_file()),
            *(f"{name} is not listed in {MANIFEST}." for name in strangers),
        ]

    def _digest(self) -> str:
        """The hash of the manifest without its checksum."""
        return sha256(self.model_dump_json(exclude={"checksum"}).encode()).hexdigest()


def read_manifest(directory: Path) -> Manifest | None:
    """The folder's manifest, or None where there is none."""
    path = directory / MANIFEST
    if not path.exists():
        return None
    content = read(path)
    try:
        manifest = Manifest.model_validate_json(content)
    except ValidationError:
        manifest = None
    if manifest and manifest.encoded() == content.replace(b"\r\n", b"\n") != content:
        raise InputError(f"{path} {_CONVERTED} Restore it.")
    if manifest is None or manifest.encoded() != content:
        raise InputError(f"{path} has changed since it was written, or is not a dossier's. Restore it.")
    return manifest
