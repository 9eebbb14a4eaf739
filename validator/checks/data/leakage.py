"""The check that no score and no feature gives the outcome away."""

from collections.abc import Iterable, Iterator

from validator.checks.leaks import ScoreScreen, inputs_in_use, leaps, score_screen, score_suspicions
from validator.checks.presenting import sentences, worst_first
from validator.declaration import FEATURES, NotRunError, check
from validator.development import development_records
from validator.profiling.leaks import (
    LeakScreen,
    accruing_features,
    dominant_features,
    is_confirmed,
    leak_screen,
    leaking_features,
)
from validator.results import Block, Measure, Message, Table, Unit, conclusion, count, first_few, lead, say
from validator.study import Concern, Study, Trial

_UNCONFIRMED = Concern(
    limit="unconfirmed_columns",
    title=say("Nobody has confirmed when the model's inputs are known"),
    observation=say("{model} was chosen from all of the file's columns, and reads these unconfirmed: {names}."),
    action=say(
        "List in data.known_at_decision each column that was known when the loan was decided. Put any other in "
        "data.ignore, and build again: a weak leak cannot be told from the values."
    ),
)
"""The concern that a model was built from whatever the file held, with nobody to vouch for the columns' timing."""
_FEATURES_SHOWN = 5
_MOST_COLUMNS_NAMED = 30
"""The most unconfirmed columns that a finding names."""


@check(
    "data.leakage",
    say("Leakage of the outcome"),
    limits=[
        "leakage",
        "certain_defaults",
        "dominant_feature",
        "accruing_feature",
        "score_leakage",
        "score_certain_defaults",
        "gini_leap",
        "unconfirmed_columns",
    ],
)
def leakage(study: Study) -> Iterator[Block]:
    """Tests whether a model's score, or any single feature, predicts default too well to have been known in advance."""
    if not study.everyone.rarer_outcomes:
        raise NotRunError(say("The data does not hold both defaults and good loans."), "data.target")
    scores, features = score_screen(study), leak_screen(study)
    if not (scores or features):
        raise NotRunError(FEATURES.reason, FEATURES.key)
    ranked = sorted(features, key=lambda name: worst_first(features[name].measures))
    unconfirmed = list(_unconfirmed_columns(study))
    warnings = [
        *_score_warnings(score_suspicions(study)),
        *_feature_warnings(study, ranked),
        *_build_warnings(study, unconfirmed),
    ]
    yield lead(sentences(*(warnings or _strongest(scores, features))))
    if warnings:
        yield conclusion(sentences(*warnings))
    yield from (*unconfirmed, *leaps(study))
    if scores:
        yield Table(
            title=say("The models' own scores"),
            columns=[say("Model"), say("Sample"), say("Gini"), say("Defaults marked for certain")],
            rows=[[row.gini.model, study.samples[str(row.gini.sample)].title, *row] for row in scores],
        )
    if features:
        yield from (measure for name in ranked for measure in features[name].measures)
        yield _feature_table({name: features[name] for name in ranked})


def _unconfirmed_columns(study: Study) -> Iterator[Measure]:
    """For each model that was built from all of a file's columns, how many of its inputs nobody has confirmed."""
    for model, record in development_records(study).items():
        if record.from_all_columns:
            names = _unconfirmed_inputs(study, model)
            trial = Trial(_UNCONFIRMED, details={"names": first_few(names, _MOST_COLUMNS_NAMED)})
            yield study.measure("unconfirmed_columns", len(names), Unit.COUNT, model=model, trial=trial)


def _unconfirmed_inputs(study: Study, model: str) -> list[str]:
    """The columns that the model reads, or may read, and that the spec does not confirm as known in time."""
    names = inputs_in_use(study, model) or study.portfolio.features
    return _strongest_first(study, (name for name in names if not is_confirmed(study, name)))


def _strongest_first(study: Study, names: Iterable[str]) -> list[str]:
    """The columns by their own Gini, since a leak is likeliest among the most predictive."""
    ginis = {name: screen.raw_gini.value or 0 for name, screen in leak_screen(study).items()}
    return sorted(names, key=lambda name: -ginis.get(name, 0))


def _score_warnings(flagged: list[Measure]) -> Iterator[Message]:
    """A sentence on each model whose score is too good, from its gravest measure."""
    for model in dict.fromkeys(measure.model for measure in flagged):
        worst = min((measure for measure in flagged if measure.model == model), key=lambda own: worst_first([own]))
        if worst.limit == "score_certain_defaults":
            wording = say(
                "The score of {model} marks {value} of the defaults for certain, which points to a leak. If those "
                "loans were in default already, name their grade in default_grades."
            )
        elif worst.limit == "gini_leap":
            wording = say("The lead of {model} over the champion is so large that a leak must be ruled out.")
        elif worst.rating == "red":
            wording = say("The Gini of {model} is {value}, which cannot be believed: its score holds the outcome.")
        else:
            wording = say("The Gini of {model} is {value}, which is so high that a leak must be ruled out.")
        yield wording.given(model=model or "", value=worst)


def _feature_warnings(study: Study, ranked: list[str]) -> Iterator[Message]:
    """Sentences on the features that give the outcome away, and on those that stand far above the rest."""
    if leaks := sorted(leaking_features(study), key=ranked.index):
        yield say("The outcome can be all but read off {features}, which points to a leak.", features=first_few(leaks))
        if not any(map(study.possible_users, leaks)) and study.models:
            yield say("No model reads those columns.")
    if dominant := [name for name in sorted(dominant_features(study), key=ranked.index) if study.possible_users(name)]:
        yield say(
            "Default is predicted far better by {features} than by the other features. That may be a leak, until "
            "data.known_at_decision confirms the timing.",
            features=first_few(dominant),
        )
    elif dominant_features(study):
        yield say("No model reads {features}, which may be a leak.", features=first_few(dominant_features(study)))
    if accruing := accruing_features(study):
        yield say(
            "The youngest loans have ever less of {features}, as if it built up after the decision. That may be a "
            "leak, until data.known_at_decision confirms the timing.",
            features=first_few(accruing),
        )


def _build_warnings(study: Study, unconfirmed: list[Measure]) -> Iterator[Message]:
    """A sentence on the models that were built from all of a file's columns, if their inputs are not confirmed."""
    if models := [measure.model for measure in unconfirmed if measure.flagged and measure.model]:
        names = dict.fromkeys(name for model in models for name in _unconfirmed_inputs(study, model))
        yield say(
            "The inputs of {models} were chosen from all of the file's columns, and nobody has confirmed in "
            "data.known_at_decision that these were known at the decision: {names}.",
            models=first_few(models),
            names=first_few(_strongest_first(study, names), 8),
        )


def _strongest(scores: list[ScoreScreen], features: dict[str, LeakScreen]) -> Iterator[Message]:
    """Sentences on the strongest feature and the strongest model, for when neither is suspect."""
    if features:
        name = max(features, key=lambda feature: features[feature].raw_gini.value or 0)
        wording = say("The strongest single feature of {all} is {name}, with a Gini of {gini:full}.")
        yield wording.given(all=count(len(features)), name=name, gini=features[name].raw_gini)
    if scores:
        best = max((screen.gini for screen in scores), key=lambda gini: gini.value or 0)
        yield say("The highest Gini of a model is {gini:full}, for {model}.", gini=best, model=best.model or "")


def _feature_table(features: dict[str, LeakScreen]) -> Table:
    """A table of the features in the given order, with each suspect one in view."""
    suspects = sum(any(measure.flagged for measure in screen.measures) for screen in features.values())
    return Table(
        title=say("The strongest single features, all samples together"),
        columns=[
            say("Feature"),
            say("Gini of its values"),
            say("Gini of being missing"),
            say("Defaults marked for certain"),
        ],
        rows=[
            [
                name,
                row.dominance if row.dominance and row.dominance.flagged else row.raw_gini,
                row.gini_of_gaps,
                row.certain_defaults,
            ]
            for name, row in features.items()
        ],
        shown=max(_FEATURES_SHOWN, min(suspects, 4 * _FEATURES_SHOWN)),
    )
