"""The record of how a model was built."""

from validator.checks.development.record import record
from validator.declaration import Check

CHECKS: tuple[Check, ...] = (record,)
