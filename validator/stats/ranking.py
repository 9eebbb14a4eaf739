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
    values: NDArray[Any]

    @classmethod
    def of(cls, risk: NDArray[Any]) -> "Ranking":
        values, level = np.unique(risk, return_inverse=True)
        return cls(level, values)

    def take(self, rows: slice | Ints) -> "Ranking":
        level = self.level[rows]
        present = np.bincount(level, minlength=len(self.values)) > 0
        return Ranking((np.cumsum(present) - 1)[level], self.values[present])

    def totals(self, values: Floats) -> Floats:
        return sum_by(self.level, values, len(self.values))

    def classes(self, outcome: Floats, weight: Floats) -> tuple[Floats, Floats]:
        return self.totals(weight * (1 - outcome)), self.totals(weight * outcome)

    def equal_parts(self, weight: Floats, parts: int) -> tuple[Ints, int]:
        """Each row's part and the number of parts, which is fewer where ties, never split, leave some empty."""
        shares = self.totals(weight) / weight.sum()
        used, part = np.unique(((np.cumsum(shares) - shares / 2) * parts + 1e-9).astype(np.intp), return_inverse=True)
        return part[self.level], len(used)

    def steps(self, outcome: Floats) -> tuple[Ints, Flags]:
        """Each row's step, and which steps are a tie of both classes. Any other is some bads and the goods after them.

        Under any weights, AUC and KS follow from the steps' totals.
        """
        good, bad = self.classes(outcome, np.ones(len(outcome)))
        kind = (good > 0) + 2 * (bad > 0)
        starts = np.r_[True, (kind[1:] > kind[:-1]) | (kind[:-1] == 3)]
        return (np.cumsum(starts) - 1)[self.level], kind[starts] == 3


def auc_and_ks(good: Floats, bad: Floats, tied: Flags | bool = True) -> tuple[Floats, Floats]:
    """A tie counts a half. Neither is ever flipped: a reversed score has an AUC under 0.5 and a KS of 0.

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
    return float(2 * auc_and_ks(good, bad)[0] - 1)


def cumulative_from_riskiest(weights: Floats) -> Floats:
    """Cumulative shares from 0 to 1: an axis of the ROC or CAP curve."""
    return divide(np.r_[0, np.cumsum(weights[::-1])], weights.sum())


def levels_approved_at_max_ks(good: Floats, bad: Floats) -> int:
    lead = np.nan_to_num(cumulative_from_riskiest(bad) - cumulative_from_riskiest(good))
    # Of equal leads the loosest cut-off is taken, whatever rounding error makes of them.
    return len(good) - int(lead.round(12).argmax())


def auc_influence(ranking: Ranking, outcome: Floats, design: SamplingDesign) -> tuple[float, Floats]:
    """The AUC, and each row's pull on it. Squared and summed, the pulls are DeLong's variance."""
    auc, pulls = auc_influence_by_score(*ranking.classes(outcome, design.weight), int(outcome.sum()), design)
    return auc, design.weight * pulls[outcome.astype(np.intp), ranking.level]


def auc_influence_by_score(good: Floats, bad: Floats, bads: int, design: SamplingDesign) -> tuple[float, Floats]:
    """The AUC, and the pull of a good loan and of a bad one at each level. `bads` of the design's rows defaulted."""
    auc, goods = float(auc_and_ks(good, bad)[0]), len(design.weight) - bads
    if min(goods, bads, design.units) < 2:
        return auc, np.full((2, len(good)), np.nan)
    goods_safer = (np.cumsum(good) - good / 2) / good.sum()
    bads_riskier = 1 - (np.cumsum(bad) - bad / 2) / bad.sum()
    pull_if_bad = (goods_safer - auc) / bad.sum() * np.sqrt(bads / (bads - 1))
    pull_if_good = (bads_riskier - auc) / good.sum() * np.sqrt(goods / (goods - 1))
    return auc, np.array([pull_if_good, pull_if_bad])


def delong_p_value(first: Ranking, second: Ranking, outcome: Floats, design: SamplingDesign) -> float:
    """Two-sided, for equal AUCs on the same rows."""
    (auc_1, pull_1), (auc_2, pull_2) = (auc_influence(one, outcome, design) for one in (first, second))
    error = np.sqrt(design.variance(pull_1 - pull_2))
    if error == 0:
        return float(auc_1 == auc_2)
    return float(2 * ndtr(-abs(auc_1 - auc_2) / error))
