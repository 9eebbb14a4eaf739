"""A scikit-learn model from a skops file, with only types that cannot run code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from validator.errors import InputError
from validator.models.exact_shap import INSTALL_EXTRA
from validator.models.kinds.estimator import from_estimator, nested_objects
from validator.models.predictor import Predictor

_TREE = "sklearn.tree._tree.Tree"
"""The full name of scikit-learn's class for a fitted decision tree."""
_HISTOGRAM_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
"""The full name of scikit-learn's class for one tree of histogram gradient boosting."""
_ALSO_TRUSTED = {
    _TREE,
    _HISTOGRAM_TREE,
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.model_selection._split.GroupKFold",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedGroupKFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.utils._bunch.Bunch",
}
"""The types that may be loaded beyond skops's own list. All hold plain data, and the trees' indices are checked."""


def read_skops(path: Path, inputs: Sequence[str]) -> Predictor:
    """Read a skops file, refusing types that could run code and trees that could crash the process."""
    try:
        import skops.io
    except ImportError:
        raise InputError(f"reading it needs the package skops. Run: {INSTALL_EXTRA}") from None
    unknown = skops.io.get_untrusted_types(file=path)
    if refused := sorted(set(unknown) - _ALSO_TRUSTED):
        raise InputError(
            f"it holds {', '.join(refused[:6])}, which could run code and is not loaded. Save a search's "
            "best_estimator_ alone and LightGBM as text, or hand over the fitted object from Python."
        )
    model = skops.io.load(path, trusted=unknown)
    _check_trees(model)
    return from_estimator(model, inputs)


def _check_trees(model: Any) -> None:
    """Refuse a model unless each of its trees is sound, since scikit-learn follows a tree's indices unchecked."""
    unchecked = set(map(id, _trees_in(model)))
    for estimator in nested_objects(model):
        width = getattr(estimator, "__dict__", {}).get("n_features_in_", 0)
        for tree in _trees_scored_by(estimator):
            if not _is_sound(tree, width):
                raise InputError("one of its trees is damaged. Save the model again.")
            unchecked.discard(id(tree))
    if unchecked:
        raise InputError("it holds a tree that cannot be checked. Hand over the fitted object from Python.")


def _trees_in(model: Any) -> list[Any]:
    """Every tree inside a model, found by its type and so under any attribute's name."""
    return [part for part in nested_objects(model) if _type_name(part) in (_TREE, _HISTOGRAM_TREE)]


def _type_name(value: object) -> str:
    """The name of a value's class, with its module."""
    return f"{type(value).__module__}.{type(value).__name__}"


def _trees_scored_by(estimator: Any) -> list[Any]:
    """The trees to which an estimator hands its own columns."""
    if type(estimator).__name__.startswith("HistGradientBoosting"):
        return _trees_in(estimator)
    fitted = getattr(estimator, "estimators_", [])
    # NumPy would unpack a pipeline in a list, whose tree reads other columns than the estimator's.
    members = [estimator, *(fitted.flat if isinstance(fitted, np.ndarray) else fitted)]
    return [member.tree_ for member in members if hasattr(member, "tree_")]


def _is_sound(tree: Any, width: int) -> bool:
    """Whether every index in a tree lies inside its array, for an input of `width` columns."""
    if _type_name(tree) == _TREE:
        if not 0 < tree.node_count <= tree.capacity:
            return False
        return _splits_are_valid(tree.children_left, tree.children_right, tree.feature, tree.children_left != -1, width)
    nodes = tree.nodes
    splits = nodes["is_leaf"] == 0
    sets = nodes["bitset_idx"][splits & (nodes["is_categorical"] != 0)]
    inside = _splits_are_valid(nodes["left"], nodes["right"], nodes["feature_idx"], splits, width)
    return inside and bool((sets < len(tree.raw_left_cat_bitsets)).all())


def _splits_are_valid(left: Any, right: Any, feature: Any, splits: Any, width: int) -> bool:
    """Whether each split names an existing feature and two later nodes."""
    at = np.flatnonzero(splits)
    onwards = all(((at < side[at]) & (side[at] < len(splits))).all() for side in (left, right))
    return bool(len(splits) and onwards and ((feature[at] >= 0) & (feature[at] < width)).all())
