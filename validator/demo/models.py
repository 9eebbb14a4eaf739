"""The demo's two models, fitted on the training sample as their developer would fit them."""

import lightgbm
import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_model import Logit

from validator.spec import DeclaredBins, Label, Spec
from validator.stats.arrays import Floats


def scorecard_pd(loans: pd.DataFrame, spec: Spec) -> Floats:
    """The champion's PDs: a logistic regression on the weights of evidence of the spec's factors and bins."""
    train = loans["sample"] == "train"
    defaulted = loans.loc[train, spec.data.target]
    design = pd.DataFrame({"intercept": 1.0}, index=loans.index)
    for factor in spec.models[spec.champion].factors:
        bins = _bin_of(loans[factor], spec.bins[factor], spec.data.special_values.get(factor, []))
        shares = pd.crosstab(bins[train], defaulted, normalize="columns")
        design[factor] = bins.map(np.log(shares[0] / shares[1]))
    return np.asarray(Logit(defaulted, design[train]).fit(disp=False).predict(design))


def fit_boosting(loans: pd.DataFrame, spec: Spec) -> tuple[Floats, str]:
    """The challenger's PDs and its model as text: LightGBM on every feature, with a few trees too many."""
    train = loans["sample"] == "train"
    features = loans[spec.data.features or []].astype({"housing": "category"})
    settings = {
        "objective": "binary",
        "learning_rate": 0.05,
        "num_leaves": 8,
        "min_data_in_leaf": 80,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    booster = lightgbm.train(settings, lightgbm.Dataset(features[train], loans.loc[train, spec.data.target]), 140)
    return np.asarray(booster.predict(features, num_threads=1)), booster.model_to_string()


def _bin_of(values: "pd.Series[float]", bins: DeclaredBins, special: list[Label]) -> "pd.Series[int]":
    """The number of each value's bin. Missing and special values have bins of their own."""
    if groups := [group for group in bins if isinstance(group, list)]:
        return values.map({label: position for position, group in enumerate(groups) for label in group})
    ordinary = pd.Series(np.digitize(values.astype(float), np.asarray(bins)), index=values.index)
    return ordinary.mask(values.isna(), -1).mask(values.isin(special), -2)
