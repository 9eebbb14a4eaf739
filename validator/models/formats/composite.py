"""Models in plain JSON: a modular rating, a stack, or a calibrated forest."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from validator.errors import InputError
from validator.models.kinds.calibrated import Calibrated, CalibratedFile
from validator.models.kinds.modular import Modular, ModularFile
from validator.models.kinds.stack import LinkedFile, Stack, StackFile
from validator.models.predictor import Predictor

ModelFile = Annotated[ModularFile | StackFile | CalibratedFile, Field(discriminator="kind")]
"""The contents of a model's JSON file: a modular rating, a stack or a calibrated forest."""


def read_json(path: Path, load_model: Callable[[Path], Predictor]) -> Predictor:
    """Read a model from its JSON file, opening the files that it links to with `load_model`."""
    try:
        saved = TypeAdapter[ModelFile](ModelFile).validate_json(path.read_bytes())
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = ".".join(map(str, first["loc"][1:])) or "the file"
        raise InputError(f"not a model that `validator build` wrote ({place}: {first['msg'][:200]}).") from None
    if isinstance(saved, ModularFile):
        return Modular(saved)
    if isinstance(saved, CalibratedFile):
        return Calibrated(saved, load_model(_linked_path(path, saved.base)))
    return Stack(saved, [load_model(_linked_path(path, member)) for member in saved.members])


def write_json(saved: ModelFile, path: Path) -> None:
    """Write a model's file as indented JSON."""
    path.write_text(saved.model_dump_json(indent=1) + "\n", encoding="utf-8", newline="\n")


def link_to(path: Path) -> LinkedFile:
    """A link to another model's file, by its name and checksum."""
    return LinkedFile(file=path.name, sha256=sha256(path.read_bytes()).hexdigest())


def _linked_path(path: Path, link: LinkedFile) -> Path:
    """The path of a linked file, which must lie beside `path` and be unchanged.

    The checksum makes this one file vouch for the whole model, and rules out a circle of links.
    """
    part = path.with_name(link.file)
    if not part.is_file():
        raise InputError(f"it needs the file {link.file} beside it. Copy the two together.")
    if link_to(part).sha256 != link.sha256:
        raise InputError(f"{link.file} is not the file that it was built with. Restore it, or build again.")
    return part
