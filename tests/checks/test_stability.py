import numpy as np
import pandas as pd
import pytest

from tests.support import loans, odds_times, run, showing_everyone
from validator.errors import InputError


def monthly(rows=6000):
    """Twelve equal months, of which the last three are out of time."""
    month = np.arange(rows) % 12
    return loans(rows).assign(
        date=pd.to_datetime({"year": 2024, "month": month + 1, "day": np.full(rows, 15)}),
        sample=np.where(month < 9, "train", "oot"),
    )


def test_a_stable_population_is_green():
    outcome = run(monthly(), "stability.scores,stability.features,stability.over_time")
    assert {outcome.check(f"stability.{name}").rating for name in ("scores", "features", "over_time")} == {"green"}
    assert "No feature is shown to have shifted" in outcome.lead("stability.features")
    assert "Nothing is shown to be unstable" in outcome.lead("stability.over_time")


@pytest.mark.parametrize(("factor", "rating"), [(1.7, "amber"), (3, "red")])
def test_shifted_scores_are_a_finding(factor, rating):
    table = loans(12_000)
    table.loc[table["sample"] == "test", "pd"] = odds_times(table.pd, factor)
    outcome = run(table, "stability.scores")
    assert (outcome.finding().rating, outcome.finding().model) == (rating, "m")
    assert "The scores have shifted" in outcome.lead("stability.scores")


def test_a_shifted_feature_counts_against_the_models_that_may_use_it():
    table = loans()
    table.loc[table["sample"] == "test", "x2"] += 1
    models = {"a": {"pd": "pd_weak", "factors": ["x1"]}, "b": {"pd": "pd", "factors": ["x2"]}, "c": {"pd": "pd"}}
    outcome = run(table, "stability.features", models=models)
    assert (outcome.finding().item, outcome.finding().models) == ("x2", ["b", "c"])
    assert outcome.lead("stability.features") == "1 feature of 4 has shifted: x2."


def test_weights_undo_a_shift_that_sampling_made():
    table = loans(8000)
    thinned = (table["sample"] == "train") & (table.x1 < 0)
    table = table.assign(weight=np.where(thinned, 5, 1))[~thinned | (table.id % 10 == 0)]
    assert run(table.drop(columns="weight"), "stability.features").metric("feature_psi", item="x1").flagged
    assert run(table, "stability.features").metric("feature_psi", item="x1").rating == "green"


def test_ks_leaves_out_gaps_and_special_values(tmp_path):
    table = {"x": [1, 2, 3, 4, None, -9, 3, 4, 5, 6, -9, -9], "sample": ["train"] * 6 + ["test"] * 6}
    outcome = run(
        table | {"y": [0, 1] * 6, "pd": 0.5},
        "stability.features",
        data={"special_values": {"x": [-9]}},
        **showing_everyone(tmp_path),
    )
    assert outcome.value("feature_ks") == 0.5


def test_a_source_that_was_empty_stands_out():
    table = monthly()
    outcome = run(table.assign(x2=table.x2.mask(table.date < "2024-04")), "stability.over_time")
    assert outcome.finding().item == "x2"
    assert "The source of x2 is empty before 2024-04" in outcome.lead("stability.over_time")


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ({"roll_up": "max"}, 1),
        ({"weights": {"reference": 0, "previous": 1, "samples": 0}}, 1 / 2),
        ({"weights": {"reference": 0, "previous": 1, "samples": 0}, "period_weights": {"2": 1, "3": 3}}, 3 / 4),
    ],
)
def test_the_roll_up(settings, share):
    """A flag stands at 5%, 5% and 40%: only the last step has a PSI, of 0.888641, and a KS, of 0.35."""
    flag = np.concatenate([np.arange(100) < ones for ones in (5, 5, 40)]).astype(int)
    table = {"x": flag, "t": np.repeat([1, 2, 3], 100), "y": [0, 1] * 150, "pd": 0.5}
    outcome = run(table, "stability.over_time", data={"period": "t"}, stability=settings)
    found = outcome.value("psi_over_time", item="x"), outcome.value("ks_over_time", item="x")
    assert found == pytest.approx((0.888641 * share, 0.35 * share), abs=1e-6)


def test_an_unknown_period_in_the_weights_is_refused():
    with pytest.raises(InputError, match="'2031-01', which the data does not have"):
        run(monthly(240), "stability.over_time", stability={"period_weights": {"2031-01": 2}})


def test_stability_declines_without_samples_features_or_periods():
    single = run(loans(100, samples=None), "stability")
    assert "data.sample" in single.reason("stability.scores")
    assert "no dates" in single.reason("stability.over_time")
    bare = run(loans(100)[["y", "pd", "sample"]].assign(date=pd.Timestamp("2024-01-05")), "stability")
    assert "no features" in bare.reason("stability.features")
    assert "one period" in bare.reason("stability.over_time")
