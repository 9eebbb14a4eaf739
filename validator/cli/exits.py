"""Exit codes, which pipelines rely on."""

import traceback
from enum import IntEnum

from validator.errors import InputError, name_not_utf8


class ExitCode(IntEnum):
    """How a command ended."""

    DONE = 0
    FAIL_ON_REACHED = 1
    """Under `--fail-on`: a model has a finding that grave, or a required check did not run or is inconclusive."""
    DIFFERS = 1
    """`verify` found a fault, or `reproduce` a difference."""
    BAD_INPUT = 2
    CHECK_CRASHED = 3
    PROGRAM_FAILED = 4


def report_error(error: Exception) -> ExitCode:
    """Print an error, and return its exit code.

    Left to Python, an unforeseen one would exit with 1, and pass for a verdict.
    """
    from validator.cli.terminal import print_problem

    if isinstance(error, OSError) and error.filename:
        error = InputError(f"{error.filename}: {error.strerror}.")
    elif isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        line = error.object[: error.start].rpartition("\n")[2] + error.object[error.start :].partition("\n")[0]
        error = name_not_utf8(line)
    if isinstance(error, InputError):
        print_problem("Error", str(error), "red")
        return ExitCode.BAD_INPUT
    trace = "".join(traceback.format_exception(error)).rstrip()
    print_problem("Failed", f"validator met an error that it did not foresee, and stopped.\n{trace}", "red")
    return ExitCode.PROGRAM_FAILED
