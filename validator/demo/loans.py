"""A synthetic book of consumer loans. No real person or lender stands behind any row."""

import numpy as np
import pandas as pd
from scipy.special import expit

from validator.stats.arrays import Floats

LOANS = 40_000
"""The number of loans in the book."""
NEVER_IN_ARREARS = 999
"""The code in `months_since_arrears` for an applicant who has never been in arrears."""
_FIRST_DAY = pd.Timestamp("2021-01-01")
"""The day on which lending starts."""
_ACCOUNT_FEED_STARTS = pd.Timestamp("2021-07-01")
"""The day from which `overdraft_days` is recorded. Earlier loans have a gap."""
_OUT_OF_TIME_STARTS = pd.Timestamp("2023-01-01")
"""The first day of the out-of-time sample."""
_DAYS = 3 * 365
"""The number of days over which loans are issued."""
_SEED = 5


def simulate_loans() -> pd.DataFrame:
    """Three years of loans with their features, samples and defaults. Every call gives the same table."""
    rng = np.random.default_rng(_SEED)
    # The book grows: the last day issues about half as many loans again as the first.
    day = np.sort(_DAYS * (np.sqrt(1 + 1.25 * rng.random(LOANS)) - 1) / 0.5).astype(int)
    issued = _FIRST_DAY + pd.to_timedelta(day, unit="D")
    out_of_time = issued >= _OUT_OF_TIME_STARTS
    sample = np.where(out_of_time, "oot", rng.choice(["train", "test"], LOANS, p=[0.6, 0.4]))

    loans = pd.DataFrame({"loan_id": [f"L{number:06}" for number in range(1, LOANS + 1)], "issued": issued})
    loans = loans.assign(sample=sample).join(_applicants(rng, squeeze=np.where(out_of_time, 1.0, 0.0)))
    loans = loans.join(_contracts(rng, loans))
    loans["defaulted"] = rng.binomial(1, expit(_true_log_odds(loans)))
    loans.loc[issued < _ACCOUNT_FEED_STARTS, "overdraft_days"] = np.nan
    return loans.astype(dict.fromkeys(["bureau_score", "overdraft_days"], "Int64"))


def _applicants(rng: np.random.Generator, squeeze: Floats) -> pd.DataFrame:
    """Each applicant's features.

    `squeeze` is the rise in living costs. It shows in overdrafts, and in nothing that the bureau reports.
    """

    def noise(deviation: float) -> Floats:
        return rng.normal(0, deviation, LOANS)

    def with_gaps(values: Floats, share: float) -> Floats:
        return np.where(rng.random(LOANS) < share, np.nan, values)

    age = np.clip(20 + rng.gamma(3.2, 6.5, LOANS), 20, 75).round()
    standard_age = (age - 41) / 11.5
    latent_risk = noise(0.95) - 0.2 * standard_age  # Unseen: what the applicant's features have in common.
    employment = _draw_labels(rng, {"Salaried": 0.62, "Public sector": 0.17, "Self-employed": 0.13, "Part time": 0.08})
    homes = np.array(["Tenant", "With family", "Mortgage", "Owner"])
    had_arrears = rng.random(LOANS) < expit(0.6 * latent_risk - 1.1)
    overdrawn = rng.random(LOANS) < expit(0.4 * latent_risk - 1.0 + 0.9 * squeeze)
    return pd.DataFrame(
        {
            "bureau_score": with_gaps(np.clip(660 - 42 * latent_risk + noise(48), 350, 850).round(), 0.05),
            "debt_to_income": expit(0.22 * latent_risk - 0.85 + noise(0.55)).round(3),
            "card_utilisation": with_gaps(expit(0.55 * latent_risk - 0.2 + noise(1.1)).round(2), 0.14),
            "enquiries_6m": rng.poisson(np.exp(0.1 + 0.28 * latent_risk + noise(0.35))),
            "months_since_arrears": np.where(had_arrears, rng.integers(1, 49, LOANS), NEVER_IN_ARREARS),
            "overdraft_days": np.where(overdrawn, np.ceil(90 * rng.beta(1.4 + 0.8 * squeeze, 2.6)), 0),
            "monthly_income": np.exp(7.9 + 0.03 * standard_age - 0.4 * (employment == "Part time") + noise(0.38)).round(
                -1
            ),
            "years_employed": with_gaps(((age - 18) * rng.beta(1.2, 3, LOANS)).round(1), 0.06),
            "age": age,
            "dependants": rng.binomial(4, 0.22, LOANS),
            "housing": homes[np.digitize(0.5 * standard_age + noise(0.87), [-0.35, -0.05, 0.9])],
            "employment": employment,
            "region": _draw_labels(rng, {"Capital": 0.31, "North": 0.2, "South": 0.22, "East": 0.12, "West": 0.15}),
        }
    ).astype({"age": int, "monthly_income": int})


def _contracts(rng: np.random.Generator, applicants: pd.DataFrame) -> pd.DataFrame:
    """Each loan's channel, purpose, amount and term."""
    term = rng.choice([12, 24, 36, 48, 60], LOANS, p=[0.14, 0.22, 0.3, 0.16, 0.18])
    amount = applicants["monthly_income"] * term**0.7 * rng.lognormal(-1.55, 0.4, LOANS)
    purposes = {"Consolidation": 0.32, "Car": 0.25, "Home improvement": 0.2, "Household goods": 0.15, "Other": 0.08}
    return pd.DataFrame(
        {
            "channel": _draw_labels(rng, {"Online": 0.47, "Branch": 0.33, "Broker": 0.2}),
            "purpose": _draw_labels(rng, purposes),
            "amount": amount.clip(1000, 40_000).round(-2).astype(int),
            "term_months": term,
        }
    )


def _true_log_odds(loans: pd.DataFrame) -> Floats:
    """Each loan's true log-odds of default. Dependants and region play no part in it."""
    log_odds = (
        -3.62
        - 0.0075 * (loans["bureau_score"].fillna(620) - 660)
        + 2.6 * (loans["debt_to_income"] - 0.3)
        + 0.9 * (loans["card_utilisation"].fillna(0.45) - 0.45)
        + 0.17 * loans["enquiries_6m"]
        + 1.1 * np.exp(-loans["months_since_arrears"] / 20)
        + 0.026 * loans["overdraft_days"]
        - 0.3 * np.log((1 + loans["years_employed"].fillna(3)) / 6)
        - 0.3 * np.log(loans["monthly_income"] / 2700)
        + 0.006 * (loans["age"] - 41)  # Cancels what age would add to a scorecard as a stand-in for the rest.
        + 0.35 * loans["housing"].isin(["Tenant", "With family"])
        + 0.2 * loans["employment"].eq("Self-employed")
        + 0.15 * loans["purpose"].eq("Consolidation")
        + 0.15 * loans["channel"].eq("Broker")
    )
    return np.asarray(log_odds, dtype=float)


def _draw_labels(rng: np.random.Generator, shares: dict[str, float]) -> pd.Categorical:
    """A label for each loan, drawn with the given shares."""
    return pd.Categorical(rng.choice(list(shares), LOANS, p=list(shares.values())))
