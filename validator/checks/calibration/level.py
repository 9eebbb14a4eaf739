"""The level of the PDs: the defaults of some loans over those that their PDs expect, rated on each side."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from validator.checks.calibration.allowances import (
    advice,
    for_capital,
    handful_doubt,
    overstating_doubt,
    softened,
    unfit_outcomes_doubt,
    unrated,
    with_hint_on_use,
    withheld,
)
from validator.checks.calibration.counts import DefaultCount, exact_trial, years_of
from validator.checks.calibration.history import as_history, past_in_words, right_since
from validator.checks.calibration.long_run import (
    FEWEST_YEARS,
    RAISE_PDS,
    is_below_long_run,
    long_run_in_words,
)
from validator.checks.presenting import is_graver, measure_for
from validator.loans import Loans
from validator.performance.open_loans import open_loans_doubt
from validator.performance.periods import immaturity_doubt, mature_cohorts
from validator.performance.selection import selection, selection_doubt
from validator.results import Item, Measure, Message, Unit, Value, p_value, say
from validator.stats.arrays import ratio, weighted_mean
from validator.stats.estimate import Estimate
from validator.study import Concern, Study, shared

TOO_LOW = Concern(
    limit="defaults_over_pd",
    cause="miscalibration",
    title=say("The PDs are too low: defaults are {value} times the PDs"),
    observation=say(
        "On {sample}, defaults are {value:full} times the PDs of {model}: {rate} against a mean PD of {pd}."
    ),
    action=say("{advice}"),
)
"""The concern that there are more defaults than the PDs expect."""
TOO_HIGH = Concern(
    limit="pd_over_defaults",
    cause="miscalibration",
    title=say("The PDs are too high: {value} times the default rate"),
    observation=say("On {sample}, the PDs of {model} are {value:full} times the default rate: {pd} against {rate}."),
    action=say("{advice}"),
)
"""The concern that there are fewer defaults than the PDs expect."""
_REBALANCED = say(
    "A model that overshoots its own training sample was usually fitted with class weights or on undersampled good "
    "loans. Correct its PDs for that, or declare the sampling weights as data.weight."
)
"""The action on PDs that are far too high even in training."""
_PERHAPS_REBALANCED = say(
    "Find out whether the model was fitted with class weights or on undersampled good loans, which inflates PDs. "
    "Correct for that, or else recalibrate on recent, mature outcomes."
)
"""The action on PDs that are far too high, with no training sample to show whether classes were rebalanced."""
_REVIEW_LONG_RUN = say(
    "Find whether the economy explains it. If the average over the years also exceeds the PDs, raise them."
)
"""The action on long-run PDs that one period's defaults exceed."""
_USUAL_APPROVAL_RATE = 0.7
"""The share of the applicants that a cut-off is taken to have approved, where nothing shows it."""
_REBALANCED_RATIO = 1.5
"""The mean PD over the default rate, in training, beyond which the classes were probably rebalanced."""


@dataclass(frozen=True)
class PdLevel:
    """A model's level on some loans, rated."""

    counted: DefaultCount
    too_low: Measure
    """Defaults over PDs."""
    too_high: Measure
    """PDs over defaults. It is not rated for capital."""
    cycle_p: Measure | None
    """For capital, the chance of so many defaults under the credit cycle."""
    relief: Message | None = None
    """Why a miss in this level, and so in its grades, is amber at most for capital."""
    past: Message | None = None
    """The sentence that a miss in this level is history, if it is."""
    with_immature: Measure | None = None
    """Defaults over PDs on all the loans, unrated, where `too_low` is that of their mature cohorts."""

    @property
    def measures(self) -> list[Measure]:
        return [self.too_low, self.too_high, *filter(None, [self.cycle_p, self.with_immature])]

    @property
    def of_all_loans(self) -> Measure:
        """Defaults over PDs on all the loans that were counted."""
        return self.with_immature or self.too_low

    @property
    def flagged(self) -> bool:
        return self.too_low.flagged or self.too_high.flagged

    def softened(self, reason: Message) -> "PdLevel":
        """The same level, amber at most for this reason."""
        too_low, too_high = softened(self.too_low, reason), softened(self.too_high, reason)
        return replace(self, too_low=too_low, too_high=too_high, relief=reason)


def rate_level(
    study: Study,
    model: str,
    loans: Loans,
    phrase: Value,
    *,
    period: str | None = None,
    family: int = 1,
    concerns: tuple[Concern, Concern] = (TOO_LOW, TOO_HIGH),
) -> PdLevel:
    """Rate the level on loans with a known outcome: those under review, or with `period` the latest ones.

    `concerns` word the findings on PDs that are too low and too high.
    """
    counted, prefix = DefaultCount.of(study, model, loans), "latest_" if period else ""
    state = partial(study.measure, model=model, item=Item.period(period)) if period else measure_for(study, model)

    def rated(concern: Concern, estimate: Estimate, action: Message) -> Measure:
        details = counted.details | {"sample": phrase, "advice": with_hint_on_use(study, action)}
        trial = exact_trial(study, concern, loans.rarer_outcomes, family, details, screening=bool(period))
        return state(prefix + concern.limit, estimate, Unit.NUMBER, trial=trial)

    for_long_run = RAISE_PDS if is_below_long_run(study, model) else _REVIEW_LONG_RUN
    action = advice(study, for_long_run) if for_capital(study) else advice(study)
    too_low = withheld(rated(concerns[0], counted.defaults_over_pd, action), unfit_outcomes_doubt(study, loans))
    if for_capital(study):
        too_high = state(prefix + TOO_HIGH.limit, counted.pd_over_defaults, Unit.NUMBER)
        chance = counted.chance_in_cycle(study, model)
        level = PdLevel(counted, too_low, too_high, state(prefix + "cycle_p", chance, Unit.P_VALUE))
        if chance <= (1 - study.rating_rule.cycle_confidence) / family:
            return level
        return level.softened(_cycle_in_words(study, model, loans, chance))

    too_high = rated(concerns[1], counted.pd_over_defaults, action)
    if too_high.rating == "red" and not period and (cause := _rebalancing(study, model)):
        too_high = rated(concerns[1], counted.pd_over_defaults, cause)
    if doubt := overstating_doubt(study, model) or selection_doubt(study, model):
        least = counted.pd_over_defaults.scaled(_least_share_of_defaults_seen(study, model, counted))
        beyond_bias = rated(concerns[1], least, action).rating
        if beyond_bias != "red":
            stands = not overstating_doubt(study, model) or (beyond_bias == "amber" and not immaturity_doubt(study))
            too_high = softened(too_high, doubt) if stands else withheld(too_high, doubt)
    return PdLevel(counted, too_low, withheld(too_high, handful_doubt(loans)), None)


def _cycle_in_words(study: Study, model: str, loans: Loans, chance: float) -> Message:
    """Why too many defaults are amber at most for capital, when one bad year would bring as many."""
    if is_below_long_run(study, model):
        return long_run_in_words(study, model)
    if len(years_of(study, loans)) >= FEWEST_YEARS:
        return say("The back-test over several years weighs this against the cycle.")
    return say("A bad year could explain it: with the credit cycle, the p-value is {p}.", p=p_value(chance))


@shared
def reviewed_level(study: Study, model: str) -> PdLevel:
    """The model's level on the sample under review. Immature cohorts do not dilute a shortfall in the mature ones."""
    level = _level_with_past(study, model)
    if not (of_mature := _study_of_mature_cohorts(study)):
        return level
    mature = _level_with_past(of_mature, model)
    if not mature.too_low.flagged or is_graver(level.too_low, mature.too_low):
        return level
    names = {"metric": f"mature_{TOO_LOW.limit}", "sample": study.headline, "item": of_mature.headline}
    too_low, with_immature = mature.too_low.model_copy(update=names), unrated(level.too_low)
    return replace(level, too_low=too_low, relief=mature.relief, past=mature.past, with_immature=with_immature)


@shared
def _study_of_mature_cohorts(study: Study) -> Study | None:
    """The study without the cohorts under review that are probably immature, if it has both kinds."""
    mature = mature_cohorts(study)
    return None if mature is None else study.on(mature, study.reference if study.has_reference else None)


def _level_with_past(study: Study, model: str) -> PdLevel:
    """The model's level on all the loans under review. A miss that is history is amber at most."""
    level = rate_level(study, model, study.reviewed.known, study.reviewed.phrase)

    def both_sides(loans: Loans) -> list[Measure]:
        recent = rate_level(study, model, loans, study.reviewed.phrase)
        return [recent.too_low, recent.too_high] if level.too_low.flagged else [recent.too_high, recent.too_low]

    past = past_in_words(right_since(study, level.too_low if level.too_low.flagged else level.too_high, both_sides))
    too_low, too_high = (as_history(study, side, past) for side in (level.too_low, level.too_high))
    return replace(level, too_low=too_low, too_high=too_high, past=past)


def _overshoot_in_training(study: Study, model: str) -> float:
    """The mean PD over the default rate on the training loans; NaN if there are none."""
    training = study.reference.known
    return (
        DefaultCount.of(study, model, training).pd_over_defaults.value
        if training.in_sample and len(training)
        else np.nan
    )


def _rebalancing(study: Study, model: str) -> Message | None:
    """The action on PDs that are far too high, if class weights are the likely cause."""
    if study.spec.models[model].central_tendency:
        return say("Check the central tendency in the spec against the default rate.")
    if math.isnan(overshoot := _overshoot_in_training(study, model)):
        return _PERHAPS_REBALANCED
    return _REBALANCED if overshoot > _REBALANCED_RATIO else None


def _least_share_of_defaults_seen(study: Study, model: str, counted: DefaultCount) -> float:
    """How low the defaults could be, as a share of those that right PDs expect, on unripe or selected loans."""
    if immaturity_doubt(study):
        # Only what the model also overshoots by in training, where the outcomes have ripened, is its own.
        is_ripe = study.has_reference and not open_loans_doubt(study)
        return (
            float(np.nan_to_num(ratio(_overshoot_in_training(study, model), counted.pd_over_defaults.value))) * is_ripe
        )
    # At worst the model sees nothing of what the loans were chosen on, and gives them the applicants' mean PD.
    chosen = selection(study)
    if not (chosen and chosen.model in study.models_with_pd):
        # A good rule that declines three in ten halves the default rate.
        return (chosen.share if chosen else _USUAL_APPROVAL_RATE) ** 2
    pd = study.pd(chosen.model)
    applicants = max(weighted_mean(pd[sample.rows], sample.weight) for sample in study.populations.values())
    return min(1.0, ratio(weighted_mean(pd[counted.loans.rows], counted.loans.weight), applicants))
