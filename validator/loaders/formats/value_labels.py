"""The labels that Stata and SPSS attach to codes, such as 1 for "north"."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from validator.column_names import column_key
from validator.loaders.cells.labels import SAME_ANSWERS, CodedText, as_text, label_key, label_text
from validator.loaders.cells.numerals import are_numbers, parse_numbers
from validator.loaders.table import LabelledForms, RawColumn, TableRequest, in_memory_column
from validator.spec import Label
from validator.stats.arrays import Floats


def with_value_labels(stored: RawColumn, labels: Mapping[Label, str], request: TableRequest) -> RawColumn:
    """The column as a text file of its labels would have it, unless its codes are known to be meant."""
    label_of = {label_text(code): label for code, label in labels.items() if label.strip()}
    if not label_of or not (codes := as_text(stored.read())).among(label_of).any():
        return stored

    def relabelled(new_text: Mapping[str, str]) -> RawColumn:
        texts = pa.array([new_text.get(code, code) for code in codes.values.to_pylist()], pa.large_string())
        values = CodedText(codes.codes, texts).to_arrow()
        return replace(in_memory_column(stored.name, values, stored.locate), is_typed=True)

    chosen = _labels_to_read(column_key(stored.name), codes, label_of, request)
    forms = LabelledForms(stored, relabelled(label_of))
    return replace(relabelled(chosen) if chosen else stored, forms=forms)


def _labels_to_read(key: str, codes: CodedText, label_of: dict[str, str], request: TableRequest) -> dict[str, str]:
    """The text to put in place of each code; nothing if the codes stand."""
    data, used = request.settings, codes.values.to_pylist()
    is_target = key == column_key(data.target)
    if is_target:  # It may be a flag, whatever labels its gaps have.
        label_of = {code: label for code, label in label_of.items() if code in used}
    named, label_keys = set(map(label_key, _values_in_spec(key, request))), set(map(label_key, label_of.values()))
    named_codes = (named - label_keys) & {*label_of, *used}
    rest = {code: label for code, label in label_of.items() if code not in named_codes}
    is_number_role = key in request.ranks or key in request.quantities
    measured = {code: label for code, label in rest.items() if label_key(label) not in named}
    if is_number_role and _codes_are_meant(measured, is_rank=key in request.ranks):
        return {code: label for code, label in rest.items() if code not in measured}
    if named & label_keys:
        return rest
    is_flag = set(used) <= {"0", "1"}
    if not is_flag and _are_remarks(codes, label_of):
        return {}
    names_groups = key in map(column_key, [data.sample or "", data.arm or "", *data.segments, *data.categorical])
    if _say_the_same(rest) and not names_groups:
        return {}
    are_words = not are_numbers(pa.array(rest.values(), pa.large_string()), months=True).all()
    # Naming a target's code for "unknown" does not say which of the others is the default.
    if are_words and not is_target and (named_codes or key in request.numeric_features):
        return {}
    # Beside 0 for "approved", a bare 1 would be read as an approval too.
    return {code: f"{code} (no label)" for code in used if is_flag and code not in named_codes} | rest


def _codes_are_meant(label_of: Mapping[str, str], *, is_rank: bool) -> bool:
    """Whether a role that needs numbers can take the codes: no label gives another number for its code."""
    codes, labels = _as_numbers(label_of)
    if (np.isfinite(labels) & (labels != codes)).any():
        return False
    if is_rank:
        return True
    years = [re.match(r"(?i)\s*(\d+)[ -]*y", label) for label in label_of.values()]
    agrees = all(12 * int(found[1]) == code for found, code in zip(years, codes, strict=True) if found)
    # Codes that count from 1 number bands, such as 1 for "short" and 2 for "long", and are no months or money.
    return agrees and 1 not in codes


def _as_numbers(label_of: Mapping[str, str]) -> tuple[Floats, Floats]:
    """The codes and their labels as numbers, with NaN for words."""
    codes, labels = (pa.array(texts, pa.large_string()) for texts in (label_of.keys(), label_of.values()))
    return parse_numbers(codes, ".", None).values, parse_numbers(labels, None, ".", months=True).values


def _are_remarks(codes: CodedText, label_of: Mapping[str, str]) -> bool:
    """Whether the labels mark only a few special codes among numbers, such as -9 for "no hit"."""
    bare, counts = ~codes.among(label_of), codes.counts()
    return bool(2 * bare.sum() >= len(bare) or 2 * counts[bare].sum() >= counts.sum())


def _say_the_same(label_of: Mapping[str, str]) -> bool:
    """Whether each label says what its code does: it is the same number, or "no" for 0 and "yes" for 1."""
    same_number = np.equal(*_as_numbers(label_of))
    same_answer = [any({code, label_key(label)} <= same for same in SAME_ANSWERS) for code, label in label_of.items()]
    return bool((same_number | np.array(same_answer, bool)).all())


def _values_in_spec(key: str, request: TableRequest) -> list[Label]:
    """The values of one column that the spec spells out."""
    data = request.settings
    by_column = [
        (data.target, [*(data.bad or ()), *data.unknown]),
        (data.sample or "", list(chain(*data.sample_labels.values()))),
        *data.special_values.items(),
        *request.grouped_labels.items(),
    ]
    return [value for column, values in by_column if column_key(column) == key for value in values]
