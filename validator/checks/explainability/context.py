"""A supplied model with the seeded samples that it is explained on.

Throughout this chapter, an integer `feature` is a position among the model's features.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from validator.checks.explainability.wide_models import too_wide_to_explain, why_unexplained
from validator.declaration import SUPPLIED, Need, NotRunError
from validator.loans import Loans
from validator.models import Predictor, Scorecard
from validator.models.columns import is_stand_in
from validator.portfolio import NumericColumn
from validator.results import Axis, Block, Chart, Message, Table, Text, Unit, say
from validator.stats.arrays import Floats, Ints
from validator.stats.ranking import Ranking, gini
from validator.study import Study, shared

if TYPE_CHECKING:
    import pandas as pd

_ROWS_TO_EXPLAIN = (300, 20_000)
"""The fewest and the most loans to compute SHAP values for. Between them, the model's size decides."""
_ROWS_TO_SHUFFLE = (1_000, 20_000)
"""The fewest and the most loans for permutation importance. Between them, the model's size decides."""
_BACKGROUND_ROWS = 10_000
"""The most typical loans that SHAP and LIME are given to compare a loan with."""
_MODELS_WITH_CHARTS = 2
"""How many supplied models have their charts printed; those of the rest are left to `results.json`."""
_SCALE_NAMES = {
    "log_odds": say("log-odds"),
    "probability": say("PD"),
    "uncalibrated": say("score before calibration"),
    "points": say("points"),
}
"""What a sentence calls each scale on which SHAP contributions can add up."""


@dataclass(frozen=True)
class RowSample:
    """Loans in random order, so that the first few are a sample too, with their inputs and the model's own output."""

    loans: Loans
    inputs: pd.DataFrame
    """The model's features for each of these loans."""
    output: Floats
    """The model's PD, or else its points, for each of these loans."""

    def __len__(self) -> int:
        return len(self.output)

    def take(self, positions: slice | Ints) -> RowSample:
        """The loans at these positions."""
        loans = Loans(self.loans.portfolio, self.loans.row_numbers[positions])
        return RowSample(loans, self.inputs.iloc[positions].reset_index(drop=True), self.output[positions])

    def first(self, rows: int) -> RowSample:
        """A smaller sample, of up to this many rows."""
        return self.take(slice(rows))

    def batches(self, most_rows: int) -> list[RowSample]:
        """The sample cut into batches of equal size."""
        return list(map(self.take, np.array_split(np.arange(len(self)), -(-len(self) // most_rows))))

    def gini(self, risk: Floats) -> float:
        """The Gini of this risk score, among the rows that have both an outcome and a score."""
        usable = ~np.isnan(self.loans.outcome + risk)
        return gini(*Ranking.of(risk[usable]).classes(self.loans.outcome[usable], self.loans.weight[usable]))

    def draw_positions(self, rng: np.random.Generator, rows: int) -> Ints:
        """The positions of up to this many rows, in random order. With weights, each comes as often as it weighs."""
        if not self.loans.design.weighted:
            return rng.permutation(len(self))[:rows]
        below = np.cumsum(self.loans.weight) / self.loans.weight.sum()
        return rng.permutation(np.searchsorted(below[:-1], (np.arange(rows) + rng.random()) / rows))


@dataclass(frozen=True, eq=False)
class ExplanationContext:
    """A supplied model, and the loans that it is explained on."""

    name: str
    predictor: Predictor
    features: tuple[str, ...]
    risk_sign: int
    """The sign that turns the output into risk: 1 where higher is riskier, and -1 for points that rise with safety."""
    outputs: Floats
    """The PD, or else the points, of every row of the portfolio."""
    reviewed: RowSample
    """Loans drawn from the sample under review."""
    reference: RowSample
    """Loans drawn from the reference sample; none where that is the sample under review."""
    named_cases: RowSample
    """The loans that the user asked to have explained."""
    background: pd.DataFrame
    """The inputs of typical loans of the reference sample, each counting once."""
    rows_to_explain: int
    """How many loans SHAP values are computed for."""
    rows_to_shuffle: int
    """How many loans permutation importance is measured on."""

    @property
    def output_unit(self) -> Unit:
        """The unit in which its output is printed."""
        return Unit.PERCENT if self.predictor.gives_pd else Unit.NUMBER

    @property
    def output_name(self) -> Message:
        """What a sentence calls its output."""
        return say("PD") if self.predictor.gives_pd else say("score")

    @property
    def scale_name(self) -> Message:
        """What a sentence calls the scale on which its contributions add up."""
        return _SCALE_NAMES[self.predictor.scale]

    def contribution_axis(self, label: Message) -> Axis:
        """A chart's axis for the model's SHAP or LIME contributions. The label has a place for the {scale}."""
        unit = Unit.PERCENT if self.predictor.scale == "probability" else Unit.NUMBER
        return Axis(label=label.given(scale=self.scale_name), unit=unit)


@shared
def explanation_contexts(study: Study) -> list[ExplanationContext]:
    """Each supplied model that can be explained on some loan under review, with the loans that it is explained on."""
    explainable = study.portfolio.supplied.keys() - too_wide_to_explain(study)
    contexts = list(filter(None, (_draw_context(study, name) for name in study.models if name in explainable)))
    if not contexts and (reason := why_unexplained(study)):
        raise NotRunError(reason)
    return contexts


EXPLAINABLE = [
    SUPPLIED,
    Need(explanation_contexts, say("No supplied model can score a loan of the sample under review.")),
]
"""The needs of every check in this chapter."""


def _draw_context(study: Study, name: str) -> ExplanationContext | None:
    """Draw the loans that a supplied model is explained on; None if it can score no loan under review."""
    supplied, explain = study.portfolio.supplied[name], study.spec.explain
    predictor, outputs = supplied.predictor, supplied.points if supplied.pds is None else supplied.pds
    assert outputs is not None
    to_explain = explain.rows or int(np.clip(predictor.affordable_contributions, *_ROWS_TO_EXPLAIN))
    to_shuffle = explain.rows or int(np.clip(predictor.affordable_swaps // explain.repeats, *_ROWS_TO_SHUFFLE))
    rng = np.random.default_rng(study.spec.seed)

    def draw(sample: str) -> Ints:
        loans = study.populations[sample]
        return rng.permutation(loans.row_numbers[~np.isnan(outputs[loans.rows])])[: max(to_explain, to_shuffle)]

    later = draw(study.headline)
    if not len(later):
        return None
    earlier = later[:0] if study.reference is study.reviewed else draw(study.reference.name)
    named = np.array([row for row in supplied.cases.values() if not np.isnan(outputs[row])], np.intp)
    rows = np.r_[later, earlier, named]
    together = RowSample(Loans(study.portfolio, rows), supplied.inputs(rows), outputs[rows])
    ends = np.cumsum([len(later), len(earlier)])
    reviewed, reference, named_cases = map(together.take, np.split(np.arange(len(rows)), ends))
    typical = reference or reviewed
    return ExplanationContext(
        name,
        predictor,
        supplied.columns,
        -1 if not predictor.gives_pd and study.spec.models[name].higher_is == "safer" else 1,
        outputs,
        reviewed,
        reference,
        named_cases,
        typical.take(typical.draw_positions(rng, _BACKGROUND_ROWS)).inputs,
        to_explain,
        to_shuffle,
    )


def ordinary_numbers(study: Study, model: ExplanationContext, rows: RowSample, feature: int) -> Floats | None:
    """The feature's values, with NaN for gaps and special values. None where it is text."""
    column = rows.inputs.iloc[:, feature]
    if column.dtype.kind != "f":
        return None
    values, name = column.to_numpy(), model.features[feature]
    special = list(model.predictor.factors[feature].special_numbers) if isinstance(model.predictor, Scorecard) else []
    if study.spec.data.special_values and isinstance(declared := study.portfolio.read_feature(name), NumericColumn):
        special += declared.special
    return np.where(np.isin(values, special) | is_stand_in(values) | np.isinf(values), np.nan, values)


def largest_first(values: Floats | Ints, above: float = 0) -> list[int]:
    """The positions of the values that are above a floor, the largest first."""
    return [int(position) for position in np.argsort(-values, kind="stable") if values[position] > above]


def data_only(exhibit: Chart | Table) -> Chart | Table:
    """The exhibit, kept in `results.json` but out of the documents."""
    return exhibit.model_copy(update={"placement": "data"})


def place_exhibits(study: Study, model: ExplanationContext, exhibits: Iterable[Chart | Table]) -> Iterator[Block]:
    """Yield a model's exhibits: into the documents for the first few models, and as data only for the rest."""
    if model not in explanation_contexts(study)[:_MODELS_WITH_CHARTS]:
        yield Text(message=say("The charts of {model} are left to results.json.", model=model.name))
        exhibits = map(data_only, exhibits)
    yield from exhibits
