"""How each series looks: a model's colour, a sample's tone, and a difference wherever two would look alike."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.colors import to_hex, to_rgb
from matplotlib.path import Path

from validator.render.charts.canvas import Dashes, closed_path, rectangle
from validator.render.style import INK, NEUTRAL_TONES, QUIET, SAMPLE_TONES
from validator.results import Series

_MARKER_SHAPES = (
    Path.unit_circle(),
    closed_path([(0, -1.25), (1.25, 0), (0, 1.25), (-1.25, 0)]),
    closed_path(rectangle(-0.88, -0.88, 0.88, 0.88)),
    closed_path([(0, -1.2), (1.15, 0.85), (-1.15, 0.85)]),
)
"""The shapes that tell sets of points apart: a circle, a diamond, a square and a triangle."""
_DASHES: dict[str, tuple[Dashes, ...]] = {
    "line": ((), (1, 1.2), (5, 1.2, 1, 1.2), (7, 2)),
    "dashed": ((3, 1.8), (1, 1.8), (6, 1.8, 1, 1.8)),
    "guide": ((4, 3), (1.2, 2.4), (9, 3, 1.5, 3), ()),
}
"""For each style of line, the dash patterns that series of one colour take in turn."""
_TINTS = (0.0, 0.5, 0.25, 0.7)
"""The shares of white mixed into a model's colour for its successive sets of bars or points."""


class SeriesLook(NamedTuple):
    """The colour, dashes and marker shape of one series."""

    colour: str
    dashes: Dashes
    shape: Path
    """The shape of its markers."""


StyledSeries = tuple[Series, SeriesLook]


def with_looks(all_series: Sequence[Series], colours: Mapping[str, str]) -> list[StyledSeries]:
    """Each series with its look, given each model's colour."""
    seen: Counter[tuple[str, str]] = Counter()
    looks = []
    for series in all_series:
        owner = series.model or series.sample or ""
        # An unlabelled guide needs no look of its own: nothing in the legend has to be matched to it.
        counted = series.label is not None or series.style != "guide"
        turn = seen[owner, series.style] if counted else -1
        seen[owner, series.style] += counted
        rank = list(colours).index(owner) if owner in colours else 0
        dashes = _DASHES.get(series.style, ((),))
        if owner in colours:
            colour = _tint(colours[owner], _TINTS[turn % len(_TINTS)] if series.style in ("bars", "points") else 0)
        elif series.style in ("guide", "marker"):
            colour = QUIET if series.style == "guide" else INK
        else:
            colour = SAMPLE_TONES.get(owner, NEUTRAL_TONES[turn % len(NEUTRAL_TONES)])
        if series.style == "faint":
            colour = _tint(colour, 0.7)
        shape = _MARKER_SHAPES[(turn + (rank if series.style == "points" else 0)) % len(_MARKER_SHAPES)]
        looks.append((series, SeriesLook(colour, dashes[max(turn, 0) % len(dashes)], shape)))
    return looks


def is_dark(colour: str) -> bool:
    """Whether white shows better on a colour than ink does."""
    return sum(to_rgb(colour)) < 1.55


def _tint(colour: str, share: float) -> str:
    """The colour mixed with a share of white."""
    red, green, blue = (part + (1 - part) * share for part in to_rgb(colour))
    return to_hex((red, green, blue))
