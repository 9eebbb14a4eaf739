import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from tests.builders.support import FIRMS, RATING, STATEMENTS, built, loans, removals, statements
from validator import InputError
from validator.builders import score
from validator.models.kinds.modular import Modular, ModularFile, Qualitative, Signal, Weights


def test_the_score_table_of_poletaev_2019():
    """Tables 5 and 6. The factors' scores and the signal's points are given, so each factor stands as a category."""
    coefficients = {
        "financial": [0.0078, 0.0022, 0.0050, 0.0044, 0.0066, 0.0030],
        "qualitative": [0.0031, 0.0043, 0.0058, 0.0040],
    }
    first = [4.087254, -20.7697, 143.7914, 113.5349, -13.968, -22.656, -19.3419, 6.827746, 21.71661, -54.2681]
    second = [88.4715, -75.4799, 130.2906, 118.7312, -6.32162, -20.1061, 131.562, 40.23161, 21.71661, 26.62802]
    named = {module: {f"{module}{at}": one for at, one in enumerate(some)} for module, some in coefficients.items()}
    weights = Weights.of(named | {"signals": {"warning": -71.9942 * 0.0462}})
    factors = [
        Qualitative(name=name, scores={"first": a, "second": b}, other=0, missing=0)
        for name, a, b in zip([*named["financial"], *named["qualitative"]], first, second, strict=True)
    ]
    parts = {"financial": factors[:6], "qualitative": factors[6:], "signals": [Signal(name="warning")]}
    model = Modular(ModularFile.model_construct(**parts, weights=weights, intercept=0, slope=-1))
    borrowers = pd.DataFrame({one.name: ["first", "second"] for one in factors} | {"warning": [1, 0]})
    modules = model.module_scores(borrowers)
    assert modules["financial"] == pytest.approx([36.0187, 55.0294], abs=1e-4)
    assert modules["qualitative"] == pytest.approx([-7.07656, 47.2853], abs=1e-4)
    assert model.points(borrowers) == pytest.approx([-52.0196, 52.1463], abs=1e-4)


@pytest.fixture(scope="module")
def rating():
    return built(statements(), RATING, FIRMS, statements=STATEMENTS)


def test_the_three_modules_together_are_one_logit_of_no_default(rating):
    train, record = rating.scored.query("sample == 'train'"), rating.records["m"].modular
    assert [[one.name for one in module.factors] for module in record.modules] == [
        ["solvency", "return"],
        ["management"],
        ["arrears"],
    ]

    def standard(values):
        return 50 * (values - values.mean()) / values.std(ddof=0)

    def logistic(ratio):
        low, high = np.quantile(ratio, [0.05, 0.95], method="inverted_cdf")
        return standard(expit(2 * np.log(19) / (high - low) * (ratio - (low + high) / 2)))

    management = standard(logit(1 - train.groupby("management").bad.transform("mean")))
    terms = np.column_stack([logistic(train.solvency), logistic(train["return"]), management, train.arrears])
    fit = sm.Logit(1 - train.bad.to_numpy(float), sm.add_constant(terms)).fit(disp=0)
    slopes, both = fit.params[1:], fit.params[1:4].sum()
    assert train.pd_m.to_numpy() == pytest.approx(1 - fit.predict())
    assert train.score_m.to_numpy() == pytest.approx(terms @ slopes / both, abs=1e-4)
    assert [one.weight for one in record.modules] == pytest.approx([slopes[:2].sum() / both, slopes[2] / both, None])
    assert record.modules[2].factors[0].weight == pytest.approx(slopes[3] / both)
    assert record.modules[0].gini["train"] == pytest.approx(
        2 * roc_auc_score(train.bad, -terms[:, :2] @ slopes[:2]) - 1
    )


def test_the_short_list_gives_its_reasons(rating):
    assert removals(rating.records["m"]) == {"cover": ("short_list", "extreme"), "office": ("short_list", "group")}
    table = loans().assign(twin=lambda t: t.income + t.noise, patchy=lambda t: t.debt.where(t.id % 7 > 0))
    expected = {"twin": "correlation", "patchy": "missing", "noise": "gini"}
    assert removals(built(table, {"kind": "modular"}).records["m"]) == {
        k: ("short_list", v) for k, v in expected.items()
    }


def test_new_statements_are_scored_with_the_score_split_by_module_and_factor(rating, tmp_path):
    rating.write(tmp_path)
    raw = statements().merge(rating.scored[["firm", "year", "pd_m"]]).drop(columns="default_date")
    scored = score(tmp_path, raw.assign(equity=np.nan).drop(columns="pd_m"), explain=True)
    assert scored.pd_m.to_numpy() == pytest.approx(raw.pd_m)
    assert scored.filter(like="points_m_").sum(axis=1).to_numpy() == pytest.approx(scored.score_m)
    weight = rating.records["m"].modular.modules[0].weight
    assert scored.filter(like="points_m_financial").sum(axis=1).to_numpy() == pytest.approx(weight * scored.financial_m)


def test_one_row_for_each_firm_by_the_quarter_of_its_default(rating):
    table = rating.scored
    assert sorted(table.firm) == list(range(1500))
    bad = table[table.bad]
    assert (bad.year == np.where(pd.to_datetime(bad.default_date).dt.quarter == 1, 2021, 2022)).all()
    assert table[~table.bad].year.value_counts(normalize=True).to_numpy() == pytest.approx([1 / 3] * 3, abs=0.04)


def test_gaps_are_filled_only_by_an_identity_and_exclusions_are_counted():
    table = statements(600)
    good = table.firm[table.default_date.isna()].unique()
    late = table.firm[table.default_date.dt.quarter > 1].iloc[0]
    table.loc[table.firm == good[0], "equity"] = np.nan
    table.loc[table.firm == good[1], ["equity", "debt"]] = np.nan
    table.loc[table.firm == good[2], "debt"] += 500
    table.loc[table.firm == good[3], "office"] = "abroad"
    table = table[(table.firm != late) | (table.year != 2022)]
    settings = STATEMENTS | {"mandatory": ["equity"], "scope": "office <> 'abroad'"}
    result = built(table, RATING, FIRMS, statements=settings)
    preparation = result.records["m"].preparation
    assert preparation.filled == {"equity": 3}
    assert {one.reason: one.rows for one in preparation.excluded} == {
        "scope": 3,
        "mandatory": 3,
        "identity": 3,
        "no_statement": 2,
        "other_year": 2 * 596,
    }
    filled = result.scored.set_index("firm").loc[good[0]]
    assert filled.equity == filled.assets - filled.debt


def test_a_zero_denominator_gives_an_extreme_with_the_numerators_sign():
    table = loans(1000).assign(top=lambda t: np.r_[5, -5, 0, 6, t.debt[4:]], bottom=np.r_[0, 0, 0, 3, np.ones(996)])
    result = built(table, {"kind": "modular"}, statements={"ratios": {"ratio": ["top", "bottom"]}})
    assert result.scored.ratio[:4].tolist() == pytest.approx([999_999_999, -999_999_999, np.nan, 2], nan_ok=True)
    assert result.records["m"].preparation.extreme == {"ratio": 2}
    above, below, gap, _ = result.scored.score_m[:4]
    assert (above, below, gap) == (result.scored.score_m.min(), result.scored.score_m.max(), 0)


def test_the_pd_can_be_set_to_a_central_tendency():
    scored = built(loans(), {"kind": "modular", "central_tendency": 0.03}).scored
    assert scored.query("sample == 'train'").pd_m.mean() == pytest.approx(0.03)


def test_the_financial_module_may_be_empty_but_not_both():
    record = built(loans(), {"kind": "modular", "min_gini": 0.9}).records["m"].modular
    assert [module.weight for module in record.modules] == [None, 1, None]
    with pytest.raises(InputError, match=r"The short list removed the last one, 'income'.*models\.m\.min_gini"):
        built(
            loans().assign(flag=lambda t: t.noise > 1),
            {"kind": "modular", "min_gini": 0.9, "exclude": ["housing"], "signals": ["flag"]},
        )


@pytest.mark.parametrize(
    ("flag", "message"),
    [(lambda t: t.bad * (t.noise > 1), "'flag' separates defaults from good loans"), (lambda t: t.id % 3, "0 and 1")],
)
def test_a_signal_that_cannot_be_fitted_is_named(flag, message):
    with pytest.raises(InputError, match=message):
        built(loans().assign(flag=flag), {"kind": "modular", "signals": ["flag"]})


def test_two_statements_for_one_year_are_refused():
    table = statements(100)
    with pytest.raises(InputError, match="row 301: 'year' repeats a year of the same borrower"):
        built(pd.concat([table, table[:1]]), RATING, FIRMS, statements=STATEMENTS)
