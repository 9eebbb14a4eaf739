"""The spec's SQL as a dossier may print it: without any literal value that could pick out a person."""

import re
from collections.abc import Callable, Iterable

from validator.column_names import column_key
from validator.loaders.cells.labels import label_key
from validator.loaders.roles.features import FeatureColumns
from validator.loaders.roles.persons import names_an_identifier
from validator.loaders.sql import Expression
from validator.spec import Data

_TOKEN = re.compile(
    r"""(?P<name>"(?:[^"]|"")*")|(?P<comment>--[^\n]*|/\*.*\*/)"""
    r"""|(?P<text>\b[eE]'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$)"""
    r"""|(?P<word>[^\W\d]\w*)|(?P<number>\.?\d[\w.]*)""",
    re.DOTALL,
)
"""A pattern for the parts of an expression. Names are matched so that no literal is sought inside them."""
_PLAIN_TEXT = re.compile(
    r"\W*\w{0,2}\W*|\d{4}-\d\d(-\d\d)?|(%-?\w|[^\w%])+|(\d+ )?(day|week|month|quarter|year)s?", re.IGNORECASE
)
"""A pattern for text that names nobody: a letter or two, a date, a date's layout or a unit of time."""
_MOST_PLAIN_DIGITS = 3
"""The most significant digits of a number that is taken for a threshold, whatever the data holds."""
_YEAR = re.compile(r"(19|20)\d\d")


def withheld_literals(data: Data, features: FeatureColumns) -> dict[tuple[str, str], str]:
    """Each expression that holds such a value, with "…" in its place, by its key under `[data]` and its name."""
    withheld = {}
    for key in ("derived", "exclusions", "rules"):
        for name, sql in getattr(data, key).items():
            columns = [*Expression(sql, name).columns, *([name] if key == "derived" else [])]
            if (printable := _without_literals(sql, _judge(data, features, columns))) != sql:
                withheld[key, name] = printable
    return withheld


def _without_literals(sql: str, is_harmless: Callable[[str, str], bool]) -> str:
    def printable(token: re.Match[str]) -> str:
        if token["comment"]:
            return "/* … */"
        if token["text"]:
            return token[0] if is_harmless("text", token[0][1:-1].replace("''", "'")) else "'…'"
        return "…" if token["number"] and not is_harmless("number", token[0]) else token[0]

    return _TOKEN.sub(printable, sql)


def _judge(data: Data, features: FeatureColumns, columns: list[str]) -> Callable[[str, str], bool]:
    """A test of whether a literal of some kind names nobody, in an expression on these columns."""
    ids = {column_key(column) for column in (data.id, data.borrower) if column}
    reads_ids = any(column_key(column) in ids or names_an_identifier(column) for column in columns)

    def is_among(literal: str, labels: Iterable[str]) -> bool:
        return label_key(literal) in map(str.lower, labels)

    def is_harmless(kind: str, literal: str) -> bool:
        if not re.search(r"[^\W_]", literal):
            return True
        if reads_ids:
            return False
        digits = re.sub(r"\D", "", literal).strip("0")
        if kind == "text" and _PLAIN_TEXT.fullmatch(literal):
            return True
        if kind == "number" and (len(digits) <= _MOST_PLAIN_DIGITS or _YEAR.fullmatch(literal)):
            return True
        if any(is_among(literal, features.common_labels(column)) for column in columns):
            return True
        # A fraction that nobody holds is a coefficient or a limit. A long whole number may be an id from another file.
        is_held = (features.reader.labels(column).among([literal]).any() for column in columns)
        return kind == "number" and "." in literal and not any(is_held)

    return is_harmless
