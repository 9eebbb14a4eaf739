from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from validator.binning.grades import grade_heading, grade_outcomes
from validator.binning.grades import grades as grades_of
from validator.checks.grading import immaturity_caveat, ungraded_caveat
from validator.checks.presenting import flagged_items, sentences
from validator.declaration import OUTCOMES, PD, check
from validator.performance.models import in_sample_doubt
from validator.performance.periods import immaturity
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
_UNDERSTATED_ALREADY = replace(
    _UNDERSTATED,
    action=say(
        "Hold a margin of conservatism, but do not recalibrate on these outcomes: they are probably immature, "
        "so the shortfall will grow."
    ),
)
_FEW_DEFAULTS = 20
_PRUDENT_CONFIDENCE = 0.9


@check("calibration.grades", say("Back-test by grade"), needs=[PD, OUTCOMES], limits=["pd_understated"])
def grades(study: Study) -> Iterator[Block]:
    tables = {model: _back_test(study, model) for model in study.models_with_pd}
    yield lead(_verdict(study, tables))
    yield from immaturity_caveat(study)
    yield from ungraded_caveat(study, study.models_with_pd)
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


def _back_test(study: Study, model: str) -> Table:
    scale, found, known = grades_of(study, model), grade_outcomes(study, model), study.reviewed.known
    concern = _UNDERSTATED_ALREADY if immaturity(study) else _UNDERSTATED
    doubt = in_sample_doubt(study) or immaturity(study)

    def cells(observed: GroupRates, at: int, pd: float, item: str | None) -> list[Cell]:
        size, rate = float(observed.effective[at]), float(observed.rate[at])
        rate_with_bounds = jeffreys_rate(size, size * rate)
        where = say("the whole sample") if item is None else _name(study, model, [item])
        trial = Trial(
            concern,
            int(observed.events[at]),
            len(found.grades) + 1,
            doubt=doubt,
            screening=item is not None,
            details={"where": where, "rate": percent(rate), "pd": percent(pd)},
        )
        p_values = {
            "jeffreys_p": jeffreys_p(size, size * rate, pd),
            "binomial_p": binomial_p(size, size * rate, pd),
            "correlated_binomial_p": binomial_p(size, size * rate, pd, study.spec.cycle.correlation),
        }
        excess = rate_with_bounds.transformed(lambda value: relative_excess(value, pd))
        return [
            count(observed.rows[at]),
            count(observed.events[at]),
            percent(pd),
            percent(rate),
            *(
                study.measure(name, p, Unit.P_VALUE, model=model, sample=study.headline, item=item)
                for name, p in p_values.items()
            ),
            study.measure(
                "pd_understated",
                excess,
                Unit.PERCENT,
                model=model,
                sample=study.headline,
                item=item,
                signed=True,
                trial=trial,
            ),
        ]

    rows = [
        [scale.label(grade), *cells(found.observed, at, found.mean_pd[at], scale.names[grade])]
        for at, grade in enumerate(found.grades)
    ]
    overall = cells(
        group_rates(known.outcome, known.design), 0, weighted_mean(study.pd(model)[known.rows], known.weight), None
    )
    return Table(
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
            correlation=exact(study.spec.cycle.correlation),
        ),
    )


def _name(study: Study, model: str, items: list[str]) -> Message:
    if study.spec.models[model].has_grades:
        return say_count("grade {names}", "grades {names}", len(items), names=first_few(items))
    return say_count("PD band {names}", "PD bands {names}", len(items), names=first_few(items))


def _verdict(study: Study, tables: dict[str, Table]) -> Message:
    faults, quiet, gaps = [], [], []
    for model, table in tables.items():
        *by_grade, overall = (cell for row in table.rows if isinstance(cell := row[-1], Measure))
        gaps.append(say("{value} for {model}", value=overall, model=model))
        if items := flagged_items(by_grade):
            where = _name(study, model, items)
            faults.append(say("{model} materially understates the default rate in {where}.", model=model, where=where))
        elif overall.flagged:
            faults.append(say("{model} materially understates the default rate of the whole sample.", model=model))
        else:
            quiet.append(model)
    return sentences(
        *faults,
        say("No grade or band of {models} is shown to default materially more than its PD.", models=quiet)
        if quiet
        else None,
        say("Over all loans, the default rate differs from the mean PD, in relative terms, by {gaps}.", gaps=gaps),
    )


def _low_default_rows(study: Study, model: str) -> Iterator[list[Cell]]:
    found, scale = grade_outcomes(study, model), grades_of(study, model)
    if not len(few := np.flatnonzero(found.observed.events < _FEW_DEFAULTS)):
        return
    bounds = {
        metric: prudent_pds(found.observed.effective, found.effective_defaults, _PRUDENT_CONFIDENCE, correlation)
        for metric, correlation in (("prudent_pd", 0.0), ("correlated_prudent_pd", study.spec.cycle.correlation))
    }
    for at in few:
        name = scale.names[found.grades[at]]
        yield [
            model,
            name,
            count(found.observed.events[at]),
            percent(found.mean_pd[at]),
            *(
                study.measure(metric, pds[at], Unit.PERCENT, model=model, sample=study.headline, item=name)
                for metric, pds in bounds.items()
            ),
        ]
