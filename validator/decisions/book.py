"""The sample under review as a loan book: what each loan earns or loses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from validator.loans import Loans
from validator.results import Figure, Measure, Message, Unit, say
from validator.stats.arrays import Floats, divide, weighted_sum
from validator.stats.estimate import Estimate
from validator.study import Study, shared

MARGIN_SHIFTS = (-0.05, 0.0, 0.05)
LGD_SHIFTS = (-0.10, 0.0, 0.10)


@dataclass(frozen=True)
class LoanPayoffs:
    """What each loan earns if it is repaid, and what it loses if it defaults."""

    gain: Floats
    loss: Floats

    @property
    def break_even_pd(self) -> Floats:
        """0 for a loan that cannot earn."""
        earning = np.maximum(self.gain, 0)
        return np.nan_to_num(divide(earning, earning + self.loss))

    def expected(self, pd: Floats | float) -> Floats:
        """Given the outcome in place of a PD, this is the realised profit."""
        return (1 - pd) * self.gain - pd * self.loss


def loan_payoffs(study: Study, margin_shift: float = 0.0, lgd_shift: float = 0.0) -> LoanPayoffs:
    portfolio, rows = study.portfolio, study.reviewed.rows
    assert portfolio.pricing
    assert portfolio.amount is not None
    assert portfolio.term_months is not None
    amount, years, lgd = portfolio.amount[rows], portfolio.term_months[rows] / 12, portfolio.pricing.lgd[rows]
    # The loan amortises, so half of it is outstanding on average.
    gain = (portfolio.pricing.margin[rows] + margin_shift) * amount * years / 2
    return LoanPayoffs(gain, np.clip(lgd + lgd_shift, 0, np.maximum(lgd, 1)) * amount)


@dataclass(frozen=True)
class LoanBook:
    loans: Loans
    profit: Floats
    """Realised; 0 where the outcome is unknown."""
    stakes: LoanPayoffs | None
    """None where only realised profit is given."""

    def total(self, values: Floats) -> float:
        return weighted_sum(values, self.loans.weight)


@shared
def loan_book(study: Study) -> LoanBook:
    loans, realised = study.reviewed, study.portfolio.realised_profit
    at_stake = loan_payoffs(study) if study.portfolio.pricing else None
    if realised is not None:
        return LoanBook(loans, np.where(np.isnan(loans.outcome), 0, realised[loans.rows]), at_stake)
    assert at_stake
    return LoanBook(loans, np.nan_to_num(at_stake.expected(loans.outcome)), at_stake)


def stated_payoffs(study: Study) -> LoanPayoffs:
    """The book's stakes, for a check that needs pricing."""
    found = loan_book(study).stakes
    assert found
    return found


def profit_if(study: Study, margin_shift: float, lgd_shift: float) -> Floats:
    """Each loan's realised profit, moved by as much as the formula moves under other economics."""
    money = loan_book(study)
    outcome = money.loans.outcome
    change = loan_payoffs(study, margin_shift, lgd_shift).expected(outcome) - stated_payoffs(study).expected(outcome)
    return money.profit + np.nan_to_num(change)


def scenario_name(margin_shift: float, lgd_shift: float) -> str:
    return f"margin {margin_shift:+.2f}, lgd {lgd_shift:+.2f}"


def shift_label(shift: float) -> Message:
    return (
        say("{shift} points", shift=Figure(value=shift * 100, unit=Unit.EXACT, signed=True))
        if shift
        else say("as stated")
    )


def profit_range(held: LoanBook, approved: Floats) -> tuple[float, float]:
    """The least and the most that these decisions, or changes of decision, could earn once all outcomes are known."""
    if held.stakes is None:
        return np.nan, np.nan
    unknown, seen = approved * np.isnan(held.loans.outcome), held.total(approved * held.profit)
    ends = np.array([unknown * held.stakes.gain, -unknown * held.stakes.loss])
    return seen + held.total(ends.min(axis=0)), seen + held.total(ends.max(axis=0))


def allowing_for_unknown(
    study: Study, approved: Floats, seen: Estimate, rate: Callable[[Estimate], Measure]
) -> Measure:
    """The rated profit of these decisions; inconclusive if those of them with no outcome could change the rating."""
    held, measure = loan_book(study), rate(seen)
    if measure.rating == "inconclusive" or not approved[np.isnan(held.loans.outcome)].any():
        return measure
    worst, best = (end - seen.value for end in profit_range(held, approved))

    def bounds(tail: float) -> tuple[float, float]:
        low, high = seen.between(tail)
        return low + min(worst, 0), high + max(best, 0)

    widened = rate(Estimate(seen.value, bounds))
    if widened.rating != "inconclusive":
        return widened.model_copy(update={"low": measure.low, "high": measure.high, "finding": measure.finding})
    doubt = say("The loans whose outcome is unknown could reverse the result.")
    return measure.model_copy(update={"rating": "inconclusive", "doubt": doubt, "finding": None})


def resampled_totals(study: Study, columns: Iterable[Floats]) -> Floats:
    """Bootstrap draws of each column's total over the loans with a known outcome, for a book of the same size."""
    loans = study.reviewed
    means = study.bootstrap(study.headline).means(column[loans.has_outcome] for column in columns)
    return means * float(loans.known.weight.sum())
