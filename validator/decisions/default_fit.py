"""One PD for all the models: a logit of default on their scores together, fitted on the loans with an outcome."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, ndtri

from validator.performance.models import known_ranking, ranking
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.logit import LogitSolution, correlations, solve_logit, standardise
from validator.stats.ranking import gini
from validator.stats.recalibration import log_odds
from validator.study import Study, shared

_FURTHEST_BELOW_MEAN = 5.0
"""How far a PD's log-odds may lie below those of the mean PD, so that PDs of 0 do not bend the fit."""
_NEARLY_COLLINEAR = 1e-6
"""A term is left out of the fit if, with it, the least eigenvalue of the terms' correlations is below this."""
CLEAR_EFFECT = 3.0
"""The standard errors by which a term, such as the amount, must explain what the scores miss for it to count."""
_TOO_GOOD = 0.9
"""The Gini from which a score may hold the outcome, and so tells nothing of the risk that is still to come."""


@dataclass(frozen=True)
class DefaultFit:
    """A logit of default on some models' scores, fitted on the loans under review that have an outcome."""

    models: list[str]
    """The models whose scores it uses. They are its first terms after the intercept."""
    terms: Floats
    """A row for each term, and a column for each loan under review."""
    coefficients: Floats
    resample: Callable[[], Floats]

    @cached_property
    def errors(self) -> Floats:
        """How far each coefficient (a row) moves in each bootstrap resample (a column)."""
        return self.resample()


@shared
def default_fit(study: Study, models: tuple[str, ...]) -> DefaultFit | None:
    """Fit default on these models' scores, and on amount and term where they add to them. None if it has no maximum."""
    loans, known, portfolio = study.reviewed, study.reviewed.known, study.portfolio
    if not loans.rarer_outcomes:
        return None
    sizes = [np.log1p(values[loans.rows]) for values in (portfolio.amount, portfolio.term_months) if values is not None]
    columns, weight = np.array([*(linear_risk(study, model) for model in models), *sizes]), known.design.weight
    observed, mean, deviation = standardise(columns[:, loans.known_positions].T, weight)
    correlation = correlations(observed, weight)

    def fitted(wanted: Sequence[int]) -> tuple[list[int], LogitSolution]:
        kept: list[int] = []
        for column in wanted:
            if np.linalg.eigvalsh(correlation[np.ix_([*kept, column], [*kept, column])])[0] > _NEARLY_COLLINEAR:
                kept.append(column)
        return kept, solve_logit(np.insert(observed.T[kept], 0, 1, axis=0), known.outcome, weight)

    kept, fit = fitted(range(len(models)))
    missed = (weight * (known.outcome - fit.pd) * column for column in observed.T[len(models) :])
    telling = [
        column
        for column, part in enumerate(missed, len(models))
        if part.sum() ** 2 > CLEAR_EFFECT**2 * known.design.variance(part)
    ]
    if telling:
        kept, fit = fitted([*kept, *telling])
    if fit.covariance is None:
        return None
    terms = np.insert(((columns[kept].T - mean[kept]) / deviation[kept]).T, 0, 1, axis=0)
    bootstrap, covariance, positions = study.bootstrap(study.headline), fit.covariance, loans.known_positions
    surprise = known.outcome - fit.pd

    def resample() -> Floats:
        """One Newton step from the fit stands for fitting again in each resample."""
        pulls = bootstrap.means(terms[:, positions] * surprise)
        return np.asarray(covariance @ np.array([pull.replicates for pull in pulls]) * len(surprise))

    return DefaultFit([models[column] for column in kept if column < len(models)], terms, fit.coefficients, resample)


def linear_risk(study: Study, model: str) -> Floats:
    """The model's output on a scale where log-odds are about linear: its own, or the normal quantile of its rank."""
    loans = study.reviewed
    if model in study.models_with_pd:
        pd = study.pd(model)[loans.rows]
        return np.asarray(np.maximum(log_odds(pd), log_odds(pd.mean()) - _FURTHEST_BELOW_MEAN))
    order = ranking(study, study.headline, model)
    shares = order.totals(loans.weight) / loans.weight.sum()
    return np.asarray(ndtri(np.clip(np.cumsum(shares) - shares / 2, 1e-9, 1 - 1e-9))[order.level])


@shared
def common_pds(study: Study) -> Floats:
    """The PD from which each loan under review is carried past the horizon, whichever model approves it."""
    loans, known = study.reviewed, study.reviewed.known
    if not loans.rarer_outcomes:
        own = [study.pd(model)[loans.rows] for model in study.models_with_pd]
        return np.mean(own, axis=0) if own else np.zeros(len(loans))
    classes = {
        model: known_ranking(study, study.headline, model).classes(known.outcome, known.weight)
        for model in study.models
    }
    fit = default_fit(study, tuple(model for model in study.models if abs(gini(*classes[model])) < _TOO_GOOD))
    if fit is None:
        return np.full(len(loans), weighted_mean(known.outcome, known.weight))
    return np.asarray(expit(np.einsum("i,ij->j", fit.coefficients, fit.terms)))
