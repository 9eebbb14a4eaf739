"""Checks of the features one by one, and of the regression on them."""

from validator.checks.factors import information, overlap, regression
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (information.information, overlap.overlap, regression.regression)
CHAPTER = Chapter("factors", say("Factors"), _CHECKS)
