"""A challenger's gain as a live test measures it, with an interval that stays valid at every look."""

import numpy as np

from validator.decisions.arms import Arms, change_between, live_earnings, tested_arms
from validator.decisions.evidence import money_at_stake, with_later_risk
from validator.decisions.lending import Lending, reach
from validator.decisions.pooling import decided_differently, lend_alike
from validator.decisions.scenarios import AS_STATED, Shifts
from validator.declaration import RULE
from validator.stats.estimate import Estimate
from validator.stats.sequential import always_valid
from validator.study import Study, shared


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


@shared
def swapped_change(study: Study, challenger: str) -> Lending | None:
    """The same over those whom the two rules decide differently, as the others add noise alone if treated alike."""
    if not (RULE.met(study) and lend_alike(study, challenger)):
        return None
    change, differs = whole_change(study, challenger), decided_differently(study, challenger)
    # The whole difference is shown too, so what is left of it must be no small group's.
    parts = [study.reviewed.where((reach(study, change) > 0) & side) for side in (differs, ~differs)]
    return change.among(differs) if len(parts[0]) and not any(part.are_few for part in parts) else None


def holds_few(study: Study, arms: Arms) -> bool:
    """Whether either arm has too few people with an outcome for its money to be shown."""
    booked = (
        study.reviewed.where(np.asarray(factor != 0)).known for factor in (arms.challenger_factor, arms.champion_factor)
    )
    return any(loans.are_few for loans in booked)
