"""A modular rating: standardised financial and qualitative factors in weighted modules, and signals in points."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Final, Literal, Self

import numpy as np
from pydantic import NonPositiveFloat, PositiveFloat
from scipy.special import expit

from validator.models.columns import Feature, factorize_labels, is_stand_in
from validator.models.predictor import Additive, DataFrame, Series
from validator.results import say
from validator.settings import Section
from validator.stats.arrays import Floats

MODULES: Final = ("financial", "qualitative", "signals")
"""The parts of a modular rating, in order."""
EXTREME_RATIO = 999_999_999
"""The value of a ratio whose denominator is zero, given the sign of its numerator."""


class Quantity(Section):
    """A numeric column. Its special values, numbers or words, count as gaps."""

    name: str
    special: list[float | str] = []
    """The numbers or words that are codes and not amounts."""

    @cached_property
    def feature(self) -> Feature:
        """This column as an input of the model."""
        return Feature(self.name, "number", tuple(value for value in self.special if isinstance(value, str)))

    def values(self, column: Series) -> Floats:
        """The column as numbers, with NaN for its special values."""
        values = self.feature.numbers(column)
        codes = [value for value in self.special if not isinstance(value, str)]
        return np.where(np.isin(values, codes) | is_stand_in(values), np.nan, values)


class Financial(Quantity):
    """A financial ratio, put through a logistic curve and standardised."""

    centre: float
    """The ratio at the midpoint of the logistic curve."""
    steepness: float
    """The slope inside the logistic curve; negative where a higher ratio is riskier."""
    mean: float
    """The mean of the logistic curve over the training loans, which scores 0 points."""
    spread: PositiveFloat
    """How much of the logistic curve makes one point."""

    def standardised(self, values: Floats) -> Floats:
        """The points for these values of the ratio. A gap scores the mean, which is 0."""
        return np.nan_to_num((expit(self.steepness * (values - self.centre)) - self.mean) / self.spread)

    def score(self, column: Series) -> Floats:
        """Each loan's standardised points for this ratio."""
        return self.standardised(self.values(column))


class Qualitative(Section):
    """A categorical factor, with a score for each label, for any other label and for a gap."""

    name: str
    scores: dict[str, float]
    """The points for each label."""
    other: float
    """The points for a label that is not listed."""
    missing: float
    """The points for a gap."""

    @cached_property
    def feature(self) -> Feature:
        """This factor as an input of the model."""
        return Feature(self.name, "category", tuple(self.scores))

    def score(self, column: Series) -> Floats:
        """Each loan's points for this factor."""
        known = np.array([*self.scores.values(), self.other])[self.feature.codes(column)]
        return np.where(factorize_labels(column)[0] < 0, self.missing, known)


class Signal(Quantity):
    """A warning signal: a column of 0 and 1 that adds its points where it is 1."""

    def score(self, column: Series) -> Floats:
        """1 where the signal is on, 0 where it is off or a gap, and NaN for any other value."""
        values = np.nan_to_num(self.values(column))
        return np.where(np.isin(values, (0, 1)), values, np.nan)


ModularFactor = Financial | Qualitative | Signal
"""A factor of any of the three modules."""


class Weights(Section):
    """The weight of each module, and of each factor inside its module."""

    modules: dict[Literal["financial", "qualitative"], float]
    """Each module's weight in the score. The signals have none."""
    factors: dict[str, float]
    """A factor's weight in its module, or a signal's points."""

    @classmethod
    def of(cls, coefficients: Mapping[str, Mapping[str, float]]) -> Self:
        """The weights that follow from one logit of no default, its coefficients listed by module."""
        sums = module_sums(coefficients)
        both = sum(sums.values())
        factors = {
            factor: coefficient / sums.get(module, both)
            for module, members in coefficients.items()
            for factor, coefficient in members.items()
        }
        return cls(modules={name: total / both for name, total in sums.items()}, factors=factors)


def module_sums(coefficients: Mapping[str, Mapping[str, float]]) -> dict[Any, float]:
    """The sum of the coefficients of each module that has a weight: any but the signals, unless it is empty."""
    return {name: sum(members.values()) for name, members in coefficients.items() if members and name != "signals"}


class ModularFile(Section):
    """The JSON file of a modular rating."""

    format: Literal[1]
    """The version of this file's layout."""
    kind: Literal["modular"]
    financial: list[Financial]
    qualitative: list[Qualitative]
    signals: list[Signal]
    weights: Weights
    intercept: float
    """The log-odds of default at a score of 0."""
    slope: NonPositiveFloat
    """The change in the log-odds of default for one more point."""


class Modular(Additive):
    """A rating whose score is a weighted sum of financial and qualitative modules, plus the signals' points."""

    description = say("Modular rating")
    gives_points = True

    def __init__(self, saved: ModularFile) -> None:
        self.intercept, self._slope = saved.intercept, saved.slope
        modules: dict[str, Sequence[ModularFactor]] = {module: getattr(saved, module) for module in MODULES}
        self._factors = [factor for factors in modules.values() for factor in factors]
        self.modules = [module for module, factors in modules.items() for _ in factors]
        """The module of each feature."""
        self.features = [factor.feature for factor in self._factors]
        of_module = {str(name): weight for name, weight in saved.weights.modules.items()} | {"signals": 1.0}
        self._in_module = np.array([saved.weights.factors[name] for name in self.names])
        self._in_score = self._in_module * [of_module[module] for module in self.modules]

    def term(self, place: int, column: Series) -> Floats:
        """What the factor in this place adds to each row's log-odds of default."""
        return np.asarray(self._slope * self._in_score[place] * self._factors[place].score(column))

    def points(self, frame: DataFrame) -> Floats:
        return np.asarray(self.points_by_factor(frame).sum(axis=1))

    def points_by_factor(self, frame: DataFrame) -> Floats:
        """Each feature's points (a column) for each loan (a row). A row adds up to the score."""
        return np.asarray(self._factor_scores(frame) * self._in_score)

    def module_scores(self, frame: DataFrame) -> dict[str, Floats]:
        """Each module's score before the module's own weight. For the signals, the sum of their points."""
        weighted, modules = self._factor_scores(frame) * self._in_module, np.array(self.modules)
        return {module: weighted[:, modules == module].sum(axis=1) for module in dict.fromkeys(self.modules)}

    def _factor_scores(self, frame: DataFrame) -> Floats:
        """Each factor's score (a column) for each loan (a row), before any weight."""
        pairs = zip(self._factors, self.columns(frame), strict=True)
        return np.column_stack([factor.score(column) for factor, column in pairs])
