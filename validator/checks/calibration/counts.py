"""The defaults of some loans against those that their PDs expect, and the years that the loans fall in."""

from dataclasses import dataclass

import numpy as np

from validator.loans import Loans
from validator.performance.latest import period_months
from validator.performance.models import outcome_doubt
from validator.portfolio import Calendar
from validator.results import Value, percent
from validator.stats.arrays import Ints, ratio, weighted_mean
from validator.stats.contrasts import UNDEFINED, relative_excess
from validator.stats.estimate import Estimate
from validator.stats.grade_tests import binomial_rate, cycle_p
from validator.stats.proportions import group_rates
from validator.study import Concern, Study, Trial


@dataclass(frozen=True)
class DefaultCount:
    """The defaults of some loans with a known outcome, and what a model's PDs expect of them."""

    loans: Loans
    size: float
    """The loans' effective number."""
    rate: Estimate
    """The default rate, with its exact interval."""
    mean_pd: float

    @classmethod
    def of(cls, study: Study, model: str, loans: Loans) -> "DefaultCount":
        """Count the defaults of these loans against the model's PDs."""
        observed = group_rates(loans.outcome, loans.design)
        size, mean_pd = float(observed.effective[0]), weighted_mean(study.pd(model)[loans.rows], loans.weight)
        return cls(loans, size, binomial_rate(size, size * float(observed.rate[0])), mean_pd)

    @property
    def defaults_over_pd(self) -> Estimate:
        return self.rate.transformed(lambda rate: 1 + relative_excess(rate, self.mean_pd))

    @property
    def pd_over_defaults(self) -> Estimate:
        return self.rate.transformed(lambda rate: ratio(self.mean_pd, rate)) if self.rate.value else UNDEFINED

    @property
    def details(self) -> dict[str, Value]:
        """The default rate and the mean PD, for a finding's wording."""
        return {"rate": percent(self.rate.value), "pd": percent(self.mean_pd)}

    def chance_in_cycle(self, study: Study, model: str, years: float = 1) -> float:
        """The chance of so many defaults if the PDs are long-run averages, and the loans span this many years."""
        pd, correlation = study.pd(model)[self.loans.rows], study.spec.cycle.correlation / years
        return cycle_p(self.size, self.size * self.rate.value, pd, self.loans.weight, correlation)


def exact_trial(
    study: Study, concern: Concern, defaults: int, family: int, details: dict[str, Value], *, screening: bool
) -> Trial:
    """The request to rate a ratio of defaults and PDs, which should be 1, on its exact interval."""
    doubt = outcome_doubt(study)
    return Trial(concern, defaults, family, doubt=doubt, screening=screening, details=details, exact=True, null=1)


def years_of(study: Study, loans: Loans) -> Ints:
    """The years in which there are any of these loans, in order; none without dates."""
    calendar = study.portfolio.calendar
    if not calendar:
        return np.empty(0, int)
    return np.unique(_year_of_period(calendar)[np.flatnonzero(np.bincount(calendar.codes[loans.rows]))])


def year_of(calendar: Calendar) -> Ints:
    """Each loan's calendar year, or its period where the data numbers them itself."""
    return _year_of_period(calendar)[calendar.codes]


def _year_of_period(calendar: Calendar) -> Ints:
    return period_months(calendar) // (1 if calendar.unit == "period" else 12)
