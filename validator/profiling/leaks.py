"""How much of the outcome each feature gives away by itself."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from validator.binning.bins import fine_bins
from validator.column_names import column_key
from validator.loans import Loans
from validator.portfolio import Column, NumericColumn
from validator.profiling.accrual import Dwindling, dwindling
from validator.results import Figure, Measure, Unit, index, say
from validator.stats.arrays import Flags, Floats, Ints, sum_by, weighted_sum
from validator.stats.estimate import Estimate, normal_estimate
from validator.stats.ranking import Ranking, auc_influence_by_score, gini
from validator.stats.separation import high_gini
from validator.study import Concern, Study, Trial, shared

_LEAK = Concern(
    limit="leakage",
    title=say("A feature gives the outcome away"),
    observation=say("{item} alone has a Gini of {value:full}."),
    action=say(
        "Establish when the value becomes known. If that is after the decision, refit any model that uses it, "
        "and take it out of data.features. If it is before, listing it in data.known_at_decision answers an amber "
        "finding."
    ),
    cause="leak",
)
"""The concern that one feature alone predicts default too well to have been known in advance."""
_LEAK_IN_GAPS = replace(
    _LEAK, observation=say("{item} alone has a Gini of {value:full}; whether it is missing has {gaps} by itself.")
)
"""The same concern, for a feature whose gaps tell much of the outcome."""
_CERTAIN_DEFAULTS = replace(
    _LEAK,
    limit="certain_defaults",
    observation=say("Some values of {item} occur all but only in defaulted loans, and mark {value} of all defaults."),
)
"""The concern that some values of a feature occur all but only in defaulted loans."""
_DOMINANT = Concern(
    limit="dominant_feature",
    title=say("A feature is far stronger than the rest"),
    observation=say("{item} alone has a Gini of {value:full}, where the best of the ordinary features has {rest}."),
    action=say(
        "Establish when the value becomes known. If that is before the decision, list it in data.known_at_decision. "
        "If not, refit any model that uses it."
    ),
    cause="leak",
)
"""The concern that a feature stands so far above the others that it may have been recorded after the decision."""
_BUILDS_UP = replace(
    _DOMINANT,
    limit="accruing_feature",
    title=say("A count seems to build up after the decision"),
    observation=say(
        "{item} predicts default, and its mean was level until {period}. It then falls cohort by cohort, by {value}, "
        "as if the younger loans had had less time to add to it."
    ),
)
"""The concern that a count is lower the younger the loan, because it grows during the loan's life."""
_TELLING_GINI = 0.2
"""The Gini from which a count predicts default well enough for its timing to matter."""
_ORDINARY_GINI = 0.6
"""The Gini of a good bureau score, which is the most that one feature ordinarily reaches."""
_CLEAR_LEAD = 0.15
"""By how much a feature's Gini must exceed that of every ordinary feature, for it to stand apart from them."""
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
    dominance: Measure | None
    """The same Gini against a lower limit, if the feature stands far above the ordinary ones."""
    accrual: Measure | None = None
    """Its fall over the youngest cohorts, if it is a predictive count that dwindles."""

    @property
    def measures(self) -> list[Measure]:
        """Those of its figures that may be rated."""
        return [self.raw_gini, self.certain_defaults, *filter(None, [self.dominance, self.accrual])]


@shared
def leak_screen(study: Study) -> dict[str, LeakScreen]:
    """Screen every feature, on all samples together. Empty unless there are both defaults and good loans."""
    known, features = study.everyone.known, study.portfolio.features
    if not (features and known.rarer_outcomes):
        return {}
    half_and_outcome = _half_and_outcome(study, known)

    def screen(name: str) -> tuple[tuple[Estimate, float, float], Dwindling | None]:
        column = study.portfolio.read_feature(name)
        found = _screen_feature(study, known, half_and_outcome, column)
        return found, dwindling(column, study.portfolio.calendar) if found[0].value > _TELLING_GINI else None

    figures = study.workers.spread(screen, features, "Screening for leaks")
    ordinary = max((estimate.value for (estimate, _, _), _ in figures if estimate.value <= _ORDINARY_GINI), default=0.0)
    return {
        name: _rate_feature(study, name, *found, ordinary)._replace(accrual=_rate_accrual(study, name, fall))
        for name, (found, fall) in zip(features, figures, strict=True)
    }


def _rate_accrual(study: Study, name: str, found: Dwindling | None) -> Measure | None:
    """Rate a count's fall over the youngest cohorts, unless the spec confirms its timing."""
    if not found or is_confirmed(study, name):
        return None
    users, family = study.possible_users(name), len(study.portfolio.features)
    trial = Trial(_BUILDS_UP, family=family, screening=True, affects=users, details={"period": found.period})
    return study.measure("accrual_fall", found.fall, Unit.PERCENT, item=name, trial=trial)


def _rate_feature(study: Study, name: str, estimate: Estimate, gaps: float, certain: float, rest: float) -> LeakScreen:
    """Rate one feature's figures. `rest` is the Gini of the best ordinary feature."""
    known, users = study.everyone.known, study.possible_users(name)
    if known.rarer_outcomes < study.rating_rule.min_defaults and estimate.value > _ORDINARY_GINI:
        estimate = high_gini(estimate.value, known.outcome, known.design)
    details = {"gaps": index(gaps), "rest": index(rest)}
    trial = partial(Trial, defaults=known.rarer_outcomes, affects=users, details=details, exact=True)
    confirmed, family = is_confirmed(study, name), len(study.portfolio.features)
    measure = partial(measure_suspicion, study, confirmed=confirmed, item=name)
    concern = _LEAK_IN_GAPS if gaps > estimate.value / 2 else _LEAK
    raw_gini = measure("raw_gini", estimate, Unit.INDEX, trial(concern, family=family))
    rate_certain = certain > 0 and raw_gini.rating != "red"
    marked = measure("certain_defaults", certain, Unit.PERCENT, trial(_CERTAIN_DEFAULTS) if rate_certain else None)
    dominance = None
    stands_apart = estimate.value > max(_ORDINARY_GINI, rest + _CLEAR_LEAD)
    if stands_apart and not (confirmed or raw_gini.flagged or marked.flagged):
        # Among many features and few defaults, some stand apart by chance.
        tries = family if estimate.between(study.tail / family)[0] < rest else 1
        question = trial(_DOMINANT, family=tries, null=_ORDINARY_GINI, screening=True)
        dominance = measure("dominant_gini", estimate, Unit.INDEX, question)
    return LeakScreen(raw_gini, index(gaps), marked, dominance)


def is_confirmed(study: Study, column: str) -> bool:
    """Whether the spec confirms that the column holds only what was known at the decision."""
    return column_key(column) in _confirmed_keys(study)


@shared
def _confirmed_keys(study: Study) -> frozenset[str]:
    return frozenset(map(column_key, study.spec.data.known_at_decision))


def measure_suspicion(
    study: Study, metric: str, value: Estimate | float, unit: Unit, trial: Trial | None, *, confirmed: bool, **of: Any
) -> Measure:
    """State a sign of a leak. Amber asks when the column is known, so where that is `confirmed` it is not rated."""
    measure = study.measure(metric, value, unit, trial=trial, **of)
    return study.measure(metric, value, unit, **of) if confirmed and measure.rating == "amber" else measure


def leaking_features(study: Study) -> list[str]:
    """The features that give the outcome away by more than the policy allows."""
    screens = leak_screen(study)
    return [name for name, screen in screens.items() if screen.raw_gini.flagged or screen.certain_defaults.flagged]


def dominant_features(study: Study) -> list[str]:
    """The features that stand so far above the rest that their timing must be confirmed."""
    return [name for name, screen in leak_screen(study).items() if screen.dominance and screen.dominance.flagged]


def accruing_features(study: Study) -> list[str]:
    """The counts that seem to build up after the decision."""
    return [name for name, screen in leak_screen(study).items() if screen.accrual and screen.accrual.flagged]


def suspect_features(study: Study) -> list[str]:
    """The features that give the outcome away, and then those that may."""
    return list(dict.fromkeys([*leaking_features(study), *dominant_features(study), *accruing_features(study)]))


def feature_gini(study: Study, known: Loans, name: str) -> float:
    """One feature's own Gini on these loans, which must all have an outcome."""
    return _screen_feature(study, known, _half_and_outcome(study, known), study.portfolio.read_feature(name))[0].value


def _half_and_outcome(study: Study, known: Loans) -> Ints:
    """Each loan's random half, 0 or 1, and 2 more if it defaulted."""
    return (known.design.folds(2, study.spec.seed) + 2 * known.outcome).astype(np.uint8)


def _screen_feature(
    study: Study, known: Loans, half_and_outcome: Ints, column: Column
) -> tuple[Estimate, float, float]:
    """One feature's Gini, the Gini of its being missing, and the share of defaults that it marks for certain.

    The Gini is the better of two readings of fine bins: in their own order, or by the other half's default rates.
    """
    bins, design, rules = fine_bins(column, known, _FINE_BINS), known.design, study.evidence_rules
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
    if gini_of_gaps and _sets_a_few_apart(known, cell >= 4 * (len(bins) - 1)):
        gini_of_gaps = np.nan

    # Both halves together: the bins whose loans all but surely default, and are too many to do so by chance.
    total, bad = total.reshape(2, -1).sum(axis=0), bad.reshape(2, -1).sum(axis=0)
    log_chance = total * design.units / len(known) * np.log(bad.sum() / total.sum())
    certain = (bad >= rules.certain_default_rate * total) & (log_chance < np.log(rules.certain_by_chance))
    return raw_gini, gini_of_gaps, float(bad[certain].sum() / bad.sum())


def _sets_a_few_apart(loans: Loans, chosen: Flags) -> bool:
    """Whether the chosen loans, or the others, belong to too few people."""
    rows = int(np.count_nonzero(chosen))
    is_doubtful = min(rows, len(loans) - rows) < loans.portfolio.people.enough_rows
    return is_doubtful and (loans.where(chosen).are_few or loans.where(~chosen).are_few)
