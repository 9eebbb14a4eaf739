"""What may be shown of the money that decisions earn, so that no sum and no difference is that of too few people."""

from collections.abc import Mapping

import numpy as np

from validator.decisions.alike import differ_for_few, differing, made_alike
from validator.decisions.approvals import deployed_approvals, own_approvals
from validator.decisions.arms import is_tested_live
from validator.decisions.earnings import Key
from validator.decisions.lending import changes_nothing
from validator.decisions.strategy import eligible
from validator.people import Grouping
from validator.results import Message, count, say
from validator.stats.arrays import Flags, Floats, Ints
from validator.study import Study, shared


def kept_apart(study: Study, decisions: Mapping[Key, Floats]) -> dict[Key, Floats]:
    """The decisions, each made the same as any that it is too like: a deployed one, none, all or an earlier one."""
    loans, apart = study.reviewed, {}
    others = [deployed_approvals(study, model) for model in study.models if study.spec.rule_of(model)]
    others += [np.zeros(len(loans)), np.ones(len(loans))]
    others += [1.0 * eligible(study, model) for model in study.models if not eligible(study, model).all()]
    for key, decision in decisions.items():
        apart[key] = made_alike(loans, decision, others)
        others.append(apart[key])
    return apart


@shared
def declines_few(study: Study) -> bool:
    """Whether a deployed rule declines so few people that approving all, set beside it, would show their money."""
    loans, deployed = study.reviewed, (model for model in study.models if study.spec.rule_of(model))
    return any(
        differ_for_few(loans, deployed_approvals(study, model), 1.0 * eligible(study, model)) for model in deployed
    )


@shared
def made_alike_in_words(study: Study, model: str) -> Message | None:
    """A sentence that a few of the model's decisions are not counted as it takes them, if that is so."""
    deployed = deployed_approvals(study, model)
    if deployed is own_approvals(study, model):
        return None
    wording = (
        say("{model} decides otherwise than another model for fewer than {fewest} people, so they are counted alike.")
        if deployed[study.reviewed.known_positions].any()
        else say("{model} approves fewer than {fewest} people with an outcome, so they are counted as declined.")
    )
    return wording.given(model=model, fewest=count(study.portfolio.people.fewest))


def concerned(study: Study, change: Floats, group: Ints) -> Grouping:
    """The loans with an outcome that a decision, or a change of decision, touches, with the group of each."""
    loans = study.reviewed
    chosen = differing(change) & ~np.isnan(loans.outcome)
    return loans.where(chosen).rows, group[chosen]


def shown_profits(study: Study, model: str, group: Ints, groups: int) -> Flags:
    """In which groups of the loans under review the model's profit may be shown, beside those of the models before."""
    own, earlier = deployed_approvals(study, model), study.models[: study.models.index(model)]
    changes = [own, *(own - deployed_approvals(study, other) for other in earlier)]
    return study.portfolio.people.shown([concerned(study, change, group) for change in changes], groups)


def unknowns_are_few(study: Study, change: Floats) -> bool:
    """Whether a decision, or a change of one, touches so few people with no outcome that its bounds would be theirs."""
    return study.reviewed.where(differing(change) & np.isnan(study.reviewed.outcome)).are_few


def swaps_few(study: Study, challenger: str) -> bool:
    """Whether the challenger decides otherwise than the champion, but for too few people to show any difference."""
    if is_tested_live(study, challenger):
        return False
    return bool(made_alike_in_words(study, challenger)) and changes_nothing(study, challenger)


def without_few_unknowns(study: Study, share: Floats) -> Floats:
    """Each loan's share in some set, but none for those with no outcome if they are too few.

    Sums of money cover the loans with an outcome, and taken from a sum over all they would leave those few's.
    """
    return share * ~np.isnan(study.reviewed.outcome) if unknowns_are_few(study, share) else share
