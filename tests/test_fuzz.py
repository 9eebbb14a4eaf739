"""The parsers that the project wrote itself: what is well formed reads back, and the rest is refused in words."""

import calendar
import csv
import math
import re
from contextlib import suppress
from datetime import date

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from tests.loaders.support import load, shown
from validator.errors import InputError
from validator.language import Language
from validator.loaders.cells.dates import AmbiguousDatesError, days_by_format, written_days
from validator.loaders.cells.numerals import are_numbers, parse_numbers
from validator.loaders.sql import Expression
from validator.models import Bin, Factor, Interval, Scorecard, load_model, write_scorecard
from validator.results import say


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, database=None, deadline=None)


def jumbles(*pieces, most=7):
    """Text made mostly of the pieces that a parser looks for."""
    piece = st.sampled_from(pieces)
    return st.lists(st.one_of(piece, piece, piece, st.characters(codec="utf-8")), max_size=most).map("".join)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


NUMBER_LIKE = jumbles(*"0159.,-+()%$€e '’−\xa0²½٣\n", "000", "123", "inf", "e-", "e999", "usd", " months")
DRESSES = ["{}", " {} ", "+{}", "${}", "{} €", "EUR {}", "-{}", "−{}", "({})", "{}-", "-${}", "(${})", "{}%", "-{} %"]


@seeded(100)
@given(st.integers(0, 10**13), st.sampled_from([",.", ".,", " ,", "\xa0,", "'.", " ."]))
def test_a_written_number_reads_back_in_any_dress(cents, marks):
    digits = f"{cents // 100:,}.{cents % 100:02}".translate(str.maketrans(",.", marks))
    expected = [(-1 if set(one) & set("-−(") else 1) * cents / (10_000 if "%" in one else 100) for one in DRESSES]
    parsed = parse_numbers(pa.array([one.format(digits) for one in DRESSES]), None, None)
    assert parsed.values.tolist() == expected
    assert not parsed.ambiguous.any()


@seeded(150)
@given(st.lists(NUMBER_LIKE, min_size=1, max_size=30), st.sampled_from([".", ",", None]), st.booleans())
@example(["10²", "1٣", "-(5)", "5e3%", ".%", "5.%"], ".", False)
def test_no_text_crashes_the_number_parser_or_gains_a_digit(texts, mark, months):
    values = parse_numbers(pa.array(texts), mark, None, months=months).values
    numeric = are_numbers(pa.array(texts), months=months)
    for text, value, is_number in zip(texts, values, numeric, strict=True):
        if math.isfinite(value):
            assert is_number
            assert not set(text) & set("²½")
            if "e" not in text.lower() and text.isascii() and len(digits := re.sub(r"\D", "", text)) < 16:
                assert re.sub(r"\D", "", f"{value:.14e}"[:-4]).strip("0") == digits.strip("0")


DAYS = st.lists(st.dates(date(1970, 1, 1), date(2067, 12, 31)), min_size=1, max_size=5)
FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%d-%b-%y"]
DATE_LIKE = jumbles(*"0123-/. ,T:qQ%²٣", "12", "31", "99", "2024", "0000", "feb", "March", "%d", "%Y", "%m", "%H")


@seeded(200)
@given(DAYS, st.sampled_from([*FORMATS, "%d %B %Y", "%B %d, %Y", "%d%b%Y"]))
def test_written_dates_read_back_or_are_called_ambiguous(days, form):
    texts, expected = [day.strftime(form) for day in days], [calendar.timegm(day.timetuple()) / 86400 for day in days]
    assert days_by_format(texts, form).tolist() == expected
    try:
        read = written_days(texts)
        # Any text that is left unread has its column refused, as where a year in front would span over 25 years.
        assert read.tolist() == expected or (form == "%y-%m-%d" and np.isnan(read).any())
    except AmbiguousDatesError:
        assert form.lower()[:2] in ("%d", "%m") or "%y" in form


@seeded(150)
@given(st.lists(DATE_LIKE, min_size=1, max_size=8), DATE_LIKE | st.sampled_from([*FORMATS, "excel", "sas"]))
def test_no_text_or_format_crashes_the_date_parser(texts, form):
    assert len(days_by_format(texts, form)) == len(texts)
    with suppress(AmbiguousDatesError):
        for text, day in zip(texts, written_days(texts), strict=True):
            assert math.isnan(day) or any(map(str.isdigit, text))


TITLES = st.lists(st.lists(jumbles(*',;|\t" ', "Loans", "2024", "pd", "\n"), max_size=5), max_size=4)


@seeded(100)
@given(TITLES, st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n"]), st.permutations(range(4)), st.booleans())
def test_the_header_is_found_under_any_titles(folder, titles, delimiter, line_end, order, byte_order_mark):
    assume(not any(set(cell) & set("\0\r") for row in titles for cell in row))
    table = [["id", " Y", "PD ", "x"], *([number, number % 2, 0.25, 10 + number] for number in range(6))]
    with (folder / "titled.csv").open("w", encoding="utf-8-sig" if byte_order_mark else "utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator=line_end).writerows(
            [*titles, *([row[at] for at in order] for row in table)]
        )
    portfolio = load(folder / "titled.csv", id="id")
    rows = sorted(zip(shown(portfolio.read_feature("x")), portfolio.outcome, strict=True))
    assert rows == [(10 + number, number % 2) for number in range(6)]


@seeded(150)
@given(
    st.sampled_from(["", "y,pd\n", "y;pd;x\r\n0;0,1;a\r\n"]), jumbles(*',;"\n\r\t 01', "0,0.1\n", "y", "pd", most=20)
)
def test_a_damaged_file_loads_or_is_refused(folder, start, rest):
    (folder / "damaged.csv").write_bytes((start + rest).encode())
    with suppress(InputError):
        assert load(folder / "damaged.csv").rows > 0


SQL_FORMS = [
    "({} + {})",
    "coalesce({}, {})",
    "greatest({}, -({}))",
    "CASE WHEN {} > 1 THEN {} END",
    "if({} IN (1), {}, 0)",
]
BEYOND_THE_ROW = ["(SELECT 1)", "sum(x)", "lag(x) OVER ()", "random()", "now()", "x.sum()", "columns('x')", "?", "#1"]
ROW_SQL = st.recursive(
    st.sampled_from(["x", '"X"', "2", "NULL", "x::DOUBLE"]),
    lambda inner: st.builds(str.format, st.sampled_from(SQL_FORMS), inner, inner),
    max_leaves=5,
)


@seeded(40)
@given(ROW_SQL, st.sampled_from(SQL_FORMS), st.sampled_from(BEYOND_THE_ROW))
def test_the_sql_guard_finds_what_looks_beyond_the_row_at_any_depth(sql, form, intruder):
    assume("2" in sql)
    assert {name.lower() for name in Expression(sql, "it").columns} <= {"x"}
    with pytest.raises(InputError):
        Expression(form.format("x", sql.replace("2", intruder, 1)), "it")


@seeded(80)
@given(
    jumbles(*"x1()*,;'\"[]", " + ", "--", "/*", " AS a", " FROM loans", " LIMIT 1", "DISTINCT ", " UNION SELECT ", "\0")
)
@example("x\0")
@example("loans")
@example("current_date")
def test_sql_is_refused_or_gives_each_row_a_value_of_its_own(sql):
    def values(column):
        return Expression(f"x + 0 * {sql}" if len(sql) % 2 else sql, "it").evaluate(
            {"x": pa.array(column)}, len(column)
        )

    with suppress(InputError):
        assert values([3, 3, 5]).to_pylist() == values([3, 3]).to_pylist() + values([5]).to_pylist()


LABELS = jumbles(*'|"\\[(,) =-1\n\r\xa0', "missing", "other", "special", ":", "intercept", "inf", most=4)
FINITE = st.floats(allow_nan=False, allow_infinity=False)


@seeded(150)
@given(LABELS, st.lists(LABELS, min_size=1, max_size=4, unique_by=str.strip), FINITE, FINITE)
def test_a_scorecard_table_reads_back_exactly(folder, name, labels, edge, points):
    halves = [Interval(-math.inf, edge), Interval(edge, math.inf)]
    factors = [
        Factor(name, (Bin(labels=tuple(labels[1:]), missing=True, points=1), Bin(labels=(labels[0],), points=points))),
        Factor("age", (*(Bin(interval=half, points=2) for half in halves), Bin(special=(edge, "no file"), points=3))),
    ]
    write_scorecard(Scorecard(factors, None), folder / "card.csv")
    assert list(load_model(folder / "card.csv").factors) == factors


CARD_CELLS = jumbles(*'|"\\[(,)]01 ', "[0, 1)", "inf", "nan", "missing", "special:", "intercept", "age", most=5)


@seeded(150)
@given(st.lists(st.tuples(st.just("age") | CARD_CELLS, CARD_CELLS, st.just("1") | CARD_CELLS), max_size=3))
def test_a_damaged_scorecard_table_loads_or_is_refused(folder, rows):
    with (folder / "damaged_card.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("factor", "bin", "points"), *rows])
    with suppress(InputError):
        card = load_model(folder / "damaged_card.csv")
        assert np.isfinite([one.points for factor in card.factors for one in factor.bins]).all()


USER_TEXT = jumbles(*"{}:%\\01", "{first}", "{others}", "{0}", "{first:full}", "{{", "%s").filter(str.isprintable)


@seeded(150)
@given(USER_TEXT, USER_TEXT, USER_TEXT)
def test_a_users_text_is_never_read_as_a_placeholder(first, second, third):
    inner = say("{first}: {others}", others=[second, third]).given(first=first)
    assert Language().text(say("({first})", first=inner)) == f"({first}: {second} and {third})"
