"""Faults to plant in a sound lender, each with the finding that should report it.

Each docstring is the fault's description in the published table.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.accuracy.lender import DAYS, FIRST_DAY, SLOPES, Lender, odds_times

ROWS, DEFAULT_RATE = 10_000, 0.10


@dataclass(frozen=True)
class Defect:
    plant: Callable[[Lender], None]
    check: str
    limit: str
    item: str
    """What the finding must name, where the fault lies in one feature, segment or grade."""
    rows: int

    @property
    def name(self) -> str:
        return self.plant.__name__

    def rating(self, lender: Lender) -> str | None:
        """Amber or red, if the right check reports it."""
        found = (
            finding.rating
            for finding in lender.validate(self.check).findings
            if finding.limit == self.limit and self.item in " ".join(finding.items)
        )
        return next(found, None)


DEFECTS: list[Defect] = []


def caught_by(check: str, limit: str, item: str = "", rows: int = ROWS) -> Callable[[Callable[[Lender], None]], None]:
    return lambda plant: DEFECTS.append(Defect(plant, check, limit, item, rows))


def _add_feature(lender: Lender, name: str, values: object) -> None:
    lender.loans[name] = values
    lender.spec["data"]["features"].append(name)


def _some(lender: Lender, share: float, among: object = True) -> np.ndarray:
    return np.asarray(among) & (lender.random.random(len(lender.loans)) < share)


def _copied_to_test(lender: Lender, share: float) -> pd.DataFrame:
    """Training rows, as many as this share of the test sample."""
    loans = lender.loans
    copies = loans[loans["sample"] == "train"].head(round(share * (loans["sample"] == "test").sum()))
    return copies.assign(sample="test")


def _day(lender: Lender) -> np.ndarray:
    return (lender.loans["issued"] - FIRST_DAY).dt.days.to_numpy()


def _true_odds_times(lender: Lender, factor: float, where: object) -> None:
    lender.draw_outcomes(odds_times(lender.loans["pd"], np.where(where, factor, 1)))


def _with_useless_factor(lender: Lender) -> None:
    factors = lender.spec["data"]["features"] = ["bureau_score", "income"]
    lender.spec["models"]["model"] = {"pd": "pd", "factors": factors}
    del lender.spec["data"]["special_values"], lender.spec["explain"]


def _stretch_log_odds(lender: Lender, factor: float) -> None:
    """The mean PD stays right."""
    true_pd = lender.loans["pd"]
    stretched = expit(factor * logit(true_pd))
    for _ in range(20):
        stretched = odds_times(stretched, true_pd.mean() / stretched.mean())
    lender.loans["pd"] = stretched


@caught_by("data.leakage", "leakage", "days_overdue")
def leaking_number(lender: Lender) -> None:
    """A feature is measured after the outcome (its own Gini is 0.92)"""
    _add_feature(lender, "days_overdue", lender.random.normal(2.5 * lender.loans["defaulted"]))


@caught_by("data.leakage", "certain_defaults", "recoveries")
def leaking_recoveries(lender: Lender) -> None:
    """Recoveries are above zero for 40% of defaults, and for no good loan"""
    recovered = _some(lender, 0.4, lender.loans["defaulted"] == 1)
    _add_feature(lender, "recoveries", recovered * lender.random.lognormal(6, 1, len(recovered)))


@caught_by("data.leakage", "leakage", "debt_ratio")
def leaking_gaps(lender: Lender) -> None:
    """A feature is wiped for 90% of defaults and 2% of good loans"""
    wiped = _some(lender, 0.9, lender.loans["defaulted"] == 1) | _some(lender, 0.02)
    lender.loans.loc[wiped, "debt_ratio"] = np.nan
    del lender.model["intercept"], lender.model["coefficients"]


@caught_by("data.timing", "late_information")
def late_information(lender: Lender) -> None:
    """3% of bureau reports are dated after the decision"""
    lender.loans["pulled"] = lender.loans["issued"] + pd.to_timedelta(np.where(_some(lender, 0.03), 90, -2), "D")
    lender.spec["data"]["information_dates"] = ["pulled"]


@caught_by("data.overlap", "shared_ids")
def shared_loans(lender: Lender) -> None:
    """1% of the test sample is in the training sample too"""
    lender.loans = pd.concat([lender.loans, _copied_to_test(lender, 0.01)])


@caught_by("data.overlap", "identical_rows")
def copies_under_new_ids(lender: Lender) -> None:
    """5% of the test sample are training rows under new ids"""
    lender.loans = pd.concat([lender.loans, _copied_to_test(lender, 0.05)])
    lender.loans["loan_id"] = np.arange(len(lender.loans))


@caught_by("data.overlap", "shared_borrowers")
def shared_borrowers(lender: Lender) -> None:
    """5% of borrowers have two loans, and the split ignores them"""
    lender.loans["customer"] = lender.loans["loan_id"] % round(len(lender.loans) / 1.05)
    lender.spec["data"]["borrower"] = "customer"


@caught_by("data.overlap", "oot_too_early")
def out_of_time_in_name_only(lender: Lender) -> None:
    """A fifth of the out-of-time sample dates from the development years"""
    lender.loans.loc[_some(lender, 0.2, lender.late), "issued"] -= pd.Timedelta(days=500)


@caught_by("data.split", "default_rate_gap")
def biased_split(lender: Lender) -> None:
    """Half the test sample's defaults are moved to training"""
    loans = lender.loans
    loans.loc[_some(lender, 0.5, (loans["sample"] == "test") & (loans["defaulted"] == 1)), "sample"] = "train"


@caught_by("data.duplicates", "repeated_ids")
def repeated_rows(lender: Lender) -> None:
    """A join has doubled 1% of the rows"""
    lender.loans = pd.concat([lender.loans, lender.loans[_some(lender, 0.01)]])


@caught_by("data.quality", "undeclared_code", "income")
def undeclared_code(lender: Lender) -> None:
    """3% of incomes are the undeclared code 9,999,999"""
    lender.loans.loc[_some(lender, 0.03), "income"] = 9_999_999


@caught_by("data.quality", "gap_change", "income")
def feed_switched_on(lender: Lender) -> None:
    """A feature is empty for the first six months"""
    lender.loans.loc[_day(lender) < 181, "income"] = np.nan


@caught_by("data.maturity", "cohort_fall")
def immature_cohorts(lender: Lender) -> None:
    """Defaults come evenly over 12 months, and the data is cut on the last day of lending"""
    seen = lender.random.uniform(0, 365, len(lender.loans)) < DAYS - _day(lender)
    lender.loans["defaulted"] *= seen


@caught_by("stability.scores", "psi")
def riskier_applicants(lender: Lender) -> None:
    """Out of time, applicants are riskier by 0.6 standard deviations of the score"""
    lender.loans.loc[lender.late, "bureau_score"] -= 55
    lender.rescore()


@caught_by("stability.features", "psi", "income")
def shifted_mean(lender: Lender) -> None:
    """A feature's mean moves by half a standard deviation"""
    lender.loans.loc[lender.late, "income"] *= np.exp(0.25)


@caught_by("stability.features", "psi", "bureau_score")
def wider_spread(lender: Lender) -> None:
    """A feature's spread grows by 60%, and its mean stays"""
    score = lender.loans["bureau_score"]
    lender.loans["bureau_score"] = score.mask(lender.late, 650 + 1.6 * (score - 650))
    lender.rescore()


@caught_by("stability.features", "psi", "income")
def more_gaps(lender: Lender) -> None:
    """A feature's gaps grow from 15% to 35%"""
    lender.loans.loc[_some(lender, 0.2 / 0.85, lender.late), "income"] = np.nan


@caught_by("stability.features", "psi", "channel")
def new_category(lender: Lender) -> None:
    """A new category takes 5% of the out-of-time sample"""
    _add_feature(lender, "channel", np.where(_some(lender, 0.05, lender.late), "app", lender.loans["channel"]))


@caught_by("stability.over_time", "psi", "income")
def creeping_drift(lender: Lender) -> None:
    """A feature creeps up by two standard deviations over three years"""
    lender.loans["income"] *= np.exp(_day(lender) / DAYS)


@caught_by("data.representativeness", "psi", "channel")
def changed_mix(lender: Lender) -> None:
    """Brokers' share of loans grows from 20% to 44%"""
    lender.loans.loc[_some(lender, 0.3, lender.late), "channel"] = "broker"


@caught_by("discrimination.fall", "gini_fall")
def concept_drift(lender: Lender) -> None:
    """Out of time, the features' effect on default halves"""
    log_odds = logit(lender.loans["pd"])
    lender.draw_outcomes(expit(np.where(lender.late, (log_odds + logit(DEFAULT_RATE)) / 2, log_odds)))


@caught_by("discrimination.fall", "gini_fall")
def overfitting(lender: Lender) -> None:
    """The model is LightGBM with its default settings, on 4,700 loans"""
    from lightgbm import LGBMClassifier

    inputs, train = lender.loans[[*SLOPES, "income"]], lender.loans["sample"] == "train"
    trees = LGBMClassifier(n_jobs=1, verbose=-1).fit(inputs[train], lender.loans["defaulted"][train])
    lender.loans["pd"] = trees.predict_proba(inputs)[:, 1]
    lender.spec["models"]["model"] = {"pd": "pd"}


@caught_by("discrimination.gini", "gini")
def reversed_score(lender: Lender) -> None:
    """A score's direction is declared the wrong way round"""
    lender.spec["models"]["model"] = {"score": "pd", "higher_is": "safer"}
    del lender.spec["rule"]


@caught_by("calibration.fit", "pd_level")
def pd_too_low(lender: Lender) -> None:
    """The true odds of default are 1.6 times the model's"""
    lender.loans["pd"] = odds_times(lender.loans["pd"], 1 / 1.6)


@caught_by("calibration.fit", "pd_level")
def pd_too_high(lender: Lender) -> None:
    """The model's odds of default are 1.6 times the true ones"""
    lender.loans["pd"] = odds_times(lender.loans["pd"], 1.6)


@caught_by("calibration.fit", "pd_slope")
def slope_too_steep(lender: Lender) -> None:
    """The log-odds are spread twice too wide, with the right mean PD"""
    _stretch_log_odds(lender, 2)


@caught_by("calibration.fit", "pd_slope")
def slope_too_flat(lender: Lender) -> None:
    """The log-odds have half their true spread, with the right mean PD"""
    _stretch_log_odds(lender, 0.5)


@caught_by("calibration.grades", "pd_understated", "D")
def one_grade_understated(lender: Lender) -> None:
    """One grade has 2.5 times the odds of default that its PDs say"""
    scale = lender.model["master_scale"]
    _true_odds_times(lender, 2.5, lender.loans["pd"].between(scale["C"], scale["D"]))


@caught_by("factors.regression", "wrong_sign", "utilisation")
def reversed_sign(lender: Lender) -> None:
    """One factor's true effect is the reverse of its declared one"""
    lender.draw_outcomes(odds_times(lender.loans["pd"], np.exp(-3 * (lender.loans["utilisation"] - 0.5))))
    del lender.model["intercept"], lender.model["coefficients"]


@caught_by("explainability.directions", "direction", "debt_ratio")
def reversed_coefficient(lender: Lender) -> None:
    """The supplied model has a minus for a plus"""
    lender.model["coefficients"]["debt_ratio"] *= -1
    del lender.model["pd"]


@caught_by("factors.regression", "vif", "second_bureau")
def collinearity(lender: Lender) -> None:
    """Two factors have a correlation of 0.9"""
    _add_feature(lender, "second_bureau", lender.random.normal(lender.loans["bureau_score"], 26.6))
    lender.model["raw_factors"]["second_bureau"] = "safer"
    del lender.model["intercept"], lender.model["coefficients"]


@caught_by("factors.regression", "p_value", "income")
def useless_factor(lender: Lender) -> None:
    """A factor is pure noise"""
    _with_useless_factor(lender)


@caught_by("factors.information", "iv", "income", rows=60_000)
def useless_factor_in_a_large_book(lender: Lender) -> None:
    """The same, with 60,000 loans"""
    _with_useless_factor(lender)


@caught_by("segments.columns", "group_gini_shortfall", "broker")
def segment_not_ranked(lender: Lender) -> None:
    """The model does not rank in a segment with 20% of the loans"""
    lender.draw_outcomes(lender.loans["pd"].mask(lender.loans["channel"] == "broker", DEFAULT_RATE))


@caught_by("segments.columns", "group_gap", "broker")
def segment_riskier(lender: Lender) -> None:
    """That segment has 3 times the odds of default that its PDs say"""
    _true_odds_times(lender, 3, lender.loans["channel"] == "broker")


@caught_by("segments.slices", "slice_gap", "income")
def hidden_pocket(lender: Lender) -> None:
    """The 15% with no stated income, which no segment names, have 4 times the odds"""
    _true_odds_times(lender, 4, lender.loans["income"].isna())


@caught_by("implementation.reconciliation", "score_mismatch")
def scoring_bug(lender: Lender) -> None:
    """Production caps a factor that the model does not, on 1.4% of loans"""
    beyond = np.maximum(lender.loans["enquiries"] - 4, 0)
    lender.loans["pd"] = odds_times(lender.loans["pd"], np.exp(-SLOPES["enquiries"] * beyond))


@caught_by("comparison.profit", "profit_difference")
def gini_up_money_down(lender: Lender) -> None:
    """A challenger has the higher Gini, but its odds are 3 times too high, so it declines good loans"""
    true_pd = lender.loans["pd"]
    lender.loans["pd_challenger"] = odds_times(true_pd, 3)
    lender.loans["pd"] = odds_times(true_pd, lender.random.lognormal(0, 0.4, len(true_pd)))
    lender.spec["models"] = {"model": {"pd": "pd"}, "challenger": {"pd": "pd_challenger"}}


@caught_by("economics.rules", "rule_shortfall")
def rule_too_tight(lender: Lender) -> None:
    """The rule approves only 40%, which gives up nearly half the profit"""
    lender.spec["rule"] = {"kind": "approval_rate", "rate": 0.4}


@caught_by("fairness.proxies", "proxy", "height")
def proxy_for_sex(lender: Lender) -> None:
    """A feature differs between the sexes by 1.5 standard deviations"""
    _add_feature(lender, "height", lender.random.normal(1.5 * (lender.loans["sex"] == "male")))
    lender.spec["models"]["model"] = {"pd": "pd"}
