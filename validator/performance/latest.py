"""The latest loans, which are judged on their own so that no mean over the past hides them."""

import numpy as np

from validator.loans import Loans, Sample
from validator.portfolio import Calendar
from validator.results import say
from validator.stats.arrays import Ints
from validator.study import Study, shared

_STUB = 0.25
"""A last period with less than this share of the loans of a usual one has barely begun, and joins the one before."""
_USUAL_PERIODS = 6
"""How many periods before the last show the usual number of loans."""
_SPANS_IN_MONTHS = (3, 12)
"""The longer spans over which the latest outcomes are judged too: a quarter and a year."""
_SPANS_IN_PERIODS = (3, 12)
"""The same where the data numbers its periods. Such a span may cover at most half of them."""


@shared
def latest_period(study: Study) -> Sample | None:
    """The loans of the latest period, with an outcome or without. None unless there are earlier ones."""
    calendar = study.portfolio.calendar
    if not calendar or (start := _latest_start(calendar.codes)) == 0:
        return None
    return loans_from(study, study.everyone, start)


@shared
def latest_outcomes(study: Study) -> list[Sample]:
    """The latest loans with a known outcome, in one or more spans of time, the shortest first.

    Loans that the models were fitted on are left out. Each span leaves some earlier period out.
    """
    calendar, loans = study.portfolio.calendar, holdout_outcomes(study)
    if not (calendar and len(loans)):
        return []
    codes = calendar.codes[loans.rows]
    present, shortest = np.flatnonzero(np.bincount(codes)), _latest_start(codes)
    starts = {shortest, *(start for start in _longer_starts(calendar, present) if start < shortest)}
    first = calendar.codes[study.everyone.known.rows].min()
    return [loans_from(study, loans, start) for start in sorted(starts, reverse=True) if start > first]


@shared
def holdout_outcomes(study: Study) -> Loans:
    """The loans of all samples that have a known outcome, and that the models were not fitted on."""
    rows = [sample.known.row_numbers for sample in study.samples.values() if not sample.in_sample]
    return Loans(study.portfolio, np.concatenate([np.empty(0, np.intp), *rows]))


def loans_from(study: Study, loans: Loans, start: int) -> Sample:
    """Those of the loans that date from a period or later, as a sample that is named for its periods."""
    assert study.portfolio.calendar
    return named_by_periods(loans.where(study.portfolio.calendar.codes[loans.rows] >= start))


def named_by_periods(loans: Loans) -> Sample:
    """The loans as a sample that is named for its first and last period."""
    first, last = period_range(loans)
    assert loans.portfolio.calendar
    labels = loans.portfolio.calendar.labels
    name = labels[first] if first == last else f"{labels[first]} \N{EN DASH} {labels[last]}"
    return loans.named(name, phrase=say("the loans of {period}", period=name))


def period_range(loans: Loans) -> tuple[int, int]:
    """The calendar's codes for the first and the last period of these loans."""
    assert loans.portfolio.calendar
    codes = loans.portfolio.calendar.codes[loans.rows]
    return int(codes.min()), int(codes.max())


def period_months(calendar: Calendar) -> Ints:
    """The month in which each period starts, counted from year 0. Periods that the data numbers keep their numbers."""

    def start(label: str) -> int:
        year, _, part = label.partition("-")
        return 12 * int(year) + (3 * int(part[1:]) - 3 if part.startswith("Q") else int(part or 1) - 1)

    return np.array([*map(int if calendar.unit == "period" else start, calendar.labels)])


def _latest_start(codes: Ints) -> int:
    """The last period of these loans, or the one before if the last has barely begun."""
    sizes = np.bincount(codes)
    *earlier, last = np.flatnonzero(sizes).tolist()
    is_stub = len(earlier) > 1 and sizes[last] < _STUB * np.median(sizes[earlier[-_USUAL_PERIODS:]])
    return int(earlier[-1] if is_stub else last)


def _longer_starts(calendar: Calendar, present: Ints) -> list[int]:
    """The first of the periods that are present in each of the longer spans."""
    if calendar.unit == "period":
        return [int(present[-span]) for span in _SPANS_IN_PERIODS if 2 * span <= len(present)]
    months = period_months(calendar)[present]
    return [int(present[months > months[-1] - span][0]) for span in _SPANS_IN_MONTHS]
