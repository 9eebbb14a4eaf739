"""Sets of a portfolio's loans, with and without a name."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from validator.people import Grouping
from validator.portfolio import Portfolio
from validator.results import SAMPLE_PHRASES, SAMPLE_TITLES, Message, Value, say
from validator.stats.arrays import Flags, Floats, Ints
from validator.stats.design import SamplingDesign


@dataclass(frozen=True, eq=False)
class Loans:
    """Some of the portfolio's rows. `column[loans.rows]` picks them from any of its columns."""

    portfolio: Portfolio
    rows: slice | Ints
    """Which of the portfolio's rows these are: a slice, or their numbers."""

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def row_numbers(self) -> Ints:
        """The rows as an array, even where they are a slice."""
        return np.arange(self.rows.start, self.rows.stop) if isinstance(self.rows, slice) else self.rows

    @cached_property
    def outcome(self) -> Floats:
        """Each loan's outcome, of the portfolio's kind; NaN where it is unknown."""
        return self.portfolio.outcome[self.rows]

    @cached_property
    def defaults(self) -> int:
        """The number of loans that defaulted, unweighted."""
        assert self.portfolio.outcome_kind != "amount", "amounts are not defaults"
        return int(np.nansum(self.outcome))

    @cached_property
    def are_few(self) -> bool:
        """Whether they are some people's, but too few for anything but their number to be shown."""
        return self.portfolio.people.are_few(self.rows)

    @property
    def rarer_outcomes(self) -> int:
        """The number of defaults, or of good loans where those are fewer: what a ranking measure rests on."""
        return min(self.defaults, len(self.known) - self.defaults)

    @cached_property
    def design(self) -> SamplingDesign:
        """The weights and repeated borrowers that intervals on these loans allow for."""
        borrower = self.portfolio.borrower
        return SamplingDesign.of(len(self), self.weight, None if borrower is None else borrower[self.rows])

    @cached_property
    def weight(self) -> Floats:
        """Each loan's sampling weight, not rescaled: money adds up to the book that the sample stands for."""
        return np.ones(len(self)) if self.portfolio.weight is None else self.portfolio.weight[self.rows]

    @cached_property
    def known_positions(self) -> slice | Ints:
        """The positions, among these loans, of those with a known outcome."""
        unknown = np.isnan(self.outcome)
        return np.flatnonzero(~unknown) if unknown.any() else slice(None)

    @property
    def known(self) -> Self:
        """The loans with a known outcome."""
        return self if self._known_subset is None else self._known_subset

    @cached_property
    def _known_subset(self) -> Self | None:
        """The loans with a known outcome, or None if that is all of them."""
        # Not `self`: a cycle would keep the whole portfolio alive until the garbage collector came by.
        return (
            None
            if isinstance(self.known_positions, slice)
            else replace(self, rows=self.row_numbers[self.known_positions])
        )

    @property
    def mature(self) -> Self:
        """The loans without the cohorts that are too young to have an outcome, unless that would leave nothing."""
        immature, calendar = self.portfolio.immature, self.portfolio.calendar
        if not (immature and calendar):
            return self
        is_mature = calendar.codes[self.rows] < immature.first_period
        return replace(self, rows=self.row_numbers[is_mature]) if is_mature.any() and not is_mature.all() else self

    def where(self, chosen: Flags | Ints) -> "Loans":
        """Some of these loans, by a flag for each or by their positions among them. A part of a sample has no name."""
        if not isinstance(self.rows, slice):
            return Loans(self.portfolio, self.rows[chosen])
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else np.asarray(chosen, np.intp)
        return Loans(self.portfolio, positions + self.rows.start)

    def split(self, group: Ints, groups: int) -> list["Loans"]:
        """The loans of each group, given each of these rows' group."""
        order = np.argsort(group, kind="stable")
        return [self.where(part) for part in np.split(order, np.cumsum(np.bincount(group, minlength=groups))[:-1])]

    def groupings(self, group: Ints) -> list[Grouping]:
        """These loans with the group of each and, where they differ, those with an outcome with theirs."""
        known = [] if self.known is self else [(self.known.rows, group[self.known_positions])]
        return [(self.rows, group), *known]

    def shown_groups(self, group: Ints, groups: int) -> Flags:
        """Which groups of these loans may have their figures shown, given each of these rows' group."""
        return self.portfolio.people.shown(self.groupings(group), groups)

    def pooled_groups(self, group: Ints, groups: int, *, ordered: int = 0, spare: int | None = None) -> Ints:
        """For each group of these loans, the one that it is counted with so that none is small."""
        return self.portfolio.people.pooled(self.groupings(group), groups, ordered=ordered, spare=spare)

    def named(self, name: str, title: Value | None = None, phrase: Value | None = None) -> "Sample":
        """These loans as a sample. The words are the dossier's own for `train`, `test` and so on, or else the name."""
        title = title or SAMPLE_TITLES.get(name, name)
        phrase = phrase or SAMPLE_PHRASES.get(name) or say("the sample “{name}”", name=title)
        return Sample(self.portfolio, self.rows, name, title, phrase, in_sample=name == "train")


@dataclass(frozen=True, eq=False)
class Sample(Loans):
    """A named set of loans: the test sample, the latest month, an arm of a test."""

    name: str
    """What `results.json` calls it, such as `oot`."""
    title: Value
    """What a table or a legend calls it, such as "Out of time"."""
    phrase: Value
    """What a sentence calls it, such as "the out-of-time sample"."""
    in_sample: bool
    """Whether the models were fitted on any of these loans."""

    @property
    def is_random_split(self) -> bool:
        """Whether it was drawn at random from the development data, and so should be like the rest of that."""
        return self.name in ("train", "validation", "test")

    @property
    def plain_phrase(self) -> Value:
        """The phrase with no warning that it is in-sample, for a sample that is only compared with."""
        return say("the training sample") if self.name == "train" else self.phrase

    def caption(self, title: Message) -> Message:
        """A table's or chart's title with this sample's, unless it is the whole portfolio."""
        return title if self.name == "all" else say("{title}: {sample}", title=title, sample=self.title)
