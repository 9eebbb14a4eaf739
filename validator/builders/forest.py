"""A random forest: features thinned by correlation, a small grid search, and a curve from its vote to a PD."""

from collections.abc import Iterator
from itertools import product
from typing import Any
from zipfile import ZIP_DEFLATED

import numpy as np

from validator.builders.recipe.others import ForestRecipe
from validator.builders.regression import regress
from validator.builders.screening import correlated_features, special_values, unusable_features
from validator.builders.training import FittedModel, Funnel, TrainingData, gini_on, sample_size
from validator.builders.transforms import category_scores
from validator.development import ForestRecord, GridPoint, Removal
from validator.errors import InputError
from validator.loans import Loans
from validator.models.formats import composite
from validator.models.kinds.calibrated import CalibratedFile, Category, Isotonic, Platt, encode, forest_table
from validator.models.kinds.modular import Quantity
from validator.people import FEWEST_PEOPLE
from validator.portfolio import NumericColumn
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.ranking import Ranking
from validator.stats.recalibration import isotonic_curve, log_odds
from validator.workers import Workers

_Encoded = dict[str, list[Floats]]
"""The numeric columns that stand for each feature in the forest, by the feature's name."""

_TREES_FOR_IMPORTANCE = 100
"""How many trees are grown to rank the features by importance, before correlated ones are removed."""
_MODEL_STATE = {"classes_", "estimator", "estimator_", "estimator_params", "estimators_", "feature_names_in_", "tree_"}
"""The attributes of a forest and its trees that are saved although they hold more than a single value."""


def build_forest(training: TrainingData, settings: ForestRecipe) -> FittedModel:
    """Build a random forest: thin the features, search the grid, and calibrate the best forest's vote."""
    import skops.io

    train, validation = training.tuning
    funnel = Funnel(training, settings)
    funnel.remove("basic", "The basic filter", unusable_features(training))
    encodings = {name: _input_encoding(training, name, settings) for name in funnel.features}

    def columns_of(loans: Loans) -> _Encoded:
        frame = training.frame([encodings[name].feature for name in funnel.features], loans)
        return {name: encode(encodings[name], frame[name]) for name in funnel.features}

    funnel.remove("importance", "The limit on correlation", _redundant_features(training, settings, columns_of(train)))
    train_table, validation_table = (forest_table(columns_of(loans).values()) for loans in training.tuning)
    feature_counts = dict.fromkeys(max(1, round(share * train_table.shape[1])) for share in settings.feature_shares)

    def try_point(point: tuple[int, int, int]) -> tuple[GridPoint, Any, Floats]:
        forest = _grow_forest(training, settings, train_table, *point)
        vote = forest.predict_proba(validation_table)[:, 1]
        gini = gini_on(vote, validation)
        return GridPoint(trees=point[0], depth=point[1], features=point[2], gini=gini), forest, vote

    grid = list(product(settings.trees, settings.depths, feature_counts))
    in_turn = Workers(1, training.workers.report)  # Each forest's trees take all the threads.
    ranked = sorted(in_turn.map(try_point, grid, training.label("grid search")), key=lambda result: -result[0].gini)
    best, forest, vote = ranked[0]
    if not best.gini > 0:
        raise InputError(
            f"models.{training.name}: no forest of the grid has a Gini above 0 on the validation loans, so none can "
            "be calibrated. Offer other features."
        )
    curve = _calibration_curve(training, settings, vote)
    skops.io.dump(forest, base := training.file("forest.skops"), compression=ZIP_DEFLATED)
    inputs, file = [encodings[name] for name in funnel.features], training.file("forest.json")
    saved = CalibratedFile(format=1, kind="calibrated", base=composite.link_to(base), inputs=inputs, curve=curve)
    composite.write_json(saved, file)
    record = ForestRecord(
        grid=[point for point, *_ in ranked],
        calibration=settings.calibration,
        mean_vote=weighted_mean(vote, validation.weight),
        mean_pd=weighted_mean(curve.pd(vote), validation.weight),
    )
    facts = {"fitted_on": sample_size(train), "funnel": funnel.stages, "forest": record}
    return FittedModel(file, training.record("random_forest", tuned=True, **facts))


def _input_encoding(training: TrainingData, name: str, settings: ForestRecipe) -> Quantity | Category:
    """How a feature enters the forest: as a number, or as a category's score and dummies."""
    column, train = training.read(name), training.tuning.train
    if isinstance(column, NumericColumn):
        return Quantity(name=name, special=special_values(column))
    factor = category_scores(name, column, train, 1.0, FEWEST_PEOPLE)[0]
    rows = dict(zip(column.labels, np.bincount(column.codes[train.rows], minlength=column.rare), strict=False))
    commonest = sorted(factor.scores, key=lambda label: -rows[label])[: settings.max_dummies]
    commonest = [label for label in commonest if rows[label] >= FEWEST_PEOPLE]
    return Category(**factor.model_dump(), dummies=commonest)


def _grow_forest(
    training: TrainingData, settings: ForestRecipe, table: Any, trees: int, depth: int, features: int | str
) -> Any:
    """Fit one random forest on the loans that are used for training during tuning."""
    from sklearn.ensemble import RandomForestClassifier

    train = training.tuning.train
    # Balanced here and not by `class_weight`, so that it holds under sampling weights too.
    rate = weighted_mean(train.outcome, train.weight) if settings.balanced else 0.5
    weight = train.design.weight / np.where(train.outcome == 1, 2 * rate, 2 * (1 - rate))
    forest = RandomForestClassifier(
        trees,
        max_depth=depth,
        max_features=features,
        min_samples_leaf=settings.min_leaf_rows,
        random_state=training.spec.seed % 2**32,
        n_jobs=training.workers.jobs,
    )
    # Threads change no tree, but they would change the order in which votes are added.
    forest.fit(table, train.outcome.astype(int), weight).set_params(n_jobs=None)
    for estimator in (forest, *forest.estimators_):
        _forget_training_loans(estimator)
    return forest


def _forget_training_loans(estimator: Any) -> None:
    """Strip a fitted forest or tree of attributes that could hold an entry for each training loan.

    scikit-learn keeps each training loan's weight, for one, and a balanced weight gives away the loan's outcome.
    """
    for name, value in list(vars(estimator).items()):
        if not (name in _MODEL_STATE or value is None or np.isscalar(value)):
            delattr(estimator, name)


def _redundant_features(training: TrainingData, settings: ForestRecipe, columns: _Encoded) -> Iterator[Removal]:
    """Features that correlate with a more important one.

    By rank correlation, since a few extreme ratios would decide Pearson's.
    """
    from scipy.stats import rankdata

    table = forest_table(columns.values())
    forest = _grow_forest(training, settings, table, _TREES_FOR_IMPORTANCE, max(settings.depths), "sqrt")
    widths = [len(parts) for parts in columns.values()]
    importance = np.add.reduceat(forest.feature_importances_, np.cumsum(widths) - widths)
    ranked = [list(columns)[at] for at in np.argsort(-importance, kind="stable")]
    ranks = [rankdata(columns[name][0], nan_policy="omit") for name in ranked]
    filled = np.column_stack([np.nan_to_num(rank, nan=(np.isfinite(rank).sum() + 1) / 2) for rank in ranks])
    yield from correlated_features(ranked, filled, training.tuning.train.weight, settings.max_correlation)


def _calibration_curve(training: TrainingData, settings: ForestRecipe, vote: Floats) -> Platt | Isotonic:
    """The Platt or isotonic curve from the vote to a PD, fitted on loans that no tree was grown on."""
    validation = training.tuning.validation
    if settings.calibration == "platt":
        fit = regress(training.name, ["the forest's vote"], log_odds(vote)[:, np.newaxis], validation)
        return Platt(intercept=fit.intercept, slope=fit.coefficient[0])
    ranking = Ranking.of(vote)
    votes, pds = isotonic_curve(ranking.values, *ranking.classes(validation.outcome, validation.weight))
    # A step with no defaults does not show that none can happen.
    floor = 0.5 / len(validation)
    return Isotonic(votes=votes.tolist(), pds=pds.clip(floor, 1 - floor).tolist())
