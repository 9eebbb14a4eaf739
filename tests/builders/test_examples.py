"""The example recipes on their real data, each as far as the results of its dossier."""

import tomllib
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

import validator

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.skipif(not (EXAMPLES / "../../shared/data").is_dir(), reason="the real data is not at hand")


def example(name, **changes):
    """`changes` are settings by model that make the build quicker."""
    recipe = tomllib.loads((EXAMPLES / f"{name}.toml").read_text())
    for model, settings in changes.items():
        recipe["models"][model] |= settings
    return validator.build(recipe, EXAMPLES / recipe["data"]["path"])


def metrics(built, folder, only):
    dossier = validator.validate(built.write(folder), only=f"development,discrimination.gini,{only}")
    assert [check.id for check in dossier.results.checks if check.state == "failed"] == []
    assert not dossier.findings.check.str.startswith("implementation").any()
    return dossier.metrics


def test_home_credit_reproduces_the_aucs_of_the_cut_off_study():
    quick = {"seeds": 1, "patience": 0, "max_trees": 100, "learning_rate": 0.08}
    scored = example("home_credit", external=quick, application=quick, full=quick).scored
    aucs = [roc_auc_score(scored.TARGET, scored[f"pd_{name}"]) for name in ("full", "external", "application")]
    assert aucs == pytest.approx([0.758, 0.720, 0.707], abs=0.01)


def test_taiwan_cards(tmp_path):
    built = example("taiwan_cards", boosted={"seeds": 1})
    gini = metrics(built, tmp_path, "comparison.gini").query("metric == 'gini' and sample == 'test'")
    gini = gini.set_index("model").value
    assert gini.boosted > gini.scorecard > 0.45
    assert gini.stacked > max(gini.balances, built.records["arrears"].gini["test"])


def test_polish_firms(tmp_path):
    built = example("polish_firms", forest={"trees": [40], "depths": [6], "feature_shares": [0.3]})
    gini = metrics(built, tmp_path, "comparison.gini").query("metric == 'gini' and sample == 'test'")
    assert [module.weight for module in built.records["rating"].modular.modules] == [1, None, None]
    assert gini.set_index("model").value.forest > gini.set_index("model").value.rating > 0.5


def test_sba_loans(tmp_path):
    built = example("sba_loans")
    items = set(metrics(built, tmp_path, "segments").query("metric == 'segment_gini' and model == 'rating'").item)
    assert {"years=2006-2007", "industry=Real estate"} <= items
    assert all(module.factors for module in built.records["rating"].modular.modules)
