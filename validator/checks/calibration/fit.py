"""The calibration slope and intercept, and tests of the PDs as a whole."""

from collections.abc import Iterator
from dataclasses import dataclass

from scipy.special import ndtr

from validator.binning.shown_grades import grade_outcomes
from validator.checks.calibration.allowances import (
    bias_caveats,
    for_capital,
    own_curve_doubt,
    selection_excuse,
    softened,
    unrated,
    withheld,
)
from validator.checks.calibration.history import as_history, past_in_words, right_since
from validator.checks.calibration.level import reviewed_level
from validator.checks.presenting import about_models, measure_for, per_model, sentences
from validator.declaration import OUTCOMES, PD, check
from validator.loans import Loans
from validator.performance.models import in_sample_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import Block, Cell, Measure, Message, Table, Text, Unit, count, lead, say
from validator.stats.estimate import Estimate
from validator.stats.grade_tests import hosmer_lemeshow, intercept_and_slope, spiegelhalter_z
from validator.study import Concern, Study, Trial, shared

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


@dataclass(frozen=True)
class RatedFit:
    """A model's calibration intercept and slope."""

    intercept: Measure
    slope: Measure
    slope_gap: Measure
    """The slope less 1, which is what is rated."""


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
    fits = {model: rated_fit(study, model) for model in study.models_with_pd}
    rejected = []
    for model, fitted in fits.items():
        measure = measure_for(study, model)
        pd, graded = study.pd(model)[known.rows], grade_outcomes(study, model)
        statistic, freedom, p = hosmer_lemeshow(
            graded.observed.effective, graded.effective_defaults, graded.mean_pd, in_sample=study.reviewed.in_sample
        )
        z = spiegelhalter_z(pd, known.outcome, known.design)
        if any(chance < study.evidence_rules.significance for chance in (p, 2 * ndtr(-abs(z)))):
            rejected.append(model)
        yield from (fitted.intercept, fitted.slope_gap)  # Keeps each model's findings together.
        rows.append(
            [
                model,
                fitted.slope,
                fitted.intercept,
                measure("hosmer_lemeshow", statistic, Unit.NUMBER),
                count(freedom),
                measure("hosmer_lemeshow_p", p, Unit.P_VALUE),
                measure("spiegelhalter_z", z, Unit.NUMBER),
                measure("spiegelhalter_p", 2 * ndtr(-abs(z)), Unit.P_VALUE),
            ]
        )
    wrong_levels = [fitted.intercept.finding.observation for fitted in fits.values() if fitted.intercept.finding]
    misfit = about_models(say("A test of fit rejects that the PDs of {models} are exactly right."), rejected)
    yield lead(sentences(_slopes_in_words(fits), *wrong_levels[:3], misfit, own_curve_doubt(study, *fits)))
    if for_capital(study):
        yield Text(
            message=say("For capital, only an intercept above 0 is rated. The grades show if low PDs are too low.")
        )
    yield from bias_caveats(study)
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


@shared
def rated_fit(study: Study, model: str) -> RatedFit:
    """The model's intercept and slope on the sample under review. Immature outcomes leave them unrated."""
    known, measure = study.reviewed.known, measure_for(study, model)
    shift, steepness = intercept_and_slope(study.pd(model)[known.rows], known.outcome, known.design)
    slope = measure("calibration_slope", steepness, Unit.NUMBER)

    def rated(metric: str, estimate: Estimate, concern: Concern) -> Measure:
        doubt, details = in_sample_doubt(study), {"slope": slope}
        trial = Trial(concern, study.reviewed.rarer_outcomes, doubt=doubt, screening=True, details=details)
        return measure(metric, estimate, Unit.NUMBER, signed=True, trial=None if immaturity_doubt(study) else trial)

    def rated_gap(estimate: Estimate) -> Measure:
        return rated("calibration_slope_gap", estimate.transformed(lambda value: value - 1), _WRONG_SPREAD)

    def gap_among(loans: Loans) -> list[Measure]:
        if loans.rarer_outcomes < study.rating_rule.min_defaults:
            return []
        return [rated_gap(intercept_and_slope(study.pd(model)[loans.rows], loans.outcome, loans.design)[1])]

    intercept = rated("calibration_intercept", shift, _WRONG_LEVEL)
    level, doubt = reviewed_level(study, model), selection_excuse(study, model)
    if shift.value < 0 and for_capital(study):
        intercept = unrated(intercept)
    elif intercept.flagged and not level.flagged:
        # The level has limits of its own, and two checks must not disagree on it.
        is_kept = study.bank_sets(_WRONG_LEVEL.limit)
        intercept = withheld(intercept, doubt if shift.value < 0 else None) if is_kept else unrated(intercept)
    intercept = as_history(study, softened(intercept, level.relief), level.past)
    gap = rated_gap(steepness)
    gap = unrated(gap) if for_capital(study) else withheld(gap, own_curve_doubt(study, model) or doubt)
    return RatedFit(intercept, slope, as_history(study, gap, past_in_words(right_since(study, gap, gap_among))))


def _slopes_in_words(fits: dict[str, RatedFit]) -> Message:
    """Sentences on each model's calibration slope, and on whose PDs are spread too widely or too narrowly."""
    slopes = {model: fitted.slope for model, fitted in fits.items()}
    wide = [model for model, slope in slopes.items() if slope.high is not None and slope.high < 1]
    narrow = [model for model, slope in slopes.items() if slope.low is not None and slope.low > 1]
    departures = {fits[model].slope_gap.rating for model in wide + narrow}
    return sentences(
        say("The calibration slope, which should be 1, is {values}.", values=per_model(slopes)),
        about_models(say("The PDs of {models} are spread too widely."), wide),
        about_models(say("The PDs of {models} are spread too narrowly."), narrow),
        say("That is within the policy's limit.") if departures == {"green"} else None,
        None if wide or narrow else say("No departure of the slope from 1 is established."),
    )
