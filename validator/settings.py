"""Typed TOML settings, shared by the spec and the policy."""

import copy
import tomllib
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from validator.errors import InputError, Problems, suggestion


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


S = TypeVar("S", bound=Section)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML in UTF-8: {error}.") from None


def parse(section: type[S], raw: Mapping[str, Any], source: str, problems: Problems) -> S:
    """Typed settings. Unknown keys are noted and set aside, so that the search for problems can go on."""
    try:
        return section.model_validate(raw)
    except ValidationError as invalid:
        errors = invalid.errors()
    problems.add(*(f"{source}: {_explain(section, error)}" for error in errors))
    if any(error["type"] != "extra_forbidden" for error in errors):
        problems.raise_if_any()
    known: Any = copy.deepcopy(dict(raw))
    for error in errors:
        del reduce(getitem, error["loc"][:-1], known)[error["loc"][-1]]
    return section.model_validate(known)


def _explain(section: type[Section], error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        allowed = _keys_at(section, error["loc"][:-1])
        hint = suggestion(str(error["loc"][-1]), allowed) or f" The keys here are: {', '.join(allowed)}."
        return f"unknown key '{key}'.{hint}"
    if error["type"] == "missing":
        return f"the key '{key}' is required."
    return f"{key} = {error['input']!r}: {error['msg'].removeprefix('Value error, ').removeprefix('Input ')}."


def _keys_at(annotation: Any, location: Sequence[str | int]) -> list[str]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        if not location:
            return list(annotation.model_fields)
        return _keys_at(annotation.model_fields[str(location[0])].annotation, location[1:])
    if get_origin(annotation) in (dict, list):
        return _keys_at(get_args(annotation)[-1], location[1:])
    return [key for option in get_args(annotation) for key in _keys_at(option, location)]
