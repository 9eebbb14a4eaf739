"""Checks of how close the PDs are to default rates."""

from validator.checks.calibration import cycle, ece, recalibration

CHECKS = (ece.ece, recalibration.recalibration, cycle.cycle)
