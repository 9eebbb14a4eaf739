from collections.abc import Iterator

from validator.binning.woe import Neighbours, WoeTable, models_using, woe_tables
from validator.checks.factors.sheets import BOTH_CLASSES, name_of, rate_chart
from validator.checks.presenting import sentences
from validator.declaration import FEATURES, check
from validator.results import (
    Block,
    Cell,
    Measure,
    Message,
    Table,
    Unit,
    count,
    first_few,
    lead,
    p_value,
    percent,
    say,
    say_count,
)
from validator.study import Concern, Study, Trial

_OVERLAPPING = Concern(
    limit="woe_overlaps",
    title=say("Neighbouring bins overlap"),
    observation=say("{item} has {pairs} with overlapping intervals in {sample}."),
    action=say("Merge the pairs for which the table advises it and refit, or record why the bins are kept apart."),
)
_SIGNIFICANCE = 0.05
_SHOWN = 14
_CHARTS = 2


@check("factors.overlap", say("Overlap of neighbouring bins"), needs=[FEATURES, BOTH_CLASSES], limits=["woe_overlaps"])
def overlap(study: Study) -> Iterator[Block]:
    tables = woe_tables(study)
    for table in tables:
        yield from (_overlaps(study, table, sample) for sample in study.samples)

    own = [table for table in tables if _is_models_own(study, table)]
    examined = own or tables
    doubtful = [(table, pair) for table in examined for pair in _doubtful_pairs(study, table)]
    rated = [sample for sample in study.samples if _is_rated(study, sample)]
    overlapping = [
        table
        for table in examined
        if any(pair.overlap for sample in rated for pair in table.neighbours(sample, study.tail))
    ]
    if not own:
        wording = say_count(
            "On the bins used here, neighbours overlap in {some} of {count} feature. This is "
            "not rated: no model declares its factors and their bins.",
            "On the bins used here, neighbours overlap in {some} of {count} features. This is "
            "not rated: no model declares its factors and their bins.",
            len(examined),
        )
    elif overlapping:
        wording = say_count(
            "Neighbouring bins overlap in {some} of {count} factor with declared bins: {names}.",
            "Neighbouring bins overlap in {some} of {count} factors with declared bins: {names}.",
            len(examined),
        )
    else:
        wording = say("No neighbouring bins overlap in any factor with declared bins.")
    reversals = sum(_reverses(study, table, pair) for table, pair in doubtful)
    yield lead(
        sentences(
            wording.given(some=count(len(overlapping)), names=first_few([*map(name_of, overlapping)], 5)),
            say_count(
                "{count} pair changes order out of sample.", "{count} pairs change order out of sample.", reversals
            )
            if reversals
            else None,
        )
    )
    if doubtful:
        yield Table(
            title=study.reference.caption(say("Neighbouring bins that overlap or change order")),
            columns=[
                say("Feature"),
                say("Bin"),
                say("Next bin"),
                say("Default rate"),
                say("In the next"),
                say("P-value"),
                say("Advice"),
            ],
            rows=[_row(study, table, pair) for table, pair in doubtful],
            groups=1,
            shown=_SHOWN if own else _SHOWN // 2,
            note=say("Overlap is not a test: two intervals can overlap while the rates differ significantly."),
        )
    if own:
        worst = sorted(overlapping, key=lambda table: -sum(one is table for one, _ in doubtful))
        yield from (rate_chart(study, table, "body") for table in worst[:_CHARTS])


def _is_models_own(study: Study, table: WoeTable) -> bool:
    return table.declared and bool(models_using(study, table))


def _is_rated(study: Study, sample: str) -> bool:
    """On a small holdout nearly every factor overlaps, so only the samples used in development count."""
    return sample in (study.reference.name, "validation")


def _overlaps(study: Study, table: WoeTable, sample: str) -> Measure:
    pairs = sum(pair.overlap for pair in table.neighbours(sample, study.tail))
    trial = None
    if _is_models_own(study, table) and _is_rated(study, sample):
        details = {"pairs": say_count("{count} pair of bins", "{count} pairs of bins", pairs)}
        trial = Trial(
            _OVERLAPPING, study.samples[sample].rarer_outcomes, affects=models_using(study, table), details=details
        )
    return study.measure(
        "woe_overlaps", pairs, Unit.COUNT, model=table.model, sample=sample, item=table.feature, trial=trial
    )


def _same_pair(study: Study, table: WoeTable, pair: Neighbours, sample: str) -> Neighbours | None:
    return next(
        (one for one in table.neighbours(sample, study.tail) if (one.first, one.second) == (pair.first, pair.second)),
        None,
    )


def _reverses(study: Study, table: WoeTable, pair: Neighbours) -> bool:
    return any((same := _same_pair(study, table, pair, sample)) and same.reversed for sample in study.holdouts)


def _doubtful_pairs(study: Study, table: WoeTable) -> Iterator[Neighbours]:
    for pair in table.neighbours(study.reference.name, study.tail):
        validation = _same_pair(study, table, pair, "validation") if "validation" in study.samples else None
        if pair.overlap or _reverses(study, table, pair) or (validation and validation.overlap):
            yield pair


def _row(study: Study, table: WoeTable, pair: Neighbours) -> list[Cell]:
    labels, rate = table.bins.labels(), table.reference.rate
    return [
        name_of(table),
        labels[pair.first],
        labels[pair.second],
        percent(rate[pair.first]),
        percent(rate[pair.second]),
        p_value(pair.p_value),
        _advice(pair, _reverses(study, table, pair)),
    ]


def _advice(pair: Neighbours, reverses: bool) -> Message:
    if reverses:
        return say("Merge: reverses out of sample") if pair.overlap else say("Watch: reverses out of sample")
    if not pair.overlap:
        return say("Watch: overlaps on validation")
    return say("Merge") if pair.p_value > _SIGNIFICANCE else say("May stay: the rates differ")
