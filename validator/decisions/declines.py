"""Whether the rows with no outcome were declined, and how far down the ranking outcomes reach."""

import numpy as np
from scipy.special import bdtrc

from validator.decisions.approvals import approve_safest, deployed_approvals
from validator.decisions.strategy import cutoff_order, eligible
from validator.performance.models import ranking
from validator.stats.approval import approve_best
from validator.stats.arrays import Flags, Floats, sum_by, weighted_mean
from validator.stats.proportions import GroupRates, group_rates
from validator.study import Study, shared

_BY_CHANCE = 0.001
"""The p-value below which two sets of rows differ in how many of them have an outcome."""
_RISKY_ENDS = (0.5, 0.9, 0.98)
"""The approval rates beyond which the rows are tested for lacking outcomes more often than the others."""


@shared
def without_outcome(study: Study) -> Flags:
    """Which rows under review have no outcome."""
    return np.isnan(study.reviewed.outcome)


@shared
def has_declines(study: Study) -> bool:
    """Whether outcomes are missing by a credit decision, and not by date or at random.

    Money is moved by a few declines, or by a weak link with risk, so this asks for less than `selection` does.
    """
    loans, unknown, calendar = study.reviewed, without_outcome(study), study.portfolio.calendar
    if not unknown.any() or unknown.all():
        return False
    ripe = np.ones(len(loans), bool)
    if calendar:
        period = calendar.codes[loans.rows]
        ripe = sum_by(period, ~unknown, 0)[period] > 0
    approvals = [deployed_approvals(study, model) > 0 for model in study.models if study.spec.rule_of(model)]
    if any(np.array_equal(approved, ~unknown) for approved in approvals):
        return True
    approvals += [eligible(study, model) for model in study.models if not eligible(study, model).all()]
    approvals += [
        approve_best(ranking(study, study.headline, model), loans.weight, rate) > 0
        for model in study.models
        for rate in _RISKY_ENDS
    ]
    groups = (np.where(ripe, approved, 2) for approved in approvals)
    return any(_first_lacks_more(group_rates(unknown, loans.design, group, 3)) for group in groups)


def _first_lacks_more(missing: GroupRates) -> bool:
    """Whether outcomes are missing clearly more often in the first group of rows than in the second."""
    if not missing.rate[0] > missing.rate[1]:
        return False
    # The test of two proportions allows for borrowers, but it errs on a handful of rows.
    exact = bdtrc(missing.events[0] - 1, int(missing.events[:2].sum()), missing.weight[0] / missing.weight[:2].sum())
    return bool(max(exact, missing.p_value(0, 1)) < _BY_CHANCE)


@shared
def outcomes_stop(study: Study) -> float:
    """The approval rate beyond which few loans have an outcome; 1 where nobody was declined."""
    if not has_declines(study):
        return 1.0
    known, weight = ~without_outcome(study), study.reviewed.weight
    share = weighted_mean(known, weight)
    # Outcomes that even the safest loans lack are missing for another reason.
    among_safest = max(
        weighted_mean(known, weight * approve_best(cutoff_order(study, model), weight, share / 2))
        for model in study.models
    )
    return share / max(among_safest, share)


@shared
def loosest_rate(study: Study) -> float:
    """The highest approval rate to price: outcomes stop there, or some model has only hard declines left."""
    return min(
        outcomes_stop(study), *(weighted_mean(eligible(study, model), study.reviewed.weight) for model in study.models)
    )


@shared
def within_reach(study: Study, model: str) -> Floats:
    """The most of each loan that another rule may approve: no hard decline, and none past where outcomes stop."""
    return approve_safest(study, model, cutoff_order(study, model), outcomes_stop(study))


def declined_share(study: Study, touched: Floats) -> float:
    """The share of the loans in a decision, or a change of decision, that were declined and so have no outcome."""
    if not has_declines(study) or not touched.any():
        return 0.0
    return weighted_mean(without_outcome(study), np.abs(touched) * study.reviewed.weight)
