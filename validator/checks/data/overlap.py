"""The check that no sample repeats the loans, borrowers or dates of an earlier one."""

from collections.abc import Iterator, Sequence

import numpy as np

from validator.checks.data.drawing import is_drawn_at_random
from validator.checks.data.identical_rows import identical_row_codes
from validator.checks.presenting import sentences
from validator.declaration import ANY_OUTCOME, SEVERAL_SAMPLES, check
from validator.loans import Sample
from validator.results import Block, Measure, Message, Table, Unit, lead, percent, say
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
"""The concern that the same loans stand in two samples."""
_SHARED_BORROWERS = Concern(
    limit="shared_borrowers",
    title=say("The same borrowers stand in two samples"),
    observation=say("Borrowers in {sample} that also stand in an earlier sample: {value}."),
    action=say("Split by borrower, so that a model cannot be rewarded for remembering one."),
)
"""The concern that the same borrowers stand in two samples."""
_IDENTICAL = Concern(
    limit="identical_rows",
    title=say("Holdout rows repeat rows of the reference sample"),
    observation=say("In {sample}, {share} of the rows have a twin in the reference sample; within that, {own} do."),
    action=say("Find how the rows came to be copied, remove the copies before the split, and refit the models."),
)
"""The concern that holdout rows are copies of rows in the reference sample."""
_TOO_EARLY = Concern(
    limit="oot_too_early",
    title=say("The out-of-time sample is not later"),
    observation=say("Of the out-of-time rows, {value} are dated no later than the end of the other samples."),
    action=say("Start the out-of-time sample after the last date used in development, or do not call it out of time."),
)
"""The concern that the out-of-time sample is not later than the others."""
_COARSE_SHARE = 0.05
"""The share of the reference's rows with a twin there, above which the features are too coarse to show copies."""


@check(
    "data.overlap",
    say("Overlap between samples"),
    needs=[SEVERAL_SAMPLES],
    limits=["shared_ids", "shared_borrowers", "identical_rows", "oot_too_early"],
    outcomes=ANY_OUTCOME,
)
def overlap(study: Study) -> Iterator[Block]:
    """Tests that each holdout is unseen: in its loans, its borrowers, its rows and its dates."""
    portfolio = study.portfolio
    reference, *holdouts = study.populations.values()
    tests: list[tuple[Message, Sequence[Measure | None]]] = []
    # An id that is declared as the borrower too is meant to repeat.
    if portfolio.loan_id is not None and study.spec.data.id != study.spec.data.borrower:
        shared = [_seen_earlier(study, _SHARED_IDS, portfolio.loan_id, sample, rated=True) for sample in holdouts]
        tests.append((say("Loan ids seen in an earlier sample"), shared))
    if portfolio.borrower is not None:
        # A borrower may rightly come back, in any sample that is not a random part of the development data.
        shared = [
            _seen_earlier(study, _SHARED_BORROWERS, portfolio.borrower, sample, rated=is_drawn_at_random(study, sample))
            for sample in holdouts
        ]
        tests.append((say("Borrowers seen in an earlier sample"), shared))
    tests.append((say("Identical rows, beyond chance"), list(_excess_twins(study, reference, holdouts))))
    if portfolio.calendar and "oot" in study.holdouts and reference.is_random_split:
        early = [_too_early(study, portfolio.calendar.moment) if name == "oot" else None for name in study.holdouts]
        tests.append((say("Rows dated before development ends"), early))

    failed = [measure.finding.observation for _, row in tests for measure in row if measure and measure.finding]
    unchecked = (
        say("Without a loan id, repeated loans show only as identical rows.") if portfolio.loan_id is None else None
    )
    clear = say("The samples do not overlap beyond the policy's limits.")
    if any(measure and measure.rating == "inconclusive" for _, row in tests for measure in row):
        clear = say("No overlap is established, but there are too few rows to rule it out.")
    yield lead(sentences(*(failed[:2] or [clear]), unchecked))
    yield Table(
        title=say("What each holdout shares with the samples before it"),
        columns=[say("Check"), *(sample.title for sample in holdouts)],
        rows=[[name, *row] for name, row in tests],
    )


def _seen_earlier(study: Study, concern: Concern, codes: Ints, sample: Sample, *, rated: bool) -> Measure:
    """How many of the sample's loan ids, or borrowers, also stand in a sample before it."""
    rows = study.portfolio.samples[sample.name]
    repeated = np.unique(codes[rows][np.isin(codes[rows], codes[: rows.start], kind="table")])
    return study.measure(
        concern.limit, len(repeated), Unit.COUNT, sample=sample.name, trial=Trial(concern) if rated else None
    )


def _excess_twins(study: Study, reference: Sample, holdouts: list[Sample]) -> Iterator[Measure]:
    """For each holdout, the share of its rows with an identical row in the reference, less the reference's own."""
    codes = identical_row_codes(study)
    in_reference = np.arange(len(codes)) < len(reference)
    has_twin = np.bincount(codes, in_reference)[codes] > in_reference
    by_chance = has_twin[reference.rows]
    for sample in holdouts:
        twins = has_twin[sample.rows]
        # Twins within one sample come in pairs, which doubles the variance of their share.
        variance = 2 * by_chance.var() / len(reference) + twins.var() / len(sample)
        excess = normal_estimate(twins.mean() - by_chance.mean(), np.sqrt(variance)).clipped(low=0)
        trial = Trial(_IDENTICAL, details={"share": percent(twins.mean()), "own": percent(by_chance.mean())})
        # Later on, coarse rows coincide more as the mix moves, and a borrower who returns may not have changed.
        is_telling = is_drawn_at_random(study, sample) or not (
            by_chance.mean() > _COARSE_SHARE or _are_own_twins(study, sample, twins)
        )
        yield study.measure(
            "identical_rows", excess, Unit.PERCENT, sample=sample.name, trial=trial if is_telling else None
        )


def _are_own_twins(study: Study, sample: Sample, twins: Flags) -> bool:
    """Whether most of the sample's rows that have a twin belong to borrowers who were seen before it."""
    if (borrower := study.portfolio.borrower) is None or not twins.any():
        return False
    rows = study.portfolio.samples[sample.name]
    return bool(np.isin(borrower[rows][twins], borrower[: rows.start], kind="table").mean() > 0.5)


def _too_early(study: Study, moment: Ints) -> Measure:
    """The share of the out-of-time rows that are dated before the other samples end."""
    rows = study.portfolio.samples["oot"]
    late, development_ends = moment[rows], moment[: rows.start].max()
    # The two may share their boundary date, as long as the out-of-time sample goes on beyond it.
    share = float((late < development_ends).mean()) if late.max() > development_ends else 1.0
    return study.measure("oot_too_early", share, Unit.PERCENT, sample="oot", trial=Trial(_TOO_EARLY, symptom=True))
