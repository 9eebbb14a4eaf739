from collections.abc import Iterator
from itertools import combinations

import numpy as np

from validator.checks.factors.refit import Refit, p_value_by_chance, regression_of
from validator.checks.presenting import (
    flagged_items,
    interval_series,
    sentences,
    with_rating_of,
    worst_first,
)
from validator.declaration import FACTORS, NotRunError, check
from validator.results import (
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
    count,
    first_few,
    lead,
    number,
    say,
)
from validator.stats.estimate import Estimate, normal_estimate
from validator.stats.logit import variance_inflation
from validator.study import Concern, Study, Trial

_SAME_FIT = 0.01  # standard errors
_WRONG_SIGN = Concern(
    limit="wrong_sign",
    title=say("A factor has the wrong sign"),
    observation=say(
        "In {model}, the coefficient of {item} is {coefficient:full}, where it should be {expected}. Beside the other "
        "factors it rewards the very values that it should penalise."
    ),
    action=say("Drop the factor, or the one whose effect it is correcting, and refit."),
)
_INSIGNIFICANT = Concern(
    limit="p_value",
    title=say("A factor is not significant"),
    observation=say("In {model}, the coefficient of {item} has a p-value of {value}."),
    action=say("Drop the factor and refit, or record why it is kept."),
)
_FITTED_NOISE = Concern(
    limit="p_value",
    title=_INSIGNIFICANT.title,
    observation=say(
        "In {model}, {item} is no more significant in development than bins fitted to noise can be, "
        "and on the holdouts its p-value is {value}."
    ),
    action=_INSIGNIFICANT.action,
)
_REVERSED_NOISE = Concern(
    limit="p_value",
    title=_INSIGNIFICANT.title,
    observation=say(
        "In {model}, {item} is no more significant in development than bins fitted to noise can be, "
        "and the holdouts reverse its sign."
    ),
    action=_INSIGNIFICANT.action,
)
_INFLATED = Concern(
    limit="vif",
    title=say("Factors are collinear"),
    observation=say("In {model}, {item} has a VIF of {value}."),
    action=say("Keep one of the factors that say the same thing, and refit."),
)
_REDUNDANT = Concern(
    limit="vif",
    title=_INFLATED.title,
    observation=say("In {model}, {item} is constant or an exact combination of other factors, so its VIF is infinite."),
    action=_INFLATED.action,
)
_CORRELATED = Concern(
    limit="correlation",
    title=say("Two factors are strongly correlated"),
    observation=say("In {model}, {first} and {second} have a correlation of {value}."),
    action=say("Keep the stronger of the two, or record why both are needed."),
)
_SEPARATING = Concern(
    limit="separation",
    title=say("A factor separates the outcomes completely"),
    observation=say(
        "In {model}, some values of {item} hold only defaults or only good loans, so it has no finite coefficient."
    ),
    action=say("Check the factor for a leak. If there is none, merge its one-class bin with a neighbour."),
)
_NOT_REPRODUCED = Concern(
    limit="coefficient_gap",
    title=say("A refit does not reproduce a coefficient"),
    observation=say("In {model}, the coefficient of {item} is {own}, but a refit on {sample} gives {refit:full}."),
    action=say("Establish whether the model was fitted on other data, with a penalty or by hand, and record it."),
)


@check(
    "factors.regression",
    say("Signs, significance and collinearity"),
    needs=[FACTORS],
    limits=["wrong_sign", "p_value", "vif", "correlation", "separation", "coefficient_gap"],
)
def regression(study: Study) -> Iterator[Block]:
    if not study.reference.rarer_outcomes:
        raise NotRunError(say("The development sample does not hold both defaults and good loans."), "data.target")
    for model in study.models:
        if study.spec.models[model].all_factors:
            yield from _report(study, regression_of(study, model))


def _factor(study: Study, fit: Refit, at: int, vif: float) -> dict[str, Measure]:
    def measure(metric: str, value: Estimate | float, unit: Unit, trial: Trial | None = None) -> Measure:
        return study.measure(
            metric, value, unit, model=fit.model, sample=study.reference.name, item=fit.factors[at], trial=trial
        )

    logit, defaults = fit.development, study.reference.rarer_outcomes
    coefficient = measure("coefficient", normal_estimate(fit.coefficient[at], logit.error[at]), Unit.INDEX)
    expected = say("positive") if fit.sign[at] > 0 else say("negative")
    wrong_way = -fit.sign[at] * fit.coefficient[at] / logit.error[at]
    unconfirmed = say("A factor that is significant in development is not confirmed on the holdout.")
    doubt = unconfirmed if fit.holdout and not fit.confirmed(at) else None
    insignificant = Trial(_INSIGNIFICANT, defaults, noise=p_value_by_chance(logit, at), doubt=doubt)
    # A handful of defaults separate by chance.
    separating = Trial(_SEPARATING, defaults if defaults <= 2 * len(fit.factors) else None)
    measures = {
        "coefficient": coefficient,
        "sign": measure(
            "wrong_sign",
            np.maximum(wrong_way, 0),
            Unit.NUMBER,
            Trial(_WRONG_SIGN, defaults, details={"coefficient": coefficient, "expected": expected})
            if fit.sign[at]
            else None,
        ),
        "p_value": measure("p_value", logit.p_value[at], Unit.P_VALUE, insignificant),
        "vif": measure("vif", vif, Unit.NUMBER, Trial(_REDUNDANT if np.isinf(vif) else _INFLATED)),
        "separation": measure("separation", float(logit.separating[at]), Unit.COUNT, separating),
    }
    if fit.holdout:
        measures["holdout"] = _on_holdouts(study, fit, at)
    if fit.own is not None:
        refit = measure("refit_coefficient", normal_estimate(logit.coefficient[at], logit.error[at]), Unit.INDEX)
        trial = Trial(_NOT_REPRODUCED, defaults, details={"own": coefficient.bare(), "refit": refit})
        gap = (fit.own[at] - logit.coefficient[at]) / logit.error[at]
        measures |= {"refit": refit, "gap": measure("coefficient_gap", gap, Unit.NUMBER, trial)}
    return measures


def _on_holdouts(study: Study, fit: Refit, at: int) -> Measure:
    assert fit.holdout
    concern = _REVERSED_NOISE if fit.reversed_on_holdouts(at) else _FITTED_NOISE
    trial = Trial(concern, fit.holdout_defaults, noise=p_value_by_chance(fit.holdout, at))
    return study.measure(
        "holdout_p_value",
        fit.holdout_p_value(at),
        Unit.P_VALUE,
        model=fit.model,
        item=fit.factors[at],
        trial=trial if fit.may_be_fitted_noise(at) else None,
    )


def _report(study: Study, fit: Refit) -> Iterator[Block]:
    factors = [_factor(study, fit, at, vif) for at, vif in enumerate(variance_inflation(fit.correlation))]
    pairs = sorted(_correlations(study, fit), key=lambda one: worst_first([one]))
    yield lead(_verdict(fit, factors, pairs))
    yield from (measure for factor in factors for measure in factor.values())
    yield from pairs
    yield _table(study, fit, factors)
    yield from _charts(study, fit)


def _table(study: Study, fit: Refit, factors: list[dict[str, Measure]]) -> Table:
    rows: list[list[Cell]] = []
    for at, factor in enumerate(factors):
        coefficient = factor["coefficient"] if fit.own is None else factor["coefficient"].bare()
        if factor["sign"].flagged:
            coefficient = with_rating_of(coefficient, factor["sign"])
        row: list[Cell] = [
            fit.factors[at],
            coefficient,
            number(fit.development.error[at]) if fit.own is None else factor["refit"],
            _sign(fit, at, factor),
            factor["p_value"],
            factor["vif"],
        ]
        if fit.holdout:
            row += [factor["holdout"], say("yes") if fit.confirmed(at) else say("no")]
        rows.append(row)
    columns: list[Value] = [
        say("Factor"),
        say("Coefficient"),
        say("Standard error") if fit.own is None else say("Refit"),
        say("Sign"),
        say("P-value"),
        say("VIF"),
    ]
    return Table(
        title=study.reference.caption(say("Logit of default on the factors of {model}", model=fit.model)),
        columns=columns + ([say("P-value, holdouts"), say("Confirmed")] if fit.holdout else []),
        rows=rows,
        note=sentences(
            say("The coefficients are a refit, not the model's own.")
            if fit.own is None
            else say("The coefficients are the model's own. P-values come from a refit on its own terms."),
            say("On WoE the coefficients should be negative, and in-sample p-values are optimistic.")
            if fit.on_woe and fit.sign[0] < 0
            else None,
            say("A factor is confirmed if a refit on the holdouts is significant at 5%; a reversed sign counts as 1.")
            if fit.holdout
            else None,
        ),
    )


def _sign(fit: Refit, at: int, factor: dict[str, Measure]) -> Message:
    if fit.development.separating[at]:
        return say("separation")
    if fit.development.redundant[at]:
        return say("redundant")
    if not fit.sign[at]:
        return say("not declared")
    return say("wrong") if factor["sign"].value else say("right")


def _correlations(study: Study, fit: Refit) -> Iterator[Measure]:
    for a, b in combinations(range(len(fit.factors)), 2):
        first, second = fit.factors[a], fit.factors[b]
        yield study.measure(
            "correlation",
            fit.correlation[a, b],
            Unit.NUMBER,
            model=fit.model,
            sample=study.reference.name,
            item=f"{first} ~ {second}",
            trial=Trial(_CORRELATED, details={"first": first, "second": second}),
        )


def _verdict(fit: Refit, factors: list[dict[str, Measure]], pairs: list[Measure]) -> Message:
    faults = {
        "sign": say("a significant wrong sign in {names}"),
        "p_value": say("no significance in {names}"),
        "holdout": say("what may be fitted noise in {names}"),
        "vif": say("collinearity in {names}"),
        "separation": say("complete separation by {names}"),
    }
    found = [
        wording.given(names=first_few(names))
        for part, wording in faults.items()
        if (names := flagged_items(one[part] for one in factors if part in one))
    ]
    wording = (
        say("A refit of the {all} factors of {model} shows {faults}.")
        if found
        else say("A refit of the {all} factors of {model} shows no fault in sign, significance or collinearity.")
    )
    if fit.own is not None:
        wording = (
            say("The {all} factors of {model} show {faults}.")
            if found
            else say("The {all} factors of {model} show no fault in sign, significance or collinearity.")
        )
    unconfirmed = [name for at, name in enumerate(fit.factors) if fit.holdout and not fit.confirmed(at)]
    return sentences(
        wording.given(all=count(len(factors)), model=fit.model, faults=found),
        None if fit.own is None else _against_refit([one["gap"] for one in factors]),
        pairs[0].finding.observation if pairs and pairs[0].finding else None,
        say("The holdouts do not confirm {names}.", names=first_few(unconfirmed)) if unconfirmed else None,
    )


def _against_refit(gaps: list[Measure]) -> Message | None:
    if names := flagged_items(gaps):
        return say("A refit gives other coefficients for {names}.", names=first_few(names))
    sizes = [abs(one.value) for one in gaps if one.value is not None]
    wording = say("A refit comes within {errors} standard errors of the model's own coefficients.")
    if sizes and max(sizes) < _SAME_FIT:
        return say("A refit reproduces the model's own coefficients.")
    return wording.given(errors=number(max(sizes))) if sizes else None


def _charts(study: Study, fit: Refit) -> Iterator[Chart]:
    names, places = Axis(categories=list(fit.factors)), np.arange(len(fit.factors), dtype=np.float64)
    if fit.on_woe:
        fits = [
            (study.reference.title, study.reference.name, fit.development),
            (say("Holdouts"), study.headline, fit.holdout),
        ]
        yield Chart(
            title=(
                say("Coefficients of {model} on WoE; right of zero is the wrong sign")
                if fit.sign[0] < 0
                else say("Coefficients of {model} on WoE; left of zero is the wrong sign")
            ).given(model=fit.model),
            x=Axis(label=say("Coefficient")),
            y=names,
            series=[
                Series(style="guide", x=[0]),
                *(
                    []
                    if fit.own is None
                    else [Series(style="marker", x=fit.own, y=places, label=say("The model's own"))]
                ),
                *(
                    interval_series(
                        study,
                        "points",
                        places,
                        map(normal_estimate, logit.coefficient, logit.error),
                        label=label,
                        sample=sample,
                        horizontal=True,
                    )
                    for label, sample, logit in fits
                    if logit
                ),
            ],
        )
    if len(places) > 2:
        yield Chart(
            title=say("Correlations between the factors of {model}", model=fit.model),
            x=Axis(categories=[count(place + 1) for place in places[:-1]]),
            y=Axis(
                categories=[
                    say("{name} ({place})", name=name, place=count(place)) for place, name in enumerate(fit.factors, 1)
                ]
            ),
            shade=Axis(label=say("Correlation"), span=(-1, 1)),
            series=[
                Series(style="cells", x=places[:row], y=[row] * row, shade=fit.correlation[row, :row])
                for row in range(1, len(places))
            ],
        )
