"""An estimated gain in its parts: what was measured, what is inferred, and how much stress the inference bears."""

import math
from collections.abc import Sequence

from validator.checks.comparison.differences import profit_gap_draws
from validator.checks.comparison.gaps import deciding_gap, gap_estimate
from validator.checks.presenting import measure_for, sentences
from validator.decisions.evidence import estimated_profit
from validator.decisions.inference import RejectInference, reject_inference
from validator.decisions.lending import change_of_model
from validator.results import Cell, Item, Message, Table, Unit, exact, money, number, say
from validator.study import Study

_ODDS_STRESSES = (1.5, 2.0)
"""The factors by which the declined applicants' inferred odds of default are stressed."""
_WIDEST_STRESS = 100.0
"""The greatest factor on those odds, either way, at which the gain is sought to vanish."""


def assumption_in_words(study: Study, name: str) -> Message | None:
    """What the challenger's gain assumes, if it is an estimate, and how wrong that must be for the gain to vanish."""
    estimate, inference = gap_estimate(study, name), reject_inference(study)
    if not (estimate and inference):
        return None
    parts = say(
        "Of the difference, {measured} is measured on loans with an outcome, and {inferred} is inferred.",
        measured=money(measured := profit_gap_draws(study, name).estimate, signed=True),
        inferred=money(estimate.value - measured, signed=True),
    )
    assumed = say("The estimate takes declined applicants to default like approved ones with the same scores.")
    odds = _break_even_odds(study, name, inference)
    vanishes = say("The gain vanishes at {factor} times those odds.", factor=number(odds))
    return sentences(parts, assumed, vanishes if estimate.value > 0 and math.isfinite(odds) else None)


def estimate_table(study: Study, challengers: Sequence[str]) -> Table:
    """A table of each of these challengers' gain in its parts; the measured part alone where nothing is inferred."""
    inference = reject_inference(study)
    columns = [say("Challenger"), say("On loans with an outcome")]
    if inference:
        stresses = [say("Odds × {factor}", factor=exact(factor)) for factor in _ODDS_STRESSES]
        columns += [say("Inferred for the declined"), say("Estimated gain"), *stresses, say("Vanishes at odds ×")]
    rows: list[list[Cell]] = []
    for name in challengers:
        measured = profit_gap_draws(study, name).with_interval()
        part = measure_for(study, name)("measured_profit_difference", measured, Unit.MONEY, signed=True)
        rows.append([name, part, *(_inferred_cells(study, name, inference) if inference else [])])
    return Table(
        title=say("What is measured of the gain, and what is not"),
        columns=list(columns),
        rows=rows,
        note=say("The last three columns multiply the declined applicants' inferred odds of default.")
        if inference
        else say("The measured part leaves out the declined applicants, so it is not the gain."),
    )


def _inferred_cells(study: Study, name: str, inference: RejectInference) -> list[Cell]:
    """The challenger's inferred part, its estimated gain, that gain under stress, and the stress that undoes it."""
    change, measured = change_of_model(study, name), profit_gap_draws(study, name)
    measure = measure_for(study, name, unit=Unit.MONEY, signed=True)
    stressed = [
        measure(
            "stressed_profit_difference",
            estimated_profit(study, inference.with_odds(factor), change, measured),
            item=Item.scenario(f"odds x {factor:g}", odds_factor=factor),
        )
        for factor in _ODDS_STRESSES
    ]
    return [
        measure("inferred_profit_difference", inference.profit(change).with_interval()),
        deciding_gap(study, name),
        *stressed,
        measure("break_even_odds", _break_even_odds(study, name, inference), unit=Unit.NUMBER, signed=False),
    ]


def _break_even_odds(study: Study, name: str, inference: RejectInference) -> float:
    """The factor on the declined applicants' odds of default at which the gain is zero; NaN if there is none."""
    from scipy.optimize import brentq

    change, measured = change_of_model(study, name), profit_gap_draws(study, name).estimate

    def gain(factor: float) -> float:
        return measured + inference.with_odds(factor).expected(change)

    for end in (_WIDEST_STRESS, 1 / _WIDEST_STRESS):
        if gain(1) * gain(end) < 0:
            return float(brentq(gain, 1, end, rtol=1e-6))
    return math.nan
