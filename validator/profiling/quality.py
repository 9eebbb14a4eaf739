"""What each feature holds: gaps, special values, extremes, and when its gaps come and go."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from validator.binning.bins import distribution
from validator.people import FEWEST_PEOPLE, People
from validator.portfolio import Calendar, CategoricalColumn, NumericColumn
from validator.profiling.dead_feeds import DeadFeed, dead_feed, last_rows
from validator.stats.arrays import Flags, ratio, sum_by
from validator.stats.estimate import Estimate
from validator.stats.outliers import extreme_share, sentinel_position
from validator.stats.proportions import GroupRates
from validator.study import Study, shared


@dataclass(frozen=True)
class GapChange:
    """A break over time in a feature's share of missing values."""

    period: str
    """The period from which the share of missing values differs most surely from before."""
    before: float
    """The share of values that are missing before the break."""
    after: float
    """The share of values that are missing from the break on."""
    change: Estimate
    """The share of values missing after the break, less that before it."""


@dataclass(frozen=True, kw_only=True)
class FeatureQuality:
    """What one feature holds. Shares are of rows, unweighted: they describe the file."""

    missing: float
    """The share of rows in which the feature is missing."""
    special: float
    """The share of rows that hold a declared special value."""
    distinct: int
    """The number of distinct values, neither missing nor special."""
    distinct_special: int
    """The number of declared special values that occur."""
    digest: bytes
    """A hash of the values, equal for features that are copies of each other."""
    gap_change: GapChange | None
    """The likeliest break over time in the share of missing values; None without periods or if gaps never vary."""
    extreme: float | None = None
    """The share of values that lie far from the rest."""
    percentiles: Sequence[float] = ()
    """The 1st, 50th and 99th percentiles, as far as they are no one person's value."""
    code: tuple[float, float] | None = None
    """A value that looks like an undeclared code, and its share."""
    dead_feed: DeadFeed | None = None
    """The run of one value in which it ends, if it varied before."""

    @property
    def constant(self) -> bool:
        """Whether every row holds the same value, gap or code."""
        return self.distinct + (self.missing > 0) + self.distinct_special <= 1


@shared
def feature_quality(study: Study) -> dict[str, FeatureQuality]:
    """Profile every feature, on all samples together."""
    portfolio, last = study.portfolio, last_rows(study)

    def profile(name: str) -> FeatureQuality:
        column = portfolio.read_feature(name)
        if isinstance(column, NumericColumn):
            quality = _profile_numbers(column, portfolio.calendar, portfolio.people)
        else:
            quality = _profile_categories(column, portfolio.calendar)
        return quality if quality.constant else replace(quality, dead_feed=dead_feed(study, column, last))

    return dict(zip(portfolio.features, study.workers.spread(profile, portfolio.features, "Data quality"), strict=True))


def _profile_numbers(column: NumericColumn, calendar: Calendar | None, people: People) -> FeatureQuality:
    """The gaps, special values, extremes and percentiles of a numeric feature."""
    gaps, special, ordinary = np.isnan(column.values), np.isin(column.values, column.special), distribution(column)
    ordinary_rows = len(gaps) - int(gaps.sum() + special.sum())
    share, code = ordinary_rows / len(gaps), sentinel_position(ordinary, ratio(FEWEST_PEOPLE, ordinary_rows))
    if code is not None and people.are_few(column.values == ordinary.values[code]):
        code = None
    return FeatureQuality(
        missing=gaps.mean(),
        special=special.mean(),
        distinct=len(ordinary.values),
        distinct_special=len(np.unique(column.values[special])),
        digest=hashlib.sha256(np.ascontiguousarray(column.values).data).digest(),
        gap_change=_gap_change(gaps, calendar),
        extreme=extreme_share(ordinary) * share,
        percentiles=[people.quantile(ordinary, below, ordinary_rows) for below in (0.01, 0.5, 0.99)],
        code=None if code is None else (float(ordinary.values[code]), float(ordinary.shares[code]) * share),
    )


def _profile_categories(column: CategoricalColumn, calendar: Calendar | None) -> FeatureQuality:
    """The gaps, special values and number of labels of a categorical feature."""
    rows = sum_by(column.codes, None, column.missing + 1)
    special = np.isin(np.array([*column.labels, None, None], object), column.special)
    return FeatureQuality(
        missing=rows[column.missing] / rows.sum(),
        special=rows[special].sum() / rows.sum(),
        # Rare labels are pooled, so a column of names would otherwise pass for a constant.
        distinct=int((rows[~special][:-2] > 0).sum() + min(rows[column.rare], column.pooled_labels or np.inf)),
        distinct_special=int((rows[special] > 0).sum()),
        digest=hashlib.sha256(repr(column.labels).encode() + column.codes.tobytes()).digest() if column.labels else b"",
        gap_change=_gap_change(column.codes == column.missing, calendar),
    )


def _gap_change(gaps: Flags, calendar: Calendar | None) -> GapChange | None:
    """The likeliest break in the share of gaps over time; None without periods or if gaps never vary."""
    if calendar is None or len(calendar.labels) < 2 or gaps.all() or not gaps.any():
        return None
    rows, missing = (np.cumsum(sum_by(calendar.codes, flags, len(calendar.labels))) for flags in (None, gaps))
    early, late = rows[:-1], rows[-1] - rows[:-1]
    change = (missing[-1] - missing[:-1]) / late - missing[:-1] / early
    cut = int(np.argmax(change**2 * early * late))
    sizes, events = np.array([early[cut], late[cut]]), np.array([missing[cut], missing[-1] - missing[cut]])
    sides = GroupRates(sizes, events, sizes, events, sizes)
    return GapChange(calendar.labels[cut + 1], sides.rate[0], sides.rate[1], sides.difference(1, 0))
