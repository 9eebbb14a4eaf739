"""The groups of each attribute that the spec declares for fairness, in the sample under review."""

from dataclasses import dataclass

import numpy as np

from validator.binning.bins import Bins, declared_bins, each_category, is_ordinary, quantile_bins
from validator.errors import InputError
from validator.language import Language
from validator.portfolio import RARE_LABEL_ROWS, Column, NumericColumn
from validator.results import Value
from validator.stats.arrays import Ints, sum_by
from validator.study import Study, shared

_MOST_CODES = 12
_MOST_GROUPS = 100
_PARTS = 4


@dataclass(frozen=True)
class Attribute:
    name: str
    labels: list[Value]
    codes: Ints
    """For each row of the portfolio."""
    groups: list[int]
    """Those with enough rows in the sample under review to be shown."""
    reference: int | None
    """The group that the spec names as the one to compare with."""

    def item(self, group: int) -> str:
        return f"{self.name}={Language().text(self.labels[group])}"


@shared
def attributes(study: Study) -> list[Attribute]:
    return [_attribute(study, name) for name in dict.fromkeys(study.spec.fairness.attributes)]


def _attribute(study: Study, name: str) -> Attribute:
    column, bins = _grouped(study, name)
    codes, labels = bins.assign(column).astype(np.intp), bins.labels()
    rows = sum_by(codes[study.reviewed.rows], None, len(bins))
    groups = np.flatnonzero(rows >= RARE_LABEL_ROWS).tolist()
    if len(groups) > _MOST_GROUPS:
        raise InputError(
            f"fairness.attributes: '{name}' has {len(groups):,} groups, over the limit of {_MOST_GROUPS}. "
            "Merge them in fairness.groups."
        )
    wanted = study.spec.fairness.reference.get(name)
    if wanted is None:
        return Attribute(name, labels, codes, groups, None)
    spelt = {Language().text(labels[group]): group for group in groups}
    for label, group in spelt.items():
        if label.casefold() == str(wanted).strip().casefold():
            return Attribute(name, labels, codes, groups, group)
    raise InputError(f"fairness.reference.{name}: there is no group '{wanted}'. The groups are: {'; '.join(spelt)}.")


def _grouped(study: Study, name: str) -> tuple[Column, Bins]:
    """As declared; else a group for each label or code, or the quartiles of a number such as age."""
    portfolio = study.portfolio
    if declared := study.spec.fairness.groups.get(name):
        column = portfolio.read_labels(name) if isinstance(declared[0], list) else portfolio.read_numbers(name)
        bins = declared_bins(column, declared)
        for group in declared:
            if isinstance(group, list) and not declared_bins(column, [group]).regular:
                raise InputError(
                    f"fairness.groups.{name}: no label of {group} stands on {RARE_LABEL_ROWS} rows or more of "
                    "that column. Correct its spelling, or leave it out."
                )
        return column, bins
    column = portfolio.read_feature(name)
    if isinstance(column, NumericColumn) and len(np.unique(column.values[is_ordinary(column)])) > _MOST_CODES:
        return column, quantile_bins(column, study.reviewed, _PARTS, isolate=False)
    labels = portfolio.read_labels(name)
    return labels, each_category(labels)
