from collections.abc import Iterator

from validator.checks.presenting import clears_zero, sentences, value_of
from validator.decisions.approvals import approve_if_profitable, under_deployed_rule
from validator.decisions.book import loan_book, resampled_totals
from validator.declaration import OUTCOMES, NotRunError, check
from validator.performance.periods import immaturity
from validator.performance.recalibration import FOLDS, can_recalibrate, recalibrated
from validator.results import Block, Cell, Measure, Message, Table, Unit, Value, caveat, count, lead, say
from validator.stats.arrays import Floats, difference_beyond_rounding
from validator.stats.calibration import Reliability
from validator.stats.estimate import percentile_estimate
from validator.stats.ranking import Ranking, gini
from validator.study import Study

_TITLES = {"as_given": say("As given"), "isotonic": say("Isotonic"), "platt": say("Platt")}
_Key = tuple[str, str]


@check("calibration.recalibration", say("What recalibration would change"), needs=[OUTCOMES])
def recalibration(study: Study) -> Iterator[Block]:
    if not can_recalibrate(study):
        raise NotRunError(say("There are too few defaults or good loans to cross-fit a calibrator."), "data.target")
    pds: dict[_Key, Floats] = {}
    for model in study.models:
        if model in study.models_with_pd:
            pds[model, "as_given"] = study.pd(model)[study.reviewed.rows]
        pds[model, "isotonic"] = recalibrated(study, model, "isotonic")
        pds[model, "platt"] = recalibrated(study, model, "platt")
    quality = dict(
        zip(pds, study.workers.map(lambda key: _quality(study, key, pds[key]), list(pds), "Recalibrating"), strict=True)
    )
    rule, money = _money(study, pds)

    yield lead(_verdict(study, quality, money))
    if doubt := immaturity(study):
        yield caveat(
            sentences(
                doubt,
                say("No recalibration is advised: it would lower the PDs to match defaults that have yet to come."),
            )
        )
    columns: list[Value] = [say("Model"), say("PD"), say("ECE"), say("Gini")]
    rows: list[list[Cell]] = [[key[0], _TITLES[key[1]], *quality[key], *money.get(key, [])] for key in pds]
    yield Table(
        title=study.reviewed.caption(say("Before and after cross-fitted recalibration")),
        columns=columns + ([say("Profit"), say("Change in profit")] if money else []),
        rows=rows,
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


def _quality(study: Study, key: _Key, pd: Floats) -> list[Measure]:
    loans = study.reviewed
    known, pd = loans.known, pd[loans.has_outcome]
    order = Ranking.of(pd)
    figures = [
        ("recalibration_ece", Reliability.of(pd, order, known.outcome, known.design).ece, Unit.FINE),
        ("recalibration_gini", gini(*order.classes(known.outcome, known.weight)), Unit.INDEX),
    ]
    return [study.measure(*figure, model=key[0], sample=study.headline, item=key[1]) for figure in figures]


def _money(study: Study, pds: dict[_Key, Floats]) -> tuple[Message | None, dict[_Key, list[Measure | None]]]:
    """Profit under a rule that the level of PD matters to, and which rule that is."""
    if not study.spec.economics:
        return None, {}
    if all((rule := study.spec.rule_of(model)) and rule.decides_on_pd for model in study.models):
        named = say("Profit is under the deployed rule.")
        decisions = [under_deployed_rule(study, model, pd) for (model, _), pd in pds.items()]
    elif study.portfolio.pricing:
        named = say("Profit is that of deciding loan by loan; a rule that uses only the order of scores gains nothing.")
        decisions = [approve_if_profitable(study, pd) for pd in pds.values()]
    else:
        return None, {}
    draws = dict(zip(pds, resampled_totals(study, (loan_book(study).profit * one for one in decisions)), strict=True))

    def cells(model: str, method: str) -> Iterator[Measure | None]:
        after, before = draws[model, method], draws.get((model, "as_given"))
        yield study.measure(
            "recalibration_profit", after[0], Unit.MONEY, model=model, sample=study.headline, item=method
        )
        if before is None or method == "as_given":
            yield None
        else:
            change = percentile_estimate(difference_beyond_rounding(after, before))
            yield study.measure(
                "recalibration_gain", change, Unit.MONEY, model=model, sample=study.headline, item=method, signed=True
            )

    return named, {key: list(cells(*key)) for key in pds}


def _verdict(study: Study, quality: dict[_Key, list[Measure]], money: dict[_Key, list[Measure | None]]) -> Message:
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
