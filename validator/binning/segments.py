"""The values of the segment columns, as groups of rows."""

from dataclasses import dataclass, replace

import numpy as np

from validator.binning.grades import UNGRADED
from validator.binning.shown_grades import are_pooled, shown_grades
from validator.column_names import column_key
from validator.loans import Loans
from validator.portfolio import CategoricalColumn
from validator.results import Item, Message, Value, say
from validator.stats.arrays import Flags, Ints
from validator.study import Study, shared


@dataclass(frozen=True)
class SegmentValue:
    """One value of a segment column: its code there, and what `results.json` and the dossier call it."""

    code: int
    """The value's integer code in the segment column."""
    item: Item
    """What `results.json` calls the segment."""
    label: Message


@dataclass(frozen=True)
class ShownSegments:
    """A segment column in which each value that too few people have is counted with another."""

    codes: Ints
    """Each row's segment, as its place in `values`."""
    values: list[SegmentValue]
    is_pooled: Flags
    """For each of the column's own codes, whether it is counted with another, or another with it."""
    is_guest: Flags | None = None
    """Which rows are counted under a label that is not theirs; None if none is."""

    def own_loans(self, loans: Loans) -> Loans | None:
        """Those of a segment's loans that have its label, unless that is all of them."""
        return (
            None if self.is_guest is None or not (guests := self.is_guest[loans.rows]).any() else loans.where(~guests)
        )


def segments_of(name: str, column: CategoricalColumn) -> list[SegmentValue]:
    """The column's segments, one for each of its codes, whether or not it has rows."""
    named = [
        SegmentValue(code, Item.segment(name, label), say("{column}: {value}", column=name, value=label))
        for code, label in enumerate(column.labels)
    ]
    return [
        *named,
        SegmentValue(column.rare, Item.segment(name, pooled="rare"), say("{column}: rare values", column=name)),
        SegmentValue(column.missing, Item.segment(name, pooled="missing"), say("{column}: missing", column=name)),
    ]


@shared
def shown_segments(study: Study) -> dict[str, ShownSegments]:
    """Each segment column as it is shown, on which enough of the people under review stand behind each value."""
    return {name: _shown(study, name, column) for name, column in study.portfolio.segments.items()}


def _shown(study: Study, name: str, column: CategoricalColumn) -> ShownSegments:
    loans = study.reviewed
    for model in study.models:
        # Pooled in any other way, a column of grades would differ from the back-test by its small grades.
        if column_key(study.spec.models[model].grade or "") == column_key(name) and are_pooled(study, model):
            scale = shown_grades(study, model)
            codes = np.where(scale.codes == UNGRADED, len(scale.names) + 1, scale.codes)
            return _recoded(name, column, CategoricalColumn(codes, tuple(scale.names)))
    host = loans.pooled_groups(column.codes[loans.rows], column.missing + 1, spare=column.rare)
    if (host == np.arange(len(host))).all():
        return ShownSegments(column.codes, segments_of(name, column), np.zeros(len(host), bool))
    shown = _recoded(name, column, CategoricalColumn(host[column.codes], column.labels))
    hosts = {*host[host != np.arange(len(host))].tolist()} - {column.rare}
    values = [
        replace(value, label=with_a_few_others(value.label)) if value.code in hosts else value for value in shown.values
    ]
    return replace(shown, values=values, is_guest=(shown.codes != column.codes) & (shown.codes != column.rare))


def with_a_few_others(label: Value) -> Message:
    """The label of a group that small ones are counted with."""
    return say("{group}, with a few others", group=label)


def like_segments(study: Study, name: str, loans: Loans, group: Ints) -> Ints:
    """The loans' groups by some column, with the values that it counts together as a segment in their commonest."""
    column = shown_segments(study)[name] if name in study.portfolio.segments else None
    if not (column and column.is_pooled.any()):
        return group
    segment, group = column.codes[loans.rows], group.copy()
    for code in np.unique(segment[column.is_pooled[study.portfolio.segments[name].codes[loans.rows]]]):
        group[segment == code] = np.bincount(group[segment == code]).argmax()
    return group


def _recoded(name: str, column: CategoricalColumn, shown: CategoricalColumn) -> ShownSegments:
    own, pooled = np.divmod(np.unique(column.codes * (shown.missing + 1) + shown.codes), shown.missing + 1)
    is_pooled = np.isin(np.arange(column.missing + 1), own[np.bincount(pooled)[pooled] > 1])
    return ShownSegments(shown.codes, segments_of(name, shown), is_pooled)
