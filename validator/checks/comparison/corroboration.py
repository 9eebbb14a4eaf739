"""What a gap needs beside its interval, so that no verdict rests on unseen applicants alone."""

from validator.decisions.approvals import approval_rate, at_champions_rate, deployed_approvals, swapped
from validator.decisions.book import resampled_profits
from validator.decisions.evidence import estimated_profit, money_at_stake
from validator.decisions.inference import RejectInference, default_fit, with_unseen_risk
from validator.results import Message, say
from validator.stats.draws import Draws
from validator.stats.estimate import normal_quantile
from validator.study import Study

_LEAST_KEPT = 1 / 3
"""The share of an estimated gain that must remain if applicants were also declined on a risk that no score shows."""


def inference_doubt(study: Study, challenger: str, inference: RejectInference, measured: Draws) -> Message | None:
    """Why the challenger's estimated gain cannot be green, whatever its interval. `measured` is its measured part."""
    change, tail = swapped(study, challenger), 2 * study.tail
    earns_more = money_at_stake(study, change).widen(measured.with_interval()).between(tail)[0] > 0
    if not (earns_more or _adds_information(study, challenger, tail)):
        return say("It rests on inference alone: the loans with an outcome do not show that the model is better.")
    if not earns_more and _gains_by_lending_more(study, challenger, inference, tail):
        return say("It rests on lending more, to applicants with no outcome: at an equal approval rate it is unclear.")
    gain, stressed = (measured.estimate + case.expected(change) for case in (inference, with_unseen_risk(study)))
    if stressed < _LEAST_KEPT * gain:
        return say("Past declines drew on more than the scores. If that told risk, most of the gain would vanish.")
    return None


def _adds_information(study: Study, challenger: str, tail: float) -> bool:
    """Whether, among loans with an outcome that the champion scores alike, the challenger tells the riskier."""
    fit = default_fit(study, (study.spec.champion, challenger))
    if not fit or challenger not in fit.models:
        return False
    term = 1 + fit.models.index(challenger)
    return bool(fit.coefficients[term] > normal_quantile(tail) * fit.errors[term].std())


def tells_less(study: Study, challenger: str) -> bool:
    """Whether the challenger's score clearly weighs less than the champion's, in a fit of default on the two.

    Unlike Gini, that fit is not bent by a selection on the champion's score.
    """
    fit = default_fit(study, (study.spec.champion, challenger))
    if not fit or fit.models != [study.spec.champion, challenger]:
        return False
    lead, error = fit.coefficients[1] - fit.coefficients[2], (fit.errors[1] - fit.errors[2]).std()
    return bool(lead > normal_quantile(study.tail) * error)


def _gains_by_lending_more(study: Study, challenger: str, inference: RejectInference, tail: float) -> bool:
    """Whether the challenger approves more than the champion, and shows no clear gain at the champion's rate."""
    if approval_rate(study, swapped(study, challenger)) <= 0:
        return False
    change = at_champions_rate(study, challenger) - deployed_approvals(study, study.spec.champion)
    measured = resampled_profits(study, {challenger: change})[challenger]
    return not estimated_profit(study, inference, change, measured).between(tail)[0] > 0
