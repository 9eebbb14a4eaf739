"""A forest with what its own file cannot hold: how its inputs are made, and the curve from its vote to a PD."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field
from scipy.special import expit

from validator.models.kinds.modular import Qualitative, Quantity
from validator.models.kinds.stack import LinkedFile
from validator.models.predictor import Contributions, Predictor, Scale
from validator.results import say
from validator.settings import Section
from validator.stats.arrays import Floats
from validator.stats.recalibration import log_odds

if TYPE_CHECKING:
    import pandas as pd

_LARGEST_INPUT = 1e30  # Trees work in single precision, and refuse infinity.


class Category(Qualitative):
    dummies: list[str]


class Platt(Section):
    intercept: float
    slope: float

    def pd(self, vote: Floats) -> Floats:
        return expit(self.intercept + self.slope * log_odds(vote))


class Isotonic(Section):
    votes: Annotated[list[float], Field(min_length=1)]
    pds: list[Annotated[float, Field(ge=0, le=1)]]

    def pd(self, vote: Floats) -> Floats:
        return np.interp(vote, self.votes, self.pds)


class CalibratedFile(Section):
    format: Literal[1]
    kind: Literal["calibrated"]
    base: LinkedFile
    inputs: Annotated[list[Quantity | Category], Field(min_length=1)]
    curve: Platt | Isotonic


def encoded(source: Quantity | Category, column: pd.Series[Any]) -> list[Floats]:
    """A number as it is; a category as its score, and then its dummies."""
    if isinstance(source, Quantity):
        return [source.values(column).clip(-_LARGEST_INPUT, _LARGEST_INPUT)]
    codes = source.feature.codes(column)
    return [
        source.score(column),
        *((codes == source.feature.place_of(one)).astype(np.float64) for one in source.dummies),
    ]


def as_inputs(columns: Sequence[Floats]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame({f"x{at}": column for at, column in enumerate(columns)})


class Calibrated(Predictor):
    scale: Scale = "uncalibrated"

    def __init__(self, saved: CalibratedFile, base: Predictor) -> None:
        self._inputs, self._curve, self._base = saved.inputs, saved.curve, base
        self.features = [source.feature for source in saved.inputs]
        self.description = say("{name}, calibrated", name=base.description)
        self.lacks_shap = base.lacks_shap
        widths = [1 if isinstance(source, Quantity) else 1 + len(source.dummies) for source in saved.inputs]
        self._starts = np.cumsum(widths) - widths
        if base.names != [f"x{at}" for at in range(sum(widths))]:
            raise ValueError("its inputs are not those of the forest")
        self._curve.pd(np.zeros(1))  # A curve whose two lists differ in length fails now, not when it is used.

    def predict(self, frame: pd.DataFrame) -> Floats:
        return self._curve.pd(self._base.predict(self._encoded(frame)))

    def margin(self, frame: pd.DataFrame) -> Floats:
        return self._base.margin(self._encoded(frame))

    def contributions(self, frame: pd.DataFrame, background: pd.DataFrame, seed: int = 0) -> Contributions:
        found = self._base.contributions(self._encoded(frame), self._encoded(background), seed)
        return replace(found, values=np.add.reduceat(found.values, self._starts, axis=1))

    @property
    def affordable_contributions(self) -> int:
        return self._base.affordable_contributions

    def _encoded(self, frame: pd.DataFrame) -> pd.DataFrame:
        return as_inputs([one for parts in map(encoded, self._inputs, self.columns(frame)) for one in parts])
