"""Arithmetic and intervals of bootstrap draws, worked out by hand."""

import math

import numpy as np
import pytest

from validator.stats.draws import Draws


def draws(estimate, *replicates):
    return Draws(estimate, np.array(replicates, float))


def as_list(result):
    return [result.estimate, *result.replicates]


def test_arithmetic_pairs_the_replicates():
    first, second = draws(6, 1, 8, 3), draws(2, 4, 2, 0)
    assert as_list(first - second) == [4, -3, 6, 3]
    assert as_list(first / second) == pytest.approx([3, 0.25, 4, math.nan], nan_ok=True)
    assert as_list(first.map(lambda value: 2 * value - 1)) == [11, 1, 15, 5]


def test_a_gain_of_rounding_alone_is_exactly_zero():
    assert as_list(draws(0.1 + 0.2, 0.1 + 0.2, 5, 1e-20).gain_over(draws(0.3, 0.3, 7, 0))) == [0, 0, -2, 1e-20]


def test_the_percentile_interval_leaves_the_estimate_out():
    estimate = draws(1000, *range(101)).with_interval()
    assert (estimate.value, *estimate.between(0.05)) == pytest.approx((1000, 5, 95))


@pytest.mark.parametrize(("undefined", "bounds"), [(5, (1, 1)), (6, (math.nan, math.nan))])
def test_an_interval_needs_nearly_all_its_replicates(undefined, bounds):
    estimate = draws(1, *[1] * (100 - undefined), *[math.nan] * undefined).with_interval()
    assert estimate.between(0.025) == pytest.approx(bounds, nan_ok=True)


def test_the_centred_interval_lies_around_the_estimate_wherever_the_replicates_do():
    assert draws(1, 8, 10, 12).with_centred_interval().between(0.025) == pytest.approx((-2.92, 4.92), abs=1e-3)
