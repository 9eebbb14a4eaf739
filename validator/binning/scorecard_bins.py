"""A supplied scorecard's bins, as the factor checks see them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from validator.binning.bins import Bins, Intervals
from validator.models import Bin, Interval, Scorecard
from validator.models.columns import loose_label
from validator.portfolio import RARE_LABEL_ROWS, Column
from validator.results import Value, exact, first_few, say
from validator.stats.arrays import Ints
from validator.study import Study, shared


@dataclass(frozen=True)
class ScorecardBins(Bins):
    """The card's own bins, the regular ones first. The last holds the rows that none of them takes."""

    names: list[Value]
    regular_bins: int
    are_intervals: bool
    bin_of: Ints
    """For each row of the portfolio. The card assigned them, since it sees the rare labels that a column pools."""

    @property
    def regular(self) -> int:
        return self.regular_bins

    def __len__(self) -> int:
        return len(self.names)

    def labels(self) -> list[Value]:
        return self.names

    def assign(self, column: Column) -> Ints:
        return self.bin_of


def scorecard_of(study: Study, model: str) -> Scorecard | None:
    supplied = study.portfolio.supplied.get(model)
    return supplied.predictor if supplied and isinstance(supplied.predictor, Scorecard) else None


@shared
def scorecard_bins(study: Study, model: str, feature: str) -> ScorecardBins:
    supplied, card = study.portfolio.supplied[model], scorecard_of(study, model)
    assert card
    at = supplied.columns.index(feature)
    factor, column = card.factors[at], supplied.read(at, np.arange(study.portfolio.rows))
    counts = column.value_counts(sort=False)
    printable = {loose_label(label) for label in counts.index[counts >= RARE_LABEL_ROWS]}
    order = sorted(range(len(factor.bins)), key=lambda one: _place(factor.bins[one]))
    place = np.r_[np.argsort(order), len(order)].astype(np.min_scalar_type(-len(order) - 1))
    return ScorecardBins(
        [
            *(say("{names}", names=first_few([*_parts(factor.bins[one], printable)], 3)) for one in order),
            say("In no bin"),
        ],
        sum(one.is_regular for one in factor.bins),
        factor.is_numeric,
        place[factor.assign(column)],
    )


def _place(one: Bin) -> tuple[bool, tuple[float, ...]]:
    return not one.is_regular, one.interval[:2] if one.interval else (np.inf,)


def _parts(one: Bin, printable: set[str]) -> Iterator[Value]:
    if one.interval:
        yield _interval(one.interval)
    shown = [label for label in one.labels if loose_label(label) in printable]
    yield from shown
    if len(shown) < len(one.labels):
        yield say("rare labels")
    for value in one.special:
        yield say("Special: {value}", value=value if isinstance(value, str) else exact(value))
    if one.missing:
        yield say("Missing")
    if one.other:
        yield say("Other")


def _interval(span: Interval) -> Value:
    edges = [end for end in span[:2] if np.isfinite(end)]
    if (span.holds_low or span.low == -np.inf) and (not span.holds_high or span.high == np.inf):
        return Intervals(np.array(edges), {}).labels()[int(np.isfinite(span.low))]
    ends = {"low": exact(span.low), "high": exact(span.high)}
    if span.low == -np.inf:
        return say("up to {high}").given(**ends)
    if span.high == np.inf:
        return say("over {low}").given(**ends)
    if span.holds_low:
        return (say("{low}") if span.low == span.high else say("{low} to {high}")).given(**ends)
    return (say("over {low}, up to {high}") if span.holds_high else say("over {low}, under {high}")).given(**ends)
