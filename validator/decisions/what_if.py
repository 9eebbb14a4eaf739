"""What a model's deployed rule would decide if some loans were scored differently."""

import numpy as np

from validator.decisions.approvals import approval_rate, deployed_approvals, under_deployed_rule
from validator.stats.arrays import Flags, Floats, Ints
from validator.stats.distribution import Distribution
from validator.study import Study


def approvals_if_rescored(
    study: Study, model: str, current_risk: Floats, rows: Ints, new_risk: Floats, *, is_pd: bool
) -> Flags:
    """Whether the deployed rule would approve these rows of the sample under review, given their new risk.

    `current_risk` is the same measure of risk for the whole portfolio. It sets the cut-off of a rule that states no PD.
    """
    rule, loans = study.spec.rule_of(model), study.reviewed
    assert rule
    risk = current_risk[loans.rows].copy()
    if rule.decides_on_pd and is_pd:
        positions = np.searchsorted(loans.row_numbers, rows)
        risk[positions] = new_risk
        return under_deployed_rule(study, model, risk)[positions] > 0
    rate, scored = approval_rate(study, deployed_approvals(study, model)), ~np.isnan(risk)
    cutoff = Distribution.of(risk[scored], loans.weight[scored]).quantile(rate - 1e-9)
    return (new_risk <= cutoff) & (rate > 0)
