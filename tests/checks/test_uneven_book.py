"""The small book with weights, unknown outcomes and extreme prices. Its own file lists what each loan earns."""

import pytest

from tests.checks.test_small_book import BOOK, CELLS, HALF, ONE, PRICES, money, without_outcome
from tests.models.support import as_categories, book, booster
from tests.support import run

approx = pytest.approx
FIRST_FIVE_TIMES = BOOK.assign(weight=[5, 1, 1, 1, 1, 1, 1, 1])
EARNED = [1, 2, 4, -8, 16, 32, -64, -128]


def with_rule_for_b(**rule):
    return ONE | {"b": {"pd": "b", "rule": rule}}


def test_approval_rates_are_matched_by_weight():
    """`a` takes loans 1 and 2, which weigh 6 of 12. To match that, `b` takes 5, 6 and four fifths of 1."""
    models = with_rule_for_b(kind="cutoff", pd=0.01)
    outcome = money("comparison.swap_set,economics.profit", FIRST_FIVE_TIMES, models=models)
    assert outcome.value("approval_rate", model="a") == approx(0.5)
    assert [outcome.value("equal_rate_swap_rows", item=cell) for cell in CELLS] == approx([0.8, 1.2, 2, 4])


def test_a_rule_on_expected_profit_is_tightened_by_pd_over_break_even_pd():
    """`a` takes loans 1, 2 and 3. So `b` takes 5, 6 and 7, although loan 1 has a lower PD than loan 7."""
    outcome = money("comparison.swap_set", models=with_rule_for_b(kind="expected_profit"), rule=HALF | {"rate": 3 / 8})
    assert [outcome.value("equal_rate_swap_rows", item=cell) for cell in CELLS] == approx([0, 3, 3, 2])


@pytest.mark.parametrize(("lgd", "shift", "reached"), [(0.05, "-0.10", 0), (0.95, "+0.10", 1)])
def test_a_shifted_lgd_stays_between_nothing_and_the_whole_loan(lgd, shift, reached):
    outcome = money("comparison.sensitivity", economics=PRICES | {"lgd": lgd})
    gain = outcome.value("scenario_profit_difference", item=f"margin +0.00, lgd {shift}")
    assert gain == approx(600 + 1000 * reached)


def test_a_loan_priced_below_cost_breaks_even_at_no_pd():
    table = BOOK.assign(rate=[0.01] + [0.25] * 7)
    outcome = money("economics.loans", table, economics=PRICES | {"interest_rate": "rate"})
    assert outcome.value("break_even_pd", item="p5") == 0


def test_the_recorded_profit_of_a_loan_with_no_outcome_does_not_move_the_best_cutoff():
    """Loan 8 is recorded as earning 500, which would pay for the default of loan 7."""
    table = without_outcome(8).assign(earned=[*EARNED[:7], 500])
    outcome = money("economics.rules", table, models=ONE, economics={"realised_profit": "earned"})
    assert outcome.value("profit_best_cutoff") == approx(47)


def test_other_economics_move_the_recorded_profit():
    """The swap gives up loans 2, 3 and 4 for 5, 6 and 7. Ten points of LGD add 100 to its gain."""
    outcome = money(
        "comparison.sensitivity", BOOK.assign(earned=EARNED), economics=PRICES | {"realised_profit": "earned"}
    )
    assert outcome.value("scenario_profit_difference", item="margin +0.00, lgd +0.10") == approx(-16 + 2 + 100)


def test_the_best_cutoff_counts_weights():
    """With loan 5 counted twice, loans 4 to 6 together earn 200."""
    outcome = money("economics.rules", BOOK.assign(weight=[1, 1, 1, 1, 2, 1, 1, 1]), models=ONE)
    assert outcome.value("profit_best_cutoff") == approx(400 + 200)


def test_the_ks_cutoff_counts_weights():
    """Approving loans 1 to 3 takes 7/9 of the goods and no default; going on to loan 6 leads by only 2/3."""
    assert money("economics.rules", FIRST_FIVE_TIMES, models=ONE).value("profit_ks_cutoff") == approx(500 + 200 + 100)


def test_the_ks_cutoff_leaves_out_loans_with_no_outcome():
    """Loans 1 to 6 lead by 2/3, and loans 1 to 3 by 3/5. Were loan 2 counted as good, they would by 7/9."""
    table = BOOK.assign(weight=[2, 4, 1, 1, 1, 1, 1, 1], y=without_outcome(2).y)
    assert money("economics.rules", table, models=ONE).value("profit_ks_cutoff") == approx(200 + 100 - 1000 + 900)


def test_the_expected_profit_curve_counts_weights():
    outcome = money("economics.rules", FIRST_FIVE_TIMES, models=ONE)
    expected = next(block for block in outcome.check("economics.rules").blocks if block.kind == "chart").series[1]
    assert dict(zip(expected.x, expected.y, strict=True))[0.5] == approx(5 * (99 - 5) + (196 - 20))


def test_a_rescored_loan_is_held_against_the_weighted_cutoff():
    """The column approves the first two loans, half of the weight. The model would decline both, and no other."""
    riskiest = book().iloc[booster().predict(as_categories(book())).argsort()[-8:]].reset_index(drop=True)
    table = riskiest.drop(columns="sample").assign(pd=BOOK.id / 1000, weight=FIRST_FIVE_TIMES.weight, y=BOOK.y)
    outcome = run(table, "implementation.reconciliation", models={"m": {"fitted": booster(), "pd": "pd"}}, rule=HALF)
    assert outcome.value("decisions_changed") == 2
