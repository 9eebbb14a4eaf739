import re
from datetime import date, timedelta
from pathlib import Path

import pytest

import validator
from tests.governance.project import (
    FINDING,
    ONLY,
    OPINION,
    WAIVER,
    examples,
    files,
    flip,
    loans,
    page,
    results,
    review,
    write_project,
)
from tests.render.reading import parsed, text_of
from validator.results.review import Gravity

RUN = f"run spec.toml --only {ONLY} --format"
RENDER = "render dossier --format html"


def test_an_untouched_draft_adds_nothing_and_the_dossier_is_a_draft(dossier, cli):
    assert [finding["id"] for finding in results(dossier)["findings"]] == [FINDING]
    assert cli(RENDER)[::2] == (0, "")
    assert "Draft" in page(dossier, "cover")
    assert not any(words in page(dossier) for words in ("Owner:", "Reviewer", "after the review"))


def test_the_documented_review_appears_in_full(dossier, cli):
    fingerprint = validator.load(dossier).results.fingerprint[:16]
    (dossier / "review.toml").write_text(examples("handover.md", "toml")[0].replace("3f9a1c0e7b2d4856", fingerprint))
    assert cli(RENDER).code == 0
    expected = {
        "cover": ["Final", "Model validation unit, dated 31 March 2027"],
        "summary": ["decision: Approve with conditions", "R1", "The development report is missing"],
        "findings": [
            "A recalibration is under way.",
            "In progress · High severity · Owner: Retail modelling",
            "Supply it.",
        ],
        "opinion": ["but understates the PD", "1. Recalibrate before the next budget."],
    }
    for anchor, phrases in expected.items():
        assert [one for one in phrases if one not in page(dossier, anchor)] == []
    assert "The gap opened with the change in pricing." in page(dossier)


@pytest.mark.parametrize(
    ("days_left", "rating", "counts", "said"),
    [(0, "red", True, "In force until"), (-1, "red", False, "Expired on"), (9, "amber", False, "is now red")],
)
def test_a_waiver_keeps_the_rating_and_counts_only_while_it_fits(dossier, cli, days_left, rating, counts, said):
    review(dossier, {"rating": rating, "waiver": WAIVER | {"expires": date.today() + timedelta(days_left)}})
    err = cli(f"{RUN} html --fail-on red").err
    assert ("1 red finding" in err, "Warning" in err) == (not counts, not counts)
    assert all(words in page(dossier, "finding-1") for words in ("Red", said, "An overlay covers it."))
    assert f"{int(not counts)} open, {int(counts)} waived" in page(dossier, "summary")
    assert "Major deficiencies" in page(dossier, "summary")


def test_a_second_run_keeps_the_review_and_the_final_dossier_but_not_the_opinion(dossier, cli):
    review(dossier, {"response": "My answer."}, opinion=OPINION, commentary={"calibraton": "My comment."})
    cli(RENDER)
    final = files(dossier)
    write_project(".", pd_scale=1)
    code, _, err = cli(f"{RUN} html")
    after = files(dossier)
    assert (code, after["review.toml"]) == (0, final["review.toml"])
    assert after["dossier.superseded-1.html"] == final["dossier.html"]
    assert after["results.superseded-1.json"] == final["results.json"]
    assert all(words in err for words in ("opinion does not count", FINDING, "Did you mean 'calibration'"))
    assert "Draft" in page(dossier, "cover")
    assert "It is fit for use." not in page(dossier)
    assert all(words in page(dossier, "findings") for words in (FINDING, "My answer.", "My comment."))


def test_a_finding_with_no_entry_is_reported_with_its_heading(dossier, cli):
    (dossier / "review.toml").write_text(f'fingerprint = "{validator.load(dossier).results.fingerprint}"')
    assert f'[findings."{FINDING}"]' in cli(RENDER).err


def test_markdown_is_text_and_loses_nothing(dossier, cli):
    markdown = (
        "# Title\n\n<script>x</script> {{ 7*7 }} _MISSING_ a\x07b ![chart](chart.png) [memo](memo.html)\n\n"
        "[1]: source\n\n3. third\n   - inner\n\n> quoted\n\n| Head |\n|---|\n| =1+1 |\n\n```\ncode\n```"
    )
    review(dossier, commentary={"scope": markdown})
    assert cli(RENDER).code == 0
    scope = parsed((dossier / "dossier.html").read_text(encoding="utf-8")).find(".//*[@id='scope']")
    assert not {"script", "img", "a"} & {element.tag for element in scope.iter()}
    expected = "Title <script>x</script> {{ 7*7 }} _MISSING_ a\\x07b chart memo (memo.html) [1]: source 3. third inner"
    assert f"{expected} > quoted Head =1+1 code" in text_of(scope)


def test_any_model_name_gives_a_draft_that_reads_back(cli):
    name = 'a "b"\\ \x1b\n[opinion] Ж'
    spec = {"replicates": 100, "data": {"target": "y"}, "models": {name: {"pd": "pd"}}}
    validator.validate(spec, loans(), only=ONLY).write("dossier", [])
    assert cli("render dossier --format json")[::2] == (0, "")
    assert validator.reproduce("dossier", data=loans())


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"answer": {"ownr": "x"}}, "Did you mean 'owner'"),
        ({"answer": {"due": "31/03/2027"}}, "like 2027-06-30"),
        ({"answer": {"due": 2027}}, "due = 2027"),
        ({"answer": {"waiver": {"approver": "x", "reason": "y"}}}, "waiver.expires' is required"),
        ({"opinion": {"decision": "approve"}}, "needs by and date and text"),
        ({"opinion": OPINION | {"decision": "Approve with conditions"}}, "needs conditions"),
        ({"own_findings": {"x": {"title": "T", "observation": "O"}}}, "severity' is required"),
    ],
)
def test_a_faulty_review_is_refused_and_changes_nothing(dossier, cli, changes, said):
    review(dossier, **changes)
    before = files(dossier)
    for line in (RENDER, f"{RUN} html"):
        code, _, err = cli(line)
        assert (code, said in err, "review.toml" in err) == (2, True, True)
    assert files(dossier) == before


def test_render_keeps_the_formats_and_sets_an_edited_document_aside(dossier, cli):
    cli(RENDER)
    first = files(dossier)
    assert cli("render dossier").code == 0
    assert files(dossier) == first
    flip(dossier / "dossier.html")
    edited = files(dossier)["dossier.html"]
    assert "was edited" in cli("render dossier").err
    assert files(dossier) == first | {"dossier.superseded-1.html": edited}


def test_a_document_that_misses_the_latest_review_does_not_stay(dossier, cli):
    cli(RENDER)
    review(dossier, opinion=OPINION)
    assert "earlier edition" in cli("render dossier --format json").err
    assert not Path("dossier/dossier.html").exists()
    assert validator.verify(dossier)


@pytest.mark.parametrize(("pd_scale", "counts"), [(0.25, True), (0.1, False)])
def test_a_waiver_carries_to_other_results_until_its_finding_has_doubled(dossier, cli, pd_scale, counts):
    # Defaults are about 3.3 times the PDs when they are waived, and then 4 or 10 times.
    review(dossier, {"waiver": WAIVER})
    write_project(".", pd_scale=pd_scale)
    err = cli(f"{RUN} html --fail-on red").err
    assert ("1 red finding" in err, "twice" in err, "twice as far" in page(dossier, "finding-1")) == (not counts,) * 3
    if not counts:
        review(dossier, {"figure": float(re.search(r"figure =\s+([\d.]+\d)", err)[1])})
        assert "1 red finding" not in cli(f"{RUN} html --fail-on red").err


@pytest.mark.parametrize(
    ("edges", "then", "doubled", "not_doubled"),
    [((1.15, 1.35), 1.65, 2.2, 2.1), ((0.4, 0.3), 0.2, -0.1, 0.05), ((0.1, 0.2, -0.1, -0.2), 0.3, -0.6, -0.4)],
)
def test_a_finding_grows_from_the_mildest_edge_on_its_side(edges, then, doubled, not_doubled):
    assert [Gravity("red", now, edges).has_doubled_since(then) for now in (doubled, not_doubled)] == [True, False]


def test_a_finding_that_other_results_raise_again_is_open_and_its_answer_is_marked(dossier, cli):
    review(dossier, {"status": "closed", "response": "Mended."})
    cli(RENDER)
    assert ("1 closed" in page(dossier, "summary"), "other results" in page(dossier)) == (True, False)
    write_project(".", seed=1)
    cli(f"{RUN} html")
    assert "1 open, 0 waived and 0 closed" in page(dossier, "summary")
    assert all(words in page(dossier, "finding-1") for words in ("written for other results", "Mended."))
