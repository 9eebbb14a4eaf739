"""The Russian catalogue against the source, and a whole dossier written with it.

After changing any wording, run `python -m validator.locale` and translate what it lists. Until then the first
test fails, and no other may: none of them relies on the source's present wording.
"""

# ruff: noqa: RUF001

import html
import re
from datetime import date
from pathlib import Path
from zipfile import ZipFile

import pytest
import tomlkit
from openpyxl import load_workbook
from pypdf import PdfReader

import validator
from tests.builders.support import QUICK, loans, recipe
from tests.render import sample
from tests.support import MONEY
from validator import locale, render
from validator.builders import build
from validator.language import Language
from validator.locale import __main__ as command
from validator.locale import (
    catalogue_path,
    finished_entries,
    forms,
    passages,
    read_catalogue,
    translate,
    translated_page,
)
from validator.locale.__main__ import messages, messages_in_code, update
from validator.results import Figure, Text, Unit, money, say, say_count
from validator.settings import read_toml

RUSSIAN = Language("ru", currency="RUB")
PACKAGE = Path(validator.__file__).parent
LATIN = re.compile(r"[A-Za-z]{2,}")
PLACEHOLDER = re.compile(r"\{[^{}]*\}")
# Code, a placeholder, a spec key or a file's name, and the title of an English work.
VERBATIM = re.compile(
    r"`.*?`|\{.*?\}|\[card\]|\[models\..*?\]|use = .capital.|grade_before_override|default_grades|init_score|"
    r"\w+\.[a-z_]+|«[A-Z].*?»"
)
# A key, a finding's id, a file's name or a hash.
IDENTIFIER = re.compile(r"\w+(?:[._/]\w+)+|\b[0-9a-f]{8,}\b")
ABBREVIATIONS = """
    AUC CAP CFR CRR CV ECE EMP HTML ICE IV KS LGD LIME MWB OOT OSFI PD PDF PRA PSI ROC SHA SHAP SQL SR SS VIF WoE
    LightGBM ln VI VII ii iii iv vi vii viii ix xi
"""
IN_THE_MANIFEST = "spec Python credit numpy scipy pandas pyarrow duckdb"


@pytest.fixture(scope="module")
def wanted():
    return set(messages())


@pytest.fixture(scope="module")
def entries():
    """Those that a dossier can print, retired ones too."""
    return list(finished_entries(read_catalogue(catalogue_path("ru"))).values())


@pytest.fixture(scope="module")
def missing(wanted, entries):
    return sorted(wanted - {entry.id for entry in entries}, key=forms)


@pytest.fixture(scope="module")
def untranslated_words(missing):
    return english_words(" ".join(wording for english in missing for wording in forms(english)))


def russian(value):
    return re.sub(r"\s", " ", RUSSIAN.text(value))


def english_words(text):
    return set(LATIN.findall(text)) - set(ABBREVIATIONS.split())


def test_every_message_is_translated(missing):
    listed = "".join(f"\n  {english}" for english in missing)
    assert not missing, f"Run `python -m validator.locale`, and translate:{listed}"


def test_translations_have_the_placeholders_of_the_english(entries):
    differing = [
        entry.id
        for entry in entries
        for wording in forms(entry.string)
        if set(PLACEHOLDER.findall(wording)) != set(PLACEHOLDER.findall(forms(entry.id)[-1]))
    ]
    assert differing == []


def test_no_translation_keeps_an_english_word_outside_the_references(entries, wanted):
    cited = {
        passage
        for page in PACKAGE.glob("checks/*/*.md")
        for passage in passages(page.read_text(encoding="utf-8").partition("## References")[2])
    }
    checked = wanted - cited
    wordings = (wording for entry in entries if entry.id in checked for wording in forms(entry.string))
    assert [wording for wording in wordings if english_words(VERBATIM.sub("", wording))] == []


@pytest.mark.parametrize("call", ["say(f'{name} wins')", "say(wording)", "say_count('a loan', plural, 2)"])
def test_a_computed_wording_is_refused(call, tmp_path):
    (tmp_path / "check.py").write_text(f"say('Fine')\n{call}\n")
    with pytest.raises(ValueError, match=r"line 2: say\w* needs its wording as a literal"):
        list(messages_in_code(tmp_path / "check.py"))


FIRMS = ("{count} firm", "{count} firms")


@pytest.fixture
def catalogue(tmp_path, monkeypatch):
    """The path of a small Russian catalogue of the test's own, which stands in for the package's."""
    monkeypatch.setattr(locale, "_FOLDER", tmp_path)
    locale._translations.cache_clear()
    path = catalogue_path("ru")
    update(path, "ru", {"Kept", "The old wording", "Gone", FIRMS})
    translate_the_rest(path, "готово")
    yield path
    locale._translations.cache_clear()


def translate_the_rest(path, wording):
    """As a translator would: fill each empty form, and take away each fuzzy mark."""
    text = re.sub(r'(?m)^(msgstr(?:\[\d\])? )""\n(?!")', rf'\1"{wording}"\n', path.read_text(encoding="utf-8"))
    path.write_text(text.replace(", fuzzy", "").replace("#\n", ""), encoding="utf-8")


def test_a_reworded_message_is_offered_its_old_translation_but_printed_in_english(catalogue):
    assert update(catalogue, "ru", {"Kept", "The older wording", "New"}) == ["New", "The older wording"]
    offered = read_catalogue(catalogue)["The older wording"]
    assert (offered.string, offered.fuzzy) == ("готово", True)
    assert [translate(text, "ru") for text in ("Kept", "The older wording", "New")] == [
        "готово",
        "The older wording",
        "New",
    ]


def test_a_message_whose_plural_alone_is_reworded_is_printed_in_english(catalogue):
    reworded = ("{count} firm", "{count} firms in {place}")
    assert update(catalogue, "ru", {reworded}) == [reworded]
    assert [translate(reworded, "ru", number) for number in (1, 21)] == list(reworded)
    assert translate(FIRMS, "ru", 21) == "готово"


def test_the_wording_in_stored_results_is_still_translated_after_it_has_left_the_source(catalogue):
    for wanted in ({"The older wording"}, {"The oldest wording"}):
        update(catalogue, "ru", wanted)
    assert {translate(english, "ru") for english in ("The old wording", "Gone", FIRMS)} == {"готово"}
    assert "The older wording" not in catalogue.read_text(encoding="utf-8")  # It was never translated.


def test_a_retired_message_that_comes_back_needs_no_translation(catalogue):
    before = catalogue.read_bytes()
    update(catalogue, "ru", {"Kept", "The older wording"})
    assert update(catalogue, "ru", {"Kept", "The old wording", "Gone", FIRMS}) == []
    assert catalogue.read_bytes() == before


def test_rewording_leaves_no_comments_behind(catalogue):
    for wording in ("The older wording", "The oldest wording"):
        update(catalogue, "ru", {wording})
        translate_the_rest(catalogue, "снова")
    assert update(catalogue, "ru", {"The oldest wording"}) == []
    assert "| msgid" not in catalogue.read_text(encoding="utf-8")


def test_the_command_lists_each_missing_message(catalogue, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["locale"])
    monkeypatch.setattr(command, "messages", lambda: ["Kept", "The older wording", "New"])
    command.main()
    tally, *listed = capsys.readouterr().out.splitlines()
    assert tally.endswith("2 of 3 messages left to translate.")
    assert listed == ["  New", "  The older wording"]


def test_every_format_prints_a_retired_message_in_russian_and_a_reworded_one_in_english(catalogue, tmp_path):
    update(catalogue, "ru", {"The older wording"})
    results = sample.holding(*(Text(message=say(text), role="lead") for text in ("Gone", "The older wording")))
    files, _ = render.documents(results, ["html", "pdf", "docx", "xlsx"], "ru")
    for name in render.DOCUMENTS.values():
        (tmp_path / name).write_bytes(files[name])
        text = text_of(tmp_path / name)
        assert ("готово" in text, "The older wording" in text, "Gone" in text) == (True, True, False), name


@pytest.mark.parametrize(
    ("number", "expected"),
    [(1, "1 строка"), (3, "3 строки"), (11, "11 строк"), (21, "21 строка"), (112, "112 строк"), (1024, "1 024 строки")],
)
def test_a_count_takes_its_plural_form(number, expected):
    assert russian(say_count("{count} row", "{count} rows", number)) == expected


def test_numbers_lists_and_dates_are_written_the_russian_way():
    gini = Figure(value=0.392, low=0.36, high=0.423, unit=Unit.INDEX)
    assert re.findall(r"0[.,]\d+", russian(say("{gini:full}", gini=gini))) == ["0,392", "0,360", "0,423"]
    assert "−22,7" in russian(money(-22_700_000))
    assert russian(say("{names}", names=["x", "y", "z"])) == "x, y и z"
    assert russian(RUSSIAN.date(date(2027, 3, 8))).startswith("8 марта 2027")


def test_a_phrase_takes_the_form_that_its_sentence_needs():
    sentence = say(
        "On {sample}, {model} has a Gini of {gini:full}.", sample=say("the test sample"), model="m", gini="0"
    )
    assert russian(sentence) == "На тестовой выборке Джини модели m равен 0."


def test_the_point_of_an_abbreviation_also_ends_the_sentence():
    sentence = say("Its profit under the deployed rule spans {gap}.", gap=say("{amount} k", amount="45"))
    assert russian(sentence).endswith("45 тыс.")


def test_a_method_page_is_translated_however_it_is_wrapped_and_a_banks_own_text_is_kept():
    own = "Our own\ntest.\n\n    a  =  1\n"
    page = f"# Method\n\n## Method\n\n- Tests that each holdout\n  is unseen.\n- {own}"
    assert translated_page(page, "ru") == (
        f"# Method\n\n## Метод\n\n- Проверяет, что отложенные выборки не знакомы модели.\n- {own}"
    )
    assert translated_page(page, "en") == page


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Two built models, so that their record and explanations are there, with money, groups and every framework."""
    folder = tmp_path_factory.mktemp("russian")
    table = loans(3000).assign(amount=1000.0, term=24)
    models = {name: QUICK[name] for name in ("scorecard", "lightgbm")}
    spec = build(recipe(models, {"amount": "amount", "term_months": "term"}), table, jobs=1).write(folder)
    more = {
        "frameworks": [path.stem for path in PACKAGE.glob("engine/frameworks/*.toml")],
        "fairness": {"attributes": ["housing"]},
        "replicates": 200,
    }
    spec.write_text(tomlkit.dumps(read_toml(spec) | MONEY | more), encoding="utf-8")
    dossier = validator.validate(spec, jobs=1)
    assert {check.chapter for check in dossier.results.checks if check.state == "ran"} == set(dossier.results.chapters)
    dossier.write(folder, ["html", "docx", "xlsx"], language="ru")
    return folder, {*table.columns, *table.housing, *models}


def text_of(path):
    if path.suffix == ".pdf":
        return "".join(page.extract_text() for page in PdfReader(path).pages)
    if path.suffix == ".html":
        markup = re.sub(r"<style.*?</style>", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    else:
        with ZipFile(path) as package:
            markup = package.read("word/document.xml" if path.suffix == ".docx" else "xl/sharedStrings.xml").decode()
        markup = re.sub(r"<w:instrText.*?</w:instrText>", "", markup)
    return html.unescape(re.sub(r"<[^>]*>", " ", markup.replace("<wbr>", "")))


@pytest.mark.parametrize("name", ["dossier.html", "dossier.docx"])
def test_no_english_is_left_in_a_russian_dossier(written, entries, untranslated_words, name):
    folder, users_names = written
    text = text_of(folder / name)
    assert len(re.findall("[а-я]+", text)) > 5000
    # The catalogue's own Latin words, which are code and authors, are held to account above.
    cited = {
        word
        for entry in entries
        for wording in forms(entry.string)
        for word in english_words(PLACEHOLDER.sub("", wording))
    }
    expected = users_names | cited | untranslated_words | set(IN_THE_MANIFEST.split())
    assert english_words(IDENTIFIER.sub("", text)) - expected == set()


def test_the_workbooks_sheets_are_named_in_russian(written, untranslated_words):
    names = " ".join(load_workbook(written[0] / "evidence.xlsx").sheetnames)
    assert re.search("[а-я]", names)
    assert english_words(names) - untranslated_words == set()
