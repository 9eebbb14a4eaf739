"""What an outline is made of. All text is already in the reader's language, and all numbering is done.

A bank's own templates read these attributes, and choose a macro by `kind`, so neither may be renamed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from validator.results import Chart, Figure, Standing, Table

SpanStyle = Literal["plain", "name", "strong", "code", "quiet", "page", "tabbed"]
ParagraphRole = Literal["headline", "lead", "body", "caveat", "alert", "heading", "note", "item", "pointers", "verdict"]


class Span(NamedTuple):
    """A stretch of text in one style, which may be a link."""

    text: str
    style: SpanStyle = "plain"
    """How the text is set. A `page` span is followed by its link's page, and is left out where there are no pages."""
    link: str | None = None
    """The anchor of the section or finding that it links to."""


Words = tuple[Span, ...]
"""A line of styled text."""


def plain_text(words: Words) -> str:
    """The words without their styles, links and page references."""
    return "".join(span.text for span in words if span.style != "page")


class Badge(NamedTuple):
    """A rating as a colour, a shape and a word."""

    standing: Standing
    shape: str
    """The symbol that tells the rating apart without colour."""
    word: str


@dataclass(frozen=True)
class Paragraph:
    """A paragraph or a minor heading. Its role chooses its style."""

    kind = "paragraph"
    words: Words
    role: ParagraphRole = "body"


@dataclass(frozen=True)
class Cell:
    """One cell of a printed table: words, or a figure with its interval and rating."""

    words: Words = ()
    interval: str = ""
    """The figure's confidence interval, as printed."""
    badge: Badge | None = None
    """The cell's rating. Beside words only its shape is shown; alone, its word as well."""
    colour: str | None = None
    """The colour of the model that the cell names."""
    figure: Figure | None = None
    """The number that the words show, if the cell holds one."""
    details: tuple[str, ...] = ()
    """Quieter paragraphs below the words."""


class Row(NamedTuple):
    """One row of a printed table."""

    cells: list[Cell]
    emphasis: bool = False
    """Whether the row stands out, as a total does."""
    continues: bool = False
    """Whether it belongs to the same group as the row above."""


@dataclass(frozen=True)
class TablePart:
    """A table as it is printed, with its label, title and note."""

    kind = "grid"
    heads: list[Cell]
    """The column headings."""
    rows: list[Row]
    label: str = ""
    """The table's number in words, such as "Table 3"; empty if it has none."""
    title: Words = ()
    note: Words = ()
    keys: int = 1
    """How many leading columns say what a row is about."""
    interval_head: str = ""
    """The heading of a column of intervals, such as "95% interval"."""
    interval_note: str = ""
    """The note that says what the intervals are, where they are printed under their figures."""
    source: Table | None = None
    """The table in full, with the rows that are not shown."""


class Plot(NamedTuple):
    """A chart with its number, caption and note."""

    anchor: str
    """The id that links to the chart lead to."""
    label: str
    """The chart's number in words, such as "Figure 3"."""
    title: Words
    note: Words
    chart: Chart


@dataclass(frozen=True)
class PlotRow:
    """One chart, or up to three side by side."""

    kind = "plots"
    plots: list[Plot]


@dataclass(frozen=True)
class Facts:
    """A two-column list of names, each with its lines of text."""

    kind = "facts"
    rows: list[tuple[str, list[Words]]]
    """Each name, such as "Observation", with its lines of text."""


@dataclass(frozen=True)
class RatingKey:
    """The line that says which shape stands for which rating."""

    kind = "legend"
    text: str
    badges: list[Badge]


@dataclass(frozen=True)
class FindingEntry:
    """A finding in the register."""

    kind = "entry"
    anchor: str
    """The id that links to the finding lead to."""
    number: str
    """The finding's printed number, such as "F3"."""
    title: Words
    badge: Badge
    facts: Facts
    """Its observation, criterion, action, evidence and any answer."""
    is_main: bool
    """Whether it stands by itself, and not under an earlier finding with the same cause."""

    @property
    def is_long(self) -> bool:
        """Whether the entry may break across pages.

        Keeping it on one page could leave much of the page before it empty.
        """
        lines = [plain_text(line) for _, lines in self.facts.rows for line in lines]
        return sum(1 + len(line) // 110 for line in lines) > 24


@dataclass(frozen=True)
class BlankForm:
    """A form for people to fill in: boxes to tick, lines to write on, then a row of fields for each signer."""

    kind = "form"
    title: str
    choices: Sequence[str] = ()
    """The label of each box to tick."""
    lines: int = 0
    """The number of empty lines to write on."""
    signers: Sequence[str] = ()
    """The role of each person who is to sign."""
    fields: Sequence[str] = ()
    """The names of the blanks that each signer fills in, such as "Date"."""
    anchors: Sequence[str] = ()
    """The id of each signer's line, by which a digital signature finds its place."""


Part = Paragraph | TablePart | PlotRow | Facts | RatingKey | FindingEntry | BlankForm
"""Anything that a section can hold."""


@dataclass(frozen=True)
class DossierSection:
    """A chapter, a check or an appendix: a title, its parts, then its subsections."""

    anchor: str
    """The id that links to the section lead to."""
    title: Words
    parts: list[Part] = field(default_factory=list)
    number: str = ""
    role: Literal["front", "chapter", "idle", "opinion", "appendix", "check", "absent", "sheets", "method"] = "chapter"
    """The kind of section: `absent` is a check with no result, `idle` a chapter of those, `sheets` more evidence."""
    badge: Badge | None = None
    """The rating that stands beside a check's heading."""
    sections: "list[DossierSection]" = field(default_factory=list)
    """Its subsections."""
    most_pages: int | None = None
    """The page count that the PDF shrinks this section's type to keep to."""


class Cover(NamedTuple):
    """The cover page."""

    genre: str
    """The kind of document, printed above the title."""
    title: str
    labels: list[str]
    """The dossier's status marks, such as "Draft" and "Synthetic data", which are repeated on every page."""
    date: str
    parts: list[Part]


class Outline(NamedTuple):
    """The whole dossier, worded and numbered but not yet laid out."""

    cover: Cover
    fingerprint: str
    front: list[DossierSection]
    """What comes before the contents: the summary, and the sign-off page if there is one."""
    contents_title: str
    body: list[DossierSection]
    """What follows the contents: the numbered sections and the appendices."""
    footer: str
    """The labels, the date and the start of the fingerprint, for the foot of each page."""
