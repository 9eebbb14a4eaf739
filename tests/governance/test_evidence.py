import json
import shutil
from hashlib import sha256
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import validator
from tests.governance.project import ONLY, SPEC, files, flip, loans, page, results, write_project
from validator.governance.manifest import read_manifest

IN_MEMORY = {"replicates": 100, "data": {"target": "y"}, "models": {"current": {"pd": "pd"}}}


def digest(path):
    return sha256(Path(path).read_bytes()).hexdigest()


def hashes(dossier):
    return {one.key: one.sha256 for one in dossier.results.provenance.inputs}


def forge(dossier, change):
    """Changes the results and makes the manifest agree."""
    data = results(dossier)
    change(data)
    content = json.dumps(data).encode()
    (dossier / "results.json").write_bytes(content)
    (dossier / "manifest.json").write_bytes(read_manifest(dossier).with_files({"results.json": content}).encoded())


def test_the_appendix_and_the_manifest_hold_the_hashes(dossier, cli):
    cli("render dossier --format html")
    assert all(digest(name) in page(dossier, "manifest") for name in ("loans.csv", "spec.toml"))
    listed = json.loads((dossier / "manifest.json").read_bytes())["files"]
    assert listed == {name: digest(dossier / name) for name in ("dossier.html", "results.json", "review.toml")}


def test_the_place_of_the_inputs_is_neither_recorded_nor_in_the_fingerprint(dossier, tmp_path):
    write_project("far-away")
    Path("other.toml").write_text(SPEC.replace('"loans.csv"', f"'{tmp_path / 'far-away/loans.csv'}'"))
    again = validator.validate(tmp_path / "other.toml", only=ONLY)
    assert again.results.fingerprint == validator.load(dossier).results.fingerprint
    again.write("second", "html")
    assert not any(b"far-away" in content for content in files("second").values())


def test_every_kind_of_input_is_hashed_and_found_again(cli):
    table = loans().assign(id=range(6000), part=[1, 2] * 3000)
    for folder in ("a", "b", "moved"):
        Path(folder).mkdir()
    table[:3000].drop(columns="pd").to_parquet("a/loans", partition_cols=["part"])
    table[3000:].drop(columns="pd").to_parquet("b/loans", partition_cols=["part"])
    table[["id", "pd"]].to_csv("a/scores.csv", index=False)
    Path("bank.toml").write_text("[limits.ece]\nsource = 'Our standard'\n")
    data = {
        "target": "y",
        "id": "id",
        "score_file": "a/scores.csv",
        "sample_files": {"train": "a/loans", "test": "b/loans"},
    }
    made = validator.validate(IN_MEMORY | {"data": data, "policy": "bank.toml"}, only=ONLY)
    parts = sorted(Path("b/loans").rglob("*.parquet"))
    listing = "".join(f"{digest(part)}  {part.relative_to('b/loans').as_posix()}\n" for part in parts)
    assert hashes(made)["data.sample_files.test"] == sha256(listing.encode()).hexdigest()
    assert hashes(made)["data.score_file"] == digest("a/scores.csv")
    assert hashes(made)["policy"] == digest("bank.toml")
    made.write("dossier", [])
    Path("bank.toml").unlink()
    shutil.move("a", "moved/z"), shutil.move("b", "moved/y")
    assert validator.reproduce("dossier", "moved").differences == []


def test_a_table_in_memory_is_hashed_by_its_contents():
    table = loans()[:200].assign(name=["a", "bc", None, ""] * 50, gap=[1.5, None] * 100)
    arrow = pa.Table.from_pandas(table)
    same = [table, pl.from_pandas(table), pa.concat_tables([arrow[:7], arrow[7:]]), table.astype({"name": "category"})]
    others = [table.assign(name=["ab", "c", None, ""] * 50), table.assign(name=["a", "bc", "", None] * 50)]
    others += [table.rename(columns={"gap": "hole"}), table.assign(gap=[None, 1.5] * 100)]
    found = [hashes(validator.validate(IN_MEMORY, one, only="data.samples"))["data"] for one in same + others]
    assert len(set(found[: len(same)])) == 1
    assert len(set(found)) == 1 + len(others)


def test_loan_ids_in_the_spec_are_not_recorded(cli):
    table = loans().assign(id=[f"LOAN-{at}" for at in range(6000)])
    spec = IN_MEMORY | {"data": {"target": "y", "id": "id"}, "explain": {"cases": ["LOAN-77"]}}
    validator.validate(spec, table, only=ONLY).write("dossier", [])
    assert b"LOAN-77" not in files("dossier")["results.json"]
    with pytest.raises(validator.InputError, match=r"(?s)data=table.*explain\.cases"):
        validator.reproduce("dossier")
    assert validator.reproduce("dossier", data=table, spec=spec)


def test_reproduce_names_a_changed_input_and_each_figure_that_follows(dossier, cli):
    before = files(dossier)
    assert cli("reproduce dossier").code == 0
    table = pd.read_csv("loans.csv")
    table.assign(pd=table["pd"] * 2).to_csv("loans.csv", index=False)
    code, out, _ = cli("reproduce dossier")
    assert code == 1
    assert "input data.path: loans.csv" in out
    means = f"recorded {table['pd'].mean():.12g}, now {2 * table['pd'].mean():.12g}"
    assert f"mean_pd, model current, sample all, value: {means}" in out
    assert files(dossier) == before


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda data: data["metrics"][0].update(value=0.987), "recorded 0.987"),
        (lambda data: data["metrics"].pop(), "recorded absent"),
        (
            lambda data: data.update(findings=[]),
            "finding calibration.ece/defaults_over_pd/current: recorded absent, now 'red'",
        ),
        (lambda data: data["models"][0].update(level="none"), "level: recorded 'none', now 'major'"),
        (lambda data: next(one for one in data["checks"] if one["id"] == ONLY)["blocks"].pop(), "number of exhibits"),
    ],
)
def test_reproduce_sees_through_results_and_a_manifest_changed_together(dossier, cli, change, said):
    forge(dossier, change)
    code, out, _ = cli("reproduce dossier")
    assert (code, said in out) == (1, True)


def test_reproduce_says_which_input_it_cannot_find(dossier, cli):
    Path("loans.csv").unlink()
    code, _, err = cli("reproduce dossier")
    assert (code, "loans.csv (data.path)" in err, "--inputs" in err) == (2, True, True)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda folder: (folder / "review.toml").unlink(), "review.toml is missing"),
        (lambda folder: (folder / "manifest.json").unlink(), "manifest.json is missing"),
        (lambda folder: (folder / "dossier.pdf").write_text("x"), "dossier.pdf is not listed"),
        (lambda folder: flip(folder / "results.json", 0), "results.json has changed"),
    ],
)
def test_verify_names_what_is_wrong(dossier, cli, damage, said):
    assert "It is not signed" in cli("verify dossier").out
    damage(dossier)
    code, out, _ = cli("verify dossier")
    assert (code, said in out) == (1, True)


def test_a_change_to_any_byte_of_the_manifest_shows(dossier):
    path = dossier / "manifest.json"
    for at in range(path.stat().st_size):
        flip(path, at)
        with pytest.raises(validator.InputError, match="has changed"):
            read_manifest(dossier)
        flip(path, at)


def test_render_refuses_results_that_the_manifest_does_not_vouch_for(dossier, cli):
    (dossier / "results.json").write_text(json.dumps(results(dossier) | {"findings": []}))
    code, _, err = cli("render dossier --format html")
    assert (code, "results.json has changed" in err) == (2, True)


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff", b"[]", b"{}", b'{"format": 3}', b'{"format": 2}', b'{"format": 1}', b"[" * 100_000],
    ids=len,
)
def test_a_foreign_results_file_is_bad_input(dossier, cli, content):
    (dossier / "results.json").write_bytes(content)
    for line in ("render dossier", "reproduce dossier", "diff dossier dossier"):
        code, _, err = cli(line)
        assert (code, "results.json" in err) == (2, True)


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data["summary"].update(headline={"text": "{absent}"}),
        lambda data: data["findings"][0].update(part_of="nothing"),
        lambda data: data.update(title="\ud800"),
    ],
)
def test_results_that_contradict_themselves_are_bad_input(dossier, cli, change):
    forge(dossier, change)
    code, _, err = cli("render dossier --format html")
    assert (code, "is damaged" in err) == (2, True)


def test_a_foreign_manifest_is_set_aside_and_not_overwritten(dossier, cli):
    (dossier / "manifest.json").write_text("mine")
    assert cli(f"run spec.toml --only {ONLY} --format json").code == 0
    assert (dossier / "manifest.superseded-1.json").read_text() == "mine"
