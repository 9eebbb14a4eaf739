"""The parts of a strategy beside its model: hard declines, cut-offs by segment, and manual review."""

import numpy as np

from validator.loans import Loans
from validator.performance.models import ranking
from validator.spec.rule import Cutoff
from validator.stats.arrays import SINGLE_PRECISION, Flags, Floats, weighted_mean
from validator.stats.ranking import Ranking
from validator.study import Study, shared

_MOST_OVERRIDDEN = 0.1
"""The greatest share of its declines that may have an outcome, if the champion's rule really decided."""
_FEWER_OUTCOMES = 0.95
"""The share with an outcome among the reviewed, over that among the approved, under which some were refused."""


def passes_hard_declines(study: Study, model: str, loans: Loans) -> Flags:
    """Which of these applicants no condition of the model's rule declines outright."""
    passes = np.ones(len(loans), bool)
    for is_met in study.portfolio.strategies[model].hard_declines.values():
        passes &= ~is_met[loans.rows]
    return passes


@shared
def eligible(study: Study, model: str) -> Flags:
    """Which applicants under review any rule on this model may approve."""
    return passes_hard_declines(study, model, study.reviewed)


def with_hard_declines_last(study: Study, model: str, risk: Floats) -> Ranking:
    """The ranking of the applicants under review by this risk, with those that are declined outright at its end."""
    return Ranking.of(np.where(eligible(study, model), np.minimum(risk, np.finfo(float).max), np.inf))


@shared
def cutoff_order(study: Study, model: str) -> Ranking:
    """The order in which a single cut-off on the model takes the applicants under review."""
    if eligible(study, model).all():
        return ranking(study, study.headline, model)
    return with_hard_declines_last(study, model, study.portfolio.scores[model].risk[study.reviewed.rows])


def within_cutoff(risk: Floats, cutoff: Floats | float) -> Flags:
    """Which values are within the cut-off, allowing for storage in single precision."""
    return risk <= cutoff + np.abs(cutoff) * SINGLE_PRECISION


def cutoffs_of(study: Study, model: str, loans: Loans, *, for_review: bool = False) -> Floats | float:
    """Each loan's cut-off, or the far end of its band for review: a PD, or a score that is turned to rise with risk."""
    rule, strategy = study.spec.rule_of(model), study.portfolio.strategies[model]
    assert rule
    limit: Cutoff | None = rule.review if for_review else rule
    assert limit
    assert limit.cutoff is not None
    by_segment = strategy.review_cutoff if for_review else strategy.cutoff
    sign = -1 if rule.score is not None and study.spec.models[model].higher_is == "safer" else 1
    return sign * (limit.cutoff if by_segment is None else by_segment[loans.rows])


def under_cutoffs(study: Study, model: str, loans: Loans, risk: Floats) -> tuple[Flags, Flags]:
    """Whom the model's cut-offs approve at this PD or risk, and whom they send to review. Hard declines get neither."""
    rule, passes = study.spec.rule_of(model), passes_hard_declines(study, model, loans)
    approved = passes & within_cutoff(risk, cutoffs_of(study, model, loans))
    if not (rule and rule.review):
        return approved, np.zeros(len(loans), bool)
    return approved, passes & ~approved & within_cutoff(risk, cutoffs_of(study, model, loans, for_review=True))


def cut_risk(study: Study, model: str) -> Floats:
    """What the model's cut-offs are set on: its PD, or else its score turned to rise with risk."""
    rule, score = study.spec.rule_of(model), study.portfolio.scores[model]
    return (study.pd(model) if rule and rule.pd is not None else score.risk)[study.reviewed.rows]


@shared
def sent_to_review(study: Study, model: str) -> Flags:
    """Which applicants under review the model's deployed rule sends to a manual review."""
    rule, recorded = study.spec.rule_of(model), study.portfolio.strategies[model].reviewed
    if recorded is not None:
        return recorded[study.reviewed.rows] & eligible(study, model)
    if not (rule and rule.review):
        return np.zeros(len(study.reviewed), bool)
    return under_cutoffs(study, model, study.reviewed, cut_risk(study, model))[1]


@shared
def reviews_show_in_outcomes(study: Study) -> bool:
    """Whether the champion's reviews really took place, so that those with no outcome were refused in them."""
    champion, loans = study.spec.champion, study.reviewed
    rule, reviewed, known = study.spec.rule_of(champion), sent_to_review(study, champion), ~np.isnan(loans.outcome)
    if not (rule and reviewed.any()) or study.portfolio.arm is not None:
        return False
    if rule.column:
        approved = study.portfolio.recorded_decisions[champion][loans.rows] & ~reviewed
    else:
        approved = under_cutoffs(study, champion, loans, cut_risk(study, champion))[0]
    of_approved, of_reviewed, of_declined = (
        weighted_mean(known, loans.weight * part) for part in (approved, reviewed, ~approved & ~reviewed)
    )
    return of_reviewed < _FEWER_OUTCOMES * of_approved and not of_declined > _MOST_OVERRIDDEN


def observed_acceptance(study: Study, model: str) -> float:
    """The share of those whom the model sends to review that have an outcome."""
    return weighted_mean(~np.isnan(study.reviewed.outcome), study.reviewed.weight * sent_to_review(study, model))


def accepted_in_review(study: Study, model: str) -> Floats:
    """How much of each applicant a manual review would accept: as it really did, or else at the stated rate."""
    rule, champion = study.spec.rule_of(model), study.spec.champion
    rate = rule.review.acceptance_rate if rule and rule.review else None
    if rate is None:
        rate = np.nan_to_num(observed_acceptance(study, champion if sent_to_review(study, champion).any() else model))
    really_reviewed = sent_to_review(study, champion) & reviews_show_in_outcomes(study)
    return np.where(really_reviewed, ~np.isnan(study.reviewed.outcome), rate)


def review_costs(study: Study, model: str) -> Floats | float:
    """What the model's deployed rule spends on reviewing each applicant under review."""
    rule = study.spec.rule_of(model)
    return rule.review.cost * sent_to_review(study, model) if rule and rule.review and rule.review.cost else 0.0
