"""What a workbook's own XML says and calamine does not: unsaved formulas, hidden rows and the date system."""

import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from lxml import etree

Area = tuple[tuple[int, int], tuple[int, int]]
"""A block of cells by its first and last (row, column), counted from 0."""

_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_TRUE = ("1", "true")
_XLS_DATE_SYSTEM = rb"(?s)\x09\x08\x10\0\0\x06\x05\0.{0,4096}?\x22\0\x02\0([\0\x01])\0"
"""A pattern for an .xls workbook's first record, and for its Date1904 record soon after."""
_MERGED_CELLS = rb"mergeCell"
_HIDDEN = rb"""row [^>]*hidden=["'](?:1|true)"""
_NO_SAVED_VALUE = rb"f(?:(?<=[/:]f)>| (?<=[<:]f )[^>]*/>|/>)(?!<v>[^<])"
"""A pattern for the end of a formula that no value follows."""
_ANY_FORMULA = rb"f(?<=[<:]f)[ >/]"


@dataclass
class SheetFacts:
    """What is known of a sheet beyond its values. Rows and columns are counted from 0."""

    counts_from_1904: bool = False
    """Whether day 0 is 1 January 1904, as in workbooks from older Macs."""
    merged: list[Area] | None = None
    """The merged cells; None where calamine has to be asked."""
    unsaved: dict[int, list[int]] = field(default_factory=dict)
    """For each column, the rows that hold a formula with no saved value."""
    hidden_rows: list[int] = field(default_factory=list)


def sheet_facts(path: Path, sheet: str) -> SheetFacts:
    """The facts about one sheet. A binary workbook gives few of them."""
    if path.suffix.lower() == ".xls":
        system = re.search(_XLS_DATE_SYSTEM, path.read_bytes())
        return SheetFacts(counts_from_1904=bool(system and system[1] == b"\x01"))
    if path.suffix.lower() == ".xlsb":
        return SheetFacts()
    with zipfile.ZipFile(path) as archive:
        return (_ods_facts if path.suffix.lower() == ".ods" else _excel_facts)(archive, sheet)


def _excel_facts(archive: zipfile.ZipFile, sheet: str) -> SheetFacts:
    """The facts about a sheet of an .xlsx file."""
    book = dict(_links(archive, "").values())["officeDocument"]
    settings: dict[str, str] = {}
    link_of: dict[str, str] = {}
    for element in _elements(archive.open(book), "workbookPr", "calcPr", "sheet"):
        settings |= element.attrib
        link_of |= {element.get("name"): value for key, value in element.attrib.items() if key.endswith("}id")}
    _, part = _links(archive, book)[link_of[sheet]]
    # Excel removes these marks once it has worked the formulas out. Until then, XlsxWriter saves 0 for each.
    uncalculated = settings.get("fullCalcOnLoad") in _TRUE or settings.get("calcOnSave", "1") not in _TRUE
    found = _found_in(archive.open(part), [_MERGED_CELLS, _HIDDEN, _ANY_FORMULA if uncalculated else _NO_SAVED_VALUE])
    facts = SheetFacts(settings.get("date1904") in _TRUE, None if _MERGED_CELLS in found else [])
    if found - {_MERGED_CELLS}:
        _note_excel_rows(archive.open(part), facts, uncalculated=uncalculated)
    return facts


def _note_excel_rows(file: IO[bytes], facts: SheetFacts, *, uncalculated: bool) -> None:
    """Note a sheet's hidden rows and unsaved formulas."""
    unsaved, zeros, worked_out = defaultdict(list), defaultdict(list), set()
    row = -1
    for element in _elements(file, "row"):
        row = int(element.get("r", row + 2)) - 1
        if element.get("hidden") in _TRUE:
            facts.hidden_rows.append(row)
        for formula in element.iter("{*}f"):
            cell = formula.getparent()
            column = _column_number(cell.get("r")) if cell.get("r") else element.index(cell)
            value = cell.findtext("{*}v")
            if not value and cell.get("t") not in ("str", "inlineStr"):  # A formula may well give an empty text.
                unsaved[column].append(row)
            elif value == "0" and uncalculated:
                zeros[column].append(row)
            else:
                worked_out.add(column)
    for column in zeros.keys() - worked_out:
        unsaved[column] = sorted(unsaved[column] + zeros[column])
    facts.unsaved = dict(unsaved)


def _ods_facts(archive: zipfile.ZipFile, sheet: str) -> SheetFacts:
    """The facts about a sheet of an OpenDocument file."""
    merged: list[Area] = []
    facts, row = SheetFacts(merged=merged), 0
    if not _found_in(archive.open("content.xml"), [rb"rows-spanned", rb":formula=", rb":visibility=", rb"1904-01-01"]):
        return facts
    for element in _elements(archive.open("content.xml"), "null-date", "table-row"):
        if element.tag == _ODS_TABLE + "null-date":
            facts.counts_from_1904 = element.get(_ODS_TABLE + "date-value") == "1904-01-01"
        elif next(element.iterancestors(_ODS_TABLE + "table")).get(_ODS_TABLE + "name") == sheet:
            rows, column = range(row, row + _ods_count(element, "rows-repeated")), 0
            if element.get(_ODS_TABLE + "visibility") in ("collapse", "filter"):
                facts.hidden_rows += rows
            for cell in element:
                if (spanned := _ods_count(cell, "rows-spanned")) > 1:
                    merged.append(((row, column), (row + spanned - 1, column)))
                if cell.get(_ODS_TABLE + "formula") and not cell.get(_ODS_VALUE_TYPE) and not len(cell):
                    facts.unsaved.setdefault(column, []).extend(rows)
                column += _ods_count(cell, "columns-repeated")
            row = rows.stop
    return facts


def _ods_count(element: Any, what: str) -> int:
    """How many rows or columns an element stands for."""
    return int(element.get(f"{_ODS_TABLE}number-{what}", 1))


def _links(archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and name of each part of the archive that this one links to, by the link's id."""
    folder, name = posixpath.split(part)
    return {
        link.get("Id"): (
            posixpath.basename(link.get("Type")),
            posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/"),
        )
        for link in _elements(archive.open(posixpath.join(folder, "_rels", f"{name}.rels")), "Relationship")
    }


def _found_in(file: IO[bytes], patterns: list[bytes]) -> set[bytes]:
    """The patterns that occur in a sheet's XML. This is far quicker than parsing it, which most sheets are spared."""
    found, rest = set(), b""
    with file:
        for block in iter(partial(file.read, 1 << 22), b""):
            whole_rows, end, rest = (rest + block).rpartition(b"row>")
            found |= {pattern for pattern in patterns if re.search(pattern, whole_rows + end)}
    return found | {pattern for pattern in patterns if re.search(pattern, rest)}


def _elements(file: IO[bytes], *tags: str) -> Iterator[Any]:
    """Each element with one of these names, in any namespace. It is emptied after use, to bound memory."""
    with file:
        for _, element in etree.iterparse(file, tag=[f"{{*}}{tag}" for tag in tags], resolve_entities=False):
            yield element
            element.clear()


def _column_number(reference: str) -> int:
    """The column of a cell such as AB12, counted from 0."""
    letters = reference.rstrip("0123456789").upper()
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1
