"""Trouble in a model's ranking that has ended, and so is no longer red."""

from collections.abc import Callable
from dataclasses import replace

from validator.loans import Sample
from validator.performance.gini_change import gini_of
from validator.performance.latest import latest_outcomes, period_range
from validator.results import Measure, Message, say
from validator.study import Study, Trial

_CLEARLY = 0.01
"""The chance with which the latest loans' Gini is taken to be above that of the longer span when it is not."""
_PAST = say("The model ranked worse in the past")
"""The title of a finding on a ranking that has recovered since."""
_EXPLAIN = say("It has recovered on {recent}. Record what went wrong before, and what keeps it from recurring.")
"""The action that such a finding recommends."""


def recovered_on(study: Study, model: str, loans: Sample, rate: Callable[[Sample], Measure]) -> Sample | None:
    """The latest of these loans, if they are free of a fault that the whole shows. `rate` tests a span for it."""
    if not (study.portfolio.calendar and len(loans.known)):
        return None
    first, last = period_range(loans.known)
    spans = [span for span in latest_outcomes(study) if first < period_range(span)[0] <= last]
    for span in spans:
        if (measure := rate(span)).flagged:
            return None
        is_better = gini_of(study, model, span).between(_CLEARLY)[0] > gini_of(study, model, loans).value
        if measure.rating == "green" or (is_better and span.rarer_outcomes >= study.rating_rule.min_defaults):
            return span
    return None


def as_history(trial: Trial, recent: Sample) -> Trial:
    """The trial for a fault that the `recent` loans no longer show."""
    concern = replace(trial.concern, title=_PAST, action=_EXPLAIN)
    return replace(trial, concern=concern, symptom=True, details={**trial.details, "recent": recent.phrase})


def is_history(measure: Measure) -> bool:
    """Whether the measure's finding is on a fault that has ended."""
    return bool(measure.finding and measure.finding.title == _PAST)


def history_remark(measure: Measure) -> Message | None:
    """A sentence that the measure's fault has ended, if it has."""
    wording = say("That is past: {model} has recovered on the latest loans.", model=measure.model or "")
    return wording if is_history(measure) else None
