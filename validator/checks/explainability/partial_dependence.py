"""Partial dependence: what a model gives each loan as one feature alone moves through its real values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.checks.explainability.context import ExplanationContext, RowSample, ordinary_numbers
from validator.models.columns import distinct, spliced, trimmed
from validator.portfolio import RARE_LABEL_ROWS
from validator.results import Value, exact, say
from validator.stats.arrays import Flags, Floats, Ints
from validator.stats.distribution import Distribution, roundest_between
from validator.stats.recalibration import log_odds
from validator.study import Study

_LOANS = 1_000
_GRID_POINTS = 20
_MOST_CATEGORIES = 8
_MOST_GROUPS = 3


@dataclass(frozen=True)
class ValueGrid:
    """Values that real loans have: `rows` are rows of the model's holdout sample that hold them."""

    rows: Ints
    values: Floats | None
    """Rising; None for text."""
    labels: list[Value] | None
    """For categories."""
    gap_row: int | None


@dataclass(frozen=True)
class Dependence:
    at: int
    grid: ValueGrid
    drawn: RowSample
    curves: Floats
    """As [loan, grid point]."""
    when_missing: float | None

    def mean(self, among: Flags | slice = slice(None)) -> Floats:
        return np.asarray(np.average(self.curves[among], axis=0, weights=self.drawn.loans.weight[among]))


def _grid(study: Study, model: ExplanationContext, at: int) -> ValueGrid:
    """It leaves out special values, and any value or tail so rare that it could point to a borrower."""
    drawn, values = model.holdout, ordinary_numbers(study, model, model.holdout, at)
    codes, found = distinct(drawn.frame.iloc[:, at])
    gap_row = int((codes < 0).argmax()) if (codes < 0).any() else None
    if values is None or model.predictor.features[at].kind == "category":
        present, first, counts = np.unique(codes, return_index=True, return_counts=True)
        common = [one for one in np.argsort(-counts, kind="stable") if present[one] >= 0]
        common = [one for one in common if counts[one] >= RARE_LABEL_ROWS][:_MOST_CATEGORIES]
        rows = first[common] if values is None else first[common][np.argsort(values[first[common]])]
        return ValueGrid(
            rows, None if values is None else values[rows], [trimmed(found[codes[r]]) for r in rows], gap_row
        )
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    inner = order[RARE_LABEL_ROWS - 1 : len(order) - RARE_LABEL_ROWS + 1]
    rows = inner[np.unique(values[inner], return_index=True)[1]]
    if len(rows) > _GRID_POINTS:
        spread = Distribution.of(values[inner], drawn.loans.weight[inner])
        rows = rows[np.unique(np.searchsorted(spread.below[1:-1], np.linspace(0.02, 0.98, _GRID_POINTS)))]
    return ValueGrid(rows, values[rows], None, gap_row)


def dependences(study: Study, model: ExplanationContext, features: Sequence[int]) -> list[Dependence]:
    """For those of the features that have two values or more to move between."""
    grids = {at: grid for at in features if len((grid := _grid(study, model, at)).rows) > 1}
    if not grids:
        return []
    points = 1 + max(len(grid.rows) for grid in grids.values())
    sources = {
        at: np.r_[np.resize(grid.rows, points - 1), grid.gap_row or 0].astype(np.intp) for at, grid in grids.items()
    }
    donors = spliced(model.holdout.frame, lambda at: sources.get(at, np.zeros(points, np.intp)))
    drawn = model.holdout.first(_LOANS)
    picks = np.repeat(np.arange(points)[:, np.newaxis], len(drawn), axis=1)
    return [
        Dependence(
            at,
            grid,
            drawn,
            outputs[: len(grid.rows)].T,
            None if grid.gap_row is None else float(np.average(outputs[-1], weights=drawn.loans.weight)),
        )
        for (at, grid), outputs in zip(
            grids.items(), model.predictor.swapped(drawn.frame, donors, picks, list(grids)), strict=True
        )
    ]


def groups_by(study: Study, model: ExplanationContext, drawn: RowSample, at: int) -> list[tuple[Value, Flags]]:
    """The loans below and above the feature's middle, or in its commonest categories, and those that lack it."""
    values = ordinary_numbers(study, model, drawn, at)
    codes, found = distinct(drawn.frame.iloc[:, at])
    groups: list[tuple[Value, Flags]] = []
    if values is None or model.predictor.features[at].kind == "category":
        commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:_MOST_GROUPS]
        groups = [(trimmed(found[code]), codes == code) for code in commonest]
    elif len((spread := Distribution.of(values[~np.isnan(values)])).values) > 1:
        middle = 1 + int(np.abs(spread.below[1:-1] - 0.5).argmin())
        slack = len(spread.values) // 50
        below, above = spread.values[np.clip([middle - 1 - slack, middle + slack], 0, len(spread.values) - 1)].tolist()
        edge = roundest_between(below, above)
        groups = [
            (say("under {high}", high=exact(edge)), values < edge),
            (say("{low} and over", low=exact(edge)), values >= edge),
        ]
    return [one for one in [*groups, (say("Missing"), codes < 0)] if one[1].sum() >= RARE_LABEL_ROWS]


def interaction(model: ExplanationContext, found: Dependence, groups: Sequence[Flags]) -> float:
    """How far the groups' curves differ in shape, on the scale where a model without interactions gives 0."""
    curves = log_odds(found.curves.clip(1e-3, 1 - 1e-3)) if model.predictor.scale == "log_odds" else found.curves
    shapes = curves - curves.mean(axis=1, keepdims=True)
    return float(sum(one.sum() * np.square(shapes[one].mean(axis=0) - shapes.mean(axis=0)).mean() for one in groups))


def largest_fall(curves: Floats) -> Floats:
    """How far each curve ever drops below its highest point so far."""
    return np.asarray((np.maximum.accumulate(curves, axis=-1) - curves).max(axis=-1))
