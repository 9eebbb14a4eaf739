from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.builders.support import QUICK, built, loans, recipe
from validator import InputError
from validator.builders import build

MODEL = {"kind": "modular", "features": ["income", "debt"]}


def divided(table, split, **data):
    return built(table, MODEL, {"sample": None, **data}, split=split).scored


@pytest.fixture
def table():
    return loans(2000).drop(columns="sample")


def test_the_default_is_60_20_20_at_random(table):
    assert divided(table, {})["sample"].value_counts().to_dict() == {"train": 1200, "validation": 400, "test": 400}


@pytest.mark.parametrize("by", [[], ["housing", "bad"]])
def test_each_stratum_gets_the_shares(table, by):
    scored = divided(table, {"kind": "stratified", "by": by, "shares": {"train": 0.7, "test": 0.3}})
    for _, stratum in scored.groupby(by or "bad"):
        assert abs((stratum["sample"] == "test").sum() - 0.3 * len(stratum)) <= 1


def test_groups_and_the_borrowers_that_link_them_stay_whole(table):
    table = table.assign(branch=table.id // 10, client=np.where(table.id % 20 == 10, table.id - 1, table.id))
    scored = divided(table, {"kind": "group", "by": "branch"}, borrower="client")
    assert (scored.groupby(scored.id // 20)["sample"].nunique() == 1).all()
    assert (scored["sample"] == "train").mean() == pytest.approx(0.6, abs=0.011)


@pytest.mark.parametrize(("split", "first"), [({}, "2024-03-21"), ({"oot_from": date(2024, 3, 1)}, "2024-03-01")])
def test_out_of_time_is_the_latest_loans(table, split, first):
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.id % 100, "D")
    scored = divided(table, {"kind": "out_of_time", **split}, date="day")
    assert (scored["sample"] == "oot").equals(scored.day >= first)
    assert set(scored["sample"]) == {"train", "validation", "oot"}


@pytest.mark.parametrize("id_column", ["id", None])
def test_the_order_of_rows_changes_nothing(table, id_column):
    first, second = (
        divided(one, {}, id=id_column).set_index("id") for one in (table, table.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(first, second.sort_index(), check_exact=True)


def test_the_test_rows_outcomes_change_no_model(tmp_path):
    models = QUICK | {"other": {"kind": "scorecard", "features": ["debt", "age"]}, "stack": {"kind": "stack"}}
    table = loans(2500)
    changed = table.assign(bad=np.where(table["sample"] == "test", 1 - table.bad, table.bad))
    first, second = (build(recipe(models, {"id": None}), one.drop(columns="id"), jobs=2) for one in (table, changed))
    pd.testing.assert_frame_equal(first.scored.drop(columns="bad"), second.scored.drop(columns="bad"), check_exact=True)
    folders = [one.write(tmp_path / name).parent for name, one in (("first", first), ("second", second))]
    for name in ("scorecard.scorecard.csv", "modular.modular.json", "lightgbm.lightgbm.txt", "stack.stack.json"):
        assert (folders[0] / name).read_bytes() == (folders[1] / name).read_bytes()
    for name in models:
        assert first.records[name].gini["test"] == pytest.approx(-second.records[name].gini["test"])


def test_nor_do_they_move_a_loan_in_a_random_split(table):
    first = divided(table, {}, id=None)
    second = divided(table.assign(bad=np.where(first["sample"] == "test", 1 - table.bad, table.bad)), {}, id=None)
    assert first[["sample", "pd_m"]].equals(second[["sample", "pd_m"]])


def test_with_no_validation_sample_a_part_of_train_stands_in():
    table = loans().replace({"sample": {"validation": "test"}})
    record = built(table, {"kind": "scorecard"}).records["m"]
    assert (record.tuned_within_train, record.fitted_on.rows) == (True, 2400)
    assert record.tuned_on.rows == pytest.approx(600, abs=1)


def test_loans_with_no_outcome_are_scored_but_not_fitted_on():
    table = loans().assign(bad=lambda t: t.bad.where(t.id % 7 > 0))
    result, without = built(table, MODEL), built(table.dropna(subset="bad"), MODEL)
    assert result.scored.pd_m.to_numpy() == pytest.approx(without.models["m"].predict(table))


def test_a_sample_left_empty_is_refused(table):
    with pytest.raises(InputError, match="too few loans, borrowers or groups"):
        divided(table.assign(branch=table.id % 2), {"kind": "group", "by": "branch"})


def test_too_few_defaults_are_refused():
    with pytest.raises(InputError, match="the training sample holds 0 defaults"):
        built(loans(500).assign(bad=lambda t: t.bad * (t["sample"] != "train")), MODEL)
