"""Checks of each challenger against the champion, on the same rows."""

from validator.checks.comparison import curve, drivers, gini, profit, rule_or_model, sensitivity, swap_set

CHECKS = (
    profit.profit,
    curve.curve,
    gini.gini,
    swap_set.swap_set,
    drivers.drivers,
    rule_or_model.rule_or_model,
    sensitivity.sensitivity,
)
