"""Portfolios whose outcome is an amount, a time or absent, and those with no model."""

import numpy as np
import pandas as pd
import pytest

from tests.loaders.support import listed, refusal
from validator.errors import InputError, Problems
from validator.loaders import load_portfolio
from validator.spec import Spec


def load(columns, outcome="default", models=None, **data):
    """The columns gain an id, so that the loans stay in the order given."""
    table = pd.DataFrame(columns).rename_axis("id").reset_index()
    spec = Spec.model_validate({"data": {"id": "id"} | data, "models": models or {}})
    return load_portfolio(spec, table, Problems(), outcome=outcome)


def test_a_portfolio_needs_neither_a_target_nor_a_model():
    portfolio = load({"x": [3, 1, 2]})
    assert (portfolio.outcome_kind, listed(portfolio.outcome)) == (None, [None, None, None])
    assert (portfolio.scores, portfolio.features, portfolio.duration) == ({}, ("x",), None)


def test_scores_are_read_without_a_target():
    portfolio = load({"pd": [0.3, 0.1]}, models={"m": {"pd": "pd"}})
    assert (portfolio.outcome_kind, listed(portfolio.scores["m"].pd)) == (None, [0.3, 0.1])


def test_a_model_with_no_output_names_features_but_has_no_score():
    portfolio = load({"y": [1, 0], "x": [1, 2]}, models={"m": {"factors": ["x"]}}, target="y", features=[])
    assert (portfolio.outcome_kind, portfolio.scores, portfolio.features) == ("default", {}, ("x",))


@pytest.mark.parametrize("amounts", [[-0.2, 1.4, None, 0, -999], ["-0,2", "1,4", " ", "0", "-999"]])
def test_an_amount_is_any_finite_number_and_unknown_where_blank_or_special(amounts):
    portfolio = load({"lgd": amounts}, "amount", target="lgd", special_values={"lgd": [-999]})
    assert (portfolio.outcome_kind, listed(portfolio.outcome)) == ("amount", [-0.2, 1.4, None, 0, None])


def test_an_excluded_amount_of_one_is_no_default():
    (exclusion,) = load({"lgd": [1, 0.5]}, "amount", target="lgd", exclusions={"first": "id = 0"}).exclusions
    assert (exclusion.rows, exclusion.defaults) == (1, 0)


def test_a_time_is_a_default_flag_with_a_duration():
    portfolio = load({"y": [1, 0, None], "months": [0, 7.5, None]}, "time", target="y", duration="months")
    assert (portfolio.outcome_kind, listed(portfolio.outcome)) == ("time", [1, 0, None])
    assert (listed(portfolio.duration), portfolio.features) == ([0, 7.5, None], ())
    assert listed(portfolio.take({"some": np.array([1])}).duration) == [7.5]


@pytest.mark.parametrize(
    ("columns", "outcome", "keys", "message"),
    [
        ({"y": [0.5, np.inf]}, "amount", {}, "row 2: 'y' is infinite"),
        ({"y": ["0.5", "lost"]}, "amount", {}, "row 2: 'y' holds 'lost' where a number is expected"),
        ({"y": [0, 1]}, "amount", {"bad": 1}, "the target is an amount"),
        ({"y": [0, 1], "t": [1, 2]}, "amount", {"duration": "t"}, "data.duration is only for"),
        ({"y": [0, 1]}, "time", {}, "'data.duration' is required"),
        ({"y": [0, 1]}, "time", {"duration": "t"}, r"no column 't' \(data.duration\)"),
        ({"y": [0, 1], "t": [1, -2]}, "time", {"duration": "t"}, "row 2: 't' holds -2, but a duration cannot be"),
        ({"y": [0, 1], "t": [None, 2]}, "time", {"duration": "t"}, "row 1: 't' is empty"),
    ],
)
def test_what_does_not_fit_the_kind_of_outcome_is_refused(columns, outcome, keys, message):
    with pytest.raises(InputError, match=message):
        load(columns, outcome, target="y", **keys)


def test_amounts_cannot_turn_a_score_into_a_pd():
    models = {"m": {"score": "s", "higher_is": "safer", "central_tendency": 0.1}}
    with pytest.raises(InputError, match="needs both good and bad loans"):
        load({"y": [0, 0.5, 1], "s": [3, 2, 1]}, "amount", models, target="y")


def test_a_users_spec_cannot_have_a_duration():
    assert "data.duration is only for" in refusal({"t": [1, 2]}, duration="t")


def test_each_loan_knows_its_row_of_the_table():
    portfolio = load({"key": [30, 10, 99, 20]}, id="key", exclusions={"odd": "key = 99"})
    assert portfolio.table_row.tolist() == [1, 3, 0]
    assert portfolio.take({"last": np.array([2]), "first": np.array([0])}).table_row.tolist() == [0, 1]
