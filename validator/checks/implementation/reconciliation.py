"""The check that a supplied model reproduces the scores in the data."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from validator.binning.bins import Intervals, each_category, fine_bins
from validator.checks.presenting import sentences
from validator.decisions.what_if import approvals_if_rescored
from validator.declaration import SUPPLIED, NotRunError, check
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Measure,
    Message,
    Series,
    Table,
    Unit,
    Value,
    conclusion,
    count,
    exact,
    lead,
    percent,
    say,
    say_count,
)
from validator.stats.arrays import Flags, Floats, Ints, divide, sum_by
from validator.study import Concern, Study, Trial

_SCORES_DIFFER = Concern(
    limit="score_mismatch",
    title=say("The model does not reproduce the scores"),
    observation=say("{model} gives another result than the column {item} for {rows} rows, or {value} of all."),
    action=say(
        "Establish which version of the model, and which preparation of the inputs, produced the column. Until they "
        "agree, the findings on the scores and the explanations of the model are about two different things."
    ),
)
"""The concern that a supplied model does not reproduce the scores in the data."""
_SLIGHT_GAP = 0.02
"""The mean gap, as a share of the PD or of a score's standard deviation, that rounded coefficients can cause."""
_BINS_PER_FEATURE = 10
"""About how many bins a number is cut into, in the search for where mismatched scores cluster."""
_CLUSTERS_SHOWN = 5
"""The most groups of rows that are named as holding many of the mismatched scores."""
_LEAST_CLUSTER_Z = 5
"""The z-score that a group's excess of mismatched scores must pass for it to be named."""
_FEWEST_CLUSTER_MISMATCHES = 5
"""The fewest mismatched scores that a group of rows must hold to be named."""


@dataclass(frozen=True)
class _ScorePair:
    """A column of scores or PDs and the model's own result, both rising with risk."""

    model: str
    column: str
    """The name of the data's column of scores or PDs."""
    given: Floats
    """Each row's score or PD from the data's column, turned so that higher is riskier."""
    computed: Floats
    """Each row's score or PD as the supplied model computes it; NaN where it cannot."""
    is_pd: bool
    tolerance: float
    """The share of a value by which it may differ, beyond rounding, and still match."""

    @cached_property
    def gap(self) -> Floats:
        """Each row's absolute difference; NaN where the model cannot score it."""
        return np.abs(self.computed - self.given)

    @cached_property
    def rounding(self) -> float:
        """Half the last digit that the column is written to."""
        places = range(2 if self.is_pd else 0, 9)
        written = (digits for digits in places if np.allclose(self.given, self.given.round(digits), rtol=1e-7, atol=0))
        return 0.5 * 10.0 ** -next(written, places.stop)

    @cached_property
    def differs(self) -> Flags:
        """Whether each row's given and computed values fail to match. A row that the model cannot score does."""
        return ~(self.gap <= self.rounding + self.tolerance * np.abs(self.given))


class _Cluster(NamedTuple):
    """A group of rows that holds many of those whose scores the model does not reproduce."""

    z: float
    label: Message
    """The column and value that define the group, in words."""
    cells: list[Cell]


@check("implementation.reconciliation", say("The scores, recomputed"), needs=[SUPPLIED], limits=["score_mismatch"])
def reconciliation(study: Study) -> Iterator[Block]:
    """Test that each supplied model gives the scores and PDs that the data holds for it."""
    pairs = [pair for model in study.models for pair in _score_pairs(study, model)]
    if not pairs:
        raise NotRunError(say("No supplied model has a column of its own output to compare with."), "models.NAME.pd")
    rows: list[list[Cell]] = []
    details: list[Block] = []
    for pair in pairs:
        measures, verdict = _compare(study, pair)
        clusters, wording = _clusters(study, pair), say("The differences cluster in the rows with {place}.")
        yield lead(sentences(verdict, wording.given(place=clusters[0].label) if clusters else None))
        if any(measure.flagged for measure in measures):
            yield conclusion(verdict, "caveat")
        rows.append([pair.model, pair.column, *measures])
        details += _detail_exhibits(pair, clusters)
    yield Table(
        title=say(
            "The supplied columns against the models' own results, on all {rows} rows", rows=count(study.portfolio.rows)
        ),
        columns=[
            say("Model"),
            say("Column"),
            say("Rows that differ"),
            say("Share"),
            say("Mean gap in those"),
            say("Largest gap"),
            say("Not scored"),
            say("Decisions changed"),
        ],
        rows=rows,
        groups=1,
        note=say(
            "Gaps are in points of PD or of score. A row differs if its gap exceeds the column's own rounding and "
            "{tolerance}% of its PD. Decisions are those in {sample}. Counts and shares are of rows, unweighted.",
            tolerance=exact(100 * study.evidence_rules.pd_tolerance),
            sample=study.reviewed.phrase,
        ),
    )
    yield from details


def _score_pairs(study: Study, name: str) -> Iterator[_ScorePair]:
    """The model's PD and its score, for each that the data has a column of."""
    supplied, model, scores = study.portfolio.supplied.get(name), study.spec.models[name], study.portfolio.scores[name]
    rules = study.evidence_rules
    if supplied and model.pd and supplied.pds is not None:
        yield _ScorePair(name, model.pd, study.pd(name), supplied.pds, is_pd=True, tolerance=rules.pd_tolerance)
    if supplied and model.score and model.score != model.pd and supplied.points is not None:
        risk = -supplied.points if model.higher_is == "safer" else supplied.points
        yield _ScorePair(name, model.score, scores.risk, risk, is_pd=False, tolerance=rules.score_tolerance)


def _compare(study: Study, pair: _ScorePair) -> tuple[list[Measure], Message]:
    """The measures of the mismatches, in the order of the table's columns, and the sentences that sum them up."""
    measure = partial(study.measure, model=pair.model, item=pair.column)
    differing, scored = int(pair.differs.sum()), ~np.isnan(pair.gap)
    gaps, unit = pair.gap[pair.differs & scored], Unit.POINTS if pair.is_pd else Unit.NUMBER
    trial = Trial(_SCORES_DIFFER, details={"rows": count(differing)}, symptom=not _differs_materially(study, pair))
    changed = _decisions_changed(study, pair)
    largest = measure("largest_mismatch", np.fmax.reduce(pair.gap), unit)
    measures = [
        measure("mismatched_rows", differing, Unit.COUNT),
        measure("mismatched_share", differing / len(scored), Unit.PERCENT, trial=trial),
        measure("mean_mismatch", gaps.mean() if len(gaps) else np.nan, unit),
        largest,
        measure("unscored_rows", (~scored).sum(), Unit.COUNT),
        measure("decisions_changed", changed, Unit.COUNT),
    ]
    facts: dict[str, Value] = {"model": pair.model, "column": pair.column, "all": count(len(scored))}
    if not differing:
        return measures, say("{model} reproduces the column {column} on all {all} rows.", **facts)
    wording = say("{model} does not reproduce the column {column} on {rows} of {all} rows.")
    parts = [wording.given(rows=count(differing), **facts)]
    if largest.value is not None:
        parts.append(say("The largest gap is {gap} points.", gap=largest))
    if not np.isnan(changed):
        parts.append(
            say_count(
                "{count} decision would change in {sample}.",
                "{count} decisions would change in {sample}.",
                int(changed),
                sample=study.reviewed.phrase,
            )
        )
    return measures, sentences(*parts)


def _differs_materially(study: Study, pair: _ScorePair) -> bool:
    """Whether the differences are more than slight, and more than out-of-fold scores in training would explain."""
    differs = pair.differs.copy()
    if study.has_reference and study.reference.in_sample:
        differs[study.populations[study.reference.name].rows] = False
    if not differs.any():
        return False
    scale = pair.given[differs].mean() if pair.is_pd else pair.given.std()
    return not pair.gap[differs].mean() <= _SLIGHT_GAP * scale


def _decisions_changed(study: Study, pair: _ScorePair) -> float:
    """How many decisions in the sample under review the model's own result would change; NaN without a rule."""
    if not study.spec.rule_of(pair.model):
        return np.nan
    loans = study.populations[study.headline]  # A decision needs no outcome, so immature cohorts count.
    rows = loans.row_numbers[pair.differs[loans.rows]]
    decide = partial(approvals_if_rescored, study, pair.model, pair.given, rows, is_pd=pair.is_pd)
    return float((decide(pair.given[rows]) != decide(pair.computed[rows])).sum())


def _clusters(study: Study, pair: _ScorePair) -> list[_Cluster]:
    """The one group of each column in which differences are commonest beyond chance, the most telling first."""
    portfolio, differing = study.portfolio, int(pair.differs.sum())
    if differing in (0, portfolio.rows):
        return []

    def worst_group(column: Value, labels: list[Value], group: Ints) -> _Cluster:
        rows, there = sum_by(group, None, len(labels)), sum_by(group, pair.differs, len(labels))
        rest, overall = portfolio.rows - rows, differing / portfolio.rows
        inside, outside = divide(there, rows), divide(differing - there, rest)
        z = (inside - outside) / np.sqrt(overall * (1 - overall) * (divide(1, rows) + divide(1, rest)))
        # Two or three stray rows make a large z in any small group that happens to hold them.
        z = np.where(
            (rows >= portfolio.people.enough_rows) & (there >= _FEWEST_CLUSTER_MISMATCHES), np.nan_to_num(z), 0
        )
        worst = z.argmax()
        label = say("{column}: {value}", column=column, value=labels[worst])
        shares = map(percent, (inside[worst], outside[worst], there[worst] / differing))
        return _Cluster(z[worst], label, [count(rows[worst]), *shares])

    def in_column(name: str) -> _Cluster:
        segment = portfolio.segments.get(name)
        column = segment or portfolio.read_feature(name)
        bins = each_category(segment) if segment else fine_bins(column, study.everyone, _BINS_PER_FEATURE)
        return worst_group(name, bins.labels(), bins.assign(column))

    columns = list(dict.fromkeys([*portfolio.segments, *portfolio.supplied[pair.model].columns]))
    samples = study.populations.values()
    sample_of = np.repeat(range(len(samples)), list(map(len, samples)))
    clusters = [worst_group(say("Sample"), [sample.title for sample in samples], sample_of)]
    if calendar := portfolio.calendar:
        clusters.append(worst_group(say("Period"), list(calendar.labels), calendar.codes))
    clusters += study.workers.map(in_column, columns, "Locating differences")
    clusters.sort(key=lambda cluster: -cluster.z)
    return [cluster for cluster in clusters[:_CLUSTERS_SHOWN] if cluster.z > max(_LEAST_CLUSTER_Z, clusters[0].z / 4)]


def _detail_exhibits(pair: _ScorePair, clusters: list[_Cluster]) -> Iterator[Block]:
    """A table of where the mismatches cluster and a histogram of their sizes, as far as there are any."""
    if clusters:
        yield Table(
            title=say("Where {model} and {column} differ most often", model=pair.model, column=pair.column),
            columns=[
                say("Rows with"),
                say("Rows"),
                say("Differ there"),
                say("Differ elsewhere"),
                say("Of all that differ"),
            ],
            rows=[[cluster.label, *cluster.cells] for cluster in clusters],
        )
    if np.isnan(pair.gap[pair.differs]).all():
        return
    edges, scale = np.array([0.1, 1, 5, 20]), 100 if pair.is_pd else 1
    size = np.searchsorted(edges, np.nan_to_num(pair.gap) * scale, side="right")
    *labels, _missing = Intervals(edges, {}).labels()
    ways = [
        (say("The model is riskier"), pair.computed > pair.given),
        (say("The column is riskier"), pair.computed < pair.given),
    ]
    yield Chart(
        title=say("Size of the gaps between {model} and {column}", model=pair.model, column=pair.column),
        x=Axis(label=say("Gap, points"), categories=labels),
        y=Axis(label=say("Rows"), unit=Unit.COUNT),
        series=[
            Series(
                style="bars",
                label=label,
                model=pair.model,
                x=range(len(labels)),
                y=sum_by(size, pair.differs & way, len(labels)).tolist(),
            )
            for label, way in ways
        ],
    )
