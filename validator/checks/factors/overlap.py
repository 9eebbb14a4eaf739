"""The check that neighbouring bins of a factor differ in default rate."""

from collections.abc import Iterator
from typing import NamedTuple

from validator.binning.woe import Neighbours, WoeTable, models_using, woe_tables
from validator.checks.factors.reference import BOTH_CLASSES, may_be_development_data
from validator.checks.factors.sheets import name_of, rate_chart
from validator.checks.presenting import sentences
from validator.declaration import FEATURES, check
from validator.results import (
    Block,
    Cell,
    Measure,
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
"""The concern that the default rates of neighbouring bins have intervals that overlap."""
_MERGE_ABOVE_P_VALUE = 0.05
"""The p-value above which the advice is to merge two overlapping bins."""
_PAIRS_SHOWN = 14
_MOST_CHARTS = 2
"""The most factors with overlapping bins that get a chart."""


class _DoubtfulPair(NamedTuple):
    """Neighbouring bins that overlap on the reference or on validation, or that change order in a holdout."""

    table: WoeTable
    """The WoE table of the feature that the two bins belong to."""
    on_reference: Neighbours
    """The two bins, and how their default rates compare on the reference sample."""
    reverses: bool
    """Whether their default rates change order in any holdout."""


@check("factors.overlap", say("Overlap of neighbouring bins"), needs=[FEATURES, BOTH_CLASSES], limits=["woe_overlaps"])
def overlap(study: Study) -> Iterator[Block]:
    """Tests that the default rates of neighbouring bins have intervals that do not overlap."""
    tables = woe_tables(study)
    declared = sum(_is_declared_factor(study, table) for table in tables)
    examined = declared or len(tables)
    doubtful: list[_DoubtfulPair] = []
    overlapping = []
    for table in tables:
        neighbours = {sample: table.neighbours(sample, study.tail) for sample in study.samples}
        overlaps = [_overlaps(study, table, sample, pairs) for sample, pairs in neighbours.items()]
        yield from overlaps  # Findings then name the strongest factors first.
        if _is_declared_factor(study, table) or not declared:
            if table.pooled:
                neighbours = {sample: table.shown.neighbours(sample, study.tail) for sample in study.samples}
            doubtful += _doubtful_pairs(table, neighbours)
            if any(pairs.value for pairs in overlaps if pairs.sample in _rated_samples(study)):
                overlapping.append(table)
    if not declared:
        wording = say_count(
            "On the bins used here, neighbours overlap in {some} of {count} feature. This is "
            "not rated: no model declares its factors and their bins.",
            "On the bins used here, neighbours overlap in {some} of {count} features. This is "
            "not rated: no model declares its factors and their bins.",
            examined,
        )
    elif overlapping:
        wording = say_count(
            "Neighbouring bins overlap in {some} of {count} factor with declared bins: {names}.",
            "Neighbouring bins overlap in {some} of {count} factors with declared bins: {names}.",
            examined,
        )
    else:
        wording = say("No neighbouring bins overlap in any factor with declared bins.")
    verdict = wording.given(some=count(len(overlapping)), names=first_few([*map(name_of, overlapping)], 5))
    reversals = sum(pair.reverses for pair in doubtful)
    reordered = say_count(
        "{count} pair changes order out of sample.", "{count} pairs change order out of sample.", reversals
    )
    yield lead(sentences(verdict, reordered if reversals else None))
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
            rows=[_row(*pair) for pair in doubtful],
            groups=1,
            shown=_PAIRS_SHOWN if declared else _PAIRS_SHOWN // 2,
            note=say("Overlap is not a test: two intervals can overlap while the rates differ significantly."),
        )
    if declared:
        worst = sorted(overlapping, key=lambda table: -sum(pair.table is table for pair in doubtful))
        yield from (rate_chart(study, table, "body") for table in worst[:_MOST_CHARTS])


def _is_declared_factor(study: Study, table: WoeTable) -> bool:
    """Whether the table is of a model's factor, on bins that are declared."""
    return table.declared and bool(models_using(study, table))


def _rated_samples(study: Study) -> tuple[str, str]:
    """The samples on which overlap is rated: those used in development. On a small holdout nearly all bins overlap."""
    return study.reference.name, "validation"


def _overlaps(study: Study, table: WoeTable, sample: str, neighbours: list[Neighbours]) -> Measure:
    """How many pairs of neighbouring bins overlap in one sample."""
    pairs, trial = sum(pair.overlap for pair in neighbours), None
    if _is_declared_factor(study, table) and sample in _rated_samples(study) and may_be_development_data(study):
        details = {"pairs": say_count("{count} pair of bins", "{count} pairs of bins", pairs)}
        trial = Trial(
            _OVERLAPPING, study.samples[sample].rarer_outcomes, affects=models_using(study, table), details=details
        )
    return study.measure(
        "woe_overlaps", pairs, Unit.COUNT, model=table.model, sample=sample, item=table.feature, trial=trial
    )


def _doubtful_pairs(table: WoeTable, neighbours: dict[str, list[Neighbours]]) -> Iterator[_DoubtfulPair]:
    """The neighbouring bins that overlap or change order, given the pairs in each sample, the reference first."""
    for pair in next(iter(neighbours.values())):
        by_sample = {
            sample: other
            for sample, others in neighbours.items()
            for other in others
            if (other.first, other.second) == (pair.first, pair.second)
        }
        reverses = any(other.reversed for other in by_sample.values())
        if pair.overlap or reverses or by_sample.get("validation", pair).overlap:
            yield _DoubtfulPair(table, pair, reverses)


def _row(table: WoeTable, pair: Neighbours, reverses: bool) -> list[Cell]:
    """A doubtful pair's row of the table, with advice on whether to merge it."""
    if reverses:
        advice = say("Merge: reverses out of sample") if pair.overlap else say("Watch: reverses out of sample")
    elif pair.overlap:
        advice = say("Merge") if pair.p_value > _MERGE_ABOVE_P_VALUE else say("May stay: the rates differ")
    else:
        advice = say("Watch: overlaps on validation")
    labels, rates = table.bins.labels(), map(percent, table.shown.reference.rate[[pair.first, pair.second]])
    return [name_of(table), labels[pair.first], labels[pair.second], *rates, p_value(pair.p_value), advice]
