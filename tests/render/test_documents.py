import base64
import io
import re

import pytest
import tinycss2
from fontTools.ttLib import TTFont

from tests.render import sample
from tests.render.reading import documents, first_pages, parsed, text_of
from validator import render
from validator.render.html import HtmlDossier
from validator.results import Axis, Chart, Figure, Series, Table, Text, Unit, count, lead, money, say

AWKWARD = ["<unknown>", "$10k-$20k", "_MISSING_", "=1+1", "{{ 7*7 }}", "Доход", "a\x07b", '"</style>']


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return documents(sample.results(), tmp_path_factory.mktemp("usual"))


def screen(results):
    return parsed(HtmlDossier(results, "en").screen())


def test_sections_come_in_order_with_bookmarks_and_page_numbers(usual):
    starts = first_pages(usual.pdf)
    assert list(starts) == [
        "Summary", "Sign-off", "Contents", "1 Scope", "2 Findings register", "3 Data and samples", "4 Factors",
        "5 Discrimination", "6 Economics", "7 Opinion and signatures", "A Detailed evidence", "B Methods",
        "C Ratings and limits", "D Regulatory cross-reference", "E Manifest",
    ]  # fmt: skip
    assert all(f"Page {at} of {len(usual.pages)}" in page for at, page in enumerate(usual.pages[1:], 2))


def test_the_cover_says_draft_and_synthetic_and_gives_the_fingerprint(usual):
    assert "DRAFT" in usual.pages[0]
    assert "The data is synthetic" in usual.pages[0]
    assert sample.results().fingerprint in usual.pages[0].replace(" ", "")
    assert "synthetic" not in text_of(screen(sample.holding(synthetic=False)).find("body")).lower()


def test_a_finding_gives_the_page_of_its_evidence(usual):
    page = int(re.search(r"5\.1 Gini, AUC and KS ?, page ?(\d+)", " ".join(usual.pages))[1])
    assert page == first_pages(usual.pdf)["5 Discrimination"]


def test_ids_are_unique_and_every_link_stays_inside_the_file(usual):
    ids = [element.get("id") for element in usual.html.iter() if element.get("id")]
    assert len(ids) == len(set(ids))
    assert {link.get("href") for link in usual.html.iter("a")} <= {f"#{one}" for one in ids}
    assert set(re.findall(r'url\("?(data:|#|.)', usual.source)) == {"data:", "#"}
    assert not re.search(r"<script|<link| src=", usual.source)


def test_every_check_has_one_section_and_links_back_to_its_findings(usual):
    sections = [one for one in usual.html.iter("section") if one.get("class") in ("check", "absent")]
    assert [text_of(one[0])[:3] for one in sections] == ["3.1", "4.1", "5.1", "6.1", "6.2"]
    assert "F1, F2, F3" in text_of(sections[2])
    assert text_of(sections[3]).endswith("Not run")
    chapter = text_of(usual.html.find(".//section[@id='chapter-6']"))
    assert chapter.count("The spec gives no loan economics. To run it, set economics") == 1
    assert "Only for programs" not in usual.source


def test_a_table_with_24_columns_keeps_them_all_in_the_pdf(usual):
    text = " ".join(usual.pages)
    assert all(f"col{at:02}" in text and f"0.2{at:02}" in text for at in range(23))
    assert "Showing 3 of 5 rows" in text
    assert "row 3" not in text


def test_the_embedded_font_keeps_its_copyright_but_not_its_reserved_name(usual):
    names = TTFont(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]+)', usual.source)[1])))["name"]
    assert "Adobe" in names.getDebugName(0)
    assert not any("Source" in names.getDebugName(record) for record in (1, 4, 6))


def test_the_same_results_give_the_same_html(usual):
    assert HtmlDossier(sample.results(), "en").screen() == usual.source


def test_six_models_with_long_names_keep_to_the_page_limits(tmp_path):
    results = sample.results(sample.SIX, title="A very long title " * 12, checks=sample.results().checks[2:])
    starts = first_pages(documents(results, tmp_path).pdf)
    assert starts["Summary"] == 2
    assert starts["Sign-off"] <= 4
    assert starts["Contents"] == starts["Sign-off"] + 1


def test_the_summary_says_what_was_not_tested_and_why(usual):
    summary = text_of(usual.html.find(".//section[@id='summary']"))
    assert "What was not tested" in summary
    assert "The spec gives no loan economics.Economics (the whole chapter)" in summary


def test_a_table_has_one_unit_of_money_and_no_empty_column_or_interval():
    nothing = Figure(value=0, low=0, high=0, unit=Unit.PERCENT)
    rows = [[money(7_070_000), money(654_000), None, nothing]]
    table = Table(title=say("Sums"), columns=["Profit", "Gain", "Remark", "Share"], rows=rows)
    printed = screen(sample.holding(table)).find(".//section[@id='check-3-1']")
    assert [text_of(cell).split() for cell in printed.iter("td")] == [["7.07", "m"], ["0.65", "m"], ["0.0%"]]


def test_a_model_that_was_not_built_here_has_no_development_chapter():
    checks = [*sample.holding().checks, sample.not_run("development.record", "How the models were built")]
    results = sample.holding(checks=checks)
    assert "How the models were built" not in text_of(screen(results))
    contents, obstacles = render.documents(results, ["xlsx", "docx"], "en", lambda step: None)
    assert {render.DOCUMENTS["xlsx"], render.DOCUMENTS["docx"]} <= set(contents)
    assert not obstacles


def test_an_overfull_sign_off_page_is_set_smaller_and_loses_nothing(tmp_path):
    sentences = [Text(message=say("Sentence {number}.", number=count(number))) for number in range(40)]
    sign_off = sample.results().sign_off.model_copy(update={"blocks": sentences})
    page = documents(sample.holding(sign_off=sign_off), tmp_path).pages[2]
    assert all(words in page for words in ("Sign-off", "Sentence 0.", "Sentence 39.", "Signature"))


def test_findings_with_one_cause_stand_together_and_are_counted_once():
    cause, other, effect = (sample.finding(number, "full") for number in range(3))
    html = screen(sample.results(findings=[cause, other, effect.model_copy(update={"part_of": cause.id})]))
    assert [text_of(entry[0][0]) for entry in html.iter("article")] == ["F1", "F1.1", "F2"]
    assert "2 red and 0 amber" in text_of(html.find(".//section[@id='findings']"))
    assert "The same cause lies behind F1.1." in text_of(html.find(".//section[@id='summary']"))


def test_a_cell_links_to_a_check_that_is_in_the_dossier(usual):
    section = usual.html.find(".//section[@id='cross-reference']")
    links = [(link.text, link.get("href")) for link in section.iter("a")]
    assert links == [("4.1 Weight of evidence", "#check-4-1"), (", page\N{NO-BREAK SPACE}", "#check-4-1")]
    assert "data.absent" in text_of(section)


def test_a_failed_check_is_announced_on_the_cover_and_in_the_summary(tmp_path):
    failed = sample.check("data.split", "Split quality", state="failed", rating=None, explanation=say("It broke."))
    pages = documents(sample.holding(checks=[failed]), tmp_path).pages
    assert all("1 check failed" in page and "Split quality" in page for page in pages[:2])


def test_no_findings_is_not_green_while_a_required_check_is_missing(usual):
    overall = usual.html.find(".//section[@id='summary']//tbody")[-1]
    assert [cell[0].get("class") for cell in overall[1:]] == ["badge inconclusive", "badge red"]


def test_the_users_text_stays_text_in_tables_charts_and_the_pdf(tmp_path):
    table = Table(title=say("Labels"), columns=["label"], rows=[[label] for label in AWKWARD])
    series = [Series(style="bars", label=label, x=[1], y=[at]) for at, label in enumerate(AWKWARD)]
    chart = Chart(title=say("Of {name}", name=AWKWARD[-1]), x=Axis(), y=Axis(categories=AWKWARD), series=series)
    written = documents(sample.holding(table, chart, title=" ".join(AWKWARD)), tmp_path)
    expected = [label.replace("\x07", "\\x07") for label in AWKWARD]
    section = written.html.find(".//section[@class='check']")
    assert [text_of(cell) for cell in section.iter("td")] == expected
    drawn = [text.text for text in section.findall(".//{*}text")]
    assert [drawn.count(label) for label in expected] == [2] * len(expected)  # on the axis and in the legend
    printed = "".join(written.pages).replace(" ", "")
    running = printed.replace("".join(expected).replace(" ", ""), "\0")
    assert running.count("\0") == len(written.pages) + 3  # each page's title, the table, the axis and the legend


def test_a_method_page_embeds_and_links_nothing(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("confidential")
    method = (
        f'## Purpose\n\n![a picture](chart.png) [a paper](paper.html) <link rel="attachment" href="{secret.as_uri()}">'
    )
    written = documents(sample.holding(checks=[sample.check("data.split", "Split", method=method)]), tmp_path)
    section = written.html.find(".//section[@class='method']")
    assert "Purpose. a picture a paper (paper.html) <link rel=" in text_of(section)
    assert not {"a", "img", "link"} & {element.tag for element in section.iter()}
    assert set(written.pdf.attachments) == {"results.json", "review.toml"}


def test_the_typesetter_refuses_a_file_that_a_template_names(tmp_path, monkeypatch, caplog):
    picture = tmp_path / "picture.svg"
    picture.write_text('<svg xmlns="http://www.w3.org/2000/svg"><text y="20">confidential</text></svg>')
    monkeypatch.setattr(HtmlDossier, "paper", lambda self, only=None: f'<img src="{picture.as_uri()}">')
    assert documents(sample.holding(), tmp_path).pages[0].count("confidential") == 0
    assert "nothing but its own fonts" in caplog.text
    caplog.clear()


def test_a_money_column_shares_one_scale_and_a_group_is_named_once():
    rows = [["a", count(1), money(22.7e6)], ["a", count(2), money(4e5)], ["b", None, money(-3e6)]]
    table = Table(title=say("Profit"), columns=["x", "y", "z"], rows=rows, groups=1)
    section = screen(sample.holding(table)).find(".//section[@class='check']")
    cells = [[text_of(cell) for cell in row] for row in section.find(".//tbody")]
    assert cells == [["a", "1", "22.7 m"], ["", "2", "0.4 m"], ["b", "", "−3.0 m"]]
    assert "Money is in EUR." in text_of(section)


def test_a_check_opens_with_its_result_and_sets_names_apart():
    blocks = [Text(message=say("Detail.")), lead(say("{model} ranks well.", model="full"))]
    opening = screen(sample.holding(*blocks)).find(".//section[@class='check']/p")
    assert (text_of(opening), opening.find("span[@class='name']").text) == ("full ranks well.", "full")


def test_a_rated_cell_is_labelled_for_those_who_cannot_see_its_colour(usual):
    shapes = {(one.text, one.get("aria-label")) for one in usual.html.findall(".//td/span[@role='img']")}
    assert shapes == {("•", "Green"), ("▲", "Amber"), ("■", "Red")}


def test_the_notebook_summary_keeps_its_styles_to_itself():
    fragment = parsed("<hr>" + render.summary_html(sample.results(), "en"))
    (styles,) = fragment.findall(".//{*}style")
    rules = tinycss2.parse_stylesheet(styles.text, skip_whitespace=True)
    assert [tinycss2.serialize(rule.prelude).strip() for rule in rules if rule.type != "at-rule"] == [
        ".validator-summary"
    ]
    assert {rule.at_keyword for rule in rules if rule.type == "at-rule"} == {"font-face"}
    assert "gain in profit is not established" in text_of(fragment)
    assert fragment.find(".//a") is None
    assert fragment.find(".//hr") is not None
