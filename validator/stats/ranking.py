"""How well a score ranks: AUC, KS, their curves, and DeLong's variance.

`good` and `bad` are weights at each distinct score, safest first. A second axis, if any, holds replicates.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from validator.stats.arrays import Flags, Floats, Ints, divide, running_sums, sum_by
from validator.stats.design import SamplingDesign


@dataclass(frozen=True)
class Ranking:
    """One sort of a score, to be reused: each row's place among the distinct values, safest first."""

    level: Ints
    """Each row's rank among the distinct scores: its position in `values`."""
    values: NDArray[Any]
    """The distinct scores, safest first."""

    @classmethod
    def of(cls, risk: NDArray[Any]) -> "Ranking":
        """The ranking of rows by a score on which higher is riskier."""
        values, level = np.unique(risk, return_inverse=True)
        return cls(level, values)

    def take(self, rows: slice | Ints) -> "Ranking":
        """The ranking of some of the rows, without sorting again."""
        level = self.level[rows]
        present = np.bincount(level, minlength=len(self.values)) > 0
        return Ranking((np.cumsum(present) - 1)[level], self.values[present])

    def totals(self, values: Floats) -> Floats:
        """The sum of the values over the rows at each distinct score."""
        return sum_by(self.level, values, len(self.values))

    def classes(self, outcome: Floats, weight: Floats) -> tuple[Floats, Floats]:
        """The weight of the good loans, and of the bad ones, at each distinct score."""
        return self.totals(weight * (1 - outcome)), self.totals(weight * outcome)

    def equal_parts(self, weight: Floats, parts: int) -> tuple[Ints, int]:
        """Each row's band among score bands of equal weight, and their number. Ties are never split."""
        shares = self.totals(weight) / weight.sum()
        used, part = np.unique(((np.cumsum(shares) - shares / 2) * parts + 1e-9).astype(np.intp), return_inverse=True)
        return part[self.level], len(used)

    def steps(self, outcome: Floats) -> tuple[Ints, Flags]:
        """Each row's step of the ROC curve, and which steps are ties. Any other is some bads and then some goods.

        Under any weights, AUC and KS follow from the steps' totals.
        """
        good, bad = self.classes(outcome, np.ones(len(outcome)))
        kind = (good > 0) + 2 * (bad > 0)
        starts = np.r_[True, (kind[1:] > kind[:-1]) | (kind[:-1] == 3)]
        return (np.cumsum(starts) - 1)[self.level], kind[starts] == 3


def auc_and_ks(good: Floats, bad: Floats, tied: Flags | bool = True) -> tuple[Floats, Floats]:
    """The AUC, in which a tie counts a half, and the KS statistic.

    Neither is ever flipped: a reversed score has an AUC under 0.5 and a KS of 0.
    At a level that is not `tied`, the bads have the safer scores.
    """
    if not len(good):
        return np.array(np.nan), np.array(np.nan)
    not_ahead = np.einsum("i...,i...,i->...", bad, good, np.broadcast_to(1 - tied / 2, len(good)))
    goods, bads = running_sums(good), running_sums(bad)
    all_goods, all_bads = goods[-1].copy(), bads[-1].copy()
    pairs, concordant = all_goods * all_bads, np.einsum("i...,i...->...", bad, goods) - not_ahead
    goods *= all_bads
    bads *= all_goods
    goods -= bads
    return divide(concordant, pairs), divide(goods.max(axis=0), pairs)


def gini(good: Floats, bad: Floats) -> float:
    """The Gini coefficient, 2 AUC - 1."""
    return float(2 * auc_and_ks(good, bad)[0] - 1)


def cumulative_from_riskiest(weights: Floats) -> Floats:
    """Cumulative shares from 0 to 1: an axis of the ROC or CAP curve."""
    return divide(np.r_[0, np.cumsum(weights[::-1])], weights.sum())


def levels_approved_at_max_ks(good: Floats, bad: Floats) -> int:
    """The number of score levels, safest first, that the cut-off at the maximum KS approves."""
    lead = np.nan_to_num(cumulative_from_riskiest(bad) - cumulative_from_riskiest(good))
    # Of equal leads the loosest cut-off is taken, whatever rounding error makes of them.
    return len(good) - int(lead.round(12).argmax())


def auc_influence(ranking: Ranking, outcome: Floats, design: SamplingDesign) -> tuple[float, Floats]:
    """The AUC, and each row's influence on it. Squared and summed, the influences are DeLong's variance."""
    auc, influence = auc_influence_by_score(*ranking.classes(outcome, design.weight), int(outcome.sum()), design)
    return auc, design.weight * influence[outcome.astype(np.intp), ranking.level]


def auc_influence_by_score(good: Floats, bad: Floats, bads: int, design: SamplingDesign) -> tuple[float, Floats]:
    """The AUC, and the influence of a good loan and of a bad one at each level. `bads` of the rows defaulted."""
    auc, goods = float(auc_and_ks(good, bad)[0]), len(design.weight) - bads
    if min(goods, bads, design.units) < 2:
        return auc, np.full((2, len(good)), np.nan)
    goods_safer = (np.cumsum(good) - good / 2) / good.sum()
    bads_riskier = 1 - (np.cumsum(bad) - bad / 2) / bad.sum()
    if_bad = (goods_safer - auc) / bad.sum() * np.sqrt(bads / (bads - 1))
    if_good = (bads_riskier - auc) / good.sum() * np.sqrt(goods / (goods - 1))
    return auc, np.array([if_good, if_bad])


def auc_difference(first: Ranking, second: Ranking, outcome: Floats, design: SamplingDesign) -> tuple[float, float]:
    """The first AUC less the second, on the same rows, and DeLong's standard error of that."""
    (auc_1, influence_1), (auc_2, influence_2) = (auc_influence(order, outcome, design) for order in (first, second))
    return auc_1 - auc_2, np.sqrt(design.variance(influence_1 - influence_2))


def delong_p_value(first: Ranking, second: Ranking, outcome: Floats, design: SamplingDesign) -> float:
    """DeLong's two-sided p-value that two rankings of the same rows have the same AUC."""
    gap, error = auc_difference(first, second, outcome, design)
    return float(2 * ndtr(-abs(gap) / error) if error else gap == 0)
