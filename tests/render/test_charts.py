import io
import re
from itertools import pairwise
from typing import get_args
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageColor

from tests.render import sample
from validator.language import Language
from validator.render import charts, fonts, style
from validator.results import Axis, Chart, Series, Unit, say

COLOURS = style.model_colours(sample.SIX)
BLUE = COLOURS[sample.SIX[0]]


def drawn(chart, width=style.TEXT_WIDTH):
    with charts.default_settings():
        return ElementTree.fromstring(
            charts.inline_svg(charts.draw([chart], width, Language(), COLOURS)[0], "id", "A chart")
        )


def chart_of(*series, x=None, y=None):
    return Chart(title=say("A chart"), x=x or Axis(), y=y or Axis(), series=list(series))


def outlines(svg, paint, colour=BLUE):
    """The corners of each piece that is drawn in a colour."""
    pieces = "".join(path.get("d") for path in svg.findall(f"{{*}}path[@{paint}='{colour}']")).split("M")[1:]
    return [[(float(x), float(y)) for x, y in re.findall(r"(-?[\d.]+) (-?[\d.]+)", piece)] for piece in pieces]


def level_texts(svg):
    for text in svg.findall("{*}text"):
        if not text.get("transform"):
            left = float(text.get("x"))
            yield float(text.get("y")), left, left + fonts.width(text.text, style.CHART_SIZE), text.text


@pytest.mark.parametrize("width", [style.TEXT_WIDTH, 231])
@pytest.mark.parametrize("chart", [sample.profit_chart(sample.SIX), *sample.other_charts(sample.SIX)])
def test_no_label_is_cut_off_or_runs_into_its_neighbour(chart, width):
    svg = drawn(chart, width)
    height = float(svg.get("viewBox").split()[3])
    texts = sorted(level_texts(svg))
    assert all(left >= -0.1 and right <= width + 0.1 and 5 < y < height for y, left, right, _ in texts)
    assert all(one[0] != other[0] or one[2] < other[1] for one, other in pairwise(texts))


def test_a_point_stands_at_the_height_of_its_tick():
    line = Series(style="line", model=sample.SIX[0], x=[0, 1], y=[0.2, 0.6])
    svg = drawn(chart_of(line, y=Axis(unit=Unit.PERCENT, span=(0, 1))))
    ticks = {text: y - 0.33 * style.CHART_SIZE for y, _, _, text in level_texts(svg)}
    ((start, end),) = outlines(svg, "stroke")
    assert [start[1], end[1]] == pytest.approx([ticks["20%"], ticks["60%"]], abs=0.05)


def test_a_null_is_a_gap_and_a_lone_value_is_still_seen():
    svg = drawn(chart_of(Series(style="line", model=sample.SIX[0], x=range(7), y=[1, 2, None, 3, None, 1, 2])))
    assert (len(outlines(svg, "stroke")), len(outlines(svg, "fill"))) == (2, 1)


def test_bars_start_at_zero_and_categories_run_from_the_top_down():
    bars = Series(style="bars", model=sample.SIX[0], x=[100, 50], y=[0, 1])
    first, second = outlines(drawn(chart_of(bars, y=Axis(categories=["a", "b"]))), "fill")
    lengths = [max(x for x, _ in bar) - min(x for x, _ in bar) for bar in (first, second)]
    assert lengths[0] == pytest.approx(2 * lengths[1], abs=0.05)
    assert first[0][1] < second[0][1]


@pytest.mark.parametrize("y", [[], [None, None], [0, 0], [5, 5]])
@pytest.mark.parametrize("kind", ["line", "points", "bars", "marker", "guide", "cells"])
def test_empty_or_constant_data_still_gives_axes(kind, y):
    svg = drawn(chart_of(Series(style=kind, x=range(len(y)), y=y, shade=y)))
    assert len(list(level_texts(svg))) >= 4
    assert "nan" not in ElementTree.tostring(svg, encoding="unicode")


def test_the_callers_matplotlib_settings_are_neither_used_nor_changed():
    chart = sample.profit_chart(sample.SIX)
    expected = ElementTree.tostring(drawn(chart))
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight", "svg.fonttype": "path"}):
        assert ElementTree.tostring(drawn(chart)) == expected
        assert (matplotlib.rcParams["text.usetex"], matplotlib.rcParams["svg.fonttype"]) == (True, "path")


def words(svg):
    return [text.text for text in svg.findall("{*}text")]


def heat_map(columns, rows, shade):
    return chart_of(
        Series(style="cells", x=[0], y=[1], shade=[2.3]), x=Axis(categories=columns), y=Axis(categories=rows)
    ).model_copy(update={"shade": shade})


def test_a_colour_scale_has_a_label_and_says_when_values_lie_beyond_it():
    assert {"PSI", "≥\xa00.5"} <= set(words(drawn(heat_map(["a"], ["a", "b"], Axis(label="PSI", span=(0, 0.5))))))
    assert "Value" in words(drawn(heat_map(["a"], ["a", "b"], None)))


@pytest.mark.parametrize("column", ["first", "other"])
def test_an_empty_first_row_goes_only_if_a_column_keeps_its_name(column):
    assert words(drawn(heat_map([column], ["first", "second"], None))).count("first") == 1


@pytest.mark.parametrize("width", [231, 147])
def test_long_russian_labels_are_wrapped_and_not_cut(width):
    row, label = "Одобрены только новой моделью", "Доля одобрения по действующему правилу основной модели"
    bars = Series(style="bars", label=label, x=[-1.5e6, 2.5e6], y=[0, 1])
    svg = drawn(
        chart_of(bars, x=Axis(label="Изменение прибыли на вневременной выборке"), y=Axis(categories=[row, "b"])), width
    )
    texts = sorted(level_texts(svg))
    assert row in " ".join(words(svg))
    assert label in " ".join(words(svg))
    assert all(left >= -0.1 and right <= width + 0.1 and "…" not in text for _, left, right, text in texts)
    assert all(one[0] != other[0] or one[2] < other[1] for one, other in pairwise(texts))


def test_the_picture_has_its_bars_where_the_svg_has_them():
    chart = chart_of(
        Series(style="bars", model=sample.SIX[0], x=[0], y=[3]), x=Axis(categories=["a"]), y=Axis(span=(0, 5))
    )
    (corners,) = outlines(drawn(chart), "fill")
    picture = Image.open(io.BytesIO(charts.png(charts.draw([chart], style.TEXT_WIDTH, Language(), COLOURS)[0])))
    down, across = np.nonzero((np.asarray(picture) == ImageColor.getrgb(BLUE)).all(axis=2))
    extent = np.array([across.min(), down.min(), across.max(), down.max()]) * style.TEXT_WIDTH / picture.width
    assert extent == pytest.approx([*np.min(corners, axis=0), *np.max(corners, axis=0)], abs=0.6)


def test_a_bar_with_a_start_floats():
    bars = Series(style="bars", model=sample.SIX[0], start=[10, 14], x=[14, 12], y=[0, 1])
    first, second = (
        [x for x, _ in bar] for bar in outlines(drawn(chart_of(bars, y=Axis(categories=["a", "b"]))), "fill")
    )
    assert (min(second), max(second)) == pytest.approx(((min(first) + max(first)) / 2, max(first)), abs=0.05)


@pytest.mark.parametrize("kind", get_args(Series.model_fields["style"].annotation))
def test_every_style_of_series_draws_something(kind):
    bare = Series(style=kind)
    full = Series(style=kind, x=[0, 1], y=[0, 1], shade=[0, 1])
    axes = {"x": Axis(span=(0, 1)), "y": Axis(span=(0, 1))}
    assert len(drawn(chart_of(full, **axes)).findall("{*}path")) > len(drawn(chart_of(bare, **axes)).findall("{*}path"))
