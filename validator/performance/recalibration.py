"""Cross-fitted recalibration of the sample under review: no row is scored by a calibrator that saw it."""

from typing import Literal

import numpy as np

from validator.performance.models import ranking
from validator.stats.arrays import Floats, Ints
from validator.stats.logit import standardise
from validator.stats.recalibration import isotonic_curve, log_odds, normal_scores
from validator.study import Study, shared

FOLDS = 5
"""The number of folds in which a recalibration is cross-fitted."""
Method = Literal["isotonic", "platt"]
"""A way to recalibrate PDs: isotonic regression, or Platt's logistic curve."""


@shared
def folds(study: Study) -> Ints:
    """The cross-fitting fold of each loan under review."""
    return study.reviewed.design.folds(FOLDS, study.spec.seed)


def can_recalibrate(study: Study) -> bool:
    """Whether goods and bads are left whichever fold is held out."""
    outcome = study.reviewed.outcome
    return all(len(np.unique(folds(study)[outcome == value])) > 1 for value in (0, 1))


@shared
def recalibrated_pds(study: Study, model: str, method: Method) -> Floats:
    """A model's recalibrated PD for each loan under review, those with no outcome too."""
    loans, order, fold = study.reviewed, ranking(study, study.headline, model), folds(study)
    outcome, weight = np.nan_to_num(loans.outcome), loans.design.weight * ~np.isnan(loans.outcome)
    if study.spec.models[model].central_tendency:
        score = normal_scores(order.values, order, order.totals(loans.weight))
    else:
        score = order.values if study.spec.models[model].has_score else log_odds(order.values)
    fit = _isotonic if method == "isotonic" else _platt

    def fitted_without(held_out: int) -> Floats:
        return fit(score, *order.classes(outcome, weight * (fold != held_out)))

    return np.choose(fold, [pd[order.level] for pd in study.workers.map(fitted_without, range(FOLDS), "Recalibrating")])


def _isotonic(score: Floats, good: Floats, bad: Floats) -> Floats:
    """The PD at each score, by isotonic regression."""
    return np.asarray(np.interp(score, *isotonic_curve(score, good, bad)))


def _platt(score: Floats, good: Floats, bad: Floats) -> Floats:
    """The PD at each score, by Platt's logistic curve.

    scikit-learn stops up to 1e-6 short of the maximum, and stored dossiers must reproduce to 1e-9, so `solve_logit`
    cannot take its place.
    """
    from sklearn.linear_model import LogisticRegression

    standard = standardise(score[:, np.newaxis], good + bad)[0]
    weight, outcome = np.r_[good, bad], np.repeat([0, 1], len(score))
    # The penalty is too slight to move a real fit; it keeps the slope finite where the score separates the classes.
    curve = LogisticRegression(C=1e4, solver="newton-cholesky", tol=1e-8)
    curve.fit(np.vstack([standard, standard])[weight > 0], outcome[weight > 0], weight[weight > 0])
    return np.asarray(curve.predict_proba(standard)[:, 1])
