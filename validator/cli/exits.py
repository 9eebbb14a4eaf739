"""Exit codes, which pipelines rely on."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    GATE_REACHED = 1
    DIFFERS = 1
    BAD_INPUT = 2
    CHECK_CRASHED = 3
