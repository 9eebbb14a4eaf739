"""The initial validation: is the champion sound on its holdout, and should a challenger replace it?"""

from validator.checks import CHAPTERS
from validator.engine import Assessment, ReviewKind
from validator.results import SignOff, Summary
from validator.reviews.promotion import propose
from validator.reviews.sign_off import sign_off_page
from validator.reviews.summary import summarise

_MONEY_FIRST = ["comparison", "economics", "discrimination", "calibration", "stability"]
"""The chapters whose conclusions and charts lead the summary, in order: those on profit come first."""


def _conclude(assessment: Assessment) -> tuple[Summary, SignOff | None]:
    """The summary of an initial validation, and its sign-off page if there is a proposal on a challenger."""
    proposal = propose(assessment)
    return summarise(assessment, proposal, _MONEY_FIRST), sign_off_page(assessment, proposal) if proposal else None


INITIAL_VALIDATION = ReviewKind(CHAPTERS, _conclude)
"""The review of a champion and its challengers on their holdout, with every built-in chapter."""
