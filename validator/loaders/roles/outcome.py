"""The target: which loans are bad, good or not yet known, or else each loan's amount."""

from collections.abc import Iterator

import numpy as np

from validator.errors import InputError, did_you_mean
from validator.loaders.cells.labels import MISSING_MARKERS, CodedText, label_key, natural_order
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.roles.near_misses import is_near_miss
from validator.loaders.roles.persons import MOST_ROWS_OF_A_PERSON, could_be_people
from validator.loaders.table import listed_in_quotes
from validator.people import FEWEST_PEOPLE
from validator.portfolio import OutcomeKind
from validator.results import Message, Value, first_few, say, say_count
from validator.spec import Data, Label
from validator.stats.arrays import Flags, Floats

_YES, _NO = ("1", "true"), ("0", "false")
_MAY_MEAN_NO_DEFAULT = ("none", "(none)", "[none]", "<none>", "{none}", "-", "–", "—")
"""Markers of a gap that, among labels in words, may as well say that there was no default."""
_SPREADSHEET_ERRORS = ("#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!", "#spill!", "#н/д", "#знач!", "#nv")
"""What a failed formula leaves in a file saved as text. As in a workbook, it is no outcome."""
_MOST_LABELS_COMPARED = 1000
"""The most labels of a target that are searched for one that is spelt nearly like another."""


def read_outcome(reader: ColumnReader, data: Data, kind: OutcomeKind = "default") -> tuple[Floats, list[Message]]:
    """Each row's outcome, NaN where it is unknown, and notes on how the target was read."""
    return _READERS[kind](reader, data)


def misfitting_keys(data: Data, kind: OutcomeKind) -> Iterator[str]:
    """Complaints about keys of [data] that this kind of outcome needs and lacks, or has no use for."""
    if kind == "time" and not data.duration:
        yield "the key 'data.duration' is required: name the column of how long each loan was observed."
    if kind != "time" and data.duration:
        yield "data.duration is only for a review of the time until default. Remove the key."
    if kind == "amount" and (data.bad or data.unknown):
        yield "data.bad and data.unknown sort labels, but the target is an amount. Put codes in data.special_values."


def _read_amounts(reader: ColumnReader, data: Data) -> tuple[Floats, list[Message]]:
    """The target as any finite number. A gap or a special value is unknown."""
    amounts = reader.ordinary_numbers(data.target)
    reader.refuse(data.target, np.isinf(amounts), "is infinite. Correct it, or leave it empty.")
    return amounts, []


def _read_defaults(reader: ColumnReader, data: Data) -> tuple[Floats, list[Message]]:
    """The target as 1 for a default and 0 for a good loan."""
    text = reader.labels(data.target)
    if both := {*map(label_key, data.bad or ())} & {*map(label_key, data.unknown)}:
        raise InputError(f"data.bad and data.unknown both list {listed_in_quotes(sorted(both))}. Keep it in one.")
    unknown = text.among(data.unknown)
    unknown |= text.among(_SPREADSHEET_ERRORS) & ~text.among(data.bad or ())
    odd = ~unknown & ~text.among([*_YES, *_NO, *MISSING_MARKERS])
    binary = not odd.any()
    if data.bad:
        bad = _declared_bad(text, data, unknown, binary=binary)
    elif binary:
        bad = text.among(_YES) & ~unknown
    else:
        raise InputError(_unsorted_labels_complaint(reader, data.target, text, odd))
    unknown |= ~bad & text.among(marker for marker in MISSING_MARKERS if binary or marker not in _MAY_MEAN_NO_DEFAULT)
    outcome = text.per_row(np.where(unknown, np.nan, bad), np.nan)
    if binary and not (bad & text.among(_NO)).any() and not data.unknown:
        return outcome, []
    return outcome, _notes_on_labels(text, data, bad, unknown)


_READERS = {"default": _read_defaults, "amount": _read_amounts, "time": _read_defaults}
"""The function that reads the target, for each kind of outcome."""


def _declared_bad(text: CodedText, data: Data, unknown: Flags, *, binary: bool) -> Flags:
    """Which of the target's values `data.bad` names. Raises for a label that seems to be mistyped."""
    bad = np.zeros(len(text.values), bool)
    absent = []
    for label in data.bad or ():
        same: tuple[Label, ...] = next((pair for pair in (_YES, _NO) if binary and label_key(label) in pair), (label,))
        matches = text.among(same)
        bad |= matches
        if not matches.any():
            absent.append(str(label))
    others = text.selected(~bad & ~unknown & ~text.among(MISSING_MARKERS))
    if absent and len(others) > 1:
        present = f" Its labels are {listed_in_quotes(sorted(text.values.to_pylist(), key=natural_order), 10)}."
        raise InputError(
            *(
                f"data.bad: the target '{data.target}' never holds '{label}'."
                + (did_you_mean(label, others[:_MOST_LABELS_COMPARED]) or present)
                for label in absent
            )
        )
    _refuse_near_misses(others[:_MOST_LABELS_COMPARED], data)
    return bad


def _refuse_near_misses(good: list[str], data: Data) -> None:
    """Raise if a label that would count as good seems to be another spelling of a bad or an unknown one."""
    if problems := [
        f"data.{key}: the target '{data.target}' also holds {listed_in_quotes(near)}, which is nearly '{label}' but "
        f"would count as good. Add it to data.{key}. If it does mean a good loan, recode it under [data.derived]."
        for key, labels in [("bad", data.bad or []), ("unknown", data.unknown)]
        for label in labels
        if (near := [other for other in good if is_near_miss(label_key(label), other)])
    ]:
        raise InputError(*problems)


def _unsorted_labels_complaint(reader: ColumnReader, target: str, text: CodedText, odd: Flags) -> str:
    """The complaint about a target that is not 0 or 1 and has no `data.bad`."""
    rows = np.flatnonzero(text.rows_with(odd))
    if 10 * len(rows) < len(text.codes):
        return (
            f"{reader.table.column(target).locate(rows)}: the target '{target}' holds "
            f"{listed_in_quotes(text.selected(odd))} among its 0s and 1s. "
            "Correct it, or sort the labels with data.bad and data.unknown."
        )
    labels = listed_in_quotes(text.values.take(np.argsort(-text.counts(), kind="stable")).to_pylist(), 10)
    return (
        f"{reader.table.title}: the target '{target}' holds {labels}. Say which of them mean a default with "
        "bad = [...] under [data], and list any that mean no outcome yet in unknown = [...]."
    )


def _notes_on_labels(text: CodedText, data: Data, bad: Flags, unknown: Flags) -> list[Message]:
    """Sentences that tell the reader which labels count as bad, good and unknown."""
    least_rows = MOST_ROWS_OF_A_PERSON + 1 if could_be_people("", text) else FEWEST_PEOPLE
    printable = (text.counts() >= least_rows) | text.among([*(data.bad or ()), *data.unknown])

    def named(chosen: Flags) -> list[Value]:
        labels = first_few(sorted(text.selected(chosen & printable), key=natural_order), 12)
        rare = int((chosen & ~printable).sum())
        return [*labels, say_count("{count} rare label", "{count} rare labels", rare)] if rare else labels

    sentences = [
        (bad, say("In the target {target}, these count as bad: {labels}.")),
        (~bad & ~unknown, say("In the target {target}, these count as good: {labels}.")),
        (unknown, say("In the target {target}, these count as an unknown outcome: {labels}.")),
    ]
    return [sentence.given(target=data.target, labels=named(chosen)) for chosen, sentence in sentences if chosen.any()]
