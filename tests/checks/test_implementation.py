import lightgbm
import numpy as np
import pytest
import statsmodels.api as sm

from tests.models.support import FEATURES, INF, as_categories, book, booster, card
from tests.support import run
from validator.models import Bin, Factor, Interval, Scorecard

TABLE = book().assign(pd=lambda table: booster().predict(as_categories(table)))
BOOSTED = {"m": {"fitted": booster(), "pd": "pd"}}
RECONCILIATION, INPUTS = "implementation.reconciliation", "implementation.inputs"


@pytest.mark.parametrize("stored", [TABLE.pd, TABLE.pd.round(3), TABLE.pd.astype("float32")])
def test_a_column_that_the_model_produced_reconciles_however_it_is_rounded(stored):
    outcome = run(TABLE.assign(pd=stored), RECONCILIATION, models=BOOSTED)
    assert outcome.check(RECONCILIATION).rating == "green"
    assert outcome.lead(RECONCILIATION) == "m reproduces the column pd on all 3,000 rows."


def test_gaps_filled_another_way_are_counted_sized_and_located():
    served = booster().predict(as_categories(TABLE.fillna(2)))
    outcome = run(TABLE.assign(pd=served), RECONCILIATION, models=BOOSTED, rule={"kind": "cutoff", "pd": 0.2})
    flipped = ((served <= 0.2) != (TABLE.pd <= 0.2)) & (TABLE["sample"] == "test")
    assert outcome.value("mismatched_rows") == (abs(served - TABLE.pd) > served / 1000).sum()
    assert outcome.value("largest_mismatch") == pytest.approx(abs(served - TABLE.pd).max())
    assert outcome.value("decisions_changed") == flipped.sum() > 0
    assert outcome.finding().rating == "red"
    assert "cluster in the rows with income: Missing" in outcome.lead(RECONCILIATION)


def test_points_reconcile_with_a_score_and_a_row_in_no_bin_differs():
    table = TABLE.assign(points=card().points(TABLE))
    table.loc[0, "debt ratio"] = np.nan
    outcome = run(table, RECONCILIATION, models={"m": {"fitted": card(None), "score": "points", "higher_is": "safer"}})
    assert (outcome.value("mismatched_rows"), outcome.value("unscored_rows")) == (1, 1)
    assert outcome.finding().rating == "amber"


@pytest.mark.parametrize("rule", [{"kind": "cutoff", "pd": 0.2}, {"kind": "approval_rate", "rate": 0.7}])
def test_immature_cohorts_count_as_rows_and_as_decisions(rule):
    table = TABLE.assign(pd=booster().predict(as_categories(TABLE.fillna(2))), period=TABLE.id // 2 % 10)
    data = {"period": "period", "horizon": 3, "observed_until": 8}
    outcome = run(table, RECONCILIATION, models=BOOSTED, rule=rule, data=data)
    reviewed = (table["sample"] == "test") & (table.period <= 5)
    cutoff = rule.get("pd") or np.quantile(table.pd[reviewed], 0.7, method="inverted_cdf")
    assert outcome.value("mismatched_rows") == (abs(table.pd - TABLE.pd) > table.pd / 1000).sum()
    changed = (table.pd <= cutoff) != (TABLE.pd <= cutoff)
    assert outcome.value("decisions_changed") == changed[table["sample"] == "test"].sum() > changed[reviewed].sum()


def test_the_checks_decline_without_a_model_or_a_column():
    assert "models.NAME.file" in run(TABLE, INPUTS).reason(INPUTS)
    assert "models.NAME.pd" in run(TABLE, RECONCILIATION, models={"m": {"fitted": card()}}).reason(RECONCILIATION)


def test_clean_inputs_are_green():
    outcome = run(TABLE.assign(sex=TABLE.id % 2), INPUTS, models=BOOSTED, fairness={"attributes": ["sex"]})
    assert outcome.check(INPUTS).rating == "green"
    assert (outcome.value("unseen_share", item="housing"), outcome.metrics("unseen_rows")) == (0, [])


def test_a_protected_attribute_is_flagged_even_when_derived():
    model = {"intercept": -2, "coefficients": {"large": 0.3, "noise": 0.1}}
    data = {"derived": {"large": "cast(children > 2 as int)"}}
    outcome = run(TABLE, INPUTS, models={"m": model}, data=data, fairness={"attributes": ["children"]})
    assert "m uses large, declared as protected" in outcome.finding_text(limit="protected_input")


def test_a_leak_counts_only_against_a_model_that_uses_it():
    models = {"clean": {"fitted": booster()}, "leaky": {"intercept": -2, "coefficients": {"recovered": 1}}}
    outcome = run(TABLE.assign(recovered=TABLE.y * 3.0), INPUTS, models=models)
    assert outcome.finding(INPUTS).model == "leaky"


def test_unseen_categories_are_counted_and_never_printed():
    table = TABLE.assign(housing=TABLE.housing.mask(TABLE.index < 60, "Mr " + TABLE.id.astype(str)))
    table.loc[100:200, "housing"] = " Rent"
    outcome = run(table, "implementation", models=BOOSTED)
    assert outcome.value("unseen_rows", item="housing") == 60
    assert outcome.finding(INPUTS).rating == "amber"
    assert "Mr 7" not in outcome.results.model_dump_json()


def test_a_model_trained_with_class_weights_gets_a_calibration_finding_that_says_so():
    train = TABLE.query("sample == 'train'")
    fitted = lightgbm.LGBMClassifier(n_estimators=10, class_weight={0: 1, 1: 10}, verbosity=-1, n_jobs=1)
    fitted.fit(as_categories(train), train.y)
    assert "class weights" in run(
        TABLE[[*FEATURES, "y", "sample"]], "calibration.ece", models={"m": {"fitted": fitted}}
    ).finding_text(part_of=None)


def test_a_scorecards_own_bins_and_coefficients_feed_the_factor_checks():
    train = TABLE.query("sample == 'train'")
    debt = np.digitize(train["debt ratio"], [0, 1])
    woe = np.column_stack([np.array([1, 0, -1.5])[debt], np.where(train.housing == "rent", -0.3, 0.2)])
    refit = sm.Logit(train.y.to_numpy(), sm.add_constant(woe)).fit(disp=False)
    goods, bads = (np.bincount(debt[train.y == y]) / (train.y == y).sum() for y in (0, 1))
    outcome = run(TABLE, "factors.regression,factors.information", models={"m": {"fitted": card()}})
    own = {"model": "m", "sample": "train", "item": "debt ratio"}
    assert outcome.value("iv", **own) == pytest.approx(((goods - bads) * np.log(goods / bads)).sum())
    assert outcome.value("coefficient", **own) == -1
    assert outcome.value("refit_coefficient", **own) == pytest.approx(refit.params[1])
    assert outcome.value("coefficient_gap", **own) == pytest.approx((-1 - refit.params[1]) / refit.bse[1], rel=1e-4)
    assert not outcome.findings("factors.regression")


def test_a_wrong_sign_in_the_card_is_found_although_a_refit_has_none():
    debt, housing = card().factors
    wrong = Scorecard([debt, Factor("housing", housing.bins, 1.0)], -2)
    outcome = run(TABLE, "factors.regression", models={"m": {"fitted": wrong}})
    table = next(block for block in outcome.check("factors.regression").blocks if block.kind == "table")
    assert {row[0]: row[1].rating for row in table.rows} == {"debt ratio": None, "housing": "red"}
    assert {(one.limit, one.item) for one in outcome.findings()} == {
        ("wrong_sign", "housing"),
        ("coefficient_gap", "housing"),
    }


def test_woe_written_as_bads_over_goods_has_positive_coefficients():
    bins = (Bin(interval=Interval(-INF, 0), woe=-0.9), Bin(interval=Interval(0, INF), woe=0.7))
    outcome = run(
        TABLE, "factors.regression", models={"m": {"fitted": Scorecard([Factor("debt ratio", bins, 1)], -1.4)}}
    )
    assert not outcome.findings()


def test_a_logits_signs_are_judged_only_where_declared():
    model = {"intercept": -2, "coefficients": {"debt ratio": 1.0, "children": 0.3, "housing": {"rent": 0.6}}}
    outcome = run(TABLE, "factors.regression", models={"m": model}, explain={"directions": {"children": "safer"}})
    assert outcome.finding(limit="wrong_sign").item == "children"
    assert outcome.metric("wrong_sign", item="debt ratio").rating is None


@pytest.mark.parametrize(("rows", "rating"), [(300, "inconclusive"), (6000, "amber")])
def test_a_factor_is_called_insignificant_only_where_a_material_effect_would_have_shown(rows, rating):
    model = {"intercept": -2, "coefficients": {"debt ratio": 1.0, "noise": 0.0}}
    assert run(book(rows), "factors.regression", models={"m": model}).metric("p_value", item="noise").rating == rating
