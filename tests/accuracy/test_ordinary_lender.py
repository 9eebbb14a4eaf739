"""The simulation itself: the measure is only as good as the truth that it claims to know."""

import numpy as np
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from benchmarks.accuracy import cycle
from benchmarks.accuracy.fitting import fit_logit
from benchmarks.accuracy.gain import true_gain
from benchmarks.accuracy.ordinary import DECLINES, TRUTH, OrdinaryLender
from benchmarks.accuracy.situation import Judgement, in_turn
from benchmarks.accuracy.tables import Plan, verdict_tables


def test_the_economy_is_standard_normal_and_persists():
    random = np.random.default_rng(0)
    states = np.array([cycle.economy(24, random) for _ in range(2000)])
    assert states[:, 12].std() == pytest.approx(1, abs=0.05)
    assert np.corrcoef(states[:, 0], states[:, 12])[0, 1] == pytest.approx(np.exp(-((12 / 18) ** 2)), abs=0.04)
    assert cycle.in_state(np.array(0.05), states[:, 0], 0.12).mean() == pytest.approx(0.05, abs=0.003)
    assert cycle.economy(48, random, last_year=-2)[-12:].mean() == pytest.approx(-2)


def test_the_logit_is_scikit_learns():
    loans = OrdinaryLender.draw(0, applicants=4000).loans
    inputs, outcome = loans[["debt_ratio", "enquiries"]].to_numpy(), loans["defaulted"].to_numpy()
    theirs = LogisticRegression(C=np.inf, tol=1e-9).fit(inputs, outcome)
    assert fit_logit(inputs, outcome) == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], rel=1e-4)


@pytest.mark.parametrize("declines", DECLINES)
def test_the_file_holds_no_truth_and_outcomes_only_for_booked_loans(declines):
    lender = OrdinaryLender.draw(0, declines=declines)
    assert not set(TRUTH) & set(lender.file)
    assert lender.loans["defaulted"].notna().all()
    assert list(lender.file.dropna(subset="defaulted").index) == list(lender.loans.index[lender.loans["booked"]])
    assert lender.file["defaulted"].isna().any() == (declines != "booked only")


def test_a_book_is_sized_to_its_defaults():
    lender = OrdinaryLender.draw(1, defaults=330)
    assert lender.loans["true_pd"][lender.reviewed].sum() == pytest.approx(330, rel=0.08)


@pytest.mark.parametrize("declines", DECLINES)
def test_the_gains_error_is_the_spread_of_its_estimate_over_new_applicants_and_outcomes(declines):
    lender = OrdinaryLender.draw(0, declines=declines, rule="approval_rate")
    lender.add_challenger(0.8)
    among = lender.late & lender.recorded
    swap = (1.0 * lender.approves("pd_challenger", among) - lender.approves("pd", among))[among]
    gain, loss = (payoff[among] for payoff in lender.payoffs())
    loans, random = lender.loans[among], np.random.default_rng(0)
    scores = logit(loans[["pd", "pd_challenger"]].to_numpy())

    def estimate():
        rows = random.integers(0, len(loans), len(loans))
        outcome, known = random.random(len(rows)) < loans["true_pd"].to_numpy()[rows], loans["booked"].to_numpy()[rows]
        fit = LogisticRegression(C=np.inf).fit(scores[rows][known], outcome[known])
        pds = np.where(known, outcome, fit.predict_proba(scores[rows])[:, 1])
        return swap[rows] @ ((1 - pds) * gain[rows] - pds * loss[rows])

    # The spread of 120 estimates is itself uncertain by 6.5%.
    assert true_gain(lender).error == pytest.approx(np.std([estimate() for _ in range(120)]), rel=0.2)


def test_seeds_go_through_every_combination_of_choices():
    drawn = [in_turn((seed, 7), declines=("a", "b", "c"), rule=("x", "y"), years=4) for seed in range(6)]
    assert {(row["declines"], row["rule"], row["years"]) for row in drawn} == {(d, r, 4) for d in "abc" for r in "xy"}


@pytest.mark.parametrize(
    ("name", "shown"), [("leak_outcome", "**2 of 20, a miss**"), ("gain_large", "**1 of 20, a miss**")]
)
def test_a_crash_counts_against_the_target(name, shown):
    runs = [None, Judgement(True), *[Judgement(False)] * 18]
    table = "\n".join(verdict_tables(Plan(0, patterns=(name,), map=lambda *_: iter(runs))))
    assert f"{shown} | crashed 1" in table
