"""Checks that the model in hand is the one that produced the scores."""

from validator.checks.implementation import inputs, reconciliation
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (reconciliation.reconciliation, inputs.inputs)
CHAPTER = Chapter("implementation", say("Implementation"), _CHECKS)
