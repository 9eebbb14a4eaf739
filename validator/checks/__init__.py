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

CHAPTERS = (
    data.CHAPTER,
    development.CHAPTER,
    stability.CHAPTER,
    factors.CHAPTER,
    discrimination.CHAPTER,
    calibration.CHAPTER,
    economics.CHAPTER,
    comparison.CHAPTER,
    segments.CHAPTER,
    fairness.CHAPTER,
    explainability.CHAPTER,
    implementation.CHAPTER,
)
"""The built-in chapters, each with its checks, in the order of the dossier."""
REGISTRY = [check for chapter in CHAPTERS for check in chapter.checks]
"""Every built-in check."""
