"""The series of a reliability diagram."""

from collections.abc import Sequence

import numpy as np

from validator.checks.presenting import interval_series
from validator.loans import Loans
from validator.results import Series, say
from validator.stats.arrays import sum_by
from validator.stats.calibration import Reliability
from validator.stats.proportions import group_rates
from validator.study import Study


def reliability_points(study: Study, model: str, loans: Loans, bins: Reliability) -> Series:
    """Each bin's default rate against its mean PD. A bin of too few people is drawn together with its neighbour."""
    observed, mean_pd, size = bins.observed, bins.mean_pd, len(bins.mean_pd)
    hosts, place = np.unique(loans.pooled_groups(bins.bin_of, size, ordered=size), return_inverse=True)
    if len(hosts) < size:
        observed = group_rates(loans.outcome, loans.design, place[bins.bin_of], len(hosts))
        mean_pd = sum_by(place, bins.mean_pd * bins.observed.weight, len(hosts)) / observed.weight
    return interval_series(study, "points", mean_pd, map(observed.estimate, range(len(hosts))), model=model)


def perfect_calibration(points: Sequence[Series]) -> Series:
    """The diagonal, as far as these points reach."""
    top = max(value or 0 for series in points for value in (*series.x, *series.y))
    return Series(style="guide", x=[0, top], y=[0, top], label=say("Perfect calibration"))
