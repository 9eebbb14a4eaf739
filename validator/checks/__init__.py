"""The registry: each chapter lists its checks, in the order of the dossier."""

from validator.checks import (
    calibration,
    comparison,
    data,
    development,
    discrimination,
    economics,
    explainability,
    factors,
    fairness,
    implementation,
    segments,
    stability,
)

REGISTRY = (
    *data.CHECKS,
    *development.CHECKS,
    *stability.CHECKS,
    *factors.CHECKS,
    *discrimination.CHECKS,
    *calibration.CHECKS,
    *economics.CHECKS,
    *comparison.CHECKS,
    *segments.CHECKS,
    *fairness.CHECKS,
    *explainability.CHECKS,
    *implementation.CHECKS,
)
