"""A logit on columns as they stand."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from validator.models.columns import Feature, factorize_labels
from validator.models.predictor import Additive, Series
from validator.results import say
from validator.stats.arrays import Floats


class Linear(Additive):
    """A logistic regression with a slope for each number and an effect for each label of a category.

    A label that is not listed adds nothing. A row with a gap cannot be scored.
    """

    description = say("Logistic regression")

    def __init__(self, intercept: float, coefficients: Mapping[str, float | Mapping[Any, float]]) -> None:
        self.intercept = intercept
        self.coefficients = list(coefficients.values())
        self.features = [
            Feature(name, "category", tuple(effect)) if isinstance(effect, Mapping) else Feature(name)
            for name, effect in coefficients.items()
        ]

    def term(self, place: int, column: Series) -> Floats:
        """What the feature in this place adds to each row's log-odds; NaN for a gap."""
        coefficient, feature = self.coefficients[place], self.features[place]
        if isinstance(coefficient, Mapping):
            codes = feature.codes(column)
            effects = np.array([*coefficient.values(), 0.0])[codes]
            return np.where((codes < 0) & (factorize_labels(column)[0] < 0), np.nan, effects)
        values = feature.numbers(column)
        return coefficient * np.where(np.isfinite(values), values, np.nan)
