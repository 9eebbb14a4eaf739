"""Whether the printed interval of a challenger's gain holds the truth, on the ordinary lender."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

import validator
from benchmarks.accuracy.cash_flows import default_curve, expected_cash_flows
from benchmarks.accuracy.ordinary import FACTORS, OrdinaryLender
from validator.results import Measure, Results

LEAST_HELD, MOST_WRONG_SIGN = 0.93, 0.03
"""The targets: the share of intervals that hold the truth, and that of those which exclude zero on its wrong side."""
_PRICE_GRID = [[0.02, 0.08], [0.04, 0.10], [0.07, 0.13], [0.11, 0.17], [1, 0.21]]
"""The interest rate up to each PD, whichever model is live."""
_HUMP = (1, 1.4, 1, 0.6)
"""The hazard in each year on book of a book whose defaults peak in the second."""
_DECIDING = ("estimated_profit_difference", "profit_difference")


@dataclass(frozen=True)
class Case:
    """One way in which real lending differs from a tidy back-test."""

    description: str
    declines: str = "booked only"
    live_share: float = 0
    """The share of the last year's applicants that the challenger decides."""
    hazard_by_year: tuple[float, ...] | None = None
    """If given, the target is default in 12 months, loans run for 48, and this is their hazard."""
    states_curve: bool = False
    prices: Literal["flat", "by risk"] = "flat"
    amount_sigma: float = 1
    unseen_weight: float = 0
    """How far the champion's declines also drew on the risk that no score holds, in log-odds for each deviation."""
    records_decisions: bool = False
    """Whether the champion's rule is those real decisions, which a challenger on a score alone would then replace."""
    runs: int = 200


CASES = {
    "declines_champion": Case("A back-test, with declines by the champion", "champion"),
    "declines_older": Case("A back-test, with declines by an older policy", "older policy"),
    "live": Case("A live test: 10% of 30,000 applicants go to the challenger", "champion", live_share=0.1),
    "horizon": Case("A 12-month target on 48-month loans, at a constant hazard", hazard_by_year=(1,)),
    "horizon_curve": Case(
        "The same, where defaults peak in the second year and the curve is stated",
        hazard_by_year=_HUMP,
        states_curve=True,
    ),
    "horizon_no_curve": Case("The same, with no curve stated", hazard_by_year=_HUMP),
    "prices": Case("Risk-based prices, by one grid on each model's own PD", prices="by risk"),
    "skewed": Case("Lognormal amounts with a sigma of 2", amount_sigma=2),
    "all_back_test": Case(
        "Declines by the champion, a 12-month target, risk-based prices and a sigma of 1.5",
        "champion",
        0,
        (1,),
        prices="by risk",
        amount_sigma=1.5,
    ),
    "all_live": Case("The same in a live test", "champion", 0.1, (1,), prices="by risk", amount_sigma=1.5),
}
"""The cases that have a target, by name."""
FALSE_ASSUMPTION = [
    Case(rule, "champion", unseen_weight=weight, records_decisions=rule == "Its recorded decisions", runs=100)
    for rule, weights in (("Its cut-off", (0.5, 1.0)), ("Its recorded decisions", (0.2, 0.5, 1.0)))
    for weight in weights
]
"""Back-tests whose declines also drew on what no score holds, so that reject inference's assumption is false."""


class Run(NamedTuple):
    """The true gain, and what one dossier said of it."""

    truth: float
    champions_profit: float
    gain: Measure
    verdict: str
    asks_for_live_test: bool

    @property
    def holds_truth(self) -> bool:
        """Whether the printed interval holds the true gain. One with no value does not."""
        return (
            self.gain.low is not None and self.gain.high is not None and self.gain.low <= self.truth <= self.gain.high
        )

    @property
    def has_wrong_sign(self) -> bool:
        """Whether the printed interval excludes zero on the side on which the truth does not lie."""
        return ((self.gain.low or 0) > 0 >= self.truth) or ((self.gain.high or 0) < 0 <= self.truth)


def draw(case: Case, seed: int, insights: tuple[float, float] | None = None) -> OrdinaryLender:
    """A lender of this case. Each model has its own view of the unseen risk, so either may be the better."""
    rules = (
        ("cutoff", "approval_rate")
        if case.hazard_by_year or case.prices != "flat"
        else ("cutoff", "approval_rate", "expected_profit")
    )
    lender = OrdinaryLender.draw(
        (seed, 17),
        applicants=85_000 if case.live_share else 30_000,
        declines=case.declines,
        rule=rules[seed % len(rules)],
    )
    loans, economics, random = lender.loans, lender.spec["economics"], lender.random
    loans["amount"] = np.maximum(
        random.lognormal(9.1 - case.amount_sigma**2 / 2, case.amount_sigma, len(loans)) * loans["prices"], 100
    ).round(-1)
    old, new = insights or (random.uniform(0, 0.5), random.uniform(0, 0.7))
    loans["card_flow"] = lender.glimpse(old)
    lender.refit_champion([*FACTORS, "card_flow"])
    lender.add_challenger(new)
    if case.hazard_by_year:
        loans["term_months"], lender.spec["data"]["horizon"] = 48, 12
        if case.states_curve:
            earlier = loans["true_pd"][~lender.late & loans["booked"]].to_numpy()
            economics["default_curve"] = default_curve(earlier, case.hazard_by_year)
    if case.prices == "by risk":
        economics["interest_rate"] = _PRICE_GRID
    if case.unseen_weight:
        judged = logit(loans["pd"]) + case.unseen_weight * loans["unseen"]
        passes = judged <= np.quantile(judged[lender.late], lender.approves("pd", lender.late)[lender.late].mean())
        loans["booked"] = np.where(lender.late, passes, loans["booked"])
    if case.records_decisions:
        loans["decision"], lender.model["rule"] = loans["booked"], {"kind": "column", "column": "decision"}
    if case.live_share:
        is_tested = lender.late & (random.random(len(loans)) < case.live_share)
        loans["arm"] = np.where(lender.late, np.where(is_tested, "challenger", "model"), None)
        loans["booked"] = np.where(
            is_tested,
            lender.approves("pd_challenger", lender.late),
            np.where(lender.late, lender.approves("pd", lender.late), loans["booked"]),
        )
        lender.spec["data"] |= {
            "arm": "arm",
            "arm_shares": {"model": 1 - case.live_share, "challenger": case.live_share},
        }
    return lender


def true_profits(case: Case, lender: OrdinaryLender, column: str) -> np.ndarray:
    """What each of the file's last-year applicants would truly earn, on average, under these PDs."""
    among, economics = lender.late & lender.recorded, lender.spec["economics"]
    loans, rate = lender.loans[among], economics["interest_rate"]
    if case.prices == "by risk":
        rate = pd.cut(loans[column], [0, *(step for step, _ in rate)], labels=[price for _, price in rate]).to_numpy(
            float
        )
    amount, term, true_pd = (loans[name].to_numpy() for name in ("amount", "term_months", "true_pd"))
    if case.hazard_by_year:
        profit = expected_cash_flows(amount, term, rate, true_pd, economics, hazard_by_year=case.hazard_by_year)
    else:
        profit = amount * ((1 - true_pd) * (rate - economics["funding_rate"]) * term / 24 - true_pd * economics["lgd"])
    is_recorded = case.records_decisions and column == "pd"
    return profit * (loans["decision"].to_numpy() if is_recorded else lender.approves(column, among)[among])


def printed_gains(results: Results) -> dict[str, Measure]:
    """Each difference in profit that has a value, by its metric."""
    return {
        gain.metric: gain for gain in results.metrics if gain.check == "comparison.profit" and gain.value is not None
    }


def run(case: Case, seed: int, metric: str | None = None) -> Run:
    """Validate one lender. Every check is run only where promotions are counted, and the gain allows one."""
    lender = draw(case, seed)
    gains = printed_gains(results := lender.validate("comparison.profit"))
    if case.unseen_weight and any(gain.rating == "green" for gain in gains.values()):
        results = lender.validate()
    gain = next((gains[name] for name in (metric, *_DECIDING) if name in gains), None) or Measure(
        metric="", value=None, unit="money"
    )
    old, new = (true_profits(case, lender, column).sum() for column in ("pd", "pd_challenger"))
    return Run(
        float(new - old),
        float(old),
        gain,
        results.sign_off.verdict,
        "limited live test" in results.sign_off.model_dump_json(),
    )


class Looks(NamedTuple):
    """Whether any of twelve monthly looks at a live test showed a gain that is not there."""

    by_validator: bool
    by_ordinary_interval: bool


def look_every_month(seed: int) -> Looks:
    """Look at a live test after each month. The challenger's true gain is zero, or a little under."""
    case = replace(CASES["live"], live_share=0.3)
    for attempt in range(1000):
        lender = draw(case, 1000 * seed + attempt, insights=(0.5, 0.5))
        old, new = (true_profits(case, lender, column).sum() for column in ("pd", "pd_challenger"))
        if -0.01 * abs(old) < new - old <= 0:
            break
    gain, loss = (payoff[lender.late] for payoff in lender.payoffs())
    file = lender.file[lender.late]
    earned = pd.Series(np.nan_to_num(gain - file["defaulted"] * (gain + loss)), file.index)
    month, established, ordinary = file["issued"].dt.month, False, False
    for look in range(1, 13):
        results = validator.validate(lender.spec, file[month <= look], only="comparison.profit", jobs=1).results
        established |= any(gain.rating == "green" for gain in printed_gains(results).values())
        arms = earned[month <= look].groupby(file["arm"]).agg(["mean", "sem"])
        ordinary |= arms["mean"]["challenger"] - arms["mean"]["model"] > 1.96 * np.hypot(*arms["sem"])
    return Looks(established, bool(ordinary))
