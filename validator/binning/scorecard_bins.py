"""A supplied scorecard's bins, as the factor checks see them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from validator.binning.bins import interval_label
from validator.models import Bin, Scorecard
from validator.models.columns import loose_label
from validator.portfolio import Column
from validator.results import Value, exact, first_few, say
from validator.stats.arrays import Ints
from validator.study import Study, shared


@dataclass(frozen=True)
class ScorecardBins:
    """A supplied scorecard's bins for one feature, the regular ones first. The last is for rows in none of them."""

    names: list[Value]
    """What a table calls each bin."""
    regular: int
    """How many bins hold ordinary values."""
    are_intervals: bool
    bin_of: Ints
    """The bin of each row of the portfolio, as assigned by the card, which sees the rare labels that a column pools."""

    def __len__(self) -> int:
        return len(self.names)

    def labels(self) -> list[Value]:
        return self.names

    def assign(self, column: Column) -> Ints:
        """The bin of each row of the portfolio, whatever column is given."""
        return self.bin_of


def scorecard_of(study: Study, model: str) -> Scorecard | None:
    """The model's scorecard, if it is supplied as one."""
    supplied = study.portfolio.supplied.get(model)
    return supplied.predictor if supplied and isinstance(supplied.predictor, Scorecard) else None


@shared
def scorecard_bins(study: Study, model: str, feature: str) -> ScorecardBins:
    """The bins that a supplied scorecard has for one feature."""
    supplied, card = study.portfolio.supplied[model], scorecard_of(study, model)
    assert card
    position = supplied.columns.index(feature)
    factor, column = card.factors[position], supplied.read(position, study.everyone.row_numbers)
    is_named = any(card_bin.labels for card_bin in factor.bins)
    printable = set(map(loose_label, study.portfolio.read_labels(feature).labels)) if is_named else set()
    order = sorted(range(len(factor.bins)), key=lambda place: _regular_first(factor.bins[place]))
    names = [say("{names}", names=first_few([*_contents(factor.bins[place], printable)], 3)) for place in order]
    places = np.r_[np.argsort(order), len(order)].astype(np.min_scalar_type(-len(order) - 1))
    regular = sum(card_bin.is_regular for card_bin in factor.bins)
    return ScorecardBins([*names, say("In no bin")], regular, factor.is_numeric, places[factor.assign(column)])


def _regular_first(card_bin: Bin) -> tuple[bool, tuple[float, ...]]:
    """A sort key: the regular bins first, and intervals by their ends."""
    return not card_bin.is_regular, card_bin.interval[:2] if card_bin.interval else (np.inf,)


def _contents(card_bin: Bin, printable: set[str]) -> Iterator[Value]:
    """Words for all that a bin holds. Labels that are too rare to print are not named."""
    if card_bin.interval:
        yield interval_label(*card_bin.interval)
    shown = [label for label in card_bin.labels if loose_label(label) in printable]
    yield from shown
    if len(shown) < len(card_bin.labels):
        yield say("rare labels")
    for value in card_bin.special:
        yield say("Special: {value}", value=value if isinstance(value, str) else exact(value))
    if card_bin.missing:
        yield say("Missing")
    if card_bin.other:
        yield say("Other")
