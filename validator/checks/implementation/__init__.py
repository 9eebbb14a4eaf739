"""Checks that the model in hand is the one that produced the scores."""

from validator.checks.implementation import inputs, reconciliation
from validator.declaration import Check

CHECKS: tuple[Check, ...] = (reconciliation.reconciliation, inputs.inputs)
