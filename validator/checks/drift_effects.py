"""Whether a shift in the scores or the inputs reaches a model's output: its ranking, or the level of its PDs."""

import math
from dataclasses import dataclass

import numpy as np

from validator.loans import Loans, Sample
from validator.performance.gini_change import earlier_holdout, gini_change, may_overfit
from validator.performance.periods import immaturity_doubt
from validator.results import Measure, Message, Unit, Value, index, number, say
from validator.stats.arrays import ratio, weighted_mean
from validator.stats.estimate import Estimate
from validator.stats.proportions import group_rates
from validator.study import Concern, Study, Trial, shared

_UNWORDED = say("The shift reaches the output")
"""A stand-in for the wording of findings that are never raised here: other checks report the harm itself."""
_RANKING_FALLS = Concern("gini_fall", _UNWORDED, _UNWORDED, _UNWORDED)
"""The concern that the shifted loans are ranked worse."""
_DEFAULTS_STAY = Concern("unfollowed_shift", _UNWORDED, _UNWORDED, _UNWORDED)
"""The concern that the PDs moved and the defaults did not."""
EFFECT_LIMITS = [_RANKING_FALLS.limit, _DEFAULTS_STAY.limit]
"""The limits that a check which weighs a shift by its effects depends on."""
_LEAST_EXPECTED = 5
"""The defaults that the old or the new PDs must expect, for the outcomes to say anything of a shift."""


@dataclass(frozen=True)
class OutputEffect:
    """What a model's ranking and level show on loans that have shifted."""

    ranking: Measure | None = None
    """The rated fall in Gini; None where too few outcomes are known, or training may flatter the earlier Gini."""
    level: Measure | None = None
    """The rated part of the move in mean PD that defaults did not follow; None where that cannot be told."""
    evidence: Message | None = None
    """The figures in a sentence."""
    is_thin: bool = False
    """Whether the defaults are so few that they could contradict the new PDs, but not confirm them."""

    @property
    def is_harmed(self) -> bool:
        """Whether the ranking or the level is shown to suffer."""
        return any(measure and measure.flagged for measure in (self.ranking, self.level))

    @property
    def ranking_fails(self) -> bool:
        """Whether the fall in Gini is red."""
        return bool(self.ranking and self.ranking.rating == "red")

    @property
    def fails(self) -> bool:
        """Whether the harm to either is red."""
        return self.ranking_fails or bool(self.level and self.level.rating == "red")

    @property
    def holds(self) -> bool:
        """Whether enough outcomes are known to test both, and neither fails."""
        return self.level is not None and not (self.is_thin or self.fails)


def effect_on_sample(study: Study, model: str, sample: str) -> OutputEffect:
    """The model's output on a holdout, against an earlier holdout or else the reference."""
    later = study.samples[sample]
    return output_effect(study, model, earlier_holdout(study, later) or study.reference, later)


@shared
def output_effect(study: Study, model: str, earlier: Sample, later: Sample) -> OutputEffect:
    """The model's ranking and level on the later loans, against the earlier ones."""
    if study.portfolio.outcome_kind != "default" or later.in_sample:
        return OutputEffect()
    change = gini_change(study, model, earlier, later)
    if change.defaults < study.rating_rule.min_defaults:
        return _thin_effect(study, model, earlier, later)
    ranking = level = None
    if not may_overfit(study, model, earlier):
        ranking = study.measure("fall", change.fall, Unit.PERCENT, trial=Trial(_RANKING_FALLS, change.defaults))
    facts: dict[str, Value] = {"model": model, "after": index(change.after.value), "before": index(change.before.value)}
    wording = say("The Gini of {model} goes from {before} to {after}.")
    if _has_level(study, model):
        unfollowed = _unfollowed_move(study, model, earlier, later)
        level = study.measure("level", unfollowed, Unit.NUMBER, trial=Trial(_DEFAULTS_STAY, change.defaults))
        facts["times"] = number(_defaults_over_pds(study, model, later.known).value)
        wording = say("The Gini of {model} goes from {before} to {after}, and defaults are {times} times its PDs.")
    return OutputEffect(ranking, level, wording.given(**facts))


@shared
def mean_pd(study: Study, model: str, loans: Loans) -> float:
    """The model's mean PD on these loans; NaN if it gives none."""
    return weighted_mean(study.pd(model)[loans.rows], loans.weight) if model in study.models_with_pd else math.nan


def _has_level(study: Study, model: str) -> bool:
    """Whether the model gives PDs, and the outcomes are ripe enough to test them."""
    return model in study.models_with_pd and not immaturity_doubt(study)


def _thin_effect(study: Study, model: str, earlier: Sample, later: Sample) -> OutputEffect:
    """The model's level alone, where either side has too few defaults to compare the Ginis."""
    known = later.known
    if not (_has_level(study, model) and len(known) and len(earlier.known)):
        return OutputEffect()
    if len(known) * max(mean_pd(study, model, loans) for loans in (earlier, known)) < _LEAST_EXPECTED:
        return OutputEffect()
    trial = Trial(_DEFAULTS_STAY, later.rarer_outcomes, exact=True)
    level = study.measure("level", _unfollowed_move(study, model, earlier, later), Unit.NUMBER, trial=trial)
    times = number(_defaults_over_pds(study, model, known).value)
    evidence = say("Defaults are {times} times the PDs of {model}.", times=times, model=model)
    return OutputEffect(level=level, evidence=evidence, is_thin=True)


def _defaults_over_pds(study: Study, model: str, known: Loans) -> Estimate:
    """The default rate over the mean PD."""
    return _default_rate(study, known).scaled(ratio(1, mean_pd(study, model, known)))


@shared
def _default_rate(study: Study, known: Loans) -> Estimate:
    """The default rate of loans with an outcome."""
    return group_rates(known.outcome, known.design).estimate()


def _unfollowed_move(study: Study, model: str, earlier: Loans, later: Loans) -> Estimate:
    """The factor by which the mean PD moved without the defaults. A miss of any other kind is not the shift's doing."""
    move = ratio(mean_pd(study, model, later), mean_pd(study, model, earlier))
    # PDs that were already off, such as prudent ones, may stay as they were or come right.
    allowed = sorted([1, _defaults_over_pds(study, model, earlier.known).value])

    def unfollowed(times: float) -> float:
        miss = ratio(allowed[0], max(times, 1e-9)) if move > 1 else ratio(times, allowed[1])
        return float(np.clip(miss, 1, max(move, ratio(1, move))))

    return _defaults_over_pds(study, model, later.known).transformed(unfollowed)
