"""Money on a book small enough to work out by hand.

At a margin of 20% a repaid loan earns a tenth of its amount for each year of its term; a default loses half of it.

    loan          1     2     3     4     5     6     7     8
    if repaid   100   200   100   200   300   600   300   600
    if not     -500 -1000  -500 -1000  -500 -1000  -500 -1000
    realised    100   200   100 -1000   300   600  -500 -1000

Loans 1 to 4 break even at a PD of 1/6, and loans 5 to 8 at 3/8.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from tests.support import run, words

BOOK = pd.DataFrame(
    {
        "id": range(1, 9),
        "y": [0, 0, 0, 1, 0, 0, 1, 1],
        "amount": [1000, 2000] * 4,
        "term_months": [12] * 4 + [36] * 4,
        "a": [0.01, 0.02, 0.05, 0.10, 0.20, 0.30, 0.40, 0.50],
        "b": [0.03, 0.30, 0.20, 0.60, 0.01, 0.02, 0.04, 0.50],
        "points": [800, 750, 700, 650, 600, 550, 500, 450],
        "booked": [1, 0, 1, 0, 1, 0, 1, 0],
    }
)
ONE, BOTH = {"a": {"pd": "a"}}, {"a": {"pd": "a"}, "b": {"pd": "b"}}
HALF = {"kind": "approval_rate", "rate": 0.5}
PRICES = {"interest_rate": 0.25, "funding_rate": 0.04, "operating_cost": 0.01, "lgd": 0.5}
CELLS = ("both", "champion_only", "challenger_only", "neither")
approx = pytest.approx


def money(only, table=BOOK, **spec):
    return run(table, only, **{"models": BOTH, "rule": HALF, "economics": PRICES} | spec)


def without_outcome(*ids):
    return BOOK.assign(y=BOOK.y.mask(BOOK.id.isin(ids)))


@pytest.mark.parametrize(
    ("rule", "rate", "profit"),
    [
        (HALF, 0.5, -600),
        ({"kind": "approval_rate", "rate": 0.4375}, 0.4375, 400 - 1000 / 2),
        ({"kind": "approval_rate", "rate": 0}, 0, 0),
        ({"kind": "approval_rate", "rate": 1}, 1, -1200),
        ({"kind": "cutoff", "pd": 0.2}, 5 / 8, -300),
        ({"kind": "cutoff", "score": 700}, 3 / 8, 400),
        ({"kind": "expected_profit"}, 6 / 8, 300),
        ({"kind": "column", "column": "booked"}, 0.5, 0),
    ],
)
def test_each_kind_of_rule(rule, rate, profit):
    outcome = money("economics.profit", models={"a": {"pd": "a", "score": "points", "higher_is": "safer"}}, rule=rule)
    assert (outcome.value("approval_rate"), outcome.value("profit")) == approx((rate, profit), abs=1e-9)
    assert outcome.value("profit_approve_all") == approx(-1200)


@pytest.mark.parametrize(
    ("model", "cutoff"), [({"pd": "a"}, {"pd": 0.2}), ({"score": "a", "higher_is": "riskier"}, {"score": 0.2})]
)
def test_a_value_in_single_precision_still_meets_its_cutoff(model, cutoff):
    table = BOOK.assign(a=BOOK.a.astype(np.float32).astype(float))
    outcome = money("economics.profit", table, models={"a": model}, rule={"kind": "cutoff"} | cutoff)
    assert outcome.value("approval_rate") == 5 / 8


def test_weights_count_in_the_approval_rate_and_in_money():
    outcome = money("economics.profit", BOOK.assign(weight=[5, 1, 1, 1, 1, 1, 1, 1]), models=ONE)
    assert outcome.value("profit") == approx(5 * 100 + 200)


def test_economics_may_be_columns():
    table = BOOK.assign(rate=[0.45] + [0.25] * 7, recovery=[0.5] * 3 + [0.1] * 5)
    prices = PRICES | {"interest_rate": "rate", "lgd": "recovery"}
    assert money("economics.profit", table, models=ONE, economics=prices).value("profit") == approx(500 - 200)


def test_a_realised_profit_column_replaces_the_formula():
    table = BOOK.assign(earned=[1, 2, 4, -8, 16, 32, -64, -128])
    outcome = money("economics,comparison", table, economics={"realised_profit": "earned"})
    assert [outcome.value("profit", model=model) for model in "ab"] == approx([-1, -15])
    assert outcome.value("profit_best_cutoff", model="a") == approx(47)
    assert "as recorded in earned" in outcome.lead("economics.loans")
    assert "No interest rate" in outcome.reason("economics.sensitivity")
    assert not outcome.metrics("expected_profit")


def test_break_even_and_expected_profit():
    outcome = money("economics.loans,economics.profit")
    assert [outcome.value("break_even_pd", item=end) for end in ("p5", "p95")] == approx([1 / 6, 3 / 8])
    assert outcome.value("expected_profit", model="a") == approx((99 - 5) + (196 - 20) + (95 - 25) + (180 - 100))


def test_the_profit_curve_and_the_rules_side_by_side():
    outcome = money("economics.rules", models=ONE)
    top, whole = (one for one in outcome.check("economics.rules").blocks if one.kind == "chart")
    assert [whole.series[0].y[rate] for rate in (0, 10, 25, 50, 75, 100)] == approx([0, 80, 300, -600, 300, -1200])
    realised, expected = (dict(zip(one.x, one.y, strict=True)) for one in top.series[:2])
    assert (realised[0.5], expected[0.5]) == approx((-600, 420))
    # Declining loans 7 and 8 catches two defaults of three and no good loan: the largest lead.
    assert (outcome.value("profit_best_cutoff"), outcome.value("profit_ks_cutoff")) == approx((400, 300))
    assert outcome.value("rule_shortfall", item="deployed") == approx((400 + 600) / 400)
    assert "approves 37.5% and earns 400; the cut-off at maximum KS earns 25.0% less" in outcome.lead("economics.rules")


def test_the_difference_along_the_approval_range():
    gap = next(one for one in money("comparison.curve").check("comparison.curve").blocks if one.kind == "chart")
    assert [gap.series[1].y[rate] for rate in (25, 50, 75)] == approx([900 - 300, 500 + 600, 800 - 300])
    assert (gap.series[1].low[100], gap.series[1].high[100]) == (0, 0)


def test_swap_cells():
    """`a` approves loans 1 to 4, and `b` loans 1, 5, 6 and 7."""
    outcome = money("comparison.swap_set,comparison.profit")
    for metric, values in (
        ("swap_rows", [1, 3, 3, 1]),
        ("swap_defaults", [0, 1, 1, 1]),
        ("swap_profit", [100, -700, 400, -1000]),
    ):
        assert [outcome.value(metric, item=cell) for cell in CELLS] == approx(values)
    assert outcome.value("profit_difference") == approx(1100)


def test_under_ties_a_rows_share_in_both_is_the_smaller_one():
    outcome = money("comparison.swap_set", BOOK.assign(b=0.1))
    assert [outcome.value("swap_rows", item=cell) for cell in CELLS] == approx([2, 2, 2, 2])


def test_the_gain_in_three_parts():
    models = {"a": {"pd": "a"}, "b": {"pd": "b", "rule": {"kind": "approval_rate", "rate": 0.25}}}
    outcome = money("comparison.drivers", models=models, rule={"kind": "approval_rate", "rate": 0.25})
    # `a` takes 1 and 2 (300). Among the short loans `b` would take 1 and 3 (200); left free it takes 5 and 6 (900).
    parts = ("gain_within_bands", "gain_between_bands", "gain_from_approval_rate")
    assert [outcome.value(part, item="term") for part in parts] == approx([-100, 700, 0])
    assert "term explains the difference" in outcome.lead("comparison.drivers")

    models["b"]["rule"]["rate"] = 1
    outcome = money("comparison.drivers", models=models, rule={"kind": "approval_rate", "rate": 0.25})
    assert [outcome.value(part, item="term") for part in parts] == approx([-100, 700, -1200 - 900])
    assert "how many loans its rule approves" in outcome.lead("comparison.drivers")


def test_swap_ins_and_swap_outs_by_segment():
    """Ten copies of the book. `b` takes on the long loans 5, 6 and 7, and gives up the short loans 2, 3 and 4."""
    table = pd.concat([BOOK.assign(length=["short"] * 4 + ["long"] * 4)] * 10).assign(id=range(80))
    outcome = money("comparison.drivers", table, data={"segments": ["length"]})
    by_segment = outcome.check("comparison.drivers").blocks[-1]
    assert [words(column) for column in by_segment.columns[2:]] == [
        "Rows",
        "Swap-ins",
        "Swap-outs",
        "Gain over champion",
    ]
    assert [(words(label), *(cell.value for cell in cells)) for label, _, *cells in by_segment.rows] == [
        ("length: short", 40, 0, 30, approx(-10 * (200 + 100 - 1000))),
        ("length: long", 40, 30, 0, approx(10 * (300 + 600 - 500))),
    ]


def test_the_models_inside_each_band():
    outcome = money("comparison.drivers")
    by_term = next(block for block in outcome.check("comparison.drivers").blocks[2:] if block.kind == "table")
    # Default rate, mean PD, Gini, approval rate and gain: of `a` and `b` on the short loans, then on the long ones.
    assert [[cell and cell.value for cell in row[2:]] for row in by_term.rows] == [
        approx([0.25, 0.045, 1, 1, None]),
        approx([0.25, 0.2825, 1, 0.25, 700]),
        approx([0.5, 0.35, 1, 0, None]),
        approx([0.5, 0.1425, 1, 0.75, 400]),
    ]


def test_the_swap_set_at_equal_approval_rate():
    models = {"a": {"pd": "a"}, "b": {"pd": "b", "rule": {"kind": "cutoff", "pd": 0.01}}}
    outcome = money("comparison.swap_set", models=models)
    assert [outcome.value("swap_rows", item=cell) for cell in CELLS] == [0, 4, 1, 3]
    assert [outcome.value("equal_rate_swap_rows", item=cell) for cell in CELLS] == [1, 3, 3, 1]
    assert "takes on 1 loan (default rate 0.0%) and gives up 4 loans" in outcome.lead("comparison.swap_set")


def test_sensitivity():
    """At a margin of 25% and an LGD of 40% the loans realise 125, 250, 125, -800, 375, 750, -400 and -800."""
    outcome, best = money("economics.sensitivity,comparison.sensitivity"), "margin +0.05, lgd -0.10"
    assert outcome.value("best_approval_rate", model="a", item=best) == 0.75
    assert outcome.value("cutoff_shortfall", model="a", item=best) == approx((825 + 300) / 825)
    assert "its deployed rule makes a loss" in outcome.lead("economics.sensitivity")
    assert outcome.value("scenario_profit_difference", item=best) == approx(850 + 300)
    assumed = {"margin_shift": 0.05, "lgd_shift": -0.1}
    assert outcome.metric("cutoff_shortfall", model="a", item=best).scenario == assumed
    assert outcome.metric("scenario_profit_difference", item=best).scenario == assumed
    # The swap gains 600 of margin at 20%, and 1,000 times the LGD.
    assert outcome.value("worst_profit_difference") == approx(600 * 15 / 20 + 400)


def test_loss():
    outcome = money("economics.loss", models=ONE)
    pds, exposure = BOOK.a[:4], BOOK.amount[:4] / 2
    stressed = norm.cdf((norm.ppf(pds) + 0.12**0.5 * norm.ppf(0.999)) / 0.88**0.5)
    assert (outcome.value("expected_loss"), outcome.value("realised_loss")) == approx((5 + 20 + 25 + 100, 1000))
    assert outcome.value("loss_quantile") == approx(stressed @ exposure)


def test_bounds_where_outcomes_are_unknown():
    outcome = money("economics,comparison", without_outcome(2, 6))
    assert (outcome.value("approval_rate", model="b"), outcome.value("profit", model="b")) == approx((0.5, -100))
    assert [outcome.value(f"profit_{end}_case", model="b") for end in ("worst", "best")] == approx([-1100, 500])
    # Loan 6 is swapped in and loan 2 swapped out; the rest of the swap gains 700.
    gains = [outcome.value(f"profit_difference_{end}_case") for end in ("worst", "best")]
    assert gains == approx([700 - 1000 - 200, 700 + 600 + 1000])
    assert outcome.value("swap_in_break_even") == approx(1200 / (1200 + 2000))
    assert "2 rows (25.0%) have no outcome" in outcome.lead("economics.declined")
    assert "leave out the loans with no outcome" in outcome.lead("economics.profit")


def test_one_row_with_no_outcome_is_spoken_of_in_the_singular():
    assert "1 row (12.5%) has no outcome" in money("economics.declined", without_outcome(2)).summary


def test_the_grid_of_model_by_rule():
    outcome = money("comparison.rule_or_model")
    gains = {(one.model, one.item): one.value for one in outcome.metrics("gain_on_today")}
    assert (gains["a", "best_cutoff"], gains["b", "best_cutoff"]) == approx((400 + 600, 1000 + 600))
    assert (gains["b", "deployed"], gains["b", "approve_all"]) == approx((1100, -600))


def test_a_defaulted_loan_is_said_to_lose():
    table = next(one for one in money("economics.loans").check("economics.loans").blocks if one.kind == "table")
    assert "interest 25%, funding 4%, operating cost 1% and loss given default 50%" in words(table.note)
    assert "loses its amount times the loss given default" in words(table.note)
