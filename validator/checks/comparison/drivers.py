from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from validator.binning.bins import quantile_bins
from validator.checks.comparison.gaps import money_and_gini_disagree, profit_gap_draws, swapped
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
    Text,
    Unit,
    Value,
    conclusion,
    count,
    lead,
    money,
    percent,
    say,
)
from validator.stats.approval import approve_best
from validator.stats.arrays import Floats, Ints, divide, sum_by, weighted_mean
from validator.stats.estimate import percentile_estimate
from validator.stats.proportions import group_rates
from validator.stats.ranking import gini
from validator.study import Study

_BANDS = 5
_SHOWN_SEGMENTS = 8


@dataclass(frozen=True)
class _Bands:
    key: str
    name: Message
    labels: list[Value]
    band: Ints
    """For each row of the sample under review."""

    def members(self) -> list[Ints]:
        return [np.flatnonzero(self.band == one) for one in range(len(self.labels))]


@dataclass(frozen=True)
class _Split:
    """A challenger's gain in three parts that add up to it, as bootstrap draws."""

    bands: _Bands
    within: Floats
    between: Floats
    level: Floats


@check("comparison.drivers", say("Where the difference comes from"), needs=[CHALLENGER, ECONOMICS, RULE, OUTCOMES])
def drivers(study: Study) -> Iterator[Block]:
    bands = list(_bands(study))
    if not bands and not study.portfolio.segments:
        raise NotRunError(
            say("Terms and amounts are absent or do not vary, and there are no segments."), "data.segments"
        )
    splits = _splits(study, bands)
    verdicts = {name: _verdict(study, name, found) for name, found in splits.items() if found}
    yield lead(
        sentences(*verdicts.values()) if verdicts else say("The difference in profit is shown for each segment.")
    )
    for name, verdict in verdicts.items():
        if money_and_gini_disagree(study, name):
            yield Text(message=verdict, placement="sign_off", about=name)
            if len(verdicts) <= 3:
                yield conclusion(verdict)
    if bands:
        yield _split_table(study, splits)
        yield from (_band_chart(study, one) for one in bands)
        yield from (_band_table(study, one) for one in bands)
    if study.portfolio.segments:
        yield _segment_table(study)


def _bands(study: Study) -> Iterator[_Bands]:
    loans = study.reviewed
    for key, name, values in (
        ("term", say("term"), study.portfolio.term_months),
        ("amount", say("amount"), study.portfolio.amount),
    ):
        if values is not None and np.ptp(values[loans.rows]) > 0:
            bins = quantile_bins(NumericColumn(values), loans, _BANDS, isolate=False)
            used, band_of = np.unique(bins.assign(NumericColumn(values[loans.rows])), return_inverse=True)
            yield _Bands(key, name, [bins.labels()[one] for one in used], band_of)


def _at_champions_band_rates(study: Study, name: str, bands: _Bands) -> Floats:
    champion, weight = deployed_approvals(study, study.spec.champion), study.reviewed.weight
    approved = np.empty(len(weight))
    for rows in bands.members():
        approved[rows] = approve_best(
            approval_order(study, name).take(rows), weight[rows], weighted_mean(champion[rows], weight[rows])
        )
    return approved


def _splits(study: Study, bands: list[_Bands]) -> dict[str, list[_Split]]:
    """Walks from the champion's decisions to the challenger's: first inside bands, then across them, then in number."""
    champion, profit = deployed_approvals(study, study.spec.champion), loan_book(study).profit
    steps: list[Floats] = []
    for name in study.spec.challengers:
        for one in bands:
            path = [
                champion,
                _at_champions_band_rates(study, name, one),
                at_champions_rate(study, name),
                deployed_approvals(study, name),
            ]
            steps += list(np.diff(path, axis=0) * profit)
    draws = iter(resampled_totals(study, steps))
    return {
        name: [_Split(one, next(draws), next(draws), next(draws)) for one in bands] for name in study.spec.challengers
    }


def _verdict(study: Study, name: str, splits: list[_Split]) -> Message:
    gap = profit_gap_draws(study, name)[0]
    if not swapped(study, name).any():
        return say("{model} changes no decision.", model=name)
    if not gap:
        return say("The decisions that {model} changes make no difference to the observed profit.", model=name)
    way, rule = np.sign(gap), study.spec.rule_of(name)
    split = max(splits, key=lambda one: way * one.between[0])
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
    }[max(parts, key=lambda part: way * parts[part][0])]
    return wording.given(
        model=name,
        band=split.bands.name,
        **{part: money_with_interval(study, draws, signed=True) for part, draws in parts.items()},
    )


def _split_table(study: Study, splits: dict[str, list[_Split]]) -> Table:
    rows: list[list[Cell]] = [
        [
            name,
            split.bands.name,
            *(
                study.measure(
                    metric,
                    percentile_estimate(draws),
                    Unit.MONEY,
                    model=name,
                    sample=study.headline,
                    item=split.bands.key,
                    signed=True,
                )
                for metric, draws in (
                    ("gain_within_bands", split.within),
                    ("gain_between_bands", split.between),
                    ("gain_from_approval_rate", split.level),
                )
            ),
            money(profit_gap_draws(study, name)[0], signed=True),
        ]
        for name, found in splits.items()
        for split in found
    ]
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


def _band_chart(study: Study, bands: _Bands) -> Chart:
    loans, size = study.reviewed, len(bands.labels)
    known, stakes, places = loans.known, loan_book(study).stakes, np.arange(size, dtype=np.float64)
    band_of = bands.band[loans.has_outcome]
    observed = group_rates(known.outcome, known.design, band_of, size)

    def by_band(values: Floats) -> Floats:
        return divide(sum_by(band_of, values[loans.has_outcome] * known.design.weight, size), observed.weight)

    series = [interval_series(study, "points", places, map(observed.estimate, range(size)), label=say("Observed"))]
    series += [
        Series(style="line", x=places, y=by_band(study.pd(one)[loans.rows]), model=one, label=one)
        for one in study.models_with_pd
    ]
    if stakes:
        series.append(Series(style="dashed", x=places, y=by_band(stakes.break_even_pd), label=say("Break-even PD")))
    return Chart(
        title=say("Default rate and mean PD by {band}", band=bands.name),
        x=Axis(categories=bands.labels),
        y=DEFAULT_RATE_AXIS,
        series=series,
        width="half",
    )


def _band_table(study: Study, bands: _Bands) -> Table:
    loans, held = study.reviewed, loan_book(study)
    known, weight = loans.known, loans.weight
    rows: list[list[Cell]] = []
    for place, (label, members) in enumerate(zip(bands.labels, bands.members(), strict=True)):
        inside = bands.band[loans.has_outcome] == place
        for model in study.models:
            approved = deployed_approvals(study, model)
            change = held.total((bands.band == place) * swapped(study, model) * held.profit)
            rows.append(
                [
                    label,
                    model,
                    percent(weighted_mean(known.outcome[inside], known.weight[inside])),
                    percent(weighted_mean(study.pd(model)[known.rows][inside], known.weight[inside]))
                    if model in study.models_with_pd
                    else None,
                    study.figure(
                        gini(
                            *known_ranking(study, study.headline, model).classes(known.outcome, known.weight * inside)
                        ),
                        Unit.INDEX,
                    ),
                    percent(weighted_mean(approved[members], weight[members])),
                    None if model == study.spec.champion else money(change, signed=True),
                ]
            )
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
    found: list[tuple[float, list[Cell]]] = []
    for name in study.spec.challengers:
        change = swapped(study, name)
        for segment, column in study.portfolio.segments.items():
            sizes, taken, dropped, gain = (
                sum_by(column.codes[loans.rows], values, column.missing + 1)
                for values in (None, np.maximum(change, 0), np.maximum(-change, 0), change * profit * loans.weight)
            )
            for one in (stratum for stratum in strata(segment, column) if sizes[stratum.code]):
                measure = study.measure(
                    "segment_profit_difference",
                    gain[one.code],
                    Unit.MONEY,
                    model=name,
                    sample=study.headline,
                    item=one.item,
                    signed=True,
                )
                counts = (count(values[one.code]) for values in (sizes, taken, dropped))
                found.append((abs(gain[one.code]), [one.label, name, *counts, measure]))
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
        rows=[row for _, row in sorted(found, key=lambda one: -one[0])],
        shown=_SHOWN_SEGMENTS,
    )
