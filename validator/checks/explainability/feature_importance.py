"""How much each feature matters to a supplied model: SHAP values, and the Gini lost when it is shuffled."""

from dataclasses import dataclass

import numpy as np

from validator.checks.explainability.context import ExplanationContext, RowSample
from validator.models import Contributions
from validator.stats.arrays import Floats, divide
from validator.stats.estimate import Estimate, normal_estimate
from validator.study import Study, shared

_SHUFFLED_TOGETHER = 5_000
_BATCHES = 16
_SHIFT_REPLICATES = 100


@dataclass(frozen=True)
class Explained:
    drawn: RowSample
    contributions: Contributions

    @property
    def importance(self) -> Floats:
        return np.asarray(np.average(np.abs(self.contributions.values), axis=0, weights=self.drawn.loans.weight))


def explain(study: Study, model: ExplanationContext, drawn: RowSample) -> Explained:
    parts = study.workers.map(
        lambda batch: model.predictor.contributions(batch.frame, model.background, study.spec.seed),
        drawn.batches(max(25, -(-len(drawn) // _BATCHES))),
        "Explaining loans",
    )
    return Explained(drawn, Contributions(parts[0].base, np.vstack([one.values for one in parts]), parts[0].exact))


@shared
def explained(study: Study, model: ExplanationContext) -> Explained:
    return explain(study, model, model.holdout.first(model.rows_to_explain))


def leading(study: Study, model: ExplanationContext) -> list[int]:
    """The places of the features that move the output at all, the strongest first."""
    importance = explained(study, model).importance
    return [int(at) for at in np.argsort(-importance, kind="stable") if importance[at] > 1e-12]


def shuffled_gini_falls(study: Study, model: ExplanationContext, drawn: RowSample, repeats: int) -> Floats:
    """As [feature, repeat]."""
    features = range(len(model.features))
    # Each batch is a random sample, so a shuffle within it is as good as one across all, and threads can share them.
    batches = drawn.batches(min(_SHUFFLED_TOGETHER, max(500, -(-len(drawn) // 2))))
    rng = np.random.default_rng(study.spec.seed)
    tasks = [(batch, np.array([batch.donors(rng, len(batch)) for _ in range(repeats)])) for batch in batches]
    outputs = study.workers.map(
        lambda task: model.predictor.swapped(task[0].frame, task[0].frame, task[1], features),
        tasks,
        "Shuffling features",
    )
    before = drawn.gini(model.riskier * drawn.output)

    def falls(at: int) -> list[float]:
        turns = np.hstack([one[at] for one in outputs])
        unmoved = np.allclose(turns, drawn.output, rtol=1e-12, atol=0)
        return [before - (before if unmoved else drawn.gini(model.riskier * turn)) for turn in turns]

    return np.array(study.workers.map(falls, features, "Ranking features"))


def importance_shift(first: Explained, second: Explained, seed: int) -> Estimate:
    """The share of all importance that would have to move between features to turn the one into the other."""
    rng = np.random.default_rng(seed)

    def shares(one: Explained) -> Floats:
        design = one.drawn.loans.design
        times = np.vstack([np.ones(design.units), rng.exponential(size=(_SHIFT_REPLICATES, design.units))])
        totals = (times if design.borrower is None else times[:, design.borrower]) @ (
            np.abs(one.contributions.values) * design.weight[:, np.newaxis]
        )
        return divide(totals, totals.sum(axis=1, keepdims=True))

    shift, *replicates = np.abs(shares(first) - shares(second)).sum(axis=1) / 2
    return normal_estimate(shift, float(np.std(replicates, ddof=1))).clipped(0, 1)


def rank_agreement(first: Floats, second: Floats, top: int) -> float:
    """Spearman's correlation over the features that are in the top of either ranking."""
    from scipy.stats import rankdata

    either = np.union1d(*(np.argsort(-one, kind="stable")[:top] for one in (first, second)))
    ranks = np.array([rankdata(one[either]) for one in (first, second)])
    ranks -= ranks.mean(axis=1, keepdims=True)
    return float(divide(ranks[0] @ ranks[1], np.sqrt(np.square(ranks).sum(axis=1).prod())))
