"""Where the outcomes stop, and whether that is longer ago than the time that a default takes to be seen."""

from datetime import date

import numpy as np

from validator.loaders.roles.calendar import last_observed
from validator.performance.latest import can_tell_years, period_names, period_range
from validator.portfolio import Calendar
from validator.results import Message, Unit, say
from validator.stats.arrays import Ints
from validator.study import Concern, Study, Trial

_USUAL_WAIT_YEARS = 2
"""How long a period may wait for its outcomes where no horizon is stated."""
_MONTHS_TO_RECORD = 3
"""How long after a stated horizon the outcomes may take to reach the data."""
_OVERDUE = Concern(
    limit="overdue_outcomes",
    title=say("The outcomes are out of date: they stop in {last}"),
    observation=say(
        "Outcomes stop in {last}, though the loans run to {end}. That is longer than a default takes to be seen, so "
        "nothing here shows how the models rank or are calibrated today."
    ),
    action=say(
        "Add the outcomes from {next} on, and repeat the validation. If a default takes that long to be seen, say so "
        "with data.horizon and data.observed_until."
    ),
)
"""The concern that periods which should have outcomes by now have none."""


def outcomes_end(study: Study) -> Message | None:
    """A warning of where the outcomes stop, if later periods have none. It states and rates how many are overdue."""
    calendar, known = study.portfolio.calendar, study.everyone.known
    if not (calendar and len(known)) or (last := period_range(known)[1]) == len(calendar.labels) - 1:
        return None
    names = period_names(calendar)
    details = {"last": names[last], "next": names[last + 1], "end": names[-1]}
    warning = say("Outcomes stop in {last}, though the loans run to {end}. No test of outcomes covers the later loans.")
    if (wait := _longest_wait(study, calendar)) is not None:
        periods = float((_ages(study, calendar)[last + 1 :] >= wait).sum())
        overdue = study.measure(_OVERDUE.limit, periods, Unit.COUNT, trial=Trial(_OVERDUE, details=details))
        if overdue.finding:
            return overdue.finding.observation
    # The check of maturity names the cohorts that a stated horizon leaves out.
    immature = study.portfolio.immature
    return None if immature and immature.first_period == last + 1 else warning.given(**details)


def _longest_wait(study: Study, calendar: Calendar) -> int | None:
    """The age, in months or numbered periods, at which a period's outcomes are overdue; None if that is unknown."""
    horizon, is_numbered = study.spec.data.horizon, calendar.unit == "period"
    if horizon is not None:
        return horizon + (1 if is_numbered else _MONTHS_TO_RECORD)
    return _USUAL_WAIT_YEARS * (1 if is_numbered else 12) if can_tell_years(study) else None


def _ages(study: Study, calendar: Calendar) -> Ints:
    """The age of each period's last loan, in months or numbered periods, when the loans or their observation end."""
    last = np.full(len(calendar.labels), calendar.moment.min(), np.int64)
    np.maximum.at(last, calendar.codes, calendar.moment)
    until = last_observed(study.spec.data, calendar)
    if calendar.unit != "period":
        last = last.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    if isinstance(until, date):
        until = 12 * (until.year - 1970) + until.month - 1
    return np.asarray((last[-1] if until is None else max(last[-1], until)) - last)
