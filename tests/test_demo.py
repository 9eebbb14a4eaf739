import pytest

import validator
from validator.demo import input_files


@pytest.fixture(scope="module")
def files():
    return input_files()


@pytest.fixture(scope="module")
def dossier(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return validator.validate(folder / "validation.toml")


def test_the_loans_and_scores_are_the_same_every_time(files):
    assert input_files() == files


def test_the_dossier_is_labelled_synthetic_and_no_check_crashes(dossier):
    assert dossier.results.synthetic
    assert [check.id for check in dossier.results.checks if check.state == "failed"] == []
    assert not any(model.incomplete for model in dossier.results.models)


def test_the_findings_are_the_planted_faults_and_no_others(dossier):
    found = {(finding.check.partition(".")[0], finding.model, *finding.items) for finding in dossier.results.findings}
    assert found == {
        ("calibration", "scorecard"),
        ("stability", None, "overdraft_days"),
        ("data", None, "overdraft_days"),
        ("factors", "scorecard", "age"),
        ("factors", None, "age"),
        ("discrimination", "boosting"),
    }


def test_the_challenger_sees_the_overdrafts_and_so_earns_more(dossier):
    assert dossier.metrics.query("metric == 'profit_difference'")["low"].item() > 0
