"""Checks of how groups with a protected attribute are treated."""

from validator.checks.fairness import accuracy, decisions, proxies

CHECKS = (decisions.decisions, accuracy.accuracy, proxies.proxies)
