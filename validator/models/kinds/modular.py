"""A modular rating: standardised financial and qualitative factors in weighted modules, and signals in points."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import NonPositiveFloat, PositiveFloat
from scipy.special import expit

from validator.models.columns import Feature, distinct, is_stand_in
from validator.models.predictor import Additive
from validator.results import say
from validator.settings import Section
from validator.stats.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

EXTREME = 999_999_999
"""A ratio whose denominator is zero, with the sign of its numerator."""


class Quantity(Section):
    """A numeric column. Its special values, numbers or words, count as gaps."""

    name: str
    special: list[float | str] = []

    @cached_property
    def feature(self) -> Feature:
        return Feature(self.name, "number", tuple(one for one in self.special if isinstance(one, str)))

    def values(self, column: pd.Series[Any]) -> Floats:
        values = self.feature.numbers(column)
        codes = [one for one in self.special if not isinstance(one, str)]
        return np.where(np.isin(values, codes) | is_stand_in(values), np.nan, values)


class Financial(Quantity):
    centre: float
    steepness: float
    """Negative where a higher ratio is riskier."""
    mean: float
    spread: PositiveFloat
    """How much of the logistic curve makes one point."""

    def standardised(self, values: Floats) -> Floats:
        """A gap scores the mean, which is 0."""
        return np.nan_to_num((expit(self.steepness * (values - self.centre)) - self.mean) / self.spread)

    def score(self, column: pd.Series[Any]) -> Floats:
        return self.standardised(self.values(column))


class Qualitative(Section):
    name: str
    scores: dict[str, float]
    other: float
    missing: float

    @cached_property
    def feature(self) -> Feature:
        return Feature(self.name, "category", tuple(self.scores))

    def score(self, column: pd.Series[Any]) -> Floats:
        known = np.array([*self.scores.values(), self.other])[self.feature.codes(column)]
        return np.where(distinct(column)[0] < 0, self.missing, known)


class Signal(Quantity):
    def score(self, column: pd.Series[Any]) -> Floats:
        """A gap is no signal. A value other than 0 and 1 cannot be scored."""
        values = np.nan_to_num(self.values(column))
        return np.where(np.isin(values, (0, 1)), values, np.nan)


class Weights(Section):
    modules: dict[Literal["financial", "qualitative"], float]
    factors: dict[str, float]
    """A factor's weight in its module, or a signal's points."""

    @classmethod
    def of(cls, coefficients: Mapping[str, Mapping[str, float]]) -> Weights:
        """From one logit of no default, its coefficients listed by module."""
        sums = {name: sum(one.values()) for name, one in coefficients.items() if one and name != "signals"}
        both = sum(sums.values())
        factors = {
            factor: coefficient / sums.get(module, both)
            for module, members in coefficients.items()
            for factor, coefficient in members.items()
        }
        return cls.model_validate({"modules": {name: one / both for name, one in sums.items()}, "factors": factors})


class ModularFile(Section):
    format: Literal[1]
    kind: Literal["modular"]
    financial: list[Financial]
    qualitative: list[Qualitative]
    signals: list[Signal]
    weights: Weights
    intercept: float
    slope: NonPositiveFloat
    """Log-odds of default for one point."""


class Modular(Additive):
    description = say("Modular rating")
    gives_points = True

    def __init__(self, saved: ModularFile) -> None:
        self.intercept, self._slope = saved.intercept, saved.slope
        modules: dict[str, Sequence[Financial | Qualitative | Signal]] = {
            "financial": saved.financial,
            "qualitative": saved.qualitative,
            "signals": saved.signals,
        }
        self._factors = [factor for factors in modules.values() for factor in factors]
        self.modules = [module for module, factors in modules.items() for _ in factors]
        """Of each feature."""
        self.features = [factor.feature for factor in self._factors]
        of_module = {str(name): weight for name, weight in saved.weights.modules.items()} | {"signals": 1.0}
        self._in_module = np.array([saved.weights.factors[name] for name in self.names])
        self._in_score = self._in_module * [of_module[module] for module in self.modules]

    def term(self, at: int, column: pd.Series[Any]) -> Floats:
        return np.asarray(self._slope * self._in_score[at] * self._factors[at].score(column))

    def points(self, frame: pd.DataFrame) -> Floats:
        return np.asarray(self.points_by_factor(frame).sum(axis=1))

    def points_by_factor(self, frame: pd.DataFrame) -> Floats:
        """A column for each feature. A row adds up to the score."""
        return np.asarray(self._factor_scores(frame) * self._in_score)

    def module_scores(self, frame: pd.DataFrame) -> dict[str, Floats]:
        """Before the modules' own weights. For the signals, the sum of their points."""
        weighted, modules = self._factor_scores(frame) * self._in_module, np.array(self.modules)
        return {module: weighted[:, modules == module].sum(axis=1) for module in dict.fromkeys(self.modules)}

    def _factor_scores(self, frame: pd.DataFrame) -> Floats:
        pairs = zip(self._factors, self.columns(frame), strict=True)
        return np.column_stack([factor.score(column) for factor, column in pairs])
