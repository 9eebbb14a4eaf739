"""Misses of the PDs that the latest loans are shown not to share, and that are therefore history."""

import math
from collections.abc import Callable

import numpy as np

from validator.checks.calibration.allowances import for_capital
from validator.checks.presenting import sentences, value_of
from validator.loans import Loans, Sample
from validator.performance.latest import loans_between, period_months, period_range
from validator.results import FindingText, Measure, Message, say
from validator.study import Study, shared

_STRETCHES = (1 / 3, 1 / 2, 2 / 3)
"""The shares of the periods that make up the latest stretches. A longer one has more defaults to show it right."""
_FEWEST_NUMBERED_PERIODS = 2
"""The shortest stretch where the data numbers its periods, whose length is then unknown."""
_TITLE = say("The PDs missed the default rates in the past")
"""The title of a finding that is history."""
_RECORD = say("Record what caused the miss, and why it cannot recur. It is no reason to change today's PDs.")
"""The action on a miss that is history."""
_STILL_COUNTS = say("It still counts, as PDs for capital are averages over all the years.")
"""Why a miss that has ended keeps its rating for capital."""
_REVIEW_PAST = say(
    "Find what ended the miss. Unless a change to the model did, raise the PDs concerned to their long-run average."
)
"""The action on a miss of PDs for capital that has ended."""


@shared
def latest_stretches(study: Study) -> list[Sample]:
    """The later parts of the sample under review, shortest first. With dates, each covers a year or more."""
    calendar, known = study.portfolio.calendar, study.reviewed.known
    if not calendar:
        return []
    present = np.flatnonzero(np.bincount(calendar.codes[known.rows]))
    months, fewest = period_months(calendar)[present], _FEWEST_NUMBERED_PERIODS
    if calendar.unit != "period" and len(present):
        fewest = int((months > months[-1] - 12).sum())
    lengths = sorted({max(fewest, math.ceil(share * len(present))) for share in _STRETCHES})
    return [loans_between(known, int(present[-length])) for length in lengths if length < len(present)]


def before_stretch(study: Study, stretch: Sample) -> Sample:
    """The loans under review with a known outcome that date from before one of the latest stretches."""
    return loans_between(study.reviewed.known, 0, period_range(stretch)[0] - 1)


def right_since(study: Study, miss: Measure, rate: Callable[[Loans], list[Measure]]) -> Sample | None:
    """The latest stretch that is shown to be green, and clearly better than a flagged measure, if there is one.

    `rate` rates some loans: first on the measure itself, and then on any other that must be green too. It gives
    none if there is nothing to rate. There is no such stretch for capital, where the bad years belong in the average.
    """
    for stretch in latest_stretches(study) if miss.flagged and not for_capital(study) else []:
        if not (measures := rate(stretch)) or any(measure.flagged for measure in measures):
            break
        recent = measures[0]
        is_green = all(measure.rating == "green" for measure in measures)
        # A steady miss near the limit is green on some stretch by chance.
        if is_green and not (recent.low or 0) <= value_of(miss) <= (recent.high or 0):
            return stretch
    return None


def past_in_words(stretch: Sample | None) -> Message | None:
    """A sentence that a miss ended before this stretch, if there is one."""
    wording = say("That miss lies in the past: the latest loans ({period}) do not show it.")
    return None if stretch is None else wording.given(period=stretch.name)


def ended_in_words(study: Study, stretch: Sample | None) -> Message | None:
    """A sentence that dates a miss to the periods before this stretch, if there is one."""
    if stretch is None:
        return None
    wording = say("That miss arose within {earlier}: the latest loans ({period}) do not show it.")
    return wording.given(earlier=before_stretch(study, stretch).name, period=stretch.name)


def as_history(study: Study, miss: Measure, past: Message | None) -> Measure:
    """The measure, worded as history if `past` says that it is, and then amber unless the bank set its limit."""
    if past is None or miss.finding is None:
        return miss
    text = FindingText(title=_TITLE, observation=sentences(miss.finding.observation, past), action=_RECORD)
    rating = miss.rating if miss.limit and study.bank_sets(miss.limit) else "amber"
    return miss.model_copy(update={"rating": rating, "finding": text})


def as_dated(miss: Measure, past: Message | None) -> Measure:
    """A miss of PDs for capital, put in the past tense if `past` says that it has ended. It keeps its rating."""
    if past is None or miss.finding is None:
        return miss
    observation = sentences(miss.finding.observation, past, _STILL_COUNTS)
    return miss.model_copy(update={"finding": FindingText(title=_TITLE, observation=observation, action=_REVIEW_PAST)})


def is_history(miss: Measure) -> bool:
    """Whether the measure's finding is worded as history."""
    return miss.finding is not None and miss.finding.action == _RECORD
