"""A scorecard as a plain table, with a row for each bin. What is written reads back exactly."""

import csv
import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from validator.errors import InputError, Problems
from validator.models.columns import trimmed
from validator.models.scorecard import Bin, Factor, Interval, Scorecard, as_number

_COLUMNS = ("factor", "bin", "woe", "coefficient", "points")
_INTERCEPT = "intercept"
_PART = re.compile(r'\s*(special\s*:\s*)?("(?:[^"\\]|\\.)*"|[^|]*?)\s*(?:\||$)', re.IGNORECASE)
_INTERVAL = re.compile(r"([\[(])([^,]+),([^,]+)([\])])")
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
    with path.open(encoding="utf-8-sig", newline="") as file:
        return _from_rows(list(csv.reader(file)))


def read_workbook(path: Path) -> Scorecard:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as workbook:
        return _from_rows(workbook.get_sheet_by_index(0, load_merged_cells=False).to_python(skip_empty_area=False))


def _from_rows(cells: list[list[Any]]) -> Scorecard:
    filled = [
        (number, [cell.strip() if isinstance(cell, str) else trimmed(cell) for cell in row])
        for number, row in enumerate(cells, 1)
    ]
    filled = [(number, row) for number, row in filled if any(row)]
    header = [cell.casefold() for cell in filled[0][1]] if filled else []
    if not {"factor", "bin"} <= set(header):
        raise InputError(
            "a scorecard's first row names its columns, between commas: factor, bin, and then points, "
            "or woe and coefficient, or all three."
        )
    card, problems = _Draft(), Problems()
    for number, row in filled[1:]:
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
    def __init__(self) -> None:
        self.factors: dict[str, Factor] = {}
        self.constant: tuple[float | None, float | None] | None = None

    def add(self, row: dict[str, str]) -> None:
        woe, coefficient, points = (_number(row, column) for column in _COLUMNS[2:])
        name, parts = row.get("factor", ""), row.get("bin", "")
        if name.casefold() == _INTERCEPT:
            if self.constant:
                raise ValueError("the intercept is given twice")
            self.constant = coefficient, points
            return
        if not (name and parts):
            raise ValueError("every row needs its factor and its bin")
        factor = self.factors.setdefault(name := _unquoted(name), Factor(name, ()))
        if len({factor.coefficient, coefficient} - {None}) > 1:
            raise ValueError(f"'{name}' has a different coefficient in an earlier row")
        bins = (*factor.bins, replace(_bin(parts), woe=woe, points=points))
        self.factors[name] = Factor(name, bins, factor.coefficient if coefficient is None else coefficient)


def _number(row: dict[str, str], column: str) -> float | None:
    if not row.get(column):
        return None
    if isinstance(number := as_number(row[column]), str):
        raise ValueError(f"{column} is {number[:40]!r}, where a number such as -0.25 is expected")
    return number


def _unquoted(text: str) -> str:
    return str(json.loads(text)) if text.startswith('"') else text


def _bin(text: str) -> Bin:
    found = Bin()
    for special, part in _PART.findall(text):
        if special:
            found = replace(found, special=(*found.special, _unquoted(part) if part[:1] == '"' else as_number(part)))
        elif part.casefold() == "special":
            raise ValueError("a special bin names its values, as in special: -1 | special: 999")
        elif part.casefold() in ("missing", "other"):
            found = replace(found, missing=True) if part.casefold() == "missing" else replace(found, other=True)
        elif part.startswith(("[", "(")):
            if found.interval:
                raise ValueError("a bin has one interval. Give the second a row of its own")
            found = replace(found, interval=_interval(part))
        elif part:
            found = replace(found, labels=(*found.labels, _unquoted(part)))
    return found


def _interval(text: str) -> Interval:
    if match := _INTERVAL.fullmatch(text):
        infinite = {"-inf": -math.inf, "inf": math.inf, "+inf": math.inf}
        low, high = (infinite.get(end.strip().casefold(), as_number(end)) for end in match.group(2, 3))
        if not (isinstance(low, str) or isinstance(high, str)):
            return Interval(low, high, match[1] == "[", match[4] == "]")
    raise ValueError(f"{text[:40]!r} is not an interval like [25, 35) or (-inf, 0]. Write categories as rent | own")
