"""Checks of the features one by one, and of the regression on them."""

from validator.checks.factors import information, overlap, regression

CHECKS = (information.information, overlap.overlap, regression.regression)
