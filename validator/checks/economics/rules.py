from collections.abc import Iterator

from validator.checks.presenting import (
    APPROVAL_AXIS,
    clears_zero,
    interval_series,
    money_with_interval,
    profit_caveat,
    sentences,
)
from validator.decisions.approvals import approval_rate, approved_loans
from validator.decisions.rules import APPROVAL_RATES, RULE_PHRASES, RULE_TITLES, RuleResult, profit_curves, rule_results
from validator.declaration import ECONOMICS, OUTCOMES, check
from validator.performance.periods import immaturity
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
    conclusion,
    lead,
    money,
    percent,
    say,
)
from validator.stats.arrays import Floats, difference_beyond_rounding, divide, ratio
from validator.stats.estimate import percentile_estimate
from validator.study import Concern, Study, Trial

_SHORTFALL = say("With {model}, the deployed rule earns {value:full} less than {best}.")
_MONEY_LEFT = Concern(
    limit="rule_shortfall",
    title=say("The deployed rule leaves money on the table"),
    observation=_SHORTFALL,
    action=say("Review the rule against the alternatives shown, or record the risk appetite that justifies it."),
)
_MONEY_LEFT_FOR_NOW = Concern(
    limit="rule_shortfall",
    title=say("The deployed rule looks too tight on outcomes that are probably immature"),
    observation=_SHORTFALL,
    action=say("Do not loosen the rule on this evidence. Compare the rules again when the outcomes have matured."),
)
# The best cut-off is picked from a continuum on these same loans; it is treated as the best of this many tries.
_TRIES = 10
_OWN_METRICS = {"ks_cutoff": "profit_ks_cutoff", "best_cutoff": "profit_best_cutoff", "per_loan": "profit_per_loan"}
_MARKS = {"deployed": say("Deployed"), "ks_cutoff": say("Maximum KS"), "best_cutoff": say("Best cut-off")}


@check(
    "economics.rules", say("The profit curve and other rules"), needs=[ECONOMICS, OUTCOMES], limits=["rule_shortfall"]
)
def rules(study: Study) -> Iterator[Block]:
    found = rule_results(study)
    rows = [_row(study, model, name, by_rule) for model, by_rule in found.items() for name in by_rule]
    verdict = _verdict(study, study.spec.champion, found[study.spec.champion])
    deployed = (
        _shortfall(study, model, "deployed", by_rule) for model, by_rule in found.items() if "deployed" in by_rule
    )
    yield lead(sentences(*[one.finding.observation for one in deployed if one.finding][:2], verdict))
    if not immaturity(study):
        yield conclusion(verdict)
    yield from profit_caveat(study)
    yield from (_curve(study, model, by_rule) for model, by_rule in found.items())
    yield _whole_curves(study)
    yield Table(
        title=study.reviewed.caption(say("The rules side by side")),
        columns=[
            say("Model"),
            say("Rule"),
            say("Approval rate"),
            say("Bad rate"),
            say("Volume"),
            say("Profit"),
            say("Return on volume"),
            say("Loss against the best"),
        ],
        rows=rows,
        groups=1,
        emphasis=[at for at, row in enumerate(rows) if row[1] == RULE_TITLES["deployed"]],
        note=say(
            "Both cut-offs are chosen on these same loans, so they would earn less on new ones. "
            "The per-loan rule uses cross-fitted isotonic PDs and has no such advantage."
        ),
    )
    for model, by_rule in found.items():
        yield from (
            study.measure(
                metric, percentile_estimate(by_rule[name].profit), Unit.MONEY, model=model, sample=study.headline
            )
            for name, metric in _OWN_METRICS.items()
            if name in by_rule
        )


def _best(by_rule: dict[str, RuleResult]) -> str:
    return max(by_rule, key=lambda name: by_rule[name].profit[0])


def _shortfall(study: Study, model: str, name: str, by_rule: dict[str, RuleResult]) -> Measure:
    best, doubt, trial = _best(by_rule), immaturity(study), None
    if name == "deployed":
        too_tight = doubt and approval_rate(study, by_rule[best].approved) > approval_rate(
            study, by_rule[name].approved
        )
        concern, defaults = _MONEY_LEFT_FOR_NOW if too_tight else _MONEY_LEFT, study.reviewed.defaults
        trial = Trial(concern, defaults, _TRIES, doubt=doubt, details={"best": RULE_PHRASES[best]})
    share = percentile_estimate(
        divide(difference_beyond_rounding(by_rule[best].profit, by_rule[name].profit), abs(by_rule[best].profit[0]))
    )
    return study.measure(
        "rule_shortfall", share, Unit.PERCENT, model=model, sample=study.headline, item=name, trial=trial
    )


def _row(study: Study, model: str, name: str, by_rule: dict[str, RuleResult]) -> list[Cell]:
    taken, earned = approved_loans(study, by_rule[name].approved), by_rule[name].profit[0]
    return [
        model,
        RULE_TITLES[name],
        percent(taken.approval_rate),
        percent(taken.bad_rate),
        money(taken.volume),
        money(earned),
        percent(ratio(earned, taken.volume)),
        say("the best") if name == _best(by_rule) and name != "deployed" else _shortfall(study, model, name, by_rule),
    ]


def _verdict(study: Study, model: str, by_rule: dict[str, RuleResult]) -> Message:
    best = by_rule["best_cutoff"]
    if best.profit[0] <= 0:
        return say("With {model}, no cut-off earns anything on these economics.", model=model)

    def against_best(name: str) -> Floats:
        return difference_beyond_rounding(by_rule[name].profit, best.profit)

    ks = against_best("ks_cutoff")[0]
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
        profit=money(best.profit[0]),
        ks=percent(-ks / best.profit[0]),
    )
    if "per_loan" not in by_rule:
        return first
    gain = money_with_interval(study, against_best("per_loan"))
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
    return sentences(first, wording.given(share=percent(abs(gain.value or 0) / best.profit[0]), gain=gain))


def _curve(study: Study, model: str, by_rule: dict[str, RuleResult]) -> Chart:
    curve = profit_curves(study)[model]
    marked = {name: approval_rate(study, by_rule[name].approved) for name in _MARKS if name in by_rule}
    # The top of the curve is what matters, and it is flat on a scale that starts at no lending.
    first = max(0, 10 * int(10 * min(marked.values())) - 20)
    rates = APPROVAL_RATES[first:]
    series = [
        interval_series(
            study, "line", rates, map(percentile_estimate, curve.realised[first:]), label=say("Realised"), model=model
        )
    ]
    if curve.expected is not None:
        series.append(Series(style="dashed", x=rates, y=curve.expected[first:], label=say("Expected"), model=model))
    series += [
        Series(style="marker", x=[rate], y=[by_rule[name].profit[0]], label=_MARKS[name])
        for name, rate in marked.items()
    ]
    return Chart(
        title=say("Profit of {model} at each approval rate", model=model),
        x=APPROVAL_AXIS.model_copy(update={"span": (float(rates[0]), 1.0)}),
        y=Axis(label=say("Profit"), unit=Unit.MONEY),
        series=series,
        width="half" if len(study.models) > 1 else "full",
        decisive=True,
    )


def _whole_curves(study: Study) -> Chart:
    series = [
        interval_series(study, "line", APPROVAL_RATES, map(percentile_estimate, curve.realised), model=model)
        for model, curve in profit_curves(study).items()
    ]
    profit = Axis(label=say("Profit"), unit=Unit.MONEY)
    return Chart(
        title=say("Realised profit at every approval rate"), x=APPROVAL_AXIS, y=profit, series=series, placement="data"
    )
