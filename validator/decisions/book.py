"""The sample under review as a loan book: what each loan earns or loses."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TypeVar

import numpy as np

from validator.loans import Loans
from validator.results import Figure, Item, Message, Unit, say
from validator.stats.arrays import Floats, divide, weighted_sum
from validator.stats.draws import Draws
from validator.study import Study, shared

MARGIN_SHIFTS = (-0.05, 0.0, 0.05)
"""The changes to the yearly margin that the sensitivity checks try."""
LGD_SHIFTS = (-0.10, 0.0, 0.10)
"""The changes to the loss given default that the sensitivity checks try."""
SCENARIOS = list(product(MARGIN_SHIFTS, LGD_SHIFTS))
"""The other economics that are tried: each a shift in margin and a shift in LGD."""

Key = TypeVar("Key")
"""The type of whatever names each decision in a mapping of decisions."""


@dataclass(frozen=True)
class LoanPayoffs:
    """What each loan earns if it is repaid, and what it loses if it defaults."""

    gain: Floats
    """What each loan earns if it is repaid."""
    loss: Floats
    """What each loan loses if it defaults."""

    @cached_property
    def stake(self) -> Floats:
        """What a default costs on each loan: the loss, and the gain that is forgone."""
        return self.gain + self.loss

    @property
    def break_even_pd(self) -> Floats:
        """The PD at which each loan's expected profit is zero; 0 for a loan that cannot earn."""
        earning = np.maximum(self.gain, 0)
        return np.nan_to_num(divide(earning, earning + self.loss))

    def expected(self, pd: Floats | float) -> Floats:
        """Each loan's expected profit. Given the outcome in place of a PD, this is the realised profit."""
        return (1 - pd) * self.gain - pd * self.loss


def loan_payoffs(loans: Loans, margin_shift: float = 0.0, lgd_shift: float = 0.0) -> LoanPayoffs:
    """The payoffs of these loans, with their margin and LGD shifted by these amounts."""
    portfolio, rows = loans.portfolio, loans.rows
    assert portfolio.pricing
    assert portfolio.amount is not None
    assert portfolio.term_months is not None
    amount, years, lgd = portfolio.amount[rows], portfolio.term_months[rows] / 12, portfolio.pricing.lgd[rows]
    # The loan amortises, so half of it is outstanding on average.
    gain = (portfolio.pricing.margin[rows] + margin_shift) * amount * years / 2
    return LoanPayoffs(gain, np.clip(lgd + lgd_shift, 0, np.maximum(lgd, 1)) * amount)


@dataclass(frozen=True)
class LoanBook:
    """Loans with their profits."""

    loans: Loans
    profit: Floats
    """Each loan's realised profit; 0 where the outcome is unknown."""
    payoffs: LoanPayoffs | None
    """What each loan stood to earn or lose; None where only realised profit is given."""

    def total(self, values: Floats) -> float:
        """The sum over the whole book that the weighted sample stands for."""
        return weighted_sum(values, self.loans.weight)


@shared
def loan_book(study: Study) -> LoanBook:
    """The loans under review with their profits, as recorded or else by the formula."""
    loans, realised = study.reviewed, study.portfolio.realised_profit
    payoffs = loan_payoffs(study.reviewed) if study.portfolio.pricing else None
    if realised is not None:
        return LoanBook(loans, np.where(np.isnan(loans.outcome), 0, realised[loans.rows]), payoffs)
    assert payoffs
    return LoanBook(loans, np.nan_to_num(payoffs.expected(loans.outcome)), payoffs)


def stated_payoffs(study: Study) -> LoanPayoffs:
    """The payoffs under the spec's own economics, for a check that needs pricing."""
    payoffs = loan_book(study).payoffs
    assert payoffs
    return payoffs


def profit_if(study: Study, margin_shift: float, lgd_shift: float) -> Floats:
    """Each loan's realised profit, moved by as much as the formula moves under other economics."""
    outcome = study.reviewed.outcome
    change = loan_payoffs(study.reviewed, margin_shift, lgd_shift).expected(outcome) - stated_payoffs(study).expected(
        outcome
    )
    return loan_book(study).profit + np.nan_to_num(change)


def scenario_item(margin_shift: float, lgd_shift: float) -> Item:
    """The item that names a scenario of shifted margin and LGD, for a measure taken under it."""
    name = f"margin {margin_shift:+.2f}, lgd {lgd_shift:+.2f}"
    return Item.scenario(name, margin_shift=margin_shift, lgd_shift=lgd_shift)


def shift_label(shift: float) -> Message:
    """A table's label for a shift in margin or LGD."""
    points = Figure(value=shift * 100, unit=Unit.EXACT, signed=True)
    return say("{shift} points", shift=points) if shift else say("as stated")


def resampled_totals(study: Study, columns: Iterable[Floats]) -> list[Draws]:
    """Bootstrap draws of each column's total over the loans with a known outcome, for a book of the same size."""
    loans = study.reviewed
    size = float(loans.known.weight.sum())
    means = study.bootstrap(study.headline).means(column[loans.known_positions] for column in columns)
    return [Draws(mean.estimate * size, mean.replicates * size) for mean in means]


def resampled_profits(study: Study, decisions: Mapping[Key, Floats]) -> dict[Key, Draws]:
    """Bootstrap draws of what each decision, or change of decision, earns if it is the same in every resample."""
    totals = resampled_totals(study, (loan_book(study).profit * approved for approved in decisions.values()))
    return dict(zip(decisions, totals, strict=True))
