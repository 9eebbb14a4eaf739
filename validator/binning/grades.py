"""Each model's grades: from a column, from a master scale, or else bands of its PD or score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.binning.bins import Intervals, quantile_bins
from validator.errors import InputError
from validator.loans import Loans
from validator.portfolio import RARE_LABEL_ROWS, CategoricalColumn, NumericColumn
from validator.results import Message, Value, say
from validator.spec.grading import MOST_GRADES
from validator.stats.arrays import SINGLE_PRECISION, Floats, Ints, divide, sum_by
from validator.stats.proportions import GroupRates, group_rates
from validator.stats.ranking import Ranking
from validator.study import Study, shared

UNGRADED = -1
"""The grade code of a loan that has no grade on the model's scale."""
_BANDS_WITHOUT_GRADES = 10
"""About how many bands of PD or score stand in for grades where a model has none."""


@dataclass(frozen=True)
class Grades:
    """A model's rating scale, and the grade of each row."""

    names: list[str]
    """The names of the grades, safest first, with those of a declared scale that hold no loan."""
    codes: Ints
    """Each row's grade, as its place in `names`, or `UNGRADED`."""
    ranges: Sequence[Value] = ()
    """The PDs or scores that each band covers; empty where the model has grades of its own."""

    def graded(self, loans: Loans) -> Loans:
        """Those of the loans that have a grade."""
        has_grade = self.codes[loans.rows] != UNGRADED
        return loans if has_grade.all() else loans.where(has_grade)

    def ranking(self, loans: Loans) -> Ranking:
        """The loans ranked by grade, safest first. Each must have a grade."""
        return Ranking(self.codes[loans.rows], np.arange(len(self.names)))

    def label(self, grade: int) -> Value:
        """A grade's name, with its range if it is a band."""
        if not self.ranges:
            return self.names[grade]
        return say("{band}: {range}", band=self.names[grade], range=self.ranges[grade])


@shared
def grades(study: Study, model: str) -> Grades:
    """The model's grades: from its column, else from its master scale, else bands of its PD or score."""
    declared = study.spec.models[model]
    if declared.grade:
        return _without_default_grades(_grades_from_column(study, model, declared.grade), declared.default_grades)
    if not declared.master_scale:
        return _bands(study, model)
    tops = np.array(list(declared.master_scale.values())) * (1 + SINGLE_PRECISION)
    return Grades(list(declared.master_scale), np.searchsorted(tops, study.pd(model)))


def _without_default_grades(scale: Grades, default_grades: Sequence[object]) -> Grades:
    """The scale without the grades at its end for loans in default, which were left out and so leave them empty."""
    names, defaulted = list(scale.names), {str(label).strip().casefold() for label in default_grades}
    while names and names[-1].strip().casefold() in defaulted and scale.codes.max() < len(names) - 1:
        names.pop()
    return Grades(names, scale.codes)


def grade_codes_of(study: Study, model: str, column: str) -> Ints:
    """Another column of grades, as places on the model's scale. A label that is not on it is `UNGRADED`."""
    return _grade_codes(study.portfolio.read_labels(column, keep_rare=True), grades(study, model).names)


def _grade_codes(column: CategoricalColumn, names: Sequence[str]) -> Ints:
    """Each row's place among `names`, whatever its label's case and outer spaces."""
    place = {name.strip().casefold(): position for position, name in enumerate(names)}
    lookup = [place.get(label.strip().casefold(), UNGRADED) for label in column.labels]
    return np.array([*lookup, UNGRADED, UNGRADED])[column.codes]


def _grades_from_column(study: Study, model: str, name: str) -> Grades:
    """The grades in a column: in the declared order, or else by the mean rank of their scores."""
    declared, column = study.spec.models[model], study.portfolio.read_labels(name, keep_rare=True)
    if len(column.labels) > MOST_GRADES:
        raise InputError(
            f"models.{model}.grade: '{name}' has {len(column.labels):,} values, over the limit of {MOST_GRADES} "
            "grades. Name the column of grades, or give a master_scale instead."
        )
    names = list(declared.master_scale) or [str(label) for label in declared.grade_order]
    if not names:
        risk = Ranking.of(study.portfolio.scores[model].risk).level.astype(np.float64)
        sums, rows = (sum_by(column.codes, values, column.missing + 1)[: column.rare] for values in (risk, None))
        order = np.argsort(divide(sums, rows), kind="stable")
        places = np.r_[np.argsort(order), UNGRADED, UNGRADED]
        return Grades([column.labels[code] for code in order], places[column.codes])
    codes = _grade_codes(column, names)
    if len(undeclared := column.codes[(codes == UNGRADED) & (column.codes < column.rare)]):
        key = "master_scale" if declared.master_scale else "grade_order"
        raise InputError(
            f"models.{model}.{key} lacks the grade '{column.labels[undeclared.min()]}' of the column '{name}'. Add it."
        )
    return Grades(names, codes)


def _bands(study: Study, model: str) -> Grades:
    """Bands in place of grades: the reference's deciles, or one for each of a few values, as of a PD scale."""
    score, reference = study.portfolio.scores[model], study.reference
    by_pd = score.pd is not None
    falling = not by_pd and study.spec.models[model].higher_is == "safer"
    column = NumericColumn(study.pd(model) * 100 if by_pd else -score.risk if falling else score.risk)
    values = np.unique(column.values)
    if len(values) <= min(MOST_GRADES / 2, len(column.values) / RARE_LABEL_ROWS):
        bins = Intervals.of(column, values[1:], approximate=True)
    else:
        bins = quantile_bins(column, reference, _BANDS_WITHOUT_GRADES)
    codes, ranges = bins.assign(column).astype(np.intp), bins.labels()[: bins.regular]
    if falling:
        codes, ranges = bins.regular - 1 - codes, ranges[::-1]
    return Grades([str(band + 1) for band in range(bins.regular)], codes, ranges)


def grade_heading(study: Study, model: str) -> Message:
    """What a table calls the model's grades or bands."""
    if study.spec.models[model].has_grades:
        return say("Grade")
    return say("PD band, %") if model in study.models_with_pd else say("Score band")


@dataclass(frozen=True)
class GradeOutcomes:
    """The default rate and mean PD of each grade that holds any of some loans with a known outcome."""

    loans: Loans
    """Those of the loans that have a grade."""
    grades: list[int]
    """The grades that hold any of these loans, as places on the model's scale."""
    observed: GroupRates
    """Each grade's loans, defaults and default rate."""
    mean_pd: Floats
    """Each grade's mean PD; NaN for a model with no PD."""

    @property
    def effective_defaults(self) -> Floats:
        """Each grade's defaults in a simple random sample that would be as precise."""
        return self.observed.effective * self.observed.rate


@shared
def grade_outcomes(study: Study, model: str) -> GradeOutcomes:
    """The observed default rate and the mean PD of each of the model's grades, in the sample under review."""
    return grade_outcomes_among(study, model, study.reviewed.known)


def grade_outcomes_among(study: Study, model: str, known: Loans) -> GradeOutcomes:
    """The same among any loans with a known outcome."""
    scale = grades(study, model)
    loans = scale.graded(known)
    occupied = scale.ranking(loans).take(slice(None))
    observed = group_rates(loans.outcome, loans.design, occupied.level, len(occupied.values))
    pd = study.portfolio.scores[model].pd
    expected = occupied.totals(loans.design.weight * (np.nan if pd is None else pd[loans.rows]))
    return GradeOutcomes(loans, occupied.values.tolist(), observed, (expected / observed.weight).clip(0, 1))
