"""A supplied model together with the loans that it is to score."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from validator.models.predictor import DataFrame, Predictor, Series
from validator.stats.arrays import Floats, Ints


@dataclass(frozen=True)
class SuppliedModel:
    """A model that the user supplied, with its inputs and outputs for the portfolio's loans.

    Its inputs hold every label, however rare, so a check may count them but never print them unasked.
    """

    predictor: Predictor
    columns: tuple[str, ...]
    """The portfolio's name for each of the predictor's features."""
    read: Callable[[int, Ints], Series]
    """Reads the feature in this place, for these rows."""
    pds: Floats | None = None
    """Each loan's PD as the model computes it, NaN where it cannot."""
    points: Floats | None = None
    """Each loan's points as the model computes them, NaN where it cannot."""
    cases: Mapping[str, int] = field(default_factory=dict)
    """The rows that the user asked to have explained, by the name that they gave."""

    def inputs(self, rows: Ints) -> DataFrame:
        """The table that the model scores, for these rows."""
        import pandas as pd

        return pd.DataFrame({name: self.read(at, rows) for at, name in enumerate(self.predictor.names)}, copy=False)

    def take(self, order: Ints) -> Self:
        """The same model on these rows, in this order."""
        return replace(
            self,
            read=lambda at, rows: self.read(at, order[rows]),
            pds=None if self.pds is None else self.pds[order],
            points=None if self.points is None else self.points[order],
            cases={name: int(at) for name, row in self.cases.items() for at in np.flatnonzero(order == row)},
        )
