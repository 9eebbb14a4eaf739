"""Checks of how groups with a protected attribute are treated."""

from validator.checks.fairness import accuracy, decisions, proxies, undeclared
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (undeclared.undeclared, decisions.decisions, accuracy.accuracy, proxies.proxies)
CHAPTER = Chapter("fairness", say("Fairness"), _CHECKS)
