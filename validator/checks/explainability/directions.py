from collections.abc import Iterator

import numpy as np

from validator.checks.explainability.common import EXPLAINABLE, output_name, output_unit
from validator.checks.explainability.context import ExplanationContext, explanation_contexts
from validator.checks.explainability.partial_dependence import Dependence, dependences, largest_fall
from validator.checks.presenting import flagged_items, sentences
from validator.declaration import NotRunError, check
from validator.results import Block, Cell, Measure, Table, Unit, first_few, lead, percent, say, say_count
from validator.stats.arrays import weighted_mean
from validator.study import Concern, Study, Trial

_REVERSED = Concern(
    limit="direction",
    title=say("The model goes against a declared direction"),
    observation=say(
        "More {item} should be {expected}, yet in {model} the mean {output} moves the other way by {size}, "
        "or {value} standard deviations of its output."
    ),
    action=say("Refit with a monotone constraint or merged bins, or record why the declared direction does not hold."),
)
_WORDS = {"riskier": say("riskier"), "safer": say("safer")}
_SMALLEST_MOVE = 0.01


@check("explainability.directions", say("Declared directions"), needs=EXPLAINABLE, limits=["direction"])
def directions(study: Study) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for model in explanation_contexts(study):
        declared = study.spec.explain.directions | study.spec.models[model.name].raw_factors
        places = [at for at, name in enumerate(model.features) if name in declared]
        found = {one.at: one for one in dependences(study, model, places) if one.grid.values is not None}
        own = [_row(study, model, at, declared[model.features[at]], found.get(at)) for at in places]
        if own:
            yield _lead(model, [row[-1] for row in own if isinstance(row[-1], Measure)])
        rows += own
    if not rows:
        raise NotRunError(say("No direction is declared for a feature of a supplied model."), "explain.directions")
    yield Table(
        title=say("Partial dependence against the declared directions"),
        columns=[
            say("Model"),
            say("Feature"),
            say("More should be"),
            say("At the lowest"),
            say("At the highest"),
            say("Loans that go against it"),
            say("Largest move against it"),
        ],
        rows=rows,
        groups=1,
        shown=30,
        note=say(
            "The ends are the mean PD, or score, at the ends of the feature's range. The largest move is that of the "
            "mean curve, in standard deviations of the model's output; a loan counts if its own curve moves the wrong "
            "way by a hundredth of one."
        ),
    )


def _lead(model: ExplanationContext, measures: list[Measure]) -> Block:
    against, untested = flagged_items(measures), [one.item or "" for one in measures if one.value is None]
    tested = len(measures) - len(untested)
    verdict = (
        say("{model} goes against the declared direction of {names}.", names=first_few(against))
        if against
        else say_count(
            "{model} makes no material move against the {count} direction tested.",
            "{model} makes no material move against any of the {count} directions tested.",
            tested,
        )
    )
    doubt = say("No direction can be tested for {names}, for lack of a range of numbers.", names=first_few(untested))
    return lead(sentences(verdict.given(model=model.name) if tested else None, doubt if untested else None))


def _row(study: Study, model: ExplanationContext, at: int, expected: str, found: Dependence | None) -> list[Cell]:
    facts: list[Cell] = [None, None, None]
    size = breach = np.nan
    if found:
        way, curve = model.riskier * (1 if expected == "riskier" else -1), found.mean()
        deviation = float(np.sqrt(np.cov(model.holdout.output, aweights=model.holdout.loans.weight, ddof=0))) or 1.0
        size = float(largest_fall(way * curve))
        breach = size / deviation
        against = weighted_mean(largest_fall(way * found.curves) > _SMALLEST_MOVE * deviation, found.drawn.loans.weight)
        facts = [*(study.figure(end, output_unit(model)) for end in curve[[0, -1]]), percent(against)]
    moved = (
        say("{size} points", size=study.figure(size, Unit.POINTS))
        if model.predictor.gives_pd
        else study.figure(size, Unit.NUMBER)
    )
    trial = Trial(_REVERSED, details={"expected": _WORDS[expected], "output": output_name(model), "size": moved})
    measure = study.measure(
        "direction_breach",
        breach,
        Unit.NUMBER,
        model=model.name,
        sample=study.headline,
        item=model.features[at],
        trial=trial,
    )
    return [model.name, model.features[at], _WORDS[expected], *facts, measure]
