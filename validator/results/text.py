"""Figures and messages: the dossier's words and numbers, before a language is chosen."""

import math
import re
from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

Rating = Literal["green", "amber", "red", "inconclusive"]
Number = Annotated[float | None, AfterValidator(lambda x: x if x is not None and math.isfinite(x) else None)]
"""A float for strict JSON, which has no NaN or infinity: both become null."""
PLACEHOLDER = re.compile(r"\{(\w+)(?::(\w+))?\}")
"""A `{name}` or `{name:form}` in a message."""


class Record(BaseModel):
    """The base of all that is stored: frozen, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Unit(StrEnum):
    """How a figure is printed."""

    COUNT = "count"  # 6,425
    PERCENT = "percent"  # 0.198 is 19.8%
    POINTS = "points"  # a difference of rates or Ginis, in hundredths: 0.031 is 3.1
    INDEX = "index"  # Gini, PSI, IV: 0.392
    FINE = "fine"  # Brier score: 0.1521
    NUMBER = "number"  # 1.37
    P_VALUE = "p_value"  # 0.146, < 0.001
    MONEY = "money"  # 22.7 m
    EXACT = "exact"  # a bin's edge or a setting, in full: 0.0125


class Figure(Record):
    """A number for the dossier, with its unit and any interval and rating."""

    value: Number
    unit: Unit
    low: Number = None
    """The lower end of its confidence interval."""
    high: Number = None
    """The upper end of its confidence interval."""
    signed: bool = False
    """Whether it is printed with a plus sign when positive, as a difference is."""
    rating: Rating | None = None
    edges: tuple[float, ...] = ()
    """Limits that rounding must not carry the value onto or across."""

    def as_figure(self, **changes: Any) -> "Figure":
        """The value with its interval, but with no name or rating other than what `changes` gives."""
        return Figure(value=self.value, unit=self.unit, low=self.low, high=self.high, signed=self.signed, **changes)

    def bare(self) -> "Figure":
        """The value without its interval or rating, for a crowded table."""
        return Figure(value=self.value, unit=self.unit, signed=self.signed, edges=self.edges)

    def magnitude(self) -> "Figure":
        """The size alone, for a sentence that gives the direction in words."""
        return Figure(value=None if self.value is None else abs(self.value), unit=self.unit)


class Message(Record):
    """English text with `{placeholders}`, which is also its key in a translation catalogue.

    A `str` value is the user's own text and is never translated. A list is joined with commas and "and".
    For a figure, `{x}` is its value, `{x:range}` its interval and `{x:full}` both.
    """

    text: str
    plural: str | None = None
    """The English text in the plural, for a message whose form depends on `count`."""
    count: int | None = None
    """The number that chooses between the singular and the plural."""
    values: "dict[str, Value | list[Value]]" = {}
    """What fills each placeholder, by name."""

    def given(self, **values: "Value | Sequence[Value]") -> "Message":
        """The message with more of its placeholders filled; values that it has no place for are left out."""
        used = _listed({name: value for name, value in values.items() if name in self.placeholders})
        return Message(text=self.text, plural=self.plural, count=self.count, values=self.values | used)

    @property
    def placeholders(self) -> frozenset[str]:
        return _placeholders_in(self.text + (self.plural or ""))


Value = str | Figure | Message
"""What fills a placeholder or a cell: the user's own text, a figure, or a message."""


@cache
def _placeholders_in(wording: str) -> frozenset[str]:
    return frozenset(name for name, _ in PLACEHOLDER.findall(wording))


def unfilled_placeholders(content: object) -> list[str]:
    """The placeholders that have no value, in all the messages inside a record, a list or a message."""
    unfilled: set[str] = set()
    pending = [content]
    while pending:
        part = pending.pop()
        if part is None or isinstance(part, float | str | Figure):
            continue
        if isinstance(part, Message):
            unfilled |= part.placeholders - part.values.keys()
            pending += part.values.values()
        elif isinstance(part, list | tuple):
            pending += part
        elif isinstance(part, Record):
            pending += vars(part).values()
    return sorted(unfilled)


def _listed(values: dict[str, Any]) -> dict[str, Any]:
    """The values with each sequence among them made a list."""
    return {name: value if isinstance(value, Value) else list(value) for name, value in values.items()}


def say(text: str, /, **values: Value | Sequence[Value]) -> Message:
    """A message in the dossier's own words, which is translated. The keywords fill its placeholders."""
    return Message(text=text, values=_listed(values))


def say_count(singular: str, plural: str, number: int, /, **values: Value | Sequence[Value]) -> Message:
    """A message whose form depends on `number`, which fills `{count}`."""
    return Message(text=singular, plural=plural, count=number, values=_listed({"count": count(number), **values}))


def count(value: float) -> Figure:
    """A figure that is printed as a whole number."""
    return Figure(value=value, unit=Unit.COUNT)


def percent(value: float) -> Figure:
    """A fraction that is printed as a percentage."""
    return Figure(value=value, unit=Unit.PERCENT)


def index(value: float) -> Figure:
    """A figure that is printed to three decimals, as Gini, PSI and IV are."""
    return Figure(value=value, unit=Unit.INDEX)


def number(value: float) -> Figure:
    """A figure that is printed to two decimals."""
    return Figure(value=value, unit=Unit.NUMBER)


def p_value(value: float) -> Figure:
    """A figure that is printed as a p-value."""
    return Figure(value=value, unit=Unit.P_VALUE)


def money(value: float, *, signed: bool = False) -> Figure:
    """A figure that is printed as a sum of money, in thousands or millions where it is large."""
    return Figure(value=value, unit=Unit.MONEY, signed=signed)


def exact(value: float) -> Figure:
    """A figure that is printed in full, such as a setting or a bin's edge."""
    return Figure(value=value, unit=Unit.EXACT)


def first_few(values: Sequence[Value], most: int = 4) -> list[Value]:
    """The first few of a long list, and how many more there are."""
    if len(values) <= most + 1:
        return list(values)
    return [*values[:most], say_count("{count} more", "{count} more", len(values) - most)]


SAMPLE_TITLES = {
    "train": say("Train (in-sample)"),
    "validation": say("Validation"),
    "test": say("Test"),
    "oot": say("Out of time"),
    "all": say("All loans"),
}
"""What a table or a legend calls each of the usual samples."""
SAMPLE_PHRASES = {
    "train": say("the training sample (in-sample)"),
    "validation": say("the validation sample"),
    "test": say("the test sample"),
    "oot": say("the out-of-time sample"),
    "all": say("the whole portfolio"),
}
"""What a sentence calls each of the usual samples."""
RATING_WORDS: dict[Rating, Message] = {
    "green": say("Green"),
    "amber": say("Amber"),
    "red": say("Red"),
    "inconclusive": say("Inconclusive"),
}
