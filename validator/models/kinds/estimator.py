"""A scikit-learn estimator or pipeline, or anything else with `predict_proba`."""

import copy
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from threading import Lock
from typing import Any

import numpy as np

from validator.errors import InputError
from validator.models.columns import Feature, NumberCells, factorize_labels, input_names, trimmed_label
from validator.models.exact_shap import exact_explainer
from validator.models.kinds.linear import Linear
from validator.models.kinds.scorecard import as_number
from validator.models.pipeline_columns import PipelineColumns, is_scikit_learn
from validator.models.predictor import Contributions, DataFrame, Predictor, Series
from validator.results import say
from validator.stats.arrays import Floats, sum_columns_by

_ONE_AT_A_TIME = Lock()
"""A lock held while a classifier scores: a forest resets the warning filters, and others may be unsafe too."""


def from_estimator(model: Any, inputs: Sequence[str], category_columns: Sequence[str] = ()) -> Predictor:
    """Wrap a fitted classifier with `predict_proba` as a model, checking that 1 is its class for default."""
    if not hasattr(model, "predict_proba"):
        raise InputError(f"a {type(model).__name__} has no predict_proba, so it gives no PD.")
    if is_scikit_learn(model) and not hasattr(model, "classes_"):
        raise InputError(f"the {type(model).__name__} is not fitted.")
    classes = list(getattr(model, "classes_", (0, 1)))
    if classes != [0, 1]:
        raise InputError(
            f"its classes are {', '.join(map(str, classes[:5]))}, so nothing says which is default. "
            "Fit it on a target that is 1 for a default and 0 for a good loan."
        )
    stored_names = list(getattr(model, "feature_names_in_", ())) or None
    names = input_names(stored_names, inputs, getattr(model, "n_features_in_", None))
    is_logit = is_scikit_learn(model) and type(model).__name__.startswith("LogisticRegression")
    # Before scikit-learn 1.8, a multinomial fit of two classes stored half of each coefficient.
    if is_logit and getattr(model, "multi_class", None) != "multinomial":
        return Linear(float(np.ravel(model.intercept_)[0]), dict(zip(names, model.coef_[0].tolist(), strict=True)))
    return Estimator(model, names, category_columns)


def nested_objects(model: Any, seen: set[int] | None = None) -> Iterator[Any]:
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
    elif is_scikit_learn(model):
        yield model
        inside = getattr(model, "__dict__", {}).values()
    for part in inside:
        yield from nested_objects(part, seen)


class Estimator(Predictor):
    """A model that scores by calling a classifier's `predict_proba`."""

    def __init__(self, model: Any, names: Sequence[str], category_columns: Sequence[str] = ()) -> None:
        self._model = copy.deepcopy(model) if is_scikit_learn(model) else model
        for part in nested_objects(self._model):
            # A forest on threads adds its trees in whatever order they finish.
            state = getattr(part, "__dict__", {})
            state.update({key: value for key, value in (("n_jobs", None), ("verbose", 0)) if key in state})
        self._columns = PipelineColumns(self._model, names, category_columns)
        self.features, self.unused_features = self._columns.features, self._columns.unused
        # A first step of other code may record no names, but a later one does if it was handed a table.
        parts = nested_objects(self._model) if self._columns.starts_with_other_code else [model]
        self._wants_array = is_scikit_learn(model) and not any(hasattr(part, "feature_names_in_") for part in parts)
        self._steps, last, calibrated = _unwrap(self._model)
        self.description = (say("{name}, calibrated") if calibrated else say("{name}")).given(name=type(last).__name__)
        explainer = exact_explainer(last) if self._source_features is not None else None
        self.lacks_shap = bool(explainer and explainer.needs_shap and not find_spec("shap"))
        self._explainer = None if self.lacks_shap else explainer
        self.samples_shap = not self._explainer
        if self._explainer:
            self.scale = "uncalibrated" if calibrated else self._explainer.scale

    def confirm(self, read: Callable[[int], Series]) -> None:
        self._columns.confirm(read)

    def with_dtypes(self, dtype_of: Callable[[int], Any]) -> Predictor:
        typed = copy.copy(self)
        typed.features = [
            feature if (dtype := dtype_of(at)) is None and feature.kind != "any" else replace(feature, dtype=dtype)
            for at, feature in enumerate(self.features)
        ]
        return typed

    def predict(self, frame: DataFrame) -> Floats:
        with _ONE_AT_A_TIME:
            pds = np.asarray(self._model.predict_proba(self._raw_inputs(frame)), np.float64)
        return pds[:, -1] if pds.ndim > 1 else pds

    def margin(self, frame: DataFrame) -> Floats:
        """The output to which SHAP values add up: the last estimator's own where they are exact, or else the PD."""
        return self._explainer.margin(self._transformed(frame)) if self._explainer else self.predict(frame)

    def contributions(self, frame: DataFrame, background: DataFrame, seed: int = 0) -> Contributions:
        """SHAP values for each raw feature: exact where the estimator allows, or else sampled."""
        if not self._explainer:
            return super().contributions(frame, background, seed)
        by_column = self._explainer.contributions(self._transformed(frame), lambda: self._transformed(background))
        sources = np.array(self._source_features)
        return replace(by_column, values=sum_columns_by(sources, by_column.values, len(self.features)))

    @property
    def affordable_contributions(self) -> int:
        """For how many rows SHAP values take a few seconds."""
        return self._explainer.affordable_rows if self._explainer else super().affordable_contributions

    def _raw_inputs(self, frame: DataFrame) -> Any:
        """The table in the form that the classifier was fitted on."""
        given = as_trained(self.features, self.select(frame)).set_axis(self._columns.trained_names, axis=1)
        return given.to_numpy() if self._wants_array else given

    def _transformed(self, frame: DataFrame) -> Any:
        """The columns that the pipeline's last step sees."""
        values = self._raw_inputs(frame)
        for step in self._steps:
            values = step.transform(values)
        return values.toarray() if hasattr(values, "toarray") else values

    @cached_property
    def _source_features(self) -> list[int] | None:
        """The feature behind each column that the last step sees; None if some column mixes several, or cannot tell."""
        names: Any = [f"\0{at}\0" for at in range(len(self.features))]
        steps = copy.deepcopy(self._steps)
        for part in nested_objects(steps):
            getattr(part, "__dict__", {}).pop("feature_names_in_", None)
        try:
            for step in steps:
                names = step.get_feature_names_out(np.array(names, object))
        except (AttributeError, ValueError):
            return None
        sources = [set(re.findall("\0(\\d+)\0", name)) for name in names]
        return [int(source.pop()) for source in sources] if all(len(source) == 1 for source in sources) else None


def _unwrap(model: Any) -> tuple[list[Any], Any, bool]:
    """The steps that transform the columns, the estimator that scores them, and whether its output is calibrated."""
    if not is_scikit_learn(model):
        return [], model, False
    kind = type(model).__name__
    if kind == "Pipeline":
        steps, last, calibrated = _unwrap(model.steps[-1][1])
        return [step for _, step in model.steps[:-1] if step not in (None, "passthrough")] + steps, last, calibrated
    if kind == "FrozenEstimator":
        return _unwrap(model.estimator)
    if kind == "CalibratedClassifierCV" and len(model.calibrated_classifiers_) == 1:
        return *_unwrap(model.calibrated_classifiers_[0].estimator)[:2], True
    return [], model, False


def as_trained(features: Sequence[Feature], frame: DataFrame) -> DataFrame:
    """A table with a column for each feature, in the type and the spelling that the model was trained on."""
    import pandas as pd

    return pd.DataFrame({feature.name: _trained_column(feature, frame[feature.name]) for feature in features})


def _trained_column(feature: Feature, column: Series) -> Series:
    """One column as the model saw it in training: as numbers, or as labels in the model's own spelling."""
    import pandas as pd

    if feature.kind == "category":
        values = _trained_labels(feature, column)
    else:
        values = pd.Series(feature.numbers(column)) if feature.kind == "number" else column.reset_index(drop=True)
    if feature.dtype is None or (feature.kind == "category" and not feature.is_shared):
        return values
    if isinstance(feature.dtype, NumberCells):
        return feature.dtype.of(values)
    dtype = pd.api.types.pandas_dtype(feature.dtype)
    cannot_hold_gaps = isinstance(dtype, np.dtype) and dtype.kind in "biu"
    return values if cannot_hold_gaps and values.hasnans else values.astype(dtype)


def _trained_labels(feature: Feature, column: Series) -> Series:
    """A column of categories with the model's own labels, and its own kind of missing value."""
    import pandas as pd

    codes = feature.codes(column)
    if isinstance(feature.dtype, str) and feature.dtype == "category":
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(feature.labels)))
    numeric = bool(feature.labels) and not isinstance(feature.labels[0], str)
    gap = feature.gaps[0] if feature.gaps else np.nan
    own_codes, labels = factorize_labels(column)
    unknown = [as_number(label) if numeric else trimmed_label(label) for label in labels]
    values = np.array([*unknown, gap], object)[own_codes]
    values[codes >= 0] = np.array(feature.labels, object)[codes[codes >= 0]]
    if column.dtype == object and feature.knows_none:
        known = {*map(str, feature.gaps), *(["nan"] if feature.fills_nan else [])}
        given = column.to_numpy()
        kept = [row for row in np.flatnonzero(column.isna()) if str(given[row]) in known]
        values[kept] = given[kept]
    trained = pd.Series(values, dtype=object)
    return trained.infer_objects() if numeric and feature.dtype is None else trained
