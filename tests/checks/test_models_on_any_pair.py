"""The checks of explanations, implementation, segments and fairness on other pairs of samples, and other portfolios."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.models.support import as_categories, book, booster
from tests.support import ECONOMICS, prose, words
from validator.checks.development import record
from validator.checks.explainability import cases, dependence, directions, importance, reasons, robustness
from validator.checks.fairness import accuracy, decisions, proxies
from validator.checks.implementation import inputs, reconciliation
from validator.checks.segments import columns, periods, slices
from validator.declaration import NotRunError
from validator.errors import InputError, Problems
from validator.loaders import load_portfolio, open_models
from validator.policy import read_policy
from validator.spec import Spec
from validator.study import Study
from validator.workers import Workers

ON_THE_MODEL = [
    importance.importance,
    dependence.dependence,
    directions.directions,
    cases.cases,
    reasons.reasons,
    robustness.robustness,
    reconciliation.reconciliation,
    inputs.inputs,
]
ON_OUTCOMES = [columns.columns, periods.periods, slices.slices, accuracy.accuracy]
CHECKS = [*ON_THE_MODEL, *ON_OUTCOMES, decisions.decisions, proxies.proxies]

# Four periods: the first is the training sample, and the last has no outcomes and no owner-occupiers.
TABLE = book(4000).assign(
    period=lambda t: t.index // 1000 + 1,
    sample=lambda t: np.where(t.period == 1, "train", "oot"),
    y=lambda t: t.y.where(t.period < 4),
    housing=lambda t: t.housing.mask((t.period == 4) & (t.housing == "own"), "rent"),
    pd=lambda t: booster().predict(as_categories(t.fillna({"income": 2}))),
    amount=1000,
    term=12,
)
ROLES = {"id": "id", "sample": "sample", "period": "period", "amount": "amount", "term_months": "term"}


def study_of(table=TABLE, target="y", group="own", **keys):
    spec = {
        "data": ROLES | {"target": target, "segments": ["housing"], "features": ["noise"]},
        "models": {"m": {"fitted": booster(), "pd": "pd"}},
        "rule": {"kind": "cutoff", "pd": 0.2},
        "economics": ECONOMICS,
        "explain": {"rows": 300, "directions": {"income": "safer"}},
        "fairness": {"attributes": ["housing"], "reference": {"housing": group}},
    }
    spec = open_models(Spec.model_validate(spec | keys), Problems())
    return Study(spec, load_portfolio(spec, table, Problems()), read_policy(None, Problems()), Workers())


def period(study, number):
    return study.everyone.where(study.portfolio.calendar.codes == number - 1).named(f"P{number}")


def between(reviewed, reference=None, **keys):
    study = study_of(**keys)
    return study.on(period(study, reviewed), reference and period(study, reference))


def stated(study, metric):
    return {measure.item: measure for measure in study.stated if measure.metric == metric}


@pytest.mark.parametrize(
    ("ask", "declining"),
    [
        (lambda: between(3, 2), []),
        (lambda: between(3), [periods.periods]),
        (lambda: between(4, 1), ON_OUTCOMES),
        (lambda: study_of(target=""), ON_OUTCOMES),
        (lambda: study_of(models={}), [*ON_THE_MODEL, *ON_OUTCOMES, decisions.decisions]),
    ],
    ids=["two periods", "no reference", "no outcome yet", "no target", "no model"],
)
def test_each_check_runs_or_declines(ask, declining):
    study, declined = ask(), []
    for check in [*CHECKS, record]:
        try:
            assert check.blocks(study)
        except NotRunError:
            declined.append(check.id)
    assert declined == [check.id for check in [*declining, record]]


def test_a_shift_in_importance_names_the_reference_and_not_training():
    study = between(3, 2, table=TABLE.assign(**{"debt ratio": TABLE["debt ratio"].where(TABLE.period != 3, 0)}))
    blocks = importance.importance.blocks(study)
    finding = stated(study, "importance_shift")[None].finding
    assert words(finding.observation).startswith("From the sample “P2” to the sample “P3”")
    wording = [finding.title, *(block.message for block in blocks if getattr(block, "kind", "") == "text")]
    assert "training" not in " ".join(map(words, [*wording, *blocks[-1].columns, blocks[-1].note]))


def test_a_period_is_in_sample_by_its_loans_whatever_its_sample_is_called():
    study = between(3, 1)
    table = next(block for block in periods.periods.blocks(study) if getattr(block, "kind", "") == "table")
    assert [words(row[0]) for row in table.rows] == ["1 (in-sample)", "3"]
    assert [measure.rating is None for measure in stated(study, "period_gap").values()] == [True, False]
    third = TABLE[TABLE.period == 3]
    assert stated(study, "period_gini")["3"].value == pytest.approx(2 * roc_auc_score(third.y, third.pd) - 1)


def test_a_reference_group_that_the_sample_lacks_gives_way_with_a_caveat():
    study = between(4, 3)
    caveats = prose(block for block in decisions.decisions.blocks(study) if getattr(block, "role", "") == "caveat")
    assert "The declared reference, housing: own, has too few loans here" in caveats
    approved = (TABLE.pd <= 0.2)[TABLE.period == 4].groupby(TABLE.housing).mean()
    ratios = {item: measure.value for item, measure in stated(study, "approval_ratio").items()}
    assert ratios == {f"housing={approved.idxmin()}": pytest.approx(approved.min() / approved.max())}


def test_a_reference_group_that_the_whole_data_lacks_is_still_refused():
    with pytest.raises(InputError, match="there is no group 'boat'"):
        decisions.decisions.run(between(4, 3, group="boat"))
