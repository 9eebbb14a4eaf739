"""How much of a loan is outstanding, and how much defaults, over its life, given its PD within the horizon."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from validator.stats.arrays import Floats, Ints, divide, sum_by

_STEPS = 256
"""The steps of the table of PDs, between which flows are read along a straight line."""
_PDS = np.square(np.arange(_STEPS + 1) / _STEPS)
"""The PDs of that table. They lie closest near 0, where a long loan's flows bend most."""
_RISKS = np.r_[0, np.geomspace(1e-7, 1e4, 2500)]
"""The multiples of the monthly hazard among which the one that gives each PD is sought."""
_MOST_RATES = 33
"""The most interest rates for which a repayment schedule is worked out. Others are read between them."""
_MOST_DEFAULTING = 0.9
"""The greatest share of the running loans that a curve can make default in one month."""


class Flows(NamedTuple):
    """What one unit of a loan brings about over its life, on average and discounted."""

    balance_years: Floats
    """The balance that is outstanding while it pays, times the years."""
    defaulted: Floats
    """The balance that is outstanding when it defaults."""
    years_open: Floats
    """The years for which it pays."""


class Repayment(Protocol):
    """How some loans are repaid."""

    def flows(self, pd: Floats | float) -> tuple[Flows, Flows]:
        """Each loan's flows at this PD, and their slopes against the PD."""


@dataclass(frozen=True)
class HalfOutstanding:
    """The simple formula: a good loan is half outstanding over its term, and a bad one defaults at once."""

    years: Floats

    def flows(self, pd: Floats | float) -> tuple[Flows, Flows]:
        """Each loan's flows at this PD, and their slopes against the PD."""
        ones, years_open = np.ones(len(self.years)), (1 - pd) * self.years
        return Flows(years_open / 2, pd * ones, years_open), Flows(-self.years / 2, ones, -self.years)


@dataclass(frozen=True)
class Timing:
    """When loans default and are repaid early, and what a later month's money is worth."""

    hazard: Floats
    """For each month on book, the hazard of default, up to a factor of each loan's own."""
    horizon: int
    """The months within which a default counts towards a PD."""
    monthly_prepayment: float = 0.0
    yearly_discount: float = 0.0

    def with_later_risk(self, factor: float) -> "Timing":
        """The same, with the hazard past the horizon multiplied."""
        return replace(self, hazard=self.hazard * np.where(np.arange(len(self.hazard)) < self.horizon, 1, factor))

    def paying_and_defaulting(self, risk: Floats, months: int) -> tuple[Floats, Floats]:
        """For each risk (a row) and month, the chance that a loan pays in that month, and that it defaults in it."""
        hazard = np.outer(risk, self.hazard[:months])
        running = np.exp(hazard - np.cumsum(hazard, axis=1)) * (1 - self.monthly_prepayment) ** np.arange(months)
        return running * np.exp(-hazard), running * -np.expm1(-hazard)

    def risk_at(self, pd: Floats, term: int) -> Floats:
        """The factor on the hazard at which a loan of this term has each PD."""
        return np.interp(pd, self._pds_by_month[min(term, self.horizon, len(self.hazard)) - 1], _RISKS)

    @cached_property
    def _pds_by_month(self) -> Floats:
        """For each month up to the horizon (a row), the chance of a default by then at each of `_RISKS`."""
        _, defaulting = self.paying_and_defaulting(_RISKS, min(self.horizon, len(self.hazard)))
        return np.ascontiguousarray(np.cumsum(defaulting, axis=1).T)

    def following(self, curve: Floats, pd: Floats, weight: Floats) -> "Timing":
        """The timing at which loans with these PDs, taken together, default along a cumulative curve from month 1.

        The riskiest default first, so a hazard in the curve's own shape would bring too few later defaults.
        """
        horizon = min(self.horizon, len(curve))
        new_defaults = np.diff(np.r_[0, curve]) / curve[horizon - 1]
        hazard = new_defaults / (1 - self.monthly_prepayment) ** np.minimum(np.arange(len(curve)), horizon)
        shaped, step = replace(self, hazard=hazard), _step_of(pd)
        running = sum_by(step, weight, _STEPS)
        pds = np.nan_to_num(divide(sum_by(step, weight * pd, _STEPS), running))
        risk, wanted = shaped.risk_at(pds, horizon), new_defaults * (running * pds).sum()
        fitted = hazard.copy()
        for month in range(len(curve)):
            if month >= horizon:
                fitted[month] = _hazard_that_brings(wanted[month], running, risk)
            running = running * np.exp(-risk * fitted[month]) * (1 - self.monthly_prepayment)
        return replace(self, hazard=fitted)


def _hazard_that_brings(defaults: float, running: Floats, risk: Floats) -> float:
    """The hazard at which the running loans of each risk bring so many defaults in a month, by Newton's method."""
    defaults, hazard = min(defaults, _MOST_DEFAULTING * running[risk > 0].sum()), 0.0
    for _ in range(6):
        surviving = running * np.exp(-risk * hazard)
        if (slope := (surviving * risk).sum()) > 1e-100:
            hazard += (defaults - (running - surviving).sum()) / slope
    return hazard


def _step_of(pd: Floats | float) -> Ints:
    """The step of the table in which each PD lies."""
    return np.minimum((np.sqrt(pd) * _STEPS).astype(np.intp), _STEPS - 1)


@dataclass(frozen=True)
class MonthlyCashFlows:
    """Loans that are followed month by month. A table for each term and rate serves any number of them."""

    term_months: Floats
    interest_rate: Floats | None
    """The yearly rate by which each loan's level instalments are set; None where the balance stays, as on a card."""
    timing: Timing

    def flows(self, pd: Floats | float) -> tuple[Flows, Flows]:
        """Each loan's flows at this PD, and their slopes against the PD."""
        first_cell, towards_next_rate = self._cells
        cell = first_cell + _step_of(pd)
        lines = self._lines.take(cell, axis=1)
        if towards_next_rate is not None:
            lines += towards_next_rate * (self._lines.take(cell + _STEPS, axis=1) - lines)
        at_zero, slopes = lines = lines.reshape(2, len(Flows._fields), -1)
        if self._has_part_months:  # What it earns is scaled back from the whole months that it is rounded up to.
            lines[:, ::2] *= self.term_months / self._whole_months
        at_zero += slopes * pd
        return Flows(*at_zero), Flows(*slopes)

    @cached_property
    def _whole_months(self) -> Ints:
        return np.ceil(self.term_months - 1e-9).astype(np.intp).clip(1)

    @cached_property
    def _has_part_months(self) -> bool:
        return not np.array_equal(self.term_months, self._whole_months)

    @cached_property
    def _terms(self) -> Ints:
        return np.flatnonzero(np.bincount(self._whole_months))

    @cached_property
    def _rates(self) -> Floats:
        """The rates that have a schedule: the loans' own, if they are few."""
        rates = np.zeros(1) if self.interest_rate is None else np.unique(self.interest_rate)
        if len(rates) < _MOST_RATES:
            return rates
        return np.expm1(np.linspace(np.log1p(rates[0]), np.log1p(rates[-1]), _MOST_RATES))

    @cached_property
    def _cells(self) -> tuple[Ints, Floats | None]:
        """Where each loan's part of the table starts, and how far its rate lies towards the next that has a part."""
        first = (np.cumsum(np.bincount(self._whole_months) > 0) - 1)[self._whole_months] * len(self._rates)
        if self.interest_rate is None or len(self._rates) == 1:
            return first * _STEPS, None
        if len(self._rates) < _MOST_RATES:
            return (first + np.searchsorted(self._rates, self.interest_rate)) * _STEPS, None
        place = np.interp(self.interest_rate, self._rates, np.arange(_MOST_RATES))
        below = np.minimum(place.astype(np.intp), _MOST_RATES - 2)
        return (first + below) * _STEPS, place - below

    @cached_property
    def _lines(self) -> Floats:
        """For each term, rate and step of PD (a column), the straight line of each flow: intercepts, then slopes."""
        table = self._table()
        slopes = np.diff(table) / np.diff(_PDS)
        return np.reshape([table[..., :-1] - slopes * _PDS[:-1], slopes], (2 * len(table), -1))

    def _table(self) -> Floats:
        """Each of the flows (a row) for each term, rate and PD."""
        table, timing = np.empty((len(Flows._fields), len(self._terms), len(self._rates), _STEPS + 1)), self.timing
        for place, term in enumerate(self._terms.tolist()):
            discount = (1 + timing.yearly_discount) ** (-np.arange(1, term + 1) / 12)
            paying, defaulting = (
                part * discount for part in timing.paying_and_defaulting(timing.risk_at(_PDS, term), term)
            )
            balance = np.ones((1, term)) if self.interest_rate is None else _opening_balances(self._rates / 12, term)
            # Not a matrix product: BLAS adds in an order that depends on its number of threads.
            table[0, place], table[1, place] = (
                np.einsum("rt,pt->rp", balance, part) for part in (paying / 12, defaulting)
            )
            table[2, place] = paying.sum(axis=1) / 12
        return table


def _opening_balances(monthly_rates: Floats, term: int) -> Floats:
    """For each rate (a row) and month, the share of an annuity that is outstanding as the month begins."""
    still_due = np.cumsum((1 + monthly_rates[:, np.newaxis]) ** -np.arange(1.0, term + 1), axis=1)
    return np.asarray(still_due[:, ::-1] / still_due[:, -1:])


def curve_by_month(points: list[tuple[int, float]], months: int) -> Floats:
    """A cumulative default curve at each month from 1. It goes on as it ended, unless it ended at 100%."""
    at, so_far = np.array([(0, 0), *points], float).T
    pace = 0 if so_far[-1] in (1, 100) else (so_far[-1] - so_far[-2]) / (at[-1] - at[-2])
    month = np.arange(1, months + 1)
    return np.asarray(np.interp(month, at, so_far) + pace * np.maximum(month - at[-1], 0))
