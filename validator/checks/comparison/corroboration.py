"""What a gap needs beside its interval, so that no verdict rests on unseen applicants alone."""

import math

import numpy as np

from validator.decisions.absent import declines_are_absent
from validator.decisions.approvals import approval_rate, swapped
from validator.decisions.declines import without_outcome
from validator.decisions.default_fit import default_fit
from validator.decisions.evidence import cautious_profit, estimated_profit, money_at_stake
from validator.decisions.inference import RejectInference
from validator.decisions.lending import Lending, change_at_equal_rate, change_of_model, reach
from validator.decisions.prices import from_like_loans, prices_of
from validator.decisions.unseen_risk import shown_effect, with_unseen_risk
from validator.results import Message, say
from validator.stats.arrays import ratio
from validator.stats.draws import Draws
from validator.stats.estimate import normal_quantile
from validator.stats.recalibration import log_odds
from validator.study import Study

_LEAST_KEPT = 1 / 3
"""The share of an estimated gain that must remain if applicants were also declined on a risk that no score shows."""


def inference_doubt(study: Study, challenger: str, inference: RejectInference, measured: Draws) -> Message | None:
    """Why the challenger's estimated gain cannot be green, whatever its interval. `measured` is its measured part."""
    change, tail = change_of_model(study, challenger), 2 * study.tail
    earns_more = money_at_stake(study, change).widen(measured.with_interval()).between(tail)[0] > 0
    if not (earns_more or _adds_information(study, challenger, tail)):
        return say("It rests on inference alone: the loans with an outcome do not show that the model is better.")
    if not earns_more and _gains_by_lending_more(study, challenger, tail):
        return say("It rests on lending more, to applicants with no outcome: at an equal approval rate it is unclear.")
    if _needs_larger_loans(study, inference, change, measured):
        return say("It rests on lending more to each declined applicant than like approved ones were granted.")
    stressed = estimated_profit(study, with_unseen_risk(study), change, measured)
    if stressed.value < _LEAST_KEPT * (measured.estimate + inference.expected(change)):
        return say("Past declines drew on more than the scores. If that told risk, most of the gain would vanish.")
    if shown_effect(study) and not stressed.between(tail)[0] > 0:
        return say("Past declines seem to have told risk that the scores miss. Allowing for that, the gain is unclear.")
    return None


def _needs_larger_loans(study: Study, inference: RejectInference, change: Lending, measured: Draws) -> bool:
    """Whether the declined in the change have clearly larger amounts than like loans, and the gain is unclear without.

    So it is where the file holds what they asked for, beside what the approved were granted.
    """
    champion, everyone, loans = study.spec.champion, study.everyone, study.reviewed
    amount = prices_of(study, champion, everyone).amount
    usual = from_like_loans(study, champion, np.where(np.isnan(everyone.outcome), np.nan, amount))[loans.rows]
    counted = loans.weight * reach(study, change) * without_outcome(study)
    excess = counted * (amount[loans.rows] - usual)
    if not excess.sum() > normal_quantile(study.tail) * math.sqrt(loans.design.variance(excess)):
        return False
    unearned = inference.expected(change) * excess.sum() / (counted @ amount[loans.rows])
    return not estimated_profit(study, inference, change, measured).between(study.tail)[0] > unearned


def _adds_information(study: Study, challenger: str, tail: float) -> bool:
    """Whether, among loans with an outcome that the champion scores alike, the challenger tells the riskier."""
    fit = default_fit(study, (study.spec.champion, challenger))
    if not fit or challenger not in fit.models:
        return False
    term = 1 + fit.models.index(challenger)
    return bool(fit.coefficients[term] > normal_quantile(tail) * fit.errors[term].std())


def lead_in_weight(study: Study, challenger: str) -> int:
    """1 if the challenger's score clearly outweighs the champion's in a fit of default on both, -1 if the reverse.

    It is 0 where neither is clear, and never 1 unless an earlier sample shows how all the applicants score.
    """
    fit = default_fit(study, (study.spec.champion, challenger))
    if not fit or fit.models != [study.spec.champion, challenger]:
        return 0
    # The fit's terms are standardised on the booked loans, whose cut narrows the champion's scores most.
    knows_applicants = declines_are_absent(study) and set(fit.models) <= set(study.models_with_pd)
    old, new = (_spread_on_applicants(study, model) if knows_applicants else 1 for model in fit.models)
    lead = new * fit.coefficients[2] - old * fit.coefficients[1]
    margin = normal_quantile(study.tail) * (new * fit.errors[2] - old * fit.errors[1]).std()
    return -1 if lead < -margin else int(knows_applicants and lead > margin)


def _spread_on_applicants(study: Study, model: str) -> float:
    """The spread of the model's log-odds in the reference sample, over that in the loans under review."""
    wide, narrow = (log_odds(study.pd(model)[sample.rows]).std() for sample in (study.reference, study.reviewed))
    return ratio(wide, narrow)


def _gains_by_lending_more(study: Study, challenger: str, tail: float) -> bool:
    """Whether the challenger approves more than the champion, and shows no clear gain at the champion's rate."""
    if approval_rate(study, swapped(study, challenger)) <= 0:
        return False
    return not cautious_profit(study, change_at_equal_rate(study, challenger)).between(tail)[0] > 0
