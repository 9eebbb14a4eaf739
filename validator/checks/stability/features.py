from collections.abc import Iterator

from validator.checks.presenting import flagged_items, worst_first
from validator.checks.stability.shifts import (
    EMPTY_BIN_NOTE,
    NOISE_NOTE,
    blank_if_undefined,
    distribution_chart,
    noise_cell,
)
from validator.declaration import FEATURES, TRAIN_AND_HOLDOUT, check
from validator.profiling.drift import feature_drift
from validator.results import (
    SAMPLE_TITLES,
    Block,
    Cell,
    Measure,
    Table,
    Unit,
    Value,
    count,
    first_few,
    lead,
    say,
    say_count,
)
from validator.study import Concern, Study, Trial

_SHIFTED = Concern(
    limit="psi",
    cause="drift",
    title=say("Features have shifted since training"),
    observation=say("{item} has a PSI of {value:full} in {sample}."),
    action=say(
        "Find out whether the applicants changed or the data feed did. Mend "
        "the feed, or confirm that the models still hold."
    ),
)
_SHOWN = 10
_CHARTS = 2


@check("stability.features", say("Stability of the features"), needs=[FEATURES, TRAIN_AND_HOLDOUT], limits=["psi"])
def features(study: Study) -> Iterator[Block]:
    drifts, holdouts = feature_drift(study), study.holdouts
    psi: dict[str, list[Measure]] = {name: [] for name in drifts}
    cells: dict[str, list[Cell]] = {name: [] for name in drifts}
    for name, drift in drifts.items():
        for sample, shift in drift.samples.items():
            noise = shift.psi.noise_level
            trial = Trial(_SHIFTED, family=len(drifts) * len(holdouts), noise=noise, affects=study.possible_users(name))
            psi[name].append(
                study.measure("feature_psi", shift.psi.estimate, Unit.INDEX, sample=sample, item=name, trial=trial)
            )
            ks = study.measure("feature_ks", shift.ks, Unit.INDEX, sample=sample, item=name)
            cells[name] += [psi[name][-1], blank_if_undefined(ks)]
        cells[name].append(noise_cell(noise, sum(shift.one_sided_bins for shift in drift.samples.values())))
    ranked = sorted(drifts, key=lambda name: worst_first(psi[name]))
    shifted = flagged_items(one for name in ranked for one in psi[name])

    if shifted:
        verdict = say_count(
            "{count} feature of {all} has shifted since training: {names}.",
            "{count} features of {all} have shifted since training: {names}.",
            len(shifted),
        )
    else:
        verdict = say("No feature is shown to have shifted since training. The largest PSI is {psi}, for {name}.")
    largest = min(psi[ranked[0]], key=lambda one: worst_first([one]))
    yield lead(verdict.given(all=count(len(drifts)), names=first_few(shifted), psi=largest, name=ranked[0]))

    columns: list[Value] = [say("Feature")]
    for sample in holdouts:
        columns += [
            say("PSI, {sample}", sample=SAMPLE_TITLES[sample]),
            say("KS, {sample}", sample=SAMPLE_TITLES[sample]),
        ]
    shown = max(_SHOWN, min(len(shifted), 3 * _SHOWN))
    one_sided = any(shift.one_sided_bins for name in ranked[:shown] for shift in drifts[name].samples.values())
    yield Table(
        title=say("Features against training, the largest shifts first"),
        columns=[*columns, say("Noise level, {sample}", sample=SAMPLE_TITLES[holdouts[-1]])],
        rows=[[name, *cells[name]] for name in ranked],
        shown=shown,
        note=EMPTY_BIN_NOTE if one_sided else NOISE_NOTE,
    )
    for name in shifted[:_CHARTS]:
        yield distribution_chart(say("Distribution of {name}", name=name), drifts[name], list(study.samples))
