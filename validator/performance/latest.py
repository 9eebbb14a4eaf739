"""The latest loans, which are judged on their own so that no mean over the past hides them."""

import math

import numpy as np

from validator.loans import Loans, Sample
from validator.portfolio import Calendar
from validator.results import Item, Message, say
from validator.stats.arrays import Flags, Ints, weighted_mean
from validator.study import Study, shared

_STUB = 0.25
"""A last period with less than this share of the loans of a usual one has barely begun, and joins the one before."""
_USUAL_PERIODS = 6
"""How many periods before the last show the usual number of loans."""
_SPANS_IN_MONTHS = (3, 12)
"""The longer spans over which the latest outcomes are judged too: a quarter and a year."""
_SPANS_IN_PERIODS = (3, 12)
"""The same where the data numbers its periods. Such a span may cover at most half of them."""
_FEWEST_OUTCOMES = 0.85
"""The least share of a span's loans that must have an outcome, relative to earlier loans, for a miss in it to count."""


@shared
def latest_period(study: Study) -> Sample | None:
    """The loans of the latest period, with an outcome or without. None unless there are earlier ones."""
    calendar = study.portfolio.calendar
    if not calendar or (start := _latest_start(calendar.codes)) == 0:
        return None
    return loans_between(study.everyone, start)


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
    return [loans_between(loans, start) for start in sorted(starts, reverse=True) if start > first]


@shared
def latest_reviewed(study: Study) -> list[Sample]:
    """The loans under review in each span of the latest outcomes that is only a part of them, the shortest first."""
    known = study.reviewed.known
    if not (len(known) and (spans := latest_outcomes(study))):
        return []
    first, last = period_range(known)
    parts = (loans_between(known, start) for span in spans if first < (start := period_range(span)[0]) <= last)
    return list({part.name: part for part in parts}.values())


@shared
def missing_outcomes_doubt(study: Study, span: Sample) -> Message | None:
    """Why a span may not show its default rate: even its safer loans lack outcomes far more often than earlier ones."""
    everyone, (first, last) = study.everyone, period_range(span)
    if everyone.known is everyone:
        return None
    assert study.portfolio.calendar
    risk, period = study.portfolio.scores[study.spec.champion].risk, study.portfolio.calendar.codes
    is_safe, is_known = risk <= np.median(risk[span.rows]), ~np.isnan(everyone.outcome)
    latest_share, earlier_share = (
        weighted_mean(is_known, everyone.weight * (is_safe & chosen))
        for chosen in ((period >= first) & (period <= last), period < first)
    )
    doubt = say("Many of these loans have no outcome yet, and those that ended early are not typical.")
    return doubt if latest_share < _FEWEST_OUTCOMES * earlier_share else None


def may_show_latest_part(study: Study, span: Sample, members: Flags) -> bool:
    """Whether a group's loans in a span may be shown, beside the span's own figures and the whole group's."""
    known = study.reviewed.known
    is_latest = np.isin(known.row_numbers, span.row_numbers, kind="table")
    inside = members[known.rows]
    parts = inside & is_latest, inside & ~is_latest, ~inside & is_latest
    return not any(known.where(part).are_few for part in parts)


def holdout_outcomes(study: Study) -> Loans:
    """The loans of all samples that have a known outcome, and that the models were not fitted on."""
    return _holdouts(study).known


@shared
def with_declined(study: Study, span: Sample) -> Sample:
    """A span of the latest outcomes together with its periods' loans that have none, which show the selection."""
    holdouts = _holdouts(study)
    return span if holdouts.known is holdouts else _holdouts_between(study, *period_range(span))


@shared
def outcomes_before(study: Study, span: Sample) -> Sample | None:
    """The loans outside training that a span of the latest outcomes is compared with, if there are any.

    They are the first two thirds of the periods, or all the development period if that is longer. The span's
    neighbours are left out, as they may have failed too.
    """
    assert study.portfolio.calendar
    present = np.flatnonzero(np.bincount(study.portfolio.calendar.codes[holdout_outcomes(study).rows]))
    start = period_range(span)[0]
    if start <= present[0]:
        return None
    development = (loans.known for loans in study.samples.values() if loans.is_random_split and len(loans.known))
    ends = [end for loans in development if (end := period_range(loans)[1]) < start]
    last = min(max([int(present[2 * len(present) // 3 - 1]), *ends]), start - 1)
    return _holdouts_between(study, int(present[0]), last)


def period_item(span: Sample) -> Item | str:
    """What `results.json` calls a span of the latest loans: a period, where it is a single one."""
    first, last = period_range(span)
    return Item.period(span.name) if first == last else span.name


@shared
def _holdouts(study: Study) -> Loans:
    """The loans of all samples that the models were not fitted on."""
    rows = [sample.row_numbers for sample in study.samples.values() if not sample.in_sample]
    return Loans(study.portfolio, np.concatenate([np.empty(0, np.intp), *rows]))


@shared
def _holdouts_between(study: Study, first: int, last: int) -> Sample:
    """The loans outside training from one period to another."""
    return loans_between(_holdouts(study), first, last)


def loans_between(loans: Loans, first: int, last: float = math.inf) -> Sample:
    """Those of the loans that date from one period to another, as a sample that is named for its periods."""
    calendar = loans.portfolio.calendar
    assert calendar
    codes = calendar.codes[loans.rows]
    chosen = loans.where((codes >= first) & (codes <= last))
    name = " \N{EN DASH} ".join(dict.fromkeys(period_names(calendar)[code] for code in period_range(chosen)))
    return chosen.named(name, phrase=say("the loans of {period}", period=name))


def period_names(calendar: Calendar) -> tuple[str, ...]:
    """What a sentence calls each period: its label, or just its year where the periods are yearly snapshots."""
    parts = [label.partition("-") for label in calendar.labels]
    is_yearly = calendar.unit != "period" and len(parts) > 1 and len({part for *_, part in parts}) == 1
    return tuple(year for year, *_ in parts) if is_yearly else calendar.labels


def period_range(loans: Loans) -> tuple[int, int]:
    """The calendar's codes for the first and the last period of these loans."""
    assert loans.portfolio.calendar
    codes = loans.portfolio.calendar.codes[loans.rows]
    return int(codes.min()), int(codes.max())


def period_months(calendar: Calendar) -> Ints:
    """The month in which each period starts, counted from year 0. Periods that the data numbers keep their numbers."""

    def start(label: str) -> int:
        year, part = label[:4], label[4:].removeprefix("-")
        return 12 * int(year) + (3 * int(part[1:]) - 3 if part.startswith("Q") else int(part or 1) - 1)

    return np.array([*map(int if calendar.unit == "period" else start, calendar.labels)])


def can_tell_years(study: Study) -> bool:
    """Whether the calendar shows what a year is. Periods that the data numbers may be of any length."""
    calendar = study.portfolio.calendar
    assert calendar
    if calendar.unit != "period" or study.spec.stability.frequency == "year":
        return True
    return 1900 < int(calendar.labels[0]) <= int(calendar.labels[-1]) < 2200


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
