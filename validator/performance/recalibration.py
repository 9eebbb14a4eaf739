"""Cross-fitted recalibration of the sample under review: no row is scored by a calibrator that saw it."""

from typing import Literal

import numpy as np

from validator.performance.models import ranking
from validator.stats.arrays import Floats, Ints, weighted_mean
from validator.stats.recalibration import log_odds
from validator.study import Study, shared

FOLDS = 5
Method = Literal["isotonic", "platt"]


@shared
def folds(study: Study) -> Ints:
    return study.reviewed.design.folds(FOLDS, study.spec.seed)


def can_recalibrate(study: Study) -> bool:
    """Whether goods and bads are left whichever fold is held out."""
    outcome = study.reviewed.outcome
    return all(len(np.unique(folds(study)[outcome == value])) > 1 for value in (0, 1))


@shared
def recalibrated(study: Study, model: str, method: Method) -> Floats:
    """A PD for each row, those with no outcome too."""
    loans, order, fold = study.reviewed, ranking(study, study.headline, model), folds(study)
    outcome, weight = np.nan_to_num(loans.outcome), loans.design.weight * ~np.isnan(loans.outcome)
    score = order.values if study.spec.models[model].has_score else log_odds(order.values)
    fit = _isotonic if method == "isotonic" else _platt

    def without(held_out: int) -> Floats:
        return fit(score, *order.classes(outcome, weight * (fold != held_out)))

    return np.choose(fold, [pd[order.level] for pd in study.workers.map(without, range(FOLDS), "Recalibrating")])


def _isotonic(score: Floats, good: Floats, bad: Floats) -> Floats:
    from sklearn.isotonic import isotonic_regression

    seen = good + bad > 0
    fitted = isotonic_regression(bad[seen] / (good + bad)[seen], sample_weight=(good + bad)[seen])
    return np.asarray(np.interp(score, score[seen], fitted))


def _platt(score: Floats, good: Floats, bad: Floats) -> Floats:
    from sklearn.linear_model import LogisticRegression

    centred = score - weighted_mean(score, good + bad)
    standard = (centred / (np.sqrt(weighted_mean(centred**2, good + bad)) or 1))[:, np.newaxis]
    weight, outcome = np.r_[good, bad], np.repeat([0, 1], len(score))
    # The penalty is too slight to move a real fit; it keeps the slope finite where the score separates the classes.
    curve = LogisticRegression(C=1e4, solver="newton-cholesky", tol=1e-8)
    curve.fit(np.vstack([standard, standard])[weight > 0], outcome[weight > 0], weight[weight > 0])
    return np.asarray(curve.predict_proba(standard)[:, 1])
