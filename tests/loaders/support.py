"""Short ways to load a small table, and to compare what was loaded."""

import numpy as np
import pytest

from tests.support import words
from validator.errors import InputError, Problems
from validator.loaders import load_portfolio
from validator.portfolio import NumericColumn
from validator.spec import read_spec


def load(source, spec=None, **data):
    """`source` is a path, a table, or columns by name, which gain an id, a target `y` and a PD `pd` if absent."""
    if isinstance(source, dict):
        import pandas as pd

        rows = len(next(iter(source.values())))
        source = pd.DataFrame({"id": range(rows), "y": np.arange(rows) % 2, "pd": [0.1] * rows} | source)
        data = {"id": "id"} | data
    if hasattr(source, "suffix"):
        data, source = {"path": source} | data, None
    problems = Problems()
    whole = {"data": {"target": "y"} | data, "models": {"m": {"pd": "pd"}}} | (spec or {})
    return load_portfolio(read_spec(whole, problems), source, problems)


def refusal(source, spec=None, **data):
    with pytest.raises(InputError) as raised:
        load(source, spec, **data)
    return str(raised.value)


def notes(portfolio):
    return " ".join(map(words, portfolio.notes))


def listed(values):
    return None if values is None else [None if value != value else value for value in values.tolist()]


def shown(column):
    if isinstance(column, NumericColumn):
        return listed(column.values)
    return [(*column.labels, "(rare)", None)[code] for code in column.codes]


def feature(values, spec=None, **data):
    return shown(load({"x": values}, spec, **data).read_feature("x"))


def contents(portfolio):
    arrays = ("outcome", "weight", "loan_id", "borrower", "amount", "term_months")
    return {
        "samples": portfolio.samples,
        "roles": {name: listed(getattr(portfolio, name)) for name in arrays},
        "risks": {name: listed(score.risk) for name, score in portfolio.scores.items()},
        "dates": portfolio.calendar and listed(portfolio.calendar.moment),
        "segments": {name: shown(column) for name, column in portfolio.segments.items()},
        "features": {name.lower(): shown(portfolio.read_feature(name)) for name in portfolio.features},
    }
