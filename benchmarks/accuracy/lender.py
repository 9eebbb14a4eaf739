"""The tidy lender, whose model is the true PD, and the applications and spec that the ordinary lender builds on."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

import validator
from validator.results import Results

SLOPES = {"bureau_score": -0.011, "debt_ratio": 2.8, "utilisation": 1.5, "enquiries": 0.3}
"""The true effect of each number on the log-odds of default."""
HOUSING = {"owner": 0.0, "mortgage": 0.3, "tenant": 0.8}
"""The true effect of each kind of housing."""
DIRECTIONS = {name: "riskier" if slope > 0 else "safer" for name, slope in SLOPES.items()}
"""Whether more of each number is riskier or safer."""
FIRST_DAY, DAYS = np.datetime64("2021-01-01"), 3 * 365
"""The first day of lending, and how long the tidy lender lends."""
OUT_OF_TIME = 2 * 365
"""The day on which the tidy lender's out-of-time sample starts."""
_LGD = 0.6
"""The loss given default."""


@dataclass
class Lender:
    """Loans and their spec, with the random stream that changes to them draw on."""

    loans: pd.DataFrame
    spec: dict[str, Any]
    random: np.random.Generator

    @classmethod
    def sound(cls, rows: int, default_rate: float, seed: tuple[int, ...]) -> "Lender":
        """A lender with no cycle, declines or drift, whose model gives the true PDs."""
        random = np.random.default_rng(seed)
        lender = cls(applications(rows, random), full_spec(default_rate), random)
        lender.rescore()
        return lender

    @property
    def model(self) -> dict[str, Any]:
        """The spec of the model under review."""
        return self.spec["models"]["model"]

    @property
    def late(self) -> np.ndarray:
        """Which loans are out of time."""
        return (self.loans["sample"] == "oot").to_numpy()

    def rescore(self) -> None:
        """Gives each loan the PD that its features imply, and an outcome drawn from that PD."""
        self.loans["pd"] = expit(self.model["intercept"] + log_odds(self.loans))
        self.draw_outcomes(self.loans["pd"])

    def draw_outcomes(self, true_pd: Any) -> None:
        """Draws each loan's outcome from its true PD."""
        self.loans["defaulted"] = (self.random.random(len(self.loans)) < true_pd).astype(float)

    @property
    def file(self) -> pd.DataFrame:
        """The table that the validator is given."""
        return self.loans

    def validate(self, only: str | None = None) -> Results:
        """The validator's results. A check that crashes raises an error."""
        results = validator.validate(self.spec, self.file, only=only, jobs=1).results
        if crashes := [f"{check.id}: {check.reason}" for check in results.checks if check.state == "failed"]:
            raise RuntimeError(crashes)
        return results


def log_odds(loans: pd.DataFrame, coefficients: dict[str, Any] = SLOPES | {"housing": HOUSING}) -> np.ndarray:
    """All of a logit but its intercept."""
    return sum(
        loans[name].map(effect).to_numpy(float) if isinstance(effect, dict) else effect * loans[name].to_numpy()
        for name, effect in coefficients.items()
    )


def odds_times(pds: Any, factor: Any) -> np.ndarray:
    """The PDs with their odds multiplied."""
    return np.asarray(expit(logit(pds) + np.log(factor)))


def applications(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Loan applications over three years, with no PD or outcome yet."""

    def labels(shares: dict[str, float]) -> pd.Categorical:
        return pd.Categorical.from_codes(random.choice(len(shares), rows, p=list(shares.values())), list(shares))

    # The features share a cause, so they are correlated as real ones are.
    bureau, debt, cards, searches = 0.45 * random.normal(size=rows) + 0.89 * random.normal(size=(4, rows))
    day = random.integers(0, DAYS, rows)
    sample = np.where(day >= OUT_OF_TIME, 2, random.random(rows) < 0.3)
    return pd.DataFrame(
        {
            "loan_id": np.arange(rows),
            "issued": FIRST_DAY + day,
            "sample": pd.Categorical.from_codes(sample, ["train", "test", "oot"]),
            "bureau_score": (650 - 55 * bureau).round(),
            "debt_ratio": expit(-0.8 + 0.6 * debt).round(3),
            "utilisation": expit(1.1 * cards).round(3),
            "enquiries": random.poisson(np.exp(0.1 + 0.4 * searches)).astype(float),
            "housing": labels({"owner": 0.25, "mortgage": 0.35, "tenant": 0.4}),
            "income": np.where(random.random(rows) < 0.15, np.nan, random.lognormal(8, 0.5, rows).round()),
            "months_since_arrears": np.where(random.random(rows) < 0.6, 999, random.integers(1, 84, rows)),
            "sex": labels({"female": 0.48, "male": 0.52}),
            "channel": labels({"branch": 0.5, "online": 0.3, "broker": 0.2}),
            "region": labels({"north": 0.35, "south": 0.3, "east": 0.2, "west": 0.12, "islands": 0.03}),
            "amount": random.lognormal(9, 0.5, rows).round(-1),
            "term_months": random.choice([12, 24, 36, 48, 60], rows),
        }
    )


@cache
def _intercept(default_rate: float) -> float:
    """The intercept that gives the true logit this mean PD."""
    typical = log_odds(applications(100_000, np.random.default_rng(0)))
    return brentq(lambda intercept: expit(intercept + typical).mean() - default_rate, -20, 20)


def full_spec(default_rate: float) -> dict[str, Any]:
    """A spec that turns every chapter on."""
    # Priced so that a three-year loan breaks even at 2.5 times the average odds of default.
    margin = 2.5 * default_rate / (1 - default_rate) * _LGD / 1.5
    grades = odds_times(default_rate, np.array([1 / 6, 1 / 3, 2 / 3, 4 / 3, 3]))
    return {
        "data": {
            "synthetic": True,
            "target": "defaulted",
            "id": "loan_id",
            "date": "issued",
            "sample": "sample",
            "amount": "amount",
            "term_months": "term_months",
            "segments": ["channel", "region"],
            "features": [*SLOPES, "housing", "income", "months_since_arrears"],
            "special_values": {"months_since_arrears": [999]},
        },
        "models": {
            "model": {
                "pd": "pd",
                "intercept": _intercept(default_rate),
                "coefficients": SLOPES | {"housing": HOUSING},
                "raw_factors": dict(DIRECTIONS),
                "master_scale": dict(zip("ABCDEF", [*grades.tolist(), 1], strict=True)),
            }
        },
        "economics": {"interest_rate": margin + 0.05, "funding_rate": 0.05, "lgd": _LGD},
        "rule": {"kind": "expected_profit"},
        "fairness": {"attributes": ["sex"]},
        "explain": {"directions": dict(DIRECTIONS)},
    }
