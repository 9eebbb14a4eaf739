from pathlib import Path

import pandas as pd
import pytest

from tests.loaders.support import contents, load, refusal

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the public credit files are not beside the repository")
FLAT_PD = {"derived": {"pd": "0.1"}}


@pytest.mark.parametrize(
    ("name", "target", "options"),
    [
        ("semicolon_loans.csv", "default", {"sep": ";", "decimal": ","}),
        ("taiwan_cards.csv", "default payment next month", {"header": 1}),
        ("lending_club_2018.csv.gz", "loan_status", {"na_values": ["Missing"]}),
        ("sba_loans.csv", "Default", {}),
        ("hmeq.sas7bdat", "BAD", None),
    ],
)
def test_numbers_agree_with_pandas(name, target, options):
    frame = pd.read_sas(DATA / name, encoding="ascii") if options is None else pd.read_csv(DATA / name, **options)
    portfolio = load(DATA / name, target=target, **FLAT_PD)
    assert (portfolio.rows, portfolio.outcome.sum()) == (len(frame), frame[target].sum())
    for column in frame.select_dtypes("number").columns.drop([target, "LoanNr_ChkDgt"], errors="ignore"):  # an id
        assert pd.Series(portfolio.read_feature(column).values).mean() == pytest.approx(frame[column].mean())


def test_a_workbook_agrees_with_its_csv():
    keys = {"target": "default payment next month", "id": "ID", **FLAT_PD}
    assert contents(load(DATA / "taiwan_cards.xlsx", **keys)) == contents(load(DATA / "taiwan_cards.csv", **keys))


def test_slipped_rows_are_named():
    assert "rows 31, 100, 205" in refusal(DATA / "sba_damaged.csv", target="MIS_Status", bad="CHGOFF", **FLAT_PD)
