"""A model's regression, refitted: on its own terms where it is supplied, or else on our WoE of its factors."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, ndtr

from validator.binning.bins import is_ordinary
from validator.binning.optimal_bins import BinningSettings
from validator.binning.woe import factor_table
from validator.loans import Loans
from validator.models import Linear, Scorecard
from validator.models.supplied import SuppliedModel
from validator.portfolio import Column, NumericColumn
from validator.stats.arrays import Floats, Ints, weighted_mean
from validator.stats.logit import Logit, fit_logit
from validator.study import Study

_SIGNIFICANT = 0.05
_ERRORS_BY_LUCK = 1.645
_MATERIAL_EFFECT = 0.3  # log-odds for one deviation of a factor: an IV of about 0.1
_SIGNS = {"riskier": 1.0, "safer": -1.0}


@dataclass(frozen=True)
class Regressors:
    inputs: Floats
    """A row for each loan and a column for each factor."""
    sign: Floats
    """The sign that each coefficient should have; 0 where nothing says."""
    levels: Ints
    """How many values or pre-bins each factor's WoE could be fitted to; 0 for one that does not enter as WoE."""
    own: Floats | None = None
    """The model's own coefficients."""


@dataclass(frozen=True)
class Refit:
    model: str
    factors: list[str]
    sign: Floats
    levels: Ints
    own: Floats | None
    development: Logit
    holdout: Logit | None
    holdout_defaults: int

    @property
    def on_woe(self) -> bool:
        return bool(self.levels.all())

    @property
    def correlation(self) -> Floats:
        return self.development.correlation

    @property
    def coefficient(self) -> Floats:
        """The model's own, where it is supplied."""
        return self.development.coefficient if self.own is None else self.own

    def reversed_on_holdouts(self, at: int) -> bool:
        assert self.holdout
        return bool(self.coefficient[at] * self.holdout.coefficient[at] < 0)

    def holdout_p_value(self, at: int) -> float:
        """Two-sided, or 1 where the holdouts reverse the sign."""
        assert self.holdout
        return 1.0 if self.reversed_on_holdouts(at) else float(self.holdout.p_value[at])

    def confirmed(self, at: int) -> bool:
        return self.holdout_p_value(at) <= _SIGNIFICANT

    def may_be_fitted_noise(self, at: int) -> bool:
        """Significant in development, but no more than bins fitted to noise can be, by Scheffé's bound."""
        if self.levels[at] <= 2:
            return False
        errors = np.sign(self.coefficient[at]) * self.development.coefficient[at] / self.development.error[at]
        least, most = np.sqrt(chdtri([1, self.levels[at] - 1], _SIGNIFICANT))
        return bool(least <= errors < most)


def p_value_by_chance(logit: Logit, at: int) -> float | None:
    """The p-value that a factor with a material effect can reach on this sample; None if it is significant."""
    if logit.p_value[at] <= _SIGNIFICANT:
        return None
    errors = _MATERIAL_EFFECT / (logit.error[at] * logit.deviation[at])
    return float(2 * ndtr(-max(errors - _ERRORS_BY_LUCK, 0)))


def regression_of(study: Study, model: str) -> Refit:
    entering = _regressors(study, model)
    inputs = entering.inputs
    train = study.reference.known
    later = Loans(
        study.portfolio, slice(study.portfolio.samples[study.reference.name].stop, study.portfolio.rows)
    ).known
    return Refit(
        model,
        study.spec.models[model].all_factors,
        entering.sign,
        entering.levels,
        entering.own,
        fit_logit(inputs[train.rows], train.outcome, train.design),
        fit_logit(inputs[later.rows], later.outcome, later.design) if later.rarer_outcomes else None,
        later.rarer_outcomes,
    )


def _regressors(study: Study, model: str) -> Regressors:
    declared, supplied = study.spec.models[model], study.portfolio.supplied.get(model)
    if supplied and isinstance(supplied.predictor, Scorecard) and supplied.predictor.gives_pd:
        return _of_scorecard(study, supplied, supplied.predictor)
    if supplied and isinstance(supplied.predictor, Linear):
        return _of_logit(study, model, supplied, supplied.predictor)
    tables = {one: factor_table(study, one, model) for one in declared.all_factors if one not in declared.raw_factors}
    inputs = np.empty((len(declared.all_factors), study.portfolio.rows))
    levels = np.zeros(len(inputs), np.intp)

    def fill(at: int) -> None:
        factor = declared.all_factors[at]
        column = study.portfolio.read_feature(factor)
        if table := tables.get(factor):
            inputs[at], levels[at] = table.woe[table.bins.assign(column)], _column_levels(study, column)
        else:
            inputs[at] = _raw(study, column)

    study.workers.map(fill, range(len(inputs)), "Reading the factors")
    signs = [_SIGNS[declared.raw_factors.get(factor, "safer")] for factor in declared.all_factors]
    return Regressors(inputs.T, np.array(signs), levels)


def _raw(study: Study, column: Column) -> Floats:
    assert isinstance(column, NumericColumn)
    return _filled(study, np.where(is_ordinary(column), column.values, np.nan))


def _column_levels(study: Study, column: Column) -> int:
    if isinstance(column, NumericColumn):
        return _levels(study, column.values, numeric=True)
    return _levels(study, column.codes, numeric=False)


def _levels(study: Study, values: Floats | Ints, *, numeric: bool) -> int:
    distinct = len(np.unique(values[study.reference.known.rows]))
    return min(distinct, BinningSettings().prebins) if numeric else distinct


def _filled(study: Study, values: Floats) -> Floats:
    """With gaps at the reference sample's mean."""
    usable, train = np.isfinite(values), study.reference
    values = np.where(usable, values, 0)
    return np.where(usable, values, np.nan_to_num(weighted_mean(values[train.rows], train.weight * usable[train.rows])))


def _of_scorecard(study: Study, supplied: SuppliedModel, card: Scorecard) -> Regressors:
    everyone, train = np.arange(study.portfolio.rows), study.reference.known
    inputs, levels = np.empty((len(everyone), len(card.factors))), np.empty(len(card.factors), np.intp)
    for at, factor in enumerate(card.factors):
        column = supplied.read(at, everyone)
        inputs[:, at] = _filled(study, factor.look_up("woe", column))
        levels[at] = _levels(study, column.factorize()[0], numeric=factor.is_numeric)
    # Some cards write WoE as bads over goods, which turns every expected sign round.
    excess = train.weight * (train.outcome - weighted_mean(train.outcome, train.weight))
    sign = 1.0 if excess @ inputs[train.rows].sum(axis=1) > 0 else -1.0
    own = np.array([factor.coefficient for factor in card.factors], np.float64)
    return Regressors(inputs, np.full(len(own), sign), levels, own)


def _of_logit(study: Study, model: str, supplied: SuppliedModel, logit: Linear) -> Regressors:
    """A category enters as the model's whole effect for it, whose own coefficient is 1."""
    declared, everyone = study.spec.models[model], np.arange(study.portfolio.rows)
    directions = study.spec.explain.directions | declared.raw_factors
    inputs, signs, own = [], [], []
    for name in declared.all_factors:
        at = supplied.columns.index(name)
        column, slope = supplied.read(at, everyone), logit.coefficients[at]
        if isinstance(slope, int | float):
            inputs.append(logit.features[at].numbers(column))
            signs.append(_SIGNS.get(directions.get(name, ""), 0.0))
            own.append(slope)
        else:
            inputs.append(logit.term(at, column))
            signs.append(1.0)
            own.append(1.0)
    filled = np.column_stack([_filled(study, values) for values in inputs])
    return Regressors(filled, np.array(signs), np.zeros(len(own), np.intp), np.array(own))
