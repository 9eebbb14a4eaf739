import io
import zipfile

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from tests.builders.support import QUICK, built, loans, removals
from validator import InputError, validate

BOOSTED, FOREST = QUICK["lightgbm"], QUICK["random_forest"]


def test_a_folds_own_outcomes_touch_neither_its_trees_nor_their_stopping():
    table = loans(1500).assign(client=lambda t: t.id // 3)
    settings = {"data": {"sample": None, "borrower": "client"}, "split": {"kind": "folds", "folds": 3}}
    model = BOOSTED | {"patience": 3, "max_trees": 100}
    first = built(table, model, **settings).scored
    assert (first.groupby("client").fold.nunique() == 1).all()
    held = first.fold == 1
    second = built(table.assign(bad=np.where(held, 1 - table.bad, table.bad)), model, **settings).scored
    assert second.pd_m[held].equals(first.pd_m[held])
    assert not second.pd_m[~held].equals(first.pd_m[~held])


def test_early_stopping_does_not_see_the_validation_sample():
    table, model = loans(1500), BOOSTED | {"patience": 3, "max_trees": 200}
    first = built(table, model)
    second = built(table.assign(bad=np.where(table["sample"] == "train", table.bad, 1 - table.bad)), model)
    assert first.records["m"].boosting.stopped_early
    assert first.scored.pd_m.equals(second.scored.pd_m)


def test_a_monotone_constraint_holds():
    table = loans()
    model = built(table, BOOSTED | {"monotone": {"income": "safer", "debt": "riskier"}}).models["m"]
    for name, sign in (("income", -1), ("debt", 1)):
        pds = np.array([model.predict(table[:50].assign(**{name: value})) for value in np.linspace(-3, 3, 25)])
        assert (sign * np.diff(pds, axis=0) >= 0).all()
        assert (pds[0] != pds[-1]).all()


def test_the_spread_over_seeds_is_in_gini_and_in_profit():
    data, economics = {"amount": "amount", "term_months": "term"}, {"interest_rate": 0.2, "lgd": 0.5}
    table = loans().assign(amount=1000, term=24)
    result = built(table, BOOSTED | {"seeds": 3}, data, economics=economics, rule={"kind": "cutoff", "pd": 0.25})
    test, runs = result.scored.query("sample == 'test'"), result.records["m"].boosting.seeds
    assert runs[0].gini == pytest.approx(2 * roc_auc_score(test.bad, test.pd_m) - 1)
    assert runs[0].profit == pytest.approx(np.where(test.bad, -500, 200)[test.pd_m <= 0.25].sum())
    assert len({run.gini for run in runs}) == 3


def test_names_that_lightgbm_cannot_write_still_reconcile(tmp_path):
    table = loans(1500).rename(columns={"income": 'income, "net" [k]', "debt": "all debt"})
    metrics = validate(built(table, BOOSTED).write(tmp_path), only="implementation").metrics
    assert len(metrics)
    assert not metrics.rating.isin(["amber", "red"]).any()


def test_a_model_with_no_split_is_no_result():
    with pytest.raises(InputError, match=r"found no split.*min_leaf_rows"):
        built(loans(500), BOOSTED | {"min_leaf_rows": 400})


@pytest.mark.parametrize("calibration", ["platt", "isotonic"])
def test_the_forest_drops_a_twin_takes_the_best_of_its_grid_and_is_calibrated(calibration):
    table = loans().assign(twin=lambda t: np.exp(3 * t.income), extreme=lambda t: np.where(t.id % 99, t.id % 7, np.inf))
    result = built(table, FOREST | {"calibration": calibration})
    record, validation = result.records["m"], result.scored.query("sample == 'validation'")
    assert list(removals(record).values()) == [("importance", "correlation")]
    assert set(removals(record)) < {"income", "twin"}
    assert record.forest.grid[0].gini > record.forest.grid[1].gini
    assert record.forest.mean_vote > 1.5 * validation.bad.mean()
    assert validation.pd_m.mean() == pytest.approx(validation.bad.mean(), abs=0.001)
    assert validation.pd_m.between(0, 1, inclusive="neither").all()


def test_a_saved_forest_holds_nothing_for_each_training_loan_whatever_it_is_called(tmp_path, monkeypatch):
    fit, table = RandomForestClassifier.fit, loans(1000)

    def fit_of_a_later_version(forest, inputs, outcome, weight):
        fit(forest, inputs, outcome, weight)
        forest._weights = vars(forest).pop("_sample_weight", weight)
        forest.estimators_[0].cache_ = {"outcomes": [outcome]}
        return forest

    monkeypatch.setattr(RandomForestClassifier, "fit", fit_of_a_later_version)
    built(table, FOREST).write(tmp_path)
    with zipfile.ZipFile(tmp_path / "m.forest.skops") as saved:
        shapes = [np.load(io.BytesIO(saved.read(name))).shape for name in saved.namelist() if name.endswith(".npy")]
    assert shapes
    assert not any((table["sample"] == "train").sum() in shape for shape in shapes)
