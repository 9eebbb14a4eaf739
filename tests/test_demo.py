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


def planted_fault_behind(finding):
    if finding.model == "Scorecard" and finding.check.startswith(("calibration.", "segments.")):
        return "the scorecard misses the rise in overdrafts"
    if finding.items == ["overdraft_days"] and finding.check.startswith(("data.", "stability.")):
        return "a source starts late"
    return {
        ("factors.regression", "Scorecard", "age"): "age is insignificant",
        ("factors.overlap", None, "age"): "the bins of age overlap",
        ("discrimination.fall", "Boosting", None): "the challenger is overfitted",
    }.get((finding.check, finding.model, finding.item), f"not planted: {finding.id}")


def test_the_findings_are_the_planted_faults_and_no_others(dossier):
    assert set(map(planted_fault_behind, dossier.results.findings)) == {
        "the scorecard misses the rise in overdrafts",
        "a source starts late",
        "age is insignificant",
        "the bins of age overlap",
        "the challenger is overfitted",
    }


def test_the_demo_ends_in_a_promotion_with_conditions(dossier):
    assert dossier.results.sign_off.verdict == "promote_with_conditions"
    assert [model.level for model in dossier.results.models] == ["minor", "minor"]


def test_the_challenger_sees_the_overdrafts_and_so_earns_more(dossier):
    assert dossier.metrics.query("metric == 'profit_difference'")["low"].item() > 0
