"""The target: which loans are bad, good or not yet known, or else each loan's amount."""

from collections.abc import Iterator

import numpy as np

from validator.errors import InputError, suggestion
from validator.loaders.cells.labels import MISSING_MARKERS, CodedText, label_key, natural_order
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.table import listed, quoted
from validator.portfolio import RARE_LABEL_ROWS, OutcomeKind
from validator.results import Message, Value, first_few, say, say_count
from validator.spec import Data, Label
from validator.stats.arrays import Flags, Floats

_YES, _NO = ("1", "true"), ("0", "false")
_MAY_MEAN_NO_DEFAULT = ("none", "-", "–", "—")


def read_outcome(reader: ColumnReader, data: Data, kind: OutcomeKind = "default") -> tuple[Floats, list[Message]]:
    """Each row's outcome, NaN where it is unknown, and notes on how the target was read."""
    return _READERS[kind](reader, data)


def misfitting_keys(data: Data, kind: OutcomeKind) -> Iterator[str]:
    """Complaints about keys that this kind of outcome lacks, or has no use for."""
    if kind == "time" and not data.duration:
        yield "the key 'data.duration' is required: name the column of how long each loan was observed."
    if kind != "time" and data.duration:
        yield "data.duration is only for a review of the time until default. Remove the key."
    if kind == "amount" and (data.bad or data.unknown):
        yield "data.bad and data.unknown sort labels, but the target is an amount. Put codes in data.special_values."


def _read_amounts(reader: ColumnReader, data: Data) -> tuple[Floats, list[Message]]:
    amounts = reader.ordinary_numbers(data.target)
    reader.refuse(data.target, np.isinf(amounts), "is infinite. Correct it, or leave it empty.")
    return amounts, []


def _read_defaults(reader: ColumnReader, data: Data) -> tuple[Floats, list[Message]]:
    text = reader.labels(data.target)
    if both := {*map(label_key, data.bad or ())} & {*map(label_key, data.unknown)}:
        raise InputError(f"data.bad and data.unknown both list {listed(map(quoted, sorted(both)))}. Keep it in one.")
    unknown = text.among(data.unknown)
    odd = ~unknown & ~text.among([*_YES, *_NO, *MISSING_MARKERS])
    binary = not odd.any()
    if data.bad:
        bad = _declared_bad(text, data, unknown, binary=binary)
    elif binary:
        bad = text.among(_YES) & ~unknown
    else:
        raise InputError(_asking_for_bad(reader, data.target, text, odd))
    unknown |= ~bad & text.among(one for one in MISSING_MARKERS if binary or one not in _MAY_MEAN_NO_DEFAULT)
    outcome = np.append(np.where(unknown, np.nan, bad), np.nan)[text.codes]
    if binary and not (bad & text.among(_NO)).any() and not data.unknown:
        return outcome, []
    return outcome, _account(text, data, bad, unknown)


_READERS = {"default": _read_defaults, "amount": _read_amounts, "time": _read_defaults}


def _declared_bad(text: CodedText, data: Data, unknown: Flags, *, binary: bool) -> Flags:
    bad = np.zeros(len(text.values), bool)
    absent = []
    for label in data.bad or ():
        same: tuple[Label, ...] = next((pair for pair in (_YES, _NO) if binary and label_key(label) in pair), (label,))
        found = text.among(same)
        bad |= found
        if not found.any():
            absent.append(str(label))
    others = text.values.filter(~bad & ~unknown & ~text.among(MISSING_MARKERS)).to_pylist()
    if absent and len(others) > 1:
        present = f" Its labels are {listed(map(quoted, sorted(text.values.to_pylist(), key=natural_order)), 10)}."
        raise InputError(
            *(
                f"data.bad: the target '{data.target}' never holds '{label}'."
                + (suggestion(label, others[:1000]) or present)
                for label in absent
            )
        )
    return bad


def _asking_for_bad(reader: ColumnReader, target: str, text: CodedText, odd: Flags) -> str:
    rows = np.flatnonzero(text.rows_with(odd))
    if 10 * len(rows) < len(text.codes):
        return (
            f"{reader.table.column(target).locate(rows)}: the target '{target}' holds "
            f"{listed(map(quoted, text.values.filter(odd).to_pylist()))} among its 0s and 1s. "
            "Correct it, or sort the labels with data.bad and data.unknown."
        )
    labels = listed(map(quoted, text.values.take(np.argsort(-text.counts(), kind="stable")).to_pylist()), 10)
    return (
        f"{reader.table.title}: the target '{target}' holds {labels}. Say which of them mean a default with "
        "bad = [...] under [data], and list any that mean no outcome yet in unknown = [...]."
    )


def _account(text: CodedText, data: Data, bad: Flags, unknown: Flags) -> list[Message]:
    printable = (text.counts() >= RARE_LABEL_ROWS) | text.among([*(data.bad or ()), *data.unknown])

    def named(chosen: Flags) -> list[Value]:
        labels = first_few(sorted(text.values.filter(chosen & printable).to_pylist(), key=natural_order), 12)
        rare = int((chosen & ~printable).sum())
        return [*labels, say_count("{count} rare label", "{count} rare labels", rare)] if rare else labels

    good = ~bad & ~unknown
    sentences = [
        (bad, say("In the target {target}, these count as bad: {labels}.", labels=named(bad))),
        (good, say("In the target {target}, these count as good: {labels}.", labels=named(good))),
        (unknown, say("In the target {target}, these count as an unknown outcome: {labels}.", labels=named(unknown))),
    ]
    return [sentence.given(target=data.target) for chosen, sentence in sentences if chosen.any()]
