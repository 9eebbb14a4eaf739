"""The range of PDs that each grade covers: as a master scale declares it, or as the loans show it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from validator.stats.arrays import Flags, Floats, Ints

_ROUNDING = 0.02
"""The share by which a rounded PD may lie outside its grade's range."""
_MOST_STRAYS = 0.25
"""The greatest share of the loans that may lie outside their grade's range, if grades are to count as ranges."""
_FEWEST_FAR_STRAYS = 0.25
"""The least share of those that must reach the middle of another grade. Otherwise the borders are merely blurred."""


@dataclass(frozen=True)
class GradeRanges:
    """Ranges of PD, safest first, and which of them each grade has. Grades with the same PD share one."""

    edges: Floats
    """The ends of the ranges, from 0 to 1. A range includes its upper end."""
    middles: Floats
    """A typical PD of each range."""
    place: Ints
    """Each grade's range."""

    @classmethod
    def of_scale(cls, tops: Floats) -> "GradeRanges":
        """The ranges of a master scale, from each grade's highest PD."""
        edges = np.r_[0, tops]
        return cls(edges, (edges[:-1] + edges[1:]) / 2, np.arange(len(tops)))

    @classmethod
    def inferred(cls, pd: Floats, grade: Ints, grades: int) -> "GradeRanges":
        """The ranges that misplace the fewest loans of neighbouring grades."""
        sizes = np.bincount(grade, minlength=grades)
        in_order = pd[np.argsort(grade.astype(np.int8), kind="stable")]
        parts = [np.sort(part) for part in np.split(in_order, np.cumsum(sizes)[:-1]) if len(part)]
        middles, of_part = np.unique([part[len(part) // 2] for part in parts], return_inverse=True)
        pooled = [
            np.sort(np.concatenate([parts[at] for at in np.flatnonzero(of_part == place)]), kind="stable")
            for place in range(len(middles))
        ]
        place = np.full(grades, len(middles))
        place[sizes > 0] = of_part
        borders = [_border(*pair, *ends) for pair, ends in zip(pairwise(pooled), pairwise(middles), strict=True)]
        return cls(np.array([0, *borders, 1, 1], float), middles, place)

    def excludes(self, pd: Floats, grade: Ints) -> Flags:
        """Which loans have a PD outside their grade's range."""
        low, high = self.edges[self.place] * (1 - _ROUNDING), self.edges[self.place + 1] * (1 + _ROUNDING)
        return np.asarray((pd < low[grade]) | (pd > high[grade]))

    def grade_of(self, pd: Floats) -> Ints:
        """The first grade whose range holds each PD."""
        first = np.unique(self.place, return_index=True)[1]
        return first[np.searchsorted(self.edges[1:], pd)]

    def are_kept(self, pd: Floats, grade: Ints, is_stray: Flags) -> bool:
        """Whether the loans keep to the ranges but for some plain exceptions, and do not simply overlap."""
        middles, place, stray_pd = np.r_[-1, self.middles, 2], self.place[grade[is_stray]], pd[is_stray]
        far = np.count_nonzero((stray_pd <= middles[place]) | (stray_pd >= middles[place + 2]))
        return bool(len(stray_pd) <= _MOST_STRAYS * len(pd) and far >= _FEWEST_FAR_STRAYS * len(stray_pd))


def _border(safer: Floats, riskier: Floats, low: float, high: float) -> float:
    """The PD between `low` and `high` that best parts two grades' sorted PDs."""
    candidates = safer[(safer >= low) & (safer < high)]
    misplaced = np.searchsorted(riskier, candidates, "right") - np.searchsorted(safer, candidates, "right")
    last_safer = candidates[np.argmin(misplaced)]
    return float(last_safer + riskier[np.searchsorted(riskier, last_safer, "right")]) / 2
