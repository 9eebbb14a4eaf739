"""Who is approved in the sample under review. A decision is each row's approved share, from 0 to 1."""

from dataclasses import dataclass

import numpy as np

from validator.decisions.book import loan_book, resampled_totals, stated_payoffs
from validator.performance.models import ranking
from validator.stats.approval import approve_best, marginal_profit
from validator.stats.arrays import SINGLE_PRECISION, Flags, Floats, divide, ratio, weighted_mean, weighted_sum
from validator.stats.ranking import Ranking
from validator.study import Study, shared


@shared
def deployed_approvals(study: Study, model: str) -> Floats:
    own = study.portfolio.scores[model].pd
    return under_deployed_rule(study, model, None if own is None else own[study.reviewed.rows])


def under_deployed_rule(study: Study, model: str, pd: Floats | None) -> Floats:
    """The model's rule, with these PDs for the sample's rows."""
    rule, loans = study.spec.rule_of(model), study.reviewed
    assert rule
    if rule.rate is not None:
        return approve_best(ranking(study, study.headline, model), loans.weight, rule.rate)
    if rule.decides_on_pd:
        assert pd is not None
        approved = approve_if_profitable(study, pd) > 0 if rule.pd is None else _at_most(pd, rule.pd)
    elif rule.score is not None:
        riskiest = -rule.score if study.spec.models[model].higher_is == "safer" else rule.score
        approved = _at_most(study.portfolio.scores[model].risk[loans.rows], riskiest)
    else:
        approved = study.portfolio.recorded_decisions[model][loans.rows]
    return approved.astype(np.float64)


def _at_most(risk: Floats, cutoff: float) -> Flags:
    return risk <= cutoff + abs(cutoff) * SINGLE_PRECISION


def approve_if_profitable(study: Study, pd: Floats) -> Floats:
    return (stated_payoffs(study).expected(pd) > 0).astype(np.float64)


@shared
def approval_order(study: Study, model: str) -> Ranking:
    """The order in which the model's deployed rule would take loans, were it loosened or tightened."""
    rule = study.spec.rule_of(model)
    if rule and rule.kind == "expected_profit":
        pd = study.pd(model)[study.reviewed.rows]
        return Ranking.of(np.nan_to_num(divide(pd, stated_payoffs(study).break_even_pd), nan=np.inf))
    return ranking(study, study.headline, model)


def approval_rate(study: Study, approved: Floats) -> float:
    return weighted_mean(approved, study.reviewed.weight)


@shared
def at_champions_rate(study: Study, challenger: str) -> Floats:
    """The challenger's decisions if it approved as many as the champion does."""
    rate = approval_rate(study, deployed_approvals(study, study.spec.champion))
    return approve_best(approval_order(study, challenger), study.reviewed.weight, rate)


@dataclass(frozen=True)
class ApprovedLoans:
    """The loans that a decision takes on. Rows with no outcome count in the approval rate only."""

    approval_rate: float
    bad_rate: float
    volume: float


def approved_loans(study: Study, approved: Floats) -> ApprovedLoans:
    loans, amount = study.reviewed, study.portfolio.amount
    known, taken = loans.known, approved[loans.has_outcome]
    return ApprovedLoans(
        approval_rate(study, approved),
        ratio(weighted_sum(taken * known.outcome, known.weight), weighted_sum(taken, known.weight)),
        np.nan if amount is None else weighted_sum(taken * amount[known.rows], known.weight),
    )


def at_the_margin(study: Study, model: str, profit: Floats, rates: Floats) -> Floats:
    """What one more approved loan would earn, at each approval rate."""
    return marginal_profit(ranking(study, study.headline, model), study.reviewed.weight, profit, rates)


def deployed_earnings(study: Study, model: str, profit: Floats) -> Floats:
    """Each loan's part in the profit under the deployed rule, for resampling.

    With decisions fixed, a resample approves more or less than an approval rate allows. That surplus is taken back at
    the profit of the loans near the cut-off, as the rule would do. On the sample itself there is no surplus.
    """
    approved, loans, champion = deployed_approvals(study, model), study.reviewed, study.spec.champion
    if study.spec.rule_of(champion) and np.array_equal(approved, deployed_approvals(study, champion)):
        model = champion  # The same decisions must earn the same in every resample.
    rule = study.spec.rule_of(model)
    if not rule or rule.rate is None:
        return profit * approved
    surplus = approved - weighted_mean(approved[loans.has_outcome], loans.known.weight)
    return profit * approved - surplus * at_the_margin(study, model, profit, np.array([rule.rate]))


@shared
def deployed_profit(study: Study) -> dict[str | None, Floats]:
    """Bootstrap draws of each model's profit, and under None of the profit from approving all."""
    profit = loan_book(study).profit
    draws = resampled_totals(study, [profit, *(deployed_earnings(study, model, profit) for model in study.models)])
    return dict(zip([None, *study.models], draws, strict=True))
