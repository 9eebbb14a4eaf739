from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from validator.binning.bins import each_category, fine_bins
from validator.checks.explainability.common import SUPPLIED
from validator.checks.explainability.context import approvals
from validator.checks.presenting import sentences
from validator.declaration import NotRunError, check
from validator.portfolio import RARE_LABEL_ROWS
from validator.results import (
    SAMPLE_TITLES,
    Axis,
    Block,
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

_MISMATCH = Concern(
    limit="score_mismatch",
    title=say("The model does not reproduce the scores"),
    observation=say("{model} gives another result than the column {item} for {rows} rows, or {value} of all."),
    action=say(
        "Establish which version of the model, and which preparation of the inputs, produced the column. Until they "
        "agree, the findings on the scores and the explanations of the model are about two different things."
    ),
)
_PD_TOLERANCE = 1e-3
_BINS = 10
_CLUSTERS = 5
_CLUSTER_Z = 5


@dataclass(frozen=True)
class _Pair:
    """A column and the model's own result, both rising with risk."""

    model: str
    column: str
    given: Floats
    computed: Floats
    is_pd: bool

    @cached_property
    def gap(self) -> Floats:
        return np.abs(self.computed - self.given)

    @cached_property
    def rounding(self) -> float:
        """Half the last digit that the column is written to."""
        places = range(2 if self.is_pd else 0, 9)
        written = (one for one in places if np.allclose(self.given, self.given.round(one), rtol=1e-7, atol=0))
        return 0.5 * 10.0 ** -next(written, places.stop)

    @cached_property
    def differs(self) -> Flags:
        """A row that the model cannot score differs too."""
        return ~(self.gap <= self.rounding + (_PD_TOLERANCE if self.is_pd else 1e-6) * np.abs(self.given))


@check("implementation.reconciliation", say("The scores, recomputed"), needs=[SUPPLIED], limits=["score_mismatch"])
def reconciliation(study: Study) -> Iterator[Block]:
    pairs = [pair for model in study.models for pair in _pairs(study, model)]
    if not pairs:
        raise NotRunError(say("No supplied model has a column of its own output to compare with."), "models.NAME.pd")
    results = [_measures(study, pair) for pair in pairs]
    clusters = [_clusters(study, pair) for pair in pairs]
    for pair, measures, found in zip(pairs, results, clusters, strict=True):
        yield lead(_verdict(study, pair, measures, found))
        if measures["share"].flagged:
            yield conclusion(_verdict(study, pair, measures, []), "caveat")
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
        rows=[[pair.model, pair.column, *one.values()] for pair, one in zip(pairs, results, strict=True)],
        groups=1,
        note=say(
            "Gaps are in points of PD or of score. A row differs if its gap exceeds the column's own rounding and a "
            "thousandth of its PD. Decisions are those in {sample}. Counts and shares are of rows, unweighted.",
            sample=study.reviewed.phrase,
        ),
    )
    for pair, found in zip(pairs, clusters, strict=True):
        if found:
            yield Table(
                title=say("Where {model} and {column} differ most often", model=pair.model, column=pair.column),
                columns=[
                    say("Rows with"),
                    say("Rows"),
                    say("Differ there"),
                    say("Differ elsewhere"),
                    say("Of all that differ"),
                ],
                rows=found,
            )
        if (pair.differs & ~np.isnan(pair.gap)).any():
            yield _sizes(pair)


def _pairs(study: Study, name: str) -> Iterator[_Pair]:
    supplied, model, scores = study.portfolio.supplied.get(name), study.spec.models[name], study.portfolio.scores[name]
    if supplied and model.pd and supplied.pds is not None:
        yield _Pair(name, model.pd, study.pd(name), supplied.pds, is_pd=True)
    if supplied and model.score and model.score != model.pd and supplied.points is not None:
        risk = -supplied.points if model.higher_is == "safer" else supplied.points
        yield _Pair(name, model.score, scores.risk, risk, is_pd=False)


def _measures(study: Study, pair: _Pair) -> dict[str, Measure]:
    def measure(metric: str, value: float, unit: Unit, trial: Trial | None = None) -> Measure:
        return study.measure(metric, value, unit, model=pair.model, item=pair.column, trial=trial)

    rows, scored = int(pair.differs.sum()), ~np.isnan(pair.gap)
    gaps, unit = pair.gap[pair.differs & scored], Unit.POINTS if pair.is_pd else Unit.NUMBER
    trial = Trial(_MISMATCH, details={"rows": count(rows)})
    return {
        "rows": measure("mismatched_rows", rows, Unit.COUNT),
        "share": measure("mismatched_share", rows / len(scored), Unit.PERCENT, trial),
        "mean": measure("mean_mismatch", gaps.mean() if len(gaps) else np.nan, unit),
        "largest": measure("largest_mismatch", pair.gap[scored].max() if scored.any() else np.nan, unit),
        "unscored": measure("unscored_rows", int((~scored).sum()), Unit.COUNT),
        "decisions": measure("decisions_changed", _decisions_changed(study, pair), Unit.COUNT),
    }


def _decisions_changed(study: Study, pair: _Pair) -> float:
    if not study.spec.rule_of(pair.model):
        return np.nan
    sample = study.portfolio.samples[study.headline]
    rows = sample.start + np.flatnonzero(pair.differs[sample])
    before, after = (
        approvals(study, pair.model, pair.given, rows, risk[rows], is_pd=pair.is_pd)
        for risk in (pair.given, pair.computed)
    )
    return float((before != after).sum())


def _verdict(study: Study, pair: _Pair, measures: dict[str, Measure], clusters: list[list[Value]]) -> Message:
    names: dict[str, Value] = {"model": pair.model, "column": pair.column, "all": count(study.portfolio.rows)}
    if not pair.differs.any():
        return say("{model} reproduces the column {column} on all {all} rows.").given(**names)
    decisions, largest = measures["decisions"], measures["largest"]
    return sentences(
        say("{model} does not reproduce the column {column} on {rows} of {all} rows.", rows=measures["rows"]).given(
            **names
        ),
        None if largest.value is None else say("The largest gap is {gap} points.", gap=largest),
        None
        if decisions.value is None
        else say_count(
            "{count} decision would change in {sample}.",
            "{count} decisions would change in {sample}.",
            int(decisions.value),
            sample=study.reviewed.phrase,
        ),
        say("The differences cluster in the rows with {place}.", place=clusters[0][0]) if clusters else None,
    )


def _clusters(study: Study, pair: _Pair) -> list[list[Value]]:
    """The one group of each column in which differences are commonest beyond chance, the most telling first."""
    portfolio, differing = study.portfolio, int(pair.differs.sum())
    if differing in (0, portfolio.rows):
        return []

    def worst(column: Value, labels: list[Value], group: Ints) -> tuple[float, list[Value]]:
        rows, there = sum_by(group, None, len(labels)), sum_by(group, pair.differs, len(labels))
        rest, overall = portfolio.rows - rows, differing / portfolio.rows
        inside, outside = divide(there, rows), divide(differing - there, rest)
        z = (inside - outside) / np.sqrt(overall * (1 - overall) * (divide(1, rows) + divide(1, rest)))
        # Two or three stray rows make a large z in any small group that happens to hold them.
        z = np.where((rows >= RARE_LABEL_ROWS) & (there >= _CLUSTER_Z), np.nan_to_num(z), 0)
        at = int(z.argmax())
        place = say("{column}: {value}", column=column, value=labels[at])
        return z[at], [place, count(rows[at]), *map(percent, (inside[at], outside[at], there[at] / differing))]

    def in_column(name: str) -> tuple[float, list[Value]]:
        segment = portfolio.segments.get(name)
        column = segment or portfolio.read_feature(name)
        bins = each_category(segment) if segment else fine_bins(column, study.everyone, _BINS)
        return worst(name, bins.labels(), bins.assign(column))

    columns = list(dict.fromkeys([*portfolio.segments, *portfolio.supplied[pair.model].columns]))
    sizes = [len(loans) for loans in study.samples.values()]
    found = [worst(say("Sample"), [SAMPLE_TITLES[one] for one in study.samples], np.repeat(range(len(sizes)), sizes))]
    if calendar := portfolio.calendar:
        found.append(worst(say("Period"), list(calendar.labels), calendar.codes))
    found += study.workers.map(in_column, columns, "Locating differences")
    found.sort(key=lambda one: -one[0])
    return [row for z, row in found[:_CLUSTERS] if z > max(_CLUSTER_Z, found[0][0] / 4)]


def _sizes(pair: _Pair) -> Chart:
    edges, scale = (0.1, 1.0, 5.0, 20.0), 100 if pair.is_pd else 1
    size = np.searchsorted(edges, np.nan_to_num(pair.gap) * scale, side="right")
    labels: list[Value] = [
        say("under {high}", high=exact(edges[0])),
        *(say("{low} to under {high}", low=exact(low), high=exact(high)) for low, high in pairwise(edges)),
        say("{low} and over", low=exact(edges[-1])),
    ]
    ways = [
        (say("The model is riskier"), pair.computed > pair.given),
        (say("The column is riskier"), pair.computed < pair.given),
    ]
    return Chart(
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
