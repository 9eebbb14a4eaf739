"""Who is approved in the sample under review. A decision is each row's approved share, from 0 to 1."""

import numpy as np

from validator.decisions.alike import made_alike
from validator.decisions.book import stated_payoffs
from validator.decisions.strategy import (
    accepted_in_review,
    cut_risk,
    cutoff_order,
    cutoffs_of,
    eligible,
    sent_to_review,
    under_cutoffs,
    with_hard_declines_last,
)
from validator.stats.approval import approve_best
from validator.stats.arrays import Floats, divide, weighted_mean
from validator.stats.ranking import Ranking
from validator.study import Study, shared


@shared
def deployed_approvals(study: Study, model: str) -> Floats:
    """The model's deployed decision as it is counted: the same as an earlier model's, or none, if too like that."""
    earlier = (name for name in study.models[: study.models.index(model)] if study.spec.rule_of(name))
    others = [*(deployed_approvals(study, name) for name in earlier), np.zeros(len(study.reviewed))]
    return made_alike(study.reviewed, own_approvals(study, model), others)


@shared
def own_approvals(study: Study, model: str) -> Floats:
    """How much of each loan under review the model's deployed rule approves, from 0 to 1."""
    pd = study.portfolio.scores[model].pd
    return under_deployed_rule(study, model, None if pd is None else pd[study.reviewed.rows])


@shared
def swapped(study: Study, challenger: str) -> Floats:
    """Each loan's change of decision: +1 where only the challenger approves, -1 where only the champion does."""
    return deployed_approvals(study, challenger) - deployed_approvals(study, study.spec.champion)


def under_deployed_rule(study: Study, model: str, pd: Floats | None) -> Floats:
    """The decision that the model's deployed rule would take on these PDs."""
    rule, loans = study.spec.rule_of(model), study.reviewed
    assert rule
    if rule.rate is not None:
        return approve_safest(study, model, cutoff_order(study, model), rule.rate)
    if rule.kind == "expected_profit":
        assert pd is not None
        return approve_if_profitable(study, model, pd)
    if rule.column:
        approved = study.portfolio.recorded_decisions[model][loans.rows] & eligible(study, model)
        reviewed = sent_to_review(study, model)
    else:
        risk = cut_risk(study, model) if pd is None or rule.pd is None else pd
        approved, reviewed = under_cutoffs(study, model, loans, risk)
    return (
        np.where(reviewed, accepted_in_review(study, model), approved)
        if reviewed.any()
        else approved.astype(np.float64)
    )


def approve_safest(study: Study, model: str, order: Ranking, rate: float) -> Floats:
    """The decision to approve this share of all applicants in this order, but none that the model declines outright."""
    return approve_best(order, study.reviewed.weight, rate) * eligible(study, model)


def approve_if_profitable(study: Study, model: str, pd: Floats) -> Floats:
    """The decision to approve each eligible loan that is expected to earn, at these PDs and the model's prices."""
    return ((stated_payoffs(study, model).expected(pd) > 0) & eligible(study, model)).astype(np.float64)


def _has_moving_cutoff(study: Study, model: str) -> bool:
    """Whether the deployed rule holds different loans to different cut-offs."""
    rule = study.spec.rule_of(model)
    return bool(rule and (rule.kind == "expected_profit" or rule.cutoffs))


def deciding_risk(study: Study, model: str) -> Floats:
    """What the model's deployed rule cuts on: each loan's risk, set against its own cut-off where those differ."""
    rule, loans = study.spec.rule_of(model), study.reviewed
    if not (rule and _has_moving_cutoff(study, model)):
        return study.portfolio.scores[model].risk[loans.rows]
    if rule.score is not None:
        return cut_risk(study, model) - cutoffs_of(study, model, loans)
    cutoffs = cutoffs_of(study, model, loans) if rule.cutoffs else stated_payoffs(study, model).break_even_pd
    return np.nan_to_num(divide(study.pd(model)[loans.rows], cutoffs), nan=np.inf)


@shared
def approval_order(study: Study, model: str) -> Ranking:
    """The order in which the model's deployed rule would take loans, were it loosened or tightened."""
    if _has_moving_cutoff(study, model):
        return with_hard_declines_last(study, model, deciding_risk(study, model))
    return cutoff_order(study, model)


def approval_rate(study: Study, approved: Floats) -> float:
    """The weighted share of the loans that a decision approves."""
    return weighted_mean(approved, study.reviewed.weight)


@shared
def at_champions_rate(study: Study, challenger: str) -> Floats:
    """The challenger's decisions if it approved as many as the champion does."""
    return at_rate_of(study, challenger, study.spec.champion)


def at_rate_of(study: Study, model: str, other: str) -> Floats:
    """The model's decisions if it approved as many as the other one does."""
    rate = approval_rate(study, deployed_approvals(study, other))
    moved = approve_safest(study, model, approval_order(study, model), rate)
    return made_alike(study.reviewed, moved, (deployed_approvals(study, name) for name in (model, other)))
