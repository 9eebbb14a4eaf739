"""Small inputs that other tools get wrong, with answers worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from tests.support import ECONOMICS, counted, loans, odds_times, run, words
from validator.errors import InputError
from validator.results import Figure, Message

B = [(90, 10, {"x": 1}), (60, 40, {"x": 2})]
SCORE = {"m": {"score": "score", "higher_is": "riskier"}}
ON_X = {"m": {"pd": "pd", "factors": ["x"]}}
RAW_X = {"m": {"pd": "pd", "raw_factors": {"x": "riskier"}}}


def near(value):
    return pytest.approx(value, abs=1e-6)


def drift(reference, current, **spec):
    values = [*reference, *current]
    sample = ["train"] * len(reference) + ["test"] * len(current)
    table = {"x": values, "sample": sample, "y": np.arange(len(values)) % 2, "pd": 0.5}
    return run(table, "stability.features", **spec)


def repeated(values, counts):
    return [value for value, count in zip(values, counts, strict=True) for _ in range(count)]


def sheet(outcome):
    """The columns of the one feature's WoE table, by their headings."""
    blocks = outcome.check("factors.information").blocks
    table = next(block for block in blocks if block.kind == "table" and block.placement == "appendix")
    cells = [[one.value if isinstance(one, Figure) else one for one in row] for row in table.rows]
    cells = [[words(one) if isinstance(one, Message) else one for one in row] for row in cells]
    return dict(zip(map(words, table.columns), map(list, zip(*cells, strict=True)), strict=True))


@pytest.mark.parametrize(
    ("reference", "current", "spec", "psi"),
    [
        (repeated([1, 2, 3], [50, 48, 2]), repeated([1, 2], [50, 50]), {}, 0.032841),
        (repeated("AB", [50, 50]), repeated("ABC", [40, 40, 20]), {}, 0.783426),
        (repeated([1, 2, None], [45, 45, 10]), repeated([1, 2, None], [25, 25, 50]), {}, 0.878890),
        (range(1, 101), [*range(1, 101), *[500] * 100], {"bins": {"x": [26, 51, 76]}}, 0.603539),
        (repeated([0, 1], [95, 5]), repeated([0, 1], [60, 40]), {}, 0.888641),
    ],
    ids=["empty bin", "new category", "missing values", "out of range", "rare flag"],
)
def test_psi_loses_no_rows(reference, current, spec, psi):
    assert drift(reference, current, **spec).value("feature_psi") == near(psi)


def test_a_bin_that_is_empty_on_one_side_is_flagged():
    outcome = drift(repeated([1, 2, 3], [50, 48, 2]), repeated([1, 2], [50, 50]))
    table = next(block for block in outcome.check("stability.features").blocks if block.kind == "table")
    assert words(table.rows[0][-1]).startswith("†")
    assert "empty on one side" in words(table.note)


def test_no_drift_on_100_rows_a_side_is_no_finding():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 40))).add_prefix("x")
    table = table.assign(sample=["train", "test"] * 100, y=[0, 0, 1, 1] * 50, pd=0.5)
    outcome = run(table, "stability.features")
    assert sum(one.value > 0.1 for one in outcome.metrics("feature_psi")) > 20
    assert not outcome.findings()


def test_a_tiny_shift_on_a_million_rows_a_side_is_green():
    shift = np.repeat([0, 0.01], 1_000_000)
    score = np.random.default_rng(0).normal(size=len(shift)) + shift
    sample = pd.Categorical.from_codes((shift > 0).astype(int), ["train", "test"])
    table = {"id": np.arange(len(shift)), "score": score, "sample": sample, "y": np.arange(len(shift)) % 2}
    assert run(table, "stability.scores", models=SCORE).metric("score_psi").rating == "green"


def test_missing_and_special_values_get_their_own_woe():
    table = counted(*B, (20, 80, {"x": None}), (80, 20, {"x": -9}), pd=0.3)
    outcome = run(table, "factors.information", data={"special_values": {"x": [-9]}})
    woe = dict(zip(sheet(outcome)["Bin"], sheet(outcome)["WoE"], strict=True))
    assert (woe["Missing"], woe["Special: −9"]) == (near(-1.897120), near(0.875469))
    strength = next(block for block in outcome.check("factors.information").blocks if block.kind == "table")
    assert strength.rows[0][-1].value == near(0.613333)


def test_a_bin_of_defaults_only_has_a_rate_of_1_and_is_flagged():
    columns = sheet(run(counted(*B, (0, 30, {"x": None}), pd=0.3), "factors.information"))
    assert (columns["Bin"][-1], columns["Default rate"][-1], columns["WoE"][-1][0]) == ("Missing", 1, "†")


def test_a_feature_equal_to_the_target_is_a_leak():
    finding = run(counted((150, 0, {"x": 0}), (0, 50, {"x": 1}), pd=0.3), "data.leakage").finding()
    assert (finding.item, finding.severe) == ("x", True)


def test_a_rare_flag_keeps_its_information():
    table = counted((940, 20, {"x": 0}), (10, 30, {"x": 1}), pd=0.05)
    assert run(table, "factors.information").value("iv") == near(2.917164)


def test_declared_bins_need_not_be_monotonic():
    table = counted(*B, (85, 15, {"x": 3}), pd=0.2)
    assert sheet(run(table, "factors.information", bins={"x": [2, 3]}))["Default rate"] == near([0.1, 0.4, 0.15])


def test_a_value_on_an_edge_goes_to_the_upper_bin():
    table = counted((90, 10, {"x": 29}), (30, 20, {"x": 30}), pd=0.2)
    columns = sheet(run(table, "factors.information", bins={"x": [30]}))
    assert (columns["Bin"], columns["Rows"]) == (["under 30", "30 and over"], [100, 50])


def test_close_edges_get_distinct_labels():
    edges = [0.011, 0.012, 0.013, 0.014]
    table = counted(*((20, 5, {"x": x}) for x in [0.01, *edges]), pd=0.2)
    assert len(set(sheet(run(table, "factors.information", bins={"x": edges}))["Bin"])) == 5


def test_fractional_weights_are_neither_truncated_nor_ignored():
    light = run(counted(*B, pd=0.25, weight=0.25), "factors", models=RAW_X)
    assert (light.value("iv"), light.value("coefficient")) == (near(0.716704), near(1.791759))
    uneven = counted((45, 0, {"x": 1, "weight": 0.5}), (0, 10, {"x": 1}), B[1], pd=0.25).fillna({"weight": 0.25})
    weighted = run(uneven, "factors", models=RAW_X)
    assert (weighted.value("iv"), weighted.value("coefficient")) == (near(0.716704), near(1.791759))


def test_neighbours_can_overlap_and_still_differ():
    table = counted((900, 100, {"x": 1}), (870, 130, {"x": 2}), pd=0.1)
    outcome = run(table, "factors.overlap", bins={"x": [2]}, models=ON_X)
    *_, p_value, advice = next(one for one in outcome.check("factors.overlap").blocks if one.kind == "table").rows[0]
    assert outcome.value("woe_overlaps") == 1
    assert (p_value.value, words(advice)) == (pytest.approx(0.036, abs=6e-4), "May stay: the rates differ")


def test_vif_is_computed_with_an_intercept():
    table = counted(*((20, 5, {"a": a, "b": b}) for a in (9, 11) for b in (9, 11)), pd=0.2)
    models = {"m": {"pd": "pd", "raw_factors": {"a": "riskier", "b": "riskier"}}}
    assert [one.value for one in run(table, "factors.regression", models=models).metrics("vif")] == near([1, 1])


def test_separation_is_named():
    outcome = run(counted((15, 5, {"x": 0}), (0, 10, {"x": 1}), pd=0.5), "factors.regression", models=RAW_X)
    assert "separates the outcomes" in outcome.finding_text(limit="separation")
    assert outcome.value("p_value") is None


def test_noise_that_looks_significant_as_woe_is_not_confirmed():
    table = loans(4000).assign(x=np.random.default_rng(1).choice(list("abcdefghij"), 4000))
    bins = {"x": [[level] for level in "abcdefghij"]}
    outcome = run(table, "factors.regression", bins=bins, models=ON_X)
    assert outcome.value("p_value") < 0.05
    assert outcome.metric("p_value").rating == "inconclusive"
    assert "do not confirm x" in outcome.lead("factors.regression")
    assert "bins fitted to noise" in outcome.finding_text(limit="p_value")
    assert "no fault" not in outcome.lead("factors.regression")


@pytest.mark.parametrize(("values", "flagged"), [((0, 1), False), (range(8), True)])
def test_only_a_factor_with_values_enough_to_fit_noise_is_suspected_of_it(values, flagged):
    """500 against 592 defaults is 2.9 standard errors: under sqrt(chi-squared) for 7 degrees, 3.75, but not for 1."""
    each = len(values) // 2
    cells = (
        ((5000 - bad) // each, bad // each, {"x": x, "sample": sample})
        for sample, bads in (("train", (500, 592)), ("test", (548, 544)))
        for x in values
        for bad in [bads[x // each]]
    )
    outcome = run(counted(*cells, pd=0.1), "factors.regression", models=ON_X, bins={"x": [each]})
    assert outcome.metric("holdout_p_value").flagged == flagged
    assert not flagged or "reverse its sign" in outcome.finding_text(limit="p_value")


def test_a_strong_factor_is_not_faulted_for_a_holdout_that_does_not_confirm_it():
    table = counted(
        (900, 100, {"x": 0, "sample": "train"}),
        (700, 300, {"x": 1, "sample": "train"}),
        (800, 200, {"x": 0, "sample": "test"}),
        (810, 190, {"x": 1, "sample": "test"}),
        pd=0.2,
    )
    outcome = run(table, "factors.regression", models=ON_X)
    assert (outcome.value("holdout_p_value"), outcome.check("factors.regression").rating) == (1, "inconclusive")


def test_a_reversed_model_is_never_flipped():
    table = pd.DataFrame({"y": [0, 0, 0, 1, 0, 1], "pd": [0.6, 0.5, 0.4, 0.3, 0.2, 0.1]})
    few, many = (run(rows, "discrimination.gini") for rows in (table, pd.concat([table] * 100)))
    assert (few.value("gini"), few.value("ks"), few.metric("gini").rating) == (-0.75, 0, "inconclusive")
    assert (many.value("gini"), many.metric("gini").rating) == (-0.75, "red")
    assert "wrong way round" in many.finding_text()
    assert "wrong way round" in many.lead("discrimination.gini")


@pytest.mark.parametrize("labels", [["good", "bad"], [1, 2]])
def test_which_label_is_bad_is_never_guessed(labels):
    with pytest.raises(InputError, match=r"\bbad = |data\.bad"):
        run({"y": labels * 10, "pd": [0.1, 0.9] * 10})


@pytest.mark.parametrize("seed", range(3))
def test_ties_give_one_answer_in_any_row_order(seed):
    table = counted((3, 1, {"score": 0.1}), (1, 3, {"score": 0.2})).sample(frac=1, random_state=seed)
    outcome = run(table.assign(id=range(8)), "discrimination.gini", models=SCORE)
    assert (outcome.value("gini"), outcome.value("ks")) == (0.5, 0.5)


def test_a_sample_with_no_defaults_is_inconclusive():
    table = loans(1000)
    outcome = run(table.assign(y=table.y * (table["sample"] == "train")), "discrimination,calibration.ece")
    for check in ("discrimination.gini", "discrimination.fall", "calibration.ece"):
        assert outcome.check(check).rating == "inconclusive"
    assert outcome.results.models[0].incomplete


def test_weights_reach_the_auc():
    table = {"y": [0, 1, 0, 1], "score": [0.1, 0.2, 0.3, 0.4], "weight": [1, 1, 8, 1]}
    assert run(table, "discrimination.gini", models=SCORE).value("auc") == near(0.555556)


def test_errors_in_low_pds_do_not_cancel():
    assert run(counted((91, 9, {"pd": 0.01}), (99, 1, {"pd": 0.09})), "calibration.ece").value("ece") == near(0.08)


def test_pds_of_1_on_good_loans():
    outcome = run(counted((50, 0, {"pd": 1.0})), "calibration.ece")
    assert outcome.value("ece") == 1
    assert 10 < outcome.value("log_loss") < 100


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("rule", "profit"), [({"kind": "cutoff", "pd": 0.05}, -200), ({"kind": "approval_rate", "rate": 0.6}, -100)]
)
def test_ties_at_the_cutoff(rule, profit, order):
    table = {"pd": [0.02, 0.05, 0.05, 0.05, 0.2], "y": [0, 0, 0, 1, 1], "earned": [100, 100, 100, -500, -500]}
    table = pd.DataFrame(table)[::order].assign(id=range(5))
    outcome = run(table, "economics.profit", rule=rule, economics={"realised_profit": "earned"})
    assert outcome.value("profit") == near(profit)


def test_swap_ins_with_no_outcome_are_never_counted_as_good():
    unknown = pd.DataFrame({"y": [np.nan] * 30, "old": 0.3, "new": 0.05})
    table = pd.concat([counted((8, 2, {"old": 0.3, "new": 0.05}), (40, 2, {"old": 0.05, "new": 0.05})), unknown])
    outcome = run(
        table.assign(amount=1000, term_months=12),
        "comparison.swap_set",
        models={"old": {"pd": "old"}, "new": {"pd": "new"}},
        rule={"kind": "cutoff", "pd": 0.1},
        economics=ECONOMICS,
    )
    assert outcome.value("swap_default_rate", item="challenger_only") == near(0.2)
    assert [outcome.value(f"swap_in_default_rate_{end}") for end in ("lowest", "highest")] == near([0.05, 0.8])
    assert outcome.value("swap_in_break_even") == near(60 / (60 + 600))
    assert "lies from 5.0% to 80.0%" in outcome.lead("comparison.swap_set")


def test_twelve_rows_a_borrower_give_the_interval_of_the_borrowers():
    def width(table):
        gini = run(table, "discrimination.gini", replicates=1000).metric("gini")
        return gini.high - gini.low

    table = loans(400, samples=None).rename(columns={"id": "borrower"})
    assert width(pd.concat([table] * 12)) == pytest.approx(width(table), rel=0.15)


@pytest.mark.parametrize("index", [range(499, -1, -1), [7] * 500], ids=["reversed", "repeated"])
def test_a_data_frames_index_changes_nothing(index):
    table = loans(500)
    first, second = (run(one, "discrimination.gini") for one in (table, table.set_axis(index)))
    assert first.results.metrics == second.results.metrics


@pytest.mark.parametrize("samples", [("train", "test"), None])
def test_class_weights_are_named_as_a_cause_of_high_pds(samples):
    table = loans(samples=samples)
    outcome = run(table.assign(pd=odds_times(table.pd, 5)), "calibration.ece")
    assert outcome.finding(part_of=None).rating == "red"
    assert "class weights" in outcome.finding_text(part_of=None)
