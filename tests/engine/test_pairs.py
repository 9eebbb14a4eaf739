"""A study can be asked about any pair of loan sets, and every check then works on it unchanged."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.support import MONEY, TWO_MODELS, Run, loans, odds_times, run, words
from validator import engine
from validator.checks import REGISTRY
from validator.declaration import check
from validator.errors import Problems
from validator.loaders import load_portfolio, open_models
from validator.policy import read_policy
from validator.render import documents
from validator.results import Unit, say
from validator.reviews.initial import INITIAL_VALIDATION
from validator.spec import Spec
from validator.stats.estimate import Estimate
from validator.workers import Workers

ROLES = {"target": "y", "id": "id", "date": "date", "amount": "amount", "term_months": "term_months"}
SUPPLIED = {"intercept": -2.0, "coefficients": {"x1": 0.8, "x2": 1.0}, "pd": "pd"}
GRADED = {"pd": "pd_weak", "factors": ["x1"], "master_scale": {"A": 0.08, "B": 0.2, "C": 1}}
SPEC = MONEY | {
    "replicates": 100,
    "data": ROLES | {"sample": "sample", "segments": ["region"], "features": ["x1", "x2", "noise"]},
    "models": {"old": GRADED, "new": SUPPLIED},
    "stability": {"frequency": "year"},
    "fairness": {"attributes": ["region"]},
    "explain": {"rows": 100},
}


@pytest.fixture(scope="module")
def table():
    """Four years: two to train on, and two out of time. In the last, the champion's PDs are far too high."""
    made = loans(8000)
    year = 2021 + made.id // 2000
    return made.assign(
        year=year,
        date=[f"{one}-06-01" for one in year],
        sample=np.where(year < 2023, "train", "oot"),
        pd_weak=np.where(year == 2024, odds_times(made.pd_weak, 5), made.pd_weak),
    )


def review(table, choose_loans, spec=SPEC, kind=INITIAL_VALIDATION):
    problems, kind = Problems(), replace(kind, choose_loans=choose_loans)
    spec = open_models(Spec.model_validate(spec), problems)
    portfolio = load_portfolio(spec, table, problems, outcome=kind.outcome)
    chosen = {one.id for one in kind.checks}
    results = engine.run(kind, chosen, spec, portfolio, read_policy(None, problems), Workers(1))
    assert {one.id: one.reason for one in results.checks if one.state == "failed"} == {}
    return Run(results)


def year(study, label):
    calendar = study.portfolio.calendar
    return study.everyone.where(calendar.codes == calendar.labels.index(label)).named(label)


def figures(outcome):
    return {one.key: (one.value, one.low, one.high, one.rating) for one in outcome.results.metrics}


def test_the_same_pair_gives_the_same_figures(table):
    again = review(table, lambda study: study.on(study.reviewed, study.reference))
    assert figures(again) == figures(review(table, lambda study: study))
    assert {one.chapter for one in again.results.checks if one.state == "ran"} == {one.chapter for one in REGISTRY} - {
        "development"
    }


def test_one_year_against_another(table):
    outcome = review(table, lambda study: study.on(year(study, "2024"), year(study, "2023")))
    for label in ("2023", "2024"):
        rows = table[table.year == int(label)]
        assert outcome.value("auc", model="old", sample=label) == pytest.approx(roc_auc_score(rows.y, rows.pd_weak))
        assert outcome.value("defaults", sample=label) == rows.y.sum()
    assert {one.sample for one in outcome.results.metrics} == {None, "2023", "2024"}
    assert outcome.metric("score_psi", model="old").rating == "red"
    assert outcome.metric("score_psi", model="new").rating == "green"
    assert "the sample “2024”" in outcome.finding_text("calibration.ece", model="old", part_of=None)
    page = documents(outcome.results, ["html", "docx", "xlsx"], "en")[0]["dossier.html"].decode()
    assert "out-of-time sample" not in page.partition('id="methods"')[0]


def test_part_of_each_sample_is_as_if_the_rest_were_not_in_the_file(table):
    def small_loans(study):
        reviewed, reference = (
            one.where(study.portfolio.amount[one.rows] < 6000).named(one.name)
            for one in (study.reviewed, study.reference)
        )
        return study.on(reviewed, reference)

    part, alone = review(table, small_loans), review(table[table.amount < 6000], lambda study: study)
    assert figures(part) == figures(alone)


def test_a_year_with_no_reference_declines_the_comparisons(table):
    outcome = review(table, lambda study: study.on(year(study, "2023")))
    assert (outcome.check("stability.scores").state, outcome.check("discrimination.gini").rating) == (
        "not_run",
        "green",
    )


def test_loans_that_the_models_were_fitted_on_earn_no_green_under_another_name(table):
    outcome = review(table, lambda study: study.on(year(study, "2022"), year(study, "2021")))
    assert outcome.metric("gini", model="new", sample="2022").rating == "inconclusive"
    assert "in-sample" in words(outcome.check("discrimination.gini").explanation)


def test_loans_with_no_outcome_yet_stay_under_review(table):
    young = table.assign(y=table.y.where(table.year < 2024))
    outcome = review(young, lambda study: study.on(year(study, "2024"), year(study, "2023")))
    assert outcome.metric("score_psi", model="old", sample="2024").rating == "red"
    assert "known outcome" in outcome.reason("discrimination.gini")


def test_immature_cohorts_stay_out_of_another_pair(table):
    spec = SPEC | {"data": SPEC["data"] | {"horizon": 12, "observed_until": "2024-12-31"}}
    outcome = review(table, lambda study: study.on(study.populations["oot"], year(study, "2022")), spec)
    assert outcome.value("immature_rows", sample="oot") == 2000
    rows = table[table.year == 2023]
    assert outcome.value("auc", model="old", sample="oot") == pytest.approx(roc_auc_score(rows.y, rows.pd_weak))


def test_a_portfolio_with_no_target_has_drift_and_no_green_on_outcomes(table):
    data = {key: value for key, value in SPEC["data"].items() if key != "target"}
    outcome = review(table.drop(columns="y"), lambda study: study, SPEC | {"data": data})
    assert outcome.metric("score_psi", model="old").flagged
    assert {outcome.results.models[0].chapters[one] for one in ("discrimination", "calibration")} == {"not_run"}
    assert outcome.results.models[0].incomplete


@pytest.mark.parametrize(
    "pair",
    [
        lambda study: (study.reviewed, study.reviewed),
        lambda study: (study.on(study.reviewed).reviewed,),
    ],
    ids=["one name twice", "another study's loans"],
)
def test_an_impossible_pair_is_refused(table, pair):
    with pytest.raises(ValueError, match="each sample needs"):
        review(table, lambda study: study.on(*pair(study)))


@pytest.mark.parametrize(
    ("pair", "said"),
    [
        (lambda study: (study.everyone.where(np.arange(0)).named("none"),), "no loans in the sample “none”"),
        (lambda study: (study.reviewed, study.everyone.named("everyone")), "stand twice"),
    ],
)
def test_a_check_that_asks_about_no_loans_or_the_same_loans_twice_is_not_run(table, pair, said):
    asking = check("data.asks", say("Asks"))(lambda study: [study.on(*pair(study))])
    assert said in run(table, "data.asks", checks=[asking]).reason("data.asks")


def test_a_part_of_a_sample_cannot_pass_for_the_whole(table):
    with pytest.raises(TypeError, match="needs a name"):
        review(table, lambda study: study.on(study.reviewed.where(np.arange(100))))


def on_one_year(check_id, label):
    built_in = next(one for one in REGISTRY if one.id == check_id)
    declared = check(f"comparison.of_{label}_{check_id}", say("One year"), limits=built_in.limits)
    return declared(lambda study: built_in.run(study.on(year(study, label))))


def test_a_check_on_other_loans_adds_nothing_to_the_front_pages(table):
    spec = MONEY | {"models": TWO_MODELS, "stability": {"frequency": "year"}}
    own = [on_one_year(name, "2024") for name in ("comparison.profit", "comparison.sensitivity", "discrimination.gini")]
    plain = run(table, "comparison.profit", **spec)
    more = run(table, ["comparison.profit", *(one.id for one in own)], checks=own, **spec)
    assert more.metric("profit_difference", sample="2024").value > 0
    assert (more.results.summary, more.results.sign_off) == (plain.results.summary, plain.results.sign_off)


def test_a_check_that_declines_on_other_loans_names_them_and_no_spec_key(table):
    own = on_one_year("discrimination.gini", "2024")
    young = table.assign(y=table.y.where(table.year < 2024))
    reason = run(young, own.id, checks=[own], stability={"frequency": "year"}).reason(own.id)
    assert (reason.startswith("It cannot be run on the sample “2024”."), "data.target" in reason) == (True, False)


def test_protected_groups_are_those_of_the_whole_portfolio(table):
    spec = SPEC | {"fairness": {"attributes": ["amount"]}}
    whole = review(table, lambda study: study, spec)
    groups = {one.item for one in whole.results.metrics if one.check == "fairness.decisions"}
    spec["fairness"]["reference"] = {"amount": min(groups).partition("=")[2]}
    older = review(table, lambda study: study.on(study.reference.where(np.arange(500)).named("older")), spec)
    assert {one.item for one in older.results.metrics if one.check == "fairness.decisions"} == groups


def test_a_check_may_ask_about_another_pair_and_its_measures_count(table):
    @check("stability.latest", say("The latest year"), limits=["psi"])
    def latest(study):
        scores = next(one for one in REGISTRY if one.id == "stability.scores")
        yield from scores.run(study.on(year(study, "2024"), year(study, "2023")))

    outcome = run(table, "stability.latest", checks=[latest], models=TWO_MODELS, stability={"frequency": "year"})
    assert [one.id for one in outcome.findings()] == ["stability.latest/psi/old"]


def test_a_review_of_amounts_runs_its_own_checks_and_those_that_suit_any_outcome(table):
    @check("severity.mean", say("Mean loss"), outcomes=("amount",))
    def mean_loss(study):
        yield study.measure("mean_realised", Estimate(study.reviewed.known.outcome.mean()), Unit.PERCENT)

    losses = table.assign(y=table.noise / 2 + 0.4)
    kind = replace(INITIAL_VALIDATION, outcome="amount").with_checks([mean_loss])
    outcome = review(losses, lambda study: study, kind=kind)
    assert outcome.value("mean_realised") == pytest.approx(losses.y[losses["sample"] == "oot"].mean())
    assert outcome.metric("score_psi", model="old").flagged
    assert list(outcome.results.chapters) == ["data", "stability", "fairness", "severity"]
