"""What the checks on a supplied model share."""

from collections.abc import Iterable, Iterator

from validator.checks.explainability.context import ExplanationContext, explanation_contexts
from validator.declaration import Need
from validator.models.predictor import Scale
from validator.results import Axis, Block, Chart, Message, Table, Text, Unit, say
from validator.study import Study

_MODELS_DRAWN = 2

SUPPLIED = Need(
    lambda study: study.portfolio.supplied,
    say("No model is supplied itself, only its scores."),
    "models.NAME.file",
    suits=lambda model: model.is_supplied,
)
EXPLAINABLE = [
    SUPPLIED,
    Need(explanation_contexts, say("No supplied model can score a loan of the sample under review.")),
]

SCALE_WORDS: dict[Scale, Message] = {
    "log_odds": say("log-odds"),
    "probability": say("PD"),
    "uncalibrated": say("score before calibration"),
    "points": say("points"),
}


def margin_axis(model: ExplanationContext, wording: Message) -> Axis:
    """`wording` has a place for the {scale}."""
    unit = Unit.PERCENT if model.predictor.scale == "probability" else Unit.NUMBER
    return Axis(label=wording.given(scale=SCALE_WORDS[model.predictor.scale]), unit=unit)


def output_unit(model: ExplanationContext) -> Unit:
    return Unit.PERCENT if model.predictor.gives_pd else Unit.NUMBER


def output_name(model: ExplanationContext) -> Message:
    return say("PD") if model.predictor.gives_pd else say("score")


def data_only(exhibit: Chart | Table) -> Chart | Table:
    return exhibit.model_copy(update={"placement": "data"})


def kept_short(study: Study, model: ExplanationContext, exhibits: Iterable[Chart | Table]) -> Iterator[Block]:
    """However many models there are, the documents draw these for the first few only."""
    if model in explanation_contexts(study)[:_MODELS_DRAWN]:
        yield from exhibits
    else:
        yield Text(message=say("The charts of {model} are left to results.json.", model=model.name))
        yield from map(data_only, exhibits)
