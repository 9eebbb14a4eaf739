"""A real strategy as the rule, and the cut-off table."""

import numpy as np
import pytest

from tests.support import counted, prose, run, showing_everyone, words
from tests.verdicts.lending import ECONOMICS, MODELS, applicants, best, booked, chart_ends, compare, earned, share
from validator import InputError

HARD = {"minor": "age < 21", "bankrupt": "bankrupt = 1"}
REVIEW = {"pd": 0.24, "cost": 25, "acceptance_rate": 0.4}
STRATEGY = {
    "kind": "cutoff",
    "pd": 0.16,
    "segment": "channel",
    "cutoffs": {"Broker": 0.12},
    "hard_declines": HARD,
    "review": REVIEW,
}
approx = pytest.approx


def lender(rows=30_000):
    random = np.random.default_rng(1)
    table = applicants(rows=rows).assign(
        channel=random.choice(["branch", "broker"], rows), age=random.integers(18, 70, rows)
    )
    table["bankrupt"] = np.where(random.random(rows) < 0.1, np.nan, random.random(rows) < 0.05)
    return table.assign(passes=(table.age >= 21) & (table.bankrupt != 1), luck=random.random(rows))


def steps(table, model):
    approved = table.passes & (table[model] <= np.where(table.channel == "broker", 0.12, 0.16))
    return approved, table.passes & ~approved & (table[model] <= 0.24)


def by_hand(table, model, outcome):
    approved, reviewed = steps(table, model)
    return ((approved + 0.4 * reviewed) * earned(table, outcome) - 25 * reviewed).sum()


def table_of(outcome, check, place=0):
    return [block for block in outcome.check(check).blocks if block.kind == "table"][place]


class TestHardDeclinesSegmentsAndReview:
    TABLE = lender()

    @pytest.fixture(scope="class")
    @classmethod
    def outcome(cls):
        return compare(cls.TABLE, None, rule=STRATEGY, data={"features": []})

    @pytest.mark.parametrize("model", MODELS)
    def test_approvals_and_profit_by_hand(self, outcome, model):
        approved, reviewed = steps(self.TABLE, model)
        assert outcome.value("approval_rate", model=model) == approx((approved + 0.4 * reviewed).mean())
        assert outcome.value("profit", model=model) == approx(by_hand(self.TABLE, model, self.TABLE.y))
        assert outcome.value("review_cost", model=model) == 25 * reviewed.sum()
        assert outcome.value("step_rows", model=model, item="hard decline minor") == (self.TABLE.age < 21).sum()

    def test_the_gain_bears_the_cost_of_the_reviews(self, outcome):
        old, new = (by_hand(self.TABLE, model, self.TABLE.y) for model in MODELS)
        assert outcome.value("profit_difference") == approx(new - old)
        assert outcome.value("gain_on_today", model="new", item="deployed") == approx(new - old)
        assert "taken to accept at random" in prose(outcome.results.sign_off.blocks)

    def test_no_other_rule_approves_a_hard_decline(self, outcome):
        table = self.TABLE[self.TABLE.passes].sort_values("old")
        assert outcome.value("profit_approve_all") == approx(earned(table, table.y).sum())
        assert outcome.value("profit_best_cutoff", model="old") == approx(earned(table, table.y).cumsum().max())
        assert max(chart_ends(outcome, "economics.rules")) <= self.TABLE.passes.mean()

    def test_making_the_hard_declines_profitable_moves_nothing(self, outcome):
        richer = self.TABLE.assign(amount=self.TABLE.amount.where(self.TABLE.passes, 1e6))
        again = compare(richer, "economics.rules,economics.miscalibration", rule=STRATEGY)
        for metric in ("profit_best_cutoff", "profit_ks_cutoff", "profit_per_loan"):
            assert again.value(metric, model="old") == approx(outcome.value(metric, model="old"))

    def test_a_challenger_with_its_own_rule_keeps_the_hard_declines_unless_it_lifts_them(self):
        def approval_rate(**keys):
            models = MODELS | {"new": {"pd": "new", "rule": {"kind": "cutoff", "pd": 1} | keys}}
            return compare(self.TABLE, "economics.profit", rule=STRATEGY, models=models).value(
                "approval_rate", model="new"
            )

        assert (approval_rate(), approval_rate(hard_declines={})) == (approx(self.TABLE.passes.mean()), 1)

    def test_an_approval_rate_is_a_share_of_all_applicants(self):
        outcome = compare(self.TABLE, "economics.profit", rule=share(0.6) | {"hard_declines": HARD})
        taken = self.TABLE[self.TABLE.passes].nsmallest(18_000, "old")
        assert outcome.value("profit", model="old") == approx(earned(taken, taken.y).sum())

    def test_cutoffs_on_a_score_run_the_other_way(self, outcome):
        rule = STRATEGY | {
            "pd": None,
            "score": 840,
            "cutoffs": {"broker": 880},
            "review": REVIEW | {"pd": None, "score": 760},
        }
        models = {"old": {"score": "points", "higher_is": "safer"}}
        on_points = compare(
            self.TABLE.assign(points=1000 - 1000 * self.TABLE.old), "economics.profit", rule=rule, models=models
        )
        assert on_points.value("profit") == approx(outcome.value("profit", model="old"))

    @pytest.mark.parametrize("recorded", [False, True], ids=["by its cut-offs", "as a column"])
    def test_reviews_that_took_place_count_as_they_ended(self, recorded):
        approved, reviewed = steps(self.TABLE, "old")
        table = booked(self.TABLE, approved | (reviewed & (self.TABLE.luck < 0.4)))
        table["decision"] = np.select([approved, reviewed], ["Approve", "Review"], "Decline")
        column = {"kind": "column", "column": "decision", "review": {"cost": 25}}
        models = MODELS | ({"old": {"pd": "old", "rule": column}} if recorded else {})
        outcome = compare(table, "economics.profit,comparison.profit", rule=STRATEGY, models=models)
        assert outcome.value("profit", model="old") == approx(earned(table, table.y).sum() - 25 * reviewed.sum())
        gain = outcome.metric("estimated_profit_difference")
        assert gain.low < by_hand(table, "new", table.true_pd) - by_hand(table, "old", table.true_pd) < gain.high
        assert recorded or gain.rating == "green"

    def test_reviewers_who_pick_the_better_applicants_bring_no_false_gain(self):
        table = applicants(rows=40_000, new_noise=0.8, unseen_effect=0.8)
        table = booked(table, (table.old <= 0.12) | ((table.old <= 0.24) & (table.unseen < -0.25)))
        gain = compare(table, rule={"kind": "cutoff", "pd": 0.12, "review": REVIEW}).metric(
            "estimated_profit_difference"
        )
        assert gain.rating != "green"


def test_what_hides_a_small_step_in_one_models_table_is_not_shown_in_the_others():
    table = lender(5000).assign(age=lambda table: np.where(table.index < 3, 15, table.age))
    table["old"] = table.old.where((table.old <= 0.16) | (table.index % 400 == 0), 0.5)
    rule = {"kind": "cutoff", "pd": 0.16, "review": REVIEW, "hard_declines": {"child": "age < 16", "minor": "age < 21"}}
    outcome = compare(table, "economics.strategy", rule=rule)
    assert [rate.value for rate in outcome.metrics("step_default_rate", item="hard decline minor")] == [None, None]


def test_a_challenger_that_only_inherits_the_recorded_decisions_is_not_shown_to_be_no_better():
    table = booked(applicants()).assign(decision=lambda table: table.y.notna())
    outcome = compare(table, rule={"kind": "column", "column": "decision"})
    assert outcome.results.sign_off.verdict == "insufficient_evidence"
    assert "State [models.new.rule]" in outcome.summary


def test_a_very_tight_cutoff_is_not_taken_for_open_loans():
    table = applicants().assign(date=np.resize(["2023-01-01", "2023-02-01"], 20_000))
    assert compare(booked(table, best(table.old, 0.03)), "data.maturity", rule=share(0.03)).findings() == []


def test_a_blacklist_of_people_is_not_printed():
    table = lender(2000).assign(id=np.arange(2000) + 7_654_000)
    outcome = compare(
        table, "economics.strategy", rule=share(0.7) | {"hard_declines": {"fraud": "id in (7654321, 7654322)"}}
    )
    assert "7654321" not in outcome.results.model_dump_json()
    assert outcome.value("step_default_rate", model="old", item="hard decline fraud") is None


class TestTheCutoffTable:
    TABLE = applicants()

    def rows(self, outcome, model="old"):
        metrics = (
            "cutoff",
            "cutoff_approval_rate",
            "cutoff_default_rate",
            "cutoff_marginal_default_rate",
            "cutoff_profit",
        )
        return np.transpose(
            [
                [np.nan if one.value is None else one.value for one in outcome.metrics(name, model=model)]
                for name in metrics[1:]
            ]
        ), [one.value for one in outcome.metrics("cutoff", model=model)]

    def marks(self, outcome):
        return {words(row[-1]): row[1].value for row in table_of(outcome, "economics.cutoffs").rows if row[-1]}

    def test_each_row_by_hand_with_both_cutoffs_marked(self):
        outcome = compare(self.TABLE, "economics.cutoffs", rule={"kind": "cutoff", "pd": 0.12})
        table, (rows, cutoffs), before = self.TABLE.sort_values("old"), self.rows(outcome), 0
        for rate, bad_rate, marginal, profit in rows:
            taken = table[: round(rate * len(table))]
            assert (bad_rate, marginal, profit) == approx(
                (taken.y.mean(), taken.y[before:].mean(), earned(taken, taken.y).sum())
            )
            before = len(taken)
        assert [(table.old <= cutoff).mean() for cutoff in cutoffs] == approx(rows[: len(cutoffs), 0], abs=0.0005)
        assert not set(cutoffs) & set(table.old)
        best_rate = (earned(table, table.y).cumsum().argmax() + 1) / len(table)
        assert self.marks(outcome) == approx({"Deployed": (table.old <= 0.12).mean(), "Best": best_rate})

    def test_it_ends_where_outcomes_stop(self):
        outcome = compare(booked(self.TABLE), "economics.cutoffs")
        assert [self.rows(outcome, model)[0][-1, 0] for model in MODELS] == approx([0.75, 0.75], abs=0.015)

    def test_a_grade_is_never_split(self):
        table = counted(
            (3300, 30, {"pd": 0.01}),
            (4100, 220, {"pd": 0.05}),
            (1700, 650, {"pd": 0.25}),
            amount=1000.0,
            term_months=36,
        )
        outcome = run(table, "economics.cutoffs", economics=ECONOMICS, rule={"kind": "cutoff", "pd": 0.01})
        rows, cutoffs = self.rows(outcome, "m")
        assert (rows[:, 0], rows[:, 2], cutoffs) == (
            approx([0.333, 0.765, 1]),
            approx([30 / 3330, 220 / 4320, 650 / 2350]),
            [0.01, 0.05, 0.25],
        )
        assert self.marks(outcome) == approx({"Deployed": 0.333, "Best": 0.765})

    def test_a_rule_that_is_no_single_cutoff_is_marked_where_it_lies_nearest(self):
        outcome = compare(lender(), "economics.cutoffs,economics.profit", rule=STRATEGY | {"review": None})
        assert self.marks(outcome)["Nearest to deployed"] == approx(
            outcome.value("approval_rate", model="old"), abs=0.03
        )

    def test_no_band_holds_fewer_than_ten_people(self, tmp_path):
        table = applicants(rows=70)
        assert np.diff([0, *self.rows(compare(table, "economics.cutoffs"))[0][:, 0]]).min() * 70 >= 9.5
        assert len(self.rows(compare(table, "economics.cutoffs", **showing_everyone(tmp_path)))[0]) >= 10


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cutoffs": {"brokers": 0.1}}, "never holds 'brokers'. Did you mean 'broker'"),
        ({"cutoffs": {"broker": 12}}, "cutoffs are fractions too"),
        ({"segment": None}, "go together"),
        ({"review": REVIEW | {"pd": 0.1}}, "should lie on the risky side of the cut-off"),
        ({"review": {"pd": 0.3}}, "needs acceptance_rate"),
        ({"review": {"score": 500, "acceptance_rate": 0.4}}, "takes the key 'pd'"),
        ({"hard_declines": {"minor": "age - 21"}}, "should be true or false"),
        ({"hard_declines": {"bad": "y = 1"}}, "reads the target"),
        ({"hard_declines": {"minor": "aeg < 21"}}, "aeg"),
    ],
)
def test_an_impossible_strategy_gets_one_message(keys, message):
    with pytest.raises(InputError, match=message) as refusal:
        compare(lender(200), rule=STRATEGY | keys)
    assert len(refusal.value.problems) == 1


def test_recorded_decisions_that_follow_the_score_are_judged_like_its_cutoffs():
    table = applicants(rows=40_000, new_noise=0.2)
    decision = np.select([table.old <= 0.1, table.old <= 0.2], ["approved", "review"], "declined")
    is_booked = (decision == "approved") | ((decision == "review") & (np.random.default_rng(1).random(40_000) < 0.4))
    table = booked(table, is_booked).assign(decision=decision)
    bands = {"kind": "cutoff", "pd": 0.1, "review": REVIEW | {"pd": 0.2}}
    recorded = {"kind": "column", "column": "decision", "review": {"cost": 25}}
    models = MODELS | {"new": {"pd": "new", "rule": bands}}
    gains = [
        compare(table, rule=rule, models=models).metric("estimated_profit_difference") for rule in (bands, recorded)
    ]
    assert [gain.rating for gain in gains] == ["green", "green"]
