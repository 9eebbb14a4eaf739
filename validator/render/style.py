"""The measures and colours that every format shares. Lengths are in points."""

from collections.abc import Sequence
from itertools import cycle

TEXT_WIDTH = 481.0
"""The width of the text on a page: A4 less two margins of 20 mm."""
GUTTER = 19.0
"""The gap between charts or blanks that stand side by side."""
BODY_SIZE = 9.6
"""The type size of paragraphs."""
CAPTION_SIZE = 8.8
"""The type size of captions."""
TABLE_SIZE = 8.4
"""The type size in tables."""
INTERVAL_SIZE = 7.2
"""The type size of confidence intervals in tables."""
CHART_SIZE = 7.8
"""The type size in charts."""
CELL_PADDING = 4.2
WORDS_AFTER_FIGURES = 6.0
"""The indent that keeps a column of words clear of the right-aligned figures before it."""

INK = "#1c232b"
"""The colour of text."""
BRAND = "#12304f"
"""The colour of headings and the cover, unless the bank has its own."""
QUIET = "#5a6572"
"""The grey of notes and labels."""
RULE = "#d5dae0"
"""The colour of the lines between rows."""
GRID = "#e6e9ed"
"""The colour of a chart's grid lines."""
AXIS = "#9aa3ad"
"""The colour of a chart's axis and ticks, and of other firm lines."""
WASH = "#f2f5f8"
"""The pale background of caveats, emphasised rows and stripes."""

# No green, amber or red, which belong to the ratings. Neighbours differ in lightness as well as hue.
_MODEL_COLOURS = ("#17549a", "#d467a5", "#45b4de", "#5e3c23", "#8f7fe0", "#0d6670")
SAMPLE_TONES = {"train": "#aab3be", "validation": "#8f9aa8", "test": "#717e8e", "oot": "#303b48", "all": "#56616e"}
"""The grey that each sample is drawn in."""
NEUTRAL_TONES = ("#56616e", "#b3bac3", "#20262e", "#8b95a1")
"""The greys, taken in turn, for series that belong to no model and no sample."""
SHADES: tuple[str, ...] = ("#eef2f6", "#9db0c4", "#27435f")
"""A heat map's colours, from low to high."""
DIVERGING_SHADES = ("#7a5638", "#cdb59e", "#f8f8f8", "#9db0c4", "#27435f")
"""A heat map's colours where its values lie on both sides of zero, from negative to positive."""


def model_colours(names: Sequence[str], bank_colours: Sequence[str] = ()) -> dict[str, str]:
    """A colour for each model, by name. The bank's own colours are used first."""
    return dict(zip(names, cycle(dict.fromkeys([*bank_colours, *_MODEL_COLOURS]))))


def chart_width(abreast: int) -> float:
    """The width of each of so many charts that stand side by side."""
    return (TEXT_WIDTH + GUTTER) / abreast - GUTTER
