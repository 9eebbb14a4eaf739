"""The check that a model's output moves with each feature in the direction that the spec declares."""

from collections.abc import Iterator

import numpy as np

from validator.checks.explainability.context import EXPLAINABLE, ExplanationContext, explanation_contexts
from validator.checks.explainability.partial_dependence import PartialDependence, largest_fall, partial_dependences
from validator.checks.presenting import flagged_items, sentences
from validator.declaration import NotRunError, check
from validator.results import Block, Cell, Measure, Table, Unit, first_few, lead, number, percent, say, say_count
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.estimate import normal_quantile
from validator.study import Concern, Study, Trial

_WRONG_WAY = Concern(
    limit="direction",
    title=say("The model goes against a declared direction"),
    observation=say(
        "More {item} should be {expected}, yet in {model} the mean {output} moves the other way by {size}, "
        "or {value} standard deviations of its output."
    ),
    action=say("Refit with a monotone constraint or merged bins, or record why the declared direction does not hold."),
)
"""The concern that a model's output moves with a feature against the declared direction."""
_DIRECTION_WORDS = {"riskier": say("riskier"), "safer": say("safer")}
"""The word for each direction that may be declared for a feature."""
_SMALLEST_MOVE = 0.01
"""How far a loan's own curve must move the wrong way to count, in standard deviations of the output."""
_SUSTAINED_SHARE = 0.8
"""The share of a curve's whole movement that must go the wrong way, for the reversal to be more than local."""


@check("explainability.directions", say("Declared directions"), needs=EXPLAINABLE, limits=["direction"])
def directions(study: Study) -> Iterator[Block]:
    """Test that each model's partial dependence never moves materially against a declared direction."""
    rows: list[list[Cell]] = []
    for model in explanation_contexts(study):
        declared = study.spec.explain.directions | study.spec.models[model.name].raw_factors
        expected = {feature: declared[name] for feature, name in enumerate(model.features) if name in declared}
        effects = partial_dependences(study, model, list(expected))
        numeric = {effect.feature: effect for effect in effects if effect.values is not None}
        breaches = []
        for feature, direction in expected.items():
            name = model.features[feature]
            cells, breach = _test_direction(study, model, name, direction, numeric.get(feature))
            rows.append([model.name, name, _DIRECTION_WORDS[direction], *cells, breach])
            breaches.append(breach)
        if breaches:
            yield _lead(model, breaches)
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


def _lead(model: ExplanationContext, breaches: list[Measure]) -> Block:
    """The opening paragraph on which declared directions the model goes against, and which cannot be tested."""
    against, untested = flagged_items(breaches), [breach.item or "" for breach in breaches if breach.value is None]
    tested = len(breaches) - len(untested)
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


def _is_sustained(study: Study, curve: Floats) -> bool:
    """Whether a curve that should rise, in deviations of the output, falls throughout and by more than chance."""
    steps = np.diff(curve)
    # A fit on D defaults misses a factor's effect by about 1 / sqrt(D), which can turn a weak one round.
    defaults = study.reference.rarer_outcomes if study.reference.in_sample else 0
    by_chance = normal_quantile(1 - study.rating_rule.red_confidence) / np.sqrt(defaults) if defaults else 0
    return bool(-steps[steps < 0].sum() >= _SUSTAINED_SHARE * np.abs(steps).sum() and curve.std() > by_chance)


def _test_direction(
    study: Study, model: ExplanationContext, feature: str, direction: str, effect: PartialDependence | None
) -> tuple[list[Cell], Measure]:
    """The cells that describe the feature's curve, and the rated size of its largest move against the direction."""
    cells: list[Cell] = [None, None, None]
    size, breach, matters = np.nan, np.nan, False
    if effect:
        sign, curve = model.risk_sign * (1 if direction == "riskier" else -1), effect.mean()
        deviation = float(np.sqrt(np.cov(model.reviewed.output, aweights=model.reviewed.loans.weight, ddof=0))) or 1.0
        size = float(largest_fall(sign * curve))
        breach = size / deviation
        matters = _is_sustained(study, sign * curve / deviation)
        against = largest_fall(sign * effect.curves) > _SMALLEST_MOVE * deviation
        ends = (study.figure(end, model.output_unit) for end in curve[[0, -1]])
        cells = [*ends, percent(weighted_mean(against, effect.rows.loans.weight))]
    moved = say("{size} points", size=study.figure(size, Unit.POINTS)) if model.predictor.gives_pd else number(size)
    trial = Trial(
        _WRONG_WAY,
        details={"expected": _DIRECTION_WORDS[direction], "output": model.output_name, "size": moved},
        symptom=not matters,
    )
    return cells, study.measure(
        "direction_breach", breach, Unit.NUMBER, model=model.name, sample=study.headline, item=feature, trial=trial
    )
