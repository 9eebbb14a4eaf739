from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from validator.checks.presenting import interval_series, sentences, worst_first
from validator.declaration import SEVERAL_SAMPLES, NotRunError, check
from validator.loans import Loans
from validator.performance.segments import Stratum, strata
from validator.results import (
    SAMPLE_PHRASES,
    SAMPLE_TITLES,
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
from validator.stats.arrays import Flags, Ints, ratio
from validator.stats.estimate import Estimate
from validator.stats.proportions import group_rates
from validator.study import Concern, Study, Trial

_REDRAW = say("Redraw the split at random, stratified by outcome and segment, and refit the models.")
_UNEVEN_RATE = Concern(
    limit="default_rate_gap",
    title=say("The samples differ in default rate"),
    observation=say("{stratum}: {sample} defaults at {rate}, against {rest} in the other random samples."),
    action=_REDRAW,
)
_UNEVEN_SHARE = Concern(
    limit="sample_share_gap",
    title=say("The split is out of proportion"),
    observation=say("{stratum}: {sample} holds {share} of the rows, where {intended} is intended."),
    action=_REDRAW,
)
_SHOWN_STRATA = 6


@dataclass(frozen=True)
class _Part:
    """One sample's part of one stratum."""

    label: Message
    sample: str
    cells: list[Cell]
    share_gap: Measure
    rate_gap: Measure
    gap: Estimate
    rates: tuple[Value, Value]
    """Of default, in this sample and in the rest."""


@check(
    "data.split", say("Quality of the split"), needs=[SEVERAL_SAMPLES], limits=["default_rate_gap", "sample_share_gap"]
)
def split(study: Study) -> Iterator[Block]:
    drawn = [name for name in study.samples if name != "oot"]
    if len(drawn) < 2:
        raise NotRunError(say("The only holdout is out of time, and is not expected to match the training sample."))
    pool = Loans(study.portfolio, slice(0, study.portfolio.samples[drawn[-1]].stop))
    segments = study.portfolio.segments
    family = (len(drawn) - 1) * sum(max(len(column.labels), 1) for column in segments.values())
    overall, inside = [], []
    for sample in drawn[1:]:
        member = np.zeros(len(pool), bool)
        member[study.portfolio.samples[sample]] = True
        overall += _parts(study, pool, sample, member, np.zeros(len(pool), np.intp), [None], len(drawn) - 1)
        for name, column in segments.items():
            inside += _parts(study, pool, sample, member, column.codes[pool.rows], strata(name, column), family)
    inside.sort(key=lambda part: (*worst_first([part.rate_gap, part.share_gap])[:2], -_surprise(part.gap)))
    parts = overall + inside

    yield lead(_verdict(overall, inside))
    yield from (part.share_gap for part in parts)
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
        rows=[[part.label, SAMPLE_TITLES[part.sample], *part.cells, part.rate_gap] for part in parts],
        shown=len(overall) + _SHOWN_STRATA,
        emphasis=list(range(len(overall))) if inside else [],
        note=None
        if study.spec.split.shares
        else say("No shares are stated, so each sample's overall share is taken as intended."),
    )
    if inside and any(part.rate_gap.flagged for part in parts):
        yield _chart(study, parts[: len(overall) + _SHOWN_STRATA])


def _parts(
    study: Study, pool: Loans, sample: str, member: Flags, code: Ints, groups: Sequence[Stratum | None], family: int
) -> list[_Part]:
    known, size = pool.known, len(groups)
    shares = group_rates(member, pool.design, code, size)
    defaults = group_rates(known.outcome, known.design, (2 * code.astype(np.intp) + member)[pool.has_outcome], 2 * size)
    stated = {str(name): share for name, share in study.spec.split.shares.items()}
    intended = stated.get(sample, ratio(shares.event_weight.sum(), shares.weight.sum()))
    parts = []
    for stratum in groups:
        place, label, item = (stratum.code, stratum.label, stratum.item) if stratum else (0, say("Overall"), None)
        if not shares.rows[place]:
            continue
        rest, own = 2 * place, 2 * place + 1
        bad, every = defaults.event_weight[[rest, own]], defaults.weight[[rest, own]]
        figures = {
            "share": shares.rate[place],
            "intended": intended,
            "rate": defaults.rate[own],
            "rest": defaults.rate[rest],
        }
        details: dict[str, Value] = {
            "stratum": label,
            **{name: percent(value) for name, value in figures.items()},
        }
        screening = stratum is not None
        gap = defaults.difference(own, rest).scaled(ratio(every.sum(), bad.sum()))
        share_gap = study.measure(
            "sample_share_gap",
            shares.estimate(place).transformed(lambda share: share - intended),
            Unit.POINTS,
            sample=sample,
            item=item,
            signed=True,
            trial=Trial(_UNEVEN_SHARE, family=family, screening=True, details=details) if screening or stated else None,
        )
        trial = Trial(
            _UNEVEN_RATE, int(defaults.events[[rest, own]].sum()), family, screening=screening, details=details
        )
        rate_gap = study.measure(
            "default_rate_gap", gap, Unit.PERCENT, sample=sample, item=item, signed=True, trial=trial
        )
        share = percent(figures["share"]).model_copy(update={"rating": share_gap.rating if share_gap.flagged else None})
        class_shares = [percent(ratio(one[1], one.sum())) for one in (bad, every - bad)]
        cells: list[Cell] = [
            count(shares.events[place]),
            details["intended"],
            share,
            *class_shares,
            details["rate"],
            details["rest"],
        ]
        parts.append(_Part(label, sample, cells, share_gap, rate_gap, gap, (details["rate"], details["rest"])))
    return parts


def _surprise(gap: Estimate) -> float:
    low, high = gap.between(0.025)
    return float(np.nan_to_num(ratio(abs(gap.value), high - low)))


def _verdict(overall: list[_Part], inside: list[_Part]) -> Message:
    widest = min(overall, key=lambda part: worst_first([part.rate_gap]))
    first = (
        say("The default rates of {sample} and the other random samples cannot be compared.")
        if widest.rate_gap.value is None
        else say("The default rate of {sample} is {rate}, against {rest} in the other random samples.")
    ).given(sample=SAMPLE_PHRASES[widest.sample], rate=widest.rates[0], rest=widest.rates[1])
    if not inside:
        return first
    uneven = sum(part.rate_gap.flagged or part.share_gap.flagged for part in inside)
    unclear = sum(part.rate_gap.rating == "inconclusive" and not part.share_gap.flagged for part in inside)
    return sentences(
        first,
        say(
            "Comparisons inside strata: {all} made, {uneven} out of balance and {unclear} too noisy to tell.",
            all=count(len(inside)),
            uneven=count(uneven),
            unclear=count(unclear),
        ),
    )


def _chart(study: Study, parts: list[_Part]) -> Chart:
    labels = list({part.rate_gap.item: part.label for part in parts}.values())
    series = [Series(style="guide", x=[0])]
    for sample in dict.fromkeys(part.sample for part in parts):
        own = [part for part in parts if part.sample == sample]
        places, gaps = [labels.index(part.label) for part in own], [part.gap for part in own]
        series.append(
            interval_series(study, "points", places, gaps, label=SAMPLE_TITLES[sample], sample=sample, horizontal=True)
        )
    return Chart(
        title=say("Gap in default rate between each holdout and the rest, overall and in the least even strata"),
        x=Axis(label=say("Relative gap"), unit=Unit.PERCENT),
        y=Axis(categories=list(labels)),
        series=series,
    )
