"""The check for columns that look like a protected attribute, and that the spec does not declare as one."""

from collections.abc import Iterator
from typing import NamedTuple

from validator.checks.leaks import inputs_in_use
from validator.checks.lookalikes import AGE, AttributeKind, kind_by_labels, kind_by_name
from validator.checks.presenting import sentences
from validator.checks.protected import declared_sources, sources_of
from validator.declaration import ANY_OUTCOME, MODELS, Need, check
from validator.portfolio import CategoricalColumn
from validator.profiling.quality import feature_quality
from validator.results import Block, Message, Table, Text, Unit, Value, conclusion, first_few, lead, say, say_count
from validator.study import Concern, Study, Trial

_UNDECLARED = Concern(
    limit="undeclared_protected",
    title=say("The model reads what looks like a protected attribute"),
    observation=say("{model} reads {names}, which the spec neither declares as protected nor permits."),
    action=say(
        "Refit without it, or declare it in fairness.attributes. If it was reviewed and may be used, list it in "
        "fairness.permitted."
    ),
    cause="protected",
)
"""The concern that a model reads a column that looks like a protected attribute, and is not declared as one."""
_MOST_LABELS = 12
"""The most labels that a column may have, to be recognised by them."""


class _Lookalike(NamedTuple):
    """A column that looks like a protected attribute, with the models that read it or may."""

    column: str
    kind: AttributeKind
    readers: list[str]
    """The models that are known to read it."""
    possible_readers: list[str]
    """The models that do not say what they read."""

    @property
    def label(self) -> Value:
        """The column, with the attribute that it looks like unless that is its very name."""
        if self.column.casefold() == self.kind.title.text:
            return self.column
        return say("{column} ({attribute})", column=self.column, attribute=self.kind.title)


def _possible_inputs(study: Study) -> list[str]:
    """The columns that a model may read: the features, and the segments unless the spec lists the features."""
    segments = study.portfolio.segments if study.spec.data.features is None else ()
    return list(dict.fromkeys([*study.portfolio.features, *segments]))


@check(
    "fairness.undeclared",
    say("Columns that look like a protected attribute"),
    needs=[MODELS, Need(_possible_inputs, say("The data holds no features."), "data.features")],
    limits=["undeclared_protected"],
    outcomes=ANY_OUTCOME,
)
def undeclared(study: Study) -> Iterator[Block]:
    """Test whether a model reads a column that looks like a protected attribute, and is not declared as one."""
    lookalikes = list(_lookalikes(study))
    for model in study.models:
        read = [found.label for found in lookalikes if model in found.readers and found.kind is not AGE]
        doubt = say("A column that looks like a protected attribute is neither declared nor permitted.")
        trial = Trial(_UNDECLARED, doubt=doubt, details={"names": first_few(read)})
        # Names cannot show that a model is fair, so no green is given.
        is_open = any(model in (*found.readers, *found.possible_readers) for found in lookalikes)
        yield study.measure(
            "undeclared_protected", len(read), Unit.COUNT, model=model, trial=trial if is_open else None
        )
    if not lookalikes:
        yield lead(say("Going by names and labels, no model reads a protected attribute that the spec does not name."))
    else:
        result = _result_in_words(lookalikes)
        advice = say("Declare each such column in fairness.attributes, or list it in fairness.permitted once reviewed.")
        yield lead(sentences(result, advice))
        yield conclusion(result, "caveat")
        yield Table(
            title=say("Columns that are neither declared nor permitted"),
            columns=[say("Column"), say("Looks like"), say("Read by"), say("May be used by")],
            rows=[
                [column, kind.title, *(say("{names}", names=models) if models else None for models in users)]
                for column, kind, *users in lookalikes
            ],
            note=say("A model that does not list its factors may use any feature."),
        )
    if permitted := study.spec.fairness.permitted:
        yield Text(
            message=say("The spec states that the use of {names} was reviewed and is permitted.", names=permitted)
        )


def _lookalikes(study: Study) -> Iterator[_Lookalike]:
    """The columns that look like a protected attribute, that some model may read, and that the spec passes over."""
    read = {model: inputs_in_use(study, model) for model in study.models}
    silent = [model for model in study.models if not study.features_of(model)]
    for column in _possible_inputs(study):
        readers = [model for model in study.models if column in read[model]]
        if (readers or silent) and not declared_sources(study, column) and (kind := _kind_of(study, column)):
            yield _Lookalike(column, kind, readers, silent)


def _kind_of(study: Study, column: str) -> AttributeKind | None:
    """The protected attribute that the column, or one that it is derived from, looks like."""
    sources = sources_of(study, column)
    named = [kind for source in sources if (kind := kind_by_name(source))]
    if named or not sources:
        return min(named, key=lambda kind: kind is AGE, default=None)
    if (segment := study.portfolio.segments.get(column)) is not None:
        return kind_by_labels(segment.labels)
    quality = feature_quality(study)[column]
    if quality.percentiles or quality.distinct > _MOST_LABELS:
        return None
    values = study.portfolio.read_feature(column)
    return kind_by_labels(values.labels) if isinstance(values, CategoricalColumn) else None


def _result_in_words(lookalikes: list[_Lookalike]) -> Message:
    """Sentences on the columns that are read, on those that may be, and on age."""
    grave = [found for found in lookalikes if found.kind is not AGE]
    read, unsure = [found for found in grave if found.readers], [found for found in grave if not found.readers]
    known = say_count(
        "{names} looks like a protected attribute, is not declared as one, and is read by {models}.",
        "{names} look like protected attributes, are not declared as such, and are read by {models}.",
        len(read),
        names=first_few([found.label for found in read], 3),
        models=list(dict.fromkeys(model for found in read for model in found.readers)),
    )
    possible = say_count(
        "{names} looks like a protected attribute, is not declared as one, and may be read by {models}.",
        "{names} look like protected attributes, are not declared as such, and may be read by {models}.",
        len(unsure),
        names=first_few([found.label for found in unsure], 3),
        models=lookalikes[0].possible_readers,
    )
    ages = [found.column for found in lookalikes if found.kind is AGE]
    age = say(
        "A model reads or may read {names}. Age is a protected attribute in some places.", names=first_few(ages, 2)
    )
    return sentences(known if read else None, possible if unsure else None, age if ages else None)
