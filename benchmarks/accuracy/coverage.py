"""How often the printed 95% intervals hold the population's value."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from validator.checks.comparison.gaps import gini_gap, profit_gap, swapped
from validator.errors import Problems
from validator.loaders import load_portfolio
from validator.performance.models import discrimination
from validator.policy import read_policy
from validator.results import Figure, Unit
from validator.spec import read_spec
from validator.study import Study
from validator.workers import Workers

DESIGNS = ("plain", "weights", "repeated borrowers")
LEAST, MOST, ENOUGH_DEFAULTS = 0.93, 0.97, 100
_MARGIN, _LGD, _APPROVED = 0.2, 0.6, 0.7

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Coverage:
    gini: float
    gini_difference: float
    profit_difference: float
    swapped_defaults: float
    """The median number of defaulted borrowers among the swapped loans."""


def _loans(borrowers: int, most_loans: int, random: np.random.Generator) -> Columns:
    """A borrower's loans share one outcome and nearly the same scores. One loan looks the same in every design."""
    first, second, size = random.normal(size=(3, borrowers))
    true_pd = expit(-2.1 + 0.8 * first + 0.9 * second)
    defaulted = (random.random(borrowers) < true_pd).astype(float)
    borrower = np.repeat(np.arange(borrowers), random.integers(1, most_loans + 1, borrowers))
    rows = len(borrower)
    return {
        "borrower": borrower,
        "true_pd": true_pd[borrower],
        "defaulted": defaulted[borrower],
        "old": random.normal((first + 0.15 * second)[borrower], 0.2),
        "new": random.normal((0.3 * first + second)[borrower], 0.2),
        "amount": np.exp(9 + 0.5 * size[borrower]),
        "term_months": 12.0 * random.integers(1, 6, rows),
    }


@cache
def truth() -> tuple[float, float, float]:
    """Gini, its difference, and the difference in profit a loan, worked out without the validator."""
    loans = _loans(2_000_000, 1, np.random.default_rng(0))
    true_pd = loans["true_pd"]
    # Each loan counts as a default by its PD and as good by the rest, which removes the outcomes' noise.
    outcome, weight = np.repeat([1, 0], len(true_pd)), np.r_[true_pd, 1 - true_pd]
    auc = {model: roc_auc_score(outcome, np.tile(loans[model], 2), sample_weight=weight) for model in ("old", "new")}
    gini = {model: 2 * auc[model] - 1 for model in auc}
    profit = loans["amount"] * ((1 - true_pd) * _MARGIN * loans["term_months"] / 24 - true_pd * _LGD)
    earned = {model: np.mean(profit * (loans[model] <= np.quantile(loans[model], _APPROVED))) for model in gini}
    return gini["new"], gini["new"] - gini["old"], earned["new"] - earned["old"]


def _sample(design: str, defaulters: int, random: np.random.Generator) -> Columns:
    """Borrowers are drawn until exactly this many have defaulted."""
    loans = _loans(40 * defaulters, 5 if design == "repeated borrowers" else 1, random)
    weight = np.ones(len(loans["amount"]))
    if design == "weights":
        weight = np.where(loans["defaulted"], 1, 4) * np.where(loans["amount"] < np.exp(9), 3.0, 1)
    loans["weight"] = weight
    kept = random.random(len(weight)) < 1 / weight
    last = np.unique(loans["borrower"][kept & (loans["defaulted"] == 1)])[defaulters - 1]
    return {name: column[kept & (loans["borrower"] <= last)] for name, column in loans.items()}


def coverage(design: str, defaulters: int, seeds: Iterable[int]) -> Coverage:
    problems = Problems()
    roles = {"weights": ["weight"], "repeated borrowers": ["borrower"]}.get(design, [])
    data = {"target": "defaulted", "features": []} | {role: role for role in ["amount", "term_months", *roles]}
    spec = read_spec(
        {
            "data": data,
            "models": {name: {"score": name, "higher_is": "riskier"} for name in ("old", "new")},
            "economics": {"interest_rate": _MARGIN, "lgd": _LGD},
            "rule": {"kind": "approval_rate", "rate": _APPROVED},
        },
        problems,
    )
    policy = read_policy(None, problems)
    runs = []
    for seed in seeds:
        loans = _sample(design, defaulters, np.random.default_rng((seed, DESIGNS.index(design), defaulters)))
        # The figures that the checks print, without the rest of a dossier, which would take most of the time.
        portfolio = load_portfolio(spec, pa.table(loans), problems, 1)
        problems.raise_if_any()
        runs.append(_run(Study(spec.model_copy(update={"seed": seed}), portfolio, policy, Workers(1))))
    table = pd.DataFrame(runs)
    return Coverage(*table.iloc[:, :3].mean(), table[3].median())


def _run(study: Study) -> tuple[bool, bool, bool, int]:
    gini, gini_difference, profit_a_loan = truth()
    loans = study.reviewed
    return (
        _holds(study.figure(discrimination(study, study.headline)["new"].gini.with_interval(), Unit.INDEX), gini),
        _holds(gini_gap(study, "new"), gini_difference),
        _holds(profit_gap(study, "new"), profit_a_loan * loans.weight.sum()),
        np.count_nonzero(loans.design.by_unit(loans.outcome * np.abs(swapped(study, "new")))),
    )


def _holds(figure: Figure, value: float) -> bool:
    return figure.low is not None and figure.high is not None and figure.low <= value <= figure.high
