"""Typed TOML settings, shared by the spec, the recipe, the policy, the review and the brand."""

import copy
import json
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from validator.errors import InputError, Problems, did_you_mean


class Section(BaseModel):
    """A table of a TOML file: typed, frozen, and with no unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


S = TypeVar("S", bound=Section)
T = TypeVar("T")
_PATH_ADVICE = "Write a Windows path with / or in 'single quotes'."
_ESCAPE_CAUSE = "in double quotes, a backslash and the letter after it stand for a control character."
_SLIPS = {"\\": _PATH_ADVICE, "“”«»„": "Put a text between straight quotes: an editor may have curled them."}
"""The advice on a line that cannot be parsed, by the signs in it."""


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file's contents. One that cannot be read or parsed is bad input."""
    try:
        return parse_toml(decode_text(path.read_bytes(), str(path)), str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


def decode_text(source: bytes, origin: str) -> str:
    """The text of a TOML file. `origin` names it in the error."""
    try:
        return source.decode("utf-8-sig")
    except UnicodeError as error:
        raise InputError(f"{origin}: not valid TOML in UTF-8: {error}. Save it as UTF-8.") from None


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    """Parse TOML. The error names `origin`, and the likely slip in the line at fault."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1 if place else -1]
        hint = next((f" {advice}" for signs, advice in _SLIPS.items() if set(signs) & set(line)), "")
        raise InputError(f"{origin}: not valid TOML in UTF-8: {error}.{hint}") from None


def with_paths(settings: T, change: Callable[[str, Path], object], key: str = "") -> T:
    """Nested sections or dictionaries, with each path replaced by what `change` makes of its dotted key and of it."""
    if isinstance(settings, Path):
        return cast(T, change(key, settings))
    prefix = f"{key}." if key else ""
    if isinstance(settings, Section):
        given = {name: value for name, value in settings if name in settings.model_fields_set}
        return settings.model_copy(update=with_paths(given, change, key))
    if isinstance(settings, dict):
        return cast(T, {name: with_paths(value, change, f"{prefix}{name}") for name, value in settings.items()})
    return settings


def paths_in(settings: Section | dict[str, Any]) -> dict[str, Path]:
    """Every path in the settings, by dotted key."""
    paths: dict[str, Path] = {}
    with_paths(settings, paths.setdefault)
    return paths


def parse_section(section: type[S], raw: Mapping[str, Any], source: str, problems: Problems) -> S:
    """Check raw settings against a section. Unknown keys are noted and set aside, so that the search can go on."""
    try:
        return _with_usable_paths(section.model_validate(raw), source, problems)
    except ValidationError as invalid:
        errors = invalid.errors()
    problems.add(*(f"{source}: {_describe_error(section, error)}" for error in errors))
    if any(error["type"] != "extra_forbidden" for error in errors):
        problems.raise_if_any()
    known: Any = copy.deepcopy(dict(raw))
    for error in errors:
        del reduce(getitem, error["loc"][:-1], known)[error["loc"][-1]]
    return _with_usable_paths(section.model_validate(known), source, problems)


def _with_usable_paths(settings: S, source: str, problems: Problems) -> S:
    """The settings with Windows paths that any system can follow. It raises if an escape has garbled a path."""
    paths = paths_in(settings)
    garbled = {key: str(path) for key, path in paths.items() if re.search(r"[\x00-\x1f]", str(path))}
    for key, typed in garbled.items():
        problems.add(f"{source}: {key} = {json.dumps(typed, ensure_ascii=False)}: {_ESCAPE_CAUSE} {_PATH_ADVICE}")
    if garbled:
        problems.raise_if_any()
    if not any("\\" in str(path) for path in paths.values()):
        return settings
    return with_paths(settings, lambda _, path: Path(str(path).replace("\\", "/")))


def _describe_error(section: type[Section], error: ErrorDetails) -> str:
    """One of pydantic's errors as a sentence that names the key."""
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        allowed = _keys_at(section, error["loc"][:-1])
        hint = did_you_mean(str(error["loc"][-1]), allowed) or f" The keys here are: {', '.join(allowed)}."
        return f"unknown key '{key}'.{hint}"
    if error["type"] == "missing":
        return f"the key '{key}' is required."
    given = "" if isinstance(error["input"], Mapping) else f" = {error['input']!r:.200}"
    return f"{key}{given}: {error['msg'].removeprefix('Value error, ').removeprefix('Input ')}."


def _keys_at(annotation: Any, location: Sequence[str | int]) -> list[str]:
    """The keys that are allowed at a place within a section."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        if not location:
            return list(annotation.model_fields)
        return _keys_at(annotation.model_fields[str(location[0])].annotation, location[1:])
    if get_origin(annotation) in (dict, list):
        return _keys_at(get_args(annotation)[-1], location[1:])
    return [key for option in get_args(annotation) for key in _keys_at(option, location)]
