import zipfile
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfReader

import validator
from tests.governance.project import ONLY, examples, files, loans, page, results, write_project


def office_text(path):
    with zipfile.ZipFile(path) as package:
        return " ".join(package.read(name).decode() for name in package.namelist() if name.endswith(".xml"))


def brand(**templates):
    Path("templates").mkdir()
    for name, text in templates.items():
        Path("templates", name.replace("_", ".")).write_text(text)
    Path("brand.toml").write_text('templates = "templates"')


def test_the_documented_check_and_brand_appear_in_every_format(cli):
    policy, look = examples("extending.md", "toml")
    Path("bank_checks.py").write_text(examples("extending.md", "python")[0])
    Path("bank.toml").write_text(policy)
    brand(cover_html='{% include "built-in/cover.html" %}<p>Internal to {{ bank }}</p>')
    Path("brand.toml").write_text(look)
    Image.new("RGB", (90, 30), "navy").save("logo.png")
    write_project(".", top='policy = "bank.toml"\nbrand = "brand.toml"\n')
    line = "run spec.toml --checks bank_checks.py --only data.large_loans --format html,pdf,docx,xlsx"
    assert cli(line)[::2] == (0, "")

    amount = loans()["amount"]
    (metric,) = results("dossier")["metrics"]
    assert (metric["value"], metric["rating"]) == (pytest.approx(amount[amount > 5000].sum() / amount.sum()), "red")
    pdf = PdfReader("dossier/dossier.pdf")
    printed = " ".join(one.extract_text() for one in pdf.pages)
    for text in (page("dossier"), printed, office_text("dossier/dossier.docx"), office_text("dossier/evidence.xlsx")):
        assert all(words in text for words in ("Money in large loans", "Large loans dominate the book"))
    assert all("Internal to Example Bank" in text for text in (page("dossier"), printed))
    assert [round(side) for side in pdf.pages[1].mediabox[2:]] == [612, 792]
    assert pdf.pages[0].images[0].image.size == (90, 30)
    assert all(one in files("dossier")["dossier.html"] for one in (b"#7a1230", b"#1f4e79", b"data:image/png"))

    assert "--checks bank_checks.py" in cli("reproduce dossier").err
    assert cli("reproduce dossier --checks bank_checks.py").code == 0


def test_the_documented_check_on_other_loans_rates_the_latest_period(cli):
    Path("latest.py").write_text(examples("extending.md", "python")[1])
    table = loans().assign(month=[f"2026-{month:02}-01" for month in range(1, 13)] * 500)
    table.assign(pd=table["pd"].where(table.month < "2026-12", table["pd"] ** 0.5)).to_csv("loans.csv", index=False)
    Path("spec.toml").write_text('[data]\npath = "loans.csv"\ntarget = "y"\ndate = "month"\n[models.m]\npd = "pd"')
    assert cli("run spec.toml --checks latest.py --only latest --format html")[::2] == (0, "")
    assert [(one["id"], one["rating"]) for one in results("dossier")["findings"]] == [("latest.scores/psi/m", "red")]
    assert all(words in page("dossier") for words in ("The latest period", "the earlier periods", "2026-12"))


def test_the_look_stays_with_the_results_and_outside_the_fingerprint(dossier, cli):
    fingerprint = validator.load(dossier).results.fingerprint
    brand(brand_css="h1 { letter-spacing: 7px }")
    assert cli("render dossier --format html --brand brand.toml")[::2] == (0, "")
    Path("brand.toml").write_text("")
    assert "templates that came in results.json" in cli("render dossier").err
    assert b"letter-spacing: 7px" in files(dossier)["dossier.html"]
    assert validator.load(dossier).results.fingerprint == fingerprint
    cli("render dossier --brand brand.toml")
    assert b"letter-spacing: 7px" not in files(dossier)["dossier.html"]


@pytest.mark.parametrize(
    ("templates", "said"),
    [
        ({"cover_html": "\n{% if %}"}, "cover.html, line 2"),
        ({"cover_html": "\n{{ absent }}"}, "cover.html, line 2"),
        ({"cover_html": "{{ outline.__class__.__name__ }}"}, "SecurityError"),
        (
            {"section_html": "{{ outline.body[-1].parts[1].source.copy() }}"},
            "SecurityError",
        ),
        ({"cover_html": '{% include "../../pyproject.toml" %}'}, "TemplateNotFound"),
        ({"cover_html": '<link rel="attachment" href="spec.toml">'}, "link, base or iframe"),
        ({"covr_html": ""}, "Did you mean 'cover.html'"),
        ({"screen_html": ""}, "replaces none"),
    ],
)
def test_a_faulty_or_overreaching_template_is_bad_input(dossier, cli, templates, said):
    brand(**templates)
    before = files(dossier)
    code, _, err = cli("render dossier --format html --brand brand.toml")
    assert (code, said in err) == (2, True), err
    assert files(dossier) == before


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ('colour = "#ffe600"', "too light"),
        ('colour = "red; x"', "colour ="),
        ('paper = "a3"', "'a4' or 'letter'"),
        ('logo = "loans.csv"', "not a PNG or JPEG"),
        ('templates = "absent"', "no such folder"),
        ('color = "#000000"', "Did you mean 'colour'"),
    ],
)
def test_a_faulty_brand_is_bad_input(dossier, cli, setting, said):
    Path("brand.toml").write_text(setting)
    code, _, err = cli(f"run spec.toml --only {ONLY} --brand brand.toml")
    assert (code, said in err) == (2, True)


@pytest.mark.parametrize(
    ("source", "said"), [("x = 1", "declares no check"), ("\n1 / 0", "own.py, line 2"), ("def", "SyntaxError")]
)
def test_a_faulty_file_of_checks_is_bad_input(dossier, cli, source, said):
    Path("own.py").write_text(source)
    code, _, err = cli("run spec.toml --checks own.py")
    assert (code, said in err) == (2, True)
