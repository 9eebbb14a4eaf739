"""Checks of how close the PDs are to default rates."""

from validator.checks.calibration import cycle, ece, fit, grades, recalibration, years

CHECKS = (ece.ece, grades.grades, fit.fit, years.years, recalibration.recalibration, cycle.cycle)
