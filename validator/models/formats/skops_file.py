"""A scikit-learn model from a skops file, with only types that cannot run code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from validator.errors import InputError
from validator.models.exact_shap import INSTALL_EXTRA
from validator.models.kinds.estimator import from_estimator, parts
from validator.models.predictor import Predictor

# Beyond skops's own list. All hold plain data; the two kinds of tree also hold indices, which are checked below.
_ALSO_TRUSTED = {
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.model_selection._split.GroupKFold",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedGroupKFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.tree._tree.Tree",
}


def read_skops(path: Path, inputs: Sequence[str]) -> Predictor:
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
    if not all(map(_is_sound, parts(model))):
        raise InputError("one of its trees is damaged. Save the model again.")
    return from_estimator(model, inputs)


def _is_sound(part: Any) -> bool:
    """scikit-learn follows a tree's indices unchecked, so each must point onwards and inside its array."""
    width = getattr(part, "__dict__", {}).get("n_features_in_")
    if hasattr(part, "tree_") or hasattr(part, "estimators_"):
        members = [part, *np.ravel(np.array(getattr(part, "estimators_", []), object))]
        return all(_is_sound_tree(one.tree_, width) for one in members if hasattr(one, "tree_"))
    return all(_is_sound_predictor(one, width) for stage in getattr(part, "_predictors", ()) for one in stage)


def _is_sound_tree(tree: Any, width: int | None) -> bool:
    if not 0 < tree.node_count <= tree.capacity:
        return False
    return _points_inside(tree.children_left, tree.children_right, tree.feature, tree.children_left != -1, width)


def _is_sound_predictor(predictor: Any, width: int | None) -> bool:
    nodes = predictor.nodes
    splits = nodes["is_leaf"] == 0
    sets = nodes["bitset_idx"][splits & (nodes["is_categorical"] != 0)]
    inside = _points_inside(nodes["left"], nodes["right"], nodes["feature_idx"], splits, width)
    return inside and bool((sets < len(predictor.raw_left_cat_bitsets)).all())


def _points_inside(left: Any, right: Any, feature: Any, splits: Any, width: int | None) -> bool:
    at = np.flatnonzero(splits)
    onwards = all(((at < side[at]) & (side[at] < len(splits))).all() for side in (left, right))
    return bool(len(splits) and onwards and ((feature[at] >= 0) & (feature[at] < (width or 0))).all())
