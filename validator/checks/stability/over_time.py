from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from validator.checks.presenting import interval_series, sentences, worst_first
from validator.checks.stability.shifts import blank_if_undefined
from validator.declaration import DATES, NotRunError, check
from validator.performance.periods import periods
from validator.profiling.drift import Drift, feature_drift, score_drift
from validator.profiling.roll_up import comparison_weights, rolled_up
from validator.results import (
    Axis,
    Block,
    Chart,
    Measure,
    Message,
    Placement,
    Series,
    Table,
    Unit,
    Value,
    count,
    exact,
    first_few,
    index,
    lead,
    say,
)
from validator.stats.arrays import Floats
from validator.study import Concern, Study, Trial

_UNSTABLE = Concern(
    limit="psi",
    cause="drift",
    title=say("Unstable over time"),
    observation=say("{subject}: PSI rolled up over time is {value:full}. {history}"),
    action=say(
        "Explain the change in the periods named. A feature whose source changed is unsafe to model across that date."
    ),
)
_HEAT_MAPS = {
    "from_reference": say("{measure} of each period against the reference, the least stable columns first"),
    "from_previous": say("{measure} of each period against the one before, the least stable columns first"),
}
_SHOWN = 10
_EMPTY = 0.99


@dataclass(frozen=True)
class _Row:
    subject: Value
    drift: Drift
    psi: Measure
    ks: Measure
    remark: Message | None


@check("stability.over_time", say("Stability over time"), needs=[DATES], limits=["psi"])
def over_time(study: Study) -> Iterator[Block]:
    assert study.portfolio.calendar
    labels = list(study.portfolio.calendar.labels)
    if len(labels) < 2:
        raise NotRunError(say("All the loans fall in one period."), "stability.frequency")
    sizes = [float(loans.weight.sum()) for loans in periods(study)]
    weight = comparison_weights(study.spec.stability, labels, sizes, len(study.holdouts))
    scores = [_roll_up(study, drift, weight, labels, model=name) for name, drift in score_drift(study).items()]
    features = [_roll_up(study, drift, weight, labels, feature=name) for name, drift in feature_drift(study).items()]
    features.sort(key=lambda row: worst_first([row.psi]))
    rows = scores + features

    unstable = [row for row in rows if row.psi.flagged]
    worst = min(rows, key=lambda row: worst_first([row.psi]))
    wording = (
        say("Unstable across the {periods} periods: {names}.")
        if unstable
        else say(
            "Nothing is shown to be unstable across the {periods} periods. The largest rolled-up PSI is {psi} ({name})."
        )
    )
    verdict = wording.given(
        periods=count(len(labels)),
        names=first_few([row.subject for row in unstable]),
        psi=worst.psi,
        name=worst.subject,
    )
    broken = [row.remark for row in features if row.remark]
    yield lead(sentences(verdict, *broken[:2]))

    shown = max(_SHOWN, min(len(unstable), 3 * _SHOWN))
    yield Table(
        title=say("PSI and KS rolled up over time: the scores, then the least stable features"),
        columns=[say("Column"), say("PSI"), say("KS"), say("Worst period, net of noise"), say("PSI in that period")],
        rows=[[row.subject, row.psi, blank_if_undefined(row.ks), *_worst_period(row.drift, labels)] for row in rows],
        shown=len(scores) + shown,
        note=_method_note(study),
    )
    yield from _charts(study, labels, scores, features)


def _roll_up(
    study: Study,
    drift: Drift,
    weight: Floats,
    labels: list[str],
    *,
    model: str | None = None,
    feature: str | None = None,
) -> _Row:
    psi, ks, comparisons = rolled_up(drift, weight, study.spec.stability)
    family = comparisons * (len(study.portfolio.features) if feature else 1)
    subject = feature or say("Scores of {model}", model=model or "")
    remark = _source_remark(subject, drift.gaps, labels)
    period, peak = _worst_period(drift, labels)
    history = remark or say("It is furthest from the reference in {period}, at {psi}.", period=period, psi=peak)
    trial = Trial(
        _UNSTABLE,
        family=family,
        noise=psi.noise_level,
        affects=study.possible_users(feature) if feature else None,
        details={"subject": subject, "history": history},
    )
    return _Row(
        subject,
        drift,
        study.measure("psi_over_time", psi.estimate, Unit.INDEX, model=model, item=feature, trial=trial),
        study.measure("ks_over_time", ks, Unit.INDEX, model=model, item=feature),
        remark,
    )


def _worst_period(drift: Drift, labels: list[str]) -> tuple[Value, Value]:
    # The excess over noise, so that a small period does not win by chance alone.
    worst = int(np.argmax([shift.psi.value - shift.psi.noise_level for shift in drift.from_reference]))
    return labels[worst], index(drift.from_reference[worst].psi.value)


def _source_remark(name: Value, gaps: Floats, labels: list[str]) -> Message | None:
    filled = np.flatnonzero(gaps < _EMPTY)
    if not len(filled) or gaps[filled].mean() > 0.75:
        return None
    if filled[0] > 0:
        return say("The source of {name} is empty before {period}.", name=name, period=labels[filled[0]])
    if filled[-1] < len(gaps) - 1:
        return say("The source of {name} is empty after {period}.", name=name, period=labels[filled[-1]])
    return None


def _method_note(study: Study) -> Message:
    settings = study.spec.stability
    wording = (
        say(
            "The largest of all comparisons: each period against {reference} and against the "
            "period before, and the holdouts against the reference."
        )
        if settings.roll_up == "max"
        else say(
            "A weighted mean of each period against {reference} (weight {first}), against the period before "
            "(weight {second}), and of any holdouts against the reference (weight {third})."
        )
    )
    weights = {str(kind): exact(value) for kind, value in settings.weights.items()}
    first, second, third = (weights.get(kind, exact(1)) for kind in ("reference", "previous", "samples"))
    return wording.given(reference=study.reference.phrase, first=first, second=second, third=third)


def _charts(study: Study, labels: list[str], scores: list[_Row], features: list[_Row]) -> Iterator[Chart]:
    time, places = Axis(categories=list(labels)), np.arange(len(labels), dtype=np.float64)
    noise = [shift.psi.noise_level for shift in scores[0].drift.from_reference]
    yield Chart(
        title=say("PSI of the scores in each period against the reference"),
        x=time,
        y=Axis(label=say("PSI"), unit=Unit.INDEX, span=(0, None)),
        series=[
            *(
                interval_series(
                    study,
                    "line",
                    places,
                    (shift.psi.estimate for shift in row.drift.from_reference),
                    model=row.psi.model,
                )
                for row in scores
            ),
            Series(style="dashed", x=places, y=noise, label=say("Noise level")),
        ],
    )

    def heat_map(measure: str, baseline: str, rows: list[_Row], placement: Placement) -> Chart:
        lines = [
            [shift.psi.value if measure == "PSI" else shift.ks for shift in getattr(row.drift, baseline)]
            for row in rows
        ]
        name = say("PSI") if measure == "PSI" else say("KS")
        return Chart(
            title=_HEAT_MAPS[baseline].given(measure=name),
            x=time,
            y=Axis(categories=[row.subject for row in rows]),
            shade=Axis(label=name, unit=Unit.INDEX, span=(0, 0.5)),
            series=[
                Series(style="cells", x=places[-len(shade) :], y=[line] * len(shade), shade=shade)
                for line, shade in enumerate(lines)
            ],
            placement=placement,
        )

    if features:
        # A feature that broke is far from the reference in every period; only its steps show when it moved.
        baseline = "from_previous" if any(row.remark for row in features[:_SHOWN]) else "from_reference"
        yield heat_map("PSI", baseline, features[:_SHOWN], "body")
    yield from (
        heat_map(measure, baseline, scores + features, "data") for baseline in _HEAT_MAPS for measure in ("PSI", "KS")
    )
