"""Telling the user what a file is, where its first bytes show that it is not what its name says."""

import re
from pathlib import Path

from validator.errors import InputError
from validator.loaders.formats import READERS, reader_for

_EXPORT = "Export the loans as Parquet or CSV."
_SAVE = "Open it in Excel, and save it as .xlsx or CSV."
_MARKUP = rb"(?is)(\xef\xbb\xbf)?\s*"
_NOT_READ = {
    rb"(?s).{8}DUCK..\0\0": f"a DuckDB database. {_EXPORT}",
    rb"SQLite format 3\0": f"an SQLite database. {_EXPORT}",
    rb"\0\x01\0\0Standard (Jet|ACE)": f"an Access database. {_EXPORT}",
    rb"Obj\x01": f"an Avro file. {_EXPORT}",
    rb"ORC[^\t -~]": f"an ORC file. {_EXPORT}",
    rb"\x89HDF": f"an HDF5 file. {_EXPORT}",
    rb"\x80[\x02-\x05]": f"a pickle, which could run code. {_EXPORT}",
    rb"\*\*COMPRESSED\*\*": "from SAS's PROC CPORT, which only SAS reads. Save it as .sas7bdat.",
    rb"%PDF-": f"a PDF document. {_EXPORT}",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7-Zip or RAR archive. Unpack it, and name the file to read.",
    rb"version https://git-lfs": "a Git LFS pointer to the data. Fetch the data with `git lfs pull`.",
    _MARKUP + rb"(mime-version:|<(!doctype html|html|head|meta|style|body|div|table)\b)": f"a web page (HTML). {_SAVE}",
    _MARKUP + rb"<\?xml": f"XML. {_SAVE}",
}
"""What a file is and what to do about it, by a pattern for its first bytes."""
_ENDINGS = {
    rb"PAR1\x15": ("Parquet", ".parquet"),
    rb"ARROW1\0": ("Feather", ".feather"),
    rb"(?s)PK\x03\x04.{26}(\[Content_Types\]|_rels/|xl/|docProps/)": ("an Excel workbook", ".xlsx"),
    rb"\xd0\xcf\x11\xe0": ("an Excel workbook", ".xls"),
    rb"\0{12}\xc2\xea\x81\x60": ("a SAS data set", ".sas7bdat"),
    rb"HEADER RECORD\*{7}": ("a SAS transport file", ".xpt"),
    rb"<stata_dta>": ("a Stata file", ".dta"),
    rb"\$FL[23]@": ("an SPSS file", ".sav"),
}
"""The formats that are read, each with its ending, by a pattern for the first bytes."""
_R_ENDINGS = (".rds", ".rda", ".rdata")
"""R's own files, which begin as any compressed file does."""


def refuse_other_format(path: Path) -> None:
    """Raise if the file is of a format that is not read, or has the ending of another."""
    if path.suffix.lower() in _R_ENDINGS:
        raise InputError(f"{path.name} is in R's own format. {_EXPORT}")
    with path.open("rb") as file:
        start = file.read(512)
    for pattern, explanation in _NOT_READ.items():
        if re.match(pattern, start):
            raise InputError(f"{path.name} is {explanation}")
    for pattern, (kind, ending) in _ENDINGS.items():
        if re.match(pattern, start) and READERS[ending] is not reader_for(path):
            raise InputError(f"{path.name} is {kind}. Give it the ending {ending}.")
