"""Reject inference: what declined applicants would earn, if they default like approved ones with their scores."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from scipy.special import expit

from validator.decisions.alike import differing
from validator.decisions.approvals import deployed_approvals
from validator.decisions.book import loan_book, total
from validator.decisions.declines import has_declines, without_outcome
from validator.decisions.default_fit import DefaultFit, default_fit
from validator.decisions.earnings import Key, counted_costs, resampled_profits
from validator.decisions.lending import Lending
from validator.decisions.payoffs import LoanPayoffs, loan_payoffs
from validator.decisions.prices import price_setter
from validator.decisions.scenarios import AS_STATED, Shifts
from validator.loans import Loans
from validator.stats.arrays import Flags, Floats, Ints, sum_by, weighted_sum
from validator.stats.draws import Draws
from validator.stats.recalibration import scale_odds
from validator.study import Study, shared

_PEERS = 3
"""How many times the fewest people stand in for a few declined applicants."""


@dataclass(frozen=True)
class RejectInference:
    """The declined applicants under review, each with an inferred PD."""

    declined: Loans
    positions: Ints
    """Their positions among the loans under review."""
    pd: Floats
    payoffs: Mapping[str, LoanPayoffs]
    """Their payoffs, by each model that sets prices."""
    fit: DefaultFit
    hidden: Flags
    """Those who are too few in some model's lending, or in its change, to count at their own amounts and PDs."""
    _priced: dict[str, tuple[Floats, Floats]] = field(default_factory=dict, init=False)

    def with_odds(self, factor: float) -> "RejectInference":
        """The same applicants with their odds of default multiplied."""
        return replace(self, pd=scale_odds(self.pd, factor))

    def under(self, shifts: Shifts) -> "RejectInference":
        """The same applicants under other economics."""
        if shifts == AS_STATED:
            return self
        return replace(self, payoffs={model: payoffs.under(*shifts) for model, payoffs in self.payoffs.items()})

    def profits(self, model: str) -> Floats:
        """Each applicant's expected profit, at the prices of a model that sets them."""
        return self._profits_and_costs(model)[0]

    def expected(self, lending: Lending) -> float:
        """What a lending, or a change of it, would earn on these applicants."""
        return weighted_sum(self._part_in(lending, self.profits), self.declined.weight)

    def profit(self, lending: Lending) -> Draws:
        """Draws of `expected`, which vary with the error of the fit."""
        slopes = np.einsum("ij,j->i", self._terms, self._slopes(self._part_in(lending, self._default_costs)))
        return Draws(expected := self.expected(lending), expected + slopes @ self.fit.errors)

    def curve(self, model: str, band: Ints, shares: Floats) -> list[Draws]:
        """Draws of the profit for each row of `shares`, which holds the approved share of each band of the loans."""
        columns = self.profits(model) * self.declined.weight, *(self._terms * self._slopes(self._default_costs(model)))
        totals, *slopes = (shares @ sum_by(band[self.positions], values, shares.shape[1]) for values in columns)
        return list(map(Draws, map(float, totals), totals[:, np.newaxis] + np.transpose(slopes) @ self.fit.errors))

    def luck(self, lending: Lending) -> float:
        """The variance that their outcomes would have brought to the profit, were they known."""
        spread = np.square(self._part_in(lending, self._default_costs)) * self.pd * (1 - self.pd)
        return weighted_sum(spread, self.declined.weight)

    def _part_in(self, lending: Lending, values: Callable[[str], Floats]) -> Floats:
        """Each of these applicants' part in a lending's sum, given their value at each model's prices."""
        return Lending({model: share[self.positions] for model, share in lending.shares.items()}).of(values)

    def _default_costs(self, model: str) -> Floats:
        return self._profits_and_costs(model)[1]

    def _profits_and_costs(self, model: str) -> tuple[Floats, Floats]:
        if model not in self._priced:
            flows, slopes = self.payoffs[model].repayment.flows(self.pd)
            self._priced[model] = (
                self._blurred(self.payoffs[model].earned(flows)),
                self._blurred(-self.payoffs[model].worth(slopes)),
            )
        return self._priced[model]

    def _blurred(self, values: Floats) -> Floats:
        """The values, with those of the hidden applicants replaced by the mean of the many with the nearest PDs."""
        if not self.hidden.any():
            return values
        distance = np.where(self.hidden, np.inf, np.abs(self.pd - self.pd[self.hidden].mean()))
        peers = np.argsort(distance, kind="stable")[: _PEERS * self.declined.portfolio.people.enough_rows]
        return np.where(self.hidden, values[peers].mean(), values)

    @property
    def _terms(self) -> Floats:
        return self.fit.terms.take(self.positions, axis=1)

    def _slopes(self, default_costs: Floats) -> Floats:
        """How each applicant's weighted profit moves with their log-odds."""
        return -self.declined.weight * default_costs * self.pd * (1 - self.pd)


@shared
def reject_inference(study: Study) -> RejectInference | None:
    """The inferred PDs of the declined. None if there are none, if they are not priced, or if no PD can be fitted."""
    if study.is_arm:  # What an arm approved and did not book was not taken up, and earned nothing.
        return None
    if not (has_declines(study) and study.spec.is_priced and (fit := default_fit(study, tuple(study.models)))):
        return None
    positions = np.flatnonzero(without_outcome(study))
    declined = study.reviewed.where(positions)
    setters = dict.fromkeys(price_setter(study, model) for model in study.models)
    payoffs = {model: loan_payoffs(study, model, declined) for model in setters}
    hidden, ruled = np.zeros(len(positions), bool), [model for model in study.models if study.spec.rule_of(model)]
    decisions = [np.zeros(len(positions)), *(deployed_approvals(study, model)[positions] for model in ruled)]
    for first, second in combinations(decisions, 2):
        hidden |= differing(first, second) & declined.where(differing(first, second)).are_few
    return RejectInference(declined, positions, expit(fit.coefficients @ fit.terms[:, positions]), payoffs, fit, hidden)


def with_declined(study: Study, lending: Lending, measured: Draws) -> Draws:
    """The measured profit of a lending, or a change of it, plus what is inferred for the declined in it."""
    inference = reject_inference(study)
    return measured + inference.profit(lending) if inference else measured


def whole_profits(study: Study, lendings: Mapping[Key, Lending]) -> dict[Key, Draws]:
    """Draws of what each lending, or change of it, earns on all applicants, the declined by inference."""
    measured = resampled_profits(study, lendings)
    return {key: with_declined(study, lending, measured[key]) for key, lending in lendings.items()}


def filled_profit(study: Study, model: str, shifts: Shifts = AS_STATED) -> Floats:
    """Each loan's profit at the model's prices and under these shifts, with the inferred one for the declined."""
    profit = loan_book(study, model).profit_if(*shifts)
    if inference := reject_inference(study):
        profit = profit.copy()
        profit[inference.positions] = inference.under(shifts).profits(price_setter(study, model))
    return profit


def filled_outcome(study: Study) -> Floats:
    """Each loan's outcome, with the inferred PD for the declined; NaN where there is neither."""
    outcome = study.reviewed.outcome
    if inference := reject_inference(study):
        outcome = outcome.copy()
        outcome[inference.positions] = inference.pd
    return outcome


def whole_earnings(study: Study, lending: Lending) -> Floats:
    """Each applicant's part in what a lending, or a change of it, earns, the declined by inference."""
    return lending.of(lambda model: filled_profit(study, model)) - counted_costs(study, lending.cost)


def whole_total(study: Study, lending: Lending) -> float:
    """What a lending, or a change of it, earns on all applicants, the declined by inference."""
    return total(study, whole_earnings(study, lending))
