"""The interface that every kind of model has: predictions, and what each feature adds to them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from scipy.special import expit

from validator.models.columns import Feature, match_names, splice_columns, stack_frames
from validator.models.shapley import EVALUATIONS_PER_FEATURE, sampled_shapley
from validator.results import Message, say
from validator.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

# As text, so that pandas is imported only when a model is used.
DataFrame: TypeAlias = "pd.DataFrame"
Series: TypeAlias = "pd.Series[Any]"
Scale = Literal["log_odds", "probability", "uncalibrated", "points"]
"""The unit in which a model's SHAP values add up. "uncalibrated" is its output before a calibration curve."""
_AFFORDABLE_PREDICTIONS = 600_000
"""How many rows a model of unknown speed may be asked to score for one explanation."""


@dataclass(frozen=True)
class Contributions:
    """SHAP values: for each row, `base` and the row's `values` add up to the model's `margin`."""

    base: float
    """The model's output for typical loans, from which the SHAP values start."""
    values: Floats
    """The SHAP values, with a row for each loan and a column for each feature."""
    exact: bool
    """Whether the values are exact, and not estimated by sampling."""


class Predictor(ABC):
    """A model that scores a table of raw columns, which it finds by name. Threads may share it.

    A new kind needs `features` and `predict`; the rest then works by calling it.
    """

    features: Sequence[Feature]
    description: Message = say("Model")
    """What the dossier calls this kind of model, such as "Scorecard"."""
    gives_pd = True
    """Whether the model gives a PD. A scorecard of points only does not."""
    gives_points = False
    """Whether the model gives a score in points."""
    scale: Scale = "probability"
    """The unit of the raw output, `margin`, and of the SHAP values."""
    lacks_shap = False
    """Whether its SHAP values are sampled only because the package shap is not installed."""
    samples_shap = True
    """Whether its SHAP values are sampled, which takes the square of its features."""
    predicts_swaps_afresh = True
    """Whether `predict_swapped` scores whole loans again for each feature, which takes the square of its features."""
    unused_features: frozenset[int] = frozenset()
    """The places of the features that the model takes but is known never to use."""
    has_rewritten_names = False
    """Whether an underscore in a feature's name may stand for a space."""
    has_decimal_edges = False
    """Whether it compares numbers with edges that people wrote, so that a single-precision 0.7 has to be 0.7."""

    @abstractmethod
    def predict(self, frame: DataFrame) -> Floats:
        """Each row's PD, or its points where the model gives no PD. NaN for a row that it cannot score."""

    def confirm(self, read: Callable[[int], Series]) -> None:
        """Raise if the data, whose columns `read` gives by place, leaves open how the model was trained on it."""
        return

    def with_dtypes(self, dtype_of: Callable[[int], Any]) -> "Predictor":
        """The model for a table whose columns have these pandas types, by place. Most kinds need not know."""
        return self

    def points(self, frame: DataFrame) -> Floats:
        """Each row's points, for a model that `gives_points`."""
        raise NotImplementedError

    def margin(self, frame: DataFrame) -> Floats:
        """The model's raw output, such as log-odds, on the scale in which its SHAP values add up."""
        return self.predict(frame)

    def contributions(self, frame: DataFrame, background: DataFrame, seed: int = 0) -> Contributions:
        """SHAP values against typical loans: those in `background`, or for trees those that they were grown on."""
        both = self.select(frame), self.select(background)
        return Contributions(*sampled_shapley(self.margin, *both, seed), exact=False)

    def predict_swapped(self, frame: DataFrame, donors: DataFrame, picks: Ints, features: Sequence[int]) -> Floats:
        """Predictions as [feature, turn, row], when that one feature takes its value from another loan.

        That loan is row `picks[turn, row]` of `donors`.
        """
        pool = stack_frames(self.select(frame), self.select(donors))
        own_rows, donor_rows = np.tile(np.arange(len(frame)), len(picks)), len(frame) + picks.ravel()

        def with_swapped(feature: int) -> Floats:
            return self.predict(splice_columns(pool, lambda place: donor_rows if place == feature else own_rows))

        return np.array([with_swapped(feature).reshape(picks.shape) for feature in features])

    @property
    def affordable_contributions(self) -> int:
        """For how many rows SHAP values take a few seconds. It follows the model's size, never the clock."""
        return _AFFORDABLE_PREDICTIONS // (EVALUATIONS_PER_FEATURE * len(self.features))

    @property
    def affordable_swaps(self) -> int:
        """For how many rows shuffling every feature once takes a few seconds."""
        return _AFFORDABLE_PREDICTIONS // len(self.features)

    @property
    def names(self) -> list[str]:
        """The names of the model's features, in order."""
        return [feature.name for feature in self.features]

    def select(self, frame: DataFrame) -> DataFrame:
        """The model's columns, in its order and under its names."""
        return frame.iloc[:, match_names(self.names, list(frame.columns))].set_axis(self.names, axis=1)

    def columns(self, frame: DataFrame) -> list[Series]:
        """The model's columns one by one, in its order."""
        return [column for _, column in self.select(frame).items()]


class Additive(Predictor):
    """A model whose log-odds, or points, are an intercept plus one term for each feature."""

    intercept: float
    scale: Scale = "log_odds"
    samples_shap = predicts_swaps_afresh = False

    @abstractmethod
    def term(self, place: int, column: Series) -> Floats:
        """What the feature in this place adds to each row's log-odds or points."""

    def terms(self, frame: DataFrame) -> Floats:
        """What each feature (a column) adds to the log-odds or points of each loan (a row)."""
        return np.column_stack([self.term(place, column) for place, column in enumerate(self.columns(frame))])

    def margin(self, frame: DataFrame) -> Floats:
        """Each row's log-odds of default, or its points where the model gives no PD."""
        return np.asarray(self.intercept + self.terms(frame).sum(axis=1))

    def predict(self, frame: DataFrame) -> Floats:
        return self._prediction(self.margin(frame))

    def contributions(self, frame: DataFrame, background: DataFrame, seed: int = 0) -> Contributions:
        """Exact SHAP values: each term less its mean over the `background` loans."""
        typical = self.terms(background).mean(axis=0)
        return Contributions(self.intercept + float(typical.sum()), self.terms(frame) - typical, exact=True)

    def predict_swapped(self, frame: DataFrame, donors: DataFrame, picks: Ints, features: Sequence[int]) -> Floats:
        """Predictions as [feature, turn, row], when that one feature takes its value from another loan."""
        terms, donor_terms, margin = self.terms(frame), self.terms(donors), self.margin(frame)
        # The difference comes first, so that an unchanged term leaves the margin, and its ties, exactly as it was.
        return self._prediction(np.array([margin + (donor_terms[picks, at] - terms[:, at]) for at in features]))

    @property
    def affordable_contributions(self) -> int:
        """For how many rows SHAP values take a few seconds."""
        return 5_000_000 // len(self.features)

    @property
    def affordable_swaps(self) -> int:
        """For how many rows shuffling every feature once takes a few seconds."""
        return self.affordable_contributions

    def _prediction(self, margin: Floats) -> Floats:
        """The PD for these log-odds; or the points as they are, where the model gives no PD."""
        return expit(margin) if self.gives_pd else margin
