"""Keys that are each well formed but do not fit together."""

from collections.abc import Iterator
from datetime import date

from validator.spec.data import Data
from validator.spec.model import Model
from validator.spec.money_faults import money_faults
from validator.spec.schema import Spec


def inconsistencies(spec: Spec) -> Iterator[str]:
    """A complaint for each thing that the spec lacks, and for each set of keys that do not fit together."""
    yield from _missing_target_or_model(spec)
    yield from _date_faults(spec.data)
    roles = [model.role for model in spec.models.values()]
    if roles.count("champion") > 1 or set(roles) == {"challenger"}:
        yield 'exactly one model can have role = "champion".'
    if spec.split.shares and abs(sum(spec.split.shares.values()) - 1) > 0.011:
        yield "split.shares should add up to 1; an out-of-time sample takes no share."
    if [*spec.stability.weights.values()] == [0, 0, 0]:
        yield "stability.weights cannot all be 0."
    for name, model in spec.models.items():
        yield from _model_faults(name, model)
        if model.migration_lag and not ((spec.data.borrower or spec.data.id) and (spec.data.date or spec.data.period)):
            yield f"models.{name}.migration_lag needs data.borrower, and data.date or data.period, to pair rows by."
        if spec.data.target in (model.pd, model.score):
            yield f"models.{name} uses the target '{spec.data.target}' as its score. Name the model's own column."
    yield from money_faults(spec)


def _missing_target_or_model(spec: Spec) -> Iterator[str]:
    """Complaints about a spec with no target or no model: a validation needs both, a portfolio neither."""
    if not spec.data.target:
        yield "the key 'data.target' is required."
    if not spec.models:
        yield "the key 'models' is required, with at least one table such as [models.NAME]."


def _date_faults(data: Data) -> Iterator[str]:
    """Complaints about the keys for dates, periods and the outcome's horizon."""
    if data.date and data.period:
        yield "give data.date or data.period, not both."
    if data.information_dates and not data.date:
        yield "data.information_dates are compared with data.date, which is not given."
    if data.horizon in (365, 366, 730) and not data.period:
        yield f"data.horizon = {data.horizon} looks like days. Give it in months: {round(data.horizon / 30.4)}."
    if data.horizon is None and data.observed_until is not None:
        yield "data.observed_until needs data.horizon, the months within which a default counts."
    elif isinstance(data.observed_until, int) and not data.period:
        yield "data.observed_until is a number, which needs data.period. With data.date, write it like 2025-12-31."
    elif isinstance(data.observed_until, date) and not data.date:
        yield "data.observed_until is a date, which needs data.date."


def _model_faults(name: str, model: Model) -> Iterator[str]:
    """Complaints about a model's keys for its PD, its score and their direction."""
    if not model.has_output:
        yield f'models.{name} needs pd = "COLUMN" (probabilities) or score = "COLUMN" (points).'
    if model.score and not model.higher_is:
        yield f'models.{name} has a score with no direction. Add higher_is = "safer" or higher_is = "riskier".'
    if not model.has_score and model.higher_is == "safer":
        yield f'models.{name}: a higher PD is always riskier. For a column where higher is safer, use score = "COLUMN".'
    if model.master_scale and not model.grade and not model.has_pd:
        yield f"models.{name}.master_scale maps PDs to grades, but the model has no PD. Give it one."
    if model.pd and model.central_tendency:
        yield f"models.{name}.central_tendency turns a score into a PD, but this model has a PD. Remove one of them."
