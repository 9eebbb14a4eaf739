"""The check that scores and features stay as they were from period to period."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from validator.checks.drift_effects import EFFECT_LIMITS
from validator.checks.input_shifts import (
    WITHIN_CUTOFF,
    InputComparison,
    harmless_shift_conclusion,
    is_within_cutoff,
    with_latest_output,
)
from validator.checks.presenting import flagged_items, interval_series, sentences, worst_first
from validator.checks.score_shifts import jump_conclusion, jump_in_words, latest_score_shift
from validator.declaration import ANY_OUTCOME, DATES, NotRunError, check
from validator.performance.latest import latest_period, period_names
from validator.performance.periods import periods
from validator.profiling.drift import Drift, feature_drift, score_drift
from validator.profiling.latest_drift import latest_shift
from validator.profiling.roll_up import comparison_weights, kind_weights, roll_up_drift
from validator.results import (
    Axis,
    Block,
    Cell,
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
    action=say("Explain the change in the periods named."),
)
"""The concern that a score or a feature drifts from period to period."""
_SOURCE_CHANGED = replace(
    _UNSTABLE,
    action=say(
        "Explain the change in the periods named. A feature whose source changed is unsafe to model across that date."
    ),
)
"""The same concern, for a feature whose source starts or stops."""
_SHIFTED_LATELY = replace(
    _UNSTABLE,
    title=say("Features have shifted in the latest period"),
    observation=say("In {period}, {item} has a PSI of {value:full} against {reference}."),
    action=say("Find out whether the applicants changed or the data feed did."),
)
"""The concern that a feature in the latest period is unlike what it was."""
_HEAT_MAPS = {
    "from_reference": say("{measure} of each period against the reference, the least stable columns first"),
    "from_previous": say("{measure} of each period against the one before, the least stable columns first"),
}
"""The title of each heat map of drift, by what its periods are compared with."""
_FEATURES_SHOWN = 10
_EMPTY_SOURCE = 0.99
"""The share of gaps from which a feature's source counts as empty in a period."""
_SPARSE_SOURCE = 0.75
"""The share of gaps above which a source is too sparse, even while it runs, to be said to start or stop."""


class _ColumnHistory(NamedTuple):
    """How one model's scores, or one feature, moved over time."""

    subject: Value
    """What the dossier calls the column: the feature's name, or the scores of a model."""
    drift: Drift
    psi: Measure
    """The rated PSI, rolled up over time."""
    latest: Measure | None
    """The rated PSI of the latest period."""
    row: list[Cell]
    """The column's row of the table."""
    source_remark: Message | None
    """A sentence that the feature is all but wholly missing before or after some period, if it is."""

    @property
    def rated(self) -> list[Measure]:
        """Its PSIs, that of the latest period first if it is red."""
        if not self.latest:
            return [self.psi]
        return [self.latest, self.psi] if self.latest.rating == "red" else [self.psi, self.latest]


@check(
    "stability.over_time",
    say("Stability over time"),
    needs=[DATES],
    limits=["psi", *EFFECT_LIMITS],
    outcomes=ANY_OUTCOME,
)
def over_time(study: Study) -> Iterator[Block]:
    """Tests the scores and each feature for drift across periods, by a PSI rolled up over time and in the latest."""
    assert study.portfolio.calendar
    labels = period_names(study.portfolio.calendar)
    if len(labels) < 2:
        raise NotRunError(say("All the loans fall in one period."), "stability.frequency")
    sizes = [loans.weight.sum() for loans in periods(study)]
    weights = comparison_weights(study.spec.stability, study.portfolio.calendar.labels, sizes, len(study.holdouts))
    history = partial(_history, study, labels, weights)
    scores = [history(drift, name, None) for name, drift in score_drift(study).items()]
    features = [history(drift, None, name) for name, drift in feature_drift(study).items()]
    features.sort(key=lambda column: (*worst_first(column.rated)[:2], worst_first([column.psi])))
    if not (columns := scores + features):
        raise NotRunError(say("The data holds no features."), "data.features")

    unstable = [column.subject for column in columns if any(psi.flagged for psi in column.rated)]
    yield lead(_result_in_words(study, len(labels), scores, features))
    yield from jump_conclusion(study)
    drifting = (psi for column in features if not column.source_remark for psi in column.rated)
    yield from harmless_shift_conclusion(study, flagged_items(drifting))
    yield from (psi for column in columns for psi in column.rated)  # The first that is flagged titles the finding.
    yield Table(
        title=say("PSI and KS rolled up over time: the scores, then the least stable features"),
        columns=[
            say("Column"),
            say("PSI"),
            say("KS"),
            say("Worst period, net of noise"),
            say("PSI in that period"),
            say("PSI in the latest period"),
        ],
        rows=[column.row for column in columns],
        shown=len(scores) + max(_FEATURES_SHOWN, min(len(unstable), 3 * _FEATURES_SHOWN)),
        note=_method_note(study),
    )
    if scores:
        yield _score_chart(study, labels, scores)
    if leading := features[:_FEATURES_SHOWN]:
        # A feature that broke is far from the reference in every period; only its steps show when it moved.
        baseline = "from_previous" if any(column.source_remark for column in leading) else "from_reference"
        yield _heat_map(labels, leading, baseline, "PSI", "body")
    for baseline in _HEAT_MAPS:
        yield from (_heat_map(labels, columns, baseline, measure, "data") for measure in ("PSI", "KS"))


def _history(
    study: Study, labels: Sequence[str], weight: Floats, drift: Drift, model: str | None, feature: str | None
) -> _ColumnHistory:
    """Roll up and rate the drift of a model's scores or of a feature, and find its worst period."""
    psi, ks, comparisons = roll_up_drift(drift, weight, study.spec.stability)
    subject = feature or say("Scores of {model}", model=model or "")
    remark = _source_remark(subject, drift.gaps, labels)
    # The excess over noise, so that a small period does not win by chance alone.
    worst = np.argmax([shift.psi.value - shift.psi.noise_level for shift in drift.from_reference]).item()
    period, peak = labels[worst], index(drift.from_reference[worst].psi.value)
    history = remark or say("It is furthest from the reference in {period}, at {psi}.", period=period, psi=peak)
    scores = latest_score_shift(study, model) if model else None
    latest = scores.psi if scores else _latest_feature_psi(study, feature, drift) if feature else None
    # What the latest period no longer shows, or what does the output no harm, is amber at most.
    is_grave = latest is not None and latest.rating == "red"
    trial = Trial(
        _SOURCE_CHANGED if remark else _UNSTABLE,
        family=comparisons * (len(study.portfolio.features) if feature else 1),
        noise=psi.noise_level,
        affects=latest.affects if latest and is_grave else study.possible_users(feature) if feature else None,
        details={"subject": subject, "history": history},
        symptom=not is_grave,
    )
    measure = partial(study.measure, unit=Unit.INDEX, model=model, item=feature)
    # Loans that stop at a new cut-off differ from the earlier ones by that alone.
    is_cut = latest is not None and is_within_cutoff(latest)
    rated = measure("psi_over_time", psi.estimate, trial=None if is_cut else trial)
    if feature and rated.flagged:
        rated = measure("psi_over_time", psi.estimate, trial=with_latest_output(study, trial))
    row: list[Cell] = [subject, rated, None if np.isnan(ks) else measure("ks_over_time", ks), period, peak, latest]
    return _ColumnHistory(subject, drift, rated, latest, row, remark)


def _latest_feature_psi(study: Study, feature: str, drift: Drift) -> Measure | None:
    """The feature's PSI in the latest period, rated by whether the shift reaches the output."""
    latest, shift = latest_period(study), latest_shift(study, drift)
    if not (latest and shift):
        return None
    trial = Trial(
        _SHIFTED_LATELY,
        family=len(study.portfolio.features),
        screening=True,
        affects=study.possible_users(feature),
        details={"period": latest.name, "reference": shift.baseline.plain_phrase},
    )
    return InputComparison(study, "latest_psi", shift.baseline, latest, None).rate(feature, shift.psi, trial)


def _result_in_words(
    study: Study, periods: int, scores: list[_ColumnHistory], features: list[_ColumnHistory]
) -> Message:
    """Sentences on what has shifted in the latest period, and on what is unstable over all of them."""
    jumps = [jump for model in study.models if (jump := jump_in_words(study, model))]
    unstable = [column.subject for column in scores + features if column.psi.flagged]
    lately = [
        column.subject for column in features if column.latest and column.latest.flagged and not column.psi.flagged
    ]
    worst = min(scores + features, key=lambda column: worst_first([column.psi]))
    is_cut = any(column.psi.rating is None for column in scores + features)
    if unstable:
        wording = say("Unstable across the {periods} periods: {names}.")
    elif is_cut and (jumps or lately):
        wording = WITHIN_CUTOFF
    elif jumps or lately:
        wording = say("The mean over the {periods} periods hides that: the largest rolled-up PSI is {psi} ({name}).")
    elif is_cut:
        wording = say("The latest scores stop at a cut-off. Within it, nothing is shown to have shifted.")
    else:
        wording = say(
            "Nothing is shown to be unstable across the {periods} periods. The largest rolled-up PSI is {psi} ({name})."
        )
    return sentences(
        *jumps[:2],
        say("Shifted in the latest period: {names}.", names=first_few(lately)) if lately else None,
        wording.given(periods=count(periods), names=first_few(unstable), psi=worst.psi, name=worst.subject),
        *[column.source_remark for column in features if column.source_remark][:2],
    )


def _source_remark(name: Value, gaps: Floats, labels: Sequence[str]) -> Message | None:
    """A sentence that a feature's source is empty before or after some period, if it is."""
    filled = np.flatnonzero(gaps < _EMPTY_SOURCE)
    if not len(filled) or gaps[filled].mean() > _SPARSE_SOURCE:
        return None
    if filled[0] > 0:
        return say("The source of {name} is empty before {period}.", name=name, period=labels[filled[0]])
    if filled[-1] < len(gaps) - 1:
        return say("The source of {name} is empty after {period}.", name=name, period=labels[filled[-1]])
    return None


def _method_note(study: Study) -> Message:
    """The table's note on how the comparisons are rolled up."""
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
    first, second, third = map(exact, kind_weights(settings))
    return wording.given(reference=study.reference.plain_phrase, first=first, second=second, third=third)


def _score_chart(study: Study, labels: Sequence[str], scores: list[_ColumnHistory]) -> Chart:
    """A chart of the PSI of each model's scores in each period against the reference."""
    places, series = list(range(len(labels))), []
    for score in scores:
        psis = (shift.psi.estimate for shift in score.drift.from_reference)
        series.append(interval_series(study, "line", places, psis, model=score.psi.model))
    noise = [shift.psi.noise_level for shift in scores[0].drift.from_reference]
    return Chart(
        title=say("PSI of the scores in each period against the reference"),
        x=Axis(categories=list(labels)),
        y=Axis(label=say("PSI"), unit=Unit.INDEX, span=(0, None)),
        series=[*series, Series(style="dashed", x=places, y=noise, label=say("Noise level"))],
    )


def _heat_map(
    labels: Sequence[str], columns: list[_ColumnHistory], baseline: str, measure: str, placement: Placement
) -> Chart:
    """PSI or KS for each column and period. `baseline` names the field of `Drift` that is drawn."""
    name, series = say("PSI") if measure == "PSI" else say("KS"), []
    for line, column in enumerate(columns):
        shade = [shift.psi.value if measure == "PSI" else shift.ks for shift in getattr(column.drift, baseline)]
        series.append(
            Series(style="cells", x=np.arange(len(labels))[-len(shade) :], y=[line] * len(shade), shade=shade)
        )
    return Chart(
        title=_HEAT_MAPS[baseline].given(measure=name),
        x=Axis(categories=list(labels)),
        y=Axis(categories=[column.subject for column in columns]),
        shade=Axis(label=name, unit=Unit.INDEX, span=(0, 0.5)),
        series=series,
        placement=placement,
    )
