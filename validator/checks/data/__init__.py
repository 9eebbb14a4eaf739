"""Checks of the data and its samples."""

from validator.checks.data import (
    declined_as_repaid,
    duplicates,
    exclusions,
    leakage,
    maturity,
    overlap,
    quality,
    representativeness,
    rules,
    samples,
    split,
    sufficiency,
    timing,
)
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (
    samples.samples,
    exclusions.exclusions,
    sufficiency.sufficiency,
    quality.quality,
    rules.rules,
    duplicates.duplicates,
    split.split,
    overlap.overlap,
    representativeness.representativeness,
    maturity.maturity,
    declined_as_repaid.declined_as_repaid,
    leakage.leakage,
    timing.timing,
)
CHAPTER = Chapter("data", say("Data and samples"), _CHECKS)
