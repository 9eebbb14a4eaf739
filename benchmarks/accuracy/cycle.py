"""The credit cycle: one factor that persists from month to month, and is positive in good times."""

import numpy as np
from scipy.special import ndtr, ndtri

_MEMORY_MONTHS = 18
"""Sets the correlation between states that are a year apart to 0.64."""


def economy(months: int, random: np.random.Generator, last_year: float | None = None) -> np.ndarray:
    """A standard normal state for each month's loans. Given `last_year`, the last twelve average that."""
    month = np.arange(months)
    covariance = np.exp(-(((month[:, None] - month) / _MEMORY_MONTHS) ** 2)) + 1e-9 * np.eye(months)
    states = np.linalg.cholesky(covariance) @ random.normal(size=months)
    if last_year is None:
        return states
    with_last_year = covariance[:, -12:].mean(axis=1)
    return states + with_last_year / with_last_year[-12:].mean() * (last_year - states[-12:].mean())


def in_state(long_run_pd: np.ndarray, state: np.ndarray | float, correlation: float) -> np.ndarray:
    """Vasicek's PD in a state of the economy."""
    return ndtr((ndtri(long_run_pd) - np.sqrt(correlation) * state) / np.sqrt(1 - correlation))


def log_odds_per_state(correlation: float) -> float:
    """How the log-odds of default move with the state, near a PD of 6%: what a lender's long history would show."""
    return -2.1 * float(np.sqrt(correlation / (1 - correlation)))
