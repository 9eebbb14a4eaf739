"""`python -m validator.locale [CODE ...]` updates the catalogues, and lists what is left to translate."""

import argparse
import ast
from collections.abc import Iterator
from pathlib import Path

from babel import localedata
from babel.messages import Catalog
from babel.messages.pofile import write_po

from validator.locale import MessageId, catalogue_path, finished_entries, forms, languages, passages, read_catalogue
from validator.settings import read_toml

_PACKAGE = Path(__file__).parent.parent
"""The folder of the `validator` package, which is searched for English wordings."""
_WORDING_ARGUMENTS = {"say": 1, "say_count": 2}
"""How many leading arguments of each function are English wordings."""


def messages() -> Iterator[MessageId]:
    """Every English wording of the package: in code, method pages, the built-in policy and the framework maps."""
    for path in _PACKAGE.rglob("*.py"):
        yield from messages_in_code(path)
    for path in _PACKAGE.glob("checks/*/*.md"):
        yield from passages(path.read_text(encoding="utf-8"))
    for limit in read_toml(_PACKAGE / "policy" / "default.toml")["limits"].values():
        yield from (limit["title"], limit["source"])
    for framework in map(read_toml, _PACKAGE.glob("engine/frameworks/*.toml")):
        yield from (framework["title"], framework["edition"])
        for clause in framework["clauses"]:
            yield from (clause[key] for key in ("number", "asks", "beyond") if key in clause)


def messages_in_code(path: Path) -> Iterator[MessageId]:
    """The wording of each `say` and `say_count` in a Python file. One that is not a literal is refused.

    Babel's own extractor would pass over a computed wording in silence, and it would stay in English.
    """
    for call in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id in _WORDING_ARGUMENTS:
            given = call.args[: _WORDING_ARGUMENTS[call.func.id]]
            wordings = [node.value for node in given if isinstance(node, ast.Constant) and isinstance(node.value, str)]
            if len(wordings) < len(given):
                raise ValueError(f"{path}, line {call.lineno}: {call.func.id} needs its wording as a literal.")
            yield wordings[0] if len(wordings) == 1 else (wordings[0], wordings[1])


def update(path: Path, code: str, wanted: set[MessageId]) -> list[MessageId]:
    """Bring a catalogue into line with the wanted messages, and return those left to translate.

    A reworded message is given its old translation, marked as fuzzy. The old entry is retired, and stays in the file.
    """
    catalogue = read_catalogue(path) if path.exists() else Catalog(code, project="validator", fuzzy=False)
    finished, template = finished_entries(catalogue), Catalog()
    for english in wanted:
        template.add(english)
    catalogue.update(template, update_creation_date=False)
    for english in wanted:
        entry = catalogue[english]
        if english in finished:  # It may have come back from retirement.
            entry.string, entry.flags = finished[english].string, finished[english].flags
        elif any(forms(entry.string)):  # Babel takes no notice of a reworded plural.
            entry.flags.add("fuzzy")
    catalogue.obsolete = {english: entry for english, entry in finished.items() if english not in wanted}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        write_po(file, catalogue, width=0, sort_output=True)
    return sorted(wanted - finished.keys(), key=forms)


def main() -> None:
    """Update the catalogues that the arguments name, or all of them. A new code starts a catalogue."""
    parser = argparse.ArgumentParser("python -m validator.locale", description="Update the dossier's catalogues.")
    parser.add_argument("codes", nargs="*", default=languages()[1:], metavar="CODE", help="a language, such as ru")
    codes = parser.parse_args().codes
    if unknown := [code for code in codes if code == "en" or not localedata.exists(code)]:
        parser.error(f"no catalogue can be made for: {', '.join(unknown)}")
    wanted = set(messages())
    for code in codes:
        path = catalogue_path(code)
        missing = update(path, code, wanted)
        print(f"{path}: {len(missing)} of {len(wanted)} messages left to translate.", *missing, sep="\n  ")


if __name__ == "__main__":
    main()
