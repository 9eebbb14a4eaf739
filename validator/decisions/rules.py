"""What each model would earn at every approval rate, and under rules other than the deployed one."""

from dataclasses import dataclass

import numpy as np

from validator.decisions.approvals import approve_if_profitable, at_the_margin, deployed_approvals, deployed_earnings
from validator.decisions.book import loan_book, resampled_totals
from validator.performance.models import ranking
from validator.performance.recalibration import can_recalibrate, recalibrated
from validator.results import say
from validator.stats.approval import approval_ladder, best_cutoff
from validator.stats.arrays import Floats, divide, sum_by
from validator.stats.bootstrap import Statistic
from validator.stats.ranking import levels_approved_at_max_ks
from validator.study import Study, shared

APPROVAL_RATES = np.arange(101) / 100
RULE_TITLES = {
    "approve_all": say("Approve all"),
    "deployed": say("Deployed rule"),
    "ks_cutoff": say("Cut-off at maximum KS"),
    "best_cutoff": say("Best cut-off, in hindsight"),
    "per_loan": say("Per loan, on calibrated PD"),
}
RULE_PHRASES = {
    "approve_all": say("approving all"),
    "deployed": say("the deployed rule"),
    "ks_cutoff": say("the cut-off at maximum KS"),
    "best_cutoff": say("the best cut-off in hindsight"),
    "per_loan": say("deciding loan by loan on calibrated PD"),
}


@dataclass(frozen=True)
class Curve:
    """Profit at each of `APPROVAL_RATES`, over the loans with a known outcome."""

    realised: Floats
    """Bootstrap draws."""
    expected: Floats | None


def _curve(study: Study, model: str) -> tuple[Statistic, Floats | None]:
    """The statistic of the realised curve, and the expected curve."""
    loans, money = study.reviewed, loan_book(study)
    design, size = loans.known.design, loans.known.weight.sum()
    rung, shares = approval_ladder(ranking(study, study.headline, model), loans.weight, APPROVAL_RATES)
    rung, rungs = rung[loans.has_outcome], shares.shape[1]
    # As in `deployed_earnings`, for every rate at once.
    surplus = shares - (shares @ sum_by(rung, design.weight, rungs) / design.weight.sum())[:, np.newaxis]
    taken_back = surplus * at_the_margin(study, model, money.profit, APPROVAL_RATES)[:, np.newaxis]
    realised = Statistic(
        [design.tally(design.weight * one, rung, rungs) for one in (money.profit[loans.has_outcome], 1)],
        lambda profit, weight: divide(shares @ profit - taken_back @ weight, weight.sum(axis=0)) * size,
    )
    if not money.stakes or model not in study.models_with_pd:
        return realised, None
    expected = money.stakes.expected(study.pd(model)[loans.rows]) * loans.weight
    return realised, shares @ sum_by(rung, expected[loans.has_outcome], rungs)


@shared
def profit_curves(study: Study) -> dict[str, Curve]:
    statistics, expected = zip(*(_curve(study, model) for model in study.models), strict=True)
    realised = study.bootstrap(study.headline).draws(statistics)
    return dict(zip(study.models, map(Curve, realised, expected), strict=True))


def best_cutoff_decision(study: Study, model: str, profit: Floats) -> Floats:
    order = ranking(study, study.headline, model)
    return (order.level < best_cutoff(order, profit * study.reviewed.weight)).astype(np.float64)


def _decisions(study: Study, model: str) -> dict[str, Floats]:
    loans, order, money = study.reviewed, ranking(study, study.headline, model), loan_book(study)
    classes = order.classes(np.nan_to_num(loans.outcome), loans.weight * ~np.isnan(loans.outcome))
    rules = {"approve_all": np.ones(len(loans))}
    if study.spec.rule_of(model):
        rules["deployed"] = deployed_approvals(study, model)
    rules["ks_cutoff"] = (order.level < levels_approved_at_max_ks(*classes)).astype(np.float64)
    rules["best_cutoff"] = best_cutoff_decision(study, model, money.profit)
    if money.stakes and can_recalibrate(study):
        rules["per_loan"] = approve_if_profitable(study, recalibrated(study, model, "isotonic"))
    return rules


@dataclass(frozen=True)
class RuleResult:
    approved: Floats
    profit: Floats
    """Bootstrap draws."""


@shared
def rule_results(study: Study) -> dict[str, dict[str, RuleResult]]:
    """By model, and then by a key of `RULE_TITLES`."""
    decisions, profit = {model: _decisions(study, model) for model in study.models}, loan_book(study).profit
    earnings = (
        deployed_earnings(study, model, profit)
        if "deployed" in rules and np.array_equal(approved, rules["deployed"])
        else profit * approved
        for model, rules in decisions.items()
        for approved in rules.values()
    )
    draws = iter(resampled_totals(study, earnings))
    return {
        model: {name: RuleResult(one, next(draws)) for name, one in rules.items()} for model, rules in decisions.items()
    }
