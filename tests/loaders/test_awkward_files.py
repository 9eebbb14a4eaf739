"""Synthetic files that were once misread, with figures that were worked out apart from this package."""

from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from sklearn.metrics import roc_auc_score

from tests.loaders.support import load, refusal

FAULTS = Path(__file__).parents[3] / "shared" / "faults"
pytestmark = pytest.mark.skipif(not FAULTS.is_dir(), reason="these files are not beside the repository")


def test_merged_cells():
    portfolio = load(FAULTS / "merged_cells.xlsx", target="default", segments="region")
    region, found = portfolio.segments["region"], {}
    for code, label in enumerate(region.labels):
        rows = region.codes == code
        found[label] = 2 * roc_auc_score(portfolio.outcome[rows], portfolio.scores["m"].pd[rows]) - 1
    assert found == pytest.approx({"east": 0.598254, "north": 0.574396, "south": 0.463278}, abs=1e-6)


def test_unsaved_formulas():
    message = refusal(FAULTS / "unsaved_formulas.xlsx", target="default")
    assert "rows 802-1201: 'default' holds formulas with no saved value" in message


def test_half_converted_dates():
    assert "swapped day and month" in refusal(FAULTS / "half_converted_dates.xlsx", target="default", date="issued")


def test_day_numbers_from_1904():
    labels = load(
        FAULTS / "day_numbers_1904.xlsx", target="default", date="issued", date_format="excel"
    ).calendar.labels
    assert (labels[0], labels[-1]) == ("2022-01", "2023-12")


@pytest.mark.parametrize("name", ["r_table.txt", "unicode_text.txt", "a.feather", "a.jsonl", "a.dta", "a.sav"])
def test_the_same_loans_in_each_format(tmp_path, name):
    frame = pd.read_csv(FAULTS / "r_table.txt", sep=" ").reset_index(drop=True)
    frame.to_feather(tmp_path / "a.feather")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    pyreadstat.write_dta(frame, tmp_path / "a.dta")
    pyreadstat.write_sav(frame, tmp_path / "a.sav")
    path = (FAULTS if name.endswith(".txt") else tmp_path) / name
    portfolio = load(path, target="default", encoding="utf-16" if "unicode" in name else "utf-8")
    assert portfolio.rows == 1200
    assert 2 * roc_auc_score(portfolio.outcome, portfolio.scores["m"].pd) - 1 == pytest.approx(0.546852, abs=1e-6)
