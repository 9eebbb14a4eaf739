"""The cut-offs that a table may show for a model: round steps of approval rate, the deployed one and the best."""

from dataclasses import dataclass, field

import numpy as np

from validator.decisions.alike import differing
from validator.decisions.approvals import approval_rate, approve_safest
from validator.decisions.rules import APPROVAL_RATES, rule_results, shown_rates
from validator.decisions.strategy import cutoff_order, cutoffs_of, eligible
from validator.stats.arrays import Floats
from validator.stats.distribution import roundest_between
from validator.study import Study

_NEAR = 0.15
"""How close to a marked cut-off, in approval rate, the steps are five points and not ten."""
_CROWDING = 0.015
"""How close to a marked cut-off a step gives way to it."""


@dataclass(frozen=True)
class CutoffStep:
    """One cut-off of a table."""

    rate: float
    """The share of the applicants that it approves."""
    risk: float
    """The cut-off, as a PD or as a score that is turned to rise with risk."""
    marks: set[str] = field(default_factory=set)
    """Any of "deployed", "best", and "like_deployed" where the deployed rule is no single cut-off."""


def step_decision(study: Study, model: str, step: CutoffStep) -> Floats:
    """How much of each loan under review the cut-off approves."""
    return approve_safest(study, model, cutoff_order(study, model), step.rate)


def cutoff_steps(study: Study, model: str) -> list[CutoffStep]:
    """The model's cut-offs, tightest first.

    Each is a point of its profit curve or a priced rule, so that no difference between them shows a small group.
    """
    marked, deployed_rate = _marked_rates(study, model)
    centres = np.array([*marked, *([] if deployed_rate is None else [deployed_rate])] or [np.inf])
    points = shown_rates(study, model)
    rates = dict(marked)
    for point in points[points > 0].tolist():
        is_near = np.abs(centres - APPROVAL_RATES[point]).min() < _NEAR
        if point % (5 if is_near else 10) == 0 or point == points[-1]:
            rate = _with_whole_tie(study, model, float(APPROVAL_RATES[point]), float(APPROVAL_RATES[points[-1]]))
            if rate and all(abs(rate - other) > _CROWDING for other in rates):
                rates[rate] = set()
    steps = _apart(
        study,
        model,
        [CutoffStep(rate, _cutoff_at(study, model, rate, rates[rate]), rates[rate]) for rate in sorted(rates)],
    )
    best_rate = approval_rate(study, rule_results(study)[model]["best_cutoff"].approved)
    # A decision that is no single cut-off, or that differs from one for a few people, is marked where it lies nearest.
    for exactly, nearly, wanted, reach in (
        ("deployed", "like_deployed", deployed_rate, _NEAR / 3),
        ("best", "best", best_rate, _CROWDING),
    ):
        if steps and wanted and not any(exactly in step.marks for step in steps):
            distances = [abs(step.rate - wanted) for step in steps]
            steps[int(np.argmin(distances))].marks.update([nearly] if min(distances) < reach else [])
    return steps


def _marked_rates(study: Study, model: str) -> tuple[dict[float, set[str]], float | None]:
    """The approval rates of the marked rules that are single cut-offs, and that of the deployed rule in any case."""
    marked: dict[float, set[str]] = {}
    rules, loosest = rule_results(study)[model], APPROVAL_RATES[shown_rates(study, model)].max(initial=0)
    for mark, rule in (("deployed", "deployed"), ("best", "best_cutoff")):
        if rule in rules and 0 < (rate := round(approval_rate(study, rules[rule].approved), 12)) < loosest + _CROWDING:
            as_cutoff = step_decision(study, model, CutoffStep(rate, np.nan))
            if not differing(as_cutoff, rules[rule].approved).any():
                marked.setdefault(rate, set()).add(mark)
    return marked, approval_rate(study, rules["deployed"].approved) if "deployed" in rules else None


def _with_whole_tie(study: Study, model: str, rate: float, loosest: float) -> float:
    """The rate, moved to the nearer end of any large group of equal scores that it would split."""
    order, weight = cutoff_order(study, model), study.reviewed.weight
    ends = np.r_[0, np.cumsum(order.totals(weight))] / weight.sum()
    level = min(int(np.searchsorted(ends, rate - 1e-9)), len(order.values))
    if np.count_nonzero(order.level == level - 1) < study.portfolio.people.enough_rows:
        return rate
    is_nearer_far_end = ends[level] - rate <= rate - ends[level - 1] and ends[level] < loosest + _CROWDING
    return round(float(ends[level if is_nearer_far_end else level - 1]), 12)


def _cutoff_at(study: Study, model: str, rate: float, marks: set[str]) -> float:
    """The cut-off that approves this share: the stated one, a score that many have, or else a round one."""
    rule, order, people = study.spec.rule_of(model), cutoff_order(study, model), study.portfolio.people
    is_stated = rule and rule.cutoff is not None and (rule.score is not None) == study.spec.models[model].has_score
    if "deployed" in marks and is_stated and study.portfolio.strategies[model].cutoff is None:
        return float(cutoffs_of(study, model, study.reviewed))
    weight = study.reviewed.weight * eligible(study, model)
    rows = np.cumsum(order.totals(1.0 * eligible(study, model)))
    last = int(np.searchsorted(rows, rows[-1]))
    level = min(
        int(np.searchsorted(np.cumsum(order.totals(weight)), (rate - 1e-9) * study.reviewed.weight.sum())), last
    )
    if rows[level] - (rows[level - 1] if level else 0) >= people.enough_rows:
        return float(order.values[level])
    below, above = np.minimum(np.searchsorted(rows, rows[level] + np.array([-0.5, 0.5]) * people.enough_rows), last)
    return (
        np.nan
        if above == last
        else roundest_between(order.values[max(min(below, level - 1), 0)], order.values[max(above, level)])
    )


def _apart(study: Study, model: str, steps: list[CutoffStep]) -> list[CutoffStep]:
    """The steps without any whose band holds too few people with an outcome. A marked one pushes out the one before."""
    kept: list[CutoffStep] = []
    for step in steps:
        approved = step_decision(study, model, step)
        while True:
            band = study.reviewed.where(
                differing(approved, step_decision(study, model, kept[-1]) if kept else 0.0)
            ).known
            if len(band) and not band.are_few:
                kept.append(step)
            elif step.marks and kept and not kept[-1].marks:
                kept.pop()
                continue
            break
    return kept
