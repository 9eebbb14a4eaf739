"""Opening the spec's models, and scoring the table with them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from validator.column_names import column_key
from validator.errors import InputError, Problems, did_you_mean, rewording_problems
from validator.loaders.cells.labels import label_text
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.roles import plan
from validator.loaders.roles.doubtful_inputs import fit_to_table
from validator.loaders.roles.model_inputs import input_columns, read_input
from validator.loaders.roles.plan import Mention
from validator.loaders.roles.trained_forms import in_trained_forms
from validator.loaders.table import listed, listed_in_quotes
from validator.models import Additive, Linear, Predictor, Scorecard, from_object, load_model
from validator.models.kinds.boosted import Boosted
from validator.models.kinds.estimator import as_trained
from validator.models.supplied import SuppliedModel
from validator.spec import Model, Spec
from validator.spec.consistency import inconsistencies
from validator.stats.arrays import Flags, Floats

if TYPE_CHECKING:
    import pandas as pd

_MOST_CELLS_IN_MEMORY = 40_000_000
"""The most cells of a model's inputs that are in memory at once."""
_ROWS_PER_TASK = 20_000
"""How many loans one task scores."""


def open_models(spec: Spec, problems: Problems) -> Spec:
    """The spec with each supplied model opened into `fitted`, and a regression's features as its factors."""
    opened, unopened = dict(spec.models), Problems()
    for name, model in spec.models.items():
        if model.is_supplied:
            try:
                opened[name] = _open_model(spec, model)
            except InputError as error:
                unopened.add(*(f"models.{name}: {problem}" for problem in error.problems))
    unopened.raise_if_any()
    known = set(inconsistencies(spec))
    spec = spec.model_copy(update={"models": opened})
    problems.add(*(problem for problem in inconsistencies(spec) if problem not in known))
    return spec


def _predictor(model: Model) -> Predictor:
    """The model itself, from its Python object, its file or its coefficients."""
    if isinstance(model.fitted, Boosted) and model.fitted.offset == model.offset:  # Opened already, with its offset.
        return model.fitted
    facts: dict[str, Any] = {"inputs": model.inputs, "category_columns": model.category_columns, "offset": model.offset}
    if model.fitted is not None:
        return from_object(model.fitted, **facts)
    if model.file:
        return load_model(model.file, **facts)
    return Linear(model.intercept or 0.0, model.coefficients)


def _open_model(spec: Spec, model: Model) -> Model:
    """One model's settings with the model itself in `fitted`. Raises for keys that do not suit it."""
    predictor = _predictor(model)
    if not (predictor.gives_pd or model.higher_is):
        raise InputError('the scorecard gives points with no direction. Add higher_is = "safer" or "riskier".')
    if model.higher_is and not (model.score or predictor.gives_points):
        raise InputError("the model gives a PD and no points, and a higher PD is always riskier. Remove higher_is.")
    if model.central_tendency and predictor.gives_pd:
        raise InputError("central_tendency turns a score into a PD, but this model gives a PD. Remove the key.")
    if not isinstance(predictor, Scorecard | Linear):
        return model.model_copy(update={"fitted": predictor})
    names = _in_spec_spelling(spec, predictor.names)
    known = set(names)
    if strangers := [name for name in model.all_factors if name not in known]:
        raise InputError(f"the model has no factor {listed_in_quotes(strangers)}. It lists its own: remove the key.")
    if model.coefficients and model.factors:
        raise InputError(
            "coefficients apply to columns as they stand, but factors are on WoE. Remove factors, "
            "or give the bins with their WoE and coefficients as a scorecard table in file."
        )
    if isinstance(predictor, Scorecard) and (model.bins or model.raw_factors):
        raise InputError("a scorecard brings its own bins. Remove the model's bins and raw_factors.")
    factors = [name for name in names if name not in model.raw_factors]
    return model.model_copy(update={"fitted": predictor, "factors": factors})


def _in_spec_spelling(spec: Spec, names: Iterable[str]) -> list[str]:
    """The features' names as the spec spells them, where it names them at all."""
    spelling = {column_key(name): name for _, name, use in reversed([*plan.mentions(spec)]) if use == "feature"}
    return [spelling.get(column_key(name), name) for name in names]


def bind_models(spec: Spec, reader: ColumnReader, problems: Problems) -> dict[str, SuppliedModel]:
    """Each supplied model bound to the table's columns, but not yet scored. One that has a problem is left out."""
    wanted, supplied = [name for name, model in spec.models.items() if model.is_supplied], {}
    for name in wanted:
        with problems.gathering():
            supplied[name] = _bind_model(spec, name, reader)
    if supplied and len(supplied) == len(wanted):
        problems.add(*_unknown_in_explain(spec, supplied))
        with problems.gathering():
            cases = _case_rows(spec, reader)
            supplied = {name: replace(bound, cases=cases) for name, bound in supplied.items()}
    return supplied


def input_mentions(supplied: Mapping[str, SuppliedModel]) -> list[Mention]:
    """The columns that the supplied models read, as features."""
    return [Mention(f"models.{name}", column, "feature") for name in supplied for column in supplied[name].columns]


def unscorable_rows(model: Model, supplied: SuppliedModel) -> Flags:
    """Which rows the supplied model cannot score, where no column gives that PD or score instead."""
    needed = [None if model.pd else supplied.pds, supplied.points if model.higher_is and not model.score else None]
    return np.asarray(np.any([np.isnan(output) for output in needed if output is not None], axis=0))


def no_score_complaint(supplied: SuppliedModel, lacking: Flags, reader: ColumnReader) -> str:
    """A complaint about rows that the model cannot score."""
    rows, predictor = np.flatnonzero(lacking), supplied.predictor
    place = reader.table.column(supplied.columns[0]).locate(rows)
    if not isinstance(predictor, Additive):
        return f"{place}: the model gives no score."
    gaps = np.isnan(predictor.terms(supplied.inputs(rows[:_ROWS_PER_TASK])))
    culprits = [name for index, name in enumerate(supplied.columns) if gaps[:, index].any()]
    return f"{place}: the model has no bin or coefficient for a value or a gap in {listed_in_quotes(culprits)}."


def _bind_model(spec: Spec, name: str, reader: ColumnReader) -> SuppliedModel:
    """The model with each of its inputs matched to a column of the table."""
    predictor, table = _predictor(spec.models[name]), reader.table
    wanted = input_columns(reader, predictor.features)
    table.require((column, f"models.{name}") for column in wanted)
    columns = tuple(_in_spec_spelling(spec, (table.column(column).name for column in wanted)))
    exact = frozenset(map(column_key, columns) if predictor.has_decimal_edges else ())
    reader = replace(reader, hints=replace(reader.hints, exact=exact))
    with rewording_problems(lambda problem: f"models.{name}: {problem}"):
        reader = in_trained_forms(reader, predictor.features)
        predictor = fit_to_table(predictor, reader, columns)
    return SuppliedModel(
        predictor, columns, lambda index, rows: read_input(reader, columns[index], predictor.features[index], rows)
    )


def score_table(name: str, supplied: SuppliedModel, in_use: Flags, jobs: int | None) -> SuppliedModel:
    """Score the table with a supplied model, and return it with its outputs. It sees only the rows in use."""
    rows = np.flatnonzero(in_use)
    predictor, outputs = supplied.predictor, [np.empty((2, 0))]
    with ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        for block in np.array_split(rows, 1 + len(rows) * len(supplied.columns) // _MOST_CELLS_IN_MEMORY):
            frame = supplied.inputs(block)
            parts = [frame.iloc[start : start + _ROWS_PER_TASK] for start in range(0, len(frame), _ROWS_PER_TASK)]
            outputs += pool.map(partial(_pds_and_points, name, predictor), parts)
    pds, points = both = np.full((2, len(in_use)), np.nan)
    both[:, rows] = np.hstack(outputs)
    if ((pds < 0) | (pds > 1)).any():
        raise InputError(f"models.{name} gives values outside 0 to 1, which are not probabilities.")
    return replace(supplied, pds=pds if predictor.gives_pd else None, points=points if predictor.gives_points else None)


def _pds_and_points(name: str, predictor: Predictor, frame: pd.DataFrame) -> Floats:
    """The model's PDs and points as two rows, NaN for one that it does not give."""
    both = np.full((2, len(frame)), np.nan)
    try:
        if predictor.gives_pd:
            both[0] = predictor.predict(frame)
        if predictor.gives_points:
            both[1] = predictor.points(frame)
    except Exception as error:  # The model is somebody else's code.
        raise InputError(
            f"models.{name} cannot score the data. It says: {str(error).partition(chr(10))[0][:300]} "
            f"{_types_given(predictor, frame)}"
            "The model must take the columns as they stand, so keep any filling and encoding inside its pipeline."
        ) from error
    return both


def _types_given(predictor: Predictor, frame: pd.DataFrame) -> str:
    """A sentence on the dtypes that went to code that does not say what it takes; empty if there is none."""
    unused = predictor.unused_features
    opaque = [one for at, one in enumerate(predictor.features) if one.kind == "any" and at not in unused]
    if not opaque:
        return ""
    given = listed((f"'{name}' as {dtype}" for name, dtype in as_trained(opaque, frame).dtypes.items()), 12)
    return f"The data gives it {given}. If it was trained on other types, supply a pandas table with those. "


def _unknown_in_explain(spec: Spec, supplied: Mapping[str, SuppliedModel]) -> Iterator[str]:
    """A complaint for each name under `[explain]` that no supplied model uses."""
    explain, used = spec.explain, [column for model in supplied.values() for column in model.columns]
    named = {
        "features": explain.features,
        "split_by": filter(None, [explain.split_by]),
        "directions": explain.directions,
        "reasons": explain.reasons,
    }
    for key, names in named.items():
        for name in names:
            if name not in used:
                yield f"explain.{key} has '{name}', which no supplied model uses.{did_you_mean(name, used)}"


def _case_rows(spec: Spec, reader: ColumnReader) -> dict[str, int]:
    """The table's row of each loan in `explain.cases`."""
    wanted, table = list(map(label_text, spec.explain.cases)), reader.table
    ids = reader.id_texts(spec.data.id) if wanted and spec.data.id else None
    cases = {}
    for name in wanted:
        if ids is None:
            if not (name.isdecimal() and 1 <= int(name) <= table.rows):
                raise InputError(f"explain.cases has '{name}'. With no data.id, give rows from 1 to {table.rows}.")
            cases[name] = int(name) - 1
            continue
        code = ids.values.index(name).as_py()
        rows = np.flatnonzero((ids.codes == code) & (code >= 0))
        if len(rows) != 1:
            raise InputError(f"explain.cases has the id '{name}', which should be on one row but is on {len(rows)}.")
        cases[name] = int(rows[0])
    return cases
