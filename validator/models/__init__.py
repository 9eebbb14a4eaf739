"""Models themselves, behind one interface. `docs/models.md` describes the files. Nothing in a file can run code."""

from validator.models.columns import Feature
from validator.models.files import load_model
from validator.models.linear import Linear
from validator.models.objects import from_object
from validator.models.predictor import Additive, Contributions, Predictor
from validator.models.scorecard import Bin, Factor, Interval, Scorecard
from validator.models.scorecard_table import write_scorecard

__all__ = [
    "Additive",
    "Bin",
    "Contributions",
    "Factor",
    "Feature",
    "Interval",
    "Linear",
    "Predictor",
    "Scorecard",
    "from_object",
    "load_model",
    "write_scorecard",
]
