"""LightGBM trained with `init_score`, which its file leaves out."""

import lightgbm
import numpy as np
import pytest
from scipy.special import expit, logit

import validator
from tests.models.support import book, card, computed_pds, stored
from tests.support import run
from validator.errors import InputError
from validator.models import from_object

TABLE = book(1000).assign(base=lambda table: table["debt ratio"] - 3)
INPUTS = ["income", "children"]
BAGGED = {"bagging_freq": 1, "bagging_fraction": 0.7}


def trained(init_score=TABLE.base, inputs=INPUTS, table=TABLE, weight=None, **settings):
    settings = {"objective": "binary", "num_leaves": 4, "verbosity": -1, "num_threads": 1} | settings
    return lightgbm.train(settings, lightgbm.Dataset(table[inputs], table.y, weight=weight, init_score=init_score), 5)


def with_offset(fitted, table=TABLE, sigmoid=1):
    """The PDs as LightGBM's own training has them."""
    return expit(sigmoid * (fitted.predict(table[fitted.feature_name()], raw_score=True) + table.base.to_numpy()))


@pytest.mark.parametrize("source", ["pandas", "csv", "parquet"])
def test_the_offset_gives_the_pds_that_lightgbm_trained_on(tmp_path, source):
    seen, data = [], lightgbm.Dataset(TABLE[INPUTS], TABLE.y, init_score=TABLE.base)

    def note_pds(pds, _):
        seen.append(pds.copy())
        return "nothing", 0, False

    settings = {"objective": "binary", "sigmoid": 0.7, "verbosity": -1, "num_threads": 1}
    lightgbm.train(settings, data, 5, [data], feval=note_pds).save_model(tmp_path / "m.txt")
    loans = stored(TABLE, source, tmp_path)
    assert computed_pds({"file": tmp_path / "m.txt", "offset": "base"}, loans) == pytest.approx(seen[-1])
    assert validator.score(tmp_path / "m.txt", loans, offset="base").pd_m.to_numpy() == pytest.approx(seen[-1])


def test_a_constant_offset():
    fitted = trained(np.full(len(TABLE), -3))
    expected = with_offset(fitted, TABLE.assign(base=-3))
    assert computed_pds({"fitted": fitted, "offset": -3}, TABLE) == pytest.approx(expected)


def test_a_file_that_proves_an_offset_asks_for_it():
    with pytest.raises(InputError, match=r"models\.m: it was trained with init_score.*offset = "):
        computed_pds({"fitted": trained()}, TABLE)
    assert computed_pds({"fitted": trained(), "offset": 0}, TABLE) == pytest.approx(trained().predict(TABLE[INPUTS]))


@pytest.mark.parametrize("recorded", [{}, {"pd": "pd"}])
def test_otherwise_a_pd_that_is_far_off_names_the_cause(recorded):
    fitted = trained(**BAGGED)
    table, model = TABLE.assign(pd=with_offset(fitted)), {"fitted": fitted} | recorded
    assert "trained with init_score" in run(table, "implementation", models={"m": model}).lead("implementation.inputs")
    mended = run(table, "implementation", models={"m": model | {"offset": "base"}})
    assert "init_score" not in mended.text("implementation.inputs")


@pytest.mark.parametrize("settings", [{}, {"is_unbalance": True}, {"scale_pos_weight": 3}, BAGGED], ids=str)
def test_a_booster_trained_on_as_many_defaults_as_good_loans_needs_no_offset(settings):
    balanced = TABLE.groupby("y").head(100)
    fitted = trained(None, table=balanced, **settings)
    assert from_object(fitted).predict(TABLE) == pytest.approx(fitted.predict(TABLE[INPUTS]))


def test_class_weights_are_not_taken_for_an_offset():
    fitted = trained(None, weight=1 + 9 * TABLE.y)
    assert "init_score" not in run(TABLE, "implementation", models={"m": {"fitted": fitted}}).text(
        "implementation.inputs"
    )
    balanced = lightgbm.LGBMClassifier(n_estimators=2, class_weight="balanced", verbosity=-1, n_jobs=1)
    balanced.fit(TABLE[INPUTS], TABLE.y)
    assert from_object(balanced).predict(TABLE) == pytest.approx(balanced.predict_proba(TABLE[INPUTS])[:, 1])


@pytest.mark.parametrize("inputs", [INPUTS, ["base", *INPUTS]])
@pytest.mark.parametrize("settings", [{"sigmoid": 0.5}, {"linear_tree": True}], ids=str)
def test_the_offset_is_explained_like_any_input(inputs, settings):
    fitted, sigmoid = trained(inputs=inputs, **settings), settings.get("sigmoid", 1)
    model, loans = from_object(fitted, offset="base"), TABLE[:30]
    found = model.contributions(loans, TABLE)
    assert found.base + found.values.sum(axis=1) == pytest.approx(logit(with_offset(fitted, loans, sigmoid)))
    picks = np.arange(100, 130)[np.newaxis]
    for name, (swapped,) in zip(model.names, model.predict_swapped(loans, TABLE, picks, range(3)), strict=True):
        changed = loans.assign(**{name: TABLE[name].to_numpy()[picks[0]]})
        assert swapped == pytest.approx(with_offset(fitted, changed, sigmoid))


def test_the_offset_may_be_the_champions_score():
    models = {
        "old": {"score": "base", "higher_is": "riskier"},
        "new": {"fitted": trained(), "offset": "base", "pd": "pd"},
    }
    table = TABLE.assign(pd=with_offset(trained()))
    assert run(table, "implementation,explainability", models=models).value("mismatched_rows") == 0


@pytest.mark.parametrize("model", [{"fitted": card()}, {"pd": "noise"}, {"intercept": 0, "coefficients": {"noise": 1}}])
def test_no_other_model_takes_an_offset(model):
    with pytest.raises(InputError, match="offset is for a LightGBM model"):
        run(TABLE, "implementation", models={"m": model | {"offset": "base"}})
