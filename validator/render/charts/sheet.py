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
_INDENTS = {"left": 0.0, "centre": 0.5, "right": 1.0}
_SETTINGS_LOCK = Lock()


class Lettering(NamedTuple):
    left: float
    baseline: float
    text: str
    colour: str
    slant: float


class Shape(NamedTuple):
    path: Path
    window: Bbox | None
    fill: tuple[str, float] | None
    """A colour and its opacity."""
    edge: str
    width: float
    dashes: Dashes
    """In multiples of the width."""


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.window: Bbox | None = None
        """While set, shapes are cut off at its edges."""
        self.layers: list[Lettering | Shape] = []
        """Later covers earlier."""

    def text(self, x: float, y: float, text: str, align: Align = "left", colour: str = QUIET, slant: float = 0) -> None:
        """One line, with its middle at the height `y`, rising by `slant` degrees."""
        offset = complex(-_INDENTS[align] * fonts.width(text, CHART_SIZE), 0.33 * CHART_SIZE)
        start = complex(x, y) + offset * cmath.rect(1, math.radians(-slant))
        self.layers.append(Lettering(start.real, start.imag, text, colour, slant))

    def lines(self, x: float, top: float, lines: Sequence[str], align: Align = "left", colour: str = QUIET) -> None:
        for at, line in enumerate(lines):
            self.text(x, top + (at + 0.5) * LINE_HEIGHT, line, align, colour)

    def stroke(self, lines: Sequence[ArrayLike], colour: str, width: float, dashes: Dashes = ()) -> None:
        self._shape([Path(line) for line in lines], None, colour, width, dashes)

    def fill(self, polygons: Sequence[ArrayLike], colour: str, opacity: float = 1) -> None:
        self._shape([closed(polygon) for polygon in polygons], (colour, opacity))

    def dots(self, centres: ArrayLike, shape: Path, radius: float, colour: str, *, hollow: bool = False) -> None:
        paths = [Path(np.asarray(shape.vertices) * radius + centre, shape.codes) for centre in np.asarray(centres)]
        if hollow:
            self._shape(paths, ("white", 0.7), colour, 1.2)  # one that lies under another still shows
        else:
            self._shape(paths, (colour, 1))

    def _upright(self, scale: float) -> Affine2D:
        """From the sheet's points to Matplotlib's coordinates, which start at the bottom."""
        return Affine2D().scale(1, -1).translate(0, self.height).scale(scale)

    def paint(self, shape: Shape, renderer: RendererBase, scale: float) -> None:
        """Straight on one of Matplotlib's renderers: its artists would treble the time."""
        pen, upright = renderer.new_gc(), self._upright(scale)
        pen.set_foreground(shape.edge)
        pen.set_linewidth(shape.width)
        pen.set_snap(False)
        pen.set_joinstyle("miter" if shape.fill else "round")
        if shape.dashes:
            pen.set_dashes(0, [length * shape.width for length in shape.dashes])
        if shape.window:
            pen.set_clip_rectangle(Bbox(np.sort(upright.transform(shape.window.get_points()), axis=0)))
        renderer.draw_path(pen, shape.path, upright, to_rgba(*shape.fill) if shape.fill else None)

    def _shape(
        self,
        paths: list[Path],
        fill: tuple[str, float] | None,
        edge: str = "none",
        width: float = 0,
        dashes: Dashes = (),
    ) -> None:
        if paths:
            path = Path.make_compound_path(*paths)
            corners = np.concatenate([one.vertices for one in paths])
            inside = self.window is None or self.window.padded(4).count_contains(corners) == len(corners)
            self.layers.append(Shape(path, None if inside else self.window, fill, edge, width, dashes))


@contextmanager
def default_settings() -> Iterator[None]:
    """Keeps the caller's Matplotlib style out of the dossier, and leaves it as it was.

    The settings belong to the whole process, so threads take turns: else one would restore the other's.
    """
    with _SETTINGS_LOCK, matplotlib.rc_context():
        matplotlib.rcdefaults()
        yield


def closed(polygon: ArrayLike) -> Path:
    corners = np.asarray(polygon, dtype=float)
    return Path(np.vstack([corners, corners[:1]]), closed=True)


def box(left: float, top: float, right: float, bottom: float) -> list[tuple[float, float]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
