"""The check that the randomly drawn samples are alike, overall and inside each segment."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from validator.binning.segments import SegmentValue, segments_of, shown_segments
from validator.checks.data.drawing import is_drawn_at_random
from validator.checks.presenting import interval_series, sentences, with_rating_of, worst_first
from validator.declaration import SEVERAL_SAMPLES, NotRunError, check
from validator.loans import Loans, Sample
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Measure,
    Message,
    Series,
    Table,
    Unit,
    Value,
    count,
    lead,
    percent,
    say,
)
from validator.stats.arrays import Flags, Ints, divide, ratio
from validator.stats.estimate import Estimate
from validator.stats.proportions import group_rates
from validator.study import Concern, Study, Trial

_REDRAW = say("Redraw the split at random, stratified by outcome and segment, and refit the models.")
"""The action that a finding on an uneven split recommends."""
_UNEVEN_RATE = Concern(
    limit="default_rate_gap",
    title=say("The samples differ in default rate"),
    observation=say("{stratum}: {sample} defaults at {rate}, against {rest} in the other random samples."),
    action=_REDRAW,
)
"""The concern that randomly drawn samples differ in default rate."""
_UNEVEN_SHARE = Concern(
    limit="sample_share_gap",
    title=say("The split is out of proportion"),
    observation=say("{stratum}: {sample} holds {share} of the rows, where {intended} is intended."),
    action=_REDRAW,
)
"""The concern that a holdout does not hold its intended share of the rows."""
_OBSERVED_GAP = 0.05
"""The gap between samples in the share of loans with an outcome, beyond chance, that makes their rates unlike."""
_STRATA_SHOWN = 6


class _Comparison(NamedTuple):
    """One holdout against the other random samples, overall or in one stratum."""

    label: Message
    """What the dossier calls the stratum, or "Overall"."""
    holdout: Sample
    details: dict[str, Value]
    """The shares and default rates that sentences quote."""
    cells: list[Cell]
    share_gap: Measure
    """The holdout's share of the rows less its intended share."""
    rate_gap: Measure
    """The holdout's default rate less that of the other random samples, as a share of their joint rate."""
    gap_estimate: Estimate
    """The relative gap in default rate as an estimate, which can give its interval at any confidence."""


@check(
    "data.split", say("Quality of the split"), needs=[SEVERAL_SAMPLES], limits=["default_rate_gap", "sample_share_gap"]
)
def split(study: Study) -> Iterator[Block]:
    """Tests each random holdout's share of the rows, and its default rate against the other random samples."""
    drawn = list(takewhile(partial(is_drawn_at_random, study), study.populations.values()))
    if len(drawn) < 2:
        raise NotRunError(say("The samples are not a random split, so they are not expected to match."))
    pool, holdouts = Loans(study.portfolio, slice(0, sum(map(len, drawn)))), drawn[1:]
    segments = study.portfolio.segments
    family = len(holdouts) * sum(max(len(column.labels), 1) for column in segments.values())
    overall: list[_Comparison] = []
    inside: list[_Comparison] = []
    for holdout in holdouts:
        overall += _compare(study, pool, holdout, np.zeros(len(pool), np.intp), [None], len(holdouts))
        for name, column in segments.items():
            inside += _compare(study, pool, holdout, column.codes[pool.rows], segments_of(name, column), family)
    inside.sort(key=_least_even_first)
    comparisons, shown = overall + inside, len(overall) + _STRATA_SHOWN

    yield lead(_result_in_words(overall, inside))
    yield from (row.share_gap for row in comparisons)  # Findings then name the least even strata first.
    yield Table(
        title=say("Each holdout's share of the random samples, and its default rate against the rest"),
        columns=[
            say("Stratum"),
            say("Sample"),
            say("Rows"),
            say("Intended share"),
            say("Share of rows"),
            say("Share of bads"),
            say("Share of goods"),
            say("Default rate"),
            say("In the rest"),
            say("Relative gap"),
        ],
        rows=[row.cells for row in comparisons],
        shown=shown,
        emphasis=list(range(len(overall))) if inside else [],
        note=None
        if study.spec.split.shares
        else say("No shares are stated, so each sample's overall share is taken as intended."),
    )
    if inside and any(row.rate_gap.flagged for row in comparisons):
        yield _chart(study, comparisons[:shown])


def _compare(
    study: Study, pool: Loans, holdout: Sample, codes: Ints, groups: Sequence[SegmentValue | None], family: int
) -> Iterator[_Comparison]:
    """Compare the holdout with the rest of the pool in each stratum, given each row's code. None is the whole pool."""
    known, stated = pool.known, {str(name): share for name, share in study.spec.split.shares.items()}
    in_holdout = np.zeros(len(pool), bool)
    in_holdout[holdout.rows] = True
    shares = group_rates(in_holdout, pool.design, codes, len(groups))
    sides = 2 * codes.astype(np.intp) + in_holdout
    defaults = group_rates(known.outcome, known.design, sides[pool.known_positions], 2 * len(groups))
    has_rates = _strata_with_rates(study, pool, holdout, codes, groups)
    is_small = study.portfolio.people.are_few_in((pool.rows, codes), len(groups))
    intended = stated.get(holdout.name, shares.event_weight.sum() / shares.weight.sum())
    is_comparable = _are_observed_alike(pool, holdout)
    for stratum in groups:
        code, label, item = (stratum.code, stratum.label, stratum.item) if stratum else (0, say("Overall"), None)
        if (stratum and is_small[code]) or not shares.rows[code]:
            continue
        rest, own = both = [2 * code, 2 * code + 1]
        bad, total = defaults.event_weight[both] if has_rates[code] else np.full(2, np.nan), defaults.weight[both]
        share, rest_rate, rate = map(percent, (shares.rate[code], *divide(bad, total)))
        details: dict[str, Value] = {
            "stratum": label,
            "share": share,
            "intended": percent(intended),
            "rate": rate,
            "rest": rest_rate,
        }
        measure = partial(study.measure, sample=holdout.name, item=item, signed=True, of=pool)
        trial = Trial(_UNEVEN_SHARE, family=family, screening=True, details=details) if stratum or stated else None
        excess = shares.estimate(code).transformed(lambda share: share - intended)
        share_gap = measure("sample_share_gap", excess, Unit.POINTS, trial=trial)
        events = int(defaults.events[both].sum())
        trial = Trial(_UNEVEN_RATE, events, family, screening=bool(stratum), details=details, symptom=True)
        gap = defaults.difference(own, rest).scaled(ratio(total.sum(), bad.sum()))
        rate_gap = measure("default_rate_gap", gap, Unit.PERCENT, trial=trial if is_comparable else None)
        cells: list[Cell] = [
            label,
            holdout.title,
            count(shares.events[code]),
            percent(intended),
            with_rating_of(share, share_gap) if share_gap.flagged else share,
            *(percent(ratio(weights[1], weights.sum())) for weights in (bad, total - bad)),
            rate,
            rest_rate,
            rate_gap,
        ]
        yield _Comparison(label, holdout, details, cells, share_gap, rate_gap, gap)


def _strata_with_rates(
    study: Study, pool: Loans, holdout: Sample, codes: Ints, groups: Sequence[SegmentValue | None]
) -> Flags:
    """Which strata's default rates may be shown, in the holdout and in the rest, given each row's code."""
    if not (stratum := groups[0]):
        return np.ones(1, bool)
    known, code_of = pool.known, codes[pool.known_positions]
    inside = np.isin(known.row_numbers, holdout.row_numbers, kind="table")
    sides = [(known.row_numbers[side], code_of[side]) for side in (inside, ~inside)]
    # Where the check of the segments counts strata together, the rates of each part would undo that.
    is_pooled = shown_segments(study)[stratum.item.facts["segment"].column].is_pooled
    return study.portfolio.people.shown(sides, len(groups), hidden=np.flatnonzero(is_pooled).tolist())


def _are_observed_alike(pool: Loans, holdout: Sample) -> bool:
    """Whether about as many loans have an outcome in the holdout as in the rest, so that their rates should agree."""
    in_rest = ratio(len(pool.known) - len(holdout.known), len(pool) - len(holdout))
    gap, error = abs(len(holdout.known) / len(holdout) - in_rest), (1 / len(holdout)) ** 0.5
    return not len(holdout.known) or bool(gap < _OBSERVED_GAP + error)


def _least_even_first(row: _Comparison) -> tuple[bool, bool, float]:
    """A sort key: red, amber, then by the gap in default rate over the width of its interval."""
    low, high = row.gap_estimate.between(0.025)
    surprise = np.nan_to_num(ratio(abs(row.gap_estimate.value), high - low))
    return *worst_first([row.rate_gap, row.share_gap])[:2], -surprise


def _result_in_words(overall: list[_Comparison], inside: list[_Comparison]) -> Message:
    """Sentences on the widest gap in default rate between samples, and on how many strata are out of balance."""
    widest = min(overall, key=lambda row: worst_first([row.rate_gap]))
    first = (
        say("The default rates of {sample} and the other random samples cannot be compared.")
        if widest.rate_gap.value is None
        else say("The default rate of {sample} is {rate}, against {rest} in the other random samples.")
    ).given(sample=widest.holdout.phrase, **widest.details)
    if widest.rate_gap.rating is None:
        return sentences(first, say("They are not rated, since the samples differ in which loans have an outcome."))
    if not inside:
        return first
    uneven = sum(row.rate_gap.flagged or row.share_gap.flagged for row in inside)
    unclear = sum(row.rate_gap.rating == "inconclusive" and not row.share_gap.flagged for row in inside)
    wording = say("Comparisons inside strata: {all} made, {uneven} out of balance and {unclear} too noisy to tell.")
    return sentences(first, wording.given(all=count(len(inside)), uneven=count(uneven), unclear=count(unclear)))


def _chart(study: Study, comparisons: list[_Comparison]) -> Chart:
    """A chart of the gap in default rate between each holdout and the rest, stratum by stratum."""
    labels: list[Value] = list({row.rate_gap.item: row.label for row in comparisons}.values())
    series = [Series(style="guide", x=[0])]
    for holdout in dict.fromkeys(row.holdout for row in comparisons):
        gaps = {labels.index(row.label): row.gap_estimate for row in comparisons if row.holdout is holdout}
        series.append(
            interval_series(
                study, "points", list(gaps), gaps.values(), label=holdout.title, sample=holdout.name, horizontal=True
            )
        )
    return Chart(
        title=say("Gap in default rate between each holdout and the rest, overall and in the least even strata"),
        x=Axis(label=say("Relative gap"), unit=Unit.PERCENT),
        y=Axis(categories=labels),
        series=series,
    )
