from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from validator.binning.scorecard_bins import scorecard_of
from validator.checks.explainability.common import EXPLAINABLE, data_only, kept_short, output_name, output_unit
from validator.checks.explainability.context import ExplanationContext, explanation_contexts
from validator.checks.explainability.feature_importance import leading
from validator.checks.explainability.partial_dependence import Dependence, dependences, groups_by, interaction
from validator.checks.presenting import ZERO_LINE, sentences
from validator.declaration import check
from validator.results import Axis, Block, Chart, Message, Series, Table, Unit, Value, count, lead, say
from validator.stats.arrays import Floats
from validator.study import Study

_FEATURES_ALONE, _FEATURES_AMONG_SEVERAL = 4, 2
_SPLIT_FEATURES = 2
_SPLIT_CANDIDATES = 6
_CURVES = 25


@check("explainability.dependence", say("How the output follows each feature"), needs=EXPLAINABLE)
def dependence(study: Study) -> Iterator[Block]:
    models = explanation_contexts(study)
    for model in models:
        asked = [model.features.index(name) for name in study.spec.explain.features if name in model.features]
        most = _FEATURES_ALONE if len(models) == 1 else _FEATURES_AMONG_SEVERAL
        found = list(map(_in_order, dependences(study, model, asked or leading(study, model)[:most])))
        if not found:
            yield lead(say("No leading feature of {model} has two values common enough to draw.", model=model.name))
            continue
        yield lead(_verdict(study, model, found))
        for one in found:
            span = float(np.ptp(one.mean()))
            item = model.features[one.at]
            yield study.measure(
                "dependence_range", span, output_unit(model), model=model.name, sample=study.headline, item=item
            )
        charts: list[Chart | Table] = []
        # A scorecard's factors do not interact, so centred and split curves would only repeat its mean ones.
        additive = scorecard_of(study, model.name) and not study.spec.explain.split_by
        for plain, centred in (_curves(model, one) for one in found):
            charts += [plain, data_only(centred) if additive else centred]
        splits = (chart for one in found[:_SPLIT_FEATURES] for chart in _split(study, model, one))
        charts += map(data_only, splits) if additive else splits
        yield from kept_short(study, model, charts)


def _in_order(found: Dependence) -> Dependence:
    """Categories have no order of their own, so the curve takes them by rising output and does not zigzag."""
    if found.grid.values is not None or found.grid.labels is None:
        return found
    order = np.argsort(found.mean(), kind="stable")
    grid = replace(found.grid, rows=found.grid.rows[order], labels=[found.grid.labels[at] for at in order])
    return replace(found, grid=grid, curves=found.curves[:, order])


def _verdict(study: Study, model: ExplanationContext, found: list[Dependence]) -> Message:
    widest = max(found, key=lambda one: np.ptp(one.mean()))
    low, high = (study.figure(float(end(widest.mean())), output_unit(model)) for end in (np.min, np.max))
    return sentences(
        say(
            "With all else held, {feature} moves the mean {output} of {model} between {low} and {high}.",
            feature=model.features[widest.at],
            output=output_name(model),
            model=model.name,
            low=low,
            high=high,
        ),
        say(
            "Each bold line is the mean over {rows} loans, and the faint lines are {some} of them.",
            rows=count(len(widest.drawn)),
            some=count(min(_CURVES, len(widest.drawn))),
        ),
    )


def _places(found: Dependence) -> Floats:
    grid = found.grid
    return np.arange(len(grid.rows), dtype=np.float64) if grid.labels or grid.values is None else grid.values


def _series(
    style: Literal["line", "faint"], found: Dependence, curves: Floats, label: Value, model: str | None
) -> Series:
    """Several curves make one series, broken between them."""
    rows = np.atleast_2d(curves)
    x, y = (
        np.column_stack([one, np.full(len(rows), np.nan)]).ravel()[:-1]
        for one in np.broadcast_arrays(_places(found), rows)
    )
    return Series(style=style, x=x.tolist(), y=y.round(5).tolist(), label=label, model=model)


def _chart(model: ExplanationContext, found: Dependence, title: Message, y: Axis, series: list[Series]) -> Chart:
    feature = model.features[found.at]
    x = Axis(label=feature, categories=found.grid.labels)
    return Chart(title=title.given(feature=feature, model=model.name), x=x, y=y, series=series, width="half")


def _output_axis(model: ExplanationContext) -> Axis:
    return Axis(label=say("PD") if model.predictor.gives_pd else say("Score"), unit=output_unit(model))


def _curves(model: ExplanationContext, found: Dependence) -> Iterator[Chart]:
    def lines(curves: Floats, mean: Floats) -> list[Series]:
        return [
            _series("line", found, mean, say("Mean"), model.name),
            _series("faint", found, curves, say("Single loans (ICE)"), model.name),
        ]

    curves, mean = found.curves[:_CURVES], found.mean()
    missing = []
    if found.when_missing is not None:
        missing = [Series(style="guide", y=[found.when_missing], label=say("Mean when missing"))]
    title = say("{feature} in {model}: partial dependence")
    yield _chart(model, found, title, _output_axis(model), [*lines(curves, mean), *missing])
    change = (
        Axis(label=say("Change in PD, points"), unit=Unit.POINTS)
        if model.predictor.gives_pd
        else Axis(label=say("Change in score"))
    )
    title = say("{feature} in {model}: centred ICE")
    yield _chart(model, found, title, change, [*lines(curves - curves[:, :1], mean - mean[0]), ZERO_LINE])


def _split(study: Study, model: ExplanationContext, found: Dependence) -> Iterator[Chart]:
    """By the feature that the user names, or else by the leading one that changes the curve's shape most."""
    asked = [at for at, name in enumerate(model.features) if name == study.spec.explain.split_by and at != found.at]
    others = asked or [at for at in leading(study, model)[:_SPLIT_CANDIDATES] if at != found.at]
    splits = {at: groups for at in others if len(groups := groups_by(study, model, found.drawn, at)) > 1}
    if splits:
        by = max(splits, key=lambda at: round(interaction(model, found, [among for _, among in splits[at]]), 9))
        title = say("{feature} in {model}, by {second}", second=model.features[by])
        series = [_series("line", found, found.mean(among), label, model.name) for label, among in splits[by]]
        yield _chart(model, found, title, _output_axis(model), series)
