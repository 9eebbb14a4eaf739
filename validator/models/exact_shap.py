"""Exact SHAP values for the last step of a scikit-learn model, on the columns that it sees."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np

from validator.models.kinds.boosted import AFFORDABLE_TREE_STEPS
from validator.models.predictor import Contributions, Scale
from validator.stats.arrays import Floats

INSTALL_EXTRA = 'pip install "credit-validator[models]"'
"""The command that installs skops and shap."""
_VOTING_TREES = {"DecisionTreeClassifier", "ExtraTreeClassifier", "RandomForestClassifier", "ExtraTreesClassifier"}
"""The scikit-learn trees and forests whose SHAP values add up to a probability, and not to log-odds."""


@dataclass
class ExactExplainer(ABC):
    """Computes exact SHAP values for one scikit-learn estimator, on already transformed columns."""

    model: Any
    scale: Scale
    """The unit in which the SHAP values add up."""
    needs_shap = False
    """Whether it works through the optional package shap."""

    def margin(self, columns: Any) -> Floats:
        """The estimator's prediction on the scale in which its SHAP values add up."""
        voting = self.scale == "probability"
        return np.asarray(self.model.predict_proba(columns)[:, 1] if voting else self.model.decision_function(columns))

    @abstractmethod
    def contributions(self, columns: Any, background: Callable[[], Any]) -> Contributions:
        """The SHAP values of these rows. `background` gives the typical loans that they are measured against."""

    @property
    @abstractmethod
    def affordable_rows(self) -> int:
        """How many rows can be explained in a few seconds."""


def exact_explainer(model: Any) -> ExactExplainer | None:
    """The exact explainer for an estimator; None where its SHAP values have to be sampled."""
    kind = type(model).__name__ if type(model).__module__.startswith("sklearn.") else ""
    if kind.startswith("LogisticRegression"):
        return _LogitExplainer(model, "log_odds")
    if kind in _VOTING_TREES:
        return _TreeExplainer(model, "probability")
    plain_boosting = kind == "GradientBoostingClassifier" and model.loss == "log_loss" and model.init is None
    # shap reads a split on categories as a split on numbers.
    if plain_boosting or (kind == "HistGradientBoostingClassifier" and model.is_categorical_ is None):
        return _TreeExplainer(model, "log_odds")
    return None


class _LogitExplainer(ExactExplainer):
    """Exact SHAP values for a logistic regression: each slope times the column's distance from its mean."""

    def contributions(self, columns: Any, background: Callable[[], Any]) -> Contributions:
        """The SHAP values of these rows, against the means of the `background` loans."""
        slopes, typical = self.model.coef_[0], np.asarray(background(), np.float64).mean(axis=0)
        base = float(np.ravel(self.model.intercept_)[0] + slopes @ typical)
        return Contributions(base, (np.asarray(columns, np.float64) - typical) * slopes, exact=True)

    @property
    def affordable_rows(self) -> int:
        """How many rows can be explained in a few seconds."""
        return 5_000_000 // int(self.model.coef_.size)


class _TreeExplainer(ExactExplainer):
    """Exact SHAP values for trees, forests and boosting, by the package shap's Tree SHAP."""

    needs_shap = True
    _one_at_a_time = Lock()
    """A lock, so that only one thread calls shap at a time."""

    @cached_property
    def _explainer(self) -> Any:
        """shap's `TreeExplainer` for the model."""
        with warnings.catch_warnings(action="ignore"):  # Its plots, which we never use, warn on import.
            import shap

        return shap.TreeExplainer(self.model, feature_perturbation="tree_path_dependent")

    def contributions(self, columns: Any, background: Callable[[], Any]) -> Contributions:
        """The SHAP values of these rows, against the loans that the trees were grown on."""
        with self._one_at_a_time:
            values = self._explainer.shap_values(np.asarray(columns, np.float64), check_additivity=False)
            base = float(np.ravel(self._explainer.expected_value)[-1])
        return Contributions(base, values[..., 1] if values.ndim > 2 else values, exact=True)

    @property
    def affordable_rows(self) -> int:
        """How many rows can be explained in a few seconds, given the depths of the trees."""
        if stages := getattr(self.model, "_predictors", None):
            depths = [tree.nodes["depth"][tree.nodes["is_leaf"] == 1] for stage in stages for tree in stage]
        else:
            trees = [member.tree_ for member in np.ravel(getattr(self.model, "estimators_", [self.model]))]
            depths = [tree.compute_node_depths()[tree.children_left < 0] for tree in trees]
        return AFFORDABLE_TREE_STEPS // (1 + sum(int(np.square(depth, dtype=np.int64).sum()) for depth in depths))
