"""Stepwise selection, forward and backward, under limits on correlation, VIF, p-values and signs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from validator.builders.recipe.scorecard import Stepwise
from validator.builders.scorecard.candidates import CandidateFit, CandidateScreen, Prospect, WoeSample, fit_factors
from validator.stats.logit import correlations, standardise, variance_inflation
from validator.workers import Workers

_BATCH_SIZE = 24
"""How many candidates are screened together."""
_GINI_TIE = 1e-12
"""Ginis closer than this count as equal."""


class Obstacle(NamedTuple):
    """Why a candidate cannot join a model. `other` is the factor at fault, where that is not the candidate."""

    reason: Literal["correlation", "vif", "p_value", "sign", "solver"]
    value: float | None = None
    """The correlation, VIF or p-value that broke the limit."""
    other: int | None = None
    """The place of the chosen factor at fault, where that is not the candidate itself."""


@dataclass(frozen=True)
class Step:
    """A model on the stepwise path: its factors and its Ginis."""

    chosen: tuple[int, ...]
    """The model's factors, by their places among the candidates."""
    train_gini: float
    validation_gini: float

    @property
    def mean_gini(self) -> float:
        """What selection maximises: the mean of the Ginis on train and validation."""
        return (self.train_gini + self.validation_gini) / 2


@dataclass
class StepwisePath:
    """The result of a stepwise search."""

    steps: list[Step] = field(default_factory=list)
    """The best model of each size."""
    obstacles: dict[int, Obstacle] = field(default_factory=dict)
    """What kept candidates out of the last forward round; one that was merely outdone has none."""
    unsolved: set[int] = field(default_factory=set)
    """The candidates for which some fit found no maximum."""


def search(
    train: WoeSample, validation: WoeSample, limits: Stepwise, workers: Workers, label: str = "Stepwise"
) -> StepwisePath:
    """Select factors stepwise, and return the best model of each size.

    The factors are WoE, so the right sign is negative. Of equal models, the earlier candidate wins.
    """
    state = _Search(train, validation, limits, workers)
    most = min(limits.max_factors, len(train.factors))
    current = fit_factors(state.train, [])
    assert current, "the training sample holds both good and bad loans"
    while len(current.chosen) < most:
        workers.report(label, len(current.chosen), most)
        state.path.obstacles = {}
        best = state.best_addition(current, current.chosen, -np.inf, state.path.obstacles)
        if best is None:
            break
        current, step = best
        if limits.backward and len(step.chosen) > 1:
            rest = fit_factors(state.train, [*step.chosen[:-2], step.chosen[-1]], np.delete(current.coefficients, -2))
            if rest and (better := state.best_addition(rest, step.chosen, step.mean_gini + _GINI_TIE, {})):
                current, step = _swap_last_two(*better)
        state.path.steps.append(step)
    workers.report(label, most, most)
    return state.path


def _swap_last_two(model: CandidateFit, step: Step) -> tuple[CandidateFit, Step]:
    """The same model with its last two factors exchanged, so that a replacement takes the place that it won."""
    order = np.r_[: len(step.chosen) - 2, -1, -2]
    chosen = tuple(step.chosen[at] for at in order)
    coefficients = np.r_[model.coefficients[0], model.coefficients[1:][order]]
    return CandidateFit(chosen, coefficients, model.p_values[order], model.pd), replace(step, chosen=chosen)


class _Search:
    """The state of a stepwise search: the standardised samples, the limits and the path so far."""

    def __init__(self, train: WoeSample, validation: WoeSample, limits: Stepwise, workers: Workers) -> None:
        weight = train.design.weight
        standard, mean, deviation = standardise(train.factors.T, weight)
        self.train = replace(train, factors=standard.T)
        self.samples = self.train, replace(validation, factors=((validation.factors.T - mean) / deviation.clip(1e-9)).T)
        self.correlation = correlations(standard, weight).clip(-1, 1)
        self.screen = CandidateScreen(*self.samples)
        self.limits, self.path = limits, StepwisePath()
        self.workers = Workers(workers.jobs)

    def best_addition(
        self, base: CandidateFit, taken: Sequence[int], to_beat: float, obstacles: dict[int, Obstacle]
    ) -> tuple[CandidateFit, Step] | None:
        """The best model that adds a candidate to `base` and reaches the mean Gini `to_beat`, if any.

        Why other candidates cannot join is written into `obstacles`.
        """
        free = [candidate for candidate in range(len(self.correlation)) if candidate not in taken]
        obstacles |= {candidate: why for candidate in free if (why := self._too_correlated(base.chosen, candidate))}
        free = [candidate for candidate in free if candidate not in obstacles]
        batches = [free[start : start + _BATCH_SIZE] for start in range(0, len(free), _BATCH_SIZE)]
        screened = self.workers.map(partial(self.screen.prospects, base), batches, "")
        leaders: list[tuple[CandidateFit, Step]] = []
        for prospect in sorted(chain(*screened), key=lambda prospect: -prospect.ceiling):
            if prospect.wrong_sign:
                obstacles[prospect.candidate] = Obstacle("sign")
            elif prospect.ceiling >= to_beat:
                model = self._fit_within_limits(base, prospect)
                if isinstance(model, Obstacle):
                    obstacles[prospect.candidate] = model
                    continue
                ginis = (sample.gini(model.chosen, model.coefficients[1:]) for sample in self.samples)
                step = Step(model.chosen, *ginis)
                if step.mean_gini >= to_beat:
                    to_beat = max(to_beat, step.mean_gini - _GINI_TIE)
                    leaders = [pair for pair in (*leaders, (model, step)) if pair[1].mean_gini >= to_beat]
        return min(leaders, key=lambda pair: pair[1].chosen[-1], default=None)

    def _too_correlated(self, chosen: Sequence[int], candidate: int) -> Obstacle | None:
        """The obstacle, if the candidate correlates above the limit with a chosen factor."""
        sizes = np.abs(self.correlation[candidate, list(chosen)])
        if (largest := sizes.max(initial=0)) > self.limits.max_correlation:
            return Obstacle("correlation", largest, chosen[sizes.argmax()])
        return None

    def _fit_within_limits(self, base: CandidateFit, prospect: Prospect) -> CandidateFit | Obstacle:
        """The larger model fitted in full, or the limit that it breaks."""
        chosen = [*base.chosen, prospect.candidate]

        def other(position: np.intp) -> int | None:
            return None if position == len(base.chosen) else chosen[position]

        inflation = variance_inflation(self.correlation[np.ix_(chosen, chosen)]).max()
        if inflation > self.limits.max_vif:
            return Obstacle("vif", inflation)
        model = fit_factors(self.train, chosen, prospect.start)
        if model is None:
            self.path.unsolved.add(prospect.candidate)
            return Obstacle("solver")
        if model.coefficients[1:].max() >= 0:
            return Obstacle("sign", other=other(model.coefficients[1:].argmax()))
        if model.p_values.max() > self.limits.max_p_value:
            return Obstacle("p_value", model.p_values.max(), other(model.p_values.argmax()))
        return model
