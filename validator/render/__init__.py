"""Turns results into documents. What draws them is imported only when a document is asked for."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from validator.errors import InputError, suggestion
from validator.folder import staged
from validator.render.json_file import results_json
from validator.results import Results

__all__ = ["FORMATS", "Written", "summary_html", "write"]

_FILES = {"html": "dossier.html", "pdf": "dossier.pdf", "json": "results.json"}
FORMATS = tuple(_FILES)


@dataclass(frozen=True)
class Written:
    paths: list[Path]
    skipped: list[str]
    """For the user: what could not be written, and which earlier documents were set aside."""


def write(
    results: Results,
    directory: Path,
    formats: Collection[str] = FORMATS,
    language: str = "en",
    progress: Callable[[str], None] = lambda step: None,
) -> Written:
    """Write `results.json` and the documents asked for: all of them or, if anything fails, none."""
    if unknown := [name for name in formats if name not in FORMATS]:
        known = ", ".join(FORMATS)
        raise InputError(
            *(f"Unknown format '{name}'; choose from {known}.{suggestion(name, FORMATS)}" for name in unknown)
        )
    with staged(directory) as stage:
        contents, skipped = _documents(results, formats, language, progress)
        contents["json"] = results_json(results).encode()
        outdated = (
            [] if stage.holds(_FILES["json"], contents["json"]) else [one for one in FORMATS if one not in contents]
        )
        paths = [stage.add(_FILES[name], content) for name, content in contents.items()]
        for name in outdated:
            if kept := stage.set_aside(_FILES[name]):
                skipped.append(f"{_FILES[name]} belonged to earlier results, so it was renamed to {kept}.")
    return Written(paths, skipped)


def summary_html(results: Results, language: str = "en") -> str:
    """The dossier's summary as a fragment for a notebook. Its styles reach nothing outside it."""
    from validator.render.html import Pages

    return Pages(results, language).notebook()


def _documents(
    results: Results, formats: Collection[str], language: str, progress: Callable[[str], None]
) -> tuple[dict[str, bytes], list[str]]:
    if not {"html", "pdf"} & set(formats):
        return {}, []
    progress("Drawing charts and tables")
    from validator.render import pdf
    from validator.render.html import Pages

    pages = Pages(results, language)
    obstacle = pdf.missing_libraries() if "pdf" in formats else None
    contents = {}
    if "html" in formats or obstacle:
        contents["html"] = pages.screen().encode()
    if "pdf" in formats and not obstacle:
        progress("Setting the PDF")
        contents["pdf"] = pdf.typeset(pages)
    return contents, [obstacle] if obstacle else []
