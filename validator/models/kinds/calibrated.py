"""A forest with what its own file cannot hold: how its inputs are made, and the curve from its vote to a PD."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.special import expit

from validator.models.kinds.modular import Qualitative, Quantity
from validator.models.kinds.stack import LinkedFile
from validator.models.predictor import Contributions, DataFrame, Predictor, Scale, Series
from validator.results import say
from validator.settings import Section
from validator.stats.arrays import Floats
from validator.stats.recalibration import log_odds

_LARGEST_INPUT = 1e30
"""The size at which a forest's inputs are capped: trees work in single precision, and refuse infinity."""


class Category(Qualitative):
    """A categorical input of a forest: its score, and the labels that also get a 0/1 column."""

    dummies: list[str]
    """The labels that each get a 0/1 column."""


class Platt(Section):
    """A logistic curve on the log-odds of the forest's vote."""

    intercept: float
    slope: float

    def pd(self, vote: Floats) -> Floats:
        """The PD for each vote of the forest."""
        return expit(self.intercept + self.slope * log_odds(vote))


class Isotonic(Section):
    """A rising curve from the forest's vote to a PD, straight between its knots."""

    votes: Annotated[list[float], Field(min_length=1)]
    """The forest's vote at each knot of the curve."""
    pds: list[Annotated[float, Field(ge=0, le=1)]]
    """The PD at each knot of the curve."""

    def pd(self, vote: Floats) -> Floats:
        """The PD for each vote of the forest."""
        return np.interp(vote, self.votes, self.pds)


class CalibratedFile(Section):
    """The JSON file of a calibrated forest."""

    format: Literal[1]
    """The version of this file's layout."""
    kind: Literal["calibrated"]
    base: LinkedFile
    """The file of the uncalibrated forest."""
    inputs: Annotated[list[Quantity | Category], Field(min_length=1)]
    """How each feature is turned into the forest's columns."""
    curve: Platt | Isotonic
    """The calibration curve from the forest's vote to a PD."""


def encode(source: Quantity | Category, column: Series) -> list[Floats]:
    """A feature's columns for the forest: a number as it is; a category as its score, and then its dummies."""
    if isinstance(source, Quantity):
        return [source.values(column).clip(-_LARGEST_INPUT, _LARGEST_INPUT)]
    codes = source.feature.codes(column)
    dummies = [(codes == source.feature.place_of(label)).astype(np.float64) for label in source.dummies]
    return [source.score(column), *dummies]


def forest_table(encoded: Iterable[list[Floats]]) -> DataFrame:
    """The encoded features side by side, under the names x0, x1 and so on."""
    import pandas as pd

    return pd.DataFrame({f"x{at}": column for at, column in enumerate(chain(*encoded))})


class Calibrated(Predictor):
    """A random forest whose vote a calibration curve turns into a PD."""

    scale: Scale = "uncalibrated"

    def __init__(self, saved: CalibratedFile, base: Predictor) -> None:
        self._inputs, self._curve, self._base = saved.inputs, saved.curve, base
        self.features = [source.feature for source in saved.inputs]
        self.description = say("{name}, calibrated", name=base.description)
        self.lacks_shap, self.samples_shap = base.lacks_shap, base.samples_shap
        widths = [1 if isinstance(source, Quantity) else 1 + len(source.dummies) for source in saved.inputs]
        self._starts = np.cumsum(widths) - widths
        if base.names != [f"x{at}" for at in range(sum(widths))]:
            raise ValueError("its inputs are not those of the forest")
        self._curve.pd(np.zeros(1))  # A curve whose two lists differ in length fails now, not when it is used.

    def predict(self, frame: DataFrame) -> Floats:
        return self._curve.pd(self._base.predict(self._forest_table(frame)))

    def margin(self, frame: DataFrame) -> Floats:
        """The forest's output before calibration, to which its SHAP values add up."""
        return self._base.margin(self._forest_table(frame))

    def contributions(self, frame: DataFrame, background: DataFrame, seed: int = 0) -> Contributions:
        """The uncalibrated forest's SHAP values, summed over each feature's columns."""
        by_column = self._base.contributions(self._forest_table(frame), self._forest_table(background), seed)
        return replace(by_column, values=np.add.reduceat(by_column.values, self._starts, axis=1))

    @property
    def affordable_contributions(self) -> int:
        """For how many rows SHAP values take a few seconds."""
        return self._base.affordable_contributions

    def _forest_table(self, frame: DataFrame) -> DataFrame:
        """The raw columns encoded as the forest takes them."""
        return forest_table(map(encode, self._inputs, self.columns(frame)))
