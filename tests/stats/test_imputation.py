"""Gaps filled from the rows with the nearest scores."""

import numpy as np
import pytest

from validator.stats.imputation import filled_from_nearest

OLD, NEW = np.random.default_rng(0).normal(size=(2, 20_000))
DECLINED = OLD > 0.7


def filled(values):
    return filled_from_nearest(np.where(DECLINED, np.nan, values), [OLD, NEW], np.ones(20_000), [slice(None)])


def test_a_value_that_follows_both_scores_is_found_for_those_on_whom_they_disagree():
    amount, swapped_in = 10_000 - 1000 * OLD - 1500 * NEW, DECLINED & (NEW < 0)
    assert filled(amount)[swapped_in].mean() == pytest.approx(amount[swapped_in].mean(), rel=0.01)


def test_a_price_in_tiers_stays_at_its_last():
    assert filled(np.where(OLD < 0, 0.1, 0.2))[DECLINED] == pytest.approx(0.2)


def test_values_that_are_given_stay():
    amount = np.exp(NEW)
    assert np.array_equal(filled(amount)[~DECLINED], amount[~DECLINED])


def test_a_gap_takes_the_mean_of_the_nearest_scores_in_its_own_sample():
    risk = np.tile(np.r_[np.arange(200.0), 150], 2)
    values = np.r_[np.repeat([10.0, 30], 100), np.nan, np.repeat([50.0, 70], 100), np.nan]
    by_sample = filled_from_nearest(values, [risk], np.ones(402), [slice(0, 201), slice(201, 402)])
    assert by_sample[[200, 401]].tolist() == [30, 70]
