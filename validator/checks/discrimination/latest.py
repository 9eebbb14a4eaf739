"""The ranking of the latest loans on their own, against that of earlier ones."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from validator.checks.discrimination.history import as_history, history_remark, is_history, recovered_on
from validator.checks.presenting import sentences, worst_first
from validator.declaration import DATES, MODELS, OUTCOMES, NotRunError, check
from validator.loans import Sample
from validator.performance.gini_change import LIKE_FOR_LIKE, ORDINARY_FALL, STEEP_FALL, GiniChange, gini_change
from validator.performance.latest import latest_outcomes, outcomes_before, period_item, with_declined
from validator.results import Block, Cell, Measure, Message, Table, Unit, Value, conclusion, count, index, lead, say
from validator.study import Concern, Study, Trial

_FALLEN = Concern(
    limit="gini_fall",
    title=say("The model ranks worse on the latest loans"),
    observation=say("The Gini of {model} is {after} in {item}, against {before} in {earlier}: it loses {value:full}."),
    action=say("Find what changed: the inputs, the applicants or the lending policy. Mend it, or refit the model."),
    cause="weak_ranking",
)
"""The concern that a model's Gini on the latest loans is below that on earlier ones."""


class _Reading(NamedTuple):
    """A model's ranking on one span of the latest loans."""

    span: Sample
    earlier: Sample
    change: GiniChange
    fall: Measure

    @property
    def facts(self) -> dict[str, Value]:
        """What sentences say of it."""
        return _facts(self.change, self.earlier) | {"model": self.fall.model or "", "period": self.span.name}


@check(
    "discrimination.latest", say("Ranking of the latest loans"), needs=[MODELS, OUTCOMES, DATES], limits=["gini_fall"]
)
def latest(study: Study) -> Iterator[Block]:
    """Test whether each model ranks the latest period, quarter and year as well as it did earlier loans."""
    baselines = {span: earlier for span in latest_outcomes(study) if (earlier := outcomes_before(study, span))}
    if not baselines:
        raise NotRunError(say("Fewer than two periods hold outcomes from outside training."), "stability.frequency")
    readings = [_readings(study, model, baselines) for model in study.models]
    is_matched = any(reading.change.matched for of_model in readings for reading in of_model)
    results = (_result_in_words(study, of_model) for of_model in readings)
    yield lead(sentences(*results, LIKE_FOR_LIKE if is_matched else None))
    for worst in map(_worst, readings):
        if worst.fall.flagged and not is_history(worst.fall):
            wording = say(
                "{model} ranks worse on the latest loans: its Gini is {after} in {period}, down from {before}."
            )
            yield conclusion(wording.given(**worst.facts))
            break
    yield Table(
        title=say("Gini of the latest loans against earlier ones"),
        columns=[
            say("Model"),
            say("Latest loans"),
            say("Defaults"),
            say("Gini"),
            say("Earlier loans"),
            say("Reference Gini"),
            say("Relative fall"),
        ],
        rows=[_row(study, reading) for of_model in readings for reading in of_model],
        groups=1,
    )


def _readings(study: Study, model: str, baselines: dict[Sample, Sample]) -> list[_Reading]:
    """The model's rated fall in Gini on each span, the shortest first."""
    readings: dict[Sample, _Reading] = {}
    for span, earlier in baselines.items():
        change = gini_change(study, model, earlier, with_declined(study, span))
        is_longest = len(readings) == len(baselines) - 1
        trial = Trial(
            _FALLEN,
            change.defaults,
            len(baselines),
            screening=not is_longest,
            null=0 if change.fall.value > STEEP_FALL else ORDINARY_FALL,
            gross=True,
            details=_facts(change, earlier),
        )
        rate = partial(
            study.measure, "latest_gini_fall", change.fall, Unit.PERCENT, model=model, item=period_item(span)
        )
        fall = rate(trial=trial)
        if fall.flagged and (recent := recovered_on(study, model, span, lambda shorter: readings[shorter].fall)):
            fall = rate(trial=as_history(trial, recent))
        readings[span] = _Reading(span, earlier, change, fall)
    return list(readings.values())


def _facts(change: GiniChange, earlier: Sample) -> dict[str, Value]:
    """The two Ginis and the earlier periods, for a sentence."""
    return {"before": index(change.before.value), "after": index(change.after.value), "earlier": earlier.name}


def _worst(readings: list[_Reading]) -> _Reading:
    """The span with the gravest fall; with none, the shortest that could be judged, or else the longest."""
    if flagged := [reading for reading in readings if reading.fall.flagged]:
        return min(flagged, key=lambda reading: (is_history(reading.fall), *worst_first([reading.fall])))
    return next((reading for reading in readings if reading.fall.rating == "green"), readings[-1])


def _result_in_words(study: Study, readings: list[_Reading]) -> Message:
    """Sentences on how one model ranks the latest loans, and on whether the last period alone can be judged."""
    worst, shortest = _worst(readings), readings[0]
    if worst.change.defaults < study.rating_rule.min_defaults:
        return say("The loans of {period} or of {earlier} hold too few defaults to compare.").given(**worst.facts)
    if worst.fall.flagged:
        wording = say("{model} ranks worse in {period}: its Gini is {after}, against {before} in {earlier}.")
    else:
        wording = say("{model} has a Gini of {after} in {period}, against {before} in {earlier}.")
    is_open = not worst.fall.flagged and shortest is not worst and shortest.fall.rating == "inconclusive"
    too_few = say("{period} alone has too few defaults to tell.", period=shortest.span.name)
    return sentences(wording.given(**worst.facts), history_remark(worst.fall), too_few if is_open else None)


def _row(study: Study, reading: _Reading) -> list[Cell]:
    """The table's row for one model and span."""
    span, earlier, change, fall = reading
    now = study.measure("latest_gini", change.after, Unit.INDEX, model=fall.model, item=period_item(span))
    return [fall.model, span.name, count(span.defaults), now, earlier.name, index(change.before.value), fall]
