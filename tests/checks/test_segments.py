"""Segments, periods and the search for weak slices."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.support import MONEY, TWO_MODELS, loans, odds_times, run

BY_REGION = {"segments": ["region"]}
SEARCHED = {"features": ["x1", "x2", "noise", "region"]}


def shuffled(table, where):
    table.loc[where, "pd"] = np.random.default_rng(0).permutation(table.pd[where])
    return table


def dated(rows=24_000, **keys):
    return loans(rows, **keys).assign(date=lambda table: pd.to_datetime((2020 + table.id * 4 // rows).astype(str)))


def test_weighted_gini_and_calibration_agree_with_scikit_learn():
    table = loans(samples=None).assign(weight=lambda table: 1 + table.id % 5)
    found, east = run(table, "segments.columns", data=BY_REGION), table[table.region == "east"]
    assert found.value("segment_gini", item="region=east") == pytest.approx(
        2 * roc_auc_score(east.y, east.pd, sample_weight=east.weight) - 1
    )
    assert found.value("segment_observed_over_expected", item="region=east") == pytest.approx(
        (east.y @ east.weight) / (east.pd @ east.weight)
    )


def test_profit_by_segment_and_by_period_adds_up():
    found = run(
        dated(4000), "segments.columns,segments.periods,economics.profit", data=BY_REGION, models=TWO_MODELS, **MONEY
    )
    for metric in ("segment_profit", "period_profit"):
        assert sum(one.value for one in found.metrics(metric, model="new")) == pytest.approx(
            found.value("profit", model="new")
        )


def test_segments_and_periods_are_stored_as_facts():
    table = dated(4000)
    table.loc[:99, "region"], table.loc[100:139, "region"] = None, [f"isle {n}" for n in range(40)]
    found = run(table, "segments.columns,segments.periods", data=BY_REGION, **MONEY)
    segments = {measure.item: tuple(dict(measure.segment).values()) for measure in found.metrics("segment_gini")}
    assert segments["region=east"] == ("region", "east", None)
    assert segments["region (missing)"] == ("region", None, "missing")
    assert segments["region (rare)"] == ("region", None, "rare")
    assert found.metric("segment_profit", item="region=east").segment.value == "east"
    for metric in ("period_gini", "period_profit"):
        assert [measure.period[:4] for measure in found.metrics(metric)] == ["2020", "2021", "2022", "2023"]


def test_a_segment_where_the_score_is_noise_is_red():
    table = loans(12_000, samples=None)
    finding = run(shuffled(table, table.region == "east"), "segments.columns", data=BY_REGION).finding()
    assert (finding.item, finding.rating, finding.limit) == ("region=east", "red", "group_gini_shortfall")


def test_only_the_miscalibrated_segment_is_blamed():
    table = loans(20_000, samples=None)
    table["pd"] = odds_times(table.pd, np.where(table.region == "east", 0.25, 1))
    assert run(table, "segments.columns", data=BY_REGION).finding(limit="group_gap").items == ["region=east"]


@pytest.mark.parametrize("model", [{"pd": "pd"}, {"pd": "too_low"}, {"score": "pd", "higher_is": "riskier"}])
def test_narrow_ranges_of_score_and_faults_of_the_whole_are_not_blamed_on_a_segment(model):
    table = loans(30_000, samples=None)
    table = table.assign(tier=pd.qcut(table.pd, 6, labels=list("abcdef")).astype(str), too_low=table.pd**2)
    found = run(table, "segments.columns", data={"segments": ["tier", "region"]}, models={"m": model})
    assert found.value("segment_gini", item="tier=d") < 0.15
    assert found.check("segments.columns").rating == "green"


def test_copies_of_a_borrower_do_not_narrow_an_interval():
    table = loans(1500, samples=None).rename(columns={"id": "borrower"})
    once, copied = (
        run(pd.concat([table] * copies), "segments.columns", data=BY_REGION).metric("segment_gini", item="region=east")
        for copies in (1, 6)
    )
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high), abs=1e-3)


def test_a_segment_with_a_few_loans_under_review_shows_no_figure():
    table = loans(2000)
    table.loc[[1, 3, *range(0, 40, 2)], "region"] = "isle"
    found = run(table, "segments.columns", data=BY_REGION, **MONEY)
    assert [one for one in found.results.metrics if one.item == "region=isle"] == []
    assert "counted with" in found.text("segments.columns")


def test_a_period_where_the_score_fails_is_named():
    table = dated()
    assert run(table, "segments.periods").check("segments.periods").rating == "green"
    found = run(shuffled(table, table.date.dt.year == 2023), "segments.periods")
    assert found.finding(limit="group_gini_shortfall").item.startswith("2023")


def test_training_periods_are_labelled_and_not_rated():
    table = dated(samples=None).assign(sample=lambda table: np.where(table.date.dt.year < 2022, "train", "oot"))
    found = run(shuffled(table, table.date.dt.year == 2020), "segments.periods")
    assert [(one.sample, one.rating) for one in found.metrics("period_gini_shortfall")] == [("train", None)] * 2 + [
        ("oot", "green")
    ] * 2


def test_the_search_finds_a_pocket_of_two_conditions():
    table = loans(30_000, samples=None)
    pocket = (table.noise > 0.7) & (table.region == "south")
    table["pd"] = odds_times(table.pd, np.where(pocket, 0.2, 1))
    item = run(table, "segments.slices", data=SEARCHED).finding(limit="slice_gap").item
    assert "region: south" in item
    assert "noise: 0.6" in item or "noise: 0.7" in item


def test_the_search_finds_where_the_score_is_noise():
    table = loans(20_000, samples=None)
    found = run(shuffled(table, table.noise < -1), "segments.slices", data=SEARCHED)
    assert found.finding(limit="slice_gini_shortfall").item.startswith("noise: under")


def test_the_luckiest_of_many_noise_features_is_not_confirmed():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(3000, 100))).add_prefix("n")
    found = run(loans(3000, samples=None).join(noise), "segments.slices", data={"features": list(noise)})
    assert {measure.limit for measure in found.results.metrics} == {None, "slice_gap", "slice_gini_shortfall"}
    assert not found.findings()


@pytest.mark.parametrize(
    ("check", "reason"), [("columns", "data.segments"), ("periods", "data.date"), ("slices", "at least 100 defaults")]
)
def test_each_check_declines_with_a_reason(check, reason):
    assert reason in run(loans(300), "segments").reason(f"segments.{check}")
