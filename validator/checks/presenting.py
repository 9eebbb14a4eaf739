"""Small pieces of presentation that many checks share."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np

from validator.performance.periods import immaturity
from validator.results import Axis, Figure, Measure, Message, Series, Text, Unit, Value, caveat, say
from validator.stats.arrays import Floats
from validator.stats.estimate import Estimate, percentile_estimate
from validator.study import Study

APPROVAL_AXIS = Axis(label=say("Approval rate"), unit=Unit.PERCENT, span=(0, 1))
DEFAULT_RATE_AXIS = Axis(label=say("Default rate"), unit=Unit.PERCENT, span=(0, None))
ZERO_LINE = Series(style="guide", y=[0])


def sentences(*parts: Message | None) -> Message:
    first, *rest = filter(None, parts)
    return say("{first} {second}", first=first, second=sentences(*rest)) if rest else first


def worst_first(measures: Iterable[Figure]) -> tuple[bool, bool, float]:
    """A sort key for a row of rated figures: red, amber, then by falling size."""
    figures = list(measures)
    ratings = {one.rating for one in figures}
    return "red" not in ratings, "amber" not in ratings, -max((abs(one.value or 0) for one in figures), default=0)


def with_rating_of(shown: Figure, rated: Measure) -> Figure:
    """One figure with the rating of another, which judges it."""
    return Figure(value=shown.value, low=shown.low, high=shown.high, unit=shown.unit, rating=rated.rating)


def flagged_items(measures: Iterable[Measure]) -> list[str]:
    return list(dict.fromkeys(one.item for one in measures if one.flagged and one.item))


def interval_series(
    study: Study,
    style: Literal["line", "points", "bars"],
    x: Floats | Sequence[float],
    estimates: Iterable[Estimate],
    *,
    label: Value | None = None,
    model: str | None = None,
    sample: str | None = None,
    horizontal: bool = False,
) -> Series:
    """A series of estimates with their intervals. `horizontal` lays them along the x axis instead."""
    figures = [study.figure(one, Unit.NUMBER) for one in estimates]
    values, places = [one.value for one in figures], [float(place) for place in x]
    return Series(
        style=style,
        x=values if horizontal else places,
        y=places if horizontal else values,
        low=[one.low for one in figures],
        high=[one.high for one in figures],
        label=label or model,
        model=model,
        sample=sample,
    )


def money_with_interval(study: Study, draws: Floats, *, signed: bool = False) -> Figure:
    return study.figure(percentile_estimate(draws), Unit.MONEY, signed=signed)


def thinned_curve(x: Floats, y: Floats, points: int = 120) -> tuple[Floats, Floats]:
    """A rising curve, at about `points` of its own corners, evenly spaced along it."""
    keep = np.unique(np.searchsorted(x + y, np.linspace(0, (x + y)[-1], points)).clip(max=len(x) - 1))
    return x[keep], y[keep]


def profit_caveat(study: Study) -> Iterator[Text]:
    if doubt := immaturity(study):
        yield caveat(sentences(doubt, say("Profit is then overstated, most of all for the looser rules.")))


def value_of(figure: Figure) -> float:
    return math.nan if figure.value is None else figure.value


def clears_zero(figure: Figure) -> bool:
    return figure.low is not None and figure.high is not None and (figure.low > 0 or figure.high < 0)
