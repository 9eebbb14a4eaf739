import numpy as np
import pyarrow as pa
import pytest

from tests.loaders.support import listed, load, refusal
from validator.models.columns import name_lookup


@pytest.mark.parametrize(
    ("target", "keys", "outcome"),
    [
        (["1", "0", "", "NA", "None", "1.0"], {}, [1, 0, None, None, None, 1]),
        ([True, False, None], {"bad": 1}, [1, 0, None]),
        ([1, 0], {"bad": 0}, [0, 1]),
        ([0, 0], {"bad": 1}, [0, 0]),
        ([1.0, 2.0, None], {"bad": 2}, [0, 1, None]),
        ([1, 0, -1], {"unknown": -1}, [1, 0, None]),
        (["BAD ", "good", "open", "N/A", "none"], {"bad": "bad", "unknown": "Open"}, [1, 0, None, None, 0]),
    ],
)
def test_outcomes(target, keys, outcome):
    assert listed(load({"y": target}, **keys).outcome) == outcome


@pytest.mark.parametrize("target", [["good", "bad"], [1, 2]])
def test_the_bad_label_is_never_guessed(target):
    assert "bad = [...]" in refusal({"y": target})


def test_a_misspelt_bad_label():
    assert "Did you mean 'Charged Off'?" in refusal({"y": ["Paid", "Charged Off"]}, bad="chargd off")


def test_the_note_on_labels_keeps_rare_ones_to_itself():
    bad, good = load({"y": ["Paid"] * 10 + ["Lost", "Ann Lee"]}, bad="lost").notes
    assert bad.values["labels"] == ["Lost"]
    assert good.values["labels"][0] == "Paid"
    assert "Ann" not in good.model_dump_json()


def test_samples():
    labels = {"s": ["OOT", "dev", " Test"]}
    samples = load(labels, sample="s", sample_labels={"train": "DEV"}).samples
    assert samples == {"train": slice(0, 1), "test": slice(1, 2), "oot": slice(2, 3)}
    assert "row 2: 's' holds 'dev'" in refusal(labels, sample="s")
    assert "row 2: 's' is empty" in refusal({"s": ["train", None]}, sample="s")
    assert load(labels).samples == {"all": slice(0, 3)}


def test_a_safer_score_is_negated_and_keeps_its_pd():
    score = load({"s": [600, 700]}, {"models": {"m": {"score": "s", "higher_is": "safer", "pd": "pd"}}}).scores["m"]
    assert (listed(score.risk), listed(score.pd)) == ([-600, -700], [0.1, 0.1])


def test_central_tendency_sets_the_mean_pd():
    models = {"models": {"m": {"score": "s", "higher_is": "riskier", "central_tendency": 0.05}}}
    assert load({"s": range(20)}, models).scores["m"].pd.mean() == pytest.approx(0.05)
    assert "both good and bad" in refusal({"s": [1, 2], "y": [0, 0]}, models)


def test_unscored_rows():
    loans = {"pd": [0.1, None, -1, 0.4], "w": [1, None, 0, 2], "d": [7, None, None, 3]}
    keys = {"special_values": {"pd": -1}, "weight": "w", "period": "d"}
    assert "rows 2 and 3: 'pd' has no score" in refusal(loans, **keys)
    portfolio = load(loans, unscored="exclude", **keys)
    assert (listed(portfolio.weight), listed(portfolio.calendar.codes)) == ([1, 2], [1, 0])
    assert [(step.rows, step.defaults) for step in portfolio.exclusions] == [(2, 1)]
    assert "no row has a score" in refusal({"pd": [None, None]}, unscored="exclude")


def test_every_problem_is_listed_at_once():
    models = {"models": {"m": {"pd": "pd"}, "n": {"score": "pd"}}, "rule": {"kind": "column"}}
    message = refusal({"pd": [15, 3], "w": [1, 0], "x": ["1", "?!"]}, models, weight="w", amount="amout")
    for part in ("no direction", "takes the key", "percentage", "a weight is above 0", "'?!'", "no column 'amout'"):
        assert part in message


def priced(economics, **columns):
    loans = {"a": [100, 200], "t": ["36 months", " 60 Months"]} | columns
    return loans, {"economics": {"interest_rate": 0.25, "lgd": 0.5} | economics}


def test_pricing():
    loans, spec = priced({"interest_rate": "r", "funding_rate": 0.125, "high_cost_credit": True}, r=["25%", "300%"])
    portfolio = load(loans, spec, amount="a", term_months="t")
    assert listed(portfolio.price_columns["r"]) == [0.25, 3]
    assert (listed(portfolio.term_months), portfolio.features) == ([36, 60], ())


@pytest.mark.parametrize(
    ("economics", "columns", "message"),
    [
        ({"lgd": 60, "high_cost_credit": True}, {}, "economics.lgd = 60"),
        ({"interest_rate": 24}, {}, "high_cost_credit"),
        ({"interest_rate": "r"}, {"r": [0.2, 24]}, "row 2: 'r' holds 24"),
        ({"lgd": "r"}, {"r": [0.2, None]}, "row 2: 'r' is empty"),
        ({"funding_rate": 0.3}, {}, "no loan earns"),
        ({}, {"a": [1, -1]}, "cannot be negative"),
        ({}, {"t": [0, 12]}, "a term is in months"),
        ({"realised_profit": "p"}, {"p": [None, None], "y": [None, 1]}, "row 2: 'p' is empty"),
    ],
)
def test_impossible_economics(economics, columns, message):
    assert message in refusal(*priced(economics, **columns), amount="a", term_months="t")


def test_recorded_decisions():
    rule = {"rule": {"kind": "column", "column": "ok"}}
    assert listed(load({"ok": ["Approved", "no", "1"]}, rule).recorded_decisions["m"]) == [True, False, True]
    assert "row 2: 'ok' holds 'pending'" in refusal({"ok": ["yes", "pending"]}, rule)


def test_factors_and_binned_columns_are_always_features_in_the_spec_s_spelling():
    spec = {"models": {"m": {"pd": "pd", "factors": ["Amount"]}}, "bins": {"b": [1]}}
    loans = {"amount": [1], "b": [1], "c": [1], "d": [1]}
    assert set(load(loans, spec, amount="amount", features=["c"]).features) == {"Amount", "b", "c"}


def test_nested_columns_are_not_features():
    portfolio = load(pa.table({"y": [0], "pd": [0.1], "tags": [[1]], "more": [{"a": 1}]}))
    assert (portfolio.features, portfolio.notes[0].values["names"]) == ((), ["tags", "more"])


@pytest.mark.parametrize(
    ("spec", "keys", "message"),
    [
        ({"bins": {"job": [1, 2]}}, {}, "bins.job needs numbers"),
        ({"bins": {"jobs": [1, 2]}}, {}, "no column 'jobs' (bins). Did you mean 'job'?"),
        ({"bins": {"JOB": [["a"]]}}, {"features": ["job"]}, "one way"),
        ({}, {"special_values": {"z": 1}}, "no column 'z'"),
        ({}, {"features": ["when"]}, "holds dates"),
        ({"models": {"m": {"pd": "pd", "factors": ["y"]}}}, {}, "names the target"),
        ({"models": {"m": {"pd": "pd", "raw_factors": {"job": "safer"}}}}, {}, "raw_factors needs numbers"),
    ],
)
def test_features_that_cannot_be_used(spec, keys, message):
    assert message in refusal({"job": ["a", "b"], "when": np.array([0, 1], "datetime64[D]")}, spec, **keys)


def test_a_space_and_an_underscore_make_different_columns():
    portfolio = load({"net income": [1, 2], "net_income": [3, 4]}, features=[" NET  Income", "Net_Income"])
    assert [listed(portfolio.read_feature(name).values) for name in portfolio.features] == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("present", "wanted", "place"),
    [
        (["age", "Net  income"], "net_income", 1),  # As LightGBM writes it.
        (["age", "net_income"], "Net Income", 1),
        (["net_income", "net income"], "Net Income", 1),
        (["net income", "net_income"], "Net_Income", 1),
        (["age", 7], "7", 1),
        (["netincome"], "net income", -1),
    ],
)
def test_a_models_input_is_found_by_the_nearest_spelling(present, wanted, place):
    assert name_lookup(present)(wanted) == place
