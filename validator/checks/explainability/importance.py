"""The check of which features drive a model, and whether they did in the reference sample too."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from validator.checks.explainability.context import (
    EXPLAINABLE,
    ExplanationContext,
    RowSample,
    explanation_contexts,
    largest_first,
)
from validator.checks.explainability.feature_importance import (
    ShapValues,
    features_to_shuffle,
    importance_shift,
    permutation_importance,
    rank_agreement,
    reviewed_shap,
    shap_values,
)
from validator.checks.explainability.wide_models import why_unexplained
from validator.checks.presenting import sentences
from validator.declaration import check
from validator.loans import Sample
from validator.models.exact_shap import INSTALL_EXTRA
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Message,
    Series,
    Table,
    Unit,
    caveat,
    count,
    first_few,
    lead,
    percent,
    say,
)
from validator.stats.arrays import Floats, divide
from validator.study import Concern, Study, Trial

_IMPORTANCE_SHIFTED = Concern(
    limit="importance_shift",
    title=say("The model leans on other features than in the reference sample"),
    observation=say("From {reference} to {sample}, {value:full} of the importance in {model} moves between features."),
    action=say(
        "Find out what changed in the features that gained or lost most, and whether the model still suits them."
    ),
)
"""The concern that a model leans on other features than it did in the reference sample."""
_TOP_FEATURES = 10
"""How many leading features are shown, and are compared between rankings of importance."""
_REFERENCE_SHUFFLES = 2
"""How many times each feature is shuffled on the reference sample, for its permutation importance."""
_NOTABLE_GINI_FALL = 0.03
"""The least fall in permutation importance, from training to the holdout, at which a feature is named."""


@dataclass(frozen=True)
class _Importances:
    """SHAP and permutation importance on one sample."""

    sample: Sample
    shap: ShapValues
    shuffled: RowSample
    """The loans among which the features were shuffled."""
    falls: Floats
    """The Gini lost by shuffling, as [feature, repeat]."""

    @property
    def mean_fall(self) -> Floats:
        """Each feature's loss of Gini, averaged over the shuffles."""
        return np.asarray(self.falls.mean(axis=1))

    @property
    def shap_share(self) -> Floats:
        """Each feature's share of all SHAP importance."""
        return divide(self.shap.importance, self.shap.importance.sum())


@check("explainability.importance", say("What drives the model"), needs=EXPLAINABLE, limits=["importance_shift"])
def importance(study: Study) -> Iterator[Block]:
    """Rank each model's features by SHAP and by shuffling, and test how far their importance has shifted."""
    for model in explanation_contexts(study):
        shuffled = model.reviewed.first(model.rows_to_shuffle)
        falls = permutation_importance(study, model, shuffled, study.spec.explain.repeats)
        reviewed, reference = _Importances(study.reviewed, reviewed_shap(study, model), shuffled, falls), None
        if model.reference:
            shap = shap_values(study, model, model.reference.first(model.rows_to_explain // 2))
            shuffled = model.reference.first(model.rows_to_shuffle)
            falls = permutation_importance(study, model, shuffled, _REFERENCE_SHUFFLES)
            reference = _Importances(study.reference, shap, shuffled, falls)
        order = np.argsort(-reviewed.shap.importance, kind="stable").tolist()
        yield lead(_result_in_words(study, model, reviewed, reference, order))
        if model.predictor.lacks_shap:
            yield caveat(
                say("The SHAP values are sampled. They would be exact after: {command}", command=INSTALL_EXTRA)
            )
        if (strongest := len(features_to_shuffle(study, model))) < len(model.features):
            wording = say("Of the {all} features of {model}, only the {some} with most SHAP importance are shuffled.")
            yield caveat(wording.given(all=count(len(model.features)), model=model.name, some=count(strongest)))
        yield from _charts(model, [reference, reviewed] if reference else [reviewed], order[:_TOP_FEATURES])
        yield _table(study, model, reviewed, reference, order)
    if unexplained := why_unexplained(study):
        yield caveat(unexplained)


def _result_in_words(
    study: Study, model: ExplanationContext, reviewed: _Importances, reference: _Importances | None, order: list[int]
) -> Message:
    """Measure how far the rankings agree and the importance has shifted, and sum that up."""
    measure = partial(study.measure, model=model.name, sample=study.headline)
    agreement = partial(rank_agreement, top=_TOP_FEATURES)
    shap, fall = reviewed.shap.importance, reviewed.mean_fall
    parts = [
        say(
            "{model} leans most on {names}, with {share} of all SHAP importance.",
            model=model.name,
            names=[model.features[feature] for feature in order[:3]],
            share=percent(reviewed.shap_share[order[:3]].sum()),
        )
    ]
    methods = measure("importance_agreement", agreement(shap, fall), Unit.NUMBER)
    if methods.value is not None:
        parts.append(
            say("Among the leading features, SHAP and shuffling have a rank correlation of {value}.", value=methods)
        )
    if reference:
        by_shap = measure("shap_rank_stability", agreement(shap, reference.shap.importance), Unit.NUMBER)
        by_shuffling = measure("permutation_rank_stability", agreement(fall, reference.mean_fall), Unit.NUMBER)
        phrase, moved = reference.sample.plain_phrase, importance_shift(reference.shap, reviewed.shap, study.spec.seed)
        trial = Trial(_IMPORTANCE_SHIFTED, symptom=True)
        shift = measure("importance_shift", moved, Unit.PERCENT, trial=trial)
        wording = say("Against {reference}, {value} of the importance has moved between features.")
        parts.append(wording.given(reference=phrase, value=shift))
        if by_shap.value is not None and by_shuffling.value is not None:
            wording = say("The ranks correlate with the reference's at {shap} by SHAP and {shuffling} by shuffling.")
            parts.append(wording.given(shap=by_shap, shuffling=by_shuffling))
    if not shap.any():
        parts = [say("No feature moves the output of {model} on these loans.", model=model.name)]
    if reference and reference.sample.in_sample and not study.reviewed.in_sample:
        lost = reference.mean_fall - fall
        notable = lost > np.maximum(_NOTABLE_GINI_FALL, fall)
        if overfitted := [model.features[feature] for feature in largest_first(lost * notable)]:
            wording = say("Most of the worth of {names} in training is gone on the holdout.")
            parts.append(wording.given(names=first_few(overfitted, 3)))
    return sentences(*parts)


def _charts(model: ExplanationContext, samples: list[_Importances], shown: list[int]) -> Iterator[Chart]:
    """Bar charts of the leading features' SHAP importance and permutation importance, in each sample."""
    names = Axis(categories=[model.features[feature] for feature in shown])
    shap_bars, fall_bars = [], []
    for importances in samples:
        sample, falls = importances.sample, importances.falls[shown]
        bars = partial(Series, style="bars", y=range(len(shown)), label=sample.title, sample=sample.name)
        shap_bars.append(bars(x=importances.shap.importance[shown]))
        if not np.isnan(falls).any():
            fall_bars.append(bars(x=falls.mean(axis=1), low=falls.min(axis=1), high=falls.max(axis=1)))
    yield Chart(
        title=say("SHAP importance in {model}", model=model.name),
        x=model.contribution_axis(say("Mean absolute contribution, {scale}")),
        y=names,
        series=shap_bars,
        width="half",
    )
    if fall_bars:
        yield Chart(
            title=say("Permutation importance in {model}", model=model.name),
            x=Axis(label=say("Gini points lost when shuffled"), unit=Unit.POINTS),
            y=names,
            series=fall_bars,
            note=say("Whiskers span the shuffles."),
            width="half",
        )


def _table(
    study: Study, model: ExplanationContext, reviewed: _Importances, reference: _Importances | None, order: list[int]
) -> Table:
    """A table of each feature's SHAP and permutation importance, with those on the reference beside them."""
    columns = [
        (say("SHAP importance"), "shap_importance", reviewed.shap.importance, Unit.INDEX, reviewed),
        (say("Share"), "shap_share", reviewed.shap_share, Unit.PERCENT, reviewed),
        (say("Gini points lost"), "permutation_importance", reviewed.mean_fall, Unit.POINTS, reviewed),
        (say("Spread"), "permutation_spread", reviewed.falls.std(axis=1, ddof=1), Unit.POINTS, reviewed),
    ]
    if reference:
        columns += [
            (say("Share in the reference"), "shap_share", reference.shap_share, Unit.PERCENT, reference),
            (say("Points lost in the reference"), "permutation_fall", reference.mean_fall, Unit.POINTS, reference),
        ]

    def row(feature: int) -> list[Cell]:
        name = model.features[feature]
        measures = (
            study.measure(metric, values[feature], unit, model=model.name, sample=source.sample.name, item=name)
            for _, metric, values, unit, source in columns
        )
        return [name, *measures]

    return Table(
        title=study.reviewed.caption(say("The features of {model}", model=model.name)),
        columns=[say("Feature"), *(heading for heading, *_ in columns)],
        rows=list(map(row, order)),
        shown=_TOP_FEATURES,
        note=_sampling_note(study, model, reviewed, reference),
    )


def _sampling_note(
    study: Study, model: ExplanationContext, reviewed: _Importances, reference: _Importances | None
) -> Message:
    """How many loans the figures rest on."""
    values = (
        say("SHAP values are exact, in {scale}, on {rows} of the {all} loans in {sample}.")
        if reviewed.shap.contributions.exact
        else say("SHAP values are estimated by sampling, in {scale}, on {rows} of the {all} loans in {sample}.")
    )
    return sentences(
        values.given(
            scale=model.scale_name,
            rows=count(len(reviewed.shap.rows)),
            all=count(len(reviewed.sample)),
            sample=reviewed.sample.phrase,
        ),
        say(
            "Each feature is shuffled {times} times among {rows} loans; the spread is the standard deviation.",
            times=count(study.spec.explain.repeats),
            rows=count(len(reviewed.shuffled)),
        )
        if reviewed.shuffled.loans.rarer_outcomes
        else say("Shuffling needs both defaults and good loans, which these lack."),
        None
        if reference is None
        else say(
            "The reference is {reference}, where {explained} loans are explained and {shuffled} are shuffled "
            "{times} times.",
            reference=reference.sample.plain_phrase,
            explained=count(len(reference.shap.rows)),
            shuffled=count(len(reference.shuffled)),
            times=count(_REFERENCE_SHUFFLES),
        ),
        say("Loans are drawn at random with the seed {seed}.", seed=str(study.spec.seed)),
    )
