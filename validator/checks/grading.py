"""What the checks on grades share."""

from collections.abc import Callable, Iterable, Iterator

from validator.binning.grades import grades
from validator.checks.presenting import sentences
from validator.declaration import Need
from validator.performance.periods import immaturity
from validator.results import Message, Text, caveat, say, say_count
from validator.spec import Model
from validator.study import Study


def some_model(suits: Callable[[Model], object], reason: Message, key: str) -> Need:
    """A need that is met when any one model meets it."""
    return Need(
        lambda study: any(map(suits, study.spec.models.values())), reason, key, lambda model: bool(suits(model))
    )


def models_for(study: Study, need: Need) -> list[str]:
    return [name for name in study.models if need.suits(study.spec.models[name])]


def immaturity_caveat(study: Study) -> Iterator[Text]:
    if doubt := immaturity(study):
        yield caveat(sentences(doubt, say("PDs that are too low may then pass, and no recalibration is advised.")))


def ungraded_caveat(study: Study, models: Iterable[str]) -> Iterator[Text]:
    loans = study.reviewed
    for model in models:
        if left_out := len(loans) - len(grades(study, model).graded(loans)):
            yield caveat(
                say_count(
                    "{count} loan has no grade from {model}, and is left out of the figures by grade.",
                    "{count} loans have no grade from {model}, and are left out of the figures by grade.",
                    left_out,
                    model=model,
                )
            )
