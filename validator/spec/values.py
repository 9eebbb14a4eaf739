"""The kinds of value that a spec holds, lenient in spelling and strict in meaning."""

import re
from collections.abc import Callable
from datetime import date
from itertools import pairwise
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, StrictInt, ValidationError, WrapValidator

NamedSample = Literal["train", "validation", "test", "oot"]
"""The samples that data can be divided into."""
SampleName = Literal[NamedSample, "all"]
"""The name of a sample, or "all" for data that is not divided."""
SAMPLE_ORDER: tuple[SampleName, ...] = get_args(SampleName)
"""The samples in the order of a portfolio's rows. "all" is for data that is not divided."""
Label = bool | int | float | str
"""A cell's value as a spec may write it."""


def _as_list(value: Any) -> Any:
    """A single value as a list of one, and a list as it is."""
    return value if isinstance(value, list | tuple) else [value]


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def should_be(what: str) -> WrapValidator:
    """A validator that complains "should be ..." once, in place of once for each member of a union."""

    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"should be {what}") from None

    return WrapValidator(validate)


def _check_fraction(value: float) -> float:
    if not 0 <= value <= 1:
        fix = f"; for {value:g}% write {value / 100:g}" if 1 < value <= 100 else ""
        raise ValueError(f"should be a fraction from 0 to 1{fix}")
    return value


def check_not_quoted(value: float | str) -> float | str:
    """Refuse a percentage or a fraction in quotes, which would be taken for a column's name."""
    if isinstance(value, str) and (written := re.fullmatch(r"\s*(-?\d*[.,]\d+|-?\d+(?=\s*%))\s*(%?)\s*", value)):
        number = float(written[1].replace(",", ".")) / (100 if written[2] else 1)
        raise ValueError(f"should be a fraction without quotes or a % sign: write {number:g}")
    return value


def _check_inner_fraction(value: float) -> float:
    """Refuse a fraction of exactly 0 or 1."""
    if value in (0, 1):
        raise ValueError("should lie strictly between 0 and 1")
    return value


def _check_bins(bins: list[float] | list[list[Label]]) -> list[float] | list[list[Label]]:
    """Refuse bins whose edges do not rise, or that put a category in two groups."""
    edges = [edge for edge in bins if not isinstance(edge, list)]
    if any(low >= high for low, high in pairwise(edges)):
        raise ValueError("edges should rise from left to right, each once")
    labels = [str(label).strip().casefold() for group in bins if isinstance(group, list) for label in group]
    if len(set(labels)) < len(labels):
        raise ValueError("a category should stand in one group only")
    return bins


AnyCase = BeforeValidator(_lower_case)
"""Lets a keyword be written in any letter case."""
Columns = Annotated[list[str], BeforeValidator(_as_list)]
"""The names of columns. A single name counts as a list of one."""
LabelList = Annotated[list[Label], BeforeValidator(_as_list), should_be("a label or a list of labels")]
"""A list of cell values. A single value counts as a list of one."""
Fraction = Annotated[float, AfterValidator(_check_fraction)]
"""A number from 0 to 1."""
InnerFraction = Annotated[Fraction, AfterValidator(_check_inner_fraction)]
"""A fraction that is neither 0 nor 1."""
NumberOrColumn = Annotated[float | str, should_be("a number or a column's name"), AfterValidator(check_not_quoted)]
"""One number for all loans, or the name of a column that has one for each."""
DateOrPeriod = Annotated[StrictInt | date, should_be("a date, like 2025-12-31, or the number of a period")]
"""A date, or the number of a period."""
Direction = Annotated[Literal["safer", "riskier"], AnyCase]
"""Whether a higher value is safer or riskier."""
DeclaredBins = Annotated[
    list[float] | list[list[Label]],
    should_be('a list of finite edges, like [25, 35], or of category groups, like [["rent"], ["own", "mortgage"]]'),
    AfterValidator(_check_bins),
]
"""A feature's bins as the spec gives them: edges for numbers, or groups of categories."""
