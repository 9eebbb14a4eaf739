"""The spec's SQL as a dossier may print it: without any literal value that could pick out a person."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from validator.column_names import column_key
from validator.loaders.cells.labels import label_key
from validator.loaders.roles.features import FeatureColumns
from validator.loaders.roles.persons import names_an_identifier
from validator.loaders.sql import Expression
from validator.spec.schema import Spec, SqlPlace

_TOKEN = re.compile(
    r"""(?P<name>"(?:[^"]|"")*")|(?P<comment>--[^\n]*|/\*.*\*/)"""
    r"""|(?P<text>\b[eE]'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$)"""
    r"""|(?P<word>[^\W\d]\w*)|(?P<number>\.?\d[\w.]*)|[<>!]=|<>|.""",
    re.DOTALL,
)
"""A pattern for the parts of an expression."""
_BETWEEN_CLAUSES = {"and", "or", "when", "then", "else", "end"}
_EQUALS = {"=", "!=", "<>", "in", "is", "like", "ilike"}
"""The parts that make a clause a test for one value, and not for a range."""
_PLAIN_TEXT = re.compile(r"\W*[^\W\d]{0,2}\W*|(%-?\w|[^\w%])+|(\d+ )?(day|week|month|quarter|year)s?", re.IGNORECASE)
"""A pattern for text that names nobody: a letter or two, a date's layout or a unit of time."""
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?")
_MOST_PLAIN_DIGITS = 3
"""The most significant digits of a number that is taken for a threshold, even if one person's value is just that."""


def withheld_literals(spec: Spec, features: FeatureColumns) -> dict[SqlPlace, str]:
    """Each expression that holds such a value, with "…" in its place, by where it stands in the spec."""
    withheld = {}
    for place, sql in spec.sql.items():
        outputs = [place[-1]] if place[:2] == ("data", "derived") else []
        if (printable := "".join(_printable_parts(sql, place[-1], features, outputs))) != sql:
            withheld[place] = printable
    return withheld


@dataclass(frozen=True)
class _Clause:
    """A part of an expression between ANDs, ORs and the like, as far as it bears on its literals."""

    features: FeatureColumns
    columns: list[str]
    """The columns that its literals may be values of."""
    picks_a_value: bool

    def names_nobody(self, literal: str, *, is_text: bool) -> bool:
        """Whether a literal in it cannot pick out a person."""
        data = self.features.data
        if not re.search(r"[^\W_]", literal):
            return True
        if {column_key(name) for name in (data.id, data.borrower) if name} & set(map(column_key, self.columns)):
            return False
        is_long = len(re.sub(r"\D", "", literal).strip("0")) > _MOST_PLAIN_DIGITS
        if any(map(names_an_identifier, self.columns)) and (is_text or is_long or self.picks_a_value):
            return self._is_common(literal)
        if is_text and _DATE.fullmatch(literal):
            return not self.picks_a_value or self._is_common(literal)
        if is_text:
            return bool(_PLAIN_TEXT.fullmatch(literal)) or self._is_common(literal)
        if not (is_long or self.picks_a_value) or self._is_common(literal):
            return True
        # A long number that nobody here holds may be an id from another file.
        is_held = (self.features.reader.labels(column).among([literal]).any() for column in self.columns)
        return not (is_long and self.picks_a_value) and not any(is_held)

    def _is_common(self, literal: str) -> bool:
        labels = (label.lower() for column in self.columns for label in self.features.common_labels(column))
        return label_key(literal) in labels


def _printable_parts(sql: str, name: str, features: FeatureColumns, outputs: list[str]) -> Iterator[str]:
    """The expression's parts, with "…" for each that is withheld. `outputs` names the column that it makes, if any."""
    names = {column_key(column): column for column in Expression(sql, name).columns}
    columns: list[str] = []
    results = list(outputs)
    for tokens in _clauses(sql):
        words = [column_key(token[0].strip('"')) for token in tokens]
        own = [names[word] for token, word in zip(tokens, words, strict=True) if word in names and not token["text"]]
        # A clause with no column goes on from the one before, as the upper end of a BETWEEN does.
        results += own if words[0] in ("then", "else") else []
        # What follows an END is about the whole CASE, which stands for its results.
        columns = [*own, *results] if words[0] == "end" else own or columns
        is_result = not own and words[0] in ("then", "else")
        picks_a_value = bool(_EQUALS & set(words)) or (not own and words[0] == "when")
        clause = _Clause(features, outputs if is_result else columns, picks_a_value and not is_result)
        for token in tokens:
            if token["comment"]:
                yield "/* … */"
            elif token["text"]:
                yield token[0] if clause.names_nobody(token[0][1:-1].replace("''", "'"), is_text=True) else "'…'"
            else:
                yield "…" if token["number"] and not clause.names_nobody(token[0], is_text=False) else token[0]


def _clauses(sql: str) -> Iterator[list[re.Match[str]]]:
    """The expression's parts, clause by clause."""
    clause: list[re.Match[str]] = []
    for token in _TOKEN.finditer(sql):
        if clause and token[0].lower() in _BETWEEN_CLAUSES:
            yield clause
            clause = []
        clause.append(token)
    yield clause
