"""Whether so many loans are still open that the closed ones misstate the default rate."""

import re

import numpy as np

from validator.loans import Loans
from validator.results import Measure, Message, Unit, say
from validator.stats.arrays import Flags, weighted_mean
from validator.stats.contrasts import independent_difference
from validator.stats.proportions import group_rates
from validator.study import Concern, Study, Trial, shared

_STILL_OPEN = Concern(
    limit="open_loans",
    title=say("Many loans have no outcome yet"),
    observation=say(
        "In {sample}, {value} of the loans have no outcome yet. Those that closed first, by early default or early "
        "repayment, do not show the default rate of the book."
    ),
    action=say(
        "Do not recalibrate on the closed loans. Define default within a fixed time, count a loan that outlives "
        "it as good, and state data.horizon and data.observed_until."
    ),
)
"""The concern that only the loans which ended early have an outcome."""
_OPEN_LABEL = re.compile(r"current|open|active|performing|running|ongoing|outstanding", re.IGNORECASE)
"""A pattern for a label of the target that says that the loan is still running."""
_DECLINED_LABEL = re.compile(r"declin|reject|refus|denied|not.?taken|withdr[ae]w|cancel", re.IGNORECASE)
"""A pattern for a label of the target that says that no loan was made."""
_EVEN_SPREAD = 0.7
"""Missing outcomes are no declines if the safest quarter lacks them at least this often, relative to all loans."""
_AGE_GAP = 0.2
"""How much more often the later half of the loans must lack an outcome, for their age to be the cause."""


@shared
def open_share(study: Study) -> Measure | None:
    """The rated share of the loans under review that have no outcome, if that is because they are still open."""
    loans = _booked_among_closed(study)
    unknown = np.isnan(loans.outcome)
    if not unknown.any() or not _look_open(study, loans, unknown):
        return None
    share = weighted_mean(unknown, loans.weight)
    return study.measure("open_loans", share, Unit.PERCENT, sample=study.headline, trial=Trial(_STILL_OPEN))


def open_loans_doubt(study: Study) -> Message | None:
    """Why the default rate under review may be too high or too low, if many of the loans are still open."""
    if not ((share := open_share(study)) and share.flagged):
        return None
    return say("Many loans are still open, and the closed ones may default more or less often than the book will.")


def _booked_among_closed(study: Study) -> Loans:
    """The loans under review, less recorded declines and the cohorts in which no loan has an outcome."""
    loans, calendar = study.reviewed, study.portfolio.calendar
    known = ~np.isnan(loans.outcome)
    if known.all() or not known.any():
        return loans.known
    counted = np.ones(len(loans), bool)
    if decisions := study.portfolio.recorded_decisions.values():
        counted = known | np.all([approved[loans.rows] for approved in decisions], axis=0)
    if calendar:
        period, moment = calendar.codes[loans.rows], calendar.moment[loans.rows]
        counted &= (np.bincount(period, known) > 0)[period] & (moment <= moment[known].max())
    return loans.where(counted)


def _look_open(study: Study, loans: Loans, unknown: Flags) -> bool:
    """Whether the loans that lack an outcome seem to be running still, and not to have been declined.

    Declines spare the safest applicants. Open loans do not, and they are labelled so, or the younger, or the most.
    """
    labels = [str(label) for label in study.spec.data.unknown]
    if study.spec.data.arm and study.spec.data.observed_until and not any(map(_OPEN_LABEL.search, labels)):
        return False  # In a live test's ripe cohorts, they were declined or turned the offer down.
    if labels and all(map(_DECLINED_LABEL.search, labels)):
        return False
    share = weighted_mean(unknown, loans.weight)
    for score in study.portfolio.scores.values():
        risk = score.risk[loans.rows]
        if (
            weighted_mean(unknown, loans.weight * (risk <= np.quantile(risk, min(0.25, 1 - share))))
            < _EVEN_SPREAD * share
        ):
            return False
    return share > 0.5 or any(map(_OPEN_LABEL.search, labels)) or _rises_with_date(study, loans, unknown)


def _rises_with_date(study: Study, loans: Loans, unknown: Flags) -> bool:
    """Whether the later half of the loans clearly lacks more outcomes than the earlier."""
    if not (calendar := study.portfolio.calendar):
        return False
    moment = calendar.moment[loans.rows]
    halves = group_rates(unknown, loans.design, (moment > moment.mean()).astype(np.intp), 2)
    gap = independent_difference(halves.estimate(1), halves.estimate(0))
    return gap.between(study.tail)[0] > _AGE_GAP
