"""How close PDs are to default rates."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from validator.stats.arrays import Floats, Ints, divide, sum_by, weighted_mean
from validator.stats.bootstrap import Statistic
from validator.stats.design import SamplingDesign
from validator.stats.proportions import GroupRates, group_rates
from validator.stats.ranking import Ranking
from validator.stats.recalibration import SMALLEST_PD, intercept_for_mean

ECE_BINS = 20
"""The number of equal-count bins for the expected calibration error."""


@dataclass(frozen=True)
class Reliability:
    """Mean PD against default rate, in equal-count bins that never split a tie."""

    bin_of: Ints
    """Each loan's bin."""
    observed: GroupRates
    """The default rate in each bin, with the counts behind it."""
    mean_pd: Floats
    statistic: Statistic
    """The ECE, mean PD, default rate, Brier score and log loss, in the form that the bootstrap resamples."""

    @classmethod
    def of(
        cls, pd: Floats, ranking: Ranking, outcome: Floats, design: SamplingDesign, bins: int = ECE_BINS
    ) -> "Reliability":
        """Bin the loans by PD, and set each bin's mean PD against its default rate."""
        weight = design.weight
        bin_of, bins = ranking.equal_parts(weight, bins)
        observed = group_rates(outcome, design, bin_of, bins)
        likelihood = np.maximum(np.where(outcome == 1, pd, 1 - pd), SMALLEST_PD)
        columns = (1, pd, outcome, (pd - outcome) ** 2, -np.log(likelihood))
        overall = np.array([design.by_unit(weight * column) for column in columns])
        tallies = design.tally(weight * (pd - outcome), bin_of, bins), overall

        def reduce(errors: Floats, sums: Floats) -> Floats:
            return divide(np.vstack([np.abs(errors).sum(axis=0), sums[1:]]), sums[0])

        mean_pd = sum_by(bin_of, weight * pd, bins) / observed.weight
        return cls(bin_of.astype(np.min_scalar_type(bins)), observed, mean_pd, Statistic(tallies, reduce))

    @property
    def ece(self) -> float:
        """The expected calibration error: the weighted mean gap between PD and default rate over the bins."""
        return self.statistic.estimate()[0]

    @property
    def noise_level(self) -> float:
        """The ECE that a perfect model shows on average at this size: the mean of a folded normal in each bin."""
        return self._noise_level_of(self.mean_pd)

    @property
    def excess_at_right_level(self) -> float:
        """The ECE beyond noise that would be left if one factor, on the PDs or on their odds, put their mean right."""
        rate, weight = self.observed.rate, self.observed.weight
        overall, pd = weighted_mean(rate, weight), self.mean_pd.clip(SMALLEST_PD, 1 - SMALLEST_PD)
        if not 0 < overall < 1:
            return np.nan
        scaled = np.minimum(pd * overall / weighted_mean(pd, weight), 1)
        shifted = expit(logit(pd) + intercept_for_mean(logit(pd), weight, overall))
        return min(
            weighted_mean(np.abs(right - rate), weight) - self._noise_level_of(right) for right in (scaled, shifted)
        )

    def _noise_level_of(self, pd: Floats) -> float:
        errors = np.sqrt(pd * np.maximum(1 - pd, 0) / self.observed.effective)
        return weighted_mean(errors, self.observed.weight) * float(np.sqrt(2 / np.pi))

    def brier_parts(self) -> tuple[float, float, float]:
        """Murphy's parts of the Brier score on these bins: miscalibration, resolution and uncertainty."""
        rate, weight = self.observed.rate, self.observed.weight
        overall = weighted_mean(rate, weight)
        return (
            weighted_mean((self.mean_pd - rate) ** 2, weight),
            weighted_mean((rate - overall) ** 2, weight),
            overall * (1 - overall),
        )
