"""Draws a chart with Matplotlib, at the size that it is printed."""

from validator.render.charts.drawing import draw
from validator.render.charts.sheet import default_settings
from validator.render.charts.svg import inline_svg

__all__ = ["default_settings", "draw", "inline_svg"]
