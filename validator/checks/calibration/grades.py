"""The back-test of each grade's PD against its defaults."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from validator.binning.grades import grade_heading, grade_outcomes
from validator.binning.grades import grades as grades_of
from validator.checks.grading import immaturity_caveat, ungraded_caveat
from validator.checks.presenting import about_models, flagged_items, measure_for, per_model, sentences
from validator.declaration import OUTCOMES, PD, check
from validator.performance.models import outcome_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import (
    Block,
    Cell,
    Measure,
    Message,
    Table,
    Unit,
    count,
    exact,
    first_few,
    lead,
    percent,
    say,
    say_count,
)
from validator.stats.arrays import weighted_mean
from validator.stats.contrasts import relative_excess
from validator.stats.grade_tests import binomial_p, jeffreys_p, jeffreys_rate, prudent_pds
from validator.stats.proportions import GroupRates, group_rates
from validator.study import Concern, Study, Trial

_UNDERSTATED = Concern(
    limit="pd_understated",
    title=say("The PDs understate the default rates"),
    observation=say("In {where}, {rate} of the loans defaulted against a PD of {pd} from {model}: {value:full} more."),
    action=say("Raise the PDs concerned, or hold a margin of conservatism until the model is recalibrated."),
    cause="miscalibration",
)
"""The concern that a grade, or the whole sample, defaults more than its PD."""
_UNDERSTATED_ALREADY = replace(
    _UNDERSTATED,
    action=say(
        "Hold a margin of conservatism, but do not recalibrate on these outcomes: they are probably immature, "
        "so the shortfall will grow."
    ),
)
"""The concern that defaults already exceed the PDs, on outcomes that are probably immature."""
_FEW_DEFAULTS = 20
"""The number of defaults under which a grade also gets an upper bound on its PD."""
_PRUDENT_CONFIDENCE = 0.9
"""The confidence of Pluto and Tasche's upper bound on the PD of a grade with few defaults."""


@check("calibration.grades", say("Back-test by grade"), needs=[PD, OUTCOMES], limits=["pd_understated"])
def grades(study: Study) -> Iterator[Block]:
    """Test whether any grade, or the whole sample, defaults materially more than its PD."""
    tables, excesses = {}, {}
    for model in study.models_with_pd:
        tables[model], excesses[model] = _back_test(study, model)
    yield lead(_result_in_words(study, excesses))
    yield from immaturity_caveat(study)
    yield from ungraded_caveat(study, tables)
    yield from tables.values()
    if rows := [row for model in tables for row in _low_default_rows(study, model)]:
        yield Table(
            title=say("Upper bounds on the PD of grades with few defaults"),
            columns=[
                say("Model"),
                say("Grade or band"),
                say("Defaults"),
                say("Mean PD"),
                say("Bound"),
                say("Bound, correlated"),
            ],
            rows=rows,
            groups=1,
            shown=12,
            note=say(
                "Pluto and Tasche's most prudent estimate at {confidence}% confidence. It pools a grade with all "
                "worse ones, so it is loose where those hold many defaults.",
                confidence=exact(_PRUDENT_CONFIDENCE * 100),
            ),
        )


def _back_test(study: Study, model: str) -> tuple[Table, list[Measure]]:
    """The model's table, and the rated excess of defaults over PD in each grade and then in the whole sample."""
    scale, graded, known = grades_of(study, model), grade_outcomes(study, model), study.reviewed.known
    concern = _UNDERSTATED_ALREADY if immaturity_doubt(study) else _UNDERSTATED
    correlation = study.spec.cycle.correlation
    excesses = []

    def cells(observed: GroupRates, group: int, pd: float, item: str | None) -> list[Cell]:
        measure = measure_for(study, model, item=item)
        size, rate = float(observed.effective[group]), float(observed.rate[group])
        defaults = size * rate
        where = say("the whole sample") if item is None else _grades_in_words(study, model, [item])
        trial = Trial(
            concern,
            int(observed.events[group]),
            len(graded.grades) + 1,
            doubt=outcome_doubt(study),
            screening=item is not None,
            details={"where": where, "rate": percent(rate), "pd": percent(pd)},
        )
        excess = jeffreys_rate(size, defaults).transformed(lambda value: relative_excess(value, pd))
        excesses.append(measure("pd_understated", excess, Unit.PERCENT, signed=True, trial=trial))
        return [
            count(observed.rows[group]),
            count(observed.events[group]),
            percent(pd),
            percent(rate),
            measure("jeffreys_p", jeffreys_p(size, defaults, pd), Unit.P_VALUE),
            measure("binomial_p", binomial_p(size, defaults, pd), Unit.P_VALUE),
            measure("correlated_binomial_p", binomial_p(size, defaults, pd, correlation), Unit.P_VALUE),
            excesses[-1],
        ]

    rows = [
        [scale.label(grade), *cells(graded.observed, group, graded.mean_pd[group], scale.names[grade])]
        for group, grade in enumerate(graded.grades)
    ]
    mean_pd = weighted_mean(study.pd(model)[known.rows], known.weight)
    overall = cells(group_rates(known.outcome, known.design), 0, mean_pd, None)
    table = Table(
        title=study.reviewed.caption(say("PD of {model} against defaults", model=model)),
        columns=[
            grade_heading(study, model),
            say("Loans"),
            say("Defaults"),
            say("Mean PD"),
            say("Default rate"),
            say("Jeffreys p"),
            say("Binomial p"),
            say("Correlated p"),
            say("Excess over PD"),
        ],
        rows=[*rows, [say("All"), *overall]],
        emphasis=[len(rows)],
        note=say(
            "A small p-value says that the PD is too low. The correlated binomial test assumes an asset correlation "
            "of {correlation}.",
            correlation=exact(correlation),
        ),
    )
    return table, excesses


def _grades_in_words(study: Study, model: str, items: list[str]) -> Message:
    if study.spec.models[model].has_grades:
        return say_count("grade {names}", "grades {names}", len(items), names=first_few(items))
    return say_count("PD band {names}", "PD bands {names}", len(items), names=first_few(items))


def _result_in_words(study: Study, excesses: dict[str, list[Measure]]) -> Message:
    """Sentences on where each model understates the default rate, and on its gap over all loans."""
    faults, quiet = [], []
    gaps = per_model({model: excesses[model][-1] for model in excesses})
    for model, (*by_grade, overall) in excesses.items():
        if items := flagged_items(by_grade):
            where = _grades_in_words(study, model, items)
            faults.append(say("{model} materially understates the default rate in {where}.", model=model, where=where))
        elif overall.flagged:
            faults.append(say("{model} materially understates the default rate of the whole sample.", model=model))
        else:
            quiet.append(model)
    return sentences(
        *faults,
        about_models(say("No grade or band of {models} is shown to default materially more than its PD."), quiet),
        say("Over all loans, the default rate differs from the mean PD, in relative terms, by {gaps}.", gaps=gaps),
    )


def _low_default_rows(study: Study, model: str) -> Iterator[list[Cell]]:
    """A row of upper bounds on the PD for each grade with few defaults."""
    graded, scale = grade_outcomes(study, model), grades_of(study, model)
    if not len(few := np.flatnonzero(graded.observed.events < _FEW_DEFAULTS)):
        return
    bounds = {
        metric: prudent_pds(graded.observed.effective, graded.effective_defaults, _PRUDENT_CONFIDENCE, correlation)
        for metric, correlation in (("prudent_pd", 0.0), ("correlated_prudent_pd", study.spec.cycle.correlation))
    }
    for group in few:
        name = scale.names[graded.grades[group]]
        measure = measure_for(study, model, item=name)
        prudent = (measure(metric, pds[group], Unit.PERCENT) for metric, pds in bounds.items())
        yield [model, name, count(graded.observed.events[group]), percent(graded.mean_pd[group]), *prudent]
