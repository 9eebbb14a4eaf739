"""Fitting every model of a recipe on one division of the loans, and scoring through the files that result."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from validator.builders.boosting import build_boosting
from validator.builders.forest import build_forest
from validator.builders.loading import PreparedLoans
from validator.builders.modular import build_modular
from validator.builders.recipe import Recipe
from validator.builders.recipe.common import FromFeatures
from validator.builders.recipe.others import BoostingRecipe
from validator.builders.recipe.scorecard import StackRecipe
from validator.builders.scorecard import build_scorecard
from validator.builders.stack import FittedMember, build_stack
from validator.builders.tables import input_frame, model_outputs
from validator.builders.training import FittedModel, TrainingData
from validator.column_names import column_key
from validator.errors import InputError
from validator.loans import Loans
from validator.stats.arrays import Flags, Floats
from validator.workers import Workers

_BUILDERS: dict[str, Callable[[TrainingData, Any], FittedModel]] = {
    "scorecard": build_scorecard,
    "modular": build_modular,
    "lightgbm": build_boosting,
    "random_forest": build_forest,
}
"""The builder for each kind of model that is fitted on features."""
_ROWS_AT_ONCE = 20_000
"""How many loans one task scores."""
Scores = dict[str, Floats]
"""A model's outputs by name (its PD, score and module scores), each with a value for every row of the portfolio."""


def _fit_all(
    recipe: Recipe, loaded: PreparedLoans, train: Flags, validation: Flags, folder: Path, workers: Workers
) -> dict[str, FittedModel]:
    """Fit each model of the recipe, stacks last. Outcomes outside the training and validation samples are hidden."""
    outcome = np.where(train | validation, loaded.portfolio.outcome, np.nan)
    portfolio = replace(loaded.portfolio, outcome=outcome, price_columns={})
    folder.mkdir()
    built: dict[str, FittedModel] = {}
    for name, settings in sorted(recipe.models.items(), key=lambda pair: isinstance(pair[1], StackRecipe)):
        eligible = loaded.marked_by(recipe.applies_to(name)) & ~np.isnan(outcome)
        candidates = loaded.candidates.get(name, [])
        excluded = set(map(column_key, settings.exclude if isinstance(settings, FromFeatures) else ()))
        training = TrainingData(
            name=name,
            spec=loaded.spec,
            candidates=candidates,
            technical=[feature for feature in candidates if column_key(feature) in excluded],
            train=Loans(portfolio, loaded.rows(train & eligible)),
            validation=Loans(portfolio, loaded.rows(validation & eligible)) if validation.any() else None,
            unit=loaded.unit,
            workers=workers,
            folder=folder,
            frame=lambda features, loans: input_frame(loaded.reader, features, loaded.table_row[loans.rows]),
        )
        training.require_both_classes(training.train, "the training sample")
        if isinstance(settings, StackRecipe):
            flags = {member: recipe.applies_to(member) for member in recipe.members(settings)}
            members = [FittedMember(part, built[part], flag, loaded.marked_by(flag)) for part, flag in flags.items()]
            built[name] = build_stack(training, settings, members)
        else:
            built[name] = _BUILDERS[settings.kind](training, settings)
    return built


def _score(
    recipe: Recipe, loaded: PreparedLoans, name: str, built: FittedModel, chosen: Flags, workers: Workers
) -> Scores:
    """A model's outputs for the chosen loans that it applies to, and NaN for the others.

    Further seeds give a PD each, under their offset.
    """
    rows = loaded.rows(chosen & loaded.marked_by(recipe.applies_to(name)))
    frame = input_frame(loaded.reader, built.model.features, loaded.table_row[rows])

    def score_part(start: int) -> Scores:
        part = frame.iloc[start : start + _ROWS_AT_ONCE]
        reseeded = {str(offset): model.predict(part) for offset, model in enumerate(built.reseeded, 1)}
        return model_outputs(built.model, part) | reseeded

    parts = workers.map(score_part, range(0, len(rows) or 1, _ROWS_AT_ONCE), f"{name}: scoring")
    scores = {key: np.full(len(loaded.order), np.nan) for key in parts[0]}
    for key, values in scores.items():
        values[rows] = np.concatenate([part[key] for part in parts])
    if not np.isfinite(scores["pd"][rows]).all():
        raise InputError(f"models.{name}: the fitted model leaves some loans with no PD, so it is not saved.")
    return scores


def fit_and_score(
    recipe: Recipe, loaded: PreparedLoans, folder: Path, workers: Workers
) -> tuple[dict[str, FittedModel], dict[str, Scores]]:
    """Fit the recipe's models, saving their files in `folder`, and score every loan.

    With folds, each is scored by models built, selection and all, on the other folds. The saved ones see every loan.
    """
    everyone = loaded.marked_by(None)
    if loaded.fold is None:
        built = _fit_all(recipe, loaded, loaded.in_sample("train"), loaded.in_sample("validation"), folder, workers)
        return built, {name: _score(recipe, loaded, name, model, everyone, workers) for name, model in built.items()}
    nobody, folds = ~everyone, np.unique(loaded.fold).tolist()
    single_seed = {
        name: model.model_copy(update={"seeds": 1}) if isinstance(model, BoostingRecipe) else model
        for name, model in recipe.models.items()
    }

    def score_fold(held_out: int) -> dict[str, Scores]:
        inside, fold_folder = np.asarray(loaded.fold == held_out), folder.with_name(f"fold {held_out}")
        try:
            built = _fit_all(recipe, loaded, ~inside, nobody, fold_folder, Workers(1))
        except InputError as error:
            raise InputError(*(f"With fold {held_out + 1} held out: {problem}" for problem in error.problems)) from None
        return {name: _score(recipe, loaded, name, model, inside, Workers(1)) for name, model in built.items()}

    final = _fit_all(replace(recipe, models=single_seed), loaded, everyone, nobody, folder, workers)
    by_fold = workers.map(score_fold, folds, "Folds")
    # A module that is empty in some fold adds nothing to that fold's scores.
    scores: dict[str, Scores] = {name: {} for name in final}
    for held_out, fold_scores in zip(folds, by_fold, strict=True):
        for name in final:
            for key, values in fold_scores[name].items():
                scores[name][key] = np.where(loaded.fold == held_out, values, scores[name].get(key, 0.0))
    return final, scores
