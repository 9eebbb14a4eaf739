"""A chart in words, for those who cannot see it."""

from validator.language import Language
from validator.results import Axis, Chart, Message, Unit, Value, first_few, say


def axis_title(axis: Axis, language: Language) -> Value | None:
    """An axis's label, with the currency if it shows money."""
    if axis.label is not None and language.currency and axis.unit is Unit.MONEY and axis.categories is None:
        return say("{label}, {currency}", label=axis.label, currency=language.currency)
    return axis.label


def description(chart: Chart, language: Language) -> str:
    """A chart's alternative text: its axes and its series."""
    sentences: list[Message] = []
    for sentence, axis in (
        (say("Across: {names}."), chart.x),
        (say("Up the side: {names}."), chart.y),
        (say("Shades: {names}."), chart.shade or Axis()),
    ):
        title = axis_title(axis, language)
        if names := [title] if title else first_few(axis.categories or []):
            sentences.append(sentence.given(names=names))
    if labels := dict.fromkeys(language.text(series.label) for series in chart.series if series.label is not None):
        sentences.append(say("Series: {names}.", names=list(labels)))
    return " ".join(map(language.text, sentences))
