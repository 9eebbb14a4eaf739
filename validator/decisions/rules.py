"""What each model would earn at every approval rate, and under rules other than the deployed one."""

from dataclasses import dataclass

import numpy as np

from validator.decisions.approvals import approve_if_profitable, deployed_approvals, earnings, profit_at_cutoff
from validator.decisions.book import loan_book, resampled_totals
from validator.decisions.declines import has_declines, outcomes_stop, within_outcomes
from validator.decisions.inference import filled_profit, reject_inference, with_declined
from validator.performance.models import ranking
from validator.performance.recalibration import can_recalibrate, recalibrated_pds
from validator.results import say
from validator.stats.approval import approval_bands, best_cutoff
from validator.stats.arrays import Floats, Ints, divide, sum_by
from validator.stats.bootstrap import Statistic
from validator.stats.draws import Draws
from validator.stats.ranking import levels_approved_at_max_ks
from validator.study import Study, shared

APPROVAL_RATES = np.arange(101) / 100
"""The approval rates at which a profit curve is read: 0% to 100%, in steps of 1%."""
RULE_TITLES = {
    "approve_all": say("Approve all"),
    "deployed": say("Deployed rule"),
    "ks_cutoff": say("Cut-off at maximum KS"),
    "best_cutoff": say("Best cut-off, in hindsight"),
    "per_loan": say("Per loan, on calibrated PD"),
}
"""What a table calls each approval rule that is compared."""
RULE_PHRASES = {
    "approve_all": say("approving all"),
    "deployed": say("the deployed rule"),
    "ks_cutoff": say("the cut-off at maximum KS"),
    "best_cutoff": say("the best cut-off in hindsight"),
    "per_loan": say("deciding loan by loan on calibrated PD"),
}
"""What a sentence calls each approval rule that is compared."""


@dataclass(frozen=True)
class ProfitCurve:
    """A model's profit at each approval rate from 0% to where outcomes stop. The declined count by inference."""

    realised: list[Draws]
    """Bootstrap draws of the realised profit at each approval rate."""
    expected: Floats | None
    """The profit that the model's own PDs promise at each approval rate; None without PDs or pricing."""


def _measured_curve(study: Study, model: str, rates: Floats, band: Ints, shares: Floats) -> Statistic:
    """A model's profit at each approval rate on the loans with an outcome, as a statistic to resample."""
    loans, profit = study.reviewed, loan_book(study).profit
    design, size = loans.known.design, loans.known.weight.sum()
    band, bands = band[loans.known_positions], shares.shape[1]
    # As in `earnings`, for every rate at once.
    surplus = shares - (shares @ sum_by(band, design.weight, bands) / design.weight.sum())[:, np.newaxis]
    taken_back = surplus * profit_at_cutoff(study, model, profit, rates)[:, np.newaxis]
    return Statistic(
        [design.tally(design.weight * column, band, bands) for column in (profit[loans.known_positions], 1)],
        lambda profit, weight: divide(shares @ profit - taken_back @ weight, weight.sum(axis=0)) * size,
    )


def _whole_curve(study: Study, model: str, measured: list[Draws], band: Ints, shares: Floats) -> ProfitCurve:
    """The measured curve with what is inferred for the declined, and what the PDs promise on the same loans."""
    loans, payoffs, counted = study.reviewed, loan_book(study).payoffs, study.reviewed.known_positions
    if inference := reject_inference(study):
        measured = list(map(Draws.__add__, measured, inference.profits(band, shares)))
        counted = slice(None)
    if not payoffs or model not in study.models_with_pd:
        return ProfitCurve(measured, None)
    expected = payoffs.expected(study.pd(model)[loans.rows]) * loans.weight
    return ProfitCurve(measured, shares @ sum_by(band[counted], expected[counted], shares.shape[1]))


@shared
def profit_curves(study: Study) -> dict[str, ProfitCurve]:
    """Each model's profit curve."""
    rates = APPROVAL_RATES[: 1 + int(100 * outcomes_stop(study) + 1e-6)]
    bands = {
        model: approval_bands(ranking(study, study.headline, model), study.reviewed.weight, rates)
        for model in study.models
    }
    measured = study.bootstrap(study.headline).draws(
        [_measured_curve(study, model, rates, *bands[model]) for model in bands]
    )
    return {
        model: _whole_curve(study, model, draws, *bands[model]) for model, draws in zip(bands, measured, strict=True)
    }


def best_cutoff_decision(study: Study, model: str, profit: Floats) -> Floats:
    """The decision of the single cut-off that, in hindsight, earns the most of this profit before outcomes stop."""
    order, within = ranking(study, study.headline, model), within_outcomes(study, model)
    return np.where(order.level < best_cutoff(order, profit * study.reviewed.weight * within), within, 0.0)


def _decisions(study: Study, model: str) -> dict[str, Floats]:
    """The model's decision under each applicable rule. Only the deployed one goes past where outcomes stop."""
    loans, order, book = study.reviewed, ranking(study, study.headline, model), loan_book(study)
    classes = order.classes(np.nan_to_num(loans.outcome), loans.weight * ~np.isnan(loans.outcome))
    within = within_outcomes(study, model)
    rules = {} if has_declines(study) else {"approve_all": np.ones(len(loans))}
    if study.spec.rule_of(model):
        rules["deployed"] = deployed_approvals(study, model)
    rules["ks_cutoff"] = np.where(order.level < levels_approved_at_max_ks(*classes), within, 0.0)
    rules["best_cutoff"] = best_cutoff_decision(study, model, filled_profit(study, book.profit))
    if book.payoffs and can_recalibrate(study):
        rules["per_loan"] = approve_if_profitable(study, recalibrated_pds(study, model, "isotonic")) * within
    return rules


@dataclass(frozen=True)
class RuleResult:
    """What one approval rule decides, and what that earns."""

    approved: Floats
    """How much of each loan under review the rule approves, from 0 to 1."""
    profit: Draws


@shared
def rule_results(study: Study) -> dict[str, dict[str, RuleResult]]:
    """What each approval rule decides and earns: by model, and then by a key of `RULE_TITLES`."""
    decisions, profit = {model: _decisions(study, model) for model in study.models}, loan_book(study).profit
    columns = (
        earnings(study, model, approved, profit) for model in decisions for approved in decisions[model].values()
    )
    draws = iter(resampled_totals(study, columns))
    return {
        model: {
            rule: RuleResult(approved, with_declined(study, approved, next(draws))) for rule, approved in rules.items()
        }
        for model, rules in decisions.items()
    }
