"""What is found against a model whose PD is the true one."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from benchmarks.accuracy.lender import Lender, odds_times
from validator.results import Finding

MOST_RED, MOST_AMBER = 0.02, 1


def with_every_input(lender: Lender) -> Lender:
    """Adds a weaker champion to compare with, and the records that the remaining checks ask for."""
    loans, model, rows = lender.loans, lender.model, len(lender.loans)

    def grades(spread: float | np.ndarray) -> pd.Categorical:
        pds = odds_times(loans["pd"], np.exp(spread * lender.random.normal(size=rows)))
        return pd.cut(pds, [0, *model["master_scale"].values()], labels=list(model["master_scale"]))

    loans["last_grade"] = grades(0.4)
    loans["first_grade"] = grades(0.7 * (lender.random.random(rows) < 0.1))
    loans["pulled"] = loans["issued"] - pd.Timedelta(days=2)
    loans["staff"] = lender.random.random(rows) < 0.01
    loans["old_score"] = lender.random.normal(loans["bureau_score"], 10)
    model |= {
        "previous_grade": "last_grade",
        "grade_before_override": "first_grade",
        "sub_scores": {"bureau": {"score": "old_score", "higher_is": "safer"}},
    }
    lender.spec["data"] |= {
        "information_dates": ["pulled"],
        "exclusions": {"staff": "staff = 1"},
        "rules": {"lent": "amount > 0"},
    }
    lender.spec["models"]["old"] = {
        "role": "champion",
        "score": "old_score",
        "higher_is": "safer",
        "rule": {"kind": "approval_rate", "rate": 0.85},
    }
    return lender


def alarms(rows: int, default_rate: float, seeds: Iterable[int]) -> list[list[Finding]]:
    """For each run, every finding that counts against the true model."""
    lenders = (Lender.sound(rows, default_rate, (seed, rows, round(default_rate * 1000))) for seed in seeds)
    runs = (with_every_input(lender).validate() for lender in lenders)
    return [[finding for finding in results.findings if "model" in finding.models] for results in runs]
