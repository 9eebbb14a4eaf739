"""Preparing companies' statements: gaps that an identity fills, exclusions, ratios and one row for each borrower."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from validator.binning.bins import is_ordinary
from validator.builders.recipe.sample import Statements, terms_of
from validator.builders.screening import without_special
from validator.builders.tables import with_columns
from validator.column_names import column_key
from validator.development import ExcludedStatementRows, StatementPreparation
from validator.errors import InputError, Problems
from validator.loaders import ColumnReader, with_derived
from validator.loaders.derived import evaluate
from validator.loaders.order import dense_codes
from validator.loaders.roles.outcome import read_outcome
from validator.loaders.roles.values import RoleReader
from validator.loaders.table import is_blank
from validator.models.kinds.modular import EXTREME_RATIO
from validator.portfolio import NumericColumn
from validator.spec import Spec
from validator.stats.arrays import Flags, Floats, divide


def add_derived_columns(
    reader: ColumnReader, derived: Mapping[str, str], statements: Statements | None, problems: Problems
) -> tuple[ColumnReader, dict[str, set[str]], dict[str, int]]:
    """The table with its gaps filled, then its derived columns, then its ratios.

    Also returns the columns that each new one is made from, and how many gaps were filled in each. This is all that new
    data goes through before it is scored.
    """
    statements = statements or Statements()
    reader, filled = _fill_gaps(reader, statements)
    with_sql = with_derived(reader, derived, problems)
    sources, ratios = dict(with_sql.sources), {}
    for name, parts in statements.ratios.items():
        with problems.gathering():
            values, inputs = _ratio(with_sql.reader, name, parts)
            ratios[name] = pa.array(values, from_pandas=True)
            sources[column_key(name)] = inputs.union(*(sources.get(column, ()) for column in inputs))
    return with_columns(with_sql.reader, ratios), sources, filled


def _fill_gaps(reader: ColumnReader, statements: Statements) -> tuple[ColumnReader, dict[str, int]]:
    """Fill each gap whose identity's other terms are known, and count them. One filled gap may imply the next."""
    identities = [terms_of(identity) for identity in statements.identities]
    items = {name: _line_item(reader, name) for terms in identities for name in terms}
    filled: dict[str, int] = {}
    before = None
    while before != filled:
        before = dict(filled)
        for terms in identities:
            signed = np.array([sign * items[name] for name, sign in terms.items()])
            implied, rest = np.isnan(signed).sum(axis=0) == 1, np.nansum(signed, axis=0)
            # What rounding leaves of a zero must not pass for a tiny denominator.
            rest[np.abs(rest) < 1e-12 * np.nansum(np.abs(signed), axis=0)] = 0
            for name, sign in terms.items():
                if (rows := implied & np.isnan(items[name])).any():
                    items[name][rows] = -sign * rest[rows] + 0.0
                    filled[name] = filled.get(name, 0) + int(rows.sum())
    return with_columns(reader, {name: pa.array(items[name], from_pandas=True) for name in filled}), filled


def _ratio(reader: ColumnReader, name: str, parts: list[str]) -> tuple[Floats, set[str]]:
    """A ratio's values, and the folded names of the columns that it is made from."""
    (top, above), (bottom, below) = (_evaluate(reader, sql, f"statements.ratios.{name}") for sql in parts)
    by_sign = np.where(top == 0, np.nan, np.sign(top) * EXTREME_RATIO)
    return np.where(bottom == 0, by_sign, divide(top, bottom)), above | below


def select_rows(
    reader: ColumnReader, statements: Statements, spec: Spec, filled: dict[str, int]
) -> tuple[ColumnReader, StatementPreparation]:
    """The rows to build on, and the record of those excluded, each under the first reason that applies."""
    kept, excluded = np.ones(reader.table.rows, bool), []

    def exclude(rows: Flags, **why: object) -> None:
        excluded.append(ExcludedStatementRows.model_validate({"rows": int((rows & kept).sum()), **why}))
        kept[rows] = False

    if statements.scope:
        exclude(_evaluate(reader, statements.scope, "statements.scope")[0] != 1, reason="scope")
    for name in statements.mandatory:
        stored, column = reader.table.column(name, "statements.mandatory"), reader.typed(name)
        gaps = ~is_ordinary(column) if isinstance(column, NumericColumn) else is_blank(stored.read())
        exclude(gaps, reason="mandatory", detail=name)
    for identity in statements.identities:
        signed = np.array([sign * _line_item(reader, name) for name, sign in terms_of(identity).items()])
        slack = max(statements.tolerance, 1e-12) * np.abs(signed).max(axis=0)
        exclude(np.abs(signed.sum(axis=0)) > slack, reason="identity", detail=identity)
    if statements.year:
        chosen, unmatched = _choose_years(reader, statements, spec, kept)
        exclude(unmatched, reason="no_statement")
        exclude(~chosen, reason="other_year")
    if not kept.any():
        worst = max(excluded, key=lambda exclusion: exclusion.rows)
        raise InputError(f"[statements] excludes every row, most of them for this: {worst.detail or worst.reason}.")
    reader = replace(reader, table=reader.table.take(np.flatnonzero(kept)))
    extreme = {name: int((np.abs(reader.numbers(name).values) == EXTREME_RATIO).sum()) for name in statements.ratios}
    return reader, StatementPreparation(rows=len(kept), filled=filled, excluded=excluded, extreme=extreme)


def _choose_years(reader: ColumnReader, statements: Statements, spec: Spec, sound: Flags) -> tuple[Flags, Flags]:
    """Choose a statement for each borrower. Returns the chosen rows, and those of defaulters with no suitable one."""
    assert statements.year
    assert statements.default_date
    assert spec.data.borrower
    for key in ("year", "default_date"):
        reader.table.column(getattr(statements, key), f"statements.{key}")
    ids, year = reader.ids(spec.data.borrower), RoleReader(reader, sound).periods(statements.year)
    no_borrower = (ids < 0) & sound
    reader.refuse(spec.data.borrower, no_borrower, "is empty, so the borrower's years cannot be told. Fill it in.")
    borrower = dense_codes(ids)
    order = np.lexsort((year, borrower))
    order = order[sound[order]]
    repeated = np.zeros(len(year), bool)
    repeated[order[1:]] = (np.diff(borrower[order]) == 0) & (np.diff(year[order]) == 0)
    reader.refuse(statements.year, repeated, "repeats a year of the same borrower. Keep one statement for each year.")

    first_default = np.full(borrower.max() + 1, np.nan)
    np.fmin.at(first_default, borrower, reader.days(statements.default_date))
    defaulted = ~np.isnan(first_default[borrower])
    month = np.nan_to_num(first_default[borrower]).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    # In the first quarter, last year's statements are not out yet.
    right_year = sound & defaulted & (year == 1970 + month // 12 - 1 - (month % 12 < 3))

    draw, highest_draw = np.full(len(year), -1), np.zeros(len(first_default), np.intp)
    draw[order] = np.random.default_rng(spec.seed).permutation(len(order))
    np.maximum.at(highest_draw, borrower, draw)
    chosen = np.where(defaulted, right_year, draw == highest_draw[borrower])

    bad, target = read_outcome(reader, spec.data)[0] == 1, spec.data.target
    fix = f"Correct either, or derive the target: {target} = '\"{statements.default_date}\" is not null'."
    reader.refuse(target, chosen & defaulted & ~bad, f"shows no default, but the borrower has a default date. {fix}")
    reader.refuse(target, sound & bad & ~defaulted, f"shows a default, but the borrower has no default date. {fix}")
    return chosen, defaulted & ~np.isin(borrower, borrower[right_year])


def _line_item(reader: ColumnReader, name: str) -> Floats:
    """A column of the statements as numbers, with gaps for special and infinite values."""
    reader.table.column(name, "statements.identities")
    values = without_special(reader.numbers(name))
    return np.where(np.isfinite(values), values, np.nan)


def _evaluate(reader: ColumnReader, sql: str, place: str) -> tuple[Floats, set[str]]:
    """The values of a column, or else of an SQL expression, and the folded names of the columns used."""
    if sql in reader.table:
        return without_special(reader.numbers(sql)), {column_key(sql)}
    result = evaluate(reader, place, sql, place, set())
    assert result
    return with_columns(reader, {place: result[0].read()}).numbers(place).values, result[1]
