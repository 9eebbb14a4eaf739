"""What a measure is about, as facts: a period, a segment, a scenario or a pair."""

from typing import Any, Literal, NamedTuple

from validator.results.text import Record


class Segment(Record):
    """The loans that have one value in a column."""

    column: str
    value: str | None = None
    pooled: Literal["rare", "missing"] | None = None
    """In place of a value: the loans whose label is too rare to show, or that have none."""


class Item(NamedTuple):
    """A measure's `item`, together with the fields of the measure that give the same as facts."""

    name: str
    facts: dict[str, Any]

    @classmethod
    def period(cls, label: str) -> "Item":
        return cls(label, {"period": label})

    @classmethod
    def segment(cls, column: str, value: str | None = None, pooled: Literal["rare", "missing"] | None = None) -> "Item":
        name = f"{column} ({pooled})" if pooled else f"{column}={value}"
        return cls(name, {"segment": Segment(column=column, value=value, pooled=pooled)})

    @classmethod
    def scenario(cls, name: str, **assumptions: float) -> "Item":
        return cls(name, {"scenario": assumptions})

    @classmethod
    def pair(cls, first: str, sign: str, second: str) -> "Item":
        """Two factors or grades, named like "A → B"."""
        return cls(f"{first} {sign} {second}", {"pair": (first, second)})
