"""A scorecard, from the basic filters to the points."""

import math
from collections.abc import Iterator

import numpy as np

from validator.builders.recipe.scorecard import ScorecardRecipe, Stepwise
from validator.builders.regression import regress
from validator.builders.scorecard import card, filters, stepwise
from validator.builders.scorecard.correction import Corrector, woe_samples
from validator.builders.screening import counted, unusable
from validator.builders.training import Fitted, Funnel, TrainingData
from validator.development import PathStep, Removal, ScorecardRecord, StepName
from validator.models import Scorecard as Card
from validator.models import write_scorecard

_TITLES: dict[StepName, str] = {
    "basic": "Step 2 (basic filters)",
    "binning": "Step 3 (binning)",
    "power": "Step 3 (the IV and Gini filter)",
    "stability": "Step 4 (the stability filter)",
    "stepwise": "Step 5 (stepwise selection)",
    "cut": "Step 6 (the cut by Gini gain)",
    "correction": "Step 7 (correcting bins)",
}


def build_scorecard(material: TrainingData, settings: ScorecardRecipe) -> Fitted:
    funnel, limits = Funnel(material, settings.model_dump(), _TITLES), settings.filters
    funnel.remove("basic", unusable(material, limits.max_missing, limits.max_same))
    tables, unbinned = filters.binned(material, funnel.features, settings.binning)
    funnel.remove("binning", unbinned)
    funnel.remove("power", filters.weak(list(tables.values()), limits))
    funnel.remove("stability", filters.unstable(material, funnel.features, limits))

    names = funnel.features
    samples = woe_samples(material, [tables[name] for name in names])
    path = stepwise.search(*samples, settings.stepwise, material.workers, material.label("stepwise selection"))
    del samples
    steps, least = list(_steps(path, names)), settings.stepwise.min_gini_gain
    kept = next((at for at, step in enumerate(steps) if step.gain < least), len(steps))
    chosen = [names[at] for at in path.steps[kept - 1].chosen] if kept else []
    beyond = {name: step.gain for step in reversed(steps[kept:]) for name in step.added if name not in chosen}
    passed_over = [at for at, name in enumerate(names) if name not in chosen and name not in beyond]
    funnel.remove("stepwise", (_passed_over(at, path, names, settings.stepwise) for at in passed_over))
    funnel.remove(
        "cut",
        (Removal(feature=name, reason="gain", value=gain, limit=least) for name, gain in reversed(beyond.items())),
    )

    corrector = Corrector(material, [tables[name] for name in chosen], settings)
    bins = {table.feature: table.bins for table in corrector.corrected()}
    funnel.remove("correction", corrector.removals)

    train, columns = material.train, {name: material.read(name) for name in bins}
    final = [counted(name, columns[name], bins[name], {"train": train}) for name in bins]
    woe = np.column_stack([one.woe[one.bins.assign(columns[one.feature])[train.rows]] for one in final])
    logit = regress(material.name, list(bins), woe, train)
    per_log_odds = settings.points.to_double / math.log(2)
    base_points = settings.points.base - per_log_odds * (math.log(settings.points.odds) + logit.intercept)
    factors = [
        card.described(table, columns[table.feature], slope, p_value, per_log_odds)
        for table, slope, p_value in zip(final, logit.coefficient, logit.p_value, strict=True)
    ]
    file = material.file("scorecard.csv")
    write_scorecard(Card([card.scoring(one, columns[one.name]) for one in factors], logit.intercept, base_points), file)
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
    declared = {one.name: spelt for one in factors if (spelt := card.declared(one, columns[one.name]))}
    keys = {"factors": list(bins), "bins": declared}
    return Fitted(file, material.record("scorecard", tuned=True, funnel=funnel.stages, scorecard=record), keys)


def _steps(path: stepwise.Path, names: list[str]) -> Iterator[PathStep]:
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


def _passed_over(at: int, path: stepwise.Path, names: list[str], limits: Stepwise) -> Removal:
    if not (obstacle := path.obstacles.get(at)):
        return Removal(feature=names[at], reason="outdone")
    return Removal(
        feature=names[at],
        reason=obstacle.reason,
        value=obstacle.value,
        limit=getattr(limits, f"max_{obstacle.reason}", None),
        other=None if obstacle.other is None else names[obstacle.other],
    )
