"""A ratio or a category as a standardised score, higher being safer."""

import numpy as np
from scipy.special import expit, logit

from validator.binning.bins import CategoryGroups, distribution
from validator.builders.screening import special_values, without_special, woe_table
from validator.builders.training import gini_on
from validator.development import Removal
from validator.loans import Loans
from validator.models.kinds.modular import EXTREME_RATIO, Financial, Qualitative
from validator.portfolio import CategoricalColumn, NumericColumn
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.logit import standardise


def logistic_factor(
    name: str, column: NumericColumn, train: Loans, tail: float, deviation: float
) -> Financial | Removal:
    """A ratio as a financial factor, through a logistic curve; or why it cannot be one.

    The curve takes the percentiles at `tail` and 1 - `tail` to those same two values.
    """
    quantiles = distribution(column.take(train.rows), train.design)
    low, high = quantiles.quantile(tail), quantiles.quantile(1 - tail)
    if max(abs(low), abs(high)) >= EXTREME_RATIO:
        return Removal(feature=name, reason="extreme")
    if not low < high:
        return Removal(feature=name, reason="constant")
    values = without_special(column)[train.rows]
    known = train.where(~np.isnan(values))
    values, centre = values[~np.isnan(values)], (low + high) / 2
    steepness = 2 * logit(1 - tail) / (high - low) * (-1 if gini_on(values, known) > 0 else 1)
    curve = expit(steepness * (values - centre))
    middle = weighted_mean(curve, known.weight)
    # Gaps will score the mean, and count in the deviation as such.
    variance = (known.weight * (curve - middle) ** 2).sum() / train.weight.sum()
    return Financial(
        name=name,
        special=special_values(column),
        centre=centre,
        steepness=steepness,
        mean=middle,
        spread=np.sqrt(variance) / deviation,
    )


def category_scores(
    name: str, column: CategoricalColumn, train: Loans, deviation: float, least_rows: int
) -> tuple[Qualitative, Floats]:
    """A category as a qualitative factor, and the training loans' scores.

    Scores follow the log-odds of not defaulting. Thin categories share one score.
    """
    rows = np.bincount(column.codes[train.rows], minlength=column.missing + 1)
    common = np.flatnonzero(rows[: column.rare] >= least_rows)
    plain = CategoricalColumn(column.codes, column.labels)
    bins = CategoryGroups.of(plain, common[:, np.newaxis].tolist())
    table, bin_of = woe_table(name, plain, bins, {"train": train}), bins.assign(plain)[train.rows]
    # WoE is the log-odds less a constant. Where even the pooled rows are too few, the sample's own odds stand in.
    woe = np.where(table.reference.rows >= least_rows, table.woe, 0)
    _, (mean,), (spread,) = standardise(woe[bin_of, np.newaxis], train.weight)
    scores = (woe - mean) * (deviation / spread if spread > 1e-12 else 0)
    by_label = {column.labels[code]: scores[bins.bin_of_code[code]] for code in np.flatnonzero(rows[: column.rare])}
    return Qualitative(name=name, scores=by_label, other=scores[-2], missing=scores[-1]), scores[bin_of]
