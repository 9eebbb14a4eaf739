"""The document's named styles and numbering, after the PDF's style sheet. Lengths are in points."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from validator.render.style import AXIS, CELL_PADDING, INK, QUIET, RULE, TEXT_WIDTH, WASH
from validator.render.word.markup import Element, border, cell_margins, flag, hex_digits, prop, shading, twips, w

FAMILY = "Source Sans Pro"
"""The name of the document's typeface."""
_NUMBER_WIDTH = 31.0
"""The room for the number before a heading or a finding."""
UNNUMBERED, CHAPTERS, APPENDICES, _BULLETS = range(4)
"""The ids of Word's automatic numberings: none, that of chapters, that of appendices, and bullets."""
_FACT_NAME_WIDTH = 68.0
"""The room for a label such as "Observation" in a finding's entry."""
_RED = "#b3261e"
_STOCK_NAMES = {"Normal", "Title", "Subtitle", "Date", "Caption", "Header", "Footer", "Strong", "Hyperlink"}
"""The styles that Word itself defines."""
_STOCK_NAMES |= {"Heading 1", "Heading 2", "Heading 3", "TOC 1", "TOC 2", "TOC Heading", "List Bullet", "Body Text"}


@dataclass(frozen=True)
class _Look:
    """The type, spacing and rules of a named style. Whatever is not set comes from `base`."""

    size: float = 0
    """The type size."""
    colour: str = ""
    bold: bool | None = None
    capitals: bool = False
    fill: str = ""
    """The background colour."""
    base: str = "Normal"
    """The name of the style that it inherits from."""
    space: tuple[float, float] | None = None
    """The space before and after a paragraph."""
    leading: float = 0
    """The height of each line, if it is fixed."""
    indent: tuple[float, float] | None = None
    """The indent from the left, and how far the first line hangs out of that."""
    align: str = ""
    keep: bool = False
    """Whether a paragraph stays on the same page as the next."""
    level: int | None = None
    """The depth of a heading in the navigation pane."""
    numbering: int | None = None
    """The id of the automatic numbering that counts its paragraphs."""
    rule: tuple[str, str, float, int] | None = None
    """The side, colour, width and distance of a border."""
    tabs: tuple[tuple[str, float], ...] = ()
    """The alignment and position of each tab stop."""


def style_sheet(language: str, brand: str) -> Iterator[Element]:
    """The document's defaults, then every named style. `brand` is the colour of headings."""
    faces = w("rFonts", ascii=FAMILY, hAnsi=FAMILY, cs=FAMILY)
    yield w("docDefaults", w("rPrDefault", w("rPr", faces, prop("sz", 19), prop("lang", language))))
    for name, look in _paragraph_styles(brand).items():
        follower = prop("next", "BodyText") if look.keep else None
        links = () if name == "Normal" else (prop("basedOn", _style_id(look.base)), follower)
        properties = (_paragraph_properties(look), _run_properties(look))
        yield _style("paragraph", name, *links, w("qFormat"), *properties)
    for name, look in _character_styles().items():
        yield _style("character", name, w("qFormat"), _run_properties(look))
    yield from _table_styles()


def numbering() -> Iterator[Element]:
    """The definitions by which Word numbers chapters, appendices and bullets."""

    def level(depth: int, form: str, text: str, linked: str = "", indent: float = _NUMBER_WIDTH) -> Element:
        return w(
            "lvl",
            prop("start", 1),
            prop("numFmt", form),
            prop("pStyle", linked) if linked else None,
            prop("lvlText", text),
            w("pPr", w("ind", left=twips(indent), hanging=twips(indent))),
            _run_properties(_Look(colour=QUIET, bold=False)),
            ilvl=depth,
        )

    lists = {
        CHAPTERS: [level(0, "decimal", "%1", "Heading1"), level(1, "decimal", "%1.%2", "Heading2")],
        APPENDICES: [level(0, "upperLetter", "%1"), level(1, "decimal", "%1.%2")],
        _BULLETS: [level(0, "bullet", "•", "ListBullet", indent=11)],
    }
    for key, levels in lists.items():
        yield w("abstractNum", prop("multiLevelType", "multilevel"), *levels, abstractNumId=key)
    yield from (w("num", prop("abstractNumId", key), numId=key) for key in lists)


def list_level(key: int, level: int) -> Element:
    """The property that puts a paragraph at a level of one of the automatic numberings."""
    return w("numPr", prop("ilvl", level), prop("numId", key))


def _paragraph_styles(brand: str) -> dict[str, _Look]:
    hanging = (_NUMBER_WIDTH, _NUMBER_WIDTH)
    right = (("right", TEXT_WIDTH),)
    titled = (("left", _NUMBER_WIDTH), *right)
    underlined, ruled = ("bottom", brand, 1, 3), ("top", RULE, 0.5, 2)
    heading = partial(_Look, colour=brand, bold=True, keep=True)
    return {
        "Normal": _Look(colour=INK),
        "Body Text": _Look(space=(0, 5.5)),
        "Bank": _Look(12.5, "#ffffff", True, space=(0, 36)),
        "Title": _Look(30, "#ffffff", True, space=(12, 16)),
        "Subtitle": _Look(11, "#ffffff", capitals=True),
        "Date": _Look(11.5, "#ffffff"),
        "Heading 1": heading(17, space=(24, 9), level=0, numbering=CHAPTERS, rule=underlined),
        "Heading 2": heading(12, space=(16, 5), level=1, numbering=CHAPTERS, tabs=right),
        "Heading 3": heading(10.5, space=(11, 4), level=2),
        "Method Heading": heading(10, space=(10, 3), level=1, indent=hanging),
        "Finding": heading(10, space=(8, 2), level=2, indent=hanging, tabs=titled, rule=ruled),
        "Linked Finding": _Look(9, base="Finding", space=(4, 2), rule=("top", "#ffffff", 0.5, 0)),
        "TOC Heading": heading(17, space=(0, 9), rule=underlined),
        "TOC 1": _Look(9, brand, True, space=(3, 0), tabs=titled, rule=ruled),
        "TOC 2": _Look(9, leading=11.5, tabs=(("left", _NUMBER_WIDTH), ("left", TEXT_WIDTH - 110), *right)),
        "Headline": _Look(13.5, brand, space=(0, 8)),
        "Verdict": heading(20),
        "Lead": _Look(10, base="Body Text"),
        "Caveat": _Look(9, fill=WASH, space=(5, 7), indent=(9, 0), rule=("left", AXIS, 2.25, 6)),
        "Alert": _Look(fill="#fbeceb", base="Caveat", rule=("left", _RED, 2.25, 6)),
        "Note": _Look(8, QUIET, space=(3, 8)),
        "List Bullet": _Look(space=(0, 2), numbering=_BULLETS),
        "Summary Text": _Look(9, space=(0, 4)),
        "Method": _Look(8.5, space=(0, 2)),
        "Reason": _Look(9, QUIET, space=(0, 2), indent=(_NUMBER_WIDTH, 0)),
        "Caption": _Look(9, bold=True, space=(9, 3), keep=True),
        "Logo": _Look(space=(0, 10)),
        "Chart": _Look(),
        "Fact": _Look(9, space=(0, 2.5), indent=(_NUMBER_WIDTH + _FACT_NAME_WIDTH, _FACT_NAME_WIDTH)),
        "Table Text": _Look(8, leading=10.5),
        "Table Figure": _Look(base="Table Text", align="right"),
        "Table Head": heading(base="Table Text"),
        "Table Detail": _Look(7.5, QUIET, base="Table Text", leading=9.5),
        "Table Interval": _Look(7, QUIET, base="Table Text"),
        "After Table": _Look(4, leading=7),
        "Choices": _Look(space=(4, 4), keep=True),
        "Answer": _Look(space=(10, 0)),
        "Header": _Look(7.5, QUIET, tabs=right),
        "Footer": _Look(base="Header"),
    }


def _character_styles() -> dict[str, _Look]:
    ratings = {"Green": "#1d7a46", "Amber": "#b87400", "Red": _RED, "None": QUIET}
    return {
        "Strong": _Look(bold=True),
        "Hyperlink": _Look(colour="#17549a"),
        "Name": _Look(colour="#33506e", bold=True),
        "Quiet": _Look(colour=QUIET),
        "Code": _Look(fill=WASH),
        **{f"Rating {name}": _Look(colour=colour) for name, colour in ratings.items()},
    }


def _table_styles() -> Iterator[Element]:
    rules = w("tblBorders", border("bottom", AXIS), border("insideH", RULE))
    head = w("tblStylePr", w("tcPr", shading("#e9eef4"), prop("vAlign", "bottom")), type="firstRow")
    padding = cell_margins("tblCellMar", CELL_PADDING, 1.75)
    yield _style("table", "Dossier Table", w("tblPr", rules, padding), head)
    yield _style("table", "Layout Table", w("tblPr", cell_margins("tblCellMar", 0, 0)))


def _style_id(name: str) -> str:
    return name.replace(" ", "")


def _style(kind: str, name: str, *content: Element | None) -> Element:
    """The definition of one named style."""
    # Word keeps these of its own styles under lower-case names.
    stored = name.lower() if name[-1].isdigit() or name in ("Caption", "Header", "Footer") else name
    flags = {"default": int(name == "Normal"), "customStyle": int(name not in _STOCK_NAMES)}
    return w("style", prop("name", stored), *content, type=kind, **flags, styleId=_style_id(name))


def _paragraph_properties(look: _Look) -> Element:
    spacing: dict[str, object] = dict(zip(("before", "after"), map(twips, look.space or ()), strict=False))
    if look.leading:
        spacing |= {"line": twips(look.leading), "lineRule": "exact"}
    return w(
        "pPr",
        flag("keepNext", look.keep),
        flag("keepLines", look.keep or look.fill),
        w("widowControl"),
        list_level(look.numbering, look.level or 0) if look.numbering else None,
        w("pBdr", border(*look.rule)) if look.rule else None,
        shading(look.fill) if look.fill else None,
        w("tabs", *(w("tab", val=kind, pos=twips(place)) for kind, place in look.tabs)) if look.tabs else None,
        w("spacing", **spacing) if spacing else None,
        w("ind", left=twips(look.indent[0]), hanging=twips(look.indent[1])) if look.indent else None,
        prop("jc", look.align) if look.align else None,
        None if look.level is None else prop("outlineLvl", look.level),
    )


def _run_properties(look: _Look) -> Element:
    """A style's type size, weight and colour, as Word's properties for text."""
    return w(
        "rPr",
        None if look.bold is None else prop("b", int(look.bold)),
        flag("caps", look.capitals),
        prop("color", hex_digits(look.colour)) if look.colour else None,
        prop("spacing", twips(1.5)) if look.capitals else None,
        prop("sz", round(look.size * 2)) if look.size else None,
        shading(look.fill) if look.fill and not look.rule else None,
    )
