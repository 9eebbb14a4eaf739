"""How the sample is prepared and divided: `[statements]` and `[split]`."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from validator.settings import Section
from validator.spec.values import AnyCase, Columns, Fraction, InnerFraction

Part = Literal["train", "validation", "test"]
"""The name of a sample that gets a share of the loans in a split."""


def terms_of(identity: str) -> dict[str, float]:
    """The columns of an accounting identity, each with the sign that makes their values add up to zero."""
    total, *rest = re.split(r"\s+([=+-])\s+", identity.strip())
    marks, names = rest[::2], rest[1::2]
    if marks[:1] != ["="] or "=" in marks[1:] or len({total, *names}) <= len(names):
        raise ValueError('should read like "assets = equity + debt", with spaces round each sign and each column once')
    return {total: -1.0} | {name: -1.0 if mark == "-" else 1.0 for mark, name in zip(marks, names, strict=True)}


def _check_identity(identity: str) -> str:
    """Refuse an accounting identity that does not read like "assets = equity + debt"."""
    terms_of(identity)
    return identity


class Statements(Section):
    """`[statements]`: how companies' financial statements are checked, filled in and turned into ratios."""

    identities: list[Annotated[str, AfterValidator(_check_identity)]] = []
    """Accounting identities such as "assets = equity + debt", which fill gaps and exclude rows that break them."""
    tolerance: Fraction = 0.001
    """How far a row may be off an accounting identity, as a share of its largest term."""
    mandatory: Columns = []
    """The columns in which a gap excludes the row."""
    scope: str | None = None
    """An SQL condition that a row must meet to be kept."""
    year: str | None = None
    """The column of each statement's year."""
    default_date: str | None = None
    """The column of the date on which the borrower defaulted, if it did."""
    ratios: dict[str, Annotated[list[str], Field(min_length=2, max_length=2)]] = {}
    """Each financial ratio's numerator and denominator, as columns or SQL, by the ratio's name."""


class SplitRecipe(Section):
    """`[split]`: how the loans are divided into samples or folds."""

    kind: Annotated[Literal["random", "stratified", "group", "out_of_time", "folds"], AnyCase] = "random"
    shares: dict[Part, InnerFraction] = {}
    """The share of the loans for each sample."""
    by: Columns = []
    """The columns to stratify by or, in a split by group, those whose groups stay together."""
    oot_share: InnerFraction = 0.2
    """The share of the loans, the latest, to hold out as the out-of-time sample."""
    oot_from: int | date | None = None
    """The date or period at which the out-of-time sample starts."""
    folds: Annotated[int, Field(ge=2, le=20)] = 5

    @property
    def intended(self) -> dict[Part, float]:
        """Each sample's share, as given or by default, in the order train, validation, test. Out of time takes none."""
        usual: dict[Part, float] = {"train": 0.6, "validation": 0.2, "test": 0.2}
        if not self.shares:
            return {"train": 0.75, "validation": 0.25} if self.kind == "out_of_time" else usual
        return {part: self.shares[part] for part in usual if part in self.shares}

    def faults(self) -> Iterator[str]:
        """Keys that do not fit together, each as a sentence."""
        keys = {"folds": {"folds", "by"}, "out_of_time": {"shares", "by", "oot_share", "oot_from"}}
        allowed = keys.get(self.kind, {"shares"} if self.kind == "random" else {"shares", "by"})
        for key in sorted(self.model_fields_set - {"kind"} - allowed):
            yield f'split.{key} has no meaning for kind = "{self.kind}". Remove it, or choose the kind that it is for.'
        if "train" not in self.intended:
            yield "split.shares needs a share for train."
        if {"oot_share", "oot_from"} <= self.model_fields_set:
            yield "give split.oot_share or split.oot_from, not both."
