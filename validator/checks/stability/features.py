"""The check that each feature is distributed as in the reference sample."""

from collections.abc import Iterator
from functools import partial
from math import isnan

from validator.checks.drift_effects import EFFECT_LIMITS
from validator.checks.input_shifts import InputComparison, remarks_on_shifts
from validator.checks.presenting import flagged_items, worst_first
from validator.checks.stability.shifts import distribution_chart, noise_cell, noise_note
from validator.declaration import ANY_OUTCOME, FEATURES, TRAIN_AND_HOLDOUT, check
from validator.profiling.drift import feature_drift
from validator.results import Block, Cell, Measure, Table, Unit, Value, count, first_few, lead, say, say_count
from validator.study import Concern, Study, Trial

_SHIFTED = Concern(
    limit="psi",
    cause="drift",
    title=say("Features have shifted"),
    observation=say("{item} has a PSI of {value:full} in {sample}."),
    action=say(
        "Find out whether the applicants changed or the data feed did. Mend "
        "the feed, or confirm that the models still hold."
    ),
)
"""The concern that a feature's distribution has shifted from the reference sample's."""
_FEATURES_SHOWN = 10
_MOST_CHARTS = 2
"""The most shifted features whose distribution is charted."""


@check(
    "stability.features",
    say("Stability of the features"),
    needs=[FEATURES, TRAIN_AND_HOLDOUT],
    limits=["psi", *EFFECT_LIMITS],
    outcomes=ANY_OUTCOME,
)
def features(study: Study) -> Iterator[Block]:
    """Tests each feature for a shift from the reference to each other sample, by PSI."""
    drifts = feature_drift(study)
    family = len(drifts) * len(study.holdouts)
    psis: dict[str, list[Measure]] = {}
    rows: dict[str, list[Cell]] = {}
    for name, drift in drifts.items():
        psis[name], rows[name] = [], [name]
        for sample, shift in drift.samples.items():
            measure, noise = partial(study.measure, unit=Unit.INDEX, sample=sample, item=name), shift.psi.noise_level
            trial = Trial(_SHIFTED, family=family, affects=study.possible_users(name))
            psis[name].append(InputComparison.of_sample(study, "feature_psi", sample).rate(name, shift.psi, trial))
            rows[name] += [psis[name][-1], None if isnan(shift.ks) else measure("feature_ks", shift.ks)]
        rows[name].append(noise_cell(noise, sum(shift.one_sided_bins for shift in drift.samples.values())))
    ranked = sorted(drifts, key=lambda name: worst_first(psis[name]))
    shifted = flagged_items(psi for name in ranked for psi in psis[name])

    if shifted:
        verdict = say_count(
            "{count} feature of {all} has shifted: {names}.",
            "{count} features of {all} have shifted: {names}.",
            len(shifted),
        )
    else:
        verdict = say("No feature is shown to have shifted. The largest PSI is {psi}, for {name}.")
    largest = min(psis[ranked[0]], key=lambda psi: worst_first([psi]))
    yield lead(verdict.given(all=count(len(drifts)), names=first_few(shifted), psi=largest, name=ranked[0]))
    yield from remarks_on_shifts(study, [psi for name in ranked for psi in psis[name]])

    columns: list[Value] = [say("Feature")]
    for sample in study.holdouts:
        title = study.samples[sample].title
        columns += [say("PSI, {sample}", sample=title), say("KS, {sample}", sample=title)]
    shown = max(_FEATURES_SHOWN, min(len(shifted), 3 * _FEATURES_SHOWN))
    yield Table(
        title=say("Features against {reference}, the largest shifts first", reference=study.reference.plain_phrase),
        columns=[*columns, say("Noise level, {sample}", sample=title)],
        rows=[rows[name] for name in ranked],
        shown=shown,
        note=noise_note(drifts[name] for name in ranked[:shown]),
    )
    for name in shifted[:_MOST_CHARTS]:
        yield distribution_chart(
            study, say("Distribution of {name}", name=name), study.portfolio.read_feature(name), drifts[name]
        )
