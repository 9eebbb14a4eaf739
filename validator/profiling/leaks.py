"""How much of the outcome each feature gives away by itself."""

from dataclasses import dataclass

import numpy as np

from validator.binning.bins import fine_bins
from validator.loans import Loans
from validator.portfolio import Column, NumericColumn
from validator.results import Figure, Measure, Unit, index, say
from validator.stats.arrays import Floats, Ints, sum_by, weighted_sum
from validator.stats.estimate import Estimate, normal_estimate
from validator.stats.ranking import Ranking, auc_influence_by_score, gini
from validator.study import Concern, Study, Trial, shared

_LEAK = Concern(
    limit="leakage",
    title=say("A feature gives the outcome away"),
    observation=say("{item} alone has a Gini of {value:full}; whether it is missing has {gaps} by itself."),
    action=say(
        "Establish when the value becomes known. If that is after the decision, refit any model that uses it, "
        "and take it out of data.features."
    ),
    cause="leak",
)
_CERTAIN = Concern(
    limit="certain_defaults",
    title=_LEAK.title,
    observation=say("Some values of {item} occur all but only in defaulted loans, and mark {value} of all defaults."),
    action=_LEAK.action,
    cause=_LEAK.cause,
)
_BINS = 40
_ALL_BUT_CERTAIN = 0.95
_BEYOND_CHANCE = 1e-9


@dataclass(frozen=True)
class LeakScreen:
    of_values: Measure
    of_gaps: Figure
    certain_defaults: Measure
    """The share of defaults in bins that hold next to no good loan, as with a sum recovered."""

    @property
    def leaks(self) -> bool:
        return self.of_values.flagged or self.certain_defaults.flagged


@shared
def leak_screen(study: Study) -> dict[str, LeakScreen]:
    known, features = study.everyone.known, study.portfolio.features
    if not known.rarer_outcomes:
        return {}
    quarter = (known.design.folds(2, study.spec.seed) + 2 * known.outcome).astype(np.uint8)
    ginis = study.workers.spread(
        lambda name: _ginis(study.portfolio.read_feature(name), known, quarter), features, "Screening for leaks"
    )
    found = {}
    for name, (of_values, of_gaps, certain) in zip(features, ginis, strict=True):
        gaps, users = index(of_gaps), study.possible_users(name)
        trial = Trial(_LEAK, known.rarer_outcomes, len(features), affects=users, details={"gaps": gaps})
        raw_gini = study.measure("raw_gini", of_values, Unit.INDEX, item=name, trial=trial)
        second = Trial(_CERTAIN, known.rarer_outcomes, affects=users) if certain and raw_gini.rating != "red" else None
        found[name] = LeakScreen(
            raw_gini, gaps, study.measure("certain_defaults", certain, Unit.PERCENT, item=name, trial=second)
        )
    return found


def leaking_features(study: Study) -> list[str]:
    return [name for name, strength in leak_screen(study).items() if strength.leaks]


def _ginis(column: Column, known: Loans, quarter: Ints) -> tuple[Estimate, float, float]:
    """The better of two readings of fine bins: in their own order, or by the other half's default rates.

    `quarter` is each loan's half, 0 or 1, and 2 more if it defaulted.
    """
    bins, design = fine_bins(column, known, _BINS), known.design
    cell = bins.assign(column.take(known.rows)) * 4 + quarter
    totals = sum_by(cell, design.weight if design.weighted else None, 4 * len(bins))
    good, bad = totals.reshape(-1, 4).T.reshape(2, -1)
    every = good + bad
    # One average loan is added to each bin, so that an empty one sits in the middle.
    risks: list[Floats] = [np.roll((bad + bad.sum() / every.sum()) / (every + 1), len(bins))]
    if isinstance(column, NumericColumn):
        place = np.arange(len(bins), dtype=np.float64)
        place[bins.regular :] = bins.regular / 2
        risks += [np.tile(place, 2), -np.tile(place, 2)]

    def gini_of(risk: Floats) -> float:
        order = Ranking.of(risk)
        return gini(order.totals(good), order.totals(bad))

    best = Ranking.of(max(risks, key=gini_of))
    auc, pulls = auc_influence_by_score(best.totals(good), best.totals(bad), known.defaults, design)
    pull = pulls[:, best.level].reshape(4, -1).T.ravel()
    variance = weighted_sum(pull**2, totals) if design.simple else design.variance(design.weight * pull[cell])
    of_values = normal_estimate(2 * auc - 1, 2 * np.sqrt(variance)).clipped(-1, 1)
    of_gaps = abs(gini_of(np.tile(np.arange(len(bins)) == len(bins) - 1, 2).astype(np.float64)))
    return of_values, of_gaps, _certain_share(every.reshape(2, -1).sum(axis=0), bad.reshape(2, -1).sum(axis=0), known)


def _certain_share(every: Floats, bad: Floats, known: Loans) -> float:
    draws = every * known.design.units / len(known)
    certain = (bad >= _ALL_BUT_CERTAIN * every) & (draws * np.log(bad.sum() / every.sum()) < np.log(_BEYOND_CHANCE))
    return float(bad[certain].sum() / bad.sum())
