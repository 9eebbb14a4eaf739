"""The check of how a model's output and decisions hold when its inputs are noisy or missing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from validator.checks.explainability.context import (
    EXPLAINABLE,
    ExplanationContext,
    RowSample,
    explanation_contexts,
    ordinary_numbers,
)
from validator.checks.explainability.feature_importance import leading_features
from validator.checks.presenting import sentences
from validator.decisions.what_if import approvals_if_rescored
from validator.declaration import check
from validator.models.columns import splice_columns
from validator.results import Block, Cell, Item, Measure, Message, Table, Unit, count, exact, first_few, lead, say
from validator.stats.arrays import Floats, Ints, weighted_mean
from validator.stats.proportions import group_rates
from validator.study import Concern, Study, Trial

if TYPE_CHECKING:
    import pandas as pd

_SENSITIVE_TO_NOISE = Concern(
    limit="jitter_decisions",
    title=say("Small errors in the inputs change many decisions"),
    observation=say("When its numeric inputs are jittered, {value:full} of the decisions of {model} change."),
    action=say(
        "Smooth the model, with fewer leaves, more regularisation or wider bins, or tighten checks on its inputs."
    ),
)
"""The concern that small errors in the numeric inputs change many decisions."""
_LOANS_DISTURBED = 10_000
"""The most loans that are rescored on noisy or missing inputs, unless the spec gives a number."""
_FEATURES_BLANKED = 3
"""How many leading features are made missing, one at a time."""


@dataclass(frozen=True)
class _Disturbance:
    """The loans' inputs under one scenario: as given, jittered, or with a feature missing."""

    item: Item
    """What `results.json` calls the scenario."""
    title: Message
    inputs: pd.DataFrame
    missing_feature: str | None = None
    """The feature that is made missing for every loan, if any."""


@check(
    "explainability.robustness",
    say("Robustness to noisy and missing inputs"),
    needs=EXPLAINABLE,
    limits=["jitter_decisions"],
)
def robustness(study: Study) -> Iterator[Block]:
    """Test how many decisions change when the numeric inputs are jittered, and show what a missing feature does."""
    for model in explanation_contexts(study):
        rows = model.reviewed.first(min(model.rows_to_shuffle, study.spec.explain.rows or _LOANS_DISTURBED))
        scenarios = list(_disturbances(study, model, rows))
        outputs = study.workers.map(partial(_predict, model), scenarios, "Disturbing inputs")
        effects = [
            (scenario, _effects(study, model, rows, scenario.item, output, outputs[0]))
            for scenario, output in zip(scenarios, outputs, strict=True)
        ]
        yield lead(_result_in_words(model, effects))
        headings = [
            say("Gini"),
            say("Change, points"),
            say("Mean PD") if model.predictor.gives_pd else say("Mean score"),
            say("Mean move of a loan, points"),
        ]
        if study.spec.rule_of(model.name):
            headings += [say("Approval rate"), say("Decisions changed")]
        refused: list[Cell] = [say("no score"), *[None] * (len(headings) - 1)]
        yield Table(
            title=say("{model} on disturbed inputs", model=model.name),
            columns=[say("Inputs"), *headings],
            rows=[[scenario.title, *(measures.values() or refused)] for scenario, measures in effects],
            emphasis=[0],
            note=say(
                "On {rows} loans, with the cut-off held where it is. Jitter moves every numeric input at once, by a "
                "random number of percentiles with the standard deviation shown.",
                rows=count(len(rows)),
            ),
        )


def _disturbances(study: Study, model: ExplanationContext, rows: RowSample) -> Iterator[_Disturbance]:
    """The scenarios to score, with the undisturbed inputs first."""
    yield _Disturbance(Item.scenario("as given", jitter=0), say("As given"), rows.inputs)
    numeric = {
        feature: values
        for feature, described in enumerate(model.predictor.features)
        if described.kind != "category" and (values := ordinary_numbers(study, model, rows, feature)) is not None
    }
    for name, times in (("jitter", 1), ("double jitter", 2)) if numeric else ():
        size, rng = times * study.spec.explain.jitter, np.random.default_rng(study.spec.seed)
        nearby = {feature: _nearby_rows(values, size, rng) for feature, values in numeric.items()}
        sources = [nearby.get(feature, np.arange(len(rows))) for feature in range(len(model.features))]
        title = say("Jitter of {size} percentiles", size=exact(round(100 * size, 6)))
        yield _Disturbance(Item.scenario(name, jitter=size), title, splice_columns(rows.inputs, sources.__getitem__))
    for feature in leading_features(study, model)[:_FEATURES_BLANKED]:
        name, inputs = model.features[feature], rows.inputs.copy()
        inputs.isetitem(feature, inputs.iloc[:, feature].mask(np.ones(len(inputs), bool)).array)
        item = Item.scenario(f"missing {name}", missing_share=1)
        yield _Disturbance(item, say("{feature} missing", feature=name), inputs, name)


def _nearby_rows(values: Floats, size: float, rng: np.random.Generator) -> Ints:
    """For each row, one whose value is near in rank. Values stay real, and gaps and special values stay put."""
    rows, ordinary = np.arange(len(values)), int((~np.isnan(values)).sum())
    order = np.argsort(values, kind="stable")[:ordinary]
    moved = (np.arange(ordinary) + 0.5) / max(ordinary, 1) + rng.normal(0, size, ordinary)
    # Reflected at both ends, so that the extremes become no commoner than they are.
    rows[order] = order[np.minimum((1 - np.abs(moved % 2 - 1)) * ordinary, ordinary - 1).astype(np.intp)]
    return rows


def _predict(model: ExplanationContext, scenario: _Disturbance) -> Floats:
    """The model's output in the scenario; NaN where it refuses a missing feature."""
    try:
        return model.predictor.predict(scenario.inputs)
    except Exception:
        if scenario.missing_feature is None:
            raise
        return np.full(len(scenario.inputs), np.nan)  # Refusing a gap, in whatever words, is the result.


def _effects(
    study: Study, model: ExplanationContext, rows: RowSample, item: Item, output: Floats, before: Floats
) -> dict[str, Measure]:
    """The measures of one scenario, in the order of the table's columns. Empty if the model scores no loan in it."""
    if np.isnan(output).all():
        return {}
    measure = partial(study.measure, model=model.name, sample=study.headline, item=item)
    weight, is_pd, sign = rows.loans.weight * ~np.isnan(output), model.predictor.gives_pd, model.risk_sign
    gini, move = rows.gini(sign * output), weighted_mean(np.nan_to_num(np.abs(output - before)), weight)
    measures = [
        measure("disturbed_gini", gini, Unit.INDEX),
        measure("disturbed_gini_change", gini - rows.gini(sign * before), Unit.POINTS, signed=True),
        measure("disturbed_mean", weighted_mean(np.nan_to_num(output), weight), model.output_unit),
        measure("disturbed_move", move, Unit.POINTS if is_pd else Unit.NUMBER),
    ]
    if study.spec.rule_of(model.name):
        decide = partial(approvals_if_rescored, study, model.name, sign * model.outputs, rows.loans.row_numbers)
        approved = decide(sign * output, is_pd=is_pd)
        changed = group_rates(approved != decide(sign * before, is_pd=is_pd), rows.loans.design).estimate()
        share = 0.0 if item.name == "as given" else changed
        trial = Trial(_SENSITIVE_TO_NOISE, symptom=True) if item.name == "jitter" else None
        measures += [
            measure("disturbed_approval_rate", weighted_mean(approved, rows.loans.weight), Unit.PERCENT),
            measure("disturbed_decisions_changed", share, Unit.PERCENT, trial=trial),
        ]
    return {measure.metric: measure for measure in measures}


def _result_in_words(model: ExplanationContext, effects: list[tuple[_Disturbance, dict[str, Measure]]]) -> Message:
    """Sentences on what jitter, and the missing feature that matters most, do to the Gini and the decisions."""

    def describe(cause: Message, measures: dict[str, Measure]) -> Message:
        gini, decisions = measures["disturbed_gini_change"], measures.get("disturbed_decisions_changed")
        if gini.value is None:
            wording = say("With {cause}, {model} moves a loan by {move} points on average.")
        elif decisions:
            wording = say("With {cause}, the Gini of {model} moves by {gini} points and {share} of decisions change.")
        else:
            wording = say("With {cause}, the Gini of {model} moves by {gini} points.")
        move = measures["disturbed_move"]
        return wording.given(cause=cause, model=model.name, gini=gini, share=decisions or "", move=move)

    scored = [(scenario, measures) for scenario, measures in effects if measures]
    parts = [
        describe(say("jittered inputs"), measures) for scenario, measures in scored if scenario.item.name == "jitter"
    ]
    if blanked := [(scenario.title, measures) for scenario, measures in scored if scenario.missing_feature]:
        parts.append(describe(*max(blanked, key=lambda effect: effect[1]["disturbed_move"].value or 0)))
    if refused := [name for scenario, measures in effects if (name := scenario.missing_feature) and not measures]:
        parts.append(say("{model} gives no score when it lacks {names}.", model=model.name, names=first_few(refused)))
    return sentences(*parts or [say("No feature moves the output of {model} on these loans.", model=model.name)])
