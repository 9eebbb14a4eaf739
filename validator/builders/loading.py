"""From a recipe's data to loans that are prepared, typed and divided, in an order that no outcome affects."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from validator.builders import split, statements
from validator.builders.recipe import Recipe
from validator.builders.recipe.common import FromFeatures
from validator.builders.recipe.others import ModularRecipe
from validator.builders.tables import free_name, in_double_precision, with_columns
from validator.column_names import column_key
from validator.development import StatementPreparation
from validator.errors import InputError, Problems
from validator.loaders import ColumnReader, load_portfolio, open_table
from validator.loaders.order import canonical_order, feature_keys
from validator.loaders.roles import plan
from validator.portfolio import Portfolio
from validator.spec import SAMPLE_ORDER, SampleName, Spec
from validator.spec.schema import Explain
from validator.stats.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class PreparedLoans:
    """A recipe's loans, ready to build on: the table, its portfolio, and the split into samples or folds."""

    reader: ColumnReader
    """Reads the prepared table, derived columns and ratios included."""
    spec: Spec
    """The spec by which the prepared table was loaded."""
    portfolio: Portfolio
    table_row: Ints
    """The table's row for each row of the portfolio. `unit`, `sample` and `fold` are in the same order."""
    unit: Ints
    """A code shared by the rows that a split must keep together, such as one borrower's."""
    sample: Ints
    """Each loan's sample, as a code into `SAMPLE_ORDER`."""
    fold: Ints | None
    """Each loan's fold, where the split is into folds."""
    order: Ints
    """The portfolio's rows in the order that models are fitted in."""
    candidates: dict[str, list[str]]
    """The features that each model may choose from."""
    preparation: StatementPreparation | None
    """A record of how financial statements were selected, if the recipe has any."""

    def rows(self, chosen: Flags) -> Ints:
        """The chosen rows of the portfolio, in the order that models are fitted in."""
        return self.order[chosen[self.order]]

    def in_sample(self, name: SampleName) -> Flags:
        """Which rows belong to this sample."""
        return np.asarray(self.sample == SAMPLE_ORDER.index(name))

    @property
    def samples(self) -> list[SampleName]:
        """The names of the samples that hold rows."""
        return [SAMPLE_ORDER[code] for code in np.unique(self.sample)]

    def marked_by(self, column: str | None) -> Flags:
        """Which rows have a 1 in this column; all of them if no column is named."""
        if column is None:
            return np.ones(len(self.order), bool)
        values = self.reader.numbers(column).values
        fix = "should be 1 where the model applies, and else 0. Derive such a column under [data.derived]."
        self.reader.refuse(column, ~np.isin(np.nan_to_num(values), (0, 1)), fix)
        return np.asarray(values[self.table_row] == 1)


def load(recipe: Recipe, data: object | None) -> PreparedLoans:
    """Read, prepare and split the recipe's loans, from its files or from `data`."""
    problems, spec = Problems(), _reading_spec(recipe)
    table = open_table(plan.request_of(spec, problems), data)
    reader, settings = in_double_precision(ColumnReader(table, plan.typing_of(recipe.spec))), spec.data
    if table.sample_rows:
        labels, name = np.repeat(list(table.sample_rows), list(table.sample_rows.values())), free_name(reader, "sample")
        reader = with_columns(replace(reader, table=replace(reader.table, sample_rows={})), {name: pa.array(labels)})
        settings = settings.model_copy(update={"sample": name})
    reader, sources, filled = statements.add_derived_columns(reader, settings.derived, recipe.statements, problems)
    problems.raise_if_any()
    for key, column in _named_columns(recipe):
        with problems.gathering():
            reader.table.column(column, key)
    problems.raise_if_any()
    # Only now, so that a model's wish for categories does not change what an expression means.
    reader, preparation = replace(reader, hints=plan.typing_of(spec)), None
    if recipe.statements:
        reader, preparation = statements.select_rows(reader, recipe.statements, spec, filled)

    spec = spec.model_copy(update={"data": settings.model_copy(update={"derived": {}})})
    barred = _barred_columns(recipe, spec, sources)
    portfolio = load_portfolio(spec, reader.table, problems)
    barred |= set(map(column_key, portfolio.personal_features))  # A model would hold their labels, and show them.
    pool = spec.data.features or [name for name in portfolio.features if column_key(name) not in barred]
    candidates = {
        name: _candidate_features(recipe, model, pool)
        for name, model in recipe.models.items()
        if isinstance(model, FromFeatures)
    }
    order, unit, sample, folds = _split_loans(recipe, spec, reader, portfolio)
    return PreparedLoans(
        reader, spec, portfolio, portfolio.table_row, unit, sample, folds, order, candidates, preparation
    )


def _reading_spec(recipe: Recipe) -> Spec:
    """The spec to load the data by. A model to be built names its inputs in it, and has no output yet."""
    spec, models = recipe.spec, dict(recipe.spec.models)
    for name, model in recipe.models.items():
        inputs = {"factors": [column for _, column in model.columns()], "bins": model.spelled_out()}
        models[name] = models[name].model_copy(update={"pd": None, "score": None, **inputs})
    categorical = [column for model in recipe.models.values() for column in model.category_columns()]
    changes = {"categorical": list(dict.fromkeys([*spec.data.categorical, *categorical]))}
    fitted = [model for model in recipe.models.values() if isinstance(model, FromFeatures)]
    if spec.data.features is None and all(model.features for model in fitted):
        changes["features"] = []
    data = spec.data.model_copy(update=changes)
    return spec.model_copy(update={"models": models, "explain": Explain(), "data": data})


def _named_columns(recipe: Recipe) -> Iterator[tuple[str, str]]:
    """Each key of the recipe that names a column, with that column."""
    yield "data.target", recipe.spec.data.target
    if recipe.spec.data.borrower:
        yield "data.borrower", recipe.spec.data.borrower
    yield from (("split.by", column) for column in (recipe.split.by if recipe.split else ()))
    for name, model in recipe.models.items():
        yield from ((f"models.{name}.{key}", column) for key, column in model.columns())
        if isinstance(model, FromFeatures):
            yield from ((f"models.{name}.exclude", column) for column in model.exclude)
        if column := recipe.applies_to(name):
            yield f"models.{name}.applies_to", column


def _split_groups(recipe: Recipe) -> list[str]:
    """The columns whose values a split by group keeps together."""
    return recipe.split.by if recipe.split and recipe.split.kind == "group" else []


def _barred_columns(recipe: Recipe, spec: Spec, sources: dict[str, set[str]]) -> set[str]:
    """The columns that are not candidate features by default: outcomes, protected attributes and other roles."""
    year, default_date = (recipe.statements.year, recipe.statements.default_date) if recipe.statements else (None, None)
    profits = [str(price.given) for price in plan.prices(spec) if price.key == "realised_profit"]
    outcomes = [spec.data.target, default_date, *profits]
    revealing = {column_key(name) for name in outcomes if name} | sources.get(column_key(spec.data.target), set())
    protected = set(map(column_key, spec.fairness.attributes))
    made_from = {name for name, inputs in sources.items() if inputs & (revealing | protected)}
    structural = [year, *_split_groups(recipe), *map(recipe.applies_to, recipe.models)]
    others = {column_key(name) for name in structural if name}
    return revealing | protected | made_from | others | plan.columns_used(spec, *plan.ROLE_USES)


def _candidate_features(recipe: Recipe, model: FromFeatures, pool: list[str]) -> list[str]:
    """The features that a model may choose from: its own list or else the pool, and those it insists on."""
    if isinstance(model, ModularRecipe) and recipe.statements and recipe.statements.ratios:
        pool = list(recipe.statements.ratios)
    asked = [column for key, column in model.columns() if key in ("include", "qualitative", "signals")]
    return list(dict.fromkeys([*(model.features or pool), *asked]))


def _split_loans(
    recipe: Recipe, spec: Spec, reader: ColumnReader, portfolio: Portfolio
) -> tuple[Ints, Ints, Ints, Ints | None]:
    """Divide the loans. Returns the order to fit the rows in, and each row's unit, sample and fold."""
    division, rows = recipe.split, portfolio.rows
    sample = np.empty(rows, np.intp)
    for name, span in portfolio.samples.items():
        sample[span] = SAMPLE_ORDER.index(name)
    if not division and "train" not in portfolio.samples:
        raise InputError("No loan is in the sample 'train', so there is nothing to build on. See data.sample_labels.")

    def ids(name: str) -> Ints:
        return reader.ids(name)[portfolio.table_row]

    def keys() -> Iterator[Ints | Floats]:
        yield sample
        yield from (ids(name) for name in (spec.data.id, spec.data.borrower) if name)
        if portfolio.calendar:
            yield portfolio.calendar.moment
        yield from feature_keys(portfolio.features, portfolio.read_feature)
        if not division:  # The samples are settled, so outcomes cannot move a loan from one to another.
            yield portfolio.outcome

    order = canonical_order(np.argsort(portfolio.table_row), keys())
    borrower = spec.data.borrower or (None if portfolio.borrower is None else spec.data.id)
    linked = [*filter(None, [borrower]), *_split_groups(recipe)]
    unit, place = split.linked_units(rows, [ids(name)[order] for name in linked]), np.argsort(order)
    if not division:
        return order, unit[place], sample, None
    strata = [] if division.kind == "group" else [ids(name)[order] for name in division.by]
    if division.kind == "stratified" and not division.by:
        strata = [np.nan_to_num(portfolio.outcome[order], nan=2).astype(np.intp)]
    if division.kind == "folds":
        return order, unit[place], sample, split.assign_parts(unit, [1] * division.folds, [spec.seed], strata)[place]
    moment = portfolio.calendar.moment[order] if portfolio.calendar else None
    return order, unit[place], split.samples(division, unit, strata, moment, spec.seed)[place], None
