"""A supplied model gives the PDs that its own library gives, whatever its columns and however they are stored."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import statsmodels.formula.api as smf
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, OneHotEncoder, StandardScaler

import validator
from tests.models.support import computed_pds, own_pds, stored
from tests.support import run
from validator.errors import InputError
from validator.models import from_object

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

ROWS = 600
RANDOM = np.random.default_rng(0)
LEVEL, X = RANDOM.integers(0, 3, ROWS), RANDOM.normal(size=ROWS).round(2)
Y = (RANDOM.random(ROWS) < expit(X + np.array([-2, 0.5, -1])[LEVEL])).astype(int)
SOURCES = ["pandas", "parquet", "csv"]
LABELS = {
    "None": (["own", None, "rent"], object),
    "NaN": (["own", np.nan, "rent"], object),
    "empty text": (["own", "", "rent"], object),
    "words for a gap": (["NA", "None", "?"], object),
    "NA among digits": (["1", "NA", "2"], object),
    "nan among digits": (["1.0", "nan", "2.0"], object),
    "spaces": ([" 36 months", "36 months", "60 months "], object),
    "letter case": (["a", "A", "b"], object),
    "leading zeros": (["01", "1", "001"], object),
    "codes like numbers": (["1E5", "1.10", "1.1"], object),
    "whole numbers": ([36, 12, 60], "int64"),
    "long numbers": ([10**17 + 1, 10**17 + 2, 5], "int64"),
    "nullable numbers": ([3, None, 1], "Int64"),
    "fractions": ([0.1, np.nan, 2.5], "float64"),
    "single precision": ([0.1, 0.7, 2.3], "float32"),
    "truth values": ([True, False, True], "bool"),
    "truth values and None": ([True, None, False], object),
}


def with_labels(labels, dtype):
    return pd.DataFrame({"x": X, "loan kind": pd.Series(np.array(labels, object)[LEVEL], dtype=dtype)})


def boosting(**settings):
    return lightgbm.LGBMClassifier(n_estimators=4, min_data_per_group=5, verbosity=-1, n_jobs=1, **settings)


def encoding(*steps, last=None):
    labels = make_pipeline(*steps, OneHotEncoder(handle_unknown="ignore", sparse_output=False))
    columns = make_column_transformer((labels, ["loan kind"]), remainder="passthrough")
    return make_pipeline(columns, last or LogisticRegression())


def passing(last):
    """A first step that renames and reorders the columns."""
    columns = make_column_transformer((StandardScaler(), ["x"]), remainder="passthrough")
    return make_pipeline(columns.set_output(transform="pandas"), last)


def scorecard(names, card=None, **process):
    from optbinning import BinningProcess, Scorecard

    return Scorecard(BinningProcess(names, max_n_prebins=4, **process), LogisticRegression(), **card or {})


def assert_own_pds(fitted, table, folder, sources=SOURCES, **keys):
    for source in sources:
        found = computed_pds({"fitted": fitted} | keys, stored(table.assign(y=Y), source, folder))
        assert found == pytest.approx(own_pds(fitted, table), abs=1e-9), source


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("kind", ["encoder", "lightgbm", "calibrated lightgbm", "histogram", "optbinning"])
def test_every_kind_of_label(tmp_path, kind, labels):
    table = with_labels(*LABELS[labels])
    if kind == "encoder":
        model = encoding()
    elif kind == "optbinning":
        model = scorecard(list(table), categorical_variables=["loan kind"])
    else:
        table = table.astype({"loan kind": "category"})
        model = HistGradientBoostingClassifier(max_iter=3) if kind == "histogram" else boosting()
    fitted = (CalibratedClassifierCV(model, cv=2) if kind.startswith("calibrated") else model).fit(table, Y)
    assert_own_pds(fitted, table, tmp_path)


@pytest.mark.parametrize("labels", ["None", "leading zeros", "single precision", "spaces", "empty text"])
@pytest.mark.parametrize("source", SOURCES)
def test_a_models_file_is_validated_and_scores_alike(tmp_path, labels, source):
    table = with_labels(*LABELS[labels])
    categories = table.astype({"loan kind": "category"})
    pipeline, trees = encoding().fit(table, Y), boosting().fit(categories, Y)
    skops.io.dump(pipeline, tmp_path / "m.skops")
    trees.booster_.save_model(tmp_path / "m.txt")
    data = stored(table[table.columns[::-1]].assign(y=Y), source, tmp_path)
    for file, expected in (("m.skops", own_pds(pipeline, table)), ("m.txt", own_pds(trees, categories))):
        assert computed_pds({"file": tmp_path / file}, data) == pytest.approx(expected)
        assert validator.score(tmp_path / file, data).pd_m.to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("gap", "imputer"),
    [
        (None, {"strategy": "constant"}),
        (None, {"strategy": "constant", "missing_values": None}),
        (np.nan, {"strategy": "constant"}),
        (np.nan, {"strategy": "most_frequent", "add_indicator": True}),
        ("?", {"strategy": "most_frequent", "missing_values": "?"}),
        ("", {"strategy": "most_frequent", "missing_values": ""}),
        (pd.NA, {"strategy": "constant", "missing_values": pd.NA}),
    ],
    ids=str,
)
def test_an_imputer_gets_its_own_kind_of_gap(tmp_path, gap, imputer):
    table = with_labels(["own", gap, "rent"], object)
    assert_own_pds(encoding(SimpleImputer(**imputer)).fit(table, Y), table, tmp_path)


@pytest.mark.parametrize(
    ("gaps", "steps", "shown_by"),
    [
        ([None, np.nan], [], ["pandas"]),
        ([None, np.nan], [SimpleImputer(strategy="constant")], ["pandas"]),
        (["", np.nan], [], ["pandas", "parquet"]),
    ],
    ids=str,
)
def test_two_kinds_of_gap_are_kept_apart_or_refused(tmp_path, gaps, steps, shown_by):
    table = with_labels(["own", *gaps], object)
    fitted = encoding(*steps).fit(table, Y)
    assert_own_pds(fitted, table, tmp_path, shown_by)
    with pytest.raises(InputError, match=r"fitted with both .* in 'loan kind'"):
        assert_own_pds(fitted, table, tmp_path, ["csv"])


@pytest.mark.parametrize("labels", ["spaces", "leading zeros", "whole numbers"])
@pytest.mark.parametrize(
    "build",
    [
        lambda: passing(boosting()),
        lambda: passing(CalibratedClassifierCV(boosting(), cv=2, method="isotonic")),
        lambda: VotingClassifier([("trees", boosting()), ("logit", encoding())], voting="soft"),
        lambda: passing(
            make_pipeline(make_column_transformer((OneHotEncoder(), [1]), remainder="passthrough"), boosting())
        ),
    ],
)
def test_labels_are_followed_through_other_steps(tmp_path, build, labels):
    table = with_labels(*LABELS[labels]).astype({"loan kind": "category"})
    assert_own_pds(build().fit(table, Y), table, tmp_path)


def test_a_number_that_is_binned_and_then_encoded_is_a_number():
    table = with_labels([0.5, 7, 30], float)
    bins = KBinsDiscretizer(3, encode="ordinal", strategy="uniform")
    fitted = encoding(bins).set_output(transform="pandas").fit(table, Y)
    assert [feature.kind for feature in from_object(fitted).features] == ["number", "number"]


@pytest.mark.parametrize(
    ("labels", "dtype", "code", "sources"),
    [
        ([" 36 months", " 60 months", "x"], object, lambda column: column == " 60 months", SOURCES),
        ([1, 2, 3], int, lambda column: column.astype(str) == "2", SOURCES),
        ([True, False, True], bool, lambda column: ~column, SOURCES),
        (["01", "02", "03"], object, lambda column: column == "02", ["pandas", "parquet"]),
        (["b", "a", "c"], pd.CategoricalDtype(["z", "c", "a", "b"]), lambda column: column.cat.codes, ["pandas"]),
        (["b", None, np.nan], object, lambda column: column.map(lambda cell: cell is None), ["pandas"]),
    ],
)
def test_code_of_ones_own_gets_the_column_as_it_is(tmp_path, labels, dtype, code, sources):
    table = with_labels(labels, dtype)
    step = FunctionTransformer(lambda rows: rows.assign(**{"loan kind": code(rows["loan kind"])}))
    assert_own_pds(make_pipeline(step, LogisticRegression()).fit(table, Y), table, tmp_path, sources)


def test_single_precision_is_kept_on_the_way_to_a_split(tmp_path):
    table = pd.DataFrame({"x": X.round(1), "z": LEVEL * 0.7}, dtype="float32")
    fitted = make_pipeline(StandardScaler(), RandomForestClassifier(5, random_state=0)).fit(table[:150], Y[:150])
    assert_own_pds(fitted, table, tmp_path, ["pandas", "parquet"])
    skops.io.dump(fitted, tmp_path / "m.skops")
    assert validator.score(tmp_path / "m.skops", table).pd_m.to_numpy() == pytest.approx(own_pds(fitted, table))


def test_fractions_as_categories_with_a_decimal_comma(tmp_path):
    table = with_labels([0.5, 1.5, 2.5], float)
    fitted = encoding().fit(table, Y)
    table.assign(y=Y).to_csv(tmp_path / "loans.csv", sep=";", decimal=",", index=False)
    found = computed_pds({"fitted": fitted}, tmp_path / "loans.csv", segments=["loan kind"])
    assert found == pytest.approx(own_pds(fitted, table))


def test_a_formula_with_an_empty_label(tmp_path):
    table = with_labels(*LABELS["empty text"]).rename(columns={"loan kind": "kind"})
    assert_own_pds(smf.logit("y ~ x + kind", table.assign(y=Y)).fit(disp=False), table, tmp_path)


@pytest.mark.parametrize("terms", [[12, 36, 60], ["short", "medium", "long"], [2, 1, 0], [1, 2, 3]], ids=str)
@pytest.mark.parametrize("branches", [3, 6])
@pytest.mark.parametrize("calibrated", [False, True])
def test_an_ordered_category_beside_a_column_of_codes_is_asked_for(tmp_path, terms, branches, calibrated):
    table = with_labels(terms, pd.CategoricalDtype(terms, ordered=True)).assign(branch=np.arange(ROWS) % branches)
    model = CalibratedClassifierCV(boosting(), cv=2) if calibrated else boosting()
    fitted = model.fit(table, Y, categorical_feature=["branch"])
    with pytest.raises(InputError, match=r"models\.m: .*category_columns = "):
        assert_own_pds(fitted, table, tmp_path, ["csv"])
    assert_own_pds(fitted, table, tmp_path, category_columns=["loan kind"])


def test_scoring_asks_for_an_ordered_category_too(tmp_path):
    table = with_labels([12, 36, 60], pd.CategoricalDtype([12, 36, 60], ordered=True))
    table["branch"] = np.arange(ROWS) // 7 % 3
    fitted = boosting().fit(table, Y, categorical_feature=["branch"])
    fitted.booster_.save_model(tmp_path / "m.txt")
    with pytest.raises(InputError, match="category_columns"):
        from_object(fitted).predict(table)
    with pytest.raises(InputError, match="category_columns"):
        validator.score(tmp_path / "m.txt", table)
    scored = validator.score(tmp_path / "m.txt", table, category_columns=["loan kind"])
    assert scored.pd_m.to_numpy() == pytest.approx(own_pds(fitted, table))


@pytest.mark.parametrize("labels", [[0, 1, 2], [1, 2, 3], ["a", "b", "c"], [True, False, True]], ids=str)
def test_plain_categories_beside_small_counts_need_no_key(tmp_path, labels):
    table = with_labels(labels, "category").assign(children=np.arange(ROWS) % 3, flag=np.arange(ROWS) % 2, same=1)
    assert_own_pds(boosting().fit(table, Y), table, tmp_path)


def test_categories_keep_their_order_and_their_unused_labels(tmp_path):
    table = with_labels(["b", "a", "c"], pd.CategoricalDtype(["z", "c", "a", "b"]))
    assert_own_pds(boosting().fit(table, Y), table, tmp_path)


@pytest.mark.parametrize("codes", [[0.5, 1.5, 2.5], [-1, 4, 9], [True, False, True]], ids=str)
def test_numbers_as_categorical_features(tmp_path, codes):
    table = with_labels(codes, type(codes[0]))
    assert_own_pds(boosting().fit(table, Y, categorical_feature=["loan kind"]), table, tmp_path)


@pytest.mark.filterwarnings("ignore:categorical_feature")
def test_a_categorical_feature_that_lightgbm_overrode_stays_a_number(tmp_path):
    table = with_labels(["a", "b", "c"], "category")
    settings = {"objective": "binary", "verbosity": -1, "num_threads": 1, "categorical_feature": [0]}
    fitted = lightgbm.train(settings, lightgbm.Dataset(table, Y), 4)
    assert_own_pds(fitted, table, tmp_path, category_columns=["loan kind"])


def test_only_the_trees_up_to_the_best_iteration_count(tmp_path):
    table = with_labels([1, 2, 3], int)
    train, watched = lightgbm.Dataset(table[:300], Y[:300]), lightgbm.Dataset(table[300:], Y[300:])
    settings = {"objective": "binary", "verbosity": -1, "num_threads": 1, "learning_rate": 0.5}
    stop = lightgbm.early_stopping(3, verbose=False)
    fitted = lightgbm.train(settings, train, 50, [watched], callbacks=[stop], keep_training_booster=True)
    assert fitted.best_iteration < fitted.num_trees()
    assert_own_pds(fitted, table, tmp_path, ["pandas"])


def test_two_columns_that_lightgbm_names_alike_are_asked_for():
    table = with_labels([1, 2, 3], int)
    fitted, both = boosting().fit(table, Y), table.assign(loan_kind=1, y=Y)
    with pytest.raises(InputError, match="writes both 'loan_kind' and 'loan kind'"):
        computed_pds({"fitted": fitted}, both)
    assert computed_pds({"fitted": fitted, "inputs": list(table)}, both) == pytest.approx(own_pds(fitted, table))


@pytest.mark.parametrize("labels", ["spaces", "empty text"])
@pytest.mark.parametrize("source", ["csv", "parquet"])
def test_a_file_for_each_sample(tmp_path, labels, source):
    table = with_labels(*LABELS[labels])
    fitted, files = encoding().fit(table, Y), {}
    for sample, rows in (("train", slice(300)), ("test", slice(300, None))):
        (tmp_path / sample).mkdir()
        files[sample] = stored(table.assign(y=Y)[rows], source, tmp_path / sample)
    assert computed_pds({"fitted": fitted}, None, sample_files=files) == pytest.approx(own_pds(fitted, table))


@pytest.mark.parametrize("kind", ["None", "two gaps", "calibrated lightgbm", "own code"])
def test_the_whole_dossier_reconciles_and_explains(kind):
    table = with_labels(["own", None, np.nan if kind == "two gaps" else "rent"], object)
    model = encoding()
    if kind == "calibrated lightgbm":
        table, model = table.astype({"loan kind": "category"}), CalibratedClassifierCV(boosting(), cv=2)
    elif kind == "own code":
        table = table.astype({"loan kind": "category"}).assign(flag=X > 0, count=LEVEL)
        step = FunctionTransformer(lambda rows: rows.assign(**{"loan kind": rows["loan kind"].cat.codes}))
        model = make_pipeline(step, HistGradientBoostingClassifier(max_iter=3))
    models = {"m": {"fitted": model.fit(table, Y), "pd": "pd"}}
    scored = table.assign(y=Y, pd=own_pds(model, table))
    outcome = run(scored, "implementation,explainability", models=models, explain={"rows": 50})
    assert outcome.value("mismatched_rows") == 0
    assert not outcome.findings("implementation.inputs", limit="unseen_categories")


SCALED = {"scaling_method": "pdo_odds", "scaling_method_params": {"pdo": 20, "odds": 50, "scorecard_points": 600}}
MESSY = with_labels(["own", "rent", "boat"], object).assign(
    x=np.select([X > 1.2, X < -1.2, abs(X) < 0.1], [-9, -8, np.nan], X)
)


@pytest.mark.parametrize(
    ("process", "card"),
    [
        ({"binning_transform_params": {"x": {"metric": "event_rate"}}}, {}),
        ({"binning_transform_params": {"loan kind": {"metric": "event_rate"}}}, {}),
        ({"binning_transform_params": {"x": {"metric": "indices"}}}, {}),
        ({"binning_transform_params": {"x": {"metric_missing": 0.3, "metric_special": "empirical"}}}, SCALED),
        ({"binning_transform_params": {"x": {"metric_missing": 0}}}, SCALED),
        ({"binning_fit_params": {"loan kind": {"cat_unknown": 0.7}}}, {}),
        ({"binning_fit_params": {"loan kind": {"cat_cutoff": 0.33}}}, SCALED),
        ({"binning_fit_params": {"x": {"special_codes": {"none": -9, "old": [-8]}}}}, SCALED),
        ({"binning_fit_params": {"x": {"user_splits": [-9, 0], "monotonic_trend": None}}}, SCALED),
        ({"binning_fit_params": {"loan kind": {"special_codes": ["boat"]}}}, SCALED),
        ({"split_digits": 1}, SCALED | {"reverse_scorecard": True}),
        ({}, SCALED | {"rounding": True, "intercept_based": True}),
    ],
    ids=str,
)
@pytest.mark.parametrize("gaps", [0, "empirical"])
def test_an_optbinning_scorecard_with_any_settings(process, card, gaps):
    fitted = scorecard(list(MESSY), card=card, special_codes=[-9], **process)
    fitted.fit(MESSY, Y, metric_special=gaps, metric_missing=gaps)
    table = MESSY.assign(**{"loan kind": MESSY["loan kind"].mask(X > 1, "tent").mask(X < -1)})
    assert computed_pds({"fitted": fitted}, table.assign(y=Y)) == pytest.approx(own_pds(fitted, table))
    if card:
        assert from_object(fitted).points(table) == pytest.approx(fitted.score(table))


def test_optbinning_compares_single_precision_as_it_is_stored(tmp_path):
    table = with_labels([0.1, 0.7, 0.9], "float32")
    fitted = scorecard(list(table), binning_fit_params={"loan kind": {"user_splits": [0.7]}}).fit(table, Y)
    assert_own_pds(fitted, table, tmp_path, ["pandas", "parquet"])


@pytest.mark.parametrize("labels", [*LABELS, "digits"])
@pytest.mark.parametrize("place", ["first", "by column", "on an array"])
def test_optbinning_in_a_pipeline_gets_its_own_labels(tmp_path, place, labels):
    from optbinning import BinningProcess

    table = with_labels(*LABELS.get(labels, (["1", "2", "3"], object)))
    if place == "first":
        steps = [BinningProcess(["loan kind", "x"], max_n_prebins=4, categorical_variables=["loan kind"])]
    elif place == "by column":
        process = BinningProcess(["loan kind"], categorical_variables=["loan kind"])
        steps = [make_column_transformer((process, ["loan kind"]), remainder="passthrough")]
    else:
        table = table.astype({"loan kind": float}) if labels == "nullable numbers" else table  # No array holds pd.NA.
        steps = [make_column_transformer(("passthrough", [1])), BinningProcess(["k"], categorical_variables=["k"])]
    fitted = make_pipeline(*steps, LogisticRegression()).fit(table, Y)
    assert_own_pds(fitted, table, tmp_path, inputs=list(table))


def with_own_code(table, value):
    step = FunctionTransformer(lambda rows: rows.assign(**{"loan kind": rows["loan kind"] == value}))
    return make_pipeline(step, LogisticRegression()).fit(table, Y)


@pytest.mark.parametrize("codes", [["01", "02", "03"], ["1", "2", "3"], [1, 2, 3]])
@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_the_spec_says_whether_code_of_ones_own_takes_codes_as_text(tmp_path, codes, ending):
    is_text = isinstance(codes[0], str)
    table, path = with_labels(codes, object if is_text else int), tmp_path / f"loans.{ending}"
    fitted = with_own_code(table, codes[1])
    (table.assign(y=Y).to_csv if ending == "csv" else table.assign(y=Y).to_excel)(path, index=False)
    right, wrong = (["loan kind"], []) if is_text else ([], ["loan kind"])
    assert computed_pds({"fitted": fitted}, path, categorical=right) == pytest.approx(own_pds(fitted, table))
    with pytest.raises(InputError, match="List it in" if is_text else "Take it out of"):
        computed_pds({"fitted": fitted}, path, categorical=wrong)


def test_a_column_that_a_pipeline_drops_is_not_in_use():
    from optbinning import BinningProcess

    table = with_labels(["a", "b", "c"], object).assign(sex=np.resize(["f", "m"], ROWS))
    only_x = make_column_transformer((StandardScaler(), ["x"]))
    later = [make_column_transformer(("passthrough", ["sex", "x"])), make_column_transformer((StandardScaler(), [1]))]
    selecting = BinningProcess(list(table), max_n_prebins=4, selection_criteria={"iv": {"min": 0.1}})
    for steps, unused in [([only_x], {1, 2}), (later, {1, 2}), ([selecting], {2})]:
        fitted = make_pipeline(*steps, LogisticRegression()).fit(table, Y)
        assert from_object(fitted, inputs=list(table)).unused_features == unused
    by_sex = make_pipeline(make_column_transformer((OneHotEncoder(), ["sex"])), LogisticRegression())
    vote = VotingClassifier([("x", make_pipeline(only_x, LogisticRegression())), ("sex", by_sex)], voting="soft")
    assert from_object(vote.fit(table, Y)).unused_features == {1}


def test_a_pipeline_that_starts_with_optbinning(tmp_path):
    from optbinning import BinningProcess

    table = with_labels(*LABELS["spaces"])
    fitted = make_pipeline(BinningProcess(list(table), max_n_prebins=4), LogisticRegression()).fit(table, Y)
    assert_own_pds(fitted, table, tmp_path, inputs=list(table))


@pytest.mark.parametrize("kind", ["one-hot", "LightGBM", "dropped"])
@pytest.mark.parametrize("source", SOURCES)
def test_a_word_among_numbers_is_a_label_if_the_model_knows_it_or_drops_it(tmp_path, kind, source):
    table = inputs = pd.DataFrame({"x": X, "all children": np.array(["0", "1", "2+"])[LEVEL]})
    if kind == "LightGBM":
        fitted = boosting().fit(inputs := table.astype({"all children": "category"}), Y)
        fitted.booster_.save_model(file := tmp_path / "m.txt")
    else:
        steps = [(StandardScaler(), ["x"]), (OneHotEncoder() if kind == "one-hot" else "drop", ["all children"])]
        fitted = make_pipeline(make_column_transformer(*steps), LogisticRegression()).fit(table, Y)
        skops.io.dump(fitted, file := tmp_path / "m.skops")
    data, expected = stored(table.assign(y=Y), source, tmp_path), own_pds(fitted, inputs)
    assert computed_pds({"file": file}, data) == pytest.approx(expected)
    assert validator.score(file, data).pd_m.to_numpy() == pytest.approx(expected)
