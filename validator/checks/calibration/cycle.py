"""The mean PD in good and bad years of the credit cycle."""

from collections.abc import Iterator

from validator.checks.presenting import caveat_if_immature, measure_for, sentences
from validator.declaration import OUTCOMES, PD, check
from validator.results import Block, Cell, Item, Table, Unit, exact, lead, percent, say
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
"""The kinds of year that are shown, each with its title and its quantile of the cycle."""


@check("calibration.cycle", say("PDs through the credit cycle"), needs=[PD, OUTCOMES])
def cycle(study: Study) -> Iterator[Block]:
    """Show what the PDs become in good and bad years, and which state of the cycle the defaults imply."""
    known, correlation = study.reviewed.known, study.spec.cycle.correlation
    observed = weighted_mean(known.outcome, known.weight)
    rows: list[list[Cell]] = []
    for model in study.models_with_pd:
        order = Ranking.of(study.pd(model)[known.rows])
        pd, weight = order.values, order.totals(known.weight)
        mean_pd = percent(weighted_mean(pd, weight))
        measure = measure_for(study, model)
        stressed = {}
        for year, (_, quantile) in _YEARS.items():
            year_pd = weighted_mean(in_cycle(pd, -normal_quantile(quantile), correlation), weight)
            stressed[year] = measure("cycle_pd", year_pd, Unit.PERCENT, item=Item.scenario(year, quantile=quantile))
        implied = measure("cycle_state", implied_state(pd, weight, observed, correlation), Unit.NUMBER, signed=True)
        if not rows:
            first = say(
                "If the PDs of {model} are averages over the cycle, their mean of "
                "{pd} becomes {bad} in the worst year in ten.",
                model=model,
                pd=mean_pd,
                bad=stressed["bad_1_in_10"],
            )
            second = say(
                "The observed {rate} corresponds to a cycle state of {state}.", rate=percent(observed), state=implied
            )
            yield lead(sentences(first, None if implied.value is None else second))
        rows.append([model, mean_pd, *stressed.values(), implied])

    yield from caveat_if_immature(study, say("The implied state is then not that of the economy."))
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
