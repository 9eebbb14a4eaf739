"""Each model at its own prices and limits, declined rows with none, and money by the year."""

import numpy as np
import pandas as pd
import pytest

from tests.support import ECONOMICS, odds_times, prose, words
from tests.verdicts.lending import MODELS, applicants, best, booked, compare, earned, share, true_gain
from validator import InputError

GRID = [[0.04, 0.16], [0.08, 0.22], [0.14, 0.30], [1, 0.40]]
RULE = {"kind": "cutoff", "pd": 0.2}
approx = pytest.approx


def price(pds):
    return pd.cut(pds, [0, *(step for step, _ in GRID)], labels=[rate for _, rate in GRID]).astype(float)


def at_own_prices(table, model, outcome):
    profit = table.amount * ((1 - outcome) * (price(table[model]) - 0.12) * 1.5 - 0.6 * outcome)
    return profit[table[model] <= 0.2].sum()


def with_terms(**keys):
    return MODELS | {"new": {"pd": "new", "economics": keys}}


class TestOneGridForWhicheverModelIsLive:
    TABLE = applicants(rows=40_000).assign(apr=lambda table: price(table.old), apr_new=lambda table: price(table.new))
    RECORDED = ECONOMICS | {"interest_rate": "apr"}

    def compare(self, table=TABLE, only=None, **spec):
        return compare(table, only, **{"rule": RULE, "economics": self.RECORDED, "data": {"features": []}} | spec)

    @pytest.mark.parametrize(
        "spec",
        [
            {"economics": ECONOMICS | {"interest_rate": GRID}},
            {"models": with_terms(interest_rate="apr_new")},
            {"models": with_terms(interest_rate=GRID)},
        ],
        ids=["a common grid", "a column of its own", "a grid of its own"],
    )
    def test_with_a_price_for_each_model_the_better_one_is_seen_to_lose(self, spec):
        outcome, table = self.compare(**spec), self.TABLE
        gain = outcome.metric("profit_difference")
        assert gain.value == approx(at_own_prices(table, "new", table.y) - at_own_prices(table, "old", table.y))
        assert (gain.high < 0, outcome.results.sign_off.verdict) == (True, "keep")
        assert "Take-up and default rates are held fixed" in prose(outcome.results.sign_off.blocks)
        parts = ("gain_within_bands", "gain_between_bands", "gain_from_approval_rate")
        assert sum(outcome.value(part, item="amount") for part in parts) + outcome.value("gain_from_terms") == approx(
            gain.value
        )
        assert outcome.value("scenario_profit_difference", item="margin +0.00, lgd +0.00") == approx(gain.value)

    def test_with_one_column_the_headline_says_so_and_nothing_is_promoted(self):
        outcome, table = self.compare(), self.TABLE
        assert "at the recorded prices" in words(outcome.results.summary.headline)
        assert outcome.metric("profit_difference").rating == "green"
        loss = at_own_prices(table, "new", table.y) - at_own_prices(table, "old", table.y)
        assert outcome.value("repriced_profit_difference") == approx(loss, rel=0.01)
        assert outcome.results.sign_off.verdict == "insufficient_evidence"

    @pytest.mark.parametrize("noise", [0, 0.03])
    def test_two_tiers_of_price_and_noisy_ones_follow_the_score_too(self, noise):
        apr = np.where(self.TABLE.old <= 0.05, 0.14, 0.3) + np.random.default_rng(0).uniform(-noise, noise, 40_000)
        outcome = self.compare(self.TABLE.assign(apr=apr), "comparison.profit")
        assert outcome.value("repriced_profit_difference") < 0 < outcome.value("profit_difference")

    def test_a_lender_who_would_keep_the_recorded_prices_can_say_so(self):
        outcome = self.compare(models=with_terms(interest_rate="apr"))
        assert outcome.results.sign_off.verdict.startswith("promote")
        assert "at the recorded prices" in words(outcome.results.summary.headline)

    def test_prices_that_follow_no_score_block_nothing(self):
        outcome = self.compare(self.TABLE.assign(apr=np.resize([0.22, 0.26], 40_000)))
        assert outcome.results.sign_off.verdict == "promote"
        assert "at the recorded prices" in words(outcome.results.summary.headline)

    def test_one_rate_for_all_needs_no_remark(self):
        assert "recorded prices" not in compare(self.TABLE).summary

    def test_the_declined_are_estimated_at_the_challengers_prices(self):
        table = booked(self.TABLE, self.TABLE.old <= 0.2)
        outcome = self.compare(table, "comparison.profit", economics=ECONOMICS | {"interest_rate": GRID})
        gain = (outcome.metrics("estimated_profit_difference") or outcome.metrics("profit_difference"))[0]
        old, new = (at_own_prices(table, model, table.true_pd) for model in MODELS)
        assert gain.low < new - old < gain.high

    def test_a_recorded_profit_is_moved_by_the_change_of_price(self):
        table = self.TABLE.assign(
            made=lambda table: table.amount * ((1 - table.y) * (table.apr - 0.12) * 1.5 - 0.6 * table.y) + 7
        )
        outcome = self.compare(
            table,
            "economics.profit",
            economics=self.RECORDED | {"realised_profit": "made"},
            models=with_terms(interest_rate=GRID),
        )
        assert outcome.value("profit", model="new") == approx(
            at_own_prices(table, "new", table.y) + 7 * (table.new <= 0.2).sum()
        )


def test_a_profit_that_leaves_out_the_declined_is_not_set_beside_the_champions():
    table = booked(applicants()).assign(made=lambda table: earned(table, table.y))
    outcome = compare(table, "economics.profit,comparison.profit", economics={"realised_profit": "made"})
    evidence = next(block for block in outcome.results.sign_off.blocks if block.kind == "table")
    assert [row[1].value for row in evidence.rows] == [approx(table.made.sum()), None]


def test_recorded_profits_with_no_outcome_yet_crash_nothing():
    outcome = compare(
        applicants(rows=100).assign(y=np.nan, made=np.nan), "economics", economics={"realised_profit": "made"}
    )
    assert outcome.check("economics.loans").state == "ran"


def test_a_limit_caps_what_is_lent():
    table = applicants()
    outcome = compare(table, "economics", models=with_terms(max_amount=[[0.05, 20_000], [1, 3000]]))
    lent = table.assign(amount=np.minimum(table.amount, np.where(table.new <= 0.05, 20_000, 3000)))
    assert outcome.value("profit", model="new") == approx(earned(lent, lent.y)[best(table.new)].sum())
    assert outcome.value("mean_amount", model="new") == approx(lent.amount[best(table.new)].mean())


def test_a_gain_from_charging_more_is_conditional_on_a_live_test():
    table = applicants().assign(new=lambda table: odds_times(table.old, 1.01), limit=lambda table: 1.5 * table.amount)
    outcome = compare(table, None, models=with_terms(interest_rate=0.26, amount="limit"), data={"features": []})
    assert outcome.results.sign_off.verdict == "promote_with_conditions"
    assert "The gain comes mostly from prices and limits" in outcome.summary


def test_prices_that_differ_for_a_few_people_count_as_the_same():
    table = applicants().assign(new=lambda table: table.old, apr=lambda table: np.where(table.index < 3, 0.9, 0.24))
    assert compare(table, models=with_terms(interest_rate="apr")).value("profit_difference") == 0


class TestTheDeclinedHaveNoAmountOrPrice:
    EVERYONE = applicants().assign(apr=0.24, asked=lambda table: table.amount)
    WHOLE = booked(EVERYONE)
    PRICED = ECONOMICS | {"interest_rate": "apr"}

    def emptied(self, gap):
        return self.WHOLE.assign(
            **{name: self.WHOLE[name].where(self.WHOLE.y.notna(), gap) for name in ("amount", "term_months", "apr")}
        )

    @pytest.mark.parametrize("gap", [np.nan, 0])
    def test_the_requested_ones_stand_in(self, gap):
        stated = self.PRICED | {"declined": {"amount": "asked", "term_months": 36, "interest_rate": 0.24}}
        outcome, whole = compare(self.emptied(gap), economics=stated), compare(self.WHOLE)
        assert outcome.value("estimated_profit_difference") == approx(whole.value("estimated_profit_difference"))

    @pytest.mark.parametrize("gap", [np.nan, 0])
    def test_or_else_those_of_the_nearest_loans_and_the_sign_off_says_so(self, gap):
        outcome = compare(self.emptied(gap), "economics.loans,comparison.profit", economics=self.PRICED)
        gain = outcome.metric("estimated_profit_difference")
        assert 0 < gain.low < true_gain(self.EVERYONE) < gain.high
        assert "take the mean of the loans with the nearest scores. Rows: 5,000" in prose(
            outcome.results.sign_off.blocks
        )

    @pytest.mark.parametrize("times", [1.4, 0.5])
    def test_a_request_is_scaled_to_the_share_that_the_approved_were_granted(self, times):
        table = self.emptied(np.nan).assign(asked=lambda table: table.asked * times)
        outcome = compare(table, economics=ECONOMICS | {"declined": {"amount": "asked"}})
        whole = compare(self.WHOLE)
        assert outcome.value("estimated_profit_difference") == approx(whole.value("estimated_profit_difference"))

    def test_no_gain_rests_on_requests_that_exceed_what_is_granted(self):
        table = booked(applicants(new_noise=0.8, rows=40_000))
        asked = table.assign(amount=table.amount.where(table.y.notna(), 4 * table.amount))
        gain = compare(asked, economics=ECONOMICS | {"interest_rate": 0.4}).metric("estimated_profit_difference")
        assert (gain.low > 0, gain.rating) == (True, "inconclusive")
        assert "lending more to each declined applicant" in words(gain.doubt)

    def test_any_price_can_be_stated_for_them(self):
        table = self.WHOLE.assign(fee=np.where(self.WHOLE.y.notna(), 0.01, np.nan))
        stated, whole = (
            compare(rows, economics=ECONOMICS | {"upfront_fee": "fee", "declined": {"upfront_fee": 0.05}})
            for rows in (table, table.fillna({"fee": 0.05}))
        )
        assert stated.value("estimated_profit_difference") == approx(whole.value("estimated_profit_difference"))

    def test_a_term_that_they_are_given_is_not_taken_for_a_cause(self):
        table = self.WHOLE.assign(term_months=pd.Series(np.resize([12, 36, 60], 20_000)).where(self.WHOLE.y.notna()))
        assert [part.item for part in compare(table, "comparison.drivers").metrics("gain_between_bands")] == ["amount"]

    def test_one_of_them_cannot_be_read_off_an_estimate(self):
        def inferred(amount):
            table = booked(self.EVERYONE, self.EVERYONE.old <= 0.2).assign(
                new=lambda table: 1.2 * table.old.clip(upper=0.8)
            )
            table.loc[table.old.idxmax(), ["new", "amount"]] = 0.01, amount
            outcome = compare(table, "economics.profit", rule=RULE)
            return outcome.value("estimated_profit", model="new") - outcome.value("profit", model="new")

        assert inferred(20_000) == approx(inferred(10_000))

    def test_a_loan_with_an_outcome_still_needs_its_own(self):
        with pytest.raises(InputError, match="'amount' is empty"):
            compare(self.WHOLE.assign(amount=self.WHOLE.amount.where(self.WHOLE.y != 1)))


class TestMoneyByTheYear:
    TABLE = applicants(rows=24_000)

    def test_half_a_year_is_doubled(self):
        outcome = compare(
            self.TABLE.assign(date=pd.date_range("2024-01-01", periods=6, freq="MS").repeat(4000)),
            "economics.profit,comparison.profit",
        )
        today, gain = earned(self.TABLE, self.TABLE.y)[best(self.TABLE.old)].sum(), true_gain(self.TABLE)
        assert outcome.value("profit_per_year", model="old") == approx(2 * today)
        assert outcome.value("profit_difference_per_year") == approx(2 * gain)
        assert outcome.value("profit_difference_share") == approx(gain / today)
        assert "of today's profit, or" in outcome.summary

    def test_a_random_quarter_of_two_years_stands_for_half_a_year(self):
        table = self.TABLE.assign(
            date=np.resize(pd.date_range("2023-01-01", "2024-12-31"), 24_000),
            sample=np.repeat(["train", "test"], [18_000, 6000]),
        )
        outcome = compare(table)
        assert outcome.value("profit_difference_per_year") == approx(2 * outcome.value("profit_difference"))

    def test_with_no_dates_the_spec_may_state_the_volume(self):
        assert not compare(self.TABLE).metrics("profit_difference_per_year")
        outcome = compare(self.TABLE, economics=ECONOMICS | {"applicants_per_year": 72_000})
        assert outcome.value("profit_difference_per_year") == approx(3 * true_gain(self.TABLE))

    def test_no_share_is_given_of_a_loss(self):
        assert not compare(self.TABLE, economics=ECONOMICS | {"interest_rate": 0.13}, rule=share(0.9)).metrics(
            "profit_difference_share"
        )


def test_loans_that_were_approved_beyond_the_cutoff_test_what_is_inferred():
    table = applicants(rows=40_000)
    approved = best(table.old) | (table.index % 10 == 0)
    ratio = compare(booked(table, approved), "economics.declined").metric("defaults_over_inferred")
    assert ratio.low < 1 < ratio.high
    worse = table.assign(y=np.maximum(table.y, ~best(table.old) & (table.index % 40 == 0)))
    assert "likely to be worse than their scores say" in compare(booked(worse, approved), "economics.declined").text(
        "economics.declined"
    )


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"models": with_terms(interest_rate=[[0.1, 0.2], [0.05, 0.3]])}, "the PDs should rise"),
        ({"models": with_terms(interest_rate=[[0.1, 20], [1, 30]])}, "models.new.economics.interest_rate holds 20"),
        ({"models": with_terms(interest_rate="apr_new")}, "apr_new"),
        ({"models": with_terms(lgd=0.5), "economics": None}, r"changes \[economics\], which is not given"),
        (
            {"models": MODELS | {"new": {"score": "new", "higher_is": "riskier", "economics": {"lgd": GRID}}}},
            "has only a score",
        ),
    ],
)
def test_impossible_terms_get_one_message(spec, message):
    with pytest.raises(InputError, match=message) as refusal:
        compare(applicants(rows=100), **spec)
    assert len(refusal.value.problems) == 1
