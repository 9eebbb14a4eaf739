"""SQL expressions over one row's values. A spec comes from someone else, so an expression can do nothing more."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import duckdb
import pyarrow as pa

from validator.column_names import column_key
from validator.errors import InputError, did_you_mean
from validator.loaders.limits import check_limit

_SANDBOX_SETTINGS: dict[str, Any] = {
    "enable_external_access": False,
    "autoload_known_extensions": False,
    "autoinstall_known_extensions": False,
    "preserve_insertion_order": True,
    "default_collation": "nocase",
    "memory_limit": "2GB",
    "temp_directory": "",
    "lock_configuration": True,
}
"""DuckDB's settings for an expression, which shut out files, the network and extensions."""
_ALLOWED_NODES = "BETWEEN CASE CAST COLUMN_REF COMPARISON CONJUNCTION CONSTANT FUNCTION OPERATOR TYPE"
"""The kinds of node that an expression's syntax tree may hold, in DuckDB's words."""
_OPERATORS = "+ - * / // % ** ^ || ~~ !~~ ~~* !~~*"
"""The operators allowed, as DuckDB names them: `~~` is LIKE."""
_MATHS = """abs cbrt ceil ceiling exp floor greatest isfinite isinf isnan least ln log log10 log2 mod pi pow power
    round round_even sign sqrt tanh trunc coalesce if ifnull nullif"""
"""The functions allowed on numbers and gaps."""
_TEXT = """concat concat_ws contains ends_with instr left len length lower ltrim md5 position regexp_extract
    regexp_full_match regexp_matches regexp_replace replace right rtrim split_part starts_with strpos substr substring
    trim upper like_escape not_like_escape"""
"""The functions allowed on text."""
_DATES = """date_add date_diff date_part date_sub date_trunc datediff day dayofweek last_day make_date month quarter
    strftime strptime try_strptime week year to_days to_months to_quarters to_weeks to_years"""
"""The functions allowed on dates."""
FUNCTIONS = frozenset(f"{_OPERATORS} {_MATHS} {_TEXT} {_DATES}".split())
"""The functions allowed. Each depends on its arguments alone: not on other rows, chance, the clock or the machine."""
_SEARCHES = ("contains", "starts_with", "ends_with", "instr", "strpos", "position", "~~", "!~~")
_CASELESS_SEARCHES = {
    **{name: f'(a, b) AS system.main."{name}"(lower(a), lower(b))' for name in _SEARCHES},
    **{
        name: f"(a, b, mark) AS system.main.{name}(lower(a), lower(b), lower(mark))"
        for name in ("like_escape", "not_like_escape")
    },
    **{
        name: f"(a, b) AS system.main.{name}(a, b, 'i'), "
        f"(a, b, flags) AS system.main.{name}(a::VARCHAR COLLATE c, b::VARCHAR COLLATE c, 'i' || flags)"
        for name in ("regexp_matches", "regexp_full_match")
    },
}
"""Macros that make each search of a text ignore letter case. Which of them follow the collation varies by version."""
_KEEPING_VALUES = ("coalesce", "ifnull", "nullif", "lower", "upper", "trim", "ltrim", "rtrim")
"""The functions whose result is still their argument's value."""
_COMPUTING = frozenset(f"+ - * / // % ** ^ {_MATHS}".split()) - {"if", "greatest", "least", *_KEEPING_VALUES}
"""The functions that take only numbers."""


@dataclass
class ColumnUse:
    """What an expression does with one column."""

    numbers: set[float] = field(default_factory=set)
    """The numbers that it is compared with."""
    texts: set[str] = field(default_factory=set)
    """The texts that it is compared with."""
    patterns: set[str] = field(default_factory=set)
    """The texts that it is searched for."""
    is_computed_with: bool = False


class Expression:
    """One SQL expression, checked to use only its own row's values. `place` names it in messages."""

    def __init__(self, sql: str, place: str) -> None:
        check_limit("characters", len(sql), place, "Split it into several derived columns.")
        self._query, self._place = f"SELECT {sql}\nFROM loans", place
        self._nodes = nodes = list(_nodes(self._only_expression()))
        for node in nodes:
            self._check(node)
        self._functions = {node["function_name"].lower() for node in nodes if node["class"] == "FUNCTION"}
        names = (node["column_names"][-1] for node in nodes if node["class"] == "COLUMN_REF")
        self.columns: list[str] = list({name.lower(): name for name in names}.values())

    @property
    def is_a_column(self) -> bool:
        """Whether the expression is a column's name and no more."""
        return bool(self._nodes[0]["class"] == "COLUMN_REF")

    def use_of(self, column: str) -> ColumnUse:
        """What the expression does with one of its columns."""
        use = ColumnUse()
        for node in self._nodes:
            operands, function = list(_outermost(node)), node.get("function_name", "").lower()
            if not any(_gives(operand, column) for operand in operands):
                continue
            values = [_literal(operand) for operand in operands if operand["class"] == "CONSTANT"]
            use.is_computed_with |= function in _COMPUTING
            if function in (*_CASELESS_SEARCHES, "~~*", "!~~*"):
                use.patterns.update(value for value in values if isinstance(value, str))
            elif node["type"].startswith("COMPARE_") or function == "nullif":
                use.texts.update(value for value in values if isinstance(value, str))
                use.numbers.update(value for value in values if isinstance(value, float))
        return use

    def evaluate(self, columns: Mapping[str, pa.Array], rows: int) -> pa.ChunkedArray:
        """A value for each row, in order. `columns` holds those in `self.columns`."""
        with duckdb.connect(config=_SANDBOX_SETTINGS) as connection:
            for name in self._functions & _CASELESS_SEARCHES.keys():
                connection.execute(f'CREATE TEMPORARY MACRO "{name}"{_CASELESS_SEARCHES[name]}')
            try:
                connection.register("loans", pa.table(dict(columns) or {"none": pa.nulls(rows, pa.int8())}))
                return pa.table(connection.sql(self._query)).column(0)
            except (duckdb.Error, pa.ArrowException, OSError) as error:
                raise InputError(f"{self._place} cannot be worked out: {str(error).splitlines()[0][:300]}") from None

    def _only_expression(self) -> Any:
        """The syntax tree of the expression. Raises if the text is anything more than one expression."""
        parsed = _parse(self._query)
        if parsed["error"]:
            raise InputError(
                f"{self._place} is not one SQL expression: {parsed['error_message'].splitlines()[0]}. "
                "Put a column's name in double quotes if it has spaces, and text in single quotes."
            )
        bare = _parse("SELECT 1 FROM loans")["statements"][0]["node"]
        query, *others = (statement["node"] for statement in parsed["statements"])
        if others or _clauses(query) != _clauses(bare) or len(query["select_list"]) != 1:
            raise InputError(f"{self._place} should be a single expression, such as amount / income, with no clauses.")
        return query["select_list"][0]

    def _check(self, node: Any) -> None:
        """Raise unless this node of the syntax tree is of an allowed kind."""
        if node["class"] not in _ALLOWED_NODES.split():
            kind = node["class"].lower().replace("_", " ")
            raise InputError(f"{self._place} may use only its own row's values, so not a {kind} expression.")
        if node["class"] == "FUNCTION" and (name := node["function_name"].lower()) not in FUNCTIONS:
            raise InputError(
                f"{self._place} uses {name}(), which is not among the functions in docs/data.md. Those give the "
                f"same value on every run, from one row alone.{did_you_mean(name, FUNCTIONS)}"
            )
        if node["class"] == "CAST" and "time zone" in json.dumps(node).lower().replace("timestamptz", "time zone"):
            raise InputError(f"{self._place} would depend on this machine's time zone. Cast to DATE or TIMESTAMP.")


def _parse(query: str) -> Any:
    """DuckDB's syntax tree of a query, which is not run."""
    with duckdb.connect(config=_SANDBOX_SETTINGS) as connection:
        tree = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()[0][0]
    try:
        return json.loads(tree, object_hook=_without_positions)
    except RecursionError:
        return {"error": True, "error_message": "it is nested too deeply"}


def _without_positions(node: dict[str, Any]) -> dict[str, Any]:
    """A node of the syntax tree without its place in the text, so that two trees can be compared."""
    return {key: value for key, value in node.items() if not key.startswith("query_location")}


def _clauses(query: dict[str, Any]) -> dict[str, Any]:
    """All of a query's syntax tree but what it selects."""
    return {key: value for key, value in query.items() if key != "select_list"}


def _nodes(tree: Any) -> Iterator[Any]:
    """Every expression in a syntax tree, however deep, starting with its root."""
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        waiting.extend(_outermost(node))


def _outermost(node: Any) -> Iterator[Any]:
    """The expressions directly inside a node of the syntax tree."""
    waiting = list(node.values())
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict) and "class" in item:
            yield item
        elif isinstance(item, dict | list):
            waiting.extend(item.values() if isinstance(item, dict) else item)


def _gives(node: Any, column: str) -> bool:
    """Whether a node gives the column's own values, types, gaps, spaces and letter case aside."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node["class"] == "COLUMN_REF" and column_key(node["column_names"][-1]) == column_key(column):
            return True
        if node["type"] in ("OPERATOR_CAST", "OPERATOR_COALESCE") or node.get("function_name") in _KEEPING_VALUES:
            waiting.extend(_outermost(node))
    return False


def _literal(constant: Any) -> str | float | None:
    """A constant's text or number; None for any other."""
    if literal := constant.get("literal"):  # DuckDB 2 keeps it as written.
        if literal["kind"] in ("INTEGER", "NUMERIC"):
            return float(literal["text"])
        return str(literal["text"]) if literal["kind"] == "STRING" else None
    value, kind = constant["value"].get("value"), constant["value"]["type"]
    if type(value) in (int, float):
        return float(value / 10 ** (kind["type_info"]["scale"] if kind["id"] == "DECIMAL" else 0))
    return value if kind["id"] == "VARCHAR" else None
