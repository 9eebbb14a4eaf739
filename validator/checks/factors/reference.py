"""What the checks of factors ask of the reference sample, on which bins and regressions are fitted."""

from validator.declaration import Need
from validator.results import say
from validator.study import Study

BOTH_CLASSES = Need(
    lambda study: study.reference.rarer_outcomes,
    say("The reference sample does not hold both defaults and good loans."),
    "data.target",
)
"""The need for both defaults and good loans in the reference sample."""


def may_be_development_data(study: Study) -> bool:
    """Whether the models may have been fitted on the reference: false for one chosen from other loans."""
    return study.reference.in_sample or not study.has_reference
