"""Changes the files of the output folder together, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from validator.errors import InputError


class Stage:
    """New files wait in a hidden folder on the same disk, so that putting them in place takes only renames."""

    def __init__(self, directory: Path, waiting: Path) -> None:
        self._directory = directory
        self._waiting = waiting
        self._moves: list[tuple[Path, Path]] = []

    def holds(self, name: str, content: bytes) -> bool:
        present = self._directory / name
        with _writing(self._directory):
            return present.is_file() and present.read_bytes() == content

    def add(self, name: str, content: bytes) -> Path:
        target = self._directory / name
        with _writing(self._directory):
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
def staged(directory: Path) -> Iterator[Stage]:
    with _writing(directory):
        directory.mkdir(parents=True, exist_ok=True)
        waiting = TemporaryDirectory(prefix=".writing-", dir=directory)
    with waiting:
        stage = Stage(directory, Path(waiting.name))
        yield stage
        with _writing(directory):
            stage.commit()


@contextmanager
def _writing(directory: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = error.filename2 or directory
        raise InputError(
            f"Cannot write to {place}: {error.strerror}. Choose another folder, or close any program that has the "
            "dossier open."
        ) from error
