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


def _trial(fit: Refit, concern: Concern) -> Trial:
    """A trial of how the factors go together, which rests on all the loans and not on the defaults among them."""
    return Trial(concern, len(fit.study.reference.known))


def vif_measures(fit: Refit) -> Iterator[Measure]:
    """Each factor's variance inflation factor. It can be red only where it leaves the coefficient in doubt."""
    is_settled = (fit.reference.p_value <= fit.study.evidence_rules.significance) & ~(fit.against_sign > 0)
    for place, vif in enumerate(variance_inflation(fit.reference.correlation)):
        symptom = is_settled[place] or not fit.on_own_terms
        trial = _trial(fit, _REDUNDANT if np.isinf(vif) else _INFLATED)
        yield fit.measure(place, "vif", vif, Unit.NUMBER, replace(trial, symptom=bool(symptom)))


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
            trial=replace(_trial(fit, _CORRELATED), details={"first": first, "second": second}),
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
