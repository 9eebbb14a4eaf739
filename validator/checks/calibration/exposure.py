"""The level of the PDs weighted by amount, which shows risk that is understated on the larger loans."""

import numpy as np

from validator.checks.calibration.allowances import (
    advice,
    for_capital,
    softened,
    unfit_outcomes_doubt,
    unrated,
    withheld,
)
from validator.checks.calibration.counts import exact_trial
from validator.checks.calibration.level import PdLevel
from validator.checks.presenting import measure_for
from validator.results import Measure, Unit, Value, say
from validator.stats.arrays import Floats, ratio, weighted_sum
from validator.stats.grade_tests import defaulted_amount
from validator.stats.recalibration import implied_state, in_cycle
from validator.study import Concern, Study

_TOO_LOW_BY_AMOUNT = Concern(
    limit="exposure_over_pd",
    cause="miscalibration",
    title=say("The PDs are too low on the larger loans"),
    observation=say(
        "On {sample}, weighted by amount, defaults are {value:full} times the PDs of {model}, against {by_number} "
        "by number."
    ),
    action=say("{advice}"),
)
"""The concern that more money defaults than the PDs expect."""
_REVIEW_LARGE_LOANS = say("Back-test the largest exposures on their own, and raise their PDs or add size to the model.")
"""The action on PDs that are too low by amount."""


def level_by_amount(study: Study, model: str, level: PdLevel) -> Measure | None:
    """Defaulted amounts over those that the PDs expect, rated for what the number of defaults does not show."""
    if study.portfolio.amount is None:
        return None
    loans = level.counted.loans
    amount, pd = np.fmax(study.portfolio.amount[loans.rows], 0), study.pd(model)[loans.rows]
    lent = loans.design.weight * amount
    if not (expected := weighted_sum(pd, lent)) > 0:
        return None
    if loans.where((amount > 0) & (loans.outcome == 1)).are_few:
        return None  # With the expected loss, the ratio would give their amounts.
    details: dict[str, Value] = {"by_number": level.of_all_loans.bare(), "advice": advice(study, _REVIEW_LARGE_LOANS)}
    # Skewed amounts leave a wide interval on most books, so an unsettled figure leaves the rating to the count.
    trial = exact_trial(study, _TOO_LOW_BY_AMOUNT, loans.rarer_outcomes, 1, details, screening=True)
    defaulted, measure = defaulted_amount(amount, loans.outcome, loans.design), measure_for(study, model)
    by_amount = measure(_TOO_LOW_BY_AMOUNT.limit, defaulted.scaled(1 / expected), Unit.NUMBER, trial=trial)
    if not (by_amount := withheld(by_amount, unfit_outcomes_doubt(study, loans))).flagged:
        return unrated(by_amount) if level.too_low.flagged else by_amount

    contrast = defaulted.scaled(ratio(1, weighted_sum(_at_level_of_count(study, pd, level), lent)))
    beyond_count = measure("exposure_over_count", contrast, Unit.NUMBER, trial=trial)
    if not beyond_count.flagged:
        doubt = say("It is past the limit, but not clearly beyond what the number of defaults shows.")
        return unrated(by_amount) if level.too_low.flagged else withheld(by_amount, doubt)
    if beyond_count.rating == "red" or by_amount.rating != "red":
        return by_amount
    by_cycle = say("The credit cycle could explain part of it.")
    is_cyclical = for_capital(study) and level.too_low.rating != "red"
    return softened(by_amount, by_cycle if is_cyclical else level.relief or level.past)


def _at_level_of_count(study: Study, pd: Floats, level: PdLevel) -> Floats:
    """The PDs raised to the default rate by number, if that is higher. For capital the cycle raises them."""
    counted, correlation = level.counted, study.spec.cycle.correlation
    if not (times := counted.defaults_over_pd.value) > 1:
        return pd
    if for_capital(study):
        # A bad year multiplies low PDs most, and large borrowers often have those.
        state = implied_state(pd, counted.loans.weight, counted.rate.value, correlation)
        if not np.isnan(state):
            return in_cycle(pd, state, correlation)
    return pd * times
