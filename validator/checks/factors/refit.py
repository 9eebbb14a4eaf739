"""A model's regression, refitted: on its own terms where it is supplied, or else on our WoE of its factors."""

from dataclasses import dataclass

import numpy as np

from validator.binning.bins import is_ordinary
from validator.binning.optimal_bins import BinningSettings
from validator.binning.woe import factor_table
from validator.loans import Loans
from validator.models import Linear, Scorecard
from validator.models.supplied import SuppliedModel
from validator.portfolio import NumericColumn
from validator.results import Measure, Unit
from validator.stats.arrays import Floats, Ints, weighted_mean
from validator.stats.estimate import Estimate
from validator.stats.logit import Logit, fit_logit
from validator.study import Study, Trial

_SIGNS = {"riskier": 1.0, "safer": -1.0}
"""The sign that a coefficient on default should have, by whether more of its factor is riskier or safer."""


@dataclass(frozen=True)
class Refit:
    """A logit of default on one model's factors. Each array has an entry for each factor, at its `place`."""

    study: Study
    model: str
    factors: list[str]
    expected_sign: Floats
    """The sign that each coefficient should have; 0 where nothing says."""
    levels: Ints
    """How many values or pre-bins each factor's WoE could be fitted to; 0 for one that does not enter as WoE."""
    supplied: Floats | None
    """The model's own coefficients, where the model is at hand."""
    reference: Logit
    """The fit on the reference sample."""
    holdout: Logit | None
    """The fit on all the other samples together, if they hold both defaults and good loans."""
    holdout_rarer_outcomes: int
    """The number of defaults in the holdouts together, or of good loans where those are fewer."""

    @property
    def on_woe(self) -> bool:
        """Whether every factor enters as its weight of evidence."""
        return bool(self.levels.all())

    @property
    def on_own_terms(self) -> bool:
        """Whether the factors enter as they do in the model, and none on bins that were only proposed here."""
        raw_factors = self.study.spec.models[self.model].raw_factors
        return self.supplied is not None or all(
            factor in raw_factors or factor_table(self.study, factor, self.model).declared for factor in self.factors
        )

    @property
    def coefficient(self) -> Floats:
        """The model's own coefficients where it is supplied, or else those of the refit."""
        return self.reference.coefficient if self.supplied is None else self.supplied

    @property
    def against_sign(self) -> Floats:
        """By how many standard errors each coefficient lies on the wrong side of zero; negative on the right side."""
        return -self.expected_sign * self.coefficient / self.reference.error

    def measure(
        self, place: int, metric: str, value: Estimate | float, unit: Unit, trial: Trial | None = None
    ) -> Measure:
        """State a measure of one factor on the reference sample."""
        return self.study.measure(
            metric,
            value,
            unit,
            model=self.model,
            sample=self.study.reference.name,
            item=self.factors[place],
            trial=trial,
        )


def refit_regression(study: Study, model: str) -> Refit:
    """Refit the model on the terms that a supplied scorecard or logit has, or else on those that the spec declares."""
    supplied = study.portfolio.supplied.get(model)
    if supplied and isinstance(supplied.predictor, Scorecard) and supplied.predictor.gives_pd:
        return _refit_scorecard(study, model, supplied, supplied.predictor)
    if supplied and isinstance(supplied.predictor, Linear):
        return _refit_logit(study, model, supplied, supplied.predictor)
    return _refit_declared_factors(study, model)


def _fit(study: Study, model: str, inputs: Floats, signs: Floats, levels: Ints, supplied: Floats | None) -> Refit:
    """Fit a logit on the reference and on the holdouts. `inputs` is laid out as [loan, factor]."""

    def fit_on(loans: Loans) -> Logit:
        return fit_logit(inputs[loans.rows], loans.outcome, loans.design)

    portfolio, factors = study.portfolio, study.spec.models[model].all_factors
    holdouts = Loans(portfolio, slice(portfolio.samples[study.reference.name].stop, portfolio.rows)).known
    fits = fit_on(study.reference.known), fit_on(holdouts) if holdouts.rarer_outcomes else None
    return Refit(study, model, factors, signs, levels, supplied, *fits, holdouts.rarer_outcomes)


def _refit_declared_factors(study: Study, model: str) -> Refit:
    """Fit a logit on the factors that the spec lists: each as its WoE, or as it stands if declared raw."""
    factors, raw_factors = study.spec.models[model].all_factors, study.spec.models[model].raw_factors
    tables = {factor: factor_table(study, factor, model) for factor in factors if factor not in raw_factors}
    inputs, levels = np.empty((len(factors), study.portfolio.rows)), np.zeros(len(factors), np.intp)

    def read_factor(place: int) -> None:
        column = study.portfolio.read_feature(factors[place])
        if table := tables.get(factors[place]):
            inputs[place] = table.woe[table.bins.assign(column)]
            values = column.values if isinstance(column, NumericColumn) else column.codes
            levels[place] = _count_levels(study, values, numeric=isinstance(column, NumericColumn))
        else:
            assert isinstance(column, NumericColumn)
            inputs[place] = _fill_gaps(study, np.where(is_ordinary(column), column.values, np.nan))

    study.workers.map(read_factor, range(len(factors)), "Reading the factors")
    signs = np.array([_SIGNS[raw_factors.get(factor, "safer")] for factor in factors])
    return _fit(study, model, inputs.T, signs, levels, None)


def _refit_scorecard(study: Study, model: str, supplied: SuppliedModel, card: Scorecard) -> Refit:
    """Refit a supplied scorecard's logit on the card's own WoE values."""
    rows, reference = study.everyone.row_numbers, study.reference.known
    inputs, levels = np.empty((len(rows), len(card.factors))), np.empty(len(card.factors), np.intp)
    for place, factor in enumerate(card.factors):
        column = supplied.read(place, rows)
        inputs[:, place] = _fill_gaps(study, factor.look_up("woe", column))
        levels[place] = _count_levels(study, column.factorize()[0], numeric=factor.is_numeric)
    # Some cards write WoE as bads over goods, which turns every expected sign round.
    excess = reference.weight * (reference.outcome - weighted_mean(reference.outcome, reference.weight))
    sign = 1.0 if excess @ inputs[reference.rows].sum(axis=1) > 0 else -1.0
    coefficients = np.array([factor.coefficient for factor in card.factors], np.float64)
    return _fit(study, model, inputs, np.full(len(levels), sign), levels, coefficients)


def _refit_logit(study: Study, model: str, supplied: SuppliedModel, logit: Linear) -> Refit:
    """Refit a supplied logit. A category enters as the model's whole effect for it, whose coefficient is 1."""
    declared = study.spec.models[model]
    directions = study.spec.explain.directions | declared.raw_factors
    terms = []
    for name in declared.all_factors:
        place = supplied.columns.index(name)
        column, slope = supplied.read(place, study.everyone.row_numbers), logit.coefficients[place]
        if isinstance(slope, int | float):
            terms.append((logit.features[place].numbers(column), _SIGNS.get(directions.get(name, ""), 0.0), slope))
        else:
            terms.append((logit.term(place, column), 1.0, 1.0))
    columns, signs, slopes = zip(*terms, strict=True)
    inputs = np.column_stack([_fill_gaps(study, values) for values in columns])
    return _fit(study, model, inputs, np.array(signs), np.zeros(len(terms), np.intp), np.array(slopes))


def _count_levels(study: Study, values: Floats | Ints, *, numeric: bool) -> int:
    """How many distinct values a factor has on the reference sample; for a number, no more than its pre-bins."""
    distinct = len(np.unique(values[study.reference.known.rows]))
    return min(distinct, BinningSettings().prebins) if numeric else distinct


def _fill_gaps(study: Study, values: Floats) -> Floats:
    """The values with gaps and infinities at the reference sample's mean."""
    usable, rows = np.isfinite(values), study.reference.rows
    mean = weighted_mean(np.where(usable, values, 0)[rows], study.reference.weight * usable[rows])
    return np.where(usable, values, np.nan_to_num(mean))
