import numpy as np
import pytest
from scipy.special import expit

from validator.stats.edges import is_cut_off

NORMAL, UNIFORM = np.random.default_rng(0).normal(size=20_000), np.random.default_rng(1).random(20_000)
UNDER_CUT = NORMAL[NORMAL < 0.6]


@pytest.mark.parametrize(
    ("risk", "are_pds", "expected"),
    [
        pytest.param(NORMAL, False, False, id="a whole score"),
        pytest.param(UNDER_CUT, False, True, id="a cut score"),
        pytest.param(np.round(40 * UNDER_CUT), False, True, id="cut points"),
        pytest.param(NORMAL[(NORMAL < 0.6) | (UNIFORM < 0.05)], False, True, id="overrides"),
        pytest.param(expit(-3 + 2 * UNDER_CUT), True, True, id="cut PDs of a strong model"),
        pytest.param(expit(2 * NORMAL), True, False, id="PDs that crowd towards 1"),
        pytest.param(np.minimum(expit(NORMAL - 2), 0.4), True, False, id="capped PDs"),
        pytest.param(np.round(2 * NORMAL), False, False, id="grades"),
        pytest.param(UNIFORM, False, False, id="percentiles"),
        pytest.param(0.01 + 0.3 * UNIFORM, True, False, id="evenly spread PDs"),
        pytest.param(UNDER_CUT[:500], False, False, id="too few to tell"),
    ],
)
def test_a_cut_off_shows_as_an_edge_on_the_risky_side_alone(risk, are_pds, expected):
    assert is_cut_off(np.sort(risk), are_pds=are_pds) == expected
