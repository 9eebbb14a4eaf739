"""LightGBM. The number of trees is chosen on a part of the training loans, and the model then refitted on them all."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from validator.builders.recipe.others import BoostingRecipe
from validator.builders.screening import unusable
from validator.builders.training import Fitted, Funnel, TrainingData
from validator.development import BoostingRecord
from validator.errors import InputError
from validator.loans import Loans
from validator.models.kinds.boosted import Boosted
from validator.portfolio import CategoricalColumn, Column

if TYPE_CHECKING:
    import lightgbm

_UNWRITABLE = re.compile(r'[\[\]{}":,=\x00-\x1f]')


def build_boosting(material: TrainingData, settings: BoostingRecipe) -> Fitted:
    import lightgbm

    funnel = Funnel(material, settings.model_dump(), {"basic": "The basic filter"})
    funnel.remove("basic", unusable(material))
    columns = {name: material.read(name) for name in funnel.features}
    parameters = _parameters(material, settings, columns)
    # LightGBM's file cannot hold every name; the spec's `inputs` then gives them.
    renamed = any(map(_UNWRITABLE.search, columns)) or len({"_".join(one.split()) for one in columns}) < len(columns)
    names = [f"Column_{at}" if renamed else "_".join(name.split()) for at, name in enumerate(columns)]
    inputs = list(columns) if renamed else []
    seed, trees = material.spec.seed, settings.max_trees

    def dataset(loans: Loans, reference: "lightgbm.Dataset | None" = None) -> "lightgbm.Dataset":
        import pandas as pd

        table = pd.DataFrame(
            {name: _values(column, loans) for name, column in zip(names, columns.values(), strict=True)}
        )
        return lightgbm.Dataset(table, loans.outcome, weight=loans.design.weight, reference=reference)

    if settings.patience:
        rest, held = material.set_aside(settings.stopping_share, "early stopping")
        growing, stop = dataset(rest), lightgbm.early_stopping(settings.patience, verbose=False)
        watched = [dataset(held, growing)]
        trees = lightgbm.train(parameters | {"seed": seed}, growing, trees, watched, callbacks=[stop]).best_iteration

    def grown(offset: int) -> "lightgbm.Booster":
        return lightgbm.train(parameters | {"seed": seed + offset}, dataset(material.train), trees)

    booster, *others = material.workers.map(grown, range(settings.seeds), material.label("growing trees"))
    gains = booster.feature_importance("gain")
    if not gains.any():
        raise InputError(
            f"models.{material.name}: LightGBM found no split, so the model would give every loan one PD. "
            f"Lower models.{material.name}.min_leaf_rows, or offer other features."
        )
    file = material.file("lightgbm.txt")
    file.write_text(booster.model_to_string(), encoding="utf-8", newline="\n")
    record = BoostingRecord(
        trees=booster.num_trees(),
        stopped_early=trees < settings.max_trees,
        monotone=[name for name in settings.monotone if name in columns],
        gain_shares=dict(sorted(zip(columns, gains / gains.sum(), strict=True), key=lambda pair: -pair[1])),
    )
    return Fitted(
        file,
        material.record("lightgbm", funnel=funnel.stages, boosting=record),
        {"inputs": inputs} if inputs else {},
        [Boosted(other.model_to_string(), inputs) for other in others],
    )


def _parameters(material: TrainingData, settings: BoostingRecipe, columns: dict[str, Column]) -> dict[str, Any]:
    for name in settings.monotone:
        if name not in material.candidates or isinstance(columns.get(name), CategoricalColumn):
            raise InputError(f"models.{material.name}.monotone: '{name}' is not a numeric feature of this model.")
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
    """Rare labels and special words are gaps, as labels that the model never saw will be."""
    import pandas as pd

    if isinstance(column, CategoricalColumn):
        codes = column.codes[loans.rows]
        return pd.Categorical.from_codes(np.where(codes < column.rare, codes, -1), pd.Index(column.labels))
    values = column.values[loans.rows]
    return np.where(np.isin(values, list(column.special_names)), np.nan, values)
