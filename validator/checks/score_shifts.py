"""The rated shift of each model's scores, between samples and in the latest period."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from validator.checks.drift_effects import OutputEffect, effect_on_sample, mean_pd, output_effect
from validator.checks.presenting import sentences
from validator.loans import Sample
from validator.performance.gini_change import may_overfit
from validator.performance.latest import (
    latest_outcomes,
    latest_period,
    outcomes_before,
    period_item,
    period_range,
    with_declined,
)
from validator.performance.selection import selection_among
from validator.portfolio import NumericColumn
from validator.profiling.drift import psi_under_cutoff, score_drift, within_cutoff
from validator.profiling.latest_drift import LatestShift, latest_shift
from validator.results import Measure, Message, Text, Unit, Value, conclusion, percent, say
from validator.stats.arrays import ratio
from validator.stats.divergence import Distance
from validator.study import Concern, Study, Trial, shared

_SHIFTED = Concern(
    limit="psi",
    cause="drift",
    title=say("The scores have shifted"),
    observation=say("Between {reference} and {sample}, the scores of {model} have a PSI of {value:full}."),
    action=say(
        "Trace the shift to the features that moved, and confirm that ranking "
        "and calibration hold on the new population."
    ),
)
"""The concern that the distribution of a model's scores has shifted from the reference sample's."""
_SHIFTED_LATELY = replace(
    _SHIFTED,
    title=say("The scores have shifted in the latest period"),
    observation=say("In {item}, the scores of {model} have a PSI of {value:full} against {reference}."),
    action=say("Today's decisions are affected. Check the data feeds and the scoring code, then who is applying."),
)
"""The concern that a model's scores in the latest period are unlike the earlier ones."""
_HOLDS = say("So the shift is not shown to harm ranking or level. Confirm that the cut-off still suits.")
"""The action on a shift in the scores under which the model still holds."""
_UNCONFIRMED = say(
    "The defaults are too few to confirm that the model holds, but do not contradict the new PDs. "
    "Trace the shift to the features that moved, and test again when more are known."
)
"""The action on a shift in the scores that few defaults neither confirm nor contradict."""
_ENDED = say("The latest scores are back in line. Record what moved them, and what keeps that from recurring.")
"""The action on a shift in the scores that has ended."""
_OTHER_POPULATION = 1.0
"""The PSI from which a sound Gini and level do not clear a shift, unless dates show that it came slowly."""
_SAME_LEVEL = (0.8, 1.25)
"""The factors between which the mean PD counts as unmoved."""
_NO_SHIFT = 0.05
"""The PSI under which any of the latest loans speak for the latest period."""
_SHARE_OF_SHIFT = 0.5
"""How much of the latest period's PSI the loans with an outcome must show, to speak for it."""


@dataclass(frozen=True)
class ScoreShift:
    """The rated shift of one model's scores."""

    psi: Measure
    noise: float
    """The PSI's noise level."""
    matched: bool
    """Whether both sides were first cut at the cut-off at which the later scores stop."""
    effect: Callable[[], OutputEffect]
    """A function that gives the model's ranking and level on the shifted loans. Few dossiers need them."""


@shared
def sample_shift(study: Study, model: str, sample: str) -> ScoreShift:
    """The shift of the model's scores from the reference to another sample."""
    earlier, later = study.populations[study.reference.name], study.populations[sample]
    matched = _psi_within_cutoff(study, model, earlier, later)
    psi = matched or score_drift(study)[model].samples[sample].psi
    metric = "like_for_like_score_psi" if matched else "score_psi"
    rate = partial(study.measure, metric, psi.estimate, Unit.INDEX, model=model, sample=sample)
    trial = Trial(_SHIFTED, family=len(study.holdouts), noise=psi.noise_level)
    effect, rated = partial(effect_on_sample, study, model, sample), rate(trial=trial)
    if rated.flagged and _has_ended(study, model, later):
        rated = rate(trial=_as_symptom(trial, _ENDED))
    elif rated.flagged and _is_borne(study, model, effect()) and _is_comparable(study, model, psi, earlier, later):
        rated = rate(trial=_as_borne(trial, effect()))
    return ScoreShift(rated, psi.noise_level, bool(matched), effect)


@shared
def latest_score_shift(study: Study, model: str) -> ScoreShift | None:
    """The shift of the model's scores in the latest period; None without earlier periods."""
    latest, shift = latest_period(study), latest_shift(study, score_drift(study)[model])
    if not (latest and shift):
        return None
    matched = _psi_within_cutoff(study, model, shift.baseline, latest)
    psi = matched or shift.psi
    metric = "like_for_like_latest_psi" if matched else "latest_psi"
    rate = partial(study.measure, metric, psi.estimate, Unit.INDEX, model=model, item=period_item(latest))
    trial = Trial(_SHIFTED_LATELY, noise=psi.noise_level, details={"reference": shift.baseline.plain_phrase})
    effect, rated = partial(_latest_effect, study, model, shift), rate(trial=trial)
    if rated.flagged and _is_borne(study, model, effect()):
        # A jump is red whatever the outcomes, unless it is a tighter policy that took the riskiest loans away.
        selected = selection_among(study, latest, shift.baseline)
        if not shift.is_sudden or (selected and selected.absent):
            rated = rate(trial=_as_borne(trial, effect()))
    return ScoreShift(rated, psi.noise_level, bool(matched), effect)


def jump_in_words(study: Study, model: str) -> Message | None:
    """A sentence that the model's scores have shifted in the latest period, if they have."""
    rated = latest_score_shift(study, model)
    if not (rated and rated.psi.flagged):
        return None
    latest, shift = latest_period(study), latest_shift(study, score_drift(study)[model])
    assert latest
    assert shift
    facts: dict[str, Value] = {"model": model, "period": latest.name, "psi": rated.psi}
    if model not in study.models_with_pd:
        return say("The scores of {model} have shifted in the latest period, {period}: PSI is {psi}.", **facts)
    return say(
        "The scores of {model} have shifted in the latest period, {period}: PSI is {psi}, "
        "and the mean PD went from {before} to {after}.",
        before=percent(mean_pd(study, model, shift.baseline)),
        after=percent(mean_pd(study, model, latest)),
        **facts,
    )


def jump_conclusion(study: Study) -> Iterator[Text]:
    """The summary's sentence on the first model whose scores' shift in the latest period is red, if there is one."""
    for model in study.models:
        rated = latest_score_shift(study, model)
        if rated and rated.psi.rating == "red" and (jump := jump_in_words(study, model)):
            yield conclusion(jump)
            return


def _psi_within_cutoff(study: Study, model: str, earlier: Sample, later: Sample) -> Distance | None:
    """The PSI of the model's scores within the cut-off at which the later ones stop; None unless they do."""
    within = within_cutoff(study, earlier, later)
    return psi_under_cutoff(NumericColumn(study.portfolio.scores[model].risk), None, within) if within else None


def _as_symptom(trial: Trial, action: Message) -> Trial:
    """The trial of a shift in the scores that does no harm today."""
    return replace(trial, concern=replace(trial.concern, action=action), symptom=True)


def _is_borne(study: Study, model: str, effect: OutputEffect) -> bool:
    """Whether the model holds under the shift, or few defaults do not contradict it and the dates show no break."""
    if not effect.is_thin:
        return effect.holds
    shift = latest_shift(study, score_drift(study)[model])
    return not (effect.is_harmed or (shift and shift.has_break))


def _as_borne(trial: Trial, effect: OutputEffect) -> Trial:
    """The trial of a shift in the scores under which the model still holds, with the evidence."""
    action = trial.concern.action if effect.is_harmed else _UNCONFIRMED if effect.is_thin else _HOLDS
    return _as_symptom(trial, sentences(effect.evidence, action))


def _has_ended(study: Study, model: str, loans: Sample) -> bool:
    """Whether the sample runs up to the latest period, whose scores are like the reference's again."""
    latest, shift = latest_period(study), latest_shift(study, score_drift(study)[model])
    if not (latest and shift and shift.baseline is study.populations[study.reference.name]):
        return False
    rated = latest_score_shift(study, model)
    return period_range(loans)[1] == period_range(latest)[1] and bool(rated and rated.psi.rating == "green")


def _is_comparable(study: Study, model: str, psi: Distance, earlier: Sample, later: Sample) -> bool:
    """Whether the populations overlap enough, parted slowly, or differ as a flexible model's training scores do."""
    if (shift := latest_shift(study, score_drift(study)[model])) and not shift.is_sudden:
        return True
    move = ratio(mean_pd(study, model, later), mean_pd(study, model, earlier))
    is_unmoved = _SAME_LEVEL[0] < move < _SAME_LEVEL[1]
    return psi.value < _OTHER_POPULATION or (is_unmoved and may_overfit(study, model, earlier))


def _latest_effect(study: Study, model: str, shift: LatestShift) -> OutputEffect:
    """The model's output on the latest outcomes that share the shift: on the worst span, or else the longest."""
    effects, any_shift = [], shift.psi.value > _NO_SHIFT
    for span in latest_outcomes(study):
        earlier = outcomes_before(study, span) or (study.reference if study.has_reference else None)
        is_shifted = shift.of_periods(*period_range(span)).value >= _SHARE_OF_SHIFT * shift.psi.value
        if earlier and (is_shifted or not any_shift):
            effects.append(output_effect(study, model, earlier, with_declined(study, span)))
    effects.sort(key=lambda effect: (effect.ranking_fails, effect.fails, effect.is_harmed, effect.holds))
    return effects[-1] if effects else OutputEffect()
