"""Checks that the population stays as it was."""

from validator.checks.stability import concentration, features, migration, over_time, scores
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (scores.scores, features.features, over_time.over_time, concentration.concentration, migration.migration)
CHAPTER = Chapter("stability", say("Stability"), _CHECKS)
