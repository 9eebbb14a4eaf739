"""Turns values and blocks into parts, numbering tables and figures in the order that it meets them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, groupby
from itertools import count as counter

from validator import results
from validator.language import PrintedLanguage, shared_money_scale
from validator.render.outline.parts import (
    Badge,
    Cell,
    Paragraph,
    ParagraphRole,
    Part,
    Plot,
    PlotRow,
    RatingKey,
    Row,
    Span,
    SpanStyle,
    TablePart,
    Words,
)
from validator.render.outline.references import References
from validator.render.style import model_colours
from validator.results import (
    LEVEL_WORDS,
    RATING_WORDS,
    STANDING_WORDS,
    Chart,
    Exhibit,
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

_RATING_SHAPES: dict[Standing, str] = {"green": "•", "amber": "▲", "red": "■", "inconclusive": "?", "failed": "×"}
"""The symbol that tells each rating apart without colour."""
_LEVEL_STANDINGS: dict[Level, Standing] = {"none": "green", "minor": "amber", "major": "red", "severe": "red"}
"""The rating whose colour and symbol show each overall level of a model."""
_MOST_WORDS_IN_A_NAME = 8
"""The user's text counts as a name, and is set apart in a sentence, up to this many words."""
SPACE = (Span(" "),)
"""A single space, to join pieces of styled text with."""
ROLE_WORDS = {"champion": say("Champion"), "challenger": say("Challenger")}


class Composer:
    """Words the results in one language, as parts of the outline."""

    def __init__(self, source: Results, language_code: str) -> None:
        self.results = source
        self.language = PrintedLanguage(language_code, source.confidence, source.currency)
        self.text = self.language.text
        self.references = References(source, self.language)
        self.checks = list(chain(*self.references.members.values()))
        """Those that have a section, in the dossier's order."""
        self.colours = model_colours([model.name for model in source.models], source.brand.model_colours)
        self._table_numbers = counter(1)
        self._figure_numbers = counter(1)

    def texts(self, *values: Value) -> list[str]:
        """Each value as plain text."""
        return [self.text(value) for value in values]

    def span(self, value: Value, style: SpanStyle = "plain") -> Words:
        """The value in a single style, with no names set apart."""
        return (Span(self.text(value), style),)

    def paragraph(self, value: Value, role: ParagraphRole = "body") -> Paragraph:
        """The value's words as a paragraph."""
        return Paragraph(self.words(value), role)

    def words(self, value: Value | Sequence[Value], link: str | None = None) -> Words:
        """The value as spans, with the user's names set apart where they stand among other words."""
        phrases = [phrase for phrase in self.language.phrases(value) if phrase.text]
        spans: list[Span] = []
        for text, is_users in phrases:
            if is_users and len(phrases) > 1 and self._is_name(text):
                spans.append(Span(text, "name", link))
            elif spans and spans[-1].style == "plain":
                spans[-1] = Span(spans[-1].text + text, link=link)
            else:
                spans.append(Span(text, link=link))
        return tuple(spans)

    def _is_name(self, text: str) -> bool:
        """Whether the user's text could be misread as ours. A long description, a date or the currency cannot."""
        wordy = any(map(str.isalpha, text)) and text.count(" ") < _MOST_WORDS_IN_A_NAME
        return wordy and text != self.language.currency

    def fill_in(self, message: results.Message, **slots: Words) -> Words:
        """A message, with its placeholders filled by words that are already styled or linked."""
        phrases = self.language.phrases(message.given(**{slot: slot for slot in slots}))
        return tuple(span for text, is_slot in phrases for span in (slots[text] if is_slot else [Span(text)]))

    def badge(self, standing: Standing, word: Value | None = None) -> Badge:
        """The badge of a rating, or of a check that has none. `word` replaces its usual word."""
        return Badge(standing, _RATING_SHAPES.get(standing, ""), self.text(word or STANDING_WORDS[standing]))

    def overall_badge(self, model: ModelResult) -> Badge:
        """The badge of a model's overall level of deficiencies."""
        level = LEVEL_WORDS[model.level]
        # Finding nothing is not green while a required check is missing.
        standing = "inconclusive" if model.incomplete and model.level == "none" else _LEVEL_STANDINGS[model.level]
        return self.badge(standing, say("{level} (incomplete)", level=level) if model.incomplete else level)

    def severity_badge(self, severity: Severity) -> Badge:
        """The badge of a finding that the reviewer raised."""
        return self.badge("red" if severity in ("high", "critical") else "amber", SEVERITY_WORDS[severity])

    def heading(self, title: results.Message) -> Paragraph:
        """An unnumbered heading within a section."""
        return self.paragraph(title, "heading")

    def finding_links(self, findings: Iterable[results.Finding]) -> Words:
        """The findings' numbers as links, with commas between them."""
        return join_words(((self.references.findings[finding.id].link,) for finding in findings), (Span(", "),))

    def signature_fields(self) -> list[str]:
        """The names of the blanks that each signer fills in."""
        return self.texts(say("Name"), say("Signature"), say("Date"))

    def cell(self, value: results.Cell, largest: float | None = None) -> Cell:
        """A value as a table's cell. Money is scaled to suit `largest`."""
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
        return Cell(self.span(value))

    def cells(self, *values: results.Cell) -> list[Cell]:
        """A cell for each value."""
        return [self.cell(value) for value in values]

    def rating_key(self) -> RatingKey:
        """The line that explains the shapes beside figures."""
        key = self.text(say("In tables, a shape beside a figure is its rating:"))
        return RatingKey(key, [self.badge(rating) for rating in RATING_WORDS])

    def model_cell(self, name: str) -> Cell:
        """A model's name with its colour."""
        return Cell(self.words(name), colour=self.colours[name])

    def parts(self, blocks: Iterable[Exhibit]) -> list[Part]:
        """The blocks as parts, with half-width charts side by side."""
        parts: list[Part] = []
        for are_halves, run in groupby(blocks, lambda block: isinstance(block, Chart) and block.width == "half"):
            if are_halves:
                parts += _side_by_side([self._plot(block) for block in run if isinstance(block, Chart)])
            else:
                parts += map(self._part, run)
        return parts

    def _part(self, block: Exhibit) -> Part:
        """One text, table or chart as a part of the outline."""
        if isinstance(block, Text):
            return self.paragraph(block.message, block.role)
        return self._table(block) if isinstance(block, Table) else PlotRow([self._plot(block)])

    def _plot(self, chart: Chart) -> Plot:
        """Give a chart the next figure number, and word its caption and note."""
        number = next(self._figure_numbers)
        label = self.text(say("Figure {number}", number=count(number)))
        note = self.words(chart.note) if chart.note else ()
        return Plot(f"figure-{number}", label, self.words(chart.title), note, chart)

    def _table(self, table: Table) -> TablePart:
        """Number a table, format its cells and write its notes."""
        heads, shown = _printed_cells(table)
        columns = list(zip(*shown, strict=True))
        # A column that mixes units is a table on its side: there, money shares a scale along the row.
        is_money = [{cell.unit for cell in column if isinstance(cell, Figure)} == {Unit.MONEY} for column in columns]
        largest = [_largest_money(column) for column in columns]
        overall = max(filter(None, largest), default=0)
        rows = []
        for position, values in enumerate(shown):
            cells = []
            for value, size, is_money_column in zip(values, largest, is_money, strict=True):
                scale = size if is_money_column else _largest_money(values)
                cells.append(self.cell(value, scale and shared_money_scale(scale, overall)))
            repeated = _count_repeated_cells(values[: table.groups], shown[position - 1]) if position else 0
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
        return TablePart(
            heads=self.cells(*heads),
            rows=rows,
            label=self.text(say("Table {number}", number=count(next(self._table_numbers)))),
            title=self.words(table.title),
            note=join_words(map(self.words, notes), SPACE),
            keys=max(table.groups, 1),
            interval_head=self.text(say("{level}% interval", level=level)),
            interval_note=self.text(say("Small figures are {level}% intervals.", level=level)),
            source=table,
        )


def join_words(pieces: Iterable[Words], separator: Words) -> Words:
    """The pieces in order, with the separator between them."""
    return tuple(span for position, piece in enumerate(pieces) for span in (separator + piece if position else piece))


def _side_by_side(halves: list[Plot]) -> list[PlotRow]:
    """Half-width charts in pairs. One left over joins the last pair, unless their axes' names need the width."""
    rows = [halves[start : start + 2] for start in range(0, len(halves), 2)]
    named = any(plot.chart.x.categories or plot.chart.y.categories for plot in halves[-3:])
    if len(rows) > 1 and len(rows[-1]) == 1 and not named:
        rows[-2:] = [halves[-3:]]
    return [PlotRow(row) for row in rows]


def _printed_cells(table: Table) -> tuple[list[Value], list[list[results.Cell]]]:
    """The heads and rows, less empty columns. One row past the limit takes no more room than a note on it would."""
    shown = table.rows if table.shown == len(table.rows) - 1 else table.rows[: table.shown]
    used = {column for row in shown for column, value in enumerate(row) if value is not None}
    kept = [column for column in range(len(table.columns)) if column < table.groups or column in used or not shown]
    return [table.columns[column] for column in kept], [[row[column] for column in kept] for row in shown]


def _largest_money(values: Sequence[results.Cell]) -> float | None:
    """The size of the largest sum of money among the cells, if they hold any."""
    amounts = (cell.value for cell in values if isinstance(cell, Figure) and cell.unit is Unit.MONEY)
    return max((abs(amount) for amount in amounts if amount is not None), default=None)


def _count_repeated_cells(values: Sequence[results.Cell], above: Sequence[results.Cell]) -> int:
    """How many leading cells of a row repeat those of the row above."""
    return next((column for column, value in enumerate(values) if value != above[column]), len(values))
