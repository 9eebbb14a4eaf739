"""What a model's deployed rule would decide on loans that are scored differently, or that are too young to price."""

import numpy as np

from validator.decisions.approvals import approval_rate, deployed_approvals, within_cutoff
from validator.decisions.book import loan_payoffs
from validator.loans import Loans
from validator.stats.arrays import Flags, Floats, Ints
from validator.stats.distribution import Distribution
from validator.study import Study


def approvals_if_rescored(
    study: Study, model: str, current_risk: Floats, rows: Ints, new_risk: Floats, *, is_pd: bool
) -> Flags:
    """Whether the deployed rule would approve these rows of the portfolio, given their new risk.

    `current_risk` is the same measure of risk for the whole portfolio. It sets the cut-off of a rule that states no PD.
    """
    rule, loans = study.spec.rule_of(model), study.reviewed
    assert rule
    if rule.pd is not None and is_pd:
        return within_cutoff(new_risk, rule.pd)
    if rule.decides_on_pd and is_pd:
        return loan_payoffs(Loans(study.portfolio, rows)).expected(new_risk) > 0
    risk = current_risk[loans.rows]
    rate, scored = approval_rate(study, deployed_approvals(study, model)), ~np.isnan(risk)
    cutoff = Distribution.of(risk[scored], loans.weight[scored]).quantile(rate - 1e-9)
    return (new_risk <= cutoff) & (rate > 0)


def approved_shares(study: Study, model: str, rows: Ints) -> Floats:
    """The deployed decision on these rows. Immature loans, which the money leaves out, meet the others' cut-off."""
    rule, portfolio = study.spec.rule_of(model), study.portfolio
    assert rule
    if rule.column:
        return portfolio.recorded_decisions[model][rows].astype(np.float64)
    risk = study.pd(model) if rule.decides_on_pd else portfolio.scores[model].risk
    shares = np.empty(portfolio.rows)
    shares[rows] = approvals_if_rescored(study, model, risk, rows, risk[rows], is_pd=rule.decides_on_pd)
    shares[study.reviewed.rows] = deployed_approvals(study, model)
    return shares[rows]
