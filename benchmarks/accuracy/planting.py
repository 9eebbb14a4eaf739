"""Changes to an ordinary lender that several situations share."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.accuracy.fitting import shift_to_mean
from benchmarks.accuracy.lender import FIRST_DAY, odds_times
from benchmarks.accuracy.ordinary import OrdinaryLender

NOT_BY_CHAMPION = ("booked only", "older policy")
"""The ways of recording declines in which the champion's PDs do not decide who has an outcome."""


def add_feature(lender: OrdinaryLender, name: str, values: Any) -> None:
    """Adds a column, and lists it among the features."""
    lender.loans[name] = values
    lender.list_features([name])


def some(lender: OrdinaryLender, share: float, among: Any = True) -> np.ndarray:
    """A random share of these applicants."""
    return np.asarray(among) & (lender.random.random(len(lender.loans)) < share)


def day(lender: OrdinaryLender) -> np.ndarray:
    """Each application's day, from 0."""
    return (lender.loans["issued"] - FIRST_DAY).dt.days.to_numpy()


def seen_defaults(lender: OrdinaryLender) -> np.ndarray:
    """Which loans were booked and defaulted. Only these can leave a trace in the lender's systems."""
    return (lender.loans["booked"] & (lender.loans["defaulted"] == 1)).to_numpy()


def leak(lender: OrdinaryLender, separation: float) -> np.ndarray:
    """A number that is this many standard deviations higher after a default: 1.63 gives a Gini of 0.75, 2.5 of 0.92."""
    return lender.random.normal(separation * seen_defaults(lender))


def outcome_as_challenger(lender: OrdinaryLender) -> None:
    """Adds a challenger whose PD is 0.97 for defaults and 0.005 for the rest."""
    lender.loans["pd_challenger"] = np.where(seen_defaults(lender), 0.97, 0.005)
    lender.spec["models"]["challenger"] = {"pd": "pd_challenger"}


def with_mean(pds: Any, among: Any, mean: float) -> np.ndarray:
    """The PDs with their odds all multiplied alike, so that they have this mean among some loans."""
    log_odds = logit(np.asarray(pds))
    return expit(log_odds + shift_to_mean(log_odds[np.asarray(among)], mean))


def set_level(lender: OrdinaryLender, defaults_over_pds: float = 1.0, odds: float = 1.0) -> None:
    """Moves the champion's PDs so that, under review, the true defaults (or their odds) are so many times theirs."""
    # More than once, as the level moves the champion's own decisions.
    for _ in range(4 if lender.setting.declines == "champion" else 1):
        level = with_mean(lender.loans["pd"], lender.reviewed, true_rate(lender) / defaults_over_pds)
        lender.set_pds(odds_times(level, 1 / odds))


def true_rate(lender: OrdinaryLender) -> float:
    """The true default rate of the loans under review."""
    return lender.loans["true_pd"][lender.reviewed].mean()


def true_odds_times(lender: OrdinaryLender, factor: float, where: Any) -> None:
    """Makes some applicants default as if their odds were so many times what the champion says."""
    loans, among = lender.loans, lender.reviewed & np.asarray(where)
    riskier = with_mean(loans["true_pd"], among, odds_times(loans["pd"][among], factor).mean())
    lender.draw_outcomes(np.where(where, riskier, loans["true_pd"]))


def weaken_ranking(lender: OrdinaryLender, factor: float) -> None:
    """Multiplies the true effect of what the champion sees, in the last year, and keeps the default rate."""
    loans = lender.loans
    weakened = odds_times(loans["true_pd"], np.exp((factor - 1) * logit(loans["pd"])))
    weakened = with_mean(weakened, lender.reviewed, true_rate(lender))
    lender.draw_outcomes(np.where(lender.late, weakened, loans["true_pd"]))


def append(lender: OrdinaryLender, rows: pd.DataFrame, *, new_ids: bool = False) -> None:
    """Adds rows to the lender's applicants."""
    lender.loans = pd.concat([lender.loans, rows], ignore_index=True)
    if new_ids:
        lender.loans["loan_id"] = np.arange(len(lender.loans))
