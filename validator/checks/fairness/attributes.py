"""The groups of each protected attribute that the spec declares, in the sample under review."""

from dataclasses import dataclass

import numpy as np

from validator.binning.bins import Bins, CategoryGroups, declared_bins, each_category, is_ordinary, quantile_bins
from validator.binning.segments import like_segments
from validator.binning.shown_bins import pooled_bins
from validator.declaration import Need, NotRunError
from validator.errors import InputError
from validator.language import Language
from validator.people import FEWEST_PEOPLE
from validator.portfolio import Column, NumericColumn
from validator.results import Item, Message, say
from validator.stats.arrays import Ints
from validator.study import Study, shared

ATTRIBUTES = Need(
    lambda study: study.spec.fairness.attributes, say("No protected attribute is declared."), "fairness.attributes"
)
"""The need for a protected attribute."""
_MOST_NUMERIC_CODES = 12
"""The most distinct values with which a numeric attribute is read as codes, and not as a quantity such as age."""
_MOST_GROUPS = 100
"""The most groups that a protected attribute may have."""
_QUANTILE_GROUPS = 4
"""How many equal groups a quantity such as age is cut into, unless the spec declares its groups."""


@dataclass(frozen=True)
class ProtectedAttribute:
    """A protected attribute divided into groups, each known by its code."""

    name: str
    bins: Bins
    """How the attribute's values are divided into groups."""
    own_codes: Ints
    """The group of each row of the portfolio."""
    codes: Ints
    """The group that each row is counted in."""
    groups: list[int]
    """The groups in the sample under review. One of too few people is counted with another."""
    reference: int | None
    """The group that the spec names as the one to compare with. It may be too small to be among `groups`."""

    def label(self, group: int) -> Message:
        """What the dossier calls the group."""
        return say("{column}: {value}", column=self.name, value=self.bins.labels()[group])

    def item(self, group: int) -> Item:
        """What `results.json` calls the group."""
        item = Item.segment(self.name, Language().text(self.bins.labels()[group]))
        # The last bin is that of the gaps. Among categories, the one before it pools the rare labels.
        is_last = group == len(self.bins) - 1
        if is_last or (group == len(self.bins) - 2 and isinstance(self.bins, CategoryGroups)):
            return Item(item.name, Item.segment(self.name, pooled="missing" if is_last else "rare").facts)
        return item


@shared
def protected_attributes(study: Study) -> list[ProtectedAttribute]:
    """The attributes that divide the sample under review. Without any, the check that asks is not run."""
    attributes = [_read_attribute(study, name) for name in dict.fromkeys(study.spec.fairness.attributes)]
    if dividing := [attribute for attribute in attributes if len(attribute.groups) > 1]:
        return dividing
    raise NotRunError(say("No declared attribute has two groups that are large enough to show."), "fairness.groups")


def _read_attribute(study: Study, name: str) -> ProtectedAttribute:
    """Read a protected attribute's column, divide it into groups, and find the declared reference group."""
    column, bins = _group_bins(study, name)
    own, loans = bins.assign(column), study.reviewed
    codes = own.astype(np.intp)
    codes[loans.rows] = like_segments(study, name, loans, codes[loans.rows])
    codes[:] = pooled_bins(bins, study.portfolio.people, [(loans.rows, codes[loans.rows])])[codes]
    groups = np.flatnonzero(np.bincount(codes[loans.rows])).tolist()
    if len(groups) > _MOST_GROUPS:
        raise InputError(
            f"fairness.attributes: '{name}' has {len(groups):,} groups, over the limit of {_MOST_GROUPS}. "
            "Merge them in fairness.groups."
        )
    wanted = study.spec.fairness.reference.get(name)
    if wanted is None:
        return ProtectedAttribute(name, bins, own, codes, groups, None)
    labels = list(map(Language().text, bins.labels()))
    # The labels are those of the whole data, so they may name a group that this sample lacks.
    for group in [*groups, *range(len(bins))]:
        if labels[group].casefold() == str(wanted).strip().casefold():
            return ProtectedAttribute(name, bins, own, codes, groups, group)
    shown = "; ".join(labels[group] for group in groups)
    raise InputError(f"fairness.reference.{name}: there is no group '{wanted}'. The groups are: {shown}.")


def _group_bins(study: Study, name: str) -> tuple[Column, Bins]:
    """The attribute's column and its groups: as declared, or else its labels or codes, or a quantity's quartiles."""
    portfolio = study.portfolio
    if study.origin:  # The whole portfolio's groups are kept, so that each pair is judged on the same ones.
        whole, bins = _group_bins(study.origin, name)
        return (portfolio.read_numbers if isinstance(whole, NumericColumn) else portfolio.read_labels)(name), bins
    if declared := study.spec.fairness.groups.get(name):
        column = portfolio.read_labels(name) if isinstance(declared[0], list) else portfolio.read_numbers(name)
        bins = declared_bins(column, declared)
        for group in declared:
            if isinstance(group, list) and not declared_bins(column, [group]).regular:
                raise InputError(
                    f"fairness.groups.{name}: no label of {group} is shared by {FEWEST_PEOPLE} people or more in "
                    "that column. Correct its spelling, or leave it out."
                )
        return column, bins
    column = portfolio.read_feature(name)
    if isinstance(column, NumericColumn) and len(np.unique(column.values[is_ordinary(column)])) > _MOST_NUMERIC_CODES:
        return column, quantile_bins(column, study.reviewed, _QUANTILE_GROUPS, isolate=False)
    labels = portfolio.read_labels(name)
    return labels, each_category(labels)
