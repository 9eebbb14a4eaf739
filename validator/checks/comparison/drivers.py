"""Where a challenger's difference in profit comes from: term, amount and segment."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from validator.binning.bins import quantile_bins
from validator.binning.segments import shown_segments
from validator.checks.comparison.differences import whole_gap
from validator.checks.comparison.gaps import money_and_gini_disagree
from validator.checks.comparison.repricing import gain_from_terms
from validator.checks.comparison.wording import BACK_TESTED, ENOUGH_SWAPPED, GAIN_IS_KNOWN, back_tested_challengers
from validator.checks.presenting import (
    DEFAULT_RATE_AXIS,
    interval_series,
    left_blank,
    measure_for,
    measure_gain,
    money_with_interval,
    sentences,
)
from validator.checks.unknowns import unknown_caveat
from validator.decisions.alike import differing
from validator.decisions.approvals import approval_order, at_champions_rate, deployed_approvals, swapped
from validator.decisions.book import loan_book, total
from validator.decisions.declines import without_outcome
from validator.decisions.few import (
    kept_apart,
    shown_profits,
)
from validator.decisions.inference import reject_inference, whole_earnings, whole_profits
from validator.decisions.lending import change_of_model, changes_nothing, lending_by, reach
from validator.decisions.strategy import eligible
from validator.declaration import CHALLENGER, ECONOMICS, OUTCOMES, RULE, NotRunError, check
from validator.performance.models import known_ranking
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
from validator.stats.arrays import Flags, Floats, Ints, divide, sum_by, weighted_mean
from validator.stats.draws import Draws
from validator.stats.proportions import group_rates
from validator.stats.ranking import gini
from validator.study import Study

_MOST_BANDS = 5
"""The most bands that the loans are cut into by term, or by amount."""
_MOST_IMPUTED = 0.01
"""The greatest share of the loans whose term, or amount, may be that of like loans if it is to be banded."""
_SEGMENTS_SHOWN = 8
_PART_METRICS = {"within": "gain_within_bands", "between": "gain_between_bands", "level": "gain_from_approval_rate"}
"""The metric for each part of a gain in profit: ranking inside bands, the mix of bands, and approving more or fewer."""


@dataclass(frozen=True, eq=False)
class _LoanBands:
    """The loans under review in bands of term or of amount."""

    key: str
    """What the bands are of, as `results.json` calls it: "term" or "amount"."""
    name: Message
    """What a sentence calls the quantity that is banded."""
    labels: list[Value]
    band: Ints
    """Each loan's band, as its position in `labels`."""


_Gains = dict[tuple[str, _LoanBands, str], Draws]
"""Bootstrap draws of each part of a challenger's gain in profit, by challenger, banding and part."""


@check(
    "comparison.drivers",
    say("Where the difference comes from"),
    needs=[CHALLENGER, ECONOMICS, RULE, OUTCOMES, ENOUGH_SWAPPED, GAIN_IS_KNOWN, BACK_TESTED],
)
def drivers(study: Study) -> Iterator[Block]:
    """Split each challenger's gain into ranking inside bands, the mix of bands, and approving more or fewer."""
    bandings = list(_bandings(study))
    if not bandings and not study.portfolio.segments:
        raise NotRunError(
            say("Terms and amounts are absent, incomplete or all alike, and there are no segments."), "data.segments"
        )
    changes = {
        (*pair, part): lending_by(study, study.spec.champion, change)
        for pair in product(back_tested_challengers(study), bandings)
        for part, change in zip(_PART_METRICS, _changes(study, *pair), strict=True)
    }
    gains = whole_profits(study, changes)
    verdicts = {
        name: _result_in_words(study, name, bandings, gains) for name in back_tested_challengers(study) if bandings
    }
    yield lead(
        sentences(*verdicts.values()) if verdicts else say("The difference in profit is shown for each segment.")
    )
    yield from unknown_caveat(study)
    for name in verdicts if len(verdicts) <= 3 else []:
        bands, part = _main_part(study, name, bandings, gains)
        if part == "between" and money_and_gini_disagree(study, name) and not _is_mostly_terms(study, name):
            wording = say("For {model}, {band} explains the difference: it approves another mix of {band} bands.")
            yield conclusion(wording.given(model=name, band=bands.name))
    if bandings:
        yield _parts_table(study, bandings, gains)
        yield from (exhibit(study, bands) for exhibit in (_band_chart, _band_table) for bands in bandings)
    if study.portfolio.segments:
        yield _segment_table(study)


def _bandings(study: Study) -> Iterator[_LoanBands]:
    """The bands of term and of amount, where those are known and vary."""
    loans = study.reviewed
    for key, name, role in (("term", say("term"), "term_months"), ("amount", say("amount"), "amount")):
        values, imputed = getattr(study.portfolio, role), study.portfolio.imputed.get(role)
        # Those who were given the mean would fill one band, which would then seem to explain the difference.
        if imputed is not None and imputed[loans.rows].mean() > _MOST_IMPUTED:
            continue
        if values is not None and np.ptp(values[loans.rows]) > 0:
            bins = quantile_bins(NumericColumn(values), loans, _MOST_BANDS, isolate=False)
            column = NumericColumn(values[loans.rows])
            apart = study.portfolio.people.apart(loans.groupings(bins.assign(column)), bins.regular + 1)
            bins = replace(bins, edges=bins.edges[apart[1:-1]])
            used, band_of = np.unique(bins.assign(column), return_inverse=True)
            yield _LoanBands(key, name, [bins.labels()[band] for band in used], band_of)


def _changes(study: Study, name: str, bands: _LoanBands) -> Floats:
    """The steps from the champion's decision to the challenger's: inside bands, then across them, then in number."""
    champion, weight = deployed_approvals(study, study.spec.champion), study.reviewed.weight
    at_band_rates = np.empty(len(weight))
    for band in range(len(bands.labels)):
        rows = np.flatnonzero(bands.band == band)
        rate = weighted_mean(champion[rows], weight[rows])
        at_band_rates[rows] = approve_best(approval_order(study, name).take(rows), weight[rows], rate)
    at_band_rates *= eligible(study, name)
    between = kept_apart(study, {"equal rate": at_champions_rate(study, name), "band rates": at_band_rates})
    return np.diff([champion, between["band rates"], between["equal rate"], deployed_approvals(study, name)], axis=0)


def _main_part(study: Study, name: str, bandings: list[_LoanBands], gains: _Gains) -> tuple[_LoanBands, str]:
    """The bands whose mix explains most of the challenger's difference in profit, and the largest part by them."""
    way = np.sign(whole_gap(study, name))
    bands = max(bandings, key=lambda bands: way * gains[name, bands, "between"].estimate)
    return bands, max(_PART_METRICS, key=lambda part: way * gains[name, bands, part].estimate)


def _is_mostly_terms(study: Study, name: str) -> bool:
    """Whether the challenger's prices, limits and reviews move its profit more than its decisions do."""
    terms = gain_from_terms(study, name)
    return abs(terms) > abs(whole_gap(study, name) - terms)


def _result_in_words(study: Study, name: str, bandings: list[_LoanBands], gains: _Gains) -> Message:
    """A sentence on which part explains most of the challenger's difference in profit."""
    if changes_nothing(study, name):
        return say("{model} changes no decision.", model=name)
    if _is_mostly_terms(study, name):
        terms = gain_from_terms(study, name)
        wording = say(
            "For {model}, the difference comes mainly from its prices, limits and reviews: {terms}, against {rest} "
            "from its decisions."
        )
        return wording.given(
            model=name, terms=money(terms, signed=True), rest=money(whole_gap(study, name) - terms, signed=True)
        )
    if not whole_gap(study, name):
        return say("The decisions that {model} changes make no difference to the observed profit.", model=name)
    (bands, main), rule = _main_part(study, name, bandings, gains), study.spec.rule_of(name)
    parts = {part: gains[name, bands, part] for part in _PART_METRICS}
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
    }[main]
    return wording.given(
        model=name,
        band=bands.name,
        **{part: money_with_interval(study, draws, signed=True) for part, draws in parts.items()},
    )


def _parts_table(study: Study, bandings: list[_LoanBands], gains: _Gains) -> Table:
    """A table of each challenger's difference in profit, split into its parts."""
    has_terms = any(gain_from_terms(study, name) for name in back_tested_challengers(study))
    rows: list[list[Cell]] = []
    for name, bands in product(back_tested_challengers(study), bandings):
        parts = (
            measure_gain(study, name, metric, gains[name, bands, part], bands.key)
            for part, metric in _PART_METRICS.items()
        )
        from_terms = (
            measure_for(study, name)("gain_from_terms", gain_from_terms(study, name), Unit.MONEY, signed=True)
            if has_terms
            else None
        )
        rows.append([name, bands.name, *parts, *[from_terms] * has_terms, money(whole_gap(study, name), signed=True)])
    return Table(
        title=say("The difference in profit, in its parts"),
        columns=[
            say("Challenger"),
            say("Bands of"),
            say("Ranking inside bands"),
            say("Mix of bands"),
            say("Approving more or fewer"),
            *[say("Prices, limits and reviews")] * has_terms,
            say("Total"),
        ],
        rows=rows,
        groups=1,
    )


def _band_chart(study: Study, bands: _LoanBands) -> Chart:
    """A chart of the default rate, each model's mean PD and the break-even PD in each band of term or amount."""
    loans, size, payoffs = study.reviewed, len(bands.labels), loan_book(study, study.spec.champion).payoffs
    known, band_of, places = loans.known, bands.band[loans.known_positions], list(range(size))
    observed = group_rates(known.outcome, known.design, band_of, size)

    def by_band(values: Floats) -> Floats:
        return divide(sum_by(band_of, values[loans.known_positions] * known.design.weight, size), observed.weight)

    series = [interval_series(study, "points", places, map(observed.estimate, places), label=say("Observed"))]
    for model in study.models_with_pd:
        series.append(Series(style="line", x=places, y=by_band(study.pd(model)[loans.rows]), model=model, label=model))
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
    """A table of each model's Gini, approval rate and gain inside each band of term or amount."""
    loans, known = study.reviewed, study.reviewed.known
    gains = {model: whole_earnings(study, change_of_model(study, model)) for model in study.models}
    is_shown = {model: _shown_gains(study, model, bands.band, len(bands.labels)) for model in study.models}
    rows: list[list[Cell]] = []
    for band, label in enumerate(bands.labels):
        inside = bands.band == band
        observed = loans.where(inside).known
        weight = known.weight * inside[loans.known_positions]
        for model in study.models:
            pd, order = study.portfolio.scores[model].pd, known_ranking(study, study.headline, model)
            gain = total(study, inside * gains[model]) if is_shown[model][band] else np.nan
            rows.append(
                [
                    label,
                    model,
                    percent(weighted_mean(observed.outcome, observed.weight)),
                    None if pd is None else percent(weighted_mean(pd[observed.rows], observed.weight)),
                    index(gini(*order.classes(known.outcome, weight))),
                    percent(weighted_mean(deployed_approvals(study, model)[inside], loans.weight[inside])),
                    None if model == study.spec.champion else money(gain, signed=True),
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
        note=None if np.all(list(is_shown.values())) else left_blank(study),
    )


def _shown_gains(study: Study, name: str, group: Ints, groups: int) -> Flags:
    """In which groups of the loans under review enough people are swapped for the challenger's gain to be shown."""
    counted = differing(reach(study, change_of_model(study, name)))
    if not reject_inference(study):
        counted &= ~without_outcome(study)
    return study.portfolio.people.shown([(study.reviewed.where(counted).rows, group[counted])], groups)


def _segment_table(study: Study) -> Table:
    """A table of each challenger's swap-ins, swap-outs and gain in each segment."""
    loans = study.reviewed
    is_any_blank = False
    sized_rows: list[tuple[float, list[Cell]]] = []
    for name in back_tested_challengers(study):
        measure = measure_for(study, name, unit=Unit.MONEY, signed=True)
        change, gains = swapped(study, name), whole_earnings(study, change_of_model(study, name))
        for column in shown_segments(study).values():
            is_shown = shown_profits(study, name, column.codes[loans.rows], len(column.values))
            is_shown &= _shown_gains(study, name, column.codes[loans.rows], len(column.values))
            sizes, swap_ins, swap_outs, gain = (
                sum_by(column.codes[loans.rows], values, len(column.values))
                for values in (None, np.maximum(change, 0), np.maximum(-change, 0), gains * loans.weight)
            )
            for stratum in column.values:
                if sizes[code := stratum.code]:
                    shown = gain[code] if is_shown[code] else np.nan
                    difference = measure("segment_profit_difference", shown, item=stratum.item)
                    is_any_blank |= not is_shown[code]
                    counts = (count(values[code]) for values in (sizes, swap_ins, swap_outs))
                    sized_rows.append((abs(difference.value or 0), [stratum.label, name, *counts, difference]))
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
        note=left_blank(study) if is_any_blank else None,
    )
