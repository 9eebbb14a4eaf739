"""The rating of a shift in a feature or a segment mix: a symptom, unless it is shown to reach a model's output."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from validator.checks.presenting import sentences
from validator.checks.score_shifts import ScoreShift, latest_score_shift, sample_shift
from validator.loans import Loans
from validator.performance.selection import selection
from validator.profiling.drift import psi_under_cutoff, within_cutoff
from validator.results import Measure, Message, Text, Unit, conclusion, first_few, say
from validator.stats.divergence import Distance
from validator.study import Study, Trial

WITHIN_CUTOFF = say("The later scores stop at a cut-off, so PSI compares only the loans within it.")
"""The sentence that a PSI was taken on like loans."""
_SLIGHT_PSI = 0.03
"""The PSI under which a column is not read again to allow for a cut-off."""


@dataclass(frozen=True)
class InputComparison:
    """Two sets of loans whose inputs are compared, with the metric that states the PSIs."""

    study: Study
    metric: str
    earlier: Loans
    later: Loans
    sample: str | None
    """The name of the later sample; None for the latest period."""

    @classmethod
    def of_sample(cls, study: Study, metric: str, sample: str) -> "InputComparison":
        """The comparison of a sample with the reference."""
        return cls(study, metric, study.populations[study.reference.name], study.populations[sample], sample)

    def rate(self, name: str, psi: Distance, trial: Trial) -> Measure:
        """State and rate a column's PSI. If the later loans stop at a cut-off, the PSI within that is rated instead."""
        study, metric = self.study, self.metric
        measure = partial(study.measure, unit=Unit.INDEX, sample=self.sample, item=name)
        if psi.value > _SLIGHT_PSI and (within := within_cutoff(study, self.earlier, self.later)):
            measure(metric, psi.estimate)
            column = study.portfolio.segments.get(name) or study.portfolio.read_feature(name)
            metric, psi = f"like_for_like_{metric}", psi_under_cutoff(column, study.spec.bins.get(name), within)
        trial = replace(trial, noise=psi.noise_level)
        rated = measure(metric, psi.estimate, trial=trial)
        return measure(metric, psi.estimate, trial=_by_output(trial, self._shifts())) if rated.flagged else rated

    def _shifts(self) -> dict[str, ScoreShift]:
        """The shift of each model's scores on the same loans."""
        study = self.study
        if self.sample:
            return {model: sample_shift(study, model, self.sample) for model in study.models}
        return _latest_shifts(study)


def _latest_shifts(study: Study) -> dict[str, ScoreShift]:
    """The shift of each model's scores in the latest period."""
    return {model: found for model in study.models if (found := latest_score_shift(study, model))}


def with_latest_output(study: Study, trial: Trial) -> Trial:
    """The trial of an input that moved over time, with the evidence on the latest output added to its action."""
    return replace(trial, concern=_by_output(trial, _latest_shifts(study)).concern)


def harmless_shift_conclusion(study: Study, shifted: list[str]) -> Iterator[Text]:
    """The summary's sentence on those of these inputs that a model may read, if the latest output is intact."""
    read = [name for name in shifted if study.possible_users(name)]
    if read and (shifts := _latest_shifts(study)) and _is_intact(shifts):
        wording = say("The shift in {names} leaves the output intact, as far as the outcomes show.")
        yield conclusion(wording.given(names=first_few(read)))


def is_within_cutoff(psi: Measure) -> bool:
    """Whether the PSI compares only the loans within a cut-off."""
    return psi.metric.startswith("like_for_like_")


def remarks_on_shifts(study: Study, psis: list[Measure]) -> Iterator[Text]:
    """A paragraph on the output where the first of these columns that a model reads has shifted, and on declines."""
    remarks = [WITHIN_CUTOFF] if any(map(is_within_cutoff, psis)) else []
    read = (psi for psi in psis if psi.flagged and any(map(psi.bears_on, study.models)))
    if psi := next(read, None):
        shifts = {model: sample_shift(study, model, psi.sample or "") for model in study.models if psi.bears_on(model)}
        remarks.append(_output_in_words(shifts))
        if (found := selection(study)) and found.absent and not found.model:
            wording = say("Declined applicants seem to be missing from {sample}, which shifts its mix by itself.")
            remarks.append(wording.given(sample=study.reviewed.phrase))
    if remarks:
        yield Text(message=sentences(*remarks))


def _by_output(trial: Trial, shifts: dict[str, ScoreShift]) -> Trial:
    """The trial of a shifted input, with the evidence on the output. It is red only for the models that it reaches."""
    of_users = {model: shift for model, shift in shifts.items() if trial.affects is None or model in trial.affects}
    reached = _reached(of_users)
    # A fault in the output is not the doing of a column that no model reads.
    shown = of_users or ({} if _reached(shifts) else shifts)
    concern = replace(trial.concern, action=sentences(_output_in_words(shown) if shown else None, trial.concern.action))
    return replace(trial, concern=concern, symptom=not reached, affects=reached or trial.affects)


def _reached(shifts: dict[str, ScoreShift]) -> list[str]:
    """The models whose scores' shift, or whose fall in Gini on the same loans, is red."""
    return [model for model, shift in shifts.items() if shift.psi.rating == "red" or shift.effect().ranking_fails]


def _is_intact(shifts: dict[str, ScoreShift]) -> bool:
    """Whether there are enough outcomes to test these models' output, and no shift reaches or harms it."""
    effects = (shift.effect() for shift in shifts.values())
    return not _reached(shifts) and all(
        effect.evidence and not (effect.is_thin or effect.is_harmed) for effect in effects
    )


def _output_in_words(shifts: dict[str, ScoreShift]) -> Message:
    """Sentences on whether a shift in the inputs reaches these models' output, with the figures for one of them."""
    reached, effects = _reached(shifts), {model: shift.effect() for model, shift in shifts.items()}
    harmed = [model for model, effect in effects.items() if effect.is_harmed]
    if reached:
        verdict = say("The shift reaches the output of {models}.", models=reached)
    elif harmed:
        verdict = say("The output of {models} has suffered too.", models=harmed)
    elif _is_intact(shifts):
        verdict = say("The output is intact, as far as the outcomes show.")
    else:
        verdict = say("There are too few outcomes to tell whether the output holds.")
    model = next(iter(reached or harmed or shifts))
    scores = say("The scores of {model} have a PSI of {psi}.", model=model, psi=shifts[model].psi.bare())
    return sentences(verdict, scores, effects[model].evidence)
