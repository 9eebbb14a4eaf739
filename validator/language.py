"""Turns messages and figures into the words and digits of one language."""

import gettext
import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from babel import Locale
from babel.lists import format_list

from validator.results import Figure, Message, Unit, Value, say

_PLACEHOLDER = re.compile(r"\{(\w+)(?::(\w+))?\}")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_DECIMALS = {
    Unit.COUNT: 0,
    Unit.PERCENT: 1,
    Unit.POINTS: 1,
    Unit.INDEX: 3,
    Unit.FINE: 4,
    Unit.NUMBER: 2,
    Unit.P_VALUE: 3,
}
_MOST_DECIMALS = 8
_SMALLEST_P = 0.001
_MONEY_SCALES = {1e12: say("{amount} tn"), 1e9: say("{amount} bn"), 1e6: say("{amount} m"), 1e3: say("{amount} k")}


class Phrase(NamedTuple):
    text: str
    is_name: bool = False
    """The user's own text inside a sentence, which a document may set apart."""


class Language:
    def __init__(self, code: str = "en", confidence: float = 0.95) -> None:
        self.locale = Locale.parse(code)
        self._catalogue = gettext.translation("dossier", Path(__file__).parent / "locale", [code], fallback=True)
        self._confidence = Figure(value=round(confidence * 100, 6), unit=Unit.EXACT)

    def text(self, value: Value) -> str:
        return "".join(phrase.text for phrase in self.phrases(value))

    def phrases(self, value: Value | Sequence[Value], form: str | None = None) -> Iterator[Phrase]:
        if isinstance(value, str):
            # A control character is shown as its Unicode picture: XML cannot hold it.
            yield Phrase(_CONTROL.sub(lambda found: chr(0x2400 + ord(found[0])), value), is_name=True)
        elif isinstance(value, Figure):
            yield Phrase(self._figure_in_form(value, form))
        elif isinstance(value, Message):
            yield from self._fill(self._translate(value), value.values)
        else:
            slots = {str(position): item for position, item in enumerate(value)}
            yield from self._fill(format_list([f"{{{slot}}}" for slot in slots], locale=self._list_locale), slots)

    def figure(self, figure: Figure, *, largest: float | None = None) -> str:
        """The value alone. Money is scaled to suit `largest`, so that a column or an axis can share one scale."""
        if figure.value is None:
            return self.text(say("n/a"))
        if figure.unit is Unit.MONEY:
            return self._money(figure.value, abs(figure.value) if largest is None else largest, figure.signed)
        if figure.unit is Unit.EXACT:
            shortest = Decimal(f"{figure.value:.15g}").normalize()
            return self.digits(figure.value, max(0, -int(shortest.as_tuple().exponent)), signed=figure.signed)
        if figure.unit is Unit.P_VALUE and figure.value < _SMALLEST_P:
            return f"<\N{NO-BREAK SPACE}{self.digits(_SMALLEST_P, 3)}"
        scale = 100 if figure.unit in (Unit.PERCENT, Unit.POINTS) else 1
        edges = [edge * scale for edge in figure.edges] + ([0, 100] if figure.unit is Unit.PERCENT else [])
        decimals = _telling_decimals(figure.value * scale, _DECIMALS[figure.unit], edges)
        digits = self.digits(figure.value * scale, decimals, signed=figure.signed)
        return self.text(say("{digits}%", digits=digits)) if figure.unit is Unit.PERCENT else digits

    def interval(self, figure: Figure, *, largest: float | None = None) -> str:
        """Like "0.360 to 0.423"; empty where the figure has no interval."""
        if figure.low is None or figure.high is None:
            return ""
        low, high = (
            self.figure(Figure(value=end, unit=figure.unit, signed=figure.signed), largest=largest)
            for end in (figure.low, figure.high)
        )
        return self.text(say("{low} to {high}", low=low, high=high))

    def digits(self, value: float, decimals: int, *, signed: bool = False) -> str:
        symbols = self.locale.number_symbols["latn"]
        size = f"{abs(value):,.{decimals}f}".translate({ord(","): symbols["group"], ord("."): symbols["decimal"]})
        if round(value, decimals) == 0:
            return size
        return ("−" if value < 0 else "+" if signed else "") + size

    @property
    def _list_locale(self) -> Locale | str:
        # The dossier's English is British, which puts no comma before "and".
        return "en_GB" if self.locale.language == "en" else self.locale

    def _translate(self, message: Message) -> str:
        if message.plural is None or message.count is None:
            return self._catalogue.gettext(message.text)
        return self._catalogue.ngettext(message.text, message.plural, message.count)

    def _fill(self, wording: str, values: "dict[str, Value | list[Value]] | dict[str, Value]") -> Iterator[Phrase]:
        position = 0
        for slot in _PLACEHOLDER.finditer(wording):
            yield Phrase(wording[position : slot.start()])
            yield from self.phrases(values[slot[1]], slot[2])
            position = slot.end()
        yield Phrase(wording[position:])

    def _figure_in_form(self, figure: Figure, form: str | None) -> str:
        interval = self.interval(figure) if form else ""
        if not interval:
            return self.text(say("no interval")) if form == "range" else self.figure(figure)
        named = say("{level}% interval {interval}", level=self._confidence, interval=interval)
        return self.text(named if form == "range" else say("{value} ({named})", value=self.figure(figure), named=named))

    def _money(self, value: float, largest: float, signed: bool) -> str:
        # Millions start at 1 m; the other units wait for 10, so that 2,344 m and 2,367 m still differ in print.
        scale = next((scale for scale in _MONEY_SCALES if largest >= scale * (1 if scale == 1e6 else 10)), 1.0)
        whole_digits = math.floor(math.log10(largest / scale)) + 1 if largest else 3
        decimals = _telling_decimals(value / scale, max(0, min(2, 3 - whole_digits)), [0], most=4)
        digits = self.digits(value / scale, decimals, signed=signed)
        if scale == 1 or value == 0:
            return digits if value else "0"
        return self.text(_MONEY_SCALES[scale].given(amount=digits)).replace(" ", "\N{NO-BREAK SPACE}")


def _telling_decimals(value: float, usual: int, edges: Sequence[float], most: int = _MOST_DECIMALS) -> int:
    """The fewest decimals, from the usual number up, that leave the value on its own side of every edge."""
    apart = [edge for edge in edges if not math.isclose(value, edge, abs_tol=1e-9)]
    for decimals in range(usual, most):
        if all((round(value, decimals) - round(edge, most)) * (value - edge) > 0 for edge in apart):
            return decimals
    return most
