"""A LightGBM model, from its text."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from validator.errors import InputError
from validator.models.columns import Feature, input_names, match_names
from validator.models.kinds.boosted_trees import MOST_LEAVES_TO_MASK, Tree, key_values, swapped_scores
from validator.models.predictor import Contributions, DataFrame, Predictor, Scale
from validator.results import say_count
from validator.stats.arrays import Floats, Ints

AFFORDABLE_TREE_STEPS = 1_000_000_000
"""How many steps of Tree SHAP take a few seconds. It takes one for each leaf and each pair of splits above it."""
_AFFORDABLE_LOOK_UPS = 500_000_000
"""How many look-ups of a leaf take a few seconds, when loans are scored with one feature swapped."""


class Boosted(Predictor):
    """A LightGBM binary classifier, read from the text that `save_model` writes."""

    scale: Scale = "log_odds"

    def __init__(self, text: str, inputs: Sequence[str] = (), category_columns: Sequence[str] = ()) -> None:
        import lightgbm

        body, ended, tail = text.partition("\nend of trees")
        head, *trees = body.split("\nTree=")
        header = key_values(head)
        if "feature_names" not in header:
            raise InputError("this is not a LightGBM text model, nor named .skops, .csv, .xlsx or .json.")
        cut_off = "\nparameters:" in tail and "\nend of parameters" not in tail
        if cut_off or not ended or len(trees) != len(header.get("tree_sizes", "").split() or trees):
            raise InputError("the file is cut short or lacks some trees. Save the model again.")
        stored_names = header["feature_names"].split(" ")
        self._slope = _slope(header) / (len(trees) if "average_output" in header else 1)
        self._trees = [Tree.parse(tree, int(header["max_feature_idx"]) + 1) for tree in trees]
        self._has_linear_trees = any(tree.is_linear for tree in self._trees)
        self.samples_shap, self.predicts_swaps_afresh = self._has_linear_trees, not self._can_mask
        names = input_names(None if stored_names[0] == "Column_0" else stored_names, inputs, len(stored_names))
        self.features, self._codes = _features(names, header["feature_infos"].split(" "), tail, category_columns)
        self.unused_features = frozenset(range(len(names))).difference(*(tree.feature for tree in self._trees))
        self.description = say_count("LightGBM, {count} tree", "LightGBM, {count} trees", len(trees))
        # Given the trees' sizes, LightGBM parses them on threads, where any fault aborts the whole process.
        self._booster = lightgbm.Booster(model_str=re.sub(r"\ntree_sizes=.*", "", body) + ended + "\n")
        if not self._has_linear_trees:
            # The first call for contributions fills in the trees' depths, which threads must not do at once.
            self._run_booster(np.zeros((1, len(names))), pred_contrib=True)

    def predict(self, frame: DataFrame) -> Floats:
        return expit(self.margin(frame))

    def margin(self, frame: DataFrame) -> Floats:
        """Each row's log-odds of default."""
        return self._run_booster(self._matrix(frame), raw_score=True)

    def contributions(self, frame: DataFrame, background: DataFrame, seed: int = 0) -> Contributions:
        """SHAP values in log-odds: LightGBM's exact ones, or sampled ones for linear trees."""
        if self._has_linear_trees:
            return super().contributions(frame, background, seed)
        values = self._run_booster(self._matrix(frame), pred_contrib=True)
        return Contributions(float(values[0, -1]), values[:, :-1], exact=True)

    def predict_swapped(self, frame: DataFrame, donors: DataFrame, picks: Ints, features: Sequence[int]) -> Floats:
        """PDs as [feature, turn, row], when that one feature takes its value from another loan."""
        if not self._can_mask:
            return super().predict_swapped(frame, donors, picks, features)
        matrix = self._matrix(frame)
        donor_matrix = matrix if donors is frame else self._matrix(donors)
        return np.asarray(expit(self._slope * swapped_scores(self._trees, matrix, donor_matrix, picks, features)))

    @property
    def affordable_contributions(self) -> int:
        """For how many rows SHAP values take a few seconds."""
        if self._has_linear_trees:
            return super().affordable_contributions
        return AFFORDABLE_TREE_STEPS // (1 + sum(tree.shap_steps for tree in self._trees))

    @property
    def affordable_swaps(self) -> int:
        """For how many rows shuffling every feature once takes a few seconds."""
        if not self._can_mask:
            return super().affordable_swaps
        return _AFFORDABLE_LOOK_UPS // (1 + sum(len(set(tree.feature)) for tree in self._trees))

    @property
    def _can_mask(self) -> bool:
        """Whether each tree's leaves fit the bits of one integer, which the quick way of swapping needs."""
        return not self._has_linear_trees and all(len(tree.values) <= MOST_LEAVES_TO_MASK for tree in self._trees)

    def _run_booster(self, matrix: Floats, **output: Any) -> Floats:
        """Call LightGBM's `predict` on one thread, and scale what it gives to log-odds."""
        return np.asarray(self._booster.predict(matrix, num_threads=1, **output), np.float64) * self._slope

    def _matrix(self, frame: DataFrame) -> Floats:
        """The table as the numbers that the trees split on."""
        columns = [
            self._codes[at][feature.codes(column)] if at in self._codes else feature.numbers(column)
            for at, (feature, column) in enumerate(zip(self.features, self.columns(frame), strict=True))
        ]
        return np.array(columns).T


def _slope(header: dict[str, str]) -> float:
    """The factor that turns the trees' sum into log-odds."""
    objective, _, setting = header.get("objective", "custom").partition(" sigmoid:")
    if objective not in ("binary", "cross_entropy"):
        raise InputError(f"its objective is '{objective[:40]}', which gives no PD. Train with objective = 'binary'.")
    return float(setting or 1)


def _features(
    names: list[str], ranges: list[str], tail: str, category_columns: Sequence[str]
) -> tuple[list[Feature], dict[int, Floats]]:
    """The features, and for the categorical ones the number that the trees know each label by, then NaN."""
    declared = re.search(r"^\[categorical_feature: ([\d,]+)\]", tail, re.MULTILINE)
    categorical = {int(at) for at in declared[1].split(",")} if declared else set()
    categorical |= {at for at, seen in enumerate(ranges) if seen != "none" and not seen.startswith("[")}
    written = re.search(r"^pandas_categorical:(.*)", tail, re.MULTILINE)
    lists = (json.loads(written[1]) if written else None) or []
    # The file lists the labels of each pandas category column, but not which columns those were.
    labelled = sorted(match_names(category_columns, names, "The model") or categorical) if lists else []
    if len(labelled) != len(lists):
        raise InputError(
            f"it was trained on {len(lists)} pandas category columns, and does not say which, as happens with ordered "
            'categories. Name them all under the model: category_columns = ["grade", "housing"].'
        )
    features, codes = [Feature(name) for name in names], {}
    for at, labels in zip(labelled, lists, strict=True):
        features[at] = Feature(names[at], "category", tuple(labels))
        codes[at] = np.r_[np.arange(len(labels)), np.nan]
    for at in categorical - set(labelled):
        seen = sorted(int(code) for code in ranges[at].split(":") if code.isdigit())
        features[at] = Feature(names[at], "category", tuple(seen))
        codes[at] = np.r_[seen, np.nan]
    return features, codes
