"""Printing and progress bars. Nothing is read as Rich markup, so users' text stays text."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from validator.errors import InputWarning

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def inert(text: str) -> str:
    """The text with its control characters spelt out, so that a label in the data cannot drive the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def complain(label: str, message: str, colour: str) -> None:
    console(stderr=True).print(Text.assemble((f"{label}: ", f"bold {colour}"), inert(message)), soft_wrap=True)


@contextmanager
def printing_warnings() -> Iterator[None]:
    with warnings.catch_warnings(record=True, action="always", category=InputWarning) as caught:
        yield
    for warning in caught or ():
        complain("Warning", str(warning.message), "yellow")


@contextmanager
def progress_bars() -> Iterator[Callable[..., None]]:
    """A function of (label, done, total) that any thread may call. A label alone is a step of unknown length."""
    screen = console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bars = Progress(*columns, TimeElapsedColumn(), console=screen, transient=True, disable=not screen.is_terminal)
    tasks: dict[str, TaskID] = {}
    lock = Lock()

    def report(label: str, done: int = 0, total: int | None = None) -> None:
        with lock:
            if label not in tasks:
                for task in bars.tasks:
                    if task.total is None:  # A step of unknown length ends when the next one starts.
                        bars.update(task.id, visible=False)
                tasks[label] = bars.add_task(label, total=total)
            bars.update(tasks[label], completed=done, total=total, visible=done != total)

    with bars:
        yield report
