"""The files of a dossier's folder, and reading them back. They may have come from anyone."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path

from pydantic import ValidationError

from validator.errors import InputError
from validator.results import Results

RESULTS, REVIEW, MANIFEST, PDF = "results.json", "review.toml", "manifest.json", "dossier.pdf"
"""The names of the files in a dossier's folder."""


@contextmanager
def _report_as_unreadable(path: Path) -> Iterator[None]:
    """Turn a failure to read the file into an `InputError` that names it."""
    try:
        yield
    except OSError as error:
        # Windows denies even reading a file that Word or Excel has open.
        advice = " Close any program that has it open." if isinstance(error, PermissionError) else ""
        raise InputError(f"{path}: cannot be read: {error.strerror}.{advice}") from None


def read(path: Path) -> bytes:
    """A file's bytes, or an `InputError` that says why they cannot be read."""
    with _report_as_unreadable(path):
        return path.read_bytes()


def digest_of(path: Path) -> str:
    """A file's SHA-256, as `sha256sum` gives it."""
    with _report_as_unreadable(path), path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def results_file(directory: Path) -> Path:
    """The path of the folder's `results.json`, which must exist."""
    if not (directory / RESULTS).is_file():
        raise InputError(f"{directory} holds no {RESULTS}. Name the folder that `validator run` wrote.")
    return directory / RESULTS


def read_results(directory: Path) -> Results:
    """The folder's results, of any released format, without their review."""
    path = results_file(directory)
    try:
        raw = json.loads(read(path))
    except (ValueError, RecursionError) as error:
        raise _damaged(path, str(error)) from None
    if not isinstance(raw, dict) or "format" not in raw:
        raise _damaged(path, "it has no format")
    if raw["format"] not in (1, 2):
        raise InputError(f"{path} is in format {raw['format']!r:.20}, and this validator reads 1 and 2. Upgrade it.")
    try:
        # Only the review file speaks for people.
        results = Results.model_validate(raw | {"review": None})
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise _damaged(path, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    with report_as_damaged(directory):
        results.model_dump_json()  # Text that is not Unicode fails only here.
    return results


@contextmanager
def report_as_damaged(directory: Path) -> Iterator[None]:
    """Turn any error in work on stored results into bad input: well-formed parts may still contradict each other."""
    try:
        yield
    except (InputError, MemoryError, OSError):  # The last two come from the machine, and not from the file.
        raise
    except Exception as error:
        raise _damaged(directory / RESULTS, f"{type(error).__name__}: {error}") from error


def _damaged(path: Path, detail: str) -> InputError:
    """The error for a `results.json` that cannot be used."""
    return InputError(f"{path} is damaged, or was not written by validator ({detail[:200]}). Ask for a fresh copy.")
