"""Checks of why a model decides as it does."""

from validator.checks.explainability import cases, dependence, directions, importance, reasons, robustness
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (
    importance.importance,
    dependence.dependence,
    directions.directions,
    cases.cases,
    reasons.reasons,
    robustness.robustness,
)
CHAPTER = Chapter("explainability", say("Explainability"), _CHECKS)
