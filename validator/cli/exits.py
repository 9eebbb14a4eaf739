"""Exit codes, which pipelines rely on."""

import traceback
from enum import IntEnum

from validator.errors import InputError


class Exit(IntEnum):
    DONE = 0
    GATE_REACHED = 1
    DIFFERS = 1
    BAD_INPUT = 2
    CHECK_CRASHED = 3
    PROGRAM_FAILED = 4


def reported(error: Exception) -> Exit:
    """Tell the user of an error. Left to Python, an unforeseen one would exit with 1, and pass for a verdict."""
    from validator.cli.terminal import complain

    if isinstance(error, InputError):
        complain("Error", str(error), "red")
        return Exit.BAD_INPUT
    if isinstance(error, OSError) and error.filename:
        complain("Error", f"{error.filename}: {error.strerror}.", "red")
        return Exit.BAD_INPUT
    trace = "".join(traceback.format_exception(error)).rstrip()
    complain("Failed", f"validator met an error that it did not foresee, and stopped.\n{trace}", "red")
    return Exit.PROGRAM_FAILED
