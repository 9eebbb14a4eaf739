from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from validator.binning.bins import fine_bins
from validator.binning.scorecard_bins import scorecard_bins, scorecard_of
from validator.checks.explainability.common import EXPLAINABLE, kept_short, margin_axis, output_name, output_unit
from validator.checks.explainability.context import (
    ExplanationContext,
    RowSample,
    deployed_approval,
    explanation_contexts,
)
from validator.checks.explainability.lime import Surrogate, lime
from validator.checks.presenting import sentences
from validator.declaration import check
from validator.models import Contributions, Scorecard
from validator.portfolio import RARE_LABEL_ROWS
from validator.results import Axis, Block, Cell, Chart, Message, Series, Table, Unit, Value, caveat, count, lead, say
from validator.stats.arrays import Floats, Ints
from validator.study import Study, shared

_SHOWN = 7
_COMPARED = 5
_BANDS = 5
_SAFE, _RISKY = 0.05, 0.95
_POOR_FIT = 0.5


@dataclass(frozen=True)
class _Case:
    key: str
    title: Message
    loan: RowSample
    shap: Contributions
    surrogate: Surrogate

    @property
    def order(self) -> list[int]:
        """The features that contribute, the strongest first."""
        size = np.abs(self.shap.values[0])
        return [int(at) for at in np.argsort(-size, kind="stable") if size[at] > 0]

    @property
    def agreeing(self) -> int:
        """How many of SHAP's leading features LIME also shows, with the same sign."""
        signs = dict(zip(self.surrogate.features.tolist(), np.sign(self.surrogate.effects), strict=True))
        return sum(bool(signs.get(at) == np.sign(self.shap.values[0, at])) for at in self.order[:_COMPARED])


@check("explainability.cases", say("Single cases"), needs=EXPLAINABLE)
def cases(study: Study) -> Iterator[Block]:
    for model in explanation_contexts(study):
        found = study.workers.map(lambda one: _case(study, *one), list(_chosen(study, model)), "Explaining cases")
        yield lead(_verdict(study, model, found))
        if len(model.named) < len(study.spec.explain.cases):
            yield caveat(say("A case that was asked for is left out: it is excluded, or the model cannot score it."))
        exhibits: list[Chart | Table] = []
        if (card := scorecard_of(study, model.name)) and card.gives_points:
            exhibits += (_points(study, model, card, found[at : at + 3]) for at in range(0, len(found), 3))
        for case in found:
            for metric, value, unit in (
                ("lime_fit", case.surrogate.fit, Unit.NUMBER),
                ("lime_agreement", case.agreeing, Unit.COUNT),
            ):
                yield study.measure(metric, value, unit, model=model.name, item=case.key)
            exhibits += [_waterfall(study, model, case), _lime(study, model, case)]
        yield from kept_short(study, model, exhibits)


def _chosen(study: Study, model: ExplanationContext) -> Iterator[tuple[ExplanationContext, str, Message, RowSample]]:
    drawn = model.holdout
    order = np.argsort(model.riskier * drawn.output, kind="stable")
    weight = drawn.loans.weight[order]
    below = np.cumsum(weight) / weight.sum()

    def at_share(share: float) -> RowSample:
        return drawn.part(order[[np.searchsorted(below[:-1], share)]])

    yield model, "safe", say("Safe case"), at_share(_SAFE)
    if study.spec.rule_of(model.name):
        approved = np.average(deployed_approval(study, model, drawn), weights=drawn.loans.weight)
        yield model, "borderline", say("Borderline case"), at_share(float(approved) - 1e-9)
    else:
        yield model, "borderline", say("Middling case"), at_share(0.5)
    yield model, "risky", say("Risky case"), at_share(_RISKY)
    names = {row: name for name, row in study.portfolio.supplied[model.name].cases.items()}
    wording = say("Loan {name}") if study.spec.data.id else say("Row {name}")
    for at, row in enumerate(model.named.rows.tolist()):
        yield model, f"named {names[row]}", wording.given(name=names[row]), model.named.part(slice(at, at + 1))


def _case(study: Study, model: ExplanationContext, key: str, title: Message, loan: RowSample) -> _Case:
    shap = model.predictor.contributions(loan.frame, model.background, study.spec.seed)
    return _Case(key, title, loan, shap, lime(model.predictor, loan.frame, model.background, _SHOWN, study.spec.seed))


def _verdict(study: Study, model: ExplanationContext, found: list[_Case]) -> Message:
    safe, middle, risky = (study.figure(one.loan.output[0], output_unit(model)) for one in found[:3])
    poor = [one.title for one in found if one.surrogate.fit < _POOR_FIT]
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
        wording.given(model=model.name, output=output_name(model), safe=safe, middle=middle, risky=risky),
        say(
            "LIME confirms {agreeing} of the {all} leading SHAP contributions.",
            agreeing=count(sum(one.agreeing for one in found)),
            all=count(sum(len(one.order[:_COMPARED]) for one in found)),
        ),
        say("It fits too poorly to rely on for: {names}.", names=poor) if poor else None,
        say("Values are shown as bands that many loans share."),
    )


@shared
def _bands(study: Study, model: str, feature: str) -> tuple[list[Value], Ints]:
    """The bands' names, and each row's band. One that few loans are in goes unnamed."""
    column = study.portfolio.read_feature(feature)
    bins = (
        scorecard_bins(study, model, feature)
        if scorecard_of(study, model)
        else fine_bins(column, study.everyone, _BANDS)
    )
    band_of = bins.assign(column)
    common = np.bincount(band_of, minlength=len(bins)) >= RARE_LABEL_ROWS
    return [name if shown else say("a rare value") for name, shown in zip(bins.labels(), common, strict=True)], band_of


def _band(study: Study, model: ExplanationContext, case: _Case, at: int) -> Value:
    names, band_of = _bands(study, model.name, model.features[at])
    return names[int(band_of[case.loan.rows[0]])]


def _label(study: Study, model: ExplanationContext, case: _Case, at: int) -> Value:
    return say("{column}: {value}", column=model.features[at], value=_band(study, model, case, at))


def _bars(model: ExplanationContext, steps: Floats, starts: Floats | None) -> Iterator[Series]:
    raises = model.riskier * steps > 0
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
    values, shown, rest = case.shap.values[0], case.order[:_SHOWN], case.order[_SHOWN:]
    names: list[Value] = [_label(study, model, case, at) for at in shown]
    steps = values[shown]
    if rest:
        names.append(say("All other features"))
        steps = np.append(steps, values[rest].sum())
    levels = case.shap.base + np.r_[0, np.cumsum(steps)]
    return Chart(
        title=say(
            "{case}, {output} {value}: SHAP in {model}",
            case=case.title,
            output=output_name(model),
            value=study.figure(case.loan.output[0], output_unit(model)),
            model=model.name,
        ),
        x=margin_axis(model, say("Running total, {scale}")),
        y=Axis(categories=names),
        series=[
            *_bars(model, steps, levels[:-1]),
            Series(style="guide", x=[levels[0]], label=say("Typical loan")),
            Series(style="guide", x=[levels[-1]], label=say("This case")),
        ],
        width="half",
    )


def _lime(study: Study, model: ExplanationContext, case: _Case) -> Chart:
    surrogate = case.surrogate
    return Chart(
        title=say("{case}: LIME, with an R² of {fit}", case=case.title, fit=study.figure(surrogate.fit, Unit.NUMBER)),
        x=margin_axis(model, say("Effect, {scale}")),
        y=Axis(categories=[_label(study, model, case, at) for at in surrogate.features.tolist()]),
        series=list(_bars(model, surrogate.effects, None)),
        width="half",
    )


def _points(study: Study, model: ExplanationContext, card: Scorecard, found: list[_Case]) -> Table:
    points = [card.points_by_factor(case.loan.frame)[0] for case in found]
    whole = all(float(one.points or 0).is_integer() for factor in card.factors for one in factor.bins)

    def row(name: Value, cells: list[tuple[Value | None, float]]) -> list[Cell]:
        unit = Unit.COUNT if whole and float(card.base_points).is_integer() else Unit.NUMBER
        return [name, *(cell for band, score in cells for cell in (band, study.figure(score, unit)))]

    rows = [
        row(name, [(_band(study, model, case, at), own[at]) for case, own in zip(found, points, strict=True)])
        for at, name in enumerate(model.features)
    ]
    if card.base_points:
        rows.append(row(say("Base points"), [(None, card.base_points)] * len(found)))
    rows.append(row(say("Total"), [(None, card.base_points + own.sum()) for own in points]))
    return Table(
        title=say("The points of each case in {model}", model=model.name),
        columns=[say("Factor"), *(heading for case in found for heading in (case.title, say("Points")))],
        rows=rows,
        emphasis=[len(rows) - 1],
    )
