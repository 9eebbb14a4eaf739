"""Reject inference again, where whatever chose between applicants of like score knew something of their risk."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri

from validator.decisions.approvals import approval_order, approve_safest
from validator.decisions.declines import outcomes_stop, without_outcome
from validator.decisions.default_fit import CLEAR_EFFECT, linear_risk
from validator.decisions.inference import RejectInference, reject_inference
from validator.decisions.strategy import cutoff_order, eligible, reviews_show_in_outcomes, sent_to_review
from validator.stats.arrays import Floats, divide, sum_by, weighted_mean
from validator.stats.logit import solve_logit
from validator.study import Study, shared

_UNSEEN_EFFECT = math.log(2) / 1.6
"""The log-odds for a standard deviation of unseen risk that give a declined loan twice the odds of a like approved one.

Where half of like applicants are declined, the two halves lie 1.6 standard deviations apart.
"""
_SURELY = 2.0
"""The standard errors by which the effect may exceed its estimate."""
_MOST_OFF_SCORE = 0.01
"""The share of recorded decisions that may depart from bands of the score, and still count as taken by it."""
_SELECTION_BANDS = 25
"""The number of bands of the champion's score in which the share of applicants with an outcome is read."""


@shared
def with_unseen_risk(study: Study) -> RejectInference:
    """The inference under Heckman's correction, whose effect is assumed unless the outcomes show a greater one.

    The effect is doubled where people took the champion's decisions. It changes nothing where a cut-off alone decided.
    """
    inference, loans, known = reject_inference(study), study.reviewed.known, ~without_outcome(study)
    assert inference
    assumed = 2 * _UNSEEN_EFFECT if _people_decided(study) else min(_UNSEEN_EFFECT, _most_effect_of_reviews(study))
    offset = max(assumed, shown_effect(study)) * _expected_unseen_risk(study)
    terms, start = inference.fit.terms, inference.fit.coefficients
    fit = solve_logit(terms[:, known], loans.outcome, loans.design.weight, start, offset[known])
    return replace(inference, pd=expit(fit.coefficients @ terms[:, ~known] + offset[~known]))


def _people_decided(study: Study) -> bool:
    """Whether the champion's rule is recorded decisions that no bands of its score would have given."""
    champion, loans = study.spec.champion, study.reviewed
    if champion not in study.portfolio.recorded_decisions:
        return False
    reviewed = sent_to_review(study, champion)
    approved = study.portfolio.recorded_decisions[champion][loans.rows] & eligible(study, champion) & ~reviewed
    for passed in (approved, approved | reviewed):
        by_score = approve_safest(study, champion, cutoff_order(study, champion), weighted_mean(passed, loans.weight))
        if weighted_mean(np.abs(passed - by_score), loans.weight) > _MOST_OFF_SCORE:
            return True
    return False


def _most_effect_of_reviews(study: Study) -> float:
    """The greatest effect that the outcomes allow where reviews are on record, and infinity elsewhere.

    Reviewers who knew more would make defaults drop at the cut-off, where their band begins.
    """
    inference, known, positions = reject_inference(study), study.reviewed.known, study.reviewed.known_positions
    if not (inference and reviews_show_in_outcomes(study)):
        return math.inf
    terms = np.vstack([inference.fit.terms[:, positions], _expected_unseen_risk(study)[positions]])
    fit = solve_logit(terms, known.outcome, known.design.weight)
    return (
        math.inf
        if fit.covariance is None
        else float(fit.coefficients[-1] + _SURELY * math.sqrt(fit.covariance[-1, -1]))
    )


@shared
def shown_effect(study: Study) -> float:
    """The log-odds for a standard deviation of unseen risk, if the champion's PDs err only in level; 0 unless clear.

    It shows where loans default furthest below their PDs at the scores at which fewest were approved.
    """
    champion, known, positions = study.spec.champion, study.reviewed.known, study.reviewed.known_positions
    unseen = _expected_unseen_risk(study)[positions]
    if champion not in study.models_with_pd or not np.ptp(unseen):
        return 0.0
    terms, offset = np.array([np.ones(len(known)), unseen]), linear_risk(study, champion)[positions]
    fit = solve_logit(terms, known.outcome, known.design.weight, offset=offset)
    is_clear = fit.covariance is not None and fit.coefficients[1] > CLEAR_EFFECT * math.sqrt(fit.covariance[1, 1])
    return float(fit.coefficients[1]) if is_clear else 0.0


@shared
def _expected_unseen_risk(study: Study) -> Floats:
    """Each applicant's inverse Mills ratio: the unseen risk that their approval or decline implies at their score."""
    loans, champion, known = study.reviewed, study.spec.champion, ~without_outcome(study)
    rule = study.spec.rule_of(champion)
    order = (approval_order if rule and rule.cutoffs else cutoff_order)(study, champion)
    band, bands = order.equal_parts(loans.weight, _SELECTION_BANDS)
    is_within = approve_safest(study, champion, order, outcomes_stop(study)) > 0
    step = np.where(sent_to_review(study, champion), 2, is_within) if reviews_show_in_outcomes(study) else is_within
    band = np.where(eligible(study, champion), band + bands * step, 3 * bands)
    share = divide(sum_by(band, loans.weight * known, 0), sum_by(band, loans.weight, 0))
    density = np.exp(-np.square(ndtri(share)) / 2) / math.sqrt(2 * math.pi)
    return np.where(known, -divide(density, share)[band], divide(density, 1 - share)[band])
