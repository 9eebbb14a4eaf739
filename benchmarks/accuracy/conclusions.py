"""Situations in which more is asked than one finding: a gravity, a place on the front page, or silence."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri
from sklearn.metrics import roc_auc_score

import validator
from benchmarks.accuracy.judges import (
    INCONCLUSIVE,
    NO_RED,
    all_of,
    front_page,
    holds_that,
    labels,
    names,
    no_finding,
    on_front_page,
    prose,
    states,
    worst_is,
)
from benchmarks.accuracy.ordinary import FACTORS, OrdinaryLender
from benchmarks.accuracy.planting import (
    NOT_BY_CHAMPION,
    add_feature,
    append,
    day,
    leak,
    outcome_as_challenger,
    some,
    weaken_ranking,
    with_mean,
)
from benchmarks.accuracy.situation import Judgement, Situation, planted
from validator.language import Language
from validator.results import Finding, Results

REPORTED: list[Situation] = []
"""The situations in which the dossier should report something."""
QUIET: list[Situation] = []
"""The situations in which it should raise nothing."""

_LARGE_BOOK = {"applicants": 230_000, "years": 2, "declines": NOT_BY_CHAMPION, "sound": False}
"""The setting that leaves 97,000 loans under review."""
_SMALL_BOOK = {"applicants": 40_000, "default_rate": 0.02, "declines": NOT_BY_CHAMPION}
"""The setting of the low-default lender whose book is then thinned."""


def _keep_outcomes(lender: OrdinaryLender, expected: float, defaults: int) -> None:
    """Thins the book until its PDs expect so many defaults under review, and lets exactly `defaults` happen."""
    lender.loans = lender.loans[some(lender, expected / lender.loans["pd"][lender.reviewed].sum())].copy()
    risk = lender.loans["true_pd"][lender.reviewed]
    lender.loans.loc[risk.index, "defaulted"] = 0.0
    lender.loans.loc[lender.random.choice(risk.index, defaults, replace=False, p=risk / risk.sum()), "defaulted"] = 1.0


def _level_every_month(lender: OrdinaryLender, defaults_over_pds: float) -> None:
    """Moves the PDs so that no month departs from this level: a worse latest month would rightly be graver."""
    loans, pds = lender.loans, lender.loans["pd"].to_numpy(copy=True)
    for rows in loans.groupby("state").indices.values():
        month = loans.iloc[rows]
        pds[rows] = with_mean(pds[rows], month["booked"], month["true_pd"][month["booked"]].mean() / defaults_over_pds)
    lender.set_pds(pds)


def _add_grades(lender: OrdinaryLender) -> pd.Series:
    """Records each loan's grade in a column of its own."""
    scale = lender.model["master_scale"]
    lender.loans["grade"] = pd.cut(lender.loans["pd"], [0, *scale.values()], labels=list(scale))
    lender.model["grade"] = "grade"
    return lender.loans["grade"]


def _as_snapshots(lender: OrdinaryLender) -> None:
    """Dates every row at the end of its year."""
    lender.loans["issued"] += pd.offsets.YearEnd(0)


def _with_dominant_feature(lender: OrdinaryLender) -> None:
    """Refits the champion with a feature whose own Gini is 0.75."""
    lender.loans["last_payment"] = -leak(lender, 1.63)
    lender.refit_champion([*FACTORS, "last_payment"])


def _with_failing_top_grade(lender: OrdinaryLender) -> None:
    """Adds a grade, Prime, of 3,000 loans under review with a PD of 0.03% and 15 defaults."""
    safest = lender.loans[lender.reviewed].nsmallest(1000, "pd").iloc[np.arange(3000) % 1000]
    append(lender, safest.assign(pd=0.0003, defaulted=1.0 * (lender.random.permutation(3000) < 15)), new_ids=True)
    lender.model["master_scale"] = {"Prime": 0.0004} | lender.model["master_scale"]
    lender.withhold_coefficients()


@planted(
    REPORTED,
    holds_that(lambda results: results.models[1].level == "severe", "not severe"),
    "data,discrimination",
    30,
)
def score_is_the_outcome(lender: OrdinaryLender) -> None:
    """A challenger's PD is 0.97 for defaults and 0.005 for the rest: severe"""
    outcome_as_challenger(lender)


@planted(
    REPORTED,
    all_of(
        holds_that(lambda results: not results.sign_off.verdict.startswith("promote"), "promoted"),
        holds_that(lambda results: results.models[1].chapters["comparison"] != "green", "gain is green"),
        holds_that(lambda results: "days_overdue" in prose(results.sign_off.blocks), "not on the sign-off"),
    ),
    None,
    20,
    declines=NOT_BY_CHAMPION,
)
def both_models_read_a_leak(lender: OrdinaryLender) -> None:
    """Both models read a leak: no gain is established, and the sign-off names the leak"""
    lender.loans["days_overdue"] = leak(lender, 2.5)
    lender.loans["cash_flow"] = lender.glimpse(0.9)
    lender.refit_champion([*FACTORS, "days_overdue"])
    lender.fit_challenger([*FACTORS, "days_overdue", "cash_flow"])


@planted(REPORTED, on_front_page("CODE_GENDER"), "data,fairness", 20)
def undeclared_attribute(lender: OrdinaryLender) -> None:
    """A model reads `CODE_GENDER`, and no attribute is declared: on the front page"""
    lender.loans["CODE_GENDER"] = 1.0 * (lender.loans.pop("sex") == "male")
    lender.refit_champion([*FACTORS, "CODE_GENDER"])
    del lender.spec["fairness"]


@planted(REPORTED, worst_is("red", "Prime"), "calibration.grades", 30)
def failing_top_grade(lender: OrdinaryLender) -> None:
    """A grade of 3,000 loans with a PD of 0.03% has 15 defaults: red"""
    _with_failing_top_grade(lender)


@planted(REPORTED, worst_is("red", "Prime"), "calibration.grades", 30, pds="long run")
def failing_top_grade_for_capital(lender: OrdinaryLender) -> None:
    """The same, for capital: red"""
    _with_failing_top_grade(lender)


@planted(REPORTED, worst_is("red"), "calibration", 40, **_SMALL_BOOK)
def small_book_many_defaults(lender: OrdinaryLender) -> None:
    """A small book has 15 defaults against 2.6 expected: red"""
    _keep_outcomes(lender, 2.6, 15)


@planted(
    QUIET,
    all_of(no_finding(), holds_that(lambda results: results.models[0].chapters["calibration"] != "green", "green")),
    "calibration",
    40,
    **_SMALL_BOOK,
)
def small_book_few_defaults(lender: OrdinaryLender) -> None:
    """A small book has 2 or 3 defaults against 2.6 expected: no finding in calibration, and no green"""
    _keep_outcomes(lender, 2.6, lender.random.integers(2, 4))


@planted(REPORTED, worst_is("red"), "calibration", 20, **_LARGE_BOOK)
def pds_far_too_low(lender: OrdinaryLender) -> None:
    """97,000 loans truly default at 1.4 times their PDs, month after month: red"""
    _level_every_month(lender, 1.4)


@planted(REPORTED, worst_is("amber"), "calibration", 20, **_LARGE_BOOK)
def pds_a_little_low(lender: OrdinaryLender) -> None:
    """At 1.18 times: amber"""
    _level_every_month(lender, 1.18)


@planted(REPORTED, worst_is("amber"), "calibration", 20, **_LARGE_BOOK)
def prudent_pds(lender: OrdinaryLender) -> None:
    """At 0.7 times: amber"""
    _level_every_month(lender, 0.7)


@planted(QUIET, all_of(no_finding(), states("margin_of_prudence")), "calibration", 20, **_LARGE_BOOK)
def prudent_pds_for_capital(lender: OrdinaryLender) -> None:
    """97,000 loans default at 0.7 times their PDs, for capital: no finding, and the margin is stated"""
    _level_every_month(lender, 0.7)
    lender.spec["use"] = "capital"


@planted(
    QUIET,
    NO_RED,
    "calibration",
    60,
    state=tuple(ndtri((np.arange(20) + 0.5) / 20)),
    applicants=20_000,
    pds="long run",
    correlation=0.12,
)
def long_run_pds_through_the_cycle(_: OrdinaryLender) -> None:
    """Long-run PDs for capital, in 20 evenly spaced states of the cycle: no red in calibration"""


def _defaulted_are_left_out(results: Results, lender: OrdinaryLender) -> Judgement:
    """The Gini is that of the loans not yet in default, and a metric counts the others."""
    loans = lender.loans[lender.reviewed]
    living = loans[loans["pd"] < 1]
    gini = next(found.value for found in results.metrics if found.key == ("gini", "model", "oot", None))
    is_left_out = abs(gini - (2 * roc_auc_score(living["defaulted"], living["pd"]) - 1)) < 1e-6
    counts = {len(loans) - len(living), (lender.loans["pd"] == 1).sum()}
    is_counted = any(
        found.value in counts and "default" in found.metric + (found.item or "") for found in results.metrics
    )
    return Judgement(
        is_left_out and is_counted, ("in the Gini",) * (not is_left_out) + ("not counted",) * (not is_counted)
    )


@planted(REPORTED, _defaulted_are_left_out, "data,discrimination.gini", 20)
def already_in_default(lender: OrdinaryLender) -> None:
    """3% of loans are in default already, with a PD of 1: left out of the Gini, and counted"""
    lender.loans.loc[some(lender, 0.03, lender.loans["booked"]), ["pd", "defaulted"]] = 1.0
    lender.withhold_coefficients()


def _names_grade_c(results: Results, _: OrdinaryLender) -> Judgement:
    """A finding names grade C, on some other ground than its default rate."""
    found = [finding for finding in results.findings if names(finding, "C") and finding.limit != "pd_understated"]
    return Judgement(bool(found), labels(found))


@planted(REPORTED, _names_grade_c, "data,calibration,discrimination,implementation", 20)
def pd_of_another_grade(lender: OrdinaryLender) -> None:
    """90 loans of one grade carry another grade's PD: a finding names the grade"""
    loans, grade = lender.loans, _add_grades(lender)
    loans["pd"] = loans.groupby(grade, observed=True)["pd"].transform("mean")
    slipped = lender.random.choice(loans.index[lender.reviewed & (grade == "C")], 90, replace=False)
    loans.loc[slipped, "pd"] = loans["pd"][grade == "A"].iloc[0]
    lender.withhold_coefficients()


def _same_for_its_logarithm(results: Results, lender: OrdinaryLender) -> Judgement:
    """Each calibration check is rated as it is for the logarithm of the score."""
    lender.loans["points"] = np.log(lender.loans["points"])
    pairs = zip(results.checks, lender.validate("calibration").checks, strict=True)
    differing = tuple(f"`{check.id}` differs" for check, other in pairs if check.rating != other.rating)
    return Judgement(not differing, differing)


@planted(QUIET, _same_for_its_logarithm, "calibration", 20, declines=NOT_BY_CHAMPION)
def score_on_another_scale(lender: OrdinaryLender) -> None:
    """A score is 1,000 times the PD, with a central tendency: rated as its logarithm is"""
    lender.loans["points"] = 1000 * lender.loans["pd"]
    mean = lender.loans["true_pd"][lender.recorded].mean()
    lender.spec["models"]["model"] = {"score": "points", "higher_is": "riskier", "central_tendency": mean}


def _jump_comes_first(results: Results, _: OrdinaryLender) -> Judgement:
    """A red finding in stability is on the last month, and so is the summary's first paragraph."""
    reds = [found for found in results.findings if found.rating == "red" and found.check.startswith("stability.")]
    is_first = "2022-12" in front_page(results).splitlines()[1]
    return Judgement(bool(reds) and is_first, labels(reds) + ("not first",) * (not is_first))


@planted(REPORTED, _jump_comes_first, None, 20, years=2, applicants=20_000)
def jump_in_the_last_month(lender: OrdinaryLender) -> None:
    """In the last of 24 months the mean PD jumps to 2.25 times what it was: red, and first on the summary"""
    loans = lender.loans
    last = (loans["issued"] >= "2022-12-01").to_numpy()
    among = last & lender.recorded
    shift = logit(with_mean(loans["pd"], among, 2.25 * loans["pd"][among].mean())) - logit(loans["pd"])
    loans["bureau_score"] += (last * shift / lender.model["coefficients"]["bureau_score"]).round()
    lender.rescore()


@planted(REPORTED, worst_is("red", "2028"), "discrimination", 40, years=8)
def last_snapshot_collapses(lender: OrdinaryLender) -> None:
    """Eight yearly snapshots and no samples; the last has lost over half its Gini: red, on that year"""
    weaken_ranking(lender, 0.4)
    _as_snapshots(lender)
    del lender.spec["data"]["sample"]


@planted(REPORTED, all_of(worst_is("amber", "log_turnover"), NO_RED), "stability", 30, inflation=0.3, pds="cycle-blind")
def input_follows_prices(_: OrdinaryLender) -> None:
    """An input follows inflation of 30%, and ranking and calibration hold: amber, and no red in stability"""


@planted(
    QUIET,
    all_of(no_finding(lambda finding: "gini" in finding.limit), on_front_page("cut-off")),
    "discrimination",
    60,
    declines="none",
    pds="cycle-blind",
)
def truncated_by_own_cut_off(lender: OrdinaryLender) -> None:
    """Only the last year is cut to the champion's best 60%: no finding on its Gini, and the summary says why"""
    lender.spec["rule"] = {"kind": "approval_rate", "rate": 0.6}
    lender.decide()


@planted(
    REPORTED,
    all_of(worst_is("amber", "last_payment"), on_front_page("last_payment")),
    "data.leakage",
    40,
    declines=NOT_BY_CHAMPION,
)
def dominant_feature(lender: OrdinaryLender) -> None:
    """One feature has a Gini of 0.75, and the next about 0.35: amber, on the front page"""
    _with_dominant_feature(lender)


@planted(QUIET, no_finding(), "data.leakage", 20, declines=NOT_BY_CHAMPION)
def dominant_feature_confirmed(lender: OrdinaryLender) -> None:
    """A feature has a Gini of 0.75, and the spec confirms that it is known at the decision: no leak"""
    _with_dominant_feature(lender)
    lender.spec["data"]["known_at_decision"] = ["last_payment"]


class _BuiltLender(OrdinaryLender):
    """A lender that lets `validator build` choose a scorecard's factors from all of its columns."""

    def validate(self, only: str | None = None) -> Results:
        """The dossier on the built scorecard."""
        columns = [*FACTORS, "housing", "defaulted", "sample"]
        recipe = {"data": {"target": "defaulted", "sample": "sample"}, "models": {"model": {"kind": "scorecard"}}}
        with TemporaryDirectory() as folder:
            spec = validator.build(recipe, self.file[columns], jobs=1).write(Path(folder, "build"))
            return validator.validate(spec, only=only, jobs=1).results


REPORTED.append(
    Situation(
        "built_from_unconfirmed_columns",
        "`build` chose from all the columns, whose timing nobody confirmed: the summary says so, with no clean bill",
        lambda seed: _BuiltLender.draw_sound(seed, declines="booked only"),
        all_of(
            on_front_page("known_at_decision"),
            holds_that(
                lambda results: results.models[0].level != "none" or results.models[0].incomplete, "a clean bill"
            ),
        ),
        runs=10,
    )
)


@planted(
    REPORTED,
    all_of(
        holds_that(
            lambda results: any(found.check == "data.maturity" for found in results.findings), "maturity passes"
        ),
        no_finding(lambda finding: finding.check.startswith("calibration.")),
    ),
    "data.maturity,calibration",
    30,
    years=2,
    applicants=20_000,
    declines="booked only",
)
def most_loans_are_open(lender: OrdinaryLender) -> None:
    """71% of loans are open, and the closed ones ended early: a finding on maturity, and none on calibration"""
    loans, rows = lender.loans, len(lender.loans)
    repaid = np.minimum(loans["term_months"], lender.random.exponential(75, rows))
    ended = np.where(loans["defaulted"], np.minimum(loans["term_months"], lender.random.uniform(2, 15, rows)), repaid)
    loans["defaulted"] = loans["defaulted"].where(ended < 1 + (day(lender).max() - day(lender)) / 30.4)


@planted(QUIET, no_finding(lambda finding: finding.check in ("data.overlap", "data.duplicates")), "data", 20)
def panel_of_obligors(lender: OrdinaryLender) -> None:
    """A panel whose `id` is the obligor, once for each date: no finding on shared or repeated ids"""
    _as_snapshots(lender)
    loans = lender.loans
    loans["loan_id"] = loans.groupby("issued").cumcount()
    loans["sample"] = np.where(lender.late, "oot", np.where(loans["loan_id"] % 10 < 3, "test", "train"))


@planted(QUIET, INCONCLUSIVE, None, 10)
def two_rows(lender: OrdinaryLender) -> None:
    """A file of two rows: incomplete, with no red"""
    lender.loans = lender.loans[lender.reviewed].groupby("defaulted").head(1)
    del lender.spec["data"]["sample"]


@planted(QUIET, INCONCLUSIVE, None, 20)
def one_row_out_of_time(lender: OrdinaryLender) -> None:
    """One row out of time: incomplete, with no red"""
    lender.loans = pd.concat([lender.loans[~lender.late], lender.loans[lender.reviewed].head(1)])


def _names_the_weight(finding: Finding) -> bool:
    """Whether the finding is about the weights."""
    return "sampling_weight" in " ".join(map(Language().text, [finding.title, *finding.observations]))


@planted(
    REPORTED,
    all_of(
        holds_that(lambda results: any(map(_names_the_weight, results.findings)), "weight not named"),
        no_finding(lambda finding: finding.rating == "red" and not _names_the_weight(finding)),
    ),
    None,
    20,
)
def one_huge_weight(lender: OrdinaryLender) -> None:
    """One loan under review has a weight of 1e12: a finding names the column, and nothing else is red"""
    lender.loans["sampling_weight"] = 1.0
    lender.loans.loc[lender.random.choice(lender.loans.index[lender.reviewed]), "sampling_weight"] = 1e12
    lender.spec["data"]["weight"] = "sampling_weight"


@planted(QUIET, no_finding(lambda finding: names(finding, "bureau_status")), "data", 10)
def only_special_values(lender: OrdinaryLender) -> None:
    """A feature's three values are all declared special: no finding on it"""
    add_feature(lender, "bureau_status", lender.random.choice([-9, -8, -7], len(lender.loans)))
    lender.spec["data"]["special_values"]["bureau_status"] = [-9, -8, -7]


@planted(QUIET, no_finding(), "stability.migration", 20)
def one_notch_moves(lender: OrdinaryLender) -> None:
    """Most grades have moved, by one notch each: no finding on migration"""
    grade = _add_grades(lender).cat
    moves = lender.random.choice([-1, 0, 1], len(lender.loans), p=[0.45, 0.35, 0.2])
    earlier = np.clip(grade.codes + moves, 0, len(grade.categories) - 1)
    lender.loans["last_grade"] = pd.Categorical.from_codes(earlier, grade.categories)
    lender.model["previous_grade"] = "last_grade"
