"""A chart as shapes and lines of text, placed in points from its top left corner and ready for any format.

It has no Matplotlib Axes: their ticks and spines cost several times more to build, and to typeset, than the data does.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Literal, NamedTuple

import matplotlib
import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import ArrayLike

from validator.render import fonts
from validator.render.style import CHART_SIZE, QUIET

LINE_HEIGHT = 1.2 * CHART_SIZE
Align = Literal["left", "centre", "right"]
Dashes = tuple[float, ...]
"""A line's dash pattern: the lengths of its dashes and gaps in turn. Empty for a solid line."""
Fill = tuple[str, float] | None
"""A colour and its opacity."""
_ALIGN_SHIFTS = {"left": 0.0, "centre": 0.5, "right": 1.0}
"""For each alignment, the share of a text's width that lies left of its anchor."""
_SETTINGS_LOCK = Lock()
"""Makes threads take turns at changing Matplotlib's settings."""


class TextLine(NamedTuple):
    """One line of text on a canvas, rising by `slant` degrees."""

    left: float
    baseline: float
    text: str
    colour: str
    slant: float
    """The angle at which the text rises, in degrees."""


class Shape(NamedTuple):
    """A filled or stroked path on a canvas, cut off at `window` if it has one."""

    path: Path
    window: Bbox | None
    """The box that the shape is clipped to, if any."""
    fill: Fill
    edge: str
    """The colour of its outline, or "none"."""
    width: float
    """The width of its outline, in points."""
    dashes: Dashes
    """The dash pattern of its outline, in multiples of the width."""


class Canvas:
    """A drawing in layers, which `svg` and `png` then save."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.window: Bbox | None = None
        """While set, shapes are cut off at its edges."""
        self.layers: list[TextLine | Shape] = []
        """Later covers earlier."""

    def text(self, x: float, y: float, text: str, align: Align = "left", colour: str = QUIET, slant: float = 0) -> None:
        """Add one line, with its middle at the height `y`, rising by `slant` degrees."""
        offset = complex(-_ALIGN_SHIFTS[align] * fonts.width(text, CHART_SIZE), 0.33 * CHART_SIZE)
        start = complex(x, y) + offset * cmath.rect(1, math.radians(-slant))
        self.layers.append(TextLine(start.real, start.imag, text, colour, slant))

    def lines(self, x: float, top: float, lines: Sequence[str], align: Align = "left", colour: str = QUIET) -> None:
        """Add lines of text, one under another."""
        for position, line in enumerate(lines):
            self.text(x, top + (position + 0.5) * LINE_HEIGHT, line, align, colour)

    def stroke(self, lines: Sequence[ArrayLike], colour: str, width: float, dashes: Dashes = ()) -> None:
        """Add lines, each through its points."""
        self._shape([Path(line) for line in lines], None, colour, width, dashes)

    def fill(self, polygons: Sequence[ArrayLike], colour: str, opacity: float = 1) -> None:
        """Add filled polygons."""
        self._shape([closed_path(polygon) for polygon in polygons], (colour, opacity))

    def dots(self, centres: ArrayLike, shape: Path, radius: float, colour: str, *, hollow: bool = False) -> None:
        """Add a marker of one shape at each centre."""
        paths = [Path(np.asarray(shape.vertices) * radius + centre, shape.codes) for centre in np.asarray(centres)]
        if hollow:
            self._shape(paths, ("white", 0.7), colour, 1.2)  # one that lies under another still shows
        else:
            self._shape(paths, (colour, 1))

    def paint(self, shape: Shape, renderer: RendererBase, scale: float) -> None:
        """Draw a shape straight on one of Matplotlib's renderers: its artists would treble the time."""
        # Matplotlib's coordinates start at the bottom.
        pen, upright = renderer.new_gc(), Affine2D().scale(1, -1).translate(0, self.height).scale(scale)
        pen.set_foreground(shape.edge)
        pen.set_linewidth(shape.width)
        pen.set_snap(False)
        pen.set_joinstyle("miter" if shape.fill else "round")
        if shape.dashes:
            pen.set_dashes(0, [length * shape.width for length in shape.dashes])
        if shape.window:
            pen.set_clip_rectangle(Bbox(np.sort(upright.transform(shape.window.get_points()), axis=0)))
        renderer.draw_path(pen, shape.path, upright, to_rgba(*shape.fill) if shape.fill else None)

    def _shape(self, paths: list[Path], fill: Fill, edge: str = "none", width: float = 0, dashes: Dashes = ()) -> None:
        """Add the paths as one shape, cut off at the window only if they reach beyond it."""
        if paths:
            path = Path.make_compound_path(*paths)
            corners = np.concatenate([piece.vertices for piece in paths])
            inside = self.window is None or self.window.padded(4).count_contains(corners) == len(corners)
            self.layers.append(Shape(path, None if inside else self.window, fill, edge, width, dashes))


@contextmanager
def default_settings() -> Iterator[None]:
    """Use Matplotlib's default settings, and then restore the caller's.

    The settings belong to the whole process, so threads take turns: else one would restore the other's.
    """
    with _SETTINGS_LOCK, matplotlib.rc_context():
        matplotlib.rcdefaults()
        yield


def closed_path(polygon: ArrayLike) -> Path:
    """A polygon's corners as a closed Matplotlib path."""
    corners = np.asarray(polygon, dtype=float)
    return Path(np.vstack([corners, corners[:1]]), closed=True)


def rectangle(left: float, top: float, right: float, bottom: float) -> list[tuple[float, float]]:
    """The four corners of a rectangle."""
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
