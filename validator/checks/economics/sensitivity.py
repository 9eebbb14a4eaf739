"""The best cut-off under other margins and losses."""

from collections.abc import Iterator, Sequence

from validator.checks.presenting import measure_for, profit_caveat, sentences, value_of
from validator.checks.unknowns import stop_in_words, unknown_caveat
from validator.decisions.approvals import approval_rate, deployed_approvals
from validator.decisions.book import total
from validator.decisions.earnings import counted_costs
from validator.decisions.few import (
    kept_apart,
)
from validator.decisions.inference import filled_profit
from validator.decisions.prices import price_setter
from validator.decisions.rules import best_cutoff_decision
from validator.decisions.scenarios import SCENARIOS, scenario_item, shift_label
from validator.decisions.strategy import review_costs
from validator.declaration import MODELS, OUTCOMES, PRICING, RULE, check
from validator.results import Block, Measure, Message, Table, Unit, Value, lead, percent, say, say_count
from validator.stats.arrays import ratio
from validator.study import Study


@check("economics.sensitivity", say("Sensitivity to margin and loss"), needs=[MODELS, PRICING, RULE, OUTCOMES])
def sensitivity(study: Study) -> Iterator[Block]:
    """Show how the best approval rate, and the deployed rule's shortfall, move with the margin and the LGD."""
    cells = {shifts: list(_scenario_cells(study, shifts)) for shifts in SCENARIOS}
    best_rates, shortfalls, *_ = zip(*cells.values(), strict=True)
    yield lead(sentences(_result_in_words(study.spec.champion, best_rates, shortfalls), stop_in_words(study)))
    yield from profit_caveat(study)
    yield from unknown_caveat(study)
    columns: list[Value] = [say("Margin"), say("LGD")]
    for model in study.models:
        columns += [say("{model}: best approval rate", model=model), say("{model}: shortfall", model=model)]
    yield Table(
        title=study.reviewed.caption(
            say("Best approval rate, and the deployed rule's shortfall, under other economics")
        ),
        columns=columns,
        rows=[[*map(shift_label, shifts), *cells[shifts]] for shifts in SCENARIOS],
        groups=1,
        emphasis=[SCENARIOS.index((0.0, 0.0))],
        note=say(
            "The deployed decisions stay as they are. A negative shortfall means that they beat every single cut-off."
        ),
    )


def _result_in_words(model: str, best_rates: Sequence[Measure], shortfalls: Sequence[Measure]) -> Message:
    """Sentences on how far the best approval rate, and the deployed rule's shortfall, move with margin and LGD."""
    low, high = min(map(value_of, best_rates)), max(map(value_of, best_rates))
    defined = [shortfall.value for shortfall in shortfalls if shortfall.value is not None]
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
    parts = [span.given(model=model, low=percent(low), high=percent(high))]
    no_profit = len(shortfalls) - len(defined)
    if losing := sum(shortfall > 1 for shortfall in defined):
        parts.append(
            say_count(
                "In {count} scenario its deployed rule makes a loss, where the best cut-off makes a profit.",
                "In {count} scenarios its deployed rule makes a loss, where the best cut-off makes a profit.",
                losing,
            )
        )
    elif max(defined, default=0) > 0:
        most = percent(max(defined))
        parts.append(say("Its deployed rule falls short of the best cut-off by up to {most}.", most=most))
    elif not no_profit:
        parts.append(say("Its deployed rule never falls short of the best cut-off."))
    nothing_earned = say_count(
        "In {count} scenario no cut-off earns anything.", "In {count} scenarios no cut-off earns anything.", no_profit
    )
    return sentences(*parts, nothing_earned if no_profit else None)


def _scenario_cells(study: Study, shifts: tuple[float, float]) -> Iterator[Measure]:
    """Each model's best approval rate, and then its deployed rule's shortfall, under these economics."""
    profits = {
        model: filled_profit(study, model, shifts) for model in {price_setter(study, model) for model in study.models}
    }
    for model in study.models:
        profit, costs = profits[price_setter(study, model)], counted_costs(study, review_costs(study, model))
        measure = measure_for(study, model, unit=Unit.PERCENT, item=scenario_item(*shifts))
        (best,) = kept_apart(study, {model: best_cutoff_decision(study, model, profit)}).values()
        most = total(study, profit * best)
        shortfall = ratio(most - total(study, profit * deployed_approvals(study, model) - costs), most)
        yield measure("best_approval_rate", approval_rate(study, best))
        yield measure("cutoff_shortfall", shortfall)
