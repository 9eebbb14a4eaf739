"""The calibration slope and intercept, and tests of the PDs as a whole."""

from collections.abc import Iterator

from scipy.special import ndtr

from validator.binning.grades import grade_outcomes
from validator.checks.grading import immaturity_caveat
from validator.checks.presenting import about_models, measure_for, per_model, sentences
from validator.declaration import OUTCOMES, PD, check
from validator.performance.models import in_sample_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import Block, Cell, Measure, Message, Table, Unit, count, lead, say
from validator.stats.grade_tests import hosmer_lemeshow, intercept_and_slope, spiegelhalter_z
from validator.study import Concern, Study, Trial

_WRONG_LEVEL = Concern(
    limit="pd_level",
    cause="miscalibration",
    title=say("The level of the PDs is wrong"),
    observation=say("On {sample}, the log-odds of default differ from those of {model} by {value:full}."),
    action=say("Recalibrate the level on recent, mature outcomes."),
)
"""The concern that the PDs are too high or too low overall: the calibration intercept is not 0."""
_WRONG_SPREAD = Concern(
    limit="pd_slope",
    cause="miscalibration",
    title=say("The spread of the PDs is wrong"),
    observation=say("On {sample}, the calibration slope of {model}, which should be 1, is {slope:full}."),
    action=say("Recalibrate both level and slope on recent, mature outcomes."),
)
"""The concern that the PDs are spread too widely or too narrowly: the calibration slope is not 1."""


@check(
    "calibration.fit",
    say("Slope, intercept and goodness of fit"),
    needs=[PD, OUTCOMES],
    limits=["pd_level", "pd_slope"],
)
def fit(study: Study) -> Iterator[Block]:
    """Test whether the level and the spread of the PDs are right."""
    known = study.reviewed.known
    rows: list[list[Cell]] = []
    slopes: dict[str, Measure] = {}
    levels: list[Measure] = []
    slope_gaps: dict[str, Measure] = {}
    for model in study.models_with_pd:
        measure = measure_for(study, model)
        pd, graded = study.pd(model)[known.rows], grade_outcomes(study, model)
        intercept, steepness = intercept_and_slope(pd, known.outcome, known.design)
        statistic, freedom, p = hosmer_lemeshow(
            graded.observed.effective, graded.effective_defaults, graded.mean_pd, in_sample=study.reviewed.in_sample
        )
        z = spiegelhalter_z(pd, known.outcome, known.design)
        slope = slopes[model] = measure("calibration_slope", steepness, Unit.NUMBER)
        level = measure("calibration_intercept", intercept, Unit.NUMBER, signed=True, trial=_trial(study, _WRONG_LEVEL))
        gap = steepness.transformed(lambda value: value - 1)
        trial = _trial(study, _WRONG_SPREAD, slope=slope)
        slope_gaps[model] = measure("calibration_slope_gap", gap, Unit.NUMBER, signed=True, trial=trial)
        levels.append(level)
        yield from (level, slope_gaps[model])  # Keeps each model's findings together.
        rows.append(
            [
                model,
                slope,
                level,
                measure("hosmer_lemeshow", statistic, Unit.NUMBER),
                count(freedom),
                measure("hosmer_lemeshow_p", p, Unit.P_VALUE),
                measure("spiegelhalter_z", z, Unit.NUMBER),
                measure("spiegelhalter_p", 2 * ndtr(-abs(z)), Unit.P_VALUE),
            ]
        )
    wrong_levels = [level.finding.observation for level in levels if level.finding]
    yield lead(sentences(_result_in_words(slopes, slope_gaps), *wrong_levels[:3]))
    yield from immaturity_caveat(study)
    yield Table(
        title=study.reviewed.caption(say("Tests of the PDs as a whole")),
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
            "The p-values are not rated: a large sample rejects almost any model."
        ),
    )


def _trial(study: Study, concern: Concern, **details: Measure) -> Trial | None:
    """The request for a rating; None on immature outcomes, which make right PDs look wrong, as the ECE check says."""
    if immaturity_doubt(study):
        return None
    defaults = study.reviewed.rarer_outcomes
    return Trial(concern, defaults, doubt=in_sample_doubt(study), screening=True, details=details)


def _result_in_words(slopes: dict[str, Measure], slope_gaps: dict[str, Measure]) -> Message:
    """Sentences on each model's calibration slope, and on whose PDs are spread too widely or too narrowly."""
    wide = [model for model, slope in slopes.items() if slope.high is not None and slope.high < 1]
    narrow = [model for model, slope in slopes.items() if slope.low is not None and slope.low > 1]
    departures = {slope_gaps[model].rating for model in wide + narrow}
    return sentences(
        say("The calibration slope, which should be 1, is {values}.", values=per_model(slopes)),
        about_models(say("The PDs of {models} are spread too widely."), wide),
        about_models(say("The PDs of {models} are spread too narrowly."), narrow),
        say("That is within the policy's limit.") if departures == {"green"} else None,
        None if wide or narrow else say("No departure from 1 is established."),
    )
