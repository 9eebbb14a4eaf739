"""The check that no loan stands twice within a sample."""

from collections.abc import Iterator

import numpy as np

from validator.checks.data.identical_rows import identical_row_codes
from validator.checks.presenting import sentences
from validator.declaration import ANY_OUTCOME, Need, check
from validator.loans import Sample
from validator.results import Block, Cell, Measure, Table, Unit, count, lead, say
from validator.stats.arrays import Ints
from validator.study import Concern, Study, Trial

_IDS_OR_FEATURES = Need(
    lambda study: study.portfolio.loan_id is not None or study.portfolio.features,
    say("There are no ids or features to tell loans apart by."),
    "data.id",
)
"""The need for loan ids or features by which to tell rows apart."""
_REPEATED = Concern(
    limit="repeated_ids",
    title=say("Loans are counted more than once"),
    observation=say("In {sample}, {rows} of the rows ({value}) repeat a loan id."),
    action=say(
        "Remove the copies. If each loan is meant to be seen at several dates, declare its id as data.borrower, "
        "or the intervals are too narrow."
    ),
)
"""The concern that a loan id stands more than once in a sample."""


@check(
    "data.duplicates", say("Duplicate rows"), needs=[_IDS_OR_FEATURES], limits=["repeated_ids"], outcomes=ANY_OUTCOME
)
def duplicates(study: Study) -> Iterator[Block]:
    """Tests each sample for repeated loan ids, and counts its identical rows."""
    loan_codes, samples = _loan_codes(study), study.populations.values()
    repeated = {} if loan_codes is None else {sample: _repeated_ids(study, loan_codes, sample) for sample in samples}
    copies = {sample: _count_repeats(identical_row_codes(study)[sample.rows]) for sample in samples}
    faults = [measure.finding.observation for measure in repeated.values() if measure.finding]
    is_inferred_panel = study.portfolio.borrower is not None and not study.spec.data.borrower
    all_copies = sum(copies.values())
    yield lead(
        sentences(
            *faults[:2],
            say("The id recurs from date to date, so it is taken as the borrower.") if is_inferred_panel else None,
            say("No loan is repeated within a sample.") if repeated and not faults else None,
            say("Rows that are identical to another in their sample: {rows}.", rows=count(all_copies))
            if all_copies
            else say("No two rows of a sample are identical."),
        )
    )
    if not (faults or all_copies):
        return
    rows: list[list[Cell]] = []
    for sample in samples:
        share = study.measure("duplicate_rows", copies[sample] / len(sample), Unit.PERCENT, sample=sample.name)
        rows.append([sample.title, count(copies[sample]), share, *([repeated[sample]] if repeated else [])])
    yield Table(
        title=say("Repeats within each sample"),
        columns=[say("Sample"), say("Identical rows"), say("Share"), *([say("Repeated ids")] if repeated else [])],
        rows=rows,
    )


def _loan_codes(study: Study) -> Ints | None:
    """A code that is equal for rows of one loan. With borrowers declared, an id may return at another date."""
    portfolio = study.portfolio
    if portfolio.loan_id is None or not study.spec.data.borrower:
        return portfolio.loan_id
    if portfolio.calendar is None:
        return None if study.spec.data.id == study.spec.data.borrower else portfolio.loan_id
    moment = np.unique(portfolio.calendar.moment, return_inverse=True)[1]
    return np.asarray(portfolio.loan_id.astype(np.int64) * (moment.max() + 1) + moment)


def _count_repeats(codes: Ints) -> int:
    """How many codes are equal to an earlier one."""
    return int((np.diff(np.sort(codes)) == 0).sum())


def _repeated_ids(study: Study, loan_codes: Ints, sample: Sample) -> Measure:
    """The share of the sample's rows that repeat a loan."""
    repeats = _count_repeats(loan_codes[sample.rows])
    trial = Trial(_REPEATED, details={"rows": count(repeats)})
    return study.measure("repeated_ids", repeats / len(sample), Unit.PERCENT, sample=sample.name, trial=trial)
