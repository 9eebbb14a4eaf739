"""The fingerprint covers inputs, figures and ratings, and no wording. `reproduce` tells a change of method apart."""

import copy
import json
from pathlib import Path

import pytest

import validator
from tests.governance.project import ONLY, results
from tests.governance.test_evidence import forge
from validator.results import Results


def section(data, check_id=ONLY):
    return next(one for one in data["checks"] if one["id"] == check_id)


def first(data, kind):
    return next(block for block in section(data)["blocks"] if block["kind"] == kind)


def rated(data):
    return next(one for one in data["metrics"] if one["rating"])


def fingerprints(dossier, change):
    before = results(dossier)
    change(after := copy.deepcopy(before))
    assert after != before
    return {Results.model_validate_json(json.dumps(data)).fingerprint for data in (before, after)}


@pytest.mark.parametrize(
    "change",
    [
        lambda data: section(data, "data.timing").update(method="# Another page\n"),
        lambda data: section(data).update(method="# Another page\n", title={"text": "Another title"}),
        lambda data: first(data, "text")["message"].update(text="Put otherwise."),
        lambda data: first(data, "table")["title"].update(text="Another caption"),
        lambda data: data["findings"][0].update(action={"text": "Do something else."}),
        lambda data: data["summary"]["headline"].update(text="Put otherwise."),
        lambda data: data["provenance"].update(policy=data["provenance"]["policy"].replace("Convention", "Custom")),
        lambda data: data["checks"].remove(section(data, "data.timing")),
        lambda data: data["settings"]["software"].update(numpy="9"),
        lambda data: data["provenance"].update(source_sha256="0" * 64),
    ],
)
def test_wording_and_software_leave_the_fingerprint_alone(dossier, change):
    assert len(fingerprints(dossier, change)) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data["provenance"]["inputs"][0].update(sha256="0" * 64),
        lambda data: data["provenance"].update(spec=data["provenance"]["spec"] + "\n"),
        lambda data: data["metrics"][0].update(value=0.987),
        lambda data: data["metrics"][0].update(model="another"),
        lambda data: rated(data).update(rating="green"),
        lambda data: rated(data).update(edges=[0.5, 0.9]),
        lambda data: first(data, "chart")["series"][0]["y"].__setitem__(0, 0.987),
        lambda data: first(data, "chart")["series"][0]["y"].reverse(),
        lambda data: section(data).update(rating="green"),
        lambda data: section(data, "data.timing").update(state="failed"),
        lambda data: data["findings"].clear(),
        lambda data: data["models"][0].update(level="none"),
        lambda data: data["models"][0].update(incomplete=False),
    ],
)
def test_an_input_a_figure_or_a_rating_changes_the_fingerprint(dossier, change):
    assert len(fingerprints(dossier, change)) == 2


def test_mending_an_own_checks_wording_keeps_the_opinion(dossier, cli):
    source = """
from validator.declaration import check
from validator.results import Unit, lead, say

@check("data.own", say("Own"))
def own(study):
    "A pgae."
    yield lead(say("Teh size is {size}.", size=study.measure("size", len(study.reviewed), Unit.COUNT)))
"""
    line, review = "run spec.toml --checks own.py --only data.own --format json -o mine", Path("mine/review.toml")
    Path("own.py").write_text(source)
    cli(line)
    opinion = '[opinion]\ndecision = "approve"\nby = "Unit"\ndate = 2027-01-02\ntext = "Sound."\n'
    review.write_text(review.read_text().partition("[opinion]")[0] + opinion)
    Path("own.py").write_text(source.replace("Teh", "The").replace("pgae", "longer page"))
    cli(line)
    assert "The size is" in Path("mine/results.json").read_text(encoding="utf-8")
    assert validator.verify("mine").draft is False


def as_another_release_rated_it(data):
    data["provenance"].update(source_sha256="0" * 64, policy="")
    for entry in (rated(data), section(data), data["findings"][0]):
        entry.update(rating="amber")
    data["models"][0].update(level="minor")
    first(data, "text")["message"].update(text="Put otherwise.")


def test_across_releases_the_figures_agree_and_the_moved_ratings_are_listed(dossier, cli):
    forge(dossier, as_another_release_rated_it)
    again = validator.reproduce(dossier)
    assert (bool(again), again.differences) == (True, [])
    assert again.moved_ratings == [
        "model current, level: recorded 'minor', now 'major'.",
        "finding calibration.ece/defaults_over_pd/current: recorded 'amber', now 'red'.",
        "check calibration.ece: recorded 'amber', now 'red'.",
        "calibration.ece: defaults_over_pd, model current, sample all, rating: recorded 'amber', now 'red'.",
    ]
    code, out, err = cli("reproduce dossier")
    assert (code, "change of method" in out, again.moved_ratings[1] in out) == (0, True, True)
    assert ("every table" in out, "were not compared" in " ".join(err.split())) == (False, True)


@pytest.mark.parametrize(
    "change",
    [lambda data: data["metrics"][0].update(value=0.987), lambda data: data["metrics"][0].update(metric="gone")],
)
def test_across_releases_a_figure_that_differs_or_is_gone_is_not_reproduced(dossier, change):
    forge(dossier, as_another_release_rated_it)
    forge(dossier, change)
    again = validator.reproduce(dossier)
    assert (bool(again), again.moved_ratings) == (False, [])
    assert "model current, level: recorded 'minor', now 'major'." in again.differences
