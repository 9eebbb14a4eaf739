"""Turns results into documents. What draws them is imported only when a document is asked for."""

from collections.abc import Callable, Collection

from validator.render.json_file import results_json
from validator.results import Results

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
    """The documents and `results.json` by file name, and a note for the user on any that this machine cannot make."""
    data = results_json(results).encode()
    contents, obstacle = {}, None
    if {"html", "pdf"} & set(formats):
        progress("Drawing charts and tables")
        from validator.render import pdf
        from validator.render.html import HtmlDossier

        dossier = HtmlDossier(results, language)
        obstacle = pdf.missing_libraries() if "pdf" in formats else None
        if "html" in formats or obstacle:
            contents["html"] = dossier.screen().encode()
        if "pdf" in formats and not obstacle:
            progress("Setting the PDF")
            contents["pdf"] = pdf.typeset(dossier, _attachments(results, data))
    if "docx" in formats:
        progress("Writing the Word document")
        from validator.render.word.dossier import word_document

        contents["docx"] = word_document(results, language)
    if "xlsx" in formats:
        progress("Writing the workbook")
        from validator.render.workbook.book import workbook

        contents["xlsx"] = workbook(results, language)
    files = {DOCUMENTS[name]: content for name, content in contents.items()}
    return files | {"results.json": data}, [obstacle] if obstacle else []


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
