"""The check that each model's scores are distributed as in the reference sample."""

from collections.abc import Iterator

from validator.checks.presenting import worst_first
from validator.checks.stability.shifts import distribution_chart, noise_cell, noise_note
from validator.declaration import ANY_OUTCOME, MODELS, TRAIN_AND_HOLDOUT, check
from validator.profiling.drift import score_drift
from validator.results import Block, Cell, Table, Unit, lead, say
from validator.study import Concern, Study, Trial

_SHIFTED = Concern(
    limit="psi",
    cause="drift",
    title=say("The scores have shifted"),
    observation=say("Between {reference} and {sample}, the scores of {model} have a PSI of {value:full}."),
    action=say(
        "Trace the shift to the features that moved, and confirm that ranking "
        "and calibration hold on the new population."
    ),
)
"""The concern that the distribution of a model's scores has shifted from the reference sample's."""


@check(
    "stability.scores",
    say("Stability of the scores"),
    needs=[TRAIN_AND_HOLDOUT, MODELS],
    limits=["psi"],
    outcomes=ANY_OUTCOME,
)
def scores(study: Study) -> Iterator[Block]:
    """Tests each model's scores for a shift from the reference to each other sample, by PSI."""
    drifts = score_drift(study)
    rows: list[list[Cell]] = []
    psis = []
    for model, drift in drifts.items():
        for sample, shift in drift.samples.items():
            trial = Trial(_SHIFTED, family=len(drift.samples), noise=shift.psi.noise_level)
            psi = study.measure("score_psi", shift.psi.estimate, Unit.INDEX, model=model, sample=sample, trial=trial)
            ks = study.measure("score_ks", shift.ks, Unit.INDEX, model=model, sample=sample)
            noise = noise_cell(shift.psi.noise_level, shift.one_sided_bins)
            rows.append([model, study.samples[sample].title, psi, noise, ks])
            psis.append(psi)

    worst = min(psis, key=lambda psi: worst_first([psi]))
    wording = (
        say("The scores have shifted: PSI reaches {psi:full}, for {model} in {sample}.")
        if worst.flagged
        else say("The largest shift in scores is a PSI of {psi:full}, for {model} in {sample}.")
    )
    yield lead(wording.given(psi=worst, model=worst.model or "", sample=study.samples[worst.sample or ""].phrase))
    yield Table(
        title=say("Scores against {reference}", reference=study.reference.plain_phrase),
        columns=[say("Model"), say("Sample"), say("PSI"), say("Noise level"), say("KS")],
        rows=rows,
        groups=1,
        note=noise_note(drifts.values()),
    )
    for model, drift in drifts.items():
        yield distribution_chart(study, say("Scores of {model}, on the reference sample's bins", model=model), drift)
