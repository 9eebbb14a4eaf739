"""What a build leaves: the scored table, the spec that validates it, and the folder that holds them."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from itertools import chain
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import tomlkit

from validator.builders.evaluation import complete_records
from validator.builders.fitting import Scores
from validator.builders.loading import PreparedLoans
from validator.builders.manifest import MANIFEST, BuildManifest, SavedModel, recorded_hashes
from validator.builders.recipe import Recipe
from validator.builders.recipe.common import FromFeatures
from validator.builders.recipe.others import ModularRecipe
from validator.builders.recipe.scorecard import StackRecipe
from validator.builders.tables import as_arrow, free_name, with_columns
from validator.builders.training import FittedModel
from validator.development import DevelopmentRecord
from validator.errors import InputWarning
from validator.folder import OWN_HASH, refuse_overwriting, staged, with_own_hash
from validator.loaders.roles import plan
from validator.loaders.table import is_text
from validator.models import Predictor
from validator.models.kinds.modular import MODULES
from validator.portfolio import NumericColumn
from validator.settings import paths_in, with_paths
from validator.spec import SAMPLE_ORDER, Rule

SPEC, TABLE = "validation.toml", "scored.parquet"
_FILE_KEYS = {"path", "sample_files", "score_file"}
"""The keys of [data] that name files."""
_APPLIED_KEYS = {*_FILE_KEYS, "derived", "encoding", "sheet", "column_names"}
"""The keys of [data] that have been applied in making the scored table, so its spec leaves them out."""
_OUT_OF_FOLD_NOTICE = """\
# Each loan was scored by models that never saw it. The model files here were fitted on all the loans, so they would
# not reproduce these scores, and no `file` is named below. Use them to score new loans.
"""
"""The comment at the top of a written spec whose scores come from cross-validation."""


@dataclass(frozen=True, repr=False)
class Build:
    """The fitted models, their records and the scored loans. Nothing is on disk until `write`."""

    models: dict[str, Predictor]
    records: dict[str, DevelopmentRecord]
    """Each model's development record: how it was built."""
    _table: pa.Table
    """The prepared loans with their samples and scores."""
    _spec: dict[str, Any]
    """The keys of the spec that validates the built models."""
    _files: dict[str, bytes]
    """The contents of the models' files and development records, by file name."""
    _manifest: BuildManifest
    """The contents of `build.json`, still without checksums."""
    _inputs: list[Path]
    """The files that the build read, which it must not overwrite."""

    @property
    def scored(self) -> pd.DataFrame:
        """The prepared table, in its own order, with each loan's sample and scores."""
        table: pd.DataFrame = self._table.to_pandas()
        return table

    def write(self, directory: str | os.PathLike[str]) -> Path:
        """Write all the files or none, and return the path of the spec.

        A file of the same name that a build did not write, or that has been changed since, is kept as superseded.
        """
        folder, sink = Path(directory), pa.BufferOutputStream()
        pq.write_table(self._table, sink)
        spec = with_paths(self._spec, lambda _, path: _path_from(folder.resolve(), path.resolve()))
        notice = _OUT_OF_FOLD_NOTICE if any(record.folds for record in self.records.values()) else ""
        text = f"# Written by `validator build`. For the dossier: validator run {SPEC}\n{notice}\n{tomlkit.dumps(spec)}"
        files = self._files | {TABLE: sink.getvalue().to_pybytes(), SPEC: text.encode()}
        checksums = {name: sha256(content).hexdigest() for name, content in files.items()}
        manifest = self._manifest.model_copy(update={"checksums": checksums | {MANIFEST: OWN_HASH}})
        files[MANIFEST] = with_own_hash(manifest.model_dump_json(indent=1, exclude_unset=True).encode())
        refuse_overwriting(self._inputs, [folder / name for name in files])
        with staged(folder) as stage:
            recorded = recorded_hashes(folder)
            for name, content in files.items():
                stage.add(name, content, recorded.get(name))
        for note in stage.notes:
            warnings.warn(note, InputWarning, stacklevel=2)
        return folder / SPEC

    def __repr__(self) -> str:
        return f"<Build of {', '.join(self.models)}: {self._table.num_rows:,} loans>"


def _path_from(folder: PurePath, path: PurePath) -> str:
    """A path as a spec in the folder gives it: relative, unless it lies on another Windows drive."""
    return (PurePath(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()


def assemble_build(
    recipe: Recipe, loaded: PreparedLoans, built: Mapping[str, FittedModel], scores: Mapping[str, Scores], folder: Path
) -> Build:
    """Gather the scored table, the dossier's spec and the models' files in `folder` into a `Build`."""
    reader, data, records = loaded.reader, loaded.spec.data, complete_records(recipe, loaded, built, scores)
    for name in filter(partial(_chose_from_all_columns, recipe), recipe.models):
        records[name] = records[name].model_copy(update={"from_all_columns": True})
    listed = [name for name in recipe.models if not recipe.applies_to(name)]
    added: dict[str, pa.Array] = {}

    def add(wanted: str, values: np.ndarray) -> str:
        position = np.full(reader.table.rows, -1)
        position[loaded.table_row] = np.arange(len(values))
        name = free_name(reader, wanted, added)
        added[name] = pa.array(values, from_pandas=True).take(pa.array(position, mask=position < 0))
        return name

    spec: dict[str, Any] = {"data": {}}
    spec |= recipe.spec.model_dump(exclude_unset=True, exclude_none=True, exclude={"split", "data"})
    offered = {name: _not_removed(features, records[name], "technical") for name, features in loaded.candidates.items()}
    spec["data"] = {"path": TABLE} | data.model_dump(exclude_defaults=True, exclude=_APPLIED_KEYS)
    spec["data"]["features"] = list(dict.fromkeys(chain(data.features or (), *offered.values())))
    if loaded.fold is not None:
        add("fold", loaded.fold + 1)
    elif recipe.split:
        spec["data"] |= {"sample": add("sample", np.array(SAMPLE_ORDER)[loaded.sample])}
        spec["data"].pop("sample_labels", None)
    if shares := recipe.split.intended if recipe.split and loaded.fold is None else recipe.spec.split.shares:
        spec["split"] = {"shares": shares}

    files = {path.name: path.read_bytes() for path in sorted(folder.iterdir())}
    for name, model in recipe.models.items():
        columns = {key: add(f"{key}_{name}", values) for key, values in scores[name].items() if not key.isdigit()}
        if name in listed:
            files[record := f"{name}.development.json"] = records[name].model_dump_json(indent=1).encode()
            keys = _model_keys(built[name], recipe.spec.rule_of(name), columns, in_folds=loaded.fold is not None)
            if "file" not in keys and "factors" not in keys and offered.get(name):
                # Each fold's model may have chosen any of these.
                keys["features"] = _not_removed(offered[name], records[name], "constant")
            spec["models"][name] = keys | {"development": record} | model.passed_on()
        else:
            del spec["models"][name]

    written = [name for name in loaded.portfolio.features if is_text(reader.table.column(name).type)]
    numeric = [name for name in written if isinstance(loaded.portfolio.read_feature(name), NumericColumn)]
    table = as_arrow(with_columns(reader, added), [*numeric, *plan.columns_used(loaded.spec, "number", "score")])
    raw = recipe.spec.data.model_dump(exclude_defaults=True, exclude=_FILE_KEYS)
    raw["categorical"] = sorted(plan.typing_of(recipe.spec).categorical)
    saved = {name: SavedModel(file=built[name].file.name, inputs=built[name].inputs) for name in listed}
    manifest = BuildManifest(format=1, models=saved, data=raw, statements=recipe.statements, checksums={})
    inputs = [Path(recipe.origin), *paths_in(recipe.spec).values()]
    models = {name: built[name].model for name in recipe.models}
    return Build(models, {name: records[name] for name in models}, table, spec, files, manifest, inputs)


def _chose_from_all_columns(recipe: Recipe, name: str) -> bool:
    """Whether the model, or any member of it, was offered all of the file's columns."""
    model = recipe.models.get(name)
    if isinstance(model, StackRecipe):
        return any(_chose_from_all_columns(recipe, member) for member in recipe.members(model))
    if isinstance(model, ModularRecipe) and recipe.statements and recipe.statements.ratios:
        return False
    return isinstance(model, FromFeatures) and not (model.features or recipe.spec.data.features)


def _not_removed(features: list[str], record: DevelopmentRecord, reason: str) -> list[str]:
    """These features, less those that the model's selection removed for this reason."""
    removed = {removal.feature for stage in record.funnel for removal in stage.removed if removal.reason == reason}
    return [feature for feature in features if feature not in removed]


def _model_keys(built: FittedModel, rule: Rule | None, columns: dict[str, str], *, in_folds: bool) -> dict[str, Any]:
    """The keys of a built model in the dossier's spec, given the names of its columns of scores."""
    keys: dict[str, Any] = {"pd": columns["pd"]}
    # Each fold's points have a scale of their own, so across folds only the PDs rank the loans fairly.
    if "score" in columns and (not in_folds or (rule and rule.score is not None)):
        keys |= {"score": columns["score"], "higher_is": "safer"}
    if in_folds:
        keys |= built.spec_keys
    else:
        keys |= {"file": built.file.name} | ({"inputs": built.inputs} if built.inputs else {})
    modules = {module: {"score": columns[module], "higher_is": "safer"} for module in MODULES if module in columns}
    return keys | ({"sub_scores": modules} if len(modules) > 1 else {})
