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
from validator.models.columns import trimmed
from validator.models.kinds.scorecard import Bin, Factor, Interval, Scorecard, as_number

_Rows = list[tuple[int, list[str]]]
_Numeral = Callable[[str], float | str]

_COLUMNS = ("factor", "bin", "woe", "coefficient", "points")
_INTERCEPT = "intercept"
_PART = re.compile(r'\s*(special\s*:\s*)?("(?:[^"\\]|\\.)*"|[^|]*?)\s*(?:\||$)', re.IGNORECASE)
_INTERVAL = re.compile(r"([\[(])([^,;]+),([^,;]+)([\])])")
_INTERVAL_WITH_SEMICOLON = re.compile(r"([\[(])([^;]+);([^;]+)([\])])")
# Text that would be read as something else, by us or as a formula by a spreadsheet.
_NEEDS_QUOTES = re.compile(r'^$|^[\s"\[(=+@-]|\s$|[|\x00-\x1f]|^(missing|other|intercept|special)$|^special\s*:', re.I)


def write_scorecard(card: Scorecard, path: Path) -> None:
    rows: list[list[object]] = []
    if card.gives_pd or card.base_points:
        intercept = card.intercept if card.gives_pd else None
        rows.append([_INTERCEPT, "", *map(_digits, (None, intercept, card.base_points if card.gives_points else None))])
    rows += [
        [_quoted(factor.name), " | ".join(_parts(one)), *map(_digits, (one.woe, factor.coefficient, one.points))]
        for factor in card.factors
        for one in factor.bins
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([_COLUMNS, *rows])


def _digits(number: float | None) -> str:
    return "" if number is None else repr(float(number)).removesuffix(".0")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if _NEEDS_QUOTES.search(text) else text


def _parts(one: Bin) -> Iterator[str]:
    if span := one.interval:
        yield f"{'(['[span.holds_low]}{_digits(span.low)}, {_digits(span.high)}{')]'[span.holds_high]}"
    yield from map(_quoted, one.labels)
    for value in one.special:
        yield "special: " + (json.dumps(value, ensure_ascii=False) if isinstance(value, str) else _digits(value))
    yield from (word for word in ("missing", "other") if getattr(one, word))


def read_csv(path: Path) -> Scorecard:
    text = path.read_bytes().decode("utf-8-sig")
    tables = {mark: list(csv.reader(io.StringIO(text, newline=""), delimiter=mark)) for mark in ",;\t"}
    delimiter, rows = _with_header(tables)
    return _from_rows(rows, may_have_decimal_commas=delimiter == ";")


def read_workbook(path: Path) -> Scorecard:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as workbook:
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names}
        _, rows = _with_header({name: sheet.to_python(skip_empty_area=False) for name, sheet in sheets.items()})
    return _from_rows(rows, may_have_decimal_commas=False)


def _with_header(tables: Mapping[str, list[list[Any]]]) -> tuple[str, _Rows]:
    """The one table that has the header, and its filled rows from there on, each with its number."""
    found = {}
    for name, cells in tables.items():
        rows = [
            (number, [cell.strip() if isinstance(cell, str) else trimmed(cell) for cell in row])
            for number, row in enumerate(cells, 1)
        ]
        headers = (at for at, (_, row) in enumerate(rows) if {"factor", "bin"} <= set(map(str.casefold, row)))
        if (start := next(headers, None)) is not None:
            found[name] = [(number, row) for number, row in rows[start:] if any(row)]
    if len(found) > 1:
        raise InputError(f"there is a scorecard in each of {', '.join(map(repr, found))}. Keep one in the file.")
    if not found:
        raise InputError(
            "no row names a scorecard's columns: factor, bin, and then points, or woe and coefficient, or all three."
        )
    return found.popitem()


def _from_rows(rows: _Rows, *, may_have_decimal_commas: bool) -> Scorecard:
    header, body = [cell.casefold() for cell in rows[0][1]], rows[1:]
    if twice := [column for column in _COLUMNS if header.count(column) > 1]:
        raise InputError(f"two columns are named {twice[0]}. Keep one.")
    figures = (cell for _, row in body for name, cell in zip(header, row, strict=False) if name in _COLUMNS[2:])
    card, problems = _Draft(may_have_decimal_commas and not any("." in cell for cell in figures)), Problems()
    for number, row in body:
        try:
            if any(row[len(header) :]):
                raise ValueError('it has more cells than the header. Put a bin with a comma in quotes: "[25, 35)"')
            card.add(dict(zip(header, row, strict=False)))
        except ValueError as error:
            problems.add(f"row {number}: {error}.")
    problems.raise_if_any()
    intercept, base_points = card.constant or (None, None)
    return Scorecard(list(card.factors.values()), intercept, base_points or 0.0)


class _Draft:
    def __init__(self, decimal_commas: bool) -> None:
        self.factors: dict[str, Factor] = {}
        """By folded name, lest one factor in two spellings count twice."""
        self.constant: tuple[float | None, float | None] | None = None
        self._decimal_commas = decimal_commas

    def add(self, row: dict[str, str]) -> None:
        woe, coefficient, points = (self._figure(row, column) for column in _COLUMNS[2:])
        name, parts = row.get("factor", ""), row.get("bin", "")
        if name.casefold() == _INTERCEPT:
            if self.constant:
                raise ValueError("the intercept is given twice")
            self.constant = coefficient, points
            return
        if not (name and parts):
            raise ValueError("every row needs its factor and its bin")
        key = unicodedata.normalize("NFKC", name := _unquoted(name)).casefold()
        factor = self.factors.setdefault(key, Factor(name, ()))
        if len({factor.coefficient, coefficient} - {None}) > 1:
            raise ValueError(f"'{name}' has a different coefficient in an earlier row")
        bins = (*factor.bins, replace(_bin(parts, self._number), woe=woe, points=points))
        self.factors[key] = Factor(factor.name, bins, factor.coefficient if coefficient is None else coefficient)

    def _figure(self, row: dict[str, str], column: str) -> float | None:
        if not row.get(column):
            return None
        if isinstance(number := self._number(row[column]), str):
            raise ValueError(f"{column} is {number[:40]!r}, where a number such as -0.25 is expected")
        return number

    def _number(self, text: str) -> float | str:
        number = as_number((text.replace(",", ".") if self._decimal_commas else text).replace("−", "-"))
        return text if isinstance(number, str) else number


def _unquoted(text: str) -> str:
    return str(json.loads(text)) if text.startswith('"') else text


def _bin(text: str, number: _Numeral) -> Bin:
    found = Bin()
    for special, part in _PART.findall(text):
        if special:
            found = replace(found, special=(*found.special, _unquoted(part) if part[:1] == '"' else number(part)))
        elif part.casefold() == "special":
            raise ValueError("a special bin names its values, as in special: -1 | special: 999")
        elif part.casefold() in ("missing", "other"):
            found = replace(found, missing=True) if part.casefold() == "missing" else replace(found, other=True)
        elif part.startswith(("[", "(")):
            if found.interval:
                raise ValueError("a bin has one interval. Give the second a row of its own")
            found = replace(found, interval=_interval(part, number))
        elif part:
            found = replace(found, labels=(*found.labels, _unquoted(part)))
    return found


def _interval(text: str, number: _Numeral) -> Interval:
    if match := _INTERVAL.fullmatch(text) or _INTERVAL_WITH_SEMICOLON.fullmatch(text):
        infinite = {"-inf": -math.inf, "inf": math.inf, "+inf": math.inf}
        low, high = (infinite.get(end.strip().casefold().replace("−", "-"), number(end)) for end in match.group(2, 3))
        if not (isinstance(low, str) or isinstance(high, str)):
            return Interval(low, high, match[1] == "[", match[4] == "]")
    raise ValueError(f"{text[:40]!r} is not an interval like [25, 35) or (-inf, 0]. Write categories as rent | own")
