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
    slopes: dict[str, Measure] = {}
    for model in study.models_with_pd:
        measure = partial(study.measure, model=model, sample=study.headline)
        pd, graded = study.pd(model)[known.rows], experience(study, model)
        intercept, steepness = intercept_and_slope(pd, known.outcome, known.design)
        statistic, freedom, p = hosmer_lemeshow(
            graded.observed.effective, graded.effective_defaults, graded.mean_pd, in_sample=study.headline == "train"
        )
        z = spiegelhalter_z(pd, known.outcome, known.design)
        slope = measure("calibration_slope", steepness, Unit.NUMBER)
        slopes[model] = slope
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
    yield lead(_verdict(slopes))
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


def _verdict(slopes: dict[str, Measure]) -> Message:
    wide = [model for model, slope in slopes.items() if slope.high is not None and slope.high < 1]
    narrow = [model for model, slope in slopes.items() if slope.low is not None and slope.low > 1]
    values = [say("{value} for {model}", value=slope, model=model) for model, slope in slopes.items()]
    return sentences(
        say("The calibration slope, which should be 1, is {values}.", values=values),
        say("The PDs of {models} are spread too widely.", models=wide) if wide else None,
        say("The PDs of {models} are spread too narrowly.", models=narrow) if narrow else None,
        None if wide or narrow else say("No departure from 1 is established."),
    )
