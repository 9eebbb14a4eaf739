"""A Matplotlib figure to draw on in points, from its top left corner.

It has no Axes: their ticks and spines cost several times more to build, and to typeset, than the data does.
"""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike

from validator.render import fonts
from validator.render.style import CHART_SIZE, QUIET

LINE_HEIGHT = 1.2 * CHART_SIZE
Align = Literal["left", "centre", "right"]
Dashes = tuple[float, ...]
_INDENTS = {"left": 0.0, "centre": 0.5, "right": 1.0}


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.window: Bbox | None = None
        """While set, shapes are cut off at its edges."""
        self._figure = Figure(figsize=(width / 72, height / 72), dpi=72, frameon=False)
        self._points = Affine2D().scale(1 / 72, -1 / 72).translate(0, height / 72) + self._figure.dpi_scale_trans
        self._font = FontProperties(fname=fonts.FILES[400], size=CHART_SIZE)

    def text(self, x: float, y: float, text: str, align: Align = "left", colour: str = QUIET, slant: float = 0) -> None:
        """One line, with its middle at the height `y`, rising by `slant` degrees."""
        offset = (-_INDENTS[align] * fonts.width(text, CHART_SIZE), 0.33 * CHART_SIZE)
        left, baseline = Affine2D().rotate_deg(-slant).translate(x, y).transform(offset)
        look = {"color": colour, "fontproperties": self._font, "rotation": slant, "rotation_mode": "anchor"}
        self._add(Text(left, baseline, text, parse_math=False, **look))  # type: ignore[arg-type]

    def stroke(self, lines: Sequence[ArrayLike], colour: str, width: float, dashes: Dashes = ()) -> None:
        pattern = (0, dashes) if dashes else "solid"
        self._shape([Path(line) for line in lines], fill=False, ec=colour, lw=width, ls=pattern, joinstyle="round")

    def fill(self, polygons: Sequence[ArrayLike], colour: str, opacity: float = 1) -> None:
        self._shape([closed(polygon) for polygon in polygons], fc=(colour, opacity), ec="none", lw=0)

    def dots(self, centres: ArrayLike, shape: Path, radius: float, colour: str, *, hollow: bool = False) -> None:
        paths = [Path(np.asarray(shape.vertices) * radius + centre, shape.codes) for centre in np.asarray(centres)]
        self._shape(paths, fc="white" if hollow else colour, ec=colour if hollow else "none", lw=1.2 if hollow else 0)

    def save(self, file_format: str, salt: str) -> bytes:
        """`salt` makes the ids in an SVG the same on every run, and different from those of other charts."""
        settings = {"svg.fonttype": "none", "svg.hashsalt": salt}
        with matplotlib.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
            # Text stays text, so whatever shows it finds a missing character in another typeface.
            warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
            self._figure.savefig(saved := io.BytesIO(), format=file_format)
        return saved.getvalue()

    def _shape(self, paths: list[Path], **look: object) -> None:
        if not paths:
            return
        patch = PathPatch(Path.make_compound_path(*paths), **look)
        self._add(patch)
        if self.window and not all(self.window.padded(4).count_contains(p.vertices) == len(p) for p in paths):
            patch.set_clip_box(TransformedBbox(self.window, self._points))

    def _add(self, artist: Artist) -> None:
        artist.set_transform(self._points)
        artist.set_zorder(0)  # later covers earlier
        self._figure.add_artist(artist)


@contextmanager
def default_settings() -> Iterator[None]:
    """Keeps the caller's Matplotlib style out of the dossier, and leaves it as it was."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        yield


def closed(polygon: ArrayLike) -> Path:
    corners = np.asarray(polygon, dtype=float)
    return Path(np.vstack([corners, corners[:1]]), closed=True)


def box(left: float, top: float, right: float, bottom: float) -> list[tuple[float, float]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
