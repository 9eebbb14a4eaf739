"""CSV and its kin, plain or compressed."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.cells.labels import COMMON_MARKERS
from validator.loaders.formats.decimal_marks import DecimalMarks
from validator.loaders.formats.grid import DAMAGED_ROWS_NAMED, HEAD_ROWS, Header, find_header, without_unnamed
from validator.loaders.formats.text_file import BLOCK_BYTES, naming_the_encoding, open_text, utf8_stream
from validator.loaders.limits import check_size
from validator.loaders.table import RawTable, TableRequest, in_memory_column, locator, rows_named
from validator.stats.arrays import Ints

_DELIMITERS = ",;\t| "
_GAPS_AMONG_NUMBERS = ["", "NA", "N/A", "NaN", "NULL", *COMMON_MARKERS]
"""The texts that count as a missing value in a column of plain numbers."""
_ID_NAME = r"(?i)(id|key|nr|num|number|\bno|_no|#|№)$"
"""A pattern for the name of a column of ids."""


@dataclass(frozen=True)
class _Layout:
    """How a text file is laid out, as its first lines show."""

    delimiter: str
    header: Header
    lines_above_data: int
    width: int
    """The number of cells in a row of data."""
    first_rows: list[list[str]]
    """The cells of the first rows below the header."""


@dataclass
class _RowScanner:
    """Reads the file's rows in batches, and notes those that have the wrong number of cells."""

    name: str
    """The file's name, for messages."""
    layout: _Layout
    open: Callable[[], pa.NativeFile]
    """Opens the file afresh, as a stream of UTF-8."""
    skipped: dict[int, bool] = field(default_factory=dict)
    """The rows skipped for having the wrong number of cells, by number, each with whether it held anything."""

    def batches(self, columns: Sequence[int], gaps: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """One pass over the file, giving these columns as text. Cells among `gaps` are null."""
        rows = 0
        for batch in self._batches(columns, gaps) if columns else ():
            check_size(self.name, rows := rows + len(batch), 0)
            yield batch

    def _batches(self, columns: Sequence[int], gaps: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Stream the file as far as its rows are regular, and read the rest at once.

        Arrow's streaming reader may call or free a Python function on a thread of its own, which aborts the process
        if that is exiting. So only the reader of whole files, which stays on this thread, is handed `_skip`.
        """
        done = 0
        if not self.skipped:
            with suppress(pa.ArrowInvalid), self.open() as stream:
                for batch in pyarrow.csv.open_csv(stream, *self._options(columns, gaps, None)):
                    done += len(batch)
                    yield batch
                return
        with self.open() as stream:
            table = pyarrow.csv.read_csv(stream, *self._options(columns, gaps, self._skip))
        yield from table.slice(done).to_batches()

    def _options(self, columns: Sequence[int], gaps: Sequence[str], skip: Callable[[Any], str] | None) -> list[Any]:
        """Arrow's options for reading, parsing and converting. Without `skip`, an irregular row is an error."""
        names = [str(index) for index in range(self.layout.width)]
        return [
            pyarrow.csv.ReadOptions(
                use_threads=False,  # Only then are invalid rows numbered.
                block_size=BLOCK_BYTES,
                skip_rows=self.layout.lines_above_data,
                column_names=names,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.layout.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=skip,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[index] for index in columns],
                null_values=gaps,
                strings_can_be_null=True,
            ),
        ]

    def _skip(self, row: Any) -> str:
        """Note a row that has the wrong number of cells, and tell Arrow to skip it."""
        self.skipped[row.number] = bool(row.text.replace(self.layout.delimiter, "").strip(' \t\r\n"\x1a'))
        return "skip"

    def row_numbers(self, rows: int) -> Ints:
        """The number in the file of each row that was not skipped."""
        first = self.layout.lines_above_data + 1
        numbers = np.arange(first, first + rows + len(self.skipped))
        return np.delete(numbers, [number - first for number in self.skipped])


def open_delimited(path: Path, request: TableRequest) -> RawTable:
    """Read a delimited text file whole, finding its delimiter and its header."""
    encoding = request.settings.encoding
    try:
        with naming_the_encoding(path, encoding):
            scan = _RowScanner(path.name, _find_layout(path, request), utf8_stream(path, encoding))
        return _read_table(scan, request)
    except pa.ArrowInvalid as error:
        if "straddl" not in str(error):
            raise
        raise InputError(f"{path.name} has a row of over 2 MB. Look for a quotation mark that is not closed.") from None


def _find_layout(path: Path, request: TableRequest) -> _Layout:
    """The layout under whichever delimiter suits the first lines best."""
    with open_text(path, request.settings.encoding) as file:
        lines = list(islice(iter(lambda: file.readline(BLOCK_BYTES), ""), HEAD_ROWS))
    if not "".join(lines).strip("\ufeff \t\r\n"):
        raise InputError(f"{path.name} is empty.")
    if "\0" in lines[0]:
        raise UnicodeError
    lines[0] = lines[0].removeprefix("\ufeff")
    return max((_layout_with(lines, delimiter, request) for delimiter in _DELIMITERS), key=_layout_merit)


def _layout_with(lines: list[str], delimiter: str, request: TableRequest) -> _Layout:
    """The layout that the first lines would have with this delimiter."""
    reader = csv.reader(lines, delimiter=delimiter)
    rows, ends = [], [0]
    with suppress(csv.Error):  # A cell of huge length: the wrong delimiter, or damage that the full pass will name.
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    header = find_header(rows or [[]], request)
    body = rows[header.rows_above_data :]
    width = len(header.names)
    usual = max(Counter(len(row) for row in body if row).most_common(1), default=(width, 0))[0]
    lines_above_data = ends[min(header.rows_above_data, len(rows))]
    if usual == width + 1 and header.rows_above_data:
        full_rows = [row for row in body if len(row) == usual]
        if _begin_with_row_names(full_rows, header, quoted=lines[lines_above_data].startswith('"')):
            header = replace(header, names=["", *header.names])
    if usual > width or not any(header.names[usual:]):
        width = usual  # Rows end in a delimiter and the header does not, or the reverse.
    return _Layout(delimiter, header, lines_above_data, width, body)


def _begin_with_row_names(rows: list[list[str]], header: Header, *, quoted: bool) -> bool:
    """Whether rows that are one cell longer than the header begin with their own names, as R writes them."""
    firsts, seconds = ({row[index] for row in rows} for index in (0, min(1, len(header.names))))
    if (
        len(firsts) < max(len(rows), 2)
        or not all(header.names)
        or 2 * sum(not row[-1].strip() for row in rows) > len(rows)
    ):
        return False
    # The first cells could as well be the ids that the header promises, and the last column have no name.
    if re.search(_ID_NAME, header.names[0]) and len(seconds) < len(rows):
        return False
    return quoted or all(map(str.isdigit, firsts))


def _layout_merit(layout: _Layout) -> tuple[int, bool, float, int]:
    """A key by which the best layout is the greatest: expected names, several columns, regular rows."""
    named = len(layout.header.names)
    regular = sum(len(row) == named for row in layout.first_rows) / max(len(layout.first_rows), 1)
    return layout.header.matches, named > 1 and layout.width > 1, regular, named


def _read_table(scan: _RowScanner, request: TableRequest) -> RawTable:
    """The file's columns. Damaged rows are noted in the request's problems."""
    layout, name = scan.layout, scan.name
    check_size(name, 0, layout.width)
    if not any(layout.first_rows):
        raise InputError(f"{name} has no rows below its header.")
    names = (layout.header.names + [""] * layout.width)[: layout.width]
    marks = DecimalMarks(names, layout.first_rows, layout.delimiter, request)
    candidates = [index for index, title in enumerate(names) if column_key(title) not in request.verbatim]
    columns = _read_plain_numbers(scan, candidates, marks)
    columns |= _read_texts(scan, [index for index in range(layout.width) if index not in columns], marks)
    pa.default_memory_pool().release_unused()
    rows = len(columns[0])
    numbers = scan.row_numbers(rows)
    if damaged := [number for number, filled in sorted(scan.skipped.items()) if filled]:
        request.problems.add(
            f"{name}, {rows_named(damaged, DAMAGED_ROWS_NAMED)}: the number of cells is not {layout.width}, as in the "
            f"header. Look for a stray {layout.delimiter!r} or quotation mark, a cut-off line or a footer."
        )
    if swallowing := _rows_with_open_quote(list(columns.values()), layout):
        request.problems.add(
            f"{name}, {rows_named(numbers[swallowing])}: a quotation mark is not closed, "
            "so one cell swallows the rows below. Close or remove it."
        )
    locate = locator(name, numbers)
    named = [
        marks.given_to(index, in_memory_column(title, columns[index], locate)) for index, title in enumerate(names)
    ]
    return without_unnamed(RawTable(name, rows, named), numbers, request)


def _read_plain_numbers(scan: _RowScanner, candidates: list[int], marks: DecimalMarks) -> dict[int, pa.ChunkedArray]:
    """The columns that are plain numbers throughout. Held as numbers, they take a fraction of the memory."""
    chunks: dict[int, list[pa.Array]] = {index: [] for index in candidates}
    for batch in scan.batches(candidates, _GAPS_AMONG_NUMBERS):
        for index in list(chunks):
            marks.watch(index, cells := batch[str(index)])
            try:
                chunks[index].append(_with_point(cells, marks.plain).cast(pa.float64()))
            except pa.ArrowInvalid:
                del chunks[index]
    columns = {index: pa.chunked_array(parts, pa.float64()) for index, parts in chunks.items()}
    return {
        at: column for at, column in columns.items() if column.null_count < len(column) and at not in marks.doubtful
    }


def _with_point(cells: pa.Array, mark: str | None) -> pa.Array:
    """Cells with a decimal point, for Arrow's cast. One that may set off thousands is spoilt, so stays text."""
    if mark == ".":
        return cells
    cells = pc.replace_substring(cells, ".", "?")
    return pc.replace_substring(cells, ",", ".") if mark else cells


def _read_texts(scan: _RowScanner, wanted: list[int], marks: DecimalMarks) -> dict[int, pa.ChunkedArray]:
    """These columns as dictionary-encoded text."""
    chunks: dict[int, list[pa.Array]] = {index: [] for index in wanted}
    for batch in scan.batches(wanted, [""]):
        for index, parts in chunks.items():
            parts.append(batch[str(index)].dictionary_encode())
            marks.watch(index, parts[-1].dictionary)
    return {index: pa.chunked_array(parts, pa.dictionary(pa.int32(), pa.string())) for index, parts in chunks.items()}


def _rows_with_open_quote(columns: list[pa.ChunkedArray], layout: _Layout) -> list[int]:
    """Rows with a cell that runs over a line end and holds a whole row's worth of delimiters."""
    rows: set[int] = set()
    for column in (column for column in columns if pa.types.is_dictionary(column.type)):
        start = 0
        for chunk in column.chunks:
            broken = pc.match_substring_regex(chunk.dictionary, r"[\r\n]")
            if broken.true_count and layout.delimiter != " ":
                long = pc.greater_equal(pc.count_substring(chunk.dictionary, layout.delimiter), layout.width - 1)
                swallows = pc.and_(broken, long).take(chunk.indices)
                rows.update(start + row for row in pc.indices_nonzero(swallows).to_pylist())
            start += len(chunk)
    return sorted(rows)
