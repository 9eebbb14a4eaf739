"""Checks of what each model earns."""

from validator.checks.economics import declined, loans, loss, miscalibration, profit, rules, sensitivity
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (
    loans.loans,
    profit.profit,
    rules.rules,
    miscalibration.miscalibration,
    sensitivity.sensitivity,
    loss.loss,
    declined.declined,
)
CHAPTER = Chapter("economics", say("Economics"), _CHECKS)
