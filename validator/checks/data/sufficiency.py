"""The check that there are enough defaults to validate on, and to have fitted the models on."""

from collections.abc import Iterator

import numpy as np

from validator.checks.calibration.allowances import handful_doubt
from validator.checks.presenting import sentences
from validator.declaration import MODELS, check
from validator.loans import Sample
from validator.performance.models import known_ranking
from validator.results import Block, Figure, Measure, Message, Table, Unit, conclusion, count, lead, percent, say
from validator.stats.arrays import ratio
from validator.stats.estimate import normal_quantile
from validator.stats.proportions import group_rates
from validator.stats.ranking import auc_influence
from validator.study import Concern, Study, Trial

_FEW_DEFAULTS = Concern(
    limit="defaulted_borrowers",
    title=say("There are too few defaults to validate on"),
    observation=say("Defaulted borrowers in {sample}: {value}."),
    action=say("Pool more periods, or rely on the low-default bounds."),
)
"""The concern that the sample under review has too few defaulted borrowers to validate on."""
_FEW_PER_FACTOR = Concern(
    limit="defaults_per_factor",
    title=say("The model has many factors for its defaults"),
    observation=say("{model} was fitted on {value} defaulted borrowers for each factor."),
    action=say("Use fewer factors, or develop on a longer history."),
)
"""The concern that a model was fitted on too few defaults for its number of factors."""
_MISS_RATE = 0.2
"""How often a test may miss an error that is called detectable: a power of 80%."""


@check(
    "data.sufficiency",
    say("Whether there are enough defaults"),
    needs=[MODELS],
    limits=["defaulted_borrowers", "defaults_per_factor"],
)
def sufficiency(study: Study) -> Iterator[Block]:
    """Tests that the sample under review holds enough defaulted borrowers, and says what it can resolve."""
    resolutions = {name: _resolution(study, sample) for name, sample in study.samples.items()}
    defaulters, gini, level = resolutions[study.headline]
    lopsided = [sample for sample in study.populations.values() if sample.design.is_dominated]
    lopsided = [study.reviewed] if study.reviewed.known.design.is_dominated else lopsided
    if enough := defaulters.rating == "green":
        verdict = say(
            "With {defaulters} defaulted borrowers, {sample} measures Gini to within {gini} points, "
            "and is likely to detect a relative error of {level} in the mean PD."
        ).given(defaulters=defaulters, sample=study.reviewed.phrase, gini=gini, level=level)
    elif lopsided:
        wording = say("In {sample}, a few rows carry nearly all the weight, so the number of defaults says little.")
        verdict = wording.given(sample=lopsided[0].phrase)
    else:
        verdict = _shortage(study)
    faults = [measure.finding.observation for measure in _defaults_per_factor(study) if measure.finding]
    yield lead(sentences(verdict, *faults))
    if not (enough or lopsided):
        yield conclusion(verdict, "caveat")
    yield Table(
        title=say("What each sample can resolve"),
        columns=[
            say("Sample"),
            say("Defaults"),
            say("Defaulted borrowers"),
            say("Gini, to within (points)"),
            say("Smallest error in mean PD that would show"),
        ],
        rows=[[sample.title, count(sample.defaults), *resolutions[name]] for name, sample in study.samples.items()],
    )


def _shortage(study: Study) -> Message:
    """Sentences on what the sample under review is short of, and what follows from that."""
    sample, least = study.reviewed, study.rating_rule.min_defaults
    if not len(sample.known):
        return say("No outcome in {sample} can be used.", sample=sample.phrase)
    borrowers, goods = _defaulted_borrowers(sample), len(sample.known) - sample.defaults
    if goods < min(borrowers, least):
        shortage = say("Good loans in {sample}: {goods}.", sample=sample.phrase, goods=count(goods))
    else:
        shortage = _FEW_DEFAULTS.observation.given(sample=sample.phrase, value=count(borrowers))
    if sample.rarer_outcomes >= least:
        return sentences(shortage, say("That is fewer than the policy asks for, so any pass is weak evidence."))
    no_pass = say("That is too few to give ranking or calibration a pass.")
    return sentences(shortage, no_pass, None if handful_doubt(sample.known) else say("A clear miss still counts."))


def _defaulted_borrowers(sample: Sample) -> int:
    """How many borrowers have a loan in default."""
    return int((sample.known.design.by_unit(sample.known.outcome) > 0).sum())


def _resolution(study: Study, sample: Sample) -> tuple[Measure, Figure, Figure]:
    """A sample's defaulted borrowers, its margin of error in Gini, and the least error in mean PD that would show."""
    known, borrowers = sample.known, _defaulted_borrowers(sample)
    trial = Trial(_FEW_DEFAULTS, min(borrowers, sample.rarer_outcomes)) if sample is study.reviewed else None
    defaulters = study.measure("defaulted_borrowers", borrowers, Unit.COUNT, sample=sample.name, trial=trial)
    margin = detectable = np.nan
    if known.rarer_outcomes:
        z, observed = normal_quantile(study.tail), group_rates(known.outcome, known.design)
        _, influence = auc_influence(known_ranking(study, sample.name, study.models[0]), known.outcome, known.design)
        margin = 2 * z * np.sqrt(known.design.variance(influence))
        detectable = (z + normal_quantile(_MISS_RATE)) * ratio(np.sqrt(observed.variance[0]), observed.rate[0])
    return defaulters, study.figure(margin, Unit.POINTS), percent(detectable)


def _defaults_per_factor(study: Study) -> Iterator[Measure]:
    """For each model with listed factors, the training sample's defaulted borrowers for each factor."""
    for model in study.models:
        if (
            "train" in study.samples
            and len(study.samples["train"].known)
            and (factors := study.spec.models[model].all_factors)
        ):
            each = _defaulted_borrowers(study.samples["train"]) / len(factors)
            trial = Trial(_FEW_PER_FACTOR)
            yield study.measure("defaults_per_factor", each, Unit.NUMBER, model=model, sample="train", trial=trial)
