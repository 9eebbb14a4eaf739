"""Which columns are features, and reading one of them on demand."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from validator.column_names import column_key
from validator.errors import InputError, Problems
from validator.loaders.cells.labels import CodedText
from validator.loaders.cells.reader import ColumnReader, TypedColumn, Unusable
from validator.loaders.limits import check_limit
from validator.loaders.order import dense_codes, feature_keys
from validator.loaders.roles import plan
from validator.loaders.roles.categories import as_categories, common_labels
from validator.loaders.roles.persons import (
    MOST_ROWS_OF_A_PERSON,
    are_people,
    claim_to_tell_people_apart,
    could_be_people,
    names_a_key,
)
from validator.loaders.roles.plan import Mention
from validator.loaders.table import is_number
from validator.people import FEWEST_PEOPLE, People
from validator.portfolio import CategoricalColumn, Column, NumericColumn
from validator.results import Message, first_few, say
from validator.spec import Data, Label, Spec
from validator.stats.arrays import Flags, Floats, Ints

_MOST_CACHED_CELLS = 50_000_000
"""The most cells of parsed text columns that are kept in memory."""
POOLED_AS_PEOPLE = say(
    "The labels of {names} could be people, so they are pooled. Declaring data.borrower would tell: it may name the "
    "loan id, if each loan has a borrower of its own."
)
"""The note on columns whose labels are treated as people."""
_SMALLEST_IDENTIFIER = 100_000_000
"""The smallest number that is long enough to be a passport or telephone number."""


@dataclass(frozen=True)
class FeatureColumns:
    """The table's features, and the means to read any column at given rows."""

    reader: ColumnReader
    spelled_out: Mapping[str, Sequence[Label]]
    """The labels in each column's declared bins, which are kept however rare."""
    data: Data
    fewest: int
    """The fewest people who must share a label for it to be shown."""
    names: list[str] = field(default_factory=list)
    """The features' names."""
    unasked: set[str] = field(default_factory=set)
    """The features that neither the spec nor a model names, by `column_key`."""
    notes: list[Message] = field(default_factory=list)
    """What the dossier's reader should know about columns that were not taken as features."""
    personal: list[str] = field(default_factory=list)
    """The features whose labels are pooled because they could be people."""
    parsed: dict[str, TypedColumn] = field(default_factory=dict)
    """Text columns as they were typed at the start, as far as memory allows. Others are typed again when read."""

    def read(self, rows: Ints, name: str) -> Column:
        """One feature at these rows, as numbers or as categories."""
        column = self.parsed.get(column_key(name)) or self.reader.typed(name)
        if isinstance(column, CodedText):
            return self._categories(name, column, rows)
        assert isinstance(column, NumericColumn)
        if column_key(name) in self.unasked and _are_identifiers(column.values):
            # A bin's edge would be someone's passport or telephone number, so all are pooled as rare labels are.
            return CategoricalColumn(np.isnan(column.values[rows]).astype(np.intp), ())
        return column.take(rows)

    def labels(self, rows: Ints, name: str, *, keep_rare: bool = False) -> CategoricalColumn:
        """Any column as categories. `keep_rare` is for grades, whose rare labels are then not to be printed."""
        text = self.reader.labels(name)
        if keep_rare:
            check_limit("grades", len(text.values), f"The column '{name}'", "Name the column of grades, not of scores.")
        return self._categories(name, text, rows, text.values.to_pylist() if keep_rare else ())

    def _categories(self, name: str, text: CodedText, rows: Ints, kept: Sequence[Label] = ()) -> CategoricalColumn:
        """A text column at these rows as categories, with rare labels pooled unless `kept` or in the spec."""
        kept = [*kept, *self.spelled_out.get(column_key(name), ())]
        part, special = CodedText(text.codes[rows], text.values), self.reader.special_values(name)
        return as_categories(part, self._common(name, text, part, rows), kept, special)

    def common_labels(self, name: str) -> list[str]:
        """The column's labels that can name nobody, in the whole table."""
        text = self.reader.labels(name)
        return text.selected(self._common(name, text, text, slice(None)))

    def _common(self, name: str, whole: CodedText, part: CodedText, rows: slice | Ints) -> Flags:
        """Which of a column's labels can name nobody, in the part of it at these rows."""
        least_rows = MOST_ROWS_OF_A_PERSON + 1 if self.may_name_people(name, whole) else self.fewest
        return common_labels(part, self.people, rows, least_rows)

    def may_name_people(self, name: str, text: CodedText) -> bool:
        """Whether each label is treated as a person, for want of a declared borrower. One asked for needs a sign."""
        if self.data.borrower:
            return False
        is_sure = are_people(name, text, is_segment=self._is_segment(name))
        return is_sure or (column_key(name) in self.unasked and could_be_people(name, text))

    def _is_segment(self, name: str) -> bool:
        return column_key(name) in map(column_key, self.data.segments)

    def numbers(self, rows: Ints, name: str) -> NumericColumn:
        """Any column as numbers."""
        return self.reader.numbers(name).take(rows)

    @cached_property
    def people(self) -> People:
        """Whose each row of the table is: by the declared borrower, else by a column of people, else by the id."""
        guessed = self._column_of_people
        return People(dense_codes(guessed[1].codes) if guessed else self._declared_people, self.fewest)

    def notes_on_people(self) -> list[Message]:
        """A note on the column that is taken to say whose each row is, if the spec names none."""
        wording = say("To decide what may be shown, each label of {name} counts as one person. See data.borrower.")
        return [wording.given(name=self._column_of_people[0])] if self._column_of_people else []

    @cached_property
    def _declared_people(self) -> Ints:
        table, declared = self.reader.table, self.data.borrower or self.data.id
        return dense_codes(self.reader.ids(declared)) if declared and declared in table else np.arange(table.rows)

    @cached_property
    def _column_of_people(self) -> tuple[str, CodedText] | None:
        """With no borrower declared, the column that most surely joins one person's rows, and its labels."""
        if self.data.borrower:
            return None
        loans = self._declared_people.max(initial=0) + 1
        claims = [
            (claim, len(text.values), name, text)
            for name, text in self._labels_that_may_be_people()
            if len(text.values) + np.count_nonzero(text.codes < 0) < loans
            and (claim := claim_to_tell_people_apart(name, text, is_segment=self._is_segment(name)))
        ]
        return max(claims, key=lambda claim: claim[:3])[2:] if claims else None

    def _labels_that_may_be_people(self) -> Iterator[tuple[str, CodedText]]:
        """The text features, and any other column or level of an index that is named as a key."""
        table = self.reader.table
        for column in (*table.columns, *table.index):
            if isinstance(text := self.parsed.get(column_key(column.name)), CodedText):
                is_suspect = could_be_people(column.name, text) or self.may_name_people(column.name, text)
                yield from [(column.name, text.without_markers())] if is_suspect else []
            elif names_a_key(column.name) and column_key(column.name) != column_key(self.data.id or ""):
                reader = (
                    self.reader
                    if column.name in table
                    else replace(self.reader, table=replace(table, columns=[column]))
                )
                with suppress(InputError):  # A column that cannot be read, and that nobody asked for, names nobody.
                    yield column.name, reader.id_texts(column.name)

    def sort_keys(self) -> Iterator[Floats | Ints]:
        """Keys that order the rows which every role leaves tied."""
        return feature_keys(self.names, partial(self.read, np.arange(self.reader.table.rows)))


def _are_identifiers(values: Floats) -> bool:
    """Whether these are long whole numbers, nearly all of one length. Amounts vary more, or are round."""
    if not (values >= _SMALLEST_IDENTIFIER).any():
        return False
    values = values[np.isfinite(values)]
    long = values[(values >= _SMALLEST_IDENTIFIER) & (values % 1 == 0)]
    of_one_length = np.bincount(np.log10(long).astype(np.intp), minlength=1).max()
    return bool(of_one_length > 0.8 * len(values) and (long % 10 == 0).mean() < 0.5 and len(np.unique(long)) > 20)


def choose_features(
    spec: Spec,
    reader: ColumnReader,
    target_sources: set[str],
    problems: Problems,
    model_inputs: list[Mention],
    fewest: int,
) -> FeatureColumns:
    """Decide which columns are features. Text is typed now, so that its problems are listed with the others."""
    features = FeatureColumns(reader, plan.grouped_labels(spec), spec.data, fewest)
    mentions = [*plan.mentions(spec), *model_inputs]
    asked = [mention for mention in mentions if mention.use == "feature" and mention.column in reader.table]
    spellings = _spellings(asked, spec.data.target, problems)
    names = dict(spellings)
    if spec.data.features is None:
        taken = plan.columns_used(spec, *plan.ROLE_USES) | target_sources
        others = {column_key(column.name): column.name for column in reader.table.columns}
        names = {key: name for key, name in others.items() if key not in taken and key != "unnamed: 0"} | spellings
    features.unasked.update(names.keys() - spellings.keys())
    needing_numbers = _features_needing_numbers(spec, problems)
    left_out = []
    for key, name in names.items():
        with problems.gathering():
            if is_number(reader.table.column(name).type) and key not in reader.hints.categorical:
                features.names.append(name)
                continue
            column = reader.typed(name)
            if isinstance(column, str) and key not in spellings:
                left_out.append(name)
                continue
            usable = _require_usable(name, column, needing_numbers.get(key))
            features.names.append(name)
            if isinstance(usable, CodedText) and features.may_name_people(name, usable):
                features.personal.extend([name] if (usable.counts() >= fewest).any() else [])
            if (len(features.parsed) + 1) * reader.table.rows <= _MOST_CACHED_CELLS:
                features.parsed[key] = usable
    if left_out:
        note = say("Columns of dates or nested values are not treated as features: {names}.")
        features.notes.append(note.given(names=first_few(left_out, 8)))
    if features.personal:
        features.notes.append(POOLED_AS_PEOPLE.given(names=first_few(features.personal, 8)))
    return features


def _spellings(asked: list[Mention], target: str, problems: Problems) -> dict[str, str]:
    """The spec's spelling of each feature, by folded name. Notes a second spelling, and the target as a feature."""
    spellings: dict[str, str] = {}
    for key, column, _ in asked:
        first = spellings.setdefault(column_key(column), column)
        if first != column:
            problems.add(f"{key} has '{column}' for the feature '{first}'. Spell it one way throughout.")
        if column_key(column) == column_key(target):
            problems.add(f"{key} names the target '{column}', which cannot predict itself. Remove it.")
    return spellings


def _features_needing_numbers(spec: Spec, problems: Problems) -> dict[str, str]:
    """The features that have to be numeric, by folded name, each with the key that demands it."""
    needing = {
        column_key(column): f"models.{name}.raw_factors"
        for name, model in spec.models.items()
        for column in model.raw_factors
    }
    for key, column, bins in plan.declared_bins(spec):
        if not bins or any(group == [] for group in bins):
            problems.add(f"{key}.{column} has no edges, or an empty group. Fill it in or remove it.")
        elif not isinstance(bins[0], list):
            needing[column_key(column)] = f"{key}.{column}"
    return needing


def _require_usable(name: str, column: TypedColumn | Unusable, needs_numbers: str | None) -> TypedColumn:
    """The column, if it can be a feature. `needs_numbers` is any key that rules out categories."""
    if isinstance(column, str):
        raise InputError(
            f"The feature '{name}' holds {'dates' if column == 'date' else 'nested values'}. "
            "Turn it into a number under [data.derived], such as an age in months, or remove it."
        )
    if isinstance(column, CodedText):
        if needs_numbers:
            raise InputError(
                f"{needs_numbers} needs numbers, but '{name}' is read as categories. For categories, use factors "
                'and bins of groups, like [["rent"], ["own", "mortgage"]].'
            )
        common = int((column.counts() >= FEWEST_PEOPLE).sum())
        check_limit("categories", common, f"The feature '{name}'", "Group them, or leave it out of data.features.")
    return column
