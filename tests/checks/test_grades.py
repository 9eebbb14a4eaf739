"""The checks on a rating system's grades."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from tests.support import counted, loans, odds_times, run
from validator.errors import InputError

GRADED = {"m": {"pd": "pd", "grade": "g"}}
SCALE = {"AAA": 0.03, "AA": 0.08, "A": 0.2, "B": 1}
SCORE_ONLY = {"m": {"score": "x1", "higher_is": "riskier"}}


def meliora():
    return counted(
        (351, 55, {"g": "A", "pd": 0.103429060869}),
        (439, 41, {"g": "B", "pd": 0.099523959921}),
        (104, 10, {"g": "C", "pd": 0.095719324421}),
    )


def graded(rows=6000, **keys):
    table = loans(rows, **keys)
    return table.assign(g=pd.cut(table.pd, [0, *SCALE.values()], labels=list(SCALE)).astype(str))


def with_keys(**keys):
    return {"m": GRADED["m"] | keys}


def test_the_meliora_figures_reach_the_results():
    found = run(meliora(), "calibration,stability.concentration", models=GRADED)
    assert found.value("jeffreys_p", item="A") == pytest.approx(0.01995857)
    assert found.value("binomial_p", item="C") == pytest.approx(0.66055279)
    assert found.value("hosmer_lemeshow_p") == pytest.approx(0.13025, abs=1e-5)
    assert found.value("herfindahl") == pytest.approx(0.1844988, abs=1e-7)
    assert not found.findings("calibration.grades")


def test_the_ecb_auc_test_on_the_asah_data_of_proc():
    counts = zip([37, 20, 3, 8, 4], [2, 12, 1, 8, 18], range(1, 6), strict=True)
    table = counted(*((goods, bads, {"g": grade, "pd": grade / 10}) for goods, bads, grade in counts))
    found = run(table, "discrimination.initial", models=with_keys(initial_auc=0.9))
    assert found.value("grade_auc") == pytest.approx(0.823678861788618)
    assert found.value("initial_auc_s") == pytest.approx(1.9906677043)
    assert found.value("initial_auc_p") == pytest.approx(0.0232587158)


def test_a_fall_from_the_initial_auc_is_rated():
    for initial, rating in [(0.95, "red"), (0.75, "green")]:
        found = run(graded(), "discrimination.initial", models=with_keys(initial_auc=initial))
        assert found.check("discrimination.initial").rating == rating


def test_true_pds_raise_nothing():
    found = run(graded(20_000), "calibration,discrimination,stability.concentration", models=GRADED)
    assert not found.findings()
    assert {found.check(one).rating for one in ("calibration.grades", "discrimination.monotonic")} == {"green"}


def test_one_understated_grade_is_named():
    table = counted(
        (3960, 40, {"g": "A", "pd": 0.01}), (920, 80, {"g": "B", "pd": 0.03}), (800, 200, {"g": "C", "pd": 0.24})
    )
    finding = run(table, "calibration.grades", models=GRADED).finding()
    assert (finding.rating, finding.item) == ("red", "B")


def test_a_rejection_that_is_not_material_is_green():
    found = run(counted((89_300, 10_700, {"g": "A", "pd": 0.1})), "calibration.grades", models=GRADED)
    assert found.value("jeffreys_p", item="A") < 1e-9
    assert found.check("calibration.grades").rating == "green"


def test_copies_of_a_borrower_add_no_evidence():
    table = meliora().rename_axis("borrower").reset_index()
    found = run(pd.concat([table] * 4), "calibration.grades", models=GRADED)
    assert found.value("jeffreys_p", item="A") == pytest.approx(0.01995857)


def test_undersampled_goods_keep_the_evidence_of_their_defaults():
    table = counted((1000, 200, {"g": "A", "pd": 0.01}))
    found = run(table.assign(weight=np.where(table.y, 1, 9.8)), "calibration.grades", models=GRADED)
    assert found.value("pd_understated", item="A") == pytest.approx(1)
    assert found.finding().rating == "red"


def test_low_default_bounds_of_pluto_and_tasche_and_no_green():
    table = counted(
        (100, 0, {"g": "A", "pd": 0.001}), (398, 2, {"g": "B", "pd": 0.002}), (299, 1, {"g": "C", "pd": 0.003})
    )
    found = run(table, "calibration.grades", models=GRADED)
    assert [found.value("prudent_pd", item=grade) for grade in "ABC"] == pytest.approx(
        [0.0083, 0.0095, 0.0129], abs=5e-5
    )
    assert found.check("calibration.grades").rating == "inconclusive"


def test_immature_outcomes_are_never_green_and_advise_no_recalibration():
    cohorts = [
        (2000 - bads, bads, {"date": f"2024-{month:02}-15"})
        for month, bads in enumerate([400] * 4 + [320, 240, 160, 80], 1)
    ]
    found = run(
        counted(*cohorts, pd=0.2),
        "calibration.grades,segments.periods",
        stability={"frequency": "month"},
    )
    assert found.check("calibration.grades").rating == "inconclusive"
    assert not found.findings()
    for check in ("calibration.grades", "segments.periods"):
        assert "no recalibration" in found.text(check)


def test_a_master_scale_gives_the_grades_of_the_column():
    by_column, by_scale = (
        run(graded(), "calibration.grades", models=models).metrics("jeffreys_p")
        for models in (GRADED, {"m": {"pd": "pd", "master_scale": SCALE}})
    )
    assert [one.item for one in by_column] == [*SCALE, None]
    assert by_column == by_scale


def test_loans_without_a_grade_are_counted():
    table = graded(samples=None)
    table.loc[:24, "g"] = None
    assert "25 loans have no grade" in run(table, "calibration.grades", models=GRADED).text("calibration.grades")


def test_overconfident_pds_have_a_slope_of_a_half():
    table = loans(20_000)
    found = run(table.assign(pd=table.pd**2 / (table.pd**2 + (1 - table.pd) ** 2)), "calibration.fit")
    assert found.value("calibration_slope") == pytest.approx(0.5, abs=0.04)
    assert "too widely" in found.lead("calibration.fit")
    assert "spread of the PDs is wrong" in found.finding_text(limit="pd_slope")


@pytest.mark.parametrize(("factor", "limits"), [(1, []), (1.1, []), (1.6, ["pd_level"]), (1 / 1.6, ["pd_level"])])
def test_only_a_material_miss_in_level_is_a_finding(factor, limits):
    table = loans(20_000)
    found = run(table.assign(pd=odds_times(table.pd, factor)), "calibration.fit")
    assert found.value("calibration_intercept") == pytest.approx(-np.log(factor), abs=0.08)
    assert [one.limit for one in found.findings()] == limits


def test_several_years():
    table = counted(
        *((1000 - bads, bads, {"date": f"{year}-06-30"}) for year, bads in [(2020, 30), (2021, 40), (2022, 50)]),
        pd=0.02,
    )
    assert run(table, "calibration.years").value("several_years_p", item=None) == pytest.approx(
        stats.norm.sf(2 * np.sqrt(3))
    )
    assert "fewer than 3 years" in run(table[:2000], "calibration.years").reason("calibration.years")


def test_a_reversal_is_named_and_a_small_dip_is_not():
    def check(bads):
        table = counted(
            (1900, 100, {"g": "A", "pd": 0.05}),
            (1700, 300, {"g": "B", "pd": 0.1}),
            (2000 - bads, bads, {"g": "C", "pd": 0.2}),
        )
        return run(table, "discrimination.monotonic", models=GRADED)

    assert check(150).finding().item == "B → C"
    assert check(150).metric("grade_reversal", item="B → C").pair == ("B", "C")
    assert not check(290).findings()


def test_bands_of_a_score_run_from_safe_to_risky():
    table = loans(20_000).assign(points=lambda table: 600 - 100 * table.pd)
    found = run(table, "discrimination.monotonic", models={"m": {"score": "points", "higher_is": "safer"}})
    assert np.median([one.value for one in found.metrics("grade_reversal")]) < -0.1


def test_concentration_of_exposure_shows_where_numbers_are_even():
    table = counted(
        *(
            (200, 20, {"g": grade, "pd": 0.1, "amount": amount})
            for grade, amount in zip("ABCD", [1, 1, 1, 97], strict=True)
        )
    )
    found = run(table, "stability.concentration", models=GRADED)
    assert found.value("herfindahl", item="count") == pytest.approx(0, abs=1e-12)
    assert (found.finding().item, found.finding().rating) == ("exposure", "amber")


def test_migration_from_a_column():
    moves = {"AA": 700, "AB": 50, "AC": 250, "BA": 100, "BB": 800, "BC": 100, "CC": 500, "?C": 40}
    table = counted(*((rows, 0, {"was": move[0], "g": move[1], "pd": 0.1}) for move, rows in moves.items()))
    models = with_keys(previous_grade="was", grade_order=list("ABC"))
    found = run(table, "stability.migration", models=models)
    assert found.value("migration_stay") == pytest.approx(2000 / 2500)
    assert found.value("mwb_upper") == pytest.approx((50 + 500 + 100) / (600 + 100))
    assert found.finding().item == "A → C"
    assert (
        run(table[(table.was + table.g) != "AC"], "stability.migration", models=models)
        .check("stability.migration")
        .rating
        == "green"
    )


def test_migration_pairs_month_ends_a_lag_apart():
    dates = {"2023-02-28": "A", "2023-08-31": "C", "2024-02-29": "B"}
    table = pd.DataFrame(
        [
            {"borrower": who, "date": day, "g": grade, "pd": ord(grade) / 1000, "y": 0}
            for who in range(40)
            for day, grade in dates.items()
        ]
    )
    found = run(table, "stability.migration", models=with_keys(migration_lag=12))
    assert (found.value("migration_down"), found.value("mwb_upper")) == (1, 0.5)
    assert "No loan has both" in run(table, "stability.migration", models=with_keys(migration_lag=5)).reason(
        "stability.migration"
    )


def test_overrides_that_are_frequent_and_harmful():
    table = graded(samples=None).assign(first=lambda table: table.g)
    models = with_keys(grade_before_override="first", grade_order=list(SCALE))
    assert run(table, "discrimination.overrides", models=models).check("discrimination.overrides").rating == "green"
    table.loc[:1999, "g"] = "AA"
    found = run(table, "discrimination.overrides", models=models)
    before, after = (roc_auc_score(table.y, table[column].map(SCALE)) for column in ("first", "g"))
    assert found.value("override_rate") == pytest.approx((table.g != table["first"]).mean())
    assert found.value("override_effect") == pytest.approx(2 * (after - before))
    assert {one.limit for one in found.findings()} == {"override_rate", "override_effect"}


def test_a_module_is_measured_in_its_direction_on_the_loans_it_scores():
    table = loans(samples=None).assign(soft=lambda table: -table.x2.where(table.id % 4 > 0))
    found = run(
        table,
        "discrimination.modules",
        models={"m": {"pd": "pd", "sub_scores": {"qualitative": {"score": "soft", "higher_is": "safer"}}}},
    )
    scored = table.dropna()
    assert found.value("module_gini", item="qualitative") == pytest.approx(2 * roc_auc_score(scored.y, scored.x2) - 1)


@pytest.mark.parametrize(
    ("check", "key"),
    [
        ("calibration.grades", "central_tendency"),
        ("calibration.fit", "central_tendency"),
        ("discrimination.initial", "initial_auc"),
        ("discrimination.modules", "sub_scores"),
        ("discrimination.overrides", "grade_before_override"),
        ("stability.concentration", "grade"),
        ("stability.migration", "previous_grade"),
    ],
)
def test_each_check_declines_and_names_its_key(check, key):
    assert f"models.NAME.{key}" in run(loans(200, samples=None), check, models=SCORE_ONLY).reason(check)


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"master_scale": {"A": 0.2, "B": 0.1}}, "safest grade first"),
        ({"master_scale": {"A": 0.1, "B": 0.2}}, "reach a PD of 1"),
        ({"previous_grade": "g"}, "needs grade"),
        ({"grade": "g", "previous_grade": "g", "migration_lag": 12}, "not both"),
        ({"grade": "g", "grade_order": ["AAA", "AA", "A"]}, "lacks the grade 'B'"),
        ({"grade": "amount"}, "over the limit of 50"),
        ({"migration_lag": 12}, "data.date or data.period"),
    ],
)
def test_bad_grading_keys_are_refused(keys, complaint):
    with pytest.raises(InputError, match=complaint):
        run(graded(500), "calibration.grades,stability.migration", models={"m": {"pd": "pd"} | keys})
