"""The recipes of the examples and the sample dossiers on their real data, each as far as its results."""

import tomllib
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

import validator

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(not (ROOT / "../shared/data").is_dir(), reason="the real data is not at hand")


def example(path, **changes):
    """`changes` are settings by model that make the build quicker."""
    recipe = tomllib.loads((ROOT / path).read_text(encoding="utf-8"))
    for model, settings in changes.items():
        recipe["models"][model] |= settings
    return validator.build(recipe, (ROOT / path).parent / recipe["data"]["path"])


def metrics(built, folder, only):
    dossier = validator.validate(built.write(folder), only=f"development,discrimination.gini,{only}")
    assert [check.id for check in dossier.results.checks if check.state == "failed"] == []
    assert not dossier.findings.check.str.startswith("implementation").any()
    return dossier.metrics


def test_home_credit_reproduces_the_aucs_of_the_cut_off_study():
    quick = {"seeds": 1, "patience": 0, "max_trees": 100, "learning_rate": 0.08}
    scored = example("examples/home_credit.toml", full=quick, external=quick, application=quick).scored
    aucs = [roc_auc_score(scored.TARGET, scored[f"pd_{name}"]) for name in ("full", "external", "application")]
    assert aucs == pytest.approx([0.758, 0.720, 0.707], abs=0.01)


def ginis(built, folder, sample="test"):
    found = metrics(built, folder, "comparison.gini")
    return found[(found.metric == "gini") & (found["sample"] == sample)].set_index("model").value


def test_taiwan_cards(tmp_path):
    gini = ginis(example("sample_reports/taiwan_cards/recipe.toml", Boosting={"seeds": 1}), tmp_path)
    assert gini.Boosting > gini.Scorecard > 0.45


def test_taiwan_stack(tmp_path):
    built = example("examples/taiwan_stack.toml")
    gini = ginis(built, tmp_path)
    assert gini.stacked > max(gini.balances, built.records["arrears"].gini["test"])


def test_polish_firms(tmp_path):
    quick = {"Лес": {"trees": [40], "depths": [6], "feature_shares": [0.3]}}
    built = example("sample_reports/polish_firms/recipe.toml", **quick)
    gini = ginis(built, tmp_path)
    assert [module.weight for module in built.records["Рейтинг"].modular.modules] == [1, None, None]
    assert gini["Лес"] > gini["Рейтинг"] > 0.5


def test_lending_club(tmp_path):
    gini = ginis(example("sample_reports/lending_club/recipe.toml", Boosting={"seeds": 1}), tmp_path, "oot")
    assert gini.Boosting > gini.Scorecard > 0.3


def test_sba_loans(tmp_path):
    built = example("examples/sba_loans.toml")
    items = set(metrics(built, tmp_path, "segments").query("metric == 'segment_gini' and model == 'rating'").item)
    assert {"years=2006-2007", "industry=Real estate"} <= items
    assert all(module.factors for module in built.records["rating"].modular.modules)
