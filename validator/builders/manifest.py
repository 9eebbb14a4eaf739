"""`build.json`: what a build wrote, and what new data needs before its models can score it."""

from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from validator.builders.recipe.sample import Statements
from validator.errors import InputError
from validator.folder import hash_if_unchanged
from validator.models.kinds.stack import FileName
from validator.settings import Section
from validator.spec import Data

MANIFEST = "build.json"
"""The name of the file that lists what a build wrote."""


class SavedModel(Section):
    """A built model's file, and its inputs' names where the file cannot hold them."""

    file: FileName
    inputs: list[str] = []
    """The names of the model's input columns, where its file cannot hold them."""


class BuildManifest(Section):
    """The contents of `build.json`."""

    format: Literal[1]
    """The version of this file's layout."""
    models: dict[str, SavedModel]
    data: Data
    """The recipe's `[data]` table without its paths, by which new loans are read."""
    statements: Statements | None
    """The recipe's `[statements]` table, by which new loans get their filled gaps and ratios."""
    checksums: dict[str, str]
    """Each written file's SHA-256, by which a later build replaces its own files and keeps anybody else's."""


def read_manifest(folder: Path) -> BuildManifest:
    """Read the `build.json` of a build's folder."""
    path = folder / MANIFEST
    try:
        return BuildManifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a folder that `validator build` wrote.") from None
    except ValidationError:
        raise InputError(f"{path}: not as `validator build` wrote it. Restore it, or build again.") from None


def recorded_hashes(folder: Path) -> dict[str, str | None]:
    """The SHA-256 with which an earlier build wrote each file in the folder."""
    try:
        return read_manifest(folder).checksums | {MANIFEST: hash_if_unchanged(folder / MANIFEST)}
    except InputError:
        return {}


def edited_models(folder: Path, manifest: BuildManifest) -> list[str]:
    """The models' files that are no longer as the build wrote them."""
    names = (saved.file for saved in manifest.models.values() if saved.file in manifest.checksums)
    return [name for name in names if sha256((folder / name).read_bytes()).hexdigest() != manifest.checksums[name]]
