"""The rating of a feature whose feed is dead, against each model that may read it."""

from collections.abc import Iterator

from validator.checks.leaks import inputs_in_use
from validator.profiling.dead_feeds import DeadFeed
from validator.profiling.leaks import feature_gini
from validator.results import Measure, Message, Unit, Value, first_few, say
from validator.study import Concern, Study, Trial, shared

_DEAD_FEED = Concern(
    limit="dead_feed",
    title=say("A feature's feed is dead"),
    observation=say("{state} {reach}"),
    action=say("Mend the feed, then score the loans from {period} on again and review the decisions made on them."),
)
"""The concern that a feature has stopped varying, so that a model runs on a constant."""
_WEAK_GINI = 0.1
"""The Gini below which a feature has next to no power of its own."""


def dead_feed_measures(study: Study, name: str, feed: DeadFeed) -> Iterator[Measure]:
    """A measure for each model that may read the feature. It can be red if the model does, and the feature matters."""
    facts: dict[str, Value] = {"state": _state(study, name, feed), "period": first_period(study, feed)}

    def measure(model: str | None, reach: Message, *, symptom: bool = True) -> Measure:
        details = {**facts, "reach": reach.given(model=model) if model else reach}
        trial = Trial(_DEAD_FEED, affects=None if model else [], symptom=symptom, details=details)
        return study.measure("dead_feed", 1, Unit.COUNT, model=model, item=name, trial=trial)

    inputs = {model: inputs_in_use(study, model) for model in study.possible_users(name)}
    users = [model for model, columns in inputs.items() if not columns or name in columns]
    for model in users:
        if not inputs[model]:
            yield measure(model, say("{model} may read it."))
        elif _is_weak(study, name, feed):
            yield measure(model, say("{model} reads it, but it has little power of its own."))
        else:
            yield measure(model, say("{model} reads it, and so is running on a constant."), symptom=False)
    if not users:
        yield measure(None, say("No model reads it."))


def dead_feed_warning(study: Study, feeds: dict[str, DeadFeed]) -> Message:
    """A sentence on which feeds are dead, and since when."""
    if len(feeds) == 1:
        return _state(study, *next(iter(feeds.items())))
    dated = say("{name} (since {period})")
    names = [dated.given(name=name, period=first_period(study, feed)) for name, feed in feeds.items()]
    return say("These feeds are dead now, and give every loan one value or none: {names}.", names=first_few(names))


def first_period(study: Study, feed: DeadFeed) -> str:
    """The name of the first period in which the feed is dead throughout."""
    assert study.portfolio.calendar
    return study.portfolio.calendar.labels[feed.since]


def _state(study: Study, name: str, feed: DeadFeed) -> Message:
    """A sentence on one dead feed."""
    wording = (
        say("The feed of {name} is dead now: from {period} on it is missing for every loan.")
        if feed.is_missing
        else say("The feed of {name} is dead now: from {period} on it gives every loan the same value.")
    )
    return wording.given(name=name, period=first_period(study, feed))


@shared
def _is_weak(study: Study, name: str, feed: DeadFeed) -> bool:
    """Whether the feature had next to no power while its feed was alive. Without outcomes that is not known."""
    assert study.portfolio.calendar
    if study.portfolio.outcome_kind == "amount":
        return False
    alive = study.everyone.where(study.portfolio.calendar.codes < feed.since).known
    return alive.rarer_outcomes >= study.rating_rule.min_defaults and feature_gini(study, alive, name) < _WEAK_GINI
