"""The segments whose latest loans default more than a model accounts for, where the whole sample averages that away."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from validator.binning.segments import shown_segments
from validator.checks.presenting import is_graver, measure_for, value_of
from validator.checks.subgroups import (
    MISJUDGED_RISK,
    POOR_RANKING,
    Subgroup,
    subgroup_trials,
    weighed,
    weight_of_segment,
)
from validator.loans import Loans, Sample
from validator.performance.latest import latest_reviewed, may_show_latest_part, missing_outcomes_doubt
from validator.performance.open_loans import open_loans_doubt
from validator.performance.subgroups import SubgroupPerformance, excess_in_errors, subgroup_level
from validator.results import Cell, Measure, Message, Table, Unit, count, first_few, percent, say
from validator.study import Study, shared

_MISJUDGED_OF_LATE = replace(MISJUDGED_RISK, title=say("The model understates the risk in part of the latest loans"))
"""The concern that a segment's latest loans default more than the model accounts for."""
_WORTH_A_TEST = 2.0
"""The standard errors by which a segment's defaults must exceed those of like loans for it to be tested."""


@dataclass(frozen=True)
class LatestMiss:
    """A segment whose loans in one of the latest spans default more than a model accounts for."""

    model: str
    label: Message
    """The segment and the span, in words."""
    loans: Loans
    figures: SubgroupPerformance
    gap: Measure


@shared  # So that only the misses are stated, and not each segment in each span.
def latest_misses(study: Study, *segments: Subgroup) -> list[LatestMiss]:
    """Each segment that a latest span rates worse than the whole sample does, on its gravest and then shortest span."""
    spans = [] if open_loans_doubt(study) else latest_reviewed(study)
    # The whole sample is tested as well, for its ranking and its level.
    family, by_name = len(segments) * (len(spans) + 2), {segment.item.name: segment for segment in segments}
    misses: dict[tuple[str, str], LatestMiss] = {}
    for model, span in product(study.models, spans):
        for name, loans in _suspects(study, model, span):
            miss = _rated(study, model, by_name[name], span, loans, family)
            so_far = misses[model, name].gap if (model, name) in misses else by_name[name].measures[model].gap
            is_news = is_graver(miss.gap, so_far) if value_of(so_far) > 0 else miss.gap.flagged
            if is_news and value_of(miss.gap) > 0 and not missing_outcomes_doubt(study, span):
                misses[model, name] = miss
    return list(misses.values())


def _suspects(study: Study, model: str, span: Sample) -> Iterator[tuple[str, Loans]]:
    """The name and the span's loans of each segment with defaults enough that its exact test could reject."""
    for column in shown_segments(study).values():
        codes = column.codes[span.rows]
        # A segment's own loans must show it, without those that are counted with it.
        own = codes if column.is_guest is None else np.where(column.is_guest[span.rows], len(column.values), codes)
        for code in np.flatnonzero(excess_in_errors(study, span, model, own)[: len(column.values)] > _WORTH_A_TEST):
            if may_show_latest_part(study, span, column.codes == code):
                yield column.values[code].item.name, span.where(codes == code)


def _rated(study: Study, model: str, segment: Subgroup, span: Sample, loans: Loans, family: int) -> LatestMiss:
    """A segment's gap in one span, rated against like loans of that span."""
    figures = subgroup_level(study, span, model, loans)
    label = say("{where} in {period}", where=segment.label, period=span.name)
    _, trial = subgroup_trials(study, label, loans, figures, family, POOR_RANKING, _MISJUDGED_OF_LATE)
    missed = figures.default_rate.value - figures.expected_rate
    trial = weighed(trial, missed * weight_of_segment(study, segment.item, span, loans))
    measure = measure_for(study, model, item=segment.item.during(span.name), signed=True, trial=trial)
    gap = measure("latest_segment_unexplained_gap", figures.unexplained_gap, Unit.PERCENT)
    return LatestMiss(model, label, loans, figures, gap)


def misses_in_words(study: Study, misses: list[LatestMiss]) -> Iterator[Message]:
    """A sentence for each model that names the segments, and the spans, in which it understates the risk."""
    for model in study.models:
        if labels := [miss.label for miss in misses if miss.model == model]:
            yield say("{model} understates the risk for {parts}.", model=model, parts=first_few(labels, 3))


def misses_table(misses: list[LatestMiss]) -> Table:
    """The table of the segments that miss in the latest loans."""

    def row(miss: LatestMiss) -> list[Cell]:
        rates = percent(miss.figures.default_rate.value), percent(miss.figures.expected_rate)
        return [miss.model, miss.label, count(len(miss.loans)), *rates, miss.gap]

    return Table(
        title=say("Segments that fare worse in the latest loans than in the whole sample"),
        columns=[
            say("Model"),
            say("Segment"),
            say("Loans"),
            say("Default rate"),
            say("Rate that the model accounts for"),
            say("Gap"),
        ],
        rows=list(map(row, misses)),
    )
