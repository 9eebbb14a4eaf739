"""Situations whose truth is known: protected attributes, segments, factors, explanations and the cross-reference."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import beta

from tests.models.support import as_categories, book, booster
from tests.support import counted, loans, odds_times, run, words
from validator.checks.lookalikes import kind_by_labels, kind_by_name
from validator.results import Link

UNDECLARED = "fairness.undeclared"
BY_PRODUCT = {"segments": ["product"]}


def people(column="CODE_GENDER", labels=("M", "F")):
    return loans(600).assign(**{column: np.resize(np.repeat(labels, 2), 600)})


def reading(*columns):
    return {"m": {"pd": "pd", "features": ["x1", *columns]}}


def redrawn(table, true_pd, seed=1):
    return table.assign(y=(np.random.default_rng(seed).random(len(table)) < true_pd).astype(float))


# Protected attributes


def test_a_model_that_reads_an_undeclared_sex_is_amber_and_on_the_front_page():
    found = run(people(), UNDECLARED, models=reading("CODE_GENDER") | {"clean": {"pd": "pd", "features": ["x1"]}})
    assert (found.finding().rating, found.finding().models) == ("amber", ["m"])
    assert "CODE_GENDER (sex) looks like a protected attribute" in found.summary


@pytest.mark.parametrize("data", [{}, {"features": ["x1", "CODE_GENDER"]}, {"segments": ["CODE_GENDER"]}])
def test_a_model_that_does_not_say_what_it_reads_may_read_it(data):
    found = run(people(), UNDECLARED, data=data)
    assert "may be read by m" in found.summary
    assert (found.findings(), found.check(UNDECLARED).rating) == ([], "inconclusive")


def test_age_is_named_without_a_finding():
    found = run(people("DAYS_BIRTH", (-9000, -15000)), UNDECLARED, models=reading("DAYS_BIRTH"))
    assert "DAYS_BIRTH" in found.summary
    assert not found.findings()


@pytest.mark.parametrize(
    "spec",
    [
        {"models": reading()},
        {"models": reading("CODE_GENDER"), "fairness": {"permitted": ["code_gender"]}},
        {"models": reading("CODE_GENDER"), "fairness": {"attributes": ["CODE_GENDER"]}},
    ],
    ids=["not read", "permitted", "declared"],
)
def test_a_settled_column_is_passed_over_and_earns_no_green(spec):
    found = run(people(), UNDECLARED, **spec)
    assert "protected" not in found.summary
    assert found.check(UNDECLARED).rating is None


def test_a_column_is_recognised_by_its_labels_or_its_source():
    assert "v7 (sex)" in run(people("v7"), UNDECLARED, models=reading("v7")).finding_text()
    derived = {"derived": {"v8": "cast(CODE_GENDER = 'M' as int)"}}
    assert "v8 (sex)" in run(people(), UNDECLARED, models=reading("v8"), data=derived).finding_text()


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("sex", ["sex", "SEX", "CODE_GENDER_F", "isMale", "codegender", "Пол", "пол_клиента", "Geschlecht", "género"]),
        ("race or ethnicity", ["applicantRace", "applicant_race-1", "derived_ethnicity", "applicantrace"]),
        ("marital status", ["MARRIAGE", "marital_status", "NAME_FAMILY_STATUS", "СемейноеПоложение", "estado_civil"]),
        ("nationality", ["nationality", "Гражданство", "country_of_birth", "Staatsangehörigkeit"]),
        ("religion", ["religion", "вероисповедание"]),
        ("disability", ["disability", "is_disabled", "группа_инвалидности"]),
        ("age", ["AGE", "DAYS_BIRTH", "person_age", "age_at_application", "DOB", "Возраст", "год рождения", "Alter"]),
    ],
)
def test_names_of_protected_attributes(kind, names):
    assert {name: (found := kind_by_name(name)) and words(found.title) for name in names} == dict.fromkeys(names, kind)


def test_names_that_only_hold_the_letters():
    names = "age_of_account vehicle_age OWN_CAR_AGE loan_age mortgage Essex trace average grace_period wage stage "
    names += "usage vintage policy_code pol_number autopay_disabled minority_interest birth_rate полис возраст_авто 7"
    assert [name for name in names.split() if kind_by_name(name)] == []


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (["F", "M", "XNA"], "sex"),
        (["ж", "м"], "sex"),
        (["female div/dep/mar", "male single"], "sex"),
        (["Civil marriage", "Married", "Separated", "Widow"], "marital status"),
        (["Asian", "Black", "White"], "race or ethnicity"),
        (["f", "w"], None),
        (["F", "M", "W"], None),
        (["joint", "single"], None),
        (["black", "red", "white"], None),
        (["Bank", "Religion", "School"], None),
    ],
)
def test_labels_of_protected_attributes(labels, kind):
    assert ((found := kind_by_labels(labels)) and words(found.title)) == kind


def test_a_declared_attribute_among_the_listed_features_is_a_finding_unless_permitted():
    spec, declared = {"models": reading("CODE_GENDER")}, {"attributes": ["CODE_GENDER"]}
    assert run(people(), "fairness.proxies", fairness=declared, **spec).finding().limit == "protected_factors"
    assert not run(people(), "fairness.proxies", fairness=declared | {"permitted": "CODE_GENDER"}, **spec).findings()


@pytest.mark.parametrize(("column", "rating"), [("sex", "red"), ("age", "amber")])
def test_reading_a_declared_age_is_less_grave_than_reading_sex(column, rating):
    models = {"m": {"intercept": -2, "coefficients": {column: 0.1}}}
    found = run(people(column, (0, 1)), "implementation.inputs", models=models, fairness={"attributes": [column]})
    assert found.finding().rating == rating


def test_declines_with_no_outcome_are_not_taken_for_no_good_loans_declined():
    table = loans(8000).assign(sex=lambda table: np.where(table.noise > 0, "f", "m"))
    spec = {"rule": {"kind": "cutoff", "pd": 0.2}, "fairness": {"attributes": ["sex"]}}
    assert run(table, "fairness.decisions", **spec).metric("good_declined_gap").rating == "green"
    hidden = run(table.assign(y=table.y.where(table.pd <= 0.2)), "fairness.decisions", **spec)
    assert hidden.metric("good_declined_gap").rating == "inconclusive"


def test_approvals_are_not_green_where_the_declined_are_missing():
    table = loans(12_000).assign(sex=lambda table: np.where(table.noise > 0, "f", "m"))
    booked = table[(table["sample"] == "train") | (table.pd <= 0.2)]
    found = run(booked, "fairness.decisions", rule={"kind": "cutoff", "pd": 0.2}, fairness={"attributes": ["sex"]})
    assert (found.value("approval_ratio"), found.metric("approval_ratio").rating) == (1, "inconclusive")


def test_a_stand_in_for_a_permitted_attribute_is_no_finding():
    table = loans(3000).assign(age=lambda table: 40 + 10 * table.noise)
    assert run(table, "fairness.proxies", fairness={"attributes": ["age"]}).finding().item == "age: noise"
    assert not run(table, "fairness.proxies", fairness={"attributes": ["age"], "permitted": ["age"]}).findings()


def test_fairness_findings_name_their_sample():
    table = loans(12_000).assign(sex=lambda table: np.where(table.noise > 0, "f", "m"))
    table["pd"] = odds_times(table.pd, np.where(table.sex == "f", 5, 1))
    found = run(table, "fairness", rule={"kind": "cutoff", "pd": 0.2}, fairness={"attributes": ["sex"]}, use="capital")
    for limit in ("approval_ratio", "good_declined_gap", "group_gap", "proxy"):
        assert "the test sample" in found.finding_text(limit=limit)


# Segments


def with_segment(goods, bads, pd, scale=1):
    """A segment beside 2,000 loans, times `scale`, whose PDs are exact and that hold 100 defaults."""
    rest = [(980, 20, 0.02), (920, 80, 0.08)]
    cells = [(good * scale, bad * scale, {"pd": rate, "product": "cards"}) for good, bad, rate in rest]
    return counted(*cells, (goods, bads, {"pd": pd, "product": "niche"}))


@pytest.mark.parametrize(("goods", "pd"), [(85, 0.02), (185, 0.01)], ids=["shared scores", "scores of its own"])
def test_fifteen_defaults_against_two_in_a_small_segment_are_a_finding(goods, pd):
    found = run(with_segment(goods, 15, pd), "segments.columns", data=BY_PRODUCT)
    assert found.finding(limit="group_gap").items == ["product=niche"]


def test_three_defaults_against_two_are_inconclusive_and_the_text_says_so():
    found = run(with_segment(97, 3, 0.02), "segments.columns", data=BY_PRODUCT)
    assert not found.findings()
    assert "inconclusive for product: niche" in found.lead("segments.columns")


@pytest.mark.parametrize(("scale", "amount", "rating"), [(1, 1, "red"), (20, 1, "amber"), (20, 50, "red")])
def test_a_segments_miss_is_red_only_if_it_matters_by_number_or_amount(scale, amount, rating):
    """23 defaults too many are 18% of 125, and 1% of 2,025."""
    table = with_segment(75, 25, 0.02, scale)
    table["amount"] = np.where(table["product"] == "niche", amount, 1)
    assert run(table, "segments.columns", data=BY_PRODUCT).finding().rating == rating


@pytest.mark.parametrize(("use", "ratings"), [("decisions", ["amber"]), ("capital", [])])
def test_overstating_a_segments_risk_is_amber_and_no_finding_for_capital(use, ratings):
    found = run(with_segment(4900, 100, 0.08, 10), "segments.columns", data=BY_PRODUCT, use=use)
    assert [finding.rating for finding in found.findings()] == ratings


def test_a_segment_that_ranks_as_its_pds_imply_is_not_blamed_for_anothers_miss():
    table = loans(60_000, samples=None)
    table["pd"] = expit(-3 + 0.4 * table.x1 + 0.6 * (table.noise > 0))
    table = redrawn(table, np.where(table.noise > 0, 0.5, table.pd)).assign(product=table.noise > 0)
    found = run(table, "segments.columns", data=BY_PRODUCT)
    sound = [
        measure for measure in found.results.metrics if measure.segment and measure.segment.value.lower() == "false"
    ]
    assert next(measure.value for measure in sound if measure.metric == "segment_gini_shortfall") > 0.15
    assert {measure.rating for measure in sound} == {None, "green"}


def test_a_segment_that_grew_in_a_bad_year_is_not_blamed_for_the_year():
    table = loans(60_000, samples=None)
    is_late = table.id >= 45_000
    table["date"] = pd.to_datetime(np.where(is_late, "2023-06-01", "2021-06-01"))
    table["product"] = np.where(is_late & (table.noise > 0.5), "new", "old")
    table = redrawn(table, odds_times(table.pd, np.where(is_late, 2.5, 0.8)))
    assert run(table.drop(columns="date"), "segments.columns", data=BY_PRODUCT).finding().item == "product=new"
    dated = run(table, "segments.columns", data=BY_PRODUCT)
    assert not dated.findings()
    assert "Defaults exceed the PDs for product: new" in dated.lead("segments.columns")


def test_a_model_is_not_made_major_by_another_models_grades():
    table = loans(30_000, samples=None).assign(product=lambda table: np.where(table.pd > 0.2, "B", "A"))
    models = {"old": {"pd": "pd", "grade": "product"}, "new": {"pd": "pd_weak"}}
    found = run(table, "segments.columns", data=BY_PRODUCT, models=models)
    assert {(finding.model, finding.rating) for finding in found.findings()} == {("new", "amber")}


def test_segments_are_not_green_on_immature_outcomes():
    table = loans(24_000, samples=None).assign(period=lambda table: table.id % 12)
    table = redrawn(table, table.pd * np.minimum((12 - table.period) / 6, 1))
    assert (
        run(table, "segments.columns", data={"segments": ["region"], "period": "period"})
        .check("segments.columns")
        .rating
        == "inconclusive"
    )


def test_a_segments_level_is_not_rated_while_most_loans_are_open():
    table = with_segment(75, 25, 0.02)
    found = run(pd.concat([table, table.assign(y=np.nan), table.assign(y=np.nan)]), "segments.columns", data=BY_PRODUCT)
    assert not found.findings()
    assert "The level of risk is therefore not rated" in found.lead("segments.columns")


# Factors


def regression(table, model, **spec):
    return run(table, "factors.regression", models={"m": model}, **spec)


def suppressed():
    """Alone, `echo` rises with risk, as it repeats x2. Beside x2 it lowers the risk."""
    table = loans(20_000).assign(echo=lambda table: 0.8 * table.x2 + 0.6 * table.noise)
    return redrawn(table, expit(-2 + 1.5 * table.x2 - 0.6 * table.echo))


@pytest.mark.parametrize(
    ("bins", "rating"), [({}, "amber"), ({"x2": [-1, -0.5, 0, 0.5, 1, 1.5], "echo": [-1, 0, 1]}, "red")]
)
def test_a_wrong_sign_is_red_only_on_the_models_own_bins(bins, rating):
    found = regression(suppressed(), {"pd": "pd", "factors": ["x2", "echo"]}, bins=bins)
    assert found.finding(limit="wrong_sign").rating == rating


def test_a_significant_wrong_sign_that_hardly_moves_the_output_is_amber():
    """10,000 against 9,500 defaults in 100,000 is 3.8 standard errors, and 0.03 in log-odds for one deviation."""
    table = counted((90_000, 10_000, {"x": 0}), (90_500, 9_500, {"x": 1}), pd=0.1)
    assert regression(table, {"pd": "pd", "raw_factors": {"x": "riskier"}}).finding().rating == "amber"


@pytest.mark.parametrize(("effect", "rating"), [(1, "amber"), (0, "red")])
def test_collinearity_is_red_only_where_it_leaves_a_coefficient_in_doubt(effect, rating):
    table = loans(20_000).assign(twin=lambda table: table.x1 + 0.25 * table.noise)
    table = redrawn(table, expit(-2 + table.x1 + effect * table.twin))
    found = regression(table, {"pd": "pd", "raw_factors": {"x1": "riskier", "twin": "riskier"}})
    assert found.value("vif", item="twin") == pytest.approx(1 + 1 / 0.25**2, rel=0.05)
    assert found.finding(limit="vif").rating == rating


def test_collinearity_on_a_handful_of_rows_is_inconclusive():
    table = pd.DataFrame({"y": [0, 1], "a": [1, 2], "b": [3, 5], "pd": 0.5})
    assert not regression(table, {"pd": "pd", "raw_factors": {"a": "riskier", "b": "riskier"}}).findings(limit="vif")


@pytest.mark.parametrize(
    ("slopes", "faulted"), [((0.6, 0.75), []), ((0.86, 0.95), []), ((0.8, 1.5), ["x2"])], ids=["ridge", "near", "typo"]
)
def test_a_coefficient_gap_must_be_material_and_more_than_a_penalty(slopes, faulted):
    model = {"intercept": -2, "coefficients": dict(zip(["x1", "x2"], slopes, strict=True))}
    found = regression(loans(100_000, samples=None), model)
    assert abs(found.value("coefficient_gap", item="x2")) > 3
    assert [item for finding in found.findings() for item in finding.items] == faulted


def test_a_wrong_sign_within_chance_is_not_called_no_fault():
    table = counted((90, 30, {"x": 0}), (93, 27, {"x": 1}), pd=0.2)
    text = regression(table, {"pd": "pd", "raw_factors": {"x": "riskier"}}).lead("factors.regression")
    assert text == "In m, the sign or significance of x is not established."


# Supplied models


@pytest.mark.parametrize(("bump", "slope", "rating"), [(1.5, 1, "amber"), (0, -1, "red")])
def test_a_local_reversal_is_less_grave_than_a_feature_that_points_the_wrong_way(bump, slope, rating):
    class Curve:
        def predict_proba(self, table):
            return expit(slope * table.x1 + bump * table.x1.between(-0.5, 0))

    models = {"m": {"fitted": Curve(), "inputs": ["x1"]}}
    found = run(
        loans(1000, samples=None), "explainability.directions", models=models, explain={"directions": {"x1": "riskier"}}
    )
    assert found.value("direction_breach") > 0.25
    assert found.finding().rating == rating


@pytest.mark.parametrize(("rows", "rating"), [(600, "amber"), (20_000, "red")])
def test_a_weak_factor_that_a_small_fit_turned_round_is_amber(rows, rating):
    models = {"m": {"intercept": -2, "coefficients": {"x2": 1.0, "noise": -0.15}}}
    found = run(loans(rows), "explainability.directions", models=models, explain={"directions": {"noise": "riskier"}})
    assert found.finding().rating == rating


@pytest.mark.parametrize(
    ("sample", "odds", "rating"),
    [("train", 1.3, "amber"), ("test", 1.005, "amber"), ("test", 1.3, "red")],
    ids=["out of fold", "rounded", "another version"],
)
def test_scores_that_differ_are_red_only_materially_and_outside_training(sample, odds, rating):
    table = loans(1000)
    table["pd"] = odds_times(table.pd, np.where(table["sample"] == sample, odds, 1))
    models = {"m": {"pd": "pd", "intercept": -2, "coefficients": {"x1": 0.8, "x2": 1.0}}}
    assert run(table, "implementation.reconciliation", models=models).finding().rating == rating


@pytest.mark.parametrize(("odds", "rating"), [(1, "amber"), (4, "red")])
def test_unknown_labels_under_review_are_red_only_if_those_loans_are_misjudged(odds, rating):
    table = book(12_000).assign(sample=lambda table: np.where(table.index % 3, "train", "test"))
    is_new = (table["sample"] == "test") & (table.noise > 0.7)
    table["housing"] = table.housing.mask(is_new, "boat")
    table = redrawn(table, odds_times(booster().predict(as_categories(table)), np.where(is_new, odds, 1)))
    found = run(table, "implementation.inputs", models={"m": {"fitted": booster()}})
    assert found.value("reviewed_unseen_share") == pytest.approx(is_new[table["sample"] == "test"].mean())
    assert found.finding().rating == rating


# The cross-reference


def graded(*defaults, rows=20_000):
    """Grades with PDs of 5%, 10% and so on, each with this many defaults."""
    cells = ((rows - bad, bad, {"pd": 0.05 * place, "grade": f"G{place}"}) for place, bad in enumerate(defaults, 1))
    return counted(*cells)


def clause(found, number):
    table = next(block for block in found.results.cross_reference if block.kind == "table")
    rows = [row for row in table.rows if words(row[0]).startswith(number) and isinstance(row[1], Link)]
    return {link.check: (words(result), words(remark) if remark else "") for _, link, result, remark in rows}


def against_ecb(table, only="calibration.grades", **model):
    return run(table, only, frameworks=["ecb"], models={"m": {"pd": "pd", "grade": "grade"} | model})


def test_a_clause_with_whole_evidence_and_no_rejection_is_green():
    assert clause(against_ecb(graded(1000, 2000, 3000)), "Reporting 2.5.3") == {"calibration.grades": ("Green", "")}


@pytest.mark.parametrize(("defaults", "result"), [(1110, "Test rejects"), (1055, "Rejects in part")])
def test_a_jeffreys_test_that_rejects_on_an_immaterial_excess_is_not_green(defaults, result):
    found = against_ecb(graded(defaults, 2000, 2950))
    p = beta.cdf(0.05, defaults + 0.5, 20_000 - defaults + 0.5)
    assert p < 0.05
    assert (p < 0.05 / 3) == (result == "Test rejects")
    assert not found.findings()
    shown, remark = clause(found, "Reporting 2.5.3")["calibration.grades"]
    assert shown == result
    assert "1 test of 4 rejects at 5%" in remark


def test_an_auc_test_that_rejects_on_an_immaterial_fall_is_not_green():
    table = graded(1000, 2000, 3000)
    auc = against_ecb(table, "discrimination.initial", initial_auc=0.6).value("grade_auc")
    found = against_ecb(table, "discrimination.initial", initial_auc=auc + 0.008)
    assert clause(found, "Reporting 2.5.4")["discrimination.initial"][0] == "Test rejects"


def test_bands_in_place_of_grades_are_not_green():
    found = against_ecb(graded(1000, 2000, 3000), grade=None)
    assert clause(found, "Reporting 2.5.3")["calibration.grades"][0] == "On bands only"


def test_a_grade_with_few_defaults_leaves_the_clause_partly_inconclusive():
    table = pd.concat([graded(1000, 2000), counted((199, 1, {"pd": 0.005, "grade": "G0"}))])
    assert clause(against_ecb(table), "Reporting 2.5.3")["calibration.grades"][0] == "Partly inconclusive"


def test_no_check_is_green_on_a_clause_whose_other_evidence_is_missing():
    results = clause(against_ecb(graded(1000, 2000, 3000)), "Guide, credit risk 52(h)(i):")
    assert (results["calibration.grades"][0], results["calibration.years"][0]) == ("No finding", "Not run")


@pytest.mark.parametrize("others", [["x1"], []])
def test_the_search_for_slices_leaves_out_a_leak(others):
    table = loans(6000, samples=("test",))
    table["recoveries"] = table.y * np.random.default_rng(1).exponential(500, len(table))
    found = run(table, "segments.slices", data={"features": [*others, "recoveries"]})
    assert not found.findings()
    assert "left out recoveries" in found.lead("segments.slices") if others else found.reason("segments.slices")
