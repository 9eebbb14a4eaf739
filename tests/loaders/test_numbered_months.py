"""Periods like 202403 are months, and not a count with a leap of 89 at each new year."""

import numpy as np
import pandas as pd
import pytest

from tests.support import loans, run
from validator.errors import InputError

MONTHS = pd.date_range("2022-01-01", "2024-01-01", freq="MS")


def cohorts(layout="%Y%m"):
    """Twenty-five months of the same 100 borrowers."""
    table = loans(2500, samples=None).assign(month=np.repeat(MONTHS.strftime(layout).astype(int), 100))
    return table.assign(borrower=table.id % 100, grade=np.where(table.pd < 0.1, "A", "B"))


def test_a_horizon_runs_over_the_years_end():
    table = cohorts()
    found = run(table, "data.samples", data={"period": "month", "horizon": 12, "observed_until": 202401})
    assert found.value("defaults") == table.y[table.month <= 202301].sum()


def test_so_does_a_lag():
    models = {"m": {"pd": "pd", "grade": "grade", "migration_lag": 6}}
    found = run(cohorts(), "stability.migration", data={"period": "month"}, models=models)
    counts = [cell.value for block in found.check("stability.migration").blocks[1:2] for cell in block.rows[0][1:2]]
    assert counts == [(25 - 6) * 100]


@pytest.mark.parametrize(
    ("layout", "until", "cause"), [("%Y%m%d", 20240101, "Use data.date"), ("%Y%m", 25, "like 202512")]
)
def test_a_horizon_that_cannot_be_counted_is_refused(layout, until, cause):
    with pytest.raises(InputError, match=cause):
        run(cohorts(layout), "data.samples", data={"period": "month", "horizon": 12, "observed_until": until})
