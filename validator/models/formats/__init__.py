"""Opening a model's file, whose format follows from its name."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from validator.errors import InputError
from validator.models.formats import composite
from validator.models.formats.scorecard_table import read_csv, read_workbook
from validator.models.formats.skops_file import read_skops
from validator.models.kinds.boosted import Boosted, refuse_offset
from validator.models.predictor import Predictor

_Reader = Callable[[Path, Sequence[str]], Predictor]
"""A function that opens a model's file, given its path and the spec's `inputs`."""

_READERS: dict[str, _Reader] = {
    ".skops": read_skops,
    ".csv": lambda path, *_: read_csv(path),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), lambda path, *_: read_workbook(path)),
    ".json": lambda path, *_: composite.read_json(path, load_model),
}
"""The reader for each suffix; any other is LightGBM's text. Each imports any heavy library only when called."""

_PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib", ".sav", ".dill"}
_PICKLE_FIRST_BYTE = b"\x80"


def load_model(
    path: str | os.PathLike[str],
    *,
    inputs: Sequence[str] = (),
    category_columns: Sequence[str] = (),
    offset: str | float | None = None,
) -> Predictor:
    """The model in a file. The keywords are the spec's keys of the same names, for files that lack these facts."""
    path = Path(path)
    try:
        _refuse_pickle(path)
        if reader := _READERS.get(path.suffix.lower()):
            refuse_offset(offset)
            return reader(path, inputs)
        return Boosted(path.read_text(encoding="utf-8-sig"), inputs, category_columns, offset)
    except InputError as error:
        named = (text if text.startswith((path.name, str(path))) else f"{path.name}: {text}" for text in error.problems)
        raise InputError(*named) from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}.") from None
    except UnicodeError:
        raise InputError(f"{path.name} is not UTF-8 text. A model is LightGBM text, .skops, .csv or .xlsx.") from None
    except Exception as error:  # Each library meets damage with whatever error comes first.
        raise InputError(f"{path.name} is damaged ({str(error)[:200]}). Save the model again.") from None


def _refuse_pickle(path: Path) -> None:
    """Raise if the file is a pickle, by its name or its first byte, since opening one can run any code."""
    with path.open("rb") as file:
        if file.read(1) == _PICKLE_FIRST_BYTE or _PICKLE_SUFFIXES & {suffix.lower() for suffix in path.suffixes}:
            raise InputError(
                "a pickle can run any code, so it is never opened. Whoever made it can convert it:\n"
                "    import joblib, skops.io\n"
                f"    skops.io.dump(joblib.load({path.name!r}), {path.stem + '.skops'!r})\n"
                "For LightGBM, call save_model('model.txt') on the booster in place of dump."
            )
