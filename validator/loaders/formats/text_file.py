"""A text file, plain or compressed, as UTF-8 that Arrow can read by itself."""

import codecs
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from validator.errors import InputError

BLOCK_BYTES = 1 << 21
"""How much of a text file is read at a time."""
COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".zip")


@contextmanager
def naming_the_encoding(path: Path, encoding: str) -> Iterator[None]:
    """Turn a `UnicodeError` in the block into an `InputError` that says what to set."""
    try:
        yield
    except UnicodeError:
        raise InputError(
            f'{path.name} is not text in the encoding "{encoding}". Set data.encoding to the one it was saved in, '
            'such as "cp1252" (Western Europe), "cp1251" (Cyrillic) or "utf-16" (Excel\'s "Unicode Text").'
        ) from None


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    """Open a text file, unpacking it if it is compressed."""
    return io.TextIOWrapper(_open_bytes(path), encoding, newline="")


def utf8_stream(path: Path, encoding: str) -> Callable[[], pa.NativeFile]:
    """A function that opens the text afresh as UTF-8. Raises `UnicodeError` unless all of it is in the encoding.

    Arrow reads ahead on a thread of its own, which aborts the process if it is in Python code at exit.
    So what only Python can unpack or decode is copied to memory first.
    """
    with open_text(path, encoding) as file:
        blocks = iter(partial(file.read, BLOCK_BYTES), "")
        if codecs.lookup(encoding).name == "utf-8" and path.suffix.lower() not in (".zip", ".xz"):
            for _ in blocks:
                pass
            return partial(pa.input_stream, path)
        copy = pa.BufferOutputStream()
        with pa.CompressedOutputStream(copy, "zstd") as packing:
            for block in blocks:
                packing.write(block.encode())
    return partial(pa.input_stream, copy.getvalue(), "zstd")


def _open_bytes(path: Path) -> Any:
    """Open a file's bytes, unpacked according to the ending of its name."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            files = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
            with suppress(RuntimeError):  # It needs a password, or an unusual method.
                if len(files) == 1:
                    return archive.open(files[0])
            raise InputError(f"{path.name} is not one file in a plain archive. Unpack it, and name the file to read.")
    return lzma.open(path) if path.suffix.lower() == ".xz" else pa.input_stream(path)
