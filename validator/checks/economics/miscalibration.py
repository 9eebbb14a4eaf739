from collections.abc import Iterator

from validator.checks.presenting import ZERO_LINE, interval_series, profit_caveat
from validator.decisions.approvals import approval_rate, approve_if_profitable
from validator.decisions.book import loan_book, resampled_totals
from validator.declaration import OUTCOMES, PRICING, NotRunError, check
from validator.performance.recalibration import can_recalibrate, recalibrated
from validator.results import Axis, Block, Cell, Chart, Table, Unit, exact, lead, money, percent, say
from validator.stats.arrays import difference_beyond_rounding, ratio
from validator.stats.estimate import percentile_estimate
from validator.stats.recalibration import scale_odds
from validator.study import Study

_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)


@check("economics.miscalibration", say("What miscalibration costs"), needs=[PRICING, OUTCOMES])
def miscalibration(study: Study) -> Iterator[Block]:
    if not can_recalibrate(study):
        raise NotRunError(say("There are too few defaults or good loans to cross-fit a calibrator."), "data.target")
    keys = [(model, factor) for model in study.models for factor in _FACTORS]
    decisions = [
        approve_if_profitable(study, scale_odds(recalibrated(study, model, "isotonic"), factor))
        for model, factor in keys
    ]
    draws = dict(zip(keys, resampled_totals(study, (loan_book(study).profit * one for one in decisions)), strict=True))
    change = {
        (model, factor): percentile_estimate(difference_beyond_rounding(draws[model, factor], draws[model, 1.0]))
        for model, factor in keys
    }
    measures = {
        (model, factor): study.measure(
            "miscalibration_gain",
            change[model, factor],
            Unit.MONEY,
            model=model,
            sample=study.headline,
            item=f"odds x {factor:g}",
            signed=True,
        )
        for model, factor in keys
        if factor != 1
    }

    champion = study.spec.champion
    yield lead(
        say(
            "Doubling the odds of default that {model} gives leaves its Gini unchanged, but changes its profit from "
            "deciding loan by loan by {high:full}. Halving them changes it by {low:full}.",
            model=champion,
            high=measures[champion, 2.0],
            low=measures[champion, 0.5],
        )
    )
    yield from profit_caveat(study)
    yield from measures.values()
    labels = [say("× {factor}", factor=exact(factor)) for factor in _FACTORS]
    rows: list[list[Cell]] = [
        [
            label,
            percent(approval_rate(study, approved)),
            money(draws[key][0]),
            measures.get(key),
            study.figure(ratio(change[key].value, abs(draws[champion, 1.0][0])), Unit.PERCENT, signed=True)
            if key in measures
            else None,
        ]
        for label, key, approved in zip(labels, keys, decisions, strict=False)
    ]
    yield Table(
        title=study.reviewed.caption(say("The per-loan rule of {model} on distorted PDs", model=champion)),
        columns=[
            say("Odds of calibrated PD"),
            say("Approval rate"),
            say("Profit"),
            say("Change"),
            say("Relative change"),
        ],
        rows=rows,
        emphasis=[_FACTORS.index(1.0)],
    )
    yield Chart(
        title=say("Change in profit as the odds of default are scaled"),
        x=Axis(label=say("Odds of calibrated PD"), categories=list(labels)),
        y=Axis(label=say("Change in profit"), unit=Unit.MONEY),
        series=[
            ZERO_LINE,
            *(
                interval_series(
                    study, "bars", range(len(_FACTORS)), (change[model, one] for one in _FACTORS), model=model
                )
                for model in study.models
            ),
        ],
    )
