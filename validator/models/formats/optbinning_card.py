"""An optbinning `Scorecard` as one of ours, with the values that it really scores with."""

import copy
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from validator.errors import InputError
from validator.models.kinds.scorecard import Bin, Factor, Interval, Scorecard
from validator.models.pipeline_columns import special_groups


def from_optbinning(card: Any) -> Scorecard:
    """Convert a fitted optbinning `Scorecard` into a `Scorecard` that gives the same PDs and points."""
    if not type(card.estimator_).__name__.startswith("LogisticRegression") or list(card.estimator_.classes_) != [0, 1]:
        raise InputError("an optbinning Scorecard should be fitted with LogisticRegression, on a target of 0 and 1.")
    factors = [_factor(card, name, rows) for name, rows in card.table("detailed").groupby("Variable", sort=False)]
    base_points = float(np.ravel(card.intercept_)[0]) if card.scaling_method else 0.0
    converted = Scorecard(factors, float(np.ravel(card.estimator_.intercept_)[0]), base_points)
    converted.has_decimal_edges = False  # optbinning compares a single-precision number as it is stored.
    return converted


def _fit_setting(card: Any, key: str) -> Any:
    """The WoE that the card gives gaps or special values: a number, or "empirical".

    Its table shows their observed WoE, but by default it scores them as 0, and only a private attribute says which.
    """
    if (setting := getattr(card, f"_{key}", None)) is None:
        raise InputError(f"this version of optbinning does not tell the Scorecard's {key}. Supply it as a table.")
    return setting


def _factor(card: Any, name: str, rows: Any) -> Factor:
    """One variable of the card. Its table can differ from what it scores with, so each bin is put to its binning."""
    process = card.binning_process_
    binning = process.get_binned_variable(name)
    overrides = (process.binning_transform_params or {}).get(name, {})
    gap_keys = ("metric_special", "metric_missing")
    metric = overrides.get("metric") or "woe"
    bins = _bins(binning, rows)
    special = {value for bin_ in bins for value in bin_.special}
    examples = {at: found[0] for at, bin_ in enumerate(bins) if (found := _examples(bin_, special))}
    values = np.array(list(examples.values()), object)
    if binning.dtype == "numerical" and not any(isinstance(value, str) for value in special):
        values = values.astype(np.float64)
    woes = _transform(binning, values, metric, {key: overrides.get(key, _fit_setting(card, key)) for key in gap_keys})
    # For points, a label that the card does not know has the index -1: that of the bin for gaps.
    indexing = copy.copy(binning)
    indexing.cat_unknown = binning.cat_unknown if isinstance(binning.cat_unknown, int) else None
    indices = _transform(indexing, values, "indices", {key: overrides.get(key, "empirical") for key in gap_keys})
    points = rows["Points"].to_numpy()[indices].tolist() if card.scaling_method else [None] * len(values)
    # An event rate rises with risk and a WoE falls. With both signs turned, all coefficients point one way.
    sign = -1.0 if metric == "event_rate" else 1.0
    scored = [
        replace(bins[at], labels=tuple(map(str, bins[at].labels)), woe=sign * woe, points=score)
        for at, woe, score in zip(examples, woes, points, strict=True)
    ]
    return Factor(name, tuple(scored), sign * float(rows["Coefficient"].iloc[0]))


def _bins(binning: Any, rows: Any) -> list[Bin]:
    """A variable's bins, without WoE or points, and with their labels still in the types of training."""
    rest = [*(Bin(special=group) for group in special_groups(binning)), Bin(missing=True)]
    if binning.dtype == "numerical":
        edges = pairwise([-np.inf, *binning.splits.tolist(), np.inf])
        return [*(Bin(interval=Interval(*ends)) for ends in edges), *rest]
    return [*(Bin(labels=tuple(labels)) for labels in rows["Bin"].iloc[: -len(rest)]), *rest, Bin(other=True)]


def _examples(bin_: Bin, special: set[Any]) -> list[Any]:
    """Values that fall into a bin; none if it is empty."""
    if span := bin_.interval:
        return [value for value in (span.low, np.nextafter(span.low, span.high)) if value not in special]
    return [*bin_.labels, *bin_.special, *[np.nan] * bin_.missing, *["\0"] * bin_.other]


def _transform(binning: Any, values: Any, metric: str, settings: dict[str, Any]) -> list[Any]:
    """What a variable's binning turns each of these values into."""
    if binning.dtype == "numerical" and values.dtype == object:  # It cannot put words and numbers in order together.
        alone = (np.array([value], object if isinstance(value, str) else np.float64) for value in values)
        return [binning.transform(value, metric=metric, **settings).item() for value in alone]
    return list(binning.transform(values, metric=metric, **settings).tolist())
