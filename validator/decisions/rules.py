"""What each model would earn at every approval rate, and under rules other than the deployed one."""

from dataclasses import dataclass

import numpy as np

from validator.decisions.approvals import approve_if_profitable, deployed_approvals
from validator.decisions.book import loan_book
from validator.decisions.declines import has_declines, loosest_rate, within_reach
from validator.decisions.earnings import deployed_earnings, earnings, profit_at_cutoff, resampled_totals
from validator.decisions.few import declines_few, kept_apart
from validator.decisions.inference import filled_profit, reject_inference, with_declined
from validator.decisions.lending import Lending, deployed_lending, lending_by
from validator.decisions.prices import price_setter
from validator.decisions.strategy import cutoff_order, eligible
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
    entry: Ints
    """For each loan with an outcome, the first of the curve's points at which it is approved, wholly or in part."""


def _measured_curve(study: Study, model: str, rates: Floats, band: Ints, shares: Floats) -> Statistic:
    """A model's profit at each approval rate on the loans with an outcome, as a statistic to resample."""
    loans, profit = study.reviewed, loan_book(study, model).profit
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
    loans, payoffs, counted = study.reviewed, loan_book(study, model).payoffs, study.reviewed.known_positions
    entry = (shares == 0).sum(axis=0).astype(np.uint8)[band[counted]]
    if inference := reject_inference(study):
        measured = list(map(Draws.__add__, measured, inference.curve(price_setter(study, model), band, shares)))
        counted = slice(None)
    if not payoffs or model not in study.models_with_pd:
        return ProfitCurve(measured, None, entry)
    expected = payoffs.expected(study.pd(model)[loans.rows]) * loans.weight
    return ProfitCurve(measured, shares @ sum_by(band[counted], expected[counted], shares.shape[1]), entry)


@shared
def profit_curves(study: Study) -> dict[str, ProfitCurve]:
    """Each model's profit curve."""
    rates = APPROVAL_RATES[: 1 + int(100 * loosest_rate(study) + 1e-6)]
    bands = {model: approval_bands(cutoff_order(study, model), study.reviewed.weight, rates) for model in study.models}
    measured = study.bootstrap(study.headline).draws(
        [_measured_curve(study, model, rates, *bands[model]) for model in bands]
    )
    return {
        model: _whole_curve(study, model, draws, *bands[model]) for model, draws in zip(bands, measured, strict=True)
    }


@shared
def shown_rates(study: Study, model: str) -> Ints:
    """The points of the model's profit curve that may be drawn, as places in `APPROVAL_RATES`.

    Each differs for enough people from the next, from the rules that are priced, and from the other models' points.
    """
    curves, loans, people = profit_curves(study), study.reviewed, study.portfolio.people
    entry, points, rows = curves[model].entry, len(curves[model].realised), loans.known.row_numbers
    is_shown = people.apart([(rows, curve.entry - 1) for curve in curves.values()], points + 1)[:points]
    priced = (decision[loans.known_positions] for decision in _decisions(study)[model].values())
    others = [curves[name].entry for name in study.models[: study.models.index(model)]]
    for other in (*others, *(np.where(decision > 0, 0, points).astype(np.uint8) for decision in priced)):
        first, last = np.minimum(entry, other), np.maximum(entry, other)
        differing = np.cumsum(np.bincount(first, minlength=points + 1) - np.bincount(last, minlength=points + 1))
        for point in np.flatnonzero((differing[:points] > 0) & (differing[:points] < people.enough_rows)):
            is_shown[point] &= not people.are_few(rows[(first <= point) & (point < last)])
    return np.flatnonzero(is_shown)


def best_cutoff_decision(study: Study, model: str, profit: Floats) -> Floats:
    """The decision of the single cut-off that, in hindsight, earns the most of this profit before outcomes stop."""
    order, within = cutoff_order(study, model), within_reach(study, model)
    return np.where(order.level < best_cutoff(order, profit * study.reviewed.weight * within), within, 0.0)


@shared
def _decisions(study: Study) -> dict[str, dict[str, Floats]]:
    """Each model's decision under each rule. Any two are the same, or differ for enough people."""
    own = {model: _decisions_of(study, model) for model in study.models}
    apart = kept_apart(study, {(model, rule): own[model][rule] for model in own for rule in own[model]})
    return {model: {rule: apart[model, rule] for rule in own[model]} for model in own}


def _decisions_of(study: Study, model: str) -> dict[str, Floats]:
    """The model's decision under each applicable rule. Only the deployed one goes past where outcomes stop."""
    loans, order = study.reviewed, cutoff_order(study, model)
    classes = order.classes(
        np.nan_to_num(loans.outcome), loans.weight * (~np.isnan(loans.outcome) & eligible(study, model))
    )
    within = within_reach(study, model)
    rules = {} if has_declines(study) or declines_few(study) else {"approve_all": within}
    if study.spec.rule_of(model):
        rules["deployed"] = deployed_approvals(study, model)
    rules["ks_cutoff"] = np.where(order.level < levels_approved_at_max_ks(*classes), within, 0.0)
    rules["best_cutoff"] = best_cutoff_decision(study, model, filled_profit(study, model))
    if study.spec.is_priced and can_recalibrate(study):
        rules["per_loan"] = approve_if_profitable(study, model, recalibrated_pds(study, model, "isotonic")) * within
    return rules


@dataclass(frozen=True)
class RuleResult:
    """What one approval rule decides, and what that earns."""

    approved: Floats
    """How much of each loan under review the rule approves, from 0 to 1."""
    lending: Lending
    """The same with its prices and costs."""
    profit: Draws


@shared
def rule_results(study: Study) -> dict[str, dict[str, RuleResult]]:
    """What each approval rule decides and earns: by model, and then by a key of `RULE_TITLES`."""
    decisions = {(model, rule): made for model, rules in _decisions(study).items() for rule, made in rules.items()}
    columns = (
        deployed_earnings(study, model) if rule == "deployed" else earnings(study, model, approved)
        for (model, rule), approved in decisions.items()
    )
    results: dict[str, dict[str, RuleResult]] = {model: {} for model in study.models}
    for ((model, rule), approved), draws in zip(decisions.items(), resampled_totals(study, columns), strict=True):
        lending = deployed_lending(study, model) if rule == "deployed" else lending_by(study, model, approved)
        results[model][rule] = RuleResult(approved, lending, with_declined(study, lending, draws))
    return results
