"""A live test: what is measured by arm, what is concluded, and what spoils it."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from tests.support import ECONOMICS, prose, run, words
from tests.verdicts.lending import MODELS, applicants, compare, earned
from validator import InputError

RULE = {"kind": "cutoff", "pd": 0.2}
ARMS = {"arm": "arm", "arm_shares": {"old": 0.9, "new": 0.1}}
approx = pytest.approx


def in_arms(table, share=0.1, seed=0):
    """The challenger decides this share of the applicants, which may differ by row. The declined have no loan."""
    random = np.random.default_rng(seed + 100)
    is_new = random.random(len(table)) < share
    is_booked = np.where(is_new, table.new, table.old) <= 0.2
    return table.assign(
        arm=np.where(is_new, "new", "old"), y=table.y.where(is_booked), amount=table.amount.where(is_booked)
    )


def dated(table):
    return table.assign(date=pd.date_range("2024-01-01", periods=12, freq="MS").repeat(len(table) // 12))


def true_gain(table):
    return ((1.0 * (table.new <= 0.2) - (table.old <= 0.2)) * earned(table, table.true_pd)).sum()


def live(table, only="comparison.profit,comparison.live_test", **spec):
    return compare(table, only, **{"rule": RULE, "data": ARMS} | spec)


def by_arm(table):
    return earned(table, table.y).fillna(0).groupby(table.arm).agg(["mean", "sem", "size"])


class TestATenthOfTheApplicantsGoToTheChallenger:
    EVERYONE = dated(applicants(rows=120_000, new_noise=0.1))
    TABLE = in_arms(EVERYONE)

    @pytest.fixture(scope="class")
    @classmethod
    def outcome(cls):
        return live(cls.TABLE, None, data=ARMS | {"segments": ["arm"], "features": []})

    def test_the_gain_is_the_unpaired_difference_scaled_to_all_applicants(self, outcome):
        arms, gain = by_arm(self.TABLE), outcome.metric("profit_difference")
        assert gain.value == approx((arms["mean"].new - arms["mean"].old) * len(self.TABLE))
        assert gain.low < true_gain(self.EVERYONE) < gain.high
        assert 1.5 < (gain.high - gain.value) / (1.96 * np.hypot(*arms["sem"]) * len(self.TABLE)) < 1.7

    def test_the_swapped_applicants_alone_tell_it_more_sharply(self, outcome):
        table, whole, sharper = (
            self.TABLE,
            outcome.metric("profit_difference"),
            outcome.metric("swapped_profit_difference"),
        )
        means = (
            (earned(table, table.y).fillna(0) * ((table.new <= 0.2) != (table.old <= 0.2))).groupby(table.arm).mean()
        )
        assert sharper.value == approx((means.new - means.old) * len(table))
        assert whole.high - whole.low > 2 * (sharper.high - sharper.low)
        assert 0 < sharper.low < true_gain(self.EVERYONE) < sharper.high

    def test_it_is_promoted_with_no_estimate_and_no_finding(self, outcome):
        assert (outcome.results.sign_off.verdict, outcome.findings()) == ("promote", [])
        assert "however often the test has been looked at" in outcome.summary
        assert outcome.check("comparison.profit").rating == "green"
        assert not outcome.metrics("estimated_profit_difference")
        assert outcome.results.summary.chart.series[1].y[-1] == approx(outcome.value("profit_difference"))

    @pytest.mark.parametrize("arm", ["old", "new"])
    def test_each_arm_has_its_own_figures(self, outcome, arm):
        rows = self.TABLE[self.TABLE.arm == arm]
        loans, profit = rows.dropna(subset="y"), outcome.metric("arm_profit_per_applicant", model=arm)
        assert outcome.value("arm_approval_rate", model=arm) == approx(len(loans) / len(rows))
        assert outcome.value("arm_default_rate", model=arm) == approx(loans.y.mean())
        assert outcome.value("arm_gini", model=arm) == approx(2 * roc_auc_score(loans.y, loans[arm]) - 1)
        assert profit.value == approx(by_arm(self.TABLE)["mean"][arm])
        assert profit.high - profit.value == approx(1.96 * by_arm(self.TABLE)["sem"][arm], rel=0.05)

    def test_without_the_arms_it_is_a_back_test_with_declines(self):
        outcome = compare(
            self.TABLE, "comparison.profit,segments", rule=RULE, data={"segments": ["arm"], "features": []}
        )
        assert outcome.findings() == []
        estimate = outcome.metric("estimated_profit_difference")
        assert outcome.value("profit_difference") is None
        assert 0 < estimate.low < true_gain(self.EVERYONE) < estimate.high

    def test_it_needs_no_rule_and_says_how_much_longer_it_must_run(self):
        table = in_arms(dated(applicants(rows=60_000, new_noise=0.8)))
        outcome = run(table, "comparison", models=MODELS, economics=ECONOMICS, data=ARMS)
        arms = by_arm(table)
        gain = max(0.02 * arms["mean"].old, arms["mean"].new - arms["mean"].old)
        times = ((norm.ppf(0.8) + 3.4) * np.hypot(*arms["sem"]) / gain) ** 2
        assert outcome.results.sign_off.verdict == "insufficient_evidence"
        assert outcome.value("loans_to_settle") == approx(len(table) * (times - 1), rel=0.2)
        assert outcome.value("months_to_settle") == approx(12 * (times - 1), rel=0.2)
        assert "more applicants in the live test" in outcome.summary

    def test_booked_loans_alone_need_the_intended_shares(self):
        loans = self.TABLE.dropna(subset="y")
        sums = earned(loans, loans.y).groupby(loans.arm).sum()
        assert live(loans).value("profit_difference") == approx(sums.new / 0.1 - sums.old / 0.9)
        unknown = live(loans, data={"arm": "arm"})
        assert unknown.value("profit_difference") is None
        assert "state data.arm_shares" in unknown.summary


def test_a_test_that_only_the_swapped_applicants_settle_is_promoted_on_them():
    outcome = live(in_arms(dated(applicants(rows=60_000, new_noise=0.1))), None, data=ARMS | {"features": []})
    sharper = outcome.metric("swapped_profit_difference")
    assert (outcome.metric("profit_difference").rating, sharper.rating) == ("inconclusive", "green")
    assert outcome.results.sign_off.verdict.startswith("promote")
    assert outcome.results.summary.chart.series[1].y[-1] == approx(sharper.value)


def test_each_models_pds_are_judged_on_the_loans_that_it_picked():
    table = in_arms(applicants(rows=60_000, new_noise=0.1), 0.7)
    outcome, own = live(table, "calibration", data={"arm": "arm"}), table[table.arm == "old"].dropna(subset="y")
    assert table.dropna(subset="y").old.mean() > 1.15 * table.y.mean()
    assert outcome.value("mean_pd", model="old", sample="all, arm old") == approx(own.old.mean())
    assert (outcome.findings(), outcome.check("calibration.ece").rating) == ([], "green")


def test_a_test_that_was_lost_in_an_earlier_sample_outweighs_a_back_test():
    table = applicants(rows=60_000).assign(sample=np.repeat(["train", "oot"], 30_000))
    is_early, is_swap_in = table["sample"] == "train", (table.new <= 0.2) & (table.old > 0.2)
    table = in_arms(table.assign(y=np.maximum(table.y, is_swap_in & (table.unseen > 0))), 0.5 * is_early)
    outcome = live(table.assign(arm=table.arm.where(is_early)), None, data={"arm": "arm", "features": []})
    assert outcome.metric("estimated_profit_difference").rating == "green"
    assert outcome.metric("whole_test_profit_difference").high < 0
    assert outcome.results.sign_off.verdict == "keep"
    assert "it earned less than the champion in the live test" in outcome.summary


def test_offers_that_were_turned_down_are_not_inferred_to_earn():
    table = in_arms(applicants(rows=40_000), 0.5)
    table["y"] = table.y.where((table.arm == "old") | (table.unseen > 0))
    models = MODELS | {"new": {"pd": "new", "economics": {"interest_rate": 0.28}}}
    outcome = live(table, "economics,comparison", models=models, data={"arm": "arm"})
    own = table[table.arm == "old"]
    assert outcome.value("profit", model="old") == approx(earned(own, own.y).sum())
    assert not outcome.metrics("estimated_profit", model="new")
    assert "lend on different terms" in outcome.reason("comparison.curve")


def test_a_test_that_is_nearly_lost_is_told_how_soon_it_will_be():
    outcome = live(in_arms(applicants(rows=3600, new_noise=1.3), 0.5), data={"arm": "arm"})
    assert outcome.metric("swapped_profit_difference").value < 0
    assert "would rule out a gain" in outcome.summary


def test_a_worse_challenger_is_kept_out():
    outcome = live(in_arms(applicants(rows=60_000, new_noise=3), 0.5), None, data={"arm": "arm", "features": []})
    assert outcome.results.sign_off.verdict == "keep"


def test_monthly_looks_at_an_equal_challenger_promote_nobody():
    ratings = set()
    for seed in range(4):
        table = in_arms(dated(applicants(seed, 12_000, new_noise=0.8)), 0.5, seed)
        for month in (1, 3, 6, 9, 12):
            outcome = live(table[: 1000 * month], "comparison.profit", data={"arm": "arm"})
            ratings |= {gap.rating for gap in outcome.results.metrics if gap.limit == "profit_difference"}
    assert ratings == {"inconclusive"}


def test_a_share_that_grows_as_times_get_better_brings_no_false_gain():
    table = dated(applicants(rows=120_000, new_noise=0.8))
    is_late = table.date >= "2024-07-01"
    table["y"] *= ~is_late | (np.random.default_rng(0).random(len(table)) < 0.4)
    table = in_arms(table, np.select([table.date < "2024-03-01", is_late], [0, 0.6], 0.05))
    outcome = live(table, data={"arm": "arm"})
    gain, arms = outcome.metric("profit_difference"), by_arm(table)
    assert (arms["mean"].new - arms["mean"].old) * len(table) > 2 * gain.high
    assert gain.low < 0 < gain.high
    assert "compared within each period" in outcome.text("comparison.live_test")


def test_arms_of_unlike_applicants_settle_nothing():
    table = applicants(rows=40_000, new_noise=0.8)
    outcome = live(in_arms(table, np.where(table.old < 0.1, 0.6, 0.3)), None, data={"arm": "arm", "features": []})
    assert outcome.metric("profit_difference").low > 0
    assert outcome.findings("comparison.live_test")[0].limit == "arm_mix"
    assert outcome.results.sign_off.verdict == "insufficient_evidence"
    assert "do not hold like applicants" in outcome.summary
    assert outcome.results.models[0].level == "none"


def test_an_arm_that_lost_rows_is_a_finding_and_voids_the_gain():
    table = in_arms(applicants(rows=60_000, new_noise=0.1), 0.3)
    outcome = live(table, data=ARMS | {"arm_shares": {"old": 0.6, "new": 0.4}})
    assert f"{(table.arm == 'new').mean():.1%} of the applicants, against an intended 40.0%" in outcome.summary
    assert outcome.finding().limit == "arm_share"
    assert "intended shares" in words(outcome.metric("swapped_profit_difference").doubt)


def test_a_price_that_differs_by_arm_is_measured_on_all_applicants():
    table = in_arms(applicants(rows=20_000), 0.5).assign(apr=lambda table: np.where(table.arm == "new", 0.28, 0.24))
    outcome = live(table, economics=ECONOMICS | {"interest_rate": "apr"}, data={"arm": "arm"})
    profit = (earned(table, table.y) + (table.arm == "new") * (1 - table.y) * table.amount * 0.06).fillna(0)
    assert outcome.value("profit_difference") == approx(profit.groupby(table.arm).mean().diff()["old"] * -len(table))
    assert not outcome.metrics("swapped_profit_difference")
    assert "recorded prices" not in outcome.summary


def test_a_test_with_no_outcomes_yet_has_its_arms_checked_and_leaves_the_gain_to_the_back_test():
    table = in_arms(applicants(), 0.1).assign(sample=np.repeat(["test", "oot"], 10_000), amount=1000)
    table = table.assign(arm=table.arm.where(table["sample"] == "oot"), y=table.y.where(table["sample"] == "test"))
    outcome = live(table)
    assert outcome.value("arm_share") == approx(0.1, abs=0.01)
    assert "the gain is that of a back-test" in outcome.summary


def test_approved_applicants_who_took_no_loan_earn_nothing_and_are_told_of():
    table = in_arms(applicants(), 0.5)
    outcome = live(table.assign(y=table.y.where(table.index % 5 > 0)), data={"arm": "arm"})
    assert "count as not having taken the loan" in prose(outcome.results.sign_off.blocks)


def test_a_low_take_up_in_ripe_cohorts_is_not_taken_for_open_loans():
    table = in_arms(dated(applicants(rows=60_000, new_noise=0.1)), 0.5)
    ripe = {"arm": "arm", "horizon": 36, "observed_until": "2028-01-01", "features": []}
    outcome = live(table.assign(y=table.y.where(table.index % 2 == 0)), None, data=ripe)
    assert (outcome.results.sign_off.verdict, outcome.findings()) == ("promote", [])


def test_an_arm_of_a_few_people_shows_no_money():
    outcome = live(in_arms(applicants(rows=2000), np.arange(2000) < 6), data={"arm": "arm"})
    assert outcome.value("profit_difference") is None
    assert not outcome.metrics("arm_profit")


@pytest.mark.parametrize(
    ("arms", "data", "message"),
    [
        (["old", "test"], {"arm": "arm"}, "holds 'test', but should be the name of the model that decided: old or new"),
        (["old", "OLD"], {"arm": "arm"}, "needs rows of the champion, old, and of a challenger"),
        (["old", "new"], ARMS | {"arm_shares": {"old": 0.8, "new": 0.1}}, "add up to 0.9"),
        (["old", "new"], ARMS | {"arm_shares": {"old": 0.9, "neww": 0.1}}, "names 'neww', which is no model"),
        (["old", "new"], {"arm_shares": ARMS["arm_shares"]}, "needs data.arm"),
    ],
)
def test_impossible_arms_get_one_message(arms, data, message):
    with pytest.raises(InputError, match=message) as refusal:
        live(applicants(rows=100).assign(arm=arms * 50), data=data)
    assert len(refusal.value.problems) == 1


def test_an_arm_that_books_shorter_terms_is_not_read_on_the_swapped_alone():
    table = in_arms(applicants(rows=40_000), share=0.5).assign(term_months=np.resize([36, 60], 40_000))
    capped = table.assign(term_months=table.term_months.mask(table.arm == "new", table.term_months.clip(upper=56)))
    read_so = [bool(live(rows, data={"arm": "arm"}).metrics("swapped_profit_difference")) for rows in (table, capped)]
    assert read_so == [True, False]
