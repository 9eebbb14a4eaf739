"""LightGBM's trees as arrays: checked before LightGBM sees them, and scored quickly with one feature swapped."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from validator.errors import InputError
from validator.stats.arrays import Flags, Floats, Ints

MOST_LEAVES_TO_MASK = 64
"""The most leaves that a tree may have for each to get a bit of one integer."""
Masks = NDArray[np.unsignedinteger[Any]]
"""For each loan, a set of a tree's leaves, held as the bits of one integer."""

# The bits of a split's decision type, and what counts as zero, as in LightGBM's tree.h and meta.h.
_CATEGORICAL, _GAPS_GO_LEFT, _ZERO_IS_GAP, _NAN_IS_GAP = 1, 2, 4, 8
_ZERO = float(np.float32(1e-35))
"""The largest size of a value that LightGBM counts as zero."""


def key_values(text: str) -> dict[str, str]:
    """The `key=value` lines of a part of LightGBM's text."""
    return {key: value for key, _, value in (line.partition("=") for line in text.split("\n"))}


@dataclass(frozen=True)
class Tree:
    """One LightGBM tree, as lists with an entry for each split; `values` has one for each leaf.

    A child below 0 is the leaf ~child.
    """

    feature: list[int]
    """The place of the feature that each split tests."""
    threshold: list[float]
    """Each split's cut-off or, for a split on categories, its place in `category_sets`."""
    decision: list[int]
    """Each split's bit flags: whether it is on categories, what counts as a gap, and which way gaps go."""
    left: list[int]
    """Each split's left child: a later split or, if below 0, a leaf."""
    right: list[int]
    """Each split's right child: a later split or, if below 0, a leaf."""
    values: Floats
    """What each leaf adds to the raw score."""
    category_sets: list[Flags]
    """For each split on categories, which category codes go left."""
    is_linear: bool
    """Whether the leaves hold linear models, and not constants."""

    @classmethod
    def parse(cls, text: str, width: int) -> Self:
        """Read one tree's text for a model of `width` features, and refuse it if it is damaged.

        LightGBM follows a file's indices unchecked, so a damaged tree would crash it or never end.
        """
        fields = key_values(text)

        def integers(key: str) -> list[int]:
            return list(map(int, fields.get(key, "").split()))

        leaves, bounds, words = int(fields["num_leaves"]), integers("cat_boundaries"), integers("cat_threshold")
        bits = np.unpackbits(np.array(words, "<u4").view(np.uint8), bitorder="little").astype(bool)
        tree = cls(
            integers("split_feature"),
            list(map(float, fields["threshold"].split())),
            integers("decision_type"),
            integers("left_child"),
            integers("right_child"),
            np.array(fields["leaf_value"].split(), np.float64),
            [bits[32 * start : 32 * stop] for start, stop in pairwise(bounds)],
            fields.get("is_linear", "0") != "0",
        )
        splits = (tree.feature, tree.threshold, tree.decision, tree.left, tree.right)
        sound = (
            len(tree.values) == leaves
            and np.isfinite(tree.values).all()
            and all(len(field) == leaves - 1 for field in splits)
            and all(0 <= feature < width for feature in tree.feature + integers("leaf_features"))
            and (leaves == 1 or sorted([0, *tree.left, *tree.right]) == list(range(-leaves, leaves - 1)))
            and all(child < 0 or child > at for side in splits[3:] for at, child in enumerate(side))
            and len(tree.category_sets) == int(fields["num_cat"])
            and bounds == sorted(bounds)
            and all(0 <= bound <= len(words) for bound in bounds)
            and all(
                0 <= threshold < len(tree.category_sets)
                for threshold, decision in zip(tree.threshold, tree.decision, strict=True)
                if decision & _CATEGORICAL
            )
        )
        if not sound:
            raise InputError(f"tree {text.split(maxsplit=1)[0][:10]} is damaged. Save the model again.")
        return tree

    @cached_property
    def shap_steps(self) -> int:
        """How many steps Tree SHAP takes for one loan."""
        depth = {0: 0}
        for at, children in enumerate(zip(self.left, self.right, strict=True)):
            depth |= dict.fromkeys(children, depth[at] + 1)
        return sum(deep**2 for node, deep in depth.items() if node < 0)

    @cached_property
    def _leaves_below(self) -> dict[int, int]:
        """For each node, the leaves under it, one bit each."""
        below = {~leaf: 1 << leaf for leaf in range(len(self.values))}
        for at in reversed(range(len(self.feature))):
            below[at] = below[self.left[at]] | below[self.right[at]]
        return below

    def reachable(self, columns: Floats, wanted: set[int]) -> dict[int, Masks]:
        """For each wanted feature that the tree splits on: the leaves that each loan's value does not rule out."""
        mask = np.min_scalar_type((1 << len(self.values)) - 1).type
        below, open_leaves = self._leaves_below, dict[int, Masks]()
        for at, feature in enumerate(self.feature):
            if feature in wanted:
                left, right = below[self.left[at]], below[self.right[at]]
                still_open = mask(below[0] ^ left) ^ (self._goes_left(at, columns[feature]) * mask(left | right))
                open_leaves[feature] = open_leaves[feature] & still_open if feature in open_leaves else still_open
        return open_leaves

    def _goes_left(self, at: int, values: Floats) -> Flags:
        """Which of these values the split in this place sends to its left child."""
        decision, threshold = self.decision[at], self.threshold[at]
        if decision & _CATEGORICAL:
            members = self.category_sets[int(threshold)]
            codes = np.where((values >= 0) & (values < len(members)), values, -1).astype(np.intp)
            return np.append(members, False)[codes]
        gaps_go_left = bool(decision & _GAPS_GO_LEFT)
        if decision & _ZERO_IS_GAP:
            return np.where(np.abs(values) > _ZERO, values <= threshold, gaps_go_left)
        nan_goes_left = gaps_go_left if decision & _NAN_IS_GAP else threshold >= 0
        return ~(values > threshold) if nan_goes_left else values <= threshold

    def value(self, single_leaf: Masks) -> Floats:
        """The value of the leaf whose bit is the only one set."""
        return np.asarray(self.values.take(np.bitwise_count(single_leaf - single_leaf.dtype.type(1))))


def swapped_scores(
    trees: Sequence[Tree], loans: Floats, donors: Floats, picks: Ints, features: Sequence[int]
) -> Floats:
    """The trees' sum as [feature, turn, row], with that one feature taken from the donor `picks[turn, row]`.

    A row's leaf is the one that all its features leave open. So a swap costs one AND in each tree that splits on
    the feature and nothing in the others, where predicting afresh would walk every tree.
    """
    place = {feature: at for at, feature in enumerate(features)}
    all_features, wanted = set(range(loans.shape[1])), set(place)
    total, change = np.zeros(len(loans)), np.zeros((len(features), *picks.shape))
    for tree in trees:
        if not tree.feature:
            total += tree.values[0]
            continue
        open_by = tree.reachable(loans.T, all_features)
        open_by_donor = open_by if donors is loans else tree.reachable(donors.T, wanted)
        masks = list(open_by.values())
        all_open = np.full_like(masks[0], (1 << len(tree.values)) - 1)
        before = list(accumulate(masks, np.bitwise_and, initial=all_open))
        after = list(accumulate(masks[::-1], np.bitwise_and, initial=all_open))[::-1]
        value = tree.value(before[-1])
        total += value
        for at, feature in enumerate(open_by):
            if feature in place:
                moved = tree.value(open_by_donor[feature].take(picks) & (before[at] & after[at + 1]))
                moved -= value
                change[place[feature]] += moved
    return total + change
