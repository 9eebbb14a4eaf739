"""Reject inference: what declined applicants would earn, if they default like approved ones with their scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, ndtri

from validator.decisions.book import Key, LoanPayoffs, loan_book, loan_payoffs, resampled_profits
from validator.decisions.declines import has_declines, without_outcome
from validator.loans import Loans
from validator.performance.models import ranking
from validator.stats.arrays import Floats, Ints, sum_by, weighted_mean, weighted_sum
from validator.stats.draws import Draws
from validator.stats.logit import LogitSolution, correlations, solve_logit, standardise
from validator.stats.recalibration import log_odds, scale_odds
from validator.study import Study, shared

_FURTHEST_BELOW_MEAN = 5.0
"""How far a PD's log-odds may lie below those of the mean PD, so that PDs of 0 do not bend the fit."""
_NEARLY_COLLINEAR = 1e-6
"""A term is left out of the fit if, with it, the least eigenvalue of the terms' correlations is below this."""
CLEAR_EFFECT = 3.0
"""The standard errors by which a term, such as the amount, must explain what the scores miss for it to count."""


@dataclass(frozen=True)
class DefaultFit:
    """A logit of default on some models' scores, fitted on the loans under review that have an outcome."""

    models: list[str]
    """The models whose scores it uses. They are its first terms after the intercept."""
    terms: Floats
    """A row for each term, and a column for each loan under review."""
    coefficients: Floats
    errors: Floats
    """How far each coefficient (a row) moves in each bootstrap resample (a column)."""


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
    # One Newton step from the fit stands for fitting again in each resample.
    pulls = study.bootstrap(study.headline).means(terms[:, loans.known_positions] * (known.outcome - fit.pd))
    errors = fit.covariance @ np.array([pull.replicates for pull in pulls]) * len(known)
    return DefaultFit([models[column] for column in kept if column < len(models)], terms, fit.coefficients, errors)


def linear_risk(study: Study, model: str) -> Floats:
    """The model's output on a scale where log-odds are about linear: its own, or the normal quantile of its rank."""
    loans = study.reviewed
    if model in study.models_with_pd:
        pd = study.pd(model)[loans.rows]
        return np.asarray(np.maximum(log_odds(pd), log_odds(pd.mean()) - _FURTHEST_BELOW_MEAN))
    order = ranking(study, study.headline, model)
    shares = order.totals(loans.weight) / loans.weight.sum()
    return np.asarray(ndtri(np.clip(np.cumsum(shares) - shares / 2, 1e-9, 1 - 1e-9))[order.level])


@dataclass(frozen=True)
class RejectInference:
    """The declined applicants under review, each with an inferred PD."""

    declined: Loans
    positions: Ints
    """Their positions among the loans under review."""
    pd: Floats
    payoffs: LoanPayoffs
    fit: DefaultFit

    def with_odds(self, factor: float) -> "RejectInference":
        """The same applicants with their odds of default multiplied."""
        return replace(self, pd=scale_odds(self.pd, factor))

    def under(self, margin_shift: float, lgd_shift: float) -> "RejectInference":
        """The same applicants under other economics."""
        return replace(self, payoffs=loan_payoffs(self.declined, margin_shift, lgd_shift))

    def expected(self, change: Floats) -> float:
        """What a decision, or a change of decision, on the loans under review would earn on these applicants."""
        return weighted_sum(change[self.positions], self._profits)

    def profit(self, change: Floats) -> Draws:
        """Draws of `expected`, which vary with the error of the fit."""
        slopes = np.einsum("ij,j->i", self._slopes, change[self.positions])
        return Draws(total := self.expected(change), total + slopes @ self.fit.errors)

    def profits(self, band: Ints, shares: Floats) -> list[Draws]:
        """Draws of the profit for each row of `shares`, which holds the approved share of each band of the loans."""
        totals, *slopes = (
            shares @ sum_by(band[self.positions], values, shares.shape[1]) for values in (self._profits, *self._slopes)
        )
        return list(map(Draws, map(float, totals), totals[:, np.newaxis] + np.transpose(slopes) @ self.fit.errors))

    @cached_property
    def _profits(self) -> Floats:
        """Each applicant's expected profit, weighted."""
        return self.payoffs.expected(self.pd) * self.declined.weight

    @cached_property
    def _slopes(self) -> Floats:
        """How each of those profits (a column) moves with each coefficient of the fit (a row)."""
        slope = -self.declined.weight * self.payoffs.stake * self.pd * (1 - self.pd)
        return np.asarray(self.fit.terms.take(self.positions, axis=1) * slope)

    def luck(self, change: Floats) -> float:
        """The variance that their outcomes would have brought to the profit, were they known."""
        spread = np.square(change[self.positions] * self.payoffs.stake) * self.pd * (1 - self.pd)
        return weighted_sum(spread, self.declined.weight)


@shared
def reject_inference(study: Study) -> RejectInference | None:
    """The inferred PDs of the declined. None if there are none, if they are not priced, or if no PD can be fitted."""
    if not (has_declines(study) and unknowns_are_priced(study)):
        return None
    if not (fit := default_fit(study, tuple(study.models))):
        return None
    positions = np.flatnonzero(without_outcome(study))
    declined = study.reviewed.where(positions)
    return RejectInference(
        declined, positions, expit(fit.coefficients @ fit.terms[:, positions]), loan_payoffs(declined), fit
    )


@shared
def unknowns_are_priced(study: Study) -> bool:
    """Whether the rows with no outcome have payoffs. They have none where an amount of 0 marks a decline."""
    payoffs, unknown = loan_book(study).payoffs, without_outcome(study)
    if payoffs is None:
        return False
    unpriced, weight = payoffs.stake == 0, study.reviewed.weight
    return not weighted_mean(unpriced, weight * unknown) > 0.5


def with_declined(study: Study, change: Floats, measured: Draws) -> Draws:
    """The measured profit of a decision, or a change of decision, plus what is inferred for the declined in it."""
    inference = reject_inference(study)
    return measured + inference.profit(change) if inference else measured


def whole_profits(study: Study, decisions: Mapping[Key, Floats]) -> dict[Key, Draws]:
    """Draws of what each decision, or change of decision, earns on all applicants, the declined by inference."""
    measured = resampled_profits(study, decisions)
    return {key: with_declined(study, change, measured[key]) for key, change in decisions.items()}


def filled_profit(study: Study, profit: Floats, shifts: tuple[float, float] = (0, 0)) -> Floats:
    """Each loan's profit under these shifts in margin and LGD, with the inferred one for those that were declined."""
    if inference := reject_inference(study):
        profit = profit.copy()
        profit[inference.positions] = inference.under(*shifts).payoffs.expected(inference.pd)
    return profit
