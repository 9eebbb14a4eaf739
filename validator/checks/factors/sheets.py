"""A feature's sheet: its WoE table, and its default rates bin by bin."""

from collections.abc import Callable

from validator.binning.woe import Neighbours, WoeTable
from validator.checks.presenting import counted_with_another, interval_series, sentences
from validator.results import (
    Axis,
    Cell,
    Chart,
    Placement,
    Series,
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
from validator.stats.estimate import Estimate
from validator.study import Study

_FEWEST_ROWS_CHARTED = 30
"""The fewest rows with which a bin of missing, special or rare values is drawn in a chart."""


def samples_shown(study: Study) -> list[str]:
    """The names of the reference and, if it is another, of the sample under review."""
    return list(dict.fromkeys([study.reference.name, study.headline]))


def name_of(table: WoeTable) -> Value:
    """What the dossier calls a WoE table: its feature, and the model if the bins are that model's own."""
    return (
        say("{feature} (bins of {model})", feature=table.feature, model=table.model) if table.model else table.feature
    )


def _used_bins(table: WoeTable) -> list[int]:
    """The bins that hold rows in any sample, in the order in which they are shown."""
    return [place for place in table.order if any(counts.rows[place] for counts in table.counts.values())]


def _against_next(pair: Neighbours) -> Value:
    """The p-value of a bin against the next, marked where their intervals overlap."""
    return say("overlap, {p}", p=p_value(pair.p_value)) if pair.overlap else p_value(pair.p_value)


def woe_sheet(study: Study, table: WoeTable, placement: Placement) -> Table:
    """A feature's counts, default rate, WoE and IV in each bin."""
    is_pooled, table = any(sample in table.pooled for sample in samples_shown(study)), table.shown
    counts, information, labels = table.reference, table.information(study.reference.name), table.bins.labels()
    shares = divide(counts.weight, counts.weight.sum())
    pairs = {pair.first: _against_next(pair) for pair in table.neighbours(study.reference.name, study.tail)}
    bins = _used_bins(table)
    rows: list[list[Cell]] = []
    for place in bins:
        woe = index(information.log_ratio[place])
        rows.append(
            [
                labels[place],
                count(counts.rows[place]),
                percent(shares[place]),
                count(counts.events[place]),
                study.figure(counts.estimate(place), Unit.PERCENT),
                say("† {level}", level=woe) if place in information.one_sided else woe,
                index(information.terms[place]),
                pairs.get(place),
            ]
        )
    columns: list[Value] = [say("Bin"), say("Rows"), say("Share"), say("Defaults"), say("Default rate")]
    columns += [say("WoE"), say("IV"), say("P-value against next bin")]
    if study.reviewed is not study.reference:
        reviewed, reviewed_woe = table.counts[study.headline], table.information(study.headline).log_ratio
        columns += [
            say("Default rate, {sample}", sample=study.reviewed.title),
            say("WoE, {sample}", sample=study.reviewed.title),
        ]
        for row, place in zip(rows, bins, strict=True):
            row += [percent(reviewed.rate[place]), index(reviewed_woe[place])] if reviewed.rows[place] else [None, None]
    wording = say("{name}, on its declared bins") if table.declared else say("{name}, on proposed bins")
    notes = [say("† The bin holds one class only, so 0.5 was added to both counts.")] * bool(len(information.one_sided))
    notes += [counted_with_another(study)] * is_pooled
    note = sentences(*notes) if notes else None
    title = study.reference.caption(wording.given(name=name_of(table)))
    return Table(title=title, columns=columns, rows=rows, note=note, placement=placement)


def points_by_sample(study: Study, estimates: Callable[[str], list[Estimate]]) -> list[Series]:
    """A series of points for each sample shown, one below the other, given the estimates for a sample's name."""
    series = []
    for name in samples_shown(study):
        points, title = estimates(name), study.samples[name].title
        series.append(
            interval_series(study, "points", range(len(points)), points, label=title, sample=name, horizontal=True)
        )
    return series


def rate_chart(study: Study, table: WoeTable, placement: Placement) -> Chart:
    """A feature's default rate in each bin, with intervals."""
    table = table.shown
    labels, rows = table.bins.labels(), table.reference.rows
    # A set-apart bin with a handful of rows has an interval that would dwarf all the others.
    bins = [place for place in _used_bins(table) if place < table.bins.regular or rows[place] >= _FEWEST_ROWS_CHARTED]
    return Chart(
        title=say("Default rate by {name}", name=name_of(table)),
        x=Axis(label=say("Default rate"), unit=Unit.PERCENT),
        y=Axis(categories=[labels[place] for place in bins]),
        series=points_by_sample(study, lambda sample: list(map(table.counts[sample].estimate, bins))),
        width="half",
        placement=placement,
    )
