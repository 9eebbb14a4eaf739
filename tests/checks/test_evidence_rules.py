"""A bank's own [evidence] moves the ratings of factors and of leaks."""

import pytest

from tests.support import counted, run, words

RAW_X = {"m": {"pd": "pd", "raw_factors": {"x": "riskier"}}}


@pytest.fixture
def under(tmp_path):
    def run_under(rule, table, check, **spec):
        path = tmp_path / "bank.toml"
        path.write_text(f"[evidence]\n{rule}\n")
        return run(table, check, policy=str(path), **spec)

    return run_under


def two_samples(train, test):
    """Of 1,000 loans for each value of x, these many default."""
    samples = {"train": train, "test": test}
    cells = ((1000 - bad, bad, {"x": x, "sample": name}) for name in samples for x, bad in enumerate(samples[name]))
    return counted(*cells, pd=0.1)


@pytest.mark.parametrize(
    ("rule", "rating", "level"), [("", "green", "5%"), ("significance = 0.01", "inconclusive", "1%")]
)
def test_significance_decides_whether_the_holdouts_confirm_a_factor(under, rule, rating, level):
    """100 against 132 defaults is a log odds ratio of 0.314, with Woolf's error of 0.141: p is 0.026."""
    outcome = under(rule, two_samples((100, 300), (100, 132)), "factors.regression", models=RAW_X)
    assert outcome.value("holdout_p_value") == pytest.approx(0.026, abs=5e-4)
    assert outcome.metric("p_value").rating == rating
    table = next(block for block in outcome.check("factors.regression").blocks if block.kind == "table")
    assert f"significant at {level};" in words(table.note)
    assert words(table.rows[0][-1]) == ("yes" if rating == "green" else "no")


@pytest.mark.parametrize(("rule", "flagged"), [("", True), ("significance = 0.3", False)])
def test_significance_sets_the_bound_on_fitted_noise(under, rule, flagged):
    """500 against 600 defaults is 3.2 errors. Scheffé's bound for 7 degrees is 3.75 at 5%, and 2.90 at 30%."""
    cells = (
        ((5000 - bad) // 4, bad // 4, {"x": x, "sample": sample})
        for sample, bads in (("train", (500, 600)), ("test", (548, 544)))
        for x in range(8)
        for bad in [bads[x // 4]]
    )
    models = {"m": {"pd": "pd", "factors": ["x"]}}
    outcome = under(rule, counted(*cells, pd=0.1), "factors.regression", models=models, bins={"x": [4]})
    assert outcome.metric("holdout_p_value").flagged == flagged


@pytest.mark.parametrize(
    ("rule", "rating"), [("", "amber"), ("material_effect = 0.15", "inconclusive"), ("power = 0.9999", "inconclusive")]
)
def test_the_material_effect_and_the_power_decide_whether_a_weak_factor_is_faulted(under, rule, rating):
    """100 against 110 defaults is 0.73 errors of 0.146, and x has a deviation of 0.5.

    An effect of 0.3 would be 4.11 errors, and 2.47 with the bad luck that a power of 95% allows. Half the effect
    leaves 0.41, and a power of 99.99% leaves 0.39: less than was seen.
    """
    table = counted((900, 100, {"x": 0}), (890, 110, {"x": 1}), pd=0.1)
    assert under(rule, table, "factors.regression", models=RAW_X).metric("p_value").rating == rating


@pytest.mark.parametrize(
    ("rule", "share", "rating"),
    [("", 0.1, "amber"), ("certain_default_rate = 0.99", 0, None), ("certain_by_chance = 1e-60", 0, None)],
)
def test_what_marks_a_default_for_certain(under, rule, share, rating):
    """49 of 50 flagged loans default. Where 490 of 4,050 do, 50 defaults in a row have a chance of 1e-46."""
    table = counted((3559, 441, {"x": "no"}), (1, 49, {"x": "yes"}), pd=0.1)
    measure = under(rule, table, "data.leakage").metric("certain_defaults")
    assert (measure.value, measure.rating) == (pytest.approx(share), rating)
