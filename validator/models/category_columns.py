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
from validator.stats.arrays import Floats

_VALUES_COMPARED = 200
"""How many of a column's commonest values are compared with the labels."""
_MARGIN = 1e-6
"""A share of rows that is too small to count, other than to break a tie."""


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
        if len(self.labelled) != len(self._lists) or not all(map(self._could_hold, self.labelled, self._lists)):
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
        gains = np.full((len(self._lists), len(self._seen)), -np.inf)
        for at in range(len(self._seen)):
            if possible := [which for which, labels in enumerate(self._lists) if self._could_hold(at, labels)]:
                shares = read(at).value_counts(normalize=True).head(_VALUES_COMPARED)
                gains[possible, at] = [self._gain(at, self._lists[which], shares[shares > 0]) for which in possible]
        # The lists are in the order of their columns, so the best placing of each extends that of those before it.
        best: Floats = np.zeros(len(self._seen) + 1)
        for gain in gains:
            best = np.r_[-np.inf, np.maximum.accumulate(best[:-1] + gain)]
        if best[-1] > gains[range(len(gains)), self.labelled].sum() + _MARGIN / 2:
            raise self._request()

    def _gain(self, at: int, labels: list[Any], shares: Series) -> float:
        """The share of a column's rows that training saw if it had these labels, less that if it was plain numbers."""
        codes = self._range(at)
        low, high = codes or (0, len(labels) - 1)
        known = list(map(loose_label, labels[int(low) : int(high) + 1]))
        values = list(map(loose_label, shares.index))
        numbers = np.array([np.nan if isinstance(number := as_number(value), str) else number for value in values])
        as_numbers = (numbers >= low) & (numbers <= high) if codes else ~np.isnan(numbers)
        gain = float(shares[np.isin(values, known)].sum() - shares[as_numbers].sum())
        # Labels such as 2, 1, 0 are their own codes in another order, so the data fits both ways: that is a doubt.
        is_reordered = set(values) == set(known) and known != list(map(str, range(int(low), int(high) + 1)))
        return gain - _MARGIN * (is_reordered and at in self.labelled)

    def _split_as_categories(self, text: str) -> set[int]:
        """The places of the columns that LightGBM treated as categories."""
        declared = re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.MULTILINE)
        # LightGBM records this parameter even where it overrode it, so it decides only for the unused columns.
        listed = declared[1].split(",") if declared else []
        return {at for at, seen in enumerate(self._seen) if (str(at) in listed if seen == "none" else seen[0] != "[")}

    def _range(self, at: int) -> tuple[float, float] | None:
        """The least and the greatest number that the trees were given in a column; None if it was of no use."""
        if (seen := self._seen[at]) == "none":
            return None
        numbers = list(map(float, seen.strip("[]").split(":")))
        return min(numbers) if seen[0] == "[" else 0, max(0, *numbers)

    def _could_hold(self, at: int, labels: list[Any]) -> bool:
        """Whether the numbers that the trees were given in a column could be the places of these labels."""
        return all(end % 1 == 0 and 0 <= end < len(labels) for end in self._range(at) or ())

    def _request(self) -> InputError:
        """The error that asks which columns were categories."""
        return InputError(
            f"it was trained with {len(self._lists)} of its columns as pandas categories, and does not say which, as "
            "happens with ordered categories or with categorical_feature. Name all that had the dtype category, and "
            'no other: category_columns = ["grade", "housing"].'
        )
