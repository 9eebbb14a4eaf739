"""What a measure is about, as facts: a period, a segment, a scenario or a pair."""

from typing import Any, Literal, NamedTuple

from validator.results.text import Record


class Segment(Record):
    """The loans that have one value in a column."""

    column: str
    value: str | None = None
    pooled: Literal["rare", "missing"] | None = None
    """Set in place of `value` for the loans whose label is too rare to show, or that have none."""


class Item(NamedTuple):
    """The period, segment, scenario or pair that a measure is about, both in words and as fields."""

    name: str
    """The words for the measure's `item`, such as "region=North"."""
    facts: dict[str, Any]
    """The measure's fields that give the same as data, such as `{"period": "2026-03"}`."""

    def during(self, period: str) -> "Item":
        """The same item, confined to a period or a span of them."""
        return Item(f"{self.name}, {period}", self.facts | {"period": period})

    @classmethod
    def period(cls, label: str) -> "Item":
        """The item for a measure on one period."""
        return cls(label, {"period": label})

    @classmethod
    def segment(cls, column: str, value: str | None = None, pooled: Literal["rare", "missing"] | None = None) -> "Item":
        """The item for a measure on the loans with one value in a column, or with a rare or missing one."""
        name = f"{column} ({pooled})" if pooled else f"{column}={value}"
        return cls(name, {"segment": Segment(column=column, value=value, pooled=pooled)})

    @classmethod
    def scenario(cls, name: str, **assumptions: float) -> "Item":
        """The item for a measure under named assumptions, such as a shift in LGD."""
        return cls(name, {"scenario": assumptions})

    @classmethod
    def pair(cls, first: str, sign: str, second: str) -> "Item":
        """The item for a measure on two factors or grades, named like "A → B"."""
        return cls(f"{first} {sign} {second}", {"pair": (first, second)})
