"""The check that draws how a model's output follows each of its leading features."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Literal

import numpy as np

from validator.binning.scorecard_bins import scorecard_of
from validator.checks.explainability.context import (
    EXPLAINABLE,
    ExplanationContext,
    data_only,
    explanation_contexts,
    place_exhibits,
)
from validator.checks.explainability.feature_importance import leading_features
from validator.checks.explainability.partial_dependence import (
    PartialDependence,
    groups_by,
    interaction_strength,
    partial_dependences,
)
from validator.checks.presenting import ZERO_LINE, sentences
from validator.declaration import check
from validator.results import Axis, Block, Chart, Message, Series, Table, Unit, Value, count, lead, say
from validator.stats.arrays import Floats
from validator.study import Study

_FEATURES_FOR_ONE_MODEL, _FEATURES_FOR_SEVERAL_MODELS = 4, 2
_FEATURES_SPLIT = 2
"""How many features also have their partial dependence drawn in groups of a second feature."""
_SPLIT_CANDIDATES = 6
"""How many leading features are tried as the second one, by which a partial dependence curve is split."""
_ICE_CURVES_SHOWN = 25
"""The most curves of like loans (individual conditional expectation, ICE) that are drawn behind the mean one."""


@check("explainability.dependence", say("How the output follows each feature"), needs=EXPLAINABLE)
def dependence(study: Study) -> Iterator[Block]:
    """Draw the partial dependence and ICE curves of each model's leading features."""
    models = explanation_contexts(study)
    most = _FEATURES_FOR_ONE_MODEL if len(models) == 1 else _FEATURES_FOR_SEVERAL_MODELS
    for model in models:
        asked = [model.features.index(name) for name in study.spec.explain.features if name in model.features]
        effects = partial_dependences(study, model, asked or leading_features(study, model)[:most])
        if not effects:
            yield lead(say("No leading feature of {model} has two values common enough to draw.", model=model.name))
            continue
        yield lead(_result_in_words(study, model, effects))
        measure = partial(study.measure, model=model.name, sample=study.headline)
        charts: list[Chart | Table] = []
        # A scorecard's factors do not interact, so centred and split curves would only repeat its mean ones.
        additive = scorecard_of(study, model.name) and not study.spec.explain.split_by
        for effect in effects:
            measure("dependence_range", np.ptp(effect.mean()), model.output_unit, item=model.features[effect.feature])
            plain, centred = _ice_charts(model, effect)
            charts += [plain, data_only(centred) if additive else centred]
        splits = (chart for effect in effects[:_FEATURES_SPLIT] for chart in _split_chart(study, model, effect))
        charts += map(data_only, splits) if additive else splits
        yield from place_exhibits(study, model, charts)


def _result_in_words(study: Study, model: ExplanationContext, effects: list[PartialDependence]) -> Message:
    """Sentences on the feature that moves the model's mean output most, and on how to read the charts."""
    widest = max(effects, key=lambda effect: np.ptp(effect.mean()))
    return sentences(
        say(
            "With all else held, {feature} moves the mean {output} of {model} between {low} and {high}.",
            feature=model.features[widest.feature],
            output=model.output_name,
            model=model.name,
            low=study.figure(widest.mean().min(), model.output_unit),
            high=study.figure(widest.mean().max(), model.output_unit),
        ),
        say(
            "Each bold line is the mean over {rows} loans, and each faint line that of a group of like loans.",
            rows=count(len(widest.rows)),
        ),
    )


def _series(
    model: ExplanationContext, effect: PartialDependence, style: Literal["line", "faint"], curves: Floats, label: Value
) -> Series:
    """One curve or several as a single series, broken between the curves."""
    curves = np.atleast_2d(curves)
    places = np.arange(curves.shape[1]) if effect.labels or effect.values is None else effect.values
    breaks = np.full(len(curves), np.nan)
    x, y = (np.column_stack([values, breaks]).ravel()[:-1] for values in np.broadcast_arrays(places, curves))
    return Series(style=style, x=x.tolist(), y=y.round(5).tolist(), label=label, model=model.name)


def _chart(
    model: ExplanationContext, effect: PartialDependence, title: Message, series: list[Series], y: Axis | None = None
) -> Chart:
    """A chart along the feature's grid. Its y axis is the model's output unless another is given."""
    feature = model.features[effect.feature]
    x = Axis(label=feature, categories=effect.labels)
    y = y or Axis(label=say("PD") if model.predictor.gives_pd else say("Score"), unit=model.output_unit)
    return Chart(title=title.given(feature=feature, model=model.name), x=x, y=y, series=series, width="half")


def _ice_charts(model: ExplanationContext, effect: PartialDependence) -> Iterator[Chart]:
    """The mean curve among those of groups of like loans: first as they are, then centred on their first point."""

    def lines(curves: Floats, mean: Floats) -> list[Series]:
        return [
            _series(model, effect, "line", mean, say("Mean")),
            _series(model, effect, "faint", curves, say("Like loans (ICE)")),
        ]

    curves, mean = _curves_of_like_loans(effect), effect.mean()
    series = lines(curves, mean)
    if effect.mean_when_missing is not None:
        series.append(Series(style="guide", y=[effect.mean_when_missing], label=say("Mean when missing")))
    yield _chart(model, effect, say("{feature} in {model}: partial dependence"), series)
    change = (
        Axis(label=say("Change in PD, points"), unit=Unit.POINTS)
        if model.predictor.gives_pd
        else Axis(label=say("Change in score"))
    )
    series = [*lines(curves - curves[:, :1], mean - mean[0]), ZERO_LINE]
    yield _chart(model, effect, say("{feature} in {model}: centred ICE"), series, change)


def _curves_of_like_loans(effect: PartialDependence) -> Floats:
    """The mean curve of each group of loans that are alike in their level, and then in how far the feature moves them.

    No single loan's own curve is drawn, as that would be one person's.
    """
    loans, bands = effect.rows.loans, math.isqrt(_ICE_CURVES_SHOWN)
    by_level = np.array_split(np.argsort(effect.curves.mean(axis=1), kind="stable"), bands)
    rise, group = effect.curves[:, -1] - effect.curves[:, 0], np.empty(len(loans), np.intp)
    parts = (part for band in by_level for part in np.array_split(band[np.argsort(rise[band], kind="stable")], bands))
    for place, members in enumerate(parts):
        group[members] = place
    pooled = loans.portfolio.people.pooled([(loans.rows, group)], bands**2, ordered=bands**2)[group]
    return np.array([effect.mean(pooled == place) for place in np.unique(pooled)])


def _split_chart(study: Study, model: ExplanationContext, effect: PartialDependence) -> Iterator[Chart]:
    """The mean curve by a second feature: the user's choice, or else the leading one that changes its shape most."""
    asked = study.spec.explain.split_by
    if asked in model.features and asked != model.features[effect.feature]:
        others = [model.features.index(asked)]
    else:
        others = [other for other in leading_features(study, model)[:_SPLIT_CANDIDATES] if other != effect.feature]
    splits = {feature: groups for feature in others if len(groups := groups_by(study, model, effect.rows, feature)) > 1}
    if splits:
        second = max(splits, key=lambda feature: round(interaction_strength(model, effect.curves, splits[feature]), 9))
        series = [_series(model, effect, "line", effect.mean(members), label) for label, members in splits[second]]
        yield _chart(model, effect, say("{feature} in {model}, by {second}", second=model.features[second]), series)
