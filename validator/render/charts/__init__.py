"""Draws a chart with Matplotlib, at the size that it is printed."""

from validator.render.charts.canvas import default_settings
from validator.render.charts.drawing import draw
from validator.render.charts.png import png
from validator.render.charts.svg import inline_svg
from validator.render.charts.wording import description

__all__ = ["default_settings", "description", "draw", "inline_svg", "png"]
