"""Loads the checks in a Python file that the user names on the command line. A spec can never name one."""

import sys
import traceback
from collections.abc import Sequence
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from validator.declaration import Check
from validator.errors import InputError


def load_checks(paths: Sequence[Path]) -> list[Check]:
    """Run these Python files, and return their checks."""
    return [check for path in paths for check in _checks_in(path)]


def _checks_in(path: Path) -> list[Check]:
    """The checks that the file defines or imports, other than built-in ones."""
    module_spec = spec_from_file_location(f"own_checks_{path.stem}", path) if path.is_file() else None
    if not (module_spec and module_spec.loader):
        raise InputError(f"{path}: there is no such Python file.")
    module = sys.modules[module_spec.name] = module_from_spec(module_spec)
    try:
        module_spec.loader.exec_module(module)
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == module_spec.origin]
        line = f", line {frames[-1].lineno}" if frames else ""
        raise InputError(f"{path}{line}: cannot be loaded: {type(error).__name__}: {error}") from None
    declared = (value for value in vars(module).values() if isinstance(value, Check))
    own = {id(check): check for check in declared if not check.function.__module__.startswith("validator.")}
    if not own:
        raise InputError(f"{path} declares no check. Decorate a function with @check from validator.declaration.")
    return list(own.values())
