from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from validator.checks.explainability.common import EXPLAINABLE, SCALE_WORDS, margin_axis
from validator.checks.explainability.context import ExplanationContext, RowSample, explanation_contexts
from validator.checks.explainability.feature_importance import (
    Explained,
    explain,
    explained,
    importance_shift,
    rank_agreement,
    shuffled_gini_falls,
)
from validator.checks.presenting import sentences
from validator.declaration import check
from validator.models.exact_shap import INSTALL_EXTRA
from validator.results import (
    SAMPLE_PHRASES,
    SAMPLE_TITLES,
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
    caveat,
    count,
    first_few,
    lead,
    percent,
    say,
)
from validator.stats.arrays import Floats, divide
from validator.study import Concern, Study, Trial

_SHIFTED = Concern(
    limit="importance_shift",
    title=say("The model leans on other features than in training"),
    observation=say("From training to {sample}, {value:full} of the importance in {model} moves between features."),
    action=say(
        "Find out what changed in the features that gained or lost most, and whether the model still suits them."
    ),
)
_TOP = 10
_TRAIN_REPEATS = 2
_NOTABLE_FALL = 0.03


@dataclass(frozen=True)
class _Ranked:
    sample: str
    shap: Explained
    shuffled: RowSample
    falls: Floats
    """As [feature, repeat]."""


@check("explainability.importance", say("What drives the model"), needs=EXPLAINABLE, limits=["importance_shift"])
def importance(study: Study) -> Iterator[Block]:
    for model in explanation_contexts(study):
        later = _ranked(
            study, model, study.headline, explained(study, model), model.holdout, study.spec.explain.repeats
        )
        earlier = None
        if model.train:
            shap = explain(study, model, model.train.first(model.rows_to_explain // 2))
            earlier = _ranked(study, model, study.reference.name, shap, model.train, _TRAIN_REPEATS)
        order = np.argsort(-later.shap.importance, kind="stable").tolist()
        measures = _comparisons(study, model, later, earlier)
        yield lead(sentences(_verdict(model, later, order, measures), _overfitted(model, later, earlier)))
        yield from measures.values()
        if model.predictor.lacks_shap:
            yield caveat(
                say("The SHAP values are sampled. They would be exact after: {command}", command=INSTALL_EXTRA)
            )
        yield from _charts(model, [one for one in (earlier, later) if one], order[:_TOP])
        yield _table(study, model, later, earlier, order)


def _ranked(
    study: Study, model: ExplanationContext, sample: str, shap: Explained, drawn: RowSample, repeats: int
) -> _Ranked:
    shuffled = drawn.first(model.rows_to_shuffle)
    if not shuffled.loans.rarer_outcomes:
        return _Ranked(sample, shap, shuffled, np.full((len(model.features), repeats), np.nan))
    return _Ranked(sample, shap, shuffled, shuffled_gini_falls(study, model, shuffled, repeats))


def _comparisons(
    study: Study, model: ExplanationContext, later: _Ranked, earlier: _Ranked | None
) -> dict[str, Measure]:
    shap, falls = later.shap.importance, later.falls.mean(axis=1)
    pairs = {"importance_agreement": (shap, falls)}
    if earlier:
        pairs["shap_rank_stability"] = shap, earlier.shap.importance
        pairs["permutation_rank_stability"] = falls, earlier.falls.mean(axis=1)
    measures = {
        metric: study.measure(metric, rank_agreement(*pair, _TOP), Unit.NUMBER, model=model.name, sample=later.sample)
        for metric, pair in pairs.items()
    }
    if earlier:
        shift = importance_shift(earlier.shap, later.shap, study.spec.seed)
        measures["shift"] = study.measure(
            "importance_shift", shift, Unit.PERCENT, model=model.name, sample=later.sample, trial=Trial(_SHIFTED)
        )
    return measures


def _verdict(model: ExplanationContext, later: _Ranked, order: list[int], measures: dict[str, Measure]) -> Message:
    shap, agreement = later.shap.importance, measures["importance_agreement"]
    if not shap.any():
        return say("No feature moves the output of {model} on these loans.", model=model.name)
    parts = [
        say(
            "{model} leans most on {names}, with {share} of all SHAP importance.",
            model=model.name,
            names=[model.features[at] for at in order[:3]],
            share=percent(shap[order[:3]].sum() / shap.sum()),
        )
    ]
    if agreement.value is not None:
        parts.append(
            say("Among the leading features, SHAP and shuffling have a rank correlation of {value}.", value=agreement)
        )
    if shift := measures.get("shift"):
        parts.append(say("Since training, {value} of the importance has moved between features.", value=shift))
        by_shap, by_shuffling = measures["shap_rank_stability"], measures["permutation_rank_stability"]
        if by_shap.value is not None and by_shuffling.value is not None:
            parts.append(
                say(
                    "The ranks correlate with those in training at {shap} by SHAP and {shuffling} by shuffling.",
                    shap=by_shap,
                    shuffling=by_shuffling,
                )
            )
    return sentences(*parts)


def _overfitted(model: ExplanationContext, later: _Ranked, earlier: _Ranked | None) -> Message | None:
    if earlier is None:
        return None
    before, after = earlier.falls.mean(axis=1), later.falls.mean(axis=1)
    names = [
        model.features[at]
        for at in np.argsort(after - before)
        if before[at] - after[at] > max(_NOTABLE_FALL, after[at])
    ]
    return (
        say("Most of the worth of {names} in training is gone on the holdout.", names=first_few(names, 3))
        if names
        else None
    )


def _charts(model: ExplanationContext, samples: list[_Ranked], shown: list[int]) -> Iterator[Chart]:
    names, places = Axis(categories=[model.features[at] for at in shown]), list(range(len(shown)))

    def bars(one: _Ranked, values: Floats, **whiskers: Floats) -> Series:
        label = SAMPLE_TITLES[one.sample]
        return Series.model_validate(
            {"style": "bars", "x": values, "y": places, "label": label, "sample": one.sample, **whiskers}
        )

    yield Chart(
        title=say("SHAP importance in {model}", model=model.name),
        x=margin_axis(model, say("Mean absolute contribution, {scale}")),
        y=names,
        series=[bars(one, one.shap.importance[shown]) for one in samples],
        width="half",
    )
    falls = [(one, one.falls[shown]) for one in samples if not np.isnan(one.falls).any()]
    if falls:
        yield Chart(
            title=say("Permutation importance in {model}", model=model.name),
            x=Axis(label=say("Gini points lost when shuffled"), unit=Unit.POINTS),
            y=names,
            series=[bars(one, lost.mean(axis=1), low=lost.min(axis=1), high=lost.max(axis=1)) for one, lost in falls],
            note=say("Whiskers span the shuffles."),
            width="half",
        )


def _table(study: Study, model: ExplanationContext, later: _Ranked, earlier: _Ranked | None, order: list[int]) -> Table:
    shap, falls = later.shap.importance, later.falls.mean(axis=1)
    shares, spread = divide(shap, shap.sum()), later.falls.std(axis=1, ddof=1)
    figures: list[tuple[Value, str, Floats, Unit, str]] = [
        (say("SHAP importance"), "shap_importance", shap, Unit.INDEX, later.sample),
        (say("Share"), "shap_share", shares, Unit.PERCENT, later.sample),
        (say("Gini points lost"), "permutation_importance", falls, Unit.POINTS, later.sample),
        (say("Spread"), "permutation_spread", spread, Unit.POINTS, later.sample),
    ]
    if earlier:
        before = earlier.shap.importance
        figures += [
            (say("Share in training"), "shap_share", divide(before, before.sum()), Unit.PERCENT, earlier.sample),
            (
                say("Points lost in training"),
                "permutation_fall",
                earlier.falls.mean(axis=1),
                Unit.POINTS,
                earlier.sample,
            ),
        ]
    rows: list[list[Cell]] = [
        [
            model.features[at],
            *(
                study.measure(metric, values[at], unit, model=model.name, sample=sample, item=model.features[at])
                for _, metric, values, unit, sample in figures
            ),
        ]
        for at in order
    ]
    return Table(
        title=study.samples[later.sample].caption(say("The features of {model}", model=model.name)),
        columns=[say("Feature"), *(heading for heading, *_ in figures)],
        rows=rows,
        shown=_TOP,
        note=_basis(study, model, later, earlier),
    )


def _basis(study: Study, model: ExplanationContext, later: _Ranked, earlier: _Ranked | None) -> Message:
    values = (
        say("SHAP values are exact, in {scale}, on {rows} of the {all} loans in {sample}.")
        if later.shap.contributions.exact
        else say("SHAP values are estimated by sampling, in {scale}, on {rows} of the {all} loans in {sample}.")
    )
    return sentences(
        values.given(
            scale=SCALE_WORDS[model.predictor.scale],
            rows=count(len(later.shap.drawn)),
            all=count(len(study.samples[later.sample])),
            sample=SAMPLE_PHRASES[later.sample],
        ),
        say(
            "Each feature is shuffled {times} times among {rows} loans; the spread is the standard deviation.",
            times=count(later.falls.shape[1]),
            rows=count(len(later.shuffled)),
        )
        if later.shuffled.loans.rarer_outcomes
        else say("Shuffling needs both defaults and good loans, which these lack."),
        None
        if earlier is None
        else say(
            "In training, {explained} loans are explained and {shuffled} are shuffled {times} times.",
            explained=count(len(earlier.shap.drawn)),
            shuffled=count(len(earlier.shuffled)),
            times=count(_TRAIN_REPEATS),
        ),
        say("Loans are drawn at random with the seed {seed}.", seed=str(study.spec.seed)),
    )
