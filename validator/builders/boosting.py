"""LightGBM. The number of trees is chosen on a part of the training loans, and the model then refitted on them all."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from validator.builders.recipe.others import BoostingRecipe
from validator.builders.screening import unusable_features
from validator.builders.training import FittedModel, Funnel, TrainingData
from validator.development import BoostingRecord
from validator.errors import InputError
from validator.loans import Loans
from validator.models.kinds.boosted import Boosted
from validator.portfolio import CategoricalColumn, Column

if TYPE_CHECKING:
    import lightgbm

_UNWRITABLE_IN_NAMES = re.compile(r'[\[\]{}":,=\x00-\x1f]')
"""Matches a character that a feature's name cannot have in LightGBM's file."""


def build_boosting(training: TrainingData, settings: BoostingRecipe) -> FittedModel:
    """Build a LightGBM model, once for each seed, with as many trees as early stopping chooses."""
    import lightgbm

    funnel = Funnel(training, settings)
    funnel.remove("basic", "The basic filter", unusable_features(training))
    columns = {name: training.read(name) for name in funnel.features}
    parameters = _parameters(training, settings, columns)
    # LightGBM's file cannot hold every name; the spec's `inputs` then gives them.
    names, inputs = ["_".join(name.split()) for name in columns], list[str]()
    if any(map(_UNWRITABLE_IN_NAMES.search, columns)) or len(set(names)) < len(names):
        names, inputs = [f"Column_{at}" for at in range(len(names))], list(columns)
    seed, trees = training.spec.seed, settings.max_trees

    def dataset(loans: Loans, reference: "lightgbm.Dataset | None" = None) -> "lightgbm.Dataset":
        table = pd.DataFrame(dict(zip(names, (_values(column, loans) for column in columns.values()), strict=True)))
        return lightgbm.Dataset(table, loans.outcome, weight=loans.design.weight, reference=reference)

    if settings.patience:
        rest, stopping = training.set_aside(settings.stopping_share, "early stopping")
        growing, stop = dataset(rest), lightgbm.early_stopping(settings.patience, verbose=False)
        watched = [dataset(stopping, growing)]
        trees = lightgbm.train(parameters | {"seed": seed}, growing, trees, watched, callbacks=[stop]).best_iteration

    def grow(offset: int) -> "lightgbm.Booster":
        return lightgbm.train(parameters | {"seed": seed + offset}, dataset(training.train), trees)

    booster, *others = training.workers.map(grow, range(settings.seeds), training.label("growing trees"))
    gains = booster.feature_importance("gain")
    if not gains.any():
        raise InputError(
            f"models.{training.name}: LightGBM found no split, so the model would give every loan one PD. "
            f"Lower models.{training.name}.min_leaf_rows, or offer other features."
        )
    file = training.file("lightgbm.txt")
    file.write_text(booster.model_to_string(), encoding="utf-8", newline="\n")
    record = BoostingRecord(
        trees=booster.num_trees(),
        stopped_early=trees < settings.max_trees,
        monotone=[name for name in settings.monotone if name in columns],
        gain_shares=dict(sorted(zip(columns, gains / gains.sum(), strict=True), key=lambda pair: -pair[1])),
    )
    reseeded = [Boosted(other.model_to_string(), inputs) for other in others]
    return FittedModel(file, training.record("lightgbm", funnel=funnel.stages, boosting=record), {}, inputs, reseeded)


def _parameters(training: TrainingData, settings: BoostingRecipe, columns: dict[str, Column]) -> dict[str, Any]:
    """LightGBM's training parameters for these settings and columns."""
    for name in settings.monotone:
        if name not in training.candidates or isinstance(columns.get(name), CategoricalColumn):
            raise InputError(f"models.{training.name}.monotone: '{name}' is not a numeric feature of this model.")
    signs = [{"riskier": 1, "safer": -1, None: 0}[settings.monotone.get(name)] for name in columns]
    return {
        "objective": "binary",
        "learning_rate": settings.learning_rate,
        "num_leaves": settings.leaves,
        "max_depth": settings.max_depth or -1,
        "min_data_in_leaf": settings.min_leaf_rows,
        "feature_fraction": settings.feature_share,
        "bagging_fraction": settings.row_share,
        "bagging_freq": 1,
        "lambda_l2": settings.l2,
        # Its default smoothing lets a feature with dozens of labels memorise the training loans.
        "cat_smooth": 100,
        "max_cat_threshold": 8,
        # Threads are spent on folds and seeds, where their number cannot change a sum.
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    } | ({"monotone_constraints": signs} if any(signs) else {})


def _values(column: Column, loans: Loans) -> Any:
    """A column as LightGBM takes it. Rare labels and special words are gaps, as unseen labels will be."""
    if isinstance(column, CategoricalColumn):
        codes = column.codes[loans.rows]
        return pd.Categorical.from_codes(np.where(codes < column.rare, codes, -1), pd.Index(column.labels))
    values = column.values[loans.rows]
    return np.where(np.isin(values, list(column.special_names)), np.nan, values)
