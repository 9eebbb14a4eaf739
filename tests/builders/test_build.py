import json
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest
import tomlkit

import validator
from tests.builders.support import QUICK, built, loans, recipe
from validator import InputError
from validator.cli import main
from validator.models import load_model

MODULAR = {"kind": "modular"}


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Every kind beside a champion's column, from a file with decimal commas and a word among numbers."""
    place = tmp_path_factory.mktemp("build")
    table = loans(2500).assign(current=lambda t: 1 / (1 + np.exp(1.5 + t.income)))
    table["age"] = table.age.map(lambda age: f"{age + 0.125:.3f}".replace(".", ",")).where(table.id % 40 > 0, "no file")
    table.to_csv(place / "loans.csv", sep=";", decimal=",", index=False)
    data = {"path": "loans.csv", "special_values": {"age": ["no file"]}, "derived": {"burden": "debt - income"}}
    models = {"current": {"pd": "current"}} | QUICK
    models |= {"small": {"kind": "scorecard", "features": ["age", "housing"]}, "stack": {"kind": "stack"}}
    (place / "recipe.toml").write_text(tomlkit.dumps(recipe(models, data, rule={"kind": "cutoff", "pd": 0.3})))
    assert command("build", place / "recipe.toml", "-o", place / "out", "--jobs", 1) == 0
    return place / "out"


def test_run_takes_the_spec_as_it_is_and_every_file_reproduces_its_scores(folder):
    dossier = validator.validate(folder / "validation.toml", only="implementation,development,discrimination.gini")
    assert [check.id for check in dossier.results.checks if check.state == "failed"] == []
    assert not dossier.findings.check.str.startswith("implementation").any()
    spec = tomllib.loads((folder / "validation.toml").read_text())
    assert (next(iter(spec["models"].items())), spec["rule"]["pd"]) == (("current", {"pd": "current"}), 0.3)
    assert "current" not in spec["data"]["features"]
    for name in QUICK:
        recorded = json.loads((folder / f"{name}.development.json").read_text())["gini"]["test"]
        (recomputed,) = dossier.metrics.query("metric == 'gini' and sample == 'test' and model == @name").value
        assert recomputed == pytest.approx(recorded)


def test_new_loans_with_no_outcome_score_alike_from_the_command_line(folder, tmp_path):
    new = pd.read_csv(folder.parent / "loans.csv", sep=";", dtype=str).drop(columns=["bad", "sample", "current"])
    new.iloc[:, ::-1].to_csv(tmp_path / "new.csv", sep=";", index=False)
    arguments = "score", folder, tmp_path / "new.csv", "-o", tmp_path / "scores.csv", "--explain"
    assert command(*arguments) == 0
    scores, expected = pd.read_csv(tmp_path / "scores.csv"), pd.read_parquet(folder / "scored.parquet")
    for name in (*QUICK, "stack"):
        assert scores[f"pd_{name}"].to_numpy() == pytest.approx(expected[f"pd_{name}"])
    assert scores.filter(like="points_scorecard").sum(axis=1).to_numpy() == pytest.approx(expected.score_scorecard)
    assert (command(*arguments), command(*arguments, "--force")) == (2, 0)


def test_a_model_that_was_edited_since_the_build_is_named(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    with (copy / "stack.stack.json").open("a") as model:
        model.write("\n")
    with pytest.warns(UserWarning, match=r"stack\.json has changed since it was built"):
        validator.score(copy, folder.parent / "loans.csv")


def test_one_file_scores_unseen_labels_and_gaps(folder):
    new = pd.DataFrame({"housing": ["boat", None], "age": [np.nan, 200]})
    with pytest.warns(UserWarning, match="does not know: 'boat'"):
        assert validator.score(folder / "small.scorecard.csv", new).pd_small.between(0.01, 0.9).all()


def test_a_column_that_new_data_lacks_is_named(folder):
    with pytest.raises(InputError, match="no column 'debt'"):
        validator.score(folder, loans(20).drop(columns="debt"))


def test_kept_text_is_no_formula_in_a_csv(folder, tmp_path):
    loans(2).assign(note=["=1+1", "-5"]).to_parquet(tmp_path / "new.parquet")
    assert command("score", folder, tmp_path / "new.parquet", "-o", tmp_path / "s.csv", "--keep", "note") == 0
    assert pd.read_csv(tmp_path / "s.csv").note.tolist() == ["'=1+1", "-5"]


def test_a_stack_notices_a_changed_or_distant_member(folder, tmp_path):
    for name in ("stack.stack.json", "scorecard.scorecard.csv", "small.scorecard.csv"):
        (tmp_path / name).write_bytes((folder / name).read_bytes() + b"\n")
    with pytest.raises(InputError, match="is not the file that it was built with"):
        load_model(tmp_path / "stack.stack.json")
    (tmp_path / "far.json").write_text((folder / "stack.stack.json").read_text().replace('"file": "', '"file": "../'))
    with pytest.raises(InputError, match=r"members\.0\.file"):
        load_model(tmp_path / "far.json")


def test_out_of_fold_scores_name_no_file_to_reconcile(tmp_path):
    spec = built(loans(1500), MODULAR, {"sample": None, "features": ["income", "debt"]}, split={"kind": "folds"})
    keys = tomllib.loads(spec.write(tmp_path).read_text())["models"]["m"]
    assert keys.keys() == {"pd", "features", "development"}
    assert keys["features"] == ["income", "debt"]
    assert len(validator.score(tmp_path, loans(10))) == 10


def test_a_rebuild_replaces_its_own_files_and_keeps_anybody_elses(tmp_path):
    spec = built(loans(1000), MODULAR).write(tmp_path)
    edited = spec.read_text() + "\n# mine\n"
    spec.write_text(edited)
    with pytest.warns(UserWarning, match="is kept as"):
        built(loans(1100), MODULAR).write(tmp_path)
    assert [path.read_text() for path in tmp_path.glob("*superseded*")] == [edited]
    assert len(pd.read_parquet(tmp_path / "scored.parquet")) == 1100


def test_a_rebuild_keeps_an_edited_manifest(tmp_path):
    build = built(loans(1000), MODULAR)
    manifest = build.write(tmp_path).with_name("build.json")
    manifest.write_bytes(edited := manifest.read_bytes().replace(b'"data": {', b'"data": {"decimal": ",",'))
    with pytest.warns(UserWarning, match="is kept as"):
        build.write(tmp_path)
    assert [path.read_bytes() for path in tmp_path.glob("*superseded*")] == [edited]


def test_the_input_is_never_overwritten(tmp_path):
    loans(1000).to_parquet(tmp_path / "scored.parquet")
    with pytest.raises(InputError, match="is an input"):
        built(tmp_path / "scored.parquet", MODULAR).write(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["scored.parquet"]


def test_by_default_no_model_sees_the_outcomes_kin_or_a_protected_attribute():
    table = loans().rename(columns={"bad": "status"})
    derived = {"bad": "status = 1", "echo": "status * 2", "decade": "age // 10"}
    result = built(table, QUICK["lightgbm"], {"derived": derived}, fairness={"attributes": ["age"]})
    assert result.models["m"].names == ["income", "debt", "housing", "noise"]


def test_excluded_rows_and_sample_files_reach_the_dossier(tmp_path):
    table = loans(1500)
    for name, part in table.groupby("sample"):
        part.drop(columns="sample").to_csv(tmp_path / f"{name}.csv", index=False)
    files = {name: tmp_path / f"{name}.csv" for name in ("train", "validation", "test")}
    result = built(None, MODULAR, {"sample": None, "sample_files": files, "exclusions": {"early": "id < 500"}})
    assert result.scored.pd_m.isna().equals(result.scored.id.astype(int) < 500)
    metrics = validator.validate(result.write(tmp_path / "out"), only="data.samples").metrics
    assert metrics.query("metric == 'rows'").value.tolist() == [600, 200, 200]


@pytest.mark.parametrize(
    ("models", "rest", "message"),
    [
        ({"m": {"kind": "lightgmb"}}, {}, "Did you mean 'lightgbm'"),
        (
            {"m": {"kind": "scorecard", "stepwise": {"max_vf": 3}}},
            {},
            "'models.m.stepwise.max_vf'. Did you mean 'max_vif'",
        ),
        ({"m": {"kind": "modular", "exclude": ["incme"]}}, {}, r"\(models.m.exclude\). Did you mean 'income'"),
        ({"m": {"kind": "modular", "features": ["bad"]}}, {}, "cannot predict itself"),
        ({"m": {"kind": "lightgbm", "monotone": {"housing": "safer"}}}, {}, "not a numeric feature"),
        ({"m": {"kind": "scorecard", "binning": {"min_bins": 9}}}, {}, "min_bins is above max_bins"),
        ({"m": {"pd": "noise"}}, {}, "nothing to build"),
        ({"../m": MODULAR}, {}, "also names files"),
        ({"Aux": MODULAR}, {}, "Windows keeps it"),
        ({"m": MODULAR | {"applies_to": "bad"}}, {}, "member of a stack"),
        ({"m": {"kind": "stack", "members": ["m", "x"]}}, {}, "'x' is no scorecard"),
        ({"m": MODULAR}, {"split": {"kind": "folds"}}, "nothing to divide"),
        ({"m": MODULAR}, {"statements": {"identities": ["a+b"]}}, "should read like"),
        ({"m": MODULAR}, {"statements": {"year": "id"}}, "statements.default_date and data.borrower"),
        ({"m": MODULAR}, {"rule": {"kind": "expected_profit"}}, r"needs \[economics\]"),
    ],
)
def test_a_faulty_recipe_is_refused_with_its_key(models, rest, message):
    with pytest.raises(InputError, match=message):
        validator.build(recipe(models, **rest), loans(300))


def test_a_column_that_could_be_people_is_no_candidate():
    table = loans(1200).assign(wer=lambda t: "zq" + (t.id // 12).astype(str) + "x")
    table["bad"] = np.where(table.id // 12 % 5 == 0, 1, table.bad)
    assert "wer" not in built(table, QUICK["lightgbm"]).records["m"].model_dump_json().split('"')
