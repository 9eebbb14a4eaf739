"""The needs, axes and placement of exhibits that the explainability checks share."""

from collections.abc import Iterable, Iterator

from validator.checks.explainability.context import ExplanationContext, explanation_contexts
from validator.declaration import Need
from validator.models.predictor import Scale
from validator.results import Axis, Block, Chart, Message, Table, Text, Unit, say
from validator.study import Study

_MODELS_WITH_CHARTS = 2

SUPPLIED = Need(
    lambda study: study.portfolio.supplied,
    say("No model is supplied itself, only its scores."),
    "models.NAME.file",
    suits=lambda model: model.is_supplied,
)
"""The need for a model itself, and not only its scores."""
EXPLAINABLE = [
    SUPPLIED,
    Need(explanation_contexts, say("No supplied model can score a loan of the sample under review.")),
]
"""The needs of every check in this chapter."""

SCALE_WORDS: dict[Scale, Message] = {
    "log_odds": say("log-odds"),
    "probability": say("PD"),
    "uncalibrated": say("score before calibration"),
    "points": say("points"),
}
"""What a sentence calls each scale of contributions."""


def margin_axis(model: ExplanationContext, wording: Message) -> Axis:
    """An axis on the scale that the model's contributions add up on. `wording` has a place for the {scale}."""
    unit = Unit.PERCENT if model.predictor.scale == "probability" else Unit.NUMBER
    return Axis(label=wording.given(scale=SCALE_WORDS[model.predictor.scale]), unit=unit)


def data_only(exhibit: Chart | Table) -> Chart | Table:
    """The exhibit, kept in `results.json` but out of the documents."""
    return exhibit.model_copy(update={"placement": "data"})


def place_exhibits(study: Study, model: ExplanationContext, exhibits: Iterable[Chart | Table]) -> Iterator[Block]:
    """Yield a model's exhibits: into the documents for the first few models, and as data only for the rest."""
    if model in explanation_contexts(study)[:_MODELS_WITH_CHARTS]:
        yield from exhibits
    else:
        yield Text(message=say("The charts of {model} are left to results.json.", model=model.name))
        yield from map(data_only, exhibits)
