"""The fall in Gini from the reference, usually the training sample, to each other sample, and between holdouts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from validator.checks.discrimination.history import as_history, history_remark, is_history, recovered_on
from validator.checks.presenting import sentences, worst_first
from validator.declaration import MODELS, TRAIN_AND_HOLDOUT, NotRunError, check
from validator.loans import Sample
from validator.performance.gini_change import (
    LIKE_FOR_LIKE,
    ORDINARY_FALL,
    STEEP_FALL,
    earlier_holdout,
    gini_change,
    may_need_matching,
    may_overfit,
)
from validator.performance.latest import period_item, with_declined
from validator.performance.models import discrimination, in_sample_doubt
from validator.results import Block, Cell, Measure, Message, Table, Unit, Value, conclusion, index, lead, say
from validator.stats.contrasts import independent_difference
from validator.study import Concern, Study, Trial

_WEAKER = Concern(
    limit="gini_fall",
    title=say("The model loses ranking power"),
    observation=say("The Gini of {model} falls from {before} on {reference} to {after} on {sample}, by {value:full}."),
    action=say("Find out whether the model is overfitted or the population has changed, and refit it on recent loans."),
)
"""The concern that a model's Gini falls from the reference sample to another."""
_AGED = replace(_WEAKER, title=say("The model loses ranking power out of time"), cause="weak_ranking")
"""The concern that a model's Gini falls on the out-of-time sample."""
_OVERFITTED = replace(
    _WEAKER,
    title=say("The model is overfitted"),
    action=say("Simplify or regularise the model, and judge it by its holdout figures only."),
)
"""The concern that a model's Gini falls from training because it is overfitted."""
_OVERFITTED_OR_AGED = replace(
    _WEAKER,
    title=say("The model is overfitted, or loses ranking power out of time"),
    action=say("Add a holdout from the development period to tell which. Judge the model by its holdout figures only."),
)
"""The concern that a flexible model's Gini falls from training, where no random holdout shows the cause."""
_NEGLIGIBLE = 0.02
"""The change in a relative fall, from matching the loans, under which it is rated as it stands."""


class _Fall(NamedTuple):
    """A model's fall in Gini from one sample to another."""

    earlier: Sample
    later: Sample
    measure: Measure
    matched: bool
    """Whether the two were first made alike."""
    cells: list[Cell]
    """The two Ginis and their difference, for the table."""


@check(
    "discrimination.fall", say("Fall in Gini between samples"), needs=[MODELS, TRAIN_AND_HOLDOUT], limits=["gini_fall"]
)
def fall(study: Study) -> Iterator[Block]:
    """Test whether the ranking power seen on the reference, or on an earlier holdout, holds on the other samples."""
    holdouts = [study.samples[name] for name in study.holdouts if len(study.samples[name].known)]
    if not holdouts:
        raise NotRunError(say("No loan in a holdout has a known outcome."), "data.target")
    pairs = [(study.reference, later) for later in holdouts]
    pairs += [(earlier, later) for later in holdouts if (earlier := earlier_holdout(study, later))]
    falls: dict[str, list[_Fall]] = {model: [] for model in study.models}
    for model, found in falls.items():
        for earlier, later in pairs:
            trial = _trial(study, model, earlier, later, found)
            found.append(_fall(study, model, earlier, later, replace(trial, family=len(pairs))))
    worst = [min(found, key=_gravest_first) for found in falls.values()]

    every = [entry for found in falls.values() for entry in found]
    is_matched = any(entry.matched for entry in every)
    yield lead(sentences(*map(_result_in_words, worst), LIKE_FOR_LIKE if is_matched else None))
    if faults := [entry for entry in worst if entry.measure.flagged and not is_history(entry.measure)]:
        yield conclusion(sentences(*map(_result_in_words, sorted(faults, key=_gravest_first)[:2])))
    yield from (entry.measure for entry in sorted(every, key=_gravest_first))  # The gravest titles the finding.
    yield Table(
        title=say("Fall in Gini between samples"),
        columns=[
            say("Model"),
            say("From"),
            say("To"),
            say("Reference Gini"),
            say("Gini"),
            say("Fall, points"),
            say("Relative fall"),
        ],
        rows=[
            [entry.measure.model, entry.earlier.title, entry.later.title, *entry.cells, entry.measure]
            for entry in every
        ],
        groups=1,
    )


def _trial(study: Study, model: str, earlier: Sample, later: Sample, found: list[_Fall]) -> Trial:
    """How a fall is worded, and whether it may be red. `found` holds the model's falls to the samples before."""
    is_flexible = may_overfit(study, model, earlier)
    concern = _AGED if later.name == "oot" else _WEAKER
    if earlier.in_sample and not later.in_sample:
        # A fall from training that a random holdout shows too comes from the fit, not from the passing of time.
        if later.is_random_split or any(entry.measure.flagged for entry in found):
            concern = _OVERFITTED
        elif is_flexible and not found:
            concern = _OVERFITTED_OR_AGED
    # Between the development samples a small gap is expected, as any fit flatters its own loans.
    null = None if later.is_random_split else ORDINARY_FALL
    return Trial(concern, doubt=in_sample_doubt(study), null=null, symptom=is_flexible)


def _fall(study: Study, model: str, earlier: Sample, later: Sample, trial: Trial) -> _Fall:
    """Measure and rate one fall: on the same selection where the two differ in that, and else as it stands."""
    measure = partial(study.measure, unit=Unit.PERCENT, model=model, sample=later.name)
    metric = "gini_fall" if earlier is study.reference else "holdout_gini_fall"
    first, second = (discrimination(study, sample.name)[model].gini for sample in (earlier, later))
    before, after, points = first.estimate, second.estimate, (first - second).with_interval()
    share = ((first - second) / first.map(abs)).with_interval()
    defaults, matched = min(earlier.rarer_outcomes, later.rarer_outcomes), False
    change = gini_change(study, model, earlier, later) if may_need_matching(study, model, earlier, later) else None
    if change and change.matched and abs(change.fall.value - share.value) > _NEGLIGIBLE:
        measure(metric, share)
        metric, share, defaults, matched = f"like_for_like_{metric}", change.fall, change.defaults, True
        before, after = change.before.value, change.after.value
        points = independent_difference(change.before, change.after)
    if trial.null and share.value > STEEP_FALL:
        trial = replace(trial, null=0)

    def worded(before: float, after: float, defaults: int, **facts: Value) -> Trial:
        details = {"before": index(before), "after": index(after), "reference": earlier.plain_phrase, **facts}
        return replace(trial, defaults=defaults, details=details)

    def on_span(span: Sample) -> Measure:
        recent = gini_change(study, model, earlier, with_declined(study, span))
        on_recent = worded(recent.before.value, recent.after.value, recent.defaults, sample=span.phrase)
        return measure(metric, recent.fall, item=period_item(span), trial=replace(on_recent, screening=True))

    rated = measure(metric, share, trial=worded(before, after, defaults))
    if rated.rating == "red" and (recent := recovered_on(study, model, later, on_span)):
        rated = measure(metric, share, trial=as_history(worded(before, after, defaults), recent))
    return _Fall(earlier, later, rated, matched, [index(before), index(after), study.figure(points, Unit.POINTS)])


def _gravest_first(entry: _Fall) -> tuple[bool, bool, float]:
    """A sort key: red, amber, then the larger fall."""
    return *worst_first([entry.measure])[:2], -(entry.measure.value or 0)


def _result_in_words(entry: _Fall) -> Message:
    """A sentence on how much of its Gini a model loses from one sample to another."""
    fall = entry.measure
    if fall.finding and fall.finding.title == _OVERFITTED.title:
        wording = say("{model} is overfitted: it loses {fall} of its training Gini on {sample}.")
    elif fall.value is None:
        wording = say("The fall in the Gini of {model} is undefined.")
    elif fall.value <= 0:
        wording = say("{model} ranks no worse elsewhere than on {reference}.")
    elif fall.flagged:
        wording = say("{model} loses {fall} of its Gini from {reference} to {sample}.")
    else:
        wording = say(
            "No material fall in Gini is shown for {model}: the largest is {fall:full}, from {reference} to {sample}."
        )
    facts: dict[str, Value] = {"sample": entry.later.phrase, "reference": entry.earlier.plain_phrase}
    return sentences(wording.given(model=fall.model or "", fall=fall, **facts), history_remark(fall))
