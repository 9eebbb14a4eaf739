"""An ordinary lender: a credit cycle, declines with no outcome, inflation, and slightly wrong fitted models."""

from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.accuracy import cycle
from benchmarks.accuracy.fitting import boosted_log_odds, fit_logit, shift_to_mean
from benchmarks.accuracy.lender import FIRST_DAY, HOUSING, SLOPES, Lender, applications, full_spec, log_odds, odds_times

Seed = int | tuple[int, ...]
"""What NumPy starts a random stream from."""

DECLINES = ("booked only", "older policy", "champion")
"""How declines are recorded: left out; present, under an older policy; present, under the champion's own rule."""
FACTORS = [*SLOPES, "log_turnover"]
"""The numbers that the champion reads. It reads `housing` too."""
TRUTH = ["true_pd", "long_run_pd", "state", "prices", "unseen", "passes_older_policy", "overridden", "booked"]
"""The columns that only the simulation knows."""
GREEN_ZONE = (1 / 1.25, 1.15)
"""The defaults over PDs that the built-in policy tolerates."""

_GROWTH = 0.25
"""The yearly growth in applications, continuously compounded."""
_READING_ERROR = 0.25
"""The standard deviation of the error with which the lender reads the state of the economy."""
_UNSEEN = 0.9
"""The standard deviation of the part of the true log-odds that no champion sees."""
_APPROVED = 0.75
"""The share of applicants that the older policy approves. A rule by rate approves as many, or 90% of a booked file."""
_OVERRIDDEN = 0.03
"""The share of the champion's declines that underwriters approve all the same."""


@dataclass(frozen=True)
class Setting:
    """What kind of ordinary lender to draw."""

    applicants: int = 20_000
    years: int = 4
    """The last is out of time, and the others are split 70/30 into train and test."""
    default_rate: float = 0.10
    """Over all applicants and the whole cycle."""
    declines: str = "older policy"
    """One of `DECLINES`, or "none" for a lender that approves everyone in the development years."""
    rule: Literal["cutoff", "approval_rate", "expected_profit"] = "cutoff"
    pds: Literal["point in time", "long run", "cycle-blind"] = "point in time"
    """PDs follow a reading of the economy; or average the cycle, for capital; or keep the training years' level."""
    correlation: float = 0.06
    state: float | None = None
    """The economy in the last year, in standard deviations above normal. By default it is drawn."""
    inflation: float | None = None
    """Yearly. By default it is drawn, from 2% to 15%."""
    interactions: float = 1.0
    """Multiplies the parts of the true risk that a logit cannot follow."""


@dataclass
class OrdinaryLender(Lender):
    """`loans` holds every applicant, with their outcome and the truth. `file` holds what the lender records."""

    setting: Setting
    true_intercept: float = 0.0

    @classmethod
    def draw(cls, seed: Seed, defaults: int | None = None, **setting: Any) -> "OrdinaryLender":
        """A lender with a fitted champion, named "model". The other keywords are fields of `Setting`.

        Given `defaults`, the book is as large as it takes to expect that many under review, in the seed's economy.
        """
        chosen, random = Setting(**setting), np.random.default_rng(seed)
        if defaults:
            trial = cls.draw(seed, **setting)
            expected = trial.loans["true_pd"][trial.reviewed].sum()
            chosen = replace(chosen, applicants=round(chosen.applicants * defaults / expected))
        lender = cls(_applicants(chosen, random), _spec(chosen), random, chosen)
        lender.true_intercept = shift_to_mean(lender._true_risk(), chosen.default_rate)
        lender._draw_truth()
        lender.model.update(lender._fitted_logit(FACTORS))
        lender._score_and_decide()
        if chosen.pds == "long run":
            # Twice, as the level moves the champion's own decisions.
            for _ in range(2):
                lender._anchor_to_long_run()
        return lender

    @classmethod
    def draw_sound(cls, seed: Seed, **setting: Any) -> "OrdinaryLender":
        """The first lender from this seed whose champion is truly sound."""
        lenders = (cls.draw((attempt, *np.ravel(seed)), **setting) for attempt in count())
        return next(lender for lender in lenders if lender.is_sound)

    @property
    def file(self) -> pd.DataFrame:
        """The table that the validator is given: no truth, and no outcome for a declined applicant."""
        loans = self.loans[self.recorded]
        return loans.assign(defaulted=loans["defaulted"].where(loans["booked"])).drop(columns=TRUTH)

    @property
    def recorded(self) -> np.ndarray:
        """Which applicants are in the file."""
        return self.loans["booked"].to_numpy() | (self.setting.declines != "booked only")

    @property
    def reviewed(self) -> np.ndarray:
        """Which applicants are out of time and have an outcome."""
        return self.late & self.loans["booked"].to_numpy()

    @property
    def defaults_over_pds(self) -> float:
        """The true expected defaults over the champion's PDs, on the loans under review."""
        loans = self.loans[self.reviewed]
        return loans["true_pd"].sum() / loans["pd"].sum()

    @property
    def is_sound(self) -> bool:
        """Whether the champion's level is truly in the green zone. Long-run PDs are sound in any state."""
        return self.setting.pds == "long run" or GREEN_ZONE[0] <= self.defaults_over_pds <= GREEN_ZONE[1]

    def rescore(self) -> None:
        """After a change to the features: new truths, outcomes, PDs and decisions, with the champion as it was."""
        self._draw_truth()
        self._score_and_decide()

    def draw_outcomes(self, true_pd: Any) -> None:
        """Makes these the true PDs, and draws every applicant's outcome from them."""
        self.loans["true_pd"] = true_pd
        super().draw_outcomes(true_pd)

    def add_challenger(self, insight: float, boosted: bool = False) -> None:
        """Fits "challenger", which also reads `cash_flow`: the unseen risk, at a correlation of `insight`."""
        self.loans["cash_flow"] = self.glimpse(insight)
        self.fit_challenger([*FACTORS, "cash_flow"], boosted)

    def glimpse(self, insight: float) -> np.ndarray:
        """A new standard normal feature that has this correlation with the unseen risk."""
        return self.random.normal(insight * self.loans["unseen"], np.sqrt(1 - insight**2))

    def fit_challenger(self, factors: list[str], boosted: bool = False) -> None:
        """Fits "challenger" on these numbers and `housing`: a logit, or 150 trees of 15 leaves."""
        self.loans["pd_challenger"] = self.boosted_pds(factors, 150, 15) if boosted else self.logit_pds(factors)
        self.spec["models"]["challenger"] = {"pd": "pd_challenger", "features": [*factors, "housing"]}
        self.list_features(factors)

    def refit_champion(self, factors: list[str]) -> None:
        """Makes the champion a logit on these numbers and `housing`, of which the lender supplies only the PDs."""
        self.set_pds(self.logit_pds(factors))
        self.spec["models"]["model"] = {"pd": "pd", "features": [*factors, "housing"]}
        self.list_features(factors)

    def set_pds(self, pds: Any) -> None:
        """Gives the champion these PDs, which its coefficients no longer yield, and books loans accordingly."""
        self.loans["pd"] = pds
        self.withhold_coefficients()
        self.decide()

    def withhold_coefficients(self) -> None:
        """Leaves the champion's own logit out of the spec."""
        for key in ("intercept", "coefficients"):
            self.model.pop(key, None)

    def list_features(self, names: list[str]) -> None:
        """Adds these columns to the spec's features."""
        self.spec["data"]["features"] = list(dict.fromkeys([*self.spec["data"]["features"], *names]))

    def logit_pds(self, factors: list[str]) -> np.ndarray:
        """Every applicant's PD from a logit that is fitted on the training sample's booked loans."""
        return self._pds(self._fitted_logit(factors))

    def boosted_pds(self, factors: list[str], trees: int, leaves: int) -> np.ndarray:
        """Every applicant's PD from LightGBM, fitted likewise."""
        offset = self._outlook_slope * self.loans["outlook"].to_numpy()
        outcome = self.loans["defaulted"].to_numpy()
        return expit(offset + boosted_log_odds(self._inputs(factors), outcome, offset, self._training, trees, leaves))

    def payoffs(self) -> tuple[np.ndarray, np.ndarray]:
        """What each loan would earn if repaid, and lose if not."""
        economics, amount = self.spec["economics"], self.loans["amount"].to_numpy()
        margin = economics["interest_rate"] - economics["funding_rate"]
        return margin * amount * self.loans["term_months"].to_numpy() / 24, economics["lgd"] * amount

    def approves(self, column: str, among: np.ndarray) -> np.ndarray:
        """Which of these applicants the spec's rule approves on the PDs in this column."""
        pds, rule = self.loans[column].to_numpy(), self.spec["rule"]
        if rule["kind"] == "expected_profit":
            gain, loss = self.payoffs()
            return among & (pds < gain / (gain + loss))
        return among & (pds <= (rule["pd"] if rule["kind"] == "cutoff" else np.quantile(pds[among], rule["rate"])))

    def decide(self) -> None:
        """Books loans by the older policy, or out of time by the champion where it has been deployed."""
        loans, declines = self.loans, self.setting.declines
        booked = loans["passes_older_policy"].to_numpy()
        if declines in ("champion", "none"):
            booked = np.where(self.late, self.approves("pd", self.late) | loans["overridden"], booked)
        loans["booked"] = booked

    @property
    def _training(self) -> np.ndarray:
        """The loans that models are fitted on."""
        return ((self.loans["sample"] == "train") & self.loans["passes_older_policy"]).to_numpy()

    @property
    def _outlook_slope(self) -> float:
        """The overlay for the economy, which comes from a longer history than the training years."""
        return 0.0 if self.setting.pds == "cycle-blind" else cycle.log_odds_per_state(self.setting.correlation)

    def _true_risk(self) -> np.ndarray:
        """The true long-run log-odds, but for their intercept."""
        loans = self.loans
        maxed_out = 2.5 * np.maximum(loans["utilisation"] - 0.75, 0)
        stretched = 0.15 * ((loans["debt_ratio"] - 0.32) / 0.13) * ((650 - loans["bureau_score"]) / 55)
        real_turnover = loans["log_turnover"] - np.log(loans["prices"])
        beyond = self.setting.interactions * (maxed_out + stretched) - 0.25 * real_turnover + _UNSEEN * loans["unseen"]
        return 1.15 * log_odds(loans) + beyond.to_numpy()

    def _draw_truth(self) -> None:
        """Gives each applicant a long-run PD, the PD in their month's economy, and an outcome."""
        long_run = self.loans["long_run_pd"] = expit(self.true_intercept + self._true_risk())
        self.draw_outcomes(cycle.in_state(long_run, self.loans["state"].to_numpy(), self.setting.correlation))

    def _score_and_decide(self) -> None:
        """Scores every applicant with the champion, and books the loans."""
        self.loans["pd"] = self._pds(self.model)
        self.decide()

    def _anchor_to_long_run(self) -> None:
        """Moves the champion's mean PD on the loans under review to their true long-run default rate."""
        loans = self.loans[self.reviewed]
        self.model["intercept"] += shift_to_mean(logit(loans["pd"]), loans["long_run_pd"].mean())
        self._score_and_decide()

    def _inputs(self, factors: list[str]) -> np.ndarray:
        """These numbers, then a dummy for each kind of housing but the first."""
        dummies = [self.loans["housing"] == label for label in list(HOUSING)[1:]]
        return np.column_stack([self.loans[factors].to_numpy(float), *dummies])

    def _fitted_logit(self, factors: list[str]) -> dict[str, Any]:
        """The spec's `intercept` and `coefficients` for a logit on these numbers and `housing`."""
        loans, inputs = self.loans[self._training], self._inputs(factors)[self._training]
        offset = self._outlook_slope * loans["outlook"].to_numpy()
        intercept, *slopes = fit_logit(inputs, loans["defaulted"].to_numpy(), offset).tolist()
        housing = dict(zip(HOUSING, [0.0, *slopes[len(factors) :]], strict=True))
        coefficients = dict(zip(factors, slopes, strict=False)) | {"housing": housing}
        if self.setting.pds == "point in time":
            coefficients["outlook"] = self._outlook_slope
        return {"intercept": intercept, "coefficients": coefficients}

    def _pds(self, model: dict[str, Any]) -> np.ndarray:
        """Every applicant's PD from a logit that is written as in the spec."""
        return expit(model["intercept"] + log_odds(self.loans, model["coefficients"]))


def _applicants(setting: Setting, random: np.random.Generator) -> pd.DataFrame:
    """A growing stream of applicants, each with their month's economy and prices and the older policy's decision."""
    rows, months = setting.applicants, 12 * setting.years
    # The economy comes first, so that it does not depend on the size of the book.
    states = cycle.economy(months, random, setting.state)
    readings = states + _READING_ERROR * cycle.economy(months, random)
    inflation = random.uniform(0.02, 0.15) if setting.inflation is None else setting.inflation
    loans = applications(rows, random)
    years = np.log1p(random.random(rows) * np.expm1(_GROWTH * setting.years)) / _GROWTH
    month = (12 * years).astype(int)
    prices = (1 + inflation) ** years
    unseen = random.normal(size=rows)
    # Underwriters see a little of what no model does, so booked loans are safer than their features say.
    judgement = 0.3 * unseen + 0.95 * random.normal(size=rows)
    older_risk = (650 - loans["bureau_score"]) / 55 + 3 * loans["debt_ratio"] + 0.6 * judgement
    first_days = (FIRST_DAY.astype("datetime64[M]") + month).astype("datetime64[D]")
    sample = np.where(month >= months - 12, 2, random.random(rows) < 0.3)
    return loans.assign(
        issued=first_days + (12 * years % 1 * 28).astype(int),
        sample=pd.Categorical.from_codes(sample, ["train", "test", "oot"]),
        income=(loans["income"] * prices).round(),
        log_turnover=random.normal(8 + np.log(prices), 0.6).round(3),
        amount=np.maximum(random.lognormal(8.6, 1, rows) * prices, 100).round(-1),
        outlook=readings[month].round(2),
        state=states[month],
        prices=prices,
        unseen=unseen,
        passes_older_policy=(older_risk <= older_risk.quantile(_APPROVED)) | (setting.declines == "none"),
        overridden=random.random(rows) < 2 * _OVERRIDDEN * (judgement < 0),
    )


def _spec(setting: Setting) -> dict[str, Any]:
    """The spec with every chapter on, two small grades at the top of the scale, and the setting's rule."""
    spec = full_spec(setting.default_rate)
    model = spec["models"]["model"]
    top_grades = odds_times(setting.default_rate, np.array([1 / 24, 1 / 12])).tolist()
    model["master_scale"] = dict(zip(["AAA", "AA"], top_grades, strict=True)) | model["master_scale"]
    model["raw_factors"]["log_turnover"] = "safer"
    spec["data"]["features"].append("log_turnover")
    rate = 0.9 if setting.declines == "booked only" else _APPROVED
    limits = {"cutoff": {"pd": 1.5 * setting.default_rate}, "approval_rate": {"rate": rate}}
    spec["rule"] = {"kind": setting.rule} | limits.get(setting.rule, {})
    return spec | {"use": "capital" if setting.pds == "long run" else "decisions"}
