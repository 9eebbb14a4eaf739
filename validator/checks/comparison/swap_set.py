from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import sentences
from validator.decisions.approvals import at_champions_rate, deployed_approvals
from validator.decisions.book import loan_book, profit_range, resampled_totals, stated_payoffs
from validator.declaration import CHALLENGER, OUTCOMES, RULE, check
from validator.results import (
    Block,
    Cell,
    Figure,
    Message,
    Table,
    Unit,
    lead,
    percent,
    say,
    say_count,
)
from validator.stats.approval import default_rate_range, swap_cells
from validator.stats.arrays import Floats, ratio, weighted_mean
from validator.stats.estimate import Estimate, percentile_estimate
from validator.stats.proportions import part_rate
from validator.study import Study

_CELLS = {
    "both": say("Both approve"),
    "champion_only": say("Champion only (swap-outs)"),
    "challenger_only": say("Challenger only (swap-ins)"),
    "neither": say("Neither approves"),
}
_Cells = dict[str, Floats]


@check("comparison.swap_set", say("The swap set"), needs=[CHALLENGER, RULE, OUTCOMES])
def swap_set(study: Study) -> Iterator[Block]:
    champion = deployed_approvals(study, study.spec.champion)
    cells: dict[tuple[str, bool], _Cells] = {}
    for name in study.spec.challengers:
        cells[name, False] = swap_cells(champion, deployed_approvals(study, name))
        if not np.allclose(at_champions_rate(study, name), deployed_approvals(study, name)):
            cells[name, True] = swap_cells(champion, at_champions_rate(study, name))
    profits: Iterator[Floats] | None = None
    if study.spec.economics:
        profits = iter(
            resampled_totals(study, (loan_book(study).profit * one for four in cells.values() for one in four.values()))
        )

    yield lead(sentences(*(_verdict(study, name, cells[name, False]) for name in study.spec.challengers[:3])))
    for (name, equal_rate), four in cells.items():
        yield _table(study, name, four, profits, equal_rate=equal_rate, also_equal=(name, True) not in cells)
    yield from _unknown_outcomes(study, {name: cells[name, False] for name in study.spec.challengers})


def _bad_rate(study: Study, cell: Floats) -> Estimate:
    loans = study.reviewed
    return part_rate(loans.known.outcome, loans.known.design, cell[loans.has_outcome])


def _verdict(study: Study, name: str, four: _Cells) -> Message:
    taken, dropped = four["challenger_only"], four["champion_only"]
    if not (taken.any() or dropped.any()):
        return say("Under the deployed rules {model} changes no decision.", model=name)
    loans = study.reviewed
    unseen = loans.known is not loans and taken[np.isnan(loans.outcome)].any()
    _, lowest, highest = map(percent, default_rate_range(loans.outcome, taken * loans.weight))
    return sentences(
        say(
            "{model} changes {share} of the decisions: it takes on {taken} and gives up {dropped}.",
            model=name,
            share=percent(weighted_mean(taken + dropped, loans.weight)),
            taken=_loans_in_words(study, taken),
            dropped=_loans_in_words(study, dropped),
        ),
        say(
            "Counting those with no outcome, the default rate of the loans it takes on lies from {low} to {high}.",
            low=lowest,
            high=highest,
        )
        if unseen
        else None,
    )


def _loans_in_words(study: Study, cell: Floats) -> Message:
    if not cell.any():
        return say("none")
    rows, rate = max(1, round(float(cell.sum()))), percent(_bad_rate(study, cell).value)
    if rate.value is None:
        return say_count("{count} loan with no outcome", "{count} loans with no outcome", rows)
    return say_count("{count} loan (default rate {rate})", "{count} loans (default rate {rate})", rows, rate=rate)


def _table(
    study: Study, name: str, four: _Cells, profits: Iterator[Floats] | None, *, equal_rate: bool, also_equal: bool
) -> Table:
    loans, portfolio = study.reviewed, study.portfolio
    means = [
        (title, values[loans.rows], unit)
        for title, values, unit in (
            (say("Mean amount"), portfolio.amount, Unit.MONEY),
            (say("Mean term, months"), portfolio.term_months, Unit.COUNT),
        )
        if values is not None
    ]

    def measure(metric: str, value: Estimate | float, unit: Unit, cell: str) -> Figure:
        metric = f"equal_rate_{metric}" if equal_rate else metric
        return study.measure(metric, value, unit, model=name, sample=study.headline, item=cell)

    rows: list[list[Cell]] = [
        [
            _CELLS[cell],
            measure("swap_rows", share.sum(), Unit.COUNT, cell),
            percent(weighted_mean(share, loans.weight)),
            measure("swap_defaults", np.nansum(share * loans.outcome), Unit.COUNT, cell),
            measure("swap_default_rate", _bad_rate(study, share), Unit.PERCENT, cell),
            *(study.figure(weighted_mean(values, share * loans.weight), unit) for _, values, unit in means),
            *([measure("swap_profit", percentile_estimate(next(profits)), Unit.MONEY, cell)] if profits else []),
        ]
        for cell, share in four.items()
    ]
    if equal_rate:
        title = say("{model} against {champion}, at equal approval rate")
    elif also_equal:
        title = say("{model} against {champion}, under the deployed rules, which approve equally")
    else:
        title = say("{model} against {champion}, under the deployed rules")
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
        ],
        rows=rows,
        emphasis=[1, 2],
    )


def _unknown_outcomes(study: Study, cells: dict[str, _Cells]) -> Iterator[Table]:
    loans = study.reviewed
    unknown = np.isnan(loans.outcome)
    if not unknown.any():
        return
    rows: list[list[Cell]] = []
    for name, four in cells.items():
        taken, change = four["challenger_only"], four["challenger_only"] - four["champion_only"]
        observed, lowest, highest = default_rate_range(loans.outcome, taken * loans.weight)
        figures = [
            ("swap_ins_without_outcome", taken[unknown].sum(), Unit.COUNT),
            ("swap_outs_without_outcome", four["champion_only"][unknown].sum(), Unit.COUNT),
            ("swap_in_default_rate_lowest", lowest, Unit.PERCENT),
            ("swap_in_default_rate_highest", highest, Unit.PERCENT),
        ]
        if study.portfolio.pricing:
            held, stakes = loan_book(study), stated_payoffs(study)
            gain, loss = max(held.total(taken * stakes.gain), 0), held.total(taken * stakes.loss)
            worst, best = profit_range(held, change)
            figures += [
                ("swap_in_break_even", ratio(gain, gain + loss), Unit.PERCENT),
                ("profit_difference_worst_case", worst, Unit.MONEY),
                ("profit_difference_best_case", best, Unit.MONEY),
            ]
        measures = [study.measure(*figure, model=name, sample=study.headline) for figure in figures]
        rows.append([name, *measures[:2], percent(observed), *measures[2:]])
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
    yield Table(
        title=say("What the swapped loans with no outcome could change"),
        columns=list(columns[: len(rows[0])]),
        rows=rows,
    )
