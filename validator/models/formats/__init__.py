"""Opening a model's file, whose format follows from its name."""

import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from validator.errors import InputError
from validator.models.formats import scorecard_table
from validator.models.formats.skops_file import read_skops
from validator.models.kinds.boosted import Boosted
from validator.models.predictor import Predictor

_PICKLES = {".pkl", ".pickle", ".joblib", ".sav", ".dill"}
_PICKLE_OPENING = b"\x80"


def load_model(
    path: str | os.PathLike[str], *, inputs: Sequence[str] = (), category_columns: Sequence[str] = ()
) -> Predictor:
    """The model in a file. The keywords are the spec's keys of the same names, for files that lack these facts."""
    path = Path(path)
    try:
        return _read(path, inputs, category_columns)
    except InputError as error:
        named = (one if one.startswith((path.name, str(path))) else f"{path.name}: {one}" for one in error.problems)
        raise InputError(*named) from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}.") from None
    except UnicodeError:
        raise InputError(f"{path.name} is not UTF-8 text. A model is LightGBM text, .skops, .csv or .xlsx.") from None
    except Exception as error:  # Each library meets damage with whatever error comes first.
        raise InputError(f"{path.name} is damaged ({str(error)[:200]}). Save the model again.") from None


def _read(path: Path, inputs: Sequence[str], category_columns: Sequence[str]) -> Predictor:
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        if file.read(1) == _PICKLE_OPENING or _PICKLES & {one.lower() for one in path.suffixes}:
            raise InputError(
                "a pickle can run any code, so it is never opened. Whoever made it can convert it:\n"
                "    import joblib, skops.io\n"
                f"    skops.io.dump(joblib.load({path.name!r}), {path.stem + '.skops'!r})\n"
                "For LightGBM, call save_model('model.txt') on the booster in place of dump."
            )
    if suffix == ".skops":
        return read_skops(path, inputs)
    if suffix == ".csv":
        return scorecard_table.read_csv(path)
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        return scorecard_table.read_workbook(path)
    if suffix == ".json":
        composite: Predictor = import_module("validator.models.formats.composite").load(path)
        return composite
    return Boosted(path.read_text(encoding="utf-8-sig"), inputs, category_columns)
