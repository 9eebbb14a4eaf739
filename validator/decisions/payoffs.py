"""What a loan is expected to earn, at any PD."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from validator.decisions.lifetime import repayment_of
from validator.decisions.prices import Prices, prices_of
from validator.loans import Loans
from validator.stats.arrays import Floats, divide
from validator.stats.cash_flows import Flows, HalfOutstanding, MonthlyCashFlows, Repayment
from validator.study import Study

_NEWTON_STEPS = 6


@dataclass(frozen=True)
class LoanPayoffs:
    """Some loans at one model's prices."""

    prices: Prices
    repayment: Repayment

    def worth(self, flows: Flows) -> Floats:
        """What these flows earn on each loan, beside any upfront fee."""
        prices = self.prices
        earned = (
            prices.margin * prices.amount * prices.drawn * flows.balance_years - self.loss_at_outset * flows.defaulted
        )
        return earned + prices.annual_fee * flows.years_open

    def earned(self, flows: Flows) -> Floats:
        """Each loan's profit, given its flows."""
        return self.worth(flows) + self.prices.upfront_fee * self.prices.amount

    def expected(self, pd: Floats | float) -> Floats:
        """Each loan's expected profit at this PD."""
        return self.earned(self.repayment.flows(pd)[0])

    def cost_of_default(self, pd: Floats | float) -> Floats:
        """What one more default costs among loans of this PD: the loss, the gain forgone, and the later risk."""
        return -self.worth(self.repayment.flows(pd)[1])

    def flows_given(self, outcome: Floats, pd: Floats | float) -> Flows:
        """Each loan's flows at its PD, moved along their slope to its outcome.

        Where the PDs are a little out, the outcomes correct them, so a sum hardly depends on how they were fitted.
        """
        expected, slopes = self.repayment.flows(pd)
        return Flows(*(flow + slope * (outcome - pd) for flow, slope in zip(expected, slopes, strict=True)))

    @cached_property
    def loss_at_outset(self) -> Floats:
        """What each loan would lose by a default before any of it is repaid."""
        return self.prices.lgd * self.prices.amount * self.prices.at_default

    @cached_property
    def gain(self) -> Floats:
        """What each loan earns if it never defaults."""
        return self.expected(0.0)

    @cached_property
    def loss(self) -> Floats:
        """What each loan loses at worst."""
        return -self.expected(1.0)

    @cached_property
    def break_even_pd(self) -> Floats:
        """The PD at which each loan's expected profit is zero; 0 for a loan that cannot earn."""
        pd = np.zeros(len(self.gain))
        for _ in range(1 if isinstance(self.repayment, HalfOutstanding) else _NEWTON_STEPS):
            flows, slopes = self.repayment.flows(pd)
            pd = np.clip(pd - np.nan_to_num(divide(self.earned(flows), self.worth(slopes))), 0, 1) * (self.gain > 0)
        return pd

    def under(self, margin_shift: float, lgd_shift: float) -> "LoanPayoffs":
        """The same loans and instalments, with the margin and the LGD shifted by these amounts."""
        margin, lgd = self.prices.margin + margin_shift, np.clip(self.prices.lgd + lgd_shift, 0, 1)
        return replace(self, prices=replace(self.prices, margin=margin, lgd=lgd))

    def with_later_risk(self, factor: float) -> "LoanPayoffs":
        """The same loans, which are followed month by month, with their hazard past the horizon multiplied."""
        assert isinstance(self.repayment, MonthlyCashFlows)
        return replace(self, repayment=replace(self.repayment, timing=self.repayment.timing.with_later_risk(factor)))


def loan_payoffs(study: Study, model: str, loans: Loans) -> LoanPayoffs:
    """These loans at the model's prices."""
    prices = prices_of(study, model, loans)
    return LoanPayoffs(prices, repayment_of(study, loans, prices))
