"""The check of each model's regression, which reports its coefficients, significance and collinearity together."""

from collections import defaultdict
from collections.abc import Iterator

from validator.checks.factors.coefficients import (
    coefficient_chart,
    coefficient_measures,
    describe_agreement,
    describe_sign,
)
from validator.checks.factors.collinearity import correlation_chart, correlation_measures, vif_measures
from validator.checks.factors.reference import BOTH_CLASSES
from validator.checks.factors.refit import Refit, refit_regression
from validator.checks.factors.significance import is_confirmed, significance_measures
from validator.checks.presenting import flagged_items, sentences, with_rating_of, worst_first
from validator.declaration import FACTORS, NotRunError, check
from validator.results import (
    Block,
    Cell,
    Figure,
    Measure,
    Message,
    Table,
    Value,
    caveat,
    count,
    exact,
    first_few,
    lead,
    number,
    say,
)
from validator.study import Study

_FAULTS = {
    "wrong_sign": say("a significant wrong sign in {names}"),
    "p_value": say("no significance in {names}"),
    "holdout_p_value": say("what may be fitted noise in {names}"),
    "vif": say("collinearity in {names}"),
    "separation": say("complete separation by {names}"),
}
"""The words for each fault that a regression's factors may show, by the metric that flags it."""
_MOST_FACTORS = 200
"""The most factors that are refitted: each pair of them is a measure, and each VIF a regression on all the others."""
_ByMetric = dict[str, list[Measure]]
"""A regression's measures by metric: for each, a list with one for each factor."""


@check(
    "factors.regression",
    say("Signs, significance and collinearity"),
    needs=[FACTORS, BOTH_CLASSES],
    limits=["wrong_sign", "p_value", "vif", "correlation", "separation", "coefficient_gap"],
)
def regression(study: Study) -> Iterator[Block]:
    """Tests that each factor of a regression has the right sign, is significant and does not repeat another."""
    sizes = {model: len(study.spec.models[model].all_factors) for model in study.models}
    refitted = [model for model, factors in sizes.items() if 0 < factors <= _MOST_FACTORS]
    for model in refitted:
        yield from _report(refit_regression(study, model))
    if too_wide := [model for model, factors in sizes.items() if factors > _MOST_FACTORS]:
        wording = say("Not refitted: {names}. A regression is refitted up to {most} factors.")
        reason = wording.given(names=first_few(too_wide), most=count(_MOST_FACTORS))
        if not refitted:
            raise NotRunError(reason)
        yield caveat(reason)


def _report(fit: Refit) -> Iterator[Block]:
    """One model's measures, opening paragraph, table and charts on its regression."""
    measures: _ByMetric = defaultdict(list)
    for place, vif in enumerate(vif_measures(fit)):
        for measure in (*coefficient_measures(fit, place), *significance_measures(fit, place), vif):
            measures[measure.metric].append(measure)
            yield measure  # Findings then follow the order of the factors.
    pairs = sorted(correlation_measures(fit), key=lambda pair: worst_first([pair]))
    yield from pairs
    yield lead(_result_in_words(fit, measures, pairs))
    yield _table(fit, measures)
    if fit.on_woe:
        yield coefficient_chart(fit)
    if len(fit.factors) > 2:
        yield correlation_chart(fit)


def _result_in_words(fit: Refit, measures: _ByMetric, pairs: list[Measure]) -> Message:
    """Sentences on a regression's faults in sign, significance and collinearity, and on what a refit confirms."""
    faults = [
        wording.given(names=first_few(names))
        for metric, wording in _FAULTS.items()
        if (names := flagged_items(measures[metric]))
    ]
    unsettled = [
        factor
        for factor, sign, test in zip(fit.factors, measures["wrong_sign"], measures["p_value"], strict=True)
        if not (sign.flagged or test.flagged) and (sign.value or not is_confirmed(fit.study, test))
    ]
    if fit.supplied is None:
        faulty = say("A refit of the {all} factors of {model} shows {faults}.")
        sound = say("A refit of the {all} factors of {model} shows no fault in sign, significance or collinearity.")
    else:
        faulty = say("The {all} factors of {model} show {faults}.")
        sound = say("The {all} factors of {model} show no fault in sign, significance or collinearity.")
    unconfirmed = [test.item or "" for test in measures["holdout_p_value"] if not is_confirmed(fit.study, test)]
    is_clean = not (unsettled or any(pair.flagged for pair in pairs))
    opening = faulty if faults else sound if is_clean else None
    doubt = say("In {model}, the sign or significance of {names} is not established.", names=first_few(unsettled))
    return sentences(
        opening and opening.given(all=count(len(fit.factors)), model=fit.model, faults=faults),
        doubt.given(model=fit.model) if unsettled else None,
        describe_agreement(measures["coefficient_gap"], measures["unexplained_coefficient_gap"]),
        pairs[0].finding.observation if pairs and pairs[0].finding else None,
        say("The holdouts do not confirm {names}.", names=first_few(unconfirmed)) if unconfirmed else None,
    )


def _table(fit: Refit, measures: _ByMetric) -> Table:
    """The regression's table, with a row for each factor."""
    coefficients: list[Figure] = [*measures["coefficient"]]
    if fit.supplied is None:
        heading, beside = say("Standard error"), [*map(number, fit.reference.error)]
        source = say("The coefficients are a refit, not the model's own.")
    else:
        coefficients = [coefficient.bare() for coefficient in coefficients]
        heading, beside = say("Refit"), [*measures["refit_coefficient"]]
        source = say("The coefficients are the model's own. P-values come from a refit on its own terms.")
    rows: list[list[Cell]] = [
        [
            fit.factors[place],
            with_rating_of(coefficients[place], sign) if sign.flagged else coefficients[place],
            beside[place],
            describe_sign(fit, place, sign),
            measures["p_value"][place],
            measures["vif"][place],
        ]
        for place, sign in enumerate(measures["wrong_sign"])
    ]
    columns: list[Value] = [say("Factor"), say("Coefficient"), heading, say("Sign"), say("P-value"), say("VIF")]
    notes = [source]
    if fit.on_woe and fit.expected_sign[0] < 0:
        notes.append(say("On WoE the coefficients should be negative, and in-sample p-values are optimistic."))
    if fit.holdout:
        columns += [say("P-value, holdouts"), say("Confirmed")]
        for row, test in zip(rows, measures["holdout_p_value"], strict=True):
            row += [test, say("yes") if is_confirmed(fit.study, test) else say("no")]
        rule = say(
            "A factor is confirmed if a refit on the holdouts is significant at {level}%; a reversed sign counts as 1."
        )
        notes.append(rule.given(level=exact(100 * fit.study.evidence_rules.significance)))
    title = fit.study.reference.caption(say("Logit of default on the factors of {model}", model=fit.model))
    return Table(title=title, columns=columns, rows=rows, note=sentences(*notes))
