"""What is found against a model whose PD is the true one."""

import numpy as np
import pandas as pd

from benchmarks.accuracy.lender import Lender, odds_times
from validator.results import Finding

MOST_RED, MOST_AMBER = 0.02, 1
"""The targets: the share of runs with a red, and the median number of ambers."""


def add_records(lender: Lender) -> None:
    """Adds the grades, overrides, dates, rules and sub-score without which some checks cannot run."""
    loans, model, rows = lender.loans, lender.model, len(lender.loans)

    def grades(spread: float | np.ndarray) -> pd.Categorical:
        pds = odds_times(loans["pd"], np.exp(spread * lender.random.normal(size=rows)))
        return pd.cut(pds, [0, *model["master_scale"].values()], labels=list(model["master_scale"]))

    loans["grade"] = grades(0)
    loans["last_grade"] = grades(0.4)
    loans["first_grade"] = grades(0.7 * (lender.random.random(rows) < 0.1))
    loans["pulled"] = loans["issued"] - pd.Timedelta(days=2)
    loans["staff"] = lender.random.random(rows) < 0.01
    loans["old_score"] = lender.random.normal(loans["bureau_score"], 10)
    model |= {
        "grade": "grade",
        "previous_grade": "last_grade",
        "grade_before_override": "first_grade",
        "sub_scores": {"bureau": {"score": "old_score", "higher_is": "safer"}},
    }
    lender.spec["data"] |= {
        "information_dates": ["pulled"],
        "exclusions": {"staff": "staff = 1"},
        "rules": {"lent": "amount > 0"},
    }


def with_every_input(lender: Lender) -> Lender:
    """Adds those records, and a weaker champion to compare with."""
    add_records(lender)
    lender.spec["models"]["old"] = {
        "role": "champion",
        "score": "old_score",
        "higher_is": "safer",
        "rule": {"kind": "approval_rate", "rate": 0.85},
    }
    return lender


def alarms(rows: int, default_rate: float, seed: int) -> list[Finding]:
    """Every finding that counts against the true model."""
    lender = Lender.sound(rows, default_rate, (seed, rows, round(default_rate * 1000)))
    return [finding for finding in with_every_input(lender).validate().findings if "model" in finding.models]
