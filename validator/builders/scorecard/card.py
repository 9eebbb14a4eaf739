"""A finished factor in its three forms: for the record, for the model's file and for the spec."""

from dataclasses import replace
from itertools import pairwise
from math import inf

import numpy as np

from validator.binning.bins import CategoryGroups, Intervals, is_ordinary
from validator.binning.woe import WoeTable
from validator.builders.screening import special_values
from validator.development import BinRecord, FactorRecord
from validator.models import Bin, Factor, Interval
from validator.models.columns import trimmed_label
from validator.portfolio import Column, NumericColumn


def factor_record(table: WoeTable, column: Column, slope: float, p_value: float, per_log_odds: float) -> FactorRecord:
    """A factor's bins, WoE, points and coefficient, for the development record."""
    counts, bins = table.reference, table.bins
    return FactorRecord(
        name=table.feature,
        coefficient=slope,
        p_value=p_value,
        iv=table.information("train").distance.value,
        edges=bins.edges.tolist() if isinstance(bins, Intervals) else None,
        groups=bins.members if isinstance(bins, CategoryGroups) else [],
        special=list(map(trimmed_label, special_values(column))),
        lines=[
            BinRecord(rows=int(rows), default_rate=rate, woe=woe, points=-per_log_odds * slope * woe + 0.0)
            for rows, rate, woe in zip(counts.rows, counts.rate, table.woe, strict=True)
        ],
    )


def scoring_factor(factor: FactorRecord, column: Column) -> Factor:
    """A factor as the scorecard's file holds it.

    A bin that no training loan fell in has a WoE of 0, so every loan gets a score.
    """
    special = [Bin(special=(value,)) for value in special_values(column)]
    if factor.edges is None:
        groups = [tuple(label for label in group if label not in factor.special) for group in factor.groups]
        bins = [*(Bin(labels=labels) for labels in groups), *special, Bin(other=True)]
    else:
        bins = [*(Bin(interval=Interval(*ends)) for ends in pairwise([-inf, *factor.edges, inf])), *special]
    lines = zip([*bins, Bin(missing=True)], factor.lines, strict=True)
    scored = [replace(bin_, woe=line.woe, points=line.points) for bin_, line in lines if bin_ != Bin()]
    return Factor(factor.name, tuple(scored), factor.coefficient)


def spec_bins(factor: FactorRecord, column: Column) -> list[float] | list[list[str]]:
    """A factor's edges or groups of labels, as the dossier's spec declares them."""
    if not isinstance(column, NumericColumn):
        return factor.groups
    if factor.edges:
        return factor.edges
    # A spec needs an edge, or the dossier would draw bins of its own. At the lowest value, it parts nothing.
    values = column.values[is_ordinary(column) & np.isfinite(column.values)]
    return [float(values.min())] if len(values) else []
