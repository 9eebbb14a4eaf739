"""The rating of the deployed rule's shortfall, which must not rest on hindsight or on outcomes that nobody saw."""

import numpy as np

from validator.checks.economics.lifetime import undeclared_horizon_doubt
from validator.checks.leaks import leak_doubt
from validator.checks.presenting import measure_for
from validator.decisions.absent import declines_are_absent, second_cut_doubt
from validator.decisions.approvals import approval_rate
from validator.decisions.book import loan_book, total
from validator.decisions.declines import declined_share, has_declines, outcomes_stop
from validator.decisions.evidence import later_risk_effects, withheld
from validator.decisions.inference import reject_inference
from validator.decisions.lending import Lending, reach
from validator.decisions.lifetime import outlives_horizon
from validator.decisions.rules import RULE_PHRASES, rule_results
from validator.loans import Loans
from validator.performance.periods import immaturity_doubt
from validator.results import Measure, Message, Unit, say
from validator.stats.arrays import Floats, ratio, weighted_sum
from validator.stats.estimate import Estimate
from validator.study import Concern, Study, Trial

_MONEY_LEFT = Concern(
    limit="rule_shortfall",
    title=say("The deployed rule leaves money on the table"),
    observation=say("With {model}, the deployed rule earns {value:full} less than {best}."),
    action=say("Review the rule against the alternatives shown, or record the risk appetite that justifies it."),
    cause="rule",
)
"""The concern that the deployed rule earns materially less than the best other rule."""
_CUTOFFS_TRIED = 10
"""How many tries the best cut-off counts as, for Bonferroni's correction.

It is picked from a continuum on these same loans.
"""
_NEAR_THE_STOP = 0.05
"""How close to where outcomes stop the best cut-off may lie, as an approval rate, before a better may lie beyond."""
_STRESS = 2.0
"""The factor on the declined applicants' odds of default under which a shortfall must remain."""
_UNUSUAL_LEVEL = 1.15
"""The factor, either way, by which defaults over PDs must differ from their usual level to mark an unusual period."""
_BEYOND_OUTCOMES = say("It depends on applicants who were declined, and so have no outcome.")
"""The doubt about a shortfall that reaches beyond where outcomes stop."""


def rated_shortfall(study: Study, model: str, best: str, shortfall: Estimate) -> Measure:
    """State the shortfall of the model's deployed rule against the rule called `best`, with its rating."""
    by_rule, doubt = rule_results(study)[model], second_cut_doubt(study, model) or immaturity_doubt(study)
    best_rate = approval_rate(study, by_rule["best_cutoff"].approved)
    if (has_declines(study) or declines_are_absent(study)) and best_rate > outcomes_stop(study) - _NEAR_THE_STOP:
        doubt = doubt or _BEYOND_OUTCOMES
    trial = Trial(
        _MONEY_LEFT, study.reviewed.defaults, _CUTOFFS_TRIED, doubt=doubt, details={"best": RULE_PHRASES[best]}
    )
    measure = measure_for(study, model)("rule_shortfall", shortfall, Unit.PERCENT, item="deployed", trial=trial)
    if measure.flagged and (doubt := advice_doubt(study, model, best)):
        return withheld(measure, doubt)
    return measure


def advice_doubt(study: Study, model: str, rule: str) -> Message | None:
    """Why it would be unsound to advise this rule in place of the deployed one, though it earned more."""
    by_rule = rule_results(study)[model]
    change, lending = (
        by_rule[rule].approved - by_rule["deployed"].approved,
        by_rule[rule].lending - by_rule["deployed"].lending,
    )
    gain = by_rule[rule].profit.estimate - by_rule["deployed"].profit.estimate
    if doubt := second_cut_doubt(study, model) or leak_doubt(study, model) or immaturity_doubt(study):
        return doubt
    if _rests_on_declined(study, lending, gain):
        return _BEYOND_OUTCOMES
    if (doubt := undeclared_horizon_doubt(study)) and (change > 0).any():
        return doubt
    if outlives_horizon(study) and gain + min(later_risk_effects(study, lending)) <= 0:
        return say("It depends on the risk past the horizon, which is only projected.")
    if _suits_only_this_period(study, model, change):
        return say("It shows only in hindsight: at the usual level of defaults, the deployed rule earns no less.")
    return None


def _rests_on_declined(study: Study, change: Lending, gain: float) -> bool:
    """Whether a change of rule is mostly about declined applicants, or its gain would not bear their being worse."""
    if not (share := declined_share(study, reach(study, change))):
        return False
    inference = reject_inference(study)
    if not inference or share > 0.5:
        return True
    return gain - inference.expected(change) + inference.with_odds(_STRESS).expected(change) <= 0


def _suits_only_this_period(study: Study, model: str, change: Floats) -> bool:
    """Whether defaults were unusually high or low, and the change of rule would gain nothing at their usual level."""
    book, loans = loan_book(study, model), study.reviewed
    if not book.payoffs or model not in study.models_with_pd:
        return False

    def defaults_over_pds(some: Loans) -> float:
        return ratio(weighted_sum(some.outcome, some.weight), weighted_sum(study.pd(model)[some.rows], some.weight))

    if study.has_reference and not loans.is_random_split:
        usual = defaults_over_pds(study.reference.known)
    elif study.spec.use == "capital":
        usual = 1.0
    else:
        return False
    level = ratio(defaults_over_pds(loans.known), usual)
    if not (level > _UNUSUAL_LEVEL or level < 1 / _UNUSUAL_LEVEL):
        return False
    return total(study, change * book.payoffs.expected(np.minimum(study.pd(model)[loans.rows] * usual, 1))) <= 0
