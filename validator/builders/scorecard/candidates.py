"""The thousands of logits that a stepwise search tries, each a known model plus one more factor.

All candidates of a round start from the known model's coefficients and share its Hessian, so that an iteration
for many of them is two matrix products. That gives each a ceiling on its Gini. Only those whose ceiling reaches
the best model so far are then fitted to full precision, and only such fits decide anything.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from validator.stats.arrays import Floats
from validator.stats.design import SamplingDesign
from validator.stats.logit import row_blocks, solve_logit, standard_errors, wald_p
from validator.stats.ranking import Ranking, gini

Floats32 = NDArray[np.float32]
"""An array of single-precision numbers."""

_SHARED_PASSES = 5
"""The most iterations that candidates take with the known model's Hessian."""
_SETTLED_STEP = 1e-3
"""The length of a Newton step below which a candidate's rough fit counts as converged."""
_RISK_BUCKETS = 2**16
"""How many equal bands the risk scores are counted in, to bound a Gini without sorting."""


@dataclass(frozen=True)
class WoeSample:
    """A sample's outcomes, and its WoE for every candidate factor."""

    factors: Floats
    """The weights of evidence, with a row for each candidate factor and a column for each loan."""
    outcome: Floats
    design: SamplingDesign

    def gini(self, chosen: Sequence[int], slopes: Floats) -> float:
        """The Gini of the logit with these slopes on the chosen factors."""
        # Factor by factor, since a matrix product can round equal rows differently and so break their tie.
        risk = np.zeros(len(self.outcome))
        for factor, slope in zip(chosen, slopes, strict=True):
            risk += slope * self.factors[factor]
        return gini(*Ranking.of(risk).classes(self.outcome, self.design.weight))


@dataclass(frozen=True)
class CandidateFit:
    """A logit on some of the candidate factors, fitted to full precision."""

    chosen: tuple[int, ...]
    """The model's factors, by their places among the candidates."""
    coefficients: Floats
    """The intercept, and then each chosen factor's slope."""
    p_values: Floats
    """The p-value of each slope."""
    pd: Floats
    """The fitted PD of each training loan."""


@dataclass(frozen=True)
class Prospect:
    """What a rough fit says of adding one candidate to a model."""

    candidate: int
    """The factor to be added, by its place among the candidates."""
    start: Floats
    """Starting values for the full fit: coefficients close to the larger model's, the candidate's last."""
    ceiling: float
    """An upper bound on the larger model's mean Gini over train and validation."""
    wrong_sign: bool
    """Whether the candidate's coefficient would be positive, so that a safer bin would raise the PD."""


def _terms(factors: NDArray[Any], chosen: Sequence[int]) -> NDArray[Any]:
    """The logit's design matrix, transposed: a row of ones for the intercept, then the chosen factors' rows."""
    terms = np.ones((len(chosen) + 1, factors.shape[1]), factors.dtype)
    for row, factor in enumerate(chosen, 1):
        terms[row] = factors[factor]
    return terms


def fit_factors(train: WoeSample, chosen: Sequence[int], start: Floats | None = None) -> CandidateFit | None:
    """Fit the logit on the chosen factors to full precision; None where it has no maximum, as under separation."""
    terms = _terms(train.factors, chosen)
    coefficients, pd, covariance = solve_logit(terms, train.outcome, train.design.weight, start)
    if covariance is None:
        return None if start is None else fit_factors(train, chosen)
    errors = standard_errors(covariance, terms, train.outcome - pd, train.design)
    return CandidateFit(tuple(chosen), coefficients, wald_p(coefficients, errors)[1:], pd)


class CandidateScreen:
    """Roughly fits many candidates at once, in single precision, on standardised factors."""

    def __init__(self, train: WoeSample, validation: WoeSample) -> None:
        self._samples = train, validation
        self._factors = [sample.factors.astype(np.float32) for sample in self._samples]
        self._offsets = [sample.outcome.astype(np.intp) * _RISK_BUCKETS for sample in self._samples]

    def prospects(self, base: CandidateFit, candidates: Sequence[int]) -> list[Prospect]:
        """Roughly fit the model `base` with each candidate added, and bound the Gini that it could reach."""
        terms = [_terms(factors, base.chosen) for factors in self._factors]
        extra = self._factors[0][list(candidates)]
        inverse, slope = self._newton_start(base, terms[0], extra)
        coefficients = np.c_[np.tile(base.coefficients, (len(extra), 1)), np.zeros(len(extra))]
        coefficients += inverse[:, :, -1] * slope[:, np.newaxis]
        # The likelihood is concave, so its slope at zero gives away the sign at the maximum.
        wrong_sign = slope > 1e-6 * len(base.pd)
        moving = np.flatnonzero(~wrong_sign)
        for _ in range(_SHARED_PASSES):
            if len(moving):
                gradient = self._gradients(coefficients[moving], terms[0], extra[moving])
                step = np.einsum("cij,cj->ci", inverse[moving], gradient)
                coefficients[moving] += step
                moving = moving[~(np.linalg.norm(step, axis=1) < _SETTLED_STEP)]
        ceilings = np.mean([self._ceilings(at, terms[at], candidates, coefficients) for at in (0, 1)], axis=0)
        ceilings[moving], coefficients[moving] = np.inf, np.r_[base.coefficients, 0]
        return list(map(Prospect, candidates, coefficients, ceilings.tolist(), wrong_sign.tolist()))

    def _newton_start(self, base: CandidateFit, terms: Floats32, extra: Floats32) -> tuple[Floats, Floats]:
        """At the known model: each larger model's inverse Hessian, and the likelihood's slope along its new factor."""
        train, known = self._samples[0], len(terms)
        curvature = (train.design.weight * base.pd * (1 - base.pd)).astype(np.float32)
        residual = (train.design.weight * (train.outcome - base.pd)).astype(np.float32)
        hessian, slope = np.zeros((len(extra), known + 1, known + 1)), np.zeros(len(extra))
        for rows in row_blocks(len(residual)):
            weighted = terms[:, rows] * curvature[rows]
            hessian[:, :known, :known] += weighted @ terms[:, rows].T
            hessian[:, known, :known] += extra[:, rows] @ weighted.T
            hessian[:, known, known] += np.square(extra[:, rows]) @ curvature[rows]
            slope += extra[:, rows] @ residual[rows]
        hessian[:, :known, known] = hessian[:, known, :known]
        return np.asarray(np.linalg.pinv(hessian, hermitian=True), np.float64), slope

    def _gradients(self, coefficients: Floats, terms: Floats32, extra: Floats32) -> Floats:
        """The gradient of each larger model's log-likelihood at its coefficients."""
        train, gradient = self._samples[0], np.zeros_like(coefficients)
        # The PD is (1 + tanh(half the log-odds)) / 2, which cannot overflow.
        half, weight = (coefficients / 2).astype(np.float32), (train.design.weight / 2).astype(np.float32)
        side = (2 * train.outcome - 1).astype(np.float32)
        for rows in row_blocks(len(side)):
            residual = half[:, :-1] @ terms[:, rows]
            residual += half[:, -1:] * extra[:, rows]
            np.subtract(side[rows], np.tanh(residual, out=residual), out=residual)
            residual *= weight[rows]
            gradient[:, :-1] += residual @ terms[:, rows].T
            gradient[:, -1] += np.einsum("cr,cr->c", residual, extra[:, rows])
        return gradient

    def _ceilings(self, at: int, terms: Floats32, candidates: Sequence[int], coefficients: Floats) -> Floats:
        """Each larger model's Gini on one sample, if every pair too close to tell apart were in the right order."""
        sample, rounded = self._samples[at], np.nan_to_num(coefficients).clip(-1e6, 1e6).astype(np.float32)
        weight = sample.design.weight if sample.design.weighted else None
        ceilings = []
        for risk, candidate, slope in zip(rounded[:, :-1] @ terms, candidates, rounded[:, -1], strict=True):
            risk += slope * self._factors[at][candidate]
            risk -= risk.min()
            risk *= (_RISK_BUCKETS - 1) / max(risk.max(), 1e-9)
            good, bad = np.bincount(risk.astype(np.intp) + self._offsets[at], weight, 2 * _RISK_BUCKETS).reshape(2, -1)
            safer = np.cumsum(good)
            ceilings.append(2 * (bad * safer).sum() / safer[-1] / bad.sum() - 1)
        # What is left of the iterations' error can still swap a few pairs, which counts for more in a small sample.
        rarer = min(np.count_nonzero(sample.outcome), np.count_nonzero(1 - sample.outcome))
        return np.asarray(np.add(ceilings, 0.05 / rarer), np.float64)
