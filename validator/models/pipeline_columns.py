"""What a scikit-learn model takes in each raw column, found by following the columns through its steps."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from validator.models.category_columns import CategoryColumns
from validator.models.columns import Feature, is_gap, name_lookup
from validator.models.predictor import Series

_Sources = dict[int, int]
"""For each column of a step's input that still holds a raw column's values, the place of that raw column."""
_READING_TEXT = ("sklearn.feature_extraction", "sklearn.dummy")
"""The modules of scikit-learn whose estimators take any values, without listing them."""


def is_scikit_learn(model: Any) -> bool:
    return type(model).__module__.startswith("sklearn.")


def special_groups(binning: Any) -> list[tuple[Any, ...]]:
    """The special codes of a variable that optbinning has binned, in a group for each of their bins."""
    codes = binning.special_codes
    groups = codes.values() if isinstance(codes, dict) else [[] if codes is None else codes]
    return [tuple(np.ravel(np.array(group, object))) for group in groups]


class PipelineColumns:
    """The features of a model: categories where an encoder lists them, numbers where scikit-learn computes with them.

    Where a column goes to other code, nothing says what that takes, so its kind is `any`.
    """

    def __init__(self, model: Any, names: Sequence[str], category_columns: Sequence[str]) -> None:
        self.features = [Feature(name, "any") for name in names]
        self._category_columns = category_columns
        self.trained_names = list(getattr(model, "feature_names_in_", names))
        """What the model itself calls each raw column."""
        self._numeric, self._unknown, self._used = set[int](), set[int](), set[int]()
        self.starts_with_other_code = False
        """Whether some raw column goes to code that is not scikit-learn's."""
        self._fills: dict[int, Any] = {}
        """The constant that an imputer puts in place of NaN, by raw column."""
        self._boosters: list[tuple[CategoryColumns, _Sources]] = []
        self._follow(model, {at: at for at in range(len(names))})
        self.starts_with_other_code |= bool(self._unknown)
        self.unused = frozenset(range(len(names))) - self._used - self._unknown
        """The places of the raw columns that are dropped before any step computes with them."""
        for at in self._numeric - self._unknown:
            if self.features[at].kind == "any":
                self.features[at] = Feature(names[at])
        for at in self._unknown:
            if self.features[at].kind == "category":
                self.features[at] = replace(self.features[at], is_shared=True)

    def confirm(self, read: Callable[[int], Series]) -> None:
        """Raise if the data leaves open which columns a LightGBM model inside was given as categories."""
        import pandas as pd

        for columns, sources in self._boosters:

            def read_source(at: int, sources: _Sources = sources) -> Series:
                return read(sources[at]) if at in sources else pd.Series([], dtype=float)

            columns.confirm(read_source)

    def _follow(self, step: Any, sources: _Sources) -> _Sources:
        """Note what a step takes, and return the raw columns that it passes on."""
        kind = type(step).__name__ if is_scikit_learn(step) else ""
        if not sources or step is None or isinstance(step, str):
            return {} if step == "drop" else sources
        if kind == "Pipeline":
            for _, part in step.steps:
                sources = self._follow(part, sources)
            return sources
        if kind == "ColumnTransformer":
            return self._follow_by_column(step, sources)
        if kind == "SimpleImputer":
            return self._follow_imputer(step, sources)
        if kind == "FunctionTransformer" and step.func is None:
            return sources
        if kind == "FrozenEstimator":
            return self._follow(step.estimator, sources)
        if members := _members(kind, step):
            for member in members:
                self._unknown.update(self._follow(member, sources).values())
        elif type(step).__module__.startswith("lightgbm."):
            self._note_booster(step.booster_, sources)
        elif type(step).__module__.startswith("optbinning.") and type(step).__name__ == "BinningProcess":
            self._note_binning(step, sources)
        else:
            self._note_estimator(kind, step, sources)
        return {}

    def _follow_by_column(self, step: Any, sources: _Sources) -> _Sources:
        """Follow each column through its own part of a `ColumnTransformer`."""
        passed: _Sources = {}
        for name, part, _ in step.transformers_:
            places = step._transformer_to_input_indices[name]
            own = self._follow(part, {at: sources[place] for at, place in enumerate(places) if place in sources})
            passed |= {step.output_indices_[name].start + at: source for at, source in own.items()}
        return passed

    def _follow_imputer(self, step: Any, sources: _Sources) -> _Sources:
        """Note what a `SimpleImputer` takes for a gap. It drops the columns that were empty in training."""
        marker = step.missing_values
        for at, source in sources.items():
            feature = self.features[source]
            if marker is None:
                self.features[source] = replace(feature, gaps=(None,))
            elif is_gap(marker):
                self.features[source] = replace(feature, fills_nan=True)
                self._fills[source] = step.statistics_[at] if step.strategy == "constant" else None
            else:
                self.features[source] = replace(feature, labels=(marker,))
        if step.add_indicator:
            self._used.update(sources.values())
        if step.strategy in ("mean", "median"):
            self._numeric.update(sources.values())
        kept = [at for at, value in enumerate(step.statistics_) if value is None or not is_gap(value)]
        return {at: sources[place] for at, place in enumerate(kept) if place in sources}

    def _note_booster(self, booster: Any, sources: _Sources) -> None:
        """Note the columns that LightGBM takes: pandas categories as such, and all others as numbers."""
        self._numeric.update(sources.values())
        self._used.update(sources.values())
        if not booster.pandas_categorical:
            return
        stored = booster.feature_name()
        names = [self.features[sources[at]].name if at in sources else name for at, name in enumerate(stored)]
        place_of = name_lookup(names)
        named = [name for name in self._category_columns if place_of(name) >= 0]
        columns = CategoryColumns(booster.model_to_string(num_iteration=1), names, named)
        self._boosters.append((columns, sources))
        for at in sources.keys() & columns.labelled:
            self._note_labels(sources[at], columns.features[at].labels, "category")

    def _note_binning(self, process: Any, sources: _Sources) -> None:
        """Note the labels in the bins of optbinning's `BinningProcess`, and the variables that it selected."""
        self.starts_with_other_code = True
        variables, selected = list(process.variable_names), set(process.get_support(names=True))
        for at, source in sources.items():
            # It finds a table's columns by name, and an array's by place.
            name = self.trained_names[source] if self.trained_names[source] in variables else variables[at]
            if name not in selected:
                continue
            self._used.add(source)
            binning = process.get_binned_variable(name)
            special = [code for group in special_groups(binning) for code in group]
            if getattr(binning, "dtype", None) == "categorical":
                labels = [label for group in binning.splits for label in np.asarray(group, object)]
                self._note_labels(source, [*labels, *special], object)
            else:
                (self._unknown if any(isinstance(code, str) for code in special) else self._numeric).add(source)

    def _note_estimator(self, kind: str, step: Any, sources: _Sources) -> None:
        """Note the columns of an estimator that passes none on as it is."""
        self._used.update(sources.values())
        categories = dict(enumerate(getattr(step, "categories_", ()))) if kind else {}
        if kind.startswith("HistGradientBoosting") and step.is_categorical_ is not None:
            encoder = step._preprocessor.named_transformers_["encoder"]
            categories = dict(zip(np.flatnonzero(step.is_categorical_).tolist(), encoder.categories_, strict=True))
        for at, source in sources.items():
            if at in categories:
                self._note_labels(source, categories[at].tolist(), object if categories[at].dtype == object else None)
            else:
                (self._numeric if kind and _takes_numbers(step) else self._unknown).add(source)

    def _note_labels(self, source: int, categories: Sequence[Any], dtype: Any) -> None:
        """Add to a feature the labels and the kinds of gap that one step knows."""
        feature = self.features[source]
        labels = dict.fromkeys([*(label for label in categories if not is_gap(label)), *feature.labels])
        gaps = [*feature.gaps, *filter(is_gap, categories)]
        if self._fills.get(source) in labels:  # Only a NaN in training can have made that label.
            gaps.append(np.nan)
        self.features[source] = replace(
            feature,
            kind="category",
            labels=tuple(labels),
            gaps=tuple({str(gap): gap for gap in gaps}.values()),
            dtype=dtype if dtype == "category" else feature.dtype or dtype,  # An encoder takes either.
        )


def _members(kind: str, step: Any) -> list[Any]:
    """The fitted estimators to which a step hands all of its columns."""
    if kind == "CalibratedClassifierCV":
        return [member.estimator for member in step.calibrated_classifiers_]
    if kind == "FeatureUnion":
        return [member for _, member in step.transformer_list]
    if kind in ("VotingClassifier", "StackingClassifier", "OneVsRestClassifier"):
        return [*step.estimators_, *["passthrough"] * getattr(step, "passthrough", False)]
    if kind in ("TunedThresholdClassifierCV", "FixedThresholdClassifier"):
        return [getattr(step, "estimator_", step.estimator)]
    return [step.best_estimator_] if kind.endswith("SearchCV") else []


def _takes_numbers(step: Any) -> bool:
    """Whether a scikit-learn estimator computes with its columns itself, and hands them to no other code."""
    if type(step).__name__ == "FunctionTransformer":
        return isinstance(step.func, np.ufunc)
    inner = getattr(step, "estimator", None)
    if inner is not None and not (is_scikit_learn(inner) and _takes_numbers(inner)):
        return False
    return not (type(step).__module__.startswith(_READING_TEXT) or hasattr(step, "steps"))
