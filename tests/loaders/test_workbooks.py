"""Workbooks as people and programs leave them."""

import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.loaders.support import listed, load, notes, refusal, shown

HEADER = ["id", "y", "pd", "x"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def saved(path, rows, change=lambda sheet: None):
    """The loans go on a second sheet, so that the first one's XML will not do."""
    book = openpyxl.Workbook()
    book.active.append(["About", "=1+1"])
    sheet = book.create_sheet("Loans")
    for row in [HEADER, *rows]:
        sheet.append(row)
    change(sheet)
    book.save(path)
    return path


@pytest.mark.parametrize("engine", ["xlsxwriter", "openpyxl"])
def test_a_merged_cell_stands_in_each_of_its_rows(path, engine):
    regions = ["east"] * 10 + ["north"] * 12
    frame = pd.DataFrame({"region": regions, "id": range(22), "y": [0, 1] * 11, "pd": 0.1})
    frame.set_index(["region", "id"]).to_excel(path, engine=engine, startrow=2, startcol=1)
    assert shown(load(path, id="id", segments="region").segments["region"]) == regions


def test_formulas_with_no_saved_value_are_refused_where_they_are_needed(path):
    saved(path, [[1, 0, 0.1, 5], *([number, 1, 0.1, "=2*3"] for number in (2, 3, 4))])
    assert "a.xlsx, rows 3-5: 'x' holds formulas with no saved value" in refusal(path)
    assert "formulas with no saved value" in refusal(path, ignore="x", derived={"z": "x + 1"})
    assert "formulas with no saved value" in refusal(None, sample_files={"train": path, "oot": path})
    assert load(path, ignore="x").rows == 4


def with_formulas(path, values):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER[:3])
        for row, value in enumerate(values, 1):
            sheet.write_row(row, 0, [row, row % 2])
            sheet.write_formula(row, 2, f"=(A{row + 1}-1)/10", None, value)
    return path


def test_the_zeros_that_xlsxwriter_saves_for_formulas_are_no_pds(path):
    assert "rows 2 and 3: 'pd' holds formulas with no saved value" in refusal(with_formulas(path, [0, 0]))
    assert listed(load(with_formulas(path, [0, 0.1]), id="id").scores["m"].pd) == [0, 0.1]


def rewritten(path, replacements):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            for old, new in replacements.items():
                content = content.replace(old, new)
            archive.writestr(name, content)
    return path


def test_formulas_that_excel_has_worked_out_are_read(path):
    as_excel_saves = {b' fullCalcOnLoad="1"': b""}
    assert listed(load(rewritten(with_formulas(path, [0, 0]), as_excel_saves)).scores["m"].pd) == [0, 0]
    empty_text = as_excel_saves | {b'<c r="C3">': b'<c r="C3" t="str">', b"<v>0.5</v>": b"<v></v>"}
    assert load(rewritten(with_formulas(path, [0, 0.5]), empty_text), unscored="exclude").exclusions[0].rows == 1


@pytest.mark.parametrize("formula", [b"<f>1</f>", b"<f>1</f><v/>", b'<f t="shared" si="0"/>'])
def test_a_formula_added_to_a_calculated_workbook_is_refused(path, formula):
    rewritten(with_formulas(path, [0, 0.5]), {b' fullCalcOnLoad="1"': b"", b"<f>(A3-1)/10</f><v>0.5</v>": formula})
    assert "row 3: 'pd' holds formulas with no saved value" in refusal(path)


def test_day_numbers_may_count_from_1904(path):
    day = (date(2022, 1, 15) - date(1904, 1, 1)).days
    saved(
        path, [[1, 0, 0.1, day], [2, 1, 0.1, str(day)]], lambda sheet: setattr(sheet.parent, "epoch", CALENDAR_MAC_1904)
    )
    assert listed(load(path, date="x", date_format="excel").calendar.moment.astype("M8[D]")) == [date(2022, 1, 15)] * 2
    assert "counts days from 1904" in refusal(path, date="d", date_format="excel", derived={"d": "x"})


@pytest.mark.parametrize("date_format", [None, "%d/%m/%Y"])
def test_half_converted_dates_are_refused(path, date_format):
    dates = [date(2023, 2, 1), date(2023, 11, 1), "13/01/2023", "25/01/2023"]
    saved(path, [[number, 0, 0.1, day] for number, day in enumerate(dates)])
    assert "swapped day and month" in refusal(path, date="x", date_format=date_format)
    assert "swapped day and month" in refusal({"x": dates}, date="x", date_format=date_format)


def test_date_cells_and_text_may_be_mixed_where_nothing_was_swapped(path):
    dates = [date(2023, 2, 1), date(2023, 2, 20), date(2023, 3, 1), "13/01/2023"]
    saved(path, [[number, 0, 0.1, day] for number, day in enumerate(dates)])
    assert load(path, date="x").calendar.labels == ("2023-01", "2023-02", "2023-03")


def test_firsts_of_months_that_all_became_january_are_refused():
    assert "swapped day and month" in refusal(
        {"d": [date(year, 1, month) for year in (2022, 2023) for month in range(1, 13)]}, date="d"
    )


def test_hidden_rows_are_read_and_counted(path):
    saved(path, [[1, 0, 0.1, 5], [2, 1, 0.1, 5]], lambda sheet: setattr(sheet.row_dimensions[3], "hidden", True))
    portfolio = load(path, id="id")
    assert portfolio.rows == 2
    assert "1 row of a.xlsx is hidden or filtered out of view" in notes(portfolio)


def test_merged_cells_of_an_opendocument_file(tmp_path):
    def row(*cells):
        text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        written = "".join(cell if "<" in cell else text.format(cell) for cell in cells)
        return f"<table:table-row>{written}</table:table-row>"

    spanning = row("7").replace(" office", ' table:number-rows-spanned="2" office')[17:-18]
    rows = row("y", "pd", "x") + row("0", "0.1", spanning) + row("1", "0.2", "<table:covered-table-cell/>")
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        sheet = f'<office:spreadsheet><table:table table:name="Loans">{rows}</table:table></office:spreadsheet>'
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body>{sheet}</office:body></office:document-content>",
        )
    assert shown(load(tmp_path / "a.ods").read_feature("x")) == [7, 7]


def with_further_sheet(path, rows):
    book = openpyxl.load_workbook(saved(path, [[f"L{at}", at % 2, 0.1, 500 + at] for at in range(6)]))
    further = book.create_sheet("More")
    for row in rows:
        further.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "rows", [[["L7", 1, 0.2, 70]], [["Continued"], [], ["L7", None, 0.2, 70], ["L8", None, 0.3, 80]]]
)
def test_loans_that_go_on_with_no_header_are_not_lost(path, rows):
    assert "go on, with no header, on 'More'" in refusal(with_further_sheet(path, rows))
    assert load(path, sheet="Loans").rows == 6


@pytest.mark.parametrize(
    "rows",
    [
        [["grade", "live", "low", "high"], ["A1", 1, 0.01, 0.02], ["A2", 1, 0.02, 0.05], ["A3", 0, 0.05, 0.1]],
        [["A1", 0.01], ["A2", 0.02]],
        [["A1", 600, 0.01, 0.02], ["A2", 500, 0.02, 0.05]],
        [["Made by", "Risk", "on", date(2024, 1, 5)]],
    ],
)
def test_notes_and_lookups_are_no_loans(path, rows):
    assert load(with_further_sheet(path, rows)).rows == 6
