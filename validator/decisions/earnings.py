"""What a lending earns on the loans with an outcome, in the sample and in each resample."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np

from validator.decisions.approvals import deployed_approvals
from validator.decisions.book import loan_book, total
from validator.decisions.declines import has_declines, without_outcome
from validator.decisions.lending import Lending
from validator.decisions.scenarios import AS_STATED, Shifts
from validator.decisions.strategy import cutoff_order, eligible, review_costs
from validator.stats.approval import marginal_profit
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.draws import Draws
from validator.study import Study, shared

Key = TypeVar("Key")
"""The type of whatever names each decision in a mapping of decisions."""


def measured_profits(study: Study, lending: Lending, shifts: Shifts = AS_STATED) -> Floats:
    """Each applicant's part in what a lending is measured to earn."""
    return lending.of(lambda model: loan_book(study, model).profit_if(*shifts)) - counted_costs(study, lending.cost)


def counted_costs(study: Study, cost: Floats | float) -> Floats | float:
    """The costs of deciding that count: those on the declined too, but not on loans that money leaves out."""
    return cost * (has_declines(study) | ~without_outcome(study)) if np.any(cost) else 0.0


def measured_total(study: Study, lending: Lending) -> float:
    """What a lending is measured to earn."""
    return total(study, measured_profits(study, lending))


def resampled_totals(study: Study, columns: Iterable[Floats]) -> list[Draws]:
    """Bootstrap draws of each column's total, for a book of the same size. Only loans with an outcome are resampled."""
    loans, fixed = study.reviewed, []
    size, unknown = float(loans.known.weight.sum()), np.flatnonzero(without_outcome(study))

    def known_part(column: Floats) -> Floats:
        fixed.append(float((column[unknown] * loans.weight[unknown]).sum()))
        return column[loans.known_positions]

    means = study.bootstrap(study.headline).means(map(known_part, columns))
    return [
        Draws(mean.estimate * size + rest, mean.replicates * size + rest)
        for mean, rest in zip(means, fixed, strict=True)
    ]


def resampled_profits(study: Study, lendings: Mapping[Key, Lending]) -> dict[Key, Draws]:
    """Bootstrap draws of what each lending, or change of it, earns if it is the same in every resample."""
    totals = resampled_totals(study, (measured_profits(study, lending) for lending in lendings.values()))
    return dict(zip(lendings, totals, strict=True))


def profit_at_cutoff(study: Study, model: str, profit: Floats, rates: Floats) -> Floats:
    """What one more approved loan would earn, at each approval rate."""
    return marginal_profit(cutoff_order(study, model), study.reviewed.weight, profit * eligible(study, model), rates)


def earnings(study: Study, model: str, approved: Floats, shifts: Shifts = AS_STATED) -> Floats:
    """Each loan's part in the profit of one of the model's decisions, for resampling.

    With decisions fixed, a resample approves more or less than an approval rate allows. Where such a rule is deployed,
    the surplus is taken back at the profit of the loans near the cut-off. On the sample itself there is no surplus.
    """
    profit = loan_book(study, model).profit_if(*shifts)
    # Equal decisions must earn the same in every resample. So whatever equals the champion's deployed decision, or
    # else the model's, is resampled under that deployed rule.
    deployers = [
        name
        for name in (study.spec.champion, model)
        if study.spec.rule_of(name) and np.array_equal(approved, deployed_approvals(study, name))
    ]
    rule = study.spec.rule_of(deployers[0]) if deployers else None
    if not rule or rule.rate is None:
        return profit * approved
    surplus = approved - weighted_mean(approved[study.reviewed.known_positions], study.reviewed.known.weight)
    marginal = profit_at_cutoff(study, deployers[0], profit, np.array([rule.rate]))
    return profit * approved - np.where(without_outcome(study), 0, surplus * marginal)


def deployed_earnings(study: Study, model: str, shifts: Shifts = AS_STATED) -> Floats:
    """Each loan's part in the profit of the model's deployed rule, after the cost of its reviews, for resampling."""
    earned = earnings(study, model, deployed_approvals(study, model), shifts)
    return earned - counted_costs(study, review_costs(study, model))


@shared
def deployed_profit(study: Study) -> dict[str | None, Draws]:
    """Bootstrap draws of each model's profit, and under None of the champion's from approving all that it may."""
    from_all = loan_book(study, study.spec.champion).profit * eligible(study, study.spec.champion)
    draws = resampled_totals(study, [from_all, *(deployed_earnings(study, model) for model in study.models)])
    return dict(zip([None, *study.models], draws, strict=True))
