"""Whether the arms of a live test have their intended shares and the same mix of applicants."""

import numpy as np

from validator.decisions.arms import armed_loans, arms_among, in_arm, lacks_declined, tested_arms
from validator.results import Measure, Message, Unit, percent, say
from validator.stats.arrays import weighted_mean
from validator.stats.proportions import group_rates
from validator.stats.ranking import Ranking
from validator.stats.sequential import always_valid
from validator.study import Concern, Study, Trial, shared

_WRONG_SHARE = Concern(
    limit="arm_share",
    title=say("The arms do not have their intended shares"),
    observation=say("The arm of {item} has {share} of the applicants, against an intended {intended}."),
    action=say(
        "Find out how applicants were assigned, and whether rows were lost. If the share was changed on purpose, "
        "remove data.arm_shares."
    ),
    cause="live test",
)
"""The concern that an arm got more or fewer applicants than it was meant to."""
_UNLIKE_MIX = Concern(
    limit="arm_mix",
    title=say("The arms do not hold like applicants"),
    observation=say("The score of {ranker} tells the arm of {arm} from the champion's, with a Gini of {value:full}."),
    action=say("Assign applicants to the arms at random, before they are scored, and keep the declined in the data."),
    cause="live test",
)
"""The concern that one arm got riskier applicants than the other."""


def arm_names(study: Study) -> list[str]:
    """The models that decided some applicants, the champion first."""
    return [model for model in study.models if in_arm(study, model, armed_loans(study)).any()]


@shared
def share_gaps(study: Study) -> dict[str, Measure]:
    """How far each challenger's share of the applicants lies from the intended one, as a share of that."""
    loans, intended = armed_loans(study), study.spec.data.arm_shares
    challengers = [name for name in arm_names(study)[1:] if name in intended and not lacks_declined(study)]
    gaps = {}
    for name in challengers:
        share, meant = group_rates(in_arm(study, name, loans), loans.design).estimate(), intended[name]
        gap = (
            always_valid(share, len(loans) * meant * (1 - meant)).scaled(1 / meant).transformed(lambda times: times - 1)
        )
        details = {"share": percent(share.value), "intended": percent(meant)}
        trial = Trial(_WRONG_SHARE, family=len(challengers), null=0, affects=[], details=details)
        gaps[name] = study.measure("arm_share_gap", gap, Unit.PERCENT, item=name, signed=True, trial=trial)
    return gaps


@shared
def mix_gaps(study: Study) -> dict[tuple[str, str], Measure]:
    """By challenger and score: the Gini with which that score tells the challenger's arm from the champion's."""
    loans, gaps = armed_loans(study), {}
    challengers = [] if lacks_declined(study) else arm_names(study)[1:]
    for name in challengers:
        if not (arms := arms_among(study, name, loans, np.ones(len(loans), bool))):
            continue
        for ranker in (study.spec.champion, name):
            order = Ranking.of(study.portfolio.scores[ranker].risk[loans.rows])
            shares = order.totals(loans.weight) / loans.weight.sum()
            rank = (np.cumsum(shares) - shares / 2)[order.level]
            gini = always_valid(arms.sum_of(2 * rank * arms.contrast / loans.weight.sum()), arms.size)
            trial = Trial(
                _UNLIKE_MIX, family=2 * len(challengers), null=0, affects=[], details={"ranker": ranker, "arm": name}
            )
            gaps[name, ranker] = study.measure(
                "arm_mix_gini", gini, Unit.INDEX, model=ranker, item=name, signed=True, trial=trial
            )
    return gaps


def arm_share(study: Study, model: str) -> float:
    """The model's share of the applicants in the live test."""
    loans = armed_loans(study)
    return weighted_mean(in_arm(study, model, loans), loans.weight)


def unmeasurable_doubt(study: Study, challenger: str) -> Message | None:
    """Why the arms cannot be scaled to all applicants, if the declined are not in the data."""
    arms = tested_arms(study, challenger)
    if not (arms and lacks_declined(study)):
        return None
    if arms.shares_vary:
        return say(
            "The data holds booked loans only, and the arms' shares change over time. Add the declined applicants."
        )
    if not study.spec.data.arm_shares:
        return say("The data holds booked loans only. Add the declined applicants, or state data.arm_shares.")
    return None


def balance_doubt(study: Study, challenger: str) -> Message | None:
    """Why the difference between the arms need not be the models' doing."""
    mix = (gap for (name, _), gap in mix_gaps(study).items() if name == challenger)
    fault = next((gap.finding for gap in (*mix, *share_gaps(study).values()) if gap.finding), None)
    return say("{title}. {observation}", title=fault.title, observation=fault.observation) if fault else None
