"""Turns values and blocks into parts, numbering tables and figures in the order that it meets them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count as counter
from itertools import groupby

from validator import results
from validator.language import Language, shared_money_scale
from validator.render import style
from validator.render.outline.parts import Badge, Cell, Grid, Legend, Paragraph, Part, Plot, Plots, Row, Span, Words
from validator.render.outline.references import References
from validator.results import (
    LEVEL_WORDS,
    RATING_WORDS,
    STANDING_WORDS,
    Chart,
    Figure,
    Level,
    ModelResult,
    Results,
    Standing,
    Table,
    Text,
    Unit,
    Value,
    count,
    say,
)
from validator.results.review import SEVERITY_WORDS, Severity

_SHAPES: dict[Standing, str] = {"green": "•", "amber": "▲", "red": "■", "inconclusive": "?", "failed": "×"}
_LEVEL_STANDINGS: dict[Level, Standing] = {"none": "green", "minor": "amber", "major": "red", "severe": "red"}
_MOST_WORDS_IN_A_NAME = 8
SPACE = (Span(" "),)


class Composer:
    def __init__(self, source: Results, language: Language) -> None:
        self.language = language
        self.text = language.text
        self.references = References(source, language)
        self.colours = style.model_colours([model.name for model in source.models], source.brand.model_colours)
        self._tables = counter(1)
        self._figures = counter(1)

    def words(self, value: Value | Sequence[Value], link: str | None = None) -> Words:
        """The user's names are set apart, but only where they stand among other words."""
        phrases = [phrase for phrase in self.language.phrases(value) if phrase.text]
        spans: list[Span] = []
        for phrase in phrases:
            if phrase.is_name and len(phrases) > 1 and self._is_name(phrase.text):
                spans.append(Span(phrase.text, "name", link))
            elif spans and spans[-1].style == "plain":
                spans[-1] = Span(spans[-1].text + phrase.text, link=link)
            else:
                spans.append(Span(phrase.text, link=link))
        return tuple(spans)

    def _is_name(self, text: str) -> bool:
        """A long description, a date and the currency are the user's text too, but cannot be misread."""
        wordy = any(map(str.isalpha, text)) and text.count(" ") < _MOST_WORDS_IN_A_NAME
        return wordy and text != self.language.currency

    def filled(self, message: results.Message, **slots: Words) -> Words:
        """A message whose placeholders take words that are already styled or linked."""
        phrases = self.language.phrases(message.given(**{slot: slot for slot in slots}))
        return tuple(span for one in phrases for span in (slots[one.text] if one.is_name else [Span(one.text)]))

    def badge(self, standing: Standing) -> Badge:
        return Badge(standing, _SHAPES.get(standing, ""), self.text(STANDING_WORDS[standing]))

    def overall(self, model: ModelResult) -> Badge:
        level = LEVEL_WORDS[model.level]
        # Finding nothing is not green while a required check is missing.
        standing = "inconclusive" if model.incomplete and model.level == "none" else _LEVEL_STANDINGS[model.level]
        word = self.text(say("{level} (incomplete)", level=level) if model.incomplete else level)
        return self.badge(standing)._replace(word=word)

    def severity(self, severity: Severity) -> Badge:
        badge = self.badge("red" if severity in ("high", "critical") else "amber")
        return badge._replace(word=self.text(SEVERITY_WORDS[severity]))

    def heading(self, title: results.Message) -> Paragraph:
        return Paragraph(self.words(title), "heading")

    def signature_fields(self) -> list[str]:
        return [self.text(field) for field in (say("Name"), say("Signature"), say("Date"))]

    def cell(self, value: results.Cell, largest: float | None = None) -> Cell:
        if value is None:
            return Cell()
        if isinstance(value, results.Link):
            link = self.references.to_check(value.check)
            return Cell(self.references.with_page(link) if link.link else (link,))
        if isinstance(value, Figure):
            return Cell(
                (Span(self.language.figure(value, largest=largest)),),
                self.language.interval(value, largest=largest) if value.low != value.high else "",
                self.badge(value.rating) if value.rating else None,
                figure=value,
            )
        return Cell((Span(self.text(value)),))

    def legend(self) -> Legend:
        key = self.text(say("In tables, a shape beside a figure is its rating:"))
        return Legend(key, [self.badge(rating) for rating in RATING_WORDS])

    def model(self, name: str) -> Cell:
        return Cell(self.words(name), colour=self.colours[name])

    def parts(self, blocks: Iterable[Text | Table | Chart]) -> list[Part]:
        parts: list[Part] = []
        for are_halves, run in groupby(blocks, lambda block: isinstance(block, Chart) and block.width == "half"):
            if are_halves:
                parts += _abreast([self._plot(block) for block in run if isinstance(block, Chart)])
            else:
                parts += map(self._part, run)
        return parts

    def _part(self, block: Text | Table | Chart) -> Part:
        if isinstance(block, Text):
            return Paragraph(self.words(block.message), block.role)
        return self._grid(block) if isinstance(block, Table) else Plots([self._plot(block)])

    def _plot(self, chart: Chart) -> Plot:
        number = next(self._figures)
        label = self.text(say("Figure {number}", number=count(number)))
        note = self.words(chart.note) if chart.note else ()
        return Plot(f"figure-{number}", label, self.words(chart.title), note, chart)

    def _grid(self, table: Table) -> Grid:
        heads, shown = _printed(table)
        columns = list(zip(*shown, strict=True))
        # A column that mixes units is a table on its side: there, money shares a scale along the row.
        is_money = [{one.unit for one in column if isinstance(one, Figure)} == {Unit.MONEY} for column in columns]
        largest = [_largest_money(column) for column in columns]
        overall = max(filter(None, largest), default=0)
        rows = []
        for position, values in enumerate(shown):
            sizes = [size if own else _largest_money(values) for size, own in zip(largest, is_money, strict=True)]
            cells = [
                self.cell(one, size and shared_money_scale(size, overall))
                for one, size in zip(values, sizes, strict=True)
            ]
            repeated = _shared_start(values[: table.groups], shown[position - 1]) if position else 0
            cells[:repeated] = [replace(cell, words=(), badge=None, interval="") for cell in cells[:repeated]]
            rows.append(Row(cells, position in table.emphasis, continues=repeated > 0))

        notes = [table.note] if table.note else []
        if self.language.currency and any(size is not None for size in largest):
            notes.append(say("Money is in {currency}.", currency=self.language.currency))
        if len(shown) < len(table.rows):
            rest = say("Showing {shown} of {rows} rows; all of them are in results.json.")
            notes.append(rest.given(shown=count(len(shown)), rows=count(len(table.rows))))
        if not table.rows:
            notes.append(say("There are no entries."))
        level = self.language.confidence
        return Grid(
            heads=[self.cell(head) for head in heads],
            rows=rows,
            label=self.text(say("Table {number}", number=count(next(self._tables)))),
            title=self.words(table.title),
            note=joined((self.words(note) for note in notes), SPACE),
            keys=max(table.groups, 1),
            interval_head=self.text(say("{level}% interval", level=level)),
            interval_note=self.text(say("Small figures are {level}% intervals.", level=level)),
            source=table,
        )


def joined(pieces: Iterable[Words], separator: Words) -> Words:
    return tuple(span for position, piece in enumerate(pieces) for span in (separator + piece if position else piece))


def _abreast(halves: list[Plot]) -> list[Plots]:
    """In pairs. One left over joins the last pair, unless their axes carry names, which need the width."""
    rows = [halves[start : start + 2] for start in range(0, len(halves), 2)]
    named = any(plot.chart.x.categories or plot.chart.y.categories for plot in halves[-3:])
    if len(rows) > 1 and len(rows[-1]) == 1 and not named:
        rows[-2:] = [halves[-3:]]
    return [Plots(row) for row in rows]


def _printed(table: Table) -> tuple[list[Value], list[list[results.Cell]]]:
    """The heads and rows, less empty columns. One row past the limit takes no more room than a note on it would."""
    shown = table.rows if table.shown == len(table.rows) - 1 else table.rows[: table.shown]
    kept = [
        at
        for at in range(len(table.columns))
        if at < table.groups or not shown or any(row[at] is not None for row in shown)
    ]
    return [table.columns[at] for at in kept], [[row[at] for at in kept] for row in shown]


def _largest_money(values: Sequence[results.Cell]) -> float | None:
    amounts = (one.value for one in values if isinstance(one, Figure) and one.unit is Unit.MONEY)
    return max((abs(amount) for amount in amounts if amount is not None), default=None)


def _shared_start(values: Sequence[results.Cell], above: Sequence[results.Cell]) -> int:
    return next((at for at, value in enumerate(values) if value != above[at]), len(values))
