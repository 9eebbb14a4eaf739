"""What prices and limits do to a challenger's gain: its own, and recorded ones that follow the champion's score."""

import numpy as np

from validator.checks.presenting import measure_for
from validator.decisions.approvals import deployed_approvals, swapped
from validator.decisions.arms import is_tested_live
from validator.decisions.earnings import deployed_profit, resampled_totals
from validator.decisions.inference import filled_profit, whole_total, with_declined
from validator.decisions.lending import change_of_model, lending_by
from validator.decisions.prices import economics_of, has_own_prices, prices_of
from validator.results import Measure, Message, Unit, money, say
from validator.stats.arrays import Floats
from validator.stats.ranking import Ranking
from validator.study import Study, shared

_FOLLOWS_SCORE = 0.5
"""The correlation from which the recorded prices count as set by the champion's score."""
_CLEARLY_MORE = 0.01
"""By how much they must follow it more closely than the challenger's."""
_POINT = 0.01


def is_at_recorded_prices(study: Study, challenger: str) -> bool:
    """Whether a back-test pays the challenger one recorded column of prices or profits, as it does the champion."""
    if not study.spec.economics or is_tested_live(study, challenger) or has_own_prices(study, challenger):
        return False
    economics = economics_of(study, challenger)
    if economics.interest_rate is None:
        return True
    return isinstance(economics.interest_rate, str) and bool(
        np.ptp(prices_of(study, challenger, study.reviewed).interest_rate)
    )


def _ranks(values: Floats) -> Floats:
    """Each value's rank as a share, the same for ties."""
    order = Ranking.of(values)
    sizes = order.totals(np.ones(len(values)))
    return np.asarray((np.cumsum(sizes) - sizes / 2)[order.level] / len(values))


@shared
def gain_if_repriced(study: Study, challenger: str) -> Measure | None:
    """The gain if the challenger's score set the prices as the champion's seems to.

    None if that does not seem to set them, or if the spec says what the challenger would charge.
    """
    own, champion, loans = study.spec.models[challenger].economics, study.spec.champion, study.reviewed
    if not (study.spec.is_priced and is_at_recorded_prices(study, challenger)) or (own and own.interest_rate):
        return None
    price, known = prices_of(study, champion, loans).interest_rate, loans.known_positions
    if not np.ptp(price[known]):
        return None
    old, new = (study.portfolio.scores[model].risk[loans.rows] for model in (champion, challenger))
    follows_old, follows_new = (_correlation(price[known], risk[known]) for risk in (old, new))
    if follows_old < max(_FOLLOWS_SCORE, follows_new + _CLEARLY_MORE):
        return None
    if {champion, challenger} <= {*study.models_with_pd}:
        old, new = (study.pd(model)[loans.rows] for model in (champion, challenger))
    else:
        old, new = _ranks(old), _ranks(new)
    order = Ranking.of(old[known])
    schedule = order.totals(price[known]) / order.totals(np.ones(len(order.level)))
    for_each_point = filled_profit(study, champion, (_POINT, 0)) - filled_profit(study, champion)
    rise = (np.interp(new, order.values, schedule) - price) / _POINT
    (repricing,) = resampled_totals(study, [deployed_approvals(study, challenger) * rise * for_each_point])
    measured = deployed_profit(study)[challenger] - deployed_profit(study)[champion] + repricing
    gain = with_declined(study, change_of_model(study, challenger), measured).with_interval()
    return measure_for(study, challenger)("repriced_profit_difference", gain, Unit.MONEY, signed=True)


def needs_recorded_prices(study: Study, challenger: str) -> bool:
    """Whether no gain would be clear if prices followed the challenger's score, as they do the champion's."""
    repriced = gain_if_repriced(study, challenger)
    return bool(repriced and not (repriced.low or 0) > 0)


def _correlation(price: Floats, risk: Floats) -> float:
    """The correlation of prices with the rising schedule on risk that fits them best, be it smooth or in tiers."""
    from scipy.optimize import isotonic_regression

    order = Ranking.of(risk)
    sizes = order.totals(np.ones(len(risk)))
    schedule = isotonic_regression(order.totals(price) / sizes, weights=sizes).x
    return float(schedule[order.level].std() / price.std())


@shared
def gain_from_terms(study: Study, challenger: str) -> float:
    """The part of the challenger's gain that its own prices, limits and cost of reviews bring, beside its decisions."""
    decisions_alone = lending_by(study, study.spec.champion, swapped(study, challenger))
    return whole_total(study, change_of_model(study, challenger) - decisions_alone)


def prices_in_words(study: Study, challenger: str) -> Message | None:
    """A sentence on the prices at which the challenger is compared, unless they are the same for every loan."""
    if is_tested_live(study, challenger):
        return None
    if has_own_prices(study, challenger):
        return say(
            "Each model lends at its own prices and limits, which account for {part} of the difference. "
            "Take-up and default rates are held fixed, though they would respond.",
            part=money(gain_from_terms(study, challenger), signed=True),
        )
    if repriced := gain_if_repriced(study, challenger):
        wording = say(
            "Loans are valued at the recorded prices, which follow the champion's score. If they followed that of "
            "{model}, the difference would be about {gain}."
        )
        return wording.given(model=challenger, gain=repriced.bare())
    return (
        say("Both models' loans are valued at the recorded prices.")
        if is_at_recorded_prices(study, challenger)
        else None
    )
