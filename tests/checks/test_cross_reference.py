"""The model card, and the maps from clauses to evidence."""

from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from tests.support import loans, prose, run, words
from validator.checks import REGISTRY
from validator.engine import frameworks
from validator.errors import InputError
from validator.results import Link
from validator.spec.oversight import FrameworkName

NAMES = get_args(FrameworkName)


def tables(blocks):
    return {words(block.title): block.rows for block in blocks if block.kind == "table"}


def test_each_framework_has_its_map():
    assert {path.stem for path in Path(frameworks.__file__).parent.glob("*.toml")} == set(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_each_clause_names_checks_that_exist_or_says_what_is_missing(name):
    for clause in frameworks.read_framework(name).clauses:
        assert set(clause.checks) <= {check.id for check in REGISTRY}
        assert set(clause.on_grades) <= set(clause.checks)
        assert clause.checks or clause.parts or clause.beyond


def test_each_test_that_a_clause_names_is_stated_by_one_of_its_checks():
    table = loans(6000, samples=None).assign(
        date=lambda table: pd.to_datetime((2018 + table.id % 6).astype(str)),
        grade=lambda table: np.digitize(table.pd, [0.05, 0.2]),
        before=lambda table: np.digitize(table.pd_weak, [0.05, 0.2]),
    )
    model = {"pd": "pd", "grade": "grade", "previous_grade": "before", "initial_auc": 0.75, "initial_cv": 0.2}
    clauses = [clause for name in NAMES for clause in frameworks.read_framework(name).clauses if clause.tests]
    only = ",".join({check for clause in clauses for check in clause.checks})
    stated = run(table, only, models={"m": model}, use="capital").results.metrics
    for clause in clauses:
        assert set(clause.tests) <= {measure.metric for measure in stated if measure.check in clause.checks}


def test_evidence_carries_its_rating_and_what_did_not_run_is_a_gap():
    table = loans().assign(pd=lambda table: 1 - table.pd)
    appendix = run(table, "discrimination.gini", frameworks=["CRR"]).results.cross_reference
    evidence, gaps = tables(appendix).values()
    standing = {row[1].check: words(row[2]) for row in evidence if isinstance(row[1], Link)}
    assert (standing["discrimination.gini"], standing["calibration.grades"]) == ("Red", "Not run")
    silent = {words(clause) for clause, gap in gaps if "None of the checks" in words(gap)}
    assert "Article 185(b)" in silent
    assert "Article 174(a)" not in silent


def test_the_appendix_names_its_sources_and_claims_no_compliance():
    appendix = run(loans(200), "data.samples", frameworks=NAMES).results.cross_reference
    assert prose(appendix).count("secondary source") == 5
    assert "complian" not in "".join(block.model_dump_json() for block in appendix).lower()


def test_an_unknown_framework_is_refused_with_the_choices():
    with pytest.raises(InputError, match="sr-26-2"):
        run(loans(200), frameworks=["sr-11-7"])


def test_an_empty_field_of_the_card_is_a_gap():
    scope = run(loans(200), "data.samples", card={"owner": "Retail risk", "tier": 1, "purpose": " "}).results.scope
    card = {words(item): words(text) for item, text in tables(scope)["Model card"]}
    assert (card["Owner"], card["Risk tier"], card["Purpose"]) == ("Retail risk", "1", "Gap: not stated (card.purpose)")


def test_no_card_is_one_sentence_and_no_framework_no_appendix():
    results = run(loans(200), "data.samples").results
    assert "there is no model card" in prose(results.scope)
    assert not results.cross_reference
