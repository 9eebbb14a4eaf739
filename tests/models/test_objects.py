import pickle
import sys
from itertools import permutations

import numpy as np
import pytest
import skops.io
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit, logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures
from sklearn.tree import DecisionTreeClassifier

from tests.models.support import FEATURES, book, pipeline
from validator.errors import InputError
from validator.models import Linear, from_object, load_model

TABLE = book(600, seed=1)
COMPLETE = TABLE.dropna().rename(columns={"debt ratio": "debt"})
NUMBERS = ["debt", "income", "children"]


def forest():
    return RandomForestClassifier(5, max_depth=4, random_state=0)


def through_skops(tmp_path, fitted):
    skops.io.dump(fitted, tmp_path / "model.skops")
    return load_model(tmp_path / "model.skops")


@pytest.mark.parametrize(
    ("last", "scale", "exact"),
    [
        (LogisticRegression(), "log_odds", True),
        (forest(), "probability", True),
        (GradientBoostingClassifier(n_estimators=5), "log_odds", True),
        (HistGradientBoostingClassifier(max_iter=5), "log_odds", True),
        (GaussianNB(), "probability", False),
        (make_pipeline(PCA(3), LogisticRegression()), "probability", False),
        (CalibratedClassifierCV(forest(), cv=2), "probability", False),
    ],
    ids=lambda one: type(one).__name__,
)
def test_a_pipeline_scores_as_it_did_and_its_contributions_add_up(tmp_path, last, scale, exact):
    fitted = pipeline(last)
    model, expected = through_skops(tmp_path, fitted), fitted.predict_proba(TABLE[FEATURES])[:, 1]
    assert model.predict(TABLE[TABLE.columns[::-1]].assign(housing=TABLE.housing + " ")) == pytest.approx(expected)
    found = model.contributions(TABLE[:10], TABLE)
    total = found.base + found.values.sum(axis=1)
    assert (model.scale, found.exact, found.values.shape) == (scale, exact, (10, len(FEATURES)))
    assert (expit(total) if scale == "log_odds" else total) == pytest.approx(expected[:10], abs=1e-6)


def widened_tree():
    return make_pipeline(PolynomialFeatures(), DecisionTreeClassifier(max_depth=4, random_state=0))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "model",
    [
        VotingClassifier([("a", LogisticRegression()), ("b", forest())], voting="soft"),
        VotingClassifier([("a", widened_tree()), ("b", widened_tree())], voting="soft"),
        StackingClassifier([("a", LogisticRegression()), ("b", forest())], forest(), cv=2),
        MLPClassifier(3, max_iter=5, random_state=0),
        MLPClassifier(3, solver="sgd", max_iter=5, random_state=0),
    ],
    ids=["vote", "vote of pipelines", "stack", "adam", "sgd"],
)
def test_votes_stacks_and_networks_load_from_skops(tmp_path, model):
    fitted = model.fit(COMPLETE[NUMBERS], COMPLETE.y)
    expected = fitted.predict_proba(COMPLETE[NUMBERS])[:, 1]
    assert through_skops(tmp_path, fitted).predict(COMPLETE) == pytest.approx(expected)


def test_encoded_columns_are_credited_to_their_own_feature():
    fitted = pipeline(LogisticRegression())
    slopes = dict(zip(fitted[0].get_feature_names_out(), fitted[1].coef_[0], strict=True))
    effect = TABLE.housing.map(lambda label: slopes[f"pipeline__housing_{label}"])
    found = from_object(fitted).contributions(TABLE, TABLE)
    assert found.values[:, FEATURES.index("housing")] == pytest.approx(effect - effect.mean())


def test_a_calibrated_forest_is_explained_before_its_calibration(tmp_path):
    inner = pipeline(forest())
    fitted = CalibratedClassifierCV(FrozenEstimator(inner)).fit(TABLE[FEATURES], TABLE.y)
    model = through_skops(tmp_path, fitted)
    found = model.contributions(TABLE[:10], TABLE)
    assert model.predict(TABLE) == pytest.approx(fitted.predict_proba(TABLE[FEATURES])[:, 1])
    assert model.scale == "uncalibrated"
    assert found.base + found.values.sum(axis=1) == pytest.approx(inner.predict_proba(TABLE[FEATURES][:10])[:, 1])


def test_sampled_values_come_close_to_shapleys_definition():
    class Rule:
        def predict_proba(self, table):
            return expit(table.debt * table.income + table.children - 2)

    loan, typical = COMPLETE[NUMBERS][:1] + 1, COMPLETE[NUMBERS][1:2]
    expected = dict.fromkeys(NUMBERS, 0.0)
    for order in permutations(NUMBERS):
        walker = typical.copy()
        for name in order:
            before = Rule().predict_proba(walker).item()
            walker[name] = loan[name].item()
            expected[name] += (Rule().predict_proba(walker).item() - before) / 6
    found = from_object(Rule(), inputs=NUMBERS).contributions(loan, typical)
    assert found.values[0] == pytest.approx(list(expected.values()), abs=0.01)


def test_without_shap_a_forest_is_sampled(monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    model = from_object(pipeline(forest()))
    assert model.lacks_shap
    assert not model.contributions(TABLE[:2], TABLE).exact


def test_without_skops_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "skops.io", None)
    (tmp_path / "model.skops").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"credit-validator\[models\]"):
        load_model(tmp_path / "model.skops")


@pytest.mark.parametrize("name", ["model.pkl", "model.joblib.gz", "model.txt", "model.skops"])
def test_a_pickle_is_refused_with_the_lines_that_convert_it(tmp_path, name):
    (tmp_path / name).write_bytes(pickle.dumps(LogisticRegression()))
    with pytest.raises(InputError, match=rf"import joblib, skops.io\n.*skops.io.dump\(joblib.load\('{name}'\)"):
        load_model(tmp_path / name)


def test_a_function_in_a_skops_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"builtins\.abs, which could run code"):
        through_skops(tmp_path, pipeline(make_pipeline(FunctionTransformer(abs), LogisticRegression())))


@pytest.mark.parametrize("field", ["children_left", "feature"])
def test_a_tree_that_points_outside_itself_is_refused(tmp_path, field):
    fitted = pipeline(forest())
    getattr(fitted[-1].estimators_[2].tree_, field)[0] = 10_000
    with pytest.raises(InputError, match="trees is damaged"):
        through_skops(tmp_path, fitted)


@pytest.mark.parametrize("name", ["_predictors", "_stages"])
def test_a_damaged_boosted_tree_is_found_whatever_its_attribute_is_called(tmp_path, name):
    fitted = pipeline(HistGradientBoostingClassifier(max_iter=3))
    stages = vars(fitted[-1])[name] = vars(fitted[-1]).pop("_predictors")
    stages[1][0].nodes["left"][0] = 10_000
    with pytest.raises(InputError, match="trees is damaged"):
        through_skops(tmp_path, fitted)


def test_a_tree_in_an_unknown_place_is_refused(tmp_path):
    fitted = pipeline(forest())
    member = vars(fitted[-1].estimators_[2])
    member["_tree"] = member.pop("tree_")
    with pytest.raises(InputError, match="a tree that cannot be checked"):
        through_skops(tmp_path, fitted)


def test_classes_other_than_0_and_1_are_never_guessed():
    fitted = LogisticRegression().fit(COMPLETE[NUMBERS], COMPLETE.y.map({0: "good", 1: "bad"}))
    with pytest.raises(InputError, match="classes are bad, good"):
        from_object(fitted)


@pytest.mark.parametrize(
    ("formula", "fit", "is_linear"),
    [
        ("y ~ debt + housing + C(grade)", smf.logit, True),
        ("y ~ debt * income + I(children ** 2) + housing", smf.logit, False),
        ("y ~ debt + housing", smf.probit, False),
    ],
)
def test_a_statsmodels_formula(formula, fit, is_linear):
    result = fit(formula, COMPLETE).fit(disp=False)
    model = from_object(result)
    assert isinstance(model, Linear) == is_linear
    assert model.predict(COMPLETE) == pytest.approx(result.predict(COMPLETE).to_numpy())


@pytest.mark.parametrize("kind", [sm.Logit, sm.Probit, lambda y, x: sm.GLM(y, x, sm.families.Binomial())])
def test_a_statsmodels_result_with_a_constant(kind):
    result = kind(COMPLETE.y, sm.add_constant(COMPLETE[NUMBERS])).fit(disp=False)
    assert from_object(result).predict(COMPLETE) == pytest.approx(np.asarray(result.predict()))


def test_a_logit_contributes_its_slope_times_the_distance_from_the_mean():
    model = Linear(-2, {"debt": 1.5})
    found = model.contributions(COMPLETE, COMPLETE)
    assert found.values[:, 0] == pytest.approx(1.5 * (COMPLETE.debt - COMPLETE.debt.mean()))
    assert found.base + found.values[:, 0] == pytest.approx(logit(model.predict(COMPLETE)))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("treatment", [0, "empirical"])
def test_an_optbinning_scorecard_scores_as_it_does_itself(treatment):
    from optbinning import BinningProcess, Scorecard

    train = TABLE[FEATURES].assign(
        children=TABLE.children.mask(TABLE.noise > 1, -9), housing=TABLE.housing.astype(object)
    )
    process = BinningProcess(FEATURES[:4], special_codes=[-9], max_n_prebins=5)
    scaling = {"scaling_method": "min_max", "scaling_method_params": {"min": 300, "max": 850}}
    fitted = Scorecard(process, LogisticRegression(), **scaling)
    fitted.fit(train, TABLE.y, metric_special=treatment, metric_missing=treatment)
    model, unseen = from_object(fitted), train.assign(housing=train.housing.mask(TABLE.noise < -1, "boat"))
    assert model.predict(unseen) == pytest.approx(fitted.predict_proba(unseen)[:, 1])
    assert model.points(train) == pytest.approx(fitted.score(train))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("setting", ["metric_special", "metric_missing"])
def test_an_optbinning_scorecard_that_hides_how_it_scores_gaps_is_refused(setting):
    from optbinning import BinningProcess, Scorecard

    fitted = Scorecard(BinningProcess(NUMBERS, max_n_prebins=3), LogisticRegression()).fit(COMPLETE, COMPLETE.y)
    vars(fitted)["_renamed"] = vars(fitted).pop(f"_{setting}")
    with pytest.raises(InputError, match=f"does not tell the Scorecard's {setting}"):
        from_object(fitted)
