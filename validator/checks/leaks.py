"""How much of the outcome each model's own score gives away, and which leak casts doubt on a model."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from validator.loans import Sample
from validator.performance.models import known_ranking
from validator.profiling.leaks import is_confirmed, leak_screen, measure_suspicion, suspect_features
from validator.results import Measure, Message, Unit, first_few, index, say
from validator.stats.ranking import gini
from validator.stats.separation import defaults_above_cliff, high_gini
from validator.study import Concern, Study, Trial, shared

_TOO_GOOD = Concern(
    limit="score_leakage",
    title=say("The score is too good to be true"),
    observation=say("{model} has a Gini of {value:full} on {sample}, which suggests that its score holds the outcome."),
    action=say(
        "Establish that the score was made before the outcome, by a model that was not fitted on these loans. "
        "If so, list its column in data.known_at_decision. That does not answer a red finding."
    ),
    cause="leak",
)
"""The concern that a model ranks too well for its score to have been made in advance."""
_MARKS_DEFAULTS = replace(
    _TOO_GOOD,
    limit="score_certain_defaults",
    title=say("The score marks some defaults for certain"),
    observation=say(
        "In {sample}, the riskiest scores of {model} go all but only to defaulted loans, and mark {value} of all "
        "defaults. The loans just below them default far less."
    ),
    action=say(
        "If these loans were in default already, name their grade in default_grades or exclude them. Otherwise find "
        "how the outcome reached the score. Listing its column in data.known_at_decision answers an amber finding."
    ),
)
"""The concern that a model's score holds the outcome for a part of the defaults."""
_LEAP = replace(
    _TOO_GOOD,
    limit="gini_leap",
    title=say("The challenger's lead is too large to take on trust"),
    observation=say(
        "On {sample}, {model} has a Gini of {gini}, where neither the champion nor any one of its features passes "
        "{rival}. That closes {value} of the gap to a perfect ranking."
    ),
    action=say(
        "Establish that all of its inputs were known at the decision. If so, list its column in data.known_at_decision."
    ),
)
"""The concern that a challenger knows so much more than anything else in the data that it may have seen the outcome."""
_NEARLY_CERTAIN = 0.9
"""The default rate from which a run at the risky end is questioned, as of a leak that marks a few good loans too."""
_USUAL_GINI = 0.75
"""The Gini that a model may reach without its lead over the champion being questioned."""
_USUAL_LEAP = 0.3
"""The share of the gap to a perfect ranking that a much better method may close, with no new information."""
_STRONG_MODEL = 0.8
"""The Gini of a strong and honest model. A higher one is questioned only if chance cannot have raised it from this."""


class ScoreScreen(NamedTuple):
    """How much of the outcome one model's score gives away on one sample."""

    gini: Measure
    certain_defaults: Measure
    """The share of the defaults that have the riskiest scores to themselves."""


@shared
def score_screen(study: Study) -> list[ScoreScreen]:
    """Screen each model on each sample that it was not fitted on: in training, a high Gini is overfitting."""
    samples = [sample for sample in study.samples.values() if not sample.in_sample and sample.rarer_outcomes]
    return [_screen_score(study, model, sample, len(samples)) for model in study.models for sample in samples]


def _screen_score(study: Study, model: str, sample: Sample, family: int) -> ScoreScreen:
    """One model's Gini on the sample, and the share of defaults that its score marks for certain."""
    known, rules = sample.known, study.evidence_rules
    good, bad = known_ranking(study, sample.name, model).classes(known.outcome, known.design.weight)
    measure = _measure_for(study, model, sample)
    trial = partial(Trial, defaults=known.rarer_outcomes, exact=True, screening=sample is not study.reviewed)
    estimate = high_gini(gini(good, bad), known.outcome, known.design)
    whole = measure("score_gini", estimate, Unit.INDEX, trial(_TOO_GOOD, family=family, null=_STRONG_MODEL))
    marked_at = partial(defaults_above_cliff, good, bad, chance=rules.certain_by_chance, units=known.design.units)
    certain = marked_at(rules.certain_default_rate)
    marked = certain or marked_at(_NEARLY_CERTAIN)
    on_part = trial(_MARKS_DEFAULTS, symptom=not certain) if marked and whole.rating != "red" else None
    part = measure("score_certain_defaults", marked, Unit.PERCENT, on_part)
    return ScoreScreen(whole, part)


@shared
def leaps(study: Study) -> list[Measure]:
    """For each very strong challenger that is not yet suspect, its leap beyond the champion and the features."""
    screens = {row.gini.model: row for row in score_screen(study) if row.gini.sample == study.headline}
    measures, known = [], study.reviewed.known
    for model in study.models[1:] if screens else ():
        own = screens[model].gini.value or 0
        if own <= _USUAL_GINI or any(measure.flagged for measure in screens[model]):
            continue
        features = [row.raw_gini for name, row in leak_screen(study).items() if model in study.possible_users(name)]
        rival = max(measure.value or 0 for measure in [screens[study.models[0]].gini, *features])
        if own > rival:
            leap = high_gini(own, known.outcome, known.design).transformed(partial(_share_of_gap, rival))
            details = {"gini": index(own), "rival": index(rival)}
            trial = Trial(_LEAP, known.rarer_outcomes, null=_USUAL_LEAP, screening=True, details=details)
            measures.append(_measure_for(study, model, study.reviewed)("gini_leap", leap, Unit.PERCENT, trial))
    return measures


def _share_of_gap(rival: float, own: float) -> float:
    """The share of the gap from a rival's Gini to 1 that this Gini closes."""
    return (own - rival) / (1 - rival)


def score_suspicions(study: Study) -> list[Measure]:
    """The amber and red measures of the models' own scores."""
    return [measure for measure in chain(*score_screen(study), leaps(study)) if measure.flagged]


def _measure_for(study: Study, model: str, sample: Sample) -> partial[Measure]:
    """`measure_suspicion` for one model's score on one sample."""
    confirmed = _is_score_confirmed(study, model)
    return partial(measure_suspicion, study, confirmed=confirmed, model=model, sample=sample.name)


def _is_score_confirmed(study: Study, model: str) -> bool:
    """Whether the spec confirms the timing of the model's own column or, where it has none, of all its inputs."""
    declared = study.spec.models[model]
    if columns := list(filter(None, [declared.score, declared.pd])):
        return any(is_confirmed(study, column) for column in columns)
    return all(is_confirmed(study, column) for column in inputs_in_use(study, model))


def inputs_in_use(study: Study, model: str) -> list[str]:
    """The features that the model is known to read, without any that it is handed and never looks at."""
    supplied = study.portfolio.supplied.get(model)
    unused = supplied.predictor.unused_features if supplied else ()
    return [column for position, column in enumerate(study.features_of(model)) if position not in unused]


def leak_doubt(study: Study, model: str) -> Message | None:
    """Why the model's results may be too good: its own score, or a column that it may read, is suspected of a leak."""
    if any(measure.model == model for measure in score_suspicions(study)):
        return say("The score of {model} may hold the outcome.", model=model)
    if columns := [name for name in suspect_features(study) if model in study.possible_users(name)]:
        return say("The outcome may leak into {model} through {names}.", model=model, names=first_few(columns))
    return None
