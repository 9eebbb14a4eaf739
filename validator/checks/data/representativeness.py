from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import flagged_items, worst_first
from validator.declaration import TRAIN_AND_HOLDOUT, Need, check
from validator.profiling.drift import Drift, measure_drift
from validator.results import (
    SAMPLE_PHRASES,
    SAMPLE_TITLES,
    Block,
    Cell,
    Table,
    Unit,
    first_few,
    index,
    lead,
    percent,
    say,
)
from validator.study import Concern, Study, Trial

_SEGMENTS = Need(lambda study: study.portfolio.segments, say("No segments are declared."), "data.segments")
_UNLIKE = Concern(
    limit="psi",
    title=say("The training sample does not represent the later loans"),
    observation=say("The mix of {item} has a PSI of {value:full} in {sample}."),
    action=say("Check the models in the segments that have grown, and refit on a sample that holds enough of them."),
    cause="drift",
)


@check("data.representativeness", say("Representativeness"), needs=[_SEGMENTS, TRAIN_AND_HOLDOUT], limits=["psi"])
def representativeness(study: Study) -> Iterator[Block]:
    segments, holdouts = study.portfolio.segments, study.holdouts
    rows: list[list[Cell]] = []
    measures = []
    for name, column in segments.items():
        drift = measure_drift(column, None, study.populations, [])
        for sample, shift in drift.samples.items():
            trial = Trial(_UNLIKE, family=len(segments) * len(holdouts), noise=shift.psi.noise_level)
            measures.append(
                study.measure("segment_psi", shift.psi.estimate, Unit.INDEX, sample=sample, item=name, trial=trial)
            )
            rows.append(
                [name, SAMPLE_TITLES[sample], measures[-1], index(shift.psi.noise_level), *_largest_move(drift, sample)]
            )

    worst = min(measures, key=lambda one: worst_first([one]))
    wording = (
        say("The mix of loans has moved away from the training sample's in {names}.")
        if worst.flagged
        else say(
            "The mix of loans is furthest from the training sample's in {name}, with a PSI of {psi:full} in {sample}."
        )
    )
    yield lead(
        wording.given(
            names=first_few(flagged_items(measures)),
            name=worst.item or "",
            psi=worst,
            sample=SAMPLE_PHRASES[worst.sample or ""],
        )
    )
    yield Table(
        title=say("The mix of each segment column against training"),
        columns=[
            say("Column"),
            say("Sample"),
            say("PSI"),
            say("Noise level"),
            say("Largest move"),
            say("Share in training"),
            say("Share here"),
        ],
        rows=rows,
        groups=1,
    )


def _largest_move(drift: Drift, sample: str) -> list[Cell]:
    before, after = drift.histograms["train"].shares, drift.histograms[sample].shares
    moved = int(np.abs(after - before).argmax())
    return [drift.bins.labels()[moved], percent(before[moved]), percent(after[moved])]
