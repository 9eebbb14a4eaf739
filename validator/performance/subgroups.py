"""How each model does on a subgroup of the loans, against what the whole would lead one to expect.

A subgroup is not blamed for a fault of the whole, nor for holding a narrow range of scores. So it is compared with the
*pooled curve*: the default rate at each score over all the loans. Nor is it blamed for doing as its own PDs say, or for
having been lent in bad times.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from validator.loans import Loans, Sample
from validator.stats.arrays import Floats, Ints, divide, ratio, sum_by, weighted_mean
from validator.stats.contrasts import UNDEFINED, delong_gini, relative_excess
from validator.stats.estimate import Estimate
from validator.stats.grade_tests import binomial_rate
from validator.stats.logit import solve_logit
from validator.stats.proportions import group_rates
from validator.stats.ranking import Ranking, gini
from validator.stats.recalibration import log_odds
from validator.study import Study, shared

SampleNames = tuple[str, ...]
"""The names of neighbouring samples whose loans are taken together."""
Pool = SampleNames | Sample
"""The loans that a subgroup is a part of, and is compared with: whole samples, or a span of the latest loans."""
_LOG_ODDS_STEP = 0.05
"""The width of the bins of log-odds on which a model's PDs are refitted."""


@shared
def pooled_loans(study: Study, pool: Pool) -> Loans:
    """The pool's loans that have a known outcome."""
    if isinstance(pool, Sample):
        return pool.known
    first, last = study.portfolio.samples[pool[0]], study.portfolio.samples[pool[-1]]
    return Loans(study.portfolio, slice(first.start, last.stop)).known


def _totals(study: Study, loans: Loans, share: Floats | float) -> Floats:
    """The weighted number of these loans and, where it is known, their amount, each loan counting by its `share`."""
    weight, amount = loans.weight * share, study.portfolio.amount
    return np.array([weight.sum(), np.nan if amount is None else np.nansum(weight * amount[loans.rows])])


@shared
def _defaulted_totals(study: Study, pool: Pool) -> Floats:
    """The weighted number and amount of the defaults in the pool."""
    loans = pooled_loans(study, pool)
    return _totals(study, loans, loans.outcome)


def size_against_defaults(study: Study, pool: Pool, loans: Loans) -> float:
    """These loans over all the pool's defaults, by number or by amount, whichever is more.

    Times a default rate among these loans, it is the share of all the defaults that this rate comes to.
    """
    return float(np.fmax.reduce(divide(_totals(study, loans, 1.0), _defaulted_totals(study, pool))))


@shared
def pooled_curve(study: Study, pool: Pool, model: str) -> Floats:
    """The isotonic default rate at each row's score, over the pool's loans; NaN for the portfolio's other rows."""
    from scipy.optimize import isotonic_regression

    loans, curve = pooled_loans(study, pool), np.full(study.portfolio.rows, np.nan)
    order = Ranking.of(study.portfolio.scores[model].risk[loans.rows])
    good, bad = order.classes(loans.outcome, loans.design.weight)
    curve[loans.rows] = isotonic_regression(bad / (good + bad), weights=good + bad).x[order.level]
    return curve


@shared
def _smooth_curve(study: Study, pool: Pool, model: str) -> Floats:
    """Each row's PD with its level and slope refitted on the pool's loans; the pooled curve where that fails.

    The pooled curve would follow a subgroup that has a range of scores to itself, and so excuse any miss there.
    """
    loans, pd = pooled_loans(study, pool), study.portfolio.scores[model].pd
    if pd is not None and loans.rarer_outcomes:
        odds = log_odds(pd[loans.rows])
        step = np.rint((odds - odds.min()) / _LOG_ODDS_STEP).astype(np.intp)
        bins = Ranking(step, np.arange(step.max() + 1))
        good, bad = bins.classes(loans.outcome, loans.design.weight)
        centres = np.nan_to_num(divide(bins.totals(odds * loans.design.weight), good + bad))
        terms = np.tile([np.ones(len(centres)), centres], 2)
        fit = solve_logit(terms, np.repeat([0.0, 1.0], len(centres)), np.r_[good, bad])
        if fit.covariance is not None:
            curve = np.full(study.portfolio.rows, np.nan)
            curve[loans.rows] = expit(fit.coefficients[0] + fit.coefficients[1] * odds)
            return curve
    return pooled_curve(study, pool, model)


@shared
def _period_shifts(study: Study, pool: Pool, model: str) -> Floats:
    """How far each period's defaults lie above the smooth curve, in log-odds to a first order."""
    loans, calendar = pooled_loans(study, pool), study.portfolio.calendar
    assert calendar
    curve, period = _smooth_curve(study, pool, model)[loans.rows], calendar.codes[loans.rows]
    excess, variance = (
        sum_by(period, loans.design.weight * terms, len(calendar.labels))
        for terms in (loans.outcome - curve, curve * (1 - curve))
    )
    return np.nan_to_num(divide(excess, variance))


def _rates_of_like_loans(study: Study, pool: Pool, model: str, loans: Loans) -> tuple[float, ...]:
    """The default rate of loans with the same scores as these and, given dates, with the same periods too."""
    curve, calendar = _smooth_curve(study, pool, model)[loans.rows], study.portfolio.calendar
    curves = [curve]
    if calendar:
        shift = _period_shifts(study, pool, model)[calendar.codes[loans.rows]]
        curves.append((curve + shift * curve * (1 - curve)).clip(0, 1))
    return tuple(weighted_mean(rates, loans.design.weight) for rates in curves)


def excess_in_errors(study: Study, pool: Pool, model: str, group: Ints) -> Floats:
    """Roughly how many standard errors each group of the pool's loans defaults above loans with the same scores."""
    loans = pooled_loans(study, pool)
    curve, weight = _smooth_curve(study, pool, model)[loans.rows], loans.design.weight
    excess = sum_by(group, weight * (loans.outcome - curve), 0)
    return divide(excess, np.sqrt(sum_by(group, weight**2 * curve * (1 - curve), 0)))


@dataclass(frozen=True)
class SubgroupPerformance:
    """One model's figures on one subgroup. All are undefined where it is so small that they could describe a person."""

    gini: Estimate = UNDEFINED
    pooled_gini: float = np.nan
    """The Gini that these loans would show if, at each score, they defaulted as often as all the loans do."""
    pd_gini: float = np.nan
    """The Gini that these loans would show if their PDs were true."""
    default_rate: Estimate = UNDEFINED
    exact_rate: Estimate = UNDEFINED
    """The default rate with an interval that holds however few the defaults."""
    mean_pd: float = np.nan
    pooled_rate: float = np.nan
    """The default rate that these loans would show if, at each score, they defaulted as often as all the loans do."""
    like_rates: tuple[float, ...] = ()
    """The default rates of like loans, which are no fault of this subgroup's."""

    @property
    def gini_shortfall(self) -> Estimate:
        """How far the subgroup's Gini falls short of the one that the pooled curve implies."""
        return self.gini.transformed(lambda value: self.pooled_gini - value)

    @property
    def expected_gini(self) -> float:
        """The lower of the Ginis that the pooled curve and the PDs imply."""
        return float(np.fmin(self.pooled_gini, self.pd_gini))

    @property
    def unexplained_shortfall(self) -> Estimate:
        """How far the subgroup's Gini falls short of what both the pooled curve and its PDs imply."""
        return self.gini.transformed(lambda value: self.expected_gini - value)

    @property
    def observed_over_expected(self) -> Estimate:
        """The default rate over the mean PD."""
        return self.default_rate.scaled(ratio(1, self.mean_pd))

    @property
    def gap(self) -> Estimate:
        """The share by which the default rate lies beyond both the mean PD and the pooled curve."""
        return _gap_beyond(self.default_rate, (self.mean_pd, self.pooled_rate))

    @property
    def expected_rate(self) -> float:
        """The default rate nearest to the observed one that the mean PD or like loans account for."""
        return _nearest(self.default_rate.value, (self.mean_pd, *self.like_rates))

    @property
    def unexplained_gap(self) -> Estimate:
        """The share by which the default rate lies beyond both the mean PD and the rates of like loans."""
        return _gap_beyond(self.exact_rate, (self.mean_pd, *self.like_rates))


def _nearest(rate: float, expected: tuple[float, ...]) -> float:
    """The default rate nearest to this one in the range of the expected rates, of which some may be undefined."""
    return float(np.clip(rate, np.fmin.reduce(expected), np.fmax.reduce(expected)))


def _gap_beyond(rate: Estimate, expected: tuple[float, ...]) -> Estimate:
    """The share by which a default rate lies beyond the range of the expected rates."""
    return rate.transformed(lambda value: relative_excess(value, _nearest(value, expected)))


def subgroup_level(study: Study, pool: Pool, model: str, loans: Loans) -> SubgroupPerformance:
    """The model's figures on the level of risk of these loans, without those on ranking, which need a sort."""
    if loans.are_few or not len(loans):
        return SubgroupPerformance()
    return replace(_own_rates(study, model, loans), like_rates=_rates_of_like_loans(study, pool, model, loans))


def _own_rates(study: Study, model: str, loans: Loans) -> SubgroupPerformance:
    """The default rate and the mean PD of these loans."""
    observed, pd = group_rates(loans.outcome, loans.design), study.portfolio.scores[model].pd
    size = float(observed.effective[0])
    return SubgroupPerformance(
        default_rate=observed.estimate(),
        exact_rate=binomial_rate(size, size * float(observed.rate[0])),
        mean_pd=np.nan if pd is None else weighted_mean(pd[loans.rows], loans.design.weight),
    )


def subgroup_performance(
    study: Study, pool: Pool, model: str, loans: Loans, *, is_period: bool = False
) -> SubgroupPerformance:
    """The model's figures on these loans, which have known outcomes and come from `pool`."""
    if loans.are_few or not len(loans):
        return SubgroupPerformance()
    score, weight = study.portfolio.scores[model], loans.design.weight
    order, pooled = Ranking.of(score.risk[loans.rows]), pooled_curve(study, pool, model)[loans.rows]
    pooled_rate = weighted_mean(pooled, weight)
    return replace(
        _own_rates(study, model, loans),
        gini=delong_gini(order, loans.outcome, loans.design),
        pooled_gini=gini(*order.classes(pooled, weight)),
        # A period holds the whole range of scores, so the pooled curve is yardstick enough.
        pd_gini=np.nan if score.pd is None or is_period else gini(*order.classes(score.pd[loans.rows], weight)),
        pooled_rate=pooled_rate,
        like_rates=(pooled_rate,) if is_period else _rates_of_like_loans(study, pool, model, loans),
    )
