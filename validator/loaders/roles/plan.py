"""Which columns the spec names, and for what. A new role is added here, and read in `role_columns.py`."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from validator.errors import Problems
from validator.loaders.cells.reader import TypingHints
from validator.loaders.table import TableRequest, column_key
from validator.spec import DeclaredBins, Label, Spec

RATE_KEYS = ("interest_rate", "funding_rate", "operating_cost")


class Mention(NamedTuple):
    """A column that the spec names."""

    key: str
    column: str
    use: Literal["label", "number", "score", "date", "feature", "setting"]
    """The first four are roles, which keep a column out of the default features. A label is read as written."""


def mentions(spec: Spec) -> list[Mention]:
    protected = (Mention("fairness.attributes", column, "setting") for column in spec.fairness.attributes)
    return [*_of_data(spec), *_of_models(spec), *_of_economics(spec), *protected]


def _of_data(spec: Spec) -> Iterator[Mention]:
    data = spec.data
    for key in ("target", "id", "borrower", "sample"):
        if column := getattr(data, key):
            yield Mention(f"data.{key}", column, "label")
    for key in ("period", "weight", "amount", "term_months", "duration"):
        if column := getattr(data, key):
            yield Mention(f"data.{key}", column, "number")
    if data.date:
        yield Mention("data.date", data.date, "date")
    yield from (Mention("data.information_dates", column, "date") for column in data.information_dates)
    yield from (Mention("data.segments", column, "label") for column in data.segments)
    yield from (Mention("data.features", column, "feature") for column in data.features or ())
    yield from (Mention("data.ignore", column, "label") for column in data.ignore)
    yield from (Mention("data.special_values", column, "setting") for column in data.special_values)
    yield from (Mention("data.categorical", column, "setting") for column in data.categorical)


def _of_models(spec: Spec) -> Iterator[Mention]:
    for name, model in spec.models.items():
        for key, column in (("pd", model.pd), ("score", model.score)):
            if column:
                yield Mention(f"models.{name}.{key}", column, "score")
        for key in ("grade", "grade_before_override", "previous_grade"):
            if column := getattr(model, key):
                yield Mention(f"models.{name}.{key}", column, "label")
        for module, sub_score in model.sub_scores.items():
            yield Mention(f"models.{name}.sub_scores.{module}.score", sub_score.score, "score")
        if column := decision_column(spec, name):
            yield Mention(f"models.{name}.rule.column" if model.rule else "rule.column", column, "label")
        key = f"models.{name}" if model.is_supplied else f"models.{name}.factors"
        yield from (Mention(key, column, "feature") for column in model.factors)
        yield from (Mention(f"models.{name}.features", column, "feature") for column in model.features)
        yield from (Mention(f"models.{name}.raw_factors", column, "feature") for column in model.raw_factors)
    yield from (Mention(key, column, "feature") for key, column, _ in declared_bins(spec))


def _of_economics(spec: Spec) -> Iterator[Mention]:
    for key in (*RATE_KEYS, "lgd", "realised_profit"):
        if isinstance(column := getattr(spec.economics, key, None), str):
            yield Mention(f"economics.{key}", column, "number")


def decision_column(spec: Spec, model: str) -> str | None:
    rule = spec.rule_of(model)
    return rule.column if rule and rule.kind == "column" else None


def declared_bins(spec: Spec) -> Iterator[tuple[str, str, DeclaredBins]]:
    """The spec key, the column and its bins."""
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
    return _folded(mention.column for mention in mentions(spec) if not uses or mention.use in uses)


def typing_of(spec: Spec) -> TypingHints:
    data = spec.data
    return TypingHints(
        decimal=data.decimal,
        date_format=data.date_format,
        special={column_key(column): values for column, values in data.special_values.items()},
        categorical=_folded([*data.categorical, *grouped_labels(spec)]),
        in_months=_folded([data.term_months] if data.term_months else []),
        exact=columns_used(spec, "score", "number", "setting") | _folded(one for _, one, _ in declared_bins(spec)),
    )


def request_of(spec: Spec, problems: Problems) -> TableRequest:
    return TableRequest(
        settings=spec.data,
        expected=columns_used(spec),
        verbatim=columns_used(spec, "label", "date") | typing_of(spec).categorical,
        scores=columns_used(spec, "score"),
        problems=problems,
    )


def _folded(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(column_key, names))
