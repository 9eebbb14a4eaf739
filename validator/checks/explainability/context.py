"""A supplied model with the seeded samples that it is explained on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from validator.decisions.approvals import approval_rate, deployed_approvals, under_deployed_rule
from validator.loans import Loans
from validator.models import Predictor, Scorecard
from validator.models.columns import is_stand_in
from validator.portfolio import NumericColumn
from validator.stats.arrays import Flags, Floats, Ints
from validator.stats.distribution import Distribution
from validator.stats.ranking import Ranking, gini
from validator.study import Study, shared

if TYPE_CHECKING:
    import pandas as pd

_ROWS_TO_EXPLAIN = (300, 20_000)
_ROWS_TO_SHUFFLE = (1_000, 20_000)
_BACKGROUND_ROWS = 10_000


@dataclass(frozen=True)
class RowSample:
    """Loans in random order, so that the first few are a sample too, with their inputs and the model's own output."""

    loans: Loans
    rows: Ints
    frame: pd.DataFrame
    output: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def part(self, chosen: slice | Ints) -> RowSample:
        rows, frame = self.rows[chosen], self.frame.iloc[chosen].reset_index(drop=True)
        return RowSample(Loans(self.loans.portfolio, rows), rows, frame, self.output[chosen])

    def first(self, rows: int) -> RowSample:
        return self.part(slice(rows))

    def batches(self, most: int) -> list[RowSample]:
        return [self.part(rows) for rows in np.array_split(np.arange(len(self)), -(-len(self) // most))]

    def gini(self, risk: Floats) -> float:
        """Among the rows that have both an outcome and a score."""
        usable = ~np.isnan(self.loans.outcome + risk)
        return gini(*Ranking.of(risk[usable]).classes(self.loans.outcome[usable], self.loans.weight[usable]))

    def donors(self, rng: np.random.Generator, rows: int) -> Ints:
        """Up to this many rows in random order. With weights, each comes as often as it weighs."""
        if not self.loans.design.weighted:
            return rng.permutation(len(self))[:rows]
        below = np.cumsum(self.loans.weight) / self.loans.weight.sum()
        return rng.permutation(np.searchsorted(below[:-1], (np.arange(rows) + rng.random()) / rows))


@dataclass(frozen=True, eq=False)
class ExplanationContext:
    name: str
    predictor: Predictor
    features: tuple[str, ...]
    riskier: int
    """1 where a higher output is riskier, and -1 for points that rise with safety."""
    outputs: Floats
    """For every row of the portfolio: the PD, or else the points."""
    holdout: RowSample
    """From the sample under review."""
    train: RowSample | None
    """From the reference sample, where that is another."""
    named: RowSample
    """The cases that the user asked for."""
    background: pd.DataFrame
    """Typical loans of the reference sample, each counting once."""
    rows_to_explain: int
    rows_to_shuffle: int


@shared
def explanation_contexts(study: Study) -> list[ExplanationContext]:
    """Those that can score some loan of the sample under review."""
    models = (_opened(study, name) for name in study.models if name in study.portfolio.supplied)
    return [model for model in models if model]


def _opened(study: Study, name: str) -> ExplanationContext | None:
    supplied, explain = study.portfolio.supplied[name], study.spec.explain
    predictor, outputs = supplied.predictor, supplied.points if supplied.pds is None else supplied.pds
    assert outputs is not None
    to_explain = explain.rows or int(np.clip(predictor.affordable_contributions, *_ROWS_TO_EXPLAIN))
    to_shuffle = explain.rows or int(np.clip(predictor.affordable_swaps // explain.repeats, *_ROWS_TO_SHUFFLE))
    rng = np.random.default_rng(study.spec.seed)

    def draw(rows: slice) -> Ints:
        scorable = rows.start + np.flatnonzero(~np.isnan(outputs[rows]))
        return rng.permutation(scorable)[: max(to_explain, to_shuffle)]

    later = draw(study.portfolio.samples[study.headline])
    if not len(later):
        return None
    earlier = (
        draw(study.portfolio.samples[study.reference.name]) if study.reference.name != study.headline else later[:0]
    )
    named = np.array([row for row in supplied.cases.values() if not np.isnan(outputs[row])], np.intp)
    rows = np.r_[later, earlier, named]
    every = RowSample(Loans(study.portfolio, rows), rows, supplied.inputs(rows), outputs[rows])
    holdout, train, cases = map(every.part, np.split(np.arange(len(rows)), np.cumsum([len(later), len(earlier)])))
    typical = train or holdout
    return ExplanationContext(
        name,
        predictor,
        supplied.columns,
        -1 if not predictor.gives_pd and study.spec.models[name].higher_is == "safer" else 1,
        outputs,
        holdout,
        train or None,
        cases,
        typical.frame.iloc[typical.donors(rng, _BACKGROUND_ROWS)].reset_index(drop=True),
        to_explain,
        to_shuffle,
    )


def ordinary_numbers(study: Study, model: ExplanationContext, drawn: RowSample, at: int) -> Floats | None:
    """The feature's values, with NaN for gaps and special values. None where it is text."""
    column = drawn.frame.iloc[:, at]
    if column.dtype.kind != "f":
        return None
    values, name = column.to_numpy(), model.features[at]
    special = list(model.predictor.factors[at].special_numbers) if isinstance(model.predictor, Scorecard) else []
    if study.spec.data.special_values and isinstance(declared := study.portfolio.read_feature(name), NumericColumn):
        special += declared.special
    return np.where(np.isin(values, special) | is_stand_in(values) | np.isinf(values), np.nan, values)


def approvals(study: Study, model: str, today: Floats, rows: Ints, risk: Floats, *, is_pd: bool) -> Flags:
    """Whether the deployed rule approves these rows of the sample under review, were this their risk.

    `today` is that same measure of risk for the whole portfolio, and sets the cut-off of a rule that states no PD.
    """
    rule, loans = study.spec.rule_of(model), study.reviewed
    assert rule
    if rule.decides_on_pd and is_pd:
        pd = today.copy()
        pd[rows] = risk
        approved = under_deployed_rule(study, model, pd[loans.rows])
        return np.asarray(approved[rows - study.portfolio.samples[study.headline].start] > 0)
    rate, risks = approval_rate(study, deployed_approvals(study, model)), today[loans.rows]
    scored = ~np.isnan(risks)
    cutoff = Distribution.of(risks[scored], loans.weight[scored]).quantile(rate - 1e-9)
    return (risk <= cutoff) & (rate > 0)


def deployed_approval(study: Study, model: ExplanationContext, drawn: RowSample) -> Floats:
    """The approved share of each of these rows of the sample under review."""
    return np.asarray(deployed_approvals(study, model.name)[drawn.rows - study.portfolio.samples[study.headline].start])
