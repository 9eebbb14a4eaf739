"""What the PDs come to as a whole: their level, their shape and their grades, rated together and put in words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from validator.checks.calibration.allowances import (
    advice,
    for_capital,
    overstating_doubt,
    own_curve_doubt,
    unrated,
    withheld,
)
from validator.checks.calibration.exposure import level_by_amount
from validator.checks.calibration.fit import rated_fit
from validator.checks.calibration.grade_ratings import grades_in_words, past_of_grades, rated_grades
from validator.checks.calibration.history import as_history, is_history
from validator.checks.calibration.latest import latest_levels
from validator.checks.calibration.latest_grades import latest_grade_misses
from validator.checks.calibration.level import PdLevel, reviewed_level
from validator.checks.calibration.long_run import (
    is_below_long_run,
    long_run_in_words,
)
from validator.checks.presenting import about_models, flagged_items, measure_for, sentences, value_of
from validator.performance.models import calibration, outcome_doubt
from validator.performance.open_loans import open_loans_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import Measure, Message, Unit, count, say
from validator.stats.arrays import ratio
from validator.study import Concern, Study, Trial, shared

_MISCALIBRATED = Concern(
    limit="ece",
    cause="miscalibration",
    title=say("The PDs do not match the default rates"),
    observation=say(
        "On {sample}, {model} has a mean PD of {pd} against a default rate of {rate}. "
        "Beyond noise, its PDs are off by {value:full} of that rate."
    ),
    action=say("{advice}"),
)
"""The concern that the PDs do not match the default rates, bin by bin."""


@dataclass(frozen=True)
class PdVerdict:
    """The rated measures that together say whether a model's PDs are right."""

    level: PdLevel
    by_amount: Measure | None
    """Defaults over PDs weighted by amount, where there are amounts."""
    excess: Measure
    """The ECE beyond noise, over the default rate."""
    shape: Measure
    """What is left of that once the level is put right. Only one of the two is rated."""
    local: Measure | None
    """The number of grades and slopes past their limits, where nothing else is flagged."""
    margin: Measure | None
    """For capital, the share by which the mean PD exceeds the default rate."""

    @property
    def measures(self) -> list[Measure]:
        """All of them, the level first, since its finding is the plainest and so should lead."""
        return [*self.level.measures, *filter(None, [self.by_amount, self.excess, self.shape, self.local, self.margin])]

    @property
    def is_doubtful_by_amount(self) -> bool:
        """Whether the level by amount is past the red limit, and yet unsettled."""
        measure = self.by_amount
        return measure is not None and measure.rating == "inconclusive" and value_of(measure) > max(measure.edges)


@shared
def pd_verdict(study: Study, model: str) -> PdVerdict:
    """The verdict on the model's PDs in the sample under review."""
    level, margin = reviewed_level(study, model), None
    excess, shape = _rated_errors(study, model, level)
    by_amount = level_by_amount(study, model, level)
    if for_capital(study):
        prudence = level.counted.pd_over_defaults.transformed(lambda times: times - 1)
        margin = measure_for(study, model)("margin_of_prudence", prudence, Unit.PERCENT, signed=True)
    is_flagged = level.flagged or excess.flagged or shape.flagged or (by_amount and by_amount.flagged)
    return PdVerdict(level, by_amount, excess, shape, None if is_flagged else _local_misses(study, model), margin)


def _rated_errors(study: Study, model: str, level: PdLevel) -> tuple[Measure, Measure]:
    """The ECE beyond noise, and what is left of it at the right level. A miss in level is left to its own limits."""
    result, measure = calibration(study, study.headline)[model], measure_for(study, model)
    centred = result.ece.with_centred_interval()
    left = centred.transformed(lambda ece: ece - centred.value + result.bins.excess_at_right_level)
    left = left.scaled(ratio(1, result.default_rate.estimate)).clipped(low=0)
    details = level.counted.details | {"advice": advice(study)}
    trial = Trial(_MISCALIBRATED, study.reviewed.defaults, doubt=outcome_doubt(study), details=details, null=0)
    shape = measure("ece_excess_at_right_level", left, Unit.PERCENT, trial=trial)
    excess = measure("ece_excess", result.excess, Unit.PERCENT, trial=replace(trial, symptom=shape.rating != "red"))
    if for_capital(study) or own_curve_doubt(study, model):
        return unrated(excess), unrated(shape)
    is_tolerated = not (level.flagged or shape.flagged or study.bank_sets("ece"))
    rates_shape = is_tolerated and excess.rating != "green" and (excess.flagged or shape.rating == "green")
    is_high = level.counted.mean_pd > level.counted.rate.value
    doubt = open_loans_doubt(study) or (overstating_doubt(study, model) if is_high else None)
    excess, shape = (
        as_history(study, withheld(error, doubt), past_of_grades(study, model)) for error in (excess, shape)
    )
    if rates_shape:
        return unrated(excess), _minor_if_unsettled(shape)
    return _minor_if_unsettled(excess), unrated(shape)


def _minor_if_unsettled(error: Measure) -> Measure:
    """The error, marked so that it leaves the verdict to the level if it is unsettled but could be amber at worst."""
    is_minor = error.rating == "inconclusive" and error.high is not None and error.high <= max(error.edges, default=0)
    return error.model_copy(update={"screening": True}) if is_minor else error


def _local_misses(study: Study, model: str) -> Measure | None:
    """The grades and slope that other checks flag, so that the PDs as a whole cannot pass. It repeats the gravest."""
    parts = [part for grade in rated_grades(study, model) for part in (grade.understated, grade.overstated) if part]
    misses = [part for part in (*parts, rated_fit(study, model).slope_gap) if part.finding]
    misses.sort(key=lambda miss: (miss.rating != "red", is_history(miss)))
    texts = [miss.finding for miss in misses if miss.finding]
    if not texts:
        return None
    seen = sentences(*(text.observation for text in texts[:3]))
    trial = Trial(Concern("local_misses", texts[0].title, seen, texts[0].action, "miscalibration"))
    return measure_for(study, model)("local_misses", len(misses), Unit.COUNT, trial=trial)


def verdict_in_words(study: Study) -> Message:
    """A sentence for each model on whether its PDs are right. Models with the same result share one."""
    if doubt := open_loans_doubt(study):
        return sentences(doubt, say("Calibration is not rated on the closed loans."))
    own, alike = [], dict[str, list[str]]()
    for model in study.models_with_pd:
        if said := list(_figures_in_words(study, model)):
            own += said
        else:
            alike.setdefault(_quiet_result(study, model), []).append(model)
    quiet = (about_models(_QUIET_RESULTS[result], models) for result, models in alike.items())
    return sentences(*own, *quiet, own_curve_doubt(study, *study.models_with_pd))


def _figures_in_words(study: Study, model: str) -> Iterator[Message]:
    """Sentences on the model's miss, or on its margin of prudence."""
    verdict = pd_verdict(study, model)
    too_low, too_high = verdict.level.too_low, verdict.level.too_high
    by_grade, past = rated_grades(study, model), past_of_grades(study, model)
    if too_low.flagged:
        wording = (
            say(
                "In the mature cohorts ({period}), defaults are {ratio} times the PDs of {model}.",
                period=too_low.item or "",
            )
            if verdict.level.with_immature
            else say("Defaults are {ratio} times the PDs of {model}.")
        )
        yield wording.given(ratio=too_low.bare(), model=model)
        # A miss over the years has its own sentence on the summary.
        told = long_run_in_words(study, model) if is_below_long_run(study, model) else None
        if verdict.level.relief and verdict.level.relief != told:
            yield verdict.level.relief
    elif too_high.flagged:
        yield say("The PDs of {model} are {ratio} times the default rate.", ratio=too_high.bare(), model=model)
    elif (verdict.excess.flagged or verdict.shape.flagged) and not past:
        yield say("The PDs of {models} miss the observed rates by more than the policy allows.", models=model)
    if verdict.level.past:
        yield verdict.level.past
    by_amount = verdict.by_amount if verdict.by_amount and verdict.by_amount.flagged else None
    if by_amount:
        wording = say("Weighted by amount, defaults are {ratio} times the PDs of {model}: the larger loans fare worse.")
        yield wording.given(ratio=by_amount.bare(), model=model)
    # Where the level is too low, grades that are too low say nothing new, unless they are graver or have not ended.
    names = flagged_items(
        grade.understated
        for grade in by_grade
        if not grade.past
        and (verdict.level.past or not too_low.flagged or too_low.rating != grade.understated.rating == "red")
    )
    ended = [] if verdict.level.flagged else [grade for grade in by_grade if grade.past]
    if names:
        where = grades_in_words(study, model, names)
        yield say("{model} materially understates the default rate in {where}.", model=model, where=where)
    elif ended and past:
        where = grades_in_words(study, model, flagged_items(miss for grade in ended for miss in grade.misses))
        yield sentences(say("The PDs of {model} missed the default rate in {where}.", model=model, where=where), past)
    elif verdict.local and verdict.local.flagged:
        yield say("The PDs of {model} are too high or too low in part of their range.", model=model)
    elif not study.reviewed.defaults and (too_low.high or 1) < 1:
        wording = say(
            "No loan defaulted, though the PDs of {model} expect {expected}. Check that defaults are recorded."
        )
        yield wording.given(model=model, expected=count(verdict.level.counted.mean_pd * len(study.reviewed.known)))
    elif by_amount or verdict.is_doubtful_by_amount or is_below_long_run(study, model):
        return
    elif verdict.margin and too_low.rating == "green" and value_of(verdict.margin) > 0:
        wording = say("The PDs of {model} cover the defaults, with a margin of prudence of {margin}.")
        yield wording.given(model=model, margin=verdict.margin.magnitude())


_QUIET_RESULTS = {
    "match": say("The PDs of {models} match the observed rates within the policy's limit."),
    "level": say("The level of the PDs of {models} is within the policy's limits."),
    "on_average": say("The PDs of {models} are within the policy's limits only on average over the periods."),
    "not_over_years": say("The PDs of {models} are within the policy's limits only on the sample under review."),
    "open_on_its_own": say(
        "The finding on the PDs of {models} rests on all the years, not on the sample under review alone."
    ),
    "open_as_a_whole": say(
        "The finding on the PDs of {models} rests on the latest loans, not on the average over the periods."
    ),
    "not_by_amount": say("The PDs of {models} are within the policy's limits by number; by amount that is in doubt."),
    "unripe": say("The PDs of {models} cannot be judged until the outcomes mature."),
    "selected": say("The PDs of {models} look too high on the approved loans, as right PDs would."),
    "level_only": say(
        "The level of the PDs of {models} is within the limits; their shape needs more defaults to judge."
    ),
    "unknown": say("Whether the PDs of {models} are right cannot be told from this sample."),
}
"""The wording of each result that raises no finding on the sample under review."""


def _quiet_result(study: Study, model: str) -> str:
    """Which of `_QUIET_RESULTS` holds for a model with no finding."""
    verdict = pd_verdict(study, model)
    level, doubt = verdict.level, overstating_doubt(study, model)
    is_level_open = "inconclusive" in (level.too_low.rating, level.too_high.rating)
    # Another check has a finding on these PDs, and the summary gives it next to this sentence.
    if is_below_long_run(study, model):
        return "open_on_its_own" if is_level_open else "not_over_years"
    if _misses_of_late(study, model):
        return "open_as_a_whole" if is_level_open else "on_average"
    if "inconclusive" not in {measure.rating for measure in verdict.measures if measure is not verdict.by_amount}:
        if verdict.is_doubtful_by_amount:
            return "not_by_amount"
        return "level" if own_curve_doubt(study, model) else "match"
    if immaturity_doubt(study):
        return "unripe"
    if doubt and level.too_high.doubt == doubt and value_of(level.too_high) > 1:
        return "selected"
    return "unknown" if is_level_open else "level_only"


def _misses_of_late(study: Study, model: str) -> bool:
    """Whether the latest loans raise a finding, in their level or in a grade."""
    return any(span.flagged for span in latest_levels(study, model)) or bool(latest_grade_misses(study, model))
