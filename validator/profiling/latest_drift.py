"""How far a column has moved in the latest period, and whether that is a jump, a season or a slow drift."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from validator.loans import Sample
from validator.performance.latest import latest_period, loans_between, period_months, period_range
from validator.profiling.drift import Drift
from validator.stats.divergence import Distance, Histogram, divergence, divergences, pooled
from validator.study import Study, shared

_RECENT_STEPS = 3
"""The most steps from period to period in which a jump counts as recent."""
_LARGE_STEP = 0.2
"""The least PSI, net of noise, from one period to the next that counts as a jump."""
_STANDS_OUT = 3.0
"""How many times larger than another a PSI must be to stand out from it."""


@dataclass(frozen=True)
class LatestShift:
    """The shift of a column in the latest period."""

    drift: Drift
    baseline: Sample
    """The loans that it is compared with."""
    counts: Histogram
    """The column's distribution among those."""
    psi: Distance

    def of_periods(self, first: int, last: int) -> Distance:
        """The PSI of some other periods against the same loans."""
        return divergence(self.counts, pooled(self.drift.periods[first : last + 1])).distance

    @property
    def is_sudden(self) -> bool:
        """Whether it made a large recent step, which stands out from all the steps before."""
        steps = self.steps
        recent = min(_RECENT_STEPS, max(len(steps) // 3, 1))
        return len(steps) > recent and max(steps[-recent:]) > max(_STANDS_OUT * max(steps[:-recent]), _LARGE_STEP)

    @property
    def has_break(self) -> bool:
        """Whether it made a large step at any time, which stands out. A break within a period makes two steps."""
        steps = sorted(self.steps, reverse=True)
        return self.is_sudden or (len(steps) > 2 and steps[0] > max(_STANDS_OUT * steps[2], _LARGE_STEP))

    @property
    def steps(self) -> list[float]:
        """The PSI from each period to the next, net of noise."""
        return [max(step.psi.value - step.psi.noise_level, 0) for step in self.drift.from_previous]


def latest_shift(study: Study, drift: Drift) -> LatestShift | None:
    """The column's shift from the nearest of the baselines; None without earlier periods."""
    if not (found := _latest_range(study)):
        return None
    start = found[0]
    latest, spans = pooled(drift.periods[start:]), _baseline_periods(study)
    reference = drift.histograms[study.reference.name]
    counts = [pooled(drift.periods[span[0] : span[1] + 1]) if span else reference for span in spans]
    psis = [found.distance for found in divergences([(baseline, latest) for baseline in counts])]
    # The least of several PSIs is low by chance, so a part stands in for the whole only if it is much nearer.
    nearest = int(np.argmin([psis[0].value / _STANDS_OUT, *(psi.value for psi in psis[1:])]))
    shift = LatestShift(drift, _baseline(study, spans[nearest]), counts[nearest], psis[nearest])
    return _jump_back(study, shift, latest, start) or _seasonal(study, shift, latest) or shift


def _jump_back(study: Study, shift: LatestShift, latest: Histogram, start: int) -> LatestShift | None:
    """The shift from the period before, if the column drifted slowly and has now jumped back towards its baseline."""
    *earlier, last = shift.steps[:start]
    if len(earlier) < _RECENT_STEPS or last <= max(_STANDS_OUT * max(earlier), _LARGE_STEP, shift.psi.value):
        return None
    counts = shift.drift.periods[start - 1]
    return LatestShift(
        shift.drift, _baseline(study, (start - 1, start - 1)), counts, divergence(counts, latest).distance
    )


def _seasonal(study: Study, shift: LatestShift, latest: Histogram) -> LatestShift | None:
    """The shift from a year before, if the column was as it is now then, and went back in between."""
    year_ago, small = _a_year_ago(study), (shift.psi.value - shift.psi.noise_level) / _STANDS_OUT
    if year_ago is None or not small > 0:
        return None
    counts = pooled(shift.drift.periods[year_ago[0] : year_ago[1] + 1])
    psi = divergence(counts, latest).distance
    if psi.value - psi.noise_level >= small:
        return None
    between = divergences([(shift.counts, period) for period in shift.drift.periods[year_ago[1] + 1 : -1]])
    went_back = any(found.distance.value - found.distance.noise_level < small for found in between)
    return LatestShift(shift.drift, _baseline(study, year_ago), counts, psi) if went_back else None


@shared
def _latest_range(study: Study) -> tuple[int, int] | None:
    """The codes of the latest period, and of any stub that joins it."""
    return period_range(latest) if (latest := latest_period(study)) else None


@shared
def _baseline_periods(study: Study) -> list[tuple[int, int] | None]:
    """What the latest period is compared with: None for a reference that ends before it, or else ranges of periods.

    Those are the first two thirds of the earlier periods, whole and in parts, so that no old change counts today.
    """
    found = _latest_range(study)
    assert found
    start = found[0]
    if study.has_reference and period_range(study.populations[study.reference.name])[1] < start:
        return [None]
    edges = sorted({start * sixth // 6 for sixth in range(5)} | {max(start * 2 // 3, 1)})
    return [*dict.fromkeys([(0, edges[-1] - 1), *((first, end - 1) for first, end in pairwise(edges))])]


@shared
def _baseline(study: Study, periods: tuple[int, int] | None) -> Sample:
    """The loans of a range of periods, or with None the reference."""
    return loans_between(study.everyone, *periods) if periods else study.populations[study.reference.name]


@shared
def _a_year_ago(study: Study) -> tuple[int, int] | None:
    """The codes of the periods twelve months, or twelve numbered periods, before the latest, if there are such."""
    calendar, found = study.portfolio.calendar, _latest_range(study)
    assert calendar
    assert found
    months = period_months(calendar)
    places = np.flatnonzero(np.isin(months, months[found[0] :] - 12))
    return (int(places[0]), int(places[-1])) if len(places) and places[-1] < found[0] else None
