"""What is concluded in money where the truth is known: with declines, skewed amounts, few defaults and bad years."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import norm
from statsmodels.api import Logit, add_constant
from statsmodels.stats.proportion import confint_proportions_2indep

from tests.support import ECONOMICS, counted, odds_times, prose, words
from tests.verdicts.lending import (
    CUTOFF,
    MODELS,
    applicants,
    best,
    booked,
    chart_ends,
    compare,
    earned,
    share,
    true_gain,
    with_rule,
)
from validator.stats.stakes import MoneyAtStake

approx = pytest.approx


class TestTheChampionsDeclinesHaveNoOutcome:
    TABLE = applicants()

    @pytest.fixture(scope="class")
    @classmethod
    def outcome(cls):
        return compare(booked(cls.TABLE), "economics,comparison")

    def test_the_gain_is_not_measured_but_bounded_and_estimated(self, outcome):
        measured, estimated = outcome.metric("profit_difference"), outcome.metric("estimated_profit_difference")
        assert (measured.value, measured.rating, estimated.rating) == (None, "inconclusive", "green")
        truth = true_gain(self.TABLE)
        assert outcome.value("profit_difference_worst_case") < estimated.low < truth
        assert truth < estimated.high < outcome.value("profit_difference_best_case")
        assert "is estimated to earn" in outcome.summary
        assert "default like approved ones" in prose(outcome.results.sign_off.blocks)
        assert outcome.findings() == []

    def test_the_estimate_is_the_measured_part_and_a_logit_for_the_rest(self, outcome):
        table, known = self.TABLE, best(self.TABLE.old)
        terms = add_constant(logit(table[["old", "new"]]))
        pds = Logit(table.y[known], terms[known]).fit(disp=0).predict(terms)
        measured = -earned(table, table.y)[known & ~best(table.new)].sum()

        def gain(odds):
            return measured + earned(table, odds_times(pds, odds))[best(table.new) & ~known].sum()

        assert outcome.value("measured_profit_difference") == approx(measured)
        assert outcome.value("estimated_profit_difference") == approx(gain(1))
        assert [stress.value for stress in outcome.metrics("stressed_profit_difference")] == approx(
            [gain(1.5), gain(2)]
        )
        assert gain(outcome.value("break_even_odds")) == approx(0, abs=10)
        assert outcome.value("scenario_profit_difference", item="margin +0.00, lgd +0.00") == approx(gain(1))
        assert 0 < outcome.value("worst_profit_difference") < gain(1)

    def test_no_curve_or_rule_runs_past_where_outcomes_stop(self, outcome):
        assert chart_ends(outcome, "economics.rules") == chart_ends(outcome, "comparison.curve") == {0.75}
        assert max(rate.value for rate in outcome.metrics("best_approval_rate")) <= 0.75
        assert outcome.value("profit_approve_all") is None
        assert not outcome.metrics("rule_shortfall", item="approve_all")
        assert "approving all" not in outcome.summary
        assert outcome.value("swap_profit", item="challenger_only") is None
        assert "nowhere clearly behind" in outcome.lead("comparison.curve")

    def test_the_gini_is_said_to_favour_the_challenger(self, outcome):
        assert "favours a challenger" in outcome.lead("comparison.gini")

    def test_the_interval_holds_the_truth_and_an_equal_challenger_is_seldom_green(self):
        tables = [applicants(seed, 5000, new_noise=0.8) for seed in range(30)]
        gains = [compare(booked(table)).metric("estimated_profit_difference") for table in tables]
        assert sum(gain.low < true_gain(table) < gain.high for gain, table in zip(gains, tables, strict=True)) >= 27
        assert sum(gain.rating == "green" for gain in gains) <= 1

    def test_a_worse_challenger_is_estimated_to_earn_less(self):
        outcome = compare(booked(applicants(new_noise=3)))
        assert "is estimated at" in outcome.finding_text(limit="profit_difference")

    def test_a_points_score_is_inferred_from_as_well(self):
        table = booked(self.TABLE).assign(points=lambda table: -np.sqrt(table.new))
        models = MODELS | {"new": {"score": "points", "higher_is": "safer"}}
        gain = compare(table, models=models).metric("estimated_profit_difference")
        assert 0 < gain.low < true_gain(self.TABLE) < gain.high

    def test_undersampled_good_loans_with_their_weights_give_the_same_answer(self):
        table = booked(self.TABLE).assign(weight=lambda table: np.where(table.y == 0, 2, 1))
        gain = compare(table[(table.y != 0) | (table.index % 2 == 0)]).metric("estimated_profit_difference")
        assert 0 < gain.low < true_gain(self.TABLE) < gain.high

    def test_repeating_each_borrower_narrows_nothing(self, outcome):
        table = pd.concat([booked(self.TABLE).assign(borrower=self.TABLE.index)] * 4)
        once, repeated = (each.metric("estimated_profit_difference") for each in (outcome, compare(table)))
        assert repeated.high - repeated.low == approx(4 * (once.high - once.low), rel=0.2)

    def test_a_tighter_rule_is_measured_as_it_swaps_in_nobody(self):
        outcome = compare(booked(self.TABLE), models=with_rule(share(0.4), pd="old"))
        dropped = best(self.TABLE.old) & ~best(self.TABLE.old, 0.4)
        gap = outcome.metric("profit_difference")
        assert (gap.value, gap.rating) == (approx(-earned(self.TABLE, self.TABLE.y)[dropped].sum()), "amber")
        assert not outcome.metrics("estimated_profit_difference")

    def test_nothing_is_estimated_from_recorded_profits_alone(self):
        table = booked(self.TABLE).assign(earned=lambda table: earned(table, table.y))
        outcome = compare(table, "comparison", economics={"realised_profit": "earned"})
        assert outcome.value("profit_difference") is None
        assert not outcome.metrics("estimated_profit_difference")
        assert "An estimate needs" in outcome.lead("comparison.profit")
        assert "neither measured nor estimated" in outcome.reason("comparison.curve")

    def test_a_rule_that_is_too_tight_is_found_only_as_far_as_outcomes_go(self):
        table, alone = booked(self.TABLE), {"old": MODELS["old"]}
        assert compare(table, "economics.rules", models=alone, rule=share(0.3)).finding().limit == "rule_shortfall"
        table = booked(self.TABLE, best(self.TABLE.old, 0.3))
        for rate in (0.3, 1):
            outcome = compare(table, "economics.rules", models=alone, rule=share(rate))
            assert outcome.check("economics.rules").rating == "inconclusive"


class TestDeclinesThatAreRecordedAsRepaid:
    def test_beyond_a_cutoff_they_void_the_comparison(self):
        outcome = compare(booked(applicants()).fillna({"y": 0}), None)
        assert outcome.value("declined_as_repaid") == approx(0.25, abs=0.002)
        assert outcome.results.models[0].level == "severe"
        assert outcome.results.sign_off.verdict == "insufficient_evidence"
        assert "Leave the outcome of a declined applicant empty" in outcome.summary

    def test_a_recorded_decision_shows_them_whatever_the_scores(self):
        table = applicants().assign(approved=lambda table: 1 * (table.unseen < 1))
        models = {"old": {"pd": "old", "rule": {"kind": "column", "column": "approved"}}}
        outcome = compare(table.assign(y=table.y * table.approved), "data.declined_as_repaid", models=models)
        assert outcome.value("declined_as_repaid") == approx(1 - table.approved.mean())

    @pytest.mark.parametrize(
        "change",
        [
            booked,
            lambda table: table,
            lambda table: table.assign(old=1 - table.true_pd, y=table.y * (table.true_pd > 0.04)),
        ],
        ids=["empty outcomes", "no declines", "a score that runs the wrong way"],
    )
    def test_nothing_else_is_taken_for_them(self, change):
        assert compare(change(applicants()), "data.declined_as_repaid").findings() == []


class TestNoGainRestsOnInferenceAlone:
    @pytest.mark.parametrize(("pds", "doubt"), [("old", "on inference alone"), ("new", "on lending more")])
    def test_a_looser_rule_on_a_model_that_is_no_better(self, pds, doubt):
        table = applicants(new_noise=0.8)
        table = booked(table, best(table.old, 0.5))
        outcome = compare(table, models=with_rule(share(0.7), pd=pds), rule=share(0.5))
        gain = outcome.metric("estimated_profit_difference")
        assert (gain.low > 0, gain.rating) == (True, "inconclusive")
        assert doubt in words(gain.doubt)

    def test_underwriters_who_declined_on_what_no_score_shows(self):
        table = applicants(new_noise=0.8, unseen_effect=0.7)
        approved = best(logit(table.old) + 0.6 * table.unseen)
        assert ((1.0 * best(table.new) - approved) * earned(table, table.true_pd)).sum() < 0
        models = MODELS | {"old": {"pd": "old", "rule": {"kind": "column", "column": "approved"}}}
        outcome = compare(booked(table, approved).assign(approved=1 * approved), models=models)
        gain = outcome.metric("estimated_profit_difference")
        assert (gain.low > 0, gain.rating) == (True, "inconclusive")
        assert "drew on more than the scores" in words(gain.doubt)

    @pytest.mark.parametrize(("noise", "promoted"), [(0.8, range(2)), (0.5, [6])])
    def test_underwriters_who_knew_some_of_the_very_risk_that_the_scores_estimate(self, noise, promoted):
        def rating(seed):
            table = applicants(seed, 30_000, noise)
            approved = best(logit(table.old) + 0.7 * logit(table.true_pd), 0.7)
            outcome = compare(booked(table, approved), rule=share(0.7), replicates=200)
            return outcome.metric("estimated_profit_difference").rating

        assert [*map(rating, range(6))].count("green") in promoted


@pytest.mark.parametrize("missing", ["at random", "by date"])
def test_outcomes_that_are_missing_for_no_credit_reason_are_left_out(missing):
    table = applicants().assign(date=np.repeat(pd.date_range("2024-01-01", periods=10, freq="MS"), 2000))
    known = table.index % 4 > 0 if missing == "at random" else table.date < "2024-08-01"
    outcome = compare(booked(table, known), rule=CUTOFF | {"pd": 0.2})
    gap, change = outcome.metric("profit_difference"), 1.0 * (table.new <= 0.2) - (table.old <= 0.2)
    assert (gap.value, gap.rating) == (approx((change * earned(table, table.y))[known].sum()), "green")
    assert "On the loans with an outcome" in outcome.summary


def test_a_missing_outcome_or_two_among_the_riskiest_are_not_taken_for_declines():
    table = applicants(rows=400)
    outcome = compare(booked(table, (table.old < table.old.max()) & (table.index > 0)), "economics.profit")
    assert outcome.value("profit_approve_all") == approx(earned(table, table.y).drop([0, table.old.idxmax()]).sum())


def test_a_few_declines_that_cannot_undo_a_gain_leave_it_measured():
    table = applicants()
    gap = compare(booked(table, best(table.old, 0.97))).metric("profit_difference")
    assert gap.rating == "green"
    assert gap.low < true_gain(table) < gap.high


def two_sets(both, champion_only, challenger_only, neither=(0, 0)):
    """Goods and bads in each cell. A repaid loan earns 60 and a default loses 600."""
    cells = {(0.02, 0.02): both, (0.02, 0.2): champion_only, (0.2, 0.02): challenger_only, (0.2, 0.2): neither}
    groups = [(*loans, {"old": old, "new": new}) for (old, new), loans in cells.items()]
    return counted(*groups, amount=1000.0, term_months=12)


class TestSkewedAmountsAndFewDefaults:
    def test_a_band_that_truly_earns_nothing_is_seldom_established(self):
        def gain(seed):
            random, table = np.random.default_rng(seed), two_sets((470, 30), (0, 0), (440, 0))
            table.loc[500:, "y"] = 1 * (random.random(440) < 1 / 11)
            table["amount"] = random.lognormal(8, 2, len(table))
            return compare(table, rule=CUTOFF).metric("profit_difference")

        gains = [gain(seed) for seed in range(40)]
        assert sum(gain.low > 0 for gain in gains) <= 1
        assert sum(gain.rating == "green" for gain in gains) <= 1

    def test_effective_defaults_weigh_each_by_its_loss(self):
        table = two_sets((470, 30), (0, 0), (100, 3))
        table.loc[table.index[-1], "amount"] = 4000
        assert compare(table, rule=CUTOFF).value("effective_defaults") == approx(6**2 / (1 + 1 + 16))

    def test_on_equal_amounts_the_score_interval_is_newcombes(self):
        outcome = np.r_[np.arange(200) < 30, np.arange(200) < 12].astype(float)
        below, above = MoneyAtStake.of(np.repeat([-1.0, 1.0], 200), outcome, np.ones(400), None).margins(0.025)
        expected = confint_proportions_2indep(30, 200, 12, 200, method="newcomb")
        assert ((18 - below) / 200, (18 + above) / 200) == approx(expected)

    @pytest.mark.parametrize(
        ("champion_only", "challenger_only", "rating"),
        [
            ((2500, 3), (0, 0), "amber"),
            ((0, 0), (2500, 3), "green"),
            ((25, 0), (0, 0), "inconclusive"),
            ((0, 0), (25, 0), "inconclusive"),
        ],
    )
    def test_on_few_defaults_only_an_overwhelming_gap_counts(self, champion_only, challenger_only, rating):
        table = two_sets((2500, 4), champion_only, challenger_only, neither=(500, 1))
        assert compare(table, rule=CUTOFF).metric("profit_difference").rating == rating

    def test_a_small_book_that_clearly_loses(self):
        outcome = compare(two_sets((25, 15), (0, 0), (0, 0)), "economics.profit", rule=CUTOFF)
        assert outcome.metric("profit", model="old").rating == "amber"


class TestWhatWouldSettleIt:
    EVEN = two_sets((9700, 300), (500, 50), (500, 50))

    def test_the_loans_that_would_tell_a_gain_of_two_percent(self):
        """The champion earns 402,000. Each set of 550 swapped loans has a variance of 660² x 550 x 1/11 x 10/11."""
        table = self.EVEN.assign(date=np.resize(pd.date_range("2024-01-01", "2024-12-31"), len(self.EVEN)))
        error = 660 * np.sqrt(2 * 550 * 10 / 121)
        more = len(table) * ((norm.ppf([0.975, 0.8]).sum() * error / (0.02 * 402_000)) ** 2 - 1)
        outcome = compare(table, rule=CUTOFF, replicates=1000)
        assert outcome.value("gain_to_settle") == approx(0.02)
        assert outcome.value("loans_to_settle") == approx(more, rel=0.15)
        assert outcome.value("months_to_settle") == approx(
            outcome.value("loans_to_settle") / (len(table) / 12), rel=0.03
        )

    def test_without_dates_there_are_no_months(self):
        outcome = compare(self.EVEN, rule=CUTOFF)
        assert outcome.metrics("loans_to_settle")
        assert not outcome.metrics("months_to_settle")

    def test_a_challenger_that_can_gain_only_a_trifle_is_no_better(self):
        outcome = compare(two_sets((48_500, 1500), (200, 20), (200, 20)), rule=CUTOFF)
        assert "Any gain is under 1%" in outcome.summary
        assert not outcome.metrics("loans_to_settle")


def test_a_gain_that_comes_from_a_looser_rule_is_said_to():
    table = applicants(new_noise=0.8)
    looser = compare(table, models=with_rule(share(0.75)), rule=share(0.4))
    assert "comes from the rule, not the model" in prose(looser.results.sign_off.blocks)
    assert "comes from the rule" not in compare(applicants()).summary


@pytest.mark.parametrize("pds", ["old", "new"], ids=["the same score", "a worse one"])
def test_a_model_that_gains_only_by_a_looser_rule_is_not_promoted(pds):
    outcome = compare(applicants(new_noise=1.5), models=with_rule(share(0.7), pds), rule=share(0.4))
    assert outcome.metric("profit_difference").rating == "green"
    assert outcome.results.sign_off.verdict == "keep"
    assert "move the champion's cut-off" in outcome.summary
    assert "The whole gain comes from the rule" in outcome.summary


@pytest.mark.parametrize(("old", "new", "verdict"), [(2, 1, "promote_with_conditions"), (1, 0.8, "keep")])
def test_under_one_cutoff_on_pd_a_recalibration_is_promoted_and_a_flattering_copy_is_not(old, new, verdict):
    table = applicants()
    table = table.assign(old=odds_times(table.old, old), new=odds_times(table.old, new))
    outcome = compare(table, None, rule=CUTOFF)
    assert outcome.metric("profit_difference").rating == "green"
    assert outcome.results.sign_off.verdict == verdict


def test_a_better_model_that_also_loosens_the_rule_is_promoted():
    outcome = compare(applicants(), None, models=with_rule(share(0.75)), rule=share(0.4))
    assert outcome.results.sign_off.verdict == "promote_with_conditions"
    assert "Most of the gain comes from the rule" in outcome.summary


class TestTheLatestLoansReverseTheGain:
    @staticmethod
    def months(noise, broken=None):
        """A year of loans. One model's scores may be shuffled in the last month."""
        table = applicants(rows=48_000, new_noise=noise)
        table["date"] = pd.date_range("2024-01-01", periods=12, freq="MS").repeat(4000)
        if broken:
            table.loc[44_000:, broken] = table[broken][44_000:].sample(frac=1, random_state=0).to_numpy()
        return table

    @pytest.mark.parametrize(("noise", "broken", "rating"), [(1.8, "old", "amber"), (0.1, "new", "green")])
    def test_neither_model_is_chosen_on_the_months_before(self, noise, broken, rating):
        table = self.months(noise, broken)
        outcome = compare(table)
        assert outcome.metric("profit_difference").rating == rating
        assert outcome.results.sign_off.verdict == "insufficient_evidence"
        assert "the latest loans contradict the earlier ones" in outcome.summary
        gap = outcome.metric("latest_profit_difference")
        gains = (1.0 * best(table.new) - best(table.old)) * earned(table, table.y)
        assert gap.value == approx(gains[table.date >= gap.item[:7]].sum())

    @pytest.mark.parametrize("noise", [0.1, 1.8])
    def test_a_steady_gain_or_loss_is_not_questioned(self, noise):
        assert "latest loans" not in compare(self.months(noise)).summary


def test_a_gain_over_a_leak_is_not_green():
    table = applicants(rows=4000).assign(new=lambda table: 0.005 + 0.965 * table.y)
    gain = compare(table).metric("profit_difference")
    assert (gain.low > 0, gain.rating) == (True, "inconclusive")


def test_another_rule_of_a_challenger_that_decides_like_the_champion_gains_exactly_nothing():
    table = counted((490, 10, {"old": 0.02}), (250, 250, {"old": 0.5}), amount=1000, term_months=12)
    outcome = compare(table, "comparison.rule_or_model", models=with_rule(share(0.8), pd="old"), rule=share(0.5))
    gain = outcome.metric("gain_on_today", model="new", item="best_cutoff")
    assert (gain.value, gain.low, gain.high) == (0, 0, 0)


class TestHindsight:
    def in_a_year_with(self, odds, rule):
        table = applicants().assign(sample=np.repeat(["train", "oot"], 10_000))
        shocked = np.random.default_rng(1).random(len(table)) < odds_times(table.true_pd, odds)
        table["y"] = table.y.where(table["sample"] == "train", 1.0 * shocked)
        return compare(table, "economics.profit,economics.rules", models={"old": MODELS["old"]}, rule=rule)

    def test_a_sound_rule_is_not_faulted_for_a_recession(self):
        outcome = self.in_a_year_with(5, {"kind": "expected_profit"})
        assert "only in hindsight" in words(outcome.metric("rule_shortfall", item="deployed").doubt)
        assert "whether this was a bad year" in outcome.finding_text()

    def test_a_rule_that_is_too_tight_in_any_year_is_faulted_in_a_good_one(self):
        assert self.in_a_year_with(0.5, share(0.3)).finding().limit == "rule_shortfall"


class TestTheChampionsDeclinesAreNotInTheFile:
    ABSENT = "The applicants whom only new would approve are not in the file."

    def approved(self, cutoff=0.1, rule=None, *, samples=True, **shape):
        table = applicants(**shape)
        if samples:
            table["sample"] = np.resize(["train", "oot"], len(table))
        kept = (table.old <= cutoff) | (table.get("sample", "oot") == "train")
        only = "comparison.profit,comparison.rule_or_model,economics.profit,economics.rules"
        return compare(table[kept], only, rule=rule or CUTOFF | {"pd": cutoff})

    @pytest.mark.parametrize("samples", [True, False])
    def test_a_better_challenger_is_not_faulted_for_its_swap_outs(self, samples):
        outcome = self.approved(samples=samples)
        gap = outcome.metric("profit_difference")
        assert (gap.high < 0, gap.rating, words(gap.doubt)) == (True, "inconclusive", self.ABSENT)
        assert outcome.results.sign_off.verdict == "insufficient_evidence"
        assert "Add the declined applicants, with their scores and no outcome." in outcome.summary

    def test_overrides_do_not_hide_the_cutoff(self):
        table = applicants()
        outcome = compare(table[(table.old <= 0.1) | (table.index % 100 == 0)], rule=CUTOFF)
        assert words(outcome.metric("profit_difference").doubt) == self.ABSENT

    def test_a_loose_cutoff_on_scores_that_taper_off_is_rated_as_usual(self):
        table = applicants()
        loose = CUTOFF | {"pd": table.old.quantile(0.99)}
        outcome = compare(table, rule=loose, models=with_rule(CUTOFF | {"pd": 0.25}))
        assert outcome.metric("profit_difference").rating == "green"

    def test_a_clearly_worse_challenger_is_still_faulted(self):
        assert self.approved(new_noise=3).results.sign_off.verdict == "keep"

    def test_unprofitable_swap_outs_do_not_promote_an_equal_challenger(self):
        table = applicants(rows=60_000, new_noise=0.8)
        economics = ECONOMICS | {"lgd": 1.0}
        outcome = compare(table[table.old <= 0.25], rule=CUTOFF | {"pd": 0.25}, economics=economics)
        gap = outcome.metric("profit_difference")
        assert (gap.low > 0, gap.rating, words(gap.doubt)) == (True, "inconclusive", self.ABSENT)

    @pytest.mark.parametrize(("noise", "verdict"), [(0.2, "promote_with_conditions"), (0.8, "insufficient_evidence")])
    def test_a_gain_stands_only_if_the_scores_bear_it_out_and_then_needs_a_live_test(self, noise, verdict):
        table = applicants(rows=80_000, new_noise=noise).assign(sample=np.resize(["train", "oot", "oot"], 80_000))
        spec = {"rule": CUTOFF | {"pd": 0.25}, "economics": ECONOMICS | {"lgd": 1.0}}
        outcome = compare(table[(table.old <= 0.25) | (table["sample"] == "train")], None, **spec)
        assert outcome.metric("profit_difference").low > 0
        assert outcome.results.sign_off.verdict == verdict
        assert ("The gain covers approved loans only" in outcome.summary) == (noise == 0.2)

    @pytest.mark.parametrize("rule", [share(0.7), CUTOFF | {"pd": 0.08}])
    def test_a_past_cutoff_that_nobody_declared_shows_in_the_scores_alone(self, rule):
        table = applicants(rows=60_000, new_noise=0.8)
        outcome = compare(table[best(table.old, 0.7)], "comparison.profit,discrimination.gini", rule=rule)
        assert words(outcome.metric("profit_difference").doubt) == self.ABSENT
        assert "This truncation lowers the Gini of old most" in outcome.summary

    @pytest.mark.parametrize(("odds", "faulted"), [(1, False), (6, True)])
    def test_such_a_cutoff_excuses_another_models_pds_as_far_as_it_can_bend_them(self, odds, faulted):
        table = applicants(rows=60_000, new_noise=0.8).assign(new=lambda table: odds_times(table.new, odds))
        outcome = compare(table[best(table.old, 0.6)], "calibration.ece")
        assert outcome.value("pd_over_defaults", model="new") > 1.25
        assert bool(outcome.findings(model="new")) == faulted

    def test_a_tighter_cutoff_on_the_same_score_is_measured_in_full(self):
        table = applicants().query("old <= 0.1")
        assert compare(table, rule=CUTOFF, models=with_rule(CUTOFF | {"pd": 0.05}, "old")).finding().model == "new"

    def test_an_approval_rate_that_cuts_the_book_again_draws_no_advice(self):
        outcome = self.approved(rule=share(0.7))
        shortfall = outcome.metric("rule_shortfall", model="old", item="deployed")
        assert (shortfall.rating, outcome.findings()) == ("inconclusive", [])
        assert "already approved" in outcome.summary
        assert "loan by loan" not in outcome.summary + prose(outcome.results.sign_off.blocks)


@pytest.mark.parametrize(("leaking", "seeming"), [("new", "gain"), ("old", "loss")])
def test_a_leak_voids_the_difference_and_any_advice_on_the_rule(leaking, seeming):
    table = applicants(rows=5000)
    outcome = compare(table.assign(**{leaking: np.where(table.y, 0.97, 0.005)}), "comparison,economics.rules")
    sign_off = prose(outcome.results.sign_off.blocks)
    assert f"That cannot be taken as a {seeming}. The score of {leaking} may hold the outcome." in sign_off
    assert f"Keeping {leaking} and deciding" not in sign_off
    assert not outcome.metric("rule_shortfall", model=leaking, item="deployed").flagged
