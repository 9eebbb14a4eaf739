import io
import time
from typing import get_args

import openpyxl
import pytest

from tests.render import sample
from tests.render.test_word import AWKWARD, reviewed
from validator.errors import InputError
from validator.render.workbook.book import workbook
from validator.results import Axis, Chart, Figure, Measure, Series, Table, Unit, count, money, p_value, percent, say

HEAD = 4


def opened(results):
    return openpyxl.load_workbook(io.BytesIO(workbook(results, "en")))


@pytest.fixture(scope="module")
def book():
    return opened(sample.results())


def records(sheet):
    heads, *rows = sheet.iter_rows(min_row=HEAD, values_only=True)
    return [dict(zip(heads, row, strict=True)) for row in rows]


def followed(book, title):
    """The cell that the contents lead to."""
    link = next(row[3] for row in book["Contents"].iter_rows(min_row=HEAD) if row[2].value == title).hyperlink
    sheet, _, cell = link.location.rpartition("!")
    return book[sheet.strip("'")][cell]


def test_every_sheet_is_in_the_contents_and_has_a_frozen_head_and_a_way_back(book):
    assert book.sheetnames[:5] == ["Contents", "Checks", "Findings", "Metrics", "Chart data"]
    assert {row["Sheet"] for row in records(book["Contents"])} == set(book.sheetnames[1:])
    assert {sheet.sheet_view.pane.ySplit for sheet in book} == {HEAD}
    assert {sheet["A3"].hyperlink.location for sheet in book.worksheets[1:]} == {"Contents!A1"}


def test_intervals_and_ratings_have_columns_of_their_own_and_groups_are_spelt_out():
    row = records(opened(sample.holding(sample.gini_table(["a"])))["3.1 Split quality"])[2]
    assert list(row)[:7] == ["Model", "Sample", "Loans", "Gini", "Gini: low", "Gini: high", "Gini: rating"]
    assert list(row.values())[:8] == pytest.approx(["a", "Out of time", 6425, 0.43, 0.399, 0.458, "Amber", 0.198])


@pytest.mark.parametrize("placement", ["body", "appendix", "data"])
def test_a_table_is_there_once_and_in_full_wherever_it_is_placed(placement):
    book = opened(sample.holding(sample.wide_table().model_copy(update={"placement": placement})))
    rows = records(followed(book, "A wide table").parent)
    assert (len(rows), rows[4]["col22"]) == (5, pytest.approx(0.422))
    assert [row["Title"] for row in records(book["Contents"])].count("A wide table") == 1


@pytest.mark.parametrize(
    ("figure", "pattern"),
    [
        (Figure(value=0.2496, unit=Unit.INDEX, edges=(0.25,)), "#,##0.0000"),
        (Figure(value=0.031, unit=Unit.POINTS, signed=True), "+#,##0.0%;-#,##0.0%;#,##0.0%"),
        (percent(0.0004), "#,##0.00%"),
        (p_value(3e-9), "0.0E+00"),
        (money(22_700_123.5), "#,##0"),
        (count(0), "#,##0"),
    ],
)
def test_a_figure_is_an_unrounded_number_shown_with_enough_decimals(figure, pattern):
    cell = followed(opened(sample.holding(Table(title=say("One"), columns=["x"], rows=[[figure]]))), "One")
    assert (cell.value, cell.number_format) == (figure.value, pattern)


def test_metrics_keep_their_published_names():
    gini = Measure(
        check="a.b", metric="gini", model="m", sample="oot", value=0.5, low=0, high=0.6, unit=Unit.INDEX, rating="red"
    )
    (row,) = records(opened(sample.holding(metrics=[gini]))["Metrics"])
    assert list(row.values()) == ["gini", "m", "oot", None, "a.b", 0.5, 0, 0.6, "Red"]


def test_each_observation_of_a_finding_has_a_row():
    finding = sample.finding(0, "scorecard").model_copy(update={"observations": [say("One."), say("Two.")]})
    rows = records(opened(sample.results(findings=[finding]))["Findings"])
    assert [(row["No."], row["Rating"], row["Observation"], row["Id"]) for row in rows] == [
        ("F1", "Red", text, finding.id) for text in ("One.", "Two.")
    ]


def test_the_numbers_behind_charts_are_there_even_if_the_chart_is_not_drawn():
    bars = Series(style="bars", label="a", x=[0.3, 0.1], y=[0, 1], low=[0.2, None], high=[0.4, None])
    names = Axis(categories=["age", "income"])
    sideways = Chart(
        title=say("Bars"), x=Axis(), y=names, series=[bars, Series(style="guide", y=[0.5])], placement="data"
    )
    cells = Series(style="cells", x=[1], y=[0], shade=[0.7])
    book = opened(
        sample.holding(sideways, Chart(title=say("Heat"), x=names, y=names, series=[cells], placement="data"))
    )
    points = [
        [row[head] for head in ("Horizontal value", "Vertical value", "Low", "High")]
        for row in records(book["Chart data"])
    ]
    assert points == [[0.3, "age", 0.2, 0.4], [0.1, "income", None, None], [None, "between age and income", None, None]]
    matrix = [list(row.values())[:3] for row in records(followed(book, "Heat").parent)]
    assert matrix == [["age", None, 0.7], ["income", None, None]]


@pytest.mark.parametrize("same_columns", [True, False])
def test_500_features_take_one_sheet(same_columns):
    tables = [
        Table(
            title=say("Bins of {name}", name=f"x{at}"),
            columns=["rows" if same_columns else f"x{at}"],
            rows=[[count(at)]] * 2,
            placement="data",
        )
        for at in range(500)
    ]
    book = opened(sample.holding(*tables))
    assert [name for name in book.sheetnames if name.startswith("3.1")] == ["3.1 Split quality"]
    first = followed(book, "Bins of x321")
    assert (first.value, first.offset(column=1).value, first.offset(1, 1).value) == ("Bins of x321", 321, 321)


def test_the_users_text_is_never_a_formula_a_link_or_markup():
    labels = [*AWKWARD, "{=1+1}", "@SUM(1)", "<r><t>a</t></r>", "_x0041_", "NA", "internal:Contents!A1"]
    table = Table(title=say("{name}", name="=1+1"), columns=["=A1"], rows=[[label] for label in labels], note=say("=2"))
    check = sample.check("data.split", "a/b [c]?", table)
    book = opened(sample.holding(checks=[check], title="=1+1"))
    assert [cell.value for cell in book["3.1 ab c"]["A"]][HEAD - 1 :] == [
        "=A1",
        *(label.replace("\x07", "\\x07") for label in labels),
    ]
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert {cell.value for cell in cells if cell.hyperlink} == set(book.sheetnames)


def test_a_text_too_long_for_a_cell_is_refused_and_not_cut():
    with pytest.raises(InputError, match=r"Sheet '3\.1 Split quality', row 5"):
        workbook(sample.holding(Table(title=say("Long"), columns=["x"], rows=[["ab " * 11_000]])), "en")


def test_the_same_results_give_the_same_bytes_at_another_time(monkeypatch):
    first = workbook(sample.results(), "en")
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert workbook(sample.results(), "en") == first


def test_the_review_and_the_changes_are_in_it():
    book = opened(reviewed())
    first, *_, own = records(book["Findings"])
    assert (first["Response"], first["Status"]) == ("=A1 is agreed.", "Closed")
    assert (own["No."], own["Rating"], own["Id"]) == ("R1", "Low severity", "manual")
    assert followed(book, "What moved").value == "gini"


def test_every_style_of_series_is_listed_with_the_start_of_its_bars():
    styles = [style for style in get_args(Series.model_fields["style"].annotation) if style != "cells"]
    series = [Series(style=style, x=[1], y=[2], start=[1.5]) for style in styles]
    rows = records(opened(sample.holding(Chart(title=say("All"), x=Axis(), y=Axis(), series=series)))["Chart data"])
    assert len({row["Drawn as"] for row in rows}) == len(styles)
    assert {row["Start of the bar"] for row in rows} == {1.5}
