"""The search for slices, of one or two conditions on features, where a model does worst."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from validator.binning.bins import Bins, Intervals, fine_bins
from validator.loans import Loans
from validator.performance.subgroups import pooled_curve
from validator.results import Message, say
from validator.stats.arrays import Flags, Floats, Ints, divide, sum_by, weighted_mean
from validator.stats.recalibration import log_odds
from validator.study import Study

SliceFault = Literal["level", "ranking"]
"""What may be wrong in a slice: more defaults than its scores imply, or a poorer ranking."""

_BINS_PER_FEATURE = 8
_FEATURES_SHORTLISTED = 4
"""How many features, the most suspect first, a slice's conditions are chosen from."""
_LARGEST_SLICE_SHARE = 0.6
"""The largest share of the searched loans that a slice may hold."""
_FEWEST_SLICE_ROWS = 50
_LEAST_Z_GAIN = 1.0
"""How much a second condition must add to a slice's z-score, or it is only fitting noise."""


@dataclass(frozen=True)
class _Condition:
    """The condition that a feature lies in the bins from `first` to `last`."""

    feature: str
    bins: Bins
    first: int
    """The position of the first bin that meets the condition."""
    last: int
    """The position of the last bin that meets the condition."""

    @property
    def label(self) -> Message:
        """The condition in words: the feature, and its range or category."""
        bins, position = self.bins, self.first
        if isinstance(bins, Intervals) and self.last < bins.regular:
            kept = [edge for edge in (self.first - 1, self.last) if 0 <= edge < len(bins.edges)]
            bins, position = Intervals(bins.edges[kept], {}), min(self.first, 1)
        return say("{column}: {value}", column=self.feature, value=bins.labels()[position])


@dataclass(frozen=True)
class Slice:
    """The loans that meet one or two conditions, where a model is suspected of a fault."""

    model: str
    fault: SliceFault
    """What is suspected: more defaults than the scores imply, or a poorer ranking."""
    label: Message
    """Its conditions, in words."""
    members: Flags
    """Whether each row of the portfolio is in it."""


@dataclass(frozen=True)
class _ScoreTest:
    """What each searched row adds to a score test of one fault, and to that test's variance."""

    model: str
    fault: SliceFault
    """What is tested for: more defaults than the scores imply, or a poorer ranking."""
    score: Floats
    """Each loan's term in the test statistic: its weighted residual, scaled by its safety in a test of ranking."""
    variance: Floats
    """Each loan's term in the variance of the test statistic."""


def worst_slices(study: Study, loans: Loans, features: Sequence[str]) -> list[Slice]:
    """The worst slice for each model and kind of fault, looking at no outcome but those of `loans`."""
    tests = [test for model in study.models for test in _score_tests(study, model, loans)]

    def binned(feature: str, rows: slice | Ints = slice(None)) -> tuple[Bins, Ints]:
        column = study.portfolio.segments.get(feature) or study.portfolio.read_feature(feature)
        bins = fine_bins(column, loans, _BINS_PER_FEATURE)
        return bins, bins.assign(column.take(rows))

    def screen(feature: str) -> list[float]:
        bins, searched = binned(feature, loans.rows)
        rows = sum_by(searched, None, len(bins))
        return [_worst_run(bins, searched, rows, test.score, test.variance, len(loans))[0] for test in tests]

    strengths = np.array(study.workers.spread(screen, features, "Searching for weak slices"))
    shortlists = np.take(features, np.argsort(-strengths.T, kind="stable")[:, :_FEATURES_SHORTLISTED]).tolist()
    columns = {}
    for feature in set().union(*shortlists):
        bins, bin_of = binned(feature)
        columns[feature] = bins, bin_of.astype(np.min_scalar_type(len(bins)))
    slices = (
        _worst_slice(test, loans, {name: columns[name] for name in names})
        for test, names in zip(tests, shortlists, strict=True)
    )
    return list(filter(None, slices))


def _score_tests(study: Study, model: str, loans: Loans) -> list[_ScoreTest]:
    """The model's score tests for a wrong level of risk and for a poor ranking."""
    weight, pd = loans.design.weight, pooled_curve(study, (study.headline,), model)[loans.rows]
    residual, variance = weight * (loans.outcome - pd), weight**2 * pd * (1 - pd)
    odds = log_odds(pd.clip(1e-4, 1 - 1e-4))
    # Where the score ranks badly, the loans that it calls safe default too often and the risky ones too seldom.
    safety = np.nan_to_num(weighted_mean(odds, weight * pd * (1 - pd)) - odds)
    return [
        _ScoreTest(model, "level", residual, variance),
        _ScoreTest(model, "ranking", residual * safety, variance * safety**2),
    ]


def _worst_run(
    bins: Bins, bin_of: Ints, rows: Floats, score: Floats, variance: Floats, searched: int
) -> tuple[float, int, int]:
    """The z, first bin and last bin of the worst single bin or run of neighbouring intervals."""
    ordered = bins.regular if isinstance(bins, Intervals) else 0
    first, last = (np.r_[ends, np.arange(ordered, len(bins))] for ends in np.triu_indices(ordered))
    totals = [rows, sum_by(bin_of, score, len(bins)), sum_by(bin_of, variance, len(bins))]
    running = np.pad(np.cumsum(totals, axis=1), ((0, 0), (1, 0)))
    size, excess, spread = running[:, last + 1] - running[:, first]
    allowed = (size >= _FEWEST_SLICE_ROWS) & (size <= _LARGEST_SLICE_SHARE * searched)
    z = np.nan_to_num(divide(excess, np.sqrt(spread.clip(0)))) * allowed
    worst = z.argmax()
    return float(z[worst]), int(first[worst]), int(last[worst])


def _worst_slice(test: _ScoreTest, loans: Loans, columns: dict[str, tuple[Bins, Ints]]) -> Slice | None:
    """The slice that the test finds worst, given each shortlisted feature's bins and each row's bin."""

    def meeting(*conditions: _Condition) -> Flags:
        members = np.ones(loans.portfolio.rows, bool)
        for condition in conditions:
            _, bin_of = columns[condition.feature]
            members &= (bin_of >= condition.first) & (bin_of <= condition.last)
        return members

    def worst(features: Iterable[str], *given: _Condition) -> tuple[float, _Condition]:
        inside, runs = meeting(*given)[loans.rows], []
        for name in features:
            bins, bin_of = columns[name]
            searched = bin_of[loans.rows][inside]
            rows = sum_by(searched, None, len(bins))
            z, low, high = _worst_run(bins, searched, rows, test.score[inside], test.variance[inside], len(loans))
            runs.append((z, _Condition(name, bins, low, high)))
        return max(runs, key=lambda run: run[0])

    alone, first = worst(columns)
    if alone <= 0:
        return None
    if others := [name for name in columns if name != first.feature]:
        together, second = worst(others, first)
        if together > alone + _LEAST_Z_GAIN:
            # The first condition's edges were set on diluted evidence, so they are set again within the second.
            _, first = worst([first.feature], second)
            label = say("{first}, with {second}", first=first.label, second=second.label)
            return Slice(test.model, test.fault, label, meeting(first, second))
    return Slice(test.model, test.fault, first.label, meeting(first))
