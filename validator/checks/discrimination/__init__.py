"""Checks of how well the models rank."""

from validator.checks.discrimination import cost_weighted, fall, gini

CHECKS = (gini.gini, fall.fall, cost_weighted.cost_weighted)
