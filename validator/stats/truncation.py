"""How the loans that were kept spread along the applicants' scores, and what that does to a Gini."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from validator.stats.arrays import Floats, divide
from validator.stats.distribution import Distribution, bin_index

_BANDS = 20
"""The number of equal bands of applicants in which the chance of being kept is estimated."""
_STEP_ROWS = 60
"""How many loans, as aimed for, on each side of a score show whether the chance of being kept drops there."""
_STEP_WIDTHS = (0.04, 0.15)
"""The least and the greatest share of the applicants that those loans may be."""
_CUT_RANGE = (0.15, 0.98)
"""The least and the greatest share of the applicants that a cut-off is taken to approve."""
_ABRUPT = 0.6
"""The share of the whole drop from the safe side to the risky side that must come at once for a cut-off."""
_NEARLY_ALL = 0.99
"""The share of the kept loans that must lie under a cut-off for it to count as hard."""
_CLEAR_STEP = 3.5
"""The standard errors by which a drop must stand out."""
_CLEAR_GAP = 2.0
"""The scaled KS distance that chance exceeds about once in 3,000 times."""
_SLIGHT_GAP = 0.01
"""The gap in cumulative shares under which two selections count as the same on any number of loans."""
_THIN_TAIL = 0.4
"""The most that the riskiest tenth may keep, as a share of what the safe end keeps, if applicants are missing there."""
_LEVEL_SAFE_END = 1.3
"""The factor by which the safest applicants may be kept more or less often than the next, if all of them pass."""
_LEVEL_UP_TO_CUT = 1.75
"""The factor by which parts of the range under a cut-off may be fuller or emptier than the whole of it."""


@dataclass(frozen=True)
class Uptake:
    """The cumulative share of the kept loans against that of the applicants, from the safest score to the riskiest."""

    scores: Floats
    """The applicants' distinct scores, safest first."""
    applicants: Floats
    """The share of the applicants below each score, and then 1."""
    kept: Floats
    """The share of the kept loans below each score, and then 1."""
    size: float
    """The size of a sample whose shares would be as precise."""

    @classmethod
    def of(cls, applicants: Distribution, kept: Distribution, size: float) -> "Uptake":
        """The uptake, given the distribution of risk among the applicants and among the kept loans."""
        below = kept.below[np.searchsorted(kept.values, applicants.values[1:])]
        return cls(applicants.values, applicants.below, np.r_[0, below, 1], size)

    def density(self, start: ArrayLike, end: ArrayLike) -> Floats:
        """How often the applicants between two quantiles are kept, as a multiple of the average."""
        low, high = np.asarray(start, np.float64), np.asarray(end, np.float64)
        gained = np.interp(high, self.applicants, self.kept) - np.interp(low, self.applicants, self.kept)
        return np.asarray(gained / (high - low))

    @property
    def gap(self) -> float:
        """The largest lead of the kept loans' cumulative share over the applicants'."""
        return float((self.kept - self.applicants).max())

    def is_like(self, other: "Uptake") -> bool:
        """Whether another selection keeps the same parts of its own applicants, within chance."""
        ends = np.linspace(0, 1, _BANDS + 1)[1:]
        gap = np.abs(ends * (self.density(0, ends) - other.density(0, ends))).max()
        return bool(gap < max(_SLIGHT_GAP, math.sqrt(1 / self.size + 1 / other.size)))

    @cached_property
    def cut(self) -> int | None:
        """The place of the first score beyond a cut-off, if the chance of being kept drops at once somewhere."""
        places = np.flatnonzero((self.applicants >= _CUT_RANGE[0]) & (self.applicants <= _CUT_RANGE[1]))
        if not len(places):
            return None
        share, width = self.applicants[places], float(np.clip(_STEP_ROWS / self.size, *_STEP_WIDTHS))
        beyond = np.minimum(width, 1 - share)
        before, after = self.density(share - width, share), self.density(share, share + beyond)
        best = int((before - after).argmax())
        drop, whole = before[best] - after[best], self.density(0, share[best]) - self.density(share[best], 1)
        error = math.sqrt((before[best] + after[best]) / beyond[best] / self.size)
        # A smooth decline drops too between neighbouring stretches, by about twice their width of the whole.
        smooth = 0 if self.kept[places[best]] > _NEARLY_ALL else 2 * width * whole
        is_abrupt = whole > 0 and drop > max(_ABRUPT * whole, smooth + _CLEAR_STEP * error)
        return int(places[best]) if is_abrupt else None

    @property
    def safe_end(self) -> float:
        """The density where all the applicants pass: under the cut-off, or else in the safest third."""
        return float(self.density(0, 1 / 3 if self.cut is None else self.applicants[self.cut]))

    @property
    def lacks_risky_end(self) -> bool:
        """Whether the riskiest applicants were taken out. A mere shift would pile the loans up at the safe end."""
        if self.cut is None:
            levels = divide(self.density([0], [0.1]), self.density(0.1, 0.4))
            risky_end, factor, is_clear = 0.9, _LEVEL_SAFE_END, self.gap * math.sqrt(self.size) > _CLEAR_GAP
        else:
            edges = np.linspace(0, self.applicants[self.cut], 4)
            levels = divide(self.density(edges[:-1], edges[1:]), self.safe_end)
            risky_end, factor, is_clear = edges[-1], _LEVEL_UP_TO_CUT, True
        is_level = ((levels > 1 / factor) & (levels < factor)).all()
        return bool(is_clear and is_level and self.density(risky_end, 1) < _THIN_TAIL * self.safe_end)

    def chance(self, risk: Floats) -> Floats:
        """The chance that a loan of each risk is kept, relative to that at the safe end."""
        starts = np.searchsorted(self.applicants, np.arange(1, _BANDS) / _BANDS)
        starts = np.unique(starts if self.cut is None else np.r_[starts, self.cut])
        starts = starts[starts < len(self.scores)]
        edges = np.r_[0, self.applicants[starts], 1]
        chances = np.fmin(divide(self.density(edges[:-1], edges[1:]), self.safe_end), 1)
        return np.asarray(chances[bin_index(risk, self.scores[starts])])

    @property
    def narrowing(self) -> float:
        """The factor by which the kept loans' spread of normal scores falls short of the applicants'."""
        normal = ndtri(((self.applicants[:-1] + self.applicants[1:]) / 2).clip(1e-9, 1 - 1e-9))
        whole, kept = (float(np.cov(normal, aweights=np.diff(side), ddof=0)) for side in (self.applicants, self.kept))
        return max(1.0, math.sqrt(whole / kept)) if kept > 0 else 1.0

    @property
    def narrowing_of_a_cut(self) -> float:
        """The narrowing under the cut-off that leaves the same mean rank.

        It is about what a Gini loses under selection by another score that is as good as this one.
        """
        share = float((np.diff(self.kept) * (self.applicants[:-1] + self.applicants[1:])).sum())
        if share >= 1:
            return 1.0
        edge = float(ndtri(share))
        shift = math.exp(-(edge**2) / 2) / math.sqrt(2 * math.pi) / share
        return 1 / math.sqrt(1 - shift * (shift + edge))


def widened_gini(gini: float, factor: float) -> float:
    """The Gini that a score would have if it spread so many times wider, on the binormal model."""
    return float(2 * ndtr(factor * ndtri((gini + 1) / 2)) - 1)
