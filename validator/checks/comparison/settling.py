"""Whether a challenger is shown to be no better, and what would settle a gain that is inconclusive."""

import math
from dataclasses import dataclass

import numpy as np

from validator.checks.comparison.arm_balance import balance_doubt
from validator.checks.comparison.differences import equal_rate_gap
from validator.checks.comparison.doubts import absence_doubt, gain_doubt, idle_rule_doubt
from validator.checks.comparison.gaps import (
    cautious_gap,
    deciding_change,
    deciding_gap,
    gain_is_from_rule,
    gap_estimate,
)
from validator.checks.comparison.live_gap import arms_of, single_look, swapped_change
from validator.checks.presenting import measure_for, sentences
from validator.decisions.approvals import at_rate_of, deployed_approvals, own_approvals
from validator.decisions.arms import arm_lending, is_tested_live, live_earnings, ripe_applicants
from validator.decisions.book import total
from validator.decisions.earnings import deployed_profit
from validator.decisions.evidence import cautious_profit, effective_defaults, later_risk_effects
from validator.decisions.few import swaps_few
from validator.decisions.inference import with_declined
from validator.decisions.lending import changes_nothing, deployed_lending, lending_by
from validator.decisions.lifetime import outlives_horizon
from validator.decisions.volume import months_spanned
from validator.results import Measure, Message, Unit, say, say_count
from validator.stats.arrays import weighted_mean
from validator.stats.estimate import Estimate, normal_quantile
from validator.stats.sequential import always_valid_quantile
from validator.study import Study, shared

TRIFLING_GAIN = 0.01
"""The share of the champion's profit under which a gain's whole interval shows a challenger to be no better."""
_GAIN_WORTH_TELLING = 0.02
"""The gain, as a share of the champion's profit, that further loans should be able to tell."""
_POWER = 0.8
"""How surely they should tell it."""
_LONGEST_WAIT_MONTHS = 60
"""The longest wait for more loans that is worth stating in months."""
_DAYS_IN_YEAR = 365.25


@shared
def todays_profit(study: Study, challenger: str) -> float:
    """The champion's profit on the same applicants as the challenger's gain: in a live test, that of its arm."""
    champion = study.spec.champion
    if is_tested_live(study, challenger):
        return total(
            study, live_earnings(study, arm_lending(study, champion, arms_of(study, challenger).champion_factor))
        )
    return with_declined(study, deployed_lending(study, champion), deployed_profit(study)[champion]).estimate


def trifle(study: Study, challenger: str) -> float:
    """The gain under which a challenger is no better."""
    return TRIFLING_GAIN * abs(todays_profit(study, challenger))


def _open_gap(study: Study, challenger: str) -> Estimate | None:
    """The challenger's gain, if it has a value and is inconclusive."""
    gap = deciding_gap(study, challenger)
    if gap.rating != "inconclusive" or gap.value is None or gap.high is None:
        return None
    return gap_estimate(study, challenger) or cautious_gap(study, challenger)


def is_no_better(study: Study, challenger: str) -> bool:
    """Whether the challenger takes the champion's very decisions, or can gain no more than a trifle."""
    if not is_tested_live(study, challenger) and changes_nothing(study, challenger):
        is_unseen = absence_doubt(study, challenger) or idle_rule_doubt(study, challenger)
        return not is_unseen and not _few_swaps_may_matter(study, challenger)
    if not (gap := _open_gap(study, challenger)) or gain_doubt(study, challenger):
        return False
    most = max(gap.between(study.tail)[1], deciding_gap(study, challenger).high or 0)
    has_enough = study.reviewed.rarer_outcomes >= study.rating_rule.min_defaults
    return has_enough and most < trifle(study, challenger)


def _few_swaps_may_matter(study: Study, challenger: str) -> bool:
    """Whether the few decisions that are counted like the champion's could be worth more than a trifle."""
    if not swaps_few(study, challenger):
        return False
    change = own_approvals(study, challenger) - deployed_approvals(study, study.spec.champion)
    at_best = cautious_profit(study, lending_by(study, challenger, change)).between(study.tail)[1]
    has_enough = study.reviewed.rarer_outcomes >= study.rating_rule.min_defaults
    return not has_enough or not at_best < trifle(study, challenger)


@shared
def lead_over_moved_champion(study: Study, challenger: str) -> Estimate | None:
    """What the challenger earns over a champion that approves as many, if it owes its whole gain to its rule."""
    if not gain_is_from_rule(study, challenger) or equal_rate_gap(study, challenger) > 0:
        return None
    moved = at_rate_of(study, study.spec.champion, challenger)
    lead = cautious_profit(
        study,
        lending_by(study, challenger, deployed_approvals(study, challenger))
        - lending_by(study, study.spec.champion, moved),
    )
    is_no_worse = lead.between(study.tail)[1] >= 0
    return None if lead.value > 0 or (is_no_worse and _is_recalibration(study, challenger)) else lead


def _is_recalibration(study: Study, challenger: str) -> bool:
    """Whether one rule decides on both models' PDs, and the challenger's are nearer the default rate."""
    champion, rule, known = study.spec.champion, study.spec.rule_of(challenger), study.reviewed.known
    if not (rule and rule.decides_on_pd and rule == study.spec.rule_of(champion)):
        return False
    old, new = (study.pd(model)[known.rows] - known.outcome for model in (champion, challenger))
    return abs(weighted_mean(new, known.weight)) < abs(weighted_mean(old, known.weight))


@dataclass(frozen=True)
class Settling:
    """How much more evidence would settle a challenger's gain."""

    gain: Measure | None
    """The gain that it would tell, as a share of the champion's profit; None if it would sooner rule a gain out."""
    loans: Measure
    """How many more loans with an outcome that takes; in a live test, how many more rows of all its arms."""
    months: Measure | None
    """How many months of lending that is; None without dates."""


def settling(study: Study, challenger: str) -> Settling | None:
    """State what would settle the challenger's gain. None if it is settled, or if more such loans would not do it."""
    gap, profit = _open_gap(study, challenger), abs(todays_profit(study, challenger))
    if not gap or not profit > 0 or is_no_better(study, challenger) or study.why_unfit(study.headline):
        return None
    if absence_doubt(study, challenger) or idle_rule_doubt(study, challenger) or hangs_on_later_risk(study, challenger):
        return None
    if is_tested_live(study, challenger):
        return None if balance_doubt(study, challenger) else _settling_live(study, challenger, profit)
    tail = (1 - study.rating_rule.amber_confidence) / 2 / len(study.spec.challengers)
    (low, high), limit = gap.between(tail), max(deciding_gap(study, challenger).edges, default=0)
    # The error falls with the root of the number of loans, until a gain of this size would be told.
    told = (high - low) / 2 * (1 + normal_quantile(1 - _POWER) / normal_quantile(tail))
    gain = max(_GAIN_WORTH_TELLING * profit, gap.value - limit)
    if low > limit:
        defaults = (
            study.reviewed.defaults
            if gap_estimate(study, challenger)
            else effective_defaults(study, deciding_change(study, challenger))
        )
        growth = 0 if gain_doubt(study, challenger) else study.rating_rule.min_defaults / max(defaults, 1)
    else:
        # Where these loans could already have told that gain, what is still open is a smaller one.
        gain = gain if told > gain else (high - limit) / 2
        growth = (told / gain) ** 2 if gain > 0 else 0
    if not growth > 1:
        return None
    measure, loans = measure_for(study, challenger), _rounded_up(len(study.reviewed.known) * (growth - 1))
    volume = _monthly_volume(study)
    return Settling(
        measure("gain_to_settle", (gain + limit) / profit, Unit.PERCENT),
        measure("loans_to_settle", loans, Unit.COUNT),
        measure("months_to_settle", _rounded_up(loans / volume), Unit.COUNT) if volume else None,
    )


def hangs_on_later_risk(study: Study, challenger: str) -> bool:
    """Whether a gain would vanish if the risk past the horizon were as far out as it may be."""
    gain = deciding_gap(study, challenger).value or 0
    return outlives_horizon(study) and 0 < gain <= -min(later_risk_effects(study, deciding_change(study, challenger)))


def _settling_live(study: Study, challenger: str, profit: float) -> Settling | None:
    """State how much longer a live test must run, at its present shares and pace, to tell a gain that matters."""
    arms, change, gap = arms_of(study, challenger), deciding_change(study, challenger), deciding_gap(study, challenger)
    tries = len(study.spec.challengers) * (2 if swapped_change(study, challenger) else 1)
    tail, limit = (1 - study.rating_rule.amber_confidence) / 2 / tries, max(gap.edges, default=0)
    low, high = single_look(study, arms, change).between(tail)
    error, gain = (high - low) / 2 / normal_quantile(tail), max(_GAIN_WORTH_TELLING * profit, (gap.value or 0) - limit)
    rules_out = trifle(study, challenger) - (gap.value or 0) > gain
    gain, growth = trifle(study, challenger) - (gap.value or 0) if rules_out else gain, 1.0
    for _ in range(4):  # The interval's multiplier moves a little with the size.
        growth = ((always_valid_quantile(tail, arms.size * growth) + normal_quantile(1 - _POWER)) * error / gain) ** 2
    growth = max(growth, study.rating_rule.min_defaults / max(effective_defaults(study, change), 1))
    if not growth > 1:
        return None
    tested, measure = (
        study.reviewed.where(ripe_applicants(study) & (arms.contrast != 0)),
        measure_for(study, challenger),
    )
    months = months_spanned(study, tested)
    return Settling(
        None if rules_out else measure("gain_to_settle", (gain + limit) / profit, Unit.PERCENT),
        measure("loans_to_settle", _rounded_up(len(tested) * (growth - 1)), Unit.COUNT),
        measure("months_to_settle", _rounded_up(months * (growth - 1)), Unit.COUNT) if months else None,
    )


def settling_in_words(study: Study, challenger: str, needed: Settling) -> Message:
    """Sentences on how many more loans, and months of lending, would settle the challenger's gain."""
    if not needed.gain:
        wording = say("About {loans} more applicants in the live test would rule out a gain, if it goes on as it has.")
    elif is_tested_live(study, challenger):
        wording = say(
            "About {loans} more applicants in the live test would tell a gain of {gain} of the champion's profit."
        )
    else:
        wording = say("About {loans} more loans with outcomes would tell a gain of {gain} of the champion's profit.")
    months = int(needed.months.value or 0) if needed.months else 0
    wait = say_count("That is about {count} month of lending.", "That is about {count} months of lending.", months)
    if months > _LONGEST_WAIT_MONTHS:
        wait = say("That is over five years of lending, so decide on other grounds.")
    return sentences(
        wording.given(loans=needed.loans.bare(), gain=needed.gain.bare() if needed.gain else ""),
        wait if months else None,
    )


def _rounded_up(number: float) -> int:
    """The next whole number with at most two significant digits."""
    step = int(10 ** max(0, math.floor(math.log10(number)) - 1))
    return math.ceil(number / step) * step


@shared
def _monthly_volume(study: Study) -> float | None:
    """The loans with an outcome for each month, in any sample, over the last year of the one under review."""
    calendar = study.portfolio.calendar
    if not calendar or calendar.unit == "period":
        return None
    days = np.unique(calendar.moment[study.reviewed.known.rows])
    # Two dates at least, since yearly snapshots have only one in a year.
    days = days[min(np.searchsorted(days, days[-1] - _DAYS_IN_YEAR + 1), len(days) - 2) :]
    if len(days) < 2:
        return None
    moment = calendar.moment[study.everyone.known.rows]
    months = (days[-1] - days[0]) * len(days) / (len(days) - 1) * 12 / _DAYS_IN_YEAR
    return float(((moment >= days[0]) & (moment <= days[-1])).sum() / months)
