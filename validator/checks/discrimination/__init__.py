"""Checks of how well the models rank."""

from validator.checks.discrimination import cost_weighted, fall, gini, initial, modules, monotonic, overrides

CHECKS = (
    gini.gini,
    fall.fall,
    initial.initial,
    monotonic.monotonic,
    modules.modules,
    overrides.overrides,
    cost_weighted.cost_weighted,
)
