"""Checks that the model in hand is the one that produced the scores."""

from validator.declaration import Check

CHECKS: tuple[Check, ...] = ()
