"""How each model does on a subgroup of the loans, against what the whole would lead one to expect.

A subgroup is not blamed for a fault of the whole, nor for holding a narrow range of scores. So it is compared with the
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

SampleNames = tuple[str, ...]
"""The names of neighbouring samples whose loans are taken together."""


@shared
def pooled_loans(study: Study, samples: SampleNames) -> Loans:
    """The loans of neighbouring samples that have a known outcome."""
    first, last = study.portfolio.samples[samples[0]], study.portfolio.samples[samples[-1]]
    return Loans(study.portfolio, slice(first.start, last.stop)).known


@shared
def pooled_curve(study: Study, samples: SampleNames, model: str) -> Floats:
    """The isotonic default rate at each row's score, over these samples' loans; NaN for the portfolio's other rows."""
    from scipy.optimize import isotonic_regression

    loans, curve = pooled_loans(study, samples), np.full(study.portfolio.rows, np.nan)
    order = Ranking.of(study.portfolio.scores[model].risk[loans.rows])
    good, bad = order.classes(loans.outcome, loans.design.weight)
    curve[loans.rows] = isotonic_regression(bad / (good + bad), weights=good + bad).x[order.level]
    return curve


@dataclass(frozen=True)
class SubgroupPerformance:
    """One model's figures on one subgroup. All are undefined where it is so small that they could describe a person."""

    gini: Estimate = UNDEFINED
    pooled_gini: float = np.nan
    """The Gini that these loans would show if, at each score, they defaulted as often as all the loans do."""
    default_rate: Estimate = UNDEFINED
    mean_pd: float = np.nan
    pooled_rate: float = np.nan
    """The default rate that these loans would show if, at each score, they defaulted as often as all the loans do."""

    @property
    def gini_shortfall(self) -> Estimate:
        """How far the subgroup's Gini falls short of the one that its scores imply."""
        return self.gini.transformed(lambda value: self.pooled_gini - value)

    @property
    def observed_over_expected(self) -> Estimate:
        """The default rate over the mean PD."""
        return self.default_rate.scaled(ratio(1, self.mean_pd))

    @property
    def expected_rate(self) -> float:
        """The default rate nearest to the observed one that lies between the mean PD and the rate its scores imply."""
        return self._nearest_expected(self.default_rate.value)

    @property
    def gap(self) -> Estimate:
        """The share by which the default rate exceeds the nearest one that the model accounts for."""
        return self.default_rate.transformed(lambda rate: relative_excess(rate, self._nearest_expected(rate)))

    def _nearest_expected(self, rate: float) -> float:
        """The default rate nearest to this one that lies between the mean PD and the rate that the scores imply."""
        low, high = np.fmin(self.mean_pd, self.pooled_rate), np.fmax(self.mean_pd, self.pooled_rate)
        return float(np.clip(rate, low, high))


def subgroup_performance(study: Study, samples: SampleNames, model: str, loans: Loans) -> SubgroupPerformance:
    """The model's figures on these loans, which have known outcomes and come from `samples`."""
    if len(loans) < RARE_LABEL_ROWS:
        return SubgroupPerformance()
    score, weight = study.portfolio.scores[model], loans.design.weight
    order, pooled = Ranking.of(score.risk[loans.rows]), pooled_curve(study, samples, model)[loans.rows]
    return SubgroupPerformance(
        delong_gini(order, loans.outcome, loans.design),
        gini(*order.classes(pooled, weight)),
        group_rates(loans.outcome, loans.design).estimate(),
        np.nan if score.pd is None else weighted_mean(score.pd[loans.rows], weight),
        weighted_mean(pooled, weight),
    )
