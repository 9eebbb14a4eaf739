"""SAS data sets."""

from pathlib import Path

from validator.errors import InputError
from validator.loaders.formats.memory import open_in_memory
from validator.loaders.table import RawTable, TableRequest


def open_sas(path: Path, request: TableRequest) -> RawTable:
    """Read a `.sas7bdat` file whole, by way of pandas."""
    import pandas as pd

    try:
        frame = pd.read_sas(path, encoding=request.settings.encoding)
    except UnicodeError:
        raise InputError(f'{path.name}: its text is not "{request.settings.encoding}". Set data.encoding.') from None
    except Exception as error:  # The parser meets damage with whatever error comes first.
        raise InputError(f"{path.name} cannot be read as a SAS file: {error}") from None
    return open_in_memory(frame, request, path.name)


def refuse_sas_transport(path: Path, _: TableRequest) -> RawTable:
    """Refuse an `.xpt` file, since pandas turns every 0 in one into 5e-79."""
    raise InputError(f"{path.name}: SAS transport files are not read. Save it as .sas7bdat or CSV.")
