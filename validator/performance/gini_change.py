"""How a model's Gini changes from earlier loans to later ones, when both are selected alike."""

import math
from dataclasses import dataclass

import numpy as np

from validator.loans import Loans, Sample
from validator.models.predictor import Additive
from validator.performance.models import discrimination, known_ranking
from validator.performance.relative_risk import comparable_risk, relative_risk
from validator.performance.selection import Selection, selection_among
from validator.results import say
from validator.stats.arrays import Floats, divide, ratio, weighted_mean
from validator.stats.contrasts import UNDEFINED, delong_gini, independent_difference
from validator.stats.design import SamplingDesign
from validator.stats.estimate import Estimate
from validator.stats.ranking import Ranking
from validator.stats.truncation import widened_gini
from validator.study import Study, shared

LIKE_FOR_LIKE = say("Like is compared with like: the Ginis are on the same selection of loans, and within periods.")
"""The sentence that Ginis were compared on matched loans."""
ORDINARY_FALL = 0.05
"""The share of its Gini that a sound model may lose over time, to the cycle or to a narrower population."""
STEEP_FALL = 0.3
"""The relative fall over time from which it is tested against no fall at all, rather than an ordinary one."""
_EVEN_WEIGHTS = 0.01
"""The mean change in the loans' weights under which they are compared as they are."""
_MOST_STRETCH = 3.0
"""The most loans that one earlier loan may stand for, where the later rule approves more."""
_DEFAULTS_PER_FACTOR = 10
"""The training defaults for each factor with which a regression has little room to overfit (Peduzzi, 1996)."""


@dataclass(frozen=True)
class GiniChange:
    """A model's Gini on earlier and on later loans."""

    before: Estimate
    after: Estimate
    defaults: int
    """The defaults, or good loans if fewer, on the side that has fewer."""
    matched: bool
    """Whether the loans were first matched: cut to the same selection, or ranked within their periods."""
    by_scores_alone: Estimate | None = None
    """The earlier Gini if the later rule knew no more than the scores, where `before` allows that it did."""

    @property
    def fall(self) -> Estimate:
        """The share of the Gini that is lost. Its interval reaches up to what the scores alone would make it."""
        least, most = (relative_fall(gini, self.after) for gini in (self.before, self.by_scores_alone or self.before))
        return Estimate(
            least.value, lambda tail: (least.between(tail)[0], max(least.between(tail)[1], most.between(tail)[1]))
        )


def relative_fall(before: Estimate, after: Estimate) -> Estimate:
    """The share of an earlier Gini that a later, independent one lacks."""
    return independent_difference(before, after).scaled(ratio(1, abs(before.value)))


def widened(gini: Estimate, narrowing: float) -> Estimate:
    """The Gini that the loans would show, had a selection not narrowed their risk by this factor."""
    return gini.clipped(-1, 1).transformed(lambda value: widened_gini(value, narrowing))


@shared
def gini_change(study: Study, model: str, earlier: Loans, later: Loans) -> GiniChange:
    """Compare the loans' Ginis on the same selection. Both sets include their loans with no outcome."""
    selections = selections_of(study, earlier, later)
    if _select_alike(model, *selections):
        selections = None, None
    before, after = (
        _matching_weights(study, model, selections, side, known)
        for side, known in enumerate((earlier.known, later.known))
    )
    matched = before is not None or after is not None or relative_risk(study, model) is not None
    sides = (earlier, before), (later, after)
    first, second = (
        gini_of(study, model, loans) if kept is None else _gini(study, model, loans, kept) for loans, kept in sides
    )
    defaults = min((loans if kept is None else loans.known.where(kept > 0)).rarer_outcomes for loans, kept in sides)
    unseen_before, unseen_after = (found.unseen_narrowing(model) if found else 1.0 for found in selections)
    if unseen_after > unseen_before and before is not None:
        return GiniChange(widened(first, unseen_before / unseen_after), second, defaults, matched, first)
    if unseen_before > unseen_after and selections[1] and selections[1].model == model:
        # The rule that this model replaced may have ranked worse, so only half its narrowing is undone.
        first = widened(first, math.sqrt(unseen_before / unseen_after))
    return GiniChange(first, second, defaults, matched)


def may_need_matching(study: Study, model: str, earlier: Loans, later: Loans) -> bool:
    """Whether a selection, or PDs that move with the cycle, may set the two Ginis apart by themselves."""
    return any(selections_of(study, earlier, later)) or relative_risk(study, model) is not None


def selections_of(study: Study, earlier: Loans, later: Loans) -> tuple[Selection | None, Selection | None]:
    """How the earlier and the later loans were selected, each as seen against the other."""
    first = selection_among(study, earlier, later)
    # Later loans that are merely riskier would pass for a sign that the earlier ones were selected.
    if first and first.absent and first.model is None:
        first = None
    return first, selection_among(study, later, earlier)


@shared
def gini_of(study: Study, model: str, loans: Loans) -> Estimate:
    """The model's Gini on those of the loans that have an outcome: resampled for a whole sample, or else DeLong's."""
    if (sample := _whole_sample(study, loans)) and relative_risk(study, model) is None:
        return discrimination(study, sample.name)[model].gini.with_interval()
    return _gini(study, model, loans, None)


def may_overfit(study: Study, model: str, fitted_on: Sample) -> bool:
    """Whether the model's Gini on these loans may flatter it: they trained it, and it is flexible or unknown."""
    supplied = study.portfolio.supplied.get(model)
    if supplied and isinstance(supplied.predictor, Additive):
        factors = len(supplied.columns)
    else:
        factors = len(study.spec.models[model].all_factors)
    return fitted_on.in_sample and not 0 < factors * _DEFAULTS_PER_FACTOR <= fitted_on.rarer_outcomes


def earlier_holdout(study: Study, sample: Sample) -> Sample | None:
    """The holdout from the development period, if the sample is a later one."""
    if sample.is_random_split:
        return None
    holdouts = (study.samples[name] for name in study.holdouts if study.samples[name].is_random_split)
    return max((loans for loans in holdouts if loans.rarer_outcomes), key=len, default=None)


def _select_alike(model: str, first: Selection | None, second: Selection | None) -> bool:
    """Whether two selections differ by no more than chance along the model's ranking."""
    return bool(first and second and first.within_periods[model].is_like(second.within_periods[model]))


def _matching_weights(
    study: Study, model: str, selections: tuple[Selection | None, Selection | None], side: int, known: Loans
) -> Floats | None:
    """The weights that bring the earlier loans (side 0) or the later to a common selection; None if they are even.

    That is the later selection, less the range in which the earlier one left too few loans to stand for it.
    """
    if not (any(selections) and len(known)):
        return None
    chances = [found.chance(study, known, model) if found else np.ones(len(known)) for found in selections]
    weights = np.nan_to_num(divide(np.minimum(chances[1], _MOST_STRETCH * chances[0]), chances[side]))
    return None if weighted_mean(np.abs(weights - 1), known.weight) < _EVEN_WEIGHTS else weights


@shared
def _whole_sample(study: Study, loans: Loans) -> Sample | None:
    """The study's own sample with just these outcomes, if there is one: it is sorted and resampled already."""
    alike = (sample for sample in study.samples.values() if len(sample.known) == len(loans.known))
    return next((sample for sample in alike if np.array_equal(sample.known.row_numbers, loans.known.row_numbers)), None)


def _gini(study: Study, model: str, loans: Loans, weights: Floats | None) -> Estimate:
    """The Gini of the loans with an outcome, reweighted if weights are given."""
    known = loans.known
    if not known.rarer_outcomes:
        return UNDEFINED
    if (sample := _whole_sample(study, loans)) and relative_risk(study, model) is None:
        order = known_ranking(study, sample.name, model)
    else:
        order = Ranking.of(comparable_risk(study, model)[known.rows])
    if weights is None:
        return delong_gini(order, known.outcome, known.design)
    kept = np.flatnonzero(weights > 0)
    alike = known.where(kept)
    if not alike.rarer_outcomes:
        return UNDEFINED
    design = SamplingDesign.of(len(kept), alike.weight * weights[kept], alike.design.borrower)
    return delong_gini(order.take(kept), alike.outcome, design)
