"""The labels that Stata and SPSS attach to codes, such as 1 for "north"."""

import re
from collections.abc import Mapping
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from validator.column_names import column_key
from validator.loaders.cells.labels import label_key
from validator.loaders.table import TableRequest
from validator.spec import Data, Label

_GOOD_LOAN = r"(?i)(good|(fully )?(re)?paid|performing|solvent|no[nt]?[ _-]?default)"
"""A pattern for how the label of a good loan begins."""


def with_value_labels(name: str, codes: pa.Array, labels: Mapping[Label, str], request: TableRequest) -> pa.Array:
    """The column as its labels if they make it a set of categories, and else as its codes."""
    if not labels:
        return codes
    encoded = codes.dictionary_encode()
    used = {code: labels.get(code, "") for code in encoded.dictionary.to_pylist()}
    # Labels on some values only, such as -9 for "no hit", are remarks on a number.
    if not all(used.values()) or len(set(used.values())) < len(used):
        return codes
    # A sample that happens to hold two of many codes is no flag. A target is, whatever labels its gaps have.
    is_target = column_key(name) == column_key(request.settings.target)
    if _is_meant_as_codes(name, used if is_target else labels, request):
        return codes
    return pc.take(pa.array(used.values(), pa.large_string()), encoded.indices)


def _is_meant_as_codes(name: str, labels: Mapping[Label, str], request: TableRequest) -> bool:
    """Whether the spec names the column's codes or needs its numbers, or else the column is a plain flag."""
    data, key = request.settings, column_key(name)
    named = set(map(label_key, _values_in_spec(key, data)))
    if named & set(map(label_key, labels.values())):
        return False
    if named & set(map(label_key, labels)) or key in request.numbers:
        return True
    names_groups = key in map(column_key, [data.sample or "", *data.segments, *data.categorical])
    # Where 1 is a good loan, the codes would be taken the wrong way round.
    return set(labels) <= {0, 1} and not names_groups and not re.match(_GOOD_LOAN, labels.get(1, ""))


def _values_in_spec(key: str, data: Data) -> list[Label]:
    """The values of one column that `[data]` spells out."""
    by_column = [
        (data.target, [*(data.bad or ()), *data.unknown]),
        (data.sample or "", list(chain(*data.sample_labels.values()))),
        *data.special_values.items(),
    ]
    return [value for column, values in by_column if column_key(column) == key for value in values]
