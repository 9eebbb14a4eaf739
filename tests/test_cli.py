import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from tests.test_api import honest_loans
from validator import render
from validator.api import validation
from validator.checks import REGISTRY
from validator.cli import main

COLUMNS = "loans.csv --target bad --pd pd"
SPEC = '[data]\npath = "loans.csv"\ntarget = "bad"\n[models.current]\npd = "pd"\n'


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def loans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = honest_loans()
    table.to_csv("loans.csv", index=False)
    Path("spec.toml").write_text(SPEC)
    return table


@pytest.fixture
def cli(loans, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def invoke(line, *more):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *more])
        return Outcome(stop.value.code, *capsys.readouterr())

    return invoke


def results():
    return json.loads(Path("dossier/results.json").read_bytes())


def metric(name, model):
    (value,) = [row["value"] for row in results()["metrics"] if (row["metric"], row["model"]) == (name, model)]
    return value


def never_called(*args, **kwargs):
    pytest.fail("The long work started.")


def test_help_loads_none_of_the_heavy_libraries():
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "validator", "--help"], capture_output=True)
    assert run.returncode == 0
    assert b"demo" in run.stdout
    assert not re.findall(rb"\| +(numpy|pandas|pydantic|rich|scipy)$", run.stderr, re.MULTILINE)


def test_version(cli):
    assert re.fullmatch(r"validator \d+\.\d+\.\d+\n", cli("--version").out)


def test_a_target_and_one_pd_give_the_files_and_a_summary(cli):
    code, out, err = cli(f"run {COLUMNS} --fail-on amber")
    assert (code, err) == (0, "")
    assert "No deficiencies found" in out
    assert "Not run" in out
    paths = [Path(line.strip()) for line in out.splitlines()[-5:]]
    assert sorted(paths) == sorted(Path("dossier").iterdir())
    assert {path.name for path in paths} == {
        "dossier.html",
        "dossier.pdf",
        "results.json",
        "review.toml",
        "manifest.json",
    }


def test_a_spec_finds_its_data_from_any_folder(cli, monkeypatch):
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert cli("run ../spec.toml --format json --only data,discrimination --jobs 1").code == 0
    assert not list(Path("dossier").glob("dossier.*"))
    ran = {check["id"].partition(".")[0] for check in results()["checks"] if check["state"] == "ran"}
    assert ran == {"data", "discrimination"}


def test_options_give_labels_directions_and_the_champion(cli, loans):
    status = np.where(loans["bad"], "Charged off", "Paid")
    loans.assign(status=status, points=-loans["pd"], risk=100 * loans["pd"]).to_csv("loans.csv", index=False)
    scores = "--score points --higher-is safer --score risk --higher-is riskier --champion points"
    assert cli(f"run loans.csv --target status --pd pd {scores} --format json --bad", "Charged off").code == 0
    assert [model["name"] for model in results()["models"]] == ["points", "pd", "risk"]
    assert metric("defaults", None) == loans["bad"].sum()
    assert metric("gini", "points") == metric("gini", "risk") == metric("gini", "pd") > 0


def test_a_numeric_bad_label_is_matched(cli, loans):
    loans.assign(bad=loans["bad"] + 1).to_csv("loans.csv", index=False)
    assert cli(f"run {COLUMNS} --bad 2 --format json --only data").code == 0
    assert metric("defaults", None) == loans["bad"].sum()


@pytest.mark.parametrize(
    ("scale", "option", "expected"),
    [
        (0.3, "", 0),
        (0.3, "--fail-on red", 1),
        (0.3, "--fail-on amber", 1),
        (0.8, "--fail-on red", 0),
        (0.8, "--fail-on AMBER", 1),
    ],
)
def test_ratings_change_the_exit_code_only_when_asked(cli, loans, scale, option, expected):
    loans.assign(pd=loans["pd"] * scale).to_csv("loans.csv", index=False)
    code, out, err = cli(f"run {COLUMNS} --format json {option}")
    assert code == expected
    assert ("--fail-on" in err) == bool(expected)
    assert "Findings" in out


def test_a_required_check_that_did_not_run_fails_the_gate(cli):
    code, _, err = cli(f"run {COLUMNS} --format json --only data --fail-on red")
    assert code == 1
    assert "the required check discrimination.gini did not run" in err


def test_a_crash_gives_3_before_1_and_the_dossier_is_still_written(cli, monkeypatch):
    def crash(study):
        raise ZeroDivisionError("[red]planted")

    def planted(checks):
        return [replace(check, function=crash) if check.id == "discrimination.gini" else check for check in checks]

    review = validation.INITIAL_VALIDATION
    chapters = [replace(chapter, checks=planted(chapter.checks)) for chapter in review.chapters]
    monkeypatch.setattr(validation, "INITIAL_VALIDATION", replace(review, chapters=chapters))
    code, _, err = cli(f"run {COLUMNS} --format html --fail-on red")
    assert code == 3
    assert "Crashed: discrimination.gini" in err
    assert {check["state"] for check in results()["checks"]} == {"ran", "not_run", "failed"}
    assert Path("dossier/dossier.html").exists()


def test_a_skipped_pdf_is_a_warning_and_no_failure(cli, monkeypatch):
    documents = render.documents
    monkeypatch.setattr(render, "documents", lambda *args: (documents(*args)[0], ["No PDF."]))
    code, _, err = cli(f"run {COLUMNS} --format json")
    assert (code, err) == (0, "Warning: No PDF.\n")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("loans.csv --target bad --pd pdd", ["--pd", "'pdd'", "Did you mean 'pd'"]),
        ("loans.csv --target bad --pd impossible", ["'impossible'", "1.5"]),
        ("loans.csv --target status --pd pd", ["'status'", "--bad LABEL", "go in a spec"]),
        ("loans.csv --target bad --score pd", ["--higher-is safer"]),
        ("loans.csv --target bad --score pd --higher-is up", ["'up'"]),
        (f"{COLUMNS} --higher-is safer", ["belongs with --score"]),
        (f"{COLUMNS} --score pd --higher-is safer --higher-is safer", ["given twice", "once for each"]),
        (f"{COLUMNS} --champion pdd", ["Did you mean 'pd'"]),
        ("loans.csv", ["--target COL --pd COL"]),
        ("loans.csv --bad 1", ["2 problems", "--target", "--pd"]),
        ("empty.csv --target bad --pd pd", ["empty.csv"]),
        ("absent.csv --target bad --pd pd", ["absent.csv: there is no such file.\n"]),
        ("absent.toml", ["absent.toml"]),
        ("spec.toml --target bad --id id", ["Leave out --target, --id"]),
        ("faulty.toml", ["4 problems", "Did you mean 'title'", "no direction", "'issued'", "1.5"]),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_last_dossier(cli, loans, line, said):
    loans = loans.assign(impossible=loans["pd"].mask(loans.index == 7, 1.5), status=np.where(loans["bad"], "B", "G"))
    loans.to_csv("loans.csv", index=False)
    Path("empty.csv").touch()
    faulty = SPEC.replace('pd = "pd"', 'pd = "impossible"').replace("[data]", 'titel = "x"\n[data]\ndate = "issued"')
    Path("faulty.toml").write_text(f'{faulty}[models.bureau]\nscore = "pd"\n')
    Path("dossier").mkdir()
    Path("dossier/results.json").write_text("earlier")

    code, out, err = cli(f"run {line}")
    assert (code, out, err.count("Error: ")) == (2, "", 1)
    assert [words for words in said if words not in err] == []
    assert [path.read_text() for path in Path("dossier").iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--format html,pfd", "Did you mean 'pdf'"),
        ("--only stabilty", "Did you mean 'stability'"),
        ("--only ,", "is empty"),
        ("--language xx", "The languages are: en"),
        ("--brand absent.toml", "absent.toml"),
        ("--checks absent.py", "no such Python file"),
        ("--jobs 0", "--jobs"),
        ("--fail-on green", "--fail-on"),
        ("-o loans.csv", "not a folder"),
        ("-o loans.csv/dossier", "not a folder"),
    ],
)
def test_a_bad_option_is_refused_before_the_long_work(cli, monkeypatch, option, said):
    monkeypatch.setattr(validation, "load_portfolio", never_called)
    code, _, err = cli(f"run spec.toml {option}")
    assert code == 2
    assert said in err
    assert not Path("dossier").exists()


def test_ctrl_c_is_quiet(cli, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(validation, "load_portfolio", interrupt)
    assert cli("run spec.toml") == (130, "", "")


def test_users_text_is_neither_markup_nor_a_terminal_command(cli, loans):
    name = "[/red] :smile: \x1b[2J"
    loans.rename(columns={"pd": name}).to_parquet("loans.parquet")
    summary = cli("run loans.parquet --target bad --format json -o [bold] --pd", name).out
    refusal = cli("run loans.csv --target bad --pd", name).err
    assert "[bold]" in summary
    for text in (summary, refusal):
        assert "[/red] :smile: " in text
        assert "\x1b" not in text


def test_checks_lists_all_or_a_chapter(cli):
    assert re.findall(r"^\w+\.\w+", cli("checks").out, re.MULTILINE) == [check.id for check in REGISTRY]
    assert set(re.findall(r"^(\w+)\.\w+", cli("checks stability").out, re.MULTILINE)) == {"stability"}


@pytest.mark.parametrize("check", REGISTRY, ids=lambda check: check.id)
def test_each_check_prints_its_method_and_limits(cli, check):
    code, out, _ = cli(f"checks {check.id}")
    method, limits = out.split("Default limits")
    assert code == 0
    assert len(method.split()) > 50
    assert all(name in limits for name in check.limits)


def test_an_unknown_check_suggests_the_nearest(cli):
    code, _, err = cli("checks discrimination.gin")
    assert code == 2
    assert "Did you mean 'discrimination.gini'" in err


def test_the_demo_does_not_overwrite_a_spec_that_is_not_its_own(cli):
    Path("validation.toml").write_text(SPEC)
    code, _, err = cli("demo -o .")
    assert code == 2
    assert "validation.toml exists already, and is not overwritten" in err
    assert Path("validation.toml").read_text() == SPEC


def test_an_unforeseen_error_cannot_pass_for_a_verdict(cli, monkeypatch):
    monkeypatch.setattr(validation, "read_policy", lambda *_: 1 / 0)
    code, _, err = cli("run spec.toml --fail-on red")
    assert code == 4
    assert "ZeroDivisionError" in err


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ('pd = "pd"', 'kind = "scorecard"', "Give it to `validator build`"),
        ("loans.csv", r"C:\Users\loans.csv", "Write a Windows path with /"),
        ("loans.csv", "x" * 5000, "x" * 50),
    ],
    ids=["recipe", "backslashes", "long name"],
)
def test_a_newcomers_slip_gets_its_advice(cli, old, new, advice):
    Path("spec.toml").write_text(SPEC.replace(old, new))
    code, _, err = cli("run spec.toml")
    assert code == 2
    assert advice in err


def test_in_python_a_path_stands_in_for_the_data_and_the_spec_comes_first(loans):
    loans.head(500).to_csv("few.csv", index=False)
    metrics = validation.validate("spec.toml", "few.csv", only="data.samples").metrics
    assert metrics.query("metric == 'rows'").value.tolist() == [500]
    with pytest.raises(ValueError, match="The spec comes first"):
        validation.validate(loans, "spec.toml")


def test_run_takes_the_options_on_how_a_file_is_read(cli, loans):
    loans.assign(day="01/02/2024").to_csv("loans.txt", sep="\t", index=False, encoding="utf-16")
    line = "run loans.txt --target bad --pd pd --date day --only discrimination --format json"
    assert "Set --encoding" in cli(line).err
    assert "Set --date-format" in cli(line, "--encoding", "utf-16").err
    assert cli(line, "--encoding", "utf-16", "--date-format", "%d/%m/%Y").code == 0
    assert "Leave out --sheet" in cli("run spec.toml --sheet Loans").err


@pytest.mark.parametrize("index_label", [None, False], ids=["pandas", "R"])
def test_init_finds_a_header_that_has_no_name_for_the_row_labels(cli, loans, index_label):
    loans.to_csv("indexed.csv", index_label=index_label)
    assert cli("init indexed.csv").code == 0
    assert 'target = "bad"' in Path("validation.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "line",
    [
        "score card.csv parts -o parts/a.parquet --force",
        "score card.csv parts -o parts/new/scores.csv",
        "run parts --target bad --pd pd -o parts",
        "run parts.toml -o parts/dossier",
        "run spec.toml parts.toml -o parts/inventory",
        "init parts -o parts/validation.toml",
    ],
)
def test_nothing_is_written_into_a_folder_that_is_read_as_a_table(cli, loans, line):
    Path("parts").mkdir()
    loans.to_parquet(part := Path("parts/a.parquet"))
    Path("parts.toml").write_text(SPEC.replace("loans.csv", "parts"))
    before = part.read_bytes()
    code, _, err = cli(line)
    assert (code, "into parts, which is an input" in err) == (2, True)
    assert (list(Path("parts").iterdir()), part.read_bytes()) == ([part], before)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no such name.")
def test_a_name_that_is_not_utf8_is_recorded_for_a_spec_and_refused_for_data(cli, loans):
    def command(*arguments):
        done = subprocess.run([sys.executable, "-m", "validator", *arguments], capture_output=True)
        return done.returncode, b"Rename" in done.stderr

    Path("spec.toml").rename("pr\udceat.toml")
    assert command("run", "pr\udceat.toml", "--only", "data.samples", "--format", "html") == (0, False)
    assert results()["provenance"]["spec_file"]["name"] == "pr\N{REPLACEMENT CHARACTER}t.toml"
    Path("loans.csv").rename("pr\udceat.csv")
    assert command("run", "pr\udceat.csv", "--target", "bad", "--pd", "pd") == (2, True)


@pytest.mark.parametrize(
    ("line", "expected"),
    [("checks", 0), ("--help", 0), ("run spec.toml --only data.samples --format json", 0), ("run absent.toml", 2)],
)
def test_a_closed_pipe_changes_no_exit_code(loans, line, expected):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "validator", *line.split()], stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == expected
