"""Public credit files, each scored with a plain logit."""

from pathlib import Path

import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score

from tests.support import run

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the public credit files are not beside the repository")


def scored(table, target, factors):
    table = table.dropna(subset=factors).rename(columns={target: "y"})
    return table.assign(pd=sm.Logit(table.y, sm.add_constant(table[factors])).fit(disp=False).predict())


def test_the_mortgage_panel_gives_a_migration_matrix_and_intervals_by_borrower():
    panel = scored(
        pd.read_csv(DATA / "mortgage_panel.csv.gz"), "default_time", ["LTV_time", "uer_time", "FICO_orig_time"]
    )
    panel = panel[["id", "time", "y", "pd"]].rename(columns={"id": "loan"})
    scale = {"A": 0.01, "B": 0.02, "C": 0.03, "D": 0.05, "E": 1}
    models = {"m": {"pd": "pd", "master_scale": scale, "migration_lag": 4}}
    found = run(
        panel,
        "stability.migration,calibration,segments.periods",
        data={"borrower": "loan", "period": "time"},
        models=models,
    )

    panel["grade"] = pd.cut(panel.pd, [0, *scale.values()], labels=False)
    once = panel.groupby(["loan", "time"], as_index=False).grade.max()
    pairs = once.assign(time=once.time + 4).merge(once, on=["loan", "time"], suffixes=("_before", ""))
    matrix = next(block for block in found.check("stability.migration").blocks if block.placement == "data")
    shares = [cell.value for row in matrix.rows for cell in row[2:]]
    expected = pd.crosstab(pairs.grade_before, pairs.grade, normalize="index").to_numpy().ravel()
    shown = [place for place, share in enumerate(shares) if share is not None]
    assert set(shown) >= set(range(0, len(shares), len(scale) + 1))  # The diagonal at least.
    assert [shares[place] for place in shown] == pytest.approx(expected[shown])

    stayed = sm.OLS(1.0 * (pairs.grade == pairs.grade_before), [1.0] * len(pairs))
    by_borrower, by_row = stayed.fit(cov_type="cluster", cov_kwds={"groups": pairs.loan}), stayed.fit()
    stay = found.metric("migration_stay")
    assert [stay.low, stay.high] == pytest.approx(by_borrower.conf_int().iloc[0].tolist(), abs=1e-4)
    assert by_borrower.bse.iloc[0] > 1.5 * by_row.bse.iloc[0]


def test_the_taiwan_cards_give_a_fairness_chapter():
    factors = ["LIMIT_BAL", "PAY_0", "PAY_2", "BILL_AMT1", "PAY_AMT1"]
    cards = scored(pd.read_csv(DATA / "taiwan_cards.csv", header=1), "default payment next month", factors)
    fairness = {"attributes": ["SEX", "AGE", "MARRIAGE"], "groups": {"AGE": [25, 60]}}
    found = run(cards, "fairness", data={"id": "ID"}, rule={"kind": "cutoff", "pd": 0.25}, fairness=fairness)

    assert {check.state for check in found.results.checks if check.chapter == "fairness"} == {"ran"}
    approved, women = (cards.pd <= 0.25).groupby(cards.SEX).mean(), cards[cards.SEX == 2]
    assert found.value("approval_ratio", item="SEX=1") == pytest.approx(approved[1] / approved[2])
    assert found.value("group_gini", item="SEX=2") == pytest.approx(2 * roc_auc_score(women.y, women.pd) - 1)
    assert "MARRIAGE: AGE" in found.finding("fairness.proxies").items
