"""Checks of each segment and period."""

from validator.checks.segments import columns, periods, slices

CHECKS = (columns.columns, periods.periods, slices.slices)
