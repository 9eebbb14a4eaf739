"""Whether a regression's factors repeat each other: variance inflation (VIF) and pairwise correlation."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from validator.checks.factors.refit import Refit
from validator.results import Axis, Chart, Item, Measure, Series, Unit, count, say
from validator.stats.logit import variance_inflation
from validator.study import Concern, Trial

_INFLATED = Concern(
    limit="vif",
    title=say("Factors are collinear"),
    observation=say("In {model}, {item} has a VIF of {value}."),
    action=say("Keep one of the factors that say the same thing, and refit."),
)
"""The concern that a factor's variance inflation factor (VIF) is too high."""
_REDUNDANT = replace(
    _INFLATED,
    observation=say("In {model}, {item} is constant or an exact combination of other factors, so its VIF is infinite."),
)
"""The concern that a factor is constant or an exact combination of others."""
_CORRELATED = Concern(
    limit="correlation",
    title=say("Two factors are strongly correlated"),
    observation=say("In {model}, {first} and {second} have a correlation of {value}."),
    action=say("Keep the stronger of the two, or record why both are needed."),
)
"""The concern that two factors are strongly correlated."""


def vif_measures(fit: Refit) -> Iterator[Measure]:
    """Each factor's variance inflation factor."""
    for place, vif in enumerate(variance_inflation(fit.reference.correlation)):
        yield fit.measure(place, "vif", vif, Unit.NUMBER, Trial(_REDUNDANT if np.isinf(vif) else _INFLATED))


def correlation_measures(fit: Refit) -> Iterator[Measure]:
    """The correlation of each pair of factors."""
    for (row, first), (column, second) in combinations(enumerate(fit.factors), 2):
        yield fit.study.measure(
            "correlation",
            fit.reference.correlation[row, column],
            Unit.NUMBER,
            model=fit.model,
            sample=fit.study.reference.name,
            item=Item.pair(first, "~", second),
            trial=Trial(_CORRELATED, details={"first": first, "second": second}),
        )


def correlation_chart(fit: Refit) -> Chart:
    """A heat map of the correlations below the diagonal."""
    rows, numbered = range(1, len(fit.factors)), enumerate(fit.factors, 1)
    return Chart(
        title=say("Correlations between the factors of {model}", model=fit.model),
        x=Axis(categories=list(map(count, rows))),
        y=Axis(categories=[say("{name} ({place})", name=name, place=count(place)) for place, name in numbered]),
        shade=Axis(label=say("Correlation"), span=(-1, 1)),
        series=[
            Series(style="cells", x=np.arange(row), y=[row] * row, shade=fit.reference.correlation[row, :row])
            for row in rows
        ],
    )
