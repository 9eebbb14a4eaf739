"""Figures that others published, or that follow from published counts."""

import numpy as np
import pytest

from validator.stats.cost_measures import expected_maximum_profit, h_measure
from validator.stats.design import SamplingDesign
from validator.stats.divergence import Histogram, divergence
from validator.stats.ranking import Ranking, auc_and_ks, auc_influence

# The aSAH data of the R package pROC (Robin and others, 2011): outcomes at grades 1 to 5 of the marker wfns.
GOOD, BAD = np.array([37.0, 20, 3, 8, 4]), np.array([2.0, 12, 1, 8, 18])


def test_proc_asah_auc():
    assert auc_and_ks(GOOD, BAD)[0] == pytest.approx(0.823678861788618, abs=1e-14)


def test_proc_asah_delong_variance():
    counts = np.r_[GOOD, BAD].astype(int)
    grade, outcome = np.repeat(np.tile(np.arange(5), 2), counts), np.repeat([0.0] * 5 + [1.0] * 5, counts)
    design = SamplingDesign.of(len(grade))
    _, pull = auc_influence(Ranking.of(grade), outcome, design)
    assert design.variance(pull) == pytest.approx(0.00146991470882363, rel=1e-12)


def test_verbraken_emp_on_the_asah_counts():
    """Computed independently, with the defaults of Verbraken and others (2014)."""
    assert expected_maximum_profit(GOOD, BAD) == pytest.approx(0.06342713139611, abs=1e-12)


def test_hand_h_measure_on_the_asah_counts():
    """Computed independently, with the Beta(2, 2) prior of Hand (2009)."""
    assert h_measure(GOOD, BAD) == pytest.approx(0.3479826256, abs=1e-9)


@pytest.mark.parametrize(("rows", "level"), [(100, 0.33838), (1000, 0.03384)])
def test_yurdakul_psi_noise_level_with_ten_bins(rows, level):
    """By the formula of Yurdakul (2018): (1/n + 1/m) times chi-square's 95% quantile, 16.919."""
    side = Histogram(np.full(10, rows / 10), 1 / rows)
    assert divergence(side, side).distance.noise_level == pytest.approx(level, abs=5e-6)
