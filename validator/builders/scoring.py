"""Scoring new loans with a build's models, or with one model's file."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from validator.builders import statements
from validator.builders.manifest import edited_models, read_manifest
from validator.builders.tables import in_double_precision, input_frame, model_outputs
from validator.column_names import column_key
from validator.errors import InputError, InputWarning, Problems, rewording_problems
from validator.loaders import ColumnReader, open_table
from validator.loaders.roles import plan
from validator.loaders.roles.doubtful_inputs import fit_to_table
from validator.loaders.roles.model_inputs import input_columns
from validator.loaders.roles.trained_forms import in_trained_forms
from validator.loaders.sources import is_edited_by_hand
from validator.loaders.table import listed, quoted
from validator.models import Predictor, Scorecard, load_model
from validator.models.kinds.boosted import Boosted
from validator.models.kinds.estimator import Estimator
from validator.models.kinds.modular import Modular
from validator.settings import parse_section
from validator.spec import Data, Spec
from validator.stats.arrays import Floats

_MANY_ROWS = 100
"""The fewest rows in which a wholly empty input is unlikely to be chance."""


def score(
    source: str | os.PathLike[str],
    data: Any,
    *,
    explain: bool = False,
    keep: str | Iterable[str] | None = None,
    inputs: Sequence[str] | None = None,
    category_columns: Sequence[str] | None = None,
    offset: str | float | None = None,
    **reading: str | None,
) -> pd.DataFrame:
    """Score loans, one row for each, in their order. The scores of a pandas table have its index.

    Args:
        source: A folder that `validator build` wrote, or one model's file.
        data: The path of a file of loans, or a pandas, Polars or Arrow table. It needs no outcomes.
        explain: Add the points of each factor of a scorecard or a modular rating. They add up to its score.
        keep: Columns to copy into the result. By default, the id and the borrower that the recipe names.
        inputs: For one model's file, as under [models.NAME]: its columns in the order of training.
        category_columns: Likewise, the columns that LightGBM was given as pandas categories.
        offset: Likewise, the `init_score` that LightGBM was trained with.
        reading: `encoding`, `decimal`, `date_format` or `sheet`, as under [data], in place of the recipe's.

    Raises:
        InputError: The models or the data cannot be used. Labels that a model does not know give a warning.
    """
    source, preparation = Path(source), None
    if is_build := source.is_dir():
        if inputs or category_columns or offset is not None:
            raise InputError("inputs, category_columns and offset are for one model's file. A build needs none.")
        manifest = read_manifest(source)
        models = {name: load_model(source / saved.file, inputs=saved.inputs) for name, saved in manifest.models.items()}
        for name in edited_models(source, manifest):
            notice = f"{source / name} has changed since it was built, so these may not be the built model's scores."
            warnings.warn(notice, InputWarning, stacklevel=2)
        settings, preparation = manifest.data, manifest.statements
    else:
        model = load_model(source, inputs=inputs or (), category_columns=category_columns or (), offset=offset)
        models, settings = {source.name.partition(".")[0]: model}, Data()
    features = [feature for model in models.values() for feature in model.features]
    problems, underived = Problems(), Problems()
    is_path = isinstance(data, str | os.PathLike)
    keep = [keep] if isinstance(keep, str) else None if keep is None else list(keep)
    words = {feature.name: list(feature.labels) for feature in features if feature.kind == "number" and feature.labels}
    keys = settings.model_dump() | {key: value for key, value in reading.items() if value is not None}
    keys |= {"path": data if is_path else None, "sample_files": {}, "score_file": None}
    keys["special_values"] = words | settings.special_values
    spec = Spec(data=parse_section(Data, keys, "score", problems))
    request, named = plan.request_of(spec, problems), {column_key(feature.name): feature.kind for feature in features}
    labels = {*map(column_key, keep or ()), *(name for name, kind in named.items() if kind == "category")}
    labels |= plan.coded_columns(features)
    request = replace(request, expected=request.expected | set(named), verbatim=request.verbatim | labels)
    # Only a file that people edit has rows that are mere spacing. Elsewhere, dropping one would shift the scores.
    request = replace(request, keeps_empty_rows=not (is_path and is_edited_by_hand(Path(data))))
    table = open_table(request, None if is_path else data)
    problems.raise_if_any()

    reader = ColumnReader(table, replace(plan.typing_of(spec), may_be_labels=plan.worded_columns(models.values())))
    # LightGBM and scikit-learn were trained on the numbers as they are stored, unless a build did the training.
    if is_build or not isinstance(model, Boosted | Estimator):
        reader = in_double_precision(reader)
    reader = statements.add_derived_columns(reader, settings.derived, preparation, underived)[0]
    # A derived column that no model needs, such as the target, may well be impossible to work out on new loans.
    derived = set(map(column_key, [*settings.derived, *(preparation.ratios if preparation else ())]))
    if any(name in derived and name not in reader.table for name in named):
        underived.raise_if_any()

    kept = [name for name in (settings.id, settings.borrower) if name and name in table] if keep is None else keep
    copied = {name: reader.table.column(name, "keep").read() for name in kept}
    columns: dict[str, pa.Array] = {}
    for name, model in models.items():
        inputs_reader = in_trained_forms(reader, model.features, is_built=is_build)
        if not is_build:
            model = _fitted_to(inputs_reader, name, model)
        frame = input_frame(inputs_reader, model.features, np.arange(table.rows))
        outputs = model_outputs(model, frame)
        if (unscored := np.isnan(next(iter(outputs.values())))).any():
            place = reader.table.columns[0].locate(np.flatnonzero(unscored))
            raise InputError(f"{place}: the model '{name}' gives no score, as some value fits no bin or signal of it.")
        for notice in (*_unseen_labels(name, model, frame), *_empty_inputs(name, model, frame)):
            warnings.warn(notice, InputWarning, stacklevel=2)
        columns |= {f"{key}_{name}": pa.array(values) for key, values in outputs.items()}
        if explain:
            columns |= {f"points_{name}_{key}": pa.array(points) for key, points in _points(model, frame).items()}
    if clashes := [name for name in copied if name in columns]:
        raise InputError(f"The column '{clashes[0]}' cannot be kept, as a new score has that name. Rename it first.")
    scored: pd.DataFrame = pa.table(copied | columns).to_pandas()
    return scored.set_axis(data.index) if isinstance(data, pd.DataFrame) else scored


def _fitted_to(reader: ColumnReader, name: str, model: Predictor) -> Predictor:
    """A model from a file of its own, ready for the table's columns."""
    columns = [reader.table.column(name, "the model needs it").name for name in input_columns(reader, model.features)]
    with rewording_problems(lambda problem: f"The model '{name}': {problem}"):
        return fit_to_table(model, reader, columns)


def _unseen_labels(name: str, model: Predictor, frame: pd.DataFrame) -> Iterator[str]:
    """A warning for each categorical feature that holds labels that the model does not know."""
    for at, feature in enumerate(model.features):
        column = frame[feature.name]
        if feature.kind == "category" and at not in model.unused_features and (unseen := feature.unseen(column)).any():
            labels = listed((quoted(str(label)) for label in column[unseen].unique()), 4)
            yield (
                f"In {unseen.sum():,} of {len(column):,} rows, '{feature.name}' has a label that the model '{name}' "
                f"does not know: {labels}. They are scored as any unknown label is; check the spelling."
            )


def _empty_inputs(name: str, model: Predictor, frame: pd.DataFrame) -> Iterator[str]:
    """A warning for each input that is empty in all of many rows, as when its feed has failed."""
    for at, feature in enumerate(model.features):
        if len(frame) >= _MANY_ROWS and at not in model.unused_features and frame[feature.name].isna().all():
            yield f"'{feature.name}' is empty in every row, so the model '{name}' scores them all as gaps."


def _points(model: Predictor, frame: pd.DataFrame) -> dict[str, Floats]:
    """The points of each factor, by the end of its column's name; none for a model that gives no points."""
    if not (isinstance(model, Scorecard | Modular) and model.gives_points):
        return {}
    base = {"(base)": np.full(len(frame), model.base_points)} if isinstance(model, Scorecard) else {}
    names = model.names if isinstance(model, Scorecard) else map("_".join, zip(model.modules, model.names, strict=True))
    return base | dict(zip(names, model.points_by_factor(frame).T, strict=True))
