"""`python -m validator.locale [CODE ...]` brings catalogues into line with the source. A new code starts one."""

import argparse
import ast
from collections.abc import Iterator
from pathlib import Path

from babel import localedata
from babel.messages import Catalog
from babel.messages.catalog import Message as Entry
from babel.messages.pofile import write_po

from validator.locale import catalogue_path, languages, passages, read_catalogue
from validator.settings import read_toml

MessageId = str | tuple[str, str]
"""A counted message is its singular and its plural."""

_PACKAGE = Path(__file__).parent.parent
_WORDINGS_TAKEN = {"say": 1, "say_count": 2}


def messages() -> set[MessageId]:
    return {
        *(one for path in _PACKAGE.rglob("*.py") for one in said(path)),
        *(one for path in _PACKAGE.glob("checks/*/*.md") for one in passages(path.read_text(encoding="utf-8"))),
        *_in_policy(),
        *_in_frameworks(),
    }


def said(path: Path) -> Iterator[MessageId]:
    """Babel's own extractor would pass over a computed wording in silence, and it would stay in English."""
    for call in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id in _WORDINGS_TAKEN:
            given = call.args[: _WORDINGS_TAKEN[call.func.id]]
            wordings = [one.value for one in given if isinstance(one, ast.Constant) and isinstance(one.value, str)]
            if len(wordings) < len(given):
                raise ValueError(f"{path}, line {call.lineno}: {call.func.id} needs its wording as a literal.")
            yield wordings[0] if len(wordings) == 1 else (wordings[0], wordings[1])


def _in_policy() -> Iterator[str]:
    for limit in read_toml(_PACKAGE / "policy" / "default.toml")["limits"].values():
        yield from (limit["title"], limit["source"])


def _in_frameworks() -> Iterator[str]:
    for framework in map(read_toml, _PACKAGE.glob("engine/frameworks/*.toml")):
        yield from (framework["title"], framework["edition"])
        for clause in framework["clauses"]:
            yield from (clause[key] for key in ("number", "asks", "beyond") if key in clause)


def update(path: Path, code: str, wanted: set[MessageId]) -> list[Entry]:
    """Returns the entries left to translate. A reworded message keeps its old translation, marked as fuzzy."""
    catalogue = read_catalogue(path) if path.exists() else Catalog(code, project="validator", fuzzy=False)
    template = Catalog()
    for one in wanted:
        template.add(one)
    catalogue.update(template, update_creation_date=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        write_po(file, catalogue, width=0, sort_output=True, ignore_obsolete=True, include_previous=True)
    return unfinished(catalogue)


def unfinished(catalogue: Catalog) -> list[Entry]:
    return [entry for entry in catalogue if entry.id and (entry.fuzzy or not all(forms(entry.string)))]


def forms(wording: str | tuple[str, ...] | list[str] | None) -> list[str]:
    return list(wording) if isinstance(wording, tuple | list) else [wording or ""]


def main() -> None:
    parser = argparse.ArgumentParser("python -m validator.locale", description="Update the dossier's catalogues.")
    parser.add_argument("codes", nargs="*", default=languages()[1:], metavar="CODE", help="a language, such as ru")
    codes = parser.parse_args().codes
    if unknown := [code for code in codes if code == "en" or not localedata.exists(code)]:
        parser.error(f"no catalogue can be made for: {', '.join(unknown)}")
    wanted = messages()
    for code in codes:
        path = catalogue_path(code)
        print(f"{path}: {len(update(path, code, wanted))} of {len(wanted)} messages left to translate.")


if __name__ == "__main__":
    main()
