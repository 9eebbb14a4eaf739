"""Verdicts on time and selection, on books whose truth is known.

A latent risk z defaults with probability expit(-2.3 + 1.2 z). Each model gives the true PD of z seen through noise.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import fisher_exact
from sklearn.metrics import roc_auc_score

from tests.support import counted, loans, odds_times, run, words

BOTH = {"old": {"pd": "pd"}, "new": {"pd": "pd_new"}}
RANKING = "discrimination.gini,discrimination.fall,discrimination.latest,discrimination.initial"
SHIFTS = "stability.scores,stability.features,stability.over_time"
NODES, MASSES = np.polynomial.hermite_e.hermegauss(15)


def book(periods=1, each=4000, *, seed=0, by="MS", oot_from=None, shift=0.0, strength=1.0, economy=0.0):
    """By period: `shift` moves the applicants' risk, `strength` is how much of it the models see, and `economy` adds
    to the log-odds of the outcomes and the PDs alike."""
    random, t = np.random.default_rng(seed), np.repeat(np.arange(periods), each)
    shift, strength, economy = (np.broadcast_to(value, periods)[t] for value in (shift, strength, economy))
    z, other, *errors = random.normal(size=(5, len(t)))
    x, better, older = (z + noise * error for noise, error in zip((0.8, 0.5, 0.8), errors, strict=True))
    level = -2.3 + 1.2 * shift + economy

    def true_pd(seen, noise):
        share = 1 / (1 + noise**2)
        return (
            expit(level[:, None] + 1.2 * (share * seen[:, None] + np.sqrt(1 - share) * NODES)) @ MASSES / MASSES.sum()
        )

    risk = strength * z + np.sqrt(1 - strength**2) * other
    table = pd.DataFrame({"t": t, "date": pd.date_range("2016-01-01", periods=periods, freq=by)[t], "older": older})
    table = table.assign(x=x + shift, pd=true_pd(x, 0.8), pd_new=true_pd(better, 0.5))
    table["y"] = 1.0 * (random.random(len(t)) < expit(level + 1.2 * risk))
    if oot_from:
        table["sample"] = np.where(t >= oot_from, "oot", np.where(random.random(len(t)) < 0.6, "train", "test"))
    return table


def review(table, only, features=("x",), **spec):
    return run(table, only, data={"features": list(features)} | spec.pop("data", {}), replicates=100, **spec)


def last(count, of, value, otherwise):
    return np.where(np.arange(of) >= of - count, value, otherwise)


def ratings(outcome, check=None):
    return {finding.rating for finding in outcome.findings(check)}


def gini(table, column="pd"):
    known = table.dropna(subset="y")
    return 2 * roc_auc_score(known.y, known[column]) - 1


def first_paragraph(outcome):
    return words(outcome.results.summary.conclusion[0].message)


class TestDriftInTheLatestPeriod:
    @pytest.mark.parametrize("oot_from", [None, 12, 23])
    @pytest.mark.parametrize("outcomes", ["follow", "stay", "unknown"])
    def test_a_jump_is_red_and_opens_the_summary(self, outcomes, oot_from):
        table = book(24, 800, oot_from=oot_from, shift=last(1, 24, 1.0, 0))
        y = {"follow": table.y, "stay": book(24, 800).y, "unknown": table.y.where(table.t < 23)}[outcomes]
        outcome = review(table.assign(y=y), f"{SHIFTS},discrimination.gini")
        assert outcome.finding("stability.over_time", model="m").rating == "red"
        assert "2017-12" in first_paragraph(outcome)
        assert f"{table.pd[table.t == 23].mean():.1%}" in first_paragraph(outcome)

    def test_a_jump_is_red_though_it_undoes_a_slow_drift(self):
        table = book(24, 800, oot_from=12, economy=-np.clip(np.arange(24) - 11, 0, None) / 11)
        table["pd"] = odds_times(table.pd, np.where(table.t == 23, 3, 1))
        assert review(table, "stability.over_time").metric("latest_psi", model="m").rating == "red"

    def test_the_end_of_a_fault_is_no_jump(self):
        table = book(24, 800, oot_from=12)
        table["pd"] = odds_times(table.pd, np.where(table.t == 22, 3, 1))
        assert review(table, "stability.over_time").metric("latest_psi", model="m").rating == "green"

    def test_a_jump_some_months_ago_is_not_hidden_by_its_neighbours(self):
        table = book(24, 600)
        table["pd"] = odds_times(table.pd, np.where(table.t >= 18, 2.5, 1))
        assert review(table, "stability.over_time").metric("latest_psi", model="m").rating == "red"

    @pytest.mark.parametrize("oot_from", [None, 4])
    def test_a_shift_that_ended_is_not_red(self, oot_from):
        table = book(24, 1500, oot_from=oot_from)
        table["pd"] = odds_times(table.pd, np.where(table.t.between(4, 13), 8, 1))
        outcome = review(table, SHIFTS)
        assert ratings(outcome) == {"amber"}
        assert outcome.metric("latest_psi", model="m").rating == "green"

    def test_a_season_is_compared_with_the_same_month_a_year_before(self):
        table = book(24, 1500, shift=np.arange(24) % 12 == 11)
        outcome = review(table.assign(y=table.y.where(table.t < 23)), "stability.over_time")
        assert outcome.metric("latest_psi", model="m").rating == "green"

    def test_a_few_days_of_a_new_month_join_the_month_before(self):
        table = book(13, 1000, shift=last(2, 13, 1.0, 0)).iloc[:12_020]
        psi = review(table, "stability.over_time").metric("latest_psi", model="m")
        assert (psi.item, psi.rating) == ("2016-12 \N{EN DASH} 2017-01", "red")

    @pytest.mark.parametrize("seed", range(5))
    def test_small_months_raise_nothing(self, seed):
        assert not review(book(24, 40, seed=seed), f"stability.over_time,{RANKING},segments.periods").findings()


class TestAShiftWithFewDefaults:
    """The log-odds of the PDs move by 1.2 over four years, on a book with under 20 defaults in a holdout."""

    SLOWLY = np.linspace(0, 1.2, 16)

    @staticmethod
    def lender(economy):
        table = book(16, 500, by="QS", oot_from=12, economy=economy - 2.5)
        return table.assign(outlook=np.take(economy, table.t) + 0.1 * table.older)

    @pytest.mark.parametrize("direction", [1, -1])
    def test_a_slow_shift_that_the_outcomes_do_not_contradict_is_amber(self, direction):
        table = self.lender(direction * self.SLOWLY - 1.6 * (direction > 0))
        assert table.groupby("sample").y.sum().min() < 20
        outcome = review(table, SHIFTS, ["x", "outlook"])
        assert outcome.value("score_psi", sample="oot") > 0.25
        assert ratings(outcome) == {"amber"}
        assert "too few to confirm" in outcome.finding_text("stability.scores")
        assert "intact" not in outcome.finding_text("stability.features")

    @pytest.mark.parametrize("known", [0, 0.02])
    def test_it_is_red_with_next_to_no_outcomes(self, known):
        table = self.lender(-self.SLOWLY)
        table["y"] = table.y.where((table.t < 12) | (table.index % 100 < 100 * known))
        assert review(table, "stability.scores").finding().rating == "red"

    def test_it_is_red_where_the_few_defaults_contradict_it(self):
        table = self.lender(np.full(16, -1.0))
        table["pd"] = odds_times(table.pd, np.exp(2 * self.SLOWLY[table.t] - 0.8))
        assert table.y[table.t >= 12].sum() < 20
        assert review(table, "stability.scores").finding().rating == "red"

    @pytest.mark.parametrize("quarters", [1, 4])
    def test_a_break_is_red_however_long_ago(self, quarters):
        outcome = review(self.lender(last(quarters, 16, -1.2, 0)), "stability.over_time")
        assert outcome.metric("latest_psi", model="m").rating == "red"


class TestRankingInTheLatestPeriod:
    @pytest.mark.parametrize("initial", [{}, {"initial_auc": 0.72}])
    def test_the_last_snapshot_loses_half_its_gini(self, initial):
        table = book(8, by="YE", strength=last(1, 8, 0.42, 1))
        outcome = review(table, RANKING, models={"m": {"pd": "pd"} | initial})
        assert outcome.value("latest_gini") == pytest.approx(gini(table[table.t == 7]))
        assert outcome.finding("discrimination.latest").rating == "red"
        assert "in 2023, against" in outcome.finding_text("discrimination.latest")
        assert "in 2023," in first_paragraph(outcome)
        if initial:
            assert outcome.check("discrimination.initial").rating == "red"
            assert outcome.lead("discrimination.initial").startswith("On the loans of 2023")

    @pytest.mark.parametrize("seed", range(5))
    def test_losing_half_is_red_on_a_small_snapshot_too(self, seed):
        table = book(8, 1500, seed=seed, by="YE", strength=last(1, 8, 0.5, 1))
        assert review(table, "discrimination.latest").finding().rating == "red"

    @pytest.mark.parametrize("oot_from", [None, 12])
    def test_a_collapse_over_months_too_small_to_judge_singly(self, oot_from):
        table = book(36, 300, oot_from=oot_from, strength=last(12, 36, 0.3, 1))
        assert review(table, "discrimination.latest").finding().rating == "red"

    @pytest.mark.parametrize("oot_from", [None, 1])
    def test_a_collapse_that_ended_is_history(self, oot_from):
        table = book(8, by="YE", oot_from=oot_from, strength=[1, 0, 0, 0, 0, 0, 1, 1])
        outcome = review(table, f"{RANKING},segments.periods", models={"m": {"pd": "pd", "initial_auc": 0.72}})
        assert ratings(outcome) == {"amber"}
        assert "has recovered" in outcome.lead("discrimination.gini")

    def test_loans_that_trained_the_model_are_not_judged(self):
        table = book(6, 500).assign(sample=lambda table: np.where(table.t == 0, "test", "train"))
        assert "outside training" in review(table, "discrimination.latest").reason("discrimination.latest")

    def test_pds_that_follow_the_cycle_do_not_seem_to_decay(self):
        """Telling good years from bad lifts the Gini of the earlier years together from about 0.45 to 0.6."""
        table = book(8, 6000, by="YE", oot_from=7, economy=[1.2, -1.2, 1.2, -1.2, 1.2, -1.2, 0, 0])
        assert gini(table[table["sample"] == "oot"]) < 0.85 * gini(table[table["sample"] == "test"])
        assert not review(table, RANKING).findings()


class TestSymptoms:
    def test_an_input_that_follows_prices_is_amber_with_the_evidence(self):
        table = book(6, by="YE", oot_from=4).assign(price=lambda table: np.exp(0.3 * table.older + 0.15 * table.t))
        outcome = review(table, SHIFTS, ["x", "price"])
        assert outcome.value("feature_psi", item="price", sample="oot") > 0.25
        assert ratings(outcome) == {"amber"}
        assert "The output is intact" in outcome.finding_text("stability.features")
        assert f"to {gini(table[table.t >= 4]):.3f}" in outcome.finding_text("stability.features")

    def test_pds_that_miss_are_listed_before_an_input_that_moved(self):
        table = book(2, 20_000, oot_from=1).drop(columns="date")
        table = table.assign(price=table.older + 2 * table.t, pd=odds_times(table.pd, 0.77))
        outcome = review(table, "stability.features,calibration.ece", ["x", "price"])
        assert ratings(outcome) == {"amber"}
        heads = [finding.check for finding in outcome.findings() if not finding.part_of]
        assert heads == ["calibration.ece", "stability.features"]

    def test_an_input_is_red_only_for_the_model_whose_output_it_reaches(self):
        table = book(2, oot_from=1).drop(columns="date")
        table = table.assign(x=table.x + 2 * table.t, pd=odds_times(table.pd, 1 + 3 * table.t))
        finding = review(table, "stability.features", models=BOTH).finding()
        assert (finding.rating, finding.models) == ("red", ["old"])

    def test_a_changed_mix_that_does_no_harm_is_amber(self):
        table = book(2, oot_from=1).assign(channel=lambda table: np.where(table.older > table.t, "web", "branch"))
        table["channel"] = table.channel.mask(table.index % 2 < table.t, "branch")
        outcome = review(table, "data.representativeness", data={"segments": ["channel"]})
        assert outcome.value("segment_psi", sample="oot") > 0.25
        assert ratings(outcome) == {"amber"}

    @pytest.mark.parametrize(("outcomes_follow", "rating"), [(True, "amber"), (False, "red")])
    def test_scores_that_move_with_the_applicants(self, outcomes_follow, rating):
        table = book(2, 8000, oot_from=1, shift=[0, 0.55]).drop(columns="date")
        outcome = review(table if outcomes_follow else table.assign(y=book(2, 8000).y), "stability.scores")
        assert outcome.value("score_psi", sample="oot") > 0.25
        assert outcome.finding().rating == rating

    def test_a_banks_own_red_limit_still_holds_for_an_input(self, tmp_path):
        (tmp_path / "bank.toml").write_text("[limits.psi]\nred = 0.25")
        table = book(2, oot_from=1).assign(x=lambda table: table.x + table.t)
        assert review(table, "stability.features", policy=tmp_path / "bank.toml").finding().rating == "red"

    @pytest.mark.parametrize(("model", "rating"), [({}, "amber"), ({"factors": ["x"]}, "red")])
    def test_a_fall_from_training_is_red_only_with_few_parameters(self, model, rating):
        table = book(2, 8000, strength=[1, 0.5]).assign(sample=lambda table: np.where(table.t, "oot", "train"))
        assert review(table, "discrimination.fall", models={"m": {"pd": "pd"} | model}).finding().rating == rating

    def test_an_overfit_is_amber(self):
        table = book(2, 6000, oot_from=1)
        table["pd"] = odds_times(table.pd, np.where(table["sample"] == "train", 1 + 4 * table.y, 1))
        finding = review(table, "discrimination.fall").finding()
        assert (finding.rating, words(finding.title)) == ("amber", "The model is overfitted")

    def test_a_fall_between_holdouts_is_red_for_any_model(self):
        table = book(2, 8000, oot_from=1, strength=[1, 0.5])
        outcome = review(table, "discrimination.fall")
        test, oot = (gini(table[table["sample"] == name]) for name in ("test", "oot"))
        assert outcome.value("holdout_gini_fall") == pytest.approx(1 - oot / test)
        assert outcome.finding().rating == "red"


def declined(table, rule, *, absent=False):
    """The book without the outcomes, or the rows, of the riskiest 35% out of time."""
    luck = np.random.default_rng(1).random(len(table))
    beyond = {name: table[name] > table[name].quantile(0.65) for name in ("pd", "older")}
    turned_down = {
        "cut-off": beyond["pd"],
        "overrides": np.where(beyond["pd"], luck > 0.1, luck < 0.05),
        "older score": beyond["older"],
        "chance": luck < 0.35,
    }[rule] & (table["sample"] == "oot")
    return table[~turned_down] if absent else table.assign(y=table.y.mask(turned_down))


@pytest.mark.parametrize("absent", [False, True])
class TestSelection:
    @pytest.mark.parametrize("rule", ["cut-off", "overrides", "older score"])
    def test_a_selection_is_no_decay(self, rule, absent):
        table = declined(book(4, 12_000, by="YE", oot_from=2), rule, absent=absent)
        models = {"old": {"pd": "pd", "factors": ["x"], "initial_auc": 0.72}, "new": {"pd": "pd_new"}}
        outcome = review(table, RANKING, models=models)
        assert outcome.value("gini_fall", model="old", sample="oot") > 0.15
        assert not outcome.findings()
        assert "lowers" in outcome.summary

    def test_the_front_page_says_what_the_truncation_does(self, absent):
        table = book(2, 8000, oot_from=1)
        outcome = review(declined(table, "cut-off", absent=absent), f"{RANKING},{SHIFTS}", models=BOTH)
        assert "lowers the Gini of old most, and bends the calibration of new" in outcome.summary
        assert not outcome.findings()
        within = table[table.pd <= table.pd.quantile(0.65)]
        train, oot = (gini(within[within["sample"] == name]) for name in ("train", "oot"))
        fall = outcome.value("like_for_like_gini_fall", model="old", sample="oot")
        assert fall == pytest.approx(1 - oot / train, abs=0.04)

    @pytest.mark.parametrize("rule", ["cut-off", "older score"])
    def test_a_real_decay_is_still_red(self, rule, absent):
        table = declined(book(2, 20_000, oot_from=1, strength=[1, 0.4]), rule, absent=absent)
        assert review(table, "discrimination.fall").finding().rating == "red"

    def test_the_champions_cut_off_is_not_held_against_a_challengers_periods(self, absent):
        table = book(6, 15_000, by="YE", oot_from=5).rename(columns={"pd": "pd_new", "pd_new": "pd"})
        outcome = review(declined(table, "cut-off", absent=absent), "segments.periods", models=BOTH)
        assert outcome.value("period_gini_shortfall", model="new", item="2021-Q4") > 0.1
        assert not outcome.findings()

    def test_a_useless_score_is_still_red(self, absent):
        table = declined(book(2, 8000, oot_from=1, strength=0), "cut-off", absent=absent)
        assert review(table, "discrimination.gini").finding().rating == "red"

    def test_outcomes_that_are_missing_by_chance_are_no_selection(self, absent):
        table = declined(book(2, oot_from=1), "chance", absent=absent)
        assert "truncat" not in review(table, "discrimination.gini").summary


def test_a_steep_fall_is_amber_once_any_fall_is_shown():
    table = declined(book(2, 5000, seed=12, oot_from=1, strength=[1, 0.65]), "cut-off")
    fall = review(table, "discrimination.fall").metric("like_for_like_gini_fall", sample="oot")
    assert fall.rating == "amber"


def test_unripe_loans_are_no_selection_though_they_are_riskier():
    table = book(6, 1000, shift=last(2, 6, 1.5, 0))
    assert "truncat" not in review(table.assign(y=table.y.where(table.t < 4)), "discrimination.gini").summary


class TestPeriodsUnderACycle:
    @staticmethod
    def with_odds(by_year, **spec):
        table = book(len(by_year), 6000, by="YE")
        return review(table.assign(pd=odds_times(table.pd, 1 / np.take(by_year, table.t))), "segments.periods", **spec)

    def test_a_bad_year_long_ago_is_shown_and_not_rated(self):
        outcome = self.with_odds([1, 2.5, 1, 1, 1, 1])
        assert not outcome.findings()
        assert "2017. That is history" in outcome.lead("segments.periods")

    def test_a_bad_latest_year_is_amber(self):
        assert ratings(self.with_odds([1, 1, 1, 1, 2.5], use="capital")) == {"amber"}

    def test_a_miss_that_every_year_shares_is_said_and_left_to_calibration(self):
        outcome = self.with_odds([1.5] * 4)
        assert not outcome.findings()
        assert "Defaults exceed the PDs for 2019, 2018" in outcome.lead("segments.periods")

    def test_a_good_latest_year_is_no_finding_for_capital(self):
        assert not self.with_odds([1, 1, 1, 1, 0.4], use="capital").findings()


GRADES = list("ABCDEFG")
GRADED = {"pd": "pd", "grade": "g", "grade_order": GRADES}


class TestGrades:
    @staticmethod
    def migration(moves, chances):
        random = np.random.default_rng(0)
        before = random.choice(7, 20_000, p=[0.05, 0.15, 0.2, 0.2, 0.2, 0.15, 0.05])
        after = np.clip(before + random.choice(moves, 20_000, p=chances), 0, 6)
        table = {"was": np.take(GRADES, before), "g": np.take(GRADES, after), "pd": 0.1, "y": 0}
        return run(table, "stability.migration", models={"m": GRADED | {"previous_grade": "was"}})

    @pytest.mark.parametrize(
        ("moves", "chances"),
        [([-1, 0, 1], [0.4, 0.2, 0.4]), ([1], [1]), ([0, 1, 2, 3], [0.1, 0.25, 0.5, 0.15])],
        ids=["one notch", "all by one notch", "a downturn"],
    )
    def test_short_or_common_moves_are_no_jumps(self, moves, chances):
        assert not self.migration(moves, chances).findings()

    def test_a_leap_of_three_notches_is_a_jump(self):
        outcome = self.migration([-1, 0, 1, 3], [0.1, 0.6, 0.1, 0.2])
        assert "A → D" in outcome.finding().items
        assert "too common" in outcome.lead("stability.migration")

    @pytest.mark.parametrize(("rows", "rating"), [(2, "inconclusive"), (25, "inconclusive"), (2000, "red")])
    def test_concentration_needs_enough_loans(self, rows, rating):
        table = pd.DataFrame({"g": "C", "pd": 0.1, "y": np.arange(rows) % 2})
        table = table.assign(weight=np.where(table.index < 3, 100, 1)) if rows == 25 else table
        assert (
            run(table, "stability.concentration", models={"m": GRADED}).check("stability.concentration").rating
            == rating
        )

    def test_large_loans_in_one_grade_are_amber_at_most(self):
        table = loans(7000, samples=None).assign(g=lambda table: np.take(GRADES, table.id % 7))
        table["amount"] = np.where(table.g == "A", 1e6, 1e3)
        finding = run(table, "stability.concentration", models={"m": GRADED}).finding()
        assert (finding.item, finding.rating) == ("exposure", "amber")

    def test_crowding_in_the_latest_year_is_not_averaged_away(self):
        table = book(6, 700, by="YE").assign(
            g=lambda table: np.where(table.t == 5, "C", np.take(GRADES, table.index % 7))
        )
        finding = review(table, "stability.concentration", models={"m": GRADED}).finding()
        assert (finding.item, finding.rating) == ("2021", "red")

    @pytest.mark.parametrize(("safer", "riskier"), [((2985, 15), (3000, 0)), ((18, 2), (2975, 25))])
    def test_a_reversal_on_few_defaults_follows_the_exact_test(self, safer, riskier):
        table = counted((*safer, {"g": "A"}), (*riskier, {"g": "B"}), (900, 100, {"g": "C"}), pd=0.1)
        is_shown = fisher_exact([safer, riskier], "less").pvalue < 0.025 / 2
        assert bool(run(table, "discrimination.monotonic", models={"m": GRADED}).findings()) == is_shown


@pytest.mark.parametrize("seed", range(4))
def test_a_jump_in_the_last_pds_is_not_taken_for_young_loans(seed):
    table = book(24, 1000, seed=seed)
    table["pd"] = odds_times(table.pd, np.where(table.t == 23, 3, 1))
    assert not review(table, "data.maturity").findings()


def test_young_loans_are_still_found_under_a_jump_in_the_pds():
    table = book(24, 1000)
    table["pd"] = odds_times(table.pd, np.where(table.t == 23, 3, 1))
    table["y"] *= np.random.default_rng(1).uniform(0, 12, len(table)) < 23.5 - table.t
    assert review(table, "data.maturity").finding().limit == "cohort_fall"


def test_an_input_that_drifts_without_samples_carries_the_evidence_to_the_summary():
    table = book(6, by="YE").assign(price=lambda table: np.exp(0.3 * table.older + 0.2 * table.t))
    outcome = review(table, SHIFTS, ["x", "price"])
    text = outcome.finding_text("stability.over_time")
    assert ratings(outcome) == {"amber"}
    assert "The output is intact" in text
    assert "unsafe" not in text
    assert "The shift in price leaves the output intact" in outcome.summary


def test_the_summary_does_not_call_a_decayed_output_intact():
    table = book(6, by="YE", strength=last(1, 6, 0.3, 1)).assign(price=lambda table: table.older + 0.7 * table.t)
    assert "intact" not in review(table, SHIFTS, ["x", "price"]).summary


class TestABookOfApprovedLoans:
    @staticmethod
    def booked(strength=1.0):
        table = book(1, 30_000, strength=strength).drop(columns="date")
        return table[table.pd <= 0.08]

    @pytest.mark.parametrize("on_score", [False, True])
    def test_a_low_gini_under_the_declared_cut_off_is_inconclusive(self, on_score):
        table = self.booked().assign(points=lambda table: -np.log(table.pd / 0.08) * 40 + 600)
        model = {"score": "points", "higher_is": "safer"} if on_score else {"pd": "pd"}
        rule = {"kind": "cutoff"} | ({"score": 600} if on_score else {"pd": 0.08})
        outcome = review(table, "discrimination.gini", models={"m": model}, rule=rule)
        assert 0 < gini(table) < 0.3
        assert outcome.check("discrimination.gini").rating == "inconclusive"
        assert "This truncation lowers the Gini of m" in outcome.summary

    @pytest.mark.parametrize("strength", [0, -1])
    def test_a_useless_or_reversed_score_still_fails(self, strength):
        outcome = review(self.booked(strength), "discrimination.gini", rule={"kind": "cutoff", "pd": 0.08})
        assert outcome.finding().rating == "red"

    def test_a_cut_off_that_the_scores_do_not_run_up_to_is_no_selection(self):
        whole = book(1, 5000).drop(columns="date")
        outcome = review(whole, "discrimination.gini", rule={"kind": "cutoff", "pd": float(whole.pd.max())})
        assert "truncat" not in outcome.summary

    def test_the_cut_off_that_booked_the_loans_need_not_be_the_declared_one(self):
        outcome = review(self.booked(), "discrimination.gini", rule={"kind": "cutoff", "pd": 0.09})
        assert "This truncation lowers the Gini of m" in outcome.summary


class TestOutcomesThatStop:
    @staticmethod
    def snapshots(last_known, **data):
        table = book(8, 500, by="YE")
        table = table.assign(y=table.y.where(table.date.dt.year <= last_known), year=table.date.dt.year)
        return review(table.drop(columns="date") if "period" in data else table, "data.samples", data=data)

    @pytest.mark.parametrize("data", [{}, {"period": "year"}])
    @pytest.mark.parametrize(("last_known", "overdue"), [(2022, 0), (2021, 0), (2020, 1), (2019, 2)])
    def test_the_summary_says_where_and_two_years_without_them_are_amber(self, last_known, overdue, data):
        found = self.snapshots(last_known, **data)
        assert f"Outcomes stop in {last_known}, though the loans run to 2023" in found.summary
        assert found.value("overdue_outcomes") == overdue
        assert found.results.models[0].level == ("minor" if overdue else "none")

    @pytest.mark.parametrize(
        ("horizon", "last_known", "rating"), [(12, 2022, None), (12, 2021, "amber"), (48, 2019, None)]
    )
    def test_a_stated_horizon_sets_the_wait(self, horizon, last_known, rating):
        found = self.snapshots(last_known, horizon=horizon, observed_until="2024-06-30")
        assert ratings(found) == {rating} - {None}

    def test_periods_of_unknown_length_are_named_but_not_rated(self):
        found = self.snapshots(2019, period="t")
        assert "Outcomes stop in 3" in found.summary
        assert not found.metrics("overdue_outcomes")

    def test_nothing_is_said_where_they_reach_the_last_period(self):
        assert "Outcomes stop" not in self.snapshots(2023).summary
