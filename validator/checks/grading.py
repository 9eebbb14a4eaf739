"""The needs and caveats that checks of the models' grades and PDs share."""

from collections.abc import Callable, Iterable, Iterator

from validator.binning.shown_grades import are_pooled, shown_grades
from validator.checks.presenting import caveat_if_immature
from validator.declaration import Need
from validator.performance.recalibration import can_recalibrate
from validator.results import Message, Text, caveat, count, say, say_count
from validator.spec import Model
from validator.study import Study

ENOUGH_TO_RECALIBRATE = Need(
    can_recalibrate, say("There are too few defaults or good loans to cross-fit a calibrator."), "data.target"
)
"""The need for enough defaults and good loans to cross-fit a calibrator."""


def some_model(suits: Callable[[Model], object], reason: Message, key: str) -> Need:
    """A need that is met when any one model meets it."""
    return Need(
        lambda study: any(map(suits, study.spec.models.values())), reason, key, lambda model: bool(suits(model))
    )


def models_for(study: Study, need: Need) -> list[str]:
    """The models that meet a need."""
    return [name for name in study.models if need.suits(study.spec.models[name])]


def immaturity_caveat(study: Study) -> Iterator[Text]:
    """A warning that low PDs may pass, if the outcomes under review are probably immature."""
    return caveat_if_immature(study, say("PDs that are too low may then pass, and no recalibration is advised."))


def ungraded_caveat(study: Study, models: Iterable[str]) -> Iterator[Text]:
    """A warning for each model that leaves some loans under review without a grade, and on pooled grades."""
    loans, models = study.reviewed, list(models)
    if pooled := [model for model in models if are_pooled(study, model)]:
        wording = say("A grade of {models} with fewer than {fewest} people is shown together with its neighbour.")
        yield caveat(wording.given(models=pooled, fewest=count(study.portfolio.people.fewest)))
    for model in models:
        if left_out := len(loans) - len(shown_grades(study, model).graded(loans)):
            yield caveat(
                say_count(
                    "{count} loan has no grade from {model}, and is left out of the figures by grade.",
                    "{count} loans have no grade from {model}, and are left out of the figures by grade.",
                    left_out,
                    model=model,
                )
            )
