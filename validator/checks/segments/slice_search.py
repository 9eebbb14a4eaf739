"""The search for slices, of one or two conditions on features, where a model does worst."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from validator.binning.bins import Bins, Intervals, fine_bins
from validator.loans import Loans
from validator.performance.subgroups import pooled_curve
from validator.results import Message, say
from validator.stats.arrays import Flags, Floats, Ints, divide, sum_by, weighted_mean
from validator.stats.recalibration import log_odds
from validator.study import Study

Fault = Literal["level", "ranking"]

_PARTS = 8
_FINALISTS = 4
_LARGEST_SHARE = 0.6
_FEWEST_ROWS = 50
# A second condition must add this much to the slice's z, or it is only fitting noise.
_WORTH_A_CONDITION = 1.0


@dataclass(frozen=True)
class Condition:
    """The feature lies in the bins from `first` to `last`."""

    feature: str
    bins: Bins
    first: int
    last: int

    def holds(self, bin_of: Ints) -> Flags:
        return (bin_of >= self.first) & (bin_of <= self.last)

    @property
    def label(self) -> Message:
        bins, at = self.bins, self.first
        if isinstance(bins, Intervals) and self.last < bins.regular:
            kept = [edge for edge in (self.first - 1, self.last) if 0 <= edge < len(bins.edges)]
            bins, at = Intervals(bins.edges[kept], {}), min(self.first, 1)
        return say("{column}: {value}", column=self.feature, value=bins.labels()[at])


@dataclass(frozen=True)
class Slice:
    model: str
    fault: Fault
    conditions: list[Condition]
    members: Flags
    """For each row of the portfolio."""

    @property
    def label(self) -> Message:
        first, *rest = (condition.label for condition in self.conditions)
        return say("{first}, with {second}", first=first, second=rest[0]) if rest else first


@dataclass(frozen=True)
class _Evidence:
    """What each searched row adds to a score test of one fault, and to that test's variance."""

    model: str
    fault: Fault
    score: Floats
    variance: Floats


def search(study: Study, loans: Loans, features: Sequence[str]) -> list[Slice]:
    """The worst slice for each model and kind of fault, looking at no outcome but those of `loans`."""
    evidence = [one for model in study.models for one in _evidence(study, model, loans)]

    def binned(feature: str, rows: slice | Ints = slice(None)) -> tuple[Bins, Ints]:
        column = study.portfolio.segments.get(feature) or study.portfolio.read_feature(feature)
        bins = fine_bins(column, loans, _PARTS)
        return bins, bins.assign(column.take(rows))

    def screen(feature: str) -> list[float]:
        bins, searched = binned(feature, loans.rows)
        rows = sum_by(searched, None, len(bins))
        return [_best_run(bins, searched, rows, one.score, one.variance, len(loans))[0] for one in evidence]

    strengths = np.array(study.workers.spread(screen, features, "Searching for weak slices"))
    finalists = [[features[at] for at in np.argsort(-column, kind="stable")[:_FINALISTS]] for column in strengths.T]
    columns = {}
    for feature in {name for names in finalists for name in names}:
        bins, bin_of = binned(feature)
        columns[feature] = bins, bin_of.astype(np.min_scalar_type(len(bins)))
    found = (
        _grow(one, loans, {name: columns[name] for name in names})
        for one, names in zip(evidence, finalists, strict=True)
    )
    return [one for one in found if one]


def _evidence(study: Study, model: str, loans: Loans) -> list[_Evidence]:
    weight, pd = loans.design.weight, pooled_curve(study, (study.headline,), model)[loans.rows]
    residual, variance = weight * (loans.outcome - pd), weight**2 * pd * (1 - pd)
    odds = log_odds(pd.clip(1e-4, 1 - 1e-4))
    # Where the score ranks badly, the loans that it calls safe default too often and the risky ones too seldom.
    safety = np.nan_to_num(weighted_mean(odds, weight * pd * (1 - pd)) - odds)
    return [
        _Evidence(model, "level", residual, variance),
        _Evidence(model, "ranking", residual * safety, variance * safety**2),
    ]


def _best_run(
    bins: Bins, bin_of: Ints, rows: Floats, score: Floats, variance: Floats, searched: int
) -> tuple[float, int, int]:
    """The z, first bin and last bin of the worst single bin or run of neighbouring intervals."""
    ordered = bins.regular if isinstance(bins, Intervals) else 0
    first, last = (np.r_[ends, np.arange(ordered, len(bins))] for ends in np.triu_indices(ordered))
    running = np.pad(
        np.cumsum([rows, sum_by(bin_of, score, len(bins)), sum_by(bin_of, variance, len(bins))], axis=1),
        ((0, 0), (1, 0)),
    )
    size, excess, spread = running[:, last + 1] - running[:, first]
    z = np.nan_to_num(divide(excess, np.sqrt(spread.clip(0)))) * (
        (size >= _FEWEST_ROWS) & (size <= _LARGEST_SHARE * searched)
    )
    best = z.argmax()
    return float(z[best]), int(first[best]), int(last[best])


def _grow(evidence: _Evidence, loans: Loans, columns: dict[str, tuple[Bins, Ints]]) -> Slice | None:
    def meeting(*conditions: Condition) -> Flags:
        held = (one.holds(columns[one.feature][1]) for one in conditions)
        return reduce(np.logical_and, held, np.ones(loans.portfolio.rows, bool))

    def worst(features: Iterable[str], *given: Condition) -> tuple[float, Condition]:
        inside, runs = meeting(*given)[loans.rows], []
        for name in features:
            bins, searched = columns[name][0], columns[name][1][loans.rows][inside]
            rows = sum_by(searched, None, len(bins))
            z, low, high = _best_run(
                bins, searched, rows, evidence.score[inside], evidence.variance[inside], len(loans)
            )
            runs.append((z, Condition(name, bins, low, high)))
        return max(runs, key=lambda run: run[0])

    alone, first = worst(columns)
    if alone <= 0:
        return None
    conditions = [first]
    if others := [name for name in columns if name != first.feature]:
        together, second = worst(others, first)
        if together > alone + _WORTH_A_CONDITION:
            # The first condition's edges were set on diluted evidence, so they are set again within the second.
            conditions = [worst([first.feature], second)[1], second]
    return Slice(evidence.model, evidence.fault, conditions, meeting(*conditions))
