"""A feature's sheet: its WoE table, and its default rates bin by bin."""

from typing import Literal

from validator.binning.woe import Neighbours, WoeTable
from validator.checks.presenting import interval_series
from validator.declaration import Need
from validator.results import (
    SAMPLE_TITLES,
    Axis,
    Cell,
    Chart,
    Message,
    Table,
    Unit,
    Value,
    count,
    index,
    p_value,
    percent,
    say,
)
from validator.stats.arrays import divide
from validator.study import Study

BOTH_CLASSES = Need(
    lambda study: study.reference.rarer_outcomes,
    say("The development sample does not hold both defaults and good loans."),
    "data.target",
)


def name_of(table: WoeTable) -> Value:
    return (
        say("{feature} (bins of {model})", feature=table.feature, model=table.model) if table.model else table.feature
    )


def _used_bins(table: WoeTable) -> list[int]:
    return [one for one in table.order if any(counts.rows[one] for counts in table.counts.values())]


def _against_next(pair: Neighbours) -> Value:
    return say("overlap, {p}", p=p_value(pair.p_value)) if pair.overlap else p_value(pair.p_value)


def woe_sheet(study: Study, table: WoeTable, placement: Literal["appendix", "data"]) -> Table:
    counts, information, labels = table.reference, table.information(study.reference.name), table.bins.labels()
    shares = divide(counts.weight, counts.weight.sum())
    against_next = {pair.first: pair for pair in table.neighbours(study.reference.name, study.tail)}
    holdout = study.headline if study.headline != study.reference.name else None
    holdout_woe = table.information(study.headline).log_ratio
    rows: list[list[Cell]] = []
    for one in _used_bins(table):
        pair, woe = against_next.get(one), index(information.log_ratio[one])
        row: list[Cell] = [
            labels[one],
            count(counts.rows[one]),
            percent(shares[one]),
            count(counts.events[one]),
            study.figure(counts.estimate(one), Unit.PERCENT),
            say("† {level}", level=woe) if one in information.one_sided else woe,
            index(information.terms[one]),
            _against_next(pair) if pair else None,
        ]
        if holdout:
            seen = table.counts[holdout].rows[one]
            row += [percent(table.counts[holdout].rate[one]), index(holdout_woe[one])] if seen else [None, None]
        rows.append(row)
    columns: list[Value] = [
        say("Bin"),
        say("Rows"),
        say("Share"),
        say("Defaults"),
        say("Default rate"),
        say("WoE"),
        say("IV"),
        say("P-value against next bin"),
    ]
    if holdout:
        columns += [
            say("Default rate, {sample}", sample=SAMPLE_TITLES[holdout]),
            say("WoE, {sample}", sample=SAMPLE_TITLES[holdout]),
        ]
    wording = say("{name}, on its declared bins") if table.declared else say("{name}, on proposed bins")
    note: Message | None = (
        say("† The bin holds one class only, so 0.5 was added to both counts.") if len(information.one_sided) else None
    )
    title = study.reference.caption(wording.given(name=name_of(table)))
    return Table(title=title, columns=columns, rows=rows, note=note, placement=placement)


def rate_chart(study: Study, table: WoeTable, placement: Literal["body", "appendix"]) -> Chart:
    labels = table.bins.labels()
    # A set-apart bin with a handful of rows has an interval that would dwarf all the others.
    bins = [one for one in _used_bins(table) if one < table.bins.regular or table.reference.rows[one] >= 30]
    return Chart(
        title=say("Default rate by {name}", name=name_of(table)),
        x=Axis(label=say("Default rate"), unit=Unit.PERCENT),
        y=Axis(categories=[labels[one] for one in bins]),
        series=[
            interval_series(
                study,
                "points",
                range(len(bins)),
                map(table.counts[sample].estimate, bins),
                label=SAMPLE_TITLES[sample],
                sample=sample,
                horizontal=True,
            )
            for sample in dict.fromkeys([study.reference.name, study.headline])
        ],
        width="half",
        placement=placement,
    )
