"""What the engine makes of a bank's own check: its measures, its slips and its chapter."""

import pytest

import validator
from tests.support import loans, run, words
from validator.declaration import NotRunError, check
from validator.results import Axis, Chart, Item, Series, Table, Unit, lead, say
from validator.study import Concern, Trial, shared

DRIFT = Concern("psi", say("It has moved"), say("Its PSI is {value}."), say("Find out why."))
SLIP = say("It is {shrae}.", share="x")


def own(function, check_id="data.own", **declared):
    return check(check_id, say("Own check"), limits=["psi"], **declared)(function)


def stated(study, value=0.9, concern=DRIFT, **names):
    return study.measure("own_psi", value, Unit.INDEX, trial=Trial(concern), **names)


def run_own(function, **options):
    return run(loans(200), "data.own", checks=[own(function)], **options)


@pytest.mark.parametrize(
    "shown",
    [
        lambda measure: lead(say("It is {psi}.", psi=measure)),
        lambda measure: Table(title=say("A table"), columns=["a"], rows=[[measure.bare()]]),
        lambda measure: lead(say("Nothing to see.")),
        lambda measure: measure,
    ],
    ids=["in a sentence", "stripped in a table", "not at all", "yielded"],
)
def test_a_red_measure_counts_wherever_it_is_printed(shown):
    outcome = run_own(lambda study: [shown(stated(study))])
    assert (outcome.metric("own_psi").rating, outcome.check("data.own").rating) == ("red", "red")
    assert (outcome.finding().id, outcome.results.models[0].level) == ("data.own/psi", "major")


@pytest.mark.parametrize("values", [(0.9, 0.0), (0.0, 0.9)])
def test_of_two_statements_under_one_name_the_graver_counts(values):
    outcome = run_own(lambda study: [lead(say("{both}", both=[stated(study, value) for value in values]))])
    assert outcome.metric("own_psi").rating == "red"


def test_a_measure_belongs_to_one_check_only():
    common = shared(stated)

    def declines(study):
        stated(study, item="dropped")
        raise NotRunError(say("Not today."))

    checks = [
        own(lambda study: [lead(say("It is {psi}.", psi=common(study)))], "data.quotes"),
        own(declines, "data.declines"),
        own(lambda study: [common(study)], "data.yields"),
    ]
    outcome = run(loans(200), [one.id for one in checks], checks=checks)
    assert [(one.check, one.item) for one in outcome.results.metrics] == [("data.yields", None)]


def test_what_a_measure_is_about_is_stored_as_facts(tmp_path):
    items = [Item.period("2026-03"), Item.segment("a=b", "c"), Item.scenario("x", shift=0.5), Item.pair("A", "→", "B")]
    validator.Dossier(run_own(lambda study: [stated(study, item=item) for item in items]).results).write(tmp_path, [])
    period, segment, scenario, pair = validator.load(tmp_path).results.metrics
    assert [one.item for one in (period, segment, scenario, pair)] == ["2026-03", "a=b=c", "x", "A → B"]
    assert (period.period, scenario.scenario, pair.pair) == ("2026-03", {"shift": 0.5}, ("A", "B"))
    assert (segment.segment.column, segment.segment.value) == ("a=b", "c")


def declining(study):
    raise NotRunError(SLIP)


@pytest.mark.parametrize(
    "function",
    [
        lambda study: [lead(SLIP)],
        lambda study: [lead(say("Of {these}.", these=["a", SLIP]))],
        lambda study: [Table(title=say("A table"), columns=["a"], rows=[[SLIP]])],
        lambda study: [Chart(title=say("A"), x=Axis(), y=Axis(), series=[Series(style="guide", y=[0], label=SLIP)])],
        lambda study: [stated(study, concern=Concern("psi", say("Title"), SLIP, say("Action")))],
        lambda study: [study.measure("own_psi", 0, Unit.INDEX, trial=Trial(DRIFT, doubt=SLIP))],
        declining,
    ],
    ids=["sentence", "nested", "cell", "legend", "finding", "doubt", "reason"],
)
def test_a_mistyped_placeholder_fails_its_check_and_nothing_else(function, tmp_path):
    outcome = run_own(function, may_crash=True)
    assert (outcome.check("data.own").state, "{shrae}" in outcome.check("data.own").reason) == ("failed", True)
    validator.Dossier(outcome.results).write(tmp_path, "html")
    assert "{shrae}" in (tmp_path / "dossier.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("block", [lead(say("Fine.")).message.given, "text", None], ids=type)
def test_yielding_what_is_no_block_fails_the_check(block):
    assert run_own(lambda study: [block], may_crash=True).check("data.own").state == "failed"


def test_a_rating_against_a_mistyped_model_fails_the_check():
    outcome = run_own(lambda study: [stated(study, model="mm")], may_crash=True)
    assert outcome.check("data.own").reason == "It rates mm, but the spec has no such model."


def test_a_crash_is_placed_in_the_checks_own_file():
    outcome = run_own(lambda study: [lead(say("It is {size}.", size=17))], may_crash=True)
    assert "TypeError at test_own_checks.py:" in outcome.check("data.own").reason


def test_a_bare_number_in_a_list_fails_the_check():
    outcome = run_own(lambda study: [lead(say("Of {these}.").given(these=[0.5]))], may_crash=True)
    assert outcome.check("data.own").state == "failed"


@pytest.mark.parametrize(
    ("faulty", "said"),
    [
        (check("data.own", SLIP)(list), "no value for {shrae}"),
        (check("own", say("Own"))(list), "should be chapter.name"),
        (check("summary.own", say("Own"))(list), "any chapter but summary or scope"),
    ],
)
def test_a_badly_declared_check_is_refused(faulty, said):
    with pytest.raises(validator.InputError, match=said):
        run(loans(200), checks=[faulty])


def test_an_own_check_may_open_a_chapter(tmp_path):
    checks = [
        own(lambda study: [lead(say("First."))], "climate_risk.floods"),
        own(lambda study: [stated(study)], "conduct.fees", chapter_title=say("Treating customers fairly")),
        own(lambda study: [lead(say("Second."))], "climate_risk.fires"),
        own(lambda study: [lead(say("Third."))], "data.own", chapter_title=say("Not ours to rename")),
    ]
    results = run(loans(200), "climate_risk,conduct,data.own", checks=checks).results
    assert [one.id for one in results.checks[-3:]] == ["climate_risk.floods", "climate_risk.fires", "conduct.fees"]
    titles = [words(results.chapters[name].title) for name in ("data", "climate_risk", "conduct")]
    assert titles == ["Data and samples", "Climate risk", "Treating customers fairly"]
    assert results.models[0].chapters["conduct"] == "red"
    validator.Dossier(results).write(tmp_path, "html")
    validator.rerender(tmp_path)
    page = (tmp_path / "dossier.html").read_text(encoding="utf-8")
    assert page.index("Implementation") < page.index("Climate risk") < page.rindex("Treating customers fairly")
