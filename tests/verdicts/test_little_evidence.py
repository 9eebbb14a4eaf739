"""What is concluded from too few loans or defaults, and what the gate `--fail-on` makes of it."""

import numpy as np
import pytest

from tests.support import MONEY, TWO_MODELS, loans, run
from validator.cli import main

GRADED = {"pd": "pd", "factors": ["x1", "x2"], "master_scale": {"A": 0.03, "B": 0.1, "C": 0.3, "D": 1}}


@pytest.fixture
def gate(tmp_path, capsys):
    def exit_code_and_errors(table, model, fail_on):
        table.to_csv(tmp_path / "loans.csv", index=False)
        spec = tmp_path / "spec.toml"
        spec.write_text(
            f'replicates = 200\n[data]\npath = "loans.csv"\ntarget = "y"\nsample = "sample"\n[models.m]\n{model}'
        )
        with pytest.raises(SystemExit) as stop:
            main(["run", str(spec), "-o", str(tmp_path / "out"), "--format", "json", "--fail-on", fail_on])
        return stop.value.code, " ".join(capsys.readouterr().err.split())

    return exit_code_and_errors


def test_a_sample_with_no_default_fails_the_gate(gate):
    table = loans()[["y", "pd", "sample"]]
    safe = table[(table["sample"] == "train") | (table.y == 0)].head(2500)
    code, errors = gate(safe[(safe["sample"] == "train") | (safe.index < 30)], 'pd = "pd"', "red")
    assert code == 1
    assert "the required check discrimination.gini is inconclusive" in errors


@pytest.mark.parametrize(("reads", "code"), [('["x1", "x2"]', 0), ('["x1", "days_late"]', 1)])
def test_a_red_finding_fails_the_gate_only_if_it_counts_against_a_model(gate, reads, code):
    table = loans(8000)[["y", "pd", "sample", "x1", "x2"]]
    assert gate(table.assign(days_late=90 * table.y), f'pd = "pd"\nfeatures = {reads}', "red")[0] == code


def test_an_incomplete_validation_names_the_check_and_what_it_lacks():
    table = loans(80, samples=None)
    outcome = run(table)
    assert f"but rests on {table.y.sum():.0f}." in outcome.summary
    assert "discrimination.gini" in outcome.results.models[0].unsettled
    assert "“Gini, AUC and KS” is inconclusive. It needs 20 defaults" in outcome.summary


def assert_nothing_is_concluded(outcome):
    champion = outcome.results.models[0]
    assert [finding.id for finding in outcome.findings(rating="red")] == []
    assert champion.incomplete
    assert champion.chapters["discrimination"] == "inconclusive"


def test_two_rows_are_inconclusive():
    outcome = run(loans(2, samples=None).assign(y=[0, 1], pd=[0.2, 0.25]), models={"m": GRADED}, **MONEY)
    assert_nothing_is_concluded(outcome)
    assert outcome.results.models[0].level == "none"


@pytest.mark.parametrize("seed", range(3))
def test_one_row_out_of_time_is_inconclusive(seed):
    table = loans(seed=seed).assign(date=np.datetime64("2024-01-01") + np.arange(4000) // 10)
    table.loc[3999, ["sample", "date"]] = "oot", np.datetime64("2025-06-01")
    assert_nothing_is_concluded(run(table, models={"m": GRADED}, data={"segments": ["region"]}, **MONEY))


@pytest.mark.parametrize("row", [0, 1], ids=["in training", "in the holdout"])
def test_one_enormous_weight_is_a_finding_and_leaves_the_rest_inconclusive(row):
    table = loans().assign(weight=1.0)
    table.loc[row, "weight"] = 1e12
    outcome = run(table, models=TWO_MODELS | {"old": GRADED}, data={"segments": ["region"]}, **MONEY)
    assert "weight" in outcome.finding_text()
    assert outcome.results.models[0].incomplete
    assert outcome.results.sign_off.verdict == "insufficient_evidence"


@pytest.mark.parametrize(("riskiest_default", "ratings"), [(False, ["red"]), (True, [])])
def test_a_ranking_that_runs_backwards_fails_on_a_dozen_defaults(riskiest_default, ratings):
    score = np.arange(600.0)
    defaulted = np.isin(score if riskiest_default else score[::-1], np.arange(480, 600, 10))
    model = {"score": "score", "higher_is": "riskier"}
    outcome = run({"y": defaulted * 1, "score": score}, "discrimination.gini", models={"m": model})
    assert [finding.rating for finding in outcome.findings()] == ratings
    assert ("runs the wrong way round" in outcome.summary) == bool(ratings)
    assert outcome.check("discrimination.gini").rating == (ratings or ["inconclusive"])[0]
