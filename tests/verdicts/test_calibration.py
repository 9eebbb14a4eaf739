"""Books whose true default rates are known, and what should be concluded about their PDs."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

from tests.support import TWO_MODELS, counted, loans, odds_times, run, words

GRADED = {"m": {"pd": "pd", "grade": "g"}}
SCALE = {"A": 0.004, "B": 0.01, "C": 0.025, "D": 0.06, "E": 0.12}
RATED = ",".join(f"calibration.{name}" for name in ("ece", "latest", "grades", "scale", "fit", "years"))
USES = [None, "decisions", "provisions", "capital"]
CYCLE = stats.norm.ppf((np.array([4, 7, 2, 9, 0, 5, 1, 8, 3, 6]) + 0.5) / 10)


def grade(name, rows, pd, rate, **columns):
    bads = round(rows * rate)
    return rows - bads, bads, {"g": name, "pd": pd, **columns}


def book(times=1.0, rows=4000, **columns):
    """Each grade defaults at exactly so many times its PD."""
    return counted(*(grade(name, rows, pd, times * pd, **columns) for name, pd in SCALE.items()))


def vasicek(pds, state, correlation=0.12):
    return stats.norm.cdf((stats.norm.ppf(pds) - np.sqrt(correlation) * state) / np.sqrt(1 - correlation))


def book_in_cycle(state, times=1.0, rows=4000):
    return counted(*(grade(name, rows, pd, times * vasicek(pd, state)) for name, pd in SCALE.items()))


def retail(times, rows=97_000, seed=0):
    random = np.random.default_rng(seed)
    pds = expit(random.normal(-3.2, 0.8, rows))
    return pd.DataFrame({"pd": pds, "y": (random.random(rows) < times * pds).astype(float)})


def by_year(tables, first=2015):
    return pd.concat([table.assign(date=f"{year}-06-30") for year, table in enumerate(tables, first)])


def judged(table, use=None, **spec):
    return run(table, RATED, **({"models": GRADED} if "g" in table else {}) | ({"use": use} if use else {}) | spec)


def worst(found):
    ratings = {finding.rating for finding in found.findings()}
    return "red" if "red" in ratings else "amber" if ratings else None


def main_finding(found):
    (finding,) = found.findings(part_of=None)
    return finding


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("models", [GRADED, {"m": {"pd": "pd"}}])
def test_a_top_grade_at_sixteen_times_its_pd_is_red_under_every_use(use, models):
    found = judged(pd.concat([counted(grade("AA", 3000, 0.0003, 0.005)), book()]), use, models=models)
    assert (main_finding(found).rating, main_finding(found).item) == ("red", "AA" if models is GRADED else "1")
    assert found.check("calibration.ece").rating == "amber"
    assert "understates the default rate in" in found.summary
    assert "match" not in found.summary
    assert "No grade" not in found.lead("calibration.grades")


@pytest.mark.parametrize(("defaults", "rating"), [(1, None), (2, "amber"), (4, "red")])
def test_a_default_or_two_in_a_tiny_top_grade_is_not_red(defaults, rating):
    assert worst(judged(pd.concat([counted((70 - defaults, defaults, {"g": "AA", "pd": 0.0003})), book()]))) == rating


def test_a_rejected_test_that_is_no_finding_is_still_spoken_of():
    found = judged(pd.concat([counted(grade("AA", 2000, 0.002, 0.004)), book()]))
    assert found.value("jeffreys_p", item="AA") < 0.05
    assert not found.findings()
    assert "rejects the PD of m in grade AA" in found.lead("calibration.grades")
    assert "No grade" not in found.lead("calibration.grades")


def test_a_small_book_with_six_times_its_expected_defaults_is_red():
    found = judged(counted((505, 15, {"pd": 0.005})))
    level, exact = found.metric("defaults_over_pd"), stats.binomtest(15, 520).proportion_ci()
    assert (level.value, level.low, level.high) == pytest.approx((15 / 2.6, exact.low / 0.005, exact.high / 0.005))
    assert found.check("calibration.ece").rating == main_finding(found).rating == "red"


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("defaults", [0, 2, 3])
def test_a_small_book_with_its_expected_defaults_is_inconclusive(defaults, use):
    found = judged(counted((520 - defaults, defaults, {"pd": 0.005})), use)
    assert not found.findings()
    assert found.check("calibration.ece").rating == "inconclusive"
    assert "cannot be told" in found.summary


@pytest.mark.parametrize(
    ("times", "rating"), [(1.4, "red"), (1.18, "amber"), (1.12, None), (0.85, None), (0.7, "amber"), (0.4, "red")]
)
def test_understating_is_graver_than_overstating(times, rating):
    found = judged(book(times, rows=19_400))
    assert worst(found) == rating
    assert found.check("calibration.ece").rating == (rating or "green")
    actions = " ".join(words(finding.action) for finding in found.findings())
    assert ("class weights" in actions) == (times < 0.5)
    assert ('use = "capital"' in actions) == (rating is not None)


def test_no_default_where_many_are_expected_is_questioned():
    found = judged(book(0), "provisions")
    assert found.check("calibration.ece").rating == "inconclusive"
    assert "No loan defaulted, though the PDs of m expect 876" in found.summary


def test_one_miscalibration_is_one_finding_in_plain_words():
    found = judged(book(1.4, rows=19_400))
    assert "defaults are 1.40 times the PDs" in words(main_finding(found).title)
    assert "Defaults are 1.40 times the PDs of m" in found.summary


@pytest.mark.parametrize(("times", "rating"), [(1.45, "red"), (1.2, "amber"), (1, None), (0.7, "amber")])
def test_the_level_of_continuous_pds_with_undersampled_goods(times, rating):
    table = retail(times)
    table = table[(table.y == 1) | (table.index % 5 == 0)]
    assert worst(judged(table.assign(weight=5 - 4 * table.y))) == rating


def test_copies_of_a_borrower_do_not_make_a_miss_in_level():
    table = counted((494, 6, {"pd": 0.008})).rename_axis("borrower").reset_index()
    assert not judged(pd.concat([table] * 24)).findings()


def test_a_banks_own_limit_on_the_ece_still_rates_a_miss_in_level(tmp_path):
    (tmp_path / "bank.toml").write_text("[limits.ece]\namber = 0.04\nred = 0.08\n")
    found = judged(book(0.85, rows=19_400), policy=str(tmp_path / "bank.toml"))
    assert found.finding("calibration.ece", limit="ece").rating == "red"


def test_a_wrong_shape_at_the_right_level_is_red():
    table = loans(20_000, samples=None)
    flat = expit(0.3 * logit(table.pd))
    found = judged(table.assign(pd=flat * table.y.mean() / flat.mean()))
    assert found.metric("defaults_over_pd").rating == "green"
    assert found.finding("calibration.ece", limit="ece").rating == "red"


def test_a_trivial_miss_in_the_safest_band_is_not_red():
    table = retail(1, rows=400_000)
    table.loc[table.pd < table.pd.quantile(0.1), "pd"] /= 2
    found = judged(table)
    assert found.value("pd_understated", item="1") == pytest.approx(1, abs=0.3)
    assert worst(found) == "amber"
    assert "no back-test of a rating scale" in found.text("calibration.grades")


@pytest.mark.parametrize("times", [0.7, 0.3])
def test_prudent_pds_for_capital_pass_with_their_margin(times):
    found = judged(book(times, rows=20_000), "capital")
    assert not found.findings()
    assert found.check("calibration.ece").rating == "green"
    assert found.value("margin_of_prudence") == pytest.approx(1 / times - 1)
    assert "margin of prudence" in found.summary


def test_long_run_pds_for_capital_are_amber_in_bad_years_and_red_beyond_them():
    states = stats.norm.ppf((np.arange(20) + 0.5) / 20)
    ratings = [worst(judged(book_in_cycle(state), "capital")) for state in states]
    assert ratings[:5] == ["amber"] * 5
    assert set(ratings[7:]) == {None}
    assert worst(judged(book_in_cycle(-2.6), "capital")) == "red"


def test_provisions_allow_for_no_cycle_and_fault_a_grade_that_is_too_high():
    assert worst(judged(book_in_cycle(-1.2), "provisions")) == "red"
    table = pd.concat([counted(grade("AA", 20_000, 0.003, 0.001)), book(rows=10_000)])
    assert judged(table, "provisions").finding(limit="pd_overstated").item == "AA"
    assert not judged(table, "decisions").findings()


def test_only_an_unstated_use_is_called_assumed():
    assert "No use is stated" in judged(book()).summary
    assert "states no use" in judged(book()).text("calibration.ece")
    assert "No use" not in judged(book(), "decisions").summary


@pytest.mark.parametrize(
    ("states", "times", "rating"),
    [
        (CYCLE, [1] * 10, "green"),
        (CYCLE, [2] * 10, "red"),
        ([-0.3] * 6, [1.4, 1.6, 1.3, 1.5, 1.7, 1.45], "red"),
        ([-0.3] * 3, [1.45, 1.55, 1.5], "amber"),
        ([-1.2, -0.9, 0], [1] * 3, "inconclusive"),
    ],
)
def test_for_capital_the_average_over_enough_years_must_not_exceed_the_pds(states, times, rating):
    years = [book_in_cycle(*year, rows=1000) for year in zip(states, times, strict=True)]
    assert judged(by_year(years), "capital").check("calibration.years").rating == rating


def test_months_of_one_bad_year_are_not_taken_for_years():
    table = pd.concat([book(1.5 + month / 100, rows=1000, t=month) for month in range(1, 13)])
    assert worst(judged(table, "capital", data={"period": "t"})) == "amber"


def test_a_miss_in_the_latest_year_is_not_averaged_away():
    found = judged(by_year([book(rows=2000)] * 7 + [book(1.7, rows=2000)]))
    assert found.metric("defaults_over_pd").rating == "green"
    assert (main_finding(found).check, main_finding(found).rating) == ("calibration.latest", "red")
    assert "In the latest loans (2022), defaults are 1.70 times" in found.summary
    assert "match" not in found.summary


def test_the_early_defaults_of_a_latest_year_that_is_still_open_are_no_miss():
    latest = book(rows=2000)
    latest["y"] = latest.y.where((latest.y == 1) | (latest.index % 2 == 0))
    found = judged(by_year([book(rows=2000)] * 7 + [latest]))
    assert found.value("latest_defaults_over_pd") > 1.8
    assert not found.findings()


def test_a_miss_that_ended_years_ago_is_not_red():
    found = judged(by_year([book(times, rows=2000) for times in (1, 3, 3, 1, 1, 1, 1, 1)]))
    assert found.value("defaults_over_pd") == pytest.approx(1.5)
    assert worst(found) == "amber"
    assert "in the past" in found.summary


def test_the_latest_period_is_not_rated_twice_nor_on_training_loans():
    table = by_year([book(sample="train"), book(1.5, sample="oot")])
    assert "just those under review" in judged(table).reason("calibration.latest")
    assert judged(table.assign(sample="train")).check("calibration.latest").state == "not_run"


def test_pds_above_unripe_outcomes_are_no_finding_and_no_pass():
    table = loans(12_000).assign(t=np.arange(12_000) % 8)
    emerged = np.random.default_rng(1).random(12_000) < np.minimum(1, 1.8 - 0.2 * table.t)
    table = table.assign(y=table.y * emerged, sample=np.where(table.t < 5, "train", "oot"))
    found = judged(table, data={"period": "t"})
    assert not found.findings()
    assert found.check("calibration.ece").rating == "inconclusive"
    assert "no recalibration is advised" in found.text("calibration.ece")
    inflated = judged(table.assign(pd=odds_times(table.pd, 8)), data={"period": "t"})
    assert "class weights" in words(main_finding(inflated).action)


def test_calibration_is_not_rated_on_the_closed_loans_of_an_open_book():
    table = loans(12_000, samples=None)
    is_closed = np.random.default_rng(1).random(12_000) < np.where(table.y, 0.6, 0.22)
    found = judged(table.assign(y=table.y.where(is_closed)))
    assert found.value("defaults_over_pd") > 1.5
    assert not found.findings()
    assert found.check("calibration.ece").rating == "inconclusive"
    assert "not rated on the closed loans" in found.summary


def test_a_right_challenger_is_not_faulted_on_the_loans_that_the_champion_approved():
    table = loans(40_000)
    table["y"] = table.y.where((table["sample"] == "train") | (table.pd < 0.2))
    models = {"old": TWO_MODELS["new"], "new": TWO_MODELS["old"]}
    found = judged(table, models=models)
    assert found.value("pd_over_defaults", model="new") > 1.5
    assert not found.findings()
    assert "as right PDs would" in found.summary
    inflated = judged(table.assign(pd_weak=odds_times(table.pd_weak, 6)), models=models)
    assert inflated.finding(limit="pd_over_defaults").model == "new"


def test_a_rule_that_chose_the_training_loans_too_excuses_no_miss():
    table = loans(30_000)
    table["y"] = table.y.where(logit(table.pd) + table.noise < -1)
    assert not judged(table).findings()
    assert main_finding(judged(table.assign(pd=odds_times(table.pd, 1.6)))).limit == "pd_over_defaults"


def graded_by_pd(rows=6000):
    table = loans(rows, samples=None)
    return table.assign(g=pd.cut(table.pd, [0, 0.03, 0.08, 0.2, 1], labels=list("ABCD")).astype(str))


@pytest.mark.parametrize("other", "ACE")
def test_loans_that_carry_another_grades_pd_are_named_by_their_grade(other):
    table = book(rows=1000)
    table.loc[table.index[table.g == "B"][:90], "pd"] = SCALE[other]
    found = run(table, "calibration.scale", models=GRADED)
    assert found.finding().item == "B"
    assert f"90 of the 1,000 loans is that of grade {other}" in found.finding_text()
    assert "In grade B of m, some loans carry" in found.summary


@pytest.mark.parametrize("keys", [{}, {"master_scale": {"A": 0.03, "B": 0.08, "C": 0.2, "D": 1}}])
def test_continuous_pds_outside_their_grade_are_counted_unless_overridden(keys):
    table = graded_by_pd().assign(first=lambda table: table.g)
    assert not run(table, "calibration.scale", models={"m": GRADED["m"] | keys}).findings()
    table.loc[table.index[table.g == "C"][:90], "g"] = "B"
    found = run(table, "calibration.scale", models={"m": GRADED["m"] | keys})
    assert found.finding().item == "B"
    assert found.value("pd_off_grade", item="B") == pytest.approx(90, abs=5)
    overridden = {"m": GRADED["m"] | keys | {"grade_before_override": "first"}}
    assert not run(table, "calibration.scale", models=overridden).findings()


@pytest.mark.parametrize("blur", [0.05, 0.2, 0.5, 1.5])
def test_grades_from_another_source_are_not_held_to_the_pd(blur):
    table = graded_by_pd()
    table["pd"] = odds_times(table.pd, np.random.default_rng(1).lognormal(0, blur, len(table)))
    assert not run(table, "calibration.scale", models=GRADED).findings()


def test_a_recalibrated_scale_and_a_shared_floor_are_no_disagreement():
    table = by_year([book(rows=500)] * 5 + [book(rows=500).assign(pd=lambda table: 2.5 * table.pd)])
    assert not run(table, "calibration.scale", models=GRADED).findings()
    floored = book(rows=500).assign(pd=lambda table: table.pd.clip(lower=0.01))
    assert run(floored, "calibration.scale", models=GRADED).check("calibration.scale").rating == "green"


def test_the_grade_of_loans_in_default_is_no_part_of_the_scale():
    table = pd.concat([book(rows=500), counted((0, 40, {"g": "X", "pd": 1.0}))])
    keys = {"master_scale": {name: 1.5 * pd for name, pd in SCALE.items()} | {"X": 1}, "default_grades": ["X"]}
    found = run(table, "calibration.scale,stability.concentration", models={"m": GRADED["m"] | keys})
    assert found.value("herfindahl", item="count") == pytest.approx(0, abs=1e-12)
    assert found.check("calibration.scale").rating == "green"


def test_an_empty_column_of_grades_is_not_compared():
    found = run(book(rows=100).assign(g=None), "calibration.scale", models=GRADED)
    assert "not compared" in found.lead("calibration.scale")


def test_a_score_gets_the_same_pds_on_any_scale():
    table = loans(20_000)
    models = {"m": {"score": "s", "higher_is": "riskier", "central_tendency": table.pd.mean()}}
    scores = (1000 * table.pd, logit(table.pd), table.pd**3)
    first, *others = (run(table.assign(s=score), "calibration", models=models) for score in scores)
    assert not first.findings()
    for other in others:
        assert [m.value for m in other.results.metrics] == pytest.approx([m.value for m in first.results.metrics])


def book_with_large_loans(times, others=0.8, rows=3000):
    """A tenth of the loans hold half the money, and default at so many times their PDs."""
    return pd.concat([book(times, rows=rows // 3, amount=9000.0), book(others, rows=3 * rows, amount=1000.0)])


@pytest.mark.parametrize("use", USES)
def test_risk_that_is_understated_on_large_loans_is_red_though_the_number_of_defaults_is_right(use):
    found = judged(book_with_large_loans(3), use)
    assert found.metric("defaults_over_pd").rating == "green"
    assert found.value("exposure_over_pd") == pytest.approx((3 + 0.8) / 2, abs=0.001)
    assert (main_finding(found).limit, found.check("calibration.ece").rating) == ("exposure_over_pd", "red")
    assert "Weighted by amount, defaults are 1.90 times" in found.summary
    assert "match" not in found.summary
    assert "margin of prudence" not in found.summary


def test_equal_amounts_give_the_exact_poisson_interval():
    level = judged(counted((505, 15, {"pd": 0.005, "amount": 700.0}))).metric("exposure_over_pd")
    assert (level.low, level.high) == pytest.approx(stats.chi2.ppf([0.025, 0.975], [30, 32]) / 2 / 2.6)


@pytest.mark.parametrize("facilities", [1, 40])
def test_one_large_default_is_no_finding_and_no_match(facilities):
    giant = counted((0, facilities, {"g": "E", "pd": 0.12, "amount": 2e6 / facilities, "borrower": -1}))
    found = judged(pd.concat([book(amount=1000.0).assign(borrower=np.arange(20_000)), giant]))
    assert found.value("exposure_over_pd") > 2
    assert not found.findings()
    assert "by amount that is in doubt" in found.summary


@pytest.mark.parametrize(("use", "rating"), [("decisions", "red"), ("capital", "amber")])
def test_a_miss_on_loans_of_every_size_is_not_reported_again_by_amount(use, rating):
    found = judged(book_with_large_loans(1.6, 1.6), use)
    assert worst(found) == rating
    assert not found.findings(limit="exposure_over_pd")


def test_a_bad_year_that_strikes_large_safe_borrowers_hardest_is_no_fault_by_amount():
    table = book_in_cycle(-1.8, rows=40_000)
    found = judged(table.assign(amount=1 / table.pd**2), "capital")
    assert found.value("exposure_over_pd") > 1.2 * found.value("defaults_over_pd")
    assert not found.findings(limit="exposure_over_pd")


def test_large_loans_that_closed_early_in_an_open_book_are_no_finding():
    table = book_with_large_loans(1, 1).reset_index(drop=True)
    is_closed = np.random.default_rng(1).random(len(table)) < np.where(table.y * table.amount > 1000, 0.9, 0.25)
    found = judged(table.assign(y=table.y.where(is_closed)))
    assert found.value("exposure_over_pd") > 1.5
    assert not found.findings()


@pytest.mark.parametrize("reviewed", [1, 4])
def test_an_average_over_the_years_that_is_only_amber_is_still_told_and_acted_on(reviewed):
    times = [1.5, 1.8, 1.4, 3.6, 2, 1.2, 1.6, 0.5]
    table = by_year([book(t, rows=1000, sample="oot" if k >= 8 - reviewed else "train") for k, t in enumerate(times)])
    found = judged(table, "capital")
    assert worst(found) == "amber"
    assert found.summary.count("Over 8 years, defaults are 1.70 times the PDs") == 1
    assert "margin of prudence" not in found.summary
    assert words(main_finding(found).action).startswith("Raise the PDs")


def by_month(tables):
    return pd.concat([table.assign(date=f"{2022 + k // 12}-{k % 12 + 1:02}-15") for k, table in enumerate(tables)])


def actions(found):
    return {words(finding.action).split()[0] for finding in found.findings()}


@pytest.mark.parametrize(("bad_months", "rating"), [(8, "amber"), (18, "red")])
def test_a_miss_is_history_after_a_year_of_right_pds(bad_months, rating):
    found = judged(by_month([book(2.5 if month < bad_months else 1, rows=500) for month in range(24)]))
    assert worst(found) == rating
    assert ("in the past" in found.summary) == (actions(found) == {"Record"}) == (rating == "amber")


def test_a_steady_miss_near_the_limit_is_not_history():
    found = judged(by_year([book(times) for times in (1.19, 1.19, 1.19, 1.19, 1.14, 1.14)]))
    assert worst(found) == "amber"
    assert "in the past" not in found.summary


def test_grades_that_missed_only_while_the_ranking_was_broken_are_history():
    blind = counted(*(grade(name, 4000, pd, np.mean([*SCALE.values()])) for name, pd in SCALE.items()))
    found = judged(by_year([blind] * 4 + [book()] * 4))
    assert (worst(found), actions(found)) == ("amber", {"Record"})
    assert "in the past" in found.summary


@pytest.mark.parametrize("early", [1, 2.5])
@pytest.mark.parametrize("defaults", [(2, 2, 2, 2, 2, 2, 2, 1), (3, 3, 3, 3, 3, 0, 0, 0)])
def test_a_top_grade_with_too_few_recent_loans_to_clear_it_stays_red(defaults, early):
    top = [counted((375 - bads, bads, {"g": "AA", "pd": 0.0003})) for bads in defaults]
    found = judged(pd.concat([by_year(top), by_year([book(early, rows=1000)] * 3 + [book(rows=1000)] * 5)]))
    assert found.finding(limit="pd_understated").rating == "red"
    assert "understates the default rate in grade AA" in found.summary


def test_good_recent_years_do_not_excuse_pds_for_capital():
    found = judged(by_year([book(times, rows=1000) for times in (4, 4, 4, 4, 4, 1, 1, 1)]), "capital")
    assert worst(found) == "red"
    assert "Record" not in actions(found)


@pytest.mark.parametrize(("times", "rating"), [(1, None), (0.6, "red")])
def test_a_score_answers_for_its_central_tendency_but_not_for_the_shape_of_our_curve(times, rating):
    random = np.random.default_rng(0)
    pds = np.where(random.random(25_000) < 0.8, random.uniform(0.005, 0.03, 25_000), random.uniform(0.1, 0.4, 25_000))
    table = pd.DataFrame({"s": 1000 * pds, "y": (random.random(25_000) < pds).astype(float)})
    found = judged(table, models={"m": {"score": "s", "higher_is": "riskier", "central_tendency": times * pds.mean()}})
    assert worst(found) == rating
    assert not found.findings(limit="ece") + found.findings(limit="pd_slope")
    assert "own curve" in found.summary
    assert "Supply PDs" in found.summary


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(("rows", "rating"), [(1, None), (2, None), (9, None), (10, "red")])
def test_a_handful_of_loans_is_not_rated_though_all_defaulted(rows, rating, use):
    table = pd.concat([book(rows=200, sample="train"), counted(grade("B", rows, 0.01, 1, sample="oot"))])
    found = judged(table, use)
    assert worst(found) == rating
    assert found.check("calibration.ece").rating == (rating or "inconclusive")


def book_with_grade_b_at(times, state=None):
    rates = {name: pd if state is None else vasicek(pd, state) for name, pd in SCALE.items()}
    return counted(
        *(grade(name, 2000, SCALE[name], rate * (times if name == "B" else 1)) for name, rate in rates.items())
    )


@pytest.mark.parametrize("use", USES)
def test_a_grade_that_fails_in_the_latest_year_is_not_averaged_away(use):
    found = judged(by_year([book(0.9, rows=2000)] * 7 + [book_with_grade_b_at(3)]), use)
    finding = main_finding(found)
    assert (finding.check, finding.item, finding.rating) == ("calibration.latest", "B, 2022", "red")
    assert found.value("latest_pd_understated" + "_in_cycle" * (use == "capital")) == pytest.approx(2, abs=0.01)
    assert "(2022), m materially understates the default rate in grade B" in found.summary
    assert "match" not in found.summary


def test_a_latest_grade_must_reject_among_all_grades_and_spans():
    # On its own the test rejects, but not as one of five grades in two spans.
    assert 0.025 / 10 < stats.binom.sf(31, 2000, 0.01) < 0.025
    assert not judged(by_year([book(rows=2000)] * 7 + [book_with_grade_b_at(32 / 20)])).findings()


def test_a_latest_grade_is_not_red_for_a_miss_that_the_level_rates_amber():
    late = [grade(name, 12_000, pd, pd * (1.55 if name == "D" else 1.2)) for name, pd in SCALE.items()]
    found = judged(by_year([book(0.9, rows=8000)] * 4 + [counted(*late)]))
    assert found.value("latest_pd_understated", item="D, 2019") == pytest.approx(0.55, abs=0.001)
    assert worst(found) == "amber"


def test_a_bad_latest_year_faults_no_grade_for_capital():
    found = judged(by_year([book(0.7, rows=2000)] * 7 + [book_with_grade_b_at(1, state=-1.8)]), "capital")
    assert not found.findings(limit="pd_understated")


def test_a_grade_that_always_missed_is_not_found_again_in_the_latest_year():
    found = judged(by_year([book_with_grade_b_at(3)] * 4))
    assert found.finding(limit="pd_understated").check == "calibration.grades"


def by_sector(small, large):
    return pd.concat([book(small, rows=400, sector="estate"), book(large, rows=2400, sector="other")])


def segments_judged(years, use=None):
    return run(by_year(years), "segments.columns", data={"segments": ["sector"]}, **({"use": use} if use else {}))


@pytest.mark.parametrize("use", USES)
def test_a_segment_that_fails_in_the_latest_year_is_not_averaged_away(use):
    found = segments_judged([by_sector(0.9, 0.9)] * 7 + [by_sector(2.5, 0.75)], use)
    assert (found.finding().item, found.finding().rating) == ("sector=estate, 2022", "red")
    gap = found.metric("latest_segment_unexplained_gap")
    # The year as a whole defaults at (2.5 + 6 * 0.75) / 7 = 1 times its PDs.
    assert (gap.value, gap.period, gap.segment.value) == (pytest.approx(1.5, abs=0.01), "2022", "estate")
    assert "understates the risk for sector: estate in 2022" in found.summary
    assert "None of" not in found.lead("segments.columns")


def test_a_bad_latest_year_faults_no_segment_though_it_hits_the_safe_one_hardest():
    def sectors(table):
        return table.assign(sector=np.where(table.pd < 0.02, "safe", "risky"))

    assert not segments_judged([sectors(book())] * 7 + [sectors(book_in_cycle(-2))], "capital").findings()


def test_a_segment_that_always_missed_is_not_found_again_in_the_latest_year():
    assert segments_judged([by_sector(2.5, 0.75)] * 4).finding(rating="red").items[0] == "sector=estate"
    assert not segments_judged([by_sector(2.5, 0.75)] * 4).metrics("latest_segment_unexplained_gap")


def with_young_last_year(times, only=f"data.maturity,{RATED}"):
    return run(by_year([book(each) for each in (*times, 0.3)]), only, models=GRADED, use="provisions")


def test_an_immature_last_year_does_not_soften_a_miss_in_the_mature_ones():
    found = with_young_last_year([1.5] * 3)
    assert found.finding(limit="defaults_over_pd").rating == "red"
    assert found.value("mature_defaults_over_pd") == pytest.approx(1.5)
    pooled = found.metric("defaults_over_pd")
    assert (pooled.value, pooled.rating) == (pytest.approx((3 * 1.5 + 0.3) / 4, abs=0.001), None)
    assert "In the mature cohorts (2015 \N{EN DASH} 2017), defaults are 1.50 times" in found.summary
    assert "too high" not in found.summary


def test_right_pds_in_the_mature_years_do_not_pass_while_the_last_is_immature():
    found = with_young_last_year([1] * 3)
    assert [finding.limit for finding in found.findings()] == ["cohort_fall"]
    assert found.check("calibration.ece").rating == "inconclusive"


def test_a_miss_over_the_years_is_not_followed_by_a_sentence_that_nothing_can_be_told():
    years = [book(2.5, rows=1000, sample="train")] * 7 + [book(1.18, rows=500, sample="oot")]
    found = judged(by_year(years), "capital")
    assert found.metric("defaults_over_pd").rating == "inconclusive"
    assert "more than the cycle explains" in found.summary
    assert "rests on all the years" in found.summary
    assert "cannot be told" not in found.summary


@pytest.mark.parametrize(("defaults", "has_ended"), [((6, 6, 6, 6, 0, 1, 0, 0), True), ((3,) * 8, False)])
def test_a_grades_miss_that_has_ended_is_dated_but_still_counts_for_capital(defaults, has_ended):
    top = [counted((500 - bads, bads, {"g": "AA", "pd": 0.0003})) for bads in defaults]
    found = judged(pd.concat([by_year(top), by_year([book(rows=1000)] * 8)]), "capital")
    assert main_finding(found).rating == "red"
    dated = "arose within 2015 \N{EN DASH} 2018: the latest loans (2019 \N{EN DASH} 2022) do not show it"
    assert (dated in found.summary) == (dated in found.finding_text("calibration.grades")) == has_ended
    assert ("understates" in found.summary + found.lead("calibration.grades")) != has_ended
