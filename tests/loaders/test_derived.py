from pathlib import Path

import numpy as np
import pytest

from tests.loaders.support import listed, load, refusal, shown
from validator.loaders.sql import FUNCTIONS

LOANS = {"Loan Size": ["$1,000.00", "NA"], "n": [7.0, 9.0], "state": ["Late", "paid"], "d": ["31/01/2024", "1/3/2024"]}


@pytest.mark.parametrize(
    ("sql", "values"),
    [
        ('least(coalesce("loan size" / 50, 99), 60)', [20, 60]),
        ("N // 2 -- whole halves", [3, 4]),
        ("case when state = 'late' then 1 else 0 end", [1, 0]),
        ("state in ('PAID', 'x') or state like 'z%'", [0, 1]),
        ("date_diff('day', d, date '2024-03-02')", [31, 1]),
        ("extract(month from d + interval 1 day)", [2, 3]),
        ("nullif(n, 7) * -0.5", [None, -4.5]),
        ("n between 1 and 8 and n is not null", [1, 0]),
        ("0.3", [0.3, 0.3]),
    ],
)
def test_expressions(sql, values):
    assert shown(load(LOANS, derived={"x": sql}).read_feature("x")) == values


@pytest.mark.parametrize(
    "sql",
    [
        "state like 'late f_e%'",
        "state like 'LATE%' escape '!'",
        "not (state not like '%FÉE')",
        "not (state not like '%FÉE' escape '!')",
        "contains(state, 'TE F')",
        "starts_with(state, 'late')",
        "ends_with(state, 'FÉE')",
        "instr(state, 'fée') = 6",
        "strpos(state, 'fée') = 6",
        "position('fée' in state) = 6",
        r"regexp_matches(state, '^late\s\D+$')",
        "state similar to 'late.*'",
        "regexp_matches(state, '^Late', 'c') and not regexp_matches(state, '^late', 'c')",
    ],
)
def test_searches_ignore_letter_case(sql):
    assert shown(load({"state": ["Late Fée", "Paid"]}, derived={"x": sql}).read_feature("x")) == [1, 0]


def test_a_column_may_use_earlier_ones_or_replace_a_stored_one():
    portfolio = load({"pd": [25, 50]}, derived={"pd": "pd / 100", "odds": "pd / (1 - pd)"})
    assert listed(portfolio.scores["m"].pd) == [0.25, 0.5]
    assert shown(portfolio.read_feature("odds")) == [1 / 3, 1]


def test_the_source_of_a_derived_target_is_no_feature():
    assert load({"days_late": [0, 120]}, derived={"y": "days_late > 90"}).features == ()


def test_row_order_is_kept_over_many_batches():
    values = np.random.default_rng(0).random(300_000)
    assert np.array_equal(load({"a": values}, derived={"x": "a * 2"}).read_feature("x").values, values * 2)


@pytest.mark.parametrize(
    "sql",
    [
        "1; select 2",
        "1 from loans; select 2",
        "1, 2",
        "1 from loans union all select 2",
        "1 from loans where n > 7 --",
        "distinct n",
        "*",
        "(select 1)",
        "random()",
        "now()",
        "current_date",
        "current_setting('threads')",
        "sum(n)",
        "row_number() over ()",
        "unnest([1, 2])",
        "d::timestamptz",
        "state + 1",
        "missing_column",
        "",
        "abs(" * 5000 + "1" + ")" * 5000,
    ],
    ids=lambda sql: sql[:30],
)
def test_anything_but_one_plain_expression_is_refused(sql):
    assert "data.derived.x" in refusal(LOANS, derived={"x": sql})


def test_a_file_cannot_be_read(tmp_path):
    (tmp_path / "other.csv").write_text("a\n1\n")
    assert "subquery" in refusal(LOANS, derived={"x": f"(select a from read_csv('{tmp_path}/other.csv'))"})


def test_a_failed_column_is_reported_once():
    assert "problems" not in refusal(LOANS, derived={"a": "nope", "b": "a + 1"}, weight="b")


def test_the_manual_lists_every_function():
    manual = (Path(__file__).parents[2] / "docs" / "data.md").read_text(encoding="utf-8")
    assert [name for name in FUNCTIONS if name.isidentifier() and f"`{name}`" not in manual] == []
