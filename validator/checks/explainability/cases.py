"""The check that explains single loans by SHAP and by LIME."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from validator.binning.bins import fine_bins
from validator.binning.scorecard_bins import scorecard_bins, scorecard_of
from validator.checks.explainability.context import (
    EXPLAINABLE,
    ExplanationContext,
    explanation_contexts,
    largest_first,
    place_exhibits,
)
from validator.checks.explainability.lime import Surrogate, lime
from validator.checks.explainability.typical import Example, typical_loan
from validator.checks.explainability.wide_models import features_to_vary
from validator.checks.presenting import sentences
from validator.decisions.what_if import approved_shares
from validator.declaration import check
from validator.models import Contributions, Scorecard
from validator.results import Axis, Block, Cell, Chart, Message, Series, Table, Unit, Value, caveat, count, lead, say
from validator.stats.arrays import Floats, Ints
from validator.study import Study, shared

_FEATURES_SHOWN = 7
_FEATURES_COMPARED = 5
"""How many of a loan's leading SHAP contributions are compared with LIME's."""
_BANDS_PER_FEATURE = 5
"""About how many bands a number is cut into, so that a loan's band can be shown in place of its value."""
_SAFE_QUANTILE, _RISKY_QUANTILE = 0.05, 0.95
_POOR_R_SQUARED = 0.5
"""The R² under which LIME's local model fits too poorly to rely on."""


@dataclass(frozen=True)
class _Case:
    """One loan with its explanations."""

    item: str
    """What `results.json` calls the case, such as "safe" or "borderline"."""
    title: Message
    loan: Example
    shap: Contributions
    varied: Ints
    """The positions of the features that LIME varies."""
    surrogate: Surrogate
    """The local linear model that LIME fits around the loan."""

    @property
    def leading_features(self) -> list[int]:
        """The features that contribute, the strongest first."""
        return largest_first(np.abs(self.shap.values[0]))

    @property
    def confirmed_by_lime(self) -> list[bool]:
        """For each of SHAP's leading features, whether LIME also shows it with the same sign."""
        signs = dict(zip(self.surrogate.features.tolist(), np.sign(self.surrogate.effects), strict=True))
        compared = self.leading_features[:_FEATURES_COMPARED]
        return [signs.get(feature) == np.sign(self.shap.values[0, feature]) for feature in compared]


@check("explainability.cases", say("Single cases"), needs=EXPLAINABLE)
def cases(study: Study) -> Iterator[Block]:
    """Explain a typical safe, borderline and risky loan, and any that the user names."""
    for model in explanation_contexts(study):
        chosen = list(_choose_loans(study, model))
        examples = study.workers.map(partial(_explain, study, model), chosen, "Explaining cases")
        yield lead(_result_in_words(study, model, examples))
        if len(model.named_cases) < len(study.spec.explain.cases):
            yield caveat(say("A case that was asked for is left out: it is excluded, or the model cannot score it."))
        if (strongest := len(examples[0].varied)) < len(model.features):
            wording = say("Of the {all} features of {model}, LIME varies only each case's {some} strongest by SHAP.")
            yield caveat(wording.given(all=count(len(model.features)), model=model.name, some=count(strongest)))
        exhibits: list[Chart | Table] = []
        if (card := scorecard_of(study, model.name)) and card.gives_points:
            for start in range(0, len(examples), 3):
                exhibits.append(_points_table(study, model, card, examples[start : start + 3]))
        for case in examples:
            study.measure("lime_fit", case.surrogate.r_squared, Unit.NUMBER, model=model.name, item=case.item)
            study.measure("lime_agreement", sum(case.confirmed_by_lime), Unit.COUNT, model=model.name, item=case.item)
            exhibits += [_waterfall(study, model, case), _lime_chart(study, model, case)]
        yield from place_exhibits(study, model, exhibits)


def _choose_loans(study: Study, model: ExplanationContext) -> Iterator[tuple[str, Message, Example]]:
    """The loans to explain, each with its item and its title."""
    rows, named = model.reviewed, model.named_cases
    at_quantile = partial(typical_loan, study, model)
    yield "safe", say("Safe case"), at_quantile(_SAFE_QUANTILE)
    if study.spec.rule_of(model.name):
        approved = np.average(approved_shares(study, model.name, rows.loans.row_numbers), weights=rows.loans.weight)
        yield "borderline", say("Borderline case"), at_quantile(float(approved) - 1e-9)
    else:
        yield "borderline", say("Middling case"), at_quantile(0.5)
    yield "risky", say("Risky case"), at_quantile(_RISKY_QUANTILE)
    names = {row: name for name, row in study.portfolio.supplied[model.name].cases.items()}
    wording = say("Loan {name}") if study.spec.data.id else say("Row {name}")
    for position, row in enumerate(named.loans.row_numbers):
        yield (
            f"named {names[row]}",
            wording.given(name=names[row]),
            Example.real(named.take(slice(position, position + 1))),
        )


def _explain(study: Study, model: ExplanationContext, choice: tuple[str, Message, Example]) -> _Case:
    """One chosen loan's explanations by SHAP and by LIME."""
    inputs, seed = choice[-1].inputs, study.spec.seed
    shap = model.predictor.contributions(inputs, model.background, seed)
    varied = features_to_vary(np.abs(shap.values[0]))
    return _Case(*choice, shap, varied, lime(model.predictor, inputs, model.background, varied, _FEATURES_SHOWN, seed))


def _result_in_words(study: Study, model: ExplanationContext, examples: list[_Case]) -> Message:
    """Sentences on the model's output for the safe, borderline and risky loans, and how far LIME confirms SHAP."""
    safe, middle, risky = (study.figure(case.loan.output, model.output_unit) for case in examples[:3])
    poor = [case.title for case in examples if case.surrogate.r_squared < _POOR_R_SQUARED]
    confirmed = [agrees for case in examples for agrees in case.confirmed_by_lime]
    wording = (
        say(
            "{model} gives a {output} of {safe} to a safe case, {middle} to one "
            "at the cut-off and {risky} to a risky one."
        )
        if study.spec.rule_of(model.name)
        else say(
            "{model} gives a {output} of {safe} to a safe case, {middle} to the median and {risky} to a risky one."
        )
    )
    return sentences(
        wording.given(model=model.name, output=model.output_name, safe=safe, middle=middle, risky=risky),
        say(
            "LIME confirms {agreeing} of the {all} leading SHAP contributions.",
            agreeing=count(sum(confirmed)),
            all=count(len(confirmed)),
        ),
        say("It fits too poorly to rely on for: {names}.", names=poor) if poor else None,
        say("These three are made up from like loans, and values are shown as bands that many loans share."),
    )


@shared
def _bands(study: Study, model: str, feature: str) -> tuple[list[Value], Ints]:
    """The names of the feature's bands, and each row's band. One that few loans are in goes unnamed."""
    column = study.portfolio.read_feature(feature)
    bins = (
        scorecard_bins(study, model, feature)
        if scorecard_of(study, model)
        else fine_bins(column, study.everyone, _BANDS_PER_FEATURE)
    )
    band_of = bins.assign(column)
    common = ~study.portfolio.people.are_few_in((slice(None), band_of), len(bins))
    return [name if shown else say("a rare value") for name, shown in zip(bins.labels(), common, strict=True)], band_of


def _band(study: Study, model: ExplanationContext, case: _Case, feature: int) -> Value:
    """The name of the band that the loan's value is in, which is shown in place of the value."""
    names, band_of = _bands(study, model.name, model.features[feature])
    return names[int(band_of[case.loan.donors[feature]])]


def _bar_labels(study: Study, model: ExplanationContext, case: _Case, features: list[int]) -> list[Value]:
    """The label of each feature's bar in a chart of one loan: its name, and the band of the loan's value."""
    return [
        say("{column}: {value}", column=model.features[feature], value=_band(study, model, case, feature))
        for feature in features
    ]


def _bars(model: ExplanationContext, steps: Floats, starts: Floats | None) -> Iterator[Series]:
    """Two series of bars: the steps that raise the risk, and those that lower it."""
    raises = model.risk_sign * steps > 0
    for label, chosen in ((say("Riskier"), raises), (say("Safer"), ~raises)):
        yield Series(
            style="bars",
            label=label,
            model=model.name,
            x=(steps if starts is None else starts + steps)[chosen].tolist(),
            start=() if starts is None else starts[chosen].tolist(),
            y=np.flatnonzero(chosen).tolist(),
        )


def _waterfall(study: Study, model: ExplanationContext, case: _Case) -> Chart:
    """A chart of the SHAP contributions that lead from a typical loan's output to this one's."""
    shown, rest = case.leading_features[:_FEATURES_SHOWN], case.leading_features[_FEATURES_SHOWN:]
    names, steps = _bar_labels(study, model, case, shown), case.shap.values[0, shown]
    if rest:
        names.append(say("All other features"))
        steps = np.append(steps, case.shap.values[0, rest].sum())
    levels = case.shap.base + np.r_[0, np.cumsum(steps)]
    return Chart(
        title=say(
            "{case}, {output} {value}: SHAP in {model}",
            case=case.title,
            output=model.output_name,
            value=study.figure(case.loan.output, model.output_unit),
            model=model.name,
        ),
        x=model.contribution_axis(say("Running total, {scale}")),
        y=Axis(categories=names),
        series=[
            *_bars(model, steps, levels[:-1]),
            Series(style="guide", x=[levels[0]], label=say("Typical loan")),
            Series(style="guide", x=[levels[-1]], label=say("This case")),
        ],
        width="half",
    )


def _lime_chart(study: Study, model: ExplanationContext, case: _Case) -> Chart:
    """A chart of each feature's effect on one loan's output, according to LIME."""
    fit = study.figure(case.surrogate.r_squared, Unit.NUMBER)
    return Chart(
        title=say("{case}: LIME, with an R² of {fit}", case=case.title, fit=fit),
        x=model.contribution_axis(say("Effect, {scale}")),
        y=Axis(categories=_bar_labels(study, model, case, case.surrogate.features.tolist())),
        series=list(_bars(model, case.surrogate.effects, None)),
        width="half",
    )


def _points_table(study: Study, model: ExplanationContext, card: Scorecard, examples: list[_Case]) -> Table:
    """A scorecard's points for these cases, factor by factor."""
    points = np.array([card.points_by_factor(case.loan.inputs)[0] for case in examples])
    possible = [card.base_points, *(band.points or 0 for factor in card.factors for band in factor.bins)]
    unit = Unit.COUNT if all(float(score).is_integer() for score in possible) else Unit.NUMBER

    def row(name: Value, scores: Floats, feature: int | None = None) -> list[Cell]:
        cells: list[Cell] = [name]
        for case, score in zip(examples, scores, strict=True):
            cells += [None if feature is None else _band(study, model, case, feature), study.figure(score, unit)]
        return cells

    rows = [row(name, points[:, feature], feature) for feature, name in enumerate(model.features)]
    if card.base_points:
        rows.append(row(say("Base points"), np.full(len(examples), card.base_points)))
    rows.append(row(say("Total"), card.base_points + points.sum(axis=1)))
    return Table(
        title=say("The points of each case in {model}", model=model.name),
        columns=[say("Factor"), *(heading for case in examples for heading in (case.title, say("Points")))],
        rows=rows,
        emphasis=[len(rows) - 1],
    )
