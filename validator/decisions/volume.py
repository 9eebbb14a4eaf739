"""How a sum of money on the sample under review scales to a year of lending."""

import numpy as np

from validator.decisions.declines import has_declines
from validator.loans import Loans
from validator.stats.arrays import ratio
from validator.study import Study, shared

_DAYS_IN_MONTH = 365.25 / 12
_NEARLY_WHOLE = 0.15
"""By how much a span may miss a whole number of months, as months differ in length."""
_SHORTEST_SPAN = 0.9
"""The fewest months of lending from which a year is reckoned."""


def months_spanned(study: Study, loans: Loans) -> float | None:
    """How many months of lending these loans cover; None where the data does not tell."""
    calendar = study.portfolio.calendar
    if not calendar or not len(loans):
        return None
    moments = np.unique(calendar.moment[loans.rows])
    if calendar.unit == "period":
        return calendar.numbered_months and float(calendar.numbered_months * (moments[-1] - moments[0] + 1))
    if len(moments) < 2:
        return None
    # Each date stands for the time until the next, as where all loans of a month carry its first day.
    months = (moments[-1] - moments[0]) * len(moments) / (len(moments) - 1) / _DAYS_IN_MONTH
    is_whole = abs(months - round(months)) < _NEARLY_WHOLE
    return float(round(months) if is_whole else months) if months > _SHORTEST_SPAN else None


def applicants_per_year(study: Study, loans: Loans) -> float | None:
    """The weighted rows, of every sample, that a year brings: as stated, or at the pace of these loans' dates."""
    if study.spec.economics and (stated := study.spec.economics.applicants_per_year):
        return stated
    calendar = study.portfolio.calendar
    if not calendar or not (months := months_spanned(study, loans)):
        return None
    own = calendar.moment[loans.rows]
    return float(
        study.everyone.weight[(calendar.moment >= own.min()) & (calendar.moment <= own.max())].sum() * 12 / months
    )


@shared
def yearly_factor(study: Study) -> float | None:
    """What turns a sum over the sample under review into what a year of such lending earns over those loans' lives."""
    if study.is_arm:  # An arm is no year's lending, and the comparison gives that of all applicants.
        return None
    is_whole = has_declines(study) or study.portfolio.arm is not None
    covered = study.reviewed if is_whole else study.reviewed.known
    per_year = applicants_per_year(study, covered)
    return round(ratio(per_year, covered.weight.sum()), 12) if per_year and len(covered) else None
