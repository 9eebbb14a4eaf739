"""Rows of totals and subtotals, which reports put among the loans.

A borrower may be called Total, so a label alone proves nothing. A total also adds up, or stands where totals do.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.cells.labels import as_text
from validator.loaders.cells.numerals import are_numbers, parse_numbers
from validator.loaders.table import RawColumn, RawTable, TableRequest, is_blank, is_number, value_type
from validator.results import say, say_count
from validator.stats.arrays import Flags, Floats, Ints

_TOTAL = (
    "(?:grand |sub[ -]?)?tota(?:l|ls|le|les|al)|итого?|всего|gesamt(?:summe|ergebnis)?|razem|toplam|[合总總小][计計]"
)
_AVERAGE = r"(?:(?:weighted|wtd\.?)[ -]?)?(?:average|avg|mean)|среднее"
_BARE_LABEL = rf"(?i)^\PL*(?:{_TOTAL}|{_AVERAGE}|sum|summe|suma|median|overall)\PL*$"
"""A pattern for a label that says only that the row is a total, like "Total:" or "Weighted avg"."""
_LABEL = rf"{_BARE_LABEL}|^(?:.*\PL)?(?:{_TOTAL}|{_AVERAGE})(?:\PL.*)?$"
"""A pattern for any label that a total may have, like "North Total"."""
_FEWEST_ADDENDS = 3
"""The fewest numbers whose sum is taken to be no coincidence, given other signs of a total."""
_MANY_ADDENDS = 10
"""The fewest numbers whose sum raises a doubt even where other signs are lacking."""
_LEAST_WHOLE_SUM = 100
"""The least whole number that is taken for a sum. Small counts add up to one another by chance."""
_ROWS_OF_A_SHEET = 1_048_576
"""The most rows that a report has. In a longer table, a row is not suspected merely for lacking an outcome."""
_COLUMNS_SUMMED = 20
"""How many columns are searched for sums, besides those that the spec names."""


@dataclass(frozen=True)
class _Labels:
    """The labels of totals that a table's rows have."""

    codes: Ints
    """A number for each row that is equal where the labels are; -1 for a row with none."""
    bare: Flags
    """Which rows have a label that says nothing else."""
    closing: Flags
    """Which rows name the group above them, as "North Total" does below "North"."""
    leading: Flags
    """Which rows have their label in the first column or the index."""


def without_totals(table: RawTable, request: TableRequest) -> RawTable:
    """The table without its rows of totals, and with a note that counts them. Raises for a row that is in doubt."""
    columns = [
        column
        for column in table.columns
        if is_number(column.type) or _holds_strings(column) or pa.types.is_temporal(column.type)
    ]
    if not columns or table.rows < 2:
        return table
    totals, doubtful = _find_totals(table, columns, request)
    if doubtful.any():
        raise InputError(
            f"{columns[0].locate(np.flatnonzero(doubtful))}: this may be a total or an average, and not a loan, but "
            "neither its figures nor its place settle that. Delete a total. For a loan, fill in its empty cells."
        )
    if not totals.any():
        return table
    note = say_count(
        "{count} row of totals in {source} is left out.",
        "{count} rows of totals in {source} are left out.",
        int(totals.sum()),
        source=table.name or say("the supplied table"),
    )
    return replace(table.take(np.flatnonzero(~totals)), notes=[*table.notes, note])


def _find_totals(table: RawTable, columns: list[RawColumn], request: TableRequest) -> tuple[Flags, Flags]:
    """Which rows are totals, and which may be."""
    by_key, nothing = {column_key(column.name): column for column in columns}, np.zeros(table.rows, bool)
    outcome, ids = (by_key.get(column_key(name or "")) for name in (request.settings.target, request.settings.id))
    no_outcome = _lack_an_outcome(outcome) if outcome else nothing
    nameless = is_blank(columns[0].read())
    odd = nameless.copy()
    odd[-1] |= no_outcome[-1]
    if table.rows <= _ROWS_OF_A_SHEET:
        nameless = nameless | (is_blank(ids.read()) if ids else nothing)
        odd = nameless | no_outcome
    labels = _find_labels([*filter(None, [table.row_labels]), columns[0]], columns[1:], odd)
    labelled = labels.codes >= 0
    if not (odd | labelled).any() or labelled.all():
        return nothing, nothing

    plain = labels.bare | labels.closing
    summed = [column for at, column in enumerate(columns) if at < _COLUMNS_SUMMED or _is_named(column, request)]
    if not labelled.any() and not _find_sums(summed, odd, odd, nothing)[1].any():
        return nothing, nothing  # As with declined applicants: one reading of the columns is then enough.
    marked = nameless | labelled | (odd & _have_gaps([column for column in summed if column is not outcome], ~odd))
    identified = _have_own_ids(columns, ids, plain & no_outcome, ~labelled)
    complete, addends = _find_sums(summed, odd | labelled, marked, plain & no_outcome & ~identified)
    if not (labelled | complete | (addends >= _MANY_ADDENDS)).any():
        return nothing, nothing

    loans = ~labelled & ~complete & (addends < _MANY_ADDENDS)
    gap = _have_gaps([column for column in columns if column is not outcome], loans)
    like_loans = ~complete & labelled & np.isin(labels.codes, labels.codes[~no_outcome])
    own_gap = gap | (no_outcome & ~no_outcome[loans | like_loans].any())
    hollow = own_gap | (no_outcome & plain)
    # Where there is no target, a gap has to do for the missing outcome.
    unlike_a_loan = hollow & (no_outcome if outcome else gap)
    # A label that a loan has too is a category, such as the rating "Average" or the product "Total Card".
    category = labelled & np.isin(labels.codes, labels.codes[labelled & ~unlike_a_loan & ~complete])
    totals = complete & np.where(category, unlike_a_loan & plain, labelled | hollow)
    open_loans = identified & ~own_gap & (addends == 0)
    summary = plain & unlike_a_loan & ~category & ~open_loans
    # A lone "Acme Total" below "Acme" may be a borrower, if it lacks nothing that the loans have.
    closing = summary & labels.closing
    totals |= closing & (own_gap | (closing.sum() > 1))
    totals |= summary & _adjoin(summary, totals) & (own_gap | labels.leading)

    beside_an_end = _adjoin(labelled, totals)
    # A product with gaps of its own recurs, while the total of each group has a label of its own.
    is_product = ~plain & (np.bincount(labels.codes + 1)[labels.codes + 1] > 2)
    by_label = (summary | (labelled & gap & unlike_a_loan & ~category & ~is_product)) & (no_outcome | beside_an_end)
    by_label |= plain & gap & beside_an_end & ~np.isin(labels.codes, labels.codes[labelled & ~beside_an_end])
    by_sum = (addends >= _MANY_ADDENDS) & (complete | hollow | marked) & ~category
    return totals, (by_label | by_sum) & ~totals


def _have_gaps(columns: list[RawColumn], loans: Flags) -> Flags:
    """Which rows are empty in a column in which none of these loans is."""
    gap = np.zeros(len(loans), bool)
    for blank in (is_blank(column.read()) for column in columns):
        gap |= blank & ~blank[loans].any()
    return gap


def _have_own_ids(columns: list[RawColumn], ids: RawColumn | None, rows: Flags, loans: Flags) -> Flags:
    """Which of these rows have an id that no other row has, and that is built as some loan's is.

    Where the spec names no ids, any column of text that differs on every row holds them.
    """
    own = np.zeros(len(rows), bool)
    if not rows.any():
        return own
    for column in [ids] if ids else filter(_holds_strings, columns):
        text = as_text(column.read())
        single = text.counts() == 1
        if ids or (single.all() and not are_numbers(text.values).any()):
            shapes = text.mapped(pc.replace_substring_regex(text.values, r"\w*\d\w*", "0")).codes
            own |= text.rows_with(single) & np.isin(shapes, shapes[loans])
    return own & rows


def _is_named(column: RawColumn, request: TableRequest) -> bool:
    return column_key(column.name) in request.expected


def _lack_an_outcome(target: RawColumn) -> Flags:
    """Which rows have an empty target, or something else among 0s and 1s, as a sum or a mean of them is."""
    values = target.read()
    if values.type == pa.bool_() or pa.types.is_temporal(values.type):
        return is_blank(values)
    numbers = _numbers(target)
    is_flag = (numbers == 0) | (numbers == 1)
    return np.asarray(~is_flag if 2 * is_flag.sum() > np.isfinite(numbers).sum() else is_blank(values))


def _find_labels(leading: list[RawColumn], later: list[RawColumn], odd: Flags) -> _Labels:
    """The labels in the leading columns, and in those later ones in which an odd row has one.

    Reading every column of a Parquet file is slow, so an ordinary table's later columns are not read.
    """
    labels = _Labels(np.full(len(odd), -1), *np.zeros((3, len(odd)), bool))
    searched = (
        column
        for column in filter(_holds_strings, later if odd.any() else ())
        if _match(pc.unique(column.read().filter(odd)), _LABEL).any()
    )
    for column in [*searched, *filter(_holds_strings, leading)]:
        values = column.read()
        if not (found := _match(values, _LABEL)).any():
            continue
        text = as_text(values)
        # The same label on two rows running is a category.
        found = found & ~np.isin(text.codes, text.codes[1:][found[1:] & (np.diff(text.codes) == 0)])
        rows = np.flatnonzero(found)
        above = np.maximum.accumulate(np.where(found, 0, np.arange(len(found))))[rows]
        cells = text.to_arrow()
        groups = pc.replace_substring_regex(cells.take(rows), f"(?i){_TOTAL}|{_AVERAGE}", "").to_pylist()
        labels.closing[rows] = [
            _words(group) == _words(name or "") != []
            for group, name in zip(groups, cells.take(above).to_pylist(), strict=True)
        ]
        labels.bare[rows] = _match(cells.take(rows), _BARE_LABEL)
        # "Below average" is a rating.
        rows = rows[labels.bare[rows] | labels.closing[rows] | _match(cells.take(rows), f"(?i){_TOTAL}")]
        labels.codes[rows] = text.codes[rows] + labels.codes.max() + 1
        labels.leading[rows] = column in leading
    return labels


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _match(values: pa.Array | pa.ChunkedArray, pattern: str) -> Flags:
    """Which cells match a regular expression."""
    return np.asarray(pc.match_substring_regex(values.cast(pa.large_string()), pattern).fill_null(False))


def _adjoin(rows: Flags, totals: Flags) -> Flags:
    """Which of these rows have no other kind of row between them and a total, or an end of the table."""
    run = np.cumsum(~(rows | totals))
    return np.asarray(rows & np.isin(run, [0, run[-1], *run[totals]]))


def _find_sums(columns: list[RawColumn], suspects: Flags, marked: Flags, no_loans: Flags) -> tuple[Flags, Ints]:
    """Which suspects hold sums that between them cover all loans, and the most numbers that each is a sum of.

    `marked` rows may sum up a group of one or two. `no_loans` are known to be no part of any sum.
    """
    complete, addends = np.zeros(len(suspects), bool), np.zeros(len(suspects), np.int32)
    for column in columns:
        numbers = _numbers(column)
        candidates = suspects & np.isfinite(numbers) & (numbers > 0)
        candidates &= (numbers >= _LEAST_WHOLE_SUM) | (numbers != np.trunc(numbers))
        # The largest of true sums stands out from the loans.
        if numbers[candidates].max(initial=0) <= np.nanmax(numbers[~suspects], initial=0):
            continue
        terms, suspected = np.where(np.isfinite(numbers) & ~no_loans, numbers, 0), np.flatnonzero(candidates)
        # A grand total is the sum of all other rows, wherever sorting has put it.
        if (count := np.count_nonzero(terms)) > _FEWEST_ADDENDS:
            grand = suspected[np.isclose(numbers[suspected], terms.sum() - terms[suspected], rtol=1e-6, atol=0)]
            complete[grand], addends[grand] = True, count - 1
        for order in (slice(None), slice(None, None, -1)):  # Subtotals stand below their groups, or above them.
            sums = dict(_running_sums(numbers[order], terms[order], np.flatnonzero(candidates[order]), marked[order]))
            rows = list(sums)
            addends[order][rows] = np.maximum(addends[order][rows], list(sums.values()))
            if max(sums.values(), default=0) >= _FEWEST_ADDENDS and no_loans[order][rows[-1] + 1 :].all():
                complete[order][rows] = True
    return complete, addends


def _running_sums(numbers: Floats, terms: Floats, rows: Ints, marked: Flags) -> Iterator[tuple[int, int]]:
    """Each of these rows that holds the sum of the terms since the start or an earlier sum, with their count."""
    sums, counts = np.cumsum(terms) - terms, np.cumsum(terms != 0) - (terms != 0)
    # Only a grand total exceeds every sum, so in an ordinary table the search ends within a few rows.
    largest = numbers[rows].max() * (1 + 1e-6)
    starts, start_counts, removed, removed_count = np.zeros(1), [0], 0.0, 0
    for row in rows:
        above, count = sums[row] - removed, counts[row] - removed_count
        if above - starts[-1] > largest:
            return
        fitting = np.flatnonzero(np.abs(above - starts - numbers[row]) <= 1e-6 * numbers[row])
        if len(fitting) and (addends := count - start_counts[fitting[0]]) >= (1 if marked[row] else _FEWEST_ADDENDS):
            yield int(row), int(addends)
            starts, start_counts = np.append(starts, above), [*start_counts, count]
            removed, removed_count = removed + terms[row], removed_count + int(terms[row] != 0)


def _numbers(column: RawColumn) -> Floats:
    """Each cell's number, or NaN."""
    values = column.read()
    if is_number(column.type):
        return np.asarray(values.cast(value_type(column.type)).cast(pa.float64(), safe=False), np.float64)
    # The first cells tell a column of names, which is slow to parse.
    if not _holds_strings(column) or not _match(values.drop_null()[:1000], r"^\PL*\d|\d[.,]\d|[$€£]").any():
        return np.full(len(values), np.nan)
    text = as_text(values)
    return text.per_row(parse_numbers(text.values, None, column.decimal).values, np.nan)


def _holds_strings(column: RawColumn) -> bool:
    """Whether a column holds text, and not bytes that may or may not be text."""
    return value_type(column.type) in (pa.string(), pa.large_string())
