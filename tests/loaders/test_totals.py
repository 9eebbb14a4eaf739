"""Rows of totals are no loans, and loans that look like them are."""

import io

import numpy as np
import pandas as pd
import pytest

from tests.loaders.support import listed, load, notes, refusal

HEADER = "name,id,y,pd,amount\n"
NORTH = "a,1,0,0.1,100\nb,2,1,0.1,200\nc,3,,0.1,300\n"
SOUTH = "d,4,0,0.1,400\ne,5,1,0.1,500\nf,6,0,0.1,600\n"
WRITERS = {
    "a.csv": lambda text, path: path.write_text(text, encoding="utf-8"),
    "a.xlsx": lambda text, path: pd.read_csv(io.StringIO(text)).to_excel(path, index=False),
    "a.parquet": lambda text, path: pd.read_csv(io.StringIO(text)).to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        (NORTH + SOUTH + "Total,,,0.1,2100\n", "1 row"),
        (NORTH + SOUTH + ",,,,\n" + "Итого:" + ",6,2,0.1,2100\n,,,,\n", "1 row"),
        (NORTH + SOUTH + "Average,3.5,,0.1,350\n", "1 row"),
        (NORTH + SOUTH + ",,,0.1,2100\n", "1 row"),
        (
            NORTH + "North Total,3,1,0.1,600\n" + SOUTH + "South Total,3,1,0.1,1500\nGrand Total,6,2,0.1,2100\n",
            "3 rows",
        ),
    ],
    ids=["total", "with defaults", "average", "unlabelled", "subtotals"],
)
def test_totals_are_left_out_and_counted(tmp_path, name, rows, totals):
    WRITERS[name](HEADER + rows, tmp_path / name)
    portfolio = load(tmp_path / name, id="id", amount="amount")
    assert listed(portfolio.amount) == [100, 200, 300, 400, 500, 600]
    assert f"{totals} of totals in {name}" in notes(portfolio)


def test_the_label_of_the_last_row_may_stand_in_any_column():
    portfolio = load({"x": ["a", "b", "Total"], "y": [0, 1, None]})
    assert portfolio.rows == 2
    assert "1 row of totals in the supplied table is left out" in notes(portfolio)


def test_totals_are_counted_in_each_samples_file(tmp_path):
    (tmp_path / "a.csv").write_text(HEADER + NORTH)
    (tmp_path / "b.csv").write_text(HEADER + SOUTH + "Total,,,0.1,1500\n")
    assert "1 row of totals in b.csv" in notes(
        load(None, sample_files={"train": tmp_path / "a.csv", "oot": tmp_path / "b.csv"})
    )


@pytest.mark.parametrize(
    "rows",
    [
        "Total,7,0,0.1,700\n",
        "Total Logistics,7,,0.1,700\n",
        "Average,7,0,0.1,700\nAverage,8,,0.1,700\n",
        "g,7,,0.1,2100\n",
        ",7,0,0.1,700\n",
    ],
)
def test_a_loan_that_looks_like_a_total_stays(rows):
    frame = pd.read_csv(io.StringIO(HEADER + NORTH + SOUTH + rows))
    assert load(frame, id="id").rows == len(frame)


def test_a_first_column_of_bytes_is_passed_over():
    assert load(pd.DataFrame({"key": [b"\xff", b"\xfe"], "y": [0, 1], "pd": 0.1}), ignore="key").rows == 2


def test_a_subtotal_may_have_its_label_to_the_right_of_its_figures():
    regions = ["north", "north Total", "south", "south Total"]
    assert load({"id": [1, None, 2, None], "y": [0, None, 1, None], "region": regions}).rows == 2


@pytest.mark.parametrize(
    "columns",
    [
        {"y": [0, 1, None], "rating": ["Average", "Poor", "Average"]},
        {"id": [1, 2, None, None], "y": [0, 1, None, None], "reason": ["", "", "Total debt", "Total debt"]},
    ],
    ids=["an open loan", "declined applications"],
)
def test_a_category_that_reads_like_a_total_stays(columns):
    assert load(columns).rows == len(columns["y"])


DRAW = np.random.default_rng(0).integers
BOOK = pd.DataFrame(
    {
        "year": 2023,
        "name": [f"Firm {number}" for number in range(90)],
        "region": np.repeat(["east", "north", "south"], [49, 1, 40]),
        "amount": DRAW(10, 300, 90) * 100,
        "ltv": 0.7,
        "pd": 0.1,
        "y": [0, 1, 0, 0, None] * 18,
    }
)


def summary(loans, how="sum", **cells):
    return pd.DataFrame([{"year": 2023, "amount": loans.amount.agg(how), "pd": 0.1} | cells])


def by_region(arrange):
    return pd.concat([part for region, loans in BOOK.groupby("region") for part in arrange(region, loans)])


REPORTS = {
    "in a later column": by_region(lambda name, loans: [loans, summary(loans, region=f"{name} Total")]),
    "above their groups": by_region(lambda name, loans: [summary(loans, region=f"{name} Total"), loans]),
    "means of groups": by_region(lambda name, loans: [loans, summary(loans, "mean", region=f"{name} Average")]),
    "unlabelled": pd.concat([by_region(lambda _, loans: [loans, summary(loans)]), summary(BOOK, name="Total")]),
    "two last rows": pd.concat([BOOK, summary(BOOK, name="Total"), summary(BOOK, "mean", name="Weighted avg")]),
    "sorted into the middle": pd.concat([BOOK[:30], summary(BOOK, name="Total"), BOOK[30:]]),
}


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_gives_its_loans(tmp_path, name):
    REPORTS[name].to_csv(tmp_path / "a.csv", index=False)
    assert sorted(load(tmp_path / "a.csv", amount="amount").amount) == sorted(BOOK.amount)


@pytest.mark.parametrize(("label", "how"), [("Total", "sum"), ("Average", "mean")])
def test_the_label_may_stand_in_the_index(tmp_path, label, how):
    loans = BOOK[["amount", "pd", "y"]]
    report = pd.concat([loans, summary(BOOK, how).drop(columns="year").set_axis([label])])
    report.to_csv(tmp_path / "a.csv")
    report.to_excel(tmp_path / "a.xlsx")
    assert [load(source).rows for source in (report, tmp_path / "a.csv", tmp_path / "a.xlsx")] == [90] * 3


@pytest.mark.parametrize(
    ("name", "rows"), [("Total Card", [3, 4, 20, 39, 60]), ("Total Logistics Ltd", [50]), ("Average", [4, 20, 60])]
)
def test_loans_with_such_a_name_and_a_gap_stay_in_any_order(name, rows):
    loans = BOOK.drop(columns="year")
    loans.loc[rows, ["name", "ltv"]] = [name, np.nan]
    others = loans.drop(rows)
    for order in (loans, loans[::-1], pd.concat([others, loans.loc[rows]]), pd.concat([loans.loc[rows], others])):
        assert load(order).rows == 90


@pytest.mark.parametrize(
    "row",
    [summary(BOOK, "mean", name="Average"), summary(BOOK, "max", name="Total retail"), summary(BOOK[:30])],
    ids=["a mean among the loans", "a total of something else", "a lone unlabelled sum"],
)
def test_a_row_in_doubt_is_refused(row):
    assert "row 31: this may be a total" in refusal(pd.concat([BOOK[:30], row, BOOK[30:]]))


def test_small_counts_that_add_up_by_chance_make_no_total():
    columns = {"children": [1, 1, 2, 0, 4], "rate": [0.1, 0.1, 0.2, 0.1, None], "y": [0, 1, 0, 1, None]}
    assert load(columns).rows == 5


OPEN_BOOK = BOOK.assign(key=[f"L{number:03}" for number in range(90)])


@pytest.mark.parametrize("keys", [{}, {"id": "key"}])
@pytest.mark.parametrize(
    "names",
    [{44: "Total"}, {89: "Suma"}, {4: "Average", 24: "Average", 59: "Average"}, {43: "Acme", 44: "Acme Total"}],
    ids=str,
)
def test_an_open_loan_with_its_own_id_stays_whatever_its_name(names, keys):
    loans = OPEN_BOOK.copy()
    loans.loc[list(names), "name"] = list(names.values())
    assert load(loans, **keys).rows == 90
    with_total = pd.concat([loans, summary(loans)])
    assert sorted(load(with_total, amount="amount", **keys).amount) == sorted(BOOK.amount)


@pytest.mark.parametrize("key", ["90 loans", "L043"])
def test_a_full_row_with_no_id_of_its_own_stays_in_doubt(key):
    row = summary(BOOK, "mean", name="Average", region="east", ltv=0.7, key=key)
    assert "row 31: this may be a total" in refusal(pd.concat([OPEN_BOOK[:30], row, OPEN_BOOK[30:]]), id="key")


def test_a_lone_full_row_that_names_the_one_above_is_not_dropped():
    loans = BOOK.copy()
    loans.loc[[43, 44], "name"] = ["Acme", "Acme Total"]
    assert "row 45: this may be a total" in refusal(loans)
