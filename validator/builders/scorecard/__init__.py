"""A scorecard, from the basic filters to the points."""

import math
from collections.abc import Iterator

import numpy as np

from validator.builders.recipe.scorecard import ScorecardRecipe, Stepwise
from validator.builders.regression import refit_with_statsmodels, regress
from validator.builders.scorecard import card, filters, stepwise
from validator.builders.scorecard.correction import BinCorrector, woe_samples
from validator.builders.screening import unusable_features, woe_table
from validator.builders.training import FittedModel, Funnel, TrainingData
from validator.development import PathStep, Removal, ScorecardRecord
from validator.models import Scorecard, write_scorecard


def build_scorecard(training: TrainingData, settings: ScorecardRecipe) -> FittedModel:
    """Build a scorecard: filter and bin the features, select stepwise, correct the bins and scale to points."""
    funnel, limits = Funnel(training, settings), settings.filters
    funnel.remove("basic", "Step 2 (basic filters)", unusable_features(training, limits.max_missing, limits.max_same))
    tables, unbinned = filters.bin_features(training, funnel.features, settings.binning)
    funnel.remove("binning", "Step 3 (binning)", unbinned)
    funnel.remove("power", "Step 3 (the IV and Gini filter)", filters.weak_features(list(tables.values()), limits))
    unstable = filters.unstable_features(training, funnel.features, limits)
    funnel.remove("stability", "Step 4 (the stability filter)", unstable)

    names = funnel.features
    samples = woe_samples(training, [tables[name] for name in names])
    path = stepwise.search(*samples, settings.stepwise, training.workers, training.label("stepwise selection"))
    del samples
    steps, least = list(_path_records(path, names)), settings.stepwise.min_gini_gain
    kept = next((at for at, step in enumerate(steps) if step.gain < least), len(steps))
    chosen = [names[at] for at in path.steps[kept - 1].chosen] if kept else []
    beyond = {name: step.gain for step in reversed(steps[kept:]) for name in step.added if name not in chosen}
    passed_over = [at for at, name in enumerate(names) if name not in chosen and name not in beyond]
    left_out = (_why_not_chosen(at, path, names, settings.stepwise) for at in passed_over)
    funnel.remove("stepwise", "Step 5 (stepwise selection)", left_out)
    cut = (Removal(feature=name, reason="gain", value=gain, limit=least) for name, gain in reversed(beyond.items()))
    funnel.remove("cut", "Step 6 (the cut by Gini gain)", cut)

    corrector = BinCorrector(training, [tables[name] for name in chosen], settings)
    bins = {table.feature: table.bins for table in corrector.correct()}
    funnel.remove("correction", "Step 7 (correcting bins)", corrector.removals)

    train, columns = training.train, {name: training.read(name) for name in bins}
    final = [woe_table(name, columns[name], bins[name], {"train": train}) for name in bins]
    woe = np.column_stack([table.woe[table.bins.assign(columns[table.feature])[train.rows]] for table in final])
    logit = refit_with_statsmodels(regress(training.name, list(bins), woe, train), woe, train)
    per_log_odds = settings.points.to_double / math.log(2)
    base_points = settings.points.base - per_log_odds * (math.log(settings.points.odds) + logit.intercept)
    factors = [
        card.factor_record(table, columns[table.feature], slope, p_value, per_log_odds)
        for table, slope, p_value in zip(final, logit.coefficient, logit.p_value, strict=True)
    ]
    file = training.file("scorecard.csv")
    scoring = [card.scoring_factor(factor, columns[factor.name]) for factor in factors]
    write_scorecard(Scorecard(scoring, logit.intercept, base_points), file)
    record = ScorecardRecord(
        path=steps,
        min_gain=least,
        kept_steps=kept,
        unsolved=[names[at] for at in sorted(path.unsolved)],
        changes=corrector.changes,
        factors=factors,
        base_points=base_points,
        scale=(settings.points.base, settings.points.odds, settings.points.to_double),
    )
    declared = {factor.name: edges for factor in factors if (edges := card.spec_bins(factor, columns[factor.name]))}
    keys = {"factors": list(bins), "bins": declared}
    return FittedModel(file, training.record("scorecard", tuned=True, funnel=funnel.stages, scorecard=record), keys)


def _path_records(path: stepwise.StepwisePath, names: list[str]) -> Iterator[PathStep]:
    """What each step of the selection added and replaced, and the Gini that it gained."""
    before = stepwise.Step((), 0.0, 0.0)
    for step in path.steps:
        yield PathStep(
            added=[names[at] for at in step.chosen if at not in before.chosen],
            replaced=next((names[at] for at in before.chosen if at not in step.chosen), None),
            train_gini=step.train_gini,
            validation_gini=step.validation_gini,
            gain=step.validation_gini - before.validation_gini,
        )
        before = step


def _why_not_chosen(at: int, path: stepwise.StepwisePath, names: list[str], limits: Stepwise) -> Removal:
    """Why stepwise selection passed over the candidate in this place."""
    if not (obstacle := path.obstacles.get(at)):
        return Removal(feature=names[at], reason="outdone")
    return Removal(
        feature=names[at],
        reason=obstacle.reason,
        value=obstacle.value,
        limit=getattr(limits, f"max_{obstacle.reason}", None),
        other=None if obstacle.other is None else names[obstacle.other],
    )
