"""Checks of each challenger against the champion, on the same rows."""

from validator.checks.comparison import curve, drivers, gini, live_test, profit, rule_or_model, sensitivity, swap_set
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (
    profit.profit,
    live_test.live_test,
    curve.curve,
    gini.gini,
    swap_set.swap_set,
    drivers.drivers,
    rule_or_model.rule_or_model,
    sensitivity.sensitivity,
)
CHAPTER = Chapter("comparison", say("Champion against challenger"), _CHECKS)
