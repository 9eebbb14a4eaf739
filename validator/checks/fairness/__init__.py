"""Checks of how groups with a protected attribute are treated."""

from validator.declaration import Check

CHECKS: tuple[Check, ...] = ()
