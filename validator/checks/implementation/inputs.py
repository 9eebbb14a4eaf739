"""The check of what a supplied model reads: protected attributes, leaks and categories that it does not know."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from validator.checks.presenting import flagged_items, sentences, worst_first
from validator.declaration import SUPPLIED, check
from validator.models import Additive
from validator.models.columns import factorize_labels, name_lookup, trimmed_label
from validator.profiling.leaks import leaking_features
from validator.results import Block, Cell, Measure, Table, Unit, count, first_few, lead, say, say_count
from validator.study import Concern, Study, Trial

_PROTECTED_INPUT = Concern(
    limit="protected_input",
    title=say("The model reads a protected attribute"),
    observation=say("{model} uses {names}, declared as protected or derived from what is."),
    action=say("Refit without it, or record the legal ground on which it may be used."),
    cause="protected",
)
"""The concern that a supplied model reads a protected attribute."""
_LEAKING_INPUT = Concern(
    limit="leaking_input",
    title=say("The model reads a feature that gives the outcome away"),
    observation=say("{model} uses {names}, which the leakage check flags."),
    action=say("Establish when the value becomes known. If that is after the decision, refit without it."),
    cause="leak",
)
"""The concern that a supplied model reads a feature that gives the outcome away."""
_UNSEEN_CATEGORIES = Concern(
    limit="unseen_categories",
    title=say("The model meets categories that it does not know"),
    observation=say("In {value} of the rows, {item} holds a label that {model} does not know."),
    action=say("Map the new or respelt labels to those of training, or refit the model with them."),
)
"""The concern that the data holds categories that a supplied model does not know."""


@check(
    "implementation.inputs",
    say("What the model reads"),
    needs=[SUPPLIED],
    limits=["protected_input", "leaking_input", "unseen_categories"],
)
def inputs(study: Study) -> Iterator[Block]:
    """Test whether each supplied model reads a protected attribute, a leak, or categories that it does not know."""
    models: list[list[Cell]] = []
    unseen: list[tuple[Measure, list[Cell]]] = []
    for name in study.models:
        if not (supplied := study.portfolio.supplied.get(name)):
            continue
        used = [
            column
            for position, column in enumerate(supplied.columns)
            if position not in supplied.predictor.unused_features
        ]
        parts = [say_count("{model} uses {count} feature.", "{model} uses {count} features.", len(used), model=name)]
        protected_cell: Cell = say("none declared")
        leaking_cell: Cell = say("not tested")
        if study.spec.fairness.attributes:
            protected = [column for column in used if _is_protected(study, column)]
            protected_cell = _count_inputs(study, name, "protected_inputs", protected, _PROTECTED_INPUT)
            wording = say("It reads what is declared as protected: {names}.", names=first_few(protected))
            parts.append(wording if protected else say("None is a protected attribute."))
        if study.everyone.rarer_outcomes:
            leaking = [column for column in leaking_features(study) if column in used]
            leaking_cell = _count_inputs(study, name, "leaking_inputs", leaking, _LEAKING_INPUT)
            wording = say("The outcome leaks through {names}.", names=first_few(leaking))
            parts.append(wording if leaking else say("None is flagged as a leak."))
        unseen += _unseen_categories(study, name)
        if unknown := flagged_items(share for share, _ in unseen if share.model == name):
            parts.append(say("It does not know many of the labels in {names}.", names=first_few(unknown)))
        yield lead(sentences(*parts))
        declared = study.spec.models[name]
        source = declared.file.name if declared.file else say("the spec") if declared.coefficients else "Python"
        sizes = count(len(supplied.columns)), count(len(used))
        models.append([name, supplied.predictor.description, source, *sizes, protected_cell, leaking_cell])
    yield Table(
        title=say("The models supplied"),
        columns=[
            say("Model"),
            say("Kind"),
            say("Source"),
            say("Inputs"),
            say("In use"),
            say("Protected"),
            say("Leaking"),
        ],
        rows=models,
    )
    yield from (share for share, _ in unseen)  # So that a finding lists the features in the model's order.
    if rows := [row for _, row in sorted(unseen, key=lambda pair: worst_first(pair[:1])) if row]:
        yield Table(
            title=say("Categories that the model does not know"),
            columns=[say("Model"), say("Feature"), say("Labels"), say("Rows"), say("Share of all rows")],
            rows=rows,
            shown=8,
            note=say(
                "A regression has a bin or a base level for these, so it is rated only if it knows no label at all."
            ),
        )


def _is_protected(study: Study, column: str, through: tuple[str, ...] = ()) -> bool:
    """Whether the column is a protected attribute, or is derived from one."""
    if name_lookup(study.spec.fairness.attributes)(column) >= 0:
        return True
    derived = study.spec.data.derived
    position = name_lookup(list(derived))(column)
    if position < 0 or column in through:
        return False
    words = re.findall(r"""'[^']*'|"([^"]+)"|(\w+)""", list(derived.values())[position])
    return any(_is_protected(study, name, (*through, column)) for name in map("".join, words) if name)


def _count_inputs(study: Study, model: str, metric: str, names: list[str], concern: Concern) -> Measure:
    """The rated number of inputs that are at fault."""
    return study.measure(
        metric, len(names), Unit.COUNT, model=model, trial=Trial(concern, details={"names": first_few(names)})
    )


def _unseen_categories(study: Study, model: str) -> Iterator[tuple[Measure, list[Cell]]]:
    """For each categorical input, the share of rows whose label the model does not know, and a table's row if any."""
    supplied = study.portfolio.supplied[model]
    for position, feature in enumerate(supplied.predictor.features):
        if feature.kind != "category" or position in supplied.predictor.unused_features:
            continue
        name, column = supplied.columns[position], supplied.read(position, study.everyone.row_numbers)
        codes, levels = factorize_labels(column)
        unknown = (feature.codes(column) < 0) & (codes >= 0)
        rated = not isinstance(supplied.predictor, Additive) or (unknown == (codes >= 0)).all()
        measure = partial(study.measure, model=model, item=name)
        share = measure(
            "unseen_share", unknown.mean(), Unit.PERCENT, trial=Trial(_UNSEEN_CATEGORIES) if rated else None
        )
        if labels := {trimmed_label(levels[code]) for code in np.unique(codes[unknown])}:
            yield share, [model, name, count(len(labels)), measure("unseen_rows", unknown.sum(), Unit.COUNT), share]
        else:
            yield share, []
