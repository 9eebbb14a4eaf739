from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from validator.checks.explainability.common import EXPLAINABLE, output_unit
from validator.checks.explainability.context import (
    ExplanationContext,
    RowSample,
    approvals,
    explanation_contexts,
    ordinary_numbers,
)
from validator.checks.explainability.feature_importance import leading
from validator.checks.presenting import sentences
from validator.declaration import check
from validator.models.columns import spliced
from validator.results import Block, Cell, Measure, Message, Table, Unit, Value, count, exact, first_few, lead, say
from validator.stats.arrays import Flags, Floats, Ints, weighted_mean
from validator.stats.estimate import Estimate
from validator.stats.proportions import group_rates
from validator.study import Concern, Study, Trial

if TYPE_CHECKING:
    import pandas as pd

_FRAGILE = Concern(
    limit="jitter_decisions",
    title=say("Small errors in the inputs change many decisions"),
    observation=say("When its numeric inputs are jittered, {value:full} of the decisions of {model} change."),
    action=say(
        "Smooth the model, with fewer leaves, more regularisation or wider bins, or tighten checks on its inputs."
    ),
)
_LOANS = 10_000
_MISSING_FEATURES = 3


@dataclass(frozen=True)
class _Scenario:
    key: str
    title: Message
    frame: pd.DataFrame
    missing: str | None = None


@check(
    "explainability.robustness",
    say("Robustness to noisy and missing inputs"),
    needs=EXPLAINABLE,
    limits=["jitter_decisions"],
)
def robustness(study: Study) -> Iterator[Block]:
    for model in explanation_contexts(study):
        yield from _report(
            study, model, model.holdout.first(min(model.rows_to_shuffle, study.spec.explain.rows or _LOANS))
        )


def _scenarios(study: Study, model: ExplanationContext, drawn: RowSample) -> Iterator[_Scenario]:
    yield _Scenario("as given", say("As given"), drawn.frame)
    numeric = {
        at: values
        for at, feature in enumerate(model.predictor.features)
        if feature.kind != "category" and (values := ordinary_numbers(study, model, drawn, at)) is not None
    }
    for key, times in (("jitter", 1), ("double jitter", 2)) if numeric else ():
        size, rng = times * study.spec.explain.jitter, np.random.default_rng(study.spec.seed)
        nearby = {at: _nearby_rows(values, size, rng) for at, values in numeric.items()}
        sources = [nearby.get(at, np.arange(len(drawn))) for at in range(len(model.features))]
        title = say("Jitter of {size} percentiles", size=exact(round(100 * size, 6)))
        yield _Scenario(key, title, spliced(drawn.frame, sources.__getitem__))
    for at in leading(study, model)[:_MISSING_FEATURES]:
        name, frame = model.features[at], drawn.frame.copy()
        frame.isetitem(at, frame.iloc[:, at].mask(np.ones(len(frame), bool)).array)
        yield _Scenario(f"missing {name}", say("{feature} missing", feature=name), frame, name)


def _nearby_rows(values: Floats, size: float, rng: np.random.Generator) -> Ints:
    """For each row, one whose value is near in rank. Values stay real, and gaps and special values stay put."""
    rows, ordinary = np.arange(len(values)), int((~np.isnan(values)).sum())
    order = np.argsort(values, kind="stable")[:ordinary]
    moved = (np.arange(ordinary) + 0.5) / max(ordinary, 1) + rng.normal(0, size, ordinary)
    # Reflected at both ends, so that the extremes become no commoner than they are.
    rows[order] = order[np.minimum((1 - np.abs(moved % 2 - 1)) * ordinary, ordinary - 1).astype(np.intp)]
    return rows


def _output(model: ExplanationContext, scenario: _Scenario) -> Floats:
    try:
        return model.predictor.predict(scenario.frame)
    except Exception:
        if scenario.missing is None:
            raise
        return np.full(len(scenario.frame), np.nan)  # Refusing a gap, in whatever words, is the result.


def _report(study: Study, model: ExplanationContext, drawn: RowSample) -> Iterator[Block]:
    scenarios = list(_scenarios(study, model, drawn))
    outputs = study.workers.map(lambda one: _output(model, one), scenarios, "Disturbing inputs")
    found = {
        one.key: _effects(study, model, drawn, one.key, output, outputs[0])
        for one, output in zip(scenarios, outputs, strict=True)
        if not np.isnan(output).all()
    }
    yield lead(_verdict(model, scenarios, found))
    headings: dict[str, Value] = {
        "gini": say("Gini"),
        "gini_change": say("Change, points"),
        "mean": say("Mean PD") if model.predictor.gives_pd else say("Mean score"),
        "move": say("Mean move of a loan, points"),
        "approval_rate": say("Approval rate"),
        "decisions_changed": say("Decisions changed"),
    }
    columns = list(found["as given"])
    refused: list[Cell] = [say("no score"), *[None] * (len(columns) - 1)]
    yield Table(
        title=say("{model} on disturbed inputs", model=model.name),
        columns=[say("Inputs"), *(headings[column] for column in columns)],
        rows=[[one.title, *(found[one.key].values() if one.key in found else refused)] for one in scenarios],
        emphasis=[0],
        note=say(
            "On {rows} loans, with the cut-off held where it is. Jitter moves every numeric input at once, by a random "
            "number of percentiles with the standard deviation shown.",
            rows=count(len(drawn)),
        ),
    )


def _effects(
    study: Study, model: ExplanationContext, drawn: RowSample, key: str, output: Floats, before: Floats
) -> dict[str, Measure]:
    weight, is_pd = drawn.loans.weight * ~np.isnan(output), model.predictor.gives_pd
    gini = drawn.gini(model.riskier * output)
    figures: dict[str, tuple[Estimate | float, Unit]] = {
        "gini": (gini, Unit.INDEX),
        "gini_change": (gini - drawn.gini(model.riskier * before), Unit.POINTS),
        "mean": (weighted_mean(np.nan_to_num(output), weight), output_unit(model)),
        "move": (weighted_mean(np.nan_to_num(np.abs(output - before)), weight), Unit.POINTS if is_pd else Unit.NUMBER),
    }

    def approved(values: Floats) -> Flags:
        today = model.riskier * model.outputs
        return approvals(study, model.name, today, drawn.rows, model.riskier * values, is_pd=is_pd)

    if study.spec.rule_of(model.name):
        changed = group_rates(approved(output) != approved(before), drawn.loans.design).estimate()
        figures["approval_rate"] = weighted_mean(approved(output), drawn.loans.weight), Unit.PERCENT
        figures["decisions_changed"] = 0.0 if key == "as given" else changed, Unit.PERCENT
    return {
        name: study.measure(
            f"disturbed_{name}",
            value,
            unit,
            model=model.name,
            sample=study.headline,
            item=key,
            signed=name == "gini_change",
            trial=Trial(_FRAGILE) if (key, name) == ("jitter", "decisions_changed") else None,
        )
        for name, (value, unit) in figures.items()
    }


def _verdict(model: ExplanationContext, scenarios: list[_Scenario], found: dict[str, dict[str, Measure]]) -> Message:
    def effect(cause: Message, measures: dict[str, Measure]) -> Message:
        gini, decisions = measures["gini_change"], measures.get("decisions_changed")
        if gini.value is None:
            wording = say("With {cause}, {model} moves a loan by {move} points on average.")
        elif decisions:
            wording = say("With {cause}, the Gini of {model} moves by {gini} points and {share} of decisions change.")
        else:
            wording = say("With {cause}, the Gini of {model} moves by {gini} points.")
        return wording.given(cause=cause, model=model.name, gini=gini, share=decisions or "", move=measures["move"])

    gaps = {one.missing: found.get(one.key) for one in scenarios if one.missing}
    scored = {name: measures for name, measures in gaps.items() if measures}
    parts = [effect(say("jittered inputs"), found["jitter"])] if "jitter" in found else []
    if scored:
        worst = max(scored, key=lambda name: scored[name]["move"].value or 0)
        parts.append(effect(say("{feature} missing", feature=worst), scored[worst]))
    if refused := [name for name in gaps if name not in scored]:
        parts.append(say("{model} gives no score when it lacks {names}.", model=model.name, names=first_few(refused)))
    return sentences(*parts or [say("No feature moves the output of {model} on these loans.", model=model.name)])
