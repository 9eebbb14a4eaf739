from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.loaders.support import feature, listed, load, refusal
from validator.errors import InputError
from validator.loaders.cells.numerals import parse_numbers

quickly = settings(derandomize=True, deadline=None, max_examples=100, database=None)


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["12.5%", "7 %", "0.7%"], [0.125, 0.07, 0.007]),
        (["1,234.50", "$60,000.00 ", "(12)", "-$5", "5-", "+3"], [1234.5, 60000, -12, -5, -5, 3]),
        (["1.234,5", ",555408", "1\xa0234,5 €", "−2"], [1234.5, 0.555408, 1234.5, -2]),
        (["1,23,456.5", "1'000", "1E-3", "-inf"], [123456.5, 1000, 0.001, -np.inf]),
        (["1", "NA", "n/a", "NULL", "NaN", "", "Missing", "."], [1, *[None] * 7]),
        (["TRUE", "false", None], [1, 0, None]),
        ([1, "2", 2.5, None], [1, 2, 2.5, None]),
        ([Decimal("0.3"), None], [0.3, None]),
    ],
)
def test_numbers_as_people_write_them(written, numbers):
    assert feature(written) == numbers


def test_a_mark_that_could_be_either_is_asked_about():
    assert "data.decimal" in refusal({"x": ["1,234", "12"]})
    assert feature(["1,234", "12"], decimal=",") == [1.234, 12]
    assert feature(["1,234", "12"], decimal=".") == [1234, 12]


def test_per_cent_signs_on_some_rows_only():
    assert "row 2" in refusal({"x": ["12.5%", "12.5"]})


@pytest.mark.parametrize("values", [["1", "oops", "3"], ["1", *["oops"] * 20, "3", "4"]])
def test_a_stray_word_never_makes_categories(values):
    message = refusal({"x": values})
    assert all(part in message for part in ("'oops'", " 2", "data.special_values", "data.categorical"))


def test_a_special_word_among_numbers():
    column = load({"x": ["1", "No Hit", "-7"]}, special_values={"X": ["no hit", -7]}).read_feature("x")
    assert column.values[0] == 1
    assert set(column.special) == set(column.values[1:])
    assert column.special_names == {column.values[1]: "no hit"}


def test_single_precision_meets_an_edge_exactly():
    assert feature(np.array([0.7], np.float32), {"bins": {"x": [0.7]}}) == [0.7]


def test_labels_merge_in_the_commonest_spelling_and_rare_ones_are_pooled():
    values = ["RENT", *["Rent "] * 9, "Ann Lee", "own", None, "code"]
    shown = feature(values, {"bins": {"x": [["Own"], ["rent"]]}}, special_values={"x": "CODE"})
    assert shown == [*["Rent"] * 10, "(rare)", "own", None, "code"]


def test_accents_composed_either_way_are_one_label():
    assert set(feature(["caf\xe9", "cafe\u0301"] * 5)) == {"caf\xe9"}


def test_numbers_as_categories():
    assert feature([1.0, 2.0, None], {"bins": {"x": [[1], [2]]}}) == ["1", "2", None]
    assert load({"x": ["10", "9", "x"] * 10}, categorical="x").read_feature("x").labels == ("9", "10", "x")


@pytest.mark.parametrize(
    ("written", "date_format"),
    [
        (["2024-03-31 14:00", "2024-04-01T00:30:00+09:00"], None),
        (["31/03/2024", "01/04/2024"], None),
        (["3/31/24 2:00 PM", "4/1/24"], None),
        (["31-mar-24", "April 1, 2024"], None),
        (["31MAR2024:14:00:00", "2024/4/1"], None),
        ([20240331, 20240401], None),
        ([31032024, 1042024], "%d%m%Y"),
        (["31.03.2024 14:00", "01.04.2024 09:00"], "%d.%m.%Y %H:%M"),
        ([45382.6, 45383], "excel"),
        ([23466, 23467], "sas"),
        (pd.to_datetime(["2024-03-31 23:30", "2024-04-01 00:30"]).tz_localize("Asia/Tokyo"), None),
        ([datetime(2024, 3, 31, 23, tzinfo=UTC), datetime(2024, 4, 1, 1, tzinfo=timezone(timedelta(hours=9)))], None),
    ],
)
def test_the_last_of_march_and_the_first_of_april(written, date_format):
    calendar = load({"d": written}, {"stability": {"frequency": "quarter"}}, date="d", date_format=date_format).calendar
    assert listed(calendar.moment.astype("datetime64[D]")) == [date(2024, 3, 31), date(2024, 4, 1)]
    assert calendar.labels == ("2024-Q1", "2024-Q2")


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["Sep-2016", "Aug-2019"], ("2016-09", "2019-08")),
        (["Sep-2016", "Sep-2019"], ("2016-Q3", "2019-Q3")),
        ([196901, 198101], ("1969", "1981")),
        (["2018Q1", "2018-Q2"], ("2018-Q1", "2018-Q2")),
        (pd.period_range("2020-01", periods=2, freq="M"), ("2020-01", "2020-02")),
    ],
)
def test_the_span_sets_the_period(written, labels):
    assert load({"d": written}, date="d").calendar.labels == labels


def test_day_or_month_first_is_asked_about():
    dates = {"d": ["01/02/2024", "01/03/2024", "01/04/2024"]}
    assert 'data.date_format = "%d/%m/%Y"' in refusal(dates, date="d")
    assert load(dates, date="d", date_format="%d/%m/%Y").calendar.labels == ("2024-02", "2024-03", "2024-04")


DAYS = pd.date_range("2022-01-01", "2023-12-31")


def days_read(column, **keys):
    return listed(load({"d": column}, date="d", **keys).calendar.moment.astype("datetime64[D]"))


@pytest.mark.parametrize("mark", "/.-")
@pytest.mark.parametrize("layout", ["%y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%y/%b/%d", "%d/%b/%y"])
def test_a_short_year_stands_where_it_is_not_absurd(layout, mark):
    assert days_read(DAYS.strftime(layout.replace("/", mark))) == list(DAYS.date)


def test_a_short_year_that_could_stand_at_either_end_is_asked_about():
    written = ["22/01/15", "23/02/15"]
    assert '"%d/%m/%y" or "%y/%m/%d"' in refusal({"d": written}, date="d")
    assert days_read(written, date_format="%y/%m/%d") == [date(2022, 1, 15), date(2023, 2, 15)]


MONTHS = pd.date_range("2022-01-01", "2023-12-01", freq="MS")


@pytest.mark.parametrize("layout", ["%b-%y", "%B %y", "%d-%b-%y", "%d%b%y"])
def test_months_with_short_years_are_read(layout):
    assert days_read(MONTHS.strftime(layout)) == list(MONTHS.date)


@pytest.mark.parametrize(
    ("days", "layout"),
    [(MONTHS[:12], "%b-%y"), (MONTHS[:12], "%B %y"), (MONTHS, "%y-%b-%d")],
)
def test_named_months_that_leave_the_year_in_doubt_get_their_format_named(days, layout):
    assert f'"{layout}"' in refusal({"d": days.strftime(layout)}, date="d")
    assert days_read(days.strftime(layout), date_format=layout) == list(days.date)


@pytest.mark.parametrize("days", [MONTHS + pd.Timedelta(days=14), pd.date_range("2018", "2024", freq="YE")])
def test_beside_a_months_name_the_day_comes_first_by_custom(days):
    assert days_read(days.strftime("%d-%b-%y")) == list(days.date)


def test_days_with_no_year_are_not_taken_for_months():
    assert "cannot be read as a date" in refusal({"d": DAYS.strftime("%b-%d")}, date="d")


def test_one_impossible_date_does_not_put_the_year_first():
    assert "'31/02/23'" in refusal({"d": [*DAYS.strftime("%d/%m/%y"), "31/02/23"]}, date="d")


@pytest.mark.parametrize(
    "store",
    [lambda stamps: stamps, lambda stamps: stamps.tz_localize(None), lambda stamps: stamps.astype(str)],
    ids=["marked", "unmarked", "text"],
)
@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "Europe/Lisbon"])
def test_local_midnights_stored_in_utc_keep_their_day(store, zone):
    assert days_read(store(DAYS.tz_localize(zone).tz_convert("UTC"))) == list(DAYS.date)


def test_one_late_hour_in_utc_leaves_the_month_in_doubt():
    assert "its own time zone" in refusal({"d": DAYS.tz_localize("Europe/Moscow").tz_convert("UTC")}, date="d")
    assert days_read(DAYS.tz_localize("UTC") + pd.Timedelta(hours=9)) == list(DAYS.date)


@pytest.mark.parametrize("second", [None, "soon", "2024-02-30", "Sep-16", "9999-12-31", "45382"])
def test_a_bad_date_is_named(second):
    assert "row 2" in refusal({"d": ["2024-01-01", second]}, date="d")


@quickly
@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_formatted_number_reads_back(number, marks):
    written = f"{number:,.2f}".translate(str.maketrans(",.", marks))
    assert parse_numbers(pa.array([written]), None, None).values[0] == float(number)


@quickly
@given(st.lists(st.text("0123456789.,-+e%$() '/:inf٣²Q", max_size=10) | st.text(max_size=4), min_size=1, max_size=4))
def test_any_text_is_read_or_refused(values):
    for roles in ({}, {"date": "x"}, {"term_months": "x"}, {"segments": "x", "borrower": "x"}):
        try:
            outcome = load({"x": values}, **roles).rows
        except InputError as error:
            outcome = str(error)
        assert outcome == len(values) or "'x'" in outcome
