import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint

from tests.builders.support import built, loans, recipe, removals
from validator import InputError
from validator.builders import build

CARD = {"kind": "scorecard"}


@pytest.fixture(scope="module")
def card():
    table = loans(6000)
    rng = np.random.default_rng(1)
    table = table.assign(
        empty=np.where(table.id % 50, np.nan, table.debt),
        same=1,
        batch=table.bad,
        twin=table.income + rng.normal(0, 0.3, len(table)),
        shifted=table.debt + 2 * (table["sample"] == "validation"),
    )
    return built(table, CARD | {"exclude": ["batch"]})


def factor(result, name):
    return next(one for one in result.records["m"].scorecard.factors if one.name == name)


def test_each_step_records_what_it_removed_and_why(card):
    assert removals(card.records["m"]) == {
        "empty": ("basic", "missing"),
        "same": ("basic", "constant"),
        "batch": ("basic", "technical"),
        "noise": ("power", "iv"),
        "shifted": ("stability", "psi"),
        "twin": ("stepwise", "correlation"),
    }
    assert set(card.models["m"].names) == {"income", "debt", "age", "housing"}


def test_the_final_logit_is_statsmodels_on_the_cards_own_woe(card):
    train, model = card.scored.query("sample == 'train'"), card.models["m"]
    woe = np.column_stack([one.look_up("woe", train[one.name]) for one in model.factors])
    expected = sm.Logit(train.bad.to_numpy(), sm.add_constant(woe)).fit(disp=0)
    assert [model.intercept, *(one.coefficient for one in model.factors)] == pytest.approx(expected.params, abs=1e-6)
    assert train.pd_m.to_numpy() == pytest.approx(expected.predict(), abs=1e-6)


def test_600_points_are_odds_of_50_and_20_more_double_them(card):
    odds = (1 - card.scored.pd_m) / card.scored.pd_m
    assert card.scored.score_m.to_numpy() == pytest.approx(600 + 20 * np.log2(odds / 50))


def test_the_records_gini_is_scikit_learns_on_every_sample(card):
    expected = {name: 2 * roc_auc_score(one.bad, one.pd_m) - 1 for name, one in card.scored.groupby("sample")}
    assert card.records["m"].gini == pytest.approx(expected)


def test_no_neighbouring_intervals_overlap_once_corrected(card):
    for sample in ("train", "validation"):
        rows = card.scored[card.scored["sample"] == sample]
        for name in ("income", "debt", "age"):
            bins = pd.cut(rows[name], [-np.inf, *factor(card, name).edges, np.inf], right=False)
            by_bin = rows.groupby(bins, observed=True).bad
            low, high = (np.asarray(one) for one in proportion_confint(by_bin.sum(), by_bin.size(), method="wilson"))
            assert (np.maximum(low[1:], low[:-1]) > np.minimum(high[1:], high[:-1])).all()


def test_a_factor_is_dropped_only_if_no_division_in_two_holds():
    """By statsmodels' Wilson intervals: 1 and 2 are the most alike, and together overlap 3; 1 is clear of 2 and 3."""
    cells = {1: (20, 2), 2: (100, 29), 3: (200, 79)}
    once = pd.DataFrame(
        [(x, int(row < bad)) for x, (size, bad) in cells.items() for row in range(size)], columns=["x", "bad"]
    )
    table = pd.concat([once.assign(sample=name) for name in ["validation", *["train"] * 20]])
    assert factor(built(table, CARD, {"id": None}), "x").edges == [2]


def test_the_costs_of_the_corrections_add_up_to_the_gini_lost(card):
    record = card.records["m"]
    before = record.scorecard.path[record.scorecard.kept_steps - 1]
    lost = sum(one.validation_cost for one in record.scorecard.changes)
    assert lost != 0
    assert before.validation_gini - lost == pytest.approx(record.gini["validation"])


def test_the_cut_falls_before_the_first_small_gain():
    record = built(loans(), CARD | {"stepwise": {"min_gini_gain": 0.06}}).records["m"]
    gains = [step.gain >= 0.06 for step in record.scorecard.path]
    assert record.scorecard.kept_steps == gains.index(False) == len(record.scorecard.factors)
    assert ("cut", "gain") in removals(record).values()


@pytest.mark.parametrize(
    ("filters", "reason"),
    [({"top_iv": 2}, "iv_rank"), ({"top_gini_share": 0.4}, "gini_rank")],
)
def test_the_best_features_are_kept_by_number_or_share(filters, reason):
    result = built(loans(), CARD | {"filters": filters})
    assert set(result.models["m"].names) == {"income", "debt"}
    assert removals(result.records["m"])["age"] == ("power", reason)


def test_a_feature_whose_source_starts_late_is_unstable_over_time():
    table = loans(6000).assign(month=lambda t: t.id // 1000)
    table.loc[table.month < 2, "debt"] = np.nan
    assert removals(built(table, CARD, {"period": "month"}).records["m"])["debt"] == ("stability", "psi")


def test_chance_shifts_in_small_periods_remove_nothing():
    record = built(loans(2000).assign(month=lambda t: t.id // 50), CARD, {"period": "month"}).records["m"]
    assert "stability" not in [step for step, _ in removals(record).values()]


def test_the_experts_edges_and_spellings_are_applied_and_logged():
    table = loans()
    table.loc[table.index[table.housing == "rent"][:6], "housing"] = "tenant"
    correction = {"bins": {"age": [30, 31, 45], "noise": [0]}, "spellings": {"housing": [["rent", "tenant"]]}}
    result = built(table, CARD | {"correction": correction})
    assert factor(result, "age").edges == [30, 31, 45]
    assert {"rent", "tenant"} in [set(group) for group in factor(result, "housing").groups]
    log = {(one.feature, one.action) for one in result.records["m"].scorecard.changes}
    assert {("age", "expert_bins"), ("housing", "spellings"), ("noise", "unused")} <= log


def test_special_values_and_gaps_keep_their_own_woe():
    """The feature with 90/10 and 60/40, gaps at 20/80 and a code at 80/20, worked by hand."""
    cells = [(1, 90, 10), (2, 60, 40), (None, 20, 80), (999, 80, 20)]
    rows = [(x, bad) for x, *counts in cells for bad, times in enumerate(counts) for _ in range(times)]
    once = pd.DataFrame(rows, columns=["x", "bad"])
    table = pd.concat([once.assign(sample="train"), once.assign(sample="validation")], ignore_index=True)
    result = built(table, CARD, {"id": None, "special_values": {"x": [999]}})
    assert [line.woe for line in factor(result, "x").lines[2:]] == pytest.approx([0.875469, -1.897120])
    assert result.scored.groupby("x", dropna=False).pd_m.mean().tolist() == pytest.approx([0.1, 0.4, 0.2, 0.8])


def test_weights_count_like_repeated_rows():
    table = loans(2500).assign(w=lambda t: np.where(t.bad == 1, 1, 3))
    settings = {"bins": {"income": [-1, 0, 1], "debt": [0]}}
    model = CARD | {"features": ["income", "debt"]}
    weighted = built(table, model, {"weight": "w"}, **settings)
    repeated = built(table.loc[table.index.repeat(table.w)], model, {"id": None}, **settings)
    assert weighted.models["m"].predict(table) == pytest.approx(repeated.models["m"].predict(table))


@pytest.mark.parametrize(
    ("binning", "holds"),
    [
        ({"max_bins": 3}, lambda one, lines: len(lines) == 3),
        ({"min_bin_size": 0.3}, lambda one, lines: min(line.rows for line in lines) >= 0.3 * 2400),
        ({"min_bin_defaults": 150}, lambda one, lines: min(line.rows * line.default_rate for line in lines) > 149.9),
        ({"digits": 0}, lambda one, lines: all(edge == round(edge) for edge in one.edges)),
        ({"prebinning": "cart", "divergence": "js"}, lambda one, lines: min(line.rows for line in lines) >= 120),
        ({"prebinning": "uniform", "prebins": 4}, lambda one, lines: len(lines) <= 4),
        ({"max_p_value": 0.0001}, lambda one, lines: len(lines) < 6),
    ],
)
def test_optbinnings_settings_take_effect(binning, holds):
    model = CARD | {"features": ["income"], "binning": binning, "correction": {"merge_overlaps": False}}
    income = factor(built(loans(), model), "income")
    assert income.edges
    assert holds(income, income.lines[:-1])


@pytest.mark.parametrize(
    ("settings", "step", "key"),
    [
        ({"features": ["age"], "filters": {"max_missing": 0.01}}, "Step 2", "filters.max_missing"),
        ({"features": ["age"], "binning": {"min_bin_defaults": 5000}}, "Step 3 .binning.*INFEASIBLE", "binning"),
        ({"filters": {"min_iv": 5}}, "Step 3.*'income'", "filters.min_iv"),
        ({"stepwise": {"max_p_value": 0}}, "Step 5", "stepwise.max_p_value"),
        (
            {
                "features": ["noise"],
                "filters": {"min_iv": 0, "min_gini": 0},
                "stepwise": {"max_p_value": 1, "min_gini_gain": 0.1},
            },
            "Step 6",
            "stepwise.min_gini_gain",
        ),
        (
            {
                "features": ["noise"],
                "filters": {"min_iv": 0, "min_gini": 0},
                "stepwise": {"max_p_value": 1, "min_gini_gain": -1},
            },
            "Step 7",
            "correction.merge_overlaps",
        ),
    ],
)
def test_with_no_factor_left_it_names_the_step_and_the_setting(settings, step, key):
    with pytest.raises(InputError, match=rf"no factor survives\. {step}.* Relax models\.m\.{key}"):
        built(loans(), CARD | settings)


def test_a_copy_of_the_outcome_is_a_solver_failure_and_no_model():
    with pytest.raises(InputError, match=r"'leak' \(solver\).*gives the outcome away"):
        built(loans().assign(leak=lambda t: t.bad), CARD | {"features": ["leak"]})


@pytest.mark.parametrize("fill", ["default_rate", "mean"])
def test_a_stack_is_a_logit_on_its_members_with_the_gaps_filled(fill):
    table = loans().assign(has_file=lambda t: t.noise > -0.5)
    models = {
        "bureau": CARD | {"features": ["debt"], "applies_to": "has_file"},
        "form": CARD | {"features": ["income", "housing"]},
        "both": {"kind": "stack", "fill": fill},
    }
    result = build(recipe(models), table, jobs=1)
    train = result.scored.query("sample == 'train'")
    assert train.pd_bureau.notna().equals(train.has_file)
    level = logit(train.bad[~train.has_file].mean()) if fill == "default_rate" else logit(train.pd_bureau).mean()
    terms = sm.add_constant(np.column_stack([logit(train.pd_bureau).fillna(level), logit(train.pd_form)]))
    assert train.pd_both.to_numpy() == pytest.approx(sm.Logit(train.bad.to_numpy(), terms).fit(disp=0).predict())
    bureau, form = result.records["both"].stack.members
    assert (bureau.fill_pd, bureau.development.fitted_on.rows) == (pytest.approx(expit(level)), train.has_file.sum())
    assert form.development is None


def test_a_stack_of_identical_members_is_refused():
    models = {name: CARD | {"features": ["debt"]} for name in "ab"} | {"both": {"kind": "stack"}}
    with pytest.raises(InputError, match="cannot be solved: 'b' is constant, or an exact combination"):
        build(recipe(models), loans(), jobs=1)
