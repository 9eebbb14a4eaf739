"""A fitted Python object as a model."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from validator.errors import InputError
from validator.models.columns import Feature, input_names
from validator.models.formats.optbinning_card import from_optbinning
from validator.models.kinds.boosted import Boosted, refuse_offset
from validator.models.kinds.estimator import as_trained, from_estimator
from validator.models.kinds.linear import Linear
from validator.models.predictor import DataFrame, Predictor
from validator.results import say
from validator.stats.arrays import Floats

_LABEL_TERM = re.compile(r"(?:C\((\w+)\)|(\w+))\[(?:T\.)?(.*)\]")
"""A formula's term for one label of a category, such as `C(grade)[T.B]`."""


def from_object(
    model: Any, *, inputs: Sequence[str] = (), category_columns: Sequence[str] = (), offset: str | float | None = None
) -> Predictor:
    """Wrap a fitted LightGBM, optbinning, statsmodels or scikit-learn object as a model.

    The keywords are the spec's keys of the same names, for objects that lack these facts.
    """
    model = getattr(model, "best_estimator_", model)
    library = type(model).__module__.partition(".")[0]
    if library == "lightgbm" and list(getattr(model, "classes_", (0, 1))) == [0, 1]:
        booster = getattr(model, "booster_", model)
        if hasattr(booster, "model_to_string"):
            return Boosted(booster.model_to_string(), inputs, category_columns, offset)
    refuse_offset(offset)
    if isinstance(model, Predictor):
        return model
    if library == "optbinning" and hasattr(model, "binning_process_"):
        return from_optbinning(model)
    if library == "statsmodels":
        return _from_statsmodels(model, inputs)
    return from_estimator(model, inputs, category_columns)


def _from_statsmodels(result: Any, inputs: Sequence[str]) -> Predictor:
    """A fitted statsmodels logit, probit or binomial GLM as a model."""
    model = getattr(result, "model", None)
    kind, family = type(model).__name__, getattr(model, "family", None)
    if model is None or not (kind in ("Logit", "Probit") or type(family).__name__ == "Binomial"):
        raise InputError("a statsmodels model should be the result of fit() on a Logit, a Probit or a binomial GLM.")
    if np.any(getattr(model, "offset", None)):
        raise InputError("the model was fitted with an offset, which it cannot work out for other loans.")
    is_logit = kind == "Logit" or type(getattr(family, "link", None)).__name__ == "Logit"
    slopes = dict(zip(model.exog_names, np.asarray(result.params).tolist(), strict=True))
    if formula := getattr(model, "formula", None):
        features = _formula_features(str(formula), model.data.frame)
        plain = _as_linear(slopes, features) if is_logit else None
        return plain or _BinomialRegression(features, lambda frame: _formula_pds(result, features, frame))
    constant = [name for name, values in zip(slopes, model.exog.T, strict=True) if (values == 1).all()]
    intercept = sum(slopes.pop(name) for name in constant)
    names = input_names(list(slopes) if hasattr(model.data.orig_exog, "columns") else None, inputs, len(slopes))
    linear = Linear(intercept, dict(zip(names, slopes.values(), strict=True)))
    inverse_link = model.cdf if family is None else family.link.inverse
    return linear if is_logit else _BinomialRegression(linear.features, lambda rows: inverse_link(linear.margin(rows)))


def _formula_features(formula: str, trained_on: DataFrame) -> list[Feature]:
    """The columns of the training table that a formula's right-hand side names."""
    terms = formula.partition("~")[2]
    words = {"".join(groups) for groups in re.findall(r"""'([^']*)'|"([^"]*)"|`([^`]*)`|(\w+)\b(?!\()""", terms)}
    features = []
    for name, column in trained_on.items():
        if name in words:
            numeric = column.dtype.kind in "iuf" and not re.search(rf"\bC\({re.escape(str(name))}\b", terms)
            labels = () if numeric else tuple(column.dropna().unique().tolist())
            features.append(Feature(str(name), "number" if numeric else "category", labels))
    return features


def _as_linear(slopes: dict[str, float], features: list[Feature]) -> Linear | None:
    """A formula's logit as a `Linear`; None if some term is more than a column or one of its labels."""
    terms: dict[str, Any] = {feature.name: dict.fromkeys(map(str, feature.labels), 0.0) for feature in features}
    for term, slope in slopes.items():
        if (level := _LABEL_TERM.fullmatch(term)) and level[3] in terms.get(level[1] or level[2], ()):
            terms[level[1] or level[2]][level[3]] = slope
        elif term in terms:
            terms[term] = slope
        elif term != "Intercept":
            return None
    return Linear(slopes.get("Intercept", 0.0), terms)


class _BinomialRegression(Predictor):
    """A statsmodels regression that is no plain logit, so that it can only be called."""

    description = say("Binomial regression")

    def __init__(self, features: Sequence[Feature], predict: Callable[[DataFrame], Any]) -> None:
        self.features, self._predict = features, predict

    def predict(self, frame: DataFrame) -> Floats:
        return np.asarray(self._predict(self.select(frame)))


def _formula_pds(result: Any, features: list[Feature], frame: DataFrame) -> Floats:
    """The PDs of a model fitted from a formula; NaN for a row with a gap."""
    inputs = as_trained(features, frame)
    complete, pds = inputs.notna().all(axis=1).to_numpy(), np.full(len(inputs), np.nan)
    if complete.any():
        pds[complete] = result.predict(inputs[complete].infer_objects())
    return pds
