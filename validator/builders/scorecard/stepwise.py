"""Stepwise selection, forward and backward, under limits on correlation, VIF, p-values and signs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from validator.builders.recipe.scorecard import Stepwise
from validator.builders.scorecard.candidates import Fit, Prospect, Sample, Screen, fit
from validator.stats.logit import correlations, standardise, variance_inflation
from validator.workers import Workers

_TOGETHER = 24
_TIE = 1e-12


class Obstacle(NamedTuple):
    """Why a candidate cannot join a model. `other` is the factor at fault, where that is not the candidate."""

    reason: Literal["correlation", "vif", "p_value", "sign", "solver"]
    value: float | None = None
    other: int | None = None


@dataclass(frozen=True)
class Step:
    chosen: tuple[int, ...]
    train_gini: float
    validation_gini: float

    @property
    def merit(self) -> float:
        return (self.train_gini + self.validation_gini) / 2


@dataclass
class Path:
    steps: list[Step] = field(default_factory=list)
    """The best model of each size."""
    obstacles: dict[int, Obstacle] = field(default_factory=dict)
    """What kept candidates out of the last forward round; one that was merely outdone has none."""
    unsolved: set[int] = field(default_factory=set)
    """The candidates for which some fit found no maximum."""


def search(train: Sample, validation: Sample, limits: Stepwise, workers: Workers, label: str = "Stepwise") -> Path:
    """The factors are WoE, so the right sign is negative. Of equal models, the earlier candidate wins."""
    state = _Search(train, validation, limits, workers)
    most = min(limits.max_factors, len(train.factors))
    current = fit(state.train, [])
    assert current, "the training sample holds both good and bad loans"
    while len(current.chosen) < most:
        workers.report(label, len(current.chosen), most)
        state.path.obstacles = {}
        best = state.best_addition(current, current.chosen, -np.inf, state.path.obstacles)
        if best is None:
            break
        current, step = best
        if limits.backward and len(step.chosen) > 1:
            rest = fit(state.train, [*step.chosen[:-2], step.chosen[-1]], np.delete(current.coefficients, -2))
            if rest and (better := state.best_addition(rest, step.chosen, step.merit + _TIE, {})):
                current, step = _last_two_swapped(*better)
        state.path.steps.append(step)
    workers.report(label, most, most)
    return state.path


def _last_two_swapped(model: Fit, step: Step) -> tuple[Fit, Step]:
    """The newcomer takes the place of the last but one."""
    order = np.r_[: len(step.chosen) - 2, -1, -2]
    chosen = tuple(step.chosen[at] for at in order)
    coefficients = np.r_[model.coefficients[0], model.coefficients[1:][order]]
    return Fit(chosen, coefficients, model.p_values[order], model.pd), replace(step, chosen=chosen)


class _Search:
    def __init__(self, train: Sample, validation: Sample, limits: Stepwise, workers: Workers) -> None:
        weight = train.design.weight
        standard, mean, deviation = standardise(train.factors.T, weight)
        self.train = replace(train, factors=standard.T)
        self.validation = replace(validation, factors=((validation.factors.T - mean) / deviation.clip(1e-9)).T)
        self.correlation = correlations(standard, weight).clip(-1, 1)
        self.screen = Screen(self.train, self.validation)
        self.limits, self.path = limits, Path()
        self.workers = Workers(workers.jobs)

    def best_addition(
        self, base: Fit, taken: Sequence[int], to_beat: float, obstacles: dict[int, Obstacle]
    ) -> tuple[Fit, Step] | None:
        free = [one for one in range(len(self.correlation)) if one not in taken]
        obstacles |= {one: close for one in free if (close := self._too_close(base.chosen, one))}
        free = [one for one in free if one not in obstacles]
        batches = [free[start : start + _TOGETHER] for start in range(0, len(free), _TOGETHER)]
        screened = self.workers.map(partial(self.screen.prospects, base), batches, "")
        found: list[tuple[Fit, Step]] = []
        for prospect in sorted((one for batch in screened for one in batch), key=lambda one: -one.ceiling):
            if prospect.wrong_sign:
                obstacles[prospect.candidate] = Obstacle("sign")
            elif prospect.ceiling >= to_beat:
                model = self._tried(base, prospect)
                if isinstance(model, Obstacle):
                    obstacles[prospect.candidate] = model
                    continue
                ginis = (one.gini(model.chosen, model.coefficients[1:]) for one in (self.train, self.validation))
                step = Step(model.chosen, *ginis)
                if step.merit >= to_beat:
                    to_beat = max(to_beat, step.merit - _TIE)
                    found = [one for one in (*found, (model, step)) if one[1].merit >= to_beat]
        return min(found, key=lambda one: one[1].chosen[-1], default=None)

    def _too_close(self, chosen: Sequence[int], candidate: int) -> Obstacle | None:
        sizes = np.abs(self.correlation[candidate, list(chosen)])
        if sizes.max(initial=0) > self.limits.max_correlation:
            return Obstacle("correlation", float(sizes.max()), chosen[int(sizes.argmax())])
        return None

    def _tried(self, base: Fit, prospect: Prospect) -> Fit | Obstacle:
        chosen = [*base.chosen, prospect.candidate]

        def other(position: np.intp) -> int | None:
            return None if position == len(base.chosen) else chosen[position]

        inflation = variance_inflation(self.correlation[np.ix_(chosen, chosen)])
        if inflation.max() > self.limits.max_vif:
            return Obstacle("vif", float(inflation.max()))
        model = fit(self.train, chosen, prospect.start)
        if model is None:
            self.path.unsolved.add(prospect.candidate)
            return Obstacle("solver")
        if model.coefficients[1:].max() >= 0:
            return Obstacle("sign", other=other(model.coefficients[1:].argmax()))
        if model.p_values.max() > self.limits.max_p_value:
            return Obstacle("p_value", float(model.p_values.max()), other(model.p_values.argmax()))
        return model
