"""Verdicts on the data: leaks, loans in default, open loans, panels and weights."""

import json
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtri
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import validator
from tests.support import Run, counted, loans, run, words
from validator import InputError
from validator.drafting import draft
from validator.errors import InputWarning

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_public_files = pytest.mark.skipif(not DATA.is_dir(), reason="the public credit files are not beside the checkout")
BOTH = {"old": {"pd": "pd"}, "new": {"pd": "pd_new"}}


def with_gini(outcome, gini, seed=0):
    """A normal variable whose true Gini against the outcome is this."""
    return np.random.default_rng(seed).normal(np.sqrt(2) * ndtri((1 + gini) / 2) * np.asarray(outcome))


def strong_model(gini, goods=9000, bads=1000, seed=0):
    table = counted((goods, bads, {}))
    return table.assign(pd=expit(with_gini(table.y, gini, seed) - 4))


def levels(result):
    return [model.level for model in result.results.models]


def in_months(table, months, seed=0):
    month = np.random.default_rng(seed).integers(months, size=len(table))
    return table.assign(month=month, date=(np.datetime64("2020-01") + month).astype("datetime64[D]") + 14)


class TestScoresThatAreTooGood:
    @pytest.mark.parametrize(("bad", "good"), [(0.97, 0.005), (1.0, 0.0)])
    def test_a_challenger_that_holds_the_outcome_is_severe_and_the_champion_is_not(self, bad, good):
        table = loans()[["y", "pd", "sample"]].assign(pd_new=lambda t: np.where(t.y, bad, good))
        result = run(table, "data.leakage", models=BOTH)
        assert result.finding().id == "data.leakage/score_leakage/new"
        assert levels(result) == ["none", "severe"]
        assert "its score holds the outcome" in result.summary

    def test_a_perfect_split_of_twelve_defaults_is_no_chance(self):
        assert run(strong_model(0.999999, 2000, 12), "data.leakage").finding().severe

    def test_one_default_at_the_top_may_be_chance(self):
        assert run(strong_model(0.999999, 200, 1), "data.leakage").check("data.leakage").rating == "inconclusive"

    @pytest.mark.parametrize(
        ("gini", "confirmed", "ratings"), [(0.94, [], ["amber"]), (0.94, ["PD"], []), (0.995, ["pd"], ["red"])]
    )
    def test_confirming_the_score_answers_amber_and_never_red(self, gini, confirmed, ratings):
        result = run(strong_model(gini), "data.leakage", data={"known_at_decision": confirmed})
        assert [finding.rating for finding in result.findings()] == ratings

    @pytest.mark.parametrize(("goods", "bads"), [(300, 8), (2000, 60), (3000, 3000)])
    def test_a_strong_and_honest_model_is_not_questioned(self, goods, bads):
        assert not any(run(strong_model(0.75, goods, bads, seed), "data.leakage").findings() for seed in range(5))

    def test_a_leak_that_marks_a_few_good_loans_too_is_questioned(self):
        table = loans(20_000, samples=None)
        marked = table.noise < np.where(table.y == 1, ndtri(0.35), ndtri(0.004))
        assert 0.9 < table.y[marked].mean() < 0.95
        result = run(table.assign(pd_new=table.pd.mask(marked, 0.93)), "data.leakage", models=BOTH)
        assert result.finding(limit="score_certain_defaults", model="new").rating == "amber"

    def test_a_lucky_run_of_defaults_in_a_small_risky_book_is_no_leak(self):
        # The 20 riskiest of 200 loans default, and 5 of the next 20. A smooth score of this Gini can do that.
        defaults = [1] * 20 + [0, 0, 0, 1] * 5 + [0, 0, 1] * 30 + ([0] * 11 + [1]) * 5 + [0] * 10
        table = pd.DataFrame({"y": defaults, "pd": np.linspace(0.7, 0.05, 200)})
        assert run(table, "data.leakage").findings() == []

    def test_a_perfect_fit_of_the_training_sample_is_no_leak(self):
        table = loans().assign(pd=lambda t: t.pd.mask(t["sample"] == "train", 0.01 + 0.9 * t.y))
        assert run(table, "data.leakage").check("data.leakage").rating == "green"

    @pytest.mark.parametrize(("share", "rating"), [(0.15, "amber"), (0.5, "red"), (0.85, "red")])
    def test_a_score_that_holds_the_outcome_for_some_defaults(self, share, rating):
        table = loans(8000, samples=None)
        leaked = (table.y == 1) & (table.noise < ndtri(share))
        result = run(table.assign(pd_new=table.pd.mask(leaked, 1.0)), "data.leakage", models=BOTH)
        assert result.finding(limit="score_certain_defaults", model="new").rating == rating
        assert result.value("score_certain_defaults", model="new") == pytest.approx(
            leaked.sum() / table.y.sum(), abs=0.02
        )

    @pytest.mark.parametrize(
        ("old", "new", "confirmed", "findings"),
        [(0.45, 0.82, [], 1), (0.45, 0.82, ["pd_new"], 0), (0.7, 0.8, [], 0), (0.2, 0.68, [], 0)],
    )
    def test_a_leap_that_nothing_in_the_data_explains(self, old, new, confirmed, findings):
        table = strong_model(old).assign(pd_new=strong_model(new, seed=1).pd)
        result = run(table, "data.leakage", models=BOTH, data={"known_at_decision": confirmed})
        assert [finding.id for finding in result.findings()] == ["data.leakage/gini_leap/new"] * findings


class TestDominantFeatures:
    def table(self, *ginis, rows=3000, seed=0):
        table = loans(rows, seed)[["y", "pd", "sample"]]
        return table.assign(**{f"f{at}": with_gini(table.y, gini, [seed, at + 1]) for at, gini in enumerate(ginis)})

    def test_it_is_amber_on_the_front_page_until_it_is_confirmed(self):
        table = self.table(0.75, 0.39, 0.2)
        result = run(table, "data.leakage")
        assert (result.finding().limit, result.finding().item, levels(result)) == ("dominant_feature", "f0", ["minor"])
        assert "far better by f0" in result.summary
        assert not run(table, "data.leakage", data={"known_at_decision": ["F0"]}).findings()

    def test_several_do_not_hide_each_other(self):
        assert sorted(run(self.table(0.76, 0.74, 0.72, 0.4), "data.leakage").finding().items) == ["f0", "f1", "f2"]

    @pytest.mark.parametrize("rows", [300, 3000, 30000])
    def test_a_bureau_score_beside_weak_features_is_ordinary(self, rows):
        assert not any(
            run(self.table(0.56, 0.2, 0.1, rows=rows, seed=seed), "data.leakage").findings() for seed in range(4)
        )

    def test_it_counts_only_against_models_that_may_read_it(self):
        models = {"without": {"pd": "pd", "features": ["f1"]}, "unlisted": {"pd": "pd"}}
        assert levels(run(self.table(0.75, 0.39), "data.leakage", models=models)) == ["none", "minor"]

    def test_a_misspelt_confirmation_is_refused(self):
        with pytest.raises(InputError, match=r"data\.known_at_decision.*Did you mean 'region'"):
            run(loans(100), data={"known_at_decision": ["regoin"]})

    def test_a_feature_that_is_the_outcome_is_severe_on_few_defaults(self):
        table = counted((2000, 12, {}), pd=0.01).assign(status=lambda t: t.y)
        assert run(table, "data.leakage").finding().severe

    @needs_public_files
    def test_the_last_payment_of_a_closed_loan(self):
        columns = ["loan_status", "last_pymnt_amnt", "int_rate", "grade", "dti", "fico_range_low"]
        table = pd.read_csv(DATA / "lending_club_raw.csv", usecols=columns).assign(pd=0.2)
        table["y"] = table.pop("loan_status").map({"Charged Off": 1, "Fully Paid": 0})
        assert run(table, "data.leakage").finding().item == "last_pymnt_amnt"

    @needs_public_files
    @pytest.mark.parametrize(
        ("file", "header", "keys"),
        [
            ("heloc.csv", 0, {"target": "RiskPerformance", "bad": "Bad"}),
            ("taiwan_cards.csv", 1, {"target": "default payment next month"}),
        ],
    )
    def test_honest_public_files_are_quiet(self, file, header, keys):
        table = pd.read_csv(DATA / file, header=header).assign(pd=0.2)
        assert run(table, "data.leakage", data=keys).check("data.leakage").rating == "green"


class TestBuildsFromAllColumns:
    def validated(self, folder, **keys):
        recipe = {"data": {"target": "y"} | keys, "models": {"card": {"kind": "scorecard"}}}
        spec = validator.build(recipe, loans()[["y", "x1", "x2", "noise"]], jobs=1).write(folder)
        return Run(validator.validate(spec, only="data.leakage", jobs=1).results)

    def test_unconfirmed_inputs_get_no_clean_bill(self, tmp_path):
        result = self.validated(tmp_path, known_at_decision=["x1"])
        assert (result.finding().id, levels(result)) == ("data.leakage/unconfirmed_columns/card", ["minor"])
        assert "were known at the decision: x2." in result.summary

    def test_the_most_predictive_input_is_named_first(self, tmp_path):
        result = self.validated(tmp_path)
        assert "unconfirmed: x2 and x1." in result.finding_text()
        assert "at the decision: x2 and x1." in result.summary

    @pytest.mark.parametrize("key", ["known_at_decision", "features"])
    def test_confirmed_or_chosen_inputs_are_clean(self, tmp_path, key):
        assert not self.validated(tmp_path, **{key: ["x1", "x2"]}).findings()

    def test_a_record_that_does_not_say_is_not_questioned(self, tmp_path):
        self.validated(tmp_path)
        record = json.loads((path := tmp_path / "card.development.json").read_text())
        del record["from_all_columns"]
        path.write_text(json.dumps(record))
        assert not validator.validate(tmp_path / "validation.toml", only="data.leakage").results.findings

    def test_a_draft_names_the_key_and_a_dominant_feature(self, tmp_path):
        table = loans()[["x1", "y"]].assign(paid=lambda t: with_gini(t.y, 0.75, 1))
        table.to_csv(tmp_path / "loans.csv", index=False)
        text = draft(tmp_path / "loans.csv", tmp_path).text
        assert "perhaps leaks: paid." in text
        assert "# known_at_decision = " in text


class TestLoansInDefault:
    def table(self, rows=4000):
        performing = loans(rows, samples=None).assign(grade=lambda t: np.where(t.pd < 0.1, "A", "B"))
        defaulted = performing[: rows * 3 // 100].assign(y=1.0, pd=1.0, grade="D", id=lambda t: -1 - t.id)
        return pd.concat([performing, defaulted], ignore_index=True)

    @pytest.mark.parametrize(
        "model",
        [
            {"pd": "pd"},
            {"pd": "pd", "grade": "grade"},
            {"pd": "pd_weak", "grade": "grade", "grade_order": ["A", "B"], "default_grades": ["d"]},
            {"pd": "pd", "master_scale": {"A": 0.1, "B": 0.999, "D": 1}, "default_grades": "D"},
        ],
        ids=["a PD of 1", "an undeclared grade", "a declared grade", "a band of the master scale"],
    )
    def test_they_are_left_out_and_counted(self, model):
        table = self.table()
        result = run(table, "data.exclusions,data.leakage,discrimination.gini", models={"m": model})
        performing = table[table.grade != "D"]
        assert result.value("gini") == pytest.approx(2 * roc_auc_score(performing.y, performing[model["pd"]]) - 1)
        assert result.value("already_in_default") == 120
        assert "120 loans were in default already" in result.summary
        assert not result.findings()

    def test_a_build_leaves_them_out_too(self, tmp_path):
        models = {"old": {"pd": "pd"}, "card": {"kind": "scorecard", "features": ["x1", "x2"]}}
        spec = validator.build({"data": {"target": "y"}, "models": models}, self.table(), jobs=1).write(tmp_path)
        result = Run(validator.validate(spec, only="data.exclusions,data.samples", jobs=1).results)
        assert result.value("already_in_default") == 120
        assert sum(rows.value for rows in result.metrics("rows")) == 4000

    def test_they_need_no_score_from_a_challenger_and_are_no_excessive_exclusion(self):
        table = counted((990, 10, {"pd": 0.01, "pd_new": 0.01}), (0, 30, {"pd": 1.0, "pd_new": np.nan}))
        result = run(table, "data.exclusions", models=BOTH)
        assert (result.value("already_in_default"), result.check("data.exclusions").rating) == (30, "green")

    @pytest.mark.parametrize("good", [0, 0.005])
    def test_a_champion_that_is_the_outcome_is_a_leak(self, good):
        result = run(loans().assign(pd=lambda t: np.where(t.y, 1, good)), "data.exclusions,data.leakage")
        assert (result.check("data.exclusions").state, levels(result)) == ("not_run", ["severe"])

    @pytest.mark.parametrize("kind", ["tree", "isotonic", "capped", "good loans"])
    def test_other_pds_of_one_stay(self, kind):
        table = loans(seed=3, samples=None)
        x = table[["x1", "x2"]]
        table["pd"] = {
            "tree": DecisionTreeClassifier(min_samples_leaf=8, random_state=0).fit(x, table.y).predict_proba(x)[:, 1],
            "isotonic": IsotonicRegression().fit_transform(table.pd, table.y),
            "capped": np.minimum(1.4 * table.pd, 1),
            "good loans": table.pd.mask(table.id < 100, 1),
        }[kind]
        assert (table.pd == 1).any()
        assert run(table, "data.samples").value("rows") == 4000

    @pytest.mark.parametrize(
        ("keys", "complaint"), [({}, "needs grade"), ({"master_scale": {"A": 1}}, "grades of the master_scale")]
    )
    def test_a_default_grade_needs_grades(self, keys, complaint):
        with pytest.raises(InputError, match=complaint):
            run(loans(100), models={"m": {"pd": "pd", "default_grades": ["D"]} | keys})


class TestOpenLoans:
    def table(self):
        table = in_months(loans(8000, samples=None), 24)
        closed = np.random.default_rng(1).random(len(table)) < np.where(table.y, 0.6, 0.22)
        return table.assign(y=table.y.where(closed))

    @pytest.mark.parametrize("dropped", [["month"], ["month", "date"]])
    def test_a_book_that_is_mostly_open(self, dropped):
        table = self.table().drop(columns=dropped)
        result = run(table, "data.maturity")
        assert result.finding().id == "data.maturity/open_loans"
        assert result.value("open_loans") == pytest.approx(table.y.isna().mean())
        assert "calibration and profit cannot be judged" in result.summary

    def test_calibration_is_not_rated_on_the_closed_loans(self):
        result = run(self.table(), "calibration")
        assert not result.findings()
        assert result.check("calibration.ece").rating == "inconclusive"

    def test_young_cohorts_that_show_only_their_defaults(self):
        table = in_months(loans(8000, samples=None), 24)
        table["y"] = table.y.mask((table.month >= 16) & (table.y == 0))
        assert run(table, "data.maturity").finding(limit="open_loans").rating == "amber"

    @pytest.mark.parametrize("noise", [0, 1])
    def test_declined_applicants_are_not_open_loans(self, noise):
        table = in_months(loans(8000, samples=None), 24)
        judged = 0.8 * table.x1 + table.x2 + noise * table.noise
        assert not run(table.assign(y=table.y.where(judged < judged.quantile(0.3))), "data.maturity").findings()

    def test_cohorts_with_no_outcome_at_all_bias_nothing(self):
        table = in_months(loans(8000, samples=None), 24)
        assert not run(table.assign(y=table.y.where(table.month < 7)), "data.maturity").findings()


class TestRecoveries:
    def result(self, defaults, months=1, **keys):
        dates = pd.date_range("2015-01-01", periods=len(defaults), freq=f"{months}MS")
        groups = [(1000 - bads, bads, {"date": date}) for date, bads in zip(dates, defaults, strict=True)]
        return run(counted(*groups, pd=0.1), "data.maturity", data=keys)

    def test_outcomes_that_the_horizon_proves_ripe(self):
        result = self.result([100, 104, 97, 101, 99, 80, 58, 40, 21], horizon=12, observed_until="2020-01-01")
        assert not result.findings()
        assert "the fall is real" in result.lead("data.maturity")

    @pytest.mark.parametrize(
        "defaults",
        [
            [100] * 6 + [95, 90, 85, 80, 75, 70, 65, 60],
            [160] * 4 + [145, 130, 110, 95, 80, 60, 45, 38, 35, 33],
            [100, 100, 55, 50, 55, 100, 110, 110, 110, 110, 110, 90, 70, 50],
        ],
        ids=["slow", "levelling off", "as low as before"],
    )
    def test_better_times(self, defaults):
        assert not self.result(defaults, 3).findings()

    def test_a_long_slide_to_nothing_is_still_immaturity(self):
        assert self.result([120] * 4 + list(range(115, 0, -10)), 3).finding().limit == "cohort_fall"


class TestPanels:
    def table(self):
        table = loans(4000, samples=None).assign(id=np.arange(4000) // 8, year=2015 + np.arange(4000) % 8)
        table["date"] = pd.to_datetime(table.year.astype(str) + "-12-31")
        return table.assign(sample=np.where(table.pop("year") < 2021, "train", "oot"))

    @pytest.mark.parametrize("holdout", ["oot", "test"])
    def test_an_id_that_recurs_by_date_is_the_borrower(self, holdout):
        table, checks = self.table().replace("oot", holdout), "data.samples,data.overlap,data.duplicates"
        result, declared = run(table, checks), run(table, checks, data={"borrower": "id"})
        assert not result.findings()
        assert result.metrics("default_rate") == declared.metrics("default_rate")
        assert "taken as the borrower" in result.lead("data.duplicates")

    def test_a_build_keeps_its_rows_together(self):
        recipe = {"data": {"target": "y", "id": "id", "date": "date"}, "models": {"card": {"kind": "scorecard"}}}
        scored = validator.build(recipe, self.table()[["id", "date", "y", "x1", "x2"]], jobs=1).scored
        assert scored.groupby("id")["sample"].nunique().max() == 1

    def test_loans_that_recur_beside_a_declared_borrower(self):
        assert not run(self.table().assign(borrower=lambda t: t.id // 2), "data.overlap").findings()

    def test_a_row_of_a_panel_in_two_samples_is_severe(self):
        table = self.table()
        assert (
            run(pd.concat([table, table[:3].assign(sample="oot")]), "data.overlap").finding(limit="shared_ids").severe
        )

    def test_a_few_copies_under_a_later_date_are_severe(self):
        table = in_months(loans(), 12)
        copies = table[table["sample"] == "train"][:40].assign(sample="test", date=pd.Timestamp(2021, 1, 1))
        assert run(pd.concat([table, copies]), "data.overlap").finding(limit="shared_ids").severe

    def test_borrowers_who_return_unchanged_are_no_copies(self):
        table = loans(1000, samples=["train"]).assign(date=pd.Timestamp(2020, 12, 31))
        later = table.assign(sample="oot", date=pd.Timestamp(2021, 12, 31))
        assert not run(pd.concat([table, later]), "data.overlap").findings()


def test_a_weight_that_outweighs_the_rest_is_named():
    result = run(loans().assign(weight=lambda t: np.where(t.id == 1, 1e12, 1)), "data")
    assert (result.finding().id, result.finding().item) == ("data.samples/dominant_weight", "weight")
    assert "1,000,000,000,000" in result.summary
    assert "too few" not in result.summary


def test_two_rows_do_not_show_that_a_feature_never_varies():
    assert not run(loans(2).assign(region="east"), "data.quality").findings()


def test_weights_of_undersampled_goods_are_no_finding():
    assert not run(loans().assign(weight=lambda t: np.where(t.y, 1, 30)), "data.samples").findings()


@pytest.mark.parametrize(("values", "findings"), [([-7, -8, -9], 0), (["a", "b", "c"], 0), ([-7], 1)])
def test_a_feature_of_special_values_alone_varies_if_they_do(values, findings):
    table = loans().assign(code=np.resize(values, 4000))
    assert len(run(table, "data.quality", data={"special_values": {"code": values}}).findings()) == findings


@pytest.mark.parametrize(("share", "findings"), [(0, []), (0.03, ["income"])])
def test_a_code_among_skewed_amounts(share, findings):
    table = loans().assign(
        income=lambda t: np.exp(10 + t.x1).round().mask(t.id < share * 4000, 999_999),
        balance=lambda t: np.exp(8 + 2 * t.x2).round() * (t.noise > 0.5),
        price=lambda t: np.exp(6 + t.noise / 2).round(-2) - 1,
    )
    assert [finding.item for finding in run(table, "data.quality").findings()] == findings


def test_a_test_sample_that_is_later_in_time_need_not_match():
    groups = [(900, 100, {"sample": "train", "t": 1}), (900, 100, {"sample": "train", "t": 2})]
    result = run(counted(*groups, (800, 200, {"sample": "test", "t": 3}), pd=0.1), "data.split", data={"period": "t"})
    assert "not expected to match" in result.reason("data.split")


def test_default_rates_are_not_compared_where_one_sample_lacks_its_declines():
    table = loans(8000).assign(y=lambda t: t.y.mask((t["sample"] == "test") & (t.pd > 0.25)))
    result = run(table, "data.split")
    assert not result.findings()
    assert "differ in which loans have an outcome" in result.lead("data.split")


def test_coarse_rows_that_coincide_more_out_of_time_are_no_copies():
    random = np.random.default_rng(0)
    spread = np.repeat([6, 3], 2000)[:, None]
    table = loans(samples=None)[["y", "pd"]].assign(sample=np.repeat(["train", "oot"], 2000))
    table[["a", "b", "c"]] = (random.normal(size=(4000, 3)) * spread).round()
    assert not run(table, "data.overlap").findings()


def test_a_rule_that_no_row_can_test_is_not_green():
    result = run(loans(100).assign(assets=np.nan), "data.rules", data={"rules": {"positive": "assets > 0"}})
    assert result.check("data.rules").rating == "inconclusive"


def test_loans_dated_by_month_do_not_make_that_month_s_information_late():
    table = in_months(loans(500), 12).assign(pulled=lambda t: t.date, date=lambda t: t.date - pd.Timedelta(days=14))
    check = run(table, "data.timing", data={"information_dates": ["pulled"]}).check("data.timing")
    assert check.rating == "inconclusive"
    assert "by month only" in words(check.explanation)


class TestCountsThatBuildUp:
    def result(self, scale, rows=12_000, seed=0, **data):
        """A predictive count, whose mean is scaled by a function of the month."""
        table = in_months(loans(rows, seed)[["y", "pd", "x1"]], 24, seed)
        calls = np.random.default_rng(seed).poisson(np.where(table.y, 1.2, 0.35) * scale(table.month))
        models = {"old": {"pd": "pd", "features": ["x1"]}, "new": {"pd": "pd", "features": ["x1", "calls"]}}
        return run(table.drop(columns="month").assign(calls=calls), "data.leakage", models=models, data=data)

    @pytest.mark.parametrize("months", [6, 12])
    def test_a_count_that_dwindles_in_the_youngest_cohorts_is_suspect(self, months):
        result = self.result(lambda month: np.minimum(1, (24 - month) / months))
        assert (result.finding().id, levels(result)) == ("data.leakage/accruing_feature", ["none", "minor"])
        assert result.value("accrual_fall") == pytest.approx(1 - 1.5 / months, abs=0.07)
        assert "as if it built up after the decision" in result.summary

    def test_confirming_its_timing_answers_it(self):
        assert not self.result(lambda month: np.minimum(1, (24 - month) / 12), known_at_decision=["calls"]).findings()

    @pytest.mark.parametrize(
        "scale",
        [
            lambda month: 1.03**month,
            lambda month: 0.97**month,
            lambda month: np.where(month < 18, 1, 0.2),
            lambda month: 1 + 0.4 * np.cos(month * np.pi / 7.7),
        ],
        ids=["inflation", "drift", "a step", "a cycle"],
    )
    def test_ordinary_movements_are_quiet(self, scale):
        assert not self.result(scale).findings()


class TestDeadFeeds:
    def table(self, rows=6000, months=12, seed=0):
        return in_months(loans(rows, seed)[["y", "pd", "x1", "x2", "noise", "region"]], months, seed)

    def result(self, table, models=None, **data):
        models = models or {"m": [name for name in table if name not in ("y", "pd", "month", "date", "borrower")]}
        declared = {name: {"pd": "pd", "features": features} for name, features in models.items()}
        return run(table.drop(columns="month"), "data.quality", models=declared, data=data)

    def ratings(self, result):
        return {finding.model: finding.rating for finding in result.findings(limit="dead_feed")}

    @pytest.mark.parametrize(("value", "state"), [(0.0, "gives every loan the same value"), (np.nan, "is missing")])
    @pytest.mark.parametrize(("month", "since"), [(11, "2020-12"), (2, "2020-03")])
    def test_it_is_red_for_a_reader_and_amber_for_a_model_that_may_be_one(self, value, state, month, since):
        table = self.table().assign(x2=lambda t: t.x2.mask(t.month >= month, value))
        result = self.result(table, {"other": ["x1"], "reader": ["x1", "x2"], "silent": []})
        assert self.ratings(result) == {"reader": "red", "silent": "amber"}
        assert f"The feed of x2 is dead now: from {since} on it {state}" in result.summary.replace("\u2011", "-")
        assert "Mend the feed" in result.finding_text(limit="dead_feed", model="reader")
        assert "none is" not in result.lead("data.quality")

    @pytest.mark.parametrize(("name", "value"), [("noise", 0), ("region", "east"), ("region", None)])
    def test_a_weak_input_is_amber(self, name, value):
        table = self.table()
        table.loc[table.month == 11, name] = value
        assert self.ratings(self.result(table)) == {"m": "amber"}

    def test_a_column_that_no_model_reads_counts_against_none(self):
        result = self.result(self.table().assign(x2=lambda t: t.x2 * (t.month < 11)), {"m": ["x1"]})
        assert (self.ratings(result), levels(result)) == ({None: "amber"}, ["none"])
        assert "dead now" not in result.summary

    def test_several_are_named_together_and_need_no_outcomes(self):
        table = self.table().assign(x1=lambda t: t.x1 * (t.month < 10), x2=lambda t: t.x2 * (t.month < 11), y=np.nan)
        result = self.result(table)
        assert self.ratings(result) == {"m": "red"}
        assert "These feeds are dead now" in result.summary

    def test_a_month_that_has_barely_begun_shows_a_dead_amount_but_not_a_dead_category(self):
        table = self.table().query("month < 11 or index < 600")
        table.loc[table.month == 11, ["x2", "region"]] = 0, "east"
        assert self.result(table).finding(limit="dead_feed").items == ["x2"]

    def test_columns_that_are_constant_by_nature_or_came_back_are_quiet(self):
        table = self.table()
        day = 31 * table.month + table.index % 17 - 4
        table = table.assign(
            date=table.date + pd.to_timedelta(table.index % 17 - 4, "D"),
            unemployment=5 + 0.1 * table.month,
            quarter="Q" + (table.month // 3).astype(str),
            base_rate=np.minimum(day // 7, 46),
            summer_offer=(table.noise > 0) & table.month.between(4, 8),
            email=table.index.astype(str) + "@example.org",
            x2=table.x2.mask(table.month.between(2, 4), 0),
        )
        assert not self.ratings(self.result(table))

    @pytest.mark.parametrize(("rows", "months"), [(300, 12), (300, 2), (3000, 24)])
    def test_rare_flags_are_all_zero_by_chance(self, rows, months):
        random = np.random.default_rng(rows)
        flags = {
            f"flag{at}": 1.0 * (random.random(rows) < rate) for at, rate in enumerate(np.geomspace(0.002, 0.2, 60))
        }
        table = self.table(rows, months).assign(**flags)
        assert (table[table.month == months - 1][list(flags)].sum() == 0).any()
        assert not self.ratings(self.result(table))

    def test_a_few_flagged_borrowers_who_leave_a_panel(self):
        table = self.table(12_000, 24).assign(borrower=lambda t: t.index % 200)
        table["flag"] = 1.0 * (table.borrower < 3)
        assert not self.ratings(self.result(table.query("borrower >= 3 or month < 12")))


class TestHoldoutsWithoutOutcomes:
    def build(self, split):
        table = in_months(loans(3000)[["y", "x1", "x2"]], 12).drop(columns="month")
        data = {"target": "y", "features": ["x1", "x2"], "date": "date", "horizon": 12, "observed_until": "2021-06-30"}
        recipe = {"data": data, "split": {"kind": "out_of_time", **split}, "models": {"card": {"kind": "scorecard"}}}
        return validator.build(recipe, table, jobs=1)

    def test_a_build_warns_and_the_summary_says_what_it_rests_on(self, tmp_path):
        with pytest.warns(InputWarning, match=r"from 2020-07 on are younger than data\.horizon.*Set split\.oot_from"):
            built = self.build({})
        summary = Run(validator.validate(built.write(tmp_path), only="data.samples", jobs=1).results).summary
        assert "are too young to have outcomes, so the conclusions rest on the validation sample" in summary
        assert "its figures are too good" in summary

    def test_the_remedy_works(self, tmp_path):
        built = self.build({"oot_from": date(2020, 5, 1)})
        assert built.records["card"].gini["oot"] > 0.4
        assert "too young" not in Run(validator.validate(built.write(tmp_path), only="data.samples").results).summary

    def test_outcomes_that_are_simply_absent(self):
        table = loans(samples=["train", "test", "oot"]).assign(y=lambda t: t.y.mask(t["sample"] == "oot"))
        summary = run(table, "data.samples").summary
        assert "No loan in the out-of-time sample has an outcome, so the conclusions rest on the test sample" in summary
        assert "too good" not in summary


@pytest.mark.parametrize(
    ("goods", "bads", "few", "enough"),
    [(900, 12, "Defaulted borrowers in", "ood loans"), (12, 900, "Good loans in", "Defaulted borrowers in")],
)
def test_few_outcomes_withhold_a_pass_and_the_summary_says_which_are_few(goods, bads, few, enough):
    summary = run(strong_model(0.5, goods, bads), "data.sufficiency").summary
    assert few in summary
    assert enough not in summary
    assert ": 12. That is too few to give ranking or calibration a pass. A clear miss still counts" in summary


def test_a_handful_of_loans_is_not_said_to_show_a_miss():
    summary = run(strong_model(0.5, 5, 2), "data.sufficiency").summary
    assert "too few to give ranking or calibration a pass" in summary
    assert "clear miss" not in summary


def test_a_huge_weight_in_training_is_not_called_a_shortage_of_defaults():
    table = loans(6000).assign(weight=1.0)
    table.loc[table.index[table["sample"] == "train"][0], "weight"] = 1e12
    result = run(table, "data.sufficiency")
    assert "fewer than" not in result.summary
    assert "a few rows carry nearly all the weight" in result.lead("data.sufficiency")
