"""Money over a loan's whole life, where the target covers only its first year; and cards."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy.cash_flows import default_curve, expected_cash_flows
from tests.support import counted, prose, run, words
from tests.verdicts.lending import MODELS, applicants, best, booked, compare, share
from validator import InputError

ECONOMICS = {"interest_rate": 0.24, "funding_rate": 0.12, "lgd": 0.6}
YEAR = {"horizon": 12}
approx = pytest.approx


def cash_flows(table, **shape):
    return expected_cash_flows(
        table.amount.to_numpy(), table.term_months.to_numpy(), 0.24, table.true_pd.to_numpy(), ECONOMICS, **shape
    )


class TestATwelveMonthTargetOnFourYearLoans:
    TABLE = applicants(rows=60_000).assign(term_months=48)

    def compare(self, table=TABLE, only="economics,comparison.profit", **spec):
        return compare(table, only, **{"economics": ECONOMICS, "rule": share(0.78), "data": YEAR} | spec)

    @pytest.fixture(scope="class")
    @classmethod
    def outcome(cls):
        return cls().compare()

    def test_profit_and_gain_are_those_of_the_cash_flows(self, outcome):
        old, new = (cash_flows(self.TABLE)[best(self.TABLE[model], 0.78)].sum() for model in MODELS)
        gain = outcome.metric("profit_difference")
        assert outcome.value("profit", model="old") == approx(old, rel=0.05)
        assert 0 < gain.low < new - old < gain.high
        assert "projected at a constant hazard" in outcome.summary

    def test_no_looser_rule_is_advised(self, outcome):
        assert outcome.findings() == []
        assert outcome.value("best_approval_rate", model="old", item="margin +0.00, lgd +0.00") < 0.82

    def test_with_no_horizon_the_formula_stays_and_is_said_to(self):
        outcome = self.compare(data={})
        formula = self.TABLE.amount * (0.24 - 0.84 * self.TABLE.y)
        assert outcome.value("profit", model="old") == approx(formula[best(self.TABLE.old, 0.78)].sum())
        assert "takes the target as default over the loan's whole life" in prose(outcome.results.sign_off.blocks)

    def test_a_horizon_that_only_the_definition_names_draws_a_warning_and_no_advice(self):
        outcome = self.compare(
            data={}, rule=share(0.5), card={"target_definition": "90 days past due within 12 months"}
        )
        assert "state data.horizon" in outcome.summary
        assert outcome.findings() == []

    def test_a_rule_that_is_far_too_tight_is_still_found(self):
        assert self.compare(rule=share(0.3), models={"old": MODELS["old"]}).finding().limit == "rule_shortfall"

    def test_the_declined_are_projected_too(self):
        gain = self.compare(booked(self.TABLE, best(self.TABLE.old, 0.78))).metric("estimated_profit_difference")
        change = 1.0 * best(self.TABLE.new, 0.78) - best(self.TABLE.old, 0.78)
        assert 0 < gain.low < (change * cash_flows(self.TABLE)).sum() < gain.high

    def test_a_stated_curve_carries_the_risk(self):
        hump, approved = (1, 1.8, 1.2, 0.5), best(self.TABLE.old, 0.78)
        curve = default_curve(self.TABLE.true_pd, hump)
        outcome = self.compare(economics=ECONOMICS | {"default_curve": curve}, only="economics.profit")
        assert outcome.value("profit", model="old") == approx(
            cash_flows(self.TABLE, hazard_by_year=hump)[approved].sum(), rel=0.06
        )

    def test_a_model_that_understates_risk_is_paid_on_the_same_outcomes(self):
        table = self.TABLE.assign(new=self.TABLE.old / 10)
        outcome = self.compare(table, "economics.profit")
        assert outcome.value("profit", model="new") == approx(outcome.value("profit", model="old"))

    def test_a_leak_in_the_challenger_does_not_flatter_the_champion(self, outcome):
        leaking = self.compare(self.TABLE.assign(new=0.005 + 0.965 * self.TABLE.y), "economics.profit")
        assert leaking.value("profit", model="old") == approx(outcome.value("profit", model="old"), rel=0.04)

    def test_a_looser_rule_whose_gain_hangs_on_the_later_risk_is_not_established(self):
        looser = MODELS | {"new": {"pd": "old", "rule": share(0.7)}}
        outcome = self.compare(only="comparison.profit", models=looser, rule=share(0.6))
        gain = outcome.metric("profit_difference")
        assert (gain.value > 0, gain.rating) == (True, "inconclusive")
        assert "A default curve, or a longer horizon, would settle it" in outcome.summary


def profit_of(economics, data=YEAR, **columns):
    """The profit of 1,000 like loans of 1,000, of which a tenth default within the target."""
    table = counted((900, 100, {"pd": 0.1}), amount=1000.0, **columns)
    outcome = run(table, "economics.profit", economics=economics, rule=share(1), data=data)
    return outcome.value("profit")


def test_a_card_by_hand():
    """It pays for 0.9^(t/12) of month t. 40% is drawn, and 70% by a default."""
    economics = ECONOMICS | {
        "product": "revolving",
        "utilisation": 0.4,
        "ccf": 0.5,
        "life_months": 24,
        "annual_fee": 30,
    }
    years_open = sum(0.9 ** (month / 12) for month in range(1, 25)) / 12
    assert profit_of(economics) == approx(1000 * ((0.12 * 400 + 30) * years_open - 0.6 * 700 * 0.19), rel=1e-4)


def test_an_upfront_fee_is_earned_on_good_and_bad_loans_alike():
    assert profit_of(ECONOMICS | {"upfront_fee": 0.02}, {}, term_months=36) == approx(900 * 180 - 100 * 600 + 1000 * 20)


def test_prepayment_and_discounting_are_not_ignored_where_no_horizon_is_declared():
    plain, *others = (
        profit_of(ECONOMICS | keys, {}, term_months=36)
        for keys in ({"discount_rate": 1e-9}, {"discount_rate": 0.1}, {"prepayment_rate": 0.3})
    )
    by_hand = expected_cash_flows(1000, np.array([36]), 0.24, np.array([0.1]), ECONOMICS, horizon=36)
    assert plain == approx(1000 * by_hand[0], rel=1e-4)
    assert max(others) < 0.95 * plain


def test_a_horizon_that_covers_every_term_leaves_the_formula():
    assert profit_of(ECONOMICS, {"horizon": 36}, term_months=36) == approx(900 * 180 - 100 * 600)


def test_a_horizon_in_numbered_years_is_counted_in_months():
    by_years = profit_of(ECONOMICS, {"horizon": 1, "period": "year"}, term_months=48, year=2021)
    assert by_years == approx(profit_of(ECONOMICS, term_months=48))
    with pytest.raises(InputError, match="For 12 months write 1"):
        profit_of(ECONOMICS, {"horizon": 12, "period": "year"}, term_months=48, year=2021)
    with pytest.raises(InputError, match="Say how long a period is"):
        profit_of(ECONOMICS, {"horizon": 4, "period": "quarter"}, term_months=48, quarter=3)


def test_a_horizon_alone_does_not_vouch_for_young_loans():
    table = applicants(rows=24_000).assign(date=pd.date_range("2023-01-01", periods=24, freq="MS").repeat(1000))
    table["y"] *= np.random.default_rng(0).random(24_000) < np.minimum((24 - table.index // 1000) / 12, 1)
    outcome = compare(table, "data.maturity,comparison.profit", data=YEAR)
    assert outcome.finding("data.maturity").limit == "cohort_fall"
    assert outcome.metric("profit_difference").rating == "inconclusive"
    assert words(outcome.metric("profit_difference").doubt)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"default_curve": {"12": 0.5, "24": 0.4}}, "it falls from month 12 to month 24"),
        ({"default_curve": [[12, 0], [24, 1]]}, "no default within data.horizon"),
        ({"default_curve": [0.1, 0.2]}, "months on book with the defaults so far"),
        ({"prepayment_rate": 15}, "for 15% write 0.15"),
        ({"utilisation": 0.4}, 'Add product = "revolving"'),
        ({"product": "revolving", "utilisation": 0.4}, "without economics.ccf"),
        ({"upfront_fee": 50}, "upfront_fee = 50, but it is a fraction"),
    ],
)
def test_impossible_economics_get_one_message(keys, message):
    with pytest.raises(InputError, match=message) as refusal:
        profit_of(ECONOMICS | keys, term_months=48)
    assert len(refusal.value.problems) == 1


def test_a_curve_that_is_keyed_in_years_is_refused():
    with pytest.raises(InputError, match="ends at month 4, but loans run for up to 48 months"):
        profit_of(ECONOMICS | {"default_curve": {1: 0.4, 2: 0.75, 3: 0.92, 4: 1}}, term_months=48)
