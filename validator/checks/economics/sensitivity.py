from collections.abc import Iterator
from itertools import product

import numpy as np

from validator.analyses.book import LGD_SHIFTS, MARGIN_SHIFTS, book, profit_if, scenario_name, shift_label
from validator.analyses.decisions import approval_rate, deployed
from validator.analyses.rules import best_cutoff_decision
from validator.checks.presenting import profit_caveat, value_of
from validator.declaration import OUTCOMES, PRICING, RULE, check
from validator.results import SAMPLE_TITLES, Block, Cell, Measure, Table, Unit, Value, lead, percent, say
from validator.stats.arrays import ratio
from validator.study import Study


@check("economics.sensitivity", say("Sensitivity to margin and loss"), needs=[PRICING, RULE, OUTCOMES])
def sensitivity(study: Study) -> Iterator[Block]:
    scenarios = list(product(MARGIN_SHIFTS, LGD_SHIFTS))
    cells = {shifts: list(_scenario(study, *shifts)) for shifts in scenarios}
    best_rates, shortfalls = ([value_of(row[at]) for row in cells.values()] for at in (0, 1))
    yield lead(
        say(
            "With the margin 5 points and the loss given default 10 points "
            "either way, the best approval rate of {model} "
            "runs from {low} to {high}, and its deployed rule falls short of the best cut-off by up to {shortfall}.",
            model=study.spec.champion,
            low=percent(min(best_rates)),
            high=percent(max(best_rates)),
            shortfall=percent(np.fmax.reduce(shortfalls)),
        )
    )
    yield from profit_caveat(study)
    columns: list[Value] = [say("Margin"), say("LGD")]
    for model in study.models:
        columns += [say("{model}: best approval rate", model=model), say("{model}: shortfall", model=model)]
    rows: list[list[Cell]] = [[*map(shift_label, shifts), *cells[shifts]] for shifts in scenarios]
    yield Table(
        title=say(
            "Best approval rate, and the deployed rule's shortfall, under other economics: {sample}",
            sample=SAMPLE_TITLES[study.headline],
        ),
        columns=columns,
        rows=rows,
        groups=1,
        emphasis=[scenarios.index((0.0, 0.0))],
        note=say(
            "The deployed decisions stay as they are. A negative shortfall means that they beat every single cut-off."
        ),
    )


def _scenario(study: Study, margin_shift: float, lgd_shift: float) -> Iterator[Measure]:
    profit, held, item = profit_if(study, margin_shift, lgd_shift), book(study), scenario_name(margin_shift, lgd_shift)
    for model in study.models:
        best = best_cutoff_decision(study, model, profit)
        most = held.total(profit * best)
        shortfall = ratio(most - held.total(profit * deployed(study, model)), most)
        for metric, value in (("best_approval_rate", approval_rate(study, best)), ("cutoff_shortfall", shortfall)):
            yield study.measure(metric, value, Unit.PERCENT, model=model, sample=study.headline, item=item)
