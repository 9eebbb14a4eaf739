"""The latest loans, which are judged on their own so that no mean over the past hides them."""

from validator.loans import Loans, Sample
from validator.results import say
from validator.study import Study, shared


@shared
def latest_period(study: Study) -> Sample | None:
    """The loans of the latest period, with an outcome or without. None unless there are earlier ones."""
    return _latest(study, study.everyone)


@shared
def latest_outcomes(study: Study) -> list[Sample]:
    """The latest loans with a known outcome, in one or more spans of time, the shortest first."""
    return [latest] if (latest := _latest(study, study.everyone.known)) else []


def _latest(study: Study, loans: Loans) -> Sample | None:
    calendar = study.portfolio.calendar
    if not (calendar and len(loans)):
        return None
    codes = calendar.codes[loans.rows]
    if codes.min() == codes.max():
        return None
    label = calendar.labels[codes.max()]
    return loans.where(codes == codes.max()).named(label, phrase=say("the loans of {period}", period=label))
