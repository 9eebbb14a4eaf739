"""A scorecard as a plain table, with a row for each bin. What is written reads back exactly."""

import csv
import io
import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from validator.errors import InputError, Problems
from validator.models.columns import trimmed_label
from validator.models.kinds.scorecard import Bin, Factor, Interval, Scorecard, as_number

_Rows = list[tuple[int, list[str]]]
"""A table's rows, each as its number in the file and its cells."""
_NumberParser = Callable[[str], float | str]
"""A function that gives the number in a text, or else the text itself."""

_COLUMNS = ("factor", "bin", "woe", "coefficient", "points")
"""The headings of a scorecard's table."""
_INTERCEPT = "intercept"
"""What the column `factor` says in the intercept's row."""
_BIN_PART = re.compile(r'\s*(special\s*:\s*)?("(?:[^"\\]|\\.)*"|[^|]*?)\s*(?:\||$)', re.IGNORECASE)
"""Matches one of the parts, set off by |, of a bin's text, with any "special:" before it."""
_INTERVAL = re.compile(r"([\[(])([^,;]+),([^,;]+)([\])])")
"""Matches a bin's interval, like [25, 35)."""
_INTERVAL_WITH_SEMICOLON = re.compile(r"([\[(])([^;]+);([^;]+)([\])])")
"""Matches an interval like [0,5; 1,5), whose ends may have decimal commas."""
_NEEDS_QUOTES = re.compile(r'^$|^[\s"\[(=+@-]|\s$|[|\x00-\x1f]|^(missing|other|intercept|special)$|^special\s*:', re.I)
"""Matches text that, unquoted, would be read back as something else, or as a formula by a spreadsheet."""


def write_scorecard(card: Scorecard, path: Path) -> None:
    """Write a scorecard as a CSV table that `load_model` reads back exactly."""
    rows: list[tuple[Any, ...]] = []
    if card.gives_pd or card.base_points:
        intercept = card.intercept if card.gives_pd else None
        rows.append((_INTERCEPT, "", None, intercept, card.base_points if card.gives_points else None))
    for factor in card.factors:
        for bin_ in factor.bins:
            rows.append((_quote(factor.name), " | ".join(_format_bin(bin_)), bin_.woe, factor.coefficient, bin_.points))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([_COLUMNS, *([*row[:2], *map(_format_number, row[2:])] for row in rows)])


def _format_number(number: float | None) -> str:
    """A number as text that reads back exactly; empty for None."""
    return "" if number is None else repr(float(number)).removesuffix(".0")


def _quote(text: str) -> str:
    """A name or label, in quotes if it could be read as something else."""
    return json.dumps(text, ensure_ascii=False) if _NEEDS_QUOTES.search(text) else text


def _format_bin(bin_: Bin) -> Iterator[str]:
    """The text of each part of a bin."""
    if span := bin_.interval:
        yield f"{'(['[span.holds_low]}{_format_number(span.low)}, {_format_number(span.high)}{')]'[span.holds_high]}"
    yield from map(_quote, bin_.labels)
    for value in bin_.special:
        yield "special: " + (json.dumps(value, ensure_ascii=False) if isinstance(value, str) else _format_number(value))
    yield from (word for word in ("missing", "other") if getattr(bin_, word))


def read_csv(path: Path) -> Scorecard:
    """Read a scorecard from a table separated by commas, semicolons or tabs."""
    text = path.read_bytes().decode("utf-8-sig")
    tables = {mark: list(csv.reader(io.StringIO(text, newline=""), delimiter=mark)) for mark in ",;\t"}
    delimiter, rows = _find_table(tables)
    return _from_rows(rows, may_have_decimal_commas=delimiter == ";")


def read_workbook(path: Path) -> Scorecard:
    """Read a scorecard from the one sheet of a workbook that holds one."""
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as workbook:
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names}
        _, rows = _find_table({name: sheet.to_python(skip_empty_area=False) for name, sheet in sheets.items()})
    return _from_rows(rows, may_have_decimal_commas=False)


def _find_table(tables: Mapping[str, list[list[Any]]]) -> tuple[str, _Rows]:
    """The one table that has the header, and its filled rows from there on, each with its number."""
    with_header = {}
    for name, cells in tables.items():
        rows = [
            (number, [cell.strip() if isinstance(cell, str) else trimmed_label(cell) for cell in row])
            for number, row in enumerate(cells, 1)
        ]
        headers = (at for at, (_, row) in enumerate(rows) if {"factor", "bin"} <= set(map(str.casefold, row)))
        if (start := next(headers, None)) is not None:
            with_header[name] = [(number, row) for number, row in rows[start:] if any(row)]
    if len(with_header) > 1:
        raise InputError(f"there is a scorecard in each of {', '.join(map(repr, with_header))}. Keep one in the file.")
    if not with_header:
        raise InputError(
            "no row names a scorecard's columns: factor, bin, and then points, or woe and coefficient, or all three."
        )
    return with_header.popitem()


def _from_rows(rows: _Rows, *, may_have_decimal_commas: bool) -> Scorecard:
    """Build the scorecard from its header and rows, naming every row that is at fault."""
    header, body = [cell.casefold() for cell in rows[0][1]], rows[1:]
    if twice := [column for column in _COLUMNS if header.count(column) > 1]:
        raise InputError(f"two columns are named {twice[0]}. Keep one.")
    figures = (cell for _, row in body for name, cell in zip(header, row, strict=False) if name in _COLUMNS[2:])
    parser = _ScorecardParser(may_have_decimal_commas and not any("." in cell for cell in figures))
    problems = Problems()
    for number, row in body:
        try:
            if any(row[len(header) :]):
                raise ValueError('it has more cells than the header. Put a bin with a comma in quotes: "[25, 35)"')
            parser.add(dict(zip(header, row, strict=False)))
        except ValueError as error:
            problems.add(f"row {number}: {error}.")
    problems.raise_if_any()
    intercept, base_points = parser.intercept_row or (None, None)
    return Scorecard(list(parser.factors.values()), intercept, base_points or 0.0)


class _ScorecardParser:
    """Gathers a scorecard's factors and intercept from its table, row by row."""

    def __init__(self, decimal_commas: bool) -> None:
        self.factors: dict[str, Factor] = {}
        """By folded name, lest one factor in two spellings count twice."""
        self.intercept_row: tuple[float | None, float | None] | None = None
        self._decimal_commas = decimal_commas

    def add(self, row: dict[str, str]) -> None:
        """Take in one row of the table: a factor's bin, or the intercept."""
        woe, coefficient, points = (self._figure(row, column) for column in _COLUMNS[2:])
        name, parts = row.get("factor", ""), row.get("bin", "")
        if name.casefold() == _INTERCEPT:
            if self.intercept_row:
                raise ValueError("the intercept is given twice")
            self.intercept_row = coefficient, points
            return
        if not (name and parts):
            raise ValueError("every row needs its factor and its bin")
        key = unicodedata.normalize("NFKC", name := _unquote(name)).casefold()
        factor = self.factors.setdefault(key, Factor(name, ()))
        if len({factor.coefficient, coefficient} - {None}) > 1:
            raise ValueError(f"'{name}' has a different coefficient in an earlier row")
        bins = (*factor.bins, replace(_parse_bin(parts, self._number), woe=woe, points=points))
        self.factors[key] = Factor(factor.name, bins, factor.coefficient if coefficient is None else coefficient)

    def _figure(self, row: dict[str, str], column: str) -> float | None:
        """The number in one column of a row; None if the cell is empty."""
        if not row.get(column):
            return None
        if isinstance(number := self._number(row[column]), str):
            raise ValueError(f"{column} is {number[:40]!r}, where a number such as -0.25 is expected")
        return number

    def _number(self, text: str) -> float | str:
        """The number that a text holds, or else the text."""
        number = as_number((text.replace(",", ".") if self._decimal_commas else text).replace("−", "-"))
        return text if isinstance(number, str) else number


def _unquote(text: str) -> str:
    return str(json.loads(text)) if text.startswith('"') else text


def _parse_bin(text: str, number: _NumberParser) -> Bin:
    """A bin from its text, such as `[25, 35) | missing`, still without WoE or points."""
    bin_ = Bin()
    for special, part in _BIN_PART.findall(text):
        if special:
            bin_ = replace(bin_, special=(*bin_.special, _unquote(part) if part[:1] == '"' else number(part)))
        elif part.casefold() == "special":
            raise ValueError("a special bin names its values, as in special: -1 | special: 999")
        elif part.casefold() in ("missing", "other"):
            bin_ = replace(bin_, missing=True) if part.casefold() == "missing" else replace(bin_, other=True)
        elif part.startswith(("[", "(")):
            if bin_.interval:
                raise ValueError("a bin has one interval. Give the second a row of its own")
            bin_ = replace(bin_, interval=_parse_interval(part, number))
        elif part:
            bin_ = replace(bin_, labels=(*bin_.labels, _unquote(part)))
    return bin_


def _parse_interval(text: str, number: _NumberParser) -> Interval:
    if match := _INTERVAL.fullmatch(text) or _INTERVAL_WITH_SEMICOLON.fullmatch(text):
        infinite = {"-inf": -math.inf, "inf": math.inf, "+inf": math.inf}
        low, high = (infinite.get(end.strip().casefold().replace("−", "-"), number(end)) for end in match.group(2, 3))
        if not (isinstance(low, str) or isinstance(high, str)):
            return Interval(low, high, match[1] == "[", match[4] == "]")
    raise ValueError(f"{text[:40]!r} is not an interval like [25, 35) or (-inf, 0]. Write categories as rent | own")
