"""Monthly cash flows against a loan's own repayment table, and confidence sequences against their published form."""

import numpy as np
import pytest
from scipy.optimize import brentq

from validator.stats.cash_flows import MonthlyCashFlows, Timing, curve_by_month
from validator.stats.estimate import normal_estimate
from validator.stats.sequential import always_valid, always_valid_quantile

approx = pytest.approx


def by_table(term, rate, pd, horizon=12, prepayment=0.0, discount=0.0):
    """Balance-years, the balance that defaults and the years open, from a repayment table."""

    def defaults_within(hazard):
        return sum(hazard * ((1 - hazard) * (1 - prepayment)) ** month for month in range(min(term, horizon)))

    hazard = brentq(lambda hazard: defaults_within(hazard) - pd, 0, 1)
    instalment = rate / 12 / (1 - (1 + rate / 12) ** -term) if rate else 1 / term
    balance, running, flows = 1.0, 1.0, np.zeros(3)
    for month in range(1, term + 1):
        paying = running * (1 - hazard)
        flows += np.array([paying * balance / 12, running * hazard * balance, paying / 12]) / (1 + discount) ** (
            month / 12
        )
        running, balance = paying * (1 - prepayment), balance * (1 + rate / 12) - instalment
    return flows


@pytest.mark.parametrize(("prepayment", "discount"), [(0, 0), (0.015, 0.08)])
def test_flows_are_those_of_a_repayment_table(prepayment, discount):
    random = np.random.default_rng(0)
    term, rate, pd = random.choice([3, 12, 48, 360], 60), random.uniform(0, 0.6, 60), random.uniform(0, 0.7, 60) ** 3
    rate[0] = 0
    flows, _ = MonthlyCashFlows(term * 1.0, rate, Timing(np.ones(360), 12, prepayment, discount)).flows(pd)
    expected = [by_table(*loan, 12, prepayment, discount) for loan in zip(term, rate, pd, strict=True)]
    assert np.transpose(flows) == approx(np.array(expected), rel=0.004, abs=1e-5)


def test_the_slopes_are_those_of_the_flows():
    loans = MonthlyCashFlows(np.array([48.0]), np.array([0.2]), Timing(np.ones(48), 12))
    slopes = (by_table(48, 0.2, 0.101) - by_table(48, 0.2, 0.099)) / 0.002
    assert np.ravel(loans.flows(0.1)[1]) == approx(slopes, rel=0.005)


def test_a_line_keeps_its_balance():
    """At 10% a year for three years, 1 - 0.9³ of the lines default."""
    flows, _ = MonthlyCashFlows(np.array([36.0]), None, Timing(np.ones(36), 12)).flows(0.1)
    assert flows.defaulted == approx(0.271, rel=1e-4)
    assert flows.balance_years == approx(flows.years_open)


@pytest.mark.parametrize("prepayment", [0, 0.02])
def test_a_book_defaults_along_its_stated_curve(prepayment):
    pds, curve = (
        np.random.default_rng(0).beta(1, 12, 5000),
        curve_by_month([(6, 0.1), (12, 0.4), (24, 0.8), (48, 1)], 60),
    )
    timing = Timing(np.ones(60), 12, prepayment).following(curve, pds, np.ones(5000))
    by_term = [
        MonthlyCashFlows(np.full(5000, term), None, timing).flows(pds)[0].defaulted.mean()
        for term in (12.0, 24.0, 60.0)
    ]
    assert by_term == approx(pds.mean() * np.array([1, 2, 2.5]), rel=0.002)


def test_a_curve_that_stops_short_of_100_percent_goes_on_as_it_ended():
    assert curve_by_month([(12, 0.03), (24, 0.05)], 36)[[5, 11, 35]] == approx([0.015, 0.03, 0.07])


def test_the_confidence_sequence_is_the_published_one():
    """Waudby-Smith and others (2024), theorem 2.2, at the tuning that is best for 5,000 observations."""
    size, rho2 = 1200, 8.2 / 5000
    radius = np.sqrt(2 * (size * rho2 + 1) / (size**2 * rho2) * np.log(np.sqrt(size * rho2 + 1) / 0.05))
    assert always_valid(normal_estimate(0, size**-0.5), size).between(0.025) == approx((-radius, radius))


def test_it_is_seldom_left_at_any_of_a_thousand_looks():
    walks = np.random.default_rng(0).normal(size=(1000, 1000)).cumsum(axis=1) / np.sqrt(np.arange(1, 1001))
    bounds = np.array([always_valid_quantile(0.025, 50 * look) for look in range(1, 1001)])
    assert np.mean((abs(walks) > bounds).any(axis=1)) < 0.05 < 0.4 < np.mean((abs(walks) > 1.96).any(axis=1))
