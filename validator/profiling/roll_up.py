"""A column's drift between samples and over time, folded into one PSI and one KS."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from validator.errors import InputError, did_you_mean
from validator.profiling.drift import Drift
from validator.spec.schema import Stability
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.divergence import Distance, mean_distance


class DriftSummary(NamedTuple):
    """One PSI and one KS that stand for all of a column's comparisons."""

    psi: Distance
    ks: float
    comparisons: int
    """How many comparisons the PSI is the largest of; 1 where it is their mean."""


def kind_weights(settings: Stability) -> list[float]:
    """The weights of the three kinds of comparison: with the reference, with the period before, between samples."""
    return [settings.weights.get(kind, 1.0) for kind in ("reference", "previous", "samples")]


def comparison_weights(settings: Stability, labels: Sequence[str], sizes: Sequence[float], holdouts: int) -> Floats:
    """A weight for each period against the reference, then against the period before, then for each holdout."""
    for label in settings.period_weights:
        if label not in labels:
            hint = did_you_mean(label, labels) or f" The periods run from '{labels[0]}' to '{labels[-1]}'."
            raise InputError(
                f"stability.period_weights names the period '{label}', which the data does not have.{hint}"
            )
    period = np.array(
        [settings.period_weights.get(label, 1.0) for label in labels] if settings.period_weights else sizes
    )
    kinds = zip(kind_weights(settings), (period, period[1:], np.ones(holdouts)), strict=True)
    weight = np.concatenate([share * within / (within.sum() or 1) for share, within in kinds])
    if not weight.any():
        raise InputError("stability.weights and stability.period_weights leave no comparison with any weight.")
    return weight


def roll_up_drift(drift: Drift, weight: Floats, settings: Stability) -> DriftSummary:
    """Fold a column's comparisons into their weighted mean or their maximum, leaving out those of no weight."""
    comparisons = [*drift.from_reference, *drift.from_previous, *drift.samples.values()]
    shifts = [shift for shift, share in zip(comparisons, weight, strict=True) if share]
    weight, psis, ks = weight[weight > 0], [shift.psi for shift in shifts], np.array([shift.ks for shift in shifts])
    defined = ~np.isnan(ks)
    if settings.roll_up == "max":
        return DriftSummary(max(psis, key=lambda psi: psi.value), max(ks[defined], default=np.nan), len(shifts))
    return DriftSummary(mean_distance(psis, weight), weighted_mean(ks[defined], weight[defined]), 1)
