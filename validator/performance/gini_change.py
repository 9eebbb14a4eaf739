"""How a model's Gini changes from earlier loans to later ones, when both are selected alike."""

from dataclasses import dataclass

import numpy as np

from validator.loans import Loans, Sample
from validator.models.predictor import Additive
from validator.performance.models import known_ranking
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
_SELECTED_ALIKE = 0.97
"""The share of both sets of loans that the other's selection must keep for them to be compared as they are."""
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
    before = _matching_weights(study, earlier.known, model, own=selections[0], other=selections[1])
    after = _matching_weights(study, later.known, model, own=selections[1], other=selections[0])
    matched = before is not None or after is not None or relative_risk(study, model) is not None
    sides = (earlier, before), (later, after)
    first, second = (
        gini_of(study, model, loans) if kept is None else _gini(study, model, loans, kept) for loans, kept in sides
    )
    defaults = min((loans if kept is None else loans.known.where(kept > 0)).rarer_outcomes for loans, kept in sides)
    unseen_before, unseen_after = (found.unseen_narrowing(model) if found else 1.0 for found in selections)
    if before is None or unseen_after <= unseen_before:
        return GiniChange(first, second, defaults, matched)
    return GiniChange(widened(first, unseen_before / unseen_after), second, defaults, matched, first)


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
    """The model's Gini on those of the loans that have an outcome, with DeLong's interval."""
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


def _matching_weights(
    study: Study, known: Loans, model: str, own: Selection | None, other: Selection | None
) -> Floats | None:
    """Each loan's chance of passing the other side's selection too; None if nearly all would."""
    if other is None or not len(known):
        return None
    chance = other.chance(study, known, model)
    if own:
        chance = np.fmin(divide(chance, own.chance(study, known, model)), 1)
    return None if weighted_mean(chance, known.weight) > _SELECTED_ALIKE else chance


def _gini(study: Study, model: str, loans: Loans, chance: Floats | None) -> Estimate:
    """The Gini of the loans with an outcome, each counted by its chance if that is given."""
    known = loans.known
    if not known.rarer_outcomes:
        return UNDEFINED
    is_whole = isinstance(loans, Sample) and study.samples.get(loans.name) is loans
    if isinstance(loans, Sample) and is_whole and relative_risk(study, model) is None:
        order = known_ranking(study, loans.name, model)
    else:
        order = Ranking.of(comparable_risk(study, model)[known.rows])
    if chance is None:
        return delong_gini(order, known.outcome, known.design)
    kept = np.flatnonzero(chance > 0)
    alike = known.where(kept)
    if not alike.rarer_outcomes:
        return UNDEFINED
    design = SamplingDesign.of(len(kept), alike.weight * chance[kept], alike.design.borrower)
    return delong_gini(order.take(kept), alike.outcome, design)
