"""Checks of what each model earns."""

from validator.checks.economics import (
    cutoffs,
    declined,
    loans,
    loss,
    miscalibration,
    profit,
    rules,
    sensitivity,
    strategy,
)
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (
    loans.loans,
    profit.profit,
    strategy.strategy,
    rules.rules,
    cutoffs.cutoffs,
    miscalibration.miscalibration,
    sensitivity.sensitivity,
    loss.loss,
    declined.declined,
)
CHAPTER = Chapter("economics", say("Economics"), _CHECKS)
