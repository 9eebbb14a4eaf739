"""What an outline is made of. All text is already in the reader's language, and all numbering is done.

A bank's own templates read these attributes, and choose a macro by `kind`, so neither may be renamed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from validator.results import Chart, Figure, Standing, Table

SpanStyle = Literal["plain", "name", "strong", "code", "quiet", "page"]
ParagraphRole = Literal["headline", "lead", "body", "caveat", "alert", "heading", "note", "item", "pointers", "verdict"]


class Span(NamedTuple):
    """A stretch of text in one style, which may be a link."""

    text: str
    style: SpanStyle = "plain"
    """A `page` span is followed by the page of its link, and is left out where there are no pages."""
    link: str | None = None
    """The anchor of a section or a finding."""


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
    badge: Badge | None = None
    """Beside words only its shape is shown; alone, its word as well."""
    colour: str | None = None
    """The colour of the model that the cell names."""
    figure: Figure | None = None
    details: tuple[str, ...] = ()
    """Quieter paragraphs below the words."""


class Row(NamedTuple):
    """One row of a printed table."""

    cells: list[Cell]
    emphasis: bool = False
    continues: bool = False
    """It belongs to the same group as the row above."""


@dataclass(frozen=True)
class TablePart:
    """A table as it is printed, with its label, title and note."""

    kind = "grid"
    heads: list[Cell]
    rows: list[Row]
    label: str = ""
    title: Words = ()
    note: Words = ()
    keys: int = 1
    """How many leading columns say what a row is about."""
    interval_head: str = ""
    interval_note: str = ""
    """Whichever of the two suits the layout says what the intervals are."""
    source: Table | None = None
    """The table in full, with the rows that are not shown."""


class Plot(NamedTuple):
    """A chart with its number, caption and note."""

    anchor: str
    label: str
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
    number: str
    title: Words
    badge: Badge
    facts: Facts
    is_main: bool
    """Else it has the same cause as the last main finding, and stands under it."""

    @property
    def is_long(self) -> bool:
        """Whether the entry may break across pages.

        Keeping it on one page could leave much of the page before it empty.
        """
        lines = [plain_text(line) for _, lines in self.facts.rows for line in lines]
        return sum(1 + len(line) // 110 for line in lines) > 24


@dataclass(frozen=True)
class BlankForm:
    """Left blank for people to fill in: boxes to tick, lines to write on, then a row of fields for each signer."""

    kind = "form"
    title: str
    choices: Sequence[str] = ()
    lines: int = 0
    signers: Sequence[str] = ()
    fields: Sequence[str] = ()
    anchors: Sequence[str] = ()
    """Of each signer's line, by which a digital signature finds its place."""


Part = Paragraph | TablePart | PlotRow | Facts | RatingKey | FindingEntry | BlankForm
"""Anything that a section can hold."""


@dataclass(frozen=True)
class DossierSection:
    """A chapter, a check or an appendix: a title, its parts, then its subsections."""

    anchor: str
    title: Words
    parts: list[Part] = field(default_factory=list)
    number: str = ""
    role: Literal["front", "chapter", "idle", "opinion", "appendix", "check", "absent", "sheets", "method"] = "chapter"
    """An `absent` check did not run, and an `idle` chapter holds no other kind."""
    badge: Badge | None = None
    sections: "list[DossierSection]" = field(default_factory=list)
    most_pages: int | None = None
    """The page count that the PDF shrinks this section's type to keep to."""


class Cover(NamedTuple):
    """The cover page."""

    genre: str
    """The kind of document, printed above the title."""
    title: str
    labels: list[str]
    """Such as "Draft", repeated on every page."""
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
    footer: str
    """The labels, the date and the start of the fingerprint, for the foot of each page."""
