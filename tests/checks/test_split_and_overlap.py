import numpy as np
import pandas as pd
import pytest

from tests.support import counted, loans, run

BY_REGION = {"segments": ["region"]}


def test_a_random_split_is_quiet():
    outcome = run(loans(8000), "data.split,data.overlap", data=BY_REGION, split={"shares": {"train": 0.5, "test": 0.5}})
    assert (outcome.check("data.split").rating, outcome.check("data.overlap").rating) == ("green", "green")
    assert "3 made, 0 out of balance" in outcome.lead("data.split")


def test_samples_that_differ_in_default_rate():
    outcome = run(counted((900, 100, {"sample": "train"}), (800, 200, {"sample": "test"}), pd=0.1), "data.split")
    assert outcome.value("default_rate_gap") == pytest.approx(0.10 / 0.15)
    assert outcome.finding().rating == "amber"
    assert "is 20.0%, against 10.0%" in outcome.lead("data.split")


def test_an_imbalance_that_hides_inside_strata():
    groups = [(900, 100, "a", "train"), (800, 200, "a", "test"), (800, 200, "b", "train"), (900, 100, "b", "test")]
    table = counted(*((good, bad, {"region": region, "sample": name}) for good, bad, region, name in groups), pd=0.1)
    outcome = run(table, "data.split", data=BY_REGION)
    assert outcome.value("default_rate_gap", item=None) == 0
    assert outcome.finding().items == ["region=a", "region=b"]


def test_a_split_that_is_out_of_proportion():
    outcome = run(loans(), "data.split", split={"shares": {"train": 0.8, "test": 0.2}})
    assert "holds 50.0% of the rows, where 20.0% is intended" in outcome.finding_text(limit="sample_share_gap")


def test_a_segment_of_rare_labels_only():
    table = loans(400).assign(region=lambda table: "shop " + table.id.astype(str))
    assert run(table, "data.split", data=BY_REGION).metric("default_rate_gap", item="region (rare)").rating


def test_a_holdout_with_no_outcomes_cannot_be_compared():
    table = loans(400)
    assert "cannot be compared" in run(table.assign(y=table.y.mask(table.id % 2 == 1)), "data.split").lead("data.split")


def test_split_and_overlap_decline():
    assert "not expected to match" in run(loans(100, samples=("train", "oot")), "data.split").reason("data.split")
    assert "single sample" in run(loans(100, samples=None), "data.overlap").reason("data.overlap")


def test_a_shared_id_is_severe():
    table = loans(400)
    table.loc[1, "id"] = 0
    outcome = run(table, "data.overlap")
    assert (outcome.value("shared_ids"), outcome.finding().severe) == (1, True)


@pytest.mark.parametrize(("holdout", "findings"), [("test", 1), ("oot", 0)])
def test_borrowers_may_return_out_of_time_only(holdout, findings):
    outcome = run(loans(400, samples=("train", holdout)).assign(borrower=np.arange(400) // 2), "data.overlap")
    assert (outcome.value("shared_borrowers"), len(outcome.findings())) == (200, findings)


def test_copied_rows_are_found_under_new_ids():
    table = loans(1800)
    copies = table[table["sample"] == "train"][:100].assign(sample="test", id=range(-100, 0))
    outcome = run(pd.concat([table, copies]), "data.overlap")
    assert (outcome.value("identical_rows"), outcome.finding().limit) == (pytest.approx(0.1), "identical_rows")


def test_rows_that_are_alike_by_chance_are_not_copies():
    table = loans()
    assert not run(table[["y", "pd", "sample", "region"]].assign(x=table.x1.round(1)), "data.overlap").findings()


@pytest.mark.parametrize(("first", "share", "rating"), [(4, 0, "green"), (3, 0.25, "amber"), (1, 1, "amber")])
def test_the_out_of_time_sample_must_be_later(first, share, rating):
    table = loans(8, samples=["train"] * 4 + ["oot"] * 4).assign(t=[1, 2, 3, 4, *range(first, first + 4)])
    found = run(table, "data.overlap", data={"period": "t"}).metric("oot_too_early")
    assert (found.value, found.rating) == (share, rating)
