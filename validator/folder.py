"""Changes the files of an output folder: one writer at a time, all together or not at all, and losing nobody's work."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path
from secrets import token_hex

from validator.errors import InputError

OWN_HASH = "0" * 64
"""Stands after any other hash in a file that no manifest lists, where `with_own_hash` is to put the file's."""
NOT_OURS, EDITED = "is not on record as written by validator", "was edited after it was written"
"""The two reasons for which any file is set aside."""
_LOCK = ".validator.lock"
_PATIENCE = 600
"""The seconds for which a writer waits for the one before it."""
_WAITING, _PREVIOUS, _NEW, _READY = ".writing-", "previous-", "new", "ready"
"""The start of the hidden folder's name, and in it: of a replaced file's, and the new files' folder in each stage."""
_ASIDE = "aside-"
"""In the hidden folder, the start of an empty file's name, which goes on with the new name of one that is set aside."""
_LEFT_BEHIND = re.compile(rf"{_NEW}|{_READY}|{_PREVIOUS}.+|{_ASIDE}.+|(dossier|evidence|results|review|manifest)\.\w+")
"""Matches what the hidden folder may hold. The first release put a dossier's new files straight into it."""


class StagedFiles:
    """Changes to a folder that have not yet been made.

    New files wait in a hidden folder on the same disk, so that putting them in place takes only renames.
    """

    def __init__(self, directory: Path, waiting: Path) -> None:
        self._directory = directory
        self._waiting = waiting
        self._leaving: dict[str, Path] = {}
        self._arriving: list[str] = []
        self.notes: list[str] = []
        """For the user: a sentence on each file that is set aside."""

    def add(self, name: str, content: bytes, recorded: str | None = None) -> Path:
        """Have a file written, and return the path that it will have.

        A different file of that name is replaced only if it has the SHA-256 that we `recorded`. Any other is set aside.
        """
        if name not in self._leaving:
            present = self._hash_of(name)
            if present == sha256(content).hexdigest():
                return self._directory / name
            if recorded is None:
                self.set_aside(name, NOT_OURS)
            elif present != recorded:
                self.set_aside(name, EDITED)
        return self.replace(name, content)

    def create(self, name: str, content: bytes) -> Path:
        """Have a file written, but refuse if there is a different one of that name."""
        target = self._directory / name
        if os.path.lexists(target) and self._hash_of(name) != sha256(content).hexdigest():
            raise InputError(f"{target} exists already, and is not overwritten. Remove it, or choose another with -o.")
        return self.add(name, content)

    def replace(self, name: str, content: bytes) -> Path:
        """Have a file written in place of any of that name, which the caller knows that it may replace."""
        (self._waiting / _NEW / name).write_bytes(content)
        if self._has_file(name):
            self._leaving.setdefault(name, self._waiting / f"{_PREVIOUS}{name}")
        self._arriving.append(name)
        return self._directory / name

    def set_aside(self, name: str, reason: str) -> None:
        """Give a file, if there is one, a free name that says it is superseded."""
        if self._has_file(name):
            present = self._directory / name
            names = (present.with_stem(f"{present.stem}.superseded-{number}") for number in count(1))
            self._leaving[name] = kept = next(path for path in names if not os.path.lexists(path))
            (self._waiting / f"{_ASIDE}{kept.name}").touch()
            self.notes.append(f"{name} {reason}, so it is kept as {kept}.")

    def commit(self) -> None:
        """Make every change, or undo those made if one fails."""
        # All old files leave before any new one arrives, and one rename marks the turn, for `_recover` to go by.
        moves = [(self._directory / name, target) for name, target in self._leaving.items()]
        moves.append((self._waiting / _NEW, self._waiting / _READY))
        moves += [(self._waiting / _READY / name, self._directory / name) for name in self._arriving]
        done = []
        try:
            for source, target in moves:
                done.append((source, target))
                source.replace(target)
        except BaseException:
            for source, target in reversed(done):
                if not os.path.lexists(source):
                    target.replace(source)
            raise

    def _has_file(self, name: str) -> bool:
        """Whether a file, or a link that may lead nowhere, has this name."""
        return (self._directory / name).is_file() or (self._directory / name).is_symlink()

    def _hash_of(self, name: str) -> str | None:
        path = self._directory / name
        return sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def refuse_overwriting(inputs: Collection[Path], targets: Iterable[Path]) -> None:
    """Refuse to write to an input, or into one that is a folder, where any new file would join the table's parts."""
    present = list(filter(os.path.exists, inputs))
    for target in targets:
        if target.is_file() and any(map(target.samefile, present)):
            raise InputError(f"{target} is an input, and the output would take its place. Choose another with -o.")
        place = (target if target.is_dir() else target.parent).resolve()
        around = list(filter(os.path.isdir, (place, *place.parents)))
        if folder := next((path for path in present if any(map(path.samefile, around))), None):
            raise InputError(f"{target} would be written into {folder}, which is an input. Choose another with -o.")


@contextmanager
def staged(directory: Path) -> Iterator[StagedFiles]:
    """Gather changes to a folder under its lock, and make them all if the block ends well."""
    with locked(directory), _report_as_unwritable(directory):
        # Not a `TemporaryDirectory`: on Windows, files that are moved out of one keep its owner-only rights.
        waiting = directory / f"{_WAITING}{token_hex(4)}"
        (waiting / _NEW).mkdir(parents=True)
        try:
            stage = StagedFiles(directory, waiting)
            yield stage
            stage.commit()
        finally:
            _recover(waiting)


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Be the folder's only writer, after clearing what a killed one left. A thread may enter it again."""
    from filelock import FileLock, Timeout

    with _report_as_unwritable(directory):
        directory.mkdir(parents=True, exist_ok=True)
        lock = FileLock(directory.resolve() / _LOCK, is_singleton=True)
        try:
            lock.acquire(_PATIENCE)
        except Timeout:
            raise InputError(f"Another run is writing to {directory}. Let it end, or choose another folder.") from None
    is_outermost = lock.lock_counter == 1
    try:
        if is_outermost:
            with _report_as_unwritable(directory):
                for waiting in _leftovers(directory):
                    _recover(waiting)
        yield
    finally:
        if is_outermost:
            with suppress(OSError):  # Windows refuses while it is held, and there filelock removes it on release.
                Path(lock.lock_file).unlink()
        lock.release()


def _leftovers(directory: Path) -> list[Path]:
    """The hidden folders of writers that were killed, known by their name and by all that they hold."""
    named = (path for path in directory.glob(f"{_WAITING}*") if path.is_dir() and not path.is_symlink())
    return [path for path in named if all(_LEFT_BEHIND.fullmatch(entry.name) for entry in path.iterdir())]


def _recover(waiting: Path) -> None:
    """Finish a write that was cut short after its turn, or undo it if before, and remove its hidden folder."""
    ready = waiting / _READY
    if ready.is_dir() and not ready.is_symlink():
        wanted = {path.name: path for path in ready.iterdir()}
    else:
        wanted = {path.name.removeprefix(_PREVIOUS): path for path in waiting.glob(f"{_PREVIOUS}*")}
        for mark in waiting.glob(f"{_ASIDE}*"):
            kept = waiting.parent / mark.name.removeprefix(_ASIDE)
            wanted[re.sub(r"(.*)\.superseded-\d+", r"\1", kept.name)] = kept
    for name, path in wanted.items():
        if os.path.lexists(path) and not os.path.lexists(waiting.parent / name):
            path.replace(waiting.parent / name)
    shutil.rmtree(waiting, ignore_errors=True)  # What a virus scanner still holds open goes the next time.


@contextmanager
def _report_as_unwritable(directory: Path) -> Iterator[None]:
    """Turn a failure to write into an `InputError` that names the user's file, or else the folder."""
    try:
        yield
    except OSError as error:
        named = (Path(name) for name in (error.filename, error.filename2) if name)
        place = next((path for path in named if path.parent == directory and path.name[0] != "."), directory)
        raise InputError(
            f"Cannot write to {place}: {error.strerror}. Close any program that has it open, or choose another folder."
        ) from error


def with_own_hash(content: bytes) -> bytes:
    """The content with its SHA-256 in place of `OWN_HASH`, which makes the file its own manifest."""
    return content.replace(OWN_HASH.encode(), sha256(content).hexdigest().encode())


def hash_if_unchanged(path: Path) -> str | None:
    """The file's SHA-256 if it is as `with_own_hash` made it, for `StagedFiles.add` to take as recorded."""
    content = path.read_bytes() if path.is_file() else b""
    last = re.findall(rb"[0-9a-f]{64}", content)[-1:]
    is_ours = last and sha256(content.replace(last[0], OWN_HASH.encode())).hexdigest().encode() == last[0]
    return sha256(content).hexdigest() if is_ours else None
