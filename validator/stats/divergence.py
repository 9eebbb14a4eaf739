"""How far apart two binned distributions are: PSI between samples, and WoE and IV between goods and bads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, chdtri, chndtrinc

from validator.stats.arrays import Floats, Ints, divide, sum_by
from validator.stats.design import SamplingDesign
from validator.stats.estimate import Estimate, normal_quantile

_EMPTY_BIN_FILL = 0.5
"""The count added to both sides of a bin that is empty on one, to keep its logarithm finite."""
_NOISE_TAIL = 0.05
"""The probability with which chance alone takes a PSI or an IV above its noise level."""
_LARGEST_EXACT_NONCENTRALITY = 1e4
"""Above this noncentrality, a normal approximation replaces the exact chi-square in an interval."""
_SMALLEST_DESIGN_EFFECT = 1e-9
"""A design effect below this is taken to be zero, and the rows are then counted as independent."""


@dataclass(frozen=True)
class Histogram:
    """A sample's counts in bins, with the sampling noise of their shares."""

    counts: Floats
    """The weighted count in each bin. They add up to the number of rows."""
    noise: float
    """The sample's part in a PSI's sampling noise: 1/n times the Rao–Scott design effect, and more for thin bins."""

    @property
    def shares(self) -> Floats:
        return divide(self.counts, self.counts.sum())


def histogram(bin_of: Ints, bins: int, design: SamplingDesign) -> Histogram:
    """The histogram of rows that are already assigned to bins."""
    counts = sum_by(bin_of, design.weight if design.weighted else None, bins)
    rows, filled = len(bin_of), counts > 0
    if design.simple or filled.sum() < 2:
        return Histogram(counts, 1 / rows if rows else math.nan)
    shares, size = counts / rows, design.by_unit(design.weight)
    cross = design.weight * (size if design.borrower is None else size[design.borrower])
    spread = (
        design.variances(design.weight, bin_of, bins)
        - 2 * shares * sum_by(bin_of, cross, bins)
        + shares**2 * np.square(size).sum()
    )
    noise = float((spread[filled] / shares[filled]).sum() / rows**2 / (filled.sum() - 1))
    # One borrower alone shows no spread at all, and is one draw.
    if design.units == 1:
        return Histogram(counts, 1.0)
    # Nor do borrowers who all fill the bins alike, as with a loan's age in a panel; their rows then stand in.
    if noise * rows < _SMALLEST_DESIGN_EFFECT:
        return Histogram(counts, 1 / rows)
    # Where a bin holds few draws of unequal size, the logarithm lifts PSI above its chi-square: by up to 70% in
    # simulations. Raising the noise by 2 / (draws in a bin), and at most doubling it, covers that.
    return Histogram(counts, noise * min(1 + 2 * int(filled.sum()) * noise, 2))


def pooled(parts: Sequence[Histogram]) -> Histogram:
    """The histogram of several independent samples together."""
    counts, noises = np.array([part.counts for part in parts]), np.array([part.noise for part in parts])
    shares = counts.sum(axis=1) / counts.sum()
    return Histogram(counts.sum(axis=0), float(np.nansum(shares**2 * noises)))


@dataclass(frozen=True)
class Distance:
    """A PSI or an IV. With no true difference, value / scale is chi-square with `freedom` degrees of freedom."""

    value: float
    freedom: float
    """The degrees of freedom: for one comparison, the number of bins in use less one."""
    scale: float
    """The sampling noise that turns the chi-square into a PSI: 1/n + 1/m for simple samples."""

    @property
    def noise_level(self) -> float:
        """The value that chance alone exceeds one time in twenty (Yurdakul, 2018)."""
        return self.scale * float(chdtri(self.freedom, _NOISE_TAIL)) if self.freedom else 0.0

    @property
    def estimate(self) -> Estimate:
        """The value with an interval for the true divergence, from the noncentral chi-square of value / scale."""

        def bounds(tail: float) -> tuple[float, float]:
            if not self.freedom or math.isnan(self.value):
                return self.value, self.value
            low, high = (self._noncentrality(below) * self.scale for below in (1 - tail, tail))
            return min(low, self.value), max(high, self.value)

        return Estimate(self.value, bounds)

    def _noncentrality(self, below: float) -> float:
        """The noncentrality under which the probability `below` lies below the observed statistic."""
        statistic = self.value / self.scale
        if chdtr(self.freedom, statistic) <= below:
            return 0.0
        if statistic - self.freedom > _LARGEST_EXACT_NONCENTRALITY:
            return (math.sqrt(statistic - self.freedom) + normal_quantile(below)) ** 2
        return float(chndtrinc(statistic, self.freedom, below))


_UNDEFINED = Distance(math.nan, 0, math.nan)
"""The PSI or IV where one of the two samples is empty."""


def mean_distance(distances: Sequence[Distance], weight: Floats) -> Distance:
    """The weighted mean of several PSIs, with the scaled chi-square that matches its mean and variance (Satterthwaite).

    The variance is doubled, since each period takes part in several of the comparisons that are averaged.
    """
    value, freedom, scale = np.array([(part.value, part.freedom, part.scale) for part in distances]).T
    share = weight / weight.sum()
    expected, spread = float((share * scale * freedom).sum()), 2 * float(((share * scale) ** 2 * freedom).sum())
    if not expected:
        return Distance(0.0, 0, 1.0)
    return Distance(float((share * value).sum()), expected**2 / spread, spread / expected)


@dataclass(frozen=True)
class Divergence:
    """A PSI or an IV, with its parts bin by bin."""

    distance: Distance
    """The PSI or IV itself, with its sampling noise."""
    log_ratio: Floats
    """ln(first share / second share): the WoE, when goods are first. 0 in a bin that is empty on both sides."""
    terms: Floats
    """Each bin's contribution to the PSI or IV."""
    one_sided: Ints
    """Bins that are empty on one side only, and got 0.5 added on both."""


def divergence(first: Histogram, second: Histogram) -> Divergence:
    """The PSI between two histograms, which is the IV when they are the goods and the bads."""
    return divergences([(first, second)])[0]


def divergences(pairs: Sequence[tuple[Histogram, Histogram]]) -> list[Divergence]:
    """The divergence of each of many pairs of histograms on the same bins, in one pass."""
    if not pairs:
        return []
    counts = np.array([(first.counts, second.counts) for first, second in pairs])
    filled = counts > 0
    used, one_sided = filled.any(axis=1), filled[:, 0] != filled[:, 1]
    defined = counts.sum(axis=2).min(axis=1) > 0
    counts = counts + _EMPTY_BIN_FILL * one_sided[:, np.newaxis]
    a, b = divide(counts, counts.sum(axis=2, keepdims=True)).swapaxes(0, 1)
    log_ratio = np.log(np.where(used, divide(a, b), 1))
    log_ratio[~defined] = np.nan
    terms = (a - b) * log_ratio
    values, freedoms = terms.sum(axis=1).tolist(), (used.sum(axis=1) - 1).tolist()
    return [
        Divergence(
            Distance(values[pair], freedoms[pair], first.noise + second.noise) if defined[pair] else _UNDEFINED,
            log_ratio[pair],
            terms[pair],
            one_sided[pair].nonzero()[0],
        )
        for pair, (first, second) in enumerate(pairs)
    ]
