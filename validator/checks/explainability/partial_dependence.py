"""Partial dependence: what a model gives each loan as one feature alone moves through its real values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.binning.bins import Intervals
from validator.checks.explainability.context import ExplanationContext, RowSample, largest_first, ordinary_numbers
from validator.models.columns import factorize_labels, loose_label, splice_columns, trimmed_label
from validator.people import FEWEST_PEOPLE
from validator.results import Value, say
from validator.stats.arrays import Flags, Floats, Ints
from validator.stats.distribution import Distribution, roundest_between
from validator.stats.recalibration import log_odds
from validator.study import Study

_LOANS_AVERAGED = 1_000
"""The most loans whose own curves are averaged into a partial dependence curve."""
_GRID_POINTS = 20
"""The most values that a numeric feature is moved through."""
_MOST_CATEGORIES = 8
"""The most categories that a categorical feature is moved through."""
_MOST_GROUPS = 3
"""The most categories of a second feature by which a partial dependence curve is split."""


@dataclass(frozen=True)
class _ValueGrid:
    """The values that a feature is moved through: ones that many people share, or round ones between theirs."""

    positions: Ints
    """For each value, the position among the drawn loans of one that holds it, or a value near it."""
    values: Floats | None
    """The grid's values as rising numbers; None for text."""
    labels: list[Value] | None
    """The names of the grid's values, for categories."""
    missing_position: int | None
    """The position of a loan that lacks the feature, if any does."""


@dataclass(frozen=True)
class PartialDependence:
    """A model's output for some loans, as one feature moves along its grid."""

    feature: int
    """The position, among the model's features, of the one that moves."""
    values: Floats | None
    """The grid's values as rising numbers; None for text."""
    labels: list[Value] | None
    """The names of the grid's values, for categories."""
    rows: RowSample
    """The loans whose curves are averaged."""
    curves: Floats
    """Each loan's own curve (ICE), as [loan, grid point]."""
    mean_when_missing: float | None
    """The mean output with the feature missing; None if no loan lacks it."""

    def mean(self, among: Flags | slice = slice(None)) -> Floats:
        """The mean curve of all the loans, or of some."""
        return np.asarray(np.average(self.curves[among], axis=0, weights=self.rows.loans.weight[among]))


def _grid(study: Study, model: ExplanationContext, feature: int) -> _ValueGrid:
    """The feature's grid, without special values or any value or tail so rare that it could point to a borrower."""
    rows = model.reviewed
    values = ordinary_numbers(study, model, rows, feature)
    codes, levels = factorize_labels(rows.inputs.iloc[:, feature])
    missing = int((codes < 0).argmax()) if (codes < 0).any() else None
    if values is None or model.predictor.features[feature].kind == "category":
        positions = np.array(
            [(codes == code).argmax() for code in _commonest(study, model, rows, feature, _MOST_CATEGORIES)], np.intp
        )
        if values is not None:
            positions = positions[np.argsort(values[positions])]
        labels: list[Value] = [trimmed_label(levels[code]) for code in codes[positions]]
        return _ValueGrid(positions, None if values is None else values[positions], labels, missing)
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    people = study.portfolio.people.take(rows.loans.row_numbers)
    tail = max(people.enough_rows, FEWEST_PEOPLE) - 1
    inner = order[tail : len(order) - tail]
    positions = inner[np.unique(values[inner], return_index=True)[1]]
    if len(positions) > _GRID_POINTS:
        spread = Distribution.of(values[inner], rows.loans.weight[inner])
        positions = positions[np.unique(np.searchsorted(spread.below[1:-1], np.linspace(0.02, 0.98, _GRID_POINTS)))]
    ranked, reach = values[order], people.enough_rows // 2
    near = [
        roundest_between(*ranked.take([place - reach, place + reach], mode="clip").tolist())
        if people.are_few(values == ranked[place])
        else ranked[place]
        for place in np.searchsorted(ranked, values[positions])
    ]
    points, first = np.unique(np.array(near, np.float64), return_index=True)
    return _ValueGrid(positions[first], points, None, missing)


def _commonest(study: Study, model: ExplanationContext, rows: RowSample, feature: int, most: int) -> list[int]:
    """The codes of the feature's commonest categories among these loans, of those whose label may be shown."""
    codes, levels = factorize_labels(rows.inputs.iloc[:, feature])
    printable = set(map(loose_label, study.portfolio.read_labels(model.features[feature]).labels))
    common = largest_first(np.bincount(codes[codes >= 0]), above=FEWEST_PEOPLE - 1)
    return [code for code in common if loose_label(levels[code]) in printable][:most]


def partial_dependences(study: Study, model: ExplanationContext, features: Sequence[int]) -> list[PartialDependence]:
    """The partial dependence on each of the features that has two values or more to move between."""
    grids = {feature: grid for feature in features if len((grid := _grid(study, model, feature)).positions) > 1}
    if not grids:
        return []
    # All grids are padded to one length and end in a gap, so that one call scores them all.
    points = 1 + max(len(grid.positions) for grid in grids.values())
    sources = np.zeros((len(model.features), points), np.intp)
    for feature, grid in grids.items():
        sources[feature] = np.r_[np.resize(grid.positions, points - 1), grid.missing_position or 0]
    donors, rows = splice_columns(model.reviewed.inputs, sources.__getitem__), model.reviewed.first(_LOANS_AVERAGED)
    for feature, grid in grids.items():
        if grid.values is not None and grid.labels is None:
            column = donors.iloc[:, feature].to_numpy(copy=True)
            column[: len(grid.values)] = grid.values
            donors.isetitem(feature, column)
    picks = np.repeat(np.arange(points)[:, np.newaxis], len(rows), axis=1)
    outputs = model.predictor.predict_swapped(rows.inputs, donors, picks, list(grids))
    effects = []
    for (feature, grid), output in zip(grids.items(), outputs, strict=True):
        means = np.average(output, axis=1, weights=rows.loans.weight)
        order = np.arange(len(grid.positions))
        if grid.values is None:  # Text has no order of its own; in that of the output, the curve does not zigzag.
            order = np.argsort(means[order], kind="stable")
        labels = grid.labels and [grid.labels[point] for point in order]
        when_missing = None if grid.missing_position is None else means[-1]
        effects.append(PartialDependence(feature, grid.values, labels, rows, output[order].T, when_missing))
    return effects


def groups_by(study: Study, model: ExplanationContext, rows: RowSample, feature: int) -> list[tuple[Value, Flags]]:
    """The loans below and above the feature's middle, or in its commonest categories, and those that lack it."""
    values = ordinary_numbers(study, model, rows, feature)
    codes, levels = factorize_labels(rows.inputs.iloc[:, feature])
    groups: list[tuple[Value, Flags]] = []
    if values is None or model.predictor.features[feature].kind == "category":
        groups = [
            (trimmed_label(levels[code]), codes == code)
            for code in _commonest(study, model, rows, feature, _MOST_GROUPS)
        ]
    elif len((spread := Distribution.of(values[~np.isnan(values)])).values) > 1:
        middle = 1 + int(np.abs(spread.below[1:-1] - 0.5).argmin())
        slack = len(spread.values) // 50
        edge = roundest_between(*spread.values.take([middle - 1 - slack, middle + slack], mode="clip").tolist())
        under, over, _ = Intervals(np.array([edge]), {}).labels()
        groups = [(under, values < edge), (over, values >= edge)]
    groups.append((say("Missing"), codes < 0))
    return [(label, members) for label, members in groups if members.any() and not rows.loans.where(members).are_few]


def interaction_strength(model: ExplanationContext, curves: Floats, groups: list[tuple[Value, Flags]]) -> float:
    """How far the groups' curves differ in shape, on the scale where a model without interactions gives 0."""
    if model.predictor.scale == "log_odds":
        curves = log_odds(curves.clip(1e-3, 1 - 1e-3))
    shapes = curves - curves.mean(axis=1, keepdims=True)
    overall = shapes.mean(axis=0)
    return float(sum(group.sum() * np.square(shapes[group].mean(axis=0) - overall).mean() for _, group in groups))


def largest_fall(curves: Floats) -> Floats:
    """How far each curve ever drops below its highest point so far."""
    return np.asarray((np.maximum.accumulate(curves, axis=-1) - curves).max(axis=-1))
