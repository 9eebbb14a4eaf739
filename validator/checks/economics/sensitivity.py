from collections.abc import Iterator
from itertools import product

from validator.checks.presenting import profit_caveat, sentences, value_of
from validator.decisions.approvals import approval_rate, deployed_approvals
from validator.decisions.book import LGD_SHIFTS, MARGIN_SHIFTS, loan_book, profit_if, scenario_name, shift_label
from validator.decisions.rules import best_cutoff_decision
from validator.declaration import OUTCOMES, PRICING, RULE, check
from validator.results import (
    Block,
    Cell,
    Measure,
    Message,
    Table,
    Unit,
    Value,
    lead,
    percent,
    say,
    say_count,
)
from validator.stats.arrays import ratio
from validator.study import Study


@check("economics.sensitivity", say("Sensitivity to margin and loss"), needs=[PRICING, RULE, OUTCOMES])
def sensitivity(study: Study) -> Iterator[Block]:
    scenarios = list(product(MARGIN_SHIFTS, LGD_SHIFTS))
    cells = {shifts: list(_scenario(study, *shifts)) for shifts in scenarios}
    yield lead(_verdict(study.spec.champion, [row[0] for row in cells.values()], [row[1] for row in cells.values()]))
    yield from profit_caveat(study)
    columns: list[Value] = [say("Margin"), say("LGD")]
    for model in study.models:
        columns += [say("{model}: best approval rate", model=model), say("{model}: shortfall", model=model)]
    rows: list[list[Cell]] = [[*map(shift_label, shifts), *cells[shifts]] for shifts in scenarios]
    yield Table(
        title=study.reviewed.caption(
            say("Best approval rate, and the deployed rule's shortfall, under other economics")
        ),
        columns=columns,
        rows=rows,
        groups=1,
        emphasis=[scenarios.index((0.0, 0.0))],
        note=say(
            "The deployed decisions stay as they are. A negative shortfall means that they beat every single cut-off."
        ),
    )


def _verdict(model: str, best_rates: list[Measure], shortfalls: list[Measure]) -> Message:
    low, high = min(map(value_of, best_rates)), max(map(value_of, best_rates))
    defined = [one.value for one in shortfalls if one.value is not None]
    span = (
        say(
            "With the margin 5 points and the loss given default 10 points either way, "
            "the best approval rate of {model} runs from {low} to {high}."
        )
        if low < high
        else say(
            "With the margin 5 points and the loss given default 10 points either way, "
            "the best approval rate of {model} stays at {low}."
        )
    )
    barren = len(shortfalls) - len(defined)
    return sentences(
        span.given(model=model, low=percent(low), high=percent(high)),
        say("Its deployed rule falls short of the best cut-off by up to {most}.", most=percent(max(defined)))
        if max(defined, default=0) > 0
        else None
        if barren
        else say("Its deployed rule never falls short of the best cut-off."),
        say_count(
            "In {count} scenario no cut-off earns anything.", "In {count} scenarios no cut-off earns anything.", barren
        )
        if barren
        else None,
    )


def _scenario(study: Study, margin_shift: float, lgd_shift: float) -> Iterator[Measure]:
    profit, held, item = (
        profit_if(study, margin_shift, lgd_shift),
        loan_book(study),
        scenario_name(margin_shift, lgd_shift),
    )
    for model in study.models:
        best = best_cutoff_decision(study, model, profit)
        most = held.total(profit * best)
        shortfall = ratio(most - held.total(profit * deployed_approvals(study, model)), most)
        for metric, value in (("best_approval_rate", approval_rate(study, best)), ("cutoff_shortfall", shortfall)):
            yield study.measure(metric, value, Unit.PERCENT, model=model, sample=study.headline, item=item)
