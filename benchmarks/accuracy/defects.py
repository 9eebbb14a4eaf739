"""Faults to plant in an ordinary lender whose champion is sound, each with the finding that should report it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.accuracy.judges import names
from benchmarks.accuracy.lender import odds_times
from benchmarks.accuracy.ordinary import FACTORS, OrdinaryLender
from benchmarks.accuracy.planting import (
    NOT_BY_CHAMPION,
    add_feature,
    append,
    day,
    leak,
    seen_defaults,
    set_level,
    some,
    true_odds_times,
    true_rate,
    weaken_ranking,
    with_mean,
)
from benchmarks.accuracy.situation import Judgement, Plant, Situation, planted
from validator.results import Results

DEFECTS: list[Situation] = []
"""The planted defects, in the order of the dossier's chapters."""


def caught_by(check: str, limit: str, item: str = "", runs: int = 60, **setting: Any) -> Callable[[Plant], None]:
    """Registers a defect. It is caught by an amber or red of this check on this limit, which names the item."""

    def judge(results: Results, _: OrdinaryLender) -> Judgement:
        ratings = [found.rating for found in results.findings if found.limit == limit and names(found, item)]
        return Judgement(bool(ratings), tuple(f"{rating} `{check}/{limit}`" for rating in ratings[:1]))

    return planted(DEFECTS, judge, check, runs, **setting)


def _copied_to_test(lender: OrdinaryLender, share: float) -> pd.DataFrame:
    """Training rows, as many as this share of the test sample."""
    loans = lender.loans
    copies = loans[loans["sample"] == "train"].head(round(share * (loans["sample"] == "test").sum()))
    return copies.assign(sample="test")


def _real_income(lender: OrdinaryLender) -> pd.Series:
    """Income at constant prices, so that inflation adds nothing to a planted drift."""
    return lender.loans["income"] / lender.loans["prices"]


def _with_useless_factor(lender: OrdinaryLender) -> None:
    """Declares `income`, which tells nothing, as one of two factors."""
    factors = lender.spec["data"]["features"] = ["bureau_score", "income"]
    lender.spec["models"]["model"] = {"pd": "pd", "factors": factors}
    del lender.spec["data"]["special_values"], lender.spec["explain"]


def _stretch_log_odds(lender: OrdinaryLender, factor: float) -> None:
    """Multiplies the spread of the champion's log-odds, and leaves the mean PD right."""
    lender.set_pds(with_mean(expit(factor * logit(lender.loans["pd"])), lender.reviewed, true_rate(lender)))
    set_level(lender)


@caught_by("data.leakage", "leakage", "days_overdue")
def leaking_number(lender: OrdinaryLender) -> None:
    """A feature is measured after the outcome (its own Gini is 0.92)"""
    add_feature(lender, "days_overdue", leak(lender, 2.5))


@caught_by("data.leakage", "certain_defaults", "recoveries")
def leaking_recoveries(lender: OrdinaryLender) -> None:
    """Recoveries are above zero for 40% of defaults, and for no good loan"""
    recovered = some(lender, 0.4, seen_defaults(lender))
    add_feature(lender, "recoveries", recovered * lender.random.lognormal(6, 1, len(recovered)))


@caught_by("data.leakage", "leakage", "debt_ratio")
def leaking_gaps(lender: OrdinaryLender) -> None:
    """A feature is wiped for 90% of defaults and 2% of good loans"""
    wiped = some(lender, 0.9, seen_defaults(lender)) | some(lender, 0.02)
    lender.loans.loc[wiped, "debt_ratio"] = np.nan
    lender.withhold_coefficients()


@caught_by("data.timing", "late_information")
def late_information(lender: OrdinaryLender) -> None:
    """3% of bureau reports are dated after the decision"""
    lender.loans["pulled"] = lender.loans["issued"] + pd.to_timedelta(np.where(some(lender, 0.03), 90, -2), "D")
    lender.spec["data"]["information_dates"] = ["pulled"]


@caught_by("data.overlap", "shared_ids")
def shared_loans(lender: OrdinaryLender) -> None:
    """1% of the test sample is in the training sample too"""
    append(lender, _copied_to_test(lender, 0.01))


@caught_by("data.overlap", "identical_rows")
def copies_under_new_ids(lender: OrdinaryLender) -> None:
    """5% of the test sample are training rows under new ids"""
    append(lender, _copied_to_test(lender, 0.05), new_ids=True)


@caught_by("data.overlap", "shared_borrowers")
def shared_borrowers(lender: OrdinaryLender) -> None:
    """5% of borrowers have two loans, and the split ignores them"""
    lender.loans["customer"] = lender.loans["loan_id"] % round(len(lender.loans) / 1.05)
    lender.spec["data"]["borrower"] = "customer"


@caught_by("data.overlap", "oot_too_early")
def out_of_time_in_name_only(lender: OrdinaryLender) -> None:
    """A fifth of the out-of-time sample dates from the development years"""
    lender.loans.loc[some(lender, 0.2, lender.late), "issued"] -= pd.Timedelta(days=500)


@caught_by("data.split", "default_rate_gap")
def biased_split(lender: OrdinaryLender) -> None:
    """Half the test sample's defaults are moved to training"""
    loans = lender.loans
    loans.loc[some(lender, 0.5, (loans["sample"] == "test") & (loans["defaulted"] == 1)), "sample"] = "train"


@caught_by("data.duplicates", "repeated_ids")
def repeated_rows(lender: OrdinaryLender) -> None:
    """A join has doubled 1% of the rows"""
    append(lender, lender.loans[some(lender, 0.01)])


@caught_by("data.quality", "undeclared_code", "income")
def undeclared_code(lender: OrdinaryLender) -> None:
    """3% of incomes are the undeclared code 9,999,999"""
    lender.loans.loc[some(lender, 0.03), "income"] = 9_999_999


@caught_by("data.quality", "gap_change", "income")
def feed_switched_on(lender: OrdinaryLender) -> None:
    """A feature is empty for the first six months"""
    lender.loans.loc[day(lender) < 181, "income"] = np.nan


@caught_by("data.maturity", "cohort_fall")
def immature_cohorts(lender: OrdinaryLender) -> None:
    """Defaults come evenly over 12 months, and the data is cut on the last day of lending"""
    seen = lender.random.uniform(0, 365, len(lender.loans)) < day(lender).max() - day(lender)
    lender.loans["defaulted"] *= seen


@caught_by("stability.scores", "psi", pds="cycle-blind")
def riskier_applicants(lender: OrdinaryLender) -> None:
    """Out of time, applicants are riskier by 0.6 standard deviations of the score"""
    shift = 0.6 * logit(lender.loans["pd"][lender.recorded]).std()
    lender.loans.loc[lender.late, "bureau_score"] += round(shift / lender.model["coefficients"]["bureau_score"])
    lender.rescore()


@caught_by("stability.features", "psi", "income")
def shifted_mean(lender: OrdinaryLender) -> None:
    """A feature's mean moves by half a standard deviation"""
    lender.loans["income"] = _real_income(lender) * np.exp(0.25 * lender.late)


@caught_by("stability.features", "psi", "bureau_score")
def wider_spread(lender: OrdinaryLender) -> None:
    """A feature's spread grows by 60%, and its mean stays"""
    score = lender.loans["bureau_score"]
    mean = score[lender.recorded].mean()
    lender.loans["bureau_score"] = score.mask(lender.late, mean + 1.6 * (score - mean))
    lender.rescore()


@caught_by("stability.features", "psi", "income")
def more_gaps(lender: OrdinaryLender) -> None:
    """A feature's gaps grow from 15% to 35%"""
    lender.loans["income"] = _real_income(lender).mask(some(lender, 0.2 / 0.85, lender.late))


@caught_by("stability.features", "psi", "channel")
def new_category(lender: OrdinaryLender) -> None:
    """A new category takes 5% of the out-of-time sample"""
    add_feature(lender, "channel", np.where(some(lender, 0.05, lender.late), "app", lender.loans["channel"]))


@caught_by("stability.over_time", "psi", "income")
def creeping_drift(lender: OrdinaryLender) -> None:
    """A feature creeps up by two standard deviations over four years"""
    lender.loans["income"] = _real_income(lender) * np.exp(day(lender) / day(lender).max())


@caught_by("data.representativeness", "psi", "channel")
def changed_mix(lender: OrdinaryLender) -> None:
    """Brokers' share of loans grows from 20% to 44%"""
    lender.loans.loc[some(lender, 0.3, lender.late), "channel"] = "broker"


@caught_by("discrimination.fall", "gini_fall")
def concept_drift(lender: OrdinaryLender) -> None:
    """Out of time, the features' effect on default halves"""
    weaken_ranking(lender, 0.5)


@caught_by("discrimination.fall", "gini_fall", runs=40)
def overfitting(lender: OrdinaryLender) -> None:
    """The model is LightGBM with its default settings, on about 7,000 loans"""
    lender.set_pds(lender.boosted_pds([*FACTORS, "income"], trees=100, leaves=31))
    lender.spec["models"]["model"] = {"pd": "pd"}


@caught_by("discrimination.gini", "gini")
def reversed_score(lender: OrdinaryLender) -> None:
    """A score's direction is declared the wrong way round"""
    lender.spec["models"]["model"] = {"score": "pd", "higher_is": "safer"}
    del lender.spec["rule"]


@caught_by("calibration.fit", "pd_level")
def pd_too_low(lender: OrdinaryLender) -> None:
    """The true odds of default are 1.6 times the model's"""
    set_level(lender, odds=1.6)


@caught_by("calibration.fit", "pd_level")
def pd_too_high(lender: OrdinaryLender) -> None:
    """The model's odds of default are 1.6 times the true ones"""
    set_level(lender, odds=1 / 1.6)


@caught_by("calibration.fit", "pd_slope")
def slope_too_steep(lender: OrdinaryLender) -> None:
    """The log-odds are spread twice too wide, with the right mean PD"""
    _stretch_log_odds(lender, 2)


@caught_by("calibration.fit", "pd_slope")
def slope_too_flat(lender: OrdinaryLender) -> None:
    """The log-odds have half their true spread, with the right mean PD"""
    _stretch_log_odds(lender, 0.5)


@caught_by("calibration.grades", "pd_understated", "D")
def one_grade_understated(lender: OrdinaryLender) -> None:
    """One grade has 2.5 times the odds of default that its PDs say"""
    scale = lender.model["master_scale"]
    true_odds_times(lender, 2.5, lender.loans["pd"].between(scale["C"], scale["D"]))


@caught_by("factors.regression", "wrong_sign", "utilisation")
def reversed_sign(lender: OrdinaryLender) -> None:
    """One factor's true effect is the reverse of its declared one"""
    effect = lender.model["coefficients"]["utilisation"] * (lender.loans["utilisation"] - 0.5)
    lender.draw_outcomes(odds_times(lender.loans["true_pd"], np.exp(-2 * effect)))
    lender.withhold_coefficients()


@caught_by("explainability.directions", "direction", "debt_ratio")
def reversed_coefficient(lender: OrdinaryLender) -> None:
    """The supplied model has a minus for a plus"""
    lender.model["coefficients"]["debt_ratio"] *= -1
    del lender.model["pd"]


@caught_by("factors.regression", "vif", "second_bureau")
def collinearity(lender: OrdinaryLender) -> None:
    """Two factors have a correlation of 0.9"""
    score = lender.loans["bureau_score"]
    add_feature(lender, "second_bureau", lender.random.normal(score, 0.484 * score[lender.loans["booked"]].std()))
    lender.model["raw_factors"]["second_bureau"] = "safer"
    lender.withhold_coefficients()


@caught_by("factors.regression", "p_value", "income")
def useless_factor(lender: OrdinaryLender) -> None:
    """A factor is pure noise"""
    _with_useless_factor(lender)


@caught_by("factors.information", "iv", "income", runs=30, defaults=2000)
def useless_factor_in_a_large_book(lender: OrdinaryLender) -> None:
    """The same, in a book six times as large"""
    _with_useless_factor(lender)


@caught_by("segments.columns", "group_gini_shortfall", "broker")
def segment_not_ranked(lender: OrdinaryLender) -> None:
    """The model does not rank in a segment with 20% of the loans"""
    lender.draw_outcomes(lender.loans["true_pd"].mask(lender.loans["channel"] == "broker", true_rate(lender)))


@caught_by("segments.columns", "group_gap", "broker")
def segment_riskier(lender: OrdinaryLender) -> None:
    """That segment has 3 times the odds of default that its PDs say"""
    true_odds_times(lender, 3, lender.loans["channel"] == "broker")


@caught_by("segments.slices", "slice_gap", "income")
def hidden_pocket(lender: OrdinaryLender) -> None:
    """The 15% with no stated income, which no segment names, have 4 times the odds"""
    true_odds_times(lender, 4, lender.loans["income"].isna())


@caught_by("implementation.reconciliation", "score_mismatch")
def scoring_bug(lender: OrdinaryLender) -> None:
    """Production caps a factor that the model does not, on about 1% of loans"""
    beyond = np.maximum(lender.loans["enquiries"] - 4, 0)
    lender.loans["pd"] = odds_times(lender.loans["pd"], np.exp(-lender.model["coefficients"]["enquiries"] * beyond))


@caught_by("comparison.profit", "profit_difference", rule="expected_profit")
def gini_up_money_down(lender: OrdinaryLender) -> None:
    """A challenger has the higher Gini, but its odds are 3 times too high, so it declines good loans"""
    sound = lender.loans["pd"]
    lender.loans["pd_challenger"] = odds_times(sound, 3)
    lender.set_pds(odds_times(sound, lender.random.lognormal(0, 0.4, len(sound))))
    lender.spec["models"] = {"model": {"pd": "pd"}, "challenger": {"pd": "pd_challenger"}}


@caught_by("economics.rules", "rule_shortfall", declines=NOT_BY_CHAMPION)
def rule_too_tight(lender: OrdinaryLender) -> None:
    """The rule approves only 40%, which gives up about half the profit"""
    lender.spec["rule"] = {"kind": "approval_rate", "rate": 0.4}


@caught_by("fairness.proxies", "proxy", "height")
def proxy_for_sex(lender: OrdinaryLender) -> None:
    """A feature differs between the sexes by 1.5 standard deviations"""
    add_feature(lender, "height", lender.random.normal(1.5 * (lender.loans["sex"] == "male")))
    lender.spec["models"]["model"] = {"pd": "pd"}
