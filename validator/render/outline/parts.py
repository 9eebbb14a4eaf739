"""What an outline is made of. All text is already in the reader's language, and all numbering is done."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from validator.results import Chart, Figure, Standing, Table


class Span(NamedTuple):
    text: str
    style: Literal["plain", "name", "strong", "code", "quiet", "page"] = "plain"
    """A `page` span is followed by the page of its link, and is left out where there are no pages."""
    link: str | None = None
    """The anchor of a section or a finding."""


Words = tuple[Span, ...]


def plain(words: Words) -> str:
    return "".join(span.text for span in words if span.style != "page")


class Badge(NamedTuple):
    """A rating as a colour, a shape and a word."""

    standing: Standing
    shape: str
    word: str


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    words: Words
    role: Literal["headline", "lead", "body", "caveat", "alert", "heading", "note", "item", "pointers", "verdict"] = (
        "body"
    )


@dataclass(frozen=True)
class Cell:
    words: Words = ()
    interval: str = ""
    badge: Badge | None = None
    """Beside words only its shape is shown; alone, its word as well."""
    colour: str | None = None
    """The colour of the model that the cell names."""
    figure: Figure | None = None
    details: tuple[str, ...] = ()
    """Quieter paragraphs below the words."""


@dataclass(frozen=True)
class Row:
    cells: list[Cell]
    emphasis: bool = False
    continues: bool = False
    """It belongs to the same group as the row above."""


@dataclass(frozen=True)
class Grid:
    kind: ClassVar = "grid"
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


@dataclass(frozen=True)
class Plot:
    anchor: str
    label: str
    title: Words
    note: Words
    chart: Chart


@dataclass(frozen=True)
class Plots:
    """One chart, or up to three side by side."""

    kind: ClassVar = "plots"
    plots: list[Plot]


@dataclass(frozen=True)
class Facts:
    kind: ClassVar = "facts"
    rows: list[tuple[str, list[Words]]]


@dataclass(frozen=True)
class Legend:
    kind: ClassVar = "legend"
    text: str
    badges: list[Badge]


@dataclass(frozen=True)
class Entry:
    """A finding in the register."""

    kind: ClassVar = "entry"
    anchor: str
    number: str
    title: Words
    badge: Badge
    facts: Facts
    is_main: bool
    """Else it has the same cause as the last main finding, and stands under it."""

    @property
    def is_long(self) -> bool:
        """Keeping it on one page could leave much of the page before it empty."""
        lines = [plain(line) for _, lines in self.facts.rows for line in lines]
        return sum(1 + len(line) // 110 for line in lines) > 24


@dataclass(frozen=True)
class Form:
    """Left blank for people to fill in: boxes to tick, lines to write on, then a row of fields for each signer."""

    kind: ClassVar = "form"
    title: str
    choices: list[str] = field(default_factory=list)
    lines: int = 0
    signers: list[str] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    """Of each signer's line, by which a digital signature finds its place."""


Part = Paragraph | Grid | Plots | Facts | Legend | Entry | Form


@dataclass(frozen=True)
class Section:
    anchor: str
    title: Words
    parts: list[Part] = field(default_factory=list)
    number: str = ""
    role: Literal["front", "chapter", "idle", "opinion", "appendix", "check", "absent", "sheets", "method"] = "chapter"
    """An `absent` check did not run, and an `idle` chapter holds no other kind."""
    badge: Badge | None = None
    sections: "list[Section]" = field(default_factory=list)
    most_pages: int | None = None


@dataclass(frozen=True)
class Cover:
    genre: str
    title: str
    labels: list[str]
    """Such as "Draft", repeated on every page."""
    date: str
    parts: list[Part]


@dataclass(frozen=True)
class Outline:
    cover: Cover
    fingerprint: str
    front: list[Section]
    """What comes before the contents: the summary, and the sign-off page if there is one."""
    contents_title: str
    body: list[Section]
