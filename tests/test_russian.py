"""The Russian catalogue against the source, and a whole dossier written with it.

After changing any wording, run `python -m validator.locale` and translate what it leaves.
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

import validator
from tests.builders.support import QUICK, loans, recipe
from tests.support import MONEY
from validator.builders import build
from validator.language import Language
from validator.locale import catalogue_path, passages, read_catalogue, translated_page
from validator.locale.__main__ import forms, messages, said, unfinished, update
from validator.results import CHAPTERS, SAMPLE_PHRASES, Figure, Unit, money, say, say_count
from validator.settings import read_toml

RUSSIAN = Language("ru", currency="RUB")
PACKAGE = Path(validator.__file__).parent
LATIN = re.compile(r"[A-Za-z]{2,}")
PLACEHOLDER = re.compile(r"\{[^{}]*\}")
# Code, a placeholder, a spec key or a file's name, and the title of an English work.
VERBATIM = re.compile(r"`.*?`|\{.*?\}|\[card\]|\w+\.[a-z_]+|«[A-Z].*?»")
# A key, a finding's id, a file's name or a hash.
IDENTIFIER = re.compile(r"\w+(?:[._/]\w+)+|\b[0-9a-f]{8,}\b")
ABBREVIATIONS = """
    AUC CAP CFR CRR CV ECE EMP HTML ICE IV KS LGD LIME MWB OOT OSFI PD PDF PRA PSI ROC SHA SHAP SQL SR SS VIF WoE
    LightGBM ln VI VII ii iii iv vi vii viii ix xi
"""
IN_THE_MANIFEST = "spec Python credit numpy scipy pandas pyarrow duckdb"


@pytest.fixture(scope="module")
def entries():
    return [entry for entry in read_catalogue(catalogue_path("ru")) if entry.id]


def russian(value):
    return re.sub(r"\s", " ", RUSSIAN.text(value))


def english_words(text):
    return set(LATIN.findall(text)) - set(ABBREVIATIONS.split())


def test_the_catalogue_holds_every_message_and_no_other(entries):
    assert {entry.id for entry in entries} == messages()
    assert "#~" not in catalogue_path("ru").read_text(encoding="utf-8")


def test_every_message_is_translated_in_every_form(entries):
    assert [entry.id for entry in unfinished(entries)] == []
    assert {len(entry.string) for entry in entries if entry.pluralizable} == {3}


def test_translations_have_the_placeholders_of_the_english(entries):
    differing = [
        entry.id
        for entry in entries
        for wording in forms(entry.string)
        if set(PLACEHOLDER.findall(wording)) != set(PLACEHOLDER.findall(forms(entry.id)[-1]))
    ]
    assert differing == []


def test_no_translation_keeps_an_english_word_outside_the_references(entries):
    cited = {
        passage
        for page in PACKAGE.glob("checks/*/*.md")
        for passage in passages(page.read_text(encoding="utf-8").partition("## References")[2])
    }
    wordings = (wording for entry in entries if entry.id not in cited for wording in forms(entry.string))
    assert [wording for wording in wordings if english_words(VERBATIM.sub("", wording))] == []


@pytest.mark.parametrize("call", ["say(f'{name} wins')", "say(wording)", "say_count('a loan', plural, 2)"])
def test_a_computed_wording_is_refused(call, tmp_path):
    (tmp_path / "check.py").write_text(f"say('Fine')\n{call}\n")
    with pytest.raises(ValueError, match=r"line 2: say\w* needs its wording as a literal"):
        list(said(tmp_path / "check.py"))


def test_an_update_keeps_what_stands_and_marks_what_was_reworded(tmp_path):
    path = tmp_path / "dossier.po"
    update(path, "ru", {"Kept", "The old wording", "Gone"})
    path.write_text(re.sub(r'(msgid ".+"\nmsgstr )""', r'\1"done"', path.read_text()))

    wanted = {"Kept", "The older wording", ("{count} firm", "{count} firms")}
    left = update(path, "ru", wanted)
    assert {entry.id: (forms(entry.string)[0], entry.fuzzy) for entry in left} == {
        "The older wording": ("done", True),
        ("{count} firm", "{count} firms"): ("", False),
    }
    assert {entry.id for entry in read_catalogue(path) if entry.id} == wanted


@pytest.mark.parametrize(
    ("number", "expected"),
    [(1, "1 строка"), (3, "3 строки"), (11, "11 строк"), (21, "21 строка"), (112, "112 строк"), (1024, "1 024 строки")],
)
def test_a_count_takes_its_plural_form(number, expected):
    assert russian(say_count("{count} row", "{count} rows", number)) == expected


def test_numbers_lists_and_dates_are_written_the_russian_way():
    gini = Figure(value=0.392, low=0.36, high=0.423, unit=Unit.INDEX)
    sentence = say(
        "On {sample}, {model} has a Gini of {gini:full}.", sample=SAMPLE_PHRASES["test"], model="m", gini=gini
    )
    assert russian(sentence) == "На тестовой выборке Джини модели m равен 0,392 (95% ДИ от 0,360 до 0,423)."
    assert russian(money(-22_700_000)) == "−22,7 млн RUB"
    assert russian(say("{names}", names=["x", "y", "z"])) == "x, y и z"
    assert russian(RUSSIAN.date(date(2027, 3, 8))).startswith("8 марта 2027")


def test_the_point_of_an_abbreviation_also_ends_the_sentence():
    sentence = say("Its profit under the deployed rule spans {gap}.", gap=money(45_000))
    assert Language("ru").text(sentence).endswith("45,0\N{NO-BREAK SPACE}тыс.")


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
    assert {check.chapter for check in dossier.results.checks if check.state == "ran"} == set(CHAPTERS)
    dossier.write(folder, ["html", "docx", "xlsx"], language="ru")
    return folder, {*table.columns, *table.housing, *models}


def text_of(path):
    if path.suffix == ".html":
        markup = re.sub(r"<style.*?</style>", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    else:
        with ZipFile(path) as package:
            markup = package.read("word/document.xml").decode()
        markup = re.sub(r"<w:instrText.*?</w:instrText>", "", markup)
    return html.unescape(re.sub(r"<[^>]*>", " ", markup.replace("<wbr>", "")))


@pytest.mark.parametrize("name", ["dossier.html", "dossier.docx"])
def test_no_english_is_left_in_a_russian_dossier(written, entries, name):
    folder, users_names = written
    text = text_of(folder / name)
    assert "Отчёт о валидации модели" in text
    # The catalogue's own Latin words, which are code and authors, are held to account above.
    cited = {
        word
        for entry in entries
        for wording in forms(entry.string)
        for word in english_words(PLACEHOLDER.sub("", wording))
    }
    assert english_words(IDENTIFIER.sub("", text)) - users_names - cited - set(IN_THE_MANIFEST.split()) == set()


def test_the_workbook_is_in_russian(written):
    book = load_workbook(written[0] / "evidence.xlsx")
    assert book.sheetnames[:5] == ["Содержание", "Проверки", "Замечания", "Метрики", "Данные графиков"]
    assert [name for name in book.sheetnames if not re.search("[а-я]", name)] == []
