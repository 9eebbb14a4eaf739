"""Checks of how close the PDs are to default rates."""

from validator.checks.by_arm import by_arm
from validator.checks.calibration import cycle, ece, fit, grades, latest, recalibration, scale, years
from validator.declaration import Chapter
from validator.results import say

_CHECKS = (
    by_arm(ece.ece, concludes=True),
    latest.latest,
    grades.grades,
    scale.scale,
    by_arm(fit.fit),
    years.years,
    recalibration.recalibration,
    cycle.cycle,
)
CHAPTER = Chapter("calibration", say("Calibration"), _CHECKS)
