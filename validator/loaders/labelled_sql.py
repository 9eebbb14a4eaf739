"""Whether an SQL expression means the codes of a Stata or SPSS column, or its value labels."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.cells.labels import as_text
from validator.loaders.cells.numerals import parse_numbers
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.sql import ColumnUse, Expression
from validator.loaders.table import LabelledForms, RawColumn, is_text, listed_in_quotes


def in_meant_form(reader: ColumnReader, stored: RawColumn, expression: Expression, place: str) -> ColumnReader:
    """A reader that has the column as the expression means it. Raises where that is in doubt."""
    if not stored.forms:
        return reader
    form = _meant_form(stored, stored.forms, expression.use_of(stored.name))
    if form is None:
        examples = listed_in_quotes(as_text(stored.forms.labels.read()).values.to_pylist(), 4)
        raise InputError(
            f"{place}: '{stored.name}' has value labels, such as {examples}, and it is not clear whether the "
            "expression means them or their codes. Compare it with whole labels only, or save it without value labels."
        )
    if form is stored:
        return reader
    # Labels are text even among numbers, and codes are numbers even in a column of categories.
    categorical = frozenset([column_key(stored.name)] if is_text(form.type) else [])
    return ColumnReader(replace(reader.table, columns=[form]), replace(reader.hints, categorical=categorical))


def _meant_form(stored: RawColumn, forms: LabelledForms, use: ColumnUse) -> RawColumn | None:
    """The form that all of the expression's values belong to; `stored` if they do not tell, and None if they clash."""
    codes, labels, as_read = (_texts(column) for column in (*forms, stored))
    words = labels - codes
    texts = {text.lower() for text in use.texts}
    # A text that is nowhere in the column may be a label or a code that no row has.
    numbers = use.numbers | _numbers(texts - words)
    has_letters = any(re.search(r"[^\W\d]", text) for text in {*texts, *use.patterns} - codes)
    if any(re.fullmatch(r"\W*\d[\W\d_]*", text) for text in use.patterns) and not _have_digits(labels):
        return None
    if _labels_are_other_numbers(forms):
        unseen = (_numbers(codes) | _numbers(labels)) - _numbers(as_read)
        return None if numbers & unseen else forms.labels if has_letters else stored
    by_code = bool(use.is_computed_with or numbers or texts & (codes - labels))
    if has_letters or texts & words:
        return None if by_code else forms.labels
    if not (by_code and is_text(stored.type)):
        return stored
    # Beside codes from 1 to 3, the 90 of `arrears >= 90` comes from the label "90+ days".
    known = _numbers(codes)
    is_beyond = bool(known) and any(not min(known) - 1 <= number <= max(known) + 1 for number in numbers)
    return None if is_beyond and _have_digits(words) else forms.codes


def _labels_are_other_numbers(forms: LabelledForms) -> bool:
    """Whether some label is a number other than its code, as "36 months" is for 1."""
    codes, labels = (
        text.per_row(parse_numbers(text.values, None, ".", months=True).values, np.nan)
        for text in (as_text(form.read()) for form in forms)
    )
    return bool((np.isfinite(labels) & (labels != codes)).any())


def _texts(column: RawColumn) -> set[str]:
    """The column's different values, in lower case."""
    return {text.lower() for text in as_text(column.read()).values.to_pylist()}


def _numbers(texts: Iterable[str]) -> set[float]:
    """The numbers among these texts."""
    values = parse_numbers(pa.array(list(texts), pa.large_string()), ".", None, months=True).values
    return set(values[np.isfinite(values)].tolist())


def _have_digits(texts: Iterable[str]) -> bool:
    return any(re.search(r"\d", text) for text in texts)
