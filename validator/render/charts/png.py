"""Paints a sheet as a PNG picture."""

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
from validator.render.charts.sheet import Lettering, Shape, Sheet
from validator.render.style import CHART_SIZE

_DPI = 288
_SCALE = _DPI / 72


def png(sheet: Sheet) -> bytes:
    renderer = RendererAgg(math.ceil(sheet.width * _SCALE), math.ceil(sheet.height * _SCALE), _DPI)  # type: ignore[no-untyped-call]
    np.asarray(renderer.buffer_rgba()).fill(255)  # type: ignore[no-untyped-call]
    for layer in sheet.layers:
        sheet.paint(_outlined(layer) if isinstance(layer, Lettering) else layer, renderer, _SCALE)
    picture = Image.fromarray(np.asarray(renderer.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
    picture.save(saved := io.BytesIO(), "png", compress_level=1)
    return saved.getvalue()


def _outlined(line: Lettering) -> Shape:
    letters, left = [], 0.0
    for character in line.text:
        if not character.isspace():
            glyph = _glyph(character)
            letters.append(Path(np.add(glyph.vertices, (left, 0)), glyph.codes))
        left += fonts.width(character, CHART_SIZE)
    placed = Affine2D().rotate_deg(line.slant).scale(1, -1).translate(line.left, line.baseline)
    return Shape(Path.make_compound_path(*letters).transformed(placed), None, (line.colour, 1), "none", 0, ())


@cache
def _glyph(character: str) -> Path:
    with warnings.catch_warnings():
        # A character that the typeface lacks is drawn as a box.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        return TextPath((0, 0), character, CHART_SIZE, FontProperties(fname=fonts.FILES[400]))
