"""The loans that were in default already when they were scored, and so test no forecast."""

from collections.abc import Callable

import numpy as np

from validator.loaders.cells.labels import CodedText
from validator.spec import Model
from validator.spec.grading import grade_key
from validator.stats.arrays import SINGLE_PRECISION, Flags, Floats

_LEAST_DEFAULTS_LEFT = 0.1
"""The share of their expected defaults that the other loans must keep. With fewer, a PD of 1 is the outcome itself."""
_HIGHEST_NEXT_PD = 0.8
"""The highest mean PD of the next riskiest loans at which PDs of 1 still stand apart from the model's estimates."""
_BY_CHANCE = 1e-3
"""PDs of 1 are a mark only if as many of the next riskiest loans would all default less often than this."""


def in_default_grades(model: Model, grades: CodedText | None, pd: Floats | None, rows: int) -> Flags:
    """Which rows have one of the model's default grades: in its column of grades, or else on its master scale."""
    if grades is not None:
        return grades.rows_with(grades.among(model.default_grades))
    if model.grade or pd is None:
        return np.zeros(rows, bool)
    declared = {*map(grade_key, model.default_grades)}
    places = [place for place, grade in enumerate(model.master_scale) if grade_key(grade) in declared]
    tops = np.array(list(model.master_scale.values())) * (1 + SINGLE_PRECISION)
    return np.isin(np.searchsorted(tops, pd), places)


def marked_by_pd(pd: Floats, outcome: Floats, in_use: Flags, read_grades: Callable[[], CodedText | None]) -> Flags:
    """Which rows have a PD of 1 as a mark of default. None do where that is an estimate, a fault or a leak."""
    certain, nobody = in_use & (pd == 1), np.zeros(len(pd), bool)
    if not certain.any():
        return nobody
    others = in_use & (pd < 1)
    observed = others & ~np.isnan(outcome)
    mostly_default = (outcome[certain] == 1).sum() > (outcome[certain] == 0).sum()
    if not (mostly_default and outcome[observed].sum() > _LEAST_DEFAULTS_LEFT * pd[observed].sum() > 0):
        return nobody
    grades = read_grades()
    has_own_grade = grades is not None and not np.isin(grades.codes[others], np.unique(grades.codes[certain])).any()
    return certain if has_own_grade or _stand_apart(int(certain.sum()), pd[others]) else nobody


def _stand_apart(certain: int, others: Floats) -> bool:
    """Whether so many PDs of 1 are not just the end of the other PDs' range, as a tree's or an isotonic curve's are."""
    # Such a model is as sure of its safest loans, and gives them 0.
    if (others == 0).sum() >= certain:
        return False
    start = max(len(others) - certain, 0)
    next_pd = float(np.partition(others, start)[start:].mean())
    return next_pd < _HIGHEST_NEXT_PD and next_pd**certain < _BY_CHANCE
