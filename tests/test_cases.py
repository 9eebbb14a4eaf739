"""Real scored loans, against figures that were computed with other libraries."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from pypdf import PdfReader

import validator
from validator.language import Language

CASES = Path(__file__).parents[2] / "shared" / "cases"
LENDING_CLUB = "lending_club/scorecard"

pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason="the acceptance cases are not in ../shared/cases")


@cache
def dossier_of(case):
    return validator.validate(CASES / f"{case}.toml")


def conclusion_of(case):
    return " ".join(Language().text(text.message) for text in dossier_of(case).results.summary.conclusion)


@pytest.mark.parametrize("case", [LENDING_CLUB, "home_credit/cutoff", "home_credit/per_loan"])
def test_a_case_runs_to_html_and_pdf_and_every_figure_agrees(case, tmp_path):
    dossier = dossier_of(case)
    dossier.write(tmp_path)
    assert [check.id for check in dossier.results.checks if check.state == "failed"] == []

    command = [sys.executable, CASES / "compare.py", tmp_path / "results.json", CASES / f"{case}.expected.csv"]
    comparison = subprocess.run(command, capture_output=True, text=True)
    assert comparison.returncode == 0, comparison.stdout + comparison.stderr

    lender = dossier.results.title.partition(":")[0]
    assert lender in (tmp_path / "dossier.html").read_text(encoding="utf-8")
    assert lender in PdfReader(tmp_path / "dossier.pdf").pages[0].extract_text()


@pytest.mark.parametrize(
    ("check", "title", "subject"),
    [
        ("factors.regression", "wrong sign", "all_util"),
        ("factors.regression", "not significant", "total_bc_limit"),
        ("factors.overlap", "overlap", "all_util"),
        ("discrimination.fall", "overfitted", "boosting"),
        ("data.maturity", "probably immature", "overstate profit"),
    ],
)
def test_lending_club_has_the_finding(check, title, subject):
    findings = dossier_of(LENDING_CLUB).findings
    (observation,) = findings.loc[(findings["check"] == check) & findings["title"].str.contains(title), "observation"]
    assert subject in observation


def test_lending_club_does_not_claim_a_gain_that_is_within_noise():
    assert "the gain is not established" in conclusion_of(LENDING_CLUB)
    assert dossier_of(LENDING_CLUB).results.sign_off.verdict != "promote"


def test_lending_club_advises_no_recalibration_on_immature_outcomes():
    assert "overstate profit" in conclusion_of(LENDING_CLUB)
    advice = " ".join(dossier_of(LENDING_CLUB).findings["action"]).lower()
    assert advice.count("recalibrate") == advice.count("do not recalibrate") > 0
