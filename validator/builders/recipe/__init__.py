"""The recipe: a spec in which some models are still to be built. `docs/build.md` describes each key."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import create_model

from validator.builders.recipe.common import Settings, Stackable
from validator.builders.recipe.others import BoostingRecipe, ForestRecipe, ModularRecipe
from validator.builders.recipe.sample import SplitRecipe, Statements
from validator.builders.recipe.scorecard import ScorecardRecipe, StackRecipe
from validator.errors import InputError, Problems, did_you_mean
from validator.settings import Section, parse_section, read_toml, with_paths
from validator.spec import Spec
from validator.spec.consistency import inconsistencies

RecipeSource = str | os.PathLike[str] | Mapping[str, Any]
"""What a user may give as a recipe: a TOML file's path, or a mapping."""

KINDS: dict[str, type[Settings]] = {
    "scorecard": ScorecardRecipe,
    "modular": ModularRecipe,
    "lightgbm": BoostingRecipe,
    "random_forest": ForestRecipe,
    "stack": StackRecipe,
}
"""The settings' class for each `kind` of model."""


class _SampleTables(Section):
    """The recipe's own tables on preparing and dividing the loans: `[statements]` and `[split]`."""

    split: SplitRecipe = SplitRecipe()
    statements: Statements | None = None


@dataclass(frozen=True)
class Recipe:
    """A parsed recipe: the models to build, how to prepare and split the loans, and the rest as a spec."""

    origin: str
    """What messages call the recipe: its file's path, or "recipe" for a mapping."""
    spec: Spec
    """The rest of the recipe, as a spec for the dossier. A model to be built stands in it with made-up columns."""
    models: dict[str, Settings]
    """The settings of each model to be built, by name."""
    split: SplitRecipe | None
    """How to divide the loans into samples or folds; None where the data comes with its samples."""
    statements: Statements | None
    """How to prepare companies' financial statements, if the recipe says."""

    def members(self, stack: StackRecipe) -> list[str]:
        """The names of a stack's members: those listed, or else every scorecard."""
        return stack.members or [name for name, model in self.models.items() if isinstance(model, ScorecardRecipe)]

    def applies_to(self, name: str) -> str | None:
        """The column that flags the loans that a model scores; None if it scores all."""
        model = self.models[name]
        return model.applies_to if isinstance(model, Stackable) else None


def read_recipe(source: RecipeSource) -> Recipe:
    """Parse and check a recipe, from a TOML file or a mapping."""
    if isinstance(source, Mapping):
        raw, origin, folder = dict(source), "recipe", Path()
    elif isinstance(source, str | os.PathLike):
        raw, origin, folder = read_toml(Path(source)), str(source), Path(source).parent
    else:
        raise InputError(f"The recipe comes first, as a path or a mapping, not {type(source).__name__}.")
    problems = Problems()
    asked = {key: raw.pop(key) for key in _SampleTables.model_fields if key in raw}
    sample, models = _SampleTables(), {}
    with problems.gathering():
        sample = parse_section(_SampleTables, asked, origin, problems)
    if isinstance(tables := raw.get("models"), Mapping):
        raw["models"] = dict(tables)
        for name, table in tables.items():
            if isinstance(table, Mapping) and "kind" in table:
                raw["models"][name] = _placeholder_model(Settings(kind=""))
                with problems.gathering():
                    models[name] = _parse_model(name, table, origin, problems)
                    raw["models"][name] = _placeholder_model(models[name])
    spec = parse_section(Spec, raw | {"split": {"shares": sample.split.shares}}, origin, problems)
    problems.raise_if_any()
    spec = with_paths(spec, lambda _, path: folder / path)
    given = bool(spec.data.sample or spec.data.sample_files)
    recipe = Recipe(origin, spec, models, None if given else sample.split, sample.statements)
    if given and "split" in asked and sample.split.model_fields_set - {"shares"}:
        problems.add(f"{origin}: the data comes with its samples, so [split] has nothing to divide. Remove one.")
    problems.add(*(f"{origin}: {fault}" for fault in (*inconsistencies(spec), *_faults(recipe))))
    problems.raise_if_any()
    return recipe


def _parse_model(name: str, table: Mapping[str, Any], origin: str, problems: Problems) -> Settings:
    """Parse one `[models.NAME]` table into the settings of its kind of model."""
    kind = str(table["kind"]).strip().lower()
    if kind not in KINDS:
        hint = did_you_mean(kind, KINDS) or f" The kinds are: {', '.join(KINDS)}."
        raise InputError(f"{origin}: models.{name}.kind = {table['kind']!r} is not known.{hint}")
    # Parsed in its place, so that a complaint gives the whole key.
    holder = create_model("Models", __base__=Section, models=(dict[str, KINDS[kind]], ...))  # type: ignore[valid-type]
    model: Settings = dict(parse_section(holder, {"models": {name: {**table, "kind": kind}}}, origin, problems))[
        "models"
    ][name]
    return model


def _placeholder_model(model: Settings) -> dict[str, Any]:
    """The spec's keys for a model that is still to be built, with made-up columns."""
    scored = {"score": "<score>", "higher_is": "safer"} if isinstance(model, Stackable) else {}
    return {"pd": "<pd>", **scored, **model.passed_on()}


def _faults(recipe: Recipe) -> Iterator[str]:
    """What is inconsistent in a recipe, each as a sentence."""
    data, split, statements = recipe.spec.data, recipe.split, recipe.statements
    if not recipe.models:
        yield f"no model has a kind, so there is nothing to build. The kinds are: {', '.join(KINDS)}."
    if split:
        yield from split.faults()
        if split.kind == "group" and not (split.by or data.borrower):
            yield 'a split of kind "group" needs split.by or data.borrower.'
        if split.kind == "out_of_time" and not (data.date or data.period):
            yield 'a split of kind "out_of_time" needs data.date or data.period.'
        elif split.oot_from is not None and isinstance(split.oot_from, int) != bool(data.period):
            yield "split.oot_from is a date, like 2024-01-01, with data.date, and a whole number with data.period."
    if statements and (statements.year or statements.default_date):
        needed = {"statements.year": statements.year, "statements.default_date": statements.default_date}
        if absent := [key for key, value in (needed | {"data.borrower": data.borrower}).items() if not value]:
            yield f"one row for each borrower cannot be chosen without {' and '.join(absent)}."
    yield from _model_faults(recipe)


def _model_faults(recipe: Recipe) -> Iterator[str]:
    """What is wrong with the models' settings, names and stacks, each as a sentence."""
    names = [name.casefold() for name in recipe.models]
    stackable = [name for name, model in recipe.models.items() if isinstance(model, Stackable)]
    stacked: list[str] = []
    for name, model in recipe.models.items():
        yield from (f"models.{name}.{fault}" for fault in model.faults())
        if not re.fullmatch(r"\w[\w -]{0,59}", name) or names.count(name.casefold()) > 1:
            yield f"the name '{name}' also names files. Use up to 60 letters, digits, _ and -, unlike any other's."
        elif re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", name.casefold()):
            yield f"the name '{name}' also names files, and Windows keeps it for a device. Choose another."
        if isinstance(model, StackRecipe):
            stacked += (members := recipe.members(model))
            if len(set(members)) < max(len(members), 2):
                yield f"models.{name}.members should name two or more different scorecards or modular ratings."
            for member in members:
                if member not in stackable:
                    hint = did_you_mean(member, stackable)
                    yield f"models.{name}.members: '{member}' is no scorecard or modular rating of this recipe.{hint}"
    for name, model in recipe.models.items():
        if recipe.applies_to(name) and (name not in stacked or model.role or model.rule):
            yield (
                f"models.{name} has applies_to, so it leaves some loans unscored. "
                "Make it a member of a stack, with no role or rule of its own."
            )
