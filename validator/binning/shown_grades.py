"""Each model's grades as a dossier shows them: a grade of too few people is pooled with its neighbour."""

from dataclasses import dataclass, replace

import numpy as np

from validator.binning.grades import UNGRADED, UNNAMED, Grades, grades
from validator.loans import Loans
from validator.stats.arrays import Floats, Ints
from validator.stats.proportions import GroupRates, group_rates
from validator.study import Study, shared


@shared
def shown_places(study: Study, model: str) -> Ints:
    """For each of the model's own grades, its place on the scale that is shown. The last is for the ungraded."""
    scale, loans = grades(study, model), study.reviewed
    size = len(scale.names)
    host = loans.pooled_groups(scale.codes[loans.rows] % (size + 1), size + 1, ordered=size)
    # An empty grade between two that are pooled goes with them.
    for guest in np.flatnonzero(host[:size] != np.arange(size)):
        host[min(guest, host[guest]) : max(guest, host[guest])] = host[guest]
    places = np.r_[0, np.cumsum(np.diff(host[:size]) != 0), UNGRADED]
    return np.asarray(places[host])


@shared
def shown_grades(study: Study, model: str) -> Grades:
    """The model's grades, pooled so that enough of the people under review stand behind each."""
    scale, places = grades(study, model), shown_places(study, model)
    if not are_pooled(study, model) and UNNAMED not in scale.names:
        return scale
    codes, rows = np.r_[places[:-1], UNGRADED][scale.codes], study.reviewed.rows
    codes[rows] = places[scale.codes[rows]]
    members = [np.flatnonzero(places[:-1] == place) for place in range(places.max() + 1)]
    names = [_pooled_name([scale.names[grade] for grade in pool], place) for place, pool in enumerate(members, 1)]
    if not scale.bands:
        return Grades(names, codes)
    between = np.flatnonzero(np.diff(places[:-1][:: -1 if scale.falling else 1]))
    return Grades(names, codes, replace(scale.bands, edges=scale.bands.edges[between]), scale.falling)


def are_pooled(study: Study, model: str) -> bool:
    """Whether any of the model's grades, or its few ungraded loans, are shown together with another."""
    places = shown_places(study, model)
    return bool(places[-1] != UNGRADED or places.max() + 2 < len(places))


def _pooled_name(names: list[str], place: int) -> str:
    """The name of neighbouring grades together, such as "F–G", or "F–…" where a label is too rare to show."""
    named = [name for name in names if name != UNNAMED]
    if not named:
        return f"({place})"
    ends = [UNNAMED] * (names[0] == UNNAMED), [UNNAMED] * (names[-1] == UNNAMED)
    return "–".join([*ends[0], *dict.fromkeys([named[0], named[-1]]), *ends[1]])


@dataclass(frozen=True)
class GradeOutcomes:
    """The default rate and mean PD of each grade that holds any of some loans with a known outcome."""

    scale: Grades
    loans: Loans
    """Those of the loans that have a grade."""
    grades: list[int]
    """The grades that hold any of these loans, as places on the scale."""
    observed: GroupRates
    """Each grade's loans, defaults and default rate."""
    mean_pd: Floats
    """Each grade's mean PD; NaN for a model with no PD."""

    @classmethod
    def of(cls, study: Study, model: str, scale: Grades, known: Loans) -> "GradeOutcomes":
        """The observed default rate and the model's mean PD in each grade of a scale, among loans with an outcome."""
        loans = scale.graded(known)
        occupied = scale.ranking(loans).take(slice(None))
        observed = group_rates(loans.outcome, loans.design, occupied.level, len(occupied.values))
        pd = study.portfolio.scores[model].pd
        expected = occupied.totals(loans.design.weight * (np.nan if pd is None else pd[loans.rows]))
        return cls(scale, loans, occupied.values.tolist(), observed, (expected / observed.weight).clip(0, 1))

    @property
    def effective_defaults(self) -> Floats:
        """Each grade's defaults in a simple random sample that would be as precise."""
        return self.observed.effective * self.observed.rate


@shared
def grade_outcomes(study: Study, model: str) -> GradeOutcomes:
    """The outcomes in each of the model's grades as they are shown, in the sample under review."""
    return GradeOutcomes.of(study, model, shown_grades(study, model), study.reviewed.known)
