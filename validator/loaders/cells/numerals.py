"""Numbers as people write them: 1,234.50, 1 234,50, $60,000.00, (12), 78,-, 12.5%, 36 months."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.stats.arrays import Flags, Floats

_CURRENCY = r"(?:(?:us|r)?\p{Sc}|usd|eur|gbp|chf|rub|pln|zł|руб\.?)"  # noqa: RUF001
"""A pattern for a currency's sign or code, such as $ or eur."""
_START_OF_NUMBER = rf"(?i)^(?:\PL|inf|{_CURRENCY})"
"""A pattern for how a written number can begin: with anything but a letter, or with inf or a currency."""
_THOUSANDS_MARKS = {".": "[ '’,]", ",": "[ '’.]"}
"""What may set off thousands, for each decimal mark."""
_MONTHS_SUFFIX = r"\s*(?:months?|mths?|mos?|m|мес\.?)$"
"""A pattern for the unit after a number of months, as in "36 months"."""
NO_MARK = 'nothing shows whether the mark sets off decimals or thousands. Set data.decimal = "." or data.decimal = ",".'
"""The end of a complaint about values such as 1,234."""


@dataclass(frozen=True)
class ParsedNumbers:
    """The numbers that some text spells, and how each was written."""

    values: Floats
    """Each text's number; NaN where it is none."""
    ambiguous: Flags
    """Which values, such as 1,234, could be read two ways, as nothing says which mark is the decimal one."""
    percent: Flags
    """Which values had a per cent sign."""


def parse_numbers(text: pa.Array, declared: str | None, usual: str | None, *, months: bool = False) -> ParsedNumbers:
    """Read text as numbers, by the declared decimal mark, else the one that fits more values, else the usual one."""
    bare, percent = _strip_formatting(text, months=months)
    fits = _fits(bare)
    mark = declared or _better_mark(fits) or usual
    plain = pc.replace_substring_regex(bare, _THOUSANDS_MARKS[mark or "."], "")
    plain = pc.replace_substring(plain, ",", ".")
    if percent.any():
        # Moving the point in the text gives exactly the number that 0.125 would; dividing by 100 does not.
        plain = pc.if_else(percent, pc.replace_substring_regex(plain, r"^([^e]*\d\.?)$", r"\1e-2"), plain)
    valid = fits[mark or "."] & ~(percent & _matches(bare, "[a-z]"))
    values = np.asarray(pc.if_else(valid, plain, None).cast(pa.float64()))
    return ParsedNumbers(
        values, np.zeros(len(text), bool) if mark else fits["."] & fits[","] & _matches(bare, "[.,]"), percent
    )


def are_numbers(text: pa.Array, *, months: bool = False) -> Flags:
    """Which values are numbers under either decimal mark. `months` allows a unit, as in "36 months"."""
    plausible = _matches(text, _START_OF_NUMBER)  # One cheap pass clears a column of names.
    bare, _ = _strip_formatting(text.filter(plausible), months=months)
    numbers = np.zeros(len(text), bool)
    numbers[plausible] = np.logical_or(*_fits(bare).values())
    return numbers


def decimal_mark(text: pa.Array, lead: int = 1) -> str | None:
    """The decimal mark that these cells show, if over `lead` times as many show it as show the other."""
    fits = _fits(_strip_formatting(text)[0])
    points, commas = (fits["."] & ~fits[","]).sum(), (fits[","] & ~fits["."]).sum()
    return "." if points > lead * commas else "," if commas > lead * points else None


def proven_mark(text: pa.Array, *, months: bool = False) -> str | None:
    """The decimal mark that a column's distinct values prove so well that it overrules a declared one."""
    bare, _ = _strip_formatting(text, months=months)
    fits = _fits(bare)
    mark = _better_mark(fits)
    if not mark or ((fits["."] | fits[","]) & ~fits[mark]).any():
        return None
    either = fits["."] & fits[","] & _matches(bare, "[.,]")
    proofs = fits["."] != fits[","]
    # A slip such as 12.50, or another program's 21900.0, says nothing about 21.900 in the same column.
    is_one_style = not _matches(bare, "0$")[either].any() or _matches(bare, r"[.,]\d{3}$")[proofs].all()
    return mark if is_one_style and proofs.sum() > min(either.sum(), 2) else None


def has_currency(text: pa.Array) -> Flags:
    """Which values hold a currency's sign or code."""
    return _matches(text, "(?i)" + _CURRENCY)


def _better_mark(fits: dict[str, Flags]) -> str | None:
    """The decimal mark under which more values are numbers; None for a tie."""
    points, commas = fits["."].sum(), fits[","].sum()
    return None if points == commas else "." if points > commas else ","


def _strip_formatting(text: pa.Array, *, months: bool = False) -> tuple[pa.Array, Flags]:
    """Written numbers without currencies, brackets and units, and which of them had a per cent sign."""
    bare = pc.utf8_lower(pc.utf8_trim_whitespace(text))
    if not pc.all(pc.string_is_ascii(bare), min_count=0).as_py():
        # Normalising would turn 10², or a footnote's mark, into 102.
        bare = pc.replace_substring_regex(bare, r"\p{No}", "?")
        bare = pc.replace_substring(pc.utf8_normalize(bare, "NFKC"), "−", "-")
    if not _matches(bare, r"[^\d.,-]|.-").any():
        return bare, np.zeros(len(text), bool)
    percent = _matches(bare, r"%\)?$")
    for pattern, replacement in [
        (r"^([-+(]?)\s*" + _CURRENCY + r"\s*", r"\1"),
        (rf"\s*(?:{_CURRENCY}|%)(\)?)$", r"\1"),
        (r"^\((.*)\)$", r"-\1"),
        (r"(\d[.,])(?:[-–—]{1,2}|=)$", r"\100"),  # Straight after the mark, a dash stands for no cents.
        (r"^([\d.,][\d., '’]*)-$", r"-\1"),
        (r"^\+([\d.,i])", r"\1"),
        *([(_MONTHS_SUFFIX, "")] if months else []),
    ]:
        bare = pc.replace_substring_regex(bare, pattern, replacement)
    return bare, percent


def _fits(bare: pa.Array) -> dict[str, Flags]:
    """For each decimal mark, which values are well-formed numbers under it."""
    fits = {}
    for mark, group in _THOUSANDS_MARKS.items():
        indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
        whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+{indian})"
        number = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d{{1,3}})?"
        fits[mark] = _matches(bare, rf"^-?(?:{number}|inf|infinity)$")
    return fits


def _matches(text: pa.Array, pattern: str) -> Flags:
    """Which values match a regular expression."""
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))
