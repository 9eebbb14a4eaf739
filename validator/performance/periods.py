"""The loans period by period, and whether the latest ones have had time to default."""

from dataclasses import dataclass, replace

import numpy as np

from validator.loans import Loans, Sample
from validator.performance.latest import loans_between
from validator.performance.open_loans import open_loans_doubt
from validator.results import Measure, Message, Unit, Value, percent, say
from validator.stats.arrays import Floats, ratio, sum_by, weighted_mean
from validator.stats.estimate import Estimate, normal_estimate
from validator.stats.proportions import GroupRates, group_rates
from validator.stats.tail_off import TailOff, tail_off
from validator.study import Concern, Study, Trial, shared

FEWEST_COHORTS = 4
"""The fewest cohorts in which a late fall in the default rate can be tested."""
_PERIOD_MONTHS = {"month": 1, "quarter": 3, "year": 12}
"""The length in months of each kind of period that dates are grouped into."""
_LONGEST_HORIZON = 24
"""The most months that a default is usually counted over. A fall too slow for that is not put down to young loans."""
_DEEPEST_RECOVERY = 2 / 3
"""The largest fall in the default rate that better times are taken to explain, unless it has levelled off."""

_IMMATURE = Concern(
    limit="cohort_fall",
    title=say("Recent outcomes are probably immature"),
    observation=say(
        "The default rate falls cohort by cohort, from {earlier} before {start} to {last} in {end}, while the mean PD "
        "does not fall with it. These loans have probably not had time to default, so they understate the default "
        "rate and overstate profit."
    ),
    action=say(
        "Do not recalibrate on these outcomes. Repeat the validation when the cohorts from {start} on have been "
        "observed for the full horizon, or leave them out. If they have been, say so with data.horizon and "
        "data.observed_until."
    ),
)
"""The concern that the latest loans have not had time to default."""


@shared
def periods(study: Study) -> list[Loans]:
    """The loans of each period, earliest first; empty without dates."""
    calendar = study.portfolio.calendar
    return study.everyone.split(calendar.codes, len(calendar.labels)) if calendar else []


@dataclass(frozen=True)
class Cohorts:
    """The default rate and mean PDs of each period that holds loans with a known outcome."""

    labels: list[str]
    observed: GroupRates
    """Each period's loans, defaults and default rate."""
    mean_pd: dict[str, Floats]


@shared
def cohorts(study: Study) -> Cohorts:
    """The cohorts of all the samples together."""
    calendar, known = study.portfolio.calendar, study.everyone.known
    assert calendar
    present, cohort = np.unique(calendar.codes[known.rows], return_inverse=True)
    observed = group_rates(known.outcome, known.design, cohort, len(present))
    mean_pd = {
        model: sum_by(cohort, known.design.weight * study.pd(model)[known.rows], len(present)) / observed.weight
        for model in study.models_with_pd
    }
    return Cohorts([calendar.labels[code] for code in present], observed, mean_pd)


@dataclass(frozen=True)
class Maturity:
    """The test of whether default rates fall away in the latest cohorts."""

    fall: Measure
    """The rated share by which the last cohort defaults less than the earlier ones lead one to expect."""
    start: str
    """The label of the cohort in which the default rate starts to fall."""
    sudden: bool
    """Whether there is a clear fall in one step, which immaturity does not explain."""
    recovery: bool
    """Whether there is a slide that is put down to better times, and so is not rated."""


@shared
def maturity(study: Study) -> Maturity | None:
    """Test the latest cohorts for immature outcomes; None where there are too few cohorts to tell."""
    if not study.portfolio.calendar or len((by_period := cohorts(study)).labels) < FEWEST_COHORTS:
        return None
    observed, labels = by_period.observed, by_period.labels
    overall = weighted_mean(observed.rate, observed.weight)
    if not 0 < overall < 1:
        return None
    # Only the shape of the PDs is used, so a model that is off by a constant factor does not disturb the test.
    shape = np.maximum(next(iter(by_period.mean_pd.values()), np.ones(len(labels))), 1e-9)
    expected = np.minimum(shape * overall / weighted_mean(shape, observed.weight), 0.99)
    relative_rates = observed.rate / expected
    slide = tail_off(relative_rates, (1 - expected) / expected / observed.effective)
    earlier = weighted_mean(observed.rate[: slide.start], observed.weight[: slide.start])
    details: dict[str, Value] = {
        "earlier": percent(earlier),
        "last": percent(observed.rate[-1]),
        "start": labels[slide.start],
        "end": labels[-1],
    }
    # A fall in one step, or one that comes only from rising PDs, is a matter for calibration.
    sliding = not slide.sudden and observed.rate[-1] < earlier
    trial = Trial(_IMMATURE, study.everyone.defaults, family=len(labels) - 1, details=details)
    fall = study.measure("cohort_fall", slide.fall if sliding else 0.0, Unit.PERCENT, trial=trial)
    own_fall = study.measure("own_fall", _own_fall(observed, slide.start), Unit.PERCENT, trial=replace(trial, null=0))
    recovery = fall.rating != "green" and _is_recovery(study, slide, relative_rates)
    if recovery or (fall.flagged and not own_fall.flagged):
        fall = study.measure("cohort_fall", slide.fall if sliding else 0.0, Unit.PERCENT)
    is_clear = slide.fall.between(study.tail / len(labels))[0] > 0
    return Maturity(fall, labels[slide.start], slide.sudden and is_clear, recovery and sliding and is_clear)


def _own_fall(observed: GroupRates, start: int) -> Estimate:
    """The share by which the later half of a slide defaults less than the cohorts before it, whatever the PDs do."""
    sides = slice(start), slice((start + len(observed.rate)) // 2, None)
    earlier, late = (weighted_mean(observed.rate[side], observed.weight[side]) for side in sides)
    error = np.sqrt(ratio(1 - earlier, earlier) * sum(1 / observed.effective[side].sum() for side in sides))
    return normal_estimate(1 - ratio(late, earlier), error)


def _is_recovery(study: Study, slide: TailOff, relative_rates: Floats) -> bool:
    """Whether a slide is no sign of young loans: the horizon rules that out, or it is a swing like a credit cycle's."""
    if study.spec.data.observed_until is not None:
        return True
    assert study.portfolio.calendar
    length = _PERIOD_MONTHS.get(study.portfolio.calendar.unit, 0)
    months = (len(relative_rates) - slide.start) * length
    if slide.fall.value >= _DEEPEST_RECOVERY:
        return months > _PERIOD_MONTHS["year"] and _levels_off(relative_rates, length)
    # Young loans lose defaults at a pace that would reach none at all within one horizon.
    return months > _LONGEST_HORIZON * slide.fall.value or slide.seen_before


def _levels_off(rates: Floats, period_months: int) -> bool:
    """Whether the last quarter keeps half the rate of three quarters earlier. Young loans fall fastest at the end."""
    quarter, back = max(3 // period_months, 1), max(9 // period_months, 1)
    return bool(2 * rates[-quarter:].sum() >= rates[-quarter - back : -back].sum() > 0)


def immaturity_doubt(study: Study) -> Message | None:
    """The doubt that immature outcomes cast on the sample under review, if any.

    They understate the default rate, unless it is `open_loans_doubt`, which can go either way.
    """
    if still_open := open_loans_doubt(study):
        return still_open
    tested, calendar = maturity(study), study.portfolio.calendar
    if not (tested and tested.fall.flagged and calendar):
        return None
    if calendar.codes[study.reviewed.known.rows].max(initial=-1) < calendar.labels.index(tested.start):
        return None
    return say("The outcomes from {start} on are probably immature.", start=tested.start)


def mature_cohorts(study: Study) -> Sample | None:
    """The loans under review from before the cohorts that are probably immature, where there are both kinds."""
    if open_loans_doubt(study) or not immaturity_doubt(study):
        return None
    tested, calendar = maturity(study), study.portfolio.calendar
    assert tested
    assert calendar
    start = calendar.labels.index(tested.start)
    has_earlier = calendar.codes[study.reviewed.known.rows].min() < start
    return loans_between(study.reviewed, 0, start - 1) if has_earlier else None
