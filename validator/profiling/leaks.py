"""How much of the outcome each feature gives away by itself."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from validator.binning.bins import fine_bins
from validator.portfolio import NumericColumn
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
"""The concern that one feature alone predicts default too well to have been known in advance."""
_CERTAIN_DEFAULTS = replace(
    _LEAK,
    limit="certain_defaults",
    observation=say("Some values of {item} occur all but only in defaulted loans, and mark {value} of all defaults."),
)
"""The concern that some values of a feature occur all but only in defaulted loans."""
_FINE_BINS = 40
"""About how many bins a number is cut into when it is screened for a leak."""


class LeakScreen(NamedTuple):
    """How much of the outcome one feature gives away."""

    raw_gini: Measure
    """The rated Gini of the feature alone, on fine bins of its values."""
    gini_of_gaps: Figure
    """The Gini of whether the value is missing."""
    certain_defaults: Measure
    """The share of defaults in bins that hold next to no good loan, as with a sum recovered."""


@shared
def leak_screen(study: Study) -> dict[str, LeakScreen]:
    """Screen every feature, on all samples together. Empty unless there are both defaults and good loans."""
    known, features = study.everyone.known, study.portfolio.features
    if not known.rarer_outcomes:
        return {}
    half_and_outcome = (known.design.folds(2, study.spec.seed) + 2 * known.outcome).astype(np.uint8)
    figures = study.workers.spread(partial(_screen_feature, study, half_and_outcome), features, "Screening for leaks")
    screens = {}
    for name, (estimate, gini_of_gaps, certain) in zip(features, figures, strict=True):
        gaps, users = index(gini_of_gaps), study.possible_users(name)
        trial = Trial(_LEAK, known.rarer_outcomes, len(features), affects=users, details={"gaps": gaps})
        raw_gini = study.measure("raw_gini", estimate, Unit.INDEX, item=name, trial=trial)
        second = (
            Trial(_CERTAIN_DEFAULTS, known.rarer_outcomes, affects=users)
            if certain and raw_gini.rating != "red"
            else None
        )
        screens[name] = LeakScreen(
            raw_gini, gaps, study.measure("certain_defaults", certain, Unit.PERCENT, item=name, trial=second)
        )
    return screens


def leaking_features(study: Study) -> list[str]:
    """The features that give the outcome away by more than the policy allows."""
    screens = leak_screen(study)
    return [name for name, screen in screens.items() if screen.raw_gini.flagged or screen.certain_defaults.flagged]


def _screen_feature(study: Study, half_and_outcome: Ints, name: str) -> tuple[Estimate, float, float]:
    """One feature's Gini, the Gini of its being missing, and the share of defaults that it marks for certain.

    The Gini is the better of two readings of fine bins: in their own order, or by the other half's default rates.
    `half_and_outcome` is each loan's half, 0 or 1, and 2 more if it defaulted.
    """
    column, known, rules = study.portfolio.read_feature(name), study.everyone.known, study.evidence_rules
    bins, design = fine_bins(column, known, _FINE_BINS), known.design
    cell = bins.assign(column.take(known.rows)) * 4 + half_and_outcome
    totals = sum_by(cell, design.weight if design.weighted else None, 4 * len(bins))
    good, bad = totals.reshape(-1, 4).T.reshape(2, -1)
    total = good + bad
    # One average loan is added to each bin, so that an empty one sits in the middle.
    risks: list[Floats] = [np.roll((bad + bad.sum() / total.sum()) / (total + 1), len(bins))]
    if isinstance(column, NumericColumn):
        place = np.arange(len(bins), dtype=np.float64)
        place[bins.regular :] = bins.regular / 2
        risks += [np.tile(place, 2), -np.tile(place, 2)]

    def gini_of(risk: Floats) -> float:
        order = Ranking.of(risk)
        return gini(order.totals(good), order.totals(bad))

    best = Ranking.of(max(risks, key=gini_of))
    auc, influences = auc_influence_by_score(best.totals(good), best.totals(bad), known.defaults, design)
    influence = influences[:, best.level].reshape(4, -1).T.ravel()
    variance = weighted_sum(influence**2, totals) if design.simple else design.variance(design.weight * influence[cell])
    raw_gini = normal_estimate(2 * auc - 1, 2 * np.sqrt(variance)).clipped(-1, 1)
    gini_of_gaps = abs(gini_of(np.tile(np.arange(len(bins)) == len(bins) - 1, 2).astype(np.float64)))

    # Both halves together: the bins whose loans all but surely default, and are too many to do so by chance.
    total, bad = total.reshape(2, -1).sum(axis=0), bad.reshape(2, -1).sum(axis=0)
    log_chance = total * design.units / len(known) * np.log(bad.sum() / total.sum())
    certain = (bad >= rules.certain_default_rate * total) & (log_chance < np.log(rules.certain_by_chance))
    return raw_gini, gini_of_gaps, float(bad[certain].sum() / bad.sum())
