"""Printing and progress bars. Nothing is read as Rich markup, so users' text stays text."""

import os
import re
import shlex
import subprocess
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from validator.errors import InputWarning

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def console(*, stderr: bool = False) -> Console:
    """A Rich console that reads no markup or emoji in what it prints."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def escape_controls(text: str) -> str:
    """The text with its control characters spelt out, so that a label in the data cannot drive the terminal."""
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def command_line(*arguments: object) -> str:
    """A `validator` command for the user to copy, quoted for their system's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return escape_controls(join(["validator", *map(str, arguments)]))


def print_line(text: str, style: str = "") -> None:
    """Print a line that may hold the user's text, without wrapping it."""
    console().print(Text(escape_controls(text), style), soft_wrap=True)


def print_problem(label: str, message: str, colour: str = "yellow") -> None:
    """Print an error or a warning on standard error, after a coloured label."""
    line = Text.assemble((f"{label}: ", f"bold {colour}"), escape_controls(message))
    console(stderr=True).print(line, soft_wrap=True)


@contextmanager
def printing_warnings() -> Iterator[None]:
    """Hold back the block's warnings, and print them after it."""
    with warnings.catch_warnings(record=True, action="always", category=InputWarning) as caught:
        yield
    for warning in caught or ():
        print_problem("Warning", str(warning.message))


@contextmanager
def progress_bars() -> Iterator[Callable[..., None]]:
    """Show progress on standard error, if that is a terminal.

    Yields a function of (label, done, total) for any thread to call. A label alone is a step of unknown length.
    """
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
