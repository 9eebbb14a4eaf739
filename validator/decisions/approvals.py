"""Who is approved in the sample under review. A decision is each row's approved share, from 0 to 1."""

from collections.abc import Iterator

import numpy as np

from validator.decisions.alike import made_alike
from validator.decisions.book import loan_book, resampled_totals, stated_payoffs
from validator.performance.models import ranking
from validator.stats.approval import approve_best, marginal_profit
from validator.stats.arrays import SINGLE_PRECISION, Flags, Floats, divide, weighted_mean
from validator.stats.draws import Draws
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
        return approve_best(ranking(study, study.headline, model), loans.weight, rule.rate)
    if rule.decides_on_pd:
        assert pd is not None
        approved = approve_if_profitable(study, pd) > 0 if rule.pd is None else within_cutoff(pd, rule.pd)
    elif rule.score is not None:
        riskiest = -rule.score if study.spec.models[model].higher_is == "safer" else rule.score
        approved = within_cutoff(study.portfolio.scores[model].risk[loans.rows], riskiest)
    else:
        approved = study.portfolio.recorded_decisions[model][loans.rows]
    return approved.astype(np.float64)


def within_cutoff(risk: Floats, cutoff: float) -> Flags:
    """Which values are within the cut-off, allowing for storage in single precision."""
    return risk <= cutoff + abs(cutoff) * SINGLE_PRECISION


def approve_if_profitable(study: Study, pd: Floats) -> Floats:
    """The decision to approve each loan whose expected profit is positive at these PDs."""
    return (stated_payoffs(study).expected(pd) > 0).astype(np.float64)


def deciding_risk(study: Study, model: str) -> Floats:
    """What the model's deployed rule cuts on: each loan's risk, or its PD over the PD at which it breaks even."""
    rule, rows = study.spec.rule_of(model), study.reviewed.rows
    if rule and rule.kind == "expected_profit":
        return np.nan_to_num(divide(study.pd(model)[rows], stated_payoffs(study).break_even_pd), nan=np.inf)
    return study.portfolio.scores[model].risk[rows]


@shared
def approval_order(study: Study, model: str) -> Ranking:
    """The order in which the model's deployed rule would take loans, were it loosened or tightened."""
    rule = study.spec.rule_of(model)
    if rule and rule.kind == "expected_profit":
        return Ranking.of(deciding_risk(study, model))
    return ranking(study, study.headline, model)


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
    moved = approve_best(approval_order(study, model), study.reviewed.weight, rate)
    return made_alike(study.reviewed, moved, (deployed_approvals(study, name) for name in (model, other)))


def profit_at_cutoff(study: Study, model: str, profit: Floats, rates: Floats) -> Floats:
    """What one more approved loan would earn, at each approval rate."""
    return marginal_profit(ranking(study, study.headline, model), study.reviewed.weight, profit, rates)


def earnings(study: Study, model: str, approved: Floats, profit: Floats) -> Floats:
    """Each loan's part in the profit of one of the model's decisions, for resampling.

    With decisions fixed, a resample approves more or less than an approval rate allows. Where such a rule is deployed,
    the surplus is taken back at the profit of the loans near the cut-off. On the sample itself there is no surplus.
    """
    # Equal decisions must earn the same in every resample. So whatever equals the champion's deployed decision, or
    # else the model's, is resampled under that deployed rule.
    deployers = [
        name
        for name in (study.spec.champion, model)
        if study.spec.rule_of(name) and np.array_equal(approved, deployed_approvals(study, name))
    ]
    rule = study.spec.rule_of(deployers[0]) if deployers else None
    if not rule or rule.rate is None:
        return profit * approved
    surplus = approved - weighted_mean(approved[study.reviewed.known_positions], study.reviewed.known.weight)
    return profit * approved - surplus * profit_at_cutoff(study, deployers[0], profit, np.array([rule.rate]))


def deployed_earnings(study: Study, profit: Floats) -> Iterator[Floats]:
    """For each model, each loan's part in the profit of its deployed rule, given each loan's profit."""
    return (earnings(study, model, deployed_approvals(study, model), profit) for model in study.models)


@shared
def deployed_profit(study: Study) -> dict[str | None, Draws]:
    """Bootstrap draws of each model's profit, and under None of the profit from approving all."""
    profit = loan_book(study).profit
    draws = resampled_totals(study, [profit, *deployed_earnings(study, profit)])
    return dict(zip([None, *study.models], draws, strict=True))
