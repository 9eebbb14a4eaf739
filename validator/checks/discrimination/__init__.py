"""Checks of how well the models rank."""

from validator.checks.discrimination import cost_weighted, fall, gini, initial, latest, modules, monotonic, overrides
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (
    gini.gini,
    fall.fall,
    latest.latest,
    initial.initial,
    monotonic.monotonic,
    modules.modules,
    overrides.overrides,
    cost_weighted.cost_weighted,
)
CHAPTER = Chapter("discrimination", say("Discrimination"), _CHECKS)
