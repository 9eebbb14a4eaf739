"""The likely role of each column, from its name and its values."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from validator.drafting.columns import Sketch
from validator.spec import SAMPLE_ORDER

_TARGET_WORDS = (
    "default",
    "defaulted",
    "target",
    "bad",
    "bankrupt",
    "gb",
    "y",
    "outcome",
    "performance",
    "label",
    "status",
)
_ID_WORDS = ("id", "nr", "no", "number", "key", "uuid")
_BORROWER_WORDS = ("borrower", "client", "customer", "obligor", "member")
_DECISION_WORDS = (
    "application",
    "applied",
    "decision",
    "approval",
    "issue",
    "issued",
    "origination",
    "originated",
    "booked",
    "opened",
    "disbursement",
)
_WEIGHT_NAMES = (["w"], ["weight"], ["weights"], ["freq"], ["sample", "weight"], ["sampling", "weight"])


@dataclass(frozen=True, kw_only=True)
class GuessedRoles:
    target: Sketch
    other_targets: list[Sketch]
    certain: dict[str, Sketch]
    """By the key under [data]."""
    possible: dict[str, Sketch]
    """Likewise, for the user to confirm."""
    pds: list[Sketch]
    scores: list[Sketch]
    segments: list[Sketch]
    free_text: list[Sketch]


def likely_targets(columns: Sequence[Sketch]) -> list[Sketch]:
    """The likeliest first. Failing any telling name, the last column if it has two values."""
    few = [one for one in columns if one.labels and len(one.labels) > 1]
    ranked = [
        one
        for word in _TARGET_WORDS
        for one in sorted(few, key=lambda one: len(one.words) - one.named("loan"))
        if one.named(word)
    ]
    return list({one.name: one for one in ranked}.values()) or [
        one for one in few[-1:] if one is columns[-1] and one.distinct == 2
    ]


def assign_roles(columns: Sequence[Sketch], target: Sketch) -> GuessedRoles:
    free = [one for one in columns if one is not target]

    def take(test: Callable[[Sketch], object], among: Iterable[Sketch] | None = None) -> list[Sketch]:
        """The first column that passes, which then has a role."""
        found = [one for one in (free if among is None else among) if one in free and test(one)][:1]
        for one in found:
            free.remove(one)
        return found

    dates = sorted(
        (one for one in free if one.kind == "date" and not one.gaps), key=lambda one: not one.named(*_DECISION_WORDS)
    )
    date = take(lambda one: one.named(*_DECISION_WORDS) or len(dates) == 1, dates)
    certain = {
        "id": take(
            lambda one: (
                one.named(*_ID_WORDS)
                and one.unique
                and (one.whole or one.kind == "text")
                and not one.named(*_BORROWER_WORDS)
            )
        ),
        "borrower": take(_is_borrower),
        "date": date,
        "period": [] if date else take(lambda one: one.words in (["period"], ["time"]) and one.whole and not one.gaps),
        "sample": take(
            lambda one: one.labels and not one.gaps and {*map(str.lower, one.labels)} <= {*SAMPLE_ORDER[:-1]}
        ),
        "weight": take(lambda one: one.words in _WEIGHT_NAMES and one.low > 0 and not one.gaps),
    }
    pds = [
        one
        for one in free
        if one.named("pd", "prob", "proba", "probability", "prediction", "pred") and 0 <= one.low < one.high <= 1
    ]
    free = [one for one in free if one not in pds]
    possible = {
        "sample": []
        if certain["sample"]
        else [one for one in free if one.labels and one.named("sample", "split", "set", "partition")],
        "date": [] if date or certain["period"] else dates,
        "amount": [
            one
            for one in free
            if one.named("amount", "amnt", "amt", "principal", "exposure", "balance", "loan")
            and not one.named("income", "pay", "payment", "bill", "annuity")
            and one.low >= 0
            and one.distinct > 12
        ],
        "term_months": [one for one in free if one.named("term", "duration", "tenor")],
    }
    return GuessedRoles(
        target=target,
        other_targets=[one for one in likely_targets(columns) if one is not target and one.distinct == 2][:3],
        certain={key: found[0] for key, found in certain.items() if found},
        possible={key: found[0] for key, found in possible.items() if found},
        pds=pds,
        scores=[one for one in free if one.named("score", "points") and one.kind == "number" and one.distinct > 12],
        segments=[one for one in free if one.kind == "text" and one.labels and len(one.labels) > 1][:3],
        free_text=[one for one in free if one.kind == "text" and 2 * one.distinct > one.rows - one.gaps > 20],
    )


def _is_borrower(column: Sketch) -> bool:
    repeated_id = column.words == ["id"] and not column.unique
    named = column.named(*_BORROWER_WORDS) and (column.named(*_ID_WORDS) or len(column.words) == 1)
    return (repeated_id or named) and column.distinct > 12
