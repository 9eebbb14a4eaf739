"""The spec's `[economics]` table, and each model's own. `docs/money.md` describes each key."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from validator.settings import Section
from validator.spec.values import AnyCase, Fraction, NumberOrColumn, check_not_quoted, should_be

Grid = list[tuple[float, float]]
"""Steps on a model's PD, safest first: each step's highest PD, and its value. The last value holds beyond."""


def _check_grid(given: float | str | Grid) -> float | str | Grid:
    """Refuse a grid whose PDs are no fractions, or do not rise."""
    if not isinstance(given, list):
        return check_not_quoted(given)
    pds = [pd for pd, _ in given]
    if not pds or any(low >= high for low, high in pairwise([0, *pds])) or pds[-1] > 1:
        raise ValueError(
            "each step of a grid is [highest PD, value], and the PDs should rise from above 0 to 1 at most"
        )
    return given


def _as_pairs(curve: Any) -> Any:
    """A table like {12 = 0.4} as a list of pairs."""
    return list(curve.items()) if isinstance(curve, Mapping) else curve


def _check_curve(curve: list[tuple[int, float]]) -> list[tuple[int, float]]:
    """The curve in the order of its months. Refuse one that falls, or that never rises."""
    curve = sorted(curve)
    for (month, defaulted), (next_month, next_defaulted) in pairwise(curve):
        if month == next_month:
            raise ValueError(f"month {month} should stand in it once")
        if next_defaulted < defaulted:
            raise ValueError(
                f"it falls from month {month} to month {next_month}. Give the defaults so far, not those of each month"
            )
    if len(curve) < 2 or not curve[-1][1]:
        raise ValueError("it needs at least two months, and some defaults")
    return curve


Price = Annotated[
    float | str | Grid,
    should_be("a number, a column's name, or a grid on PD like [[0.02, 0.09], [0.05, 0.14], [1, 0.24]]"),
    AfterValidator(_check_grid),
]
"""One number for all loans, a column with one for each, or a grid on the model's PD."""
DefaultCurve = Annotated[
    list[tuple[Annotated[PositiveInt, Field(le=1200)], NonNegativeFloat]],
    BeforeValidator(_as_pairs),
    should_be("months on book with the defaults so far, like { 12 = 0.4, 24 = 0.75, 48 = 1 }"),
    AfterValidator(_check_curve),
]
"""Months on book, each with the cumulative defaults by then, on any scale."""


class LoanPrices(Section):
    """The keys that price a loan."""

    interest_rate: Price | None = None
    """The yearly interest charged, as a fraction of the balance."""
    funding_rate: Price | None = None
    """The yearly cost of funds, as a fraction of the balance."""
    operating_cost: Price | None = None
    """The yearly cost of running a loan, as a fraction of the balance."""
    lgd: Price | None = None
    upfront_fee: Price | None = None
    """What is charged once, as a fraction of the amount."""
    annual_fee: Price | None = None
    """What an open account brings in a year beside interest, in money."""
    utilisation: Price | None = None
    """The share of a revolving limit that is drawn on average."""
    ccf: Price | None = None
    """The share of the undrawn limit that is drawn by the time of a default."""
    amount: Price | None = None
    """The amount or limit that is granted, in place of `data.amount`."""
    max_amount: Price | None = None
    """The most that is granted, where the applicant asks for more."""


class Terms(LoanPrices):
    """`[models.NAME.economics]`: the terms on which one model lends, each in place of that in `[economics]`."""

    realised_profit: str | None = None
    """The column of what each loan earned, which replaces the formula where the outcome is known."""


PRICE_KEYS = tuple(LoanPrices.model_fields)
"""The keys that price a loan, each a number, a column or a grid."""


class Declined(LoanPrices):
    """`[economics.declined]`: what stands in where a row with no outcome has no amount, term or price."""

    amount: NumberOrColumn | None = None
    term_months: NumberOrColumn | None = None


class Economics(Terms):
    """`[economics]`: the rates that price a loan, or the column of what each loan earned."""

    product: Annotated[Literal["instalment", "revolving"], AnyCase] = "instalment"
    life_months: Annotated[float, Field(gt=0, le=1200)] | None = None
    """How long every loan or line is counted for, where the data has no terms."""
    default_curve: DefaultCurve | None = None
    """How defaults build up with the months on book. Without it, each loan's monthly risk stays as it is."""
    prepayment_rate: Annotated[Fraction, Field(lt=1)] = 0.0
    """The share of the running loans that are repaid early, or of the lines that are closed, in a year."""
    discount_rate: Fraction = 0.0
    """The yearly rate at which later profits and losses are discounted."""
    declined: Declined = Declined()
    applicants_per_year: PositiveFloat | None = None
    """How many rows like these a year of lending brings. By default the dates tell."""
    high_cost_credit: bool = False
    """Whether rates above 100% a year are allowed, and not taken for a mistake."""
    currency: str | None = None
    illustrative: bool = False
    """Whether the rates are only an example, and not a lender's own. The dossier then says so."""

    @property
    def has_formula(self) -> bool:
        """Whether there is enough to work out each loan's expected profit."""
        return self.interest_rate is not None and self.lgd is not None

    @property
    def needs_cash_flows(self) -> bool:
        """Whether any key asks for a loan's life to be followed month by month."""
        return self.product == "revolving" or bool(self.default_curve or self.prepayment_rate or self.discount_rate)
