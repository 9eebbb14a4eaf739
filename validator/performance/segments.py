"""The values of the segment columns, as groups of rows."""

from dataclasses import dataclass

from validator.portfolio import CategoricalColumn
from validator.results import Item, Message, say


@dataclass(frozen=True)
class SegmentValue:
    """One value of a segment column: its code there, and what `results.json` and the dossier call it."""

    code: int
    """The value's integer code in the segment column."""
    item: Item
    """What `results.json` calls the segment."""
    label: Message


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
