import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import validator
from tests.support import loans
from validator.cli.init import init
from validator.drafting import draft

DATA = Path(__file__).parents[2] / "shared" / "data"


def drafted(table, folder, **options):
    table.to_csv(folder / "loans.csv", index=False)
    found = draft(folder / "loans.csv", folder, **options)
    (folder / "spec.toml").write_text(found.text, encoding="utf-8")
    return found, tomllib.loads(found.text)


def book():
    table = loans(1500).rename(columns={"y": "Default flag", "id": "LoanId", "pd": "PD new", "sample": "part"})
    return table.assign(issue_date=pd.date_range("2022-01-01", periods=len(table)), client_id=table.LoanId // 2)


def test_the_draft_names_the_roles_and_runs_as_it_is(tmp_path):
    found, spec = drafted(book(), tmp_path)
    roles = {"target": "Default flag", "id": "LoanId", "borrower": "client_id", "date": "issue_date", "sample": "part"}
    assert spec["data"] == {"path": "loans.csv"} | roles
    assert spec["models"] == {"PD new": {"pd": "PD new"}, "pd_weak": {"pd": "pd_weak"}}
    assert (found.is_recipe, found.open_questions) == (False, 0)
    assert '# amount = "amount"' in found.text
    assert set(validator.validate(tmp_path / "spec.toml", only="discrimination.gini").metrics["sample"]) == {
        "train",
        "test",
    }


def test_it_guesses_neither_the_bad_label_nor_a_scores_direction(tmp_path):
    table = loans(1500)
    table = pd.DataFrame({"status": table.y.map({0: "good", 1: "bad"}), "bureau_score": (600 - 50 * table.x1).round()})
    found, spec = drafted(table, tmp_path)
    assert "bad" not in spec["data"]
    assert spec["models"] == {"bureau_score": {"score": "bureau_score"}}
    assert found.open_questions == 2
    with pytest.raises(validator.InputError, match=r"(?s)higher_is.*which of them mean a default"):
        validator.validate(tmp_path / "spec.toml")


def test_codes_and_stray_words_become_special_values(tmp_path):
    table = book()
    table["days"] = table.x1.mask(table.LoanId < 100, 365243)
    table["count"] = np.where(table.LoanId % 20, table.LoanId % 9, -9)
    table["bureau"] = table.x2.astype(object).mask(table.LoanId < 5, "no hit")
    assert drafted(table, tmp_path)[1]["data"]["special_values"] == {
        "days": [365243],
        "count": [-9],
        "bureau": ["no hit"],
    }


def test_a_leak_is_kept_for_the_validator_and_left_out_for_the_builder(tmp_path):
    table = book().assign(written_off=lambda t: t["Default flag"] * t.amount)
    found, spec = drafted(table, tmp_path)
    assert "Suspected leaks: written_off" in found.text
    assert "ignore" not in spec["data"]
    found, spec = drafted(table.drop(columns=["PD new", "pd_weak"]), tmp_path)
    assert (found.is_recipe, spec["data"]["ignore"]) == (True, ["written_off"])


def test_odd_names_and_labels_stay_text(tmp_path):
    name = 'pd "x"\n[rule]\\ я'
    table = book().drop(columns="pd_weak").rename(columns={"PD new": name})
    table["Default flag"] = table["Default flag"].map({0: "ok", 1: "lost\nseed = 5"})
    spec = drafted(table, tmp_path)[1]
    assert set(spec) == {"data", "models"}
    assert "seed" not in spec["data"]
    assert spec["models"] == {name: {"pd": name}}


def test_an_unclear_target_is_asked_for(tmp_path):
    table = book().rename(columns={"Default flag": "flag"})
    with pytest.raises(validator.InputError, match=r"--target.*'flag'"):
        drafted(table, tmp_path)
    assert drafted(table, tmp_path, target="FLAG")[1]["data"]["target"] == "flag"


def test_an_existing_spec_is_never_overwritten(tmp_path):
    book().to_parquet(tmp_path / "loans.parquet")
    init(tmp_path / "loans.parquet", tmp_path / "specs" / "first.toml")
    before = (tmp_path / "specs" / "first.toml").read_text(encoding="utf-8")
    assert tomllib.loads(before)["data"]["path"] == "../loans.parquet"
    with pytest.raises(validator.InputError, match="exists already"):
        init(tmp_path / "loans.parquet", tmp_path / "specs" / "first.toml")


@pytest.mark.skipif(not DATA.is_dir(), reason="the public credit files are not beside the checkout")
@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("german.data", {"target": "column_21"}),
        ("hmeq.sas7bdat", {"target": "BAD"}),
        ("lending_club_raw.csv", {"target": "loan_status", "id": "id", "date": "issue_d"}),
        ("mortgage_panel.csv.gz", {"target": "default_time", "borrower": "id", "period": "time"}),
        ("taiwan_cards.csv", {"target": "default payment next month", "id": "ID"}),
        ("weighted_accepts.csv", {"target": "GB", "weight": "_freq_"}),
    ],
)
def test_public_files(file, expected, tmp_path):
    assert expected.items() <= tomllib.loads(draft(DATA / file, tmp_path).text)["data"].items()
