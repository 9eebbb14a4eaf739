"""Each model's grades: from a column, from a master scale, or else bands of its PD or score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from validator.binning.bins import Intervals, quantile_bins
from validator.errors import InputError
from validator.loans import Loans
from validator.portfolio import CategoricalColumn, NumericColumn
from validator.results import Message, Value, say
from validator.spec.grading import MOST_GRADES
from validator.stats.arrays import SINGLE_PRECISION, Ints, divide, sum_by
from validator.stats.ranking import Ranking
from validator.study import Study, shared

UNGRADED = -1
"""The grade code of a loan that has no grade on the model's scale."""
UNNAMED = "…"
"""The name of a grade whose label is neither declared nor common, and so could be anything, a person's too."""
_FEWEST_ROWS_A_VALUE = 10
"""The fewest rows that a PD or score must have on average, for each of its values to be a band."""
_BANDS_WITHOUT_GRADES = 10
"""About how many bands of PD or score stand in for grades where a model has none."""


@dataclass(frozen=True)
class Grades:
    """A rating scale, and the grade of each row. Figures by grade are shown only on that of `shown_grades`."""

    names: list[str]
    """The names of the grades, safest first, with those of a declared scale that hold no loan."""
    codes: Ints
    """Each row's grade, as its place in `names`, or `UNGRADED`."""
    bands: Intervals | None = None
    """The PDs or scores that the bands cover; None where the model has grades of its own."""
    falling: bool = False
    """Whether the safest band has the highest scores."""
    labels: Sequence[str] = ()
    """The data's own label for each grade, where some are `UNNAMED`. They are for matching, never for print."""

    def graded(self, loans: Loans) -> Loans:
        """Those of the loans that have a grade."""
        has_grade = self.codes[loans.rows] != UNGRADED
        return loans if has_grade.all() else loans.where(has_grade)

    def ranking(self, loans: Loans) -> Ranking:
        """The loans ranked by grade, safest first. Each must have a grade."""
        return Ranking(self.codes[loans.rows], np.arange(len(self.names)))

    def label(self, grade: int) -> Value:
        """A grade's name, with its range if it is a band."""
        if not self.bands:
            return self.names[grade]
        covered = self.bands.labels()[len(self.names) - 1 - grade if self.falling else grade]
        return say("{band}: {range}", band=self.names[grade], range=covered)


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
    return replace(scale, names=names, labels=scale.labels[: len(names)])


def grade_codes_of(study: Study, model: str, column: str) -> Ints:
    """Another column of grades, as places on the model's scale. A label that is not on it is `UNGRADED`."""
    scale = grades(study, model)
    return _grade_codes(study.portfolio.read_labels(column, keep_rare=True), scale.labels or scale.names)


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
        labels = [column.labels[code] for code in order]
        common = {*study.portfolio.read_labels(name).labels, *map(str, declared.default_grades)}
        return Grades([label if label in common else UNNAMED for label in labels], places[column.codes], labels=labels)
    codes = _grade_codes(column, names)
    if len(undeclared := column.codes[(codes == UNGRADED) & (column.codes < column.rare)]):
        key = "master_scale" if declared.master_scale else "grade_order"
        raise InputError(
            f"models.{model}.{key} lacks the grade '{column.labels[undeclared.min()]}' of the column '{name}'. "
            "If it is a grade, add it; the dossier then prints it. If not, correct the cell."
        )
    return Grades(names, codes)


def _bands(study: Study, model: str) -> Grades:
    """Bands in place of grades: the reference's deciles, or one for each of a few values, as of a PD scale."""
    score, reference = study.portfolio.scores[model], study.reference
    by_pd = score.pd is not None
    falling = not by_pd and study.spec.models[model].higher_is == "safer"
    column = NumericColumn(study.pd(model) * 100 if by_pd else -score.risk if falling else score.risk)
    values = np.unique(column.values)
    if len(values) <= min(MOST_GRADES / 2, len(column.values) / _FEWEST_ROWS_A_VALUE):
        grouping = slice(None), np.searchsorted(values, column.values)
        is_rare = study.portfolio.people.are_few_in(grouping, len(values))
        bins = Intervals.of(column, values[~is_rare][1:], approximate=True)
    else:
        bins = quantile_bins(column, reference, _BANDS_WITHOUT_GRADES)
    codes, names = bins.assign(column).astype(np.intp), [str(band + 1) for band in range(bins.regular)]
    return Grades(names, bins.regular - 1 - codes if falling else codes, bins, falling)


def grade_heading(study: Study, model: str) -> Message:
    """What a table calls the model's grades or bands."""
    if study.spec.models[model].has_grades:
        return say("Grade")
    return say("PD band, %") if model in study.models_with_pd else say("Score band")
