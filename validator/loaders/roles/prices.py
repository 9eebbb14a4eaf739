"""Reading the columns that price the loans, and refusing prices that cannot be meant."""

from collections.abc import Iterator

import numpy as np

from validator.errors import InputError
from validator.loaders.roles.plan import StatedPrice, prices
from validator.loaders.roles.values import RoleReader
from validator.loaders.table import read_each
from validator.spec import Economics, Spec
from validator.stats.arrays import Flags, Floats

_YEARLY_RATES = ("interest_rate", "funding_rate", "operating_cost")
_IN_MONEY = ("annual_fee", "amount", "max_amount")
_NONE_IF_ZERO = ("interest_rate", "amount", "max_amount", "term_months")
"""The keys whose 0, on a row with no outcome, stands for a gap."""
_LOWEST_FUNDING_RATE = -0.1
_LONGEST_TERM = 1200
_MOST_OVERDRAWN = 3
"""The greatest utilisation, or conversion factor, that is taken for a line over its limit and not for a percentage."""


def read_prices(roles: RoleReader, spec: Spec, outcome: Floats) -> dict[str, Floats]:
    """Each column that the economics name. Raises for every unsound price: a column, a number or a grid."""
    if not (economics := spec.economics):
        return {}
    stated, columns = {price.place: price for price in prices(spec)}, {}

    def read(place: str) -> None:
        if not isinstance(column := stated[place].given, str):
            _check_stated(economics, stated[place])
        elif roles.reader.table.has(column) and stated[place].key == "realised_profit":
            columns[column] = roles.numbers("realised_profit", column, outcome)
        elif roles.reader.table.has(column):
            columns[column] = _read_column(roles, economics, stated[place], outcome)

    read_each(stated, read)
    if complaints := dict.fromkeys(_unearning_complaints(spec, columns, roles.in_use)):
        raise InputError(*complaints)
    return columns


def _read_column(roles: RoleReader, economics: Economics, price: StatedPrice, outcome: Floats) -> Floats:
    """A column of prices, with NaN for each gap. A model's own may have gaps anywhere: it declines some."""
    assert isinstance(price.given, str)
    values, is_unknown = roles.reader.ordinary_numbers(price.given), np.isnan(outcome)
    if price.key in _NONE_IF_ZERO:
        values = np.where(is_unknown & (values == 0), np.nan, values)
    may_be_empty = (is_unknown | (price.table != "economics")) & np.isfinite(values[roles.in_use]).any()
    rows = roles.in_use & ~(may_be_empty & np.isnan(values))
    return roles.require_sound(price.given, values, _faults(economics, price, values), rows)


def _check_stated(economics: Economics, price: StatedPrice) -> None:
    """Raise for a number, or a step of a grid, that this price cannot be."""
    assert not isinstance(price.given, str)
    values = np.array([value for _, value in price.given] if isinstance(price.given, list) else [price.given])
    for rule, is_broken in _faults(economics, price, values).items():
        if is_broken.any():
            sign = "holds" if isinstance(price.given, list) else "="
            raise InputError(f"{price.place} {sign} {values[is_broken][0]:g}, but {rule.replace(price.place, 'it', 1)}")


def _faults(economics: Economics, price: StatedPrice, values: Floats) -> dict[str, Flags]:
    """Each rule for a price in words, with the values that break it."""
    if price.key == "term_months":
        return {f"{price.place} is in months: above 0, and 1,200 at most.": (values <= 0) | (values > _LONGEST_TERM)}
    too_high = f"{price.place} is a fraction: for 24% write 0.24"
    too_high += ", or divide the column by 100 under [data.derived]." if isinstance(price.given, str) else "."
    if price.key in _YEARLY_RATES:
        too_high += " If rates really exceed 100% a year, set economics.high_cost_credit = true."
    is_unbounded = price.key in _IN_MONEY or (price.key in _YEARLY_RATES and economics.high_cost_credit)
    least = _LOWEST_FUNDING_RATE if price.key == "funding_rate" else 0
    return {
        too_high: (values > (_MOST_OVERDRAWN if price.key in ("utilisation", "ccf") else 1)) & (not is_unbounded),
        f"{price.place} cannot be below {least}. Check its sign.": values < least,
    }


def _unearning_complaints(spec: Spec, columns: dict[str, Floats], in_use: Flags) -> Iterator[str]:
    """A complaint if costs use up all the interest on every loan, and there is no fee."""
    for name, model in spec.models.items():
        economics = spec.economics_of(name)
        if not (economics and economics.has_formula and in_use.any()) or economics.upfront_fee or economics.annual_fee:
            continue
        rates = [getattr(economics, key) or 0.0 for key in _YEARLY_RATES]
        if any(isinstance(rate, list) or (isinstance(rate, str) and rate not in columns) for rate in rates):
            continue
        interest, *costs = (columns[rate][in_use] if isinstance(rate, str) else rate for rate in rates)
        if not np.any(interest - costs[0] - costs[1] > 0):
            yield (
                f"[{f'models.{name}.' if model.economics else ''}economics]: no loan earns anything, as funding_rate "
                "and operating_cost use up all of interest_rate. Give each as a yearly fraction of the balance."
            )
