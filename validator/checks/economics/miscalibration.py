"""What it costs in profit when the PDs are too high or too low."""

from collections.abc import Iterator

from validator.checks.grading import ENOUGH_TO_RECALIBRATE
from validator.checks.presenting import ZERO_LINE, interval_series, measure_gain, profit_caveat, sentences
from validator.checks.unknowns import stop_in_words, unknown_caveat
from validator.decisions.approvals import approval_rate, approve_if_profitable
from validator.decisions.declines import within_reach
from validator.decisions.few import (
    kept_apart,
)
from validator.decisions.inference import whole_profits
from validator.decisions.lending import lending_by
from validator.declaration import MODELS, OUTCOMES, PRICING, check
from validator.performance.recalibration import recalibrated_pds
from validator.results import Axis, Block, Cell, Chart, Item, Series, Table, Unit, exact, lead, money, percent, say
from validator.stats.arrays import ratio
from validator.stats.recalibration import scale_odds
from validator.study import Study

_ODDS_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
"""The factors by which calibrated odds of default are multiplied, to see what wrong PDs cost."""


@check(
    "economics.miscalibration",
    say("What miscalibration costs"),
    needs=[MODELS, PRICING, OUTCOMES, ENOUGH_TO_RECALIBRATE],
)
def miscalibration(study: Study) -> Iterator[Block]:
    """Show how the profit of deciding loan by loan changes when calibrated odds of default are scaled."""
    decisions = {
        (model, factor): approve_if_profitable(
            study, model, scale_odds(recalibrated_pds(study, model, "isotonic"), factor)
        )
        * within_reach(study, model)
        for model in study.models
        for factor in _ODDS_FACTORS
    }
    decisions = kept_apart(study, decisions)
    profits = whole_profits(study, {key: lending_by(study, key[0], made) for key, made in decisions.items()})
    change = {(model, factor): profits[model, factor].gain_over(profits[model, 1.0]) for model, factor in profits}
    measures = {
        (model, factor): measure_gain(
            study, model, "miscalibration_gain", gain, Item.scenario(f"odds x {factor:g}", odds_factor=factor)
        )
        for (model, factor), gain in change.items()
        if factor != 1
    }

    champion = study.spec.champion
    verdict = say(
        "Doubling the odds of default that {model} gives leaves its Gini unchanged, but changes its profit from "
        "deciding loan by loan by {high:full}. Halving them changes it by {low:full}.",
        model=champion,
        high=measures[champion, 2.0],
        low=measures[champion, 0.5],
    )
    yield lead(sentences(verdict, stop_in_words(study)))
    yield from profit_caveat(study)
    yield from unknown_caveat(study)
    labels = [say("× {factor}", factor=exact(factor)) for factor in _ODDS_FACTORS]
    rows: list[list[Cell]] = []
    for label, factor in zip(labels, _ODDS_FACTORS, strict=True):
        key = champion, factor
        share = ratio(change[key].estimate, abs(profits[champion, 1.0].estimate))
        gains = [measures[key], study.figure(share, Unit.PERCENT, signed=True)] if factor != 1 else [None, None]
        rows.append([label, percent(approval_rate(study, decisions[key])), money(profits[key].estimate), *gains])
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
        emphasis=[_ODDS_FACTORS.index(1.0)],
    )

    def bars(model: str) -> Series:
        changes = (change[model, factor].with_interval() for factor in _ODDS_FACTORS)
        return interval_series(study, "bars", range(len(_ODDS_FACTORS)), changes, model=model)

    yield Chart(
        title=say("Change in profit as the odds of default are scaled"),
        x=Axis(label=say("Odds of calibrated PD"), categories=list(labels)),
        y=Axis(label=say("Change in profit"), unit=Unit.MONEY),
        series=[ZERO_LINE, *map(bars, study.models)],
    )
