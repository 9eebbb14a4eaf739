from pathlib import Path

import pytest

import validator
from tests.governance.project import FINDING, ONLY, files, loans, page, review, write_project
from tests.support import prose, words


def table(changes, title):
    return next(block for block in changes.blocks if block.kind == "table" and words(block.title) == title)


def next_year(only=ONLY, **changes):
    validator.validate(write_project("next", **changes), only=only).write("next/dossier", [])
    return validator.diff("dossier", "next/dossier")


def test_a_dossier_does_not_differ_from_itself(dossier):
    changes = validator.diff(dossier, dossier)
    assert changes.findings == {FINDING: "still_open"}
    assert "No rating has moved. No figure has moved. No limit has changed." in prose(changes.blocks)


def test_a_mended_model_closes_its_finding_and_the_figures_show_by_how_much(dossier):
    changes = next_year(pd_scale=1)
    assert changes.findings == {FINDING: "closed"}
    assert validator.diff("next/dossier", dossier).findings == {FINDING: "new"}
    assert ["Red", "Green"] in [list(map(words, row[1:])) for row in table(changes, "Ratings that moved").rows]
    (row,) = [row for row in table(changes, "Figures that moved").rows if words(row[0]) == "Mean PD"]
    mean = loans(1)["pd"].mean()
    assert [row[3].value, row[4].value] == pytest.approx([0.3 * mean, mean])
    assert words(row[5]) == f"+{70 * mean:.1f} points"


def test_a_finding_whose_check_did_not_run_is_not_closed(dossier):
    assert next_year(only="data.samples", pd_scale=1).findings == {FINDING: "not_cleared"}


def test_a_limit_that_was_moved_is_listed(dossier):
    Path("lax.toml").write_text("[limits.defaults_over_pd]\namber = 5\nred = 9\n")
    rows = table(next_year(top='policy = "../lax.toml"\n'), "Limits that changed").rows
    assert {row[0]: words(row[2]) for row in rows} == {
        "limits.defaults_over_pd.amber": "5",
        "limits.defaults_over_pd.red": "9",
    }


def test_the_chapter_carries_last_years_review_and_survives_the_hand_over(dossier, cli):
    own = {
        name: {"title": f"Own {name}", "observation": "x", "severity": "low", "status": name}
        for name in ("open", "closed")
    }
    review(dossier, {"status": "in progress", "due": "2027-06-30"}, own_findings=own)
    next_year(seed=1, top='previous = "../dossier"\n')
    assert cli("render next/dossier --format html").code == 0
    chapter = page("next/dossier", "changes")
    assert all(one in chapter for one in ("1 still open", "In progress, due 2027-06-30", "Own open"))
    assert "Own closed" not in chapter
    assert "Also raised in the previous dossier" in page("next/dossier", "finding-1")
    assert validator.reproduce("next/dossier")


def test_the_previous_dossier_must_exist_and_is_never_the_output(dossier, cli):
    before = files(dossier)
    for previous, said in [("absent", "holds no results.json"), ("dossier", "would be lost")]:
        write_project(".", seed=1, top=f'previous = "{previous}"\n')
        code, _, err = cli(f"run spec.toml --only {ONLY} --format json")
        assert (code, said in err) == (2, True)
    assert files(dossier) == before
