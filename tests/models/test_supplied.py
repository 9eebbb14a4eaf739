"""From a spec with a model in it to the portfolio's scores."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import validator
from tests.models.support import as_categories, book, booster, card
from tests.support import run
from validator.errors import InputError
from validator.loaders.roles import supplied
from validator.models import write_scorecard

TABLE = book()
TEST = TABLE.query("sample == 'test'")


def auc(model, table=TABLE, **spec):
    return run(table, "discrimination.gini", models={"m": model}, **spec).value("auc", sample="test")


def test_a_file_alone_gives_the_pd_from_a_csv_in_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(supplied, "_MOST_CELLS_IN_MEMORY", 5000)
    booster().save_model(tmp_path / "model.txt")
    TABLE[TABLE.columns[::-1]].to_csv(tmp_path / "loans.csv", index=False, na_rep="NA")
    (tmp_path / "spec.toml").write_text(
        'data = {path = "loans.csv", target = "y", sample = "sample", features = ["noise"]}\n'
        'models.m.file = "model.txt"'
    )
    metrics = validator.validate(tmp_path / "spec.toml", only="discrimination.gini").metrics
    expected = roc_auc_score(TEST.y, booster().predict(as_categories(TEST)))
    assert metrics.query("metric == 'auc' and sample == 'test'").value.item() == pytest.approx(expected)


def test_with_a_column_as_well_the_column_is_validated():
    table = TABLE.assign(pd=expit(TABLE.noise))
    assert auc({"fitted": booster(), "pd": "pd"}, table) == pytest.approx(roc_auc_score(TEST.y, TEST.noise))


def test_coefficients_in_the_spec():
    model = {"intercept": -2, "coefficients": {"debt ratio": 1.2, "housing": {"rent": 0.6}}}
    outcome = run(TABLE, "calibration.ece", models={"m": model})
    expected = expit(-2 + 1.2 * TEST["debt ratio"] + 0.6 * (TEST.housing == "rent")).mean()
    assert outcome.value("mean_pd", sample="test") == pytest.approx(expected)


def test_points_alone_are_a_score_and_not_a_pd(tmp_path):
    write_scorecard(card(None), tmp_path / "card.csv")
    model = {"file": tmp_path / "card.csv", "higher_is": "safer"}
    points = np.select([TEST["debt ratio"] < 0, TEST["debt ratio"] < 1], [30, 10], -20) + 5 * (TEST.housing != "rent")
    assert auc(model) == pytest.approx(roc_auc_score(TEST.y, -points))
    assert "No model gives a probability" in run(TABLE, "calibration.ece", models={"m": model}).reason(
        "calibration.ece"
    )
    with pytest.raises(InputError, match="has only a score"):
        auc(model, rule={"kind": "cutoff", "pd": 0.1})


def test_a_special_word_reaches_its_bin(tmp_path):
    (tmp_path / "card.csv").write_text('factor,bin,points\nincome,"(-inf, inf)",9\nincome,special: no file,0')
    table = TABLE.assign(income=TABLE.income.astype(object).fillna("No file").astype(str))
    model = {"file": tmp_path / "card.csv", "higher_is": "safer"}
    found = auc(model, table, data={"special_values": {"income": ["no file"]}})
    assert found == pytest.approx(roc_auc_score(TEST.y, TEST.income.isna()))


def test_rows_that_the_model_cannot_score_are_refused_or_excluded():
    model = {"intercept": -2, "coefficients": {"income": -1}}
    with pytest.raises(InputError, match=r"models\.m: .*rows \d+.* a gap in 'income'.*data\.unscored"):
        auc(model)
    known = TEST.dropna()
    assert auc(model, data={"unscored": "exclude"}) == pytest.approx(roc_auc_score(known.y, -known.income))


def test_a_model_that_raises_is_quoted():
    class Fussy:
        def predict_proba(self, table):
            raise ValueError("No gaps, please.")

    with pytest.raises(InputError, match=r"models\.m cannot score the data\. It says: No gaps, please"):
        auc({"fitted": Fussy(), "inputs": ["income"]})


@pytest.mark.parametrize(
    ("model", "spec", "complaint"),
    [
        ({"fitted": card(None)}, {}, "points with no direction"),
        ({"fitted": booster(), "higher_is": "safer"}, {}, "Remove higher_is"),
        ({"fitted": card(), "factors": ["noise"]}, {}, "no factor 'noise'"),
        ({"fitted": card(), "file": "card.csv"}, {}, "one way only"),
        ({"fitted": LogisticRegression()}, {}, "not fitted"),
        ({"file": "absent.txt"}, {}, "absent.txt: cannot be read"),
        ({"coefficients": {"noise": 1}}, {}, "both intercept and coefficients"),
        ({"intercept": 0, "coefficients": {"nose": 1}}, {}, r"^[^\n]*no column 'nose' \(models.m\). Did you mean"),
        ({"intercept": 0, "coefficients": {"y": 1}}, {}, "names the target"),
        ({"fitted": card()}, {"explain": {"directions": {"debt": "riskier"}}}, "explain.directions has 'debt'"),
        ({"fitted": card()}, {"explain": {"cases": [5]}}, "the id '5', which should be on one row but is on 0"),
    ],
)
def test_what_cannot_work_is_refused_with_its_fix(model, spec, complaint):
    with pytest.raises(InputError, match=complaint):
        auc(model, **spec)
