"""PDs for capital against the average default rate of all the years."""

import numpy as np
from scipy.special import stdtr

from validator.checks.calibration.allowances import advice, for_capital, softened, unfit_outcomes_doubt, withheld
from validator.checks.calibration.counts import DefaultCount, exact_trial, year_of, years_of
from validator.loans import Loans
from validator.performance.latest import can_tell_years
from validator.results import (
    Measure,
    Message,
    Unit,
    Value,
    count,
    say,
)
from validator.stats.arrays import Floats, Ints, sum_by
from validator.stats.grade_tests import several_years_z
from validator.study import Concern, Study, shared

FEWEST_YEARS = 3
"""The fewest years of outcomes that are tested as a series."""
_YEARS_OF_A_CYCLE = 5
"""The fewest years whose average can stand for the long run. Fewer may all lie in one recession."""
_PERSISTENCE = 2
"""How many years count as one independent draw of the cycle, since bad years come in runs."""
RAISE_PDS = say("Raise the PDs to the long-run average default rate, with a margin of conservatism.")
"""The action on PDs for capital that lie below the average over the years."""
_BELOW_LONG_RUN = Concern(
    limit="long_run_defaults_over_pd",
    cause="miscalibration",
    title=say("The PDs lie below the average default rate over the years"),
    observation=say("Over {years} years, defaults are {value:full} times the PDs of {model}: {rate} against {pd}."),
    action=say("{advice}"),
)
"""The concern that PDs for capital are below the long-run average default rate."""


def is_below_long_run(study: Study, model: str) -> bool:
    """Whether the PDs are for capital, and are found to lie below the average default rate over the years."""
    is_tested = for_capital(study) and len(years_of(study, study.everyone.known)) >= FEWEST_YEARS
    return is_tested and long_run_level(study, model).flagged


def long_run_in_words(study: Study, model: str) -> Message:
    """A sentence on the model's defaults over PDs in all the years."""
    average, span = long_run_level(study, model), len(years_of(study, study.everyone.mature.known))
    if average.rating == "red":
        wording = say(
            "Over {years} years, defaults are {ratio} times the PDs of {model}, more than the cycle explains."
        )
    else:
        wording = say("Over {years} years, defaults are {ratio} times the PDs of {model}.")
    return wording.given(years=count(span), ratio=average.bare(), model=model)


@shared
def long_run_level(study: Study, model: str) -> Measure:
    """Defaults over PDs in all the years together: red only if the cycle, over so many years, cannot explain it."""
    assert study.portfolio.calendar
    loans, year = study.everyone.mature.known, year_of(study.portfolio.calendar)
    counted, (rate, pd) = DefaultCount.of(study, model, loans), yearly_rates(study, model, loans, year)
    details: dict[str, Value] = counted.details | {"years": count(len(pd)), "advice": advice(study, RAISE_PDS)}
    trial = exact_trial(study, _BELOW_LONG_RUN, loans.rarer_outcomes, 1, details, screening=True)
    measure = study.measure(_BELOW_LONG_RUN.limit, counted.defaults_over_pd, Unit.NUMBER, model=model, trial=trial)
    if not (measure := withheld(measure, unfit_outcomes_doubt(study, loans))).flagged:
        return measure
    # Years that hold most of the loans count for most, so the average is of fewer than it seems.
    shares = sum_by(year[loans.rows] - year.min(), loans.weight, 0) / loans.weight.sum()
    by_own_spread = stdtr(len(pd) - 1, -several_years_z(rate, pd) / _PERSISTENCE**0.5)
    independent_years = max(1, 1 / (shares**2).sum() / _PERSISTENCE)
    chance = np.fmin(counted.chance_in_cycle(study, model, independent_years), by_own_spread)
    if not can_tell_years(study):
        return withheld(measure, say("The periods may be shorter than years: give dates, or number them by year."))
    is_explained = chance > 1 - study.rating_rule.cycle_confidence
    if len(pd) < _YEARS_OF_A_CYCLE:
        too_few = say("So few years may all be bad ones: it takes {least}.", least=count(_YEARS_OF_A_CYCLE))
        return withheld(measure, too_few) if is_explained else softened(measure, too_few)
    return softened(measure, say("A run of bad years could explain it.") if is_explained else None)


def yearly_rates(study: Study, model: str, loans: Loans, year: Ints) -> tuple[Floats, Floats]:
    """The default rate and the mean PD in each year that has loans."""
    _, place = np.unique(year[loans.rows], return_inverse=True)
    columns = (1, loans.outcome, study.pd(model)[loans.rows])
    weight, bad, pd = (sum_by(place, loans.weight * column, 0) for column in columns)
    return bad / weight, pd / weight
