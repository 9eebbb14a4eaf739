from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from validator.analyses.drift import Drift, Shift, feature_drift, score_drift
from validator.analyses.periods import periods
from validator.checks.presenting import band, sentences, worst_first
from validator.checks.stability.shifts import blank_if_undefined
from validator.declaration import DATES, NotRunError, check
from validator.errors import InputError, suggestion
from validator.results import (
    SAMPLE_PHRASES,
    Axis,
    Block,
    Chart,
    Measure,
    Message,
    Series,
    Table,
    Unit,
    Value,
    count,
    exact,
    index,
    lead,
    say,
    some,
)
from validator.stats.arrays import Floats, mean
from validator.stats.divergence import mean_distance
from validator.study import Concern, Study, Trial

_UNSTABLE = Concern(
    limit="psi",
    title=say("Unstable over time"),
    observation=say("{subject}: PSI rolled up over time is {value:full}. {history}"),
    action=say(
        "Explain the change in the periods named. A feature whose source changed is unsafe to model across that date."
    ),
)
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
    weight = _weights(study, labels)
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
        periods=count(len(labels)), names=some([row.subject for row in unstable]), psi=worst.psi, name=worst.subject
    )
    broken = [row.remark for row in features if row.remark]
    yield lead(sentences(verdict, *broken[:2]))

    shown = max(_SHOWN, min(len(unstable), 3 * _SHOWN))
    yield Table(
        title=say("PSI and KS rolled up over time: the scores, then the least stable features"),
        columns=[say("Column"), say("PSI"), say("KS"), say("Worst period"), say("Its PSI against the reference")],
        rows=[[row.subject, row.psi, blank_if_undefined(row.ks), *_worst_period(row.drift, labels)] for row in rows],
        shown=len(scores) + shown,
        note=_method_note(study),
    )
    yield from _charts(study, labels, scores, features)


def _weights(study: Study, labels: list[str]) -> Floats:
    """One weight for each comparison, in the order of `_comparisons`."""
    settings = study.spec.stability
    for label in settings.period_weights:
        if label not in labels:
            hint = suggestion(label, labels) or f" The periods run from '{labels[0]}' to '{labels[-1]}'."
            raise InputError(
                f"stability.period_weights names the period '{label}', which the data does not have.{hint}"
            )
    sizes = [float(loans.weight.sum()) for loans in periods(study)]
    period = np.array(
        [settings.period_weights.get(label, 1.0) for label in labels] if settings.period_weights else sizes
    )
    kinds = [
        (settings.weights.get("reference", 1.0), period),
        (settings.weights.get("previous", 1.0), period[1:]),
        (settings.weights.get("samples", 1.0), np.ones(len(study.portfolio.holdouts))),
    ]
    weight = np.concatenate([share * within / (within.sum() or 1) for share, within in kinds])
    if not weight.any():
        raise InputError("stability.weights and stability.period_weights leave no comparison with any weight.")
    return weight


def _comparisons(drift: Drift) -> list[Shift]:
    return [*drift.from_reference, *drift.from_previous, *drift.samples.values()]


def _roll_up(
    study: Study,
    drift: Drift,
    weight: Floats,
    labels: list[str],
    *,
    model: str | None = None,
    feature: str | None = None,
) -> _Row:
    shifts = [shift for shift, share in zip(_comparisons(drift), weight, strict=True) if share]
    weight, gaps = weight[weight > 0], np.array([shift.ks for shift in shifts])
    defined, family = ~np.isnan(gaps), len(study.portfolio.features) if feature else 1
    if study.spec.stability.roll_up == "max":
        psi = max((shift.psi for shift in shifts), key=lambda one: one.value)
        ks, family = gaps[defined].max() if defined.any() else np.nan, family * len(shifts)
    else:
        psi, ks = mean_distance([shift.psi for shift in shifts], weight), mean(gaps[defined], weight[defined])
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
    return wording.given(reference=SAMPLE_PHRASES[study.reference], first=first, second=second, third=third)


def _charts(study: Study, labels: list[str], scores: list[_Row], features: list[_Row]) -> Iterator[Chart]:
    time, places = Axis(categories=list(labels)), np.arange(len(labels), dtype=np.float64)
    noise = [shift.psi.noise_level for shift in scores[0].drift.from_reference]
    yield Chart(
        title=say("PSI of the scores in each period against the reference"),
        x=time,
        y=Axis(label=say("PSI"), unit=Unit.INDEX, span=(0, None)),
        series=[
            *(
                band(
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

    def heat_map(title: Message, rows: list[_Row], values: list[list[float]]) -> Chart:
        return Chart(
            title=title,
            x=time,
            y=Axis(categories=[row.subject for row in rows]),
            shade=Axis(unit=Unit.INDEX, span=(0, 0.5)),
            series=[
                Series(style="cells", x=places[-len(shade) :], y=[line] * len(shade), shade=shade)
                for line, shade in enumerate(values)
            ],
        )

    if worst := features[:_SHOWN]:
        title = say("PSI of the least stable features in each period against the reference")
        yield heat_map(title, worst, [[shift.psi.value for shift in row.drift.from_reference] for row in worst])
    rows = scores + features
    for baseline, shifts in (
        (say("the reference"), [row.drift.from_reference for row in rows]),
        (say("the period before"), [row.drift.from_previous for row in rows]),
    ):
        psi = heat_map(
            say("PSI in each period against {baseline}", baseline=baseline),
            rows,
            [[one.psi.value for one in row] for row in shifts],
        )
        ks = heat_map(
            say("KS in each period against {baseline}", baseline=baseline),
            rows,
            [[one.ks for one in row] for row in shifts],
        )
        yield from (chart.model_copy(update={"placement": "data"}) for chart in (psi, ks))
