"""Fitting every model of a recipe on one division of the loans, and scoring through the files that result."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from validator.builders.boosting import build_boosting
from validator.builders.forest import build_forest
from validator.builders.loading import Loaded
from validator.builders.modular import build_modular
from validator.builders.recipe import Recipe
from validator.builders.recipe.common import FromFeatures
from validator.builders.recipe.others import BoostingRecipe, ForestRecipe, ModularRecipe
from validator.builders.recipe.scorecard import ScorecardRecipe, StackRecipe
from validator.builders.scorecard import build_scorecard
from validator.builders.stack import FittedMember, build_stack
from validator.builders.tables import frame_of, outputs
from validator.builders.training import Fitted, TrainingData
from validator.errors import InputError
from validator.loaders.table import column_key
from validator.loans import Loans
from validator.models import Predictor, load_model
from validator.stats.arrays import Flags, Floats, Ints
from validator.workers import Workers

_ROWS_AT_ONCE = 20_000
Scores = dict[str, Floats]
"""A model's outputs by name, for each row of the portfolio."""


@dataclass(frozen=True)
class Built:
    fitted: Fitted
    model: Predictor


def fit_all(
    recipe: Recipe, loaded: Loaded, train: Flags, validation: Flags, folder: Path, workers: Workers
) -> dict[str, Built]:
    """No builder can read any other loan's outcome: it is blanked out."""
    outcome = np.where(train | validation, loaded.portfolio.outcome, np.nan)
    portfolio = replace(loaded.portfolio, outcome=outcome, realised_profit=None)
    folder.mkdir()
    built: dict[str, Built] = {}
    for name, settings in sorted(recipe.models.items(), key=lambda pair: isinstance(pair[1], StackRecipe)):
        usable = loaded.flagged(recipe.applies_to(name)) & ~np.isnan(outcome)
        candidates = loaded.candidates.get(name, [])
        excluded = set(map(column_key, settings.exclude if isinstance(settings, FromFeatures) else ()))
        material = TrainingData(
            name=name,
            spec=loaded.spec,
            candidates=candidates,
            technical=[one for one in candidates if column_key(one) in excluded],
            train=Loans(portfolio, loaded.rows(train & usable)),
            validation=Loans(portfolio, loaded.rows(validation & usable)) if validation.any() else None,
            unit=loaded.unit,
            workers=workers,
            folder=folder,
            frame=lambda features, loans: frame_of(loaded.reader, features, loaded.table_row[loans.rows]),
        )
        material.usable(material.train, "the training sample")
        match settings:
            case ScorecardRecipe():
                fitted = build_scorecard(material, settings)
            case ModularRecipe():
                fitted = build_modular(material, settings)
            case BoostingRecipe():
                fitted = build_boosting(material, settings)
            case ForestRecipe():
                fitted = build_forest(material, settings)
            case StackRecipe():
                switches = {one: recipe.applies_to(one) for one in recipe.members(settings)}
                parts = [
                    FittedMember(one, built[one].fitted, built[one].model, switch, loaded.flagged(switch))
                    for one, switch in switches.items()
                ]
                fitted = build_stack(material, settings, parts)
        built[name] = Built(fitted, load_model(fitted.file, inputs=fitted.spec_keys.get("inputs", ())))
    return built


def scored(loaded: Loaded, name: str, built: Built, rows: Ints, workers: Workers) -> Scores:
    """The outputs for these rows, and NaN for the others. Further seeds give a PD each, under their offset."""
    frame = frame_of(loaded.reader, built.model.features, loaded.table_row[rows])

    def of_part(start: int) -> Scores:
        part = frame.iloc[start : start + _ROWS_AT_ONCE]
        further = {str(offset): model.predict(part) for offset, model in enumerate(built.fitted.reseeded, 1)}
        return outputs(built.model, part) | further

    parts = workers.map(of_part, range(0, len(rows) or 1, _ROWS_AT_ONCE), f"{name}: scoring")
    scores = {key: np.full(len(loaded.order), np.nan) for key in parts[0]}
    for key, values in scores.items():
        values[rows] = np.concatenate([part[key] for part in parts])
    if not np.isfinite(scores["pd"][rows]).all():
        raise InputError(f"models.{name}: the fitted model leaves some loans with no PD, so it is not saved.")
    return scores


def with_holdout(
    recipe: Recipe, loaded: Loaded, folder: Path, workers: Workers
) -> tuple[dict[str, Built], dict[str, Scores]]:
    built = fit_all(recipe, loaded, loaded.in_sample("train"), loaded.in_sample("validation"), folder, workers)
    rows = {name: loaded.rows(loaded.flagged(recipe.applies_to(name))) for name in built}
    return built, {name: scored(loaded, name, one, rows[name], workers) for name, one in built.items()}


def out_of_fold(
    recipe: Recipe, loaded: Loaded, folder: Path, workers: Workers
) -> tuple[dict[str, Built], dict[str, Scores]]:
    """Each fold is scored by models built, selection and all, on the other folds. The saved ones see every loan."""
    assert loaded.fold is not None
    nobody, folds = np.zeros(len(loaded.fold), bool), np.unique(loaded.fold).tolist()
    once = {
        name: model.model_copy(update={"seeds": 1}) if isinstance(model, BoostingRecipe) else model
        for name, model in recipe.models.items()
    }

    def without(held_out: int) -> dict[str, Scores]:
        inside, place = np.asarray(loaded.fold == held_out), folder.with_name(f"fold {held_out}")
        try:
            built = fit_all(recipe, loaded, ~inside, nobody, place, Workers(1))
        except InputError as error:
            raise InputError(*(f"With fold {held_out + 1} held out: {one}" for one in error.problems)) from None
        rows = {name: loaded.rows(inside & loaded.flagged(recipe.applies_to(name))) for name in built}
        return {name: scored(loaded, name, one, rows[name], Workers(1)) for name, one in built.items()}

    final = fit_all(replace(recipe, models=once), loaded, ~nobody, nobody, folder, workers)
    by_fold = workers.map(without, folds, "Folds")
    scores = {}
    for name in final:
        # A module that is empty in some fold adds nothing to that fold's scores.
        keys = dict.fromkeys(key for one in by_fold for key in one[name])
        scores[name] = {key: np.zeros(len(nobody)) for key in keys}
        for held_out, one in zip(folds, by_fold, strict=True):
            for key, values in one[name].items():
                scores[name][key][loaded.fold == held_out] = values[loaded.fold == held_out]
    return final, scores
