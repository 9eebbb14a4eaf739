import numpy as np
import pytest
from scipy import stats

from validator.stats.design import SamplingDesign
from validator.stats.grade_structure import (
    Migration,
    coefficient_of_variation,
    concentration_p,
    herfindahl,
    rows_a_lag_apart,
)

MELIORA_MOVES = np.array(
    [
        [30, 5, 10, 0, 0, 0, 0, 0],
        [12, 6, 5, 6, 0, 0, 0, 0],
        [17, 6, 6, 6, 4, 0, 0, 0],
        [3, 4, 7, 5, 4, 4, 0, 0],
        [0, 7, 9, 4, 3, 12, 6, 0],
        [0, 0, 11, 9, 3, 7, 4, 7],
        [0, 0, 0, 8, 2, 11, 5, 19],
        [0, 0, 0, 0, 3, 8, 3, 19],
    ]
)


def migration(copies=1):
    cell = np.repeat(np.arange(64), MELIORA_MOVES.ravel())
    design = SamplingDesign.of(len(cell) * copies, borrower=np.repeat(np.arange(len(cell)), copies))
    return Migration.of(*np.divmod(np.repeat(cell, copies), 8), 8, design)


def test_herfindahl_on_the_meliora_test_data():
    grade = np.repeat([0, 1, 2], [406, 480, 114])
    assert herfindahl(grade, 3, SamplingDesign.of(1000)).value == pytest.approx(0.1844988, abs=1e-7)


def test_variation_and_its_test_by_hand():
    assert coefficient_of_variation(np.array([0.75, 0.25])) == pytest.approx(0.5)
    assert concentration_p(0.5, 0.4, 5) == pytest.approx(stats.norm.sf(2 * 0.1 / np.sqrt(0.25 * 0.75)))


def test_migration_z_values_on_the_meliora_test_data():
    assert np.nansum(migration().z) == pytest.approx(23.81875738)


def test_bandwidths_by_the_ecb_formula_on_the_meliora_test_data():
    assert migration().bandwidths() == pytest.approx((129 / 494, 240 / 662))


def test_a_borrowers_repeated_move_is_no_more_evidence():
    assert migration(copies=5).z == pytest.approx(migration().z, nan_ok=True)


def test_pairs_are_one_borrowers_rows_exactly_a_lag_apart():
    who, when, grade = np.array([[0, 0, 0, 0, 1, 1, 2], [-1, 1, 1, 2, 1, 4, -1], [0, 1, 3, 2, 0, 0, 0]])
    assert np.transpose(rows_a_lag_apart(who, when, grade, 2)).tolist() == [[0, 2]]
    assert len(rows_a_lag_apart(who, when, grade, 10)[0]) == 0
