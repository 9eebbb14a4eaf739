"""Weeks, quarters and formats that would put loans in the wrong month."""

import pytest

from tests.loaders.support import load, refusal


def days(written, date_format=None):
    calendar = load({"d": written}, date="d", date_format=date_format).calendar
    return calendar.moment.astype("datetime64[D]").astype(str).tolist()


@pytest.mark.parametrize(
    ("written", "date_format", "expected"),
    [
        (["2023-00", "2023-01", "2023-27"], "%Y-%W", ["2023-01-01", "2023-01-02", "2023-07-03"]),
        ([202400, 202427], "%Y%U", ["2024-01-01", "2024-07-07"]),
        (["2025-W01", "2023-W27"], "%G-W%V", ["2024-12-30", "2023-07-03"]),
        (["2023-27-3"], "%Y-%W-%w", ["2023-07-05"]),
        ([2022, 2023], "%Y", ["2022-01-01", "2023-01-01"]),
        (["2023-032"], "%Y-%j", ["2023-02-01"]),
        (["05/03/2023 10:45"], "%d/%m/%Y %H:%M", ["2023-03-05"]),
        ([20232, 20244], "%Y%q", ["2023-04-01", "2024-10-01"]),
    ],
)
def test_a_period_is_its_first_day(written, date_format, expected):
    assert days(written, date_format) == expected


@pytest.mark.parametrize(
    ("written", "date_format", "cause"),
    [
        ("05/03/2023", "%d/%M/%Y", "%M is the minute"),
        ("2023-03", "%Y-%d", "a day but no month"),
        ("2023-27", "%Y-%V", "Write %G"),
        ("2023Q3", "%YQ%m", "Write %q"),
        ("2023.5", "%Y.%q", "cannot be read as a date"),
        ("2023-60", "%Y-%W", "cannot be read as a date"),
    ],
)
def test_a_format_that_gives_no_true_month_is_refused(written, date_format, cause):
    assert cause in refusal({"d": [written]}, date="d", date_format=date_format)


@pytest.mark.parametrize(
    ("written", "layout"),
    [
        ([2023.3, 2023.4, 2024.1], "%Y.%q"),
        ([202303, 202304, 202401], "%Y%q"),
        (["3/2023", "4/2023", "1/2024"], "%q/%Y"),
    ],
)
def test_years_numbered_up_to_four_are_asked_about(written, layout):
    assert f'data.date_format = "{layout}"' in refusal({"d": written}, date="d")
    assert days(written, layout) == ["2023-07-01", "2023-10-01", "2024-01-01"]
    assert days(written, layout.replace("q", "m")) == ["2023-03-01", "2023-04-01", "2024-01-01"]
    assert load({"d": written}, date="d", date_format=layout).calendar.unit == "quarter"


def test_so_are_such_periods():
    assert 'data.date instead, and set data.date_format = "%Y%q"' in refusal({"p": [202304, 202401]}, period="p")
    assert load({"p": [202305, 202401]}, period="p").calendar.unit == "month"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ([202301, 202304], ["2023-01-01", "2023-04-01"]),
        ([202303, 202403], ["2023-03-01", "2024-03-01"]),
        (["2023-04", "2024-01"], ["2023-04-01", "2024-01-01"]),
        ([2023.5, 2024.1], ["2023-05-01", "2024-01-01"]),
        ([2023.09, 2023.1], ["2023-09-01", "2023-10-01"]),
    ],
)
def test_months_are_still_months(written, expected):
    assert days(written) == expected
