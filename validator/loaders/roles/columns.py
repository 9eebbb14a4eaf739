"""Reading every column that has a role, and noting each problem and each row that is left out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np

from validator.column_names import column_key
from validator.errors import Problems
from validator.loaders.cells.dates import are_quarters
from validator.loaders.cells.labels import CodedText, label_key
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.derived import evaluate_conditions
from validator.loaders.limits import check_limit
from validator.loaders.roles.calendar import calendar_of_days, calendar_of_periods, require_horizon_in_months
from validator.loaders.roles.features import POOLED_AS_PEOPLE, FeatureColumns
from validator.loaders.roles.in_default import in_default_grades, marked_by_pd
from validator.loaders.roles.outcome import read_outcome
from validator.loaders.roles.prices import read_prices
from validator.loaders.roles.strategy import read_arms, read_strategies
from validator.loaders.roles.supplied import no_score_complaint, score_table, unscorable_rows
from validator.loaders.roles.values import RoleReader, read_score
from validator.loaders.table import is_text
from validator.models.supplied import SuppliedModel
from validator.people import People
from validator.portfolio import NO_ARM, Calendar, CategoricalColumn, Exclusion, OutcomeKind, Strategy
from validator.results import Message, Value, say
from validator.spec import Spec
from validator.stats.arrays import Flags, Floats, Ints

T = TypeVar("T")
_ARMS_ARE_NO_SEGMENTS = say(
    "The column {column} names models, so it is not tested as a segment: each model picks its own loans, which bends "
    "the other's PDs on them. A live test is declared with data.arm."
)


@dataclass
class RoleColumns:
    """The columns that have a role, such as outcome, score or date, in the table's order. Faulty ones are left out."""

    spec: Spec
    reader: ColumnReader
    problems: Problems
    supplied: dict[str, SuppliedModel]
    """The models that are at hand themselves, bound to the table's columns, by name."""
    jobs: int | None
    """How many threads score the supplied models; None for one on each core."""
    outcome_kind: OutcomeKind
    people: People = field(init=False)
    """Whose each row is."""
    in_use: Flags = field(init=False)
    """The rows that no exclusion has removed."""
    sample: Ints = field(init=False)
    """Each row's sample, as a code into `SAMPLE_ORDER`."""
    ids: dict[str, Ints] = field(default_factory=dict)
    """Each row's loan and borrower as numbers, under the keys "id" and "borrower"."""
    numbers: dict[str, Floats] = field(default_factory=dict)
    """The numeric columns, by role."""
    scores: dict[str, Floats] = field(default_factory=dict)
    """The models' columns of PDs and scores, by column name."""
    prices: dict[str, Floats] = field(default_factory=dict)
    """The columns that the economics name, by column name."""
    strategies: dict[str, Strategy] = field(default_factory=dict)
    """What the table holds of each model's approval rule."""
    arm: Ints | None = None
    """Each row's arm, in a live test."""
    segments: dict[str, CategoricalColumn] = field(default_factory=dict)
    """The columns to break results down by, for the rows in use only."""
    calendar: Calendar | None = None
    """The date and period of each row in use."""
    notes: list[Message] = field(default_factory=list)
    """What the dossier's reader should know about how the target was read."""
    exclusions: list[Exclusion] = field(default_factory=list)
    """The steps that have left rows out, in order."""
    rules: dict[str, Floats] = field(default_factory=dict)
    """For each data rule: 1 where it holds, 0 where it is broken, NaN where it cannot be tested."""
    information_days: dict[str, Floats] = field(default_factory=dict)
    """Each column of `data.information_dates`, which say when an input was obtained, as days since 1970."""

    def read(self, features: FeatureColumns, failed: set[str], fewest_people: int) -> None:
        """Apply the exclusions and rules, score the supplied models, and store the column of every role.

        `failed` names the derived columns that could not be worked out.
        """
        data = self.spec.data
        self.people = People(features.people.person, fewest_people)
        outcome = np.full(self.reader.table.rows, np.nan)
        if data.target and self.reader.table.has(data.target):
            with self.problems.gathering():
                outcome, self.notes = read_outcome(self.reader, data, self.outcome_kind)
        self.numbers["outcome"] = outcome
        self.in_use = np.ones(self.reader.table.rows, bool)
        excluded = evaluate_conditions(self.reader, "data.exclusions", data.exclusions, failed, self.problems)
        for step, met in excluded.items():
            self._exclude(step, met == 1)
        self.rules = evaluate_conditions(self.reader, "data.rules", data.rules, failed, self.problems)
        self._read_scores()
        for column in data.information_dates:
            self._keep(self.information_days, column, column, self.reader.days)
        roles = RoleReader(self.reader, self.in_use)
        if not data.sample or self.reader.table.has(data.sample):
            with self.problems.gathering():
                self.sample = roles.samples(data)
        self._keep(self.ids, "id", data.id, self.reader.ids)
        self._keep(self.ids, "borrower", data.borrower, self.reader.ids)
        self._keep(self.numbers, "date", data.date, roles.days)
        for role in ("period", "weight"):
            self._keep(self.numbers, role, getattr(data, role), partial(roles.numbers, role))
        for role in ("amount", "term_months"):
            self._keep(self.numbers, role, getattr(data, role), partial(roles.sizes, role, outcome=outcome))
        self._keep(self.numbers, "duration", data.duration, partial(roles.numbers, "duration", outcome=outcome))
        self.strategies = read_strategies(roles, self.spec, outcome, failed, self.problems)
        if data.arm and self.reader.table.has(data.arm) and len(self.spec.models) > 1:
            with self.problems.gathering():
                self.arm = read_arms(roles, self.spec, data.arm)
        for name in data.segments:
            self._keep(self.segments, name, name, partial(self._segment, features))
            if name in self.segments and self._names_arms(self.segments[name]):
                del self.segments[name]
                self.notes.append(_ARMS_ARE_NO_SEGMENTS.given(column=name))
        with self.problems.gathering():
            self.calendar = self._calendar()
        with self.problems.gathering():
            self.prices = read_prices(roles, self.spec, outcome)

    def sort_keys(self) -> Iterator[Ints | Floats]:
        """Keys for the canonical order. None depends on the champion, nor on the scale of a score or weight."""
        yield self.sample
        yield from self.ids.values()
        yield from (self.numbers[role] for role in ("date", "period", "outcome") if role in self.numbers)
        models = sorted(self.spec.models.items())
        yield from (self.risk(name) for name, model in models if model.has_output)
        yield from self.numbers.values()
        yield from (self.prices[name] for name in sorted(self.prices, key=column_key))
        for name in sorted(self.segments, key=column_key):
            codes = np.zeros(len(self.in_use), np.intp)
            codes[self.in_use] = self.segments[name].codes
            yield codes
        for _, strategy in sorted(self.strategies.items()):
            parts = strategy.approved, strategy.reviewed, strategy.cutoff, strategy.review_cutoff
            yield from (
                part.astype(np.float64) for part in (*parts, *strategy.hard_declines.values()) if part is not None
            )
        yield from (
            [] if self.arm is None else [np.append(np.argsort(np.argsort(self.spec.model_names)), NO_ARM)[self.arm]]
        )
        yield from (self.scores[model.pd] for _, model in models if model.pd)

    def risk(self, name: str) -> Floats:
        """What the model ranks by, turned so that higher is riskier."""
        model = self.spec.models[name]
        if model.has_score:
            values = self.scores[model.score] if model.score else self.supplied[name].points
        else:
            values = self.pd(name)
        assert values is not None
        return -values if model.higher_is == "safer" else values

    def pd(self, name: str) -> Floats | None:
        """The model's PD: from its column, which is what is validated, or else from the model itself."""
        if column := self.spec.models[name].pd:
            return self.scores[column]
        return self.supplied[name].pds if name in self.supplied else None

    def _read_scores(self) -> None:
        """Read or work out each model's output, and refuse or exclude the rows that lack one."""
        models = self.spec.models.values()
        pds = {model.pd for model in models}
        for name in dict.fromkeys(name for model in models for name in (model.pd, model.score) if name):
            self._keep(self.scores, name, name, partial(read_score, self.reader, self.in_use, is_pd=name in pds))
        beyond_model = {}
        for name, model in self.supplied.items():
            with self.problems.gathering():
                self.supplied[name] = score_table(name, model, self.in_use, self.jobs)
                beyond_model[name] = unscorable_rows(self.spec.models[name], self.supplied[name])
        self._exclude_in_default()
        unscored = {name: np.isnan(values) & self.in_use for name, values in self.scores.items()}
        beyond_model = {name: rows & self.in_use for name, rows in beyond_model.items()}
        lacking = np.any([*unscored.values(), *beyond_model.values()], axis=0)
        if self.spec.data.unscored == "exclude" and lacking.any():
            self._exclude(say("No score from some model"), lacking)
            return
        fix = 'Score these loans, or set data.unscored = "exclude" to leave them out for every model.'
        for name, rows in unscored.items():
            with self.problems.gathering():
                self.reader.refuse(name, rows, f"has no score. {fix}")
        for name, rows in beyond_model.items():
            if rows.any():
                self.problems.add(f"models.{name}: {no_score_complaint(self.supplied[name], rows, self.reader)} {fix}")

    def _exclude_in_default(self) -> None:
        """Leave out the loans that were in default already: by any model's default grades, or by the champion's PD."""
        if self.outcome_kind == "amount":
            return
        in_default = np.zeros(len(self.in_use), bool)
        for name, model in self.spec.models.items():
            # A column that could not be read has been reported already.
            pd = self.scores.get(model.pd) if model.pd else self.pd(name)
            read_grades = partial(self._grades, model.grade)
            if model.default_grades:
                in_default |= in_default_grades(model, read_grades(), pd, len(in_default))
            if name == self.spec.champion and pd is not None:
                in_default |= marked_by_pd(pd, self.numbers["outcome"], self.in_use & ~in_default, read_grades)
        if (in_default & self.in_use).any():
            self._exclude(say("In default already"), in_default, in_default=True)

    def _grades(self, column: str | None) -> CodedText | None:
        """A model's column of grades, if it has one that can be read."""
        grades: dict[str, CodedText] = {}
        self._keep(grades, "grade", column, self.reader.labels)
        return grades.get("grade")

    def _exclude(self, name: Value, rows: Flags, *, in_default: bool = False) -> None:
        """Take rows out of use, and record the step."""
        rows = rows & self.in_use
        self.in_use = self.in_use & ~rows
        defaults = 0 if self.outcome_kind == "amount" else int((self.numbers["outcome"][rows] == 1).sum())
        self.exclusions.append(Exclusion(name, int(rows.sum()), defaults, self.people.are_few(rows), in_default))
        if rows.any() and not self.in_use.any():
            cause = "no row has a score from every model"
            cause = f"data.exclusions.{name} leaves no row" if isinstance(name, str) else cause
            cause = "every loan is in a default grade. Check default_grades" if in_default else cause
            self.problems.add(f"{self.reader.table.title}: {cause}.")

    def _segment(self, features: FeatureColumns, name: str) -> CategoricalColumn:
        """Read a segment's column as categories, for the rows in use."""
        segment = features.labels(np.flatnonzero(self.in_use), name)
        check_limit("segment values", len(segment.labels), f"The segment '{name}'", "Group them under [data.derived].")
        if features.may_name_people(name, self.reader.labels(name)):
            self.notes.append(POOLED_AS_PEOPLE.given(names=name))
        return segment

    def _names_arms(self, segment: CategoricalColumn) -> bool:
        """Whether a segment's labels are the names of models, as are those of a live test's arms."""
        return len(segment.labels) > 1 and {*map(label_key, segment.labels)} <= {*map(label_key, self.spec.models)}

    def _calendar(self) -> Calendar | None:
        """The periods of the rows in use, from their dates or period numbers; None with neither."""
        if not self.in_use.any():
            return None
        if (name := self.spec.data.date) and "date" in self.numbers:
            quarterly = is_text(self.reader.table.column(name).type) and are_quarters(self.reader.text(name).values)
            quarterly |= "%q" in (self.spec.data.date_format or "")
            days = self.numbers["date"][self.in_use].astype(np.int64)
            calendar = calendar_of_days(days, self.spec.stability.frequency, quarterly=quarterly)
        elif "period" in self.numbers:
            calendar = calendar_of_periods(
                self.numbers["period"][self.in_use].astype(np.int64), self.spec.stability.frequency
            )
            if self.spec.is_priced:
                require_horizon_in_months(self.spec.data, calendar)
        else:
            return None
        check_limit("periods", len(calendar.labels), "data.date or data.period", "Use longer periods.")
        return calendar

    def _keep(self, into: dict[str, T], key: str, column: str | None, read: Callable[[str], T]) -> None:
        """Read the column into `into[key]` if the table has it, and note any problem instead of raising."""
        if column and self.reader.table.has(column):
            with self.problems.gathering():
                into[key] = read(column)
