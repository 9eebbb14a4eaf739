"""Marks and dashes in numbers, where a file's columns were not all written by one program."""

import pytest

from tests.loaders.support import feature, listed, load, refusal, shown

HUNDREDS = [f"{whole}.{tenths}00" for whole in range(1, 5) for tenths in range(10)]


@pytest.fixture
def file(tmp_path):
    def write(cells, pd="0.0547", delimiter=";", other="a"):
        rows = [["id", "y", "pd", "x", "z"], *([str(at), "0", pd, cell, other] for at, cell in enumerate(cells))]
        (tmp_path / "a.csv").write_text("\n".join(map(delimiter.join, rows)), encoding="utf-8")
        return tmp_path / "a.csv"

    return write


def read(path, **keys):
    return shown(load(path, id="id", **keys).read_feature("x"))


@pytest.mark.parametrize(
    "written", ["78.308,-", "78308,-", "78'308.-", "€ 78.308,-", "78.308,--", "78.308,– €", "78,308.—", "78.308,="]
)
def test_a_dash_for_no_cents_is_no_minus(written):
    assert feature([written]) == [78308]


def test_a_dash_after_a_digit_is_a_minus():
    assert feature(["123-", "1.234,50-", "-5,-", "(6,-)", "1.234"]) == [-123, -1234.5, -5, -6, 1234]


@pytest.mark.parametrize(
    ("cells", "delimiter", "numbers"),
    [
        (["21.900 €", "5.001 €"], ";", [21900, 5001]),
        (["21.900 €", "5.001 €"], ",", [21900, 5001]),
        (["21.900", "5.001"], ";", [21900, 5001]),
        (["1.900", "5.000"], ";", [1900, 5000]),
        (["850", "700", "1.900", "5.001"], ",", [850, 700, 1900, 5001]),
        (["500"] * 300 + ["21.900"], ";", [500] * 300 + [21900]),
        (HUNDREDS, "\t", list(range(1000, 5000, 100))),
    ],
)
def test_another_columns_point_does_not_make_fractions_of_thousands(file, cells, delimiter, numbers):
    path = file(cells, delimiter=delimiter)
    assert "decimals or thousands. Set data.decimal" in refusal(path)
    assert read(path, decimal=",") == numbers
    assert listed(load(path, decimal=",").scores["m"].pd)[0] == 0.0547


def test_nor_does_its_comma(file):
    path = file(["$21,900"], pd="0,05")
    assert "data.decimal" in refusal(path)
    assert read(path, decimal=".") == [21900]


@pytest.mark.parametrize(
    ("cells", "delimiter", "pd"),
    [
        (["1.234", "2.500"], ";", "0.0547"),
        (["1.234", "12.500", "999", "0"], ",", "0.0547"),
        (["12.990", "7.250"], "\t", "0.0547"),
        (["12.125", "7.375"], ";", "0.0547"),
        (["12.500", "36.000"], ";", "0.050"),
        (["21.900"] * 300 + ["0.987"], ";", "0.0547"),
        (["12,500", "7,250"], ";", "0,0547"),
    ],
)
def test_fractions_of_three_digits_still_load(file, cells, delimiter, pd):
    assert read(file(cells, pd, delimiter)) == [float(cell.replace(",", ".")) for cell in cells]


def test_labels_say_nothing_about_the_mark(file):
    assert "data.decimal" in refusal(file(["1.234"], pd="0", other="41.20"), categorical="z")
    assert read(file(["1.234"], pd="0,1", other="41.20"), categorical="z") == [1234]


def test_columns_that_disagree_settle_nothing(file):
    assert "data.decimal" in refusal(file(["1.234"], pd="0,1", other="2.5"))


@pytest.mark.parametrize("cells", [["0.987", "0.500", "0.120", "1.230"], ["1.5", "2.25", "1.234"]])
def test_a_column_that_proves_its_mark_keeps_it(cells):
    assert feature(cells, decimal=",") == list(map(float, cells))


@pytest.mark.parametrize("cells", [["1.234", "2.501", "12.50"], ["21.900", "800.0", "900.0", "1500.0"], ["1.5", "2,5"]])
def test_a_few_odd_cells_do_not_overrule_the_declared_mark(cells):
    assert "where a number is expected" in refusal({"x": cells}, decimal=",")


@pytest.mark.parametrize(("pd", "other"), [("0.05", "a"), ("0,05", "2.5")])
def test_another_samples_file_does_not_settle_the_doubt(file, tmp_path, pd, other):
    (tmp_path / "b.csv").write_text("id,y,pd,x\n9,1,0.1,1500.0\n")
    files = {"train": file(["21.900 €"], pd, other=other), "oot": tmp_path / "b.csv"}
    assert "a.csv, row 2: in 'x', nothing shows" in refusal(None, sample_files=files)
