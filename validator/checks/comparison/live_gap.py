"""A challenger's gain as a live test measures it, with an interval that stays valid at every look."""

import numpy as np

from validator.decisions.approvals import swapped
from validator.decisions.arms import Arms, change_between, lacks_declined, live_earnings, tested_arms
from validator.decisions.declines import without_outcome
from validator.decisions.evidence import money_at_stake, with_later_risk
from validator.decisions.lending import Lending, reach
from validator.decisions.prices import economics_of, has_own_prices
from validator.decisions.scenarios import AS_STATED, Shifts
from validator.decisions.strategy import sent_to_review
from validator.declaration import RULE
from validator.stats.arrays import Flags
from validator.stats.estimate import Estimate
from validator.stats.sequential import always_valid
from validator.study import Study, shared

_BY_CHANCE = 0.005
"""The tail probability at which the arms count as treating the applicants whom both models decide alike differently."""


def arms_of(study: Study, challenger: str) -> Arms:
    """The arms of a challenger that was tested live."""
    arms = tested_arms(study, challenger)
    assert arms
    return arms


def single_look(study: Study, arms: Arms, lending: Lending, shifts: Shifts = AS_STATED) -> Estimate:
    """What an arm earned, or one less another, with an interval for one look that holds on few defaults too."""
    return money_at_stake(study, lending).widen(arms.sum_of(live_earnings(study, lending, shifts)))


def at_every_look(study: Study, arms: Arms, change: Lending, shifts: Shifts = AS_STATED) -> Estimate:
    """The difference between the arms, with an interval that holds however often the test is looked at."""
    return with_later_risk(study, change, always_valid(single_look(study, arms, change, shifts), arms.size))


@shared
def whole_change(study: Study, challenger: str) -> Lending:
    """The lending of the challenger's arm less that of the champion's, over all applicants."""
    return change_between(study, challenger, arms_of(study, challenger))


def decided_differently(study: Study, challenger: str) -> Flags:
    """Which applicants under review the challenger's rule and the champion's decide, or route, differently."""
    rerouted = sent_to_review(study, challenger) != sent_to_review(study, study.spec.champion)
    return np.asarray((swapped(study, challenger) != 0) | rerouted)


@shared
def swapped_change(study: Study, challenger: str) -> Lending | None:
    """The same over those whom the two rules decide differently, as the others add noise alone.

    None where prices may differ between the arms, or where the arms did treat the others differently.
    """
    champion, arms = study.spec.champion, arms_of(study, challenger)
    if not (RULE.met(study) and study.spec.is_priced) or lacks_declined(study) or has_own_prices(study, challenger):
        return None
    if isinstance(economics_of(study, champion).interest_rate, str) or economics_of(study, champion).realised_profit:
        return None
    differs = decided_differently(study, challenger)
    change, booked = whole_change(study, challenger), arms.contrast * ~differs * ~without_outcome(study)
    amount = 1 if study.portfolio.amount is None else study.portfolio.amount[study.reviewed.rows]
    gaps = (
        arms.sum_of(parts).between(_BY_CHANCE)
        for parts in (booked, booked * amount, live_earnings(study, change.among(~differs)))
    )
    if any(low > 0 or high < 0 for low, high in gaps) or not reach(study, change.among(differs)).any():
        return None
    # The whole difference is shown too, so what is left of it must be no small group's.
    parts = (study.reviewed.where((reach(study, change) > 0) & side) for side in (differs, ~differs))
    return None if any(part.are_few for part in parts) else change.among(differs)


def holds_few(study: Study, arms: Arms) -> bool:
    """Whether either arm has too few people with an outcome for its money to be shown."""
    booked = (
        study.reviewed.where(np.asarray(factor != 0)).known for factor in (arms.challenger_factor, arms.champion_factor)
    )
    return any(loans.are_few for loans in booked)
