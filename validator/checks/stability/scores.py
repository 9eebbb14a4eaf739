"""The check that each model's scores are distributed as in the reference sample."""

from collections.abc import Iterator

from validator.checks.drift_effects import EFFECT_LIMITS
from validator.checks.input_shifts import WITHIN_CUTOFF, is_within_cutoff
from validator.checks.presenting import sentences, worst_first
from validator.checks.score_shifts import jump_conclusion, sample_shift
from validator.checks.stability.shifts import distribution_chart, noise_cell, noise_note
from validator.declaration import ANY_OUTCOME, MODELS, TRAIN_AND_HOLDOUT, check
from validator.profiling.drift import score_drift, scores_as_declared
from validator.results import Block, Cell, Table, Text, Unit, lead, say
from validator.study import Study


@check(
    "stability.scores",
    say("Stability of the scores"),
    needs=[TRAIN_AND_HOLDOUT, MODELS],
    limits=["psi", *EFFECT_LIMITS],
    outcomes=ANY_OUTCOME,
)
def scores(study: Study) -> Iterator[Block]:
    """Tests each model's scores for a shift from the reference to each other sample, by PSI."""
    drifts = score_drift(study)
    rows: list[list[Cell]] = []
    psis = []
    for model, drift in drifts.items():
        for sample, shift in drift.samples.items():
            rated = sample_shift(study, model, sample)
            psi = rated.psi
            if rated.matched:
                study.measure("score_psi", shift.psi.estimate, Unit.INDEX, model=model, sample=sample)
            ks = study.measure("score_ks", shift.ks, Unit.INDEX, model=model, sample=sample)
            noise = noise_cell(rated.noise, 0 if rated.matched else shift.one_sided_bins)
            rows.append([model, study.samples[sample].title, psi, noise, ks])
            psis.append(psi)

    worst = min(psis, key=lambda psi: worst_first([psi]))
    wording = (
        say("The scores have shifted: PSI reaches {psi:full}, for {model} in {sample}.")
        if worst.flagged
        else say("The largest shift in scores is a PSI of {psi:full}, for {model} in {sample}.")
    )
    model, sample = worst.model or "", worst.sample or ""
    rated = sample_shift(study, model, sample)
    verdict = wording.given(psi=worst, model=model, sample=study.samples[sample].phrase)
    yield lead(sentences(verdict, WITHIN_CUTOFF if any(map(is_within_cutoff, psis)) else None))
    if worst.flagged and (evidence := rated.effect().evidence):
        yield Text(message=evidence)
    if worst.rating == "red":
        yield from jump_conclusion(study)
    yield Table(
        title=say("Scores against {reference}", reference=study.reference.plain_phrase),
        columns=[say("Model"), say("Sample"), say("PSI"), say("Noise level"), say("KS")],
        rows=rows,
        groups=1,
        note=noise_note(drifts.values()),
    )
    for model, drift in drifts.items():
        yield distribution_chart(
            study,
            say("Scores of {model}, on the reference sample's bins", model=model),
            scores_as_declared(study, model),
            drift,
        )
