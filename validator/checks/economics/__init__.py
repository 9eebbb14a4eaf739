"""Checks of what each model earns."""

from validator.checks.by_arm import by_arm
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
from validator.decisions.pooling import can_pool_arms
from validator.declaration import Chapter
from validator.results import say

_ON_EACH_MODEL = (
    profit.profit,
    strategy.strategy,
    rules.rules,
    cutoffs.cutoffs,
    miscalibration.miscalibration,
    sensitivity.sensitivity,
    loss.loss,
    declined.declined,
)
_CHECKS = (loans.loans, *(by_arm(check, unless=can_pool_arms) for check in _ON_EACH_MODEL))
CHAPTER = Chapter("economics", say("Economics"), _CHECKS)
