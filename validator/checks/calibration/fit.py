from collections.abc import Iterator
from functools import partial

from scipy.special import ndtr

from validator.analyses.grades import experience
from validator.checks.grading import immaturity_caveat
from validator.checks.presenting import sentences
from validator.declaration import OUTCOMES, PD, check
from validator.results import SAMPLE_TITLES, Block, Cell, Measure, Message, Table, Unit, count, lead, say
from validator.stats.grade_tests import hosmer_lemeshow, intercept_and_slope, spiegelhalter_z
from validator.study import Study


@check("calibration.fit", say("Slope, intercept and goodness of fit"), needs=[PD, OUTCOMES])
def fit(study: Study) -> Iterator[Block]:
    known = study.samples[study.headline].known
    rows: list[list[Cell]] = []
    readings = []
    for model in study.models_with_pd:
        measure = partial(study.measure, model=model, sample=study.headline)
        pd, graded = study.pd(model)[known.rows], experience(study, model)
        intercept, steepness = intercept_and_slope(pd, known.outcome, known.design)
        statistic, freedom, p = hosmer_lemeshow(
            graded.observed.effective, graded.effective_defaults, graded.mean_pd, in_sample=study.headline == "train"
        )
        z, slope = (
            spiegelhalter_z(pd, known.outcome, known.design),
            measure("calibration_slope", steepness, Unit.NUMBER),
        )
        readings.append(_reading(slope).given(model=model, slope=slope))
        rows.append(
            [
                model,
                slope,
                measure("calibration_intercept", intercept, Unit.NUMBER, signed=True),
                measure("hosmer_lemeshow", statistic, Unit.NUMBER),
                count(freedom),
                measure("hosmer_lemeshow_p", p, Unit.P_VALUE),
                measure("spiegelhalter_z", z, Unit.NUMBER),
                measure("spiegelhalter_p", 2 * ndtr(-abs(z)), Unit.P_VALUE),
            ]
        )
    yield lead(sentences(*readings))
    yield from immaturity_caveat(study)
    yield Table(
        title=say("Tests of the PDs as a whole: {sample}", sample=SAMPLE_TITLES[study.headline]),
        columns=[
            say("Model"),
            say("Slope"),
            say("Intercept"),
            say("Hosmer-Lemeshow"),
            say("Degrees of freedom"),
            say("P-value"),
            say("Spiegelhalter's z"),
            say("P-value"),
        ],
        rows=rows,
        note=say(
            "Right PDs have a slope of 1 and an intercept of 0; a negative intercept means PDs that are too high. "
            "These tests are not rated: the calibration error rates the size of the same miss."
        ),
    )


def _reading(slope: Measure) -> Message:
    if slope.low is None or slope.high is None:
        return say("The calibration slope of {model} is undefined on these data.")
    if slope.high < 1:
        return say("The PDs of {model} are spread too widely: their slope is {slope:full}.")
    if slope.low > 1:
        return say("The PDs of {model} are spread too narrowly: their slope is {slope:full}.")
    return say("The PDs of {model} have a slope of {slope:full}, which cannot be told from 1.")
