"""Checks of each segment and period."""

from validator.declaration import Check

CHECKS: tuple[Check, ...] = ()
