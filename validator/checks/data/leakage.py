from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from validator.analyses.bins import fine_bins
from validator.checks.presenting import flagged_items, worst_first
from validator.declaration import FEATURES, OUTCOMES, check
from validator.portfolio import Column, Numbers
from validator.results import Block, Table, Unit, conclusion, count, index, lead, say, some
from validator.stats.arrays import Floats, Ints, mean, sum_by
from validator.stats.estimate import Estimate, normal
from validator.stats.ranking import Ranking, auc_influence, gini
from validator.study import Concern, Loans, Study, Trial

_LEAK = Concern(
    limit="leakage",
    title=say("A feature gives the outcome away"),
    observation=say("{item} alone has a Gini of {value:full}; whether it is missing has {gaps} by itself."),
    action=say(
        "Establish when the value becomes known. If that is after the decision, refit any model that uses it, "
        "and take it out of data.features."
    ),
)
_BINS = 40
_SHOWN = 5


@dataclass(frozen=True)
class _Strength:
    of_values: Estimate
    of_gaps: float


@check("data.leakage", say("Leakage of the outcome"), needs=[FEATURES, OUTCOMES], limits=["leakage"])
def leakage(study: Study) -> Iterator[Block]:
    known, features = study.everyone.known, study.portfolio.features
    unit = np.arange(len(known)) if known.design.borrower is None else known.design.borrower
    half = np.random.default_rng(study.spec.seed).permutation(known.design.units)[unit] % 2
    strengths = study.workers.map(
        lambda name: _strength(study.portfolio.read_feature(name), known, half), features, "Screening for leaks"
    )
    rows = []
    for name, strength in zip(features, strengths, strict=True):
        gaps = index(strength.of_gaps)
        trial = Trial(
            _LEAK, known.rarer_outcomes, len(features), affects=study.possible_users(name), details={"gaps": gaps}
        )
        rows.append((name, study.measure("raw_gini", strength.of_values, Unit.INDEX, item=name, trial=trial), gaps))
    rows.sort(key=lambda row: worst_first([row[1]]))

    if leaks := flagged_items(row[1] for row in rows):
        verdict = say("The outcome can be all but read off {features}, which points to a leak.", features=some(leaks))
        yield conclusion(verdict, "caveat")
    else:
        verdict = say(
            "The strongest single feature of {all} is {name}, with a Gini of {gini:full}.",
            all=count(len(rows)),
            name=rows[0][0],
            gini=rows[0][1],
        )
    yield lead(verdict)
    yield Table(
        title=say("The strongest single features, all samples together"),
        columns=[say("Feature"), say("Gini of its values"), say("Gini of being missing")],
        rows=[list(row) for row in rows],
        shown=max(_SHOWN, min(len(leaks), 4 * _SHOWN)),
    )


def _strength(column: Column, known: Loans, half: Ints) -> _Strength:
    """The better of two readings of fine bins: in their own order, or by the other half's default rates."""
    bins = fine_bins(column, known, _BINS)
    cell, weight = bins.assign(column)[known.rows] + len(bins) * half, known.design.weight
    every, bad = (sum_by(cell, one, 2 * len(bins)) for one in (weight, weight * known.outcome))
    # One average loan is added to each bin, so that an empty one sits in the middle.
    risks: list[Floats] = [np.roll((bad + mean(known.outcome, weight)) / (every + 1), len(bins))]
    if isinstance(column, Numbers):
        place = np.arange(len(bins), dtype=np.float64)
        place[bins.regular :] = bins.regular / 2
        risks += [np.tile(place, 2), -np.tile(place, 2)]

    def gini_of(risk: Floats) -> float:
        order = Ranking.of(risk)
        return gini(order.totals(every - bad), order.totals(bad))

    best = Ranking.of(max(risks, key=gini_of))
    auc, influence = auc_influence(Ranking(best.level[cell], best.values), known.outcome, known.design)
    of_values = normal(2 * auc - 1, 2 * np.sqrt(known.design.variance(influence))).clipped(-1, 1)
    return _Strength(of_values, abs(gini_of(np.tile(np.arange(len(bins)) == len(bins) - 1, 2).astype(np.float64))))
