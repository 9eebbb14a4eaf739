import pytest

from tests.support import TWO_MODELS, loans, run
from validator.declaration import check
from validator.results import Unit, say

pytestmark = pytest.mark.usefixtures("few_checks")


@pytest.mark.parametrize(
    ("limit", "value", "model", "levels"),
    [
        ("psi", 0.05, None, ["none", "none"]),
        ("psi", 0.2, None, ["minor", "minor"]),
        ("psi", 0.3, "new", ["none", "major"]),
        ("leakage", 0.85, None, ["minor", "minor"]),
        ("leakage", 0.95, None, ["severe", "severe"]),
    ],
)
def test_a_models_level_is_that_of_its_worst_finding(planted, limit, value, model, levels):
    results = run(loans(), models=TWO_MODELS, checks=[planted(limit, value, model)]).results
    assert [(one.level, one.incomplete) for one in results.models] == [(level, False) for level in levels]


def test_findings_come_gravest_first(planted):
    outcome = run(loans(), checks=[planted("vif", 5), planted("psi", 0.3), planted("shared_ids", 1)])
    assert [one.limit for one in outcome.findings()] == ["shared_ids", "psi", "vif"]


def test_among_ambers_a_suspected_leak_comes_first_and_what_is_never_red_last(planted):
    outcome = run(loans(), checks=[planted("woe_overlaps", 2), planted("ece", 0.15), planted("leakage", 0.85)])
    assert [one.limit for one in outcome.findings()] == ["leakage", "ece", "woe_overlaps"]


@pytest.mark.parametrize(("rows", "only"), [(4000, "discrimination.gini"), (60, None)], ids=["left out", "too few"])
def test_a_required_check_without_a_result_leaves_the_validation_incomplete(rows, only):
    outcome = run(loans(rows), only)
    assert outcome.results.models[0].incomplete
    assert "no clean result" in outcome.summary


def test_calibration_is_not_required_of_a_score():
    models = {"a": {"pd": "pd"}, "b": {"score": "x2", "higher_is": "riskier"}}
    assert not run(loans(), models=models).results.models[1].incomplete


def test_a_run_that_leaves_checks_out_is_incomplete():
    assert run(loans(), "discrimination.gini,calibration.ece").results.models[0].incomplete


def test_a_crash_loses_no_other_check_and_quotes_no_data(crashing):
    outcome = run(loans(), checks=[crashing], may_crash=True)
    assert (outcome.check("data.crashing").state, outcome.check("discrimination.gini").rating) == ("failed", "green")
    assert "KeyError" in outcome.check("data.crashing").reason
    assert "Jane Doe" not in outcome.results.model_dump_json()
    assert outcome.results.models[0].incomplete


def test_two_figures_cannot_share_a_key():
    @check("data.twice", say("Twice"))
    def twice(study):
        return [study.measure("figure", value, Unit.COUNT) for value in (1, 2)]

    assert run(loans(100), checks=[twice], may_crash=True).check("data.twice").state == "failed"
