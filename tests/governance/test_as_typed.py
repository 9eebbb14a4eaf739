"""A review is printed as it was typed, but for the Markdown that the manual names."""

import docx
import openpyxl
import pytest
from pypdf import PdfReader

from tests.governance.project import OPINION, page, review
from validator.governance.review import read_review
from validator.render.outline.markdown import commentary_parts, prose_lines
from validator.render.outline.parts import plain_text

PATH = r"S:\risk\tests\new.xlsx"
SIGNS = ["PD*LGD*EAD", "> 90 days", "# of defaults is 12", PATH]


def test_signs_and_paths_in_the_drafts_own_quotes_reach_every_format(dossier, cli):
    draft = (dossier / "review.toml").read_text(encoding="utf-8")
    opening = next(line for line in draft.splitlines(keepends=True) if line.startswith("response = "))
    # Saved by Notepad, with its mark and its line endings.
    typed = draft.replace(opening, opening + "\n\n".join(SIGNS) + "\n")
    (dossier / "review.toml").write_text(typed, encoding="utf-8-sig", newline="\r\n")
    assert cli("render dossier --format html,pdf,docx,xlsx")[::2] == (0, "")
    sheet = openpyxl.load_workbook(dossier / "evidence.xlsx")["Findings"]
    printed = {
        "html": page(dossier),
        "pdf": "".join(leaf.extract_text() for leaf in PdfReader(dossier / "dossier.pdf").pages),
        "docx": "".join(text.text for text in docx.Document(dossier / "dossier.docx").element.iter("{*}t")),
        "xlsx": " ".join(str(cell) for row in sheet.values for cell in row),
    }
    assert [(name, sign) for name, text in printed.items() for sign in SIGNS if sign not in text] == []


@pytest.mark.parametrize(
    "typed",
    [
        *SIGNS,
        "> 90 days: 12\n> 60 days: 30",
        ">= 5%",
        "# Defaults: 12",
        "# 3 grades fail",
        "## Loan #",
        "#",
        "x**2 + y**2",
        "2 * PD * LGD, and *so* on",
        "__MISSING__ and _MISSING_ in __init__.py",
        "- 5% on the year",
        "+ 3 points\n+ 2 points",
        "Change in Gini:\n+ 2 points in north\n- 5 points in south\n- 3 points in east",
        "- 5 points\n- 3 points",
        "- $5m\n- EUR 3m",
        "+ ranks well\n- drifts\n- is slow",
        "age 0.42 (**), income 0.31 (**)",
        "age 0.42 [***] and income 0.31 [***]",
        "age 0.42***, income 0.31***",
        'marked "**" or "**"',
        "It doesn`t rank and won`t be used",
        "In the `90s it didn`t",
        "2019. A good year\n2023. A bad one",
        "1) first\n2) second",
        "w[i](1-p) and f[i]()",
        "R&D; &copy; &#35;",
        "<risk@bank.example>",
        r"\\server\share\_old\*.xlsx",
        r"out\*.csv",
        r"Models\_archive\__init__.py",
        "1. Load\na. check ids\nii. check dates",
        r"[memo](\\server\memo.pdf)",
        "---",
        "Result\n-----",
        "Grade\tPD\nA\t0.1%\nB\t0.5%",
        "Grade  PD   DR\nA      0.1  0.2",
        "Grades affected:\n7. Watch\n8. Substandard",
        "Steps:\n• one\na) two\n(iv) three\n1.1 Four",
        "Development 0.61\n-0.05 out of time",
        "~~~ 5% a year",
        "| a | b |\n|---|---|\n| 1 | 2 | 3 |",
    ],
)
def test_text_that_looks_like_markdown_loses_nothing(typed):
    assert [plain_text(part.words) for part in commentary_parts(typed)] == typed.splitlines()
    assert list(map(plain_text, prose_lines(typed))) == typed.splitlines()


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("# Scope\nOne\nparagraph", ["Scope", "One paragraph"]),
        ("## of note ##", ["of note"]),
        ("**Bold**, __also bold__ and `code`", ["Bold, also bold and code"]),
        ("- old loans\n- new loans", ["• old loans", "• new loans"]),
        ("* 5 loans\n* 7 loans", ["• 5 loans", "• 7 loans"]),
        ("It isn`t `pd` (**-5%**), but ``a`b``", ["It isn`t pd (-5%), but a`b"]),
        ("1. one\n1. two", ["1. one", "2. two"]),
        (r"PD\*LGD\*EAD", ["PD*LGD*EAD"]),
        ('[memo](отчёт.pdf "Of 2026")', ['memo (отчёт.pdf "Of 2026")']),
    ],
)
def test_the_documented_markdown_still_counts(typed, printed):
    assert list(map(plain_text, prose_lines(typed))) == printed


@pytest.mark.parametrize(("opinion", "is_shown"), [(OPINION, False), ({}, True)])
def test_commentary_on_other_results_is_withheld_or_marked(dossier, cli, opinion, is_shown):
    path = dossier / "review.toml"
    path.write_text('fingerprint = "0123456789abcdef"')
    review(dossier, opinion=opinion, commentary={"summary": "I approve it."})
    assert cli("render dossier --format html")[0] == 0
    assert "other results" in page(dossier, "summary")
    assert ("I approve it." in page(dossier)) == is_shown


def summary_in(folder, written):
    text = f'fingerprint = "0123456789abcdef"  # it\'s "\n[commentary]\nsummary = {written}\nscope = "a\\nb"'
    (folder / "review.toml").write_text(text, encoding="utf-8")
    commentary = read_review(folder).commentary
    assert commentary["scope"] == "a\nb"
    return commentary["summary"]


@pytest.mark.parametrize("quotes", ['"', '"""', "'", "'''"])
@pytest.mark.parametrize(
    "typed",
    [
        PATH,
        r"C:\Users\me",
        r"S:\new.xlsx",
        r"D:\tests",
        r"S:\Model risk\new",
        r"\\server\new.pdf",
        r"\beta > 0",
        r"C:\new\tests",
        r"N:\notes",
        r"\\srv\team\new",
    ],
)
def test_backslashes_that_are_no_escapes_stay_in_any_quotes(tmp_path, quotes, typed):
    assert summary_in(tmp_path, f"{quotes}See {typed} there{quotes}") == f"See {typed} there"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"Plan A:\nwait.\r\nSee\ncalibration.ece\tfirst"', "Plan A:\nwait.\r\nSee\ncalibration.ece\tfirst"),
        (r'"S:\\risk\\tests\\new.xlsx\nis \"it\" \u2265"', f'{PATH}\nis "it" ≥'),
        (r'"Grade C:\nToo few. See \\\\srv\\team\nand wait"', "Grade C:\nToo few. See \\\\srv\\team\nand wait"),
        ('"""\none \\\n  line"""', "one line"),
    ],
)
def test_the_escapes_in_a_stored_review_keep_their_meaning(tmp_path, written, meant):
    assert summary_in(tmp_path, written) == meant


@pytest.mark.parametrize("account", [r"BANK\nsmith", r"BANK\tnovak"])
def test_an_account_name_in_double_quotes_holds_no_escape(tmp_path, account):
    text = f'fingerprint = "0123456789abcdef"\n[opinion]\nby = "{account}"\n[findings.a]\nowner = "{account}"'
    (tmp_path / "review.toml").write_text(text)
    read = read_review(tmp_path)
    assert (read.opinion.by, read.findings["a"].owner) == (account, account)


def test_an_empty_cell_of_a_pasted_row_keeps_its_place(dossier, cli):
    review(dossier, commentary={"summary": "Grade\tPDs\tDefaults\nGradeB\t\tUnknown"})
    cli("render dossier --format pdf")
    pages = (leaf.extract_text(extraction_mode="layout") for leaf in PdfReader(dossier / "dossier.pdf").pages)
    lines = "\n".join(pages).splitlines()
    row = next(number for number, line in enumerate(lines) if "GradeB" in line)
    head = next(line for line in reversed(lines[:row]) if line.strip())
    assert lines[row].index("Unknown") == pytest.approx(head.index("Defaults"), abs=3)
