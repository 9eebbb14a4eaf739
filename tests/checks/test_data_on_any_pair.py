"""The checks of data, stability and factors on other pairs of samples, and on other kinds of portfolio."""

import numpy as np
import pandas as pd
import pytest

from tests.support import loans, prose, words
from validator.checks import data, factors, stability
from validator.declaration import NotRunError
from validator.errors import InputError, Problems
from validator.loaders import load_portfolio
from validator.policy import read_policy
from validator.results.items import Segment
from validator.spec import Spec
from validator.study import Study
from validator.workers import Workers

CHECKS = {check.id: check for chapter in (data, stability, factors) for check in chapter.CHAPTER.checks}
MODEL = {
    "pd": "pd",
    "factors": ["x1", "x2", "noise"],
    "grade": "grade",
    "previous_grade": "was",
    "bins": {"noise": [0]},
}
ROLES = {
    "id": "id",
    "borrower": "who",
    "sample": "sample",
    "date": "date",
    "amount": "amount",
    "segments": ["region"],
    "features": ["x1", "x2", "noise", "region"],
    "rules": {"large": "amount > 1500"},
    "information_dates": ["seen"],
}


def book():
    """Six months, of which the last three are out of time and the very last has no outcomes. Borrowers come back."""
    table = loans(3600)
    month = table.id // 600 + 1
    date = pd.to_datetime({"year": 2024, "month": month, "day": 15})
    return table.assign(
        y=table.y.where(month < 6),
        lgd=table.pd_weak,
        date=date,
        seen=date,
        who=table.id % 2400,
        sample=table["sample"].where(month < 4, "oot"),
        grade=np.where(table.pd < 0.1, "A", "B"),
        was=np.where(table.pd_weak < 0.1, "A", "B"),
    )


def study_of(target="y", models=None, outcome="default", **keys):
    models = {"m": MODEL} if models is None else models
    spec = Spec.model_validate({"data": ROLES | {"target": target}, "models": models, "replicates": 100} | keys)
    portfolio = load_portfolio(spec, book(), Problems(), outcome=outcome)
    return Study(spec, portfolio, read_policy(None, Problems()), Workers())


def months(study, name, *numbers):
    return study.everyone.where(np.isin(study.portfolio.calendar.codes + 1, numbers)).named(name)


def may_against_april(study):
    return study.on(months(study, "May", 5), months(study, "April", 4))


def wording(check_id, study):
    """The check's paragraphs, findings, titles and headings."""
    study.stated.clear()
    blocks = CHECKS[check_id].blocks(study)
    parts = [block.title for block in blocks if hasattr(block, "title")]
    parts += [part for block in blocks for part in (*getattr(block, "columns", ()), getattr(block, "note", None))]
    parts += [part for measure in study.stated if measure.finding for _, part in measure.finding]
    return " ".join([prose(block for block in blocks if hasattr(block, "kind")), *map(words, filter(None, parts))])


def declining(study):
    """The ids of the checks that decline. Any other error is raised."""
    declined = set()
    for check_id in CHECKS:
        try:
            wording(check_id, study)
        except NotRunError:
            declined.add(check_id)
    return declined - {"data.exclusions"}


NEED_A_PAIR = {"data.split", "data.overlap", "data.representativeness", "stability.scores", "stability.features"}
NEED_FACTORS = {"factors.information", "factors.overlap", "factors.regression"}
NEED_OUTCOMES = {"data.maturity", "data.declined_as_repaid"}
NEED_A_MODEL = {"data.sufficiency", "stability.scores", "stability.concentration", "stability.migration"}


@pytest.mark.parametrize(
    ("ask", "declined"),
    [
        (lambda: may_against_april(study_of()), {"data.split", "data.maturity"}),
        (
            lambda: (study := study_of()).on(months(study, "May", 5)),
            NEED_A_PAIR | {"data.maturity", "stability.over_time"},
        ),
        (lambda: (study := study_of()).on(months(study, "June", 6), study.reference), {"data.split"} | NEED_OUTCOMES),
        (lambda: study_of(target=""), NEED_FACTORS | NEED_OUTCOMES | {"data.leakage"}),
        (lambda: study_of(models={}), NEED_A_MODEL | {"data.declined_as_repaid", "factors.regression"}),
    ],
    ids=["two months", "no reference", "no outcome yet", "no target", "no model"],
)
def test_each_check_runs_or_declines(ask, declined):
    assert declining(ask()) == declined


@pytest.mark.parametrize("check_id", [check.id for check in CHECKS.values() if "amount" in check.outcomes])
def test_these_checks_give_the_same_figures_where_the_outcome_is_an_amount(check_id):
    def figures(study):
        study = study.on(study.samples["oot"], study.reference)
        CHECKS[check_id].blocks(study)
        return {measure.key: measure.value for measure in study.stated}

    on_amounts = figures(study_of("lgd", outcome="amount"))
    assert on_amounts
    assert on_amounts == pytest.approx(figures(study_of()))


def test_a_chosen_reference_is_not_called_training():
    study = may_against_april(study_of())
    text = {check_id: wording(check_id, study) for check_id in CHECKS.keys() - declining(study) - {"data.exclusions"}}
    assert not [check_id for check_id in text if "train" in text[check_id].lower() or "development" in text[check_id]]
    assert "for m in the sample “May”" in text["stability.scores"]
    assert "Features against the sample “April”" in text["stability.features"]


def stated(check_id, study, metric):
    study.stated.clear()
    CHECKS[check_id].blocks(study)
    return [measure for measure in study.stated if measure.metric == metric]


def test_borrowers_may_come_back_in_a_later_month():
    study = study_of()
    (borrowers,) = stated(
        "data.overlap", study.on(months(study, "May", 5), months(study, "January", 1)), "shared_borrowers"
    )
    assert (borrowers.value, borrowers.rating) == (600, None)


def test_overlapping_bins_are_rated_only_where_the_model_was_developed():
    def ratings(study):
        return {measure.rating for measure in stated("factors.overlap", study, "woe_overlaps")}

    assert "amber" in ratings(study_of())
    assert ratings(may_against_april(study_of())) == {None}


def test_a_refit_need_not_reproduce_a_model_on_other_loans():
    true_model = {"intercept": -2, "coefficients": {"x1": 0.8, "x2": 1.0}, "factors": ["x1", "x2"]}
    study = study_of(models={"m": true_model})
    assert [gap.rating for gap in stated("factors.regression", study, "unexplained_coefficient_gap")] == ["green"] * 2
    assert [
        gap.rating for gap in stated("factors.regression", may_against_april(study), "unexplained_coefficient_gap")
    ] == [None] * 2


def test_a_category_has_no_ks():
    study = study_of()
    assert {ks.item for ks in stated("stability.features", study, "feature_ks")} == {"x1", "x2", "noise"}
    assert {ks.item for ks in stated("stability.over_time", study, "ks_over_time")} == {None, "x1", "x2", "noise"}


def test_pairs_are_facts():
    study = study_of()
    correlations = {measure.item: measure.pair for measure in stated("factors.regression", study, "correlation")}
    assert correlations["x1 ~ noise"] == ("x1", "noise")
    moves = {measure.item: measure.pair for measure in stated("stability.migration", study, "migration_rise")}
    assert moves == {"A → B": ("A", "B"), "B → A": ("B", "A")}


def test_segments_are_facts():
    segments = {measure.item: measure.segment for measure in stated("data.split", study_of(), "default_rate_gap")}
    assert (segments[None], segments["region=east"]) == (None, Segment(column="region", value="east"))


def test_period_weights_may_name_periods_that_the_pair_lacks():
    def psis(**weights):
        study = may_against_april(study_of(stability={"period_weights": {"2024-05": 3} | weights}))
        return [psi.value for psi in stated("stability.over_time", study, "psi_over_time")]

    assert psis(**{"2024-01": 2}) == psis()
    with pytest.raises(InputError, match="'2031-01', which the data does not have"):
        psis(**{"2031-01": 2})


def test_the_stated_shares_of_the_whole_split_do_not_bind_a_pair():
    study = study_of(split={"shares": {"train": 0.5, "test": 0.5}})
    fewer = study.on(study.samples["test"].where(np.arange(300)).named("test"), study.reference)
    assert not [gap for gap in stated("data.split", fewer, "sample_share_gap") if gap.flagged]
