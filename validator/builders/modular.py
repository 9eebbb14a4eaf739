"""A modular rating: the short list, the weights from one logit, and the calibration to a PD."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from validator.builders.recipe.others import ModularRecipe
from validator.builders.regression import regress
from validator.builders.screening import correlated_features, special_values, unusable_features, without_special
from validator.builders.training import FittedModel, Funnel, TrainingData, gini_on
from validator.builders.transforms import category_scores, logistic_factor
from validator.development import ModularRecord, ModuleName, ModuleRecord, Removal, WeightedFactor
from validator.errors import InputError
from validator.loans import Loans
from validator.models.formats import composite
from validator.models.kinds.modular import MODULES, ModularFactor, ModularFile, Signal, Weights, module_sums
from validator.portfolio import CategoricalColumn
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.ranking import Ranking
from validator.stats.recalibration import matched_curve


@dataclass(frozen=True)
class _Candidate:
    """A feature that has been turned into a factor, and may enter the rating."""

    factor: ModularFactor
    module: ModuleName
    """The part of the rating that the factor belongs to: financial, qualitative or signals."""
    scores: Floats
    """The factor's score for each training loan."""
    gini: float
    """The factor's own Gini on the training loans."""


def build_modular(training: TrainingData, settings: ModularRecipe) -> FittedModel:
    """Build a modular rating: short-list the factors, weight them by one logit, and calibrate the score."""
    funnel = Funnel(training, settings, auxiliary=settings.signals)
    funnel.remove("basic", "The basic filter", unusable_features(training))
    screen = partial(_candidate, training, settings)
    screened = training.workers.map(screen, funnel.features, training.label("short list"))
    candidates = {result.factor.name: result for result in screened if isinstance(result, _Candidate)}
    refused = [result for result in screened if isinstance(result, Removal)]
    funnel.remove("short_list", "The short list", [*refused, *_weaker_rivals(training, settings, candidates)])

    chosen, wrong = {name: candidates[name] for name in funnel.features}, list[Removal]()
    while chosen:
        columns = np.column_stack([candidate.scores for candidate in chosen.values()])
        fit = regress(training.name, list(chosen), columns, training.train)
        coefficients = dict(zip(chosen, (-fit.coefficient).tolist(), strict=True))
        # A safer score should lower the PD. A signal may work either way.
        backwards = [name for name in chosen if chosen[name].module != "signals" and coefficients[name] <= 0]
        if not (backwards and settings.drop_wrong_signs):
            break
        worst = min(backwards, key=coefficients.__getitem__)
        wrong.append(Removal(feature=worst, reason="sign"))
        del chosen[worst]
    funnel.remove("weights", "The check of the weights' signs", wrong)

    members = {module: [name for name in chosen if chosen[name].module == module] for module in MODULES}
    by_module = {str(module): {name: coefficients[name] for name in names} for module, names in members.items()}
    sums = module_sums(by_module)
    if min(sums.values()) <= 0:
        raise InputError(
            f"models.{training.name}: the coefficients of the {min(sums, key=sums.__getitem__)} module add up to "
            "no more than 0, so they give no weights. Set drop_wrong_signs = true."
        )
    weights, total = Weights.of(by_module), sum(sums.values())
    intercept, slope = fit.intercept, -total
    if settings.central_tendency:
        score = np.sum([coefficients[name] / total * chosen[name].scores for name in chosen], axis=0)
        intercept, slope = _to_central_tendency(training.train, score, settings.central_tendency)
    file, curve = training.file("modular.json"), {"intercept": intercept, "slope": slope}
    factors = {module: [chosen[name].factor for name in names] for module, names in members.items()}
    composite.write_json(ModularFile(format=1, kind="modular", weights=weights, **curve, **factors), file)

    described = {
        name: WeightedFactor(
            name=name, coefficient=coefficients[name], p_value=p, weight=weights.factors[name], gini=chosen[name].gini
        )
        for name, p in zip(chosen, fit.p_value, strict=True)
    }
    module_weights = {name: part / total for name, part in sums.items()}
    modules = [
        ModuleRecord(name=module, weight=module_weights.get(module), factors=[described[name] for name in names])
        for module, names in members.items()
    ]
    record = ModularRecord(modules=modules, central_tendency=settings.central_tendency, **curve)
    return FittedModel(file, training.record("modular", funnel=funnel.stages, modular=record))


def _candidate(training: TrainingData, settings: ModularRecipe, name: str) -> _Candidate | Removal:
    """A feature as a signal, a qualitative factor or a financial one; or why it cannot be any."""
    train, column = training.train, training.read(name)
    if name in settings.signals:
        flags = None if isinstance(column, CategoricalColumn) else np.nan_to_num(without_special(column))
        if isinstance(column, CategoricalColumn) or flags is None or not np.isin(flags, (0, 1)).all():
            raise InputError(
                f"models.{training.name}.signals: '{name}' holds more than 0 and 1. Recode it under [data.derived]."
            )
        if np.ptp(flags := flags[train.rows]) == 0:
            return Removal(feature=name, reason="constant")
        signal = Signal(name=name, special=special_values(column))
        return _Candidate(signal, "signals", flags, abs(gini_on(flags, train)))
    if isinstance(column, CategoricalColumn):
        factor, scores = category_scores(name, column, train, settings.deviation, settings.min_category_rows)
        if np.ptp(scores) == 0:
            return Removal(feature=name, reason="constant")
        return _Candidate(factor, "qualitative", scores, gini_on(-scores, train))
    values = without_special(column)[train.rows]
    if (missing := weighted_mean(np.isnan(values), train.weight)) and missing >= settings.max_missing:
        return Removal(feature=name, reason="missing", value=missing, limit=settings.max_missing)
    ratio = logistic_factor(name, column, train, settings.percentile, settings.deviation)
    if isinstance(ratio, Removal):
        return ratio
    scores = ratio.standardised(values)
    if not (gini := gini_on(-scores, train)) > settings.min_gini:
        return Removal(feature=name, reason="gini", value=gini, limit=settings.min_gini)
    return _Candidate(ratio, "financial", scores, gini)


def _weaker_rivals(
    training: TrainingData, settings: ModularRecipe, candidates: dict[str, _Candidate]
) -> Iterator[Removal]:
    """Financial factors that correlate with a stronger one, and qualitative ones that are not their group's best."""
    strongest_first = sorted(candidates, key=lambda name: -candidates[name].gini)
    if financial := [name for name in strongest_first if candidates[name].module == "financial"]:
        scores = np.column_stack([candidates[name].scores for name in financial])
        yield from correlated_features(financial, scores, training.train.weight, settings.max_correlation)
    for group in settings.qualitative.values():
        ranked = [name for name in strongest_first if name in group]
        for name in ranked[1:]:
            yield Removal(feature=name, reason="group", value=candidates[name].gini, other=ranked[0])


def _to_central_tendency(train: Loans, score: Floats, central_tendency: float) -> tuple[float, float]:
    """The intercept and slope that turn the score into log-odds with this mean PD."""
    intercept, slope = matched_curve(Ranking.of(-score), train.outcome, train.weight, central_tendency)
    return intercept, -slope
