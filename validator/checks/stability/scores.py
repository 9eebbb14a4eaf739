from collections.abc import Iterator

from validator.checks.presenting import worst_first
from validator.checks.stability.shifts import EMPTY_BIN_NOTE, NOISE_NOTE, distribution_chart, noise_cell
from validator.declaration import TRAIN_AND_HOLDOUT, check
from validator.profiling.drift import score_drift
from validator.results import SAMPLE_PHRASES, SAMPLE_TITLES, Block, Cell, Measure, Table, Unit, lead, say
from validator.study import Concern, Study, Trial

_SHIFTED = Concern(
    limit="psi",
    cause="drift",
    title=say("The scores have shifted"),
    observation=say("Between training and {sample}, the scores of {model} have a PSI of {value:full}."),
    action=say(
        "Trace the shift to the features that moved, and confirm that ranking "
        "and calibration hold on the new population."
    ),
)


@check("stability.scores", say("Stability of the scores"), needs=[TRAIN_AND_HOLDOUT], limits=["psi"])
def scores(study: Study) -> Iterator[Block]:
    drifts = score_drift(study)
    rows: list[list[Cell]] = []
    measures: list[Measure] = []
    for model, drift in drifts.items():
        for sample, shift in drift.samples.items():
            trial = Trial(_SHIFTED, family=len(drift.samples), noise=shift.psi.noise_level)
            psi = study.measure("score_psi", shift.psi.estimate, Unit.INDEX, model=model, sample=sample, trial=trial)
            ks = study.measure("score_ks", shift.ks, Unit.INDEX, model=model, sample=sample)
            rows.append(
                [model, SAMPLE_TITLES[sample], psi, noise_cell(shift.psi.noise_level, shift.one_sided_bins), ks]
            )
            measures.append(psi)

    worst = min(measures, key=lambda one: worst_first([one]))
    wording = (
        say("The scores have shifted since training: PSI reaches {psi:full}, for {model} in {sample}.")
        if worst.flagged
        else say("The largest shift in scores since training is a PSI of {psi:full}, for {model} in {sample}.")
    )
    yield lead(wording.given(psi=worst, model=worst.model or "", sample=SAMPLE_PHRASES[worst.sample or ""]))
    one_sided = any(shift.one_sided_bins for drift in drifts.values() for shift in drift.samples.values())
    yield Table(
        title=say("Scores in each holdout against training"),
        columns=[say("Model"), say("Sample"), say("PSI"), say("Noise level"), say("KS")],
        rows=rows,
        groups=1,
        note=EMPTY_BIN_NOTE if one_sided else NOISE_NOTE,
    )
    for model, drift in drifts.items():
        title = say("Scores of {model}, on the training sample's bins", model=model)
        yield distribution_chart(title, drift, list(study.samples))
