import re

import lightgbm
import numpy as np
import pytest

from tests.models.support import FEATURES, as_categories, book, booster
from validator.errors import InputError
from validator.models import from_object, load_model

TABLE = book(400, seed=1)
BAGGED = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.7}
SETTINGS = [
    {},
    {"sigmoid": 0.5},
    BAGGED,
    {"zero_as_missing": True},
    {"use_missing": False},
    {"objective": "cross_entropy"},
    {"num_leaves": 64, "min_data_in_leaf": 2},
    {"num_leaves": 70, "min_data_in_leaf": 2},
    {"linear_tree": True},
    {"min_gain_to_split": 1e9},
]


def loaded(tmp_path, text, **keys):
    path = tmp_path / "model.txt"
    path.write_bytes(text.encode())
    return load_model(path, **keys)


def test_columns_are_matched_by_name_and_categories_1_2_3_keep_their_codes(tmp_path):
    model = loaded(tmp_path, booster().model_to_string())
    expected = booster().predict(as_categories(TABLE))
    assert model.predict(TABLE[TABLE.columns[::-1]]) == pytest.approx(expected, abs=1e-15)
    some = TABLE.grade != 1
    respelt = TABLE.assign(grade=TABLE.grade.astype(float).astype(str), housing=" " + TABLE.housing.str.upper())
    assert model.predict(respelt[some]) == pytest.approx(expected[some], abs=1e-15)


def test_crlf_line_ends_load(tmp_path):
    model = loaded(tmp_path, booster().model_to_string().replace("\n", "\r\n"))
    assert model.predict(TABLE) == pytest.approx(booster().predict(as_categories(TABLE)))


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_predictions_contributions_and_swaps_agree_with_lightgbm(settings):
    fitted = booster(5, **settings)
    model, expected = from_object(fitted), fitted.predict(as_categories(TABLE))
    assert model.predict(TABLE) == pytest.approx(expected)
    found = model.contributions(TABLE[:20], TABLE)
    assert found.base + found.values.sum(axis=1) == pytest.approx(np.log(expected / (1 - expected))[:20])

    donors = TABLE.assign(housing=TABLE.housing.mask(TABLE.children > 1, "boat"), noise=TABLE.noise.where(TABLE.y == 0))
    picks = np.random.default_rng(0).integers(0, len(TABLE), (2, len(TABLE)))
    swapped = model.predict_swapped(TABLE, donors, picks, range(len(FEATURES)))
    for at, name in enumerate(FEATURES):
        changed = TABLE.assign(**{name: donors[name].to_numpy()[picks[1]]})
        changed["housing"] = changed.housing.mask(changed.housing == "boat")
        assert swapped[at, 1] == pytest.approx(fitted.predict(as_categories(changed)))


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: text[: text.index("[num_leaves")],
        lambda text: re.sub(r"Tree=1\n.*?\n\n\n", "", text, count=1, flags=re.DOTALL),
        lambda text: re.sub(r"left_child=\S+", "left_child=0", text, count=1),
        lambda text: re.sub(r"split_feature=\S+", "split_feature=99", text, count=1),
        lambda text: re.sub(r"leaf_value=\S+", "leaf_value=abc", text, count=1),
        lambda text: re.sub(r"threshold=.*\n", "", text, count=1),
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage):
    with pytest.raises(InputError, match=r"model\.txt.*Save the model again"):
        loaded(tmp_path, damage(booster().model_to_string()))


def test_a_model_that_gives_no_pd_is_refused():
    with pytest.raises(InputError, match="objective is 'regression'"):
        from_object(booster(2, objective="regression"))


def test_a_missing_feature_is_named():
    with pytest.raises(InputError, match=r"no column 'income'.*Did you mean 'incomes'"):
        from_object(booster()).predict(TABLE.rename(columns={"income": "incomes"}))


def test_a_model_fitted_on_an_array_needs_names_and_reads_its_categories_as_codes():
    values = TABLE[["grade", "income"]].to_numpy()
    data = lightgbm.Dataset(values, TABLE.y, categorical_feature=[0])
    fitted = lightgbm.train({"objective": "binary", "verbosity": -1, "num_threads": 1}, data, 5)
    with pytest.raises(InputError, match="inputs = "):
        from_object(fitted)
    assert from_object(fitted, inputs=["grade", "income"]).predict(TABLE) == pytest.approx(fitted.predict(values))


def test_ordered_categories_must_be_named():
    inputs = as_categories(TABLE).assign(grade=lambda table: table.grade.cat.as_ordered())
    fitted = lightgbm.LGBMClassifier(n_estimators=5, verbosity=-1, n_jobs=1).fit(inputs, TABLE.y)
    with pytest.raises(InputError, match="category_columns"):
        from_object(fitted)
    model = from_object(fitted, category_columns=["grade", "housing"])
    assert model.predict(TABLE) == pytest.approx(fitted.predict_proba(inputs)[:, 1])
