"""Checks of each segment and period."""

from validator.checks.segments import columns, periods, slices
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (columns.columns, periods.periods, slices.slices)
CHAPTER = Chapter("segments", say("Segments and periods"), _CHECKS)
