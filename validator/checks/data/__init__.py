"""Checks of the data and its samples."""

from validator.checks.data import leakage, maturity, overlap, samples, split

CHECKS = (samples.samples, split.split, overlap.overlap, maturity.maturity, leakage.leakage)
