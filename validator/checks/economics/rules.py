"""The profit curve, and the deployed rule against other approval rules."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from validator.checks.economics.returns import RETURN_COLUMNS, return_cells
from validator.checks.presenting import (
    APPROVAL_AXIS,
    clears_zero,
    interval_series,
    measure_for,
    money_with_interval,
    profit_caveat,
    sentences,
)
from validator.decisions.approvals import approval_rate
from validator.decisions.rules import APPROVAL_RATES, RULE_PHRASES, RULE_TITLES, RuleResult, profit_curves, rule_results
from validator.declaration import ECONOMICS, MODELS, OUTCOMES, check
from validator.performance.periods import immaturity_doubt
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Message,
    Series,
    Table,
    Unit,
    conclusion,
    lead,
    money,
    percent,
    say,
)
from validator.stats.arrays import divide
from validator.stats.draws import Draws
from validator.study import Concern, Study, Trial

_MONEY_LEFT = Concern(
    limit="rule_shortfall",
    title=say("The deployed rule leaves money on the table"),
    observation=say("With {model}, the deployed rule earns {value:full} less than {best}."),
    action=say("Review the rule against the alternatives shown, or record the risk appetite that justifies it."),
)
"""The concern that the deployed rule earns materially less than the best other rule."""
_MONEY_LEFT_FOR_NOW = replace(
    _MONEY_LEFT,
    title=say("The deployed rule looks too tight on outcomes that are probably immature"),
    action=say("Do not loosen the rule on this evidence. Compare the rules again when the outcomes have matured."),
)
"""The concern that the deployed rule looks too tight, on outcomes that are probably immature."""
_CUTOFFS_TRIED = 10
"""How many tries the best cut-off counts as, for Bonferroni's correction.

It is picked from a continuum on these same loans.
"""
_PROFIT_METRICS = {"ks_cutoff": "profit_ks_cutoff", "best_cutoff": "profit_best_cutoff", "per_loan": "profit_per_loan"}
"""The metric under which the profit of each alternative approval rule is stored."""
_PROFIT_AXIS = Axis(label=say("Profit"), unit=Unit.MONEY)
_MARKER_LABELS = {"deployed": say("Deployed"), "ks_cutoff": say("Maximum KS"), "best_cutoff": say("Best cut-off")}
"""The label of each cut-off that is marked on a profit curve."""


@check(
    "economics.rules",
    say("The profit curve and other rules"),
    needs=[MODELS, ECONOMICS, OUTCOMES],
    limits=["rule_shortfall"],
)
def rules(study: Study) -> Iterator[Block]:
    """Test whether the deployed rule earns materially less than the best of the other rules."""
    results = rule_results(study)
    rows: list[list[Cell]] = []
    faults, deployed_rows = [], []
    for model, by_rule in results.items():
        measure = measure_for(study, model)
        best = max(by_rule, key=lambda rule: by_rule[rule].profit.estimate)
        most = by_rule[best].profit
        for rule, result in by_rule.items():
            if rule in _PROFIT_METRICS:
                measure(_PROFIT_METRICS[rule], result.profit.with_interval(), Unit.MONEY)
            share = most.gain_over(result.profit).map(partial(divide, bottom=abs(most.estimate))).with_interval()
            shortfall: Cell = say("the best")
            if rule == "deployed":
                trial = _trial(study, by_rule, best)
                shortfall = measure("rule_shortfall", share, Unit.PERCENT, item=rule, trial=trial)
                faults += [shortfall.finding.observation] if shortfall.finding else []
                deployed_rows.append(len(rows))
            elif rule != best:
                shortfall = measure("rule_shortfall", share, Unit.PERCENT, item=rule)
            returns = return_cells(study, result.approved, money(result.profit.estimate))
            rows.append([model, RULE_TITLES[rule], percent(approval_rate(study, result.approved)), *returns, shortfall])

    verdict = _result_in_words(study, study.spec.champion, results[study.spec.champion])
    yield lead(sentences(*faults[:2], verdict))
    if not immaturity_doubt(study):
        yield conclusion(verdict)
    yield from profit_caveat(study)
    yield from (_top_of_curve(study, model, by_rule) for model, by_rule in results.items())
    yield _whole_curves(study)
    yield Table(
        title=study.reviewed.caption(say("The rules side by side")),
        columns=[say("Model"), say("Rule"), say("Approval rate"), *RETURN_COLUMNS, say("Loss against the best")],
        rows=rows,
        groups=1,
        emphasis=deployed_rows,
        note=say(
            "Both cut-offs are chosen on these same loans, so they would earn less on new ones. "
            "The per-loan rule uses cross-fitted isotonic PDs and has no such advantage."
        ),
    )


def _trial(study: Study, by_rule: dict[str, RuleResult], best: str) -> Trial:
    """The request to rate the deployed rule's shortfall against the best rule."""
    doubt = immaturity_doubt(study)
    too_tight = approval_rate(study, by_rule[best].approved) > approval_rate(study, by_rule["deployed"].approved)
    concern = _MONEY_LEFT_FOR_NOW if doubt and too_tight else _MONEY_LEFT
    return Trial(concern, study.reviewed.defaults, _CUTOFFS_TRIED, doubt=doubt, details={"best": RULE_PHRASES[best]})


def _result_in_words(study: Study, model: str, by_rule: dict[str, RuleResult]) -> Message:
    """Sentences on what the best cut-off earns, against the cut-off at maximum KS and deciding loan by loan."""
    best = by_rule["best_cutoff"]
    if best.profit.estimate <= 0:
        return say("With {model}, no cut-off earns anything on these economics.", model=model)
    ks = by_rule["ks_cutoff"].profit.gain_over(best.profit).estimate
    first = (
        say(
            "With {model}, the best single cut-off in hindsight approves {rate} and earns {profit}; "
            "the cut-off at maximum KS earns {ks} less."
        )
        if ks
        else say(
            "With {model}, the best single cut-off in hindsight approves {rate} and earns {profit}; "
            "the cut-off at maximum KS earns the same."
        )
    ).given(
        model=model,
        rate=percent(approval_rate(study, best.approved)),
        profit=money(best.profit.estimate),
        ks=percent(-ks / best.profit.estimate),
    )
    if "per_loan" not in by_rule:
        return first
    gain = money_with_interval(study, by_rule["per_loan"].profit.gain_over(best.profit))
    if not gain.value:
        wording = say("Deciding loan by loan on calibrated PD earns the same as that best cut-off.")
    elif gain.value < 0:
        wording = say("Deciding loan by loan on calibrated PD earns {share} less than that best cut-off.")
    elif clears_zero(gain):
        wording = say("Deciding loan by loan on calibrated PD beats every cut-off, by {share} or {gain:full}.")
    else:
        wording = say(
            "Deciding loan by loan on calibrated PD earns {share} or {gain:full} more than that best cut-off, "
            "which is within noise."
        )
    return sentences(first, wording.given(share=percent(abs(gain.value or 0) / best.profit.estimate), gain=gain))


def _top_of_curve(study: Study, model: str, by_rule: dict[str, RuleResult]) -> Chart:
    """The model's profit curve around its cut-offs, with each of them marked."""
    curve = profit_curves(study)[model]
    marked = {name: approval_rate(study, by_rule[name].approved) for name in _MARKER_LABELS if name in by_rule}
    # The top of the curve is what matters, and it is flat on a scale that starts at no lending.
    first = max(0, 10 * int(10 * min(marked.values())) - 20)
    rates = APPROVAL_RATES[first:]
    series = [
        interval_series(
            study, "line", rates, map(Draws.with_interval, curve.realised[first:]), label=say("Realised"), model=model
        )
    ]
    if curve.expected is not None:
        series.append(Series(style="dashed", x=rates, y=curve.expected[first:], label=say("Expected"), model=model))
    series += [
        Series(style="marker", x=[rate], y=[by_rule[name].profit.estimate], label=_MARKER_LABELS[name])
        for name, rate in marked.items()
    ]
    return Chart(
        title=say("Profit of {model} at each approval rate", model=model),
        x=APPROVAL_AXIS.model_copy(update={"span": (float(rates[0]), 1.0)}),
        y=_PROFIT_AXIS,
        series=series,
        width="half" if len(study.models) > 1 else "full",
        decisive=True,
    )


def _whole_curves(study: Study) -> Chart:
    """Every model's whole profit curve, for `results.json`."""
    series = [
        interval_series(study, "line", APPROVAL_RATES, map(Draws.with_interval, curve.realised), model=model)
        for model, curve in profit_curves(study).items()
    ]
    return Chart(
        title=say("Realised profit at every approval rate"),
        x=APPROVAL_AXIS,
        y=_PROFIT_AXIS,
        series=series,
        placement="data",
    )
