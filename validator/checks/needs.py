"""Needs that the checks of several chapters have."""

from validator.declaration import Need
from validator.results import say

MODELS = Need(lambda study: study.models, say("There is no model."))
"""The need for at least one model."""
SUPPLIED = Need(
    lambda study: study.portfolio.supplied,
    say("No model is supplied itself, only its scores."),
    "models.NAME.file",
    suits=lambda model: model.is_supplied,
)
"""The need for a model itself, and not only its scores."""
