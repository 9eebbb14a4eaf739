"""The sample under review as a loan book: what each loan earned at each model's prices."""

from dataclasses import dataclass

import numpy as np

from validator.decisions.default_fit import common_pds
from validator.decisions.lifetime import follows_cash_flows
from validator.decisions.payoffs import LoanPayoffs, loan_payoffs
from validator.decisions.prices import economics_of, price_setter, recorded_profit
from validator.stats.arrays import Floats, divide, weighted_mean, weighted_sum
from validator.stats.cash_flows import Flows
from validator.study import Study, shared


@dataclass(frozen=True)
class LoanBook:
    """The loans under review with their profits, at one model's prices."""

    profit: Floats
    """Each loan's realised profit, with what is projected past the horizon; 0 where the outcome is unknown."""
    payoffs: LoanPayoffs | None
    """What each loan stood to earn or lose; None where only realised profit is given."""
    flows: Flows | None
    """Each loan's flows, given its outcome; 0 where that is unknown."""

    def profit_if(self, margin_shift: float, lgd_shift: float) -> Floats:
        """Each loan's profit, moved by as much as the formula moves under other economics."""
        if not (margin_shift or lgd_shift):
            return self.profit
        assert self.payoffs
        assert self.flows
        return self.profit + (
            self.payoffs.under(margin_shift, lgd_shift).worth(self.flows) - self.payoffs.worth(self.flows)
        )


def loan_book(study: Study, model: str) -> LoanBook:
    """The loans under review with their profits at the model's prices, as recorded or else by the formula."""
    return _loan_book(study, price_setter(study, model))


@shared
def _loan_book(study: Study, model: str) -> LoanBook:
    recorded, champion = recorded_profit(study, model), study.spec.champion
    if not study.spec.is_priced:
        assert recorded is not None
        return LoanBook(recorded, None, None)
    payoffs = loan_payoffs(study, model, study.reviewed)
    flows = _realised_flows(study, payoffs)
    profit = _by_formula(study, payoffs, flows)
    if recorded is None:
        return LoanBook(profit, payoffs, flows)
    if (
        model != champion
        and economics_of(study, model).realised_profit == economics_of(study, champion).realised_profit
    ):
        # It was earned at the prices of the model that made the loan.
        is_own = (
            False
            if study.portfolio.arm is None
            else study.portfolio.arm[study.reviewed.rows] == study.models.index(model)
        )
        theirs = stated_payoffs(study, champion)
        recorded = recorded + np.where(is_own, 0, profit - _by_formula(study, theirs, _realised_flows(study, theirs)))
    return LoanBook(recorded, payoffs, flows)


def _projected_pds(study: Study) -> Floats | float:
    """The PDs from which flows are projected. The simple formula is a straight line, and needs none."""
    return common_pds(study) if follows_cash_flows(study) else 0.0


def _realised_flows(study: Study, payoffs: LoanPayoffs) -> Flows:
    """The flows of each loan under review, given its outcome; 0 where that is unknown."""
    return Flows(*map(np.nan_to_num, payoffs.flows_given(study.reviewed.outcome, _projected_pds(study))))


def _by_formula(study: Study, payoffs: LoanPayoffs, flows: Flows) -> Floats:
    return np.where(np.isnan(study.reviewed.outcome), 0, payoffs.earned(flows))


def stated_payoffs(study: Study, model: str) -> LoanPayoffs:
    """The payoffs at the model's prices, for a check that needs pricing."""
    payoffs = loan_book(study, model).payoffs
    assert payoffs
    return payoffs


def amounts_lent(study: Study, model: str) -> Floats | None:
    """What the model would lend to each applicant under review; None where the data has no amounts."""
    if study.spec.is_priced:
        return stated_payoffs(study, model).prices.amount
    return None if study.portfolio.amount is None else study.portfolio.amount[study.reviewed.rows]


def total(study: Study, values: Floats) -> float:
    """The sum of a value of each loan under review, over the whole book that the weighted sample stands for."""
    return weighted_sum(values, study.reviewed.weight)


@shared
def default_costs(study: Study, model: str) -> Floats:
    """What a default would cost on each loan under review, at the model's prices.

    With recorded profits alone it is the mean cost, scaled by each profit against those of loans that ended likewise.
    """
    book, loans = loan_book(study, model), study.reviewed
    if book.payoffs:
        return book.payoffs.cost_of_default(_projected_pds(study))
    sides = loans.weight * (loans.outcome == 0), loans.weight * (loans.outcome == 1)
    cost = weighted_mean(book.profit, sides[0]) - weighted_mean(book.profit, sides[1])
    usual = np.array([weighted_mean(np.abs(book.profit), side) for side in sides])
    return np.asarray(np.nan_to_num(cost * divide(np.abs(book.profit), usual[(loans.outcome == 1).astype(np.intp)])))


@shared
def _expected_profits(study: Study, model: str) -> Floats:
    return stated_payoffs(study, model).expected(common_pds(study))


@shared
def later_risk_effect(study: Study, model: str, factor: float) -> Floats:
    """What each loan under review would earn more, were its hazard past the horizon multiplied; 0 if it is recorded."""
    effect = stated_payoffs(study, model).with_later_risk(factor).expected(common_pds(study)) - _expected_profits(
        study, model
    )
    return effect * np.isnan(study.reviewed.outcome) if economics_of(study, model).realised_profit else effect
