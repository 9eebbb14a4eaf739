"""Bins, and the one way a column is assigned to them. Special values and gaps always have bins of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from validator.loans import Loans
from validator.portfolio import CategoricalColumn, Column, NumericColumn
from validator.results import Message, Value, exact, first_few, say
from validator.spec import DeclaredBins, Label
from validator.stats.arrays import Flags, Floats, Ints
from validator.stats.design import SamplingDesign
from validator.stats.distribution import Distribution, bin_index, roundest_between

_PSI_BINS = 10
"""How many quantile bins the population stability index (PSI) is measured on."""
_MISSING = say("Missing")
"""The label of the bin for missing values."""


class Bins(Protocol):
    """The bins of one column: first the `regular` ones, then those that are set apart. The last is for gaps."""

    @property
    def regular(self) -> int:
        """How many bins hold ordinary values."""

    @property
    def are_intervals(self) -> bool:
        """Whether the regular bins have an order of their own."""

    def __len__(self) -> int: ...

    def labels(self) -> list[Value]:
        """What a table calls each bin."""

    def assign(self, column: Column) -> Ints:
        """The bin of each of the column's rows."""


@dataclass(frozen=True)
class Intervals:
    """Bins of a number between `edges`, each closed on the left, then a bin for each special value."""

    edges: Floats
    special: Mapping[float, Value]
    """The special values, such as codes for "no record", that have bins of their own, each with its name."""
    approximate: bool = False
    """Whether the edges are raw values from the data, which labels round."""
    are_intervals = True

    @classmethod
    def of(cls, column: NumericColumn, edges: Floats, *, approximate: bool = False) -> "Intervals":
        """Intervals between these edges, with the column's special values set apart."""
        names = {value: column.special_names.get(value) or exact(value) for value in column.special}
        return cls(edges, names, approximate)

    @property
    def regular(self) -> int:
        """How many bins hold ordinary values: one more than the edges."""
        return len(self.edges) + 1

    def __len__(self) -> int:
        return self.regular + len(self.special) + 1

    def labels(self) -> list[Value]:
        """What a table calls each bin: the intervals, the special values, then the gaps."""
        special = [say("Special: {value}", value=name) for name in self.special.values()]
        return [*(self._label(low, high) for low, high in pairwise([-np.inf, *self.edges, np.inf])), *special, _MISSING]

    def _label(self, low: float, high: float) -> Value:
        """One interval in words, or its value if it holds only one."""
        if np.isfinite(low) and high == np.nextafter(low, np.inf):
            return say("{value}", value=exact(low if float(low).is_integer() else float(f"{low:.6g}")))
        after_point = np.nextafter(low, -np.inf) in self.edges
        return interval_label(self._rounded_edge(low), self._rounded_edge(high), not after_point, False)

    def _rounded_edge(self, edge: float) -> float:
        """An edge as a label gives it: rounded, if the edges are raw values."""
        if not (self.approximate and np.isfinite(edge)):
            return edge
        below = np.nextafter(edge, -np.inf)
        edge = below if below in self.edges else edge
        gaps = np.abs(self.edges - edge)
        slack = min(abs(edge) / 200, gaps[gaps > 2 * np.spacing(abs(edge))].min(initial=np.inf) / 10)
        return roundest_between(edge - slack, edge + slack)

    def assign(self, column: Column) -> Ints:
        """The bin of each of the column's rows."""
        assert isinstance(column, NumericColumn)
        bin_of = bin_index(column.values, self.edges)
        for position, value in enumerate(self.special, self.regular):
            bin_of[column.values == value] = position
        bin_of[np.isnan(column.values)] = len(self) - 1
        return bin_of


def interval_label(low: float, high: float, holds_low: bool, holds_high: bool) -> Message:
    """An interval in words, such as "10 to under 20". Either end may be infinite."""
    if low == -np.inf:
        wording = say("All values") if high == np.inf else say("up to {high}") if holds_high else say("under {high}")
    elif high == np.inf:
        wording = say("{low} and over") if holds_low else say("over {low}")
    elif not holds_low:
        wording = say("over {low}, up to {high}") if holds_high else say("over {low}, under {high}")
    elif holds_high:
        wording = say("{low}") if low == high else say("{low} to {high}")
    else:
        wording = say("{low} to under {high}")
    return wording.given(low=exact(low), high=exact(high))


@dataclass(frozen=True)
class CategoryGroups:
    """Bins that are groups of categories. Those in no group, and the rare ones, share a bin that is set apart."""

    members: list[list[str]]
    """The labels of the categories in each group."""
    special: tuple[str, ...]
    """The labels that are declared as special values, each with a bin of its own."""
    bin_of_code: Ints
    """The bin for each of the column's codes."""
    are_intervals = False

    @classmethod
    def of(cls, column: CategoricalColumn, groups: Sequence[Sequence[int]]) -> "CategoryGroups":
        """Bins for these groups of the column's codes."""
        other = len(groups) + len(column.special)
        lookup = np.r_[np.full(column.missing, other), other + 1]
        for position, codes in enumerate(groups):
            lookup[list(codes)] = position
        for position, special in enumerate(column.special, len(groups)):
            lookup[[code for code, label in enumerate(column.labels) if label == special]] = position
        return cls([[column.labels[code] for code in codes] for codes in groups], column.special, lookup)

    @property
    def regular(self) -> int:
        """How many bins hold ordinary categories: one for each group."""
        return len(self.members)

    def __len__(self) -> int:
        return self.regular + len(self.special) + 2

    def labels(self) -> list[Value]:
        """What a table calls each bin: the groups, the special values, the other labels, then the gaps."""
        groups = [names[0] if len(names) == 1 else say("{names}", names=first_few(names, 3)) for names in self.members]
        special = [say("Special: {value}", value=label) for label in self.special]
        return [*groups, *special, say("Rare or other"), _MISSING]

    def assign(self, column: Column) -> Ints:
        """The bin of each of the column's rows."""
        assert isinstance(column, CategoricalColumn)
        return self.bin_of_code[column.codes]


def is_ordinary(column: NumericColumn) -> Flags:
    """A flag for each value that is neither missing nor special."""
    return ~(np.isnan(column.values) | np.isin(column.values, column.special))


def distribution(column: NumericColumn, design: SamplingDesign | None = None) -> Distribution:
    """The distribution of the column's ordinary values. `design` holds the weights of its rows."""
    values = np.where(is_ordinary(column), column.values, np.nan) if column.special else column.values
    return Distribution.of(values, design.weight if design and design.weighted else None)


def each_category(column: CategoricalColumn) -> CategoryGroups:
    """A bin for each category."""
    return CategoryGroups.of(
        column, [[code] for code, label in enumerate(column.labels) if label not in column.special]
    )


def declared_bins(column: Column, declared: DeclaredBins) -> Bins:
    """The bins that a spec declares: edges for a number, groups of labels for a category."""
    if isinstance(column, NumericColumn):
        return Intervals.of(column, np.array(declared, np.float64))
    code_of = {_matching_key(label): code for code, label in enumerate(column.labels)}
    groups = [
        [code_of[key] for key in map(_matching_key, group) if key in code_of]
        for group in declared
        if isinstance(group, list)
    ]
    return CategoryGroups.of(column, [codes for codes in groups if codes])


def _matching_key(label: Label) -> str:
    """A label as it is matched with a declared one: without case, outer spaces or a trailing ".0"."""
    return (f"{label:.15g}" if isinstance(label, float) else str(label)).strip().casefold()


def stability_bins(column: NumericColumn, reference: Distribution) -> Intervals:
    """Bins for PSI: one for each of a few values, or else deciles with each point mass in a bin of its own."""
    values = reference.values
    masses = np.arange(len(values)) if len(values) <= _PSI_BINS else reference.point_masses(_PSI_BINS)
    # A decile that starts right after a point mass would leave a bin that no reference value falls in.
    deciles, points = values[np.setdiff1d(reference.cuts(_PSI_BINS), masses + 1)], values[masses]
    points = points[np.isfinite(points)]
    above_minus_infinity = values[1:2] if np.isneginf(values[:1]).any() else values[:0]
    edges = np.unique(np.r_[deciles, points, np.nextafter(points, np.inf), above_minus_infinity])
    return Intervals.of(column, edges[np.isfinite(edges)], approximate=True)


def fine_bins(column: Column, loans: Loans, parts: int) -> Bins:
    """About `parts` equal bins for a number, or a bin for each category."""
    return quantile_bins(column, loans, parts) if isinstance(column, NumericColumn) else each_category(column)


def quantile_bins(column: NumericColumn, loans: Loans, parts: int, *, isolate: bool = True) -> Intervals:
    """About `parts` equal bins with round edges. With `isolate`, each point mass has a bin of its own."""
    reference = distribution(column.take(loans.rows), loans.design)
    values, masses = reference.values, reference.point_masses(parts)
    starts = np.unique(np.r_[reference.cuts(parts), masses, masses + 1]) if isolate else reference.cuts(parts)
    # An edge may move past a thousandth of the distinct values to land on a rounder number, unless at a point mass.
    edges = []
    for start in starts[(starts > 0) & (starts < len(values))]:
        slack = 0 if start in masses or start - 1 in masses else len(values) // 1000
        # Amounts are heaped on round numbers, and a cut falls just above the heap.
        back = slack if isolate else max(slack, 1)
        above, up_to = values[max(start - 1 - back, 0)], values[min(start + slack, len(values) - 1)]
        edges.append(roundest_between(float(above), float(up_to)))
    return Intervals.of(column, np.unique([edge for edge in edges if np.isfinite(edge)]))
