"""A live test: the applicants of a challenger's arm and of the champion's, each scaled to stand for all."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from validator.decisions.book import loan_book
from validator.decisions.declines import without_outcome
from validator.decisions.lending import Lending, lending_by
from validator.decisions.strategy import review_costs
from validator.loans import Loans
from validator.portfolio import NO_ARM
from validator.stats.arrays import Flags, Floats, Ints, divide, ratio, sum_by
from validator.stats.estimate import Estimate, normal_estimate
from validator.stats.proportions import group_rates
from validator.study import Study, shared

_BY_CHANCE = 0.01
"""The p-value below which the challenger's share differs from period to period."""
_FEWEST_IN_PERIOD = 5
"""The fewest applicants that each arm needs in a period, where the arms are compared period by period."""


@dataclass(frozen=True)
class Arms:
    """Two arms among some loans. Each array has a value for every one of those loans."""

    loans: Loans
    challenger_factor: Floats
    """For how many times its weight each applicant of the challenger's arm stands; 0 for the others."""
    champion_factor: Floats
    cell: Ints | None
    """Each applicant's arm and stratum, whose sizes are fixed. None where the declined are not among the loans."""
    shares_vary: bool
    """Whether the challenger's share changed over time, so that the arms are compared period by period."""

    @property
    def contrast(self) -> Floats:
        """Each applicant's factor in the challenger's arm less the champion's."""
        return self.challenger_factor - self.champion_factor

    @property
    def size(self) -> float:
        """The applicants whose mean would be as precise as the difference between the arms' means."""
        first, second = (int(np.count_nonzero(factor)) for factor in (self.challenger_factor, self.champion_factor))
        return ratio(first * second, first + second)

    def sum_of(self, parts: Floats) -> Estimate:
        """The weighted sum of each applicant's part, which holds their factor already, as at a single look."""
        weight = self.loans.weight
        influence = weighted = parts * weight
        if self.cell is not None:
            influence = (
                weighted - weight * divide(sum_by(self.cell, weighted, 0), sum_by(self.cell, weight, 0))[self.cell]
            )
        return normal_estimate(weighted.sum(), math.sqrt(self.loans.design.variance(influence)))


def in_arm(study: Study, model: str, loans: Loans) -> Flags:
    """Which of these loans the model decided in the live test."""
    arm = study.portfolio.arm
    return np.zeros(len(loans), bool) if arm is None else arm[loans.rows] == study.models.index(model)


@shared
def armed_loans(study: Study) -> Loans:
    """All the applicants who took part in the live test, with or without an outcome."""
    assert study.portfolio.arm is not None
    return study.everyone.where(study.portfolio.arm != NO_ARM)


@shared
def ripe_applicants(study: Study) -> Flags:
    """Which applicants under review took part in the live test, in a period that has outcomes."""
    arm, calendar, loans = study.portfolio.arm, study.portfolio.calendar, study.reviewed
    if arm is None:
        return np.zeros(len(loans), bool)
    armed = arm[loans.rows] != NO_ARM
    period = calendar.codes[loans.rows] if calendar else np.zeros(len(loans), np.intp)
    return np.asarray(armed & (sum_by(period, armed & ~without_outcome(study), 0) > 0)[period])


@shared
def lacks_declined(study: Study) -> bool:
    """Whether every applicant of the live test has an outcome, so that the declined are not in the data."""
    return not without_outcome(study)[ripe_applicants(study)].any() and bool(ripe_applicants(study).any())


def arms_among(study: Study, challenger: str, loans: Loans, chosen: Flags) -> Arms | None:
    """The two models' arms among the chosen loans, scaled to all the loans; None if either is empty."""
    names, calendar = (challenger, study.spec.champion), study.portfolio.calendar
    new, old = (chosen & in_arm(study, name, loans) for name in names)
    if not (new.any() and old.any()):
        return None
    period = calendar.codes[loans.rows] if calendar else np.zeros(len(loans), np.intp)
    shares_vary = _shares_vary(loans, period, new, old)
    if lacks_declined(study):
        shares = study.spec.data.arm_shares
        whole = loans.weight.sum() / loans.weight[chosen].sum()
        new_factor, old_factor = (
            arm * whole / shares.get(name, np.nan) for arm, name in zip((new, old), names, strict=True)
        )
        return Arms(loans, np.where(new, new_factor, 0), np.where(old, old_factor, 0), None, shares_vary)
    stratum = period if shares_vary else np.zeros(len(loans), np.intp)
    if shares_vary:
        has_both = (np.minimum(sum_by(period, new, 0), sum_by(period, old, 0)) >= _FEWEST_IN_PERIOD)[period]
        new, old, chosen = new & has_both, old & has_both, chosen & has_both
    if not chosen.any():
        return None
    wanted = sum_by(stratum, loans.weight * chosen, 0) * loans.weight.sum() / loans.weight[chosen].sum()
    new_factor, old_factor = (
        np.where(arm, divide(wanted, sum_by(stratum, loans.weight * arm, 0))[stratum], 0) for arm in (new, old)
    )
    return Arms(loans, new_factor, old_factor, 3 * stratum + new + 2 * old, shares_vary)


def _shares_vary(loans: Loans, period: Ints, new: Flags, old: Flags) -> bool:
    """Whether the challenger's share of the two arms differs between periods by more than chance."""
    periods = int(period.max()) + 1
    shares = group_rates(new, loans.design, np.where(new | old, period, periods), periods + 1)
    used = np.flatnonzero(shares.rows[:periods])
    overall = shares.event_weight[used].sum() / shares.weight[used].sum()
    statistic = (shares.effective[used] * np.square(shares.rate[used] - overall)).sum() / (overall * (1 - overall))
    return len(used) > 1 and bool(chdtrc(len(used) - 1, statistic) < _BY_CHANCE)


@shared
def tested_arms(study: Study, challenger: str) -> Arms | None:
    """The two arms under review; None unless the challenger was tested live there, and outcomes are in."""
    if study.portfolio.arm is None or challenger == study.spec.champion:
        return None
    return arms_among(study, challenger, study.reviewed, ripe_applicants(study))


def is_tested_live(study: Study, challenger: str) -> bool:
    """Whether a live test, and not a back-test, tells the challenger's gain."""
    return tested_arms(study, challenger) is not None


def arm_lending(study: Study, model: str, factor: Floats) -> Lending:
    """What an arm really lent, and spent on reviews, scaled to all applicants. A row with no outcome earned nothing."""
    return Lending(
        lending_by(study, model, factor * ~without_outcome(study)).shares, factor * review_costs(study, model)
    )


def change_between(study: Study, challenger: str, arms: Arms) -> Lending:
    """The lending of the challenger's arm less that of the champion's."""
    old = arm_lending(study, study.spec.champion, arms.champion_factor)
    return arm_lending(study, challenger, arms.challenger_factor) - old


def live_earnings(study: Study, lending: Lending, shifts: tuple[float, float] = (0.0, 0.0)) -> Floats:
    """Each applicant's part in what an arm earned, or in the difference between two."""
    return lending.of(lambda model: loan_book(study, model).profit_if(*shifts)) - lending.cost
