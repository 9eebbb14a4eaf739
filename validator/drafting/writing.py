"""The drafted spec, as commented TOML. What only the user can know is left as a comment to fill in."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from validator.drafting.columns import ColumnSummary, may_quote
from validator.drafting.roles import GuessedRoles
from validator.drafting.suspects import Suspects

_LINE_WIDTH = 116
_KEY_COMMENTS = {
    "id": "unique in every row",
    "borrower": "rows that share it count as one piece of evidence",
    "date": "should be the day of the decision",
    "period": "whole numbers that count time",
    "sample": "unlocks the tests of stability and overfitting",
    "weight": "read as sampling weights",
    "amount": "with the term and [economics], unlocks the chapters on money",
    "term_months": "in months",
}
"""The comment that the draft puts beside each key of [data]."""


def _toml(value: Any) -> str:
    """A string, number or array in TOML, which writes them as JSON does."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _toml_key(name: str) -> str:
    """A name as a TOML key, in quotes if it needs them."""
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _comment(text: str) -> list[str]:
    """The text as lines of comment."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.wrap(printable, _LINE_WIDTH, initial_indent="# ", subsequent_indent="# ")


def _array_lines(key: str, names: Sequence[str]) -> list[str]:
    """A TOML key with its list of names: on one line if that fits, or else with a line for each."""
    line = f"{key} = {_toml(names)}"
    return [line] if len(line) <= _LINE_WIDTH else [f"{key} = [", *(f"    {_toml(name)}," for name in names), "]"]


def spec_text(
    reading: dict[str, Any], columns: Sequence[ColumnSummary], roles: GuessedRoles, suspected: Suspects
) -> str:
    """The whole draft. `reading` holds the keys of [data] that say where the file is and how to read it."""
    parts = [
        ["# Drafted by `validator init` from the columns' names and values. Check each line before you rely on it."],
        _data_lines(reading, roles),
        _ignore_lines(columns, roles, suspected),
        _timing_lines(roles, suspected),
        _special_value_lines(columns, roles, suspected),
        _model_lines(roles),
        [_OPTIONAL_TABLES],
    ]
    return "\n\n".join(filter(None, map("\n".join, parts))) + "\n"


def _data_lines(reading: dict[str, Any], roles: GuessedRoles) -> Iterator[str]:
    """The draft's `[data]` table: the file, the target and the guessed roles."""
    yield "[data]"
    for key, value in reading.items():
        yield from _array_lines(key, value) if isinstance(value, list) else [f"{key} = {_toml(value)}"]
    target = roles.target
    quotable = {label: rows for label, rows in target.labels.items() if may_quote(label, rows)}
    counts = ", ".join(f"{_toml(label)} ({rows:,} rows)" for label, rows in quotable.items())
    if rare := len(target.labels) - len(quotable):
        counts = " and ".join(filter(None, [counts, f"rare labels that are not quoted here ({rare:,})"]))
    others = " or ".join(_toml(column.name) for column in roles.other_targets)
    yield from _comment(f"The target holds {counts}." + (f" It could also be {others}." if others else ""))
    yield f"target = {_toml(target.name)}"
    if not {*map(str.lower, target.labels)} <= {"0", "1", "true", "false"}:
        yield "# TO DO: which labels mean a default, and which mean that there is no outcome yet?"
        yield from ("# bad = []", "# unknown = []")
    else:
        yield "# 1 or true is read as a default. If it marks a good loan, add: bad = 0"
    for key, column in roles.certain.items():
        if column.trouble:
            yield from _comment(f"TO DO: {column.trouble}")
        yield f"{key} = {_toml(column.name)}  # {_KEY_COMMENTS[key]}"
    for key in ("sample", "date", "amount", "term_months"):
        if key not in roles.certain and not (key == "date" and "period" in roles.certain):
            name = roles.possible[key].name if key in roles.possible else "COLUMN"
            yield f"# {key} = {_toml(name)}  # {_KEY_COMMENTS[key]}"
    yield from (
        f"# {line}" for line in _array_lines("segments", [column.name for column in roles.segments] or ["COLUMN"])
    )


def _ignore_lines(columns: Sequence[ColumnSummary], roles: GuessedRoles, suspected: Suspects) -> Iterator[str]:
    """The key `ignore`, with comments on why each column is left out."""
    unreadable = [column for column in columns if column.kind == "unreadable"]
    ignored = [column.name for column in (*roles.free_text, *unreadable)]
    if roles.free_text:
        yield from _comment(
            f"Names or free text, not features: {', '.join(column.name for column in roles.free_text)}."
        )
    for column in unreadable:
        yield from _comment(f"Left out until it can be read: {column.trouble}")
    if suspected.leaks and (roles.pds or roles.scores):
        yield from _comment(
            f"Suspected leaks: {', '.join(suspected.leaks)}. They give the outcome away, and the dossier will report "
            "them. If no model uses them, list them in `ignore`."
        )
    elif suspected.leaks:
        yield from _comment(
            f"Suspected leaks, left out so that no model is built on them: {', '.join(suspected.leaks)}. "
            "Add every other column that is filled in after the decision: weaker leaks cannot be told from the values."
        )
        ignored += suspected.leaks
    if ignored:
        yield from _array_lines("ignore", list(dict.fromkeys(ignored)))


def _timing_lines(roles: GuessedRoles, suspected: Suspects) -> Iterator[str]:
    """The key `known_at_decision`, as a comment: only the user can confirm a column's timing."""
    if suspected.dominant:
        yield from _comment(f"Far stronger than the rest, and so perhaps leaks: {', '.join(suspected.dominant)}.")
    asked = "a very strong feature or score" if roles.pds or roles.scores else "each column that the built model reads"
    yield from _comment(
        f"List the columns that hold only what was known when the loan was decided. The dossier asks this of {asked}."
    )
    yield '# known_at_decision = ["COLUMN"]'


def _special_value_lines(columns: Sequence[ColumnSummary], roles: GuessedRoles, suspected: Suspects) -> Iterator[str]:
    """The draft's `[data.special_values]` table, if any value looks like a code."""
    codes = {column.name: column.codes for column in columns if column.codes and column is not roles.target}
    for name, code in suspected.codes.items():
        codes[name] = (*codes.get(name, ()), int(code) if code.is_integer() else code)
    if codes:
        yield "[data.special_values]  # these look like codes, not amounts; each gets a bin of its own"
        yield from (f"{_toml_key(name)} = {_toml(values)}" for name, values in codes.items())


def _model_lines(roles: GuessedRoles) -> Iterator[str]:
    """The draft's `[models.NAME]` tables: one for each PD or score, or else a benchmark to build."""
    if len(roles.pds or roles.scores) > 1:
        yield "# The first model is the champion, and the others are its challengers."
    for column in roles.pds:
        yield from (f"[models.{_toml_key(column.name)}]", f"pd = {_toml(column.name)}")
        yield '# factors = ["COLUMN"]  # for a scorecard: unlocks the tests of signs, significance and collinearity'
    off = "# " if roles.pds else ""
    for column in roles.scores:
        yield from (f"{off}[models.{_toml_key(column.name)}]", f"{off}score = {_toml(column.name)}")
        yield f'# higher_is = ""  # {"" if off else "TO DO: "}"safer" or "riskier"'
    if not (roles.pds or roles.scores):
        yield from _comment(
            'No column looks like a PD or a score. If one is, replace this model with pd = "COLUMN", or with score and '
            "higher_is. As it stands this file is a recipe: `validator build` fits a benchmark to validate."
        )
        yield from ("[models.benchmark]", 'kind = "scorecard"')


_OPTIONAL_TABLES = """\
# To judge the models in money, add your own figures and the rule that is deployed.
# If the target is default within so many months, say so under [data], like horizon = 12.
# [economics]
# interest_rate = 0.24
# funding_rate = 0.10
# operating_cost = 0.02
# lgd = 0.60
#
# [rule]
# kind = "approval_rate"
# rate = 0.7
#
# For a chapter on fairness:
# [fairness]
# attributes = ["COLUMN"]"""
"""The commented-out examples that end a draft: economics, the rule and fairness."""
