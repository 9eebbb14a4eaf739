"""Reject inference again, where whatever chose between applicants of like score knew something of their risk."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri

from validator.decisions.declines import within_reach, without_outcome
from validator.decisions.default_fit import CLEAR_EFFECT, linear_risk
from validator.decisions.inference import RejectInference, reject_inference
from validator.performance.models import ranking
from validator.stats.arrays import Floats, divide, sum_by
from validator.stats.logit import solve_logit
from validator.study import Study, shared

_UNSEEN_EFFECT = math.log(2) / 1.6
"""The log-odds for a standard deviation of unseen risk that give a declined loan twice the odds of a like approved one.

Where half of like applicants are declined, the two halves lie 1.6 standard deviations apart.
"""
_SELECTION_BANDS = 25
"""The number of bands of the champion's score in which the share of applicants with an outcome is read."""


@shared
def with_unseen_risk(study: Study) -> RejectInference:
    """The inference under Heckman's correction, whose effect is assumed unless the outcomes show a greater one.

    It changes nothing where a cut-off alone decided.
    """
    inference, loans, known = reject_inference(study), study.reviewed.known, ~without_outcome(study)
    assert inference
    offset = max(_UNSEEN_EFFECT, shown_effect(study)) * _expected_unseen_risk(study)
    terms, start = inference.fit.terms, inference.fit.coefficients
    fit = solve_logit(terms[:, known], loans.outcome, loans.design.weight, start, offset[known])
    return replace(inference, pd=expit(fit.coefficients @ terms[:, ~known] + offset[~known]))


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
    band, bands = ranking(study, study.headline, champion).equal_parts(loans.weight, _SELECTION_BANDS)
    band = band + bands * (within_reach(study, champion) > 0)
    share = divide(sum_by(band, loans.weight * known, 0), sum_by(band, loans.weight, 0))
    density = np.exp(-np.square(ndtri(share)) / 2) / math.sqrt(2 * math.pi)
    return np.where(known, -divide(density, share)[band], divide(density, 1 - share)[band])
