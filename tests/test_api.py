import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import validator
from validator import render
from validator.checks import REGISTRY

SPEC = {"title": "Loans <b>2024</b>", "data": {"target": "bad"}, "models": {"current": {"pd": "pd"}}}


def honest_loans(rows=6000):
    """Defaults are drawn from the PD itself, so the model has no fault."""
    rng = np.random.default_rng(0)
    pds = 1 / (1 + np.exp(-rng.normal(-2, 1.2, rows)))
    return pd.DataFrame({"bad": rng.binomial(1, pds), "pd": pds})


@pytest.fixture(scope="module")
def dossier():
    return validator.validate(SPEC, honest_loans())


def test_importing_the_package_loads_no_library():
    code = "import sys, validator; print(*{'numpy', 'pandas', 'pydantic', 'validator.api'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_an_unknown_attribute_is_an_attribute_error():
    assert not hasattr(validator, "validat")


def test_metrics_are_a_table_with_the_documented_columns(dossier):
    loans, metrics = honest_loans(), dossier.metrics
    assert list(metrics) == ["check", "metric", "model", "sample", "item", "value", "low", "high", "rating"]
    auc = metrics.query("metric == 'auc' and model == 'current' and sample == 'all'").squeeze()
    assert auc["value"] == pytest.approx(roc_auc_score(loans["bad"], loans["pd"]))
    assert auc["low"] < auc["value"] < auc["high"]


def test_findings_are_readable_and_keep_their_columns_when_there_are_none(dossier):
    too_low = honest_loans().assign(pd=lambda loans: loans["pd"] / 3)
    findings = validator.validate(SPEC, too_low, only="calibration").findings
    assert dossier.findings.empty
    assert list(dossier.findings) == list(findings)
    assert list(findings)[:5] == ["id", "check", "model", "item", "rating"]
    assert findings.loc[0, ["model", "rating"]].tolist() == ["current", "red"]
    for text in findings.loc[0, ["title", "observation", "criterion", "action"]]:
        assert " " in text
        assert "{" not in text


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, lambda loans: loans[::-1]])
def test_any_kind_of_table_gives_the_same_figures(dossier, convert):
    other = validator.validate(validator.Spec.model_validate(SPEC), convert(honest_loans()), jobs=1)
    pd.testing.assert_frame_equal(other.metrics, dossier.metrics, check_exact=True)


def test_only_leaves_the_other_checks_listed_as_not_run():
    checks = validator.validate(SPEC, honest_loans(), only=["calibration"]).results.checks
    assert [check.id for check in checks] == [check.id for check in REGISTRY]
    assert {check.chapter for check in checks if check.state == "ran"} == {"calibration"}


def test_a_check_cannot_take_the_id_of_another():
    with pytest.raises(validator.InputError, match=f"Two checks have the id '{REGISTRY[0].id}'"):
        validator.validate(SPEC, honest_loans(), checks=[REGISTRY[0]])


def test_progress_reaches_the_end_of_each_step():
    calls = []
    validator.validate(SPEC, honest_loans(), progress=lambda *call: calls.append(call))
    assert calls
    assert {label for label, done, total in calls if done == total} == {label for label, _, _ in calls}


def test_problems_with_the_spec_and_the_data_come_together():
    with pytest.raises(validator.InputError, match=r"(?s)2 problems.*'sede'.*'pd'"):
        validator.validate({**SPEC, "sede": 1}, honest_loans().drop(columns="pd"))


def test_problems_with_the_arguments_come_together():
    with pytest.raises(validator.InputError, match=r"(?s)2 problems.*jobs.*'calibraton'"):
        validator.validate(SPEC, honest_loans(), only="calibraton", jobs=0)


def test_write_returns_the_paths_and_always_writes_the_results(dossier, tmp_path):
    paths = dossier.write(str(tmp_path / "new" / "folder"), formats="html")
    assert sorted(path.name for path in paths) == ["dossier.html", "manifest.json", "results.json", "review.toml"]
    assert json.loads((tmp_path / "new/folder/results.json").read_bytes())["format"] == 2


def test_write_refuses_an_unknown_format_and_writes_nothing(dossier, tmp_path):
    with pytest.raises(validator.InputError, match="Did you mean 'html'"):
        dossier.write(tmp_path, formats=["htm"])
    assert not list(tmp_path.iterdir())


def test_a_skipped_format_is_a_warning(dossier, tmp_path, monkeypatch):
    documents = render.documents
    monkeypatch.setattr(render, "documents", lambda *args: (documents(*args)[0], ["No PDF."]))
    with pytest.warns(UserWarning, match="No PDF"):
        dossier.write(tmp_path, formats=[])


def test_it_shows_itself_briefly_in_a_prompt_and_safely_in_a_notebook(dossier):
    assert repr(dossier) == "<Dossier 'Loans <b>2024</b>': 0 red and 0 amber findings>"
    assert "Loans &lt;b&gt;2024&lt;/b&gt;" in dossier._repr_html_()
