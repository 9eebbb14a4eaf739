import base64
import io
import re
import shutil
import subprocess
import time
import zipfile
from datetime import date

import docx
import pytest
from docx.oxml.ns import qn
from fontTools.ttLib import TTFont
from lxml import etree
from PIL import Image
from pypdf import PdfReader

from tests.render import sample
from validator.render.word.dossier import word_document
from validator.results import Axis, Chart, Figure, Series, Table, Unit, lead, percent, say
from validator.results.brand import Brand
from validator.results.provenance import Changes
from validator.results.review import Review

AWKWARD = [
    "<unknown>",
    "$10k-$20k",
    "_MISSING_",
    "=1+1",
    "{{ 7*7 }}",
    "Москва",
    "bell\x07",
    "file:///notes.txt",
    "0123",
]


@pytest.fixture(scope="module")
def written():
    return word_document(sample.results(), "en")


@pytest.fixture(scope="module")
def document(written):
    return docx.Document(io.BytesIO(written))


def reviewed():
    """Results with a previous dossier, an answer, a finding of the reviewer's own and an opinion."""
    moved = Table(title=say("What moved"), columns=["metric"], rows=[["gini"]], placement="data")
    changes = Changes(
        previous="0" * 64, previous_created=date(2025, 3, 31), findings={}, blocks=[lead(say("Little.")), moved]
    )
    results = sample.results(changes=changes)
    review = Review(
        fingerprint=results.fingerprint,
        as_of=date(2026, 4, 2),
        source=b"",
        opinion={
            "decision": "approve_with_conditions",
            "by": "The validator",
            "date": "2026-04-01",
            "text": "**Fit** for use.",
            "conditions": ["Refit."],
        },
        commentary={"scope": "A remark.\n\n- A point."},
        findings={results.findings[0].id: {"response": "=A1 is agreed.", "status": "closed"}},
        own_findings={"manual": {"title": "No manual", "observation": "None was found.", "severity": "low"}},
    )
    return results.model_copy(update={"review": review})


def opened(*blocks, **changes):
    return docx.Document(io.BytesIO(word_document(sample.holding(*blocks, **changes), "en")))


def texts(document, style):
    return [one.text for one in document.paragraphs if one.style.name == style]


def tables_headed(document, head):
    tables = [[[cell.text for cell in row.cells] for row in table.rows] for table in document.tables]
    return [rows for rows in tables if rows[0][0] == head]


def test_headings_are_numbered_by_their_styles(document):
    assert texts(document, "Heading 1")[:5] == ["Summary", "Sign-off", "Scope", "Findings register", "Data and samples"]
    assert "Gini, AUC and KS\t■\xa0Red" in texts(document, "Heading 2")
    assert all(document.styles[f"Heading {level}"].element.xpath("w:pPr/w:numPr") for level in (1, 2))


def test_every_style_that_is_used_is_defined(document):
    used = document.element.xpath("//w:pStyle/@w:val | //w:rStyle/@w:val | //w:tblStyle/@w:val")
    assert len(set(used)) > 25
    assert set(used) <= {style.style_id for style in document.styles}


def test_every_link_and_page_reference_has_its_bookmark(document):
    marks = document.element.xpath("//w:bookmarkStart/@w:name")
    pages = re.findall(r"PAGEREF (\S+)", " ".join(document.element.xpath("//w:instrText/text()")))
    assert len(marks) == len(set(marks))
    assert {"finding_1", "scope"} <= {*document.element.xpath("//w:hyperlink/@w:anchor"), *pages} <= set(marks)


def test_fields_are_closed_and_word_is_asked_to_fill_the_contents(document):
    ends = document.element.xpath("//w:fldChar/@w:fldCharType")
    assert ends.count("begin") == ends.count("separate") == ends.count("end")
    (choice,) = document.element.xpath("//*[@Requires][.//w:instrText[contains(., 'TOC ')]]")
    assert choice.get("Requires") in choice.nsmap
    assert document.settings.element.find(qn("w:updateFields")) is not None


def test_captions_bear_the_numbers_that_word_will_count(document):
    for name in ("Table", "Figure"):
        shown = document.element.xpath(
            f"//w:r[contains(w:instrText, 'SEQ {name}')]/following-sibling::w:r[2]/w:t/text()"
        )
        assert len(shown) > 5
        assert shown == [str(number) for number in range(1, len(shown) + 1)]


def test_a_wide_table_keeps_every_column_and_repeats_its_head(document):
    heads = [head for rows in tables_headed(document, "Feature") for head in rows[0][1:]]
    assert heads == [f"col{at:02}" for at in range(23)]
    assert len(document.element.xpath("//w:tr[w:trPr/w:tblHeader][w:tc[1]//w:t='Feature']")) > 1


def test_a_chart_is_a_picture_in_the_models_colours_with_alternative_text():
    document = opened(sample.profit_chart(sample.TWO), models=sample.TWO)
    assert document.element.xpath("//wp:docPr/@descr") == [
        "Profit by approval rate. Across: Approval rate. Up the side: Profit, EUR. "
        "Series: scorecard, Deployed rule, full and Approve all."
    ]
    (part,) = document.part.package.image_parts
    colours = {colour for _, colour in Image.open(io.BytesIO(part.blob)).getcolors(1 << 24)}
    assert {(0x17, 0x54, 0x9A), (0xD4, 0x67, 0xA5)} <= colours


def test_the_users_text_stays_text():
    table = Table(title=say("Labels"), columns=["label"], rows=[[label] for label in [*AWKWARD, " two\nlines "]])
    chart = Chart(
        title=say("Of {name}", name="\x07"),
        x=Axis(),
        y=Axis(categories=[*AWKWARD, "東京"]),
        series=[Series(style="bars")],
    )
    method = "## Purpose\n\n![a picture](chart.png) [a paper](paper.html) \x07"
    document = opened(
        checks=[sample.check("data.split", "Split", table, chart, method=method)], title=" ".join(AWKWARD * 9)
    )
    expected = [label.replace("\x07", "\\x07") for label in AWKWARD]
    assert tables_headed(document, "label") == [[[text] for text in ["label", *expected, " two\nlines "]]]
    assert not [link for link in document.part.package.iter_rels() if link.is_external]
    instructions = {text.split()[0] for text in document.element.xpath("//w:instrText/text()")}
    assert instructions == {"TOC", "PAGEREF", "SEQ"}


def test_rounding_hides_no_limit():
    rows = [[Figure(value=value, unit=Unit.INDEX, edges=(0.25,))] for value in (0.2496, 0.2504)] + [[percent(0.0004)]]
    document = opened(Table(title=say("Close"), columns=["figure"], rows=rows))
    assert tables_headed(document, "figure") == [[["figure"], ["0.2496"], ["0.2504"], ["0.04%"]]]


def test_the_embedded_typeface_can_be_unmasked_with_its_key(written):
    with zipfile.ZipFile(io.BytesIO(written)) as package:
        face = etree.fromstring(package.read("word/fontTable.xml")).find(".//{*}embedRegular")
        data = bytearray(package.read("word/fonts/font1.odttf"))
    key = bytes.fromhex(re.sub(r"\W", "", face.get(qn("w:fontKey"))))
    for at in range(32):
        data[at] ^= key[15 - at % 16]
    assert TTFont(io.BytesIO(data))["name"].getDebugName(1) == "Source Sans Pro"


def test_the_same_results_give_the_same_bytes_at_another_time(written, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert word_document(sample.results(), "en") == written


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_finds_the_numbers_and_pages_that_the_contents_give(written, tmp_path):
    (tmp_path / "dossier.docx").write_bytes(written)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", "dossier.docx"], cwd=tmp_path, check=True)
    pages = ["".join(page.extract_text().split()) for page in PdfReader(tmp_path / "dossier.pdf").pages]
    contents = next(page for page in pages if "Contents" in page)
    for heading in ("5.1Gini,AUCandKS■Red", "A.1Weightofevidence"):
        last = max(number for number, page in enumerate(pages, 1) if heading in page)
        assert f"{heading}{last}" in contents
    assert f"Page2of{len(pages)}" in pages[1]


def test_the_banks_logo_colours_and_paper_are_used():
    Image.new("RGB", (400, 200), "teal").save(logo := io.BytesIO(), "png")
    brand = Brand(
        name="A bank",
        logo=base64.b64encode(logo.getvalue()).decode(),
        colour="#005544",
        model_colours=["#112233"],
        paper="letter",
    )
    document = opened(brand=brand)
    assert [(one.page_width.inches, one.page_height.inches) for one in document.sections] == [(8.5, 11)] * 2
    assert [(one.width.pt, one.height.pt) for one in document.inline_shapes] == [(90, 45)]
    assert str(document.styles["Heading 1"].font.color.rgb) == "005544"
    assert "112233" in document.element.xpath("//w:color/@w:val")


def test_the_review_and_the_changes_are_in_it():
    document = docx.Document(io.BytesIO(word_document(reviewed(), "en")))
    assert "Since the previous dossier" in texts(document, "Heading 1")
    assert "Approve with conditions" in texts(document, "Verdict")
    assert "Response\t=A1 is agreed." in texts(document, "Fact")
    assert "A point." in texts(document, "List Bullet")
