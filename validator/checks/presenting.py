"""Small pieces of presentation that many checks share."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from validator.performance.open_loans import open_loans_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import (
    Axis,
    Figure,
    Item,
    Measure,
    Message,
    Series,
    Text,
    Unit,
    Value,
    caveat,
    count,
    percent,
    say,
)
from validator.stats.arrays import Flags, Floats
from validator.stats.draws import Draws
from validator.stats.estimate import Estimate
from validator.stats.proportions import group_rates
from validator.study import Study

APPROVAL_AXIS = Axis(label=say("Approval rate"), unit=Unit.PERCENT, span=(0, 1))
DEFAULT_RATE_AXIS = Axis(label=say("Default rate"), unit=Unit.PERCENT, span=(0, None))
ZERO_LINE = Series(style="guide", y=[0])
"""A horizontal guide line at zero, for a chart."""


def sentences(*parts: Message | None) -> Message:
    """The given messages as one paragraph, skipping any that is None."""
    first, *rest = filter(None, parts)
    return say("{first} {second}", first=first, second=sentences(*rest)) if rest else first


def about_models(wording: Message, models: Sequence[str]) -> Message | None:
    """A sentence about these `{models}`, unless there are none."""
    return wording.given(models=models) if models else None


def per_model(values: Mapping[str, Value]) -> list[Message]:
    """Each model's value in words, for a list in a sentence."""
    return [say("{value} for {model}", value=value, model=model) for model, value in values.items()]


def worst_first(measures: Iterable[Figure]) -> tuple[bool, bool, float]:
    """A sort key for a row of rated figures: red, amber, then by falling size."""
    figures = list(measures)
    ratings = {figure.rating for figure in figures}
    largest = max((abs(figure.value or 0) for figure in figures), default=0)
    return "red" not in ratings, "amber" not in ratings, -largest


def with_rating_of(shown: Figure, rated: Measure) -> Figure:
    """One figure with the rating of another, which judges it."""
    return Figure(value=shown.value, low=shown.low, high=shown.high, unit=shown.unit, rating=rated.rating)


def is_graver(measure: Measure, other: Measure) -> bool:
    """Whether the measure is amber or red, and the other is less so."""
    return measure.flagged and other.rating not in (measure.rating, "red")


def flagged_items(measures: Iterable[Measure]) -> list[str]:
    """The distinct items of the measures that are amber or red."""
    return list(dict.fromkeys(measure.item for measure in measures if measure.flagged and measure.item))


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
    figures = [study.figure(estimate, Unit.NUMBER) for estimate in estimates]
    values, places = [figure.value for figure in figures], [float(place) for place in x]
    return Series(
        style=style,
        x=values if horizontal else places,
        y=places if horizontal else values,
        low=[figure.low for figure in figures],
        high=[figure.high for figure in figures],
        label=label or model,
        model=model,
        sample=sample,
    )


def measure_for(study: Study, model: str, **fixed: Any) -> partial[Measure]:
    """`study.measure` for one model on the sample under review, with any further arguments fixed."""
    return partial(study.measure, model=model, sample=study.headline, **fixed)


def measure_gain(study: Study, model: str, metric: str, gain: Draws, item: str | Item) -> Measure:
    """State a model's gain in money on the sample under review, with its sign and its interval."""
    return measure_for(study, model)(metric, gain.with_interval(), Unit.MONEY, item=item, signed=True)


def money_with_interval(study: Study, draws: Draws, *, signed: bool = False) -> Figure:
    """A sum of money to print, with its bootstrap interval."""
    return study.figure(draws.with_interval(), Unit.MONEY, signed=signed)


def caveat_if_immature(study: Study, consequence: Message) -> Iterator[Text]:
    """A warning, with what follows for this check, if the outcomes under review are probably immature."""
    if doubt := immaturity_doubt(study):
        yield caveat(sentences(doubt, consequence))


def profit_caveat(study: Study) -> Iterator[Text]:
    """A warning that profit is misstated, if the outcomes under review are not ripe."""
    if open_loans_doubt(study):
        return caveat_if_immature(study, say("Profit on the closed loans is no guide to that of the book."))
    return caveat_if_immature(study, say("Profit is then overstated, most of all for the looser rules."))


def value_of(figure: Figure) -> float:
    """The figure's value, or NaN if it is undefined."""
    return math.nan if figure.value is None else figure.value


def clears_zero(figure: Figure) -> bool:
    """Whether the figure's interval lies wholly on one side of zero."""
    return figure.low is not None and figure.high is not None and (figure.low > 0 or figure.high < 0)


def left_blank(study: Study) -> Message:
    """The note under an exhibit that withholds figures."""
    wording = say("A figure is left blank where it, or what is left of a total, is that of fewer than {fewest} people.")
    return wording.given(fewest=count(study.portfolio.people.fewest))


def counted_with_another(study: Study) -> Message:
    """The note under an exhibit whose small groups are pooled."""
    wording = say("A group of fewer than {fewest} people is counted with its neighbour, or with the largest.")
    return wording.given(fewest=count(study.portfolio.people.fewest))


def rates_on_each_side(study: Study, chosen: Flags) -> list[Figure]:
    """The default rate of the chosen rows of the portfolio, and that of the rest; neither if either are too few."""
    known = study.everyone.known
    side = (~chosen[known.rows]).astype(np.intp)
    return list(
        map(
            percent,
            np.where(known.shown_groups(side, 2), group_rates(known.outcome, known.design, side, 2).rate, np.nan),
        )
    )
