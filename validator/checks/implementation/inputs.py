import re
from collections.abc import Iterator

import numpy as np

from validator.checks.explainability.common import SUPPLIED
from validator.checks.presenting import flagged_items, sentences, worst_first
from validator.declaration import check
from validator.models import Additive
from validator.models.columns import distinct, name_lookup, trimmed
from validator.models.supplied import SuppliedModel
from validator.profiling.leaks import leaking_features
from validator.results import Block, Cell, Measure, Message, Table, Unit, Value, count, first_few, lead, say, say_count
from validator.study import Concern, Study, Trial

_PROTECTED = Concern(
    limit="protected_input",
    title=say("The model reads a protected attribute"),
    observation=say("{model} uses {names}, declared as protected or derived from what is."),
    action=say("Refit without it, or record the legal ground on which it may be used."),
    cause="protected",
)
_LEAKING = Concern(
    limit="leaking_input",
    title=say("The model reads a feature that gives the outcome away"),
    observation=say("{model} uses {names}, which the leakage check flags."),
    action=say("Establish when the value becomes known. If that is after the decision, refit without it."),
    cause="leak",
)
_UNSEEN = Concern(
    limit="unseen_categories",
    title=say("The model meets categories that it does not know"),
    observation=say("In {value} of the rows, {item} holds a label that {model} does not know."),
    action=say("Map the new or respelt labels to those of training, or refit the model with them."),
)


@check(
    "implementation.inputs",
    say("What the model reads"),
    needs=[SUPPLIED],
    limits=["protected_input", "leaking_input", "unseen_categories"],
)
def inputs(study: Study) -> Iterator[Block]:
    models: list[list[Cell]] = []
    unseen: list[tuple[Measure, list[Cell]]] = []
    for name in (name for name in study.models if name in study.portfolio.supplied):
        supplied, source = study.portfolio.supplied[name], study.spec.models[name]
        used = [column for at, column in enumerate(supplied.columns) if at not in supplied.predictor.idle]
        protected = [column for column in used if _is_protected(study, column)]
        leaking = [column for column in leaking_features(study) if column in used]
        own = list(_unseen(study, name, supplied))
        unseen += own
        yield lead(_verdict(study, name, len(used), protected, leaking, [share for share, _ in own]))
        models.append(
            [
                name,
                supplied.predictor.description,
                source.file.name if source.file else say("the spec") if source.coefficients else "Python",
                count(len(supplied.columns)),
                count(len(used)),
                _tally(study, name, "protected_inputs", protected, _PROTECTED)
                if study.spec.fairness.attributes
                else say("none declared"),
                _tally(study, name, "leaking_inputs", leaking, _LEAKING)
                if study.everyone.rarer_outcomes
                else say("not tested"),
            ]
        )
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
    yield from (share for share, _ in unseen)
    if rows := [row for share, row in sorted(unseen, key=lambda one: worst_first(one[:1])) if share.value]:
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
    """Itself, or by way of the expressions that derive it."""
    spec = study.spec
    if name_lookup(spec.fairness.attributes)(column) >= 0:
        return True
    at = name_lookup(list(spec.data.derived))(column)
    if at < 0 or column in through:
        return False
    words = re.findall(r"""'[^']*'|"([^"]+)"|(\w+)""", list(spec.data.derived.values())[at])
    return any(_is_protected(study, name, (*through, column)) for name in map("".join, words) if name)


def _tally(study: Study, model: str, metric: str, names: list[str], concern: Concern) -> Measure:
    return study.measure(
        metric, len(names), Unit.COUNT, model=model, trial=Trial(concern, details={"names": first_few(names)})
    )


def _unseen(study: Study, model: str, supplied: SuppliedModel) -> Iterator[tuple[Measure, list[Cell]]]:
    predictor, everyone = supplied.predictor, np.arange(study.portfolio.rows)
    for at, feature in enumerate(predictor.features):
        if feature.kind != "category" or at in predictor.idle:
            continue
        name, column = supplied.columns[at], supplied.read(at, everyone)
        codes, found = distinct(column)
        unknown = (feature.codes(column) < 0) & (codes >= 0)
        rated = not isinstance(predictor, Additive) or (unknown == (codes >= 0)).all()
        share = study.measure(
            "unseen_share",
            unknown.mean(),
            Unit.PERCENT,
            model=model,
            item=name,
            trial=Trial(_UNSEEN) if rated else None,
        )
        labels = {trimmed(found[code]) for code in np.unique(codes[unknown])}
        rows = study.measure("unseen_rows", unknown.sum(), Unit.COUNT, model=model, item=name)
        yield share, [model, name, count(len(labels)), rows, share]


def _verdict(
    study: Study, model: str, used: int, protected: list[str], leaking: list[str], unseen: list[Measure]
) -> Message:
    strange: list[Value] = [*flagged_items(unseen)]
    return sentences(
        say_count("{model} uses {count} feature.", "{model} uses {count} features.", used, model=model),
        say("It reads what is declared as protected: {names}.", names=first_few(protected))
        if protected
        else say("None is a protected attribute.")
        if study.spec.fairness.attributes
        else None,
        say("The outcome leaks through {names}.", names=first_few(leaking))
        if leaking
        else say("None is flagged as a leak.")
        if study.everyone.rarer_outcomes
        else None,
        say("It does not know many of the labels in {names}.", names=first_few(strange)) if strange else None,
    )
