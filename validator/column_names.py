"""When two spellings name the same column."""

import unicodedata
from functools import lru_cache


def column_key(name: object) -> str:
    """A column's name as it is matched ("folded"): in one letter case and Unicode form, with single spaces."""
    return _folded(str(name))


@lru_cache(maxsize=32_768)  # All of a table's names are folded again for each derived column and each prediction.
def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()
