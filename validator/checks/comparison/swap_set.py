"""The swap set: the loans that only one of the champion and a challenger approves."""

from collections.abc import Iterator

import numpy as np

from validator.checks.comparison.wording import POOLED
from validator.checks.presenting import measure_for, sentences
from validator.decisions.alike import differing
from validator.decisions.approvals import at_champions_rate, deployed_approvals
from validator.decisions.book import stated_payoffs, total
from validator.decisions.earnings import resampled_profits
from validator.decisions.evidence import shown_profit_range
from validator.decisions.few import (
    made_alike_in_words,
    without_few_unknowns,
)
from validator.decisions.lending import change_of_model, lending_by
from validator.decisions.lifetime import follows_cash_flows
from validator.decisions.prices import has_own_prices
from validator.declaration import CHALLENGER, OUTCOMES, RULE, check
from validator.results import Block, Cell, Message, Table, Unit, count, lead, percent, say, say_count
from validator.stats.approval import default_rate_range, swap_cells
from validator.stats.arrays import Floats, ratio, weighted_mean
from validator.stats.draws import Draws
from validator.stats.estimate import Estimate
from validator.stats.proportions import part_rate
from validator.study import Study

_CELL_TITLES = {
    "both": say("Both approve"),
    "champion_only": say("Champion only (swap-outs)"),
    "challenger_only": say("Challenger only (swap-ins)"),
    "neither": say("Neither approves"),
}
"""What a table calls each of the four cells of a swap set."""
_SwapCells = dict[str, Floats]
"""Each loan's share in each cell of a swap set: approved by both models, by one only, or by neither."""


@check("comparison.swap_set", say("The swap set"), needs=[CHALLENGER, RULE, OUTCOMES, POOLED])
def swap_set(study: Study) -> Iterator[Block]:
    """Show which loans each challenger takes on and gives up, and how they turned out."""
    champion = deployed_approvals(study, study.spec.champion)
    deployed, swap_sets = {}, {}
    for name in study.spec.challengers:
        deployed[name] = swap_sets[name, False] = swap_cells(champion, deployed_approvals(study, name))
        if not np.allclose(at_champions_rate(study, name), deployed_approvals(study, name)):
            swap_sets[name, True] = swap_cells(champion, at_champions_rate(study, name))
    profits = _cell_profits(study, swap_sets) if study.spec.economics else {}

    yield lead(sentences(*(_result_in_words(study, name, deployed[name]) for name in study.spec.challengers[:3])))
    for (name, equal_rate), cells in swap_sets.items():
        by_cell = {cell: profits[name, equal_rate, cell] for cell in cells if profits}
        yield _table(study, name, cells, by_cell, equal_rate=equal_rate, also_equal=(name, True) not in swap_sets)
    if study.reviewed.known is not study.reviewed:
        yield _unknown_outcomes_table(study, deployed)


def _cell_profits(study: Study, swap_sets: dict[tuple[str, bool], _SwapCells]) -> dict[tuple[str, bool, str], Draws]:
    """What each cell would earn: the swap-ins at the challenger's prices, and the others at the champion's."""
    lendings = {
        (name, equal_rate, cell): lending_by(study, name if cell == "challenger_only" else study.spec.champion, share)
        for (name, equal_rate), cells in swap_sets.items()
        for cell, share in cells.items()
    }
    return resampled_profits(study, lendings)


def _may_show(study: Study, cells: _SwapCells) -> bool:
    """Whether more than the cells' sizes may be shown. With each model's totals, any one cell gives all the others."""
    members = [study.reviewed.where(differing(share)) for share in cells.values()]
    return not any(loans.are_few or loans.known.are_few for loans in members)


def _bad_rate(study: Study, cell: Floats) -> Estimate:
    """The default rate of the loans in one cell of a swap set."""
    loans = study.reviewed
    return part_rate(loans.known.outcome, loans.known.design, cell[loans.known_positions])


def _result_in_words(study: Study, name: str, cells: _SwapCells) -> Message:
    """Sentences on the share of decisions that a challenger changes, and the loans that it takes on and gives up."""
    taken, dropped = cells["challenger_only"], cells["champion_only"]
    if not (taken.any() or dropped.any()):
        return made_alike_in_words(study, name) or say(
            "Under the deployed rules {model} changes no decision.", model=name
        )
    loans, is_shown = study.reviewed, _may_show(study, cells)
    _, lowest, highest = map(percent, default_rate_range(loans.outcome, taken * loans.weight))
    return sentences(
        say(
            "{model} changes {share} of the decisions: it takes on {taken} and gives up {dropped}.",
            model=name,
            share=percent(weighted_mean(taken + dropped, loans.weight)),
            taken=_loans_in_words(study, taken, is_shown=is_shown),
            dropped=_loans_in_words(study, dropped, is_shown=is_shown),
        ),
        say(
            "Counting those with no outcome, the default rate of the loans it takes on lies from {low} to {high}.",
            low=lowest,
            high=highest,
        )
        if is_shown and taken[np.isnan(loans.outcome)].any()
        else None,
    )


def _loans_in_words(study: Study, cell: Floats, *, is_shown: bool) -> Message:
    """The number of loans in one cell of a swap set, and their default rate, in words."""
    if not cell.any():
        return say("none")
    rows, rate = max(1, round(float(cell.sum()))), percent(_bad_rate(study, cell).value)
    if not is_shown:
        return say_count("{count} loan", "{count} loans", rows)
    if rate.value is None:
        return say_count("{count} loan with no outcome", "{count} loans with no outcome", rows)
    return say_count("{count} loan (default rate {rate})", "{count} loans (default rate {rate})", rows, rate=rate)


def _table(
    study: Study, name: str, cells: _SwapCells, profits: dict[str, Draws], *, equal_rate: bool, also_equal: bool
) -> Table:
    """A table of the four cells of one swap set. `also_equal` says that the deployed rules already approve equally."""
    loans, portfolio = study.reviewed, study.portfolio
    means = [
        (title, values[loans.rows], unit)
        for title, values, unit in (
            (say("Mean amount"), portfolio.amount, Unit.MONEY),
            (say("Mean term, months"), portfolio.term_months, Unit.COUNT),
        )
        if values is not None
    ]

    prefix, is_shown = "equal_rate_" if equal_rate else "", _may_show(study, cells)
    rows: list[list[Cell]] = []
    for cell, share in cells.items():
        measure = measure_for(study, name, item=cell)
        size = measure(f"{prefix}swap_rows", share.sum(), Unit.COUNT)
        row: list[Cell] = [_CELL_TITLES[cell], size, percent(weighted_mean(share, loans.weight))]
        if is_shown:
            row += [
                measure(f"{prefix}swap_defaults", np.nansum(share * loans.outcome), Unit.COUNT),
                measure(f"{prefix}swap_default_rate", _bad_rate(study, share), Unit.PERCENT),
                *(
                    study.figure(weighted_mean(values, without_few_unknowns(study, share) * loans.weight), unit)
                    for _, values, unit in means
                ),
            ]
        if profits:
            is_unseen = share.any() and not share[loans.known_positions].any()
            profit = profits[cell].with_interval() if is_shown and not is_unseen else np.nan
            row += [measure(f"{prefix}swap_profit", profit, Unit.MONEY)][:is_shown]
        rows.append(row)
    if equal_rate:
        title = say("{model} against {champion}, at equal approval rate")
    elif also_equal:
        title = say("{model} against {champion}, under the deployed rules, which approve equally")
    else:
        title = say("{model} against {champion}, under the deployed rules")
    note = None if loans.known is loans else say("Defaults and profit cover only the loans with an outcome.")
    if profits and has_own_prices(study, name):
        note = sentences(
            note, say("The swap-ins are at the challenger's prices, and the other cells at the champion's.")
        )
    too_few = say("A cell holds fewer than {fewest} people, so only the sizes are shown.")
    return Table(
        title=study.reviewed.caption(title.given(model=name, champion=study.spec.champion)),
        columns=[
            say("Cell"),
            say("Rows"),
            say("Share"),
            say("Defaults"),
            say("Default rate"),
            *(title for title, _, _ in means),
            *([say("Profit if approved")] if profits else []),
        ][: len(rows[0])],
        rows=rows,
        emphasis=[1, 2],
        note=note if is_shown else too_few.given(fewest=count(study.portfolio.people.fewest)),
    )


def _break_even_rate(study: Study, name: str, taken: Floats) -> float:
    """The default rate at which the swap-ins, taken together, would earn nothing, by Newton's method."""
    payoffs, rate = stated_payoffs(study, name), 0.0
    for _ in range(4 if follows_cash_flows(study) else 1):
        step = ratio(total(study, taken * payoffs.expected(rate)), total(study, taken * payoffs.cost_of_default(rate)))
        if np.isnan(step):
            return step
        rate = float(np.clip(rate + step, 0, 1))
    return rate


def _unknown_outcomes_table(study: Study, swap_sets: dict[str, _SwapCells]) -> Table:
    """A table of what the swapped loans with no outcome could do to the default rate and the gain."""
    loans = study.reviewed
    unknown = np.isnan(loans.outcome)
    rows: list[list[Cell]] = []
    for name, cells in swap_sets.items():
        measure = measure_for(study, name)
        taken, dropped = cells["challenger_only"], cells["champion_only"]
        is_shown = _may_show(study, cells)
        observed, lowest, highest = default_rate_range(loans.outcome, taken * loans.weight * is_shown)
        row: list[Cell] = [
            name,
            measure("swap_ins_without_outcome", taken[unknown].sum(), Unit.COUNT),
            measure("swap_outs_without_outcome", dropped[unknown].sum(), Unit.COUNT),
            percent(observed),
            measure("swap_in_default_rate_lowest", lowest, Unit.PERCENT),
            measure("swap_in_default_rate_highest", highest, Unit.PERCENT),
        ]
        if study.spec.is_priced:
            worst, best = shown_profit_range(study, change_of_model(study, name))
            row += [
                measure(
                    "swap_in_break_even", _break_even_rate(study, name, taken) if is_shown else np.nan, Unit.PERCENT
                ),
                measure("profit_difference_worst_case", worst, Unit.MONEY),
                measure("profit_difference_best_case", best, Unit.MONEY),
            ]
        rows.append(row)
    columns = [
        say("Challenger"),
        say("Swap-ins with no outcome"),
        say("Swap-outs with no outcome"),
        say("Swap-in default rate, observed"),
        say("If all repay"),
        say("If all default"),
        say("To break even"),
        say("Gain, worst case"),
        say("Gain, best case"),
    ]
    return Table(
        title=say("What the swapped loans with no outcome could change"), columns=list(columns[: len(row)]), rows=rows
    )
