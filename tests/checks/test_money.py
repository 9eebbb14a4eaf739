"""What the checks of economics and comparison rate and say. Their sums are tested on the small book."""

import numpy as np
import pytest

from tests.support import ECONOMICS, MONEY, TWO_MODELS, counted, loans, odds_times, run

REVERSED = {"new": {"pd": "pd"}, "old": {"pd": "pd_weak"}}
COMPARISONS = ["profit", "curve", "gini", "swap_set", "drivers", "rule_or_model", "sensitivity"]


def share(rate):
    return {"kind": "approval_rate", "rate": rate}


def priced(only, table=None, **spec):
    return run(loans(samples=None) if table is None else table, only, **MONEY | spec)


def test_a_sound_rule_is_quiet():
    outcome = priced("economics", rule={"kind": "expected_profit"})
    assert outcome.check("economics.profit").rating == outcome.check("economics.rules").rating == "green"
    assert "No single cut-off on PD suits them all" in outcome.lead("economics.loans")
    assert "approved loans only" in outcome.summary
    assert all(one.value < 0 for one in outcome.metrics("miscalibration_gain"))
    assert outcome.metric("miscalibration_gain", item="odds x 0.5").scenario == {"odds_factor": 0.5}
    assert outcome.metric("loss_ratio").low < 1 < outcome.metric("loss_ratio").high


def test_an_approval_rate_has_the_interval_of_a_rule_that_decides_again_in_each_resample():
    random = np.random.default_rng(0)
    table = loans(3000, samples=None).assign(amount=1000.0, term_months=60)
    table["weight"] = np.where(table.y, 1, random.choice([1, 12], len(table)))
    profit = np.where(table.y, -600, 300)

    def earned(weight, model):
        order = np.argsort(table[model].to_numpy())
        return (weight * profit)[order][np.cumsum(weight[order]) <= 0.7 * weight.sum()].sum() / weight.sum()

    resamples = table.weight.to_numpy() * random.poisson(size=(1000, len(table)))
    gaps = [(earned(weight, "pd") - earned(weight, "pd_weak")) * table.weight.sum() for weight in resamples]
    outcome = priced("comparison", table, models=TWO_MODELS, replicates=1000)
    gap = outcome.metric("profit_difference")
    assert gap.high - gap.low == pytest.approx(np.ptp(np.quantile(gaps, [0.025, 0.975])), rel=0.12)
    as_stated = outcome.metric("scenario_profit_difference", item="margin +0.00, lgd +0.00")
    band = next(block for block in outcome.check("comparison.curve").blocks if block.kind == "chart").series[1]
    assert (gap.low, gap.high) == pytest.approx((as_stated.low, as_stated.high))
    assert (gap.low, gap.high) == pytest.approx((band.low[band.x.index(0.7)], band.high[band.x.index(0.7)]))


def test_a_stretch_of_the_curve_that_chance_could_bring_is_seldom_called_a_clear_lead():
    def lead(seed):
        table = loans(2000, seed, samples=None)
        blurs = np.exp(np.random.default_rng(seed + 100).normal(size=(2, len(table))))
        alike = table.assign(pd_weak=odds_times(table.pd, blurs[0]), pd=odds_times(table.pd, blurs[1]))
        return priced("comparison.curve", alike, models=TWO_MODELS).lead("comparison.curve")

    leads = [lead(seed) for seed in range(20)]
    assert sum("new is clearly" in one for one in leads) <= 3  # one in twenty is to be expected
    assert any("no more than chance" in one for one in leads)


def test_a_challenger_may_have_a_rule_where_the_champion_has_none():
    models = {"old": {"pd": "pd_weak"}, "new": {"pd": "pd", "rule": share(0.7)}}
    outcome = priced("economics.rules", models=models, rule=None)
    assert [one.model for one in outcome.metrics("rule_shortfall", item="deployed")] == ["new"]


def test_a_rule_that_loses_money():
    outcome = priced("economics.profit", rule=share(1), economics=ECONOMICS | {"interest_rate": 0.15})
    assert "does not pay" in outcome.finding_text()


def test_a_rule_that_is_too_tight_is_amber_and_never_red():
    outcome = priced("economics.rules,economics.sensitivity", rule=share(0.1))
    assert outcome.finding("economics.rules").rating == "amber"
    assert "falls short of the best cut-off by up to" in outcome.lead("economics.sensitivity")


def test_a_book_in_which_nothing_pays():
    table = loans(400, samples=None).assign(y=[1, 1, 1, 0] * 100, pd=0.5)
    outcome = priced("economics", table)
    assert "no cut-off earns anything" in outcome.lead("economics.rules")
    assert outcome.lead("economics.sensitivity").endswith("stays at 0.0%. In 9 scenarios no cut-off earns anything.")


def test_a_book_with_no_defaults():
    table = loans(400)
    no_defaults = table.assign(y=table.y * (table["sample"] == "train"), term_months=12)
    outcome = priced("economics", no_defaults)
    assert outcome.check("economics.profit").rating == outcome.check("economics.rules").rating == "inconclusive"
    assert "never falls short" in priced("economics.sensitivity", no_defaults, rule=share(1)).lead(
        "economics.sensitivity"
    )
    assert "maximum KS earns the same" in outcome.lead("economics.rules")
    assert "a single cut-off can suit them" in outcome.lead("economics.loans")
    assert "too few defaults" in outcome.reason("economics.miscalibration")


def test_declined_rows_that_have_outcomes_are_questioned():
    table = loans(200).assign(booked=[1, 1, 0, 0] * 50)
    outcome = priced("economics.declined", table, rule={"kind": "column", "column": "booked"})
    assert "even those recorded as declined" in outcome.lead("economics.declined")
    assert "approved loans only" not in outcome.summary


def test_a_better_challenger():
    outcome = priced("comparison", models=TWO_MODELS)
    assert (outcome.metric("profit_difference").rating, outcome.value("replicates_won")) == ("green", 1)
    assert outcome.value("delong_p") < 0.001
    for name, phrase in {
        "profit": "That is beyond noise",
        "curve": "nowhere clearly behind",
        "gini": "points higher",
        "drivers": "which loans it picks",
        "rule_or_model": "would bring more",
        "sensitivity": "The lead of new survives",
    }.items():
        assert phrase in outcome.lead(f"comparison.{name}")
    assert "disagree" not in outcome.summary


def test_a_worse_challenger():
    outcome = priced("comparison", models=REVERSED)
    assert (outcome.finding().model, outcome.finding().rating) == ("old", "amber")
    for name, phrase in {
        "profit": "less than new",
        "curve": "nowhere clearly ahead",
        "gini": "points lower",
        "rule_or_model": "would bring less",
        "sensitivity": "ahead in none",
    }.items():
        assert phrase in outcome.lead(f"comparison.{name}")


def test_a_challenger_that_is_the_champion_again():
    outcome = priced("comparison", models={"a": {"pd": "pd"}, "b": {"pd": "pd"}})
    gap = outcome.metric("profit_difference")
    assert (gap.value, gap.low, gap.high, outcome.value("replicates_won")) == (0, 0, 0, 0)
    assert (outcome.value("range_ahead"), outcome.value("range_behind"), outcome.value("delong_p")) == (0, 0, 1)
    assert "the very same decisions" in outcome.lead("comparison.profit")
    assert "changes no decision" in outcome.lead("comparison.swap_set")
    assert "changes no decision" in outcome.lead("comparison.drivers")


def test_another_order_among_the_same_approved_loans_changes_nothing_in_any_resample():
    table = loans(2000, samples=None)
    approved = table.pd.rank(method="first") <= 1400
    table["pd_weak"] = np.where(approved, 0.01, 0.5) + np.random.default_rng(0).uniform(0, 0.1, len(table))
    outcome = priced("comparison", table, models=TWO_MODELS, rule=share(0.7))
    gaps = [outcome.metric("profit_difference"), *outcome.metrics("scenario_profit_difference")]
    assert {(gap.value, gap.low, gap.high) for gap in gaps} == {(0, 0, 0)}
    assert "ahead in none" in outcome.lead("comparison.sensitivity")


def test_equal_decisions_earn_the_same_in_every_resample_whichever_rule_takes_them():
    """Only the safer half pays, so an approval rate of 50%, a cut-off on PD and the best cut-off all decide alike."""
    table = counted((490, 10, {"pd": 0.02}), (250, 250, {"pd": 0.5}), amount=1000, term_months=12)
    models = {"old": {"pd": "pd"}, "new": {"pd": "pd", "rule": {"kind": "cutoff", "pd": 0.1}}}
    outcome = priced(
        "comparison.profit,comparison.rule_or_model,economics.rules", table, models=models, rule=share(0.5)
    )
    gaps = [
        outcome.metric("profit_difference"),
        *outcome.metrics("gain_on_today", item="best_cutoff"),
        *outcome.metrics("rule_shortfall", item="deployed"),
    ]
    assert [(gap.value, gap.low, gap.high) for gap in gaps] == [(0, 0, 0)] * 5
    assert outcome.metric("gain_on_today", model="new", item="approve_all").high < 0


def test_money_and_gini_may_disagree_where_nothing_explains_it():
    table = loans(samples=None).drop(columns=["amount", "term_months"]).assign(earned=lambda t: 100 - 500 * t.y)
    models = {"old": {"pd": "pd_weak"}, "new": {"pd": "pd", "rule": share(0.05)}}
    outcome = priced("comparison", table, models=models, economics={"realised_profit": "earned"})
    assert "Money and Gini disagree on new." in outcome.summary
    assert "there are no segments" in outcome.reason("comparison.drivers")


def test_segments_share_out_the_difference():
    outcome = priced("comparison.drivers,comparison.profit", models=TWO_MODELS, data={"segments": ["region"]})
    parts = [one.value for one in outcome.metrics("segment_profit_difference")]
    assert (len(parts), sum(parts)) == (3, pytest.approx(outcome.value("profit_difference")))


def test_a_points_score_with_a_central_tendency_is_compared_in_money():
    table = loans(samples=None).assign(points=lambda table: 600 - 40 * (0.8 * table.x1 + table.x2))
    bureau = {"score": "points", "higher_is": "safer", "central_tendency": table.pd.mean()}
    models = {"true": {"pd": "pd"}, "bureau": bureau}
    outcome = priced("economics.profit,calibration.ece", table, models=models, rule={"kind": "expected_profit"})
    assert outcome.value("mean_pd", model="bureau") == pytest.approx(table.pd.mean())
    assert outcome.value("profit", model="bureau") == pytest.approx(outcome.value("profit", model="true"), rel=0.03)


def test_they_decline_without_economics_a_rule_or_a_challenger():
    table = loans(200)
    unpriced = run(table, "economics,comparison", models=TWO_MODELS)
    for name in ("loans", "profit", "rules", "miscalibration", "sensitivity", "loss"):
        assert "economics" in unpriced.reason(f"economics.{name}")
    assert "No approval rule" in unpriced.reason("economics.declined")
    assert "No approval rule" in unpriced.reason("comparison.swap_set")
    assert "The Gini of new is" in unpriced.summary
    assert unpriced.results.sign_off is None
    alone = priced("comparison", table)
    assert all("no challenger" in alone.reason(f"comparison.{name}") for name in COMPARISONS)
