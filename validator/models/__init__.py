"""Models themselves, behind one interface. `docs/models.md` describes the files. Nothing in a file can run code."""

from validator.models.columns import Feature
from validator.models.formats import load_model
from validator.models.formats.objects import from_object
from validator.models.formats.scorecard_table import write_scorecard
from validator.models.kinds.linear import Linear
from validator.models.kinds.scorecard import Bin, Factor, Interval, Scorecard
from validator.models.predictor import Additive, Contributions, Predictor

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
