from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tests.models.support import FEATURES, as_categories, book, booster, card, pipeline
from tests.support import run, words
from validator.models import Bin, Factor, Scorecard

TABLE = book()
TEST = TABLE.query("sample == 'test'")
RULE = {"kind": "approval_rate", "rate": 0.7}
LOGIT = {"intercept": -2, "coefficients": {"debt ratio": 1.2, "children": 0.3}}
HELOC = Path(__file__).parents[3] / "shared" / "data" / "heloc.csv"


def explain(name, model, table=TABLE, **spec):
    return run(table, f"explainability.{name}" if name else "explainability", models={"m": model}, **spec)


@cache
def boosted():
    keys = {"directions": {"income": "safer"}, "features": ["income", "children", "housing"], "split_by": "grade"}
    return explain(None, {"fitted": booster()}, rule=RULE, explain=keys)


def charts(outcome, name):
    return {words(one.title): one for one in outcome.check(f"explainability.{name}").blocks if one.kind == "chart"}


def test_shap_importance_is_lightgbms_mean_absolute_contribution():
    expected = np.abs(booster().predict(as_categories(TEST), pred_contrib=True)).mean(axis=0)[:-1]
    assert [boosted().value("shap_importance", item=name) for name in FEATURES] == pytest.approx(expected)
    assert boosted().check("explainability.importance").rating == "green"


def test_permutation_importance_is_twice_scikit_learns_fall_in_auc():
    fitted = pipeline(LogisticRegression())
    falls = permutation_importance(fitted, TEST[FEATURES], TEST.y, scoring="roc_auc", n_repeats=10, random_state=0)
    outcome = explain("importance", {"fitted": fitted}, explain={"repeats": 10})
    found = [outcome.value("permutation_importance", item=name) for name in FEATURES]
    assert found == pytest.approx(2 * falls.importances_mean, abs=0.025)


def test_weights_count_in_the_importance():
    table = TABLE.assign(weight=np.where(TABLE.children > 1, 9, 1))
    test, typical = table.query("sample == 'test'"), table.query("sample == 'train'")
    centre = np.average(typical.children, weights=typical.weight)
    expected = np.average(0.3 * abs(test.children - centre), weights=test.weight)
    assert explain("importance", LOGIT, table).value("shap_importance", item="children") == pytest.approx(
        expected, 0.02
    )


def test_importance_that_moves_since_training_is_a_finding():
    table = TABLE.assign(children=TABLE.children * np.where(TABLE["sample"] == "test", 8, 1))
    assert explain("importance", LOGIT, table).finding().rating == "amber"


@pytest.mark.parametrize("feature", ["income", "children"])
def test_the_grid_of_a_feature_with_gaps_or_of_integers_holds_real_values(feature):
    line = charts(boosted(), "dependence")[f"{feature} in m: partial dependence"].series[0]
    assert len(line.x) > 3
    assert TEST[feature].min() <= min(line.x) < max(line.x) <= TEST[feature].max()
    assert feature == "income" or set(line.x) <= set(TEST[feature])
    assert None not in line.y


def test_partial_dependence_matches_scikit_learn():
    fitted, table = pipeline(LogisticRegression()), TABLE[:1200]
    outcome = explain("dependence", {"fitted": fitted}, table, explain={"features": ["income"]})
    plain, centred = (
        charts(outcome, "dependence")[f"income in m: {kind}"] for kind in ("partial dependence", "centred ICE")
    )
    test = table.query("sample == 'test'")[FEATURES]
    expected = partial_dependence(fitted, test, ["income"], custom_values={"income": plain.series[0].x}).average[0]
    assert plain.series[0].y == pytest.approx(expected, abs=1e-5)
    assert centred.series[0].y == pytest.approx(expected - expected[0], abs=1e-5)


def test_curves_are_split_by_the_feature_asked_for():
    assert {one.label for one in charts(boosted(), "dependence")["income in m, by grade"].series} == {"1", "2", "3"}


def test_directions_are_held_against_the_curves():
    directions = {"debt ratio": "safer", "children": "riskier", "housing": "safer"}
    model = {"intercept": -2, "coefficients": LOGIT["coefficients"] | {"housing": {"rent": 1}}}
    outcome = explain("directions", model, explain={"directions": directions})
    ratings = {one.item: one.rating for one in outcome.metrics("direction_breach")}
    assert ratings == {"debt ratio": "red", "children": "green", "housing": "inconclusive"}
    assert "explain.directions" in explain("directions", LOGIT).reason("explainability.directions")


def test_more_points_are_safer_in_a_direction():
    model = {"fitted": card(None), "higher_is": "safer"}
    assert (
        explain("directions", model, explain={"directions": {"debt ratio": "riskier"}}).value("direction_breach") == 0
    )


def test_a_named_cases_waterfall_ends_at_its_prediction_and_lime_recovers_a_logit():
    outcome = explain("cases", LOGIT, explain={"cases": [700_004]})
    waterfall, lime = (chart for title, chart in charts(outcome, "cases").items() if title.startswith("Loan 700004"))
    loan, train = TABLE.iloc[4], TABLE.query("sample == 'train'")
    assert waterfall.series[-1].x[0] == pytest.approx(-2 + 1.2 * loan["debt ratio"] + 0.3 * loan.children)
    expected = [slope * (loan[name] - train[name].mean()) for name, slope in LOGIT["coefficients"].items()]
    assert sorted(x for one in lime.series for x in one.x) == pytest.approx(sorted(expected), abs=0.1)
    assert outcome.value("lime_fit", item="named 700004") == pytest.approx(1)


def test_the_borderline_case_stands_at_the_cut_off():
    waterfall = next(chart for title, chart in charts(boosted(), "cases").items() if title.startswith("Borderline"))
    cutoff = np.quantile(booster().predict(as_categories(TEST)), 0.7, method="inverted_cdf")
    assert waterfall.series[-1].x[0] == pytest.approx(logit(cutoff), abs=0.05)


def test_no_id_and_no_rare_label_is_shown_unasked():
    names = "Ms " + TABLE.id.astype(str)
    bins = (Bin(labels=tuple(names[TABLE.y == 1]), woe=-1, points=0), Bin(other=True, woe=1, points=9))
    model = {"fitted": Scorecard([card().factors[0], Factor("name", bins, -1)], -2)}
    outcome = run(TABLE.assign(name=names), "explainability,implementation,factors", models={"m": model}, rule=RULE)
    assert "Ms 7" not in outcome.results.model_dump_json()
    assert "Loan 7" not in " ".join(charts(outcome, "cases"))


def test_reasons_are_shortfalls_against_approved_loans():
    # Declined: 30 rows for debt alone, and 10 for debt and then for renting. No approved loan rents.
    groups = [(60, -1, "own"), (30, 2, "own"), (10, 2, "rent")]
    table = pd.DataFrame([one[1:] for one in groups for _ in range(one[0])], columns=["debt ratio", "housing"])
    model, keys = {"fitted": card(None), "higher_is": "safer"}, {"reasons": {"debt ratio": "Too much debt"}}
    outcome = explain(
        "reasons", model, table.assign(y=table.index % 2), rule={"kind": "cutoff", "score": 500}, explain=keys
    )
    assert outcome.value("first_reason_share", item="Too much debt") == 1
    assert (outcome.value("first_reason_share", item="housing"), outcome.value("reason_share", item="housing")) == (
        0,
        0.25,
    )


def test_a_missing_feature_is_scored_as_lightgbm_scores_it():
    before, after = (booster().predict(as_categories(one)) for one in (TEST, TEST.assign(income=np.nan)))
    cutoff, scenario = np.quantile(before, 0.7, method="inverted_cdf"), {"item": "missing income"}
    assert boosted().value("disturbed_gini", **scenario) == pytest.approx(2 * roc_auc_score(TEST.y, after) - 1)
    assert boosted().value("disturbed_mean", **scenario) == pytest.approx(after.mean())
    changed = ((before <= cutoff) != (after <= cutoff)).mean()
    assert boosted().value("disturbed_decisions_changed", **scenario) == pytest.approx(changed)
    assert not boosted().findings("explainability.robustness")


def test_a_disturbance_is_stored_as_a_scenario():
    assumed = {measure.item: measure.scenario for measure in boosted().metrics("disturbed_gini")}
    assert assumed["as given"] == {"jitter": 0}
    assert assumed["double jitter"]["jitter"] == 2 * assumed["jitter"]["jitter"] > 0
    assert assumed["missing income"] == {"missing_share": 1}


@pytest.mark.parametrize("rule", [RULE, {"kind": "cutoff", "pd": 0.2}])
def test_immature_cohorts_are_explained_like_any_others(rule):
    table, model = TABLE.assign(period=TABLE.id // 2 % 10), {"fitted": booster()}
    data = {"period": "period", "horizon": 3, "observed_until": 8}
    whole = explain(None, model, table, rule=rule, data=data)
    mature = explain(None, model, table, rule=rule, data={"period": "period"})
    assert whole.metrics("disturbed_decisions_changed")
    # An approval rate sets its cut-off on the mature loans alone, which moves a few decisions.
    shares = [{one.item: one.value for one in run.metrics("first_reason_share")} for run in (whole, mature)]
    assert shares[1]
    assert shares[0] == pytest.approx(shares[1], abs=0.02 if "rate" in rule else 1e-12)
    assert whole.metrics("dependence_range") == mature.metrics("dependence_range") != []


def test_a_jagged_model_is_fragile_and_a_logit_cannot_score_a_gap():
    class Jagged:
        def predict_proba(self, table):
            return expit(np.sin(200 * table.noise.fillna(0)))

    assert explain("robustness", {"fitted": Jagged(), "inputs": ["noise"]}, rule=RULE).finding().rating == "amber"
    assert "gives no score when it lacks debt ratio" in explain("robustness", LOGIT).lead("explainability.robustness")


def test_threads_and_row_order_change_nothing_in_a_sample_whose_size_is_printed():
    model, keys = {"fitted": pipeline(RandomForestClassifier(5, max_depth=4, n_jobs=2))}, {"rows": 300}
    first = explain(None, model, rule=RULE, explain=keys)
    second = explain(None, model, TABLE[::-1], rule=RULE, explain=keys, jobs=3)
    assert first.results.metrics == second.results.metrics
    assert "on 300 of the 1,500 loans" in words(first.check("explainability.importance").blocks[-1].note)


@pytest.mark.parametrize(
    "table",
    [
        TABLE[:2],
        TABLE[:200].assign(y=0),
        TABLE[:200].assign(y=TABLE.y.where(TABLE["sample"] == "train")),
        TABLE[:200].assign(**dict.fromkeys(["debt ratio", "children", "noise"], 1), housing="own", income=np.nan),
        TABLE[:200].drop(columns=["sample", "id"]).assign(borrower=np.arange(200) // 4, weight=TABLE.grade),
    ],
    ids=["two rows", "no defaults", "no outcomes", "constant", "one weighted sample"],
)
def test_no_table_crashes_a_check(table):
    models = {"trees": {"fitted": booster(), "pd": "pd"}, "card": {"fitted": card(None), "higher_is": "safer"}}
    keys = {"directions": {"debt ratio": "riskier"}}
    only = "explainability,implementation,factors.regression"
    outcome = run(table.assign(pd=0.1), only, models=models, rule=RULE, explain=keys)
    assert outcome.check("explainability.cases").state == "ran"


@pytest.mark.skipif(not HELOC.exists(), reason="the FICO file is not beside the repository")
def test_a_real_forest_leans_on_the_bureau_score():
    table = pd.read_csv(HELOC).assign(y=lambda one: (one.pop("RiskPerformance") == "Bad") * 1)
    inputs = table.drop(columns="y")
    model = {"fitted": RandomForestClassifier(10, max_depth=4, max_features=0.5, random_state=0).fit(inputs, table.y)}
    data = {"special_values": {"ExternalRiskEstimate": [-9]}}
    outcome = explain(
        None, model, table, data=data, explain={"rows": 500, "directions": {"ExternalRiskEstimate": "safer"}}
    )
    assert "m leans most on ExternalRiskEstimate" in outcome.lead("explainability.importance")
    assert outcome.metric("direction_breach").rating == "green"


def test_a_third_models_cases_stay_out_of_the_documents():
    outcome = run(TABLE[:200], "explainability.cases", models=dict.fromkeys("abc", LOGIT))
    placed = {title[-1]: chart.placement for title, chart in charts(outcome, "cases").items() if "SHAP" in title}
    assert placed == {"a": "body", "b": "body", "c": "data"}
