"""Completing each model's record once it is final. Only here are the test loans' outcomes read."""

from collections.abc import Mapping
from dataclasses import replace

from validator.builders.fitting import Scores
from validator.builders.loading import PreparedLoans
from validator.builders.recipe import Recipe
from validator.builders.recipe.common import Settings
from validator.builders.training import FittedModel, gini_on
from validator.decisions.earnings import measured_total
from validator.decisions.lending import deployed_lending
from validator.development import BoostingRecord, DevelopmentRecord, GiniBySample, SeedRun
from validator.loans import Loans
from validator.policy import built_in_policy
from validator.portfolio import Score
from validator.spec import Model, Rule
from validator.stats.arrays import Flags, Floats
from validator.study import Study
from validator.workers import Workers


def complete_records(
    recipe: Recipe, loaded: PreparedLoans, built: Mapping[str, FittedModel], scores: Mapping[str, Scores]
) -> dict[str, DevelopmentRecord]:
    """Each model's development record, with its split, settings and Ginis added.

    A member that applies to some loans only has its record inside its stack's.
    """
    records: dict[str, DevelopmentRecord] = {}
    for name, fitted in built.items():
        record, outputs, split = fitted.record, scores[name], recipe.split
        applies = loaded.marked_by(recipe.applies_to(name))
        facts: dict[str, object] = {
            "split": split.kind if split else "given",
            "folds": split.folds if split and split.kind == "folds" else 0,
            "seed": recipe.spec.seed,
            "preparation": loaded.preparation,
            "gini": _ginis(loaded, outputs["pd"], applies),
            "settings": recipe.models[name].model_dump(mode="json", exclude=set(Settings.model_fields)),
        }
        if record.modular:
            modules = [
                module.model_copy(update={"gini": _ginis(loaded, -outputs[module.name], applies)})
                if module.factors and module.name in outputs
                else module
                for module in record.modular.modules
            ]
            facts["modular"] = record.modular.model_copy(update={"modules": modules})
        if record.boosting:
            pds = [outputs["pd"], *(values for key, values in outputs.items() if key.isdigit())]
            facts["boosting"] = _with_seed_runs(loaded, name, record.boosting, pds)
        if record.stack:
            members = [
                member.model_copy(update={"development": records[member.name]})
                if recipe.applies_to(member.name)
                else member
                for member in record.stack.members
            ]
            facts["stack"] = record.stack.model_copy(update={"members": members})
        records[name] = record.model_copy(update=facts)
    return records


def _ginis(loaded: PreparedLoans, risk: Floats, applies: Flags) -> GiniBySample:
    """The Gini on each sample, among the loans that the model applies to; None without both classes."""
    samples = {name: Loans(loaded.portfolio, loaded.rows(loaded.in_sample(name) & applies)) for name in loaded.samples}
    return {
        name: gini_on(risk[loans.known.rows], loans.known) if loans.rarer_outcomes else None
        for name, loans in samples.items()
    }


def _with_seed_runs(loaded: PreparedLoans, name: str, record: BoostingRecord, pds: list[Floats]) -> BoostingRecord:
    """The record with each seed's Gini and profit on the sample under review.

    Profit is under the deployed rule if that depends on the model, or else loan by loan.
    """
    spec, headline = loaded.spec, loaded.samples[-1]
    rule, everyone = spec.rule_of(name), loaded.marked_by(None)
    is_deployed = bool(spec.economics and rule and rule.kind != "column")
    priced = is_deployed or spec.is_priced
    runs = []
    for offset, pd in enumerate(pds):
        profit = _profit(loaded, name, pd, rule if is_deployed else Rule(kind="expected_profit")) if priced else None
        runs.append(SeedRun(seed=spec.seed + offset, gini=_ginis(loaded, pd, everyone)[headline], profit=profit))
    kind = ("deployed" if is_deployed else "per_loan") if priced else None
    return record.model_copy(update={"seeds": runs, "profit_rule": kind})


def _profit(loaded: PreparedLoans, model: str, pd: Floats, rule: Rule | None) -> float:
    """The profit that these PDs make under a rule, by the dossier's own arithmetic."""
    alone = Model(pd="pd", rule=rule, economics=loaded.spec.models[model].economics)
    spec = loaded.spec.model_copy(update={"models": {model: alone}})
    portfolio = replace(loaded.portfolio, scores={model: Score(pd, pd)}, arm=None)
    study = Study(spec, portfolio, built_in_policy(), Workers(1))
    name = loaded.samples[-1]
    study = study.on(study.everyone.where(loaded.in_sample(name)).named(name))
    return measured_total(study, deployed_lending(study, model))
