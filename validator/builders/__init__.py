"""Reference models, built from raw data with their development record. `docs/build.md` is the manual."""

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from validator.builders.fitting import fit_and_score
from validator.builders.loading import load
from validator.builders.outcomes import holdouts_without_outcomes
from validator.builders.output import Build, assemble_build
from validator.builders.recipe import RecipeSource, read_recipe
from validator.builders.recipe.others import ForestRecipe
from validator.builders.scoring import score
from validator.errors import InputError, InputWarning
from validator.models.exact_shap import INSTALL_EXTRA
from validator.process import repeatable_sums
from validator.workers import Workers

__all__ = ["Build", "build", "score"]


def build(
    recipe: RecipeSource,
    data: Any = None,
    *,
    jobs: int | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Build:
    """Fit the models of a recipe. `write` then saves them, with a spec that `validate` takes as it is.

    Args:
        recipe: The path of a TOML recipe, or a mapping with the same keys.
        data: A file's path, or a pandas, Polars or Arrow table, that stands in for `data.path`.
        jobs: How many threads to use; by default, one for each core. It changes no model.
        progress: Called with a label, the steps done and the steps in all, from any thread.

    Raises:
        InputError: The recipe or the data cannot be used, no factor survives, or a solver fails.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs should be 1 or more, not {jobs}.")
    parsed, workers = read_recipe(recipe), Workers(jobs, progress)
    if any(isinstance(model, ForestRecipe) for model in parsed.models.values()) and not find_spec("skops"):
        raise InputError(f"A random forest is saved with the package skops. Run: {INSTALL_EXTRA}")
    if isinstance(data, str | os.PathLike):
        parsed, data = replace(parsed, spec=parsed.spec.with_data_path(Path(data))), None
    loaded = load(parsed, data)
    for notice in holdouts_without_outcomes(parsed, loaded):
        warnings.warn(notice, InputWarning, stacklevel=2)
    with repeatable_sums(), TemporaryDirectory() as scratch:
        folder = Path(scratch, "models")
        built, scores = fit_and_score(parsed, loaded, folder, workers)
        return assemble_build(parsed, loaded, built, scores, folder)
