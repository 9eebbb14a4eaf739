import gzip
import lzma
import pickle
import shutil
import sqlite3
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pyreadstat
import pytest
from deltalake import write_deltalake

from tests.loaders.support import contents, listed, load, refusal, shown
from validator.loaders.formats import delimited
from validator.loaders.limits import LIMITS

ROLES = {"id": "id", "borrower": "client", "date": "issued", "sample": "sample", "segments": ["band"]}


@pytest.fixture(scope="module")
def loans():
    random, rows = np.random.default_rng(1), 120
    return pd.DataFrame(
        {
            "id": random.permutation(rows) * 7,
            "client": random.integers(0, 60, rows),
            "issued": [date(2023, 1, 1) + timedelta(int(day)) for day in random.integers(0, 300, rows)],
            "sample": random.choice(["train", "oot"], rows),
            "band": random.choice([2, 10], rows),
            "income": np.where(random.random(rows) < 0.2, np.nan, random.integers(1, 10**7, rows) / 100),
            "job": random.choice(["clerk", "café, bar"], rows),
            "owner": random.random(rows) < 0.5,
            "opened": [date(2020, 1, 1) + timedelta(int(day)) for day in random.integers(0, 300, rows)],
            "pd": random.integers(1, 9, rows) / 16,
            "y": random.integers(0, 2, rows),
        }
    )


def zipped(text):
    def write(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("loans.csv", text)

    return write


def untidy(frame):
    text = frame.rename(columns=lambda name: f" {name.upper()} ").to_csv(sep=";", decimal=",", index=False)
    header, *rows = text.splitlines()
    return "\r\n".join(["\ufeffLoan book", "", header, *rows[:5], "", " ", ";" * 10, *rows[5:], ""]).encode()


WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "a.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False, na_rep="NA"),
    "a.csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.to_csv().encode())),
    "a.csv.xz": lambda frame, path: path.write_bytes(lzma.compress(frame.to_csv().encode())),
    "a.csv.bz2": lambda frame, path: frame.to_csv(path),
    "a.csv.zst": lambda frame, path: path.write_bytes(pa.compress(frame.to_csv().encode(), "zstd", asbytes=True)),
    "a.zip": lambda frame, path: zipped(frame.to_csv())(path),
    "untidy.csv": lambda frame, path: path.write_bytes(untidy(frame)),
    "a.parquet": lambda frame, path: frame.sample(frac=1, random_state=0).to_parquet(path, row_group_size=25),
    "folder": lambda frame, path: (frame.to_parquet(path, partition_cols=["sample"]), (path / "_SUCCESS").touch()),
    "a.feather": lambda frame, path: pyarrow.feather.write_feather(frame.sample(frac=1, random_state=0), path),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "a.ndjson.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "a.dta": lambda frame, path: pyreadstat.write_dta(frame, path),
    "a.sav": lambda frame, path: pyreadstat.write_sav(frame, path),
    "a.zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "a.xpt": lambda frame, path: pyreadstat.write_xport(frame, path),
    "delta": lambda frame, path: write_deltalake(path, frame, partition_by=["sample"]),
    "r.txt": lambda frame, path: frame.rename(str).to_csv(path, sep=" ", index_label=False, na_rep="NA", quoting=2),
    "r.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index_label=False, na_rep="NA"),
    "a.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1, engine="xlsxwriter"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_portfolio(loans, tmp_path, name):
    WRITERS[name](loans, tmp_path / name)
    portfolio = load(tmp_path / name, **ROLES)
    assert contents(portfolio) == contents(load(loans, **ROLES))
    assert portfolio.source == name


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.iloc[::-1],
        lambda frame: frame.set_axis([0] * len(frame)),
        lambda frame: frame.set_index("id"),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype("category"),
        lambda frame: frame.astype(str),
        pa.Table.from_pandas,
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).with_columns(pl.col("job", "sample").cast(pl.Categorical)),
    ],
)
def test_every_table_in_memory_gives_the_same_portfolio(loans, change):
    assert contents(load(change(loans), **ROLES)) == contents(load(loans, **ROLES))


def test_values_stay_with_their_loans(loans):
    portfolio = load(loans, **ROLES)
    expected = loans.sort_values(["sample", "id"], ascending=[False, True])
    train = int((loans["sample"] == "train").sum())
    assert portfolio.samples == {"train": slice(0, train), "oot": slice(train, 120)}
    assert portfolio.features == ("income", "job", "owner")
    assert listed(portfolio.outcome) == listed(expected.y)
    assert shown(portfolio.read_feature("income")) == listed(expected.income)
    assert shown(portfolio.read_feature("job")) == expected.job.tolist()
    assert portfolio.segments["band"].labels == ("2", "10")
    assert portfolio.notes[0].values["names"] == ["opened"]


def test_order_without_ids_ignores_file_order_champion_and_scale(loans):
    frame = loans.drop(columns="id").assign(other=loans.band / 100, w=loans.client % 2 + 1)
    first = load(frame, {"models": {"a": {"pd": "pd"}, "b": {"pd": "other"}}}, weight="w")
    changed = frame.sample(frac=1, random_state=0).assign(pd=lambda one: one.pd**2, w=lambda one: one.w * 3.5)
    second = load(changed, {"models": {"b": {"pd": "other"}, "a": {"pd": "pd"}}}, weight="w")
    assert contents(first)["features"] == contents(second)["features"]


def test_threads_may_read_features(loans, tmp_path):
    loans.to_parquet(tmp_path / "a.parquet")
    portfolio = load(tmp_path / "a.parquet", id="id")
    with ThreadPoolExecutor(4) as pool:
        columns = list(pool.map(portfolio.read_feature, ["income"] * 20))
    assert all(shown(column) == listed(loans.sort_values("id").income) for column in columns)


def test_a_later_part_of_a_folder_may_add_a_column(tmp_path):
    pq.write_table(pa.table({"y": [0], "pd": [0.1], "t": [None]}), tmp_path / "0.parquet")
    pq.write_table(pa.table({"y": [1], "pd": [0.2], "t": ["7"], "x": [5]}), tmp_path / "1.parquet")
    assert contents(load(tmp_path))["features"] == {"t": [None, 7], "x": [None, 5]}


def test_column_names_need_not_be_strings():
    assert load(pd.DataFrame([[0, 0.1, 5]]), {"models": {"m": {"pd": "1"}}}, target="0").features == ("2",)


@pytest.fixture
def file(tmp_path):
    def write(content, name="loans.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "loans.csv is empty"),
        ("y,pd\n", "no rows"),
        ("Title\n\ny,pd\n0,0.1\n\n \n1,1.5\n", "loans.csv, row 7: 'pd' holds 1.5"),
        ("y,pd\n0,0.1\n1\n0,0.1\n1,0.2,9\n0,0.1\n", "rows 3 and 5: the number of cells is not 2"),
        ("y,pd,\n0,0.1,\n1,0.2,9\n", "row 3: there are values beyond"),
        ('y,pd,x\n0,0.1,a\n0,0.1,"b\n1,0.2,c\n1,0.2,d\n', "row 3: a quotation mark is not closed"),
        ("y,pd,PD \n0,0.1,0.2\n", "2 columns named 'pd'"),
        ("y;pd;x\n0;0;1.234\n1;1;2.500\n", "data.decimal"),
        ("y,pd,x\n0,0.1,é\n".encode("cp1252"), "data.encoding"),
        (("y,pd,x\n" + "0,0.1,a\n" * 9000 + "0,0.1,é\n").encode("cp1252"), "data.encoding"),
        ("y,pd\n0,0.1\n".encode("utf-16"), "data.encoding"),
        (("y,pd\n" + "0,0.1\n" * 9000 + "0,0.1,é\n").encode("cp1252"), "data.encoding"),
        ('y,pd\n0,0.1\n0,"0.1\n' + "0,0.1\n" * 1_200_000, "not closed"),
        ("1 0.1\n0 0.2\n", "data.column_names"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_damage_is_named(file, content, message):
    assert message in refusal(file(content))


@pytest.mark.parametrize(
    "name",
    [
        "a.parquet",
        "a.feather",
        "a.xlsx",
        "a.jsonl",
        "a.sas7bdat",
        "a.xpt",
        "a.dta",
        "a.sav",
        "a.csv.gz",
        "a.csv.xz",
        "a.zip",
    ],
)
def test_a_file_that_is_not_what_its_name_says(file, name):
    assert f"{name} cannot be read" in refusal(file("y,pd\n0,0.1\n", name))


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_declared_encoding(file, encoding):
    portfolio = load(file(("y,pd,x\n" + "0,0.1,Москва\n" * 10).encode(encoding)), encoding=encoding)
    assert portfolio.read_feature("x").labels == ("Москва",)


def test_the_rest_of_the_file_settles_the_decimal_mark(file):
    assert shown(load(file("y;pd;x\n0;0,1;1.234\n")).read_feature("x")) == [1234]
    assert shown(load(file('y,pd,x\n0,0.1,"1,234"\n')).read_feature("x")) == [1234]
    assert shown(load(file("y;pd;x\n0;0,1;1,234\n")).read_feature("x")) == [1.234]


def test_a_file_without_a_header(file):
    assert listed(load(file("1 0.1\n0 0.2\n"), column_names=["y", "pd"]).scores["m"].pd) == [0.2, 0.1]


def test_ids_0123_and_123_are_distinct(file):
    assert listed(load(file("id,y,pd\n0123,0,0.1\n123,1,0.1\n,1,0.2\n,1,0.3\n"), id="id").loan_id) == [2, 3, 0, 1]


def test_categories_na_and_none_stay_what_they_are(file):
    portfolio = load(file("y,pd,x\n" + "0,0.1,NA\n0,0.1,None\n0,0.1,\n" * 10))
    assert shown(portfolio.read_feature("x")) == ["NA"] * 10 + ["None"] * 10 + [None] * 10


def test_the_sheet_with_the_columns_is_chosen(tmp_path):
    path = tmp_path / "a.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        pd.DataFrame({"note": ["hello"]}).to_excel(book, sheet_name="About")
        pd.DataFrame({"y": [0], "pd": [0.1], "a": [1]}).to_excel(book, sheet_name="Old")
        pd.DataFrame({"y": [0, 1], "pd": [0.1, 0.2], "b": [1.234, "2,5"]}).to_excel(book, sheet_name="New")
    assert "'Old' and 'New'" in refusal(path)
    assert load(path, features=["a"]).rows == 1
    assert shown(load(path, sheet="new").read_feature("b")) == [1.234, 2.5]


def test_one_file_for_each_sample(file):
    files = {"oot": file("PD;Y;x;z\n0,3;1;1.000,5;1\n", "b.csv"), "train": file("y;pd;x\n0;0,1;1,234\n", "a.csv")}
    portfolio = load(None, sample_files=files)
    assert portfolio.samples == {"train": slice(0, 1), "oot": slice(1, 2)}
    assert contents(portfolio)["features"] == {"x": [1.234, 1000.5]}
    assert portfolio.notes[0].values["names"] == ["z"]
    file("y,pd\n0,0.1\n0,7\n", "a.csv")
    assert "a.csv, row 3" in refusal(None, sample_files=files)


def test_sample_files_may_differ_in_their_decimal_mark(file):
    train, oot = file('y,pd,x\n0,0.1,"$1,234"\n', "a.csv"), file("y;pd;x\n0;0,1;1,234 €\n0;0,2;1.234 €\n", "b.csv")
    assert shown(load(None, sample_files={"train": train, "oot": oot}).read_feature("x")) == [1234, 1.234, 1234]


def test_scores_in_a_second_file(file):
    loans = file("id,y\n1,0\n2,1\n3,1\n")

    def scores(rows):
        return {"id": "id", "score_file": file("ID,pd\n" + rows, "scores.csv")}

    portfolio = load(loans, **scores("3,0.3\n9,0.9\n1,0.1\n2,0.2\n"))
    assert listed(portfolio.scores["m"].pd) == [0.1, 0.2, 0.3]
    assert portfolio.notes[0].count == 1
    assert "loans.csv, row 3: 'id' has no match" in refusal(loans, **scores("3,0.3\n1,0.1\n"))
    assert listed(load(loans, unscored="exclude", **scores("3,0.3\n1,0.1\n")).outcome) == [0, 1]
    assert "scores.csv, rows 2 and 4: 'id' repeats" in refusal(loans, **scores("1,0.3\n2,0.1\n1,0.2\n"))
    assert "scores.csv, row 2: 'pd'" in refusal(loans, **scores("3,3\n1,0.1\n2,0.2\n"))
    assert "2 columns named 'pd'" in refusal(file("id,y,pd\n1,0,0.5\n"), **scores("1,0.1\n"))


@pytest.mark.parametrize("what", ["rows", "columns", "periods", "segment values", "models"])
def test_limits(monkeypatch, loans, what):
    monkeypatch.setitem(LIMITS, what, 0)
    assert f"{what} is over the limit" in refusal(loans, **ROLES)


def test_only_an_excluded_loan_may_be_absent_from_the_score_file(file):
    loans, keys = file("id,y,staff\n1,0,0\n2,1,1\n3,1,0\n"), {"id": "id", "exclusions": {"staff": "staff = 1"}}
    portfolio = load(loans, score_file=file("id,pd\n1,0.1\n3,0.3\n", "scores.csv"), **keys)
    assert listed(portfolio.scores["m"].pd) == [0.1, 0.3]
    assert "loans.csv, row 4: 'pd' has no score" in refusal(loans, score_file=file("id,pd\n1,0.1\n", "s.csv"), **keys)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice writes these files, and is not installed")
@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_workbooks_from_libreoffice(loans, tmp_path, ending):
    loans.to_excel(tmp_path / "a.xlsx", index=False, engine="xlsxwriter")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", ending, "a.xlsx"], cwd=tmp_path, check=True)
    assert contents(load(tmp_path / f"a.{ending}", **ROLES)) == contents(load(loans, **ROLES))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xls", "\ufeff\n<html><body><table><tr><td>y", "is a web page (HTML). Open it in Excel"),
        ("a.csv", "<!DOCTYPE html><title>Sign in</title>", "is a web page"),
        ("a.xls", '<?xml version="1.0"?><Workbook>', "is XML"),
        ("a.xls", "y\tpd\n0\t0.1\n", "If it is plain text, give it the ending .csv"),
        ("a.pkl", pickle.dumps({"y": [0]}), "is a pickle"),
        ("a.rds", gzip.compress(b"X\n", mtime=0), "R's own format"),
        ("a.xpt", "**COMPRESSED** **COMPRESSED**", "PROC CPORT"),
        ("a.json", '[{"y": 0, "pd": 0.1}]', "one object on each line"),
        ("a.json", '{"y": {"0": 0}, "pd": {"0": 0.1}}', "one object on each line"),
        ("a.jsonl", '{"y": 0, "pd": 0.1}\n{"y": 0, "pd": "NA"}', "changed from number to string"),
        ("a.jsonl", '{"y": 0, "pd": 0.1, "x": "é"}'.encode("cp1252"), "data.encoding"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_a_file_really_is_is_named(file, name, content, message):
    assert message in refusal(file(content, name))


@pytest.mark.parametrize(("connect", "kind"), [(duckdb.connect, "a DuckDB"), (sqlite3.connect, "an SQLite")])
def test_a_database_is_named(tmp_path, connect, kind):
    with closing(connect(str(tmp_path / "book.db"))) as database:
        database.execute("create table loans as select 0 as y, 0.1 as pd")
    assert f"book.db is {kind} database. Export" in refusal(tmp_path / "book.db")


@pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.xlsx", "a.dta", "a.sav", "a.xpt"])
def test_a_wrong_ending_is_corrected(loans, tmp_path, name):
    WRITERS[name](loans, tmp_path / name)
    assert f"Give it the ending {name[1:]}." in refusal((tmp_path / name).rename(tmp_path / "a.csv"))


def test_ids_are_not_taken_for_row_names_where_the_last_name_is_missing(file):
    assert "beyond the last named column" in refusal(file("id,y,pd\n1,0,0,0.5\n2,1,1,0.5\n3,1,1,0.5\n4,1,1,\n"))


def test_rows_may_end_in_a_delimiter_that_the_header_lacks(file):
    assert listed(load(file('"n","y","pd"\n"1",0,0.1,\n"2",1,0.2,\n')).scores["m"].pd) == [0.1, 0.2]


def test_a_time_stamp_in_json_keeps_the_date_on_its_own_clock(file):
    path = file('{"y": 0, "pd": 0.1, "d": "2024-03-31T23:30:00-05:00"}\n', "a.jsonl")
    assert load(path, date="d").calendar.labels == ("2024-03",)


def test_an_irregular_row_far_down_loses_and_repeats_no_other(file, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 256)
    rows = [f"{number},{number % 2},0.1,{number}" for number in range(1000)]
    portfolio = load(file("\n".join(["id,y,pd,x", *rows[:900], " ", *rows[900:]])), id="id")
    assert shown(portfolio.read_feature("x")) == list(range(1000))


def test_arrows_own_threads_never_run_python_code(file, monkeypatch):
    """One that does so while the process exits aborts it, with exit code 134."""
    threads, skip = set(), delimited._RowScanner._skip

    def watched(scanner, row):
        threads.add(threading.get_ident())
        return skip(scanner, row)

    monkeypatch.setattr(delimited._RowScanner, "_skip", watched)
    path = file("y,pd\n" + "0,0.1\n" * 2000 + "1")
    assert all("row 2002: the number of cells is not 2" in refusal(path) for _ in range(30))
    assert threads == {threading.get_ident()}
