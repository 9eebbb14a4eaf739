"""The manual's examples, on small synthetic files. The hand-over and own checks are run in `governance/`."""

import re
import runpy
import shlex
import tomllib
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import typer

import validator
from tests.support import loans
from validator.builders.recipe import read_recipe
from validator.cli import app, main
from validator.errors import Problems
from validator.governance.branding import read_brand
from validator.governance.review import read_review
from validator.policy import read_policy
from validator.settings import parse_section
from validator.spec import Spec

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
QUICKLY = ["--format", "json", "--only", "discrimination.gini,calibration.ece"]


def blocks(page, *languages):
    fenced = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"))
    return [text for language, text in fenced if language in languages]


def every(*languages):
    found = [(page, at, text) for page in PAGES for at, text in enumerate(blocks(page, *languages), 1)]
    return [pytest.param(text, id=f"{page.stem}-{at}") for page, at, text in found]


def commands(text):
    lines = text.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("validator ")]


def example(page, language, at=0):
    return blocks(ROOT / "docs" / page, language)[at]


def exit_code(arguments):
    with pytest.raises(SystemExit) as stop:
        main([*arguments, *(QUICKLY if arguments[0] == "run" else ())])
    return stop.value.code


def run_python(text, **names):
    exec(text, names)
    return names


@pytest.fixture
def table(tmp_path, monkeypatch):
    """The columns that the manual speaks of."""
    monkeypatch.chdir(tmp_path)
    made = loans(1500).rename(columns={"id": "loan_id", "y": "default", "term_months": "term"})
    made = made.assign(
        pd_current=made.pop("pd"),
        pd_new=made.pop("pd_weak"),
        bureau_points=(600 - 40 * made.x2).round(),
        age=(38 - 8 * made.pop("x1")).round(),
        income=(3000 - 500 * made.pop("x2")).round(),
        issued=np.datetime64("2023-01-01") + np.arange(len(made)) // 3,
    )
    made.to_csv("loans.csv", index=False)
    made.to_parquet("loans.parquet")
    return made


@pytest.mark.parametrize("text", every("toml"))
def test_each_toml_example_fits_its_schema(text, tmp_path):
    raw, problems, path = tomllib.loads(text), Problems(), tmp_path / "review.toml"
    path.write_text(text, encoding="utf-8")
    if "fingerprint" in raw:
        read_review(tmp_path)
    elif raw.keys() & {"limits", "evidence"}:
        read_policy(path, problems)
    elif "logo" in raw:
        from PIL import Image

        Image.new("RGB", (4, 4)).save(tmp_path / raw["logo"])
        (tmp_path / raw["templates"]).mkdir()
        read_brand(path)
    elif "statements" in raw:
        read_recipe({"data": {"target": "y", "borrower": "firm"}, "models": {"m": {"kind": "modular"}}} | raw)
    elif any("kind" in model for model in raw.get("models", {}).values()):
        read_recipe(path)
    else:  # A part of a spec is given the keys that it leaves out.
        whole = {"models": {"m": {"pd": "pd"}}} | raw | {"data": {"target": "y"} | raw.get("data", {})}
        parse_section(Spec, whole, "the example", problems)
    problems.raise_if_any()


@pytest.mark.parametrize("text", every("sh", "bash", "console", ""))
def test_each_command_has_the_options_shown(text):
    known = typer.main.get_command(app).commands
    for name, *arguments in commands(text):
        assert known[name].make_context(name, arguments).params


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_python_compiles(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for text in blocks(page, "python"):
        compile(text, page.name, "exec")


def test_getting_started_runs_from_top_to_bottom(table):
    for name in ("cards", "mortgages"):
        Path(f"{name}.toml").write_text(example("getting-started.md", "toml"))
    for text in blocks(ROOT / "docs" / "getting-started.md", "sh"):
        for arguments in commands(text):
            assert exit_code(arguments) == 0, arguments
    assert Path("inventory/index.html").is_file()
    assert validator.validate("cards.toml", only="comparison.profit").metrics.metric.eq("profit_difference").any()
    run_python(example("getting-started.md", "python"))
    assert Path("review-2026/evidence.xlsx").is_file()


def test_the_whole_spec_runs_and_its_results_read_as_shown(table):
    Path("validation.toml").write_text(example("spec.md", "toml"))
    assert exit_code(["run", "validation.toml", "-o", "out"]) == 0
    names = run_python("import json, pandas\n" + example("formats.md", "python"), Path=Path)
    assert set(names["metrics"].model) == {"current", "bureau"}


def test_the_recipe_builds_runs_and_scores(table):
    Path("recipe.toml").write_text(example("build.md", "toml"))
    raw = table[["default", "pd_current", "age", "income"]]
    raw.to_csv("loans.csv", index=False)
    raw[["age", "income"]].head(7).to_csv("new_loans.csv", index=False)
    assert [exit_code(arguments) for arguments in commands(example("build.md", "sh"))] == [0, 0, 0]
    names = run_python(example("build.md", "python"), validator=validator, table=raw, new_table=raw.head(7))
    assert pd.read_csv("scores.csv").pd_benchmark.tolist() == pytest.approx(names["built"].scored.pd_benchmark[:7])


def test_the_models_page_in_python(table):
    frame = table[["age", "income"]]
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    lightgbm.train(settings, lightgbm.Dataset(frame, table.default), 3).save_model("model.txt")
    names = run_python(example("models.md", "python"), frame=frame, typical=frame.head(50), path=Path("age.csv"))
    assert names["load_model"]("age.csv").factors == (names["age"],)
    Path("card.csv").write_text(example("models.md", "csv"))
    assert names["load_model"]("card.csv").points(pd.DataFrame({"age": [20], "housing": ["own"]})).tolist() == [496]


def test_the_catalogue_of_checks_is_current():
    catalogue = runpy.run_path(str(ROOT / "docs" / "catalogue.py"))
    assert catalogue["PAGE"].read_text(encoding="utf-8") == catalogue["page"](), "Run: python docs/catalogue.py"
