from collections.abc import Iterator

import numpy as np

from validator.checks.data.identical_rows import identical_row_codes
from validator.checks.presenting import sentences
from validator.declaration import SEVERAL_SAMPLES, check
from validator.results import SAMPLE_TITLES, Block, Cell, Measure, Message, Table, Unit, lead, percent, say
from validator.stats.arrays import Flags, Ints
from validator.stats.estimate import normal_estimate
from validator.study import Concern, Study, Trial

_SHARED_IDS = Concern(
    limit="shared_ids",
    title=say("The same loans stand in two samples"),
    observation=say("Loan ids in {sample} that also stand in an earlier sample: {value}."),
    action=say(
        "Redraw the samples so that no loan is in two of them, and refit the models. If the id names a borrower "
        "who is seen again and again, declare it as data.borrower instead."
    ),
)
_SHARED_BORROWERS = Concern(
    limit="shared_borrowers",
    title=say("The same borrowers stand in two samples"),
    observation=say("Borrowers in {sample} that also stand in an earlier sample: {value}."),
    action=say("Split by borrower, so that a model cannot be rewarded for remembering one."),
)
_IDENTICAL = Concern(
    limit="identical_rows",
    title=say("Holdout rows repeat training rows"),
    observation=say("In {sample}, {share} of the rows have a twin in development; within development, {own} do."),
    action=say("Find how the rows came to be copied, remove the copies before the split, and refit the models."),
)
_TOO_EARLY = Concern(
    limit="oot_too_early",
    title=say("The out-of-time sample is not later"),
    observation=say("Of the out-of-time rows, {value} are dated no later than the end of the other samples."),
    action=say("Start the out-of-time sample after the last date used in development, or do not call it out of time."),
)


@check(
    "data.overlap",
    say("Overlap between samples"),
    needs=[SEVERAL_SAMPLES],
    limits=["shared_ids", "shared_borrowers", "identical_rows", "oot_too_early"],
)
def overlap(study: Study) -> Iterator[Block]:
    portfolio, holdouts = study.portfolio, study.holdouts
    tests: list[tuple[Message, list[Measure | None]]] = []
    # An id that is declared as the borrower too is meant to repeat.
    if portfolio.loan_id is not None and study.spec.data.id != study.spec.data.borrower:
        found = [_shared(study, "shared_ids", portfolio.loan_id, one, Trial(_SHARED_IDS)) for one in holdouts]
        tests.append((say("Loan ids seen in an earlier sample"), list(found)))
    if portfolio.borrower is not None:
        trials = {one: None if one == "oot" else Trial(_SHARED_BORROWERS) for one in holdouts}
        found = [_shared(study, "shared_borrowers", portfolio.borrower, one, trials[one]) for one in holdouts]
        tests.append((say("Borrowers seen in an earlier sample"), list(found)))
    has_twin = _has_twin_in_reference(study)
    tests.append((say("Identical rows, beyond chance"), [_identical(study, has_twin, one) for one in holdouts]))
    if portfolio.calendar and "oot" in holdouts:
        early = _too_early(study, portfolio.calendar.moment)
        tests.append((say("Rows dated before development ends"), [early if one == "oot" else None for one in holdouts]))

    failed = [one.finding.observation for _, row in tests for one in row if one and one.finding]
    unchecked = (
        say("Without a loan id, repeated loans show only as identical rows.") if portfolio.loan_id is None else None
    )
    clear = say("The samples do not overlap beyond the policy's limits.")
    yield lead(sentences(*(failed[:2] or [clear]), unchecked))
    rows: list[list[Cell]] = [[name, *row] for name, row in tests]
    yield Table(
        title=say("What each holdout shares with the samples before it"),
        columns=[say("Check"), *(SAMPLE_TITLES[one] for one in holdouts)],
        rows=rows,
    )


def _shared(study: Study, metric: str, codes: Ints, sample: str, trial: Trial | None) -> Measure:
    rows = study.portfolio.samples[sample]
    repeated = np.unique(codes[rows][np.isin(codes[rows], codes[: rows.start], kind="table")])
    return study.measure(metric, len(repeated), Unit.COUNT, sample=sample, trial=trial)


def _has_twin_in_reference(study: Study) -> Flags:
    codes = identical_row_codes(study)
    in_reference = np.arange(len(codes)) < study.portfolio.samples[study.reference.name].stop
    has_twin: Flags = np.bincount(codes, in_reference)[codes] > in_reference
    return has_twin


def _identical(study: Study, has_twin: Flags, sample: str) -> Measure:
    own, here = (has_twin[study.portfolio.samples[one]] for one in (study.reference.name, sample))
    # Twins within one sample come in pairs, which doubles the variance of their share.
    variance = 2 * own.var() / len(own) + here.var() / len(here)
    excess = normal_estimate(here.mean() - own.mean(), float(np.sqrt(variance))).clipped(low=0)
    trial = Trial(_IDENTICAL, details={"share": percent(float(here.mean())), "own": percent(float(own.mean()))})
    return study.measure("identical_rows", excess, Unit.PERCENT, sample=sample, trial=trial)


def _too_early(study: Study, moment: Ints) -> Measure:
    rows = study.portfolio.samples["oot"]
    late, development_ends = moment[rows], moment[: rows.start].max()
    # The two may share their boundary date, as long as the out-of-time sample goes on beyond it.
    share = float((late < development_ends).mean()) if late.max() > development_ends else 1.0
    return study.measure("oot_too_early", share, Unit.PERCENT, sample="oot", trial=Trial(_TOO_EARLY))
