"""Public files with known leaks, each scored by a plain logit."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from tests.support import run

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the public credit files are not beside the checkout")


def scored(table, bad, inputs):
    x = scale(table[inputs].fillna(table[inputs].median()))
    return table.copy().assign(pd=LogisticRegression().fit(x, bad).predict_proba(x)[:, 1])


def test_sba_loans():
    table = pd.read_csv(DATA / "sba_loans.csv")
    result = run(
        scored(table, table.Default, ["NoEmp", "Portion"]), "data", data={"target": "Default", "id": "LoanNr_ChkDgt"}
    )
    finding = result.finding("data.leakage")
    assert finding.severe
    assert {"MIS_Status", "ChgOffDate", "ChgOffPrinGr"} <= set(finding.items)
    assert not {"NoEmp", "Portion", "City", "Bank"} & set(finding.items)


def test_lending_club():
    table = pd.read_csv(DATA / "lending_club_raw.csv", low_memory=False)
    table = scored(table, table.loan_status == "Charged Off", ["int_rate", "dti"])
    still_open = [status for status in table.loan_status.unique() if status not in ("Charged Off", "Fully Paid")]
    result = run(table, "data", data={"target": "loan_status", "bad": "Charged Off", "unknown": still_open})
    leaks = {item for finding in result.findings("data.leakage") for item in finding.items}
    assert {"last_fico_range_high", "last_fico_range_low"} <= leaks
    assert {"recoveries", "collection_recovery_fee"} <= leaks
    assert not {"int_rate", "dti", "grade", "fico_range_low"} & leaks
