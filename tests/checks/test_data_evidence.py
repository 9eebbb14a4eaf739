import datetime

import numpy as np
import pandas as pd
import pytest

from tests.support import MONEY, TWO_MODELS, counted, loans, run, showing_everyone, words
from validator import InputError


def monthly(table, months=12):
    return table.assign(date=pd.to_datetime([f"2023-{1 + row % months:02}-15" for row in range(len(table))]))


def cells(result, check_id):
    table = next(block for block in result.check(check_id).blocks if block.kind == "table")
    return [["" if cell is None else words(cell) for cell in row] for row in table.rows]


class TestQuality:
    def test_sound_features_raise_nothing(self):
        table = monthly(loans()).assign(x2=lambda t: t.x2.mask(t.noise > 1))
        result = run(table, "data.quality")
        assert result.check("data.quality").rating == "green"
        assert result.value("missing_share", item="x2") == (table.noise > 1).mean()

    def test_sparse_constant_and_coded_features_are_found(self):
        table = loans().assign(
            flat=7, sparse=lambda t: t.x1.where(t.id < 400), days=lambda t: t.x1.mask(t.id < 200, 365243)
        )
        result = run(table, "data.quality")
        found = {one.limit: one.item for one in result.findings()}
        assert found == {"constant_feature": "flat", "missing_share": "sparse", "undeclared_code": "days"}
        assert result.value("undeclared_code") == pytest.approx(0.05)
        assert "365,243" in result.finding_text(limit="undeclared_code")

    def test_a_declared_special_value_is_counted_and_is_no_finding(self):
        table = loans().assign(days=lambda t: t.x1.mask(t.id < 200, 365243))
        result = run(table, "data.quality", data={"features": ["days"], "special_values": {"days": [365243]}})
        assert not result.findings()
        assert cells(result, "data.quality")[0][2] == "5.0%"

    def test_gaps_that_stop_at_a_date(self):
        table = monthly(loans()).assign(x2=lambda t: t.x2.where(t.date >= "2023-04-01"))
        text = run(table, "data.quality").finding_text(limit="gap_change")
        assert "100.0% of the rows before 2023-04, and in 0.0% from then on" in text

    def test_copies_and_extremes_are_shown_but_no_single_value(self):
        table = loans().assign(copy=lambda t: t.x1, wild=lambda t: t.x2.mask(t.id < 4, 987654.0 + t.id))
        rows = {row[0]: row for row in cells(run(table, "data.quality"), "data.quality")}
        assert rows["copy"][-1] == "a copy of x1"
        assert rows["wild"][3] == "0.1%"
        assert "987" not in str(rows)

    def test_a_column_of_names_is_not_a_constant(self):
        table = loans().assign(name=lambda t: "person " + t.id.astype(str))
        assert not run(table, "data.quality").findings()

    def test_declines_without_features(self):
        assert "data.features" in run(loans()[["y", "pd"]], "data.quality").reason("data.quality")


class TestDuplicates:
    def test_repeated_ids(self):
        table = loans(1000, samples=None)
        result = run(pd.concat([table, table[:250]]), "data.duplicates")
        assert result.value("repeated_ids") == result.value("duplicate_rows") == 0.2
        assert "data.borrower" in result.finding_text()

    def test_a_declared_panel_is_not_repetition(self):
        table = monthly(loans(1200, samples=None)).assign(id=np.arange(1200) // 12)
        assert run(table, "data.duplicates", data={"borrower": "id"}).check("data.duplicates").rating == "green"

    def test_declines_with_nothing_to_compare(self):
        assert "data.id" in run(loans()[["y", "pd"]], "data.duplicates").reason("data.duplicates")


BALANCES = pd.DataFrame(
    {
        "y": [0, 0, 1, 0, 1, 0, 0, 1, 0, 0],
        "pd": 0.3,
        "assets": [10, 10, 10, 10, 10, 10, 10, 10, 10, None],
        "liabilities": [10, 10, 9, 10, 10, 10, 10, 8, 10, 10],
        "kind": ["staff", "staff", "staff", "retail", "retail", "retail", "retail", "retail", "retail", None],
    }
)


class TestRulesAndExclusions:
    def test_a_broken_rule_is_counted_and_removes_no_row(self, tmp_path):
        rules = {"balance": "assets = liabilities", "mandatory": "liabilities is not null"}
        result = run(BALANCES, "data.rules,data.samples", data={"rules": rules}, **showing_everyone(tmp_path))
        assert result.value("rows") == 10
        assert cells(result, "data.rules")[0] == [
            "balance",
            "assets = liabilities",
            "2",
            "20.0%",
            "1",
            "100.0%",
            "12.5%",
        ]
        assert (result.finding().item, result.finding().rating) == ("balance", "amber")
        assert result.metric("rule_breaches", item="mandatory").rating == "green"

    def test_the_waterfall_counts_each_row_once(self, tmp_path):
        steps = {"staff": "kind = 'staff'", "unbalanced": "assets <> liabilities"}
        result = run(BALANCES, "data.exclusions,data.samples", data={"exclusions": steps}, **showing_everyone(tmp_path))
        assert [row[2:4] + row[5:] for row in cells(result, "data.exclusions")] == [
            ["", "", "10", "3"],
            ["3", "1", "7", "2"],
            ["1", "1", "6", "1"],
        ]
        assert result.value("rows") == 6
        assert result.value("excluded_share", item="defaults") == pytest.approx(2 / 3)
        assert result.finding().rating == "amber"

    def test_an_excluded_row_need_not_be_sound(self):
        table = loans().assign(pd=lambda t: t.pd.mask(t.id < 5, 1.5), amount=lambda t: t.amount.mask(t.id < 5, -1))
        result = run(table, "data.exclusions", data={"exclusions": {"test records": "id < 5"}})
        assert result.check("data.exclusions").rating == "green"

    @pytest.mark.parametrize(
        ("keys", "complaint"),
        [
            ({"rules": {"sum": "assets + 1"}}, "data.rules.sum should be true or false"),
            ({"rules": {"typo": "asets > 0"}}, "Did you mean 'assets'"),
            ({"exclusions": {"all": "true"}}, "data.exclusions.all leaves no row"),
        ],
    )
    def test_bad_conditions_are_refused(self, keys, complaint):
        with pytest.raises(InputError, match=complaint):
            run(BALANCES, data=keys)

    def test_both_decline_when_nothing_is_stated(self):
        result = run(BALANCES, "data.rules,data.exclusions")
        assert "data.rules" in result.reason("data.rules")
        assert "data.exclusions" in result.reason("data.exclusions")


class TestLeakage:
    @pytest.mark.parametrize(
        "leak",
        [
            lambda t: t.y,
            lambda t: t.y.map({0: "paid", 1: "charged off"}),
            lambda t: t.noise.where(t.y == 1),
            lambda t: t.y * np.sign(t.noise) * (1 + t.noise.abs()),
            lambda t: t.y * t.noise.clip(0),
        ],
        ids=["the target", "a status", "present for defaults only", "both tails", "half of the defaults"],
    )
    def test_a_leak_is_severe(self, leak):
        result = run(loans().assign(leak=leak), "data.leakage")
        assert (result.finding().item, result.finding().severe) == ("leak", True)
        assert result.results.models[0].level == "severe"

    def test_it_does_not_count_against_a_model_that_leaves_it_out(self):
        models = {"listed": {"pd": "pd", "factors": ["x1"]}, "unlisted": {"pd": "pd_weak"}}
        result = run(loans().assign(leak=lambda t: t.y), "data.leakage", models=models)
        assert [model.level for model in result.results.models] == ["none", "severe"]

    def test_many_categories_of_noise_are_not_flattered(self):
        table = loans().assign(zip=lambda t: "z" + (t.id % 390).astype(str))
        result = run(table, "data.leakage")
        assert abs(result.value("raw_gini", item="zip")) < 0.1
        assert result.check("data.leakage").rating == "green"

    def test_declines_without_defaults(self):
        assert "both defaults and good" in run(loans().assign(y=0), "data.leakage").reason("data.leakage")


class TestTiming:
    def result(self, late_rows):
        table = monthly(loans(1000))
        table["pulled"] = table.date + pd.to_timedelta(np.where(table.id < late_rows, 30, 0), "D")
        return run(table, "data.timing", data={"information_dates": ["pulled"]})

    def test_late_information_is_severe(self):
        result = self.result(100)
        assert result.value("late_information") == 0.1
        assert result.finding().severe

    def test_the_same_day_is_in_time(self):
        assert self.result(0).check("data.timing").rating == "green"

    def test_declines_without_the_key(self):
        assert "data.information_dates" in run(loans(), "data.timing").reason("data.timing")


class TestMaturity:
    def cohorts(self, defaults):
        groups = [(1000 - bads, bads, {"date": pd.Timestamp(2023, month, 1)}) for month, bads in enumerate(defaults, 1)]
        return counted(*groups, pd=0.1)

    def test_a_slide_warns_against_recalibrating(self):
        result = run(self.cohorts([100, 104, 97, 101, 99, 80, 58, 40, 21]), "data.maturity,calibration.ece")
        assert "Do not recalibrate" in result.finding_text("data.maturity")
        assert "from 2023-06 on" in result.finding_text("data.maturity")
        assert "No recalibration is advised" in result.summary

    @pytest.mark.parametrize(
        "defaults",
        [[100, 104, 97, 101, 99, 95, 103, 98], [100, 104, 97, 101, 50, 52, 49, 50], [60, 70, 80, 90, 100, 110]],
        ids=["level", "one step", "rising"],
    )
    def test_other_shapes_are_not_immaturity(self, defaults):
        assert run(self.cohorts(defaults), "data.maturity").check("data.maturity").rating == "green"

    def test_a_fall_that_the_pds_share_is_not_immaturity(self):
        table = self.cohorts([100, 100, 100, 80, 60, 40])
        table["pd"] = table.groupby("date").y.transform("mean")
        assert not run(table, "data.maturity").findings()

    def test_young_cohorts_are_left_out_whole(self):
        # March's last loan, of the 31st, has its 11 months on 29 February; April's has not.
        table = self.cohorts([100, 100, 100, 30, 10]).assign(
            date=lambda t: t.date + pd.to_timedelta(t.index % 2 * 27, "D")
        )
        table.loc[2999, "date"] = pd.Timestamp(2023, 3, 31)
        keys = {"horizon": 11, "observed_until": datetime.date(2024, 3, 15)}
        result = run(table, "data.maturity,data.samples,calibration.ece", data=keys)
        assert (result.value("immature_rows"), result.value("immature_defaults")) == (2000, 40)
        assert result.value("default_rate") == pytest.approx(0.1)
        assert result.value("ece") == pytest.approx(0, abs=1e-12)

    def test_young_rows_are_not_taken_for_declined_applicants(self):
        table, keys = monthly(loans(samples=None)), {"horizon": 12, "observed_until": "2024-09-30"}
        whole = run(table, "comparison.profit", data=keys, models=TWO_MODELS, **MONEY)
        cut = run(table[table.date < "2023-10-01"], "comparison.profit", data=keys, models=TWO_MODELS, **MONEY)
        assert whole.metric("profit_difference") == cut.metric("profit_difference")

    def test_a_wholly_young_sample_still_counts_for_stability(self):
        table = loans().assign(period=lambda t: t.id % 10, sample=lambda t: t["sample"].mask(t.id % 10 > 7, "oot"))
        result = run(table, data={"period": "period", "horizon": 3, "observed_until": 10})
        assert result.metric("gini", sample="test").rating == "green"
        assert result.metric("score_psi", sample="oot").rating == "green"

    @pytest.mark.parametrize(
        ("keys", "complaint"),
        [
            ({"observed_until": "2024-12-31"}, "needs data.horizon"),
            ({"horizon": 365}, "looks like days"),
            ({"horizon": 12, "observed_until": 2024}, "needs data.period"),
            ({"horizon": 12, "observed_until": "2023-12-31"}, "No cohort has been observed"),
        ],
    )
    def test_unusable_keys_are_refused(self, keys, complaint):
        with pytest.raises(InputError, match=complaint):
            run(monthly(loans()), data=keys)

    def test_declines_on_few_cohorts(self):
        assert "data.horizon" in run(self.cohorts([100, 90]), "data.maturity").reason("data.maturity")


class TestRepresentativeness:
    def result(self, in_test):
        groups = [(900, 100, {"sample": "train", "region": region}) for region in ("a", "b")]
        groups += [(rows, 0, {"sample": "test", "region": region}) for region, rows in zip("ab", in_test, strict=True)]
        return run(counted(*groups, pd=0.1), "data.representativeness", data={"segments": ["region"]})

    def test_a_changed_mix(self):
        result = self.result((800, 200))
        assert result.value("segment_psi") == pytest.approx(0.3 * np.log(1.6) + 0.3 * np.log(2.5))
        assert result.finding().rating == "amber"

    def test_the_same_mix(self):
        assert self.result((500, 500)).check("data.representativeness").rating == "green"

    def test_declines_without_segments(self):
        assert "data.segments" in run(loans(), "data.representativeness").reason("data.representativeness")


class TestSufficiency:
    def test_enough_defaults(self):
        result = run(counted((900, 100, {}), pd=0.1), "data.sufficiency")
        assert result.check("data.sufficiency").rating == "green"
        # (1.96 + 0.8416) x sqrt(0.1 x 0.9 / 1000) / 0.1
        assert "26.6%" in result.lead("data.sufficiency")

    def test_rows_of_one_borrower_are_one_default(self):
        table = counted((900, 100, {}), pd=0.1).assign(borrower=np.arange(1000) // 10)
        result = run(table, "data.sufficiency")
        assert (result.value("defaulted_borrowers"), result.check("data.sufficiency").rating) == (10, "inconclusive")
        assert not result.findings()

    def test_too_many_factors(self):
        result = run(loans(200), "data.sufficiency", models={"m": {"pd": "pd", "factors": ["x1", "x2", "noise"]}})
        assert result.finding().limit == "defaults_per_factor"
