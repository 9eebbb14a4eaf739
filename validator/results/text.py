"""Figures and messages: the dossier's words and numbers, before a language is chosen."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict

Rating = Literal["green", "amber", "red", "inconclusive"]
Number = Annotated[float | None, AfterValidator(lambda x: x if x is not None and math.isfinite(x) else None)]
"""Strict JSON has no NaN or infinity: both become null."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Unit(StrEnum):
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
    value: Number
    unit: Unit
    low: Number = None
    high: Number = None
    signed: bool = False
    """A difference, shown with its plus sign."""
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
    count: int | None = None
    values: "dict[str, Value | list[Value]]" = {}

    def given(self, **values: "Value | Sequence[Value]") -> Self:
        """The message with more of its placeholders filled; values that it has no place for are left out."""
        wording = self.text + (self.plural or "")
        used = {name: value for name, value in values.items() if f"{{{name}}}" in wording or f"{{{name}:" in wording}
        return self.model_copy(update={"values": self.values | _listed(used)})


Value = str | Figure | Message


def _listed(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value if isinstance(value, Value) else list(value) for name, value in values.items()}


def say(text: str, /, **values: Value | Sequence[Value]) -> Message:
    return Message(text=text, values=_listed(values))


def say_count(singular: str, plural: str, number: int, /, **values: Value | Sequence[Value]) -> Message:
    """A message whose form depends on `number`, which fills `{count}`."""
    return Message(text=singular, plural=plural, count=number, values=_listed({"count": count(number), **values}))


def count(value: float) -> Figure:
    return Figure(value=value, unit=Unit.COUNT)


def percent(value: float) -> Figure:
    return Figure(value=value, unit=Unit.PERCENT)


def index(value: float) -> Figure:
    return Figure(value=value, unit=Unit.INDEX)


def number(value: float) -> Figure:
    return Figure(value=value, unit=Unit.NUMBER)


def p_value(value: float) -> Figure:
    return Figure(value=value, unit=Unit.P_VALUE)


def money(value: float, *, signed: bool = False) -> Figure:
    return Figure(value=value, unit=Unit.MONEY, signed=signed)


def exact(value: float) -> Figure:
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
SAMPLE_PHRASES = {
    "train": say("the training sample (in-sample)"),
    "validation": say("the validation sample"),
    "test": say("the test sample"),
    "oot": say("the out-of-time sample"),
    "all": say("the whole portfolio"),
}
RATING_WORDS: dict[Rating, Message] = {
    "green": say("Green"),
    "amber": say("Amber"),
    "red": say("Red"),
    "inconclusive": say("Inconclusive"),
}
