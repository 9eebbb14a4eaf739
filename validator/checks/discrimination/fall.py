"""The fall in Gini from the reference, usually the training sample, to each other sample."""

from collections.abc import Iterator
from dataclasses import replace

from validator.checks.presenting import sentences, worst_first
from validator.declaration import MODELS, TRAIN_AND_HOLDOUT, NotRunError, check
from validator.performance.models import discrimination, in_sample_doubt
from validator.results import Block, Cell, Measure, Message, Table, Unit, conclusion, index, lead, say
from validator.study import Concern, Study, Trial

_WEAKER = Concern(
    limit="gini_fall",
    title=say("The model loses ranking power"),
    observation=say("The Gini of {model} falls from {before} on {reference} to {after} on {sample}, by {value:full}."),
    action=say("Find out whether the model is overfitted or the population has changed, and refit it on recent loans."),
)
"""The concern that a model's Gini falls from the reference sample to another."""
_AGED = replace(_WEAKER, title=say("The model loses ranking power out of time"))
"""The concern that a model's Gini falls on the out-of-time sample."""
_OVERFITTED = replace(
    _WEAKER,
    title=say("The model is overfitted"),
    action=say("Simplify or regularise the model, and judge it by its holdout figures only."),
)
"""The concern that a model's Gini falls from training because it is overfitted."""


@check(
    "discrimination.fall", say("Fall in Gini between samples"), needs=[MODELS, TRAIN_AND_HOLDOUT], limits=["gini_fall"]
)
def fall(study: Study) -> Iterator[Block]:
    """Test whether the ranking power seen on the reference holds on the other samples."""
    reference = study.reference
    holdouts = [study.samples[name] for name in study.holdouts if len(study.samples[name].known)]
    if not holdouts:
        raise NotRunError(say("No loan in a holdout has a known outcome."), "data.target")
    rows: list[list[Cell]] = []
    worst = []
    for model in study.models:
        before, falls = discrimination(study, reference.name)[model].gini, list[Measure]()
        for sample in holdouts:
            after = discrimination(study, sample.name)[model].gini
            ginis = {"before": index(before.estimate), "after": index(after.estimate)}
            concern = _AGED if sample.name == "oot" else _WEAKER
            # A fall from training that a random holdout shows too comes from the fit, not from the passing of time.
            in_random_holdout = sample.is_random_split or any(earlier.flagged for earlier in falls)
            if in_random_holdout and reference.in_sample and not sample.in_sample:
                concern = _OVERFITTED
            defaults = min(reference.rarer_outcomes, sample.rarer_outcomes)
            trial = Trial(concern, defaults, len(holdouts), doubt=in_sample_doubt(study), details=ginis)
            share = ((before - after) / before.map(abs)).with_interval()
            falls.append(study.measure("gini_fall", share, Unit.PERCENT, model=model, sample=sample.name, trial=trial))
            points = study.figure((before - after).with_interval(), Unit.POINTS)
            rows.append([model, sample.title, *ginis.values(), points, falls[-1]])
        worst.append(min(falls, key=lambda fall: (*worst_first([fall])[:2], -(fall.value or 0))))

    yield lead(sentences(*(_result_in_words(study, fall) for fall in worst)))
    if faults := [_result_in_words(study, fall) for fall in worst if fall.flagged]:
        yield conclusion(sentences(*faults[:3]))
    yield Table(
        title=say("Fall in Gini from {reference}", reference=reference.plain_phrase),
        columns=[
            say("Model"),
            say("Sample"),
            say("Reference Gini"),
            say("Gini"),
            say("Fall, points"),
            say("Relative fall"),
        ],
        rows=rows,
        groups=1,
    )


def _result_in_words(study: Study, fall: Measure) -> Message:
    """A sentence on how much of its Gini a model loses from the reference to one sample."""
    if fall.finding and fall.finding.title == _OVERFITTED.title:
        wording = say("{model} is overfitted: it loses {fall:full} of its training Gini on {sample}.")
    elif fall.value is None:
        wording = say("The fall in the Gini of {model} is undefined.")
    elif fall.value <= 0:
        wording = say("{model} ranks no worse elsewhere than on {reference}.")
    else:
        wording = say("{model} loses {fall:full} of its Gini from {reference} to {sample}.")
    sample = study.samples[fall.sample or ""]
    return wording.given(
        model=fall.model or "", fall=fall, sample=sample.phrase, reference=study.reference.plain_phrase
    )
