"""Checks of why a model decides as it does."""

from validator.declaration import Check

CHECKS: tuple[Check, ...] = ()
