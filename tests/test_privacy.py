"""No id, name or e-mail address from the input reaches any output under default settings."""

import base64
import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from pypdf import PdfReader

from tests.support import loans
from validator import render
from validator.cli import main
from validator.models import Bin, Factor, Interval, Scorecard, write_scorecard

ROWS = 1200
# Every secret holds "zq", or is a number that starts 7391; the number may be printed with separators.
SECRET = re.compile(r"zq[a-z]+\d|(?<![\w.,])7,?391,?\d{3},?\d{3}(?!\w)", re.IGNORECASE)
SPEC = """
replicates = 100
[data]
path = "loans.csv"
target = "y"
sample = "sample"
date = "issued"
amount = "amount"
term_months = "term_months"
{roles}
[economics]
interest_rate = 0.2
lgd = 0.6
[rule]
kind = "approval_rate"
rate = 0.7
{models}
"""
ROLES = """
id = "id"
borrower = "customer"
segments = ["region", "officer"]
rules = { mail = "contains(email, '.org')" }
exclusions = { small = "amount < 1100" }
"""
MODEL_FILES = """
[models.trees]
file = "trees.txt"
pd = "pd"
[models.card]
file = "card.csv"
"""


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Personal columns, and the faults that tempt a check to quote them: shared ids, copies and rare labels."""
    monkeypatch.chdir(tmp_path)
    number, random = pd.Series(range(ROWS)), np.random.default_rng(0)
    table = loans(ROWS).assign(
        id="ZQloan" + number.astype(str),
        customer=7_391_000_000 + number // 2,
        passport=7_391_500_000 + random.permutation(ROWS),
        name="Ada Zqname" + (number // 3).astype(str),
        email="zqmail" + number.astype(str) + "@example.org",
        officer=("Zqofficer" + (number // 4).astype(str)).where(number < 300, "head office"),
        issued=pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 180, ROWS), "D"),
    )
    table.loc[:3, "region"] = "Zqvillage1"
    table.loc[500, "email"] = "zqbroken500"
    table = pd.concat([table, table.head(40).assign(sample="test")], ignore_index=True)
    table.to_csv("loans.csv", index=False)
    return table


def texts(name, content):
    """All that a reader, or a program, can get out of a file."""
    if name.endswith(".pdf"):
        pdf = PdfReader(io.BytesIO(content))
        yield name, f"{pdf.metadata} {pdf.outline} " + " ".join(page.extract_text() for page in pdf.pages)
        for inner, (attached, *_) in pdf.attachments.items():
            yield from texts(f"{name}/{inner}", attached)
    elif zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for inner in archive.namelist():
                if inner.endswith((".xml", ".rels", ".svg", ".json")):
                    yield from texts(f"{name}/{inner}", archive.read(inner))
    else:
        embedded = re.compile(r"data:([\w/+.-]+)[^,]*;base64,([\w+/=]+)")
        yield name, embedded.sub("", content.decode())
        for kind, data in embedded.findall(content.decode()):
            if not kind.startswith(("font", "image/png")):
                yield from texts(f"{name}/{kind}", base64.b64decode(data))


def secrets_in(paths, capsys):
    found = [part for path in paths for part in texts(path.name, path.read_bytes())]
    found.append(("terminal", "".join(capsys.readouterr())))
    return {name: secrets[:3] for name, text in found if (secrets := SECRET.findall(text))}


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(arguments))
    assert not stop.value.code


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_the_search_finds_every_kind_of_secret(table):
    personal = table.loc[0, ["id", "customer", "passport", "name", "email", "officer", "region"]]
    assert all(SECRET.search(str(value)) for value in [*personal, f"{personal['passport']:,}"])


def test_no_format_holds_a_secret_though_the_models_read_personal_columns(table, tmp_path, capsys):
    inputs = table[["x1", "x2", "region", "officer"]].astype({"region": "category", "officer": "category"})
    trees = LGBMClassifier(n_estimators=10, min_data_per_group=2, cat_smooth=1, n_jobs=1, verbose=-1)
    trees.fit(inputs, table["y"]).booster_.save_model("trees.txt")
    halves = (Bin(interval=Interval(-np.inf, 0), woe=0.6), Bin(interval=Interval(0, np.inf), woe=-0.6))
    officers = (Bin(labels=("head office",), woe=0.1), Bin(other=True, woe=-0.3))
    write_scorecard(Scorecard([Factor("x1", halves, -1), Factor("officer", officers, -1)], -2), tmp_path / "card.csv")
    (tmp_path / "spec.toml").write_text(SPEC.format(roles=ROLES, models=MODEL_FILES))
    command("run", "spec.toml", "--format", ",".join(render.FORMATS))
    written = files_in(tmp_path / "dossier")
    assert {path.suffix[1:] for path in written} >= set(render.FORMATS)
    assert secrets_in(written, capsys) == {}


def test_personal_columns_with_no_declared_role_stay_secret(table, tmp_path, capsys):
    command("run", "loans.csv", "--target", "y", "--pd", "pd", "--format", "json")
    assert secrets_in(files_in(tmp_path / "dossier"), capsys) == {}


@pytest.mark.parametrize(
    ("role", "personal"), [('borrower = "customer"', "name"), ('id = "id"', "name"), ("", "email")]
)
def test_a_year_of_monthly_rows_does_not_make_a_person_a_category(table, tmp_path, capsys, role, personal):
    undeclared = [name for name in ("id", "name", "email", "officer", "region") if name not in f"{role} {personal}"]
    pd.concat([table.head(150).drop(columns=undeclared)] * 12).to_csv("loans.csv", index=False)
    (tmp_path / "spec.toml").write_text(SPEC.format(roles=role, models='[models.m]\npd = "pd"'))
    command("run", "spec.toml", "--format", "json")
    assert secrets_in(files_in(tmp_path / "dossier"), capsys) == {}


def test_a_drafted_spec_holds_no_secret(table, tmp_path, capsys):
    command("init", "loans.csv", "--target", "y", "-o", "draft.toml")
    assert secrets_in([tmp_path / "draft.toml"], capsys) == {}
