"""The check that the reference sample has the same mix of segments as the others."""

from collections.abc import Iterator

import numpy as np

from validator.binning.shown_bins import shown_shares
from validator.checks.drift_effects import EFFECT_LIMITS
from validator.checks.input_shifts import InputComparison, remarks_on_shifts
from validator.checks.presenting import flagged_items, worst_first
from validator.declaration import ANY_OUTCOME, SEGMENTS, TRAIN_AND_HOLDOUT, check
from validator.profiling.drift import measure_drift
from validator.results import Block, Cell, Table, first_few, index, lead, percent, say
from validator.study import Concern, Study, Trial

_UNLIKE = Concern(
    limit="psi",
    title=say("The reference sample does not represent the other loans"),
    observation=say("The mix of {item} has a PSI of {value:full} in {sample}."),
    action=say("Check the models in the segments that have grown, and refit on a sample that holds enough of them."),
    cause="drift",
)
"""The concern that another sample's mix of segments differs from the reference sample's."""


@check(
    "data.representativeness",
    say("Representativeness"),
    needs=[SEGMENTS, TRAIN_AND_HOLDOUT],
    limits=["psi", *EFFECT_LIMITS],
    outcomes=ANY_OUTCOME,
)
def representativeness(study: Study) -> Iterator[Block]:
    """Tests the mix of each segment column for a shift from the reference to each other sample, by PSI."""
    family = len(study.portfolio.segments) * len(study.holdouts)
    rows: list[list[Cell]] = []
    psis = []
    for name, column in study.portfolio.segments.items():
        drift = measure_drift(column, None, study.populations, [])
        for sample, shift in drift.samples.items():
            comparison = InputComparison.of_sample(study, "segment_psi", sample)
            psi = comparison.rate(name, shift.psi, Trial(_UNLIKE, family=family))
            before, after = (
                shown_shares(drift.bins, column, study.populations[side], drift.histograms[side])
                for side in (study.reference.name, sample)
            )
            # A bin that is counted with another has no share of its own, which is not a share of nothing.
            for shown, side in ((before, study.reference.name), (after, sample)):
                shown[(shown == 0) & (drift.histograms[side].counts > 0)] = np.nan
            moved_most = abs(np.nan_to_num(after) - np.nan_to_num(before)).argmax()
            move = drift.bins.labels()[moved_most], percent(before[moved_most]), percent(after[moved_most])
            rows.append([name, study.samples[sample].title, psi, index(shift.psi.noise_level), *move])
            psis.append(psi)

    worst = min(psis, key=lambda psi: worst_first([psi]))
    wording = (
        say("The mix of loans has moved away from the reference sample's in {names}.")
        if worst.flagged
        else say(
            "The mix of loans is furthest from the reference sample's in {name}, with a PSI of {psi:full} in {sample}."
        )
    )
    phrase = study.samples[worst.sample or ""].phrase
    yield lead(wording.given(names=first_few(flagged_items(psis)), name=worst.item or "", psi=worst, sample=phrase))
    yield from remarks_on_shifts(study, sorted(psis, key=lambda psi: worst_first([psi])))
    yield Table(
        title=say("The mix of each segment column against {reference}", reference=study.reference.plain_phrase),
        columns=[
            say("Column"),
            say("Sample"),
            say("PSI"),
            say("Noise level"),
            say("Largest move"),
            say("Share in the reference"),
            say("Share here"),
        ],
        rows=rows,
        groups=1,
    )
