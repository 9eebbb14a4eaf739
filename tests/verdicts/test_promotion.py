"""The proposal on challengers whose true worth is known, from the whole dossier."""

import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from tests.support import MONEY, TWO_MODELS, loans, odds_times, prose, run, words

PROMOTED = ("promote", "promote_with_conditions")


def page_text(outcome):
    """The sign-off page's sentences, and the cells of its tables."""
    blocks = outcome.results.sign_off.blocks
    cells = (cell for block in blocks if block.kind == "table" for row in block.rows for cell in row if cell)
    return " ".join([prose(blocks), *map(words, cells)])


def boosted_against_logit(seed):
    """The true risk has interactions, which the logit cannot see. The trees fit their 12,000 loans far too well."""
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.normal(size=(32_000, 6)), columns=list("abcdef"))
    true_pd = expit(-2.4 + 0.6 * x.a + 0.5 * x.b + 0.3 * x.c + 0.5 * x.a * x.d + 0.45 * x.e * x.f)
    y, train = (random.random(len(x)) < true_pd).astype(float), np.arange(len(x)) < 12_000
    trees = lightgbm.LGBMClassifier(n_estimators=150, num_leaves=15, learning_rate=0.05, n_jobs=1, verbose=-1)
    return x.assign(
        y=y,
        sample=np.where(train, "train", "test"),
        pd_weak=LogisticRegression().fit(x[train], y[train]).predict_proba(x)[:, 1],
        pd=trees.fit(x[train], y[train]).predict_proba(x)[:, 1],
        amount=random.lognormal(8.5, 0.5, len(x)),
        term_months=24,
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_a_better_challenger_that_overfits_is_promoted_on_that_condition(seed):
    outcome = run(boosted_against_logit(seed), models=TWO_MODELS, **MONEY)
    assert outcome.metric("profit_difference").low > 0
    assert outcome.results.sign_off.verdict == "promote_with_conditions"
    assert "overfitted" in page_text(outcome)
    assert outcome.summary.startswith("The evidence supports promoting new over old, with conditions.")


def equally_good(seed):
    """Two models see the true PD through noise of one size."""
    table, random = loans(5000, seed, samples=None), np.random.default_rng([seed, 1])
    old, new = (odds_times(table.pd, random.lognormal(0, 0.3, len(table))) for _ in range(2))
    return table.assign(pd_weak=old, pd=new, date=np.datetime64("2024-01-01") + random.integers(0, 365, len(table)))


@pytest.mark.usefixtures("few_checks")
def test_of_two_equally_good_models_the_challenger_is_seldom_promoted():
    verdicts = [run(equally_good(seed), models=TWO_MODELS, **MONEY).results.sign_off.verdict for seed in range(30)]
    # At a true rate of 2.5%, four or more of thirty come once in 150 tries.
    assert sum(verdict in PROMOTED for verdict in verdicts) <= 3


def test_insufficient_evidence_says_how_many_more_loans_and_months_would_settle_it():
    outcome = run(equally_good(2), models=TWO_MODELS, **MONEY)
    assert outcome.results.sign_off.verdict == "insufficient_evidence"
    for text in (outcome.summary, page_text(outcome)):
        assert re.search(r"About [\d,]+ more loans .* about \d+ months? of lending", text)


def test_a_gain_measured_on_training_loans_asks_for_a_holdout():
    outcome = run(loans(samples=["train"]), models=TWO_MODELS, **MONEY)
    assert outcome.results.sign_off.verdict == "insufficient_evidence"
    assert "It needs loans that neither model was fitted on" in outcome.summary


def test_with_no_economics_the_summary_names_the_missing_input():
    outcome = run(loans(), models=TWO_MODELS)
    assert outcome.results.sign_off is None
    assert "No proposal is made on new" in outcome.summary
    assert "The spec key economics would enable it" in outcome.summary


def test_a_challenger_that_is_clearly_worse_in_money_is_turned_down():
    models = {"old": {"pd": "pd"}, "new": {"pd": "pd_weak"}}
    assert run(loans(), models=models, **MONEY).results.sign_off.verdict == "keep"


def test_a_challenger_whose_pd_holds_the_outcome_is_invalid():
    table = loans()
    outcome = run(table.assign(pd=np.where(table.y, 0.97, 0.005)), models=TWO_MODELS, **MONEY)
    assert [model.level == "severe" for model in outcome.results.models] == [False, True]
    assert outcome.results.sign_off.verdict == "keep"
    assert "it is invalid" in page_text(outcome)
    assert "the gain is established" not in outcome.summary


@pytest.mark.parametrize("separation", [2.0, 3.0], ids=["suspected", "flagged"])
def test_no_gain_is_established_where_both_models_read_a_leak(separation):
    table = loans()
    table["days_late"] = np.random.default_rng(1).normal(separation * table.y)
    models = {name: model | {"features": ["x1", "days_late"]} for name, model in TWO_MODELS.items()}
    outcome = run(table, models=models, **MONEY)
    assert outcome.results.sign_off.verdict == "insufficient_evidence"
    assert "days_late" in page_text(outcome)
    assert "the gain is established" not in outcome.summary + page_text(outcome)


def test_a_leak_that_neither_model_reads_leaves_the_promotion_alone():
    table = loans()
    models = {name: model | {"features": ["x1", "x2"]} for name, model in TWO_MODELS.items()}
    outcome = run(table.assign(days_late=90 * table.y), models=models, **MONEY)
    assert outcome.findings("data.leakage")
    assert outcome.results.sign_off.verdict in PROMOTED


@pytest.mark.usefixtures("few_checks")
@pytest.mark.parametrize(("confirmed", "verdict"), [([], "promote_with_conditions"), (["x2"], "promote")])
def test_an_input_that_only_the_challenger_reads_must_have_its_timing_confirmed(confirmed, verdict):
    models = {"old": {"pd": "pd_weak", "features": ["x1"]}, "new": {"pd": "pd", "features": ["x1", "x2"]}}
    outcome = run(loans(samples=None), models=models, data={"known_at_decision": confirmed}, **MONEY)
    assert outcome.results.sign_off.verdict == verdict
    assert ("Only the challenger reads x2" in page_text(outcome)) == (not confirmed)


def test_with_no_samples_the_sign_off_warns_that_the_gain_may_be_in_sample():
    assert "in-sample and too good" in page_text(run(loans(samples=None), models=TWO_MODELS, **MONEY))
