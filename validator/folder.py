"""Changes the files of the output folder together, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from validator.errors import InputError


class StagedFiles:
    """Changes to a folder that have not yet been made.

    New files wait in a hidden folder on the same disk, so that putting them in place takes only renames.
    """

    def __init__(self, directory: Path, waiting: Path) -> None:
        self._directory = directory
        self._waiting = waiting
        self._moves: list[tuple[Path, Path]] = []

    def holds(self, name: str, content: bytes) -> bool:
        """Whether the folder already has this file with exactly this content."""
        present = self._directory / name
        return present.is_file() and present.read_bytes() == content

    def add(self, name: str, content: bytes) -> Path:
        """Have a file written, in place of any of that name, and return the path that it will have."""
        target = self._directory / name
        (self._waiting / name).write_bytes(content)
        if target.is_file() and all(source != target for source, _ in self._moves):
            self._moves.append((target, self._waiting / f"previous-{name}"))
        self._moves.append((self._waiting / name, target))
        return target

    def set_aside(self, name: str) -> Path | None:
        """Give a file, if there is one, a free name that says it is superseded."""
        present = self._directory / name
        if not present.is_file():
            return None
        names = (present.with_stem(f"{present.stem}.superseded-{number}") for number in count(1))
        kept = next(path for path in names if not path.exists())
        self._moves.append((present, kept))
        return kept

    def commit(self) -> None:
        """Make every change, or undo those made if one fails."""
        done = []
        try:
            for source, target in self._moves:
                done.append((source, target))
                source.replace(target)
        except BaseException:
            for source, target in reversed(done):
                if not source.exists():
                    target.replace(source)
            raise


@contextmanager
def staged(directory: Path) -> Iterator[StagedFiles]:
    """Gather changes to a folder, and make them all if the block ends well. A failure to write is bad input."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".writing-", dir=directory) as waiting:
            stage = StagedFiles(directory, Path(waiting))
            yield stage
            stage.commit()
    except OSError as error:
        place = error.filename2 or directory
        raise InputError(
            f"Cannot write to {place}: {error.strerror}. Choose another folder, or close any program that has the "
            "dossier open."
        ) from error
