"""Why a difference in profit may not be what it seems, however clear it is."""

from validator.checks.comparison.arm_balance import balance_doubt
from validator.checks.comparison.corroboration import lead_in_weight
from validator.checks.comparison.differences import equal_rate_gap, gini_gap, profit_gap_draws
from validator.checks.leaks import leak_doubt
from validator.decisions.absent import swap_ins_are_absent
from validator.decisions.approvals import deployed_approvals
from validator.decisions.arms import is_tested_live
from validator.decisions.declines import has_declines
from validator.decisions.lending import changes_nothing
from validator.performance.models import outcome_doubt
from validator.performance.open_loans import open_loans_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import Measure, Message, say
from validator.study import Study


def absence_doubt(study: Study, challenger: str) -> Message | None:
    """Why the measured gap is only a part of the whole, unless the scores on like loans point the same way.

    A gain cannot stand by itself: the swap-ins may lose as much as the swap-outs did.
    """
    if is_tested_live(study, challenger) or not swap_ins_are_absent(study, challenger):
        return None
    gini_at_best, lead = gini_gap(study, challenger).high, lead_in_weight(study, challenger)
    is_no_sharper = lead < 0 or (gini_at_best is not None and gini_at_best < 0)
    gap = profit_gap_draws(study, challenger)
    if (is_no_sharper and gap.estimate <= 0) or (lead > 0 and gap.with_interval().between(study.tail)[0] > 0):
        return None
    return say("The applicants whom only {model} would approve are not in the file.", model=challenger)


def idle_rule_doubt(study: Study, challenger: str) -> Message | None:
    """Why the same decisions show nothing of the challenger: its score plays no part in them."""
    if is_tested_live(study, challenger) or not changes_nothing(study, challenger):
        return None
    if not deployed_approvals(study, challenger).any():
        return say("The rule approves nobody. Check it, and compare again.")
    if (rule := study.spec.rule_of(challenger)) and rule.column and not study.spec.models[challenger].rule:
        wording = say("It has no rule of its own, and so takes the recorded decisions. State [models.{model}.rule].")
        return wording.given(model=challenger)
    return None


def either_leak_doubt(study: Study, challenger: str) -> Message | None:
    """Why the challenger's results, or the champion's, may be too good."""
    return leak_doubt(study, challenger) or leak_doubt(study, study.spec.champion)


def gain_doubt(study: Study, challenger: str) -> Message | None:
    """Why no gain of the challenger can be green, however many loans there are."""
    doubt = study.why_unfit(study.headline) or study.lost_holdout or either_leak_doubt(study, challenger)
    doubt = doubt or outcome_doubt(study) or absence_doubt(study, challenger)
    return doubt or (balance_doubt(study, challenger) if is_tested_live(study, challenger) else None)


def loss_doubt(study: Study, challenger: str, gap: Measure) -> Message | None:
    """Why the challenger is not to be faulted for this gap, though it is past the limit."""
    if doubt := leak_doubt(study, study.spec.champion) or open_loans_doubt(study) or absence_doubt(study, challenger):
        return doubt
    if is_tested_live(study, challenger):
        return balance_doubt(study, challenger) or immaturity_doubt(study)
    # Defaults that are still to come would fall on the looser of the two, and they make a poor fit for inference.
    if (doubt := immaturity_doubt(study)) and (has_declines(study) or equal_rate_gap(study, challenger) > gap.edges[0]):
        return doubt
    return None
