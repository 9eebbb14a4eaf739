"""Fitting the simulated lenders' models, without the validator."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

_NEWTON_STEPS = 7
"""Enough for a logit that starts from its base rate."""


def fit_logit(inputs: np.ndarray, outcome: np.ndarray, offset: np.ndarray | float = 0.0) -> np.ndarray:
    """The intercept and slopes of a logit. An outcome may be a probability."""
    centre = inputs.mean(axis=0)
    terms = np.column_stack([np.ones(len(inputs)), inputs - centre])
    fitted = np.r_[np.log(outcome.mean() / (1 - outcome.mean())) - np.mean(offset), np.zeros(len(centre))]
    for _ in range(_NEWTON_STEPS):
        pds = expit(terms @ fitted + offset)
        fitted += np.linalg.solve((terms.T * (pds * (1 - pds))) @ terms, terms.T @ (outcome - pds))
    return np.r_[fitted[0] - fitted[1:] @ centre, fitted[1:]]


def boosted_log_odds(
    inputs: np.ndarray, outcome: np.ndarray, offset: np.ndarray, train: np.ndarray, trees: int, leaves: int
) -> np.ndarray:
    """Every row's log-odds less its offset, from LightGBM fitted on the training rows."""
    import lightgbm

    start = shift_to_mean(offset[train], outcome[train].mean())
    rows = lightgbm.Dataset(inputs[train], outcome[train], init_score=offset[train] + start)
    settings = {"objective": "binary", "num_leaves": leaves, "num_threads": 1, "verbose": -1}
    return start + lightgbm.train(settings, rows, trees).predict(inputs, raw_score=True, num_threads=1)


def shift_to_mean(log_odds: np.ndarray, mean_pd: float) -> float:
    """What to add to the log-odds for their PDs to have this mean."""
    return brentq(lambda shift: expit(log_odds + shift).mean() - mean_pd, -30, 30, xtol=1e-6)
