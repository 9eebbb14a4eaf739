from collections.abc import Iterator

import numpy as np

from validator.checks.data.identical_rows import identical_row_codes
from validator.checks.presenting import sentences
from validator.declaration import Need, check
from validator.results import SAMPLE_TITLES, Block, Cell, Measure, Table, Unit, Value, count, lead, say
from validator.stats.arrays import Ints
from validator.study import Concern, Study, Trial

_IDS_OR_FEATURES = Need(
    lambda study: study.portfolio.loan_id is not None or study.portfolio.features,
    say("There are no ids or features to tell loans apart by."),
    "data.id",
)
_REPEATED = Concern(
    limit="repeated_ids",
    title=say("Loans are counted more than once"),
    observation=say("In {sample}, {rows} of the rows ({value}) repeat a loan id."),
    action=say(
        "Remove the copies. If each loan is meant to be seen at several dates, declare its id as data.borrower, "
        "or the intervals are too narrow."
    ),
)


@check("data.duplicates", say("Duplicate rows"), needs=[_IDS_OR_FEATURES], limits=["repeated_ids"])
def duplicates(study: Study) -> Iterator[Block]:
    loans = _loan_codes(study)
    repeated = {} if loans is None else {sample: _repeated(study, loans, sample) for sample in study.populations}
    copies = {sample: _repeats(identical_row_codes(study)[rows]) for sample, rows in study.portfolio.samples.items()}
    faults = [one.finding.observation for one in repeated.values() if one.finding]
    yield lead(
        sentences(
            *faults[:2],
            say("No loan is repeated within a sample.") if repeated and not faults else None,
            say("Rows that are identical to another in their sample: {rows}.", rows=count(sum(copies.values())))
            if any(copies.values())
            else say("No two rows of a sample are identical."),
        )
    )
    if not (faults or any(copies.values())):
        yield from repeated.values()
        return
    rows: list[list[Cell]] = []
    for sample, population in study.populations.items():
        share = study.measure("duplicate_rows", copies[sample] / len(population), Unit.PERCENT, sample=sample)
        rows.append([SAMPLE_TITLES[sample], count(copies[sample]), share, *([repeated[sample]] if repeated else [])])
    columns: list[Value] = [say("Sample"), say("Identical rows"), say("Share")]
    yield Table(
        title=say("Repeats within each sample"),
        columns=columns + ([say("Repeated ids")] if repeated else []),
        rows=rows,
    )


def _loan_codes(study: Study) -> Ints | None:
    """Equal for rows that should not both be there. With borrowers declared, an id may return at another date."""
    portfolio = study.portfolio
    if portfolio.loan_id is None or not study.spec.data.borrower:
        return portfolio.loan_id
    if portfolio.calendar is None:
        return None if study.spec.data.id == study.spec.data.borrower else portfolio.loan_id
    moment = np.unique(portfolio.calendar.moment, return_inverse=True)[1]
    return np.asarray(portfolio.loan_id.astype(np.int64) * (moment.max() + 1) + moment)


def _repeats(codes: Ints) -> int:
    return int((np.diff(np.sort(codes)) == 0).sum())


def _repeated(study: Study, codes: Ints, sample: str) -> Measure:
    own = codes[study.portfolio.samples[sample]]
    trial = Trial(_REPEATED, details={"rows": count(_repeats(own))})
    return study.measure("repeated_ids", _repeats(own) / len(own), Unit.PERCENT, sample=sample, trial=trial)
