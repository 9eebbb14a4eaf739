"""The likely role of each column, from its name and its values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from validator.drafting.columns import ColumnSummary
from validator.spec import SAMPLE_ORDER

_TARGET_WORDS = "default defaulted target bad bankrupt gb y outcome performance label status"
"""Words in a column's name that suggest the outcome, the most telling first."""
_ID_WORDS = "id nr nbr no number key uuid"
"""Words in a column's name that suggest an identifier."""
_BORROWER_WORDS = "borrower client customer cust obligor debtor counterparty member"
"""Words in a column's name that suggest the borrower."""
_DECISION_WORDS = "application applied decision approval issue issued origination originated booked opened disbursement"
"""Words that mark a date as the day of the lending decision."""
_PD_WORDS = "pd prob proba probability prediction pred"
"""Words in a column's name that suggest a PD."""
_WEIGHT_NAMES = ("w", "weight", "weights", "freq", "sample weight", "sampling weight")
"""Column names that suggest a sampling weight."""


@dataclass(frozen=True, kw_only=True)
class GuessedRoles:
    """The columns that seem to have each role."""

    target: ColumnSummary
    other_targets: list[ColumnSummary]
    """Up to three other two-valued columns that could be the outcome."""
    certain: dict[str, ColumnSummary]
    """Guesses that the draft adopts, by the key under [data]."""
    possible: dict[str, ColumnSummary]
    """Guesses for the user to confirm, by the key under [data]. A certain role takes precedence."""
    pds: list[ColumnSummary]
    """The columns that look like a model's PDs."""
    scores: list[ColumnSummary]
    """The columns that look like a model's scores."""
    segments: list[ColumnSummary]
    """Up to three text columns with few labels, to suggest as segments."""
    free_text: list[ColumnSummary]
    """Text that differs on most rows, such as names, and so is no feature."""


def likely_targets(columns: Sequence[ColumnSummary]) -> list[ColumnSummary]:
    """The columns that may be the outcome, the likeliest first. Failing any telling name, a last one of two values."""
    labelled = [column for column in columns if len(column.labels) > 1]
    shortest_first = sorted(labelled, key=lambda column: len(column.words) - column.named("loan"))
    ranked = {column.name: column for word in _TARGET_WORDS.split() for column in shortest_first if column.named(word)}
    return [*ranked.values()] or [column for column in labelled if column is columns[-1] and column.distinct == 2]


def assign_roles(columns: Sequence[ColumnSummary], target: ColumnSummary) -> GuessedRoles:
    """Guess the role of each column but the target. A column gets at most one role that is certain."""
    free = [column for column in columns if column is not target]
    certain: dict[str, ColumnSummary] = {}

    def matching(test: Callable[[ColumnSummary], object]) -> list[ColumnSummary]:
        return list(filter(test, free))

    def assign(key: str, candidates: list[ColumnSummary]) -> None:
        if candidates:
            certain[key] = candidates[0]
            free.remove(candidates[0])

    dates = matching(lambda column: column.kind == "date" and not column.gaps)
    assign("id", matching(_is_loan_id))
    assign("borrower", matching(_is_borrower))
    assign("date", [column for column in dates if column.named(_DECISION_WORDS) or len(dates) == 1])
    if "date" not in certain:
        assign("period", matching(_is_period))
    assign("sample", matching(_is_sample))
    assign("weight", matching(_is_weight))
    pds = matching(lambda column: column.named(_PD_WORDS) and 0 <= column.low < column.high <= 1)
    free = matching(lambda column: column not in pds)
    possible = {
        "sample": matching(lambda column: column.labels and column.named("sample split set partition")),
        "date": dates,
        "amount": matching(_is_amount),
        "term_months": matching(lambda column: column.named("term duration tenor")),
    }
    return GuessedRoles(
        target=target,
        other_targets=[other for other in likely_targets(columns) if other is not target and other.distinct == 2][:3],
        certain=certain,
        possible={key: candidates[0] for key, candidates in possible.items() if candidates},
        pds=pds,
        scores=matching(lambda column: column.named("score points") and column.kind == "number" and column.varied),
        segments=matching(lambda column: column.kind == "text" and len(column.labels) > 1)[:3],
        free_text=matching(lambda text: text.kind == "text" and 2 * text.distinct > text.rows - text.gaps > 20),
    )


def _is_loan_id(column: ColumnSummary) -> bool:
    named = column.named(_ID_WORDS) and not column.named(_BORROWER_WORDS)
    return named and column.unique and (column.whole or column.kind == "text")


def _is_period(column: ColumnSummary) -> bool:
    """Whether the column looks like the number of each loan's period."""
    return column.words in (["period"], ["time"]) and column.whole and not column.gaps


def _is_sample(column: ColumnSummary) -> bool:
    """Whether the column holds only the names of samples, such as train and test."""
    return bool(column.labels) and not column.gaps and {*map(str.lower, column.labels)} <= {*SAMPLE_ORDER[:-1]}


def _is_weight(column: ColumnSummary) -> bool:
    """Whether the column looks like sampling weights."""
    return " ".join(column.words) in _WEIGHT_NAMES and column.low > 0 and not column.gaps


def _is_amount(column: ColumnSummary) -> bool:
    """Whether the column looks like the amount lent."""
    named = column.named("amount amnt amt principal exposure balance loan")
    return named and not column.named("income pay payment bill annuity") and column.low >= 0 and column.varied


def _is_borrower(column: ColumnSummary) -> bool:
    """Whether the column looks like the borrower's id."""
    repeated_id = column.words == ["id"] and not column.unique
    named = column.named(_BORROWER_WORDS) and (column.named(_ID_WORDS) or len(column.words) == 1)
    return (repeated_id or named) and column.varied
