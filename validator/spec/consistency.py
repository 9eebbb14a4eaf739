"""Keys that are each well formed but do not fit together."""

from collections.abc import Iterator
from datetime import date

from validator.spec.data import Data
from validator.spec.model import Model, Rule
from validator.spec.schema import Economics, Spec

_RULE_KEYS = {"approval_rate": ["rate"], "cutoff": ["pd", "score"], "expected_profit": [], "column": ["column"]}
"""For each kind of rule, the keys of which it takes exactly one."""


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
    if spec.economics:
        yield from _economics_faults(spec, spec.economics)
    for name, model in spec.models.items():
        yield from _model_faults(name, model)
        if model.migration_lag and not ((spec.data.borrower or spec.data.id) and (spec.data.date or spec.data.period)):
            yield f"models.{name}.migration_lag needs data.borrower, and data.date or data.period, to pair rows by."
        if spec.data.target in (model.pd, model.score):
            yield f"models.{name} uses the target '{spec.data.target}' as its score. Name the model's own column."
        if rule := spec.rule_of(name):
            yield from _rule_faults(spec, name, rule)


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
    if (data.horizon is None) != (data.observed_until is None):
        yield "data.horizon and data.observed_until go together: give both, or neither."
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


def _economics_faults(spec: Spec, economics: Economics) -> Iterator[str]:
    """A complaint if `[economics]` lacks something that it needs to price a loan."""
    if economics.realised_profit and economics.interest_rate is None and economics.lgd is None:
        return
    needed = {
        "economics.interest_rate": economics.interest_rate,
        "economics.lgd": economics.lgd,
        "data.amount": spec.data.amount,
        "data.term_months": spec.data.term_months,
    }
    if absent := [key for key, value in needed.items() if value is None]:
        yield f"[economics] cannot price a loan without {' and '.join(absent)}."


def _rule_faults(spec: Spec, name: str, rule: Rule) -> Iterator[str]:
    """Complaints about a decision rule whose keys do not suit its kind, or its model."""
    model = spec.models[name]
    place = f"models.{name}.rule" if model.rule else "rule"
    allowed = _RULE_KEYS[rule.kind]
    given = list(rule.model_dump(exclude={"kind"}, exclude_none=True))
    if len(given) != min(1, len(allowed)) or not set(given) <= set(allowed):
        wanted = "the key " + " or ".join(f"'{key}'" for key in allowed) if allowed else "no other key"
        yield f'[{place}] of kind "{rule.kind}" takes {wanted}, but has {" and ".join(given) or "none"}.'
    if rule.decides_on_pd and model.has_score and not model.has_pd:
        yield (
            f"[{place}] decides on PD, but models.{name} has only a score. "
            f"Add models.{name}.central_tendency, or give it its own [models.{name}.rule]."
        )
    if rule.score is not None and not model.has_score:
        yield f"[{place}] cuts off at a score, but models.{name} has none. Give it its own [models.{name}.rule]."
    if rule.kind == "expected_profit" and not (spec.economics and spec.economics.has_formula):
        yield f'[{place}] of kind "expected_profit" needs [economics] with interest_rate and lgd.'
