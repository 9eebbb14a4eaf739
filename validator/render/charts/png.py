"""Paints a canvas as a PNG picture."""

import io
import math
import warnings
from functools import cache

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D
from PIL import Image

from validator.render import fonts
from validator.render.charts.canvas import Canvas, Shape, TextLine
from validator.render.style import CHART_SIZE

_DPI = 288
_PIXELS_PER_POINT = _DPI / 72


def png(canvas: Canvas) -> bytes:
    """The canvas as a PNG file, on white."""
    width, height = (math.ceil(length * _PIXELS_PER_POINT) for length in (canvas.width, canvas.height))
    renderer = RendererAgg(width, height, _DPI)  # type: ignore[no-untyped-call]
    pixels = np.asarray(renderer.buffer_rgba())  # type: ignore[no-untyped-call]
    pixels.fill(255)
    for layer in canvas.layers:
        canvas.paint(_text_outline(layer) if isinstance(layer, TextLine) else layer, renderer, _PIXELS_PER_POINT)
    Image.fromarray(pixels).convert("RGB").save(saved := io.BytesIO(), "png", compress_level=1)
    return saved.getvalue()


def _text_outline(line: TextLine) -> Shape:
    """A line of text as the filled outlines of its letters."""
    letters, left = [], 0.0
    for character in line.text:
        if not character.isspace():
            glyph = _glyph_outline(character)
            letters.append(Path(np.add(glyph.vertices, (left, 0)), glyph.codes))
        left += fonts.width(character, CHART_SIZE)
    placed = Affine2D().rotate_deg(line.slant).scale(1, -1).translate(line.left, line.baseline)
    return Shape(Path.make_compound_path(*letters).transformed(placed), None, (line.colour, 1), "none", 0, ())


@cache
def _glyph_outline(character: str) -> Path:
    with warnings.catch_warnings():
        # A character that the typeface lacks is drawn as a box.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        return TextPath((0, 0), character, CHART_SIZE, FontProperties(fname=fonts.FILES[400]))
