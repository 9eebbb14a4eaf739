"""A LightGBM model, from its text."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from validator.errors import InputError
from validator.models.category_columns import CategoryColumns
from validator.models.columns import Feature, input_names, name_lookup
from validator.models.kinds.boosted_trees import MOST_LEAVES_TO_MASK, Tree, key_values, swapped_scores
from validator.models.predictor import Contributions, DataFrame, Predictor, Scale, Series
from validator.results import say_count
from validator.stats.arrays import Floats, Ints

AFFORDABLE_TREE_STEPS = 1_000_000_000
"""How many steps of Tree SHAP take a few seconds. It takes one for each leaf and each pair of splits above it."""
_AFFORDABLE_LOOK_UPS = 500_000_000
"""How many look-ups of a leaf take a few seconds, when loans are scored with one feature swapped."""
_FIRST_STEP_OF_NOTHING = 1e-4
"""The root value of a first tree, for each unit of learning rate, that is no more than rounding."""


class Boosted(Predictor):
    """A LightGBM binary classifier, read from the text that `save_model` writes.

    `offset` is the `init_score` that it was trained with: a constant, or a column, which becomes the last feature.
    """

    scale: Scale = "log_odds"

    def __init__(
        self,
        text: str,
        inputs: Sequence[str] = (),
        category_columns: Sequence[str] = (),
        offset: str | float | None = None,
    ) -> None:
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
        self._columns, self._width = CategoryColumns(text, names, category_columns), len(names)
        self.features = list(self._columns.features)
        self.offset, self.has_rewritten_names = offset, not inputs
        self._offset_place = self._add_offset_column(offset) if isinstance(offset, str) else None
        self._constant = 0.0 if isinstance(offset, str) else offset or 0.0
        self.may_lack_offset = offset is None and bool(trees) and _may_have_offset(key_values(trees[0]), tail)
        """Whether no offset is given, though the text does not rule out that it was trained with one."""
        used = {self._offset_place, *(at for tree in self._trees for at in tree.feature)}
        self.unused_features = frozenset(range(len(names))).difference(used)
        self.description = say_count("LightGBM, {count} tree", "LightGBM, {count} trees", len(trees))
        # Given the trees' sizes, LightGBM parses them on threads, where any fault aborts the whole process.
        self._booster = lightgbm.Booster(model_str=re.sub(r"\ntree_sizes=.*", "", body) + ended + "\n")
        if not self._has_linear_trees:
            # The first call for contributions fills in the trees' depths, which threads must not do at once.
            self._run_booster(np.zeros((1, len(names))), pred_contrib=True)

    def confirm(self, read: Callable[[int], Series]) -> None:
        self._columns.confirm(read)

    def predict(self, frame: DataFrame) -> Floats:
        return expit(self.margin(frame))

    def margin(self, frame: DataFrame) -> Floats:
        """Each row's log-odds of default."""
        matrix = self._matrix(frame)
        return self._run_booster(matrix, raw_score=True) + self._slope * self._offsets(matrix)

    def contributions(self, frame: DataFrame, background: DataFrame, seed: int = 0) -> Contributions:
        """SHAP values in log-odds: LightGBM's exact ones, or sampled ones for linear trees."""
        if self._has_linear_trees:
            return super().contributions(frame, background, seed)
        matrix = self._matrix(frame)
        by_trees = self._run_booster(matrix, pred_contrib=True)
        values, typical = np.zeros(matrix.shape), self._constant
        values[:, : self._width] = by_trees[:, :-1]
        if self._offset_place is not None:
            typical = float(self._offsets(self._matrix(background)).mean())
            values[:, self._offset_place] += self._slope * (self._offsets(matrix) - typical)
        return Contributions(float(by_trees[0, -1]) + self._slope * typical, values, exact=True)

    def predict_swapped(self, frame: DataFrame, donors: DataFrame, picks: Ints, features: Sequence[int]) -> Floats:
        """PDs as [feature, turn, row], when that one feature takes its value from another loan."""
        if not self._can_mask:
            return super().predict_swapped(frame, donors, picks, features)
        matrix = self._matrix(frame)
        donor_matrix = matrix if donors is frame else self._matrix(donors)
        scores = swapped_scores(self._trees, matrix, donor_matrix, picks, features)
        for score, feature in zip(scores, features, strict=True):
            score += self._offsets(donor_matrix)[picks] if feature == self._offset_place else self._offsets(matrix)
        return np.asarray(expit(self._slope * scores))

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
        scores = self._booster.predict(matrix[:, : self._width], num_threads=1, **output)
        return np.asarray(scores, np.float64) * self._slope

    def _add_offset_column(self, name: str) -> int:
        """The place of the offset's column, which is added to the features unless it is one already."""
        if (place := name_lookup(self.names)(name)) >= 0:
            return place
        self.features = [*self.features, Feature(name)]
        return self._width

    def _offsets(self, matrix: Floats) -> Floats:
        """What each row's raw score starts from."""
        return np.full(len(matrix), self._constant) if self._offset_place is None else matrix[:, self._offset_place]

    def _matrix(self, frame: DataFrame) -> Floats:
        """The table as the numbers that the trees split on."""
        columns = self.columns(frame)
        if any(f.kind == "number" and c.dtype == "category" for f, c in zip(self.features, columns, strict=True)):
            self.confirm(columns.__getitem__)
        return np.array([self._numbers(at, column) for at, column in enumerate(columns)]).T

    def _numbers(self, at: int, column: Series) -> Floats:
        """One column as the trees know it: a pandas category by the places of its labels, and any other as it is."""
        feature = self.features[at]
        if at in self._columns.labelled:
            return np.asarray(np.r_[np.arange(len(feature.labels)), np.nan][feature.codes(column)])
        if feature.kind == "category" and column.dtype.kind not in "biuf":
            return np.array([*feature.labels, np.nan], np.float64)[feature.codes(column)]
        return feature.numbers(column)


def refuse_offset(offset: str | float | None) -> None:
    """Raise if an offset is given for a model that is not LightGBM's own."""
    if offset is not None:
        raise InputError("offset is for a LightGBM model that was trained with init_score. Remove the key.")


def _slope(header: dict[str, str]) -> float:
    """The factor that turns the trees' sum into log-odds."""
    objective, _, setting = header.get("objective", "custom").partition(" sigmoid:")
    if objective not in ("binary", "cross_entropy"):
        raise InputError(f"its objective is '{objective[:40]}', which gives no PD. Train with objective = 'binary'.")
    return float(setting or 1)


def _may_have_offset(first_tree: dict[str, str], tail: str) -> bool:
    """Whether the model may have been trained with `init_score`, which its text leaves out. Raises if it surely was.

    Without one, LightGBM adds the mean log-odds to the first tree and records that tree's shrinkage as 1.
    """
    settings = dict(re.findall(r"^\[(\w+): (.*)\]", tail, re.MULTILINE))
    rate = float(settings.get("learning_rate", 0.1))
    if float(first_tree.get("shrinkage", 1)) == 1:
        return rate == 1 and settings.get("boosting") != "rf"
    # With exactly half in default there is no mean to add. But the first tree then has a root value of 0, as long as
    # it weighs all the loans as the mean does.
    plain = {"boosting": "gbdt", "boost_from_average": "1", "is_unbalance": "0", "scale_pos_weight": "1"}
    whole = {"bagging_freq": "0", "data_sample_strategy": "bagging", "use_quantized_grad": "0"}
    is_plain = (plain | whole).items() <= (whole | settings).items()
    root = float(first_tree.get("internal_value", "0").partition(" ")[0] or 0)
    if is_plain and abs(root) > _FIRST_STEP_OF_NOTHING * rate:
        raise InputError(
            "it was trained with init_score, which LightGBM does not save, so its trees alone give no PD. Give that "
            'score in log-odds, as a column or a number: offset = "base_log_odds". To leave it out, write offset = 0.'
        )
    return True
