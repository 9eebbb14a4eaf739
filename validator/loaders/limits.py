"""The largest inputs that are accepted. `docs/data.md` states them."""

from validator.errors import InputError

LIMITS = {
    "rows": 100_000_000,
    "columns": 10_000,
    "categories": 100_000,
    "segment columns": 50,
    "segment values": 1_000,
    "periods": 1_200,
    "models": 50,
    "conditions": 200,
    "grades": 100,
    "derived columns": 1_000,
    "characters": 100_000,
}
"""The most rows, columns, models and so on that are accepted. "characters" is for one SQL expression."""


def check_limit(what: str, count: int, place: str, fix: str) -> None:
    """Raise if there are more of `what` than `LIMITS` allows. The message names the place and the fix."""
    if count > LIMITS[what]:
        raise InputError(f"{place}: {count:,} {what} is over the limit of {LIMITS[what]:,}. {fix}")


def check_size(place: str, rows: int, columns: int) -> None:
    """Raise if a table has too many rows or columns."""
    check_limit("columns", columns, place, "Keep only the columns that the models use.")
    check_limit("rows", rows, place, "Draw a sample, and give its weights in data.weight.")
