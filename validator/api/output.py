"""Writing a dossier's folder. All that could refuse it is settled first, before any long work."""

import os
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from validator import render
from validator.errors import Problems, did_you_mean
from validator.folder import locked
from validator.governance.branding import read_brand
from validator.governance.filing import Written, choose_review, file_dossier, refuse_signed
from validator.governance.review import read_review, review_warnings
from validator.locale import languages
from validator.process import KEEPING_WARNING_FILTERS
from validator.results import Results
from validator.results.brand import Brand

PathLike = str | os.PathLike[str]
USUAL_FORMATS = ("html", "pdf")
"""The formats that are written unless others are asked for."""


class Output(NamedTuple):
    """Where and how a dossier is to be written."""

    directory: Path
    formats: list[str]
    language: str
    brand: Brand | None
    """The bank's logo, colours and templates, if they are to replace those that the results have."""


def plan_output(
    directory: Path, formats: str | Iterable[str] | None, language: str = "en", brand: PathLike | None = None
) -> Output:
    """Check the folder, formats, language and look before any long work. It raises with all that would stop it."""
    problems, look = Problems(), None
    chosen = list(dict.fromkeys(name.lower() for name in split_names(USUAL_FORMATS if formats is None else formats)))
    for name in chosen:
        if name not in render.FORMATS:
            hint = did_you_mean(name, render.FORMATS) or f" The formats are: {', '.join(render.FORMATS)}."
            problems.add(f"Unknown format '{name}'.{hint}")
    if language.lower() not in languages():
        problems.add(f"The dossier cannot be written in '{language}'. The languages are: {', '.join(languages())}.")
    with problems.gathering():
        look = read_usable_brand(Path(brand)) if brand else None
    check_folder(directory, problems)
    with problems.gathering():
        refuse_signed(directory)
        read_review(directory)
    problems.raise_if_any()
    return Output(directory, chosen, language.lower(), look)


def check_folder(directory: Path, problems: Problems) -> None:
    """Note a folder that cannot be made or written to."""
    nearest = next(folder for folder in (directory, *directory.absolute().parents) if os.path.lexists(folder))
    if not nearest.is_dir():
        problems.add(f"{directory}: cannot be written to, because {nearest} is not a folder. Choose another path.")
    elif not os.access(nearest, os.W_OK | os.X_OK):
        problems.add(f"{directory}: cannot be written to, because {nearest} is read-only. Choose another path.")


def read_usable_brand(path: Path) -> Brand:
    """The look in a brand file, once its templates are known to compile."""
    brand = read_brand(path)
    render.check_templates(brand.templates)
    return brand


def write(results: Results, output: Output, progress: Callable[[str], None] = lambda step: None) -> Written:
    """Render the documents and file them in the folder, once any other writer has left it."""
    fingerprint = results.fingerprint  # It reads all the results, so it is taken once.
    with locked(output.directory):
        review = choose_review(output.directory, results, fingerprint)
        results = results.model_copy(update={"review": review, "brand": output.brand or results.brand})
        with KEEPING_WARNING_FILTERS:
            contents, obstacles = render.documents(results, output.formats, output.language, progress)
        notes = [*obstacles, *review_warnings(review, results, fingerprint)]
        names = render.DOCUMENTS.values()
        filed = file_dossier(output.directory, results, fingerprint, contents, output.language, names)
    return Written(filed.paths, [*notes, *filed.notes])


def warn_of_notes(written: Written) -> list[Path]:
    """Issue each note as a warning, and return the paths."""
    for note in written.notes:
        warnings.warn(note, stacklevel=3)
    return written.paths


def split_names(given: str | Iterable[str]) -> list[str]:
    """Names from a list, from text with commas, or from a list of such texts."""
    joined = given if isinstance(given, str) else ",".join(given)
    return [name.strip() for name in joined.split(",") if name.strip()]


def as_paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    """One path or several, as a list."""
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(path) for path in given]
