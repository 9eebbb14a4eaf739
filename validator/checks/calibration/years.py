"""The normal test of the PDs over several years, and for capital their long-run average."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import ndtr

from validator.binning.shown_grades import shown_grades
from validator.checks.calibration.allowances import bias_caveats, for_capital
from validator.checks.calibration.counts import year_of
from validator.checks.calibration.long_run import (
    FEWEST_YEARS,
    is_below_long_run,
    long_run_in_words,
    long_run_level,
    yearly_rates,
)
from validator.checks.presenting import sentences
from validator.declaration import DATES, PD, NotRunError, check
from validator.results import (
    Block,
    Cell,
    Figure,
    Table,
    Unit,
    caveat,
    conclusion,
    count,
    lead,
    say,
)
from validator.stats.arrays import Floats
from validator.stats.grade_tests import several_years_z
from validator.study import Study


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
        rate, pd = yearly_rates(study, model, known, year)
        *cells, p = _test_cells(study, model, None, rate, pd)
        rows.append([model, *cells, p])
        readings.append(say("{above} for {model} (p-value {p})", above=count((rate > pd).sum()), model=model, p=p))
        scale = shown_grades(study, model)
        graded = scale.graded(known)
        for name, loans in zip(scale.names, graded.split(scale.codes[graded.rows], len(scale.names)), strict=False):
            rate, pd = yearly_rates(study, model, loans, year)
            if len(pd) >= FEWEST_YEARS and not loans.are_few:
                by_grade.append([model, name, *_test_cells(study, model, name, rate, pd)])

    if calendar.unit == "period":
        heading, wording = say("Periods"), say("Of {span} periods, defaults exceeded the PDs in {counts}.")
    else:
        heading, wording = say("Years"), say("Of {span} years, defaults exceeded the PDs in {counts}.")
    averages = [long_run_level(study, model) for model in study.models_with_pd] if for_capital(study) else []
    yield from averages
    faults = [average.finding.observation for average in averages if average.finding]
    yield lead(sentences(wording.given(span=count(span), counts=readings), *faults))
    yield from (
        conclusion(long_run_in_words(study, model)) for model in study.models_with_pd if is_below_long_run(study, model)
    )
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


def _test_cells(study: Study, model: str, grade: str | None, rate: Floats, pd: Floats) -> list[Figure]:
    """The normal test's cells: the number of years, the mean excess of default rate over PD, z and the p-value."""
    measure, z = partial(study.measure, model=model, item=grade), several_years_z(rate, pd)
    return [
        count(len(pd)),
        study.figure((rate - pd).mean(), Unit.POINTS, signed=True),
        measure("several_years_z", z, Unit.NUMBER),
        measure("several_years_p", ndtr(-z), Unit.P_VALUE),
    ]
