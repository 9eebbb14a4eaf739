"""Folders of Parquet files, and the table formats that are built on them."""

import json
import shutil
import struct
import sys
import zlib
from datetime import date, datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from tests.loaders.support import contents, listed, load, refusal
from validator.governance.provenance import hash_input

LOANS = pa.table({"id": [1, 2, 3, 4], "y": [0, 1, 0, 1], "pd": [0.1, 0.2, 0.3, 0.4], "year": [2023, 2023, 2024, 2024]})


def pds(path):
    return listed(load(path, id="id").scores["m"].pd)


@pytest.fixture
def delta(tmp_path):
    """A table that was overwritten once. At first, no loan had defaulted."""
    folder = tmp_path / "lake" / "loans"
    write_deltalake(folder, LOANS.set_column(1, "y", [[0] * 4]), partition_by=["year"])
    write_deltalake(folder, LOANS, partition_by=["year"], mode="overwrite")
    return folder


def by_hand(folder, stored, features, *, configuration=None, physical=None, **add):
    """A Delta table of one file, written as the protocol describes: the library writes none with these features."""
    (folder / "_delta_log").mkdir(parents=True)
    pq.write_table(stored, folder / "part.parquet")
    kinds = {"id": "long", "y": "long", "pd": "double", "year": "long"}
    mapped = [
        {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": name}
        for number, name in enumerate(physical or (), 1)
    ]
    fields = [
        {"name": name, "type": kind, "nullable": True, "metadata": metadata}
        for (name, kind), metadata in zip(kinds.items(), mapped or [{}] * 4, strict=True)
    ]
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features, "writerFeatures": features}
    table = {"id": "0" * 32, "format": {"provider": "parquet", "options": {}}, "partitionColumns": []}
    table |= {"schemaString": json.dumps({"type": "struct", "fields": fields}), "configuration": configuration or {}}
    part = {"path": "part.parquet", "partitionValues": {}, "size": (folder / "part.parquet").stat().st_size}
    part |= {"modificationTime": 0, "dataChange": True, "stats": '{"numRecords": 4}'} | add
    actions = [{"protocol": protocol}, {"metaData": table}, {"add": part}]
    (folder / "_delta_log" / f"{0:020}.json").write_text("\n".join(map(json.dumps, actions)))
    return folder


def test_an_overwritten_delta_table_gives_its_live_rows(delta):
    assert listed(load(delta, id="id").outcome) == [0, 1, 0, 1]
    DeltaTable(delta).delete("id = 3")
    assert pds(delta) == [0.1, 0.2, 0.4]


def test_a_deletion_vector_deletes_its_rows(tmp_path):
    # One Roaring bitmap with one container, which holds row 1.
    bitmap = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, 1)
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "sizeInBytes": len(bitmap), "cardinality": 1}
    by_hand(tmp_path, LOANS, ["deletionVectors"], deletionVector=vector)
    file = tmp_path / "deletion_vector_00000000-0000-0000-0000-000000000000.bin"
    file.write_bytes(struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap)))
    assert pds(tmp_path) == [0.1, 0.3, 0.4]
    before = hash_input("data", tmp_path)
    file.write_bytes(b"")
    assert hash_input("data", tmp_path) != before


def test_mapped_columns_have_their_logical_names(tmp_path):
    physical, mapping = ["col-a", "col-b", "col-c", "col-d"], {"delta.columnMapping.mode": "name"}
    by_hand(tmp_path, LOANS.rename_columns(physical), ["columnMapping"], configuration=mapping, physical=physical)
    assert contents(load(tmp_path, id="id")) == contents(load(LOANS, id="id"))


def test_a_log_that_points_outside_its_folder_is_refused(tmp_path):
    pq.write_table(LOANS, tmp_path / "other.parquet")
    folder = by_hand(tmp_path / "clone", LOANS, [], path=(tmp_path / "other.parquet").as_uri())
    assert "files that are not in its folder" in refusal(folder)


def test_a_damaged_log_is_refused(delta):
    (delta / "_delta_log" / f"{1:020}.json").write_text('{"add": {"pa')
    assert "loans cannot be read as a Delta table" in refusal(delta)


def test_without_the_extra_a_delta_table_is_refused(delta, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    assert "credit-validator[delta]" in refusal(delta)


def test_no_folder_in_or_around_a_delta_table_is_read_as_parquet(delta):
    assert "Name the folder loans itself" in refusal(delta / "year=2024")
    assert "Name the folder loans itself" in refusal(delta.parent)


def test_the_hash_of_a_delta_table_covers_its_log_and_live_files_alone(delta, tmp_path):
    first = hash_input("data", delta).sha256
    live = DeltaTable(delta).file_uris()
    for part in delta.rglob("*.parquet"):
        if str(part) not in live:
            part.unlink()
    moved = shutil.copytree(delta, tmp_path / "moved here" / "loans")
    assert hash_input("data", moved).sha256 == first
    next(moved.rglob("*.parquet")).write_bytes(b"")
    assert hash_input("data", moved).sha256 != first
    with (delta / "_delta_log" / f"{1:020}.json").open("a") as log:
        log.write("\n")
    assert hash_input("data", delta).sha256 != first


def spark_folder(folder, markers):
    for name, text in {"data/part-0-tid-7-a.parquet": None, **markers}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(LOANS, folder / name) if text is None else (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    ("markers", "message"),
    [
        ({"metadata/00001-a.metadata.json": "{}", "metadata/snap-1-0-a.avro": ""}, "an Iceberg table"),
        ({"data/ducklake-a.parquet": None}, "a DuckLake table"),
        ({".hoodie/hoodie.properties": ""}, "a Hudi table"),
        ({"data/_temporary/0/task/part-1.parquet": None}, "did not finish"),
        ({"data/_started_7": ""}, "did not finish"),
        ({"data/_committed_8": '{"added": [], "removed": ["part-0-tid-7-a.parquet"]}'}, "was overwritten"),
    ],
)
@pytest.mark.parametrize("named", [".", "data"])
def test_a_folder_that_may_hold_stale_rows_is_refused(tmp_path, markers, message, named):
    assert message in refusal(spark_folder(tmp_path, markers) / named)


def test_a_finished_spark_job_is_read(tmp_path):
    commit = '{"added": ["part-0-tid-7-a.parquet"], "removed": ["gone.parquet"]}'
    markers = {"data/_started_7": "", "data/_committed_7": commit, "data/_SUCCESS": "", "data/.part-0.crc": "x"}
    assert pds(spark_folder(tmp_path, markers)) == [0.1, 0.2, 0.3, 0.4]


def test_a_partition_that_is_a_label_keeps_its_leading_zeros(tmp_path):
    for branch in ("007", "7"):
        (tmp_path / f"branch={branch}").mkdir()
        pq.write_table(LOANS, tmp_path / f"branch={branch}" / "part.parquet")
    assert load(tmp_path, categorical="branch", exclusions={"closed": "branch = '007'"}).rows == 4


@pytest.mark.parametrize("keys", [{}, {"segments": "year"}])
def test_the_parts_may_hold_the_partitions_column_too(tmp_path, keys):
    pl.from_arrow(LOANS).write_parquet(tmp_path, partition_by="year")
    assert contents(load(tmp_path, id="id", **keys)) == contents(load(LOANS, id="id", **keys))


def test_a_folder_of_text_files_is_named(tmp_path):
    (tmp_path / "part-0.csv").write_text("y,pd\n0,0.1\n")
    assert "holds part-0.csv, but a folder is read as Parquet" in refusal(tmp_path)


@pytest.mark.parametrize("named", [".", "a.parquet"])
def test_sparks_time_stamps_reach_the_year_9999(tmp_path, named):
    table = LOANS.drop_columns("y").append_column("defaulted", [[datetime(9999, 12, 31), datetime(2024, 5, 1)] * 2])
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    derived = {"y": "defaulted <= date '2025-01-01'", "x": "year(defaulted)"}
    portfolio = load(tmp_path / named, id="id", derived=derived)
    assert (listed(portfolio.outcome), contents(portfolio)["features"]["x"]) == ([0, 1, 0, 1], [9999, 2024] * 2)


FEW = pd.DataFrame({"id": [1, 2], "y": [0, 1], "pd": 0.1})


def test_what_windows_leaves_in_a_folder_is_neither_read_nor_hashed(tmp_path):
    FEW.assign(year=[2023, 2024]).to_parquet(tmp_path, partition_cols=["year"])
    before = hash_input("data", tmp_path)
    (tmp_path / "desktop.ini").write_text("[.ShellClassInfo]")
    (tmp_path / "year=2023" / "Thumbs.db").write_text("pictures")
    assert contents(load(tmp_path, id="id"))["features"] == {"year": [2023, 2024]}
    assert hash_input("data", tmp_path) == before


@pytest.mark.parametrize("kinds", [("category", str), (str, "category")])
def test_a_column_may_be_a_category_in_only_some_parts(tmp_path, kinds):
    for part, kind in enumerate(kinds):
        pd.concat([FEW] * 10).assign(x="ab"[part]).astype({"x": kind}).to_parquet(tmp_path / f"{part}.parquet")
    assert sorted(contents(load(tmp_path))["features"]["x"]) == ["a"] * 20 + ["b"] * 20


@pytest.mark.parametrize("ending", ["parquet", "feather"])
def test_a_period_is_its_first_day(tmp_path, ending):
    path = tmp_path / f"a.{ending}"
    getattr(FEW.assign(d=pd.period_range("2023-12", periods=2, freq="M")), f"to_{ending}")(path)
    days = load(path, id="id", date="d").calendar.moment.astype("datetime64[D]")
    assert listed(days) == [date(2023, 12, 1), date(2024, 1, 1)]


def test_bytes_are_a_feature_only_if_they_are_text(tmp_path):
    FEW.assign(digest=[b"\xff", b"\xfe"], word=b"rent").to_parquet(path := tmp_path / "a.parquet")
    assert list(load(path, id="id").features) == ["word"]
    assert list(load(None, id="id", sample_files={"train": path, "oot": path}).features) == ["word"]


def test_a_zone_may_have_its_windows_name(tmp_path):
    def in_zone(zone):
        stamps = pa.array([datetime(2023, 12, 31, 23, 10)] * 2).cast(pa.timestamp("us", zone))
        pq.write_table(pa.table(FEW).append_column("d", stamps), tmp_path / "a.parquet")
        return tmp_path / "a.parquet"

    assert load(in_zone("W. Europe Standard Time"), date="d").calendar.labels == ("2024-01",)
    assert "unknown zone" in refusal(in_zone("Head Office Time"), date="d")


def as_int96(path, stamps, *, by_arrow=False):
    table = pa.table(FEW.assign(d=stamps))
    pq.write_table(table, path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=by_arrow)
    return path / "a.parquet"


@pytest.mark.parametrize("zone", ["Asia/Kolkata", "Asia/Tokyo", "Europe/Moscow"])
def test_sparks_midnights_do_not_land_a_month_early(tmp_path, zone):
    midnights = pd.to_datetime(["2024-02-01", "2024-03-01"]).tz_localize(zone)
    assert "ends a month in UTC" in refusal(as_int96(tmp_path, midnights), date="d")
    assert load(as_int96(tmp_path, midnights, by_arrow=True), date="d").calendar.labels == ("2024-02", "2024-03")


@pytest.mark.parametrize(
    ("times", "by_arrow"), [(("00:00", "00:00"), False), (("18:30", "21:07"), False), (("18:00", "18:00"), True)]
)
def test_other_int96_stamps_keep_their_day(tmp_path, times, by_arrow):
    stamps = pd.to_datetime([f"2024-01-31 {times[0]}", f"2024-02-29 {times[1]}"])
    assert load(as_int96(tmp_path, stamps, by_arrow=by_arrow), date="d").calendar.labels == ("2024-01", "2024-02")


def test_a_target_that_one_part_has_renamed_is_refused(tmp_path):
    FEW.to_parquet(tmp_path / "2023.parquet")
    FEW.assign(id=[3, 4]).rename(columns={"y": "flag"}).to_parquet(tmp_path / "2024.parquet")
    assert "2024.parquet lacks 'y', and has instead 'flag'" in refusal(tmp_path)
    assert "2024.parquet lacks 'y'" in refusal(tmp_path, target="bad", derived={"bad": "y > 0"})
    assert listed(load(tmp_path, id="id", derived={"y": "coalesce(y, flag)"}).outcome) == [0, 1, 0, 1]
    assert listed(load(tmp_path, id="id", ignore="flag").outcome) == [0, 1, None, None]


def test_a_later_part_may_gain_a_feature_or_have_no_outcomes_yet(tmp_path):
    FEW.to_parquet(tmp_path / "2022.parquet")
    FEW.assign(id=[3, 4], x=5).to_parquet(tmp_path / "2023.parquet")
    FEW.assign(id=[5, 6], x=7).drop(columns="y").to_parquet(tmp_path / "2024.parquet")
    found = contents(load(tmp_path, id="id"))
    assert (found["roles"]["outcome"], found["features"]["x"]) == ([0, 1, 0, 1, None, None], [None, None, 5, 5, 7, 7])
