from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import sentences
from validator.declaration import OUTCOMES, PD, check
from validator.performance.periods import immaturity
from validator.results import Block, Cell, Table, Unit, caveat, exact, lead, percent, say
from validator.stats.arrays import weighted_mean
from validator.stats.estimate import normal_quantile
from validator.stats.ranking import Ranking
from validator.stats.recalibration import implied_state, in_cycle
from validator.study import Study

_YEARS = {
    "good_1_in_10": (say("Good year, 1 in 10"), 0.9),
    "median": (say("Median year"), 0.5),
    "bad_1_in_10": (say("Bad year, 1 in 10"), 0.1),
    "bad_1_in_100": (say("Bad year, 1 in 100"), 0.01),
}


@check("calibration.cycle", say("PDs through the credit cycle"), needs=[PD, OUTCOMES])
def cycle(study: Study) -> Iterator[Block]:
    known, correlation = study.reviewed.known, study.spec.cycle.correlation
    observed = weighted_mean(known.outcome, known.weight)
    rows: list[list[Cell]] = []
    for model in study.models_with_pd:
        order = Ranking.of(study.pd(model)[known.rows])
        pd, weight = order.values, order.totals(known.weight)
        stressed = {
            year: study.measure(
                "cycle_pd",
                weighted_mean(in_cycle(pd, -normal_quantile(rank), correlation), weight),
                Unit.PERCENT,
                model=model,
                sample=study.headline,
                item=year,
            )
            for year, (_, rank) in _YEARS.items()
        }
        state = implied_state(pd, weight, observed, correlation)
        implied = study.measure("cycle_state", state, Unit.NUMBER, model=model, sample=study.headline, signed=True)
        if not rows:
            first = say(
                "If the PDs of {model} are averages over the cycle, their mean of "
                "{pd} becomes {bad} in the worst year in ten.",
                model=model,
                pd=percent(weighted_mean(pd, weight)),
                bad=stressed["bad_1_in_10"],
            )
            second = say(
                "The observed {rate} corresponds to a cycle state of {state}.", rate=percent(observed), state=implied
            )
            yield lead(sentences(first, None if np.isnan(state) else second))
        rows.append([model, percent(weighted_mean(pd, weight)), *stressed.values(), implied])

    if doubt := immaturity(study):
        yield caveat(sentences(doubt, say("The implied state then looks better than the economy was.")))
    yield Table(
        title=study.reviewed.caption(say("Mean PD in good and bad years")),
        columns=[say("Model"), say("As given"), *(title for title, _ in _YEARS.values()), say("Implied state")],
        rows=rows,
        note=say(
            "Vasicek's one-factor model with an assumed asset correlation of {correlation}. "
            "The state is in standard deviations; above zero is a good year.",
            correlation=exact(correlation),
        ),
    )
