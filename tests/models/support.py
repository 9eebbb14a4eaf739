"""Loans with every awkward kind of column, and models fitted on them outside the product."""

from functools import cache
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from validator.errors import Problems
from validator.loaders import load_portfolio, open_models
from validator.models import Bin, Factor, Interval, Scorecard
from validator.spec import read_spec

FEATURES = ["debt ratio", "income", "children", "housing", "grade", "noise"]
INF = float("inf")


def book(rows=3000, seed=0):
    """Risk rises with `debt ratio`, falls with `income` (which has gaps), and is not monotonic in `grade`."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "debt ratio": random.normal(size=rows).round(3),
            "income": np.where(random.random(rows) < 0.15, np.nan, random.normal(size=rows).round(3)),
            "children": random.poisson(1, rows),
            "housing": random.choice(["own", "rent", "other"], rows),
            "grade": random.choice([1, 2, 3], rows),
            "noise": random.normal(size=rows).round(3),
        }
    )
    log_odds = 1.2 * table["debt ratio"] - 0.7 * table.income.fillna(-1) + 0.3 * table.children - 2.5
    log_odds += 0.6 * (table.housing == "rent") + 0.8 * (table.grade == 2)
    y = (random.random(rows) < expit(log_odds)).astype(int)
    return table.assign(y=y, id=np.arange(rows) + 700_000, sample=np.resize(["train", "test"], rows))


def as_categories(table):
    return table[FEATURES].astype({"housing": "category", "grade": "category"})


@cache
def booster(trees=30, **settings):
    train = book().query("sample == 'train'")
    settings = {"objective": "binary", "num_leaves": 8, "verbosity": -1, "num_threads": 1} | settings
    return lightgbm.train(settings, lightgbm.Dataset(as_categories(train), train.y), trees)


def pipeline(last):
    labels = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
    columns = make_column_transformer(
        (labels, ["housing"]),
        (OneHotEncoder(handle_unknown="ignore"), ["grade"]),
        remainder=SimpleImputer(add_indicator=True),
    )
    train = book().query("sample == 'train'")
    return make_pipeline(columns, last).fit(train[FEATURES], train.y)


def card(intercept=-2.0):
    """With `intercept=None` it has points only."""
    debt = (
        Bin(interval=Interval(-INF, 0), woe=1.0, points=30),
        Bin(interval=Interval(0, 1), woe=0.0, points=10),
        Bin(interval=Interval(1, INF), woe=-1.5, points=-20),
    )
    housing = (Bin(labels=("own", "other"), other=True, woe=0.2, points=5), Bin(labels=("rent",), woe=-0.3, points=0))
    return Scorecard([Factor("debt ratio", debt, -1.0), Factor("housing", housing, -1.0)], intercept, 500)


def stored(table, source, folder):
    """The table itself for "pandas", or else the path of its "csv" or "parquet" file."""
    if source == "pandas":
        return table
    path = folder / f"loans.{source}"
    getattr(table, f"to_{source}")(path, index=False)
    return path


def own_pds(fitted, table):
    """The PDs from the model's own library."""
    return fitted.predict_proba(table)[:, 1] if hasattr(fitted, "predict_proba") else np.asarray(fitted.predict(table))


def computed_pds(model, data, **settings):
    """The PDs that a run works out with a supplied model, in the order of the table or file."""
    problems, is_table = Problems(), not isinstance(data, Path)
    spec = {
        "data": {"target": "y"} | ({"path": data} if isinstance(data, Path) else {}) | settings,
        "models": {"m": model},
    }
    portfolio = load_portfolio(
        open_models(read_spec(spec, problems), problems), data if is_table else None, problems, 1
    )
    return portfolio.supplied["m"].pds[np.argsort(portfolio.table_row)]
