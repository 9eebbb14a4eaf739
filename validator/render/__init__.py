"""Turns results into documents. What draws them is imported only when a document is asked for."""

from collections.abc import Callable, Collection

from validator.render.json_file import results_json
from validator.results import Chart, Results

DOCUMENTS = {"html": "dossier.html", "pdf": "dossier.pdf", "docx": "dossier.docx", "xlsx": "evidence.xlsx"}
"""The file name of each format's document."""
FORMATS = (*DOCUMENTS, "json")
"""The names of all the formats that a dossier can be written in."""


def documents(
    results: Results,
    formats: Collection[str],
    language: str = "en",
    progress: Callable[[str], None] = lambda step: None,
) -> tuple[dict[str, bytes], list[str]]:
    """The documents and `results.json` by file name, and notes on what this machine could not make or draw."""
    data = results_json(results).encode()
    contents, notes = {}, []
    if {"html", "pdf"} & set(formats):
        progress("Drawing charts and tables")
        from validator.render import pdf
        from validator.render.html import HtmlDossier

        dossier = HtmlDossier(results, language)
        obstacle = pdf.missing_libraries() if "pdf" in formats else None
        notes += [obstacle] if obstacle else []
        if "html" in formats or obstacle:
            contents["html"] = dossier.screen().encode()
        if "pdf" in formats and not obstacle:
            progress("Setting the PDF")
            contents["pdf"], boxes = pdf.typeset(dossier, _attachments(results, data))
            notes += _boxes_note(boxes, "dossier.pdf", "Install a font that has them, such as Noto, and render again.")
    if "docx" in formats:
        progress("Writing the Word document")
        from validator.render.word.dossier import word_document

        contents["docx"] = word_document(results, language)
        notes += _boxes_note(_lacking_in_charts(results), "the charts of dossier.docx", "dossier.html shows them.")
    if "xlsx" in formats:
        progress("Writing the workbook")
        from validator.render.workbook.book import workbook

        contents["xlsx"] = workbook(results, language)
    files = {DOCUMENTS[name]: content for name, content in contents.items()}
    return files | {"results.json": data}, notes


def _lacking_in_charts(results: Results) -> set[str]:
    """The characters in the charts that the dossier's typeface lacks. A chart as a picture has no other font."""
    from validator.render.fonts import lacking

    blocks = [block for check in results.checks for block in check.blocks]
    blocks += results.sign_off.blocks if results.sign_off else []
    drawn = (block for block in [results.summary.chart, *blocks] if isinstance(block, Chart))
    return lacking("".join(chart.model_dump_json(exclude={"title", "note"}) for chart in drawn))


def _boxes_note(characters: Collection[str], place: str, advice: str) -> list[str]:
    """A note for the user on the characters that are drawn as boxes, if there are any."""
    if not characters:
        return []
    examples = ", ".join(f"{character} (U+{ord(character):04X})" for character in sorted(characters)[:3])
    return [f"For want of a font, some characters are boxes in {place}, such as {examples}. {advice}"]


def _attachments(results: Results, data: bytes) -> dict[str, bytes]:
    """The results, spec, policy and review file that the PDF embeds, by file name."""
    files = {"results.json": data}
    if results.provenance:
        files |= {"spec.toml": results.provenance.spec.encode(), "policy.toml": results.provenance.policy.encode()}
    if results.review:
        files["review.toml"] = results.review.source
    return files


def summary_html(results: Results, language: str = "en") -> str:
    """The dossier's summary as a fragment for a notebook. Its styles reach nothing outside it."""
    from validator.render.html import HtmlDossier

    # A notebook would run and fetch whatever a template asked for.
    built_in = results.model_copy(update={"brand": results.brand.model_copy(update={"templates": {}})})
    return HtmlDossier(built_in, language).notebook()


def check_templates(templates: dict[str, str]) -> None:
    """Refuse a bank's template with an unknown name or bad syntax, without waiting for the checks to run."""
    if templates:
        from validator.render.templating import Templates

        Templates(templates)
