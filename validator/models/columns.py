"""Matching a table to a model: columns by name, and labels by spelling."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from validator.column_names import column_key
from validator.errors import InputError, did_you_mean
from validator.stats.arrays import Flags, Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

_WORD_STAND_IN = -1e30
"""The made-up number, far below any real one, for the first special word (say "no file") in a numeric column."""


def word_stand_in(place: int) -> float:
    """The made-up number that a numeric column holds in place of its n-th special word, such as "no file"."""
    return _WORD_STAND_IN * (place + 1)


def trimmed_label(label: object) -> str:
    """A label as text, without outer spaces, and with 7.0 as 7: a gap among whole numbers makes programs write that."""
    text = unicodedata.normalize("NFC", str(label).replace("\xa0", " ")).strip()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def loose_label(label: object) -> str:
    """A label without letter case, and with a number or a truth value in one spelling."""
    text = trimmed_label(label).casefold()
    text = {"true": "1", "false": "0"}.get(text, text)
    return re.sub(r"^0+(?=\d)", "", re.sub(r"^(-?\d+\.\d*[1-9])0+$", r"\1", text))


def _single_precision_label(label: object) -> str:
    """A label with any decimal fraction in single precision, in which 0.1 is 0.10000000149."""
    text = loose_label(label)
    return str(np.float32(text)) if re.fullmatch(r"-?\d{1,7}\.\d+", text) else text


def is_gap(value: Any) -> bool:
    """Whether a value is None, NaN or one of pandas's missing values."""
    import pandas as pd

    return bool(pd.isna(value))


class Lookup:
    """Finds a label's place among known ones, by the strictest of the spellings that matches."""

    def __init__(self, known: Sequence[Any], spellings: Sequence[Callable[[Any], str]]) -> None:
        last_first = list(enumerate(known))[::-1]
        self._places = [(spell, {spell(label): place for place, label in last_first}) for spell in spellings]

    def __call__(self, label: object) -> int:
        """The label's place, or -1 if it is not known."""
        return next((places[key] for spell, places in self._places if (key := spell(label)) in places), -1)


@dataclass(frozen=True, eq=False)
class NumberCells:
    """Turns numbers back into the cells of a pandas column, where no cast would: Decimal, True or None, a category."""

    numbers: Floats
    """The column's different values in order, with any gap last."""
    cells: pd.Series[Any]
    """The cell for each of those, with its place as the index."""

    def of(self, numbers: pd.Series[Any]) -> pd.Series[Any]:
        """Each number's cell. One that an explanation made up gets the next cell above it."""
        return self.cells.reindex(np.searchsorted(self.numbers, numbers)).reset_index(drop=True)


@dataclass(frozen=True)
class Feature:
    """One input of a model: its name, and whether the model takes it as a number or a category."""

    name: str
    kind: Literal["number", "category", "any"] = "number"
    """What the model takes. With `any` it does not say, and gets the column as the data has it."""
    labels: tuple[Hashable, ...] = ()
    """The categories that the model knows. For a number, the words that it accepts in place of one."""
    gaps: tuple[Any, ...] = ()
    """The missing values that the model met in training, where it tells them apart: None, NaN or `pd.NA`."""
    fills_nan: bool = False
    """Whether the model imputes NaN."""
    dtype: Any = None
    """The pandas type that the model is to be given, where that matters; or the `NumberCells` that stand for one."""
    is_shared: bool = False
    """Whether a category also goes to code that does not say what it takes, and so keeps its source's dtype."""

    @property
    def knows_none(self) -> bool:
        """Whether the model met a missing value other than NaN."""
        return not all(isinstance(gap, float) for gap in self.gaps)

    @cached_property
    def has_codes(self) -> bool:
        """Whether some label would be lost if its column were read as numbers, such as 007, 1E5 or a long id."""
        return self.kind == "category" and any(map(_is_lost_as_number, self.labels))

    @property
    def has_words(self) -> bool:
        """Whether some category is more than a plain number, such as "rent" or "3+"."""
        return self.kind == "category" and any(
            re.search(r"[^\d.]", loose_label(one).lstrip("-")) for one in self.labels
        )

    @cached_property
    def place_of(self) -> Lookup:
        """Finds a label's place among `labels`."""
        return Lookup(self.labels, (str, trimmed_label, loose_label, _single_precision_label))

    def stand_in(self, word: object) -> float:
        """The made-up number that replaces one of the words in `labels` in a numeric column; NaN for any other."""
        return word_stand_in(place) if (place := self.place_of(word)) >= 0 else np.nan

    def codes(self, column: pd.Series[Any]) -> Ints:
        """Each row's place among `labels`; -1 for a gap or an unseen label. A blank can be a label."""
        codes, values = column.factorize()
        return np.array([*map(self.place_of, values), -1]).take(codes)

    def unseen(self, column: pd.Series[Any]) -> Flags:
        """The rows with a label that is not among `labels`. A gap is no label."""
        return (self.codes(column) < 0) & (factorize_labels(column)[0] >= 0)

    def numbers(self, column: pd.Series[Any]) -> Floats:
        """The column as numbers, with a made-up number for each special word that the model accepts."""
        if column.dtype.kind in "biuf":
            return column.to_numpy(np.float64, na_value=np.nan)
        codes, values = factorize_labels(column)
        return np.array([*map(self._number, values), np.nan])[codes]

    def _number(self, value: Any) -> float:
        """One cell as a number: NaN if blank, and a made-up one for a special word. Raises for other text."""
        if self.place_of(value) >= 0:
            return self.stand_in(value)
        try:
            return float(value if trimmed_label(value) else np.nan)
        except (TypeError, ValueError):
            raise InputError(f"The model needs numbers in '{self.name}', which holds {str(value)[:40]!r}.") from None


def _is_lost_as_number(label: Hashable) -> bool:
    """Whether a label reads as a number that is written otherwise, or as a gap among numbers."""
    try:
        return np.isnan(number := float(str(label))) or trimmed_label(number) != trimmed_label(label)
    except ValueError:
        return str(label).upper() in ("NA", "N/A", "NULL", "NONE", "MISSING", "?", "-", ".")


def is_stand_in(values: Floats) -> Flags:
    """Which values are made-up numbers that replace a special word, such as "no file", in a numeric column."""
    return np.isfinite(values) & (values <= _WORD_STAND_IN)


def factorize_labels(column: pd.Series[Any]) -> tuple[Ints, list[Any]]:
    """Each row's code, -1 for a gap or a blank, and the values that the codes stand for."""
    codes, uniques = column.factorize()
    values = list(uniques)
    blank = np.array([*(isinstance(value, str) and not value.strip() for value in values), True])
    return np.where(blank[codes], -1, codes), values


def name_lookup(names: Sequence[Any]) -> Lookup:
    """Finds a model's input among column names. LightGBM writes a space as an underscore, so that is tried last."""
    return Lookup(names, (str, column_key, lambda name: column_key(name).replace(" ", "_")))


def match_names(wanted: Iterable[str], present: Sequence[Any], table: str = "The table") -> list[int]:
    """The place of each wanted name among those present."""
    place_of = name_lookup(present)
    places = {name: place_of(name) for name in wanted}
    absent = [name for name, place in places.items() if place < 0]
    if absent:
        rest = f" It lacks {len(absent) - 1:,} more: {', '.join(absent[1:9])}." if absent[1:] else ""
        hint = did_you_mean(absent[0], map(str, present))
        raise InputError(f"{table} has no column '{absent[0]}', which the model needs.{hint}{rest}")
    return list(places.values())


def input_names(recorded: Sequence[str] | None, given: Sequence[str], width: int | None) -> list[str]:
    """The model's own names for its inputs, unless the user gave others in their place."""
    if given and (len(set(given)) != len(given) or width not in (None, len(given))):
        raise InputError(f"inputs should name each of the model's {width or len(given)} columns once, in order.")
    if not given and recorded is None:
        raise InputError(
            "the model does not record the names of its columns, and they are never matched by position. "
            'List them in the order of training: inputs = ["age", "income"].'
        )
    return list(given or recorded or ())


def splice_columns(frame: pd.DataFrame, source: Callable[[int], Ints]) -> pd.DataFrame:
    """A table of made-up loans: each column takes its values from the rows that `source` gives for its place."""
    import pandas as pd

    columns = {
        # Without the dtype, pandas would make objects into text, and None into NaN.
        name: pd.Series(column.array.take(source(place)), dtype=column.dtype, copy=False)
        for place, (name, column) in enumerate(frame.items())
    }
    return pd.DataFrame(columns, copy=False)


def stack_frames(*frames: pd.DataFrame) -> pd.DataFrame:
    """Tables with the same columns, one below the other."""
    import pandas as pd

    return pd.concat(frames, ignore_index=True)
