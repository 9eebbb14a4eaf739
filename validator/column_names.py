"""When two spellings name the same column."""

import unicodedata


def column_key(name: object) -> str:
    """A column's name as it is matched ("folded"): in one letter case and Unicode form, with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()
