"""A random forest: features thinned by correlation, a small grid search, and a curve from its vote to a PD."""

from collections.abc import Iterator
from itertools import product
from typing import Any
from zipfile import ZIP_DEFLATED

import numpy as np

from validator.builders.recipe.others import ForestRecipe
from validator.builders.regression import regress
from validator.builders.screening import correlated, special_of, unusable
from validator.builders.training import Fitted, Funnel, TrainingData, gini_of, size_of
from validator.builders.transforms import category_scores
from validator.development import ForestRecord, GridPoint, Removal, StepName
from validator.errors import InputError
from validator.loans import Loans
from validator.models.formats import composite
from validator.models.kinds.calibrated import CalibratedFile, Category, Isotonic, Platt, as_inputs, encoded
from validator.models.kinds.modular import Quantity
from validator.portfolio import RARE_LABEL_ROWS, NumericColumn
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.ranking import Ranking
from validator.stats.recalibration import isotonic_curve, log_odds
from validator.workers import Workers

_TITLES: dict[StepName, str] = {"basic": "The basic filter", "importance": "The limit on correlation"}
_TREES_FOR_IMPORTANCE = 100
_KEPT = {"classes_", "estimator", "estimator_", "estimator_params", "estimators_", "feature_names_in_", "tree_"}
"""The attributes of a forest and its trees that are saved although they hold more than a single value."""


def build_forest(material: TrainingData, settings: ForestRecipe) -> Fitted:
    import skops.io

    train, validation = material.tuning
    funnel = Funnel(material, settings.model_dump(), _TITLES)
    funnel.remove("basic", unusable(material))
    sources = {name: _source(material, name, settings) for name in funnel.features}

    def columns_of(loans: Loans) -> dict[str, list[Floats]]:
        frame = material.frame([sources[name].feature for name in funnel.features], loans)
        return {name: encoded(sources[name], frame[name]) for name in funnel.features}

    funnel.remove("importance", _redundant(material, settings, columns_of(train)))
    fitting, judging = (_table(columns_of(loans)) for loans in material.tuning)
    counts = dict.fromkeys(max(1, round(share * fitting.shape[1])) for share in settings.feature_shares)

    def tried(point: tuple[int, int, int]) -> tuple[GridPoint, Any, Floats]:
        forest = _grown(material, settings, fitting, *point)
        vote = forest.predict_proba(judging)[:, 1]
        return (
            GridPoint(trees=point[0], depth=point[1], features=point[2], gini=gini_of(vote, validation)),
            forest,
            vote,
        )

    grid = list(product(settings.trees, settings.depths, counts))
    in_turn = Workers(1, material.workers.report)  # Each forest's trees take all the threads.
    ranked = sorted(in_turn.map(tried, grid, material.label("grid search")), key=lambda one: -one[0].gini)
    best, forest, vote = ranked[0]
    if not best.gini > 0:
        raise InputError(
            f"models.{material.name}: no forest of the grid has a Gini above 0 on the validation loans, so none can "
            "be calibrated. Offer other features."
        )
    curve = _curve(material, settings, vote)
    skops.io.dump(forest, base := material.file("forest.skops"), compression=ZIP_DEFLATED)
    inputs, file = [sources[name] for name in funnel.features], material.file("forest.json")
    saved = CalibratedFile(format=1, kind="calibrated", base=composite.link_to(base), inputs=inputs, curve=curve)
    composite.write_json(saved, file)
    found = ForestRecord(
        grid=[point for point, *_ in ranked],
        calibration=settings.calibration,
        mean_vote=weighted_mean(vote, validation.weight),
        mean_pd=weighted_mean(curve.pd(vote), validation.weight),
    )
    facts = {"fitted_on": size_of(train), "funnel": funnel.stages, "forest": found}
    return Fitted(file, material.record("random_forest", tuned=True, **facts))


def _source(material: TrainingData, name: str, settings: ForestRecipe) -> Quantity | Category:
    column, train = material.read(name), material.tuning[0]
    if isinstance(column, NumericColumn):
        return Quantity(name=name, special=special_of(column))
    factor = category_scores(name, column, train, 1.0, RARE_LABEL_ROWS)[0]
    rows = dict(zip(column.labels, np.bincount(column.codes[train.rows], minlength=column.rare), strict=False))
    commonest = sorted(factor.scores, key=lambda label: -rows[label])[: settings.max_dummies]
    commonest = [label for label in commonest if rows[label] >= RARE_LABEL_ROWS]
    return Category(**factor.model_dump(), dummies=commonest)


def _table(columns: dict[str, list[Floats]]) -> Any:
    return as_inputs([one for parts in columns.values() for one in parts])


def _grown(
    material: TrainingData, settings: ForestRecipe, table: Any, trees: int, depth: int, features: int | str
) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    train = material.tuning[0]
    # Balanced here and not by `class_weight`, so that it holds under sampling weights too.
    rate = weighted_mean(train.outcome, train.weight) if settings.balanced else 0.5
    weight = train.design.weight / np.where(train.outcome == 1, 2 * rate, 2 * (1 - rate))
    forest = RandomForestClassifier(
        trees,
        max_depth=depth,
        max_features=features,
        min_samples_leaf=settings.min_leaf_rows,
        random_state=material.spec.seed % 2**32,
        n_jobs=material.workers.jobs,
    )
    # Threads change no tree, but they would change the order in which votes are added.
    forest.fit(table, train.outcome.astype(int), weight).set_params(n_jobs=None)
    for estimator in (forest, *forest.estimators_):
        _forget_training_loans(estimator)
    return forest


def _forget_training_loans(estimator: Any) -> None:
    """Delete all but single values and the model itself, so that nothing with an entry for each loan is saved.

    scikit-learn keeps each training loan's weight, for one, and a balanced weight gives away the loan's outcome.
    """
    for name, value in list(vars(estimator).items()):
        if not (name in _KEPT or value is None or np.isscalar(value)):
            delattr(estimator, name)


def _redundant(material: TrainingData, settings: ForestRecipe, columns: dict[str, list[Floats]]) -> Iterator[Removal]:
    """By rank correlation, since a few extreme ratios would decide Pearson's. The more important feature stays."""
    from scipy.stats import rankdata

    forest = _grown(material, settings, _table(columns), _TREES_FOR_IMPORTANCE, max(settings.depths), "sqrt")
    widths = [len(parts) for parts in columns.values()]
    importance = np.add.reduceat(forest.feature_importances_, np.cumsum(widths) - widths)
    ranked = [list(columns)[at] for at in np.argsort(-importance, kind="stable")]
    ranks = [rankdata(columns[name][0], nan_policy="omit") for name in ranked]
    filled = np.column_stack([np.nan_to_num(one, nan=(np.isfinite(one).sum() + 1) / 2) for one in ranks])
    yield from correlated(ranked, filled, material.tuning[0].weight, settings.max_correlation)


def _curve(material: TrainingData, settings: ForestRecipe, vote: Floats) -> Platt | Isotonic:
    """Fitted on loans that no tree was grown on."""
    validation = material.tuning[1]
    if settings.calibration == "platt":
        fit = regress(material.name, ["the forest's vote"], log_odds(vote)[:, np.newaxis], validation)
        return Platt(intercept=fit.intercept, slope=fit.coefficient[0])
    ranking = Ranking.of(vote)
    votes, pds = isotonic_curve(ranking.values, *ranking.classes(validation.outcome, validation.weight))
    # A step with no defaults does not show that none can happen.
    floor = 0.5 / len(validation)
    return Isotonic(votes=votes.tolist(), pds=pds.clip(floor, 1 - floor).tolist())
