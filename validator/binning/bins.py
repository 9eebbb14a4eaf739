"""Bins, and the one way a column is assigned to them. Special values and gaps always have bins of their own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from validator.loans import Loans
from validator.portfolio import CategoricalColumn, Column, NumericColumn
from validator.results import Value, exact, first_few, say
from validator.spec import DeclaredBins, Label
from validator.stats.arrays import Flags, Floats, Ints
from validator.stats.design import SamplingDesign
from validator.stats.distribution import Distribution, bin_index, roundest_between

_PSI_BINS = 10
_MISSING = say("Missing")


class Bins(ABC):
    """First come the `regular` bins, then those that are set apart; the last is for gaps."""

    @property
    @abstractmethod
    def regular(self) -> int: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def labels(self) -> list[Value]: ...

    @abstractmethod
    def assign(self, column: Column) -> Ints: ...


@dataclass(frozen=True)
class Intervals(Bins):
    edges: Floats
    special: Mapping[float, Value]
    approximate: bool = False
    """The edges are raw values, which labels round."""

    @classmethod
    def of(cls, column: NumericColumn, edges: Floats, *, approximate: bool = False) -> "Intervals":
        names = {value: column.special_names.get(value) or exact(value) for value in column.special}
        return cls(edges, names, approximate)

    @property
    def regular(self) -> int:
        return len(self.edges) + 1

    def __len__(self) -> int:
        return self.regular + len(self.special) + 1

    def labels(self) -> list[Value]:
        special = [say("Special: {value}", value=name) for name in self.special.values()]
        return [*(self._label(low, high) for low, high in pairwise([-np.inf, *self.edges, np.inf])), *special, _MISSING]

    def _label(self, low: float, high: float) -> Value:
        if len(self.edges) == 0:
            return say("All values")
        if np.isfinite(low) and high == np.nextafter(low, np.inf):
            return say("{value}", value=exact(low if float(low).is_integer() else float(f"{low:.6g}")))
        ends = {"low": exact(self._shown(low)), "high": exact(self._shown(high))}
        if low == -np.inf:
            return say("under {high}").given(**ends)
        after_point = np.nextafter(low, -np.inf) in self.edges
        if high == np.inf:
            return (say("over {low}") if after_point else say("{low} and over")).given(**ends)
        return (say("over {low}, under {high}") if after_point else say("{low} to under {high}")).given(**ends)

    def _shown(self, edge: float) -> float:
        if not (self.approximate and np.isfinite(edge)):
            return edge
        below = np.nextafter(edge, -np.inf)
        edge = below if below in self.edges else edge
        gaps = np.abs(self.edges - edge)
        slack = min(abs(edge) / 200, gaps[gaps > 2 * np.spacing(abs(edge))].min(initial=np.inf) / 10)
        return roundest_between(edge - slack, edge + slack)

    def assign(self, column: Column) -> Ints:
        assert isinstance(column, NumericColumn)
        bin_of = bin_index(column.values, self.edges)
        for position, value in enumerate(self.special, self.regular):
            bin_of[column.values == value] = position
        bin_of[np.isnan(column.values)] = len(self) - 1
        return bin_of


@dataclass(frozen=True)
class CategoryGroups(Bins):
    """Groups of categories. Those in no group, and the rare ones, share a bin that is set apart."""

    members: list[list[str]]
    special: tuple[str, ...]
    bin_of_code: Ints

    @classmethod
    def of(cls, column: CategoricalColumn, groups: Sequence[Sequence[int]]) -> "CategoryGroups":
        lookup = np.full(column.missing + 1, len(groups) + len(column.special))
        for position, codes in enumerate(groups):
            lookup[list(codes)] = position
        for position, label in enumerate(column.special, len(groups)):
            lookup[[code for code, other in enumerate(column.labels) if other == label]] = position
        lookup[column.missing] = len(groups) + len(column.special) + 1
        return cls([[column.labels[code] for code in codes] for codes in groups], column.special, lookup)

    @property
    def regular(self) -> int:
        return len(self.members)

    def __len__(self) -> int:
        return self.regular + len(self.special) + 2

    def labels(self) -> list[Value]:
        groups = [names[0] if len(names) == 1 else say("{names}", names=first_few(names, 3)) for names in self.members]
        special = [say("Special: {value}", value=label) for label in self.special]
        return [*groups, *special, say("Rare or other"), _MISSING]

    def assign(self, column: Column) -> Ints:
        assert isinstance(column, CategoricalColumn)
        return self.bin_of_code[column.codes]


def is_ordinary(column: NumericColumn) -> Flags:
    """Where the value is neither missing nor special."""
    return ~(np.isnan(column.values) | np.isin(column.values, column.special))


def distribution(column: NumericColumn, design: SamplingDesign | None = None) -> Distribution:
    """Of the ordinary values. `design` holds the weights of the column's rows."""
    values = (
        np.where(np.isin(column.values, column.special), np.nan, column.values) if column.special else column.values
    )
    return Distribution.of(values, design.weight if design and design.weighted else None)


def each_category(column: CategoricalColumn) -> CategoryGroups:
    return CategoryGroups.of(
        column, [[code] for code, label in enumerate(column.labels) if label not in column.special]
    )


def declared_bins(column: Column, declared: DeclaredBins) -> Bins:
    if isinstance(column, NumericColumn):
        return Intervals.of(column, np.array(declared, np.float64))
    code_of = {_spelling(label): code for code, label in enumerate(column.labels)}
    groups = [
        [code_of[key] for key in map(_spelling, group) if key in code_of]
        for group in declared
        if isinstance(group, list)
    ]
    return CategoryGroups.of(column, [codes for codes in groups if codes])


def _spelling(label: Label) -> str:
    return (f"{label:.15g}" if isinstance(label, float) else str(label)).strip().casefold()


def stability_bins(column: NumericColumn, reference: Distribution) -> Intervals:
    """One bin for each of a few values, or else deciles with each point mass in a bin of its own."""
    few = len(reference.values) <= _PSI_BINS
    points = reference.values if few else reference.values[reference.point_masses(_PSI_BINS)]
    deciles = reference.values[reference.cuts(_PSI_BINS)]
    if not few:
        # A decile that starts right after a point mass would leave a bin that no reference value falls in.
        deciles = np.setdiff1d(
            deciles, reference.values[np.minimum(reference.point_masses(_PSI_BINS) + 1, len(reference.values) - 1)]
        )
    finite, points = reference.values[np.isfinite(reference.values)], points[np.isfinite(points)]
    above_lowest = finite[:1] if np.isneginf(reference.values[:1]).any() else finite[:0]
    edges = np.unique(np.r_[deciles, points, np.nextafter(points, np.inf), above_lowest])
    return Intervals.of(column, edges[np.isfinite(edges)], approximate=True)


def fine_bins(column: Column, loans: Loans, parts: int) -> Bins:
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
        above, up_to = float(values[max(start - 1 - slack, 0)]), float(values[min(start + slack, len(values) - 1)])
        if not isolate and start > 1:  # Amounts are heaped on round numbers, and a cut falls just above the heap.
            above = min(above, float(values[start - 2]))
        edges.append(roundest_between(above, up_to))
    return Intervals.of(column, np.unique([edge for edge in edges if np.isfinite(edge)]))
