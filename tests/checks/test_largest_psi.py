"""The PSI that a sentence calls the largest is the largest.

Each column is a flag. By hand, its PSI from a share of 50% to a share of p is (p - 0.5) ln(p / (1 - p)):
0.002 at 52%, 0.014 at 56%, 0.041 at 60%, 0.169 at 70%.
"""

import numpy as np
import pandas as pd
import pytest

from tests.support import run

ROWS = 5000
SAMPLES = ("train", "validation", "test", "oot")


def flags(**percents):
    """Four samples, a period each. Each column is 1 in half of the training rows, and then in the given percents."""
    columns = {
        name: np.concatenate([np.arange(ROWS) % 100 < percent for percent in (50, *later)]).astype(int)
        for name, later in percents.items()
    }
    period = np.repeat(np.arange(4), ROWS)
    return pd.DataFrame(columns).assign(sample=np.take(SAMPLES, period), t=period + 1, y=[0, 1] * 2 * ROWS, pd=0.5)


def shifts(largest):
    """The largest shift is neither in the first nor in the last column or sample."""
    return flags(a=(52, 52, 52), b=(52, largest, 56), c=(56, 52, 52))


@pytest.mark.parametrize(
    ("largest", "sentence"), [(60, "largest shift in scores is a PSI of 0.041"), (70, "PSI reaches 0.169")]
)
def test_of_the_scores(largest, sentence):
    models = {name: {"score": name, "higher_is": "riskier"} for name in "abc"}
    lead = run(shifts(largest), "stability.scores", models=models).lead("stability.scores")
    assert sentence in lead
    assert lead.endswith("for b in the test sample.")


def test_of_the_features():
    lead = run(shifts(60), "stability.features", data={"features": list("abc")}).lead("stability.features")
    assert lead.endswith("The largest PSI is 0.041, for b.")


def test_of_the_segments():
    lead = run(shifts(60), "data.representativeness", data={"segments": list("abc")}).lead("data.representativeness")
    assert "in b, with a PSI of 0.041" in lead
    assert lead.endswith("in the test sample.")


def over_time(largest):
    data = {"features": list("abc"), "period": "t"}
    return run(shifts(largest), "stability.over_time", data=data, stability={"roll_up": "max"})


def test_over_time():
    assert over_time(60).lead("stability.over_time").endswith("The largest rolled-up PSI is 0.041 (b).")


def test_of_the_periods():
    assert "furthest from the reference in 3, at 0.169" in over_time(70).finding_text(item="b")
