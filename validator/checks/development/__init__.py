"""The record of how a model was built."""

from validator.declaration import Check

CHECKS: tuple[Check, ...] = ()
