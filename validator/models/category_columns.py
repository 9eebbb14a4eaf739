"""Which of a LightGBM model's columns were pandas categories. Its text lists their labels, but not their names."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from validator.errors import InputError
from validator.models.columns import Feature, loose_label, match_names
from validator.models.kinds.boosted_trees import key_values
from validator.models.kinds.scorecard import as_number
from validator.models.predictor import Series
from validator.stats.arrays import Flags, Floats

_VALUES_COMPARED = 200
"""How many of a column's commonest values are compared with the labels."""
_MARGIN = 1e-6
"""A share of rows that is too small to count, other than to break a tie."""


class _LabelLists:
    """A model's different lists of labels, indexed so that a column is compared with all of them at once."""

    def __init__(self, lists: Sequence[Sequence[Any]]) -> None:
        distinct: dict[tuple[str, ...], int] = {}
        self.order = [distinct.setdefault(tuple(map(loose_label, labels)), len(distinct)) for labels in lists]
        """Which of the different lists each of the model's is."""
        self.labels, self.sizes = list(distinct), np.array([*map(len, distinct)])
        places: dict[str, list[tuple[int, int]]] = {}
        for which, labels in enumerate(distinct):
            for place, label in enumerate(labels):
                places.setdefault(label, []).append((which, place))
        self._places = {label: np.array(pairs).T for label, pairs in places.items()}

    def holding(self, values: Sequence[str], low: float, high: float) -> Flags:
        """As [value, list], whether the list has the value at a place from `low` to `high`."""
        holds = np.zeros((len(values), len(self.labels)), bool)
        for row, value in zip(holds, values, strict=True):
            if value in self._places:
                which, place = self._places[value]
                row[which[(place >= low) & (place <= high)]] = True
        return holds


class CategoryColumns:
    """The columns of a LightGBM model, with the labels of those that it was given as pandas categories.

    Unless the user names them, they are taken to be the ones that LightGBM split as categories. That is wrong for
    an ordered category, or where `categorical_feature` was given, so `confirm` tests it on the data.
    """

    def __init__(self, text: str, names: Sequence[str], category_columns: Sequence[str]) -> None:
        self._seen = key_values(text.partition("\nTree=")[0])["feature_infos"].split(" ")
        written = re.search(r"^pandas_categorical:(.*)", text, re.MULTILINE)
        self._lists: list[list[Any]] = (json.loads(written[1]) if written else None) or []
        self._is_assumed = bool(self._lists) and not category_columns
        categorical = self._split_as_categories(text)
        named = match_names(category_columns, names, "The model") if self._lists else []
        self.labelled = sorted(set(named) or categorical) if self._lists else []
        """The places of the pandas categories, which the trees know by the places of their labels."""
        fits = (len(labels) >= self._fewest_labels(at) for at, labels in zip(self.labelled, self._lists, strict=True))
        if len(self.labelled) != len(self._lists) or not all(fits):
            raise self._request()
        labels = {at: sorted(map(int, re.findall(r"(?<![-\d])\d+", self._seen[at]))) for at in categorical}
        labels |= dict(zip(self.labelled, self._lists, strict=True))
        self.features = [
            Feature(name, "category", tuple(labels[at])) if at in labels else Feature(name)
            for at, name in enumerate(names)
        ]

    def confirm(self, read: Callable[[int], Series]) -> None:
        """Raise if the labels suit other columns of the data as well as those assumed. `read` gives one by place."""
        if not self._is_assumed:
            return
        lists = _LabelLists(self._lists)
        gains = np.array([self._gains(at, lists, read) for at in range(len(self._seen))]).T
        # The lists are in the order of their columns, so the best placing of each extends that of those before it.
        best: Floats = np.zeros(len(self._seen) + 1)
        for which in lists.order:
            best = np.r_[-np.inf, np.maximum.accumulate(best[:-1] + gains[which])]
        if best[-1] > gains[lists.order, self.labelled].sum() + _MARGIN / 2:
            raise self._request()

    def _gains(self, at: int, lists: _LabelLists, read: Callable[[int], Series]) -> Floats:
        """For each list, the share of a column's rows that training saw with those labels, less that as numbers."""
        possible = lists.sizes >= self._fewest_labels(at)
        if not possible.any():
            return np.full(len(possible), -np.inf)
        shares = read(at).value_counts(normalize=True).head(_VALUES_COMPARED)
        shares, codes = shares[shares > 0], self._range(at)
        low, high = codes or (0, lists.sizes.max())
        values = list(map(loose_label, shares.index))
        numbers = np.array([np.nan if isinstance(number := as_number(value), str) else number for value in values])
        as_numbers = (numbers >= low) & (numbers <= high) if codes else ~np.isnan(numbers)
        holds = lists.holding(values, low, high)
        gains = shares.to_numpy() @ holds - shares[as_numbers].sum()
        # Labels such as 2, 1, 0 are their own codes in another order, so the data fits both ways: that is a doubt.
        for which in np.flatnonzero(possible & holds.all(axis=0)) if at in self.labelled else ():
            known = lists.labels[which][int(low) : int(high) + 1]
            own_codes = tuple(map(str, range(int(low), int(low) + len(known))))
            gains[which] -= _MARGIN * (set(values) == set(known) and known != own_codes)
        return np.where(possible, gains, -np.inf)

    def _split_as_categories(self, text: str) -> set[int]:
        """The places of the columns that LightGBM treated as categories."""
        declared = re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.MULTILINE)
        # LightGBM records this parameter even where it overrode it, so it decides only for the unused columns.
        listed = set(declared[1].split(",") if declared else ())
        return {at for at, seen in enumerate(self._seen) if (str(at) in listed if seen == "none" else seen[0] != "[")}

    def _range(self, at: int) -> tuple[float, float] | None:
        """The least and the greatest number that the trees were given in a column; None if it was of no use."""
        if (seen := self._seen[at]) == "none":
            return None
        numbers = list(map(float, seen.strip("[]").split(":")))
        return min(numbers) if seen[0] == "[" else 0, max(0, *numbers)

    def _fewest_labels(self, at: int) -> float:
        """How many labels a column needs for the trees' numbers to be their places; infinite if they cannot be."""
        ends = self._range(at) or ()
        return max(ends, default=-1) + 1 if all(end % 1 == 0 and end >= 0 for end in ends) else np.inf

    def _request(self) -> InputError:
        """The error that asks which columns were categories."""
        return InputError(
            f"it was trained with {len(self._lists)} of its columns as pandas categories, and does not say which, as "
            "happens with ordered categories or with categorical_feature. Name all that had the dtype category, and "
            'no other: category_columns = ["grade", "housing"].'
        )
