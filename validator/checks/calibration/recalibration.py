"""What isotonic and Platt recalibration would change, in error and in money."""

from collections.abc import Iterator

from validator.checks.calibration.allowances import for_capital
from validator.checks.grading import ENOUGH_TO_RECALIBRATE
from validator.checks.presenting import caveat_if_immature, clears_zero, measure_for, measure_gain, sentences, value_of
from validator.checks.unknowns import unknown_caveat
from validator.decisions.approvals import approve_if_profitable, under_deployed_rule
from validator.decisions.declines import within_reach
from validator.decisions.few import (
    kept_apart,
)
from validator.decisions.inference import whole_profits
from validator.decisions.lending import lending_by
from validator.declaration import MODELS, OUTCOMES, check
from validator.performance.recalibration import FOLDS, recalibrated_pds
from validator.results import Block, Measure, Message, Table, Unit, Value, caveat, count, lead, say
from validator.stats.arrays import Floats
from validator.stats.calibration import Reliability
from validator.stats.ranking import Ranking, gini
from validator.study import Study

_METHOD_TITLES = {"as_given": say("As given"), "isotonic": say("Isotonic"), "platt": say("Platt")}
_Variant = tuple[str, str]
"""One set of PDs to compare: a model's name, and "as_given", "isotonic" or "platt"."""


@check(
    "calibration.recalibration", say("What recalibration would change"), needs=[MODELS, OUTCOMES, ENOUGH_TO_RECALIBRATE]
)
def recalibration(study: Study) -> Iterator[Block]:
    """Show each model's ECE, Gini and profit before and after cross-fitted recalibration."""
    pds: dict[_Variant, Floats] = {}
    for model in study.models:
        if model in study.models_with_pd:
            pds[model, "as_given"] = study.pd(model)[study.reviewed.rows]
        pds[model, "isotonic"] = recalibrated_pds(study, model, "isotonic")
        pds[model, "platt"] = recalibrated_pds(study, model, "platt")
    measured = study.workers.map(lambda key: _ece_and_gini(study, *key, pds[key]), list(pds), "Recalibrating")
    quality = dict(zip(pds, measured, strict=True))
    rule, money = _profits(study, pds)

    yield lead(_result_in_words(study, quality, money))
    yield from caveat_if_immature(study, say("No recalibration is advised: it would fit the PDs to unripe outcomes."))
    if for_capital(study):
        yield caveat(say("PDs for capital are long-run averages, and should not be recalibrated to one period."))
    if money:
        yield from unknown_caveat(study)
    columns: list[Value] = [say("Model"), say("PD"), say("ECE"), say("Gini")]
    yield Table(
        title=study.reviewed.caption(say("Before and after cross-fitted recalibration")),
        columns=columns + ([say("Profit"), say("Change in profit")] if money else []),
        rows=[[key[0], _METHOD_TITLES[key[1]], *quality[key], *money.get(key, [])] for key in pds],
        groups=1,
        note=sentences(
            say(
                "Each row is scored by a calibrator fitted on the other {others} of {folds} folds.",
                others=count(FOLDS - 1),
                folds=count(FOLDS),
            ),
            rule,
        ),
    )


def _ece_and_gini(study: Study, model: str, method: str, pd: Floats) -> list[Measure]:
    loans = study.reviewed
    known, pd = loans.known, pd[loans.known_positions]
    order = Ranking.of(pd)
    measure = measure_for(study, model, item=method)
    return [
        measure("recalibration_ece", Reliability.of(pd, order, known.outcome, known.design).ece, Unit.FINE),
        measure("recalibration_gini", gini(*order.classes(known.outcome, known.weight)), Unit.INDEX),
    ]


def _profits(study: Study, pds: dict[_Variant, Floats]) -> tuple[Message | None, dict[_Variant, list[Measure | None]]]:
    """Each set of PDs' profit and gain from recalibration, after a note that names the approval rule used."""
    if not study.spec.economics:
        return None, {}
    if all((rule := study.spec.rule_of(model)) and rule.decides_on_pd for model in study.models):
        note = say("Profit is under the deployed rule.")
        decisions = {key: under_deployed_rule(study, key[0], pd) for key, pd in pds.items()}
    elif study.spec.is_priced:
        note = say("Profit is that of deciding loan by loan; a rule that uses only the order of scores gains nothing.")
        decisions = {key: approve_if_profitable(study, key[0], pd) for key, pd in pds.items()}
    else:
        return None, {}
    decisions = kept_apart(study, {key: made * within_reach(study, key[0]) for key, made in decisions.items()})
    profits = whole_profits(study, {key: lending_by(study, key[0], made) for key, made in decisions.items()})

    def cells(model: str, method: str) -> list[Measure | None]:
        after, before, gain = profits[model, method], profits.get((model, "as_given")), None
        if before and before is not after:
            gain = measure_gain(study, model, "recalibration_gain", after.gain_over(before), method)
        return [measure_for(study, model)("recalibration_profit", after.estimate, Unit.MONEY, item=method), gain]

    return note, {key: cells(*key) for key in pds}


def _result_in_words(
    study: Study, quality: dict[_Variant, list[Measure]], money: dict[_Variant, list[Measure | None]]
) -> Message:
    """Sentences on what recalibration would do to one model's ECE, and on where it would gain most money."""
    model = next(iter(study.models_with_pd), study.models[0])
    errors = {method: figures[0] for (name, method), figures in quality.items() if name == model}
    if "as_given" not in errors:
        wording = say(
            "{model} gives no PD. Calibrated on these outcomes, its ECE would "
            "be {isotonic} (isotonic) or {platt} (Platt)."
        )
        return wording.given(model=model, **errors)
    first = say(
        "Recalibration would take the ECE of {model} from {as_given} to {isotonic} (isotonic) or {platt} (Platt)."
    )
    gains = [gain for _, gain in money.values() if gain]
    best = max((gain for gain in gains if clears_zero(gain) and value_of(gain) > 0), key=value_of, default=None)
    if best:
        second = say(
            "In money it matters most to {model}, whose profit would change by {gain:full}.",
            model=best.model or "",
            gain=best,
        )
    else:
        second = say("No gain in money is established for any model.")
    return sentences(first.given(model=model, **errors), second if gains else None)
