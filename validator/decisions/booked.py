"""Whether the data holds only the loans that a model's cut-off approved."""

import numpy as np

from validator.decisions.approvals import deployed_approvals
from validator.stats.edges import is_cut_off
from validator.stats.recalibration import log_odds
from validator.study import Study, shared

_NEAREST_SHARE = 0.02
"""The share of the loans, the riskiest, that show whether the scores run up to the cut-off."""
_FEWEST_NEAREST = 10
"""The fewest loans that may show it."""
_NEAR = 0.5
"""The standard deviations from the cut-off within which those loans must lie. A tail that ends by itself is thinner."""


@shared
def booking_model(study: Study) -> str | None:
    """The first model whose scores run right up to a cut-off and stop there, be it declared or not; None if none."""
    booking = (model for model in study.models if _stops_at_cutoff(study, model) or stops_abruptly(study, model))
    return next(booking, None)


@shared
def stops_abruptly(study: Study, model: str) -> bool:
    """Whether the model's scores under review end at an edge on the risky side alone."""
    risk = np.sort(study.portfolio.scores[model].risk[study.reviewed.rows])
    return is_cut_off(risk, are_pds=not study.spec.models[model].has_score)


def _stops_at_cutoff(study: Study, model: str) -> bool:
    """Whether the model's cut-off approves every loan under review, and the riskiest of them crowd against it."""
    rule, score, loans = study.spec.rule_of(model), study.portfolio.scores[model], study.reviewed
    nearest = max(_FEWEST_NEAREST, int(_NEAREST_SHARE * len(loans)))
    if not rule or (rule.pd is None and rule.score is None) or len(loans) <= nearest:
        return False
    if not deployed_approvals(study, model).all():
        return False
    if rule.score is None:
        odds = log_odds(np.append(study.pd(model)[loans.rows], rule.pd or 0).clip(1e-6, 1 - 1e-6))
        room = odds[-1] - odds[:-1]
    else:
        room = (-rule.score if study.spec.models[model].higher_is == "safer" else rule.score) - score.risk[loans.rows]
    gap, reach = room.min(), np.partition(room, nearest)[nearest]
    return bool(2 * gap <= max(reach, 0) and reach < _NEAR * room.std())
