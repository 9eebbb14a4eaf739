"""The normal test of the PDs over several years, and for capital their long-run average."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import ndtr, stdtr

from validator.binning.grades import grades
from validator.checks.calibration.allowances import advice, bias_caveats, for_capital, softened, withheld
from validator.checks.calibration.level import FEWEST_YEARS, DefaultCount, exact_trial, year_of
from validator.checks.presenting import sentences
from validator.declaration import DATES, PD, NotRunError, check
from validator.loans import Loans
from validator.performance.open_loans import open_loans_doubt
from validator.results import (
    Block,
    Cell,
    Figure,
    Measure,
    Message,
    Table,
    Unit,
    Value,
    caveat,
    conclusion,
    count,
    lead,
    say,
)
from validator.stats.arrays import Floats, Ints, sum_by
from validator.stats.grade_tests import several_years_z
from validator.study import Concern, Study

_YEARS_OF_A_CYCLE = 5
"""The fewest years whose average can stand for the long run. Fewer may all lie in one recession."""
_PERSISTENCE = 2
"""How many years count as one independent draw of the cycle, since bad years come in runs."""
_BELOW_LONG_RUN = Concern(
    limit="long_run_defaults_over_pd",
    cause="miscalibration",
    title=say("The PDs lie below the average default rate over the years"),
    observation=say("Over {years} years, defaults are {value:full} times the PDs of {model}: {rate} against {pd}."),
    action=say("{advice}"),
)
"""The concern that PDs for capital are below the long-run average default rate."""


@check(
    "calibration.years", say("Back-test over several years"), needs=[PD, DATES], limits=["long_run_defaults_over_pd"]
)
def years(study: Study) -> Iterator[Block]:
    """Test whether defaults exceed the PDs year after year, overall and in each grade."""
    calendar = study.portfolio.calendar
    assert calendar
    year = year_of(calendar)
    known = study.everyone.known
    if (span := len(np.unique(year[known.rows]))) < FEWEST_YEARS:
        raise NotRunError(say("The outcomes cover fewer than {least} years.", least=count(FEWEST_YEARS)))

    rows: list[list[Cell]] = []
    by_grade: list[list[Cell]] = []
    readings = []
    for model in study.models_with_pd:
        rate, pd = _yearly_rates(study, model, known, year)
        *cells, p = _test_cells(study, model, None, rate, pd)
        rows.append([model, *cells, p])
        readings.append(say("{above} for {model} (p-value {p})", above=count((rate > pd).sum()), model=model, p=p))
        scale = grades(study, model)
        graded = scale.graded(known)
        for name, loans in zip(scale.names, graded.split(scale.codes[graded.rows], len(scale.names)), strict=False):
            rate, pd = _yearly_rates(study, model, loans, year)
            if len(pd) >= FEWEST_YEARS:
                by_grade.append([model, name, *_test_cells(study, model, name, rate, pd)])

    if calendar.unit == "period":
        heading, wording = say("Periods"), say("Of {span} periods, defaults exceeded the PDs in {counts}.")
    else:
        heading, wording = say("Years"), say("Of {span} years, defaults exceeded the PDs in {counts}.")
    averages = [_long_run(study, model, year) for model in study.models_with_pd] if for_capital(study) else []
    yield from averages
    faults = [average.finding.observation for average in averages if average.finding]
    yield lead(sentences(wording.given(span=count(span), counts=readings), *faults))
    yield from (conclusion(_shortfall_in_words(average, span)) for average in averages if average.rating == "red")
    yield from bias_caveats(study)
    if any(sample.in_sample for sample in study.samples.values()):
        yield caveat(say("Training loans are included. They are in-sample, and flatter the test."))
    columns = [heading, say("Default rate less PD, points"), say("z"), say("P-value")]
    yield Table(
        title=say("The normal test, all samples together"),
        columns=[say("Model"), *columns, *[say("Defaults over PDs")] * bool(averages)],
        rows=[[*row, *averages[place : place + 1]] for place, row in enumerate(rows)],
        note=say(
            "A small p-value says that the PDs are too low year after year. Each grade's test is in results.json."
        ),
    )
    yield Table(
        title=say("The normal test by grade"),
        columns=[say("Model"), say("Grade or band"), *columns],
        rows=by_grade,
        placement="data",
    )


def _long_run(study: Study, model: str, year: Ints) -> Measure:
    """Defaults over PDs in all the years together: red only if the cycle, over so many years, cannot explain it."""
    loans = study.everyone.mature.known
    counted, (rate, pd) = DefaultCount.of(study, model, loans), _yearly_rates(study, model, loans, year)
    action = advice(study, say("Raise the PDs to the long-run average default rate, with a margin of conservatism."))
    details: dict[str, Value] = counted.details | {"years": count(len(pd)), "advice": action}
    trial = exact_trial(study, _BELOW_LONG_RUN, loans.rarer_outcomes, 1, details, screening=True)
    measure = study.measure(_BELOW_LONG_RUN.limit, counted.defaults_over_pd, Unit.NUMBER, model=model, trial=trial)
    if not (measure := withheld(measure, open_loans_doubt(study))).flagged:
        return measure
    # Years that hold most of the loans count for most, so the average is of fewer than it seems.
    shares = sum_by(year[loans.rows] - year.min(), loans.weight, 0) / loans.weight.sum()
    by_own_spread = stdtr(len(pd) - 1, -several_years_z(rate, pd) / _PERSISTENCE**0.5)
    independent_years = max(1, 1 / (shares**2).sum() / _PERSISTENCE)
    chance = np.fmin(counted.chance_in_cycle(study, model, independent_years), by_own_spread)
    if not _are_years(study, year):
        return withheld(measure, say("The periods may be shorter than years: give dates, or number them by year."))
    is_explained = chance > 1 - study.rating_rule.cycle_confidence
    if len(pd) < _YEARS_OF_A_CYCLE:
        too_few = say("So few years may all be bad ones: it takes {least}.", least=count(_YEARS_OF_A_CYCLE))
        return withheld(measure, too_few) if is_explained else softened(measure, too_few)
    return softened(measure, say("A run of bad years could explain it.") if is_explained else None)


def _are_years(study: Study, year: Ints) -> bool:
    """Whether the periods are known to be years, which those that the data numbers may not be."""
    is_dated = study.portfolio.calendar and study.portfolio.calendar.unit != "period"
    return bool(is_dated or study.spec.stability.frequency == "year" or 1900 < year.min() <= year.max() < 2200)


def _shortfall_in_words(average: Measure, span: int) -> Message:
    wording = say("Over {years} years, defaults are {ratio} times the PDs of {model}, more than the cycle explains.")
    return wording.given(years=count(span), ratio=average.bare(), model=average.model or "")


def _yearly_rates(study: Study, model: str, loans: Loans, year: Ints) -> tuple[Floats, Floats]:
    """The default rate and the mean PD in each year that has loans."""
    _, place = np.unique(year[loans.rows], return_inverse=True)
    columns = (1, loans.outcome, study.pd(model)[loans.rows])
    weight, bad, pd = (sum_by(place, loans.weight * column, 0) for column in columns)
    return bad / weight, pd / weight


def _test_cells(study: Study, model: str, grade: str | None, rate: Floats, pd: Floats) -> list[Figure]:
    """The normal test's cells: the number of years, the mean excess of default rate over PD, z and the p-value."""
    measure, z = partial(study.measure, model=model, item=grade), several_years_z(rate, pd)
    return [
        count(len(pd)),
        study.figure((rate - pd).mean(), Unit.POINTS, signed=True),
        measure("several_years_z", z, Unit.NUMBER),
        measure("several_years_p", ndtr(-z), Unit.P_VALUE),
    ]
