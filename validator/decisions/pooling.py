"""Whether the arms of a live test differ only in whom they approve, so that their loans can be taken together."""

import numpy as np

from validator.decisions.approvals import own_approvals, swapped
from validator.decisions.arms import (
    change_between,
    in_arm,
    is_tested_live,
    lacks_declined,
    live_earnings,
    ripe_applicants,
    tested_arms,
)
from validator.decisions.declines import without_outcome
from validator.decisions.prices import economics_of, has_own_prices, prices_of
from validator.decisions.strategy import sent_to_review
from validator.stats.arrays import Flags, weighted_mean
from validator.study import Study, shared

_MOST_UNTAKEN = 0.02
"""The share of the arms' approvals that may lack an outcome unremarked."""
_BY_CHANCE = 0.003
"""The tail probability at which the arms count as treating the applicants whom both models decide alike differently."""


def decided_differently(study: Study, challenger: str) -> Flags:
    """Which applicants under review the challenger's rule and the champion's decide, or route, differently."""
    rerouted = sent_to_review(study, challenger) != sent_to_review(study, study.spec.champion)
    return np.asarray((swapped(study, challenger) != 0) | rerouted)


@shared
def lend_alike(study: Study, challenger: str) -> bool:
    """Whether both arms charge one stated rate and, where both rules approve, book as many, as well, on like terms."""
    arms = tested_arms(study, challenger)
    if not (arms and study.spec.is_priced) or lacks_declined(study) or has_own_prices(study, challenger):
        return False
    economics = economics_of(study, study.spec.champion)
    if isinstance(economics.interest_rate, str) or economics.realised_profit:
        return False
    if not all(map(study.spec.rule_of, study.models)):
        return True
    alike = ~decided_differently(study, challenger)
    is_booked = alike & ~without_outcome(study)
    booked, prices = arms.contrast * is_booked, prices_of(study, study.spec.champion, study.reviewed)
    term = [] if study.portfolio.term_months is None else [study.portfolio.term_months[study.reviewed.rows]]
    # Measured from their means, the terms are free of the noise in how many were booked.
    terms = [
        booked * (values - weighted_mean(values, study.reviewed.weight * is_booked))
        for values in (*vars(prices).values(), np.log1p(prices.amount), *term)
        if np.ptp(values)
    ]
    earned = live_earnings(study, change_between(study, challenger, arms).among(alike))
    gaps = (arms.sum_of(parts).between(_BY_CHANCE) for parts in (booked, *terms, earned))
    return not any(low > 0 or high < 0 for low, high in gaps)


def can_pool_arms(study: Study) -> bool:
    """Whether a loan of one arm shows what it would have earned in any other. So it is with no live test."""
    tested = [name for name in study.spec.challengers if is_tested_live(study, name)]
    return not tested or (all(lend_alike(study, name) for name in tested) and not untaken_share(study))


@shared
def untaken_share(study: Study) -> float:
    """The share of those whom their arm's rule approves that have no outcome; 0 if few, or with no rule."""
    if not (all(map(study.spec.rule_of, study.models)) and ripe_applicants(study).any()):
        return 0.0
    own = np.any(
        [(own_approvals(study, model) == 1) & in_arm(study, model, study.reviewed) for model in study.models], axis=0
    )
    share = weighted_mean(without_outcome(study), study.reviewed.weight * own * ripe_applicants(study))
    return share if share > _MOST_UNTAKEN else 0.0
