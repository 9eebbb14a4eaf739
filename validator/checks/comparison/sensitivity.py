from collections.abc import Iterator
from itertools import product

from validator.checks.comparison.gaps import unknown_caveat
from validator.checks.presenting import clears_zero, sentences, value_of
from validator.decisions.approvals import deployed_earnings
from validator.decisions.book import LGD_SHIFTS, MARGIN_SHIFTS, profit_if, resampled_totals, scenario_name, shift_label
from validator.declaration import CHALLENGER, OUTCOMES, PRICING, RULE, check
from validator.results import Block, Measure, Message, Table, Text, Unit, count, lead, money, say
from validator.stats.arrays import difference_beyond_rounding
from validator.stats.estimate import percentile_estimate
from validator.study import Study

_Grid = dict[tuple[float, float], Measure]


@check(
    "comparison.sensitivity",
    say("Whether the difference survives other economics"),
    needs=[CHALLENGER, PRICING, RULE, OUTCOMES],
)
def sensitivity(study: Study) -> Iterator[Block]:
    scenarios, challengers = list(product(MARGIN_SHIFTS, LGD_SHIFTS)), study.spec.challengers
    profits = (profit_if(study, *shifts) for shifts in scenarios)
    columns = (deployed_earnings(study, model, profit) for profit in profits for model in study.models)
    draws = dict(zip(product(scenarios, study.models), resampled_totals(study, columns), strict=True))
    grids = {
        name: {
            shifts: study.measure(
                "scenario_profit_difference",
                percentile_estimate(
                    difference_beyond_rounding(draws[shifts, name], draws[shifts, study.spec.champion])
                ),
                Unit.MONEY,
                model=name,
                sample=study.headline,
                item=scenario_name(*shifts),
                signed=True,
            )
            for shifts in scenarios
        }
        for name in challengers
    }
    yield lead(sentences(*(_verdict(name, grid) for name, grid in list(grids.items())[:3])))
    yield from unknown_caveat(study)
    for name, grid in grids.items():
        yield study.measure(
            "worst_profit_difference", min(map(value_of, grid.values())), Unit.MONEY, model=name, sample=study.headline
        )
        table = Table(
            title=say("Gain of {model} over the champion under other economics", model=name),
            columns=[say("Margin"), *(say("LGD {shift}", shift=shift_label(shift)) for shift in LGD_SHIFTS)],
            rows=[[shift_label(margin), *(grid[margin, lgd] for lgd in LGD_SHIFTS)] for margin in MARGIN_SHIFTS],
        )
        yield table
        yield Text(message=_verdict(name, grid), placement="sign_off", about=name)
        yield table.model_copy(update={"placement": "sign_off", "about": name})


def _verdict(name: str, grid: _Grid) -> Message:
    gains = [value_of(one) for one in grid.values()]
    ahead, clear = sum(gain > 0 for gain in gains), sum(clears_zero(one) and value_of(one) > 0 for one in grid.values())
    if clear == len(grid):
        wording = say(
            "The lead of {model} survives: it is beyond noise in all {all} "
            "scenarios of margin and LGD, and at least {least}."
        )
    elif ahead == len(grid) and not clear:
        wording = say("{model} is ahead in all {all} scenarios of margin and LGD, but within noise in each.")
    elif ahead == len(grid):
        wording = say("{model} is ahead in all {all} scenarios of margin and LGD, and beyond noise in {clear} of them.")
    elif ahead:
        wording = say(
            "The answer depends on the economics: {model} is ahead in {ahead} of {all} "
            "scenarios of margin and LGD, and beyond noise in {clear}."
        )
    else:
        wording = say("{model} is ahead in none of the {all} scenarios of margin and LGD.")
    return wording.given(
        model=name, all=count(len(grid)), ahead=count(ahead), clear=count(clear), least=money(min(gains))
    )
