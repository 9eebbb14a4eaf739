"""Work follows the number of columns. It is counted here, and timed in `benchmarks`."""

import sys
from itertools import count
from unittest.mock import patch

import lightgbm
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import validator
from tests.support import loans, run
from validator import errors
from validator.drafting import draft
from validator.errors import InputError
from validator.loaders.limits import LIMITS
from validator.models import from_object
from validator.models.kinds.estimator import Estimator
from validator.workers import Workers

WRITERS = {"loans.parquet": pd.DataFrame.to_parquet, "loans.csv": lambda table, path: table.to_csv(path, index=False)}


def names(width):
    return [f"f{at:05}" for at in range(width)]


def wide(width, rows=200, alike=False):
    """Loans with this many features of noise. Features that are `alike` each take the same work."""
    noise = np.random.default_rng(1).normal(size=(rows, 1 if alike else width))
    features = pd.DataFrame(np.broadcast_to(noise, (rows, width)), columns=names(width))
    return pd.concat([loans(rows)[["y", "pd", "sample"]], features], axis=1)


def spec(path=None, **data):
    data |= {"target": "y", "sample": "sample"} | ({"path": str(path)} if path else {})
    return {"replicates": 200, "data": data, "models": {"m": {"pd": "pd"}}}


def calls_in(work):
    """How many functions, of Python or of C, the package calls on this thread. A library's own vary with its caches."""
    calls = count()

    def note(frame, event, _):
        caller = {"call": frame.f_back, "c_call": frame}.get(event)
        if caller and caller.f_globals.get("__name__", "").startswith("validator."):
            next(calls)

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return next(calls)


@pytest.mark.parametrize("command", ["run", "init"])
def test_each_further_feature_takes_no_more_calls_than_the_last(command, tmp_path, monkeypatch):
    monkeypatch.setattr(Workers, "map", lambda self, task, items, label: [*map(task, items)])

    def calls(width):
        wide(width, alike=True).to_parquet(path := tmp_path / "loans.parquet")
        if command == "init":
            return calls_in(lambda: draft(path, tmp_path))
        listed = spec(path, features=names(width), known_at_decision=names(width))
        return calls_in(lambda: validator.validate(listed))

    _, few, more, most = map(calls, [90, 30, 60, 90])  # The first pays for imports and caches.
    assert most - more == pytest.approx(more - few, rel=0.002)


def test_a_parquet_file_gets_one_reader_for_all_its_columns(tmp_path):
    wide(30).to_parquet(tmp_path / "loans.parquet")
    with patch.object(pq, "ParquetFile", wraps=pq.ParquetFile) as readers:
        validator.validate(spec(tmp_path / "loans.parquet"), only="data.quality,stability.features", jobs=1)
    assert readers.call_count == 1


def test_of_many_missing_columns_only_the_first_are_looked_for_among_all_names():
    absent = [f"old_{name}" for name in names(100)]
    with (
        patch.object(errors, "get_close_matches", wraps=errors.get_close_matches) as searches,
        pytest.raises(InputError) as refusal,
    ):
        validator.validate(spec(features=absent), wide(100))
    assert searches.call_count == 20
    assert "Did you mean 'f00000'?" in refusal.value.problems[0]
    assert refusal.value.problems[20].startswith("the table also lacks or repeats 'old_f00020', 'old_f00021'")
    assert refusal.value.problems[20].endswith("and 75 more.")


@pytest.mark.parametrize("file", [*WRITERS, None])
def test_one_column_past_the_limit_is_refused(file, tmp_path):
    table = wide(LIMITS["columns"] - 2, rows=4)
    if file:
        WRITERS[file](table, tmp_path / file)
    with pytest.raises(InputError, match="10,001 columns is over the limit of 10,000"):
        validator.validate(spec(file and tmp_path / file), None if file else table)


def fitted(model, table, width):
    return {"fitted": model.fit(table[names(width)], table.y)}


def test_a_wide_model_scores_no_more_loans_for_more_features_and_the_dossier_says_what_was_varied():
    def explained(width):
        table = wide(width, rows=120)
        table["f00207"] += 3 * table.y
        model = fitted(make_pipeline(StandardScaler(), LogisticRegression()), table, width)
        with patch.object(Estimator, "_raw_inputs", autospec=True, side_effect=Estimator._raw_inputs) as scoring:
            outcome = run(table, "explainability.importance,explainability.cases", models={"m": model})
        return outcome, sum(len(call.args[1]) for call in scoring.call_args_list)

    (outcome, scored), (_, scored_when_wider) = explained(210), explained(260)
    assert scored == scored_when_wider
    falls = {one.item: one.value for one in outcome.metrics("permutation_importance") if one.value is not None}
    assert (len(falls), max(falls, key=falls.get)) == (50, "f00207")
    assert "Of the 210 features of m, only the 50 with most SHAP" in outcome.text("explainability.importance")
    assert "LIME varies only each case's 50 strongest" in outcome.text("explainability.cases")
    assert outcome.value("lime_agreement", item="risky") >= 4


def test_a_wide_logit_is_shuffled_whole_but_not_refitted_beside_a_narrow_one():
    table = wide(201)
    models = {"wide": fitted(LogisticRegression(), table, 201), "narrow": fitted(LogisticRegression(), table, 3)}
    outcome = run(table, "factors.regression,explainability.importance", models=models)
    assert sum(one.value is not None for one in outcome.metrics("permutation_importance", model="wide")) == 201
    assert {one.model for one in outcome.metrics("correlation")} == {"narrow"}
    reason = "Not refitted: wide. A regression is refitted up to 200 factors."
    assert reason in outcome.text("factors.regression")
    assert run(table, "factors.regression", models={"wide": models["wide"]}).reason("factors.regression") == reason


def test_a_wide_model_that_can_only_be_called_is_scored_but_not_explained():
    table, checks = wide(501), "discrimination.gini,explainability.importance"
    models = {"wide": fitted(GaussianNB(), table, 501), "narrow": fitted(LogisticRegression(), table, 3)}
    reason = "Not explained: wide. Without exact SHAP values, a model is explained up to 500 features."
    both, alone = run(table, checks, models=models), run(table, checks, models={"wide": models["wide"]})
    assert reason in both.text("explainability.importance")
    assert {one.model for one in both.metrics("shap_importance")} == {"narrow"}
    assert alone.reason("explainability.importance") == reason
    assert alone.metrics("gini", model="wide")


def test_a_booster_s_lists_of_labels_are_compared_with_each_column_all_at_once():
    def calls(width):
        table = pd.DataFrame({name: [f"{name} low", f"{name} high"] * 50 for name in names(width)}, dtype="category")
        booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(table, [0, 1] * 50), 1)
        return calls_in(lambda: from_object(booster).confirm(lambda at: table.iloc[:, at]))

    _, few, more, most = map(calls, [60, 20, 40, 60])
    assert most - more == pytest.approx(more - few, rel=0.01)
