"""The checks of discrimination and calibration."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import norm
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tests.support import MONEY, TWO_MODELS, counted, loans, odds_times, prose, run, words
from validator.checks import calibration, comparison, discrimination, economics
from validator.declaration import NotRunError, check
from validator.errors import Problems
from validator.performance.recalibration import folds, recalibrated_pds
from validator.policy import read_policy
from validator.results import say
from validator.study import Study

POINTS = {"m": {"score": "x2", "higher_is": "riskier"}}


def blurred(table, sample):
    return table.assign(pd=table.pd.mask(table["sample"].isin(sample), table.pd_weak))


def study_of(table, **spec):
    studies = []
    capture = check("data.capture", say("Capture"))(lambda study: studies.append(study) or [])
    run(table, "data.capture", checks=[capture], **spec)
    return studies[0]


def test_a_true_model_is_green():
    outcome = run(loans(8000), "discrimination.gini,discrimination.fall,calibration.ece")
    assert {one.rating for one in outcome.results.checks if one.state == "ran"} == {"green"}
    assert "match the observed rates" in outcome.lead("calibration.ece")


@pytest.mark.parametrize(("lean", "rating"), [(100, "amber"), (10, "red"), (-2, "red")])
def test_a_weak_model_is_not_said_to_be_reversed(lean, rating):
    table = counted((2500, 250 - lean, {"pd": 0.08}), (2500, 250 + lean, {"pd": 0.1}))
    outcome = run(pd.concat([table] * 2), "discrimination.gini")
    assert outcome.value("gini") == pytest.approx(lean / 500)
    assert outcome.finding().rating == rating
    assert "ranks poorly" in outcome.finding_text()


def test_a_training_sample_alone_cannot_be_green():
    outcome = run(loans(samples=["train"]), "discrimination,calibration.ece")
    assert outcome.check("discrimination.gini").rating == outcome.check("calibration.ece").rating == "inconclusive"
    assert "holdout" in outcome.reason("discrimination.fall")


@pytest.mark.parametrize(("worse", "cause"), [(["test", "oot"], "overfitted"), (["oot"], "out of time")])
def test_a_fall_in_gini_is_put_down_to_its_cause(worse, cause):
    table = blurred(loans(9000, samples=("train", "test", "oot")), worse)
    outcome = run(table, "discrimination.fall")
    train, oot = (
        2 * roc_auc_score(*table[table["sample"] == one][["y", "pd"]].T.values) - 1 for one in ("train", "oot")
    )
    assert outcome.value("gini_fall", sample="oot") == pytest.approx(1 - oot / train)
    assert outcome.finding().title.text.endswith(cause)


def test_a_rise_in_gini_is_no_fault():
    outcome = run(blurred(loans(), ["train"]), "discrimination.fall")
    assert outcome.check("discrimination.fall").rating == "green"
    assert "no worse" in outcome.lead("discrimination.fall")


def test_cost_weighted_measures_may_dissent_from_auc():
    """`b` misplaces the many small defaults, and `a` the few large ones."""
    table = counted(
        (100, 0, {"a": 0.2, "b": 0.2, "amount": 100}),
        (0, 30, {"a": 0.3, "b": 0.1, "amount": 10}),
        (0, 10, {"a": 0.1, "b": 0.3, "amount": 900}),
    )
    outcome = run(table, "discrimination.cost_weighted", models={"a": {"pd": "a"}, "b": {"pd": "b"}})
    assert outcome.value("amount_weighted_auc", model="b") == pytest.approx(9000 / 9300)
    assert outcome.lead("discrimination.cost_weighted").endswith("than a, but another leads on AUC by amount.")


@pytest.mark.parametrize(
    ("models", "phrase"),
    [
        (TWO_MODELS, "new has the highest AUC, and no model beats it"),
        ({"a": {"pd": "pd"}, "b": {"pd": "pd"}}, "the same AUC"),
        (POINTS, "m has an H-measure of"),
    ],
)
def test_cost_weighted_measures_that_agree(models, phrase):
    assert phrase in run(loans(1000), "discrimination.cost_weighted", models=models).lead(
        "discrimination.cost_weighted"
    )


def test_pds_that_are_too_low():
    table = loans(8000)
    outcome = run(table.assign(pd=odds_times(table.pd, 0.4)), "calibration.ece,calibration.recalibration", **MONEY)
    assert outcome.finding(part_of=None).rating == "red"
    assert "Recalibrate" in outcome.finding_text(part_of=None)
    before, after = (outcome.value("recalibration_ece", item=item) for item in ("as_given", "platt"))
    assert after < before / 3
    assert "In money it matters most to m" in outcome.lead("calibration.recalibration")


def test_true_pds_gain_nothing_from_recalibration():
    assert "No gain in money" in run(loans(), "calibration.recalibration", **MONEY).lead("calibration.recalibration")


def test_ece_noise_level_is_what_a_perfect_model_shows():
    table, random = loans(2000, samples=None), np.random.default_rng(1)
    pds = np.sort(table.pd).reshape(20, 100)
    errors = np.abs((random.random((500, 20, 100)) < pds).mean(axis=2) - pds.mean(axis=1))
    assert run(table, "calibration.ece").value("ece_noise") == pytest.approx(errors.mean(), rel=0.04)


def test_declared_weights_undo_undersampling():
    table = loans(20_000, samples=None)
    table = table[(table.y == 1) | (table.id % 5 == 0)]
    assert run(table, "calibration.ece").check("calibration.ece").rating == "red"
    assert run(table.assign(weight=5 - 4 * table.y), "calibration.ece").metric("ece_excess").rating == "green"


def test_cross_fitting_matches_scikit_learn_and_keeps_borrowers_whole():
    table = loans(600, samples=None).assign(borrower=np.arange(600) // 3, weight=1 + np.arange(600) % 4)
    study = study_of(table)
    fold, score, y, weight = folds(study), logit(study.pd("m")), study.portfolio.outcome, study.portfolio.weight
    assert pd.Series(fold).groupby(study.portfolio.borrower).nunique().max() == 1
    for held in (fold == one for one in range(5)):
        isotonic = IsotonicRegression(out_of_bounds="clip").fit(score[~held], y[~held], weight[~held])
        platt = LogisticRegression(C=1e9, tol=1e-9).fit(score[~held, None], y[~held], weight[~held])
        assert recalibrated_pds(study, "m", "isotonic")[held] == pytest.approx(isotonic.predict(score[held]))
        expected = platt.predict_proba(score[held, None])[:, 1]
        assert recalibrated_pds(study, "m", "platt")[held] == pytest.approx(expected, abs=1e-4)


def test_the_cycle():
    outcome = run(counted((90, 10, {"pd": 0.05})), "calibration.cycle", cycle={"correlation": 0.16})
    bad_year = norm.cdf((norm.ppf(0.05) + 0.4 * norm.ppf(0.9)) / 0.84**0.5)
    assert outcome.value("cycle_pd", item="bad_1_in_10") == pytest.approx(bad_year)
    assert outcome.metric("cycle_pd", item="bad_1_in_10").scenario == {"quantile": 0.1}
    assert outcome.value("cycle_state") == pytest.approx((norm.ppf(0.05) - 0.84**0.5 * norm.ppf(0.1)) / 0.4, abs=1e-5)
    assert "cycle state" not in run(counted((90, 0, {"pd": 0.05})), "calibration.cycle").lead("calibration.cycle")


def test_a_score_has_no_calibration_but_can_be_given_one():
    outcome = run(loans(1000), "calibration", models=POINTS)
    assert "central_tendency" in outcome.reason("calibration.ece")
    assert "central_tendency" in outcome.reason("calibration.cycle")
    assert "m gives no PD" in outcome.lead("calibration.recalibration")


def test_they_decline_without_defaults_or_outcomes():
    table = loans(200)
    no_defaults = run(table.assign(y=table.y * (table["sample"] == "train")), "discrimination,calibration")
    assert "both defaults and good loans" in no_defaults.reason("discrimination.cost_weighted")
    assert "too few defaults" in no_defaults.reason("calibration.recalibration")
    assert "Gini is undefined" in no_defaults.lead("discrimination.gini")
    no_outcomes = run(table.assign(y=np.nan), "discrimination.gini")
    assert "known outcome" in no_outcomes.reason("discrimination.gini")


def test_a_holdout_with_no_outcomes_yet_is_passed_over():
    table = loans(9000, samples=("train", "test", "oot"))
    outcome = run(table.assign(y=table.y.mask(table["sample"] == "oot")), "discrimination.gini,discrimination.fall")
    assert f"test sample, m has a Gini of {outcome.value('gini', sample='test'):.3f}" in outcome.summary
    assert outcome.check("discrimination.fall").rating == "green"
    nothing_yet = table.assign(y=table.y.where(table["sample"] == "train"))
    assert "known outcome" in run(nothing_yet, "discrimination.fall").reason("discrimination.fall")


@pytest.fixture(scope="module")
def monthly():
    """Months 0 and 1 are for training. The ranking of `old` fails in month 3, and month 4 has no outcomes yet."""
    table = loans(7500).assign(t=np.arange(7500) % 5)
    table["sample"] = np.where(table.t < 2, "train", "oot")
    table["pd_weak"] = table.pd.mask(table.t == 3, odds_times(0.1, np.exp(table.noise)))
    return study_of(table.assign(y=table.y.mask(table.t == 4)), models=TWO_MODELS, data={"period": "t"}, **MONEY)


def month(study, number):
    return study.everyone.where(study.portfolio.calendar.codes == number).named(f"month {number}")


def without(study, **parts):
    spec = study.spec.model_copy(update={"models": {}}) if "scores" in parts else study.spec
    return Study(spec, replace(study.portfolio, **parts), read_policy(None, Problems()), study.workers)


def checks_that_run(study):
    """Each one's blocks by its id. A check may decline, but not crash."""
    blocks = {}
    for chapter in (discrimination, calibration, economics, comparison):
        for declared in chapter.CHAPTER.checks:
            with suppress(NotRunError):
                blocks[declared.id] = declared.blocks(study)
    return blocks


def test_one_month_against_another_is_not_spoken_of_as_training(monthly):
    pair = monthly.on(month(monthly, 3), month(monthly, 2))
    blocks = checks_that_run(pair)
    assert blocks.keys() == checks_that_run(monthly).keys() - {
        "calibration.years",
        "calibration.latest",
    }
    assert "train" not in " ".join(block.model_dump_json() for check in blocks.values() for block in check).lower()
    assert "of its Gini from the sample “month 2” to the sample “month 3”" in prose(blocks["discrimination.fall"][:1])
    fall = blocks["discrimination.fall"][-1].rows[0][-1]
    assert (fall.sample, words(fall.finding.title)) == ("month 3", "The model loses ranking power")


@pytest.mark.parametrize(("number", "rating"), [(1, "inconclusive"), (2, "green")])
def test_a_month_of_training_loans_cannot_be_green_whatever_it_is_called(monthly, number, rating):
    blocks = checks_that_run(monthly.on(month(monthly, number)))
    gini = blocks["discrimination.gini"][2].rows[0][2]
    assert gini.rating == rating
    assert bool(gini.doubt and "in-sample" in words(gini.doubt)) == (rating == "inconclusive")
    assert not {"discrimination.fall", "discrimination.initial"} & blocks.keys()


def test_without_outcomes_or_models_they_decline(monthly):
    assert checks_that_run(monthly.on(month(monthly, 4), month(monthly, 2))).keys() == {"economics.loans"}
    unobserved = without(monthly, outcome=np.full(7500, np.nan), outcome_kind=None)
    assert checks_that_run(unobserved).keys() == {"economics.loans"}
    assert checks_that_run(without(monthly, scores={})) == {}


def test_a_fall_from_a_reference_with_no_outcomes_is_undefined(monthly):
    blocks = checks_that_run(monthly.on(month(monthly, 2), month(monthly, 4)))
    assert "undefined" in prose(blocks["discrimination.fall"][:1])
