"""What a model's deployed rule would decide on loans that are scored differently, or that are too young to price."""

import numpy as np

from validator.decisions.approvals import deployed_approvals
from validator.decisions.payoffs import loan_payoffs
from validator.decisions.strategy import eligible, passes_hard_declines, under_cutoffs
from validator.loans import Loans
from validator.stats.arrays import Flags, Floats, Ints, weighted_mean
from validator.stats.distribution import Distribution
from validator.study import Study


def approvals_if_rescored(
    study: Study, model: str, current_risk: Floats, rows: Ints, new_risk: Floats, *, is_pd: bool
) -> Flags:
    """Whether the deployed rule would approve these rows of the portfolio with no review, given their new risk.

    `current_risk` is the same measure of risk for the whole portfolio. It sets the cut-off of a rule that states no PD.
    """
    rule, loans = study.spec.rule_of(model), study.reviewed
    assert rule
    rescored = Loans(study.portfolio, rows)
    passes = passes_hard_declines(study, model, rescored)
    if rule.pd is not None and is_pd:
        return under_cutoffs(study, model, rescored, new_risk)[0]
    if rule.decides_on_pd and is_pd:
        return passes & (loan_payoffs(study, model, rescored).expected(new_risk) > 0)
    # Each segment that has a cut-off of its own keeps its own approval rate.
    cutoffs = study.portfolio.strategies[model].cutoff
    own, theirs = (np.zeros(len(some)) if cutoffs is None else cutoffs[some.rows] for some in (loans, rescored))
    risk, approved = current_risk[loans.rows], np.zeros(len(rows), bool)
    for cutoff in np.unique(theirs):
        alike = (own == cutoff) & eligible(study, model)
        rate, scored = (
            weighted_mean(deployed_approvals(study, model)[alike], loans.weight[alike]),
            alike & ~np.isnan(risk),
        )
        riskiest = Distribution.of(risk[scored], loans.weight[scored]).quantile(rate - 1e-9)
        approved |= (theirs == cutoff) & (new_risk <= riskiest) & (rate > 0)
    return passes & approved


def approved_shares(study: Study, model: str, rows: Ints) -> Floats:
    """The deployed decision on these rows. Immature loans, which the money leaves out, meet the others' cut-off."""
    rule, portfolio = study.spec.rule_of(model), study.portfolio
    assert rule
    shares = np.empty(portfolio.rows)
    if rule.column:
        shares[rows] = portfolio.recorded_decisions[model][rows] & passes_hard_declines(
            study, model, Loans(portfolio, rows)
        )
    else:
        risk = study.pd(model) if rule.decides_on_pd else portfolio.scores[model].risk
        shares[rows] = approvals_if_rescored(study, model, risk, rows, risk[rows], is_pd=rule.decides_on_pd)
    shares[study.reviewed.rows] = deployed_approvals(study, model)
    return shares[rows]
