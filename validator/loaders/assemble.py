"""From a spec to its portfolio, in canonical order, once nothing is wrong."""

from functools import partial
from itertools import chain, pairwise

import numpy as np

from validator.column_names import column_key
from validator.errors import InputError, Problems
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.derived import with_derived
from validator.loaders.limits import check_limit
from validator.loaders.literals import withheld_literals
from validator.loaders.order import canonical_order, dense_codes
from validator.loaders.roles import plan
from validator.loaders.roles.calendar import Frequency, calendar_of_days, first_immature_period
from validator.loaders.roles.columns import RoleColumns
from validator.loaders.roles.features import FeatureColumns, choose_features
from validator.loaders.roles.outcome import misfitting_keys
from validator.loaders.roles.panel import as_panel
from validator.loaders.roles.sizes import with_sizes_filled
from validator.loaders.roles.supplied import bind_models, input_mentions
from validator.loaders.sources import open_table
from validator.people import FEWEST_PEOPLE, People
from validator.portfolio import Calendar, ImmatureCohorts, OutcomeKind, Portfolio, Score
from validator.spec import SAMPLE_ORDER, Spec
from validator.stats.arrays import Floats, Ints
from validator.stats.recalibration import pd_from_score

_LONGER_PERIODS: dict[Frequency, Frequency] = {"month": "quarter", "quarter": "year"}
_MOST_IN_SMALL_PERIODS = 0.5
"""The share of a sample's loans that may lie in periods of too few people, before longer periods are taken."""


def load_portfolio(
    spec: Spec,
    data: object | None,
    problems: Problems,
    jobs: int | None = None,
    outcome: OutcomeKind = "default",
    fewest_people: int = FEWEST_PEOPLE,
) -> Portfolio:
    """The spec's loans, from its files or from `data`. Raises with every problem found, those given included.

    `fewest_people` must stand behind any figure. A lower number than the built-in one shows no more labels.
    """
    problems.add(*misfitting_keys(spec.data, outcome))
    with problems.gathering():
        check_limit("models", len(spec.models), "[models]", "Validate them in several runs.")
        check_limit("segment columns", len(spec.data.segments), "data.segments", "Keep the ones that matter.")
        table = open_table(plan.request_of(spec, problems), data)
        derived = with_derived(ColumnReader(table, plan.typing_of(spec)), spec.data.derived, problems)
        reader = derived.reader
        named = [(column, key) for key, column, _ in plan.mentions(spec) if column_key(column) not in derived.failed]
        with problems.gathering():
            reader.table.require(named)
        loans = RoleColumns(spec, reader, problems, bind_models(spec, reader, problems), jobs, outcome)
        target_sources = derived.sources.get(column_key(spec.data.target), set())
        inputs, for_labels = input_mentions(loans.supplied), max(fewest_people, FEWEST_PEOPLE)
        features = choose_features(spec, reader, target_sources, problems, inputs, for_labels)
        loans.read(features, derived.failed, fewest_people)
    problems.raise_if_any()
    return _assemble(loans, features)


def _assemble(loans: RoleColumns, features: FeatureColumns) -> Portfolio:
    """The portfolio of columns that have been read without a problem, put in canonical order."""
    table = loans.reader.table
    order = canonical_order(np.flatnonzero(loans.in_use), chain(loans.sort_keys(), features.sort_keys()))
    among_used = (np.cumsum(loans.in_use) - 1)[order]
    numbers = {role: values[order] for role, values in loans.numbers.items()}
    ids = {role: dense_codes(ranks[order]) for role, ranks in loans.ids.items()}
    samples = _sample_slices(loans.sample[order])
    calendar = loans.calendar and loans.calendar.take(among_used)
    people = loans.people.take(order)
    if calendar and not (loans.spec.stability.frequency or loans.spec.stability.period_weights):
        calendar = _in_periods_of_enough_people(calendar, people, samples)
    immature = None
    if calendar and (first := first_immature_period(loans.spec.data, calendar)) is not None:
        immature = ImmatureCohorts(first, numbers["outcome"])
        numbers["outcome"] = np.where(calendar.codes < first, numbers["outcome"], np.nan)
    models = [name for name in loans.spec.model_names if loans.spec.models[name].has_output]
    portfolio = Portfolio(
        source=table.name,
        samples=samples,
        table_row=order,
        outcome=numbers["outcome"],
        outcome_kind=loans.outcome_kind if loans.spec.data.target else None,
        duration=numbers.get("duration"),
        scores={name: _model_score(loans, name, order, numbers, samples) for name in models},
        weight=numbers.get("weight"),
        loan_id=ids.get("id"),
        borrower=ids.get("borrower"),
        people=people,
        calendar=calendar,
        amount=numbers.get("amount"),
        term_months=numbers.get("term_months"),
        price_columns={name: values[order] for name, values in loans.prices.items()},
        strategies={name: strategy.take(order) for name, strategy in loans.strategies.items()},
        arm=None if loans.arm is None else loans.arm[order],
        segments={name: segment.take(among_used) for name, segment in loans.segments.items()},
        features=tuple(features.names),
        personal_features=tuple(features.personal),
        read_feature=partial(features.read, order),
        read_labels=partial(features.labels, order),
        read_numbers=partial(features.numbers, order),
        exclusions=loans.exclusions,
        rules={name: holds[order] for name, holds in loans.rules.items()},
        information_lags={name: days[order] - numbers["date"] for name, days in loans.information_days.items()},
        immature=immature,
        supplied={name: model.take(order) for name, model in loans.supplied.items()},
        notes=(*table.notes, *loans.notes, *features.notes, *features.notes_on_people()),
        withheld_sql=withheld_literals(loans.spec, features),
    )
    return as_panel(with_sizes_filled(portfolio, loans.spec), loans.spec.data)


def _in_periods_of_enough_people(calendar: Calendar, people: People, samples: dict[str, slice]) -> Calendar:
    """The calendar, in longer periods if its own would leave many loans with too few people of their sample."""
    for unit, longer in _LONGER_PERIODS.items():
        if calendar.unit != unit:
            continue
        parts = [(rows, calendar.codes[rows]) for rows in samples.values() if not people.are_few(rows)]
        shares = [people.are_few_in(part, len(calendar.labels))[part[1]].mean() for part in parts]
        if max(shares, default=0) > _MOST_IN_SMALL_PERIODS:
            calendar = calendar_of_days(calendar.moment, longer, quarterly=False)
    return calendar


def _sample_slices(sample: Ints) -> dict[str, slice]:
    """The rows of each sample that has any, given the sorted codes into `SAMPLE_ORDER`."""
    edges = np.searchsorted(sample, np.arange(len(SAMPLE_ORDER) + 1)).tolist()
    spans = zip(SAMPLE_ORDER, pairwise(edges), strict=True)
    return {name: slice(start, end) for name, (start, end) in spans if start < end}


def _model_score(
    loans: RoleColumns, name: str, order: Ints, numbers: dict[str, Floats], samples: dict[str, slice]
) -> Score:
    """A model's risk and PD in canonical order. A central tendency turns a score into a PD."""
    model = loans.spec.models[name]
    risk = loans.risk(name)[order]
    if (pd := loans.pd(name)) is not None:
        return Score(risk, pd[order] if model.has_score else risk)
    if model.central_tendency is None:
        return Score(risk, None)
    reference, fit_rows = next(iter(samples.items()))
    outcome = numbers["outcome"]
    if loans.outcome_kind == "amount" or not np.isin([0, 1], outcome[fit_rows]).all():
        raise InputError(
            f"models.{name}.central_tendency needs both good and bad loans in the sample '{reference}' "
            "to turn the score into a PD. Remove the key, or give the model a pd column."
        )
    weight = numbers.get("weight", np.ones(len(risk)))
    return Score(risk, pd_from_score(risk, outcome, weight, fit_rows, model.central_tendency))
