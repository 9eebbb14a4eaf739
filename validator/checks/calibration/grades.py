"""The back-test of each grade's PD against its defaults."""

from collections.abc import Iterator

import numpy as np

from validator.binning.grades import grade_heading
from validator.binning.shown_grades import grade_outcomes, shown_grades
from validator.checks.calibration.allowances import bias_caveats, for_capital, own_curve_doubt, unfit_outcomes_doubt
from validator.checks.calibration.grade_ratings import (
    GradeTest,
    RatedGrade,
    grades_in_words,
    past_of_grades,
    rated_grades,
)
from validator.checks.grading import ungraded_caveat
from validator.checks.presenting import flagged_items, measure_for, per_model, sentences
from validator.declaration import OUTCOMES, PD, check
from validator.performance.open_loans import open_loans_doubt
from validator.results import (
    Block,
    Cell,
    Message,
    Table,
    Text,
    Unit,
    count,
    exact,
    lead,
    percent,
    say,
)
from validator.stats.grade_tests import binomial_p, jeffreys_p, prudent_pds
from validator.study import Study

_FEW_DEFAULTS = 20
"""The number of defaults under which a grade also gets an upper bound on its PD."""
_PRUDENT_CONFIDENCE = 0.9
"""The confidence of Pluto and Tasche's upper bound on the PD of a grade with few defaults."""


@check(
    "calibration.grades", say("Back-test by grade"), needs=[PD, OUTCOMES], limits=["pd_understated", "pd_overstated"]
)
def grades(study: Study) -> Iterator[Block]:
    """Test whether any grade, or the whole sample, defaults materially more than its PD."""
    tables = {model: _back_test(study, model) for model in study.models_with_pd}
    gaps = per_model({model: rated_grades(study, model)[-1].excess for model in tables})
    overall = say("Over all loans, the default rate differs from the mean PD, in relative terms, by {gaps}.", gaps=gaps)
    results = (said for model in tables for said in _result_in_words(study, model))
    is_any_rejected = any(
        _rejected_without_finding(study, model) for model in tables if not own_curve_doubt(study, model)
    )
    yield lead(
        sentences(
            *results, _why_no_finding(study) if is_any_rejected else None, own_curve_doubt(study, *tables), overall
        )
    )
    if banded := [model for model in tables if not study.spec.models[model].has_grades]:
        wording = say(
            "No grades are declared for {models}. Bands of PD stand in, so this is no back-test of a rating scale."
        )
        yield Text(message=wording.given(models=banded))
    yield from bias_caveats(study)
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


def _back_test(study: Study, model: str) -> Table:
    """The model's table of each grade's tests, and then those of the whole sample."""
    scale, correlation, rated = shown_grades(study, model), study.spec.cycle.correlation, rated_grades(study, model)
    labels = [*map(scale.label, grade_outcomes(study, model).grades), say("All")]
    extra = {"capital": [say("Excess, given the cycle")], "provisions": [say("PD over default rate")]}.get(
        study.spec.use or "", []
    )

    def cells(grade: RatedGrade) -> list[Cell]:
        test, measure = grade.test, measure_for(study, model, item=grade.test.name)
        return [
            count(test.rows),
            count(test.events),
            percent(test.pd),
            percent(test.rate),
            measure("jeffreys_p", jeffreys_p(test.size, test.defaults, test.pd), Unit.P_VALUE),
            measure("binomial_p", binomial_p(test.size, test.defaults, test.pd), Unit.P_VALUE),
            measure("correlated_binomial_p", binomial_p(test.size, test.defaults, test.pd, correlation), Unit.P_VALUE),
            grade.excess,
            *[grade.in_cycle or grade.overstated] * len(extra),
        ]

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
            *extra,
        ],
        rows=[[label, *cells(grade)] for label, grade in zip(labels, rated, strict=True)],
        emphasis=[len(rated) - 1],
        note=say(
            "A small p-value says that the PD is too low. The correlated binomial test assumes an asset correlation "
            "of {correlation}.",
            correlation=exact(correlation),
        ),
    )


def _result_in_words(study: Study, model: str) -> Iterator[Message]:
    """Sentences on where the model misses the default rate, or where a test rejects but raises no finding."""
    *by_grade, overall = rated_grades(study, model)

    def about(wording: Message, names: list[str]) -> Message:
        return wording.given(model=model, where=grades_in_words(study, model, names))

    if too_low := flagged_items(grade.understated for grade in by_grade):
        if ongoing := flagged_items(grade.understated for grade in by_grade if not grade.past):
            yield about(say("{model} materially understates the default rate in {where}."), ongoing)
        if ended := [name for name in too_low if name not in ongoing]:
            yield about(say("In earlier periods, {model} materially understated the default rate in {where}."), ended)
    elif overall.excess.flagged:
        yield say("{model} materially understates the default rate of the whole sample.", model=model)
    if too_high := flagged_items(filter(None, (grade.overstated for grade in by_grade))):
        yield about(say("{model} materially overstates the default rate in {where}."), too_high)
    if past := past_of_grades(study, model):
        yield past
    if rejected := _rejected_without_finding(study, model):
        yield about(say("The Jeffreys test rejects the PD of {model} in {where}."), rejected)
    elif too_low or overall.excess.flagged:
        return
    elif _is_rejected(study, overall.test):
        yield say(
            "The Jeffreys test rejects the mean PD of {model} over all loans, but in no part of them.", model=model
        )
    elif any(grade.understated.rating == "green" for grade in (*by_grade, overall)):
        yield say("No grade or band of {models} is shown to default materially more than its PD.", models=model)
    else:
        yield say("No PD of {model} is shown to be too low, but these outcomes cannot confirm any.", model=model)


def _is_rejected(study: Study, test: GradeTest) -> bool:
    return jeffreys_p(test.size, test.defaults, test.pd) < study.evidence_rules.significance


def _rejected_without_finding(study: Study, model: str) -> list[str]:
    """The grades whose Jeffreys test rejects, and that are not flagged."""
    quiet = (grade.test for grade in rated_grades(study, model) if not grade.understated.flagged)
    return [test.name for test in quiet if test.name is not None and _is_rejected(study, test)]


def _why_no_finding(study: Study) -> Message:
    """Why a grade whose test rejects may raise no finding."""
    if open_loans_doubt(study):
        return say("The tests are not rated, as many loans are still open.")
    if doubt := unfit_outcomes_doubt(study, study.reviewed.known):
        return sentences(say("The tests are not rated."), doubt)
    if for_capital(study):
        return say("A rejection is no finding where the excess is small, or the cycle or chance could explain it.")
    return say("A rejection is no finding where the excess is small, or chance could explain it among so many tests.")


def _low_default_rows(study: Study, model: str) -> Iterator[list[Cell]]:
    """A row of upper bounds on the PD for each grade with few defaults."""
    graded, scale = grade_outcomes(study, model), shown_grades(study, model)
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
