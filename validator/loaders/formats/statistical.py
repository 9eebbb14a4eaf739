"""The files of statistical packages: SAS, Stata and SPSS."""

import codecs
import mmap
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from validator.errors import InputError
from validator.loaders.formats.memory import open_in_memory
from validator.loaders.formats.package_dates import as_dates
from validator.loaders.formats.value_labels import with_value_labels
from validator.loaders.table import RawTable, TableRequest

PACKAGES = {
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
}
"""For each ending, the package that writes it and pyreadstat's function that reads it."""
_ARROW_TYPES = {"string": pa.large_string(), "float": pa.float32(), "double": pa.float64()}
"""The Arrow type for each of ReadStat's. The rest are whole numbers."""
_TRANSPORT_MEMBER = b"HEADER RECORD*******MEMB"
"""How each data set in a SAS transport file begins."""


def open_statistical(path: Path, request: TableRequest) -> RawTable:
    """Read a SAS, Stata or SPSS file whole. Deleted rows are left out, and codes for a missing value are gaps."""
    import pyreadstat

    package, function = PACKAGES[path.suffix.lower()]
    encoding = codecs.lookup(request.settings.encoding).name
    try:
        cells, about = getattr(pyreadstat, function)(
            path,
            encoding=None if encoding == "utf-8" else encoding,  # Most of these files name their own.
            output_format="dict",
            disable_datetime_conversion=True,  # The library knows only some of the formats that mark a date.
        )
    except (UnicodeError, pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        of_text = isinstance(error, UnicodeError) or "encoding" in str(error) or "character set" in str(error)
        cause = "Set data.encoding to the one that its text was saved in" if of_text else error
        raise InputError(f"{path.name} cannot be read as {package} data. {cause}.") from None
    if function == "read_xport":
        _require_one_data_set(path)
    columns = {name: _column(name, cells.pop(name), about, package) for name in list(cells)}
    table = open_in_memory(pa.table(columns), request, path.name)
    if package == "SAS":  # It writes a gap as empty text, which its readers treat in different ways.
        table = replace(table, columns=[replace(column, as_given=None) for column in table.columns])
    labelled = [
        column
        if pa.types.is_temporal(column.type)
        else with_value_labels(column, about.variable_value_labels.get(column.name, {}), request)
        for column in table.columns
    ]
    return replace(table, columns=labelled)


def _column(name: str, cells: list[Any], about: Any, package: str) -> pa.Array:
    """One variable as dates or plain values, as the file's description of it says."""
    values = pa.array(cells, _ARROW_TYPES.get(about.readstat_variable_types[name], pa.int64()), from_pandas=True)
    dates = as_dates(values, package, about.original_variable_types[name] or "")
    return values if dates is None else dates


def _require_one_data_set(path: Path) -> None:
    """Raise for a transport file with several data sets, as the library reads the later ones as rows of the first."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(_TRANSPORT_MEMBER, 0) != content.rfind(_TRANSPORT_MEMBER, 0):
            raise InputError(f"{path.name} holds several data sets. Save the loans in a file of their own.")
