"""`validator score` takes the keys that a model's file cannot show."""

import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.models.support import book


def test_the_command_asks_for_options_and_takes_them(tmp_path):
    table = book(500)
    inputs = table[["income", "grade"]].astype({"grade": pd.CategoricalDtype([1, 2, 3], ordered=True)})
    data = lightgbm.Dataset(inputs, table.y, init_score=np.full(len(table), -3))
    fitted = lightgbm.train({"objective": "binary", "verbosity": -1, "num_threads": 1}, data, 3)
    fitted.save_model(tmp_path / "m.txt")
    table.to_csv(tmp_path / "loans.csv", index=False)

    def score(*options):
        command = [sys.executable, "-m", "validator", "score", tmp_path / "m.txt", tmp_path / "loans.csv"]
        return subprocess.run([*command, "-o", tmp_path / "out.csv", *options], capture_output=True, text=True)

    assert "--category-columns" in score().stderr
    assert score("--category-columns", "grade", "--offset", "-3").returncode == 0
    expected = expit(fitted.predict(inputs, raw_score=True) - 3)
    assert pd.read_csv(tmp_path / "out.csv").pd_m.to_numpy() == pytest.approx(expected)
