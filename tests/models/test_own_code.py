"""Code of one's own gets each column as pandas reads it from the same source, or the run is refused."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import validator
from tests.models.support import computed_pds, own_pds, stored
from tests.models.test_own_pds import LEVEL, ROWS, X, Y, with_labels
from tests.support import Run
from validator.errors import InputError
from validator.loaders import ColumnReader, open_table
from validator.loaders.cells.reader import TypingHints
from validator.loaders.formats.parquet_columns import ParquetColumns
from validator.loaders.roles.model_inputs import read_input
from validator.loaders.table import TableRequest
from validator.models import Feature
from validator.spec import Data

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

KIND = "loan kind"
COLUMNS = {
    "bool": ([True, False, True], bool),
    "bool and None": ([True, None, False], object),
    "boolean": ([True, None, False], "boolean"),
    "int8": ([1, -2, 3], "int8"),
    "uint16": ([1, 2, 3], "uint16"),
    "Int64": ([1, None, 2], "Int64"),
    "Int8 without gaps": ([1, 2, 3], "Int8"),
    "Arrow numbers": ([1, None, 2], "int32[pyarrow]"),
    "long numbers": ([10**17 + 1, 10**17 + 2, 5], "int64"),
    "long Int64": ([10**17 + 1, 10**17 + 2, None], "Int64"),
    "whole floats": ([1, 2, 3], float),
    "float16": ([0.1, np.nan, 2], "float16"),
    "float32": ([0.1, np.nan, 2], "float32"),
    "Float64": ([0.1, None, 2], "Float64"),
    "decimals": ([Decimal("0.10"), None, Decimal("2.50")], object),
    "text": (["a", None, " "], object),
    "empty text": (["a", "", None], object),
    "string": (["a", None, "b "], "string"),
    "category": (["b", None, "a"], pd.CategoricalDtype(["z", "b", "a"])),
    "ordered": (["low", "high", "mid"], pd.CategoricalDtype(["low", "mid", "none", "high"], ordered=True)),
    "category of numbers": ([36, 12, 60], pd.CategoricalDtype([60, 36, 12, 6])),
    "only gaps": ([None, None, None], object),
}


def forms(column):
    """Each cell with all that code could tell about it."""
    ordered = getattr(column.dtype, "ordered", None)
    return [f"{column.dtype} {ordered} {list(getattr(column.dtype, 'categories', ()))} {cell!r}" for cell in column]


def fitted_on(table, code):
    step = FunctionTransformer(lambda rows: rows.assign(**{KIND: code(rows[KIND])}))
    return make_pipeline(step, LogisticRegression()).fit(table[["x", KIND]], Y)


def strict_model(table):
    """A model that gives other PDs for any change in a cell, its type or the column's dtype."""
    known = {form: place for place, form in enumerate(dict.fromkeys(forms(table[KIND])))}
    return fitted_on(table, lambda column: [known.get(form, -9) for form in forms(column)])


def assert_pds(fitted, table, data, **settings):
    expected = own_pds(fitted, table[["x", KIND]])
    assert computed_pds({"fitted": fitted}, data, **settings) == pytest.approx(expected, abs=1e-9)


def source_and_table(table, source, folder):
    """The data to validate, and what pandas makes of it."""
    if source == "pandas":
        return table, table
    if source == "feather":
        table.to_feather(path := folder / "loans.feather")
        return path, pd.read_feather(path)
    if source == "csv":
        return (path := stored(table, source, folder)), pd.read_csv(path)
    if source == "xlsx":
        table.to_excel(path := folder / "loans.xlsx", index=False)
        return path, pd.read_excel(path, engine="calamine")
    arrow, path = pa.table(table), folder / "loans.parquet"
    if source == "arrow":
        return arrow, arrow.to_pandas()
    pq.write_table(arrow.replace_schema_metadata() if source == "bare parquet" else arrow, path, row_group_size=250)
    if source == "polars":
        return (frame := pl.read_parquet(path)), frame.to_pandas()
    return path, pd.read_parquet(path)


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("source", ["pandas", "parquet", "bare parquet", "feather", "arrow", "polars", "csv", "xlsx"])
def test_a_column_is_what_pandas_reads(tmp_path, source, column):
    data, table = source_and_table(with_labels(*COLUMNS[column]).assign(y=Y), source, tmp_path)
    if source == "xlsx" and column in ("bool and None", "boolean"):
        with pytest.raises(InputError, match="differently as True and False"):
            assert_pds(strict_model(table), table, data)
        assert_pds(fitted_on(table, lambda cells: cells.astype(float).fillna(-1)), table, data)
    else:
        assert_pds(strict_model(table), table, data)


@pytest.mark.parametrize("column", ["bool and None", "Int64", "ordered", "empty text", "decimals"])
@pytest.mark.parametrize("layout", ["sample files", "folder", "score file"])
def test_a_column_keeps_its_type_across_files(tmp_path, layout, column):
    table = with_labels(*COLUMNS[column]).assign(y=Y, id=np.arange(ROWS))
    files = {"train": tmp_path / "a.parquet", "test": tmp_path / "b.parquet"}
    if layout == "score file":
        table.drop(columns=KIND).to_parquet(files["train"])
        table[["id", KIND]][:0:-1].to_parquet(files["test"], index=False)
        read = pd.read_parquet(files["train"]).merge(pd.read_parquet(files["test"]), how="left")
        assert_pds(strict_model(read), read, files["train"], score_file=files["test"], id="id", unscored="exclude")
        return
    table[:300].to_parquet(files["train"], index=False)
    table[300:].to_parquet(files["test"], index=False)
    read = pd.read_parquet(tmp_path)
    data, settings = (tmp_path, {}) if layout == "folder" else (None, {"sample_files": files})
    assert_pds(strict_model(read), read, data, **settings)


@pytest.mark.parametrize("labels", [["b", "a", "c"], [12, 6, 36]], ids=str)
def test_a_column_in_the_names_of_folders_is_a_category(tmp_path, labels):
    with_labels(labels, type(labels[0])).assign(y=Y).to_parquet(tmp_path, partition_cols=[KIND], index=False)
    table = pd.read_parquet(tmp_path)
    assert_pds(strict_model(table), table, tmp_path)


def test_parquet_is_still_read_a_column_at_a_time(tmp_path, monkeypatch):
    data, table = source_and_table(with_labels(*COLUMNS["Int64"]), "parquet", tmp_path)
    reader = ColumnReader(open_table(TableRequest(Data(path=data))), TypingHints())
    asked, read = [], ParquetColumns.read
    monkeypatch.setattr(ParquetColumns, "read", lambda self, name: asked.append(name) or read(self, name))
    assert forms(read_input(reader, KIND, Feature(KIND, "any"), np.arange(ROWS))) == forms(table[KIND])
    assert asked == [KIND]


def explained(fitted, data, **explain):
    spec = {"replicates": 200, "data": {"target": "y"}, "models": {"m": {"fitted": fitted}}, "explain": explain}
    outcome = Run(validator.validate(spec, data, only="explainability", jobs=1).results)
    assert not [check.reason for check in outcome.results.checks if check.state == "failed"]
    return outcome


@pytest.mark.parametrize(
    ("source", "column"),
    [
        *(("parquet", column) for column in COLUMNS),
        ("csv", "bool and None"),
        ("pandas", "text"),
        ("pandas", "category of numbers"),
    ],
)
def test_explanations_hand_over_the_same_types(tmp_path, source, column):
    data, table = source_and_table(with_labels(*COLUMNS[column]).assign(y=Y), source, tmp_path)
    seen = set()

    def code(cells):
        seen.update(forms(cells[:300]) if cells.notna().any() else ())  # One check blanks the column.
        return cells.isna() | cells.astype(object).isin([table[KIND].astype(object)[LEVEL.argmax()]])

    assert explained(fitted_on(table, code), data, rows=50).value("disturbed_move", item="jitter") > 0
    assert seen <= set(forms(table[KIND]))


def test_amounts_as_decimals_are_explained_as_numbers(tmp_path):
    table = pd.DataFrame({"x": LEVEL, KIND: [Decimal(f"{value:.2f}") for value in X], "y": Y})
    fitted = fitted_on(table, lambda column: (column * Decimal(2)).astype(float))
    path = stored(table, "parquet", tmp_path)
    assert_pds(fitted, table, path)
    assert explained(fitted, path, rows=100, directions={KIND: "safer"}).findings("explainability.directions")


@pytest.mark.parametrize("dtype", ["Sparse[float]", "Sparse[int]", "bool", "category", object])
def test_an_empty_row_that_is_left_out_changes_no_type(dtype):
    table = with_labels([1, 0, 2], int).astype({KIND: dtype})
    reader = ColumnReader(open_table(TableRequest(Data()), table).take(np.arange(1, ROWS)), TypingHints())
    assert forms(read_input(reader, KIND, Feature(KIND, "any"), np.arange(9))) == forms(table[KIND][1:10])


def test_parts_that_pandas_cannot_read_together_are_refused(tmp_path):
    table = with_labels([1, None, 2], "Int64").assign(y=Y)
    table.to_parquet(tmp_path / "a.parquet")
    table.assign(**{KIND: 0.5}).to_parquet(tmp_path / "b.parquet")
    with pytest.raises(InputError, match="pandas cannot read 'loan kind'"):
        assert_pds(strict_model(table), table, tmp_path)


@pytest.mark.parametrize("source", ["parquet", "feather", "polars", "arrow"])
def test_scoring_keeps_empty_text(tmp_path, source):
    data, table = source_and_table(with_labels(["own home", "", "rent"], object), source, tmp_path)
    words = make_column_transformer((CountVectorizer(), KIND), remainder="passthrough")
    fitted = make_pipeline(words, LogisticRegression()).fit(table, Y)
    skops.io.dump(fitted, tmp_path / "m.skops")
    assert validator.score(tmp_path / "m.skops", data).pd_m.to_numpy() == pytest.approx(own_pds(fitted, table))


@pytest.mark.parametrize(
    ("labels", "code", "complaint"),
    [
        (["a", "", "b"], lambda column: column == "", "'' in 'loan kind' differently as text and as a gap"),
        (["a", "NA", "b"], lambda column: column == "NA", "'NA' in 'loan kind' differently as text and as a gap"),
        (["a", "None", "b"], lambda column: column.fillna("a") == "a", "'None' in 'loan kind' differently"),
        (["True", "False", "True"], lambda column: column == "True", "only as text"),
        (["1%", "2%", "3%"], lambda column: column.str.rstrip("%").astype(float), "only as text"),
        (["1", "?", "3"], lambda column: pd.to_numeric(column.replace("?", "9")).fillna(0), r"such as '\?'"),
    ],
)
def test_what_a_text_file_cannot_show_is_asked_for(tmp_path, labels, code, complaint):
    table = with_labels(labels, object).assign(y=Y)
    fitted = fitted_on(table, code)
    with pytest.raises(InputError, match=complaint):
        assert_pds(fitted, table, stored(table, "csv", tmp_path))
    assert_pds(fitted, table, stored(table, "parquet", tmp_path))


@pytest.mark.parametrize(
    ("labels", "code"),
    [
        (["a", "NA", "b"], lambda column: column == "a"),
        (["a", "", "b"], lambda column: column.isna()),
        (["1", "NA", "3"], lambda column: column.fillna(0)),
        (["TRUE", "NA", "FALSE"], lambda column: column.map({True: 1, False: 0}).fillna(0)),
    ],
)
def test_gaps_in_a_text_file_that_raise_no_doubt(tmp_path, labels, code):
    data, table = source_and_table(with_labels(labels, object).assign(y=Y), "csv", tmp_path)
    assert_pds(fitted_on(table, code), table, data)


def test_truth_values_listed_as_categories_are_asked_for(tmp_path):
    data, table = source_and_table(with_labels(*COLUMNS["bool and None"]).assign(y=Y), "csv", tmp_path)
    fitted = fitted_on(table, lambda column: column.map({True: 1, False: 0}).fillna(0))
    with pytest.raises(InputError, match="Take it out of"):
        assert_pds(fitted, table, data, categorical=[KIND])


def test_a_model_that_fails_is_told_the_types_that_it_got(tmp_path):
    table = with_labels(*COLUMNS["ordered"]).assign(y=Y)
    with pytest.raises(InputError, match=r"gives it 'x' as float64 and 'loan kind' as (str|object)\. If it was"):
        assert_pds(fitted_on(table, lambda column: column.cat.codes), table, stored(table, "csv", tmp_path))


@pytest.mark.parametrize("dtype", [object, "datetime64[us]"])
@pytest.mark.parametrize("source", ["pandas", "parquet", "polars", "csv"])
def test_a_date_is_refused_as_an_input(tmp_path, source, dtype):
    table = with_labels([date(2024, month, 15) for month in (1, 2, 3)], dtype).assign(y=Y)
    fitted = fitted_on(table, lambda column: pd.to_datetime(column).dt.month)
    with pytest.raises(InputError, match="'loan kind' holds dates"):
        assert_pds(fitted, table, source_and_table(table, source, tmp_path)[0])


@pytest.mark.parametrize("column", ["bool", "bool and None", "boolean", "int8", "Int64", "float32", "ordered"])
@pytest.mark.parametrize("source", ["pandas", "parquet"])
def test_a_column_that_also_goes_to_an_encoder_keeps_its_type(tmp_path, source, column):
    data, table = source_and_table(with_labels(*COLUMNS[column]).assign(y=Y), source, tmp_path)
    first = forms(table[KIND])[0]
    own = FunctionTransformer(lambda rows: np.array([[form == first] for form in forms(rows[KIND])], float))
    both = make_column_transformer((OneHotEncoder(), [KIND]), (own, [KIND]), remainder="passthrough")
    fitted = make_pipeline(both, LogisticRegression()).fit(table[["x", KIND]], Y)
    assert_pds(fitted, table, data)
    explained(fitted, data, rows=50)


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["z", "c", "a", "b"])], ids=["Categorical", "Enum"])
def test_categories_that_polars_made(tmp_path, dtype):
    frame = pl.DataFrame({"x": X, KIND: pl.Series(np.array(["b", "a", "c"])[LEVEL].tolist(), dtype=dtype), "y": Y})
    frame.write_parquet(path := tmp_path / "loans.parquet", row_group_size=250)
    for data, table in [(frame, frame.to_pandas()), (path, pd.read_parquet(path))]:
        assert_pds(strict_model(table), table, data)


@pytest.mark.parametrize(("labels", "dtype"), [(["1", "2", "3"], "int64"), ([0.1, 0.7, 2.3], "float32")], ids=str)
def test_an_encoder_beside_other_code_still_gets_its_own_labels(labels, dtype):
    table = with_labels(labels, type(labels[0])).assign(y=Y)
    parts = (OneHotEncoder(handle_unknown="ignore"), [KIND]), (FunctionTransformer(pd.isna), [KIND])
    fitted = make_pipeline(make_column_transformer(*parts), LogisticRegression()).fit(table[["x", KIND]], Y)
    assert_pds(fitted, table, table.astype({KIND: dtype}))
