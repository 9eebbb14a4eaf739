"""`build.json`: what a build wrote, and what new data needs before its models can score it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from validator.builders.recipe.sample import Statements
from validator.errors import InputError
from validator.settings import Section
from validator.spec import Data

MANIFEST = "build.json"


class Saved(Section):
    file: Annotated[str, Field(pattern=r"^\w[^/\\:]*$")]
    inputs: list[str] = []


class BuildManifest(Section):
    format: Literal[1]
    models: dict[str, Saved]
    data: Data
    statements: Statements | None
    checksums: dict[str, str]
    """By which a later build tells its own files, which it replaces, from anybody else's, which it keeps."""


def read_manifest(folder: Path) -> BuildManifest:
    path = folder / MANIFEST
    try:
        return BuildManifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a folder that `validator build` wrote.") from None
    except ValidationError:
        raise InputError(f"{path}: not as `validator build` wrote it. Restore it, or build again.") from None
