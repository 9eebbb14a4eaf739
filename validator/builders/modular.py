"""A modular rating: the short list, the weights from one logit, and the calibration to a PD."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from validator.builders.recipe.others import ModularRecipe
from validator.builders.regression import regress
from validator.builders.screening import correlated, special_of, unusable, without_special
from validator.builders.training import Fitted, Funnel, TrainingData, gini_of
from validator.builders.transforms import category_scores, logistic_factor
from validator.development import ModularRecord, ModuleName, ModuleRecord, Removal, StepName, WeightedFactor
from validator.errors import InputError
from validator.models.formats import composite
from validator.models.kinds.modular import Financial, ModularFile, Qualitative, Signal, Weights
from validator.portfolio import CategoricalColumn
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.logit import Logit
from validator.stats.recalibration import pd_from_score

_TITLES: dict[StepName, str] = {
    "basic": "The basic filter",
    "short_list": "The short list",
    "weights": "The check of the weights' signs",
}
_MODULES: tuple[ModuleName, ...] = ("financial", "qualitative", "signals")


@dataclass(frozen=True)
class _Candidate:
    factor: Financial | Qualitative | Signal
    module: ModuleName
    scores: Floats
    """On the training sample."""
    gini: float


def build_modular(material: TrainingData, settings: ModularRecipe) -> Fitted:
    funnel = Funnel(material, settings.model_dump(), _TITLES, auxiliary=settings.signals)
    funnel.remove("basic", unusable(material))
    found = material.workers.map(
        lambda name: _candidate(material, settings, name), funnel.features, material.label("short list")
    )
    candidates = {one.factor.name: one for one in found if isinstance(one, _Candidate)}
    refused = [one for one in found if isinstance(one, Removal)]
    funnel.remove("short_list", [*refused, *_outshone(material, settings, candidates)])

    chosen, wrong = [candidates[name] for name in funnel.features], list[Removal]()
    fit = _regress(material, chosen)
    while settings.drop_wrong_signs and (worst := _wrong_sign(chosen, fit)) is not None:
        wrong.append(Removal(feature=chosen.pop(worst).factor.name, reason="sign"))
        if chosen:
            fit = _regress(material, chosen)
    funnel.remove("weights", wrong)

    coefficients = {one.factor.name: -float(slope) for one, slope in zip(chosen, fit.coefficient, strict=True)}
    p_values = dict(zip(coefficients, fit.p_value, strict=True))
    members = {module: [one for one in chosen if one.module == module] for module in _MODULES}
    by_module = {
        str(module): {one.factor.name: coefficients[one.factor.name] for one in some}
        for module, some in members.items()
    }
    sums = {module: sum(some.values()) for module, some in by_module.items() if some and module != "signals"}
    if min(sums.values()) <= 0:
        raise InputError(
            f"models.{material.name}: the coefficients of the {min(sums, key=sums.__getitem__)} module add up to "
            "no more than 0, so they give no weights. Set drop_wrong_signs = true."
        )
    weights, total = Weights.of(by_module), sum(sums.values())
    score = sum(coefficients[one.factor.name] / total * one.scores for one in chosen) + np.zeros(len(material.train))
    intercept, slope = fit.intercept, -total
    if settings.central_tendency:
        intercept, slope = _to_central_tendency(material, score, settings.central_tendency)
    file = material.file("modular.json")
    factors = {str(module): [one.factor for one in some] for module, some in members.items()}
    saved = {"format": 1, "kind": "modular", "weights": weights, "intercept": intercept, "slope": slope}
    composite.write_json(ModularFile.model_validate(saved | factors), file)

    def described(one: _Candidate) -> WeightedFactor:
        name = one.factor.name
        return WeightedFactor(
            name=name,
            coefficient=coefficients[name],
            p_value=p_values[name],
            weight=weights.factors[name],
            gini=one.gini,
        )

    modules = [
        ModuleRecord(name=name, weight=sums[name] / total if name in sums else None, factors=list(map(described, some)))
        for name, some in members.items()
    ]
    record = ModularRecord(
        modules=modules, intercept=intercept, slope=slope, central_tendency=settings.central_tendency
    )
    return Fitted(file, material.record("modular", funnel=funnel.stages, modular=record))


def _candidate(material: TrainingData, settings: ModularRecipe, name: str) -> _Candidate | Removal:
    train, column = material.train, material.read(name)
    if name in settings.signals:
        flags = None if isinstance(column, CategoricalColumn) else np.nan_to_num(without_special(column))
        if isinstance(column, CategoricalColumn) or flags is None or not np.isin(flags, (0, 1)).all():
            raise InputError(
                f"models.{material.name}.signals: '{name}' holds more than 0 and 1. Recode it under [data.derived]."
            )
        if np.ptp(flags := flags[train.rows]) == 0:
            return Removal(feature=name, reason="constant")
        return _Candidate(Signal(name=name, special=special_of(column)), "signals", flags, abs(gini_of(flags, train)))
    if isinstance(column, CategoricalColumn):
        factor, scores = category_scores(name, column, train, settings.deviation, settings.min_category_rows)
        if np.ptp(scores) == 0:
            return Removal(feature=name, reason="constant")
        return _Candidate(factor, "qualitative", scores, gini_of(-scores, train))
    values = without_special(column)[train.rows]
    if (missing := weighted_mean(np.isnan(values), train.weight)) and missing >= settings.max_missing:
        return Removal(feature=name, reason="missing", value=missing, limit=settings.max_missing)
    ratio = logistic_factor(name, column, train, settings.percentile, settings.deviation)
    if isinstance(ratio, Removal):
        return ratio
    scores = ratio.standardised(values)
    if not (power := gini_of(-scores, train)) > settings.min_gini:
        return Removal(feature=name, reason="gini", value=power, limit=settings.min_gini)
    return _Candidate(ratio, "financial", scores, power)


def _outshone(material: TrainingData, settings: ModularRecipe, candidates: dict[str, _Candidate]) -> Iterator[Removal]:
    """Financial factors that correlate with a stronger one, and qualitative ones that are not their group's best."""
    strongest_first = sorted(candidates, key=lambda name: -candidates[name].gini)
    if financial := [name for name in strongest_first if candidates[name].module == "financial"]:
        scores = np.column_stack([candidates[name].scores for name in financial])
        yield from correlated(financial, scores, material.train.weight, settings.max_correlation)
    for group in settings.qualitative.values():
        ranked = [name for name in strongest_first if name in group]
        for name in ranked[1:]:
            yield Removal(feature=name, reason="group", value=candidates[name].gini, other=ranked[0])


def _regress(material: TrainingData, chosen: Sequence[_Candidate]) -> Logit:
    scores = np.column_stack([one.scores for one in chosen])
    return regress(material.name, [one.factor.name for one in chosen], scores, material.train)


def _wrong_sign(chosen: Sequence[_Candidate], fit: Logit) -> int | None:
    """The factor by which a safer score most raises the PD, if any. A signal may work either way."""
    wrong = [at for at, one in enumerate(chosen) if one.module != "signals" and fit.coefficient[at] >= 0]
    return max(wrong, key=fit.coefficient.__getitem__, default=None)


def _to_central_tendency(material: TrainingData, score: Floats, central_tendency: float) -> tuple[float, float]:
    train = material.train
    log_odds = logit(pd_from_score(-score, train.outcome, train.weight, slice(None), central_tendency))
    usable = np.abs(log_odds) < 20
    slope, intercept = np.polyfit(score[usable], log_odds[usable], 1)
    return float(intercept), min(float(slope), 0.0)
