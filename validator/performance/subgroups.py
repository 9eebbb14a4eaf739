"""How each model does on a part of the loans, against what the whole would lead one to expect.

A part is not blamed for a fault of the whole, nor for holding a narrow range of scores. So its yardstick is the
*pooled curve*: the default rate at each score over all the loans.
"""

from dataclasses import dataclass

import numpy as np

from validator.loans import Loans
from validator.portfolio import RARE_LABEL_ROWS
from validator.stats.arrays import Floats, ratio, weighted_mean
from validator.stats.contrasts import UNDEFINED, delong_gini, relative_excess
from validator.stats.estimate import Estimate
from validator.stats.proportions import group_rates
from validator.stats.ranking import Ranking, gini
from validator.study import Study, shared

Samples = tuple[str, ...]


@shared
def pool(study: Study, samples: Samples) -> Loans:
    """The loans of neighbouring samples that have a known outcome."""
    first, last = study.portfolio.samples[samples[0]], study.portfolio.samples[samples[-1]]
    return Loans(study.portfolio, slice(first.start, last.stop)).known


@shared
def pooled_curve(study: Study, samples: Samples, model: str) -> Floats:
    """For each row of the portfolio that is in the pool: the isotonic default rate at its score."""
    from scipy.optimize import isotonic_regression

    loans, curve = pool(study, samples), np.full(study.portfolio.rows, np.nan)
    order = Ranking.of(study.portfolio.scores[model].risk[loans.rows])
    good, bad = order.classes(loans.outcome, loans.design.weight)
    curve[loans.rows] = isotonic_regression(bad / (good + bad), weights=good + bad).x[order.level]
    return curve


@dataclass(frozen=True)
class SubgroupPerformance:
    """One model on one part. All is undefined for a part so small that its figures could describe a person."""

    gini: Estimate = UNDEFINED
    pooled_gini: float = np.nan
    """The Gini that these loans would show if they followed the pooled curve."""
    rate: Estimate = UNDEFINED
    mean_pd: float = np.nan
    pooled_rate: float = np.nan

    @property
    def gini_shortfall(self) -> Estimate:
        return self.gini.transformed(lambda value: self.pooled_gini - value)

    @property
    def observed_over_expected(self) -> Estimate:
        return self.rate.scaled(ratio(1, self.mean_pd))

    @property
    def expected_rate(self) -> float:
        """The nearest to the default rate that the PDs or the pooled curve, or a blend of them, can account for."""
        return self._explained(self.rate.value)

    @property
    def gap(self) -> Estimate:
        """The default rate over `expected_rate`, less 1."""
        return self.rate.transformed(lambda rate: relative_excess(rate, self._explained(rate)))

    def _explained(self, rate: float) -> float:
        low, high = np.fmin(self.mean_pd, self.pooled_rate), np.fmax(self.mean_pd, self.pooled_rate)
        return float(np.clip(rate, low, high))


def subgroup_performance(study: Study, samples: Samples, model: str, part: Loans) -> SubgroupPerformance:
    """`part` is drawn from the pool of `samples`."""
    if len(part) < RARE_LABEL_ROWS:
        return SubgroupPerformance()
    score, weight = study.portfolio.scores[model], part.design.weight
    order, pooled = Ranking.of(score.risk[part.rows]), pooled_curve(study, samples, model)[part.rows]
    return SubgroupPerformance(
        delong_gini(order, part.outcome, part.design),
        gini(*order.classes(pooled, weight)),
        group_rates(part.outcome, part.design).estimate(),
        np.nan if score.pd is None else weighted_mean(score.pd[part.rows], weight),
        weighted_mean(pooled, weight),
    )
