"""What cannot be told in money where the declined applicants are not in the file at all."""

import numpy as np

from validator.decisions.approvals import approval_order, approval_rate, deciding_risk, deployed_approvals, swapped
from validator.decisions.booked import booking_model, stops_abruptly
from validator.decisions.declines import has_declines
from validator.performance.selection import selection
from validator.results import Message, say
from validator.study import Study, shared

_ALL_BUT_OVERRIDES = 0.98
"""The share of the file from which the champion's rule is taken to have picked it."""
_NEAR_IN_A_TAIL = 0.25
"""The least share of the loans beyond a cut-off that lie near it, where scores taper off. About a half is usual."""


def declines_are_absent(study: Study) -> bool:
    """Whether the scores show that the riskier applicants were left out of the sample under review."""
    return bool((found := selection(study)) and found.absent)


def second_cut_doubt(study: Study, model: str) -> Message | None:
    """Why the model's approval rate is not the lender's: it is a share of the approved loans, not of the applicants."""
    rule = study.spec.rule_of(model)
    if rule and rule.rate is not None and rule.rate < 1 and (declines_are_absent(study) or booking_model(study)):
        return say("The approval rate is applied to loans that were already approved, so it cuts them a second time.")
    return None


@shared
def swap_ins_are_absent(study: Study, challenger: str) -> bool:
    """Whether the champion picked the loans in the file, so that those whom only the challenger approves are unseen."""
    champion = study.spec.champion
    rule, found = study.spec.rule_of(champion), selection(study)
    if not rule or has_declines(study):
        return False
    if rule.rate is not None:
        is_picked = bool(found and found.absent and found.model == champion)
    else:
        is_picked = _ends_at_cutoff(study) and (declines_are_absent(study) or not _shows_swap_ins(study, challenger))
    if not (is_picked or stops_abruptly(study, champion)):
        return False
    # A challenger that takes loans in the champion's order, and stops within the file, has no swap-ins beyond it.
    is_same_order = np.array_equal(approval_order(study, champion).level, approval_order(study, challenger).level)
    return not (is_same_order and (swapped(study, challenger).any() or study.spec.rule_of(challenger) == rule))


def _ends_at_cutoff(study: Study) -> bool:
    """Whether the champion approves all the file but for overrides, and not just all but a tail that tapers off."""
    approved = deployed_approvals(study, study.spec.champion)
    if approval_rate(study, approved) < _ALL_BUT_OVERRIDES:
        return False
    risk = deciding_risk(study, study.spec.champion)
    beyond = risk[approved == 0]
    last = np.sort(risk[approved > 0])[-len(beyond) - 1 :]
    # Near is within the span of as many loans on the approved side.
    return not len(beyond) or bool(np.mean(abs(beyond - last[-1]) <= last[-1] - last[0]) < _NEAR_IN_A_TAIL)


def _shows_swap_ins(study: Study, challenger: str) -> bool:
    """Whether swap-ins are over a third of the swapped loans, as where a loose rule is tried on all applicants."""
    change = swapped(study, challenger)
    return approval_rate(study, np.maximum(change, 0)) > approval_rate(study, np.abs(change)) / 3
