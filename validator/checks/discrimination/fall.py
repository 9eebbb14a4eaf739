from collections.abc import Iterator

from validator.checks.presenting import sentences, worst_first
from validator.declaration import TRAIN_AND_HOLDOUT, NotRunError, check
from validator.performance.models import discrimination
from validator.results import (
    SAMPLE_PHRASES,
    SAMPLE_TITLES,
    Block,
    Cell,
    Measure,
    Message,
    Table,
    Unit,
    conclusion,
    index,
    lead,
    say,
)
from validator.stats.arrays import divide
from validator.stats.estimate import percentile_estimate
from validator.study import Concern, Study, Trial

_FALL = say("The Gini of {model} falls from {train} in training to {holdout} on {sample}, by {value:full}.")
_OVERFITTED = Concern(
    limit="gini_fall",
    title=say("The model is overfitted"),
    observation=_FALL,
    action=say("Simplify or regularise the model, and judge it by its holdout figures only."),
)
_AGED = Concern(
    limit="gini_fall",
    title=say("The model loses ranking power out of time"),
    observation=_FALL,
    action=say("Find out whether the model is overfitted or the population has changed, and refit it on recent loans."),
)


@check("discrimination.fall", say("Fall in Gini from training"), needs=[TRAIN_AND_HOLDOUT], limits=["gini_fall"])
def fall(study: Study) -> Iterator[Block]:
    holdouts = [sample for sample in study.holdouts if len(study.samples[sample].known)]
    if not holdouts:
        raise NotRunError(say("No loan in a holdout has a known outcome."), "data.target")
    rows: list[list[Cell]] = []
    worst: list[Measure] = []
    for model in study.models:
        train, falls = discrimination(study, "train")[model].gini, list[Measure]()
        for sample in holdouts:
            later = discrimination(study, sample)[model].gini
            # A fall that a random holdout shows too comes from the fit, not from the passing of time.
            concern = _AGED if sample == "oot" and not any(one.flagged for one in falls) else _OVERFITTED
            defaults = min(study.samples[one].rarer_outcomes for one in ("train", sample))
            details = {"train": index(train[0]), "holdout": index(later[0])}
            trial = Trial(concern, defaults, len(holdouts), details=details)
            share = percentile_estimate(divide(train - later, abs(train)))
            falls.append(study.measure("gini_fall", share, Unit.PERCENT, model=model, sample=sample, trial=trial))
            points = study.figure(percentile_estimate(train - later), Unit.POINTS)
            rows.append([model, SAMPLE_TITLES[sample], *details.values(), points, falls[-1]])
        worst.append(min(falls, key=lambda one: (*worst_first([one])[:2], -(one.value or 0))))

    yield lead(sentences(*map(_verdict, worst)))
    if faults := [one for one in worst if one.flagged]:
        yield conclusion(sentences(*map(_verdict, faults[:3])))
    yield Table(
        title=say("Gini in training against each holdout"),
        columns=[
            say("Model"),
            say("Holdout"),
            say("Gini in training"),
            say("Gini on the holdout"),
            say("Fall, points"),
            say("Relative fall"),
        ],
        rows=rows,
        groups=1,
    )


def _verdict(fall: Measure) -> Message:
    if fall.finding and fall.finding.title == _OVERFITTED.title:
        wording = say("{model} is overfitted: it loses {fall:full} of its training Gini on {sample}.")
    elif fall.value is None:
        wording = say("The fall in the Gini of {model} is undefined.")
    elif fall.value <= 0:
        wording = say("{model} ranks no worse on the holdouts than in training.")
    else:
        wording = say("{model} loses {fall:full} of its training Gini on {sample}.")
    return wording.given(model=fall.model or "", fall=fall, sample=SAMPLE_PHRASES[fall.sample or ""])
