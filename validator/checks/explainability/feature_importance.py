"""How much each feature matters to a supplied model: SHAP values, and the Gini lost when it is shuffled."""

from dataclasses import dataclass

import numpy as np

from validator.checks.explainability.context import ExplanationContext, RowSample, largest_first
from validator.checks.explainability.wide_models import features_to_vary
from validator.models import Contributions
from validator.stats.arrays import Floats, divide
from validator.stats.estimate import Estimate, normal_estimate
from validator.study import Study, shared

_ROWS_SHUFFLED_TOGETHER = 5_000
"""The most loans in one batch, within which a feature is shuffled for permutation importance."""
_SHAP_BATCHES = 16
"""The most batches that loans are cut into, so that their SHAP values are computed in parallel."""
_SHIFT_REPLICATES = 100
"""The number of bootstrap replicates behind the interval of a shift in SHAP importance."""


@dataclass(frozen=True)
class ShapValues:
    """Some loans, and each feature's contribution to the model's output for each."""

    rows: RowSample
    """The loans that are explained."""
    contributions: Contributions

    @property
    def importance(self) -> Floats:
        """Each feature's mean absolute contribution."""
        return np.asarray(np.average(np.abs(self.contributions.values), axis=0, weights=self.rows.loans.weight))


def shap_values(study: Study, model: ExplanationContext, rows: RowSample) -> ShapValues:
    """The model's SHAP values for these loans."""
    parts = study.workers.map(
        lambda batch: model.predictor.contributions(batch.inputs, model.background, study.spec.seed),
        rows.batches(max(25, -(-len(rows) // _SHAP_BATCHES))),
        "Explaining loans",
    )
    return ShapValues(rows, Contributions(parts[0].base, np.vstack([part.values for part in parts]), parts[0].exact))


@shared
def reviewed_shap(study: Study, model: ExplanationContext) -> ShapValues:
    """The model's SHAP values on loans of the sample under review."""
    return shap_values(study, model, model.reviewed.first(model.rows_to_explain))


def leading_features(study: Study, model: ExplanationContext) -> list[int]:
    """The features that move the output at all, the strongest first."""
    return largest_first(reviewed_shap(study, model).importance, above=1e-12)


def features_to_shuffle(study: Study, model: ExplanationContext) -> list[int]:
    """All the features, or the strongest of a wide model that would be scored afresh for each."""
    if not model.predictor.predicts_swaps_afresh:
        return list(range(len(model.features)))
    return list(map(int, features_to_vary(reviewed_shap(study, model).importance)))


def permutation_importance(study: Study, model: ExplanationContext, rows: RowSample, repeats: int) -> Floats:
    """The Gini lost when each feature is shuffled, as [feature, repeat].

    It is NaN for a feature that is not shuffled, and for all unless there are good and bad loans.
    """
    features, falls = features_to_shuffle(study, model), np.full((len(model.features), repeats), np.nan)
    if not rows.loans.rarer_outcomes:
        return falls
    # Each batch is a random sample, so a shuffle within it is as good as one across all, and threads can share them.
    batches = rows.batches(min(_ROWS_SHUFFLED_TOGETHER, max(500, -(-len(rows) // 2))))
    rng = np.random.default_rng(study.spec.seed)
    tasks = [
        (batch.inputs, np.array([batch.draw_positions(rng, len(batch)) for _ in range(repeats)])) for batch in batches
    ]
    outputs = study.workers.map(
        lambda task: model.predictor.predict_swapped(task[0], task[0], task[1], features), tasks, "Shuffling features"
    )
    before = rows.gini(model.risk_sign * rows.output)

    def gini_lost(place: int) -> list[float]:
        shuffles = np.hstack([batch[place] for batch in outputs])
        unmoved = np.allclose(shuffles, rows.output, rtol=1e-12, atol=0)
        return [before - (before if unmoved else rows.gini(model.risk_sign * output)) for output in shuffles]

    falls[features] = study.workers.map(gini_lost, range(len(features)), "Ranking features")
    return falls


def importance_shift(first: ShapValues, second: ShapValues, seed: int) -> Estimate:
    """The share of all importance that would have to move between features to turn the first into the second."""
    rng = np.random.default_rng(seed)

    def shares(shap: ShapValues) -> Floats:
        """Each feature's share: a row for the loans as they are, then one for each replicate."""
        design = shap.rows.loans.design
        times = np.vstack([np.ones(design.units), rng.exponential(size=(_SHIFT_REPLICATES, design.units))])
        sizes = np.abs(shap.contributions.values) * design.weight[:, np.newaxis]
        totals = (times if design.borrower is None else times[:, design.borrower]) @ sizes
        return divide(totals, totals.sum(axis=1, keepdims=True))

    shift, *replicates = np.abs(shares(first) - shares(second)).sum(axis=1) / 2
    return normal_estimate(shift, float(np.std(replicates, ddof=1))).clipped(0, 1)


def rank_agreement(first: Floats, second: Floats, top: int) -> float:
    """Spearman's correlation over the features that are in the top of either ranking."""
    from scipy.stats import rankdata

    either = np.union1d(*np.argsort([-first, -second], kind="stable")[:, :top])
    ranks = rankdata([first[either], second[either]], axis=1)
    ranks -= ranks.mean(axis=1, keepdims=True)
    return float(divide(ranks[0] @ ranks[1], np.sqrt(np.square(ranks).sum(axis=1).prod())))
