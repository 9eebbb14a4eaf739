"""An optbinning `Scorecard` as one of ours, with the values that it really scores with."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from validator.errors import InputError
from validator.models.kinds.scorecard import Bin, Factor, Interval, Scorecard


def from_optbinning(card: Any) -> Scorecard:
    """Convert a fitted optbinning `Scorecard` into a `Scorecard` that gives the same PDs and points."""
    if not type(card.estimator_).__name__.startswith("LogisticRegression") or list(card.estimator_.classes_) != [0, 1]:
        raise InputError("an optbinning Scorecard should be fitted with LogisticRegression, on a target of 0 and 1.")
    factors = [_factor(card, name, rows) for name, rows in card.table("detailed").groupby("Variable", sort=False)]
    base_points = float(np.ravel(card.intercept_)[0]) if card.scaling_method else 0.0
    return Scorecard(factors, float(np.ravel(card.estimator_.intercept_)[0]), base_points)


def _fit_setting(card: Any, key: str) -> Any:
    """The WoE that the card gives gaps or special values: a number, or "empirical".

    Its table shows their observed WoE, but by default it scores them as 0, and only a private attribute says which.
    """
    if (setting := getattr(card, f"_{key}", None)) is None:
        raise InputError(f"this version of optbinning does not tell the Scorecard's {key}. Supply it as a table.")
    return setting


def _factor(card: Any, name: str, rows: Any) -> Factor:
    """One variable of the card, from its rows of the detailed table."""
    process = card.binning_process_
    binning = process.get_binned_variable(name)
    overrides = (process.binning_transform_params or {}).get(name, {})
    settings = {key: overrides.get(key, _fit_setting(card, key)) for key in ("metric_special", "metric_missing")}
    codes = binning.special_codes
    special = [np.ravel(code).tolist() for code in codes.values()] if isinstance(codes, dict) else [list(codes or ())]
    if binning.dtype == "numerical":
        bins = [Bin(interval=Interval(*ends)) for ends in pairwise([-np.inf, *binning.splits.tolist(), np.inf])]
    else:
        bins = [Bin(labels=tuple(map(str, labels))) for labels in rows["Bin"].iloc[: -1 - len(special)]]
    treatments = ["empirical"] * len(bins) + [settings["metric_special"]] * len(special) + [settings["metric_missing"]]
    bins += [*(Bin(special=tuple(values)) for values in special), Bin(missing=True)]
    woes = [float(woe if how == "empirical" else how) for woe, how in zip(rows["WoE"], treatments, strict=True)]
    points = rows["Points"].tolist()
    if binning.dtype != "numerical":
        unseen = float(binning.transform(np.array(["\0"], object), metric="woe", **settings)[0])
        slope, level = np.linalg.lstsq(np.column_stack([woes, np.ones(len(woes))]), points)[0]
        bins, woes, points = [*bins, Bin(other=True)], [*woes, unseen], [*points, float(level + slope * unseen)]
    scored = [
        replace(unscored, woe=woe, points=score if card.scaling_method else None)
        for unscored, woe, score in zip(bins, woes, points, strict=True)
        if unscored != Bin()
    ]
    return Factor(name, tuple(scored), float(rows["Coefficient"].iloc[0]))
