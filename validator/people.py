"""The one rule on small groups: nothing is shown that fewer than ten people stand behind.

A count of rows may always be shown, as it says nothing of those in it. Totals are shown too, so whatever is left when
the groups that are shown are taken from their total must be no small group either.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from validator.stats.arrays import Flags, Ints
from validator.stats.distribution import Distribution, roundest_between

FEWEST_PEOPLE = 10
"""The fewest people behind any label, and behind any figure unless the policy says otherwise."""

Rows = slice | Ints
"""Some of a portfolio's rows: a slice, or their numbers."""
Grouping = tuple[Rows, Ints]
"""Some rows, and the group of each."""
_Crowd = frozenset[int]
"""The people in a group, or just enough stand-ins for them where the group is surely large."""


@dataclass(frozen=True, eq=False)
class People:
    """Whose each row of a portfolio is, and what may therefore be shown of a set of rows."""

    person: Ints
    """Each row's person, as a code from 0."""
    fewest: int = FEWEST_PEOPLE

    def take(self, rows: Ints) -> "People":
        """The people of these rows."""
        return replace(self, person=self.person[rows])

    @cached_property
    def enough_rows(self) -> int:
        """A number of rows that cannot all belong to too few people, so that no larger group needs counting."""
        rows_each = np.bincount(self.person)
        if rows_each.max(initial=0) <= 1:
            return self.fewest
        return max(self.fewest, 1 + int(np.sort(rows_each)[::-1][: self.fewest - 1].sum()))

    def are_few(self, rows: Rows | Flags) -> bool:
        """Whether these rows belong to somebody, but to too few people to be shown."""
        people = self.person[rows]
        return 0 < len(people) < self.enough_rows and len(np.unique(people)) < self.fewest

    def are_few_in(self, grouping: Grouping, groups: int) -> Flags:
        """The same for each group."""
        return np.array([self._is_small(crowd) for crowd in self._crowds(grouping, groups)], bool)

    def shown(self, groupings: Sequence[Grouping], groups: int, *, hidden: Iterable[int] = ()) -> Flags:
        """Which groups may be shown beside their total: not the small ones, nor the least that hides what they hold.

        Args:
            groupings: Each set of rows on which the groups' figures are shown, such as all loans and the defaults.
            groups: How many groups there are.
            hidden: The groups that are withheld in any case.
        """
        scopes = [self._crowds(grouping, groups) for grouping in groupings]
        sizes = [np.bincount(group, minlength=groups) for _, group in groupings]
        hidden = {*hidden, *(group for crowds in scopes for group in range(groups) if self._is_small(crowds[group]))}
        while helpers := [
            (size[group], group)
            for crowds, size in zip(scopes, sizes, strict=True)
            if self._is_small(frozenset().union(*(crowds[group] for group in hidden)))
            for group in np.flatnonzero(size).tolist()
            if group not in hidden
        ]:
            hidden.add(min(helpers)[1])
        return ~np.isin(np.arange(groups), list(hidden))

    def pooled(self, groupings: Sequence[Grouping], groups: int, *, ordered: int = 0, spare: int | None = None) -> Ints:
        """For each group, the group that it is counted with so that none is small: itself, if it can stand alone.

        Args:
            groupings: Each set of rows on which the groups' figures are shown.
            groups: How many groups there are.
            ordered: How many of the groups, from the first, lie on a scale. Such a one joins its smaller neighbour,
                which dilutes it least. Any other joins the largest group, which it distorts least.
            spare: A group that gathers the small ones which lie on no scale, before it joins another itself.
        """
        scopes = [self._crowds(grouping, groups) for grouping in groupings]
        size, host = sum(np.bincount(group, minlength=groups) for _, group in groupings), np.arange(groups)
        assert isinstance(size, np.ndarray)

        def is_small(group: int) -> bool:
            return any(self._is_small(crowds[group]) for crowds in scopes)

        def claim_to_host(group: int) -> tuple[bool, int, int]:
            return group < ordered, len(scopes[0][group]), size[group]

        def join(guest: int, other: int) -> None:
            for crowds in scopes:
                crowds[other], crowds[guest] = self._enough_of(crowds[other] | crowds[guest]), frozenset()
            size[other], size[guest], host[host == guest] = size[other] + size[guest], 0, other

        for group in range(ordered, groups) if spare is not None else ():
            if spare is not None and group != spare and is_small(group):
                join(group, spare)
        small = set(filter(is_small, range(groups)))
        while small and np.count_nonzero(size) > 1:
            guest = min(small, key=lambda group: (size[group], group))
            other = _partner(guest, size, ordered)
            small -= {guest, other}
            guest, other = sorted((guest, other), key=claim_to_host)
            join(guest, other)
            small |= {other} if is_small(other) else set()
        return host

    def apart(self, steps: Sequence[Grouping], points: int) -> Flags:
        """Which points of some cumulative curves may be drawn, given the step that adds each row."""
        host = self.pooled(steps, points - 1, ordered=points - 1)
        is_kept = np.ones(points, bool)
        for guest in np.flatnonzero(host != np.arange(points - 1)):
            is_kept[min(guest, host[guest]) + 1 : max(guest, host[guest]) + 1] = False
        return is_kept

    def quantile(self, spread: Distribution, share: float, rows: int) -> float:
        """A quantile of so many rows' values that is no one person's: a shared value, or a round one between people.

        It is NaN where too few people lie beyond it.
        """
        value, crowd = spread.quantile(share), self.enough_rows / max(rows, 1)
        if self.fewest == 1 or math.isnan(value) or spread.shares[np.searchsorted(spread.values, value)] >= crowd:
            return value
        if min(share, 1 - share) < crowd:
            return math.nan
        return roundest_between(spread.quantile(share - crowd / 2), spread.quantile(share + crowd / 2))

    def _is_small(self, crowd: _Crowd) -> bool:
        return 0 < len(crowd) < self.fewest

    @cached_property
    def _stand_ins(self) -> _Crowd:
        return frozenset(range(-self.fewest, 0))

    def _enough_of(self, crowd: _Crowd) -> _Crowd:
        return crowd if len(crowd) < self.fewest else self._stand_ins

    def _crowds(self, grouping: Grouping, groups: int) -> list[_Crowd]:
        """The people in each group."""
        rows, group = grouping
        sizes = np.bincount(group, minlength=groups)
        crowds = [self._stand_ins if size >= self.enough_rows else frozenset() for size in sizes.tolist()]
        doubtful = (sizes > 0) & (sizes < self.enough_rows)
        if doubtful.any():
            inside, span = doubtful[group], int(self.person.max()) + 1
            pairs = np.unique(group[inside].astype(np.int64) * span + self.person[rows][inside])
            parts = np.split(pairs % span, np.searchsorted(pairs // span, np.flatnonzero(doubtful)[1:]))
            for place, people in zip(np.flatnonzero(doubtful), parts, strict=True):
                crowds[place] = self._enough_of(frozenset(people[: self.fewest].tolist()))
        return crowds


def _partner(guest: int, size: Ints, ordered: int) -> int:
    """The group that a small one joins: its smaller neighbour on the scale, or else the largest of all."""
    others = np.flatnonzero(size)
    others = others[others != guest]
    on_scale = others[others < ordered] if guest < ordered else others[:0]
    neighbours = np.r_[on_scale[on_scale < guest][-1:], on_scale[on_scale > guest][:1]]
    return int(neighbours[size[neighbours].argmin()] if len(neighbours) else others[size[others].argmax()])
