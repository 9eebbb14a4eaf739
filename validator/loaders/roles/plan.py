"""Which columns the spec names, and for what. A new role is added here, and read in `columns.py`."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from validator.column_names import column_key
from validator.errors import Problems
from validator.loaders.cells.reader import TypingHints
from validator.loaders.table import TableRequest
from validator.models import Feature, Predictor
from validator.settings import Section
from validator.spec import DeclaredBins, Label, Spec
from validator.spec.economics import PRICE_KEYS, Grid

Use = Literal["label", "number", "score", "date", "feature", "setting", "remark"]
"""What the spec names a column for. A label is read as written; a remark changes nothing in how it is read."""

ROLE_USES = ("label", "number", "score", "date")
"""The uses that keep a column out of the default features."""
_DATA_USES: dict[Use, list[str]] = {
    "label": ["target", "id", "borrower", "sample", "arm", "segments", "ignore"],
    "number": ["period", "weight", "amount", "term_months", "duration"],
    "date": ["date", "information_dates"],
    "feature": ["features"],
    "setting": ["special_values", "categorical"],
    "remark": ["known_at_decision"],
}
"""The keys of `[data]` that name columns, by what those columns are used for."""
_OUTPUT_USES: dict[Use, list[str]] = {
    "score": ["pd", "score"],
    "label": ["grade", "grade_before_override", "previous_grade"],
}
"""The keys of `[models.NAME]` that name columns of a model's output, by what those columns are used for."""


class Mention(NamedTuple):
    """A column that the spec names."""

    key: str
    """The spec's key that names the column, such as `data.target`."""
    column: str
    use: Use
    """What the spec names the column for."""


class StatedPrice(NamedTuple):
    """A number, a column or a grid that some table of economics gives."""

    table: str
    """The table's dotted name, such as `economics.declined`."""
    key: str
    given: float | str | Grid

    @property
    def place(self) -> str:
        return f"{self.table}.{self.key}"


def mentions(spec: Spec) -> Iterator[Mention]:
    """Every column that the spec names, once for each key that names it."""
    yield from _mentions_in(spec.data, "data", _DATA_USES)
    for name, model in spec.models.items():
        place = f"models.{name}"
        yield from _mentions_in(model, place, _OUTPUT_USES)
        for module, sub_score in model.sub_scores.items():
            yield Mention(f"{place}.sub_scores.{module}.score", sub_score.score, "score")
        if rule := spec.rule_of(name):
            yield from _mentions_in(rule, rule_place(spec, name), {"label": ["column"], "setting": ["segment"]})
        key = place if model.is_supplied else f"{place}.factors"
        yield from (Mention(key, column, "feature") for column in model.factors)
        yield from _mentions_in(model, place, {"feature": ["features", "raw_factors"]})
    yield from (Mention(key, column, "feature") for key, column, _ in declared_bins(spec))
    yield from (Mention(price.place, price.given, "number") for price in prices(spec) if isinstance(price.given, str))
    yield from _mentions_in(spec.fairness, "fairness", {"setting": ["attributes"]})


def _mentions_in(section: Section, place: str, keys_by_use: dict[Use, list[str]]) -> Iterator[Mention]:
    """The columns under some keys of one table of the spec. A key holds one name, several, or none."""
    for use, keys in keys_by_use.items():
        for key in keys:
            if named := getattr(section, key):
                columns = [named] if isinstance(named, str) else named
                yield from (Mention(f"{place}.{key}", column, use) for column in columns)


def prices(spec: Spec) -> Iterator[StatedPrice]:
    """Every price, limit and recorded profit that the spec states."""
    tables: dict[str, Section | None] = {"economics": spec.economics}
    tables |= {f"models.{name}.economics": model.economics for name, model in spec.models.items()}
    tables["economics.declined"] = spec.economics.declined if spec.economics else None
    for table, section in tables.items():
        for key in (*PRICE_KEYS, "realised_profit", "term_months"):
            if (given := getattr(section, key, None)) is not None:
                yield StatedPrice(table, key, given)


def rule_place(spec: Spec, model: str) -> str:
    """The dotted name of the table that holds the model's rule."""
    return f"models.{model}.rule" if spec.models[model].rule else "rule"


def declared_bins(spec: Spec) -> Iterator[tuple[str, str, DeclaredBins]]:
    """Each set of bins in the spec, as its key, its column and the bins."""
    yield from (("bins", column, bins) for column, bins in spec.bins.items())
    for name, model in spec.models.items():
        yield from ((f"models.{name}.bins", column, bins) for column, bins in model.bins.items())


def grouped_labels(spec: Spec) -> dict[str, list[Label]]:
    """The labels in declared category groups, by folded column name."""
    labels: dict[str, list[Label]] = {}
    for _, column, bins in declared_bins(spec):
        for group in bins:
            if isinstance(group, list):
                labels.setdefault(column_key(column), []).extend(group)
    return labels


def columns_used(spec: Spec, *uses: str) -> frozenset[str]:
    """The folded names of the columns that the spec names for these uses, or for any if none is given."""
    return _column_keys(mention.column for mention in mentions(spec) if not uses or mention.use in uses)


def typing_of(spec: Spec) -> TypingHints:
    """What the spec says about how to read each column's cells."""
    data = spec.data
    return TypingHints(
        decimal=data.decimal,
        date_format=data.date_format,
        special={column_key(column): values for column, values in data.special_values.items()},
        categorical=_column_keys([*data.categorical, *grouped_labels(spec)]),
        may_be_labels=worded_columns(
            model.fitted for model in spec.models.values() if isinstance(model.fitted, Predictor)
        ),
        in_months=_column_keys(mention.column for mention in mentions(spec) if mention.key.endswith(".term_months")),
        exact=columns_used(spec, "score", "number", "setting")
        | _column_keys(name for _, name, _ in declared_bins(spec)),
    )


def request_of(spec: Spec, problems: Problems) -> TableRequest:
    """What opening the spec's table needs to know."""
    features = [feature for model in spec.models.values() for feature in getattr(model.fitted, "features", ())]
    numeric = [
        *(feature.name for feature in features if feature.kind == "number"),
        *(column for model in spec.models.values() for column in model.raw_factors),
        *(column for _, column, bins in declared_bins(spec) if bins and not isinstance(bins[0], list)),
    ]
    models = spec.models.values()
    ranks = _column_keys(filter(None, [spec.data.period, *(model.score for model in models)]))
    # A grade is known by its label, in the master scale and among the default grades.
    grades = _column_keys(filter(None, (getattr(model, key) for model in models for key in _OUTPUT_USES["label"])))
    return TableRequest(
        settings=spec.data,
        expected=columns_used(spec),
        verbatim=columns_used(spec, "label", "date") | typing_of(spec).categorical | coded_columns(features),
        scores=columns_used(spec, "score"),
        numeric_features=_column_keys(numeric) - columns_used(spec, *ROLE_USES),
        ranks=ranks - grades,
        quantities=columns_used(spec, "number", "score") - ranks - grades,
        grouped_labels=grouped_labels(spec),
        problems=problems,
    )


def coded_columns(features: Iterable[Feature]) -> frozenset[str]:
    """The folded names of the columns in which a model has, or may have, labels such as 007, to be kept as written."""
    return _input_keys([feature.name for feature in features if feature.has_codes or feature.kind == "any"])


def worded_columns(models: Iterable[Predictor]) -> frozenset[str]:
    """The folded names of the columns in which a model knows labels such as "3+", or which it drops unread."""
    return _input_keys(
        [
            feature.name
            for model in models
            for at, feature in enumerate(model.features)
            if feature.has_words or (feature.kind == "any" and at in model.unused_features)
        ]
    )


def _input_keys(names: list[str]) -> frozenset[str]:
    """The folded names that these inputs of a model may have in the table."""
    return _column_keys([*names, *(name.replace("_", " ") for name in names)])  # LightGBM writes a space as _.


def _column_keys(names: Iterable[str]) -> frozenset[str]:
    """These column names in the form that they are matched by."""
    return frozenset(map(column_key, names))
