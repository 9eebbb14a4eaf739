"""The difference in profit under other margins and losses."""

from collections.abc import Iterator
from itertools import product

from validator.checks.comparison.doubts import absence_doubt
from validator.checks.comparison.gaps import deciding_change, deciding_gap, gap_estimate
from validator.checks.comparison.live_gap import arms_of, at_every_look
from validator.checks.comparison.repricing import needs_recorded_prices
from validator.checks.comparison.wording import (
    COMPARABLE,
    ENOUGH_SWAPPED,
    GAIN_IS_KNOWN,
    back_tested_challengers,
    known_challengers,
    sign_off_text,
)
from validator.checks.presenting import clears_zero, measure_for, sentences, value_of
from validator.checks.unknowns import unknown_caveat
from validator.decisions.arms import is_tested_live
from validator.decisions.declines import declined_share
from validator.decisions.earnings import deployed_earnings, resampled_totals
from validator.decisions.evidence import estimated_profit, printed_interval
from validator.decisions.inference import reject_inference
from validator.decisions.lending import reach
from validator.decisions.scenarios import LGD_SHIFTS, MARGIN_SHIFTS, SCENARIOS, Shifts, scenario_item, shift_label
from validator.declaration import CHALLENGER, OUTCOMES, PRICING, check
from validator.results import Block, Measure, Message, Table, Unit, count, lead, money, say
from validator.stats.estimate import Estimate
from validator.study import Study


@check(
    "comparison.sensitivity",
    say("Whether the difference survives other economics"),
    needs=[CHALLENGER, PRICING, COMPARABLE, OUTCOMES, ENOUGH_SWAPPED, GAIN_IS_KNOWN],
)
def sensitivity(study: Study) -> Iterator[Block]:
    """Show whether each challenger's gain survives shifts in the margin and the LGD."""
    back_tested = [study.spec.champion, *back_tested_challengers(study)] if back_tested_challengers(study) else []
    cases = list(product(SCENARIOS, back_tested))
    columns = (deployed_earnings(study, model, shifts) for shifts, model in cases)
    profits = dict(zip(cases, resampled_totals(study, columns) if cases else [], strict=True))

    def estimate(name: str, shifts: Shifts) -> Estimate:
        change = deciding_change(study, name)
        if is_tested_live(study, name):
            return at_every_look(study, arms_of(study, name), change, shifts)
        gap = profits[shifts, name].gain_over(profits[shifts, study.spec.champion])
        if (inference := reject_inference(study)) and declined_share(study, reach(study, change)):
            return estimated_profit(study, inference.under(shifts), change, gap)
        return printed_interval(study, change, gap)

    def gain(name: str, shifts: Shifts) -> Measure:
        measure = measure_for(study, name, item=scenario_item(*shifts))
        return measure("scenario_profit_difference", estimate(name, shifts), Unit.MONEY, signed=True)

    grids = {name: {shifts: gain(name, shifts) for shifts in SCENARIOS} for name in known_challengers(study)}
    results = (sentences(_result_in_words(name, grids[name]), absence_doubt(study, name)) for name in list(grids)[:3])
    yield lead(sentences(*results))
    yield from unknown_caveat(study) if cases else ()
    for name, grid in grids.items():
        measure_for(study, name)("worst_profit_difference", min(map(value_of, grid.values())), Unit.MONEY)
        yield Table(
            title=say("Gain of {model} over the champion under other economics", model=name),
            columns=[say("Margin"), *(say("LGD {shift}", shift=shift_label(shift)) for shift in LGD_SHIFTS)],
            rows=[[shift_label(margin), *(grid[margin, lgd] for lgd in LGD_SHIFTS)] for margin in MARGIN_SHIFTS],
        )
        # A lead within noise, or none, has nothing to survive.
        if deciding_gap(study, name).rating == "green" and not needs_recorded_prices(study, name):
            estimated = say("These too are estimates.") if gap_estimate(study, name) else None
            yield sign_off_text(name, sentences(_result_in_words(name, grid), estimated))


def _result_in_words(name: str, grid: dict[tuple[float, float], Measure]) -> Message:
    """A sentence on how many scenarios of margin and LGD the challenger is ahead in."""
    leads = [gain for gain in grid.values() if value_of(gain) > 0]
    ahead, clear, least = len(leads), sum(map(clears_zero, leads)), min(map(value_of, grid.values()))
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
    return wording.given(model=name, all=count(len(grid)), ahead=count(ahead), clear=count(clear), least=money(least))
