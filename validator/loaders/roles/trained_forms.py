"""Whether a model was trained on the codes of a Stata or SPSS column, or on its value labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.cells.labels import as_text
from validator.loaders.cells.numerals import parse_numbers
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.roles.model_inputs import input_columns
from validator.loaders.table import LabelledForms, RawColumn, quoted
from validator.models import Feature


def in_trained_forms(reader: ColumnReader, features: Sequence[Feature], *, is_built: bool = False) -> ColumnReader:
    """The reader with each labelled input as the model knows it. Raises where nothing shows which form that is.

    A model that `is_built` here raises no doubt: it was trained on the columns as they are read.
    """
    taken_by = dict(zip(map(column_key, input_columns(reader, features)), features, strict=True))
    columns = [
        _trained_form(column.forms, feature, column if is_built else None)
        if column.forms and (feature := taken_by.get(column_key(column.name)))
        else column
        for column in reader.table.columns
    ]
    return replace(reader, table=replace(reader.table, columns=columns))


def _trained_form(forms: LabelledForms, feature: Feature, fallback: RawColumn | None) -> RawColumn:
    """The codes or the labels, whichever alone suits the feature, or else the fallback."""
    codes, labels = (as_text(form.read()) for form in forms)
    present = np.flatnonzero(codes.codes >= 0)
    rows = present[np.unique(codes.codes[present], return_index=True)[1]]
    code_texts, label_texts = (text.values.take(text.codes[rows]) for text in (codes, labels))
    numbers = parse_numbers(label_texts, None, ".", months=True).values
    same = numbers == parse_numbers(code_texts, ".", None).values
    if feature.kind == "category":
        by_code, by_label = (np.array([*map(feature.place_of, t.to_pylist())]) for t in (code_texts, label_texts))
        if lead := (by_label >= 0).sum() - (by_code >= 0).sum():
            return forms.labels if lead > 0 else forms.codes
        if (by_code == by_label).all() and (by_code >= 0).any():
            return forms.codes
    elif feature.kind == "number":
        if not (np.isfinite(numbers) & ~same).any() or np.isnan(numbers).mean() > 0.5:
            return forms.codes
    elif 2 * same.sum() >= len(same):  # Numbers, with a remark on a few of them.
        return forms.codes
    if fallback:
        return fallback
    example = int(same.argmin())
    raise InputError(
        f"'{forms.codes.name}' has value labels, such as {quoted(label_texts[example].as_py())} for "
        f"{code_texts[example]}, and nothing shows whether the model was trained on the labels or on the codes. "
        "Save the column as the model had it, without value labels."
    )
