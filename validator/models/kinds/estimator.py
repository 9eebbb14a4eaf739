"""A scikit-learn estimator or pipeline, or anything else with `predict_proba`."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from validator.errors import InputError
from validator.models.columns import Feature, distinct, input_names
from validator.models.exact_shap import core_of
from validator.models.kinds.linear import Linear
from validator.models.kinds.scorecard import as_number
from validator.models.predictor import Contributions, Predictor
from validator.results import say
from validator.stats.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

_ONE_AT_A_TIME = Lock()
"""A forest resets the warning filters for each tree, and nothing says that another's class is safe on threads."""


def from_estimator(model: Any, inputs: Sequence[str]) -> Predictor:
    model = getattr(model, "best_estimator_", model)
    if not hasattr(model, "predict_proba"):
        raise InputError(f"a {type(model).__name__} has no predict_proba, so it gives no PD.")
    if _is_scikit_learn(model) and not hasattr(model, "classes_"):
        raise InputError(f"the {type(model).__name__} is not fitted.")
    classes = list(getattr(model, "classes_", (0, 1)))
    if classes != [0, 1]:
        raise InputError(
            f"its classes are {', '.join(map(str, classes[:5]))}, so nothing says which is default. "
            "Fit it on a target that is 1 for a default and 0 for a good loan."
        )
    own = getattr(model, "feature_names_in_", None)
    names = input_names(own if own is None else list(own), inputs, getattr(model, "n_features_in_", None))
    if _is_scikit_learn(model) and type(model).__name__.startswith("LogisticRegression"):
        return Linear(float(np.ravel(model.intercept_)[0]), dict(zip(names, model.coef_[0].tolist(), strict=True)))
    return Estimator(model, names)


def _is_scikit_learn(model: Any) -> bool:
    return type(model).__module__.startswith("sklearn.")


def parts(model: Any, seen: set[int] | None = None) -> Iterator[Any]:
    """The model and every scikit-learn object inside it."""
    seen = set() if seen is None else seen
    if id(model) in seen:
        return
    seen.add(id(model))
    inside: Any = ()
    if isinstance(model, dict):
        inside = model.values()
    elif isinstance(model, list | tuple | set):
        inside = model
    elif isinstance(model, np.ndarray) and model.dtype == object:
        inside = model.flat
    elif _is_scikit_learn(model):
        yield model
        inside = getattr(model, "__dict__", {}).values()
    for one in inside:
        yield from parts(one, seen)


class Estimator(Predictor):
    def __init__(self, model: Any, names: Sequence[str]) -> None:
        ours = _is_scikit_learn(model)
        self._model = copy.deepcopy(model) if ours else model
        for part in parts(self._model):
            # A forest on threads adds its trees in whatever order they finish.
            state = getattr(part, "__dict__", {})
            state.update({key: value for key, value in (("n_jobs", None), ("verbose", 0)) if key in state})
        self._own_names = list(getattr(model, "feature_names_in_", names))
        self._wants_array = ours and not hasattr(model, "feature_names_in_")
        known = dict(_encoded_categories(self._model))
        self.features = [
            Feature(name, "category", known[own]) if own in known else Feature(name, "any")
            for name, own in zip(names, self._own_names, strict=True)
        ]
        self._steps, last, calibrated = _unwrapped(self._model)
        self.description = (say("{name}, calibrated") if calibrated else say("{name}")).given(name=type(last).__name__)
        core = core_of(last) if self._owners is not None else None
        self.lacks_shap = bool(core and core.lacks_shap)
        self._core = None if self.lacks_shap else core
        if self._core:
            self.scale = "uncalibrated" if calibrated else self._core.scale

    def predict(self, frame: pd.DataFrame) -> Floats:
        with _ONE_AT_A_TIME:
            chances = np.asarray(self._model.predict_proba(self._given(frame)), np.float64)
        return chances[:, -1] if chances.ndim > 1 else chances

    def margin(self, frame: pd.DataFrame) -> Floats:
        return self._core.margin(self._transformed(frame)) if self._core else self.predict(frame)

    def contributions(self, frame: pd.DataFrame, background: pd.DataFrame, seed: int = 0) -> Contributions:
        if not self._core:
            return super().contributions(frame, background, seed)
        found = self._core.contributions(self._transformed(frame), lambda: self._transformed(background))
        return replace(found, values=found.values @ np.equal.outer(self._owners or [], range(len(self.features))))

    @property
    def affordable_contributions(self) -> int:
        return self._core.affordable_rows if self._core else super().affordable_contributions

    def _given(self, frame: pd.DataFrame) -> Any:
        import pandas as pd

        columns = map(as_trained, self.features, self.columns(frame))
        given = pd.DataFrame(dict(zip(self._own_names, columns, strict=True)))
        return given.to_numpy() if self._wants_array else given

    def _transformed(self, frame: pd.DataFrame) -> Any:
        values = self._given(frame)
        for step in self._steps:
            values = step.transform(values)
        return values.toarray() if hasattr(values, "toarray") else values

    @cached_property
    def _owners(self) -> list[int] | None:
        """The feature behind each column that the last step sees; None if some column mixes several, or cannot tell."""
        names: Any = [f"\0{at}\0" for at in range(len(self.features))]
        steps = copy.deepcopy(self._steps)
        for part in parts(steps):
            getattr(part, "__dict__", {}).pop("feature_names_in_", None)
        try:
            for step in steps:
                names = step.get_feature_names_out(np.array(names, object))
        except (AttributeError, ValueError):
            return None
        sources = [set(re.findall("\0(\\d+)\0", name)) for name in names]
        return [int(one.pop()) for one in sources] if all(len(one) == 1 for one in sources) else None


def _unwrapped(model: Any) -> tuple[list[Any], Any, bool]:
    """The steps that transform the columns, the estimator that scores them, and whether its output is calibrated."""
    if not _is_scikit_learn(model):
        return [], model, False
    kind = type(model).__name__
    if kind == "Pipeline":
        steps, last, calibrated = _unwrapped(model.steps[-1][1])
        return [step for _, step in model.steps[:-1] if step not in (None, "passthrough")] + steps, last, calibrated
    if kind == "FrozenEstimator":
        return _unwrapped(model.estimator)
    if kind == "CalibratedClassifierCV" and len(model.calibrated_classifiers_) == 1:
        return *_unwrapped(model.calibrated_classifiers_[0].estimator)[:2], True
    return [], model, False


def _encoded_categories(model: Any) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """The labels that the model's encoders know, for the columns that reach them directly or through an imputer."""
    for part in parts(model):
        encoder, names = part, getattr(part, "feature_names_in_", ())
        steps = [step for _, step in part.steps] if type(part).__name__ == "Pipeline" else []
        if len(steps) > 1 and type(steps[0]).__name__ == "SimpleImputer" and len(names):
            encoder, names = steps[1], steps[0].get_feature_names_out()
        for name, labels in zip(names, getattr(encoder, "categories_", ()), strict=False):
            yield name, tuple(label for label in labels.tolist() if label is not None and label == label)


def as_trained(feature: Feature, column: pd.Series[Any]) -> pd.Series[Any]:
    """Labels in the model's own spelling and type, and other text trimmed."""
    import pandas as pd

    if feature.kind == "number" or (feature.kind == "any" and column.dtype.kind in "biuf"):
        return pd.Series(feature.numbers(column))
    numeric = bool(feature.labels) and not isinstance(feature.labels[0], str)

    def spelt(label: Any) -> Any:
        if (at := feature.place_of(label)) >= 0:
            return feature.labels[at]
        return as_number(label) if numeric else str(label).strip()

    codes, found = distinct(column)
    values = pd.Series(np.array([*map(spelt, found), np.nan], object)[codes], dtype=object)
    return values.infer_objects() if numeric else values
