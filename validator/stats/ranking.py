"""How well a score ranks: AUC, KS, their curves, and DeLong's variance.

`good` and `bad` are weights at each distinct score, safest first. A second axis, if any, holds replicates.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from validator.stats.arrays import Floats, Ints, divide, sum_by
from validator.stats.design import Design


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

    def merged_runs(self, outcome: Floats) -> tuple[Ints, int]:
        """Coarser levels with the same AUC and KS under any weights: neighbours of one same class are merged."""
        good, bad = self.classes(outcome, np.ones(len(outcome)))
        kind = (good > 0) + 2 * (bad > 0)
        run = np.cumsum(np.r_[False, (kind[1:] != kind[:-1]) | (kind[1:] == 3)])
        return run[self.level], int(run[-1]) + 1


def auc_and_ks(good: Floats, bad: Floats) -> tuple[Floats, Floats]:
    """A tie counts a half. Neither is ever flipped: a reversed score has an AUC under 0.5 and a KS of 0."""
    if not len(good):
        return np.array(np.nan), np.array(np.nan)
    goods, bads = np.cumsum(good, axis=0), np.cumsum(bad, axis=0)
    pairs = goods[-1] * bads[-1]
    concordant = np.einsum("i...,i...->...", bad, goods) - np.einsum("i...,i...->...", bad, good) / 2
    all_goods, all_bads = goods[-1].copy(), bads[-1].copy()
    goods *= all_bads
    bads *= all_goods
    goods -= bads
    return divide(concordant, pairs), divide(goods.max(axis=0), pairs)


def gini(good: Floats, bad: Floats) -> float:
    return float(2 * auc_and_ks(good, bad)[0] - 1)


def from_risky_end(weights: Floats) -> Floats:
    """Cumulative shares from 0 to 1: an axis of the ROC or CAP curve."""
    return divide(np.r_[0, np.cumsum(weights[::-1])], weights.sum())


def levels_approved_at_max_ks(good: Floats, bad: Floats) -> int:
    lead = np.nan_to_num(from_risky_end(bad) - from_risky_end(good))
    # Of equal leads the loosest cut-off is taken, whatever rounding error makes of them.
    return len(good) - int(lead.round(12).argmax())


def auc_influence(ranking: Ranking, outcome: Floats, design: Design) -> tuple[float, Floats]:
    """The AUC, and each row's pull on it. Squared and summed, the pulls are DeLong's variance."""
    good, bad = ranking.classes(outcome, design.weight)
    auc = float(auc_and_ks(good, bad)[0])
    bads = outcome.sum()
    goods = len(outcome) - bads
    if min(goods, bads, design.units) < 2:
        return auc, np.full(len(outcome), np.nan)
    goods_safer = (np.cumsum(good) - good / 2) / good.sum()
    bads_riskier = 1 - (np.cumsum(bad) - bad / 2) / bad.sum()
    pull_if_bad = (goods_safer - auc) / bad.sum() * np.sqrt(bads / (bads - 1))
    pull_if_good = (bads_riskier - auc) / good.sum() * np.sqrt(goods / (goods - 1))
    return auc, design.weight * np.where(outcome == 1, pull_if_bad[ranking.level], pull_if_good[ranking.level])


def delong_p_value(first: Ranking, second: Ranking, outcome: Floats, design: Design) -> float:
    """Two-sided, for equal AUCs on the same rows."""
    (auc_1, pull_1), (auc_2, pull_2) = (auc_influence(one, outcome, design) for one in (first, second))
    error = np.sqrt(design.variance(pull_1 - pull_2))
    if error == 0:
        return float(auc_1 == auc_2)
    return float(2 * ndtr(-abs(auc_1 - auc_2) / error))
