"""The profit curve, and the deployed rule against other approval rules."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from validator.checks.economics.returns import RETURN_COLUMNS, return_cells, rule_title
from validator.checks.economics.shortfall import advice_doubt, rated_shortfall
from validator.checks.presenting import (
    APPROVAL_AXIS,
    clears_zero,
    interval_series,
    measure_for,
    money_with_interval,
    profit_caveat,
    sentences,
)
from validator.checks.unknowns import stop_in_words, unknown_caveat
from validator.decisions.absent import second_cut_doubt
from validator.decisions.approvals import approval_rate
from validator.decisions.inference import reject_inference
from validator.decisions.rules import APPROVAL_RATES, RuleResult, profit_curves, rule_results, shown_rates
from validator.declaration import ECONOMICS, MODELS, OUTCOMES, check
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Message,
    Series,
    Table,
    Text,
    Unit,
    conclusion,
    lead,
    money,
    percent,
    say,
)
from validator.stats.arrays import Ints, divide
from validator.study import Study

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
        best = max(by_rule, key=lambda rule: np.float32(by_rule[rule].profit.estimate))  # Alike rules tie.
        most = by_rule[best].profit
        for rule, result in by_rule.items():
            if rule in _PROFIT_METRICS:
                measure(_PROFIT_METRICS[rule], result.profit.with_interval(), Unit.MONEY)
            share = most.gain_over(result.profit).map(partial(divide, bottom=abs(most.estimate))).with_interval()
            shortfall: Cell = say("the best")
            if rule == "deployed":
                shortfall = rated_shortfall(study, model, best, share)
                faults += [shortfall.finding.observation] if shortfall.finding else []
                deployed_rows.append(len(rows))
            elif rule != best:
                shortfall = measure("rule_shortfall", share, Unit.PERCENT, item=rule)
            returns = return_cells(study, model, result.approved, money(result.profit.estimate), inferred=True)
            rows.append(
                [
                    model,
                    rule_title(study, model, rule),
                    percent(approval_rate(study, result.approved)),
                    *returns,
                    shortfall,
                ]
            )

    champion = study.spec.champion
    stop = stop_in_words(study) or second_cut_doubt(study, champion)
    yield lead(sentences(*faults[:2], _result_in_words(study, champion, results[champion]), stop))
    yield from _per_loan_conclusion(study, champion, results[champion])
    yield from profit_caveat(study)
    yield from unknown_caveat(study)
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


def _per_loan_conclusion(study: Study, model: str, by_rule: dict[str, RuleResult]) -> Iterator[Text]:
    """A sentence for the summary, if deciding loan by loan clearly beats both the deployed rule and every cut-off."""
    if not {"per_loan", "deployed"} <= by_rule.keys():
        return
    per_loan = by_rule["per_loan"].profit
    gains = [
        money_with_interval(study, per_loan.gain_over(by_rule[rule].profit)) for rule in ("deployed", "best_cutoff")
    ]
    if all((gain.low or 0) > 0 for gain in gains) and not advice_doubt(study, model, "per_loan"):
        wording = say(
            "With {model}, deciding loan by loan on calibrated PD beats every cut-off, and the deployed rule by {gain}."
        )
        yield conclusion(wording.given(model=model, gain=gains[0]))


def _top_of_curve(study: Study, model: str, by_rule: dict[str, RuleResult]) -> Chart:
    """The model's profit curve around its cut-offs, with each of them marked."""
    curve = profit_curves(study)[model]
    marked = {name: approval_rate(study, by_rule[name].approved) for name in _MARKER_LABELS if name in by_rule}
    # The top of the curve is what matters, and it is flat on a scale that starts at no lending.
    first = max(0, 10 * int(10 * min(marked.values())) - 20)
    points = shown_rates(study, model)
    points = points[points >= first]
    label = say("Estimated") if reject_inference(study) else say("Realised")
    series = [_realised_line(study, model, points, label)]
    if curve.expected is not None:
        expected = curve.expected[points]
        series.append(Series(style="dashed", x=APPROVAL_RATES[points], y=expected, label=say("Expected"), model=model))
    series += [
        Series(style="marker", x=[rate], y=[by_rule[name].profit.estimate], label=_MARKER_LABELS[name])
        for name, rate in marked.items()
    ]
    return Chart(
        title=say("Profit of {model} at each approval rate", model=model),
        x=APPROVAL_AXIS.model_copy(update={"span": (float(APPROVAL_RATES[first]), 1.0)}),
        y=_PROFIT_AXIS,
        series=series,
        width="half" if len(study.models) > 1 else "full",
        decisive=True,
    )


def _realised_line(study: Study, model: str, points: Ints, label: Message | None) -> Series:
    """These points of the model's profit curve, with their intervals."""
    profits = (profit_curves(study)[model].realised[point].with_interval() for point in points)
    return interval_series(study, "line", APPROVAL_RATES[points], profits, label=label, model=model)


def _whole_curves(study: Study) -> Chart:
    """Every model's whole profit curve, for `results.json`."""
    series = [_realised_line(study, model, shown_rates(study, model), None) for model in study.models]
    return Chart(
        title=say("Realised profit at every approval rate"),
        x=APPROVAL_AXIS,
        y=_PROFIT_AXIS,
        series=series,
        placement="data",
    )
