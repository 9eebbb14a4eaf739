"""What each feature holds: gaps, special values, extremes, and when its gaps come and go."""

import hashlib
from dataclasses import dataclass

import numpy as np

from validator.binning.bins import distribution
from validator.portfolio import RARE_LABEL_ROWS, Calendar, CategoricalColumn, Column, NumericColumn
from validator.stats.arrays import Flags, ratio, sum_by
from validator.stats.estimate import Estimate
from validator.stats.outliers import code_like, extreme_share
from validator.stats.proportions import GroupRates
from validator.study import Study, shared


@dataclass(frozen=True)
class GapChange:
    """The period from which the share of gaps differs most surely from before."""

    period: str
    before: float
    after: float
    change: Estimate


@dataclass(frozen=True, kw_only=True)
class FeatureQuality:
    """Shares are of rows, unweighted: they describe the file."""

    missing: float
    special: float
    distinct: int
    """Values that are neither missing nor special; at least this many, where some labels are rare."""
    digest: bytes
    gap_change: GapChange | None
    extreme: float | None = None
    percentiles: tuple[float, float, float] | None = None
    """The 1st, 50th and 99th. The ends themselves are single borrowers' values, and are not kept."""
    code: tuple[float, float] | None = None
    """A value that looks like an undeclared code, and its share."""

    @property
    def constant(self) -> bool:
        return self.distinct + (self.missing > 0) + (self.special > 0) <= 1


@shared
def feature_quality(study: Study) -> dict[str, FeatureQuality]:
    portfolio = study.portfolio
    found = study.workers.spread(
        lambda name: _quality(portfolio.read_feature(name), portfolio.calendar), portfolio.features, "Data quality"
    )
    return dict(zip(portfolio.features, found, strict=True))


def _quality(column: Column, calendar: Calendar | None) -> FeatureQuality:
    return _of_numbers(column, calendar) if isinstance(column, NumericColumn) else _of_categories(column, calendar)


def _of_numbers(column: NumericColumn, calendar: Calendar | None) -> FeatureQuality:
    gaps, found, rows = np.isnan(column.values), distribution(column), len(column.values)
    missing, special = (int(np.count_nonzero(one)) for one in (gaps, np.isin(column.values, column.special)))
    share = (rows - missing - special) / rows
    code = code_like(found, ratio(RARE_LABEL_ROWS, rows - missing - special))
    return FeatureQuality(
        missing=missing / rows,
        special=special / rows,
        distinct=len(found.values),
        digest=hashlib.sha256(np.ascontiguousarray(column.values).data).digest(),
        gap_change=_gap_change(gaps, calendar),
        extreme=extreme_share(found) * share,
        percentiles=(found.quantile(0.01), found.quantile(0.5), found.quantile(0.99)),
        code=None if code is None else (float(found.values[code]), float(found.shares[code]) * share),
    )


def _of_categories(column: CategoricalColumn, calendar: Calendar | None) -> FeatureQuality:
    rows = sum_by(column.codes, None, column.missing + 1)
    special = np.isin(np.array([*column.labels, None, None], object), column.special)
    return FeatureQuality(
        missing=rows[column.missing] / rows.sum(),
        special=rows[special].sum() / rows.sum(),
        # Rare labels are pooled, so a column of names would otherwise pass for a constant.
        distinct=int((rows[~special][:-2] > 0).sum() + np.ceil(rows[column.rare] / (RARE_LABEL_ROWS - 1))),
        digest=hashlib.sha256(repr(column.labels).encode() + column.codes.tobytes()).digest() if column.labels else b"",
        gap_change=_gap_change(column.codes == column.missing, calendar),
    )


def _gap_change(gaps: Flags, calendar: Calendar | None) -> GapChange | None:
    if calendar is None or len(calendar.labels) < 2 or gaps.all() or not gaps.any():
        return None
    rows, missing = (np.cumsum(sum_by(calendar.codes, one, len(calendar.labels))) for one in (None, gaps))
    early, late = rows[:-1], rows[-1] - rows[:-1]
    change = (missing[-1] - missing[:-1]) / late - missing[:-1] / early
    at = int(np.argmax(change**2 * early * late))
    sizes, events = np.array([early[at], late[at]]), np.array([missing[at], missing[-1] - missing[at]])
    sides = GroupRates(sizes, events, sizes, events, sizes)
    return GapChange(calendar.labels[at + 1], float(sides.rate[0]), float(sides.rate[1]), sides.difference(1, 0))
