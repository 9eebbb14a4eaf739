import numpy as np
import pytest

from tests.support import counted, loans, odds_times, run
from validator.errors import InputError

CUTOFF = {"kind": "cutoff", "pd": 0.2}
BY_SEX = {"attributes": ["sex"]}


def people(rows=12_000):
    table = loans(rows, samples=None)
    return table.assign(sex=np.where(table.noise > 0, "f", "m"))


def unequal():
    return counted(
        (760, 40, {"sex": "m", "pd": 0.05}),
        (140, 60, {"sex": "m", "pd": 0.3}),
        (950, 50, {"sex": "f", "pd": 0.05}),
        (700, 300, {"sex": "f", "pd": 0.3}),
    )


def test_ratios_and_error_gaps_by_hand():
    found = run(unequal(), "fairness", rule=CUTOFF, fairness=BY_SEX)
    assert found.value("approval_ratio", item="sex=f") == pytest.approx(0.5 / 0.8)
    assert found.value("good_declined_gap") == pytest.approx(700 / 1650 - 140 / 900)
    assert found.value("bad_approved_gap") == pytest.approx(50 / 350 - 40 / 100)
    assert {one.limit for one in found.findings()} == {"approval_ratio", "good_declined_gap"}
    assert "sex: f" in found.summary


def test_a_declared_reference_is_used():
    found = run(unequal(), "fairness.decisions", rule=CUTOFF, fairness=BY_SEX | {"reference": {"sex": "F"}})
    assert found.value("approval_ratio", item="sex=m") == pytest.approx(0.8 / 0.5)


def test_applicants_with_no_outcome_count_in_approvals_only():
    table = unequal()
    table.loc[(table.sex == "f") & (table.pd > 0.2), "y"] = np.nan
    found = run(table, "fairness.decisions", rule=CUTOFF, fairness=BY_SEX)
    assert (found.value("group_approval_rate", item="sex=f"), found.value("good_declined", item="sex=f")) == (0.5, 0)


def test_a_group_that_is_never_approved_is_a_finding():
    table = counted((90, 10, {"sex": "m", "pd": 0.1}), (70, 30, {"sex": "f", "pd": 0.3}))
    assert (
        run(table, "fairness.decisions", rule=CUTOFF, fairness=BY_SEX).finding(limit="approval_ratio").item == "sex=f"
    )


def test_an_unrelated_attribute_raises_nothing():
    found = run(people(), "fairness", rule=CUTOFF, fairness=BY_SEX, data={"features": ["x1", "x2", "region", "sex"]})
    assert [found.check(f"fairness.{name}").rating for name in ("decisions", "accuracy", "proxies")] == ["green"] * 3


def test_pds_that_are_too_high_for_one_group():
    table = people()
    table["pd"] = odds_times(table.pd, np.where(table.sex == "f", 4, 1))
    found = run(table, "fairness.accuracy", fairness=BY_SEX)
    assert found.finding(limit="group_gap").item == "sex=f"
    assert "overstates the risk for sex: f" in found.lead("fairness.accuracy")


def test_a_stand_in_counts_against_the_models_that_may_use_it():
    models = {"open": {"pd": "pd", "factors": ["x1", "sex"]}, "closed": {"pd": "pd"}}
    found = run(people(3000), "fairness.proxies", fairness=BY_SEX, models=models)
    assert (found.finding(limit="proxy").item, found.finding(limit="proxy").models) == ("sex: noise", ["closed"])
    assert found.finding(limit="protected_factors").model == "open"


def test_groups_and_stand_ins_are_stored_as_facts():
    table = people(3000)
    table.loc[:49, "sex"] = None
    table.loc[50:69, "sex"] = [f"other {number}" for number in range(20)]
    found = run(table, "fairness", rule=CUTOFF, fairness=BY_SEX, data={"features": ["noise"]})
    assert {measure.item: tuple(dict(measure.segment).values()) for measure in found.metrics("group_gini")} == {
        "sex=f": ("sex", "f", None),
        "sex=m": ("sex", "m", None),
        "sex=Rare or other": ("sex", None, "rare"),
        "sex=Missing": ("sex", None, "missing"),
    }
    assert found.metric("proxy_gini", item="sex: noise").pair == ("sex", "noise")


def test_a_number_is_cut_as_declared_or_into_quartiles():
    table = people(2000).assign(age=lambda table: 20 + table.id % 50)
    declared, plain = (
        run(table, "fairness.accuracy", fairness={"attributes": ["age"]} | keys).metrics("group_gini")
        for keys in ({"groups": {"age": [62]}}, {})
    )
    assert [one.item for one in declared] == ["age=under 62", "age=62 and over"]
    assert len(plain) == 4


def test_nothing_is_examined_unless_it_is_declared():
    found = run(people(300), "fairness", rule=CUTOFF)
    assert all(
        "fairness.attributes" in found.reason(f"fairness.{name}") for name in ("decisions", "accuracy", "proxies")
    )


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"reference": {"sex": "x"}}, "The groups are: f; m"),
        ({"groups": {"age": [30]}}, "fairness.attributes too"),
        ({"groups": {"sex": [["f"], ["male"]]}}, "Correct its spelling"),
        ({"attributes": ["gender"]}, "gender"),
    ],
)
def test_bad_keys_are_refused(keys, complaint):
    with pytest.raises(InputError, match=complaint):
        run(people(300), "fairness", fairness=BY_SEX | keys)
