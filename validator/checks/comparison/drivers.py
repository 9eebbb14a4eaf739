"""Where a challenger's difference in profit comes from: term, amount and segment."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from validator.binning.bins import quantile_bins
from validator.checks.comparison.gaps import money_and_gini_disagree, profit_gap_draws, sign_off_text, swapped
from validator.checks.presenting import DEFAULT_RATE_AXIS, interval_series, money_with_interval, sentences
from validator.decisions.approvals import approval_order, at_champions_rate, deployed_approvals
from validator.decisions.book import loan_book, resampled_totals
from validator.declaration import CHALLENGER, ECONOMICS, OUTCOMES, RULE, NotRunError, check
from validator.performance.models import known_ranking
from validator.performance.segments import strata
from validator.portfolio import NumericColumn
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Message,
    Series,
    Table,
    Unit,
    Value,
    conclusion,
    count,
    index,
    lead,
    money,
    percent,
    say,
)
from validator.stats.approval import approve_best
from validator.stats.arrays import Floats, Ints, divide, sum_by, weighted_mean
from validator.stats.draws import Draws
from validator.stats.proportions import group_rates
from validator.stats.ranking import gini
from validator.study import Study

_MOST_BANDS = 5
_SEGMENTS_SHOWN = 8


@dataclass(frozen=True)
class _LoanBands:
    """The loans under review in bands of term or of amount."""

    key: str
    name: Message
    labels: list[Value]
    band: Ints
    """Each loan's position in `labels`."""

    def members(self) -> list[Ints]:
        """The positions of each band's loans."""
        return [np.flatnonzero(self.band == band) for band in range(len(self.labels))]


@dataclass(frozen=True)
class _GainParts:
    """A challenger's gain in three parts that add up: `within` bands, `between` them, and the approval `level`."""

    bands: _LoanBands
    within: Draws
    between: Draws
    level: Draws


@check("comparison.drivers", say("Where the difference comes from"), needs=[CHALLENGER, ECONOMICS, RULE, OUTCOMES])
def drivers(study: Study) -> Iterator[Block]:
    """Split each challenger's gain into ranking inside bands, the mix of bands, and approving more or fewer."""
    bandings = list(_bandings(study))
    if not bandings and not study.portfolio.segments:
        raise NotRunError(
            say("Terms and amounts are absent or do not vary, and there are no segments."), "data.segments"
        )
    splits = _split_gains(study, bandings)
    verdicts = {name: _verdict(study, name, splits[name]) for name in splits if bandings}
    yield lead(
        sentences(*verdicts.values()) if verdicts else say("The difference in profit is shown for each segment.")
    )
    for name, verdict in verdicts.items():
        if money_and_gini_disagree(study, name):
            yield sign_off_text(name, verdict)
            if len(verdicts) <= 3:
                yield conclusion(verdict)
    if bandings:
        yield _split_table(study, splits)
        yield from (_band_chart(study, bands) for bands in bandings)
        yield from (_band_table(study, bands) for bands in bandings)
    if study.portfolio.segments:
        yield _segment_table(study)


def _bandings(study: Study) -> Iterator[_LoanBands]:
    """The bands of term and of amount, where those are known and vary."""
    loans = study.reviewed
    for key, name, values in (
        ("term", say("term"), study.portfolio.term_months),
        ("amount", say("amount"), study.portfolio.amount),
    ):
        if values is not None and np.ptp(values[loans.rows]) > 0:
            bins = quantile_bins(NumericColumn(values), loans, _MOST_BANDS, isolate=False)
            used, band_of = np.unique(bins.assign(NumericColumn(values[loans.rows])), return_inverse=True)
            yield _LoanBands(key, name, [bins.labels()[band] for band in used], band_of)


def _at_champions_band_rates(study: Study, name: str, bands: _LoanBands) -> Floats:
    """The challenger's decision if it approved as many as the champion does in each band."""
    champion, weight = deployed_approvals(study, study.spec.champion), study.reviewed.weight
    approved = np.empty(len(weight))
    for rows in bands.members():
        approved[rows] = approve_best(
            approval_order(study, name).take(rows), weight[rows], weighted_mean(champion[rows], weight[rows])
        )
    return approved


def _split_gains(study: Study, bandings: list[_LoanBands]) -> dict[str, list[_GainParts]]:
    """Split each gain by changing the champion's decisions inside bands, then across them, then in number."""
    champion, profit = deployed_approvals(study, study.spec.champion), loan_book(study).profit
    steps: list[Floats] = []
    for name in study.spec.challengers:
        equal_rate, deployed = at_champions_rate(study, name), deployed_approvals(study, name)
        for bands in bandings:
            path = [champion, _at_champions_band_rates(study, name, bands), equal_rate, deployed]
            steps += list(np.diff(path, axis=0) * profit)
    draws = iter(resampled_totals(study, steps))
    return {name: [_GainParts(bands, *islice(draws, 3)) for bands in bandings] for name in study.spec.challengers}


def _verdict(study: Study, name: str, splits: list[_GainParts]) -> Message:
    gap = profit_gap_draws(study, name).estimate
    if not swapped(study, name).any():
        return say("{model} changes no decision.", model=name)
    if not gap:
        return say("The decisions that {model} changes make no difference to the observed profit.", model=name)
    way, rule = np.sign(gap), study.spec.rule_of(name)
    split = max(splits, key=lambda split: way * split.between.estimate)
    parts = {"within": split.within, "between": split.between, "level": split.level}
    wording = {
        "between": say(
            "For {model}, {band} explains the difference: approving another mix of {band} bands brings {between:full}, "
            "while its ranking inside them brings {within}."
        ),
        "within": say(
            "For {model}, the difference comes mainly from which loans it picks among those of like {band}: "
            "{within:full}, against {between} from another mix of bands."
        ),
        "level": say(
            "For {model}, the difference comes mainly from how its recorded decisions depart from its ranking or "
            "from the champion's approval rate: {level:full}, against {within} "
            "from its ranking among loans of like {band}."
        )
        if rule and rule.column
        else say(
            "For {model}, the difference comes mainly from how many loans its rule approves: {level:full}, "
            "against {within} from its ranking among loans of like {band}."
        ),
    }[max(parts, key=lambda part: way * parts[part].estimate)]
    return wording.given(
        model=name,
        band=split.bands.name,
        **{part: money_with_interval(study, draws, signed=True) for part, draws in parts.items()},
    )


def _split_table(study: Study, splits: dict[str, list[_GainParts]]) -> Table:
    rows: list[list[Cell]] = []
    for name in splits:
        measure = partial(study.measure, unit=Unit.MONEY, model=name, sample=study.headline, signed=True)
        total = money(profit_gap_draws(study, name).estimate, signed=True)
        for split in splits[name]:
            within = measure("gain_within_bands", split.within.with_interval(), item=split.bands.key)
            between = measure("gain_between_bands", split.between.with_interval(), item=split.bands.key)
            level = measure("gain_from_approval_rate", split.level.with_interval(), item=split.bands.key)
            rows.append([name, split.bands.name, within, between, level, total])
    return Table(
        title=say("The difference in profit, in three parts"),
        columns=[
            say("Challenger"),
            say("Bands of"),
            say("Ranking inside bands"),
            say("Mix of bands"),
            say("Approving more or fewer"),
            say("Total"),
        ],
        rows=rows,
        groups=1,
    )


def _band_chart(study: Study, bands: _LoanBands) -> Chart:
    loans, size = study.reviewed, len(bands.labels)
    known, payoffs, places = loans.known, loan_book(study).payoffs, np.arange(size, dtype=np.float64)
    band_of = bands.band[loans.has_outcome]
    observed = group_rates(known.outcome, known.design, band_of, size)

    def by_band(values: Floats) -> Floats:
        return divide(sum_by(band_of, values[loans.has_outcome] * known.design.weight, size), observed.weight)

    series = [interval_series(study, "points", places, map(observed.estimate, range(size)), label=say("Observed"))]
    series += [
        Series(style="line", x=places, y=by_band(study.pd(model)[loans.rows]), model=model, label=model)
        for model in study.models_with_pd
    ]
    if payoffs:
        series.append(Series(style="dashed", x=places, y=by_band(payoffs.break_even_pd), label=say("Break-even PD")))
    return Chart(
        title=say("Default rate and mean PD by {band}", band=bands.name),
        x=Axis(categories=bands.labels),
        y=DEFAULT_RATE_AXIS,
        series=series,
        width="half",
    )


def _band_table(study: Study, bands: _LoanBands) -> Table:
    loans, book = study.reviewed, loan_book(study)
    known, weight = loans.known, loans.weight
    rows: list[list[Cell]] = []
    for place, (label, members) in enumerate(zip(bands.labels, bands.members(), strict=True)):
        inside = bands.band[loans.has_outcome] == place
        default_rate = percent(weighted_mean(known.outcome[inside], known.weight[inside]))
        for model in study.models:
            mean_pd = gain = None
            if model in study.models_with_pd:
                mean_pd = percent(weighted_mean(study.pd(model)[known.rows][inside], known.weight[inside]))
            if model != study.spec.champion:
                gain = money(book.total((bands.band == place) * swapped(study, model) * book.profit), signed=True)
            classes = known_ranking(study, study.headline, model).classes(known.outcome, known.weight * inside)
            approved = percent(weighted_mean(deployed_approvals(study, model)[members], weight[members]))
            rows.append([label, model, default_rate, mean_pd, index(gini(*classes)), approved, gain])
    return Table(
        title=say("The models inside each band of {band}", band=bands.name),
        columns=[
            say("Band"),
            say("Model"),
            say("Default rate"),
            say("Mean PD"),
            say("Gini inside"),
            say("Approval rate"),
            say("Gain over champion"),
        ],
        rows=rows,
        groups=1,
    )


def _segment_table(study: Study) -> Table:
    loans, profit = study.reviewed, loan_book(study).profit
    sized_rows: list[tuple[float, list[Cell]]] = []
    for name in study.spec.challengers:
        measure = partial(study.measure, unit=Unit.MONEY, model=name, sample=study.headline, signed=True)
        change = swapped(study, name)
        for segment, column in study.portfolio.segments.items():
            sizes, swap_ins, swap_outs, gain = (
                sum_by(column.codes[loans.rows], values, column.missing + 1)
                for values in (None, np.maximum(change, 0), np.maximum(-change, 0), change * profit * loans.weight)
            )
            for stratum in strata(segment, column):
                if sizes[code := stratum.code]:
                    difference = measure("segment_profit_difference", gain[code], item=stratum.item)
                    counts = (count(values[code]) for values in (sizes, swap_ins, swap_outs))
                    sized_rows.append((abs(gain[code]), [stratum.label, name, *counts, difference]))
    return Table(
        title=say("The swap set by segment, the largest differences first"),
        columns=[
            say("Segment"),
            say("Challenger"),
            say("Rows"),
            say("Swap-ins"),
            say("Swap-outs"),
            say("Gain over champion"),
        ],
        rows=[row for _, row in sorted(sized_rows, key=lambda sized: -sized[0])],
        shown=_SEGMENTS_SHOWN,
    )
