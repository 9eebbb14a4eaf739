import numpy as np
import pytest

from validator.stats.separation import defaults_above_cliff


@pytest.mark.parametrize("certain_rate", [0.95, 0.8, 0.7])
def test_a_run_of_defaults_is_found_however_low_the_certain_rate_is_set(certain_rate):
    good, bad = np.array([3000.0, 2900, 2800, 0]), np.array([100.0, 200, 300, 400])
    assert defaults_above_cliff(good, bad, certain_rate, 1e-9, 9700) == pytest.approx(400 / 1000)
