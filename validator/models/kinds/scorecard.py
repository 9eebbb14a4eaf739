"""A scorecard: factors cut into bins, each with its WoE, its points or both."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from validator.errors import InputError
from validator.models.columns import Feature, factorize_labels, trimmed_label
from validator.models.predictor import Additive, DataFrame, Series
from validator.results import say
from validator.stats.arrays import Flags, Floats, Ints


class Interval(NamedTuple):
    """A range of numbers, [low, high) unless it says otherwise. An infinite end holds infinity itself."""

    low: float
    high: float
    holds_low: bool = True
    """Whether the lower end is included."""
    holds_high: bool = False
    """Whether the upper end is included."""

    def holds(self, values: Floats) -> Flags:
        """Which values lie in the interval."""
        above = values >= self.low if self.holds_low or self.low == -math.inf else values > self.low
        return above & (values <= self.high if self.holds_high or self.high == math.inf else values < self.high)


@dataclass(frozen=True, kw_only=True)
class Bin:
    """A scorecard's bin, with its WoE and points. It takes every value that any of its parts takes."""

    interval: Interval | None = None
    labels: tuple[str, ...] = ()
    """The categories that the bin takes."""
    special: tuple[float | str, ...] = ()
    """The special values that the bin takes, even if they lie in another bin's interval."""
    missing: bool = False
    """Whether the bin takes gaps."""
    other: bool = False
    """Whether the bin takes whatever no other bin does."""
    woe: float | None = None
    points: float | None = None

    @property
    def is_regular(self) -> bool:
        """Whether it takes ordinary values, and not only gaps, special values or the rest."""
        return bool(self.interval or self.labels)


@dataclass(frozen=True)
class Factor:
    """One characteristic of a scorecard: its bins, and the coefficient on their WoE."""

    name: str
    bins: tuple[Bin, ...]
    coefficient: float | None = None

    @cached_property
    def is_numeric(self) -> bool:
        return any(bin_.interval for bin_ in self.bins)

    @cached_property
    def _named_values(self) -> list[tuple[float | str, int]]:
        """Each value that is named outright, with its bin."""
        named = [(value, at) for at, bin_ in enumerate(self.bins) for value in (*bin_.labels, *bin_.special)]
        return [(as_number(value) if self.is_numeric else value, at) for value, at in named]

    @cached_property
    def feature(self) -> Feature:
        """This factor as an input of the model."""
        labels = [value for value, _ in self._named_values if isinstance(value, str) or not self.is_numeric]
        return Feature(self.name, "number" if self.is_numeric else "category", tuple(labels))

    @property
    def special_numbers(self) -> list[float]:
        """The numbers that go to a bin by name, whatever interval they lie in."""
        return [value for value, _ in self._named_values if not isinstance(value, str)]

    def assign(self, column: Series) -> Ints:
        """Each row's bin; -1 where none takes it."""
        other = next((at for at, bin_ in enumerate(self.bins) if bin_.other), -1)
        if self.is_numeric:
            values = self.feature.numbers(column)
            bin_of, gaps = np.full(len(values), other), np.isnan(values)
            for at, bin_ in enumerate(self.bins):
                if bin_.interval:
                    bin_of[bin_.interval.holds(values)] = at
            for value, at in self._named_values:
                bin_of[values == (self.feature.stand_in(value) if isinstance(value, str) else value)] = at
        else:
            codes = self.feature.codes(column)
            bin_of = np.array([*(at for _, at in self._named_values), other])[codes]
            gaps = (codes < 0) & (factorize_labels(column)[0] < 0)
        bin_of[gaps] = next((at for at, bin_ in enumerate(self.bins) if bin_.missing), other)
        return bin_of

    def look_up(self, what: Literal["woe", "points"], column: Series) -> Floats:
        """The WoE or the points of each row's bin; NaN where no bin takes the row."""
        return np.array([*(getattr(bin_, what) for bin_ in self.bins), None], np.float64)[self.assign(column)]

    def faults(self) -> Iterator[str]:
        """What is wrong with the bins, each as the end of a sentence about the factor."""
        intervals = sorted((bin_.interval for bin_ in self.bins if bin_.interval), key=lambda interval: interval[:2])
        for interval in intervals:
            if not (
                interval.low < interval.high
                or (interval.low == interval.high and interval.holds_low and interval.holds_high)
            ):
                yield f"has an empty interval, from {interval.low:g} to {interval.high:g}"
        for first, second in pairwise(intervals):
            if first.high > second.low or (first.high == second.low and first.holds_high and second.holds_low):
                yield f"has intervals that overlap at {second.low:g}"
        # Labels are matched as written first, so "rent " may have a bin of its own.
        named = (str(value) for value, _ in self._named_values)
        claims = Counter(f"'{trimmed_label(text) if text == text.strip() else text}'" for text in named)
        claims.update(word for bin_ in self.bins for word in ("missing", "other") if getattr(bin_, word))
        yield from (f"has {claim} in more than one bin" for claim, times in claims.items() if times > 1)


def as_number(value: float | str) -> float | str:
    """Text that is a finite number, as that number."""
    try:
        return number if math.isfinite(number := float(value)) else value
    except ValueError:
        return value


class Scorecard(Additive):
    """A points scorecard, a logit on WoE, or both.

    The log-odds of default are the intercept and each coefficient times its WoE. Points start at `base_points`.
    """

    description = say("Scorecard")
    has_decimal_edges = True

    def __init__(self, factors: Sequence[Factor], intercept: float | None = None, base_points: float = 0.0) -> None:
        self.factors = tuple(factors)
        self.features = [factor.feature for factor in factors]
        self.base_points = base_points
        self.gives_pd = intercept is not None
        self.gives_points = any(bin_.points is not None for factor in factors for bin_ in factor.bins)
        self.intercept = base_points if intercept is None else intercept
        self.scale = "log_odds" if self.gives_pd else "points"
        if faults := list(self._faults()):
            raise InputError(*faults)

    def term(self, place: int, column: Series) -> Floats:
        """What the factor in this place adds to each row's log-odds, or to its points if the card gives no PD."""
        factor = self.factors[place]
        if self.gives_pd:
            return (factor.coefficient or 0.0) * factor.look_up("woe", column)
        return factor.look_up("points", column)

    def points_by_factor(self, frame: DataFrame) -> Floats:
        """Each factor's points (a column) for each loan (a row)."""
        pairs = zip(self.factors, self.columns(frame), strict=True)
        return np.column_stack([factor.look_up("points", column) for factor, column in pairs])

    def points(self, frame: DataFrame) -> Floats:
        # Rounded, so that points such as 0.1 and 0.2 meet a cut-off of 0.3.
        return np.asarray((self.base_points + self.points_by_factor(frame).sum(axis=1)).round(9))

    def _faults(self) -> Iterator[str]:
        """What makes the scorecard unusable, each as a sentence."""
        if not self.factors:
            yield "the scorecard has no factors."
        elif not (self.gives_pd or self.gives_points):
            yield "the scorecard needs points, or else WoE, coefficients and a row for the intercept."
        for factor in self.factors:
            faults = list(factor.faults())
            if self.gives_pd and (factor.coefficient is None or any(bin_.woe is None for bin_ in factor.bins)):
                faults.append("needs a coefficient, and a WoE in every bin")
            if self.gives_points and any(bin_.points is None for bin_ in factor.bins):
                faults.append("needs points in every bin")
            yield from (f"the factor '{factor.name}' {fault}." for fault in faults)
