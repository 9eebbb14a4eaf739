import json

import pytest

from tests.builders.support import FIRMS, QUICK, RATING, STATEMENTS, built, loans, recipe, statements
from validator import InputError, validate
from validator.builders import build
from validator.language import Language

text = Language().text


def chapter(spec):
    return next(one for one in validate(spec, only="development").results.checks if one.id == "development.record")


def exhibits(check):
    return {text(block.title): block for block in check.blocks if block.kind in ("table", "chart")}


def said(check, role):
    return " ".join(text(block.message) for block in check.blocks if block.kind == "text" and block.role == role)


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    table = loans().assign(has_file=lambda t: t.noise > -0.5, id=lambda t: "loan-" + t.id.astype(str))
    table.loc[:8, "housing"] = "Jane Roe"
    models = QUICK | {"lightgbm": QUICK["lightgbm"] | {"seeds": 2}, "stack": {"kind": "stack"}}
    models["part"] = {"kind": "scorecard", "features": ["debt"], "applies_to": "has_file"}
    return build(recipe(models), table, jobs=1).write(tmp_path_factory.mktemp("built"))


def test_every_kind_shows_its_record_and_nothing_is_rated(spec):
    check = chapter(spec)
    assert (check.state, check.rating, said(check, "caveat")) == ("ran", None, "")
    assert said(check, "lead").startswith("scorecard keeps 4 of 5 candidate features.")
    assert {
        "The funnel of features of scorecard",
        "The stepwise path of scorecard",
        "The corrections to scorecard, and their cost in Gini points",
        "The bins and points of scorecard",
        "The bins and points of part",
        "The modules of modular, and the Gini of each alone",
        "lightgbm trained with other seeds",
        "The grid search of random_forest, the chosen forest first",
        "The members of stack",
    } <= set(exhibits(check))
    feature, reason, _, limit, _ = exhibits(check)[
        "Each feature that scorecard lost, those that got furthest first"
    ].rows[0]
    assert (feature, text(reason), limit.value) == ("noise", "Low IV", 0.02)
    gain = exhibits(check)["Gain in validation Gini of scorecard, from the second step on"]
    assert [list(series.y) for series in gain.series if series.style == "guide"] == [[0.003]]


def test_neither_record_nor_dossier_holds_an_id_or_a_rare_label(spec):
    written = [path.read_text() for path in spec.parent.glob("*.development.json")] + [chapter(spec).model_dump_json()]
    assert len(written) == 6
    assert not [one for one in written if "loan-" in one or "Jane" in one]


def test_the_preparation_of_statements_is_counted_down(tmp_path):
    check = chapter(built(statements(600), RATING, FIRMS, statements=STATEMENTS).write(tmp_path))
    assert [row[2].value for row in exhibits(check)["From the statements to the sample"].rows] == [
        1800,
        1800,
        1800,
        600,
    ]


def test_it_warns_when_the_sample_under_review_guided_the_model(tmp_path):
    table = loans().replace({"sample": {"test": "validation"}})
    assert "figures are optimistic" in said(chapter(built(table, QUICK["scorecard"]).write(tmp_path)), "caveat")


def with_record(path):
    spec = recipe({"m": {"score": "income", "higher_is": "safer", "development": path}})
    return validate(spec, loans(500), only="development").results.checks


def test_it_warns_of_a_record_that_describes_other_data(spec):
    check = next(one for one in with_record(spec.with_name("modular.development.json")) if one.state == "ran")
    assert "describe other data" in said(check, "caveat")


def test_it_declines_without_a_record():
    check = next(one for one in with_record(None) if one.id == "development.record")
    assert check.state == "not_run"
    assert "development record" in check.reason


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: "{",
        lambda record: json.dumps(record | {"format": 2}),
        lambda record: json.dumps(record | {"funnel": [{"step": "magic", "entered": 1, "removed": []}]}),
        lambda record: json.dumps(record).replace('"edges": [', '"edges": [0, '),
    ],
)
def test_a_damaged_record_is_bad_input(spec, tmp_path, damage):
    path = tmp_path / "record.json"
    path.write_text(damage(json.loads(spec.with_name("scorecard.development.json").read_text())))
    with pytest.raises(InputError, match=r"record\.json: not a development record of format 1"):
        with_record(path)
