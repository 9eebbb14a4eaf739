"""The rating rule at the very edges of its zones."""

from tests.test_policy import rate
from validator.stats.estimate import Estimate, normal_estimate


def test_a_value_on_the_red_limit_is_not_past_it():
    assert rate("psi", Estimate(0.25)) == "amber"


def test_a_gain_of_exactly_nothing_is_not_established():
    assert rate("profit_difference", Estimate(0)) == "inconclusive"


def test_many_tries_do_not_widen_the_interval_that_must_stay_out_of_the_red_zone():
    # 0.09 + 1.96 * 0.08 is under 0.25.
    assert rate("psi", normal_estimate(0.09, 0.08), family=20) == "green"
