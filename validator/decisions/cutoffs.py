"""The cut-offs that a table may show for a model: round steps of approval rate, the deployed one and the best."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from validator.decisions.alike import differing
from validator.decisions.approvals import approval_rate, approve_safest
from validator.decisions.rules import APPROVAL_RATES, rule_results, shown_rates
from validator.decisions.strategy import cutoff_order, cutoffs_of, eligible
from validator.stats.approval import approval_bands
from validator.stats.arrays import Floats, Ints, sum_by
from validator.stats.distribution import roundest_between
from validator.study import Study

_NEAR = 0.15
"""How close to a marked cut-off, in approval rate, the steps are five points and not ten."""
_CROWDING = 0.015
"""How close to a marked cut-off a step gives way to it."""
_Marks = set[str]
"""Any of "deployed", "best", and "like_deployed" where the deployed rule is no single cut-off."""


@dataclass(frozen=True)
class CutoffSteps:
    """A model's cut-offs, tightest first.

    Each is a point of its profit curve or a priced rule, so that no difference between them shows a small group.
    """

    rates: list[float]
    """The share of the applicants that each approves."""
    risks: list[float]
    """Each as a PD, or as a score that is turned to rise with risk; NaN for one that approves all, or nearly."""
    marks: list[_Marks]
    band: Ints
    """For each loan under review, its column of `added`."""
    added: Floats
    """For each cut-off (a row), the share of each band of the loans that it adds to the one before."""

    def sums(self, values: Floats) -> Floats:
        """The sum of a value of each loan over those that each cut-off adds."""
        return np.asarray((self.added * sum_by(self.band, values, self.added.shape[1])).sum(axis=1))

    def place_of(self, mark: str) -> int | None:
        """Which of the cut-offs has this mark, if any has."""
        return next((place for place, marks in enumerate(self.marks) if mark in marks), None)


def cutoff_steps(study: Study, model: str) -> CutoffSteps:
    """The cut-offs to show for the model. There are none where too few people have an outcome."""
    scale, rules = _ScoreScale(study, model), rule_results(study)[model]
    wanted = {
        mark: approval_rate(study, rules[rule].approved)
        for mark, rule in (("deployed", "deployed"), ("best", "best_cutoff"))
        if rule in rules
    }
    marks: dict[float, _Marks] = {}
    for mark, rate in wanted.items():
        as_cutoff = approve_safest(study, model, cutoff_order(study, model), rate)
        if (
            0 < rate < scale.loosest + _CROWDING
            and not differing(as_cutoff, rules["deployed" if mark == "deployed" else "best_cutoff"].approved).any()
        ):
            marks.setdefault(round(rate, 12), set()).add(mark)
    for rate in scale.round_rates(list(wanted.values())):
        if rate and all(abs(rate - other) > _CROWDING for other in marks):
            marks[rate] = set()
    rates = sorted(marks)
    band, shares = approval_bands(cutoff_order(study, model), study.reviewed.weight, np.array([0, *rates]))
    kept = _apart(study, band, shares, [set(), *map(marks.__getitem__, rates)])
    rates = [rates[place - 1] for place in kept[1:]]
    risks = [scale.cutoff_at(rate, is_deployed="deployed" in marks[rate]) for rate in rates]
    steps = CutoffSteps(rates, risks, [marks[rate] for rate in rates], band, np.diff(shares[kept], axis=0))
    # A decision that is no single cut-off, or that differs from one for a few people, is marked where it lies nearest.
    for mark, nearly, reach in (("deployed", "like_deployed", _NEAR / 3), ("best", "best", _CROWDING)):
        distances = np.abs(np.array(rates) - wanted.get(mark, np.inf))
        if steps.place_of(mark) is None and distances.min(initial=1) < reach:
            steps.marks[distances.argmin()].add(nearly)
    return steps


def _apart(study: Study, band: Ints, shares: Floats, marks: list[_Marks]) -> list[int]:
    """The rows of `shares` between which enough people have an outcome. A marked one pushes out the one before."""
    known, people, kept = study.reviewed.known, study.portfolio.people, [0]
    band = band[study.reviewed.known_positions]
    sizes = sum_by(band, None, shares.shape[1])

    def adds_enough(place: int) -> bool:
        added = differing(shares[place], shares[kept[-1]])
        return bool(
            sizes[added].sum() >= people.enough_rows or (sizes[added].any() and not known.where(added[band]).are_few)
        )

    for place in range(1, len(shares)):
        while marks[place] and len(kept) > 1 and not marks[kept[-1]] and not adds_enough(place):
            kept.pop()
        kept += [place] if adds_enough(place) else []
    return kept


@dataclass(frozen=True)
class _ScoreScale:
    """A model's distinct scores among the applicants under review that it may approve, safest first."""

    study: Study
    model: str

    @cached_property
    def loosest(self) -> float:
        """The highest approval rate that is priced."""
        return float(APPROVAL_RATES[shown_rates(self.study, self.model)].max(initial=0))

    @cached_property
    def _rows_before(self) -> Floats:
        """The number of rows before each score, and then that of all."""
        rows = cutoff_order(self.study, self.model).totals(1.0 * eligible(self.study, self.model))
        return np.append(0.0, np.cumsum(rows[rows > 0]))

    @cached_property
    def _rate_before(self) -> Floats:
        """Likewise the approval rate."""
        totals = cutoff_order(self.study, self.model).totals(self.study.reviewed.weight)
        return np.append(0.0, np.cumsum(totals[: len(self._rows_before) - 1]) / totals.sum())

    def _last_approved(self, rate: float) -> int:
        return int(np.searchsorted(self._rate_before[1:-1], rate - 1e-9))

    def _is_crowded(self, level: int) -> bool:
        return bool(self._rows_before[level + 1] - self._rows_before[level] >= self.study.portfolio.people.enough_rows)

    def round_rates(self, centres: list[float]) -> list[float]:
        """Round approval rates, closer together near these. None splits many equal scores."""
        rates = []
        for point in shown_rates(self.study, self.model).tolist():
            rate, is_near = (
                float(APPROVAL_RATES[point]),
                any(abs(centre - APPROVAL_RATES[point]) < _NEAR for centre in centres),
            )
            if not point or (point % (5 if is_near else 10) and rate < self.loosest):
                continue
            if self._is_crowded(level := self._last_approved(rate)):
                before, after = self._rate_before[level : level + 2].tolist()
                rate = round(
                    after if after - rate <= rate - before and after < self.loosest + _CROWDING else before, 12
                )
            rates.append(rate)
        return rates

    def cutoff_at(self, rate: float, *, is_deployed: bool) -> float:
        """The cut-off that approves this share: the stated one, a score that many have, or else a round one."""
        study, rule = self.study, self.study.spec.rule_of(self.model)
        is_stated = (
            rule and rule.cutoff is not None and (rule.score is not None) == study.spec.models[self.model].has_score
        )
        if is_deployed and is_stated and study.portfolio.strategies[self.model].cutoff is None:
            return float(cutoffs_of(study, self.model, study.reviewed))
        scores, level = cutoff_order(study, self.model).values, self._last_approved(rate)
        if self._is_crowded(level):
            return float(scores[level])
        around = self._rows_before[level + 1] + np.array([-0.5, 0.5]) * study.portfolio.people.enough_rows
        below, above = np.searchsorted(self._rows_before[1:], around).tolist()
        return (
            np.nan
            if above >= len(self._rows_before) - 2
            else roundest_between(scores[max(min(below, level - 1), 0)], scores[max(above, level)])
        )
