"""Synthetic loans and statements, and short ways to build on them."""

import numpy as np
import pandas as pd
from scipy.special import expit

from validator.builders import build

QUICK = {
    "scorecard": {"kind": "scorecard"},
    "modular": {"kind": "modular"},
    "lightgbm": {"kind": "lightgbm", "max_trees": 25, "seeds": 1, "learning_rate": 0.2},
    "random_forest": {"kind": "random_forest", "trees": [8], "depths": [3, 5], "feature_shares": [0.5]},
}


def loans(rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    income, debt, age = rng.normal(size=(3, rows))
    housing = rng.choice(["own", "rent", "family"], rows)
    risk = -1.6 - 0.9 * income + 0.7 * debt - 0.5 * age + 0.9 * (housing == "rent")
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "income": income.round(3),
            "debt": debt.round(3),
            "age": np.where(rng.random(rows) < 0.03, np.nan, (40 + 8 * age).round()),
            "housing": housing,
            "noise": rng.normal(size=rows).round(3),
            "sample": np.array(["train", "train", "train", "validation", "test"])[np.arange(rows) % 5],
            "bad": rng.binomial(1, expit(risk)),
        }
    )


def recipe(models, data=None, **rest):
    """A key of `data` that is None is left out."""
    given = {"target": "bad", "id": "id", "sample": "sample"} | (data or {})
    return {"data": {key: value for key, value in given.items() if value is not None}, "models": models, **rest}


def built(table, model, data=None, **rest):
    """A build of one model, called m."""
    return build(recipe({"m": model}, data, **rest), table, jobs=1)


def removals(record):
    return {one.feature: (stage.step, one.reason) for stage in record.funnel for one in stage.removed}


def statements(firms=1500, seed=0):
    """Three years of each firm. Defaults fall in 2023, so 2021 or 2022 is the year that counts."""
    rng = np.random.default_rng(seed)
    strength, margin = rng.normal(size=(2, firms))
    management, arrears = rng.choice(["strong", "fair", "weak"], firms), rng.binomial(1, 0.1, firms)
    risk = (
        -1.8 - strength - 0.8 * margin + 0.8 * (management == "weak") - 0.8 * (management == "strong") + 1.5 * arrears
    )
    defaulted = rng.random(firms) < expit(risk)
    day = np.datetime64("2023-01-01") + rng.integers(0, 365, firms)
    assets, firm = rng.lognormal(7, 1, 3 * firms).round(), np.repeat(np.arange(firms), 3)
    equity = (assets * expit(strength[firm] + rng.normal(0, 0.1, 3 * firms))).round()
    return pd.DataFrame(
        {
            "firm": firm,
            "year": np.tile([2020, 2021, 2022], firms),
            "default_date": np.where(defaulted, day, np.datetime64("NaT"))[firm],
            "assets": assets,
            "equity": equity,
            "debt": assets - equity,
            "profit": (assets * 0.1 * margin[firm]).round(),
            "interest": np.where(rng.random(3 * firms) < 0.2, 0, (0.05 * assets).round()),
            "management": management[firm],
            "office": rng.choice(["north", "south"], firms)[firm],
            "arrears": arrears[firm],
        }
    )


STATEMENTS = {
    "identities": ["assets = equity + debt"],
    "year": "year",
    "default_date": "default_date",
    "ratios": {"solvency": ["equity", "assets"], "return": ["profit", "assets"], "cover": ["profit", "interest"]},
}
FIRMS = {"id": None, "sample": None, "borrower": "firm", "derived": {"bad": "default_date is not null"}}
RATING = {"kind": "modular", "qualitative": {"soft": ["management", "office"]}, "signals": ["arrears"]}
