"""The loans as checks see them: typed arrays in one canonical order, each sample a slice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise
from typing import Any, Literal, Protocol

import numpy as np

from validator.models.supplied import SuppliedModel
from validator.people import People
from validator.results import Message, Value
from validator.stats.arrays import Flags, Floats, Ints

OutcomeKind = Literal["default", "amount", "time"]
"""What the outcome is: a yes-or-no default; an amount, such as a realised LGD; or a default with the time until it."""

NO_ARM = -1
"""The arm of a row that took no part in the live test."""

_NOT_COLUMNS = {
    "source",
    "samples",
    "outcome_kind",
    "personal_features",
    "features",
    "exclusions",
    "immature",
    "notes",
    "withheld_sql",
}
"""The fields of a portfolio that do not hold, or read, a value for each loan."""


@dataclass(frozen=True)
class NumericColumn:
    """A numeric column. NaN is a gap; special values and infinities stand as they are."""

    values: Floats
    special: tuple[float, ...] = ()
    """The values that are codes and not amounts, such as 999 for "never"."""
    special_names: Mapping[float, str] = field(default_factory=dict)
    """The word behind each made-up number that stands for a special word in `values` and `special`."""

    def take(self, rows: slice | Ints) -> "NumericColumn":
        """The column at these rows."""
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class CategoricalColumn:
    """A text column as codes into `labels`, which are sorted.

    A label that too few people share, or that could be a person, never gets here: its rows have the code `rare`.
    Labels that the spec itself spells out, in bins or special values, are kept however rare.
    """

    codes: Ints
    """Each row's place in `labels`, or else the code `rare` or `missing`."""
    labels: tuple[str, ...]
    special: tuple[str, ...] = ()
    """The labels that the spec declares as special values."""
    pooled_labels: int = 0
    """How many different labels share the code `rare`; 0 if that is not known."""

    @property
    def rare(self) -> int:
        """The code that all rare labels share."""
        return len(self.labels)

    @property
    def missing(self) -> int:
        """The code of a gap."""
        return len(self.labels) + 1

    def take(self, rows: slice | Ints) -> "CategoricalColumn":
        """The column at these rows."""
        return replace(self, codes=self.codes[rows])


Column = NumericColumn | CategoricalColumn
"""A feature's values, as numbers or as categories."""


@dataclass(frozen=True)
class Score:
    """One model's output for each loan: what it ranks by, and its PD if it has one."""

    risk: Floats
    """What the model ranks by, rising with risk: its score, negated where higher is safer, or else its PD."""
    pd: Floats | None

    def take(self, rows: Ints) -> "Score":
        """The output at these rows."""
        return Score(self.risk[rows], None if self.pd is None else self.pd[rows])


@dataclass(frozen=True)
class Calendar:
    """Each row's period, as a code into `labels`: the periods that hold rows, earliest first."""

    codes: Ints
    """Each loan's period, as its place in `labels`."""
    labels: tuple[str, ...]
    """The names of the periods that hold loans, earliest first, such as 2024-Q1."""
    unit: Literal["month", "quarter", "year", "period"]
    """The length of a period; "period" where the data numbers them itself."""
    moment: Ints
    """When each loan was decided: in days since 1970, or as its period's number."""
    numbered_months: int | None = None
    """How many months a period lasts that the data numbers itself, where that is known."""

    def take(self, rows: Ints) -> "Calendar":
        """The calendar of these rows, without the periods that they leave empty."""
        codes = self.codes[rows]
        used = np.bincount(codes) > 0
        labels = tuple(compress(self.labels, used))
        return replace(self, codes=(np.cumsum(used) - 1)[codes], labels=labels, moment=self.moment[rows])


@dataclass(frozen=True)
class Strategy:
    """What the data holds of one model's approval rule. A part that the rule lacks is None."""

    hard_declines: Mapping[str, Flags] = field(default_factory=dict)
    """Who meets each condition that declines whatever the score, by its name."""
    cutoff: Floats | None = None
    """Each loan's cut-off, as the spec writes it, where it differs by segment."""
    review_cutoff: Floats | None = None
    """Likewise the far end of the band for manual review."""
    approved: Flags | None = None
    """Who is recorded as approved, or as reviewed and has an outcome."""
    reviewed: Flags | None = None
    """Who is recorded as sent to manual review."""

    def take(self, rows: slice | Ints) -> "Strategy":
        """The strategy at these rows."""
        columns = {key: value[rows] for key, value in vars(self).items() if isinstance(value, np.ndarray)}
        return Strategy({name: met[rows] for name, met in self.hard_declines.items()}, **columns)


@dataclass(frozen=True)
class Exclusion:
    """One step that left rows out of the portfolio, with how many rows and defaults it removed."""

    name: Value
    rows: int
    defaults: int
    are_few: bool
    """Whether the rows belong to too few people for their defaults to be shown."""
    in_default: bool = False
    """Whether these are the loans that were in default already when they were scored."""


@dataclass(frozen=True)
class ImmatureCohorts:
    """Cohorts that were not observed for the whole horizon. Their outcomes count as unknown."""

    first_period: int
    """The calendar's code for the earliest period that is too young to have outcomes."""
    recorded: Floats
    """Every row's outcome as the data has it, before those of the young cohorts were blanked."""


class LabelReader(Protocol):
    """A function that reads a column of the portfolio as categories."""

    def __call__(self, name: str, *, keep_rare: bool = False) -> CategoricalColumn: ...


@dataclass(frozen=True, kw_only=True)
class Portfolio:
    """Every loan that takes part: its outcome, each model's output, and the other columns by role."""

    source: str
    """The name of the loans' file, without its folder; empty for a table in memory."""
    samples: Mapping[str, slice]
    """The rows of each sample that has any, one sample after the other. The first is the reference."""
    table_row: Ints
    """Each loan's row in the table that it was loaded from, counted from 0."""
    outcome: Floats
    """1 for a default and 0 for a good loan, or else an amount; NaN where unknown."""
    outcome_kind: OutcomeKind | None = "default"
    """Whether the outcome is a default, an amount or a time to default; None where the data has no outcomes."""
    duration: Floats | None = None
    """For an outcome that is a time: how long each loan was observed, until its default or its exit."""
    scores: Mapping[str, Score]
    """Each model's output, the champion's first. There may be no model."""
    weight: Floats | None = None
    """Sampling weights as given, and above 0."""
    loan_id: Ints | None = None
    """Each row's loan, as a code from 0 that is equal where the ids are. A row with no id has its own.

    In a panel, where ids recur from date to date, it is equal only where the dates are too.
    """
    borrower: Ints | None = None
    """Each row's borrower, as a code from 0. In a panel that declares none, it is the id."""
    people: People
    """Whose each row is, as far as the data shows, which decides what may be shown of a set of rows."""
    calendar: Calendar | None = None
    """When each loan was decided, and the period that this falls in."""
    amount: Floats | None = None
    """The amount lent. A row with no outcome and no amount has the requested one, or that of like loans."""
    term_months: Floats | None = None
    imputed: Mapping[str, Flags] = field(default_factory=dict)
    """Under "amount" and "term_months", which rows have that of like loans for want of their own, if any has."""
    price_columns: Mapping[str, Floats] = field(default_factory=dict)
    """The columns that the economics name, such as interest rates and recorded profits, by name. NaN is a gap."""
    strategies: Mapping[str, Strategy] = field(default_factory=dict)
    """What the data holds of each model's approval rule."""
    arm: Ints | None = None
    """In a live test, the place in `scores` of the model that decided each row, or else `NO_ARM`."""
    segments: Mapping[str, CategoricalColumn]
    """The columns to break results down by, by name."""
    features: Sequence[str]
    """The features' names. Every model's factors are among them."""
    personal_features: Sequence[str] = ()
    """The features whose labels are pooled because they could be people."""
    read_feature: Callable[[str], Column]
    """Reads one column, in canonical order. Threads may call it; nothing is kept."""
    read_labels: LabelReader
    """Reads any column as labels. `keep_rare` is for grades, whose rare labels are then not to be printed."""
    read_numbers: Callable[[str], NumericColumn]
    """Reads any column as numbers."""
    exclusions: Sequence[Exclusion] = ()
    """The steps that left rows out while loading, in order."""
    rules: Mapping[str, Floats] = field(default_factory=dict)
    """1 where a data rule holds, 0 where it is broken, NaN where it cannot be tested."""
    information_lags: Mapping[str, Floats] = field(default_factory=dict)
    """For each of `data.information_dates`, how many days after the loan's decision that input was obtained."""
    immature: ImmatureCohorts | None = None
    """The cohorts that are too young to have an outcome, if there are any."""
    supplied: Mapping[str, SuppliedModel] = field(default_factory=dict)
    """The models that are at hand themselves. Their columns are among the features."""
    notes: Sequence[Message] = ()
    """What a reader should know about how the data was read: rows left out, labels taken as good."""
    withheld_sql: Mapping[tuple[str, ...], str] = field(default_factory=dict)
    """Each of the spec's expressions that could name a person, as it may be printed, by its place."""

    @property
    def rows(self) -> int:
        """The number of loans."""
        return len(self.outcome)

    @property
    def recorded_decisions(self) -> dict[str, Flags]:
        """The recorded approvals, for each model whose rule is a column."""
        return {name: rule.approved for name, rule in self.strategies.items() if rule.approved is not None}

    def take(self, samples: Mapping[str, Ints]) -> "Portfolio":
        """A portfolio of some of these loans, given the rows of each of its samples. Features are still read lazily."""
        rows = np.concatenate(list(samples.values()))
        ends = np.cumsum([0, *map(len, samples.values())]).tolist()

        def taken(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {name: taken(column) for name, column in value.items()}
            if callable(value):
                return lambda name, **options: value(name, **options).take(rows)
            return None if value is None else value.take(rows)

        taken_columns = {name: taken(value) for name, value in vars(self).items() if name not in _NOT_COLUMNS}
        immature = None
        if self.immature and self.calendar and (young := self.calendar.codes[rows] >= self.immature.first_period).any():
            immature = ImmatureCohorts(int(taken_columns["calendar"].codes[young].min()), self.immature.recorded[rows])
        spans = {name: slice(*span) for name, span in zip(samples, pairwise(ends), strict=True)}
        return replace(self, samples=spans, exclusions=(), immature=immature, **taken_columns)
