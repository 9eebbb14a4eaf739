"""What becomes of several ratings together: in a check, a finding, a chapter, a level and the proposal."""

from dataclasses import replace

import pytest

from tests.support import MONEY, TWO_MODELS, loans, odds_times, prose, run, words
from validator.declaration import NotRunError, check
from validator.results import Unit, say
from validator.stats.estimate import normal_estimate
from validator.study import Concern, Trial

pytestmark = pytest.mark.usefixtures("few_checks")
TABLE = loans(samples=None)
DRIFT = Concern("psi", say("It has moved"), say("Its PSI is {value}."), say("Find out why."))
PSIS = {"green": 0.05, "inconclusive": normal_estimate(0.2, 1), "amber": 0.2, "red": 0.3}
"""A PSI of each rating: the limits are 0.10 and 0.25."""


def stating(*ratings, slices=(), name="own", model=None, cause=None, affects=None):
    """A check with a measure of each of these ratings, and a screening one of each rating in `slices`."""

    @check(f"data.{name}", say("Own check"), limits=["psi"])
    def function(study):
        for place, rating in enumerate([*ratings, *slices]):
            trial = Trial(replace(DRIFT, cause=cause), screening=place >= len(ratings), affects=affects)
            yield study.measure(f"{name}_psi", PSIS[rating], Unit.INDEX, model=model, item=str(place), trial=trial)

    return function


def compare(table=TABLE, **spec):
    return run(table, **MONEY | {"models": TWO_MODELS} | spec)


@pytest.mark.parametrize(
    ("ratings", "slices", "worst"),
    [
        (["inconclusive", "amber"], [], "amber"),
        (["green"], ["inconclusive"], "green"),
        (["green"], ["red"], "red"),
        ([], ["inconclusive"], "inconclusive"),
    ],
)
def test_a_check_has_its_worst_rating_slices_too_small_to_judge_aside(ratings, slices, worst):
    assert run(loans(100), "data.own", checks=[stating(*ratings, slices=slices)]).check("data.own").rating == worst


def test_a_red_measure_after_an_amber_one_sets_the_finding_and_the_level():
    outcome = run(loans(100), "data.own", checks=[stating("amber", "red")])
    assert (outcome.finding().rating, outcome.results.models[0].level) == ("red", "major")


def test_an_amber_past_the_red_limit_says_why_it_is_not_red(monkeypatch):
    monkeypatch.setitem(PSIS, "noisy", normal_estimate(0.3, 0.08))
    criteria = [run(loans(100), "data.own", checks=[stating(kind)]).finding().criterion for kind in ("amber", "noisy")]
    assert ["Red also needs" in words(criterion) for criterion in criteria] == [False, True]


def test_a_crash_does_not_hide_a_red_rating_in_its_chapter(crashing):
    outcome = run(loans(100), checks=[stating("red"), crashing], may_crash=True)
    assert outcome.results.models[0].chapters["data"] == "red"


def test_one_cause_in_two_models_makes_two_findings():
    checks = [stating("red", name=model, model=model, cause="drift") for model in TWO_MODELS]
    assert [finding.part_of for finding in compare(checks=checks).findings(limit="psi")] == [None, None]


def test_a_fault_of_the_same_cause_in_the_champion_does_not_block():
    checks = [stating("red", name=model, affects=[model], cause="drift") for model in TWO_MODELS]
    outcome = compare(checks=checks)
    assert outcome.finding("data.new").part_of == "data.old/psi"
    assert outcome.results.sign_off.verdict == "promote_with_conditions"


def test_a_red_finding_on_the_data_does_not_excuse_a_challenger_that_earns_less():
    models = {"old": {"pd": "pd"}, "new": {"pd": "pd_weak"}}
    assert compare(models=models, checks=[stating("red")]).results.sign_off.verdict == "keep"


def test_of_two_that_could_be_promoted_the_one_that_earns_more_is_proposed():
    table = TABLE.assign(rough=odds_times(TABLE.pd, 1.4**TABLE.noise))
    outcome = compare(table, models={"old": {"pd": "pd_weak"}, "rough": {"pd": "rough"}, "true": {"pd": "pd"}})
    assert outcome.value("profit", model="true") > outcome.value("profit", model="rough")
    assert outcome.results.sign_off.verdicts == {"rough": "promote", "true": "promote"}
    assert outcome.results.sign_off.challenger == "true"


def test_the_champion_is_not_kept_outright_while_one_challenger_is_undecided():
    table = TABLE.assign(twin=odds_times(TABLE.pd_weak, 1.2**TABLE.noise))
    page = compare(
        table, models=TWO_MODELS | {"twin": {"pd": "twin"}}, checks=[stating("red", model="new")]
    ).results.sign_off
    assert page.verdicts == {"new": "keep", "twin": "insufficient_evidence"}
    assert (page.verdict, page.challenger) == ("insufficient_evidence", "twin")


def test_a_score_is_promoted_without_calibration():
    models = {"old": {"pd": "pd_weak"}, "new": {"score": "pd", "higher_is": "riskier"}}
    assert compare(models=models).results.sign_off.verdict == "promote"


def test_a_gain_in_recorded_profit_need_not_survive_other_economics():
    outcome = compare(TABLE.assign(earned=100 - 500 * TABLE.y), economics={"realised_profit": "earned"})
    assert outcome.results.sign_off.verdict == "promote"


def test_a_run_that_left_checks_out_names_them_and_promotes_nobody():
    page = compare(only="comparison.profit").results.sign_off
    assert page.verdict == "insufficient_evidence"
    assert "It needs a result from “Gini, AUC and KS”, “Calibration error”" in prose(page.blocks)


def test_a_required_check_that_declines_promotes_nobody(tmp_path):
    @check("data.declining", say("Declining"))
    def declining(study):
        raise NotRunError(say("It lacks a column."))

    (tmp_path / "bank.toml").write_text('[rating]\nrequired = ["data.declining"]')
    outcome = compare(checks=[declining], policy=tmp_path / "bank.toml")
    assert outcome.results.sign_off.verdict == "insufficient_evidence"
