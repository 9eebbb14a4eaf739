from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from validator.checks.presenting import DEFAULT_RATE_AXIS, interval_series, sentences
from validator.checks.subgroups import (
    OFF_LEVEL,
    RANKS_WORSE,
    Reading,
    Row,
    Subgroup,
    faults,
    gini_range,
    measures,
    profits,
    read,
    side_by_side,
)
from validator.declaration import DATES, OUTCOMES, NotRunError, check
from validator.loans import Loans
from validator.performance.periods import immaturity
from validator.performance.subgroups import Samples, pool
from validator.portfolio import RARE_LABEL_ROWS
from validator.results import (
    Axis,
    Block,
    Chart,
    Measure,
    Message,
    Series,
    Text,
    Unit,
    caveat,
    lead,
    say,
)
from validator.stats.calibration import Reliability
from validator.stats.estimate import Estimate
from validator.stats.ranking import Ranking
from validator.study import Study

_WEAK_PERIOD = replace(
    RANKS_WORSE,
    title=say("The model ranks poorly in some periods"),
    action=say("Find what changed then: the inputs, the applicants or the lending policy."),
    cause="weak_ranking",
)
_ODD_PERIOD = replace(
    OFF_LEVEL,
    limit="period_gap",
    title=say("Default rates depart from the model in some periods"),
    action=say("Find whether the economy, the lending policy or the data changed then, before recalibrating."),
    cause="miscalibration",
)
_SHOWN = 8
_RECENT_COHORTS = 3
_RECENT_BINS = 10


@check(
    "segments.periods",
    say("Performance by period"),
    needs=[DATES, OUTCOMES],
    limits=["group_gini_shortfall", "period_gap"],
)
def periods(study: Study) -> Iterator[Block]:
    parts = _parts(study)
    if len(parts) < 2:
        raise NotRunError(say("Fewer than two periods hold enough loans with a known outcome."), "stability.frequency")
    tested = [part for part in parts if part.samples != ("train",)] or parts
    doubt = immaturity(study)
    rows: list[Row] = []
    for part in parts:
        # Immature cohorts fall short of their PDs by nature, and that has its own finding.
        concerns = (_WEAK_PERIOD, None if doubt else _ODD_PERIOD) if part.samples == tested[0].samples else (None, None)
        rows.append(
            (part, {model: read(study, "period", part, model, 2 * len(tested), *concerns) for model in study.models})
        )

    quiet = (
        say("No period is shown to rank materially worse than the rest.")
        if doubt
        else say("No period is shown to fare materially worse than the rest.")
    )
    yield lead(sentences(faults(study, rows) or quiet, gini_range(study, rows)))
    if doubt:
        yield caveat(
            sentences(doubt, say("Calibration by period is therefore not rated, and no recalibration is advised."))
        )
    yield from measures(rows)
    yield _over_time(
        study,
        rows,
        say("Gini by period"),
        Axis(label=say("Gini"), unit=Unit.INDEX),
        study.models,
        lambda one: one.found.gini,
    )
    if study.models_with_pd:
        axis = Axis(label=say("Observed over expected"), span=(0, None))
        chart = _over_time(
            study,
            rows,
            say("Defaults against PD by period"),
            axis,
            study.models_with_pd,
            lambda one: one.found.observed_over_expected,
        )
        yield chart.model_copy(update={"series": [*chart.series, Series(style="guide", y=[1])]})
    place = {part.item: at for at, part in enumerate(parts)}
    profit = _profit(study)
    yield from side_by_side(
        study,
        say("The latest periods, and any past a limit"),
        say("Period"),
        rows,
        _SHOWN,
        lambda part: -place[part.item],
        profit,
    )
    if profit and study.samples.keys() - {"train", study.headline}:
        yield Text(message=say("Profit covers only the loans of {sample}.", sample=study.reviewed.phrase))
    if study.models_with_pd:
        yield _recent_reliability(study, tested[-_RECENT_COHORTS:])


def _parts(study: Study) -> list[Subgroup]:
    """Each period's loans outside training; where it has too few, its training loans, labelled as such."""
    calendar = study.portfolio.calendar
    assert calendar
    pools: list[Samples] = [
        tuple(name for name in study.samples if (name == "train") == fitted) for fitted in (True, False)
    ]
    chosen: dict[int, Subgroup] = {}
    for samples in filter(None, pools):
        known = pool(study, samples)
        for code, loans in enumerate(known.split(calendar.codes[known.rows], len(calendar.labels))):
            if len(loans) >= RARE_LABEL_ROWS:
                name = calendar.labels[code]
                chosen[code] = Subgroup(
                    name, say("{period} (in-sample)", period=name) if "train" in samples else name, loans, samples
                )
    return [chosen[code] for code in sorted(chosen)]


def _profit(study: Study) -> dict[str, dict[str, Measure]]:
    """Of the sample under review, which alone is priced."""
    calendar, reviewed = study.portfolio.calendar, study.reviewed.known
    assert calendar
    codes = calendar.codes[reviewed.rows]
    earned, sizes = profits(study, codes, len(calendar.labels)), np.bincount(codes)
    return {
        calendar.labels[code]: {
            model: study.measure(
                "period_profit",
                totals[code],
                Unit.MONEY,
                model=model,
                sample=study.headline,
                item=calendar.labels[code],
            )
            for model, totals in earned.items()
        }
        for code in np.flatnonzero(sizes >= RARE_LABEL_ROWS)
        if earned
    }


def _over_time(
    study: Study,
    rows: list[Row],
    title: Message,
    axis: Axis,
    models: Sequence[str],
    pick: Callable[[Reading], Estimate],
) -> Chart:
    in_sample = [part.item for part, _ in rows if "train" in part.samples]
    return Chart(
        title=title,
        x=Axis(categories=[part.item for part, _ in rows]),
        y=axis,
        series=[
            interval_series(
                study, "line", range(len(rows)), (pick(readings[model]) for _, readings in rows), model=model
            )
            for model in models
        ],
        note=say("In-sample: {first} to {last}.", first=in_sample[0], last=in_sample[-1]) if in_sample else None,
        width="half" if study.models_with_pd else "full",
    )


def _recent_reliability(study: Study, cohorts: list[Subgroup]) -> Chart:
    every = np.arange(study.portfolio.rows)
    loans = Loans(study.portfolio, np.concatenate([every[part.loans.rows] for part in cohorts]))
    series, top = [], 0.0
    for model in study.models_with_pd:
        pd = study.pd(model)[loans.rows]
        bins = Reliability.of(
            pd, Ranking.of(pd), loans.outcome, loans.design, min(_RECENT_BINS, len(loans) // RARE_LABEL_ROWS)
        )
        series.append(
            interval_series(
                study, "points", bins.mean_pd, map(bins.observed.estimate, range(len(bins.mean_pd))), model=model
            )
        )
        top = max(top, bins.mean_pd.max(), bins.observed.rate.max())
    return Chart(
        title=say("Reliability of the recent cohorts: {cohorts}", cohorts=[part.label for part in cohorts]),
        x=Axis(label=say("Mean PD in the bin"), unit=Unit.PERCENT, span=(0, None)),
        y=DEFAULT_RATE_AXIS,
        series=[*series, Series(style="guide", x=[0, top], y=[0, top], label=say("Perfect calibration"))],
    )
