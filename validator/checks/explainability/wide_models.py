"""Bounds on the explanations whose work is the square of a model's features. The method pages state them."""

import numpy as np

from validator.results import Message, count, first_few, say
from validator.stats.arrays import Floats, Ints
from validator.study import Study

_MOST_FOR_SAMPLED_SHAP = 500
"""The most features of a model that is explained by sampled SHAP values."""
_MOST_TO_VARY_ALL = 200
"""The most features of a model for LIME and shuffling to vary all of them."""
_STRONGEST_VARIED = 50
"""How many features of a wider model they vary."""


def features_to_vary(strength: Floats) -> Ints:
    """The positions, in order, of all the features, or of the strongest where there are many."""
    if len(strength) <= _MOST_TO_VARY_ALL:
        return np.arange(len(strength))
    return np.sort(np.argsort(-strength, kind="stable")[:_STRONGEST_VARIED])


def too_wide_to_explain(study: Study) -> list[str]:
    """The supplied models whose SHAP values would have to be sampled over too many features."""
    supplied = study.portfolio.supplied.items()
    return [name for name, one in supplied if one.predictor.samples_shap and len(one.columns) > _MOST_FOR_SAMPLED_SHAP]


def why_unexplained(study: Study) -> Message | None:
    """A sentence on the models that are too wide to explain, if there are any."""
    wording = say("Not explained: {names}. Without exact SHAP values, a model is explained up to {most} features.")
    names = too_wide_to_explain(study)
    return wording.given(names=first_few(names), most=count(_MOST_FOR_SAMPLED_SHAP)) if names else None
