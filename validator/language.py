"""Turns messages and figures into the words and digits of one language."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from babel import Locale
from babel.dates import format_date
from babel.lists import format_list

from validator.locale import translate
from validator.results import Figure, Message, Unit, Value, say
from validator.results.text import PLACEHOLDER

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_USUAL_DECIMALS = {
    Unit.COUNT: 0,
    Unit.PERCENT: 1,
    Unit.POINTS: 1,
    Unit.INDEX: 3,
    Unit.FINE: 4,
    Unit.NUMBER: 2,
    Unit.P_VALUE: 3,
}
"""The decimals that each unit is printed with, unless a figure near a limit needs more."""
PER_CENT_UNITS = (Unit.PERCENT, Unit.POINTS)
"""The units whose values are multiplied by 100 when printed."""
_MOST_DECIMALS = 8
_SMALLEST_P_SHOWN = 0.001
"""A p-value below this is printed as "< 0.001"."""
_MONEY_SCALES = {1e12: say("{amount} tn"), 1e9: say("{amount} bn"), 1e6: say("{amount} m"), 1e3: say("{amount} k")}
"""The wording of a sum in trillions, billions, millions and thousands, by the size of that unit."""


def printable(text: str) -> str:
    """The text with control characters spelt out, like \\x07: XML cannot hold them and no typeface draws them."""
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


class Phrase(NamedTuple):
    """A run of finished, translated text in a sentence, marked if it is the user's own."""

    text: str
    is_name: bool = False
    """Whether it is the user's own text, which a document may set apart inside a sentence."""


class Language:
    """Writes messages, figures and dates in one language, at one confidence level and in one currency."""

    def __init__(self, code: str = "en", confidence: float = 0.95, currency: str | None = None) -> None:
        self.code = code
        self.currency = currency
        # The dossier's English is British: the day comes first, and there is no comma before "and".
        self.locale = Locale.parse("en_GB" if code == "en" else code)
        self.confidence = Figure(value=round(confidence * 100, 6), unit=Unit.EXACT)

    def text(self, value: Value) -> str:
        """A message, a figure or the user's own text, as a string."""
        return "".join(phrase.text for phrase in self.phrases(value))

    def phrases(self, value: Value | Sequence[Value], form: str | None = None, beside: float = 0) -> Iterator[Phrase]:
        """A value, or a list of values, in pieces that tell the user's text from ours.

        `beside` is the largest sum of money in the same sentence.
        """
        if isinstance(value, str):
            yield Phrase(printable(value), is_name=True)
        elif isinstance(value, Figure):
            yield Phrase(self._figure_in_form(value, form, beside))
        elif isinstance(value, Message):
            yield from self._fill_in(self._translate(value), value.values)
        else:
            slots = {str(position): item for position, item in enumerate(value)}
            yield from self._fill_in(format_list([f"{{{slot}}}" for slot in slots], locale=self.locale), slots)

    def figure(self, figure: Figure, *, largest: float | None = None) -> str:
        """A figure's value alone. Money is scaled to suit `largest`, so that a column or an axis shares a scale."""
        if figure.value is None:
            return self.text(say("n/a"))
        if figure.unit is Unit.MONEY:
            return self._money(figure.value, abs(figure.value) if largest is None else largest, figure.signed)
        if figure.unit is Unit.EXACT:
            shortest = Decimal(f"{figure.value:.15g}").normalize()
            return self.digits(figure.value, max(0, -int(shortest.as_tuple().exponent)), signed=figure.signed)
        if figure.unit is Unit.P_VALUE and figure.value < _SMALLEST_P_SHOWN:
            return f"<\N{NO-BREAK SPACE}{self.digits(_SMALLEST_P_SHOWN, 3)}"
        if figure.unit is Unit.P_VALUE and figure.value > 1 - _SMALLEST_P_SHOWN:
            return f">\N{NO-BREAK SPACE}{self.digits(1 - _SMALLEST_P_SHOWN, 3)}"
        scale = 100 if figure.unit in PER_CENT_UNITS else 1
        edges = [edge * scale for edge in figure.edges] + ([0, 100] if figure.unit is Unit.PERCENT else [])
        decimals = _decimals_needed(figure.value * scale, _USUAL_DECIMALS[figure.unit], edges)
        return self._with_unit(self.digits(figure.value * scale, decimals, signed=figure.signed), figure.unit)

    def interval(self, figure: Figure, *, largest: float | None = None) -> str:
        """A figure's interval, like "0.360 to 0.423"; empty where it has none."""
        if figure.low is None or figure.high is None:
            return ""
        low, high = (
            self.figure(Figure(value=end, unit=figure.unit, signed=figure.signed), largest=largest)
            for end in (figure.low, figure.high)
        )
        return self.text(say("{low} to {high}", low=low, high=high))

    def ticks(self, values: Sequence[float], unit: Unit) -> list[str]:
        """The labels of an axis's ticks, on one scale and with no more decimals than they need."""
        scale = 0.01 if unit in PER_CENT_UNITS else _money_scale(max(map(abs, values))) if unit is Unit.MONEY else 1
        scaled = [value / scale for value in values]
        exact = (n for n in range(_MOST_DECIMALS) if all(abs(round(tick, n) - tick) < 1e-9 for tick in scaled))
        decimals = next(exact, _MOST_DECIMALS)
        return [
            "0" if unit is Unit.MONEY and not tick else self._with_unit(self.digits(tick, decimals), unit, scale)
            for tick in scaled
        ]

    def date(self, day: date) -> str:
        """A date in full, like 8 March 2027."""
        return format_date(day, "long", locale=self.locale)

    def digits(self, value: float, decimals: int, *, signed: bool = False) -> str:
        """A number with the language's separators. One that rounds to zero has no sign."""
        symbols = self.locale.number_symbols["latn"]
        size = f"{abs(value):,.{decimals}f}".translate({ord(","): symbols["group"], ord("."): symbols["decimal"]})
        if round(value, decimals) == 0:
            return size
        return ("−" if value < 0 else "+" if signed else "") + size

    def _translate(self, message: Message) -> str:
        if message.plural is None or message.count is None:
            return translate(message.text, self.code)
        return translate((message.text, message.plural), self.code, message.count)

    def _fill_in(self, wording: str, values: Mapping[str, Value | list[Value]]) -> Iterator[Phrase]:
        """The wording in pieces, with each placeholder's value in its place."""
        position, slots = 0, list(PLACEHOLDER.finditer(wording))
        figures = [(value, slot[2]) for slot in slots if isinstance(value := values[slot[1]], Figure)]
        sums = (_largest_printed(figure, form) for figure, form in figures if figure.unit is Unit.MONEY)
        money = max(sums, default=0)
        for slot in slots:
            yield Phrase(wording[position : slot.start()])
            filling = list(self.phrases(values[slot[1]], slot[2], money))
            yield from filling
            position = slot.end()
            # The point of an abbreviation, such as the Russian for "thousand", also ends the sentence.
            if wording.startswith(".", position) and "".join(phrase.text for phrase in filling).endswith("."):
                position += 1
        yield Phrase(wording[position:])

    def _figure_in_form(self, figure: Figure, form: str | None, beside: float) -> str:
        """A figure in a sentence: its value, its interval (the form "range") or both ("full")."""
        largest = shared_money_scale(_largest_printed(figure, form), beside)
        value = self.figure(figure, largest=largest)
        if self.currency and figure.unit is Unit.MONEY and figure.value is not None:
            value = self._no_break_text(say("{currency} {amount}", currency=self.currency, amount=value))
        interval = self.interval(figure, largest=largest) if form else ""
        if not interval:
            return self.text(say("no interval")) if form == "range" else value
        named = say("{level}% interval {interval}", level=self.confidence, interval=interval)
        return self.text(named if form == "range" else say("{value} ({named})", value=value, named=named))

    def _money(self, value: float, largest: float, signed: bool) -> str:
        """A sum to about three digits, in the thousands, millions or more that suit `largest`."""
        if value == 0:
            return "0"
        scale = _money_scale(largest)
        whole_digits = math.floor(math.log10(largest / scale)) + 1 if largest else 3
        decimals = _decimals_needed(value / scale, max(0, min(2, 3 - whole_digits)), [0], most=4)
        return self._with_unit(self.digits(value / scale, decimals, signed=signed), Unit.MONEY, scale)

    def _with_unit(self, digits: str, unit: Unit, scale: float = 1) -> str:
        """The digits with their per cent sign, or their mark for thousands or millions, if they take one."""
        if unit is Unit.PERCENT:
            return self._no_break_text(say("{digits}%", digits=digits))
        return self._no_break_text(_MONEY_SCALES[scale].given(amount=digits)) if scale in _MONEY_SCALES else digits

    def _no_break_text(self, message: Message) -> str:
        """A message as a string whose spaces cannot break across lines."""
        return self.text(message).replace(" ", "\N{NO-BREAK SPACE}")


class PrintedLanguage(Language):
    """A language for documents, whose own words get curly apostrophes. The user's text is left as it is."""

    def _translate(self, message: Message) -> str:
        """A message's wording in this language, with curly apostrophes."""
        return super()._translate(message).replace("'", "’")


def shared_money_scale(largest: float, beside: float) -> float:
    """The size to scale a sum by. Beside millions it is in millions too, if that leaves it two digits."""
    return max(largest, 1e6) if beside >= 1e6 and largest >= 1e5 else largest


def _largest_printed(figure: Figure, form: str | None) -> float:
    """The largest number that is printed of the figure."""
    return max(abs(end or 0) for end in ((figure.value, figure.low, figure.high) if form else (figure.value,)))


def _money_scale(largest: float) -> float:
    """The unit in which to print sums up to `largest`: 1, a thousand, a million or more."""
    # Millions start at 1 m; the other units wait for 10, so that 2,344 m and 2,367 m still differ in print.
    return next((scale for scale in _MONEY_SCALES if largest >= scale * (1 if scale == 1e6 else 10)), 1.0)


def _decimals_needed(value: float, usual: int, edges: Sequence[float], most: int = _MOST_DECIMALS) -> int:
    """The fewest decimals, from the usual number up, that leave the value on its own side of every edge."""
    apart = [edge for edge in edges if not math.isclose(value, edge, abs_tol=1e-9)]
    for decimals in range(usual, most):
        if all((round(value, decimals) - round(edge, most)) * (value - edge) > 0 for edge in apart):
            return decimals
    return most
